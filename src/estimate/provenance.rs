//! The metadata of a response: the models, imagery and totals that its numbers come from.

use serde::Serialize;
use utoipa::ToSchema;

use crate::model::Manifest;
use crate::plan::{PlanInputs, YearInputs};
use crate::raster::PredictionRaster;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Provenance {
    pub model: ModelUsed,
    /// The fallback model that supplied age shares, if the requested model does not predict ages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ages_from: Option<ModelUsed>,
    /// The fallback model that supplied the ratio of jobs to population, if the requested model does not predict jobs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jobs_from: Option<ModelUsed>,
    /// The year that the estimates are for; null if neither the imagery nor the totals are dated.
    pub year: Option<i32>,
    pub imagery: Vec<ImageryUsed>,
    /// The year of the totals; null if none were applied, or they are undated.
    pub census_year: Option<i32>,
    /// Present with `compare`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compared: Option<Compared>,
    pub credits: Vec<String>,
    /// Why values are null, and which assumptions were made.
    pub notes: Vec<String>,
}

/// The year that change is measured from.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Compared {
    pub year: Option<i32>,
    pub imagery: Vec<ImageryUsed>,
    pub census_year: Option<i32>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ModelUsed {
    pub name: String,
    pub version: String,
}

impl From<&PredictionRaster> for ModelUsed {
    fn from(raster: &PredictionRaster) -> Self {
        let Manifest { name, version, .. } = raster.model.manifest();
        Self { name: name.clone(), version: version.clone() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct ImageryUsed {
    pub layer: String,
    pub source: String,
    pub year: Option<i32>,
}

impl Provenance {
    pub(super) fn new(PlanInputs { census, current, compared }: &PlanInputs, notes: Vec<String>) -> Self {
        let census_credit = census.credit.as_deref();
        let credits = iter_credits(current).chain(census_credit).chain(compared.iter().flat_map(iter_credits));
        Self {
            model: current.raster.into(),
            ages_from: current.raster.fallbacks.ages.as_deref().map(ModelUsed::from),
            jobs_from: current.raster.fallbacks.jobs.as_deref().map(ModelUsed::from),
            year: current.effective_year(),
            imagery: list_imagery(current),
            census_year: current.census_year(),
            compared: compared.map(|compared| Compared {
                year: compared.effective_year(),
                imagery: list_imagery(&compared),
                census_year: compared.census_year(),
            }),
            credits: collect_unique(credits).into_iter().map(str::to_owned).collect(),
            notes: collect_unique(notes),
        }
    }
}

fn list_imagery(inputs: &YearInputs) -> Vec<ImageryUsed> {
    let rasters = inputs.raster.iter_with_fallbacks();
    let layers = rasters.flat_map(|raster| raster.model.manifest().input.layers.iter().zip(raster.scene.sources()));
    collect_unique(layers.map(|(layer, source)| ImageryUsed {
        layer: layer.name.clone(),
        source: source.name().to_owned(),
        year: source.year(),
    }))
}

fn iter_credits<'a>(inputs: &YearInputs<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    inputs.raster.iter_with_fallbacks().flat_map(|raster| {
        let training_credits = raster.model.manifest().training_data.iter().map(|dataset| dataset.credit.as_str());
        raster.scene.sources().filter_map(|source| source.credit()).chain(training_credits)
    })
}

/// Keeps the first occurrence of each item, in order.
fn collect_unique<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut unique_items = Vec::new();
    for item in items {
        if !unique_items.contains(&item) {
            unique_items.push(item);
        }
    }
    unique_items
}
