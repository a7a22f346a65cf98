//! The cells of one model on one scene, computed lazily, one block at a time.

use std::sync::{Arc, OnceLock};

use super::block_cache::BlockCells;
use super::cell_mask::CellMask;
use super::fallback_model::{apply_age_shares, apply_job_ratios};
use super::partial_block::{PartialBlockCache, PixelRanges};
use super::pyramid::Pyramid;
use super::resources::ComputeResources;
use super::store::{CellStore, StoreKey};
use super::summed_area_table::{BlockMetadata, CellBlock};
use super::sums_by_id::RasterId;
use super::unit_sums::UnitSumCache;
use super::zonal_sums::ZonalSums;
use crate::error::{ErrorKind, Result};
use crate::fingerprint::Fingerprint;
use crate::geo::{Area, BlockId, LonLatBox, compute_metres_per_degree};
use crate::imagery::Scene;
use crate::limits::{Priority, PrioritySemaphore, RequestContext};
use crate::model::{Model, PredictedCell};

/// The version of everything between a source's bytes and a model's cells. Change it with any fix that changes cells,
/// so that stored blocks are computed again. A release that leaves it alone reuses them.
const PIXEL_PIPELINE_VERSION: &str = "0.1.0";
/// Likewise for the sums of units near the edge of a validated region, which depend on how that edge is applied.
const REGION_EDGE_VERSION: &str = "per cell";

/// The rasters of other models that supply the ages and jobs that a model does not predict.
#[derive(Default)]
pub struct FallbackModels {
    pub ages: Option<Arc<PredictionRaster>>,
    pub jobs: Option<Arc<PredictionRaster>>,
}

impl FallbackModels {
    pub fn iter(&self) -> impl Iterator<Item = &PredictionRaster> {
        self.ages.iter().chain(&self.jobs).map(|raster| &**raster)
    }
}

pub struct PredictionRaster {
    pub id: RasterId,
    pub model: Arc<Model>,
    pub scene: Arc<Scene>,
    pub fallbacks: FallbackModels,
    pub(super) resources: ComputeResources,
    pub(super) pyramid: Pyramid,
    pub(super) unit_sums: UnitSumCache,
    fingerprint: OnceLock<Fingerprint>,
    semaphore: Arc<PrioritySemaphore>,
    partial_blocks: Option<PartialBlockCache>,
}

impl PredictionRaster {
    /// The sums of the first `municipality_count` municipalities are cached.
    pub(super) fn new(
        model: Arc<Model>,
        scene: Arc<Scene>,
        fallbacks: FallbackModels,
        resources: &ComputeResources,
        municipality_count: usize,
    ) -> Self {
        let read_concurrency = if scene.is_remote() { resources.io_concurrency() } else { resources.thread_count };
        // The store keeps full blocks only, and a fallback model's ratios can depend on the full block.
        let allows_partial_blocks =
            resources.store.is_none() && fallbacks.iter().next().is_none() && scene.supports_partial_reads();
        Self {
            id: RasterId::generate_unique(),
            resources: resources.clone(),
            pyramid: Pyramid::new(scene.footprint().map(Area::bounds).unwrap_or_default(), model.grid().block_km2()),
            unit_sums: UnitSumCache::new(municipality_count),
            fingerprint: OnceLock::new(),
            semaphore: resources.get_semaphore(model.target_concurrency().max(read_concurrency)),
            partial_blocks: allows_partial_blocks.then(PartialBlockCache::default),
            model,
            scene,
            fallbacks,
        }
    }

    /// The fingerprint of everything that the model's own cells depend on. The store keys blocks by it.
    pub(super) fn fingerprint(&self) -> Fingerprint {
        *self.fingerprint.get_or_init(|| {
            let model_fingerprint = self.model.fingerprint().chain_bytes(PIXEL_PIPELINE_VERSION);
            self.scene.sources().map(|source| source.fingerprint()).fold(model_fingerprint, Fingerprint::chain_bytes)
        })
    }

    /// Returns the key under which the store keeps the sums of the unit with the geometry `area`.
    pub(super) fn build_unit_key(&self, area: &Area) -> StoreKey {
        let LonLatBox { west, south, east, north } = area.bounds();
        let margin_m =
            self.iter_with_fallbacks().map(|raster| 2000.0 * raster.model.grid().block_km2().sqrt()).sum::<f64>();
        let margin = margin_m / compute_metres_per_degree(south.abs().max(north.abs())).0;
        let surroundings =
            LonLatBox { west: west - margin, south: south - margin, east: east + margin, north: north + margin };
        let is_near_edge = self
            .iter_with_fallbacks()
            .any(|raster| raster.model.validated_area().classify_box(&surroundings).is_none());
        let fingerprint = self.sums_fingerprint();
        StoreKey::for_unit(if is_near_edge { fingerprint.chain_bytes(REGION_EDGE_VERSION) } else { fingerprint }, area)
    }

    /// The fingerprint of everything that a zonal sum depends on, except its area.
    fn sums_fingerprint(&self) -> Fingerprint {
        let rasters = [Some(self), self.fallbacks.ages.as_deref(), self.fallbacks.jobs.as_deref()];
        rasters.into_iter().fold(Fingerprint::default(), |fingerprint, raster| match raster {
            Some(raster) => {
                fingerprint.chain_bytes(raster.fingerprint()).chain_json(&raster.model.manifest().validated_region)
            }
            None => fingerprint.chain_bytes([]),
        })
    }

    pub(super) fn store(&self) -> Option<&CellStore> {
        self.resources.store.as_deref()
    }

    pub fn iter_with_fallbacks(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.fallbacks.iter())
    }

    /// The number of blocks to process concurrently. With a store, some of them are waiting for its I/O.
    pub(super) fn block_concurrency(&self) -> usize {
        self.semaphore.permit_count().max(if self.store().is_some() { self.resources.io_concurrency() } else { 1 })
    }

    /// Returns `block` from the cache, else from the store, else from the model.
    pub(super) fn load_block(&self, block: BlockId, priority: Priority) -> Result<BlockCells> {
        self.resources.cache.get_or_compute((self.id, block), || {
            let predict = || self.predict_block(block, None, priority);
            let cells = match self.store() {
                Some(store) => store.get_or_compute(&StoreKey::for_block(self.fingerprint(), block), predict)?,
                None => predict()?,
            };
            cells.map_or(Ok(None), |cells| self.build_cell_block(block, cells))
        })
    }

    /// Returns cells of `block` that are correct within `bounds`, if they can be computed from a partial read.
    pub(super) fn try_load_partial_block(
        &self,
        block: BlockId,
        bounds: LonLatBox,
        priority: Priority,
    ) -> Result<Option<BlockCells>> {
        let Some(partial_blocks) = &self.partial_blocks else { return Ok(None) };
        partial_blocks.get_or_compute(self.model.grid(), block, bounds, |pixel_ranges| {
            let cells = self.predict_block(block, Some(pixel_ranges), priority)?;
            cells.map(|cells| self.build_cell_block(block, cells)).transpose()
        })
    }

    /// Reads the imagery of `block`, or only `pixel_ranges` of it, and runs the model. `None` if all of it is no-data.
    pub(super) fn predict_block(
        &self,
        block: BlockId,
        pixel_ranges: Option<&PixelRanges>,
        priority: Priority,
    ) -> Result<Option<Vec<PredictedCell>>> {
        let _span = tracing::debug_span!("block", block.row, block.column).entered();
        let _permit = self.semaphore.acquire_permit(priority);
        let window = self.model.grid().get_block_window(block);
        let frame = self.scene.read_partial_window(&window, pixel_ranges).map_err(|error| match error.kind {
            ErrorKind::SourceTimeout => error,
            _ => self.resources.read_error_kind.wrap_error(error),
        })?;
        Ok(frame.map(|frame| self.model.predict_cells(frame)).transpose()?.flatten())
    }

    /// Applies the fallback models to `cells`, and builds their summed-area table.
    fn build_cell_block(&self, block: BlockId, mut cells: Vec<PredictedCell>) -> Result<BlockCells> {
        let (grid, manifest) = (self.model.grid(), self.model.manifest());
        let (bounds, people_per_score) = (grid.get_block_bounds(block), manifest.people_per_score);
        let build_mask = |raster: &Self, has_quantity: bool| match has_quantity {
            true => CellMask::from_region(raster.model.validated_area(), grid, bounds),
            false => CellMask::Uniform(false),
        };
        let with_ages = match &self.fallbacks.ages {
            Some(raster) => build_mask(
                raster,
                apply_age_shares(&mut cells, &self.sum_fallback_cells(raster, bounds)?, people_per_score),
            ),
            None => build_mask(self, manifest.has_ages()),
        };
        let with_jobs = match &self.fallbacks.jobs {
            Some(raster) => build_mask(
                raster,
                apply_job_ratios(&mut cells, &self.sum_fallback_cells(raster, bounds)?, people_per_score),
            ),
            None => build_mask(self, manifest.has_jobs()),
        };
        let metadata = BlockMetadata { people_per_score, masks: [with_ages, with_jobs, build_mask(self, true)] };
        Ok(Some(Arc::new(CellBlock::new(grid, bounds, &cells, metadata))))
    }

    /// Sums `fallback` over each cell of this raster's block at `block_bounds`, in row-major order.
    fn sum_fallback_cells(&self, fallback: &Self, block_bounds: LonLatBox) -> Result<Vec<ZonalSums>> {
        let (grid, side) = (self.model.grid(), self.model.grid().cells_per_side());
        let cell_areas: Vec<Area> = (0..side * side)
            .map(|index| grid.get_cell_bounds(&block_bounds, index / side, index % side).into())
            .collect();
        // The plan's cost includes this work. It has its own context because other requests may be waiting for the
        // block, so it must not be cancelled with the request that started it.
        let sums =
            fallback.sum_cells(&Vec::from_iter(cell_areas.iter().enumerate()), &RequestContext::single_threaded())?;
        (0..cell_areas.len()).map(|index| sums.get(index)).collect()
    }
}
