//! The raster of each model and year. Rasters are built on first use, because a catalogue has many years.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::prediction_raster::{FallbackModels, PredictionRaster};
use super::resources::ComputeResources;
use crate::census::find_nearest_year;
use crate::error::Result;
use crate::imagery::{Scene, Sources, SourcesByYear};
use crate::model::{Manifest, Model};

/// For each model, its raster or the reason that it cannot read the imagery.
type ModelRasters = Vec<Result<Arc<PredictionRaster>>>;

pub struct RasterRegistry {
    pub models: Vec<Arc<Model>>,
    pub resources: ComputeResources,
    sources_by_year: SourcesByYear,
    municipality_count: usize,
    /// For each model, the years that have all of its layers.
    imagery_years: Vec<Vec<i32>>,
    /// Keyed by imagery year; `None` is undated imagery.
    rasters: BTreeMap<Option<i32>, OnceLock<ModelRasters>>,
}

impl RasterRegistry {
    pub fn new(
        models: Vec<Arc<Model>>,
        sources_by_year: SourcesByYear,
        resources: ComputeResources,
        municipality_count: usize,
    ) -> Self {
        let list_years = |model: &Arc<Model>| -> Vec<i32> {
            let has_all_layers = |&year: &i32| {
                let sources = sources_by_year.select_sources(Some(year)).unwrap_or_default();
                let layer_sources = || model.manifest().input.layers.iter().map(|layer| sources.get(&layer.name));
                layer_sources().all(|source| source.is_some())
                    && layer_sources().flatten().any(|source| source.year().is_some())
            };
            sources_by_year.years().into_iter().filter(has_all_layers).collect()
        };
        let imagery_years = models.iter().map(list_years).collect();
        let years = sources_by_year.years().into_iter().map(Some).chain([None]);
        let rasters = years.map(|year| (year, OnceLock::new())).collect();
        Self { models, resources, sources_by_year, municipality_count, imagery_years, rasters }
    }

    pub fn get_imagery_years(&self, model_index: usize) -> &[i32] {
        &self.imagery_years[model_index]
    }

    /// Returns the model's imagery year nearest to `year`, which defaults to the latest configured year. `None` if the
    /// imagery is undated.
    pub fn find_imagery_year(&self, model_index: usize, year: Option<i32>) -> Option<i32> {
        find_nearest_year(&self.imagery_years[model_index], year.or(self.sources_by_year.default_year())?)
    }

    /// Whether [`Self::get_raster`] returns without opening any imagery.
    pub fn is_raster_built(&self, model_index: usize, year: Option<i32>) -> bool {
        self.rasters[&self.find_imagery_year(model_index, year)].get().is_some()
    }

    /// Returns the model's raster on the imagery of [`Self::find_imagery_year`].
    pub fn get_raster(&self, model_index: usize, year: Option<i32>) -> Result<&PredictionRaster> {
        let imagery_year = self.find_imagery_year(model_index, year);
        let rasters = match self.rasters[&imagery_year].get() {
            Some(rasters) => rasters,
            None => {
                let rasters = self.build_rasters(imagery_year)?;
                self.rasters[&imagery_year].get_or_init(|| rasters)
            }
        };
        rasters[model_index].as_deref().map_err(Clone::clone)
    }

    /// Fails if any model has a transient error, so that the next request tries again.
    fn build_rasters(&self, imagery_year: Option<i32>) -> Result<ModelRasters> {
        // A fallback model may read other layers, which need not exist in this year.
        let mut sources = self.sources_by_year.select_sources(None)?;
        sources.extend(self.sources_by_year.select_sources(imagery_year)?);
        let builder = RasterBuilder::new(&self.models, &sources, &self.resources, self.municipality_count);
        let rasters: ModelRasters = (0..self.models.len()).map(|index| builder.build_raster(index)).collect();
        match rasters.iter().filter_map(|raster| raster.as_ref().err()).find(|error| error.is_transient()) {
            Some(error) => Err(error.clone()),
            None => Ok(rasters),
        }
    }

    /// Builds a raster on uploaded imagery. It is not registered, and shares no cache with other requests.
    pub fn build_upload_raster(&self, model_index: usize, sources: &Sources) -> Result<Arc<PredictionRaster>> {
        RasterBuilder::new(&self.models, sources, &self.resources.for_upload(), 0).build_raster(model_index)
    }
}

/// Builds rasters on one set of sources, and opens each model's scene at most once.
struct RasterBuilder<'a> {
    models: &'a [Arc<Model>],
    sources: &'a Sources,
    resources: &'a ComputeResources,
    municipality_count: usize,
    /// Each model's raster without fallback models.
    base_rasters: Vec<OnceCell<Result<Arc<PredictionRaster>>>>,
}

impl<'a> RasterBuilder<'a> {
    fn new(
        models: &'a [Arc<Model>],
        sources: &'a Sources,
        resources: &'a ComputeResources,
        municipality_count: usize,
    ) -> Self {
        Self { models, sources, resources, municipality_count, base_rasters: vec![OnceCell::new(); models.len()] }
    }

    fn create_raster(&self, model_index: usize, scene: Arc<Scene>, fallbacks: FallbackModels) -> Arc<PredictionRaster> {
        let model = self.models[model_index].clone();
        Arc::new(PredictionRaster::new(model, scene, fallbacks, self.resources, self.municipality_count))
    }

    fn get_base_raster(&self, model_index: usize) -> Result<Arc<PredictionRaster>> {
        let build_base_raster = || {
            let scene = Scene::new(&self.models[model_index].manifest().input, self.sources)?;
            Ok(self.create_raster(model_index, Arc::new(scene), FallbackModels::default()))
        };
        self.base_rasters[model_index].get_or_init(build_base_raster).clone()
    }

    /// The fallback for a quantity that the model lacks is the next model that predicts it and can read the imagery.
    fn build_raster(&self, model_index: usize) -> Result<Arc<PredictionRaster>> {
        let base_raster = self.get_base_raster(model_index)?;
        let find_fallback = |has_quantity: fn(&Manifest) -> bool| {
            (model_index + 1..self.models.len())
                .chain(0..model_index)
                .filter(|&index| {
                    !has_quantity(base_raster.model.manifest()) && has_quantity(self.models[index].manifest())
                })
                .find_map(|index| self.get_base_raster(index).ok())
        };
        Ok(
            match (FallbackModels { ages: find_fallback(Manifest::has_ages), jobs: find_fallback(Manifest::has_jobs) })
            {
                FallbackModels { ages: None, jobs: None } => base_raster,
                fallbacks => self.create_raster(model_index, base_raster.scene.clone(), fallbacks),
            },
        )
    }
}
