//! The service without HTTP: the loaded models, imagery and census, and the four steps of a request.

use std::collections::HashSet;
use std::sync::Arc;

use super::estimate_set::EstimateSet;
use super::geometry_cache::UnitGeometryCache;
use super::properties::Estimate;
use super::resolver::InputResolver;
use crate::census::{Census, UnitId};
use crate::error::{Error, Result, fail};
use crate::geo::Area;
use crate::imagery::{Scene, SourcesByYear};
use crate::limits::RequestContext;
use crate::model::{Manifest, Model, Runtime};
use crate::plan::{
    AreaSelector, CollectionIndex, GroupBy, Plan, PlanInputs, Query, Row, RowSelection, YearInputs, build_plan,
};
use crate::raster::{CellStore, ComputeResources, PredictionRaster, RasterRegistry, RasterSums};
use crate::scaling::{FactorCache, scale_rows};

/// The maximum number of municipalities that a box is intersected with on an async thread.
const MAX_NON_BLOCKING_UNITS: usize = 64;

pub struct Estimator {
    pub(super) resolver: InputResolver,
    geometry_cache: UnitGeometryCache,
}

impl Estimator {
    /// The first of `models` is the default. A model that cannot read `imagery` still serves uploads.
    pub fn new(
        models: Vec<Model>,
        imagery: SourcesByYear,
        census: Census,
        runtime: &Runtime,
        cache_bytes: u64,
        store: Option<CellStore>,
    ) -> Result<Self> {
        let mut names = HashSet::new();
        if let Some(name) = models.iter().map(|model| &model.manifest().name).find(|name| !names.insert(*name)) {
            fail!(Invalid, "two models are named {name}; change `name` in one manifest");
        }
        let (models, boundaries) = (models.into_iter().map(Arc::new).collect(), &census.boundaries);
        let resources = ComputeResources::new(runtime.threads, cache_bytes, store);
        let registry = RasterRegistry::new(models, imagery, resources, boundaries.municipalities().len());
        Ok(Self { geometry_cache: UnitGeometryCache::new(boundaries), resolver: InputResolver::new(registry, census) })
    }

    /// Runs the four steps of a request. Blocks while uncached cells are computed.
    pub fn estimate(&self, query: Query, context: &RequestContext) -> Result<EstimateSet<'_>> {
        let upload = self.open_upload(&query)?;
        let inputs = match &upload {
            Some((raster, factors)) => PlanInputs {
                census: self.census(),
                current: YearInputs::from_upload(raster, factors.as_ref()),
                compared: None,
            },
            None => self.resolver.resolve_query(&query)?,
        };
        let plan = build_plan(query.selection, inputs, context)?;
        context.admit_work(plan.estimate_cost(context.max_blocks()))?;
        let sums = plan.sum_areas(context)?;
        self.scale_and_collect(plan, sums, context)
    }

    /// Steps 3 and 4, after fitting any factors that are not cached.
    fn scale_and_collect(&self, plan: Plan, sums: RasterSums, context: &RequestContext) -> Result<EstimateSet<'_>> {
        let scaling_inputs = plan.fit_factors(&sums, context)?;
        let row_specs = plan.iter_row_specs().take_while(|_| !context.is_cancelled());
        let scaled_rows = scale_rows(row_specs, &sums, &scaling_inputs)?;
        context.check_cancelled()?;
        drop(sums);
        Ok(EstimateSet::new(plan, &scaled_rows, self.census(), &self.geometry_cache, context))
    }

    /// The non-blocking form of [`Self::estimate`], for an async thread. Returns `None` unless `query` is one small box
    /// whose blocks and factors are all cached.
    pub fn try_estimate_cached(&self, query: &Query, context: &RequestContext) -> Result<Option<EstimateSet<'_>>> {
        let RowSelection { selector: AreaSelector::Box(bounds), group_by: GroupBy::Area, .. } = query.selection else {
            return Ok(None);
        };
        if query.upload.is_some() {
            return Ok(None);
        }
        let Some(inputs) = self.resolver.try_resolve_cached(query)? else { return Ok(None) };
        for scaling in std::iter::once(inputs.current).chain(inputs.compared).filter_map(|year| year.scaling) {
            let units = self.census().boundaries.find_municipalities_in_box(Area::from(bounds).bounds());
            let is_unfitted = |&municipality: &usize| {
                scaling.factors.find_unfitted_group(UnitId::Municipality(municipality)).is_some()
            };
            if units.len() > MAX_NON_BLOCKING_UNITS || units.iter().any(is_unfitted) {
                return Ok(None);
            }
        }
        let plan = build_plan(query.selection.clone(), inputs, context)?;
        plan.try_sum_cached_areas()?.map(|sums| self.scale_and_collect(plan, sums, context)).transpose()
    }

    /// Like [`Self::estimate`] on the service's own imagery, but returns `None` if the plan exceeds the block limit.
    pub fn try_estimate_within_limit(&self, query: Query, context: &RequestContext) -> Result<Option<EstimateSet<'_>>> {
        let inputs = self.resolver.resolve_query(&query)?;
        let plan = build_plan(query.selection, inputs, context)?;
        let cost = plan.estimate_cost(context.max_blocks());
        if !context.is_within_block_limit(&cost) {
            return Ok(None);
        }
        context.admit_work(cost)?;
        let sums = plan.sum_areas(context)?;
        self.scale_and_collect(plan, sums, context).map(Some)
    }

    /// Returns the default model's estimate for each of `areas`, as with `scale=false`.
    pub fn estimate_unscaled(&self, areas: Vec<Area>) -> Result<Vec<Estimate>> {
        let query =
            Query { is_scaled: Some(false), ..Query::default() }.with_rows(areas.into_iter().map(Row::from).collect());
        Ok(self.estimate(query, &RequestContext::default())?.estimates)
    }

    /// Returns the raster of an upload, with factors of its own if the query asks for scaling.
    fn open_upload(&self, query: &Query) -> Result<Option<(Arc<PredictionRaster>, Option<FactorCache>)>> {
        let Some(sources) = &query.upload else { return Ok(None) };
        let model_index = self.resolver.find_model(query.model.as_deref())?;
        let factors = self.resolver.is_scaled(query).then(|| self.resolver.create_factor_cache(model_index, None));
        Ok(Some((self.resolver.registry.build_upload_raster(model_index, sources)?, factors)))
    }

    fn get_raster(&self, model: Option<&str>, year: Option<i32>) -> Result<&PredictionRaster> {
        Ok(self.resolver.resolve_year(self.resolver.find_model(model)?, year, true)?.raster)
    }

    /// Returns the imagery that `model` reads for `year`.
    pub fn get_scene(&self, model: Option<&str>, year: Option<i32>) -> Result<&Scene> {
        Ok(&self.get_raster(model, year)?.scene)
    }

    /// Returns the collections for the model and year of `query`.
    pub fn open_collections(&self, query: &Query) -> Result<CollectionIndex<'_>> {
        CollectionIndex::new(self.get_raster(query.model.as_deref(), query.year)?, &self.census().boundaries)
    }

    /// Returns the manifest of `model`, which defaults to the first loaded model.
    pub fn get_manifest(&self, model: Option<&str>) -> Result<&Manifest> {
        Ok(self.models()[self.resolver.find_model(model)?].manifest())
    }

    /// Whether any loaded model reads the layer called `layer_name`.
    pub fn reads_layer(&self, layer_name: &str) -> bool {
        self.models().iter().flat_map(|model| &model.manifest().input.layers).any(|layer| layer.name == layer_name)
    }

    /// Returns each model that cannot read the service's imagery, with the reason.
    pub fn list_upload_only_models(&self) -> impl Iterator<Item = (&Manifest, Error)> {
        let models = self.models().iter().enumerate();
        models.filter_map(|(index, model)| Some((model.manifest(), self.find_imagery_error(index)?)))
    }

    pub(super) fn find_imagery_error(&self, model_index: usize) -> Option<Error> {
        self.resolver.registry.get_raster(model_index, None).err()
    }

    pub(super) fn models(&self) -> &[Arc<Model>] {
        &self.resolver.registry.models
    }

    pub fn census(&self) -> &Census {
        &self.resolver.census
    }

    /// The number of blocks that are computed concurrently.
    pub fn thread_count(&self) -> usize {
        self.resolver.registry.resources.thread_count
    }

    /// Updates the gauges of the block cache and the models.
    pub fn update_metrics(&self) {
        self.resolver.registry.resources.cache.update_metrics();
        for model in self.models() {
            let Manifest { name, version, .. } = model.manifest();
            let labels =
                [("model", name.clone()), ("version", version.clone()), ("device", model.device().to_string())];
            metrics::gauge!("skycensus_model_info", &labels).set(1);
        }
    }
}
