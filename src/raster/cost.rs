//! The cost of summing areas on a raster, estimated without computing a block.

use std::collections::BTreeMap;

use super::prediction_raster::PredictionRaster;
use super::store::StoreKey;
use super::sum_areas::MAX_BATCH_PIECES;
use super::sums_by_id::AreaId;
use crate::geo::{Area, BlockId};
use crate::limits::WorkCost;

const BYTES_PER_PIECE: usize = 500;
/// Reading this many blocks from the store costs as much as computing one.
const STORE_READS_PER_BLOCK: usize = 32;
/// Up to this many blocks are assumed to be absent from the store, without a lookup.
const MAX_UNSAMPLED_BLOCKS: usize = 8;
const STORE_SAMPLE_SIZE: usize = 16;

/// The blocks that some areas intersect.
#[derive(Default)]
struct BlockUsage {
    is_cached: BTreeMap<BlockId, bool>,
    piece_count: usize,
}

impl BlockUsage {
    fn list_uncached(&self) -> Vec<BlockId> {
        self.is_cached.iter().filter(|(_, is_cached)| !**is_cached).map(|(&block, _)| block).collect()
    }
}

impl PredictionRaster {
    /// Returns the cost of [`Self::sum_areas`], including the blocks of the fallback models. If the size of one area
    /// proves that the cost exceeds `max_blocks`, it returns that lower bound at once.
    ///
    /// Unit sums in the store make blocks unnecessary, so this also loads them into memory.
    pub fn estimate_cost(&self, mut areas: Vec<(AreaId, &Area)>, max_blocks: usize) -> WorkCost {
        self.load_stored_unit_sums(&areas);
        self.take_cached_unit_sums(&mut areas);
        let mut usage = BlockUsage::default();
        for (_, part) in self.pyramid.split_areas(&areas).iter_parts() {
            if let Some(excessive_cost) = self.record_blocks(part, max_blocks, &mut usage) {
                return excessive_cost;
            }
        }
        let uncached_blocks = usage.list_uncached();
        let mut fallbacks: Vec<&Self> = self.fallbacks.iter().collect();
        fallbacks.dedup_by_key(|raster| raster.id);
        let fallback_costs = fallbacks.into_iter().map(|fallback| {
            let mut usage = BlockUsage::default();
            let mut block_areas = uncached_blocks.iter().map(|&block| self.model.grid().get_block_bounds(block).into());
            let excessive_cost = block_areas.find_map(|area| fallback.record_blocks(&area, max_blocks, &mut usage));
            excessive_cost.unwrap_or_else(|| fallback.estimate_block_cost(&usage.list_uncached()))
        });
        let memory_bytes = if usage.piece_count > MAX_BATCH_PIECES { MAX_BATCH_PIECES * BYTES_PER_PIECE } else { 0 };
        fallback_costs.chain([WorkCost { memory_bytes, ..self.estimate_block_cost(&uncached_blocks) }]).sum()
    }

    /// Copies the sums of the municipalities among `areas` from the store to memory.
    pub fn load_stored_unit_sums(&self, areas: &[(AreaId, &Area)]) {
        let Some(store) = self.store() else { return };
        let is_missing = |id: AreaId| self.unit_sums.is_cacheable(id) && self.unit_sums.get(id).is_none();
        let missing_units = areas.iter().filter(|(id, _)| is_missing(*id));
        let (ids, keys): (Vec<_>, Vec<_>) = missing_units.map(|&(id, area)| (id, self.build_unit_key(area))).unzip();
        for (id, sums) in ids.into_iter().zip(store.get_all(&keys)) {
            sums.into_iter().for_each(|sums| self.unit_sums.insert(id, sums));
        }
    }

    /// Adds the blocks of `area` to `usage`. Splitting a continent into blocks is slow, so if the size of `area` alone
    /// exceeds `max_blocks`, it returns a lower bound on the cost instead.
    fn record_blocks(&self, area: &Area, max_blocks: usize, usage: &mut BlockUsage) -> Option<WorkCost> {
        let (grid, cache) = (self.model.grid(), &self.resources.cache);
        let bounds = area.bounds().intersection(&self.scene.footprint()?.bounds())?;
        // An area whose bounding box has no new uncached block adds no cost, and does not need to be split.
        let is_known = |block: BlockId| usage.is_cached.contains_key(&block) || cache.contains_key((self.id, block));
        if let Some(count) =
            grid.iter_blocks_in_box(bounds).try_fold(0, |count, block| is_known(block).then_some(count + 1))
        {
            usage.piece_count += count;
            return None;
        }
        let covered_area = self.clip_to_footprint(area)?;
        let min_uncached = ((covered_area.km2() / grid.block_km2()) as usize).saturating_sub(cache.max_entry_count());
        let min_cost = self.to_work_cost(min_uncached / if self.store().is_some() { STORE_READS_PER_BLOCK } else { 1 });
        if min_cost.block_count > max_blocks {
            return Some(min_cost);
        }
        for piece in grid.split_into_blocks(&covered_area) {
            usage.is_cached.entry(piece.block).or_insert_with(|| cache.contains_key((self.id, piece.block)));
            usage.piece_count += 1;
        }
        None
    }

    /// Looks up a sample of `uncached_blocks` to estimate how many of them the store has.
    fn estimate_block_cost(&self, uncached_blocks: &[BlockId]) -> WorkCost {
        let count = uncached_blocks.len();
        let Some(store) = self.store().filter(|_| count > MAX_UNSAMPLED_BLOCKS) else {
            return self.to_work_cost(count);
        };
        let sample = uncached_blocks.iter().step_by(count.div_ceil(STORE_SAMPLE_SIZE));
        let keys: Vec<StoreKey> = sample.map(|&block| StoreKey::for_block(self.fingerprint(), block)).collect();
        self.to_work_cost((count * store.count_missing(&keys) / keys.len()).max(count / STORE_READS_PER_BLOCK))
    }

    fn to_work_cost(&self, block_count: usize) -> WorkCost {
        let grid = self.model.grid();
        let km2 = block_count as f64 * grid.block_km2();
        WorkCost { block_count: block_count.div_ceil(grid.blocks_per_cost_unit()), km2, memory_bytes: 0 }
    }
}
