//! The entries of `/v1/models`.

use serde::Serialize;
use utoipa::ToSchema;

use super::estimator::Estimator;
use crate::model::{Device, Manifest, Precision};

/// A loaded model: its manifest, and how this service runs it.
#[derive(Serialize, ToSchema)]
pub struct ModelCard<'a> {
    #[serde(flatten)]
    #[schema(value_type = Object)]
    manifest: &'a Manifest,
    /// The device in use: `cpu` or `cuda`.
    #[schema(value_type = String)]
    device: Device,
    /// The precision of the graph in use: `fp32`, `int8` or `fp16`.
    #[schema(value_type = String)]
    precision: Precision,
    /// Whether it serves requests that name no model.
    default: bool,
    /// Why it cannot read the service's imagery, and so serves only uploads.
    uploads_only: Option<String>,
    /// The years that have imagery for it, and the years that have totals. `year` and `compare` accept any of them.
    years: &'a [i32],
    census_years: &'a [i32],
    /// The year of a request that names none.
    default_year: Option<i32>,
    /// The extra columns of the totals that estimates include.
    extra_columns: Vec<&'a str>,
}

impl Estimator {
    pub fn build_model_cards(&self) -> Vec<ModelCard<'_>> {
        let (registry, census) = (&self.resolver.registry, self.census());
        let cards = self.models().iter().enumerate().map(|(index, model)| ModelCard {
            manifest: model.manifest(),
            device: model.device(),
            precision: model.precision(),
            default: index == 0,
            uploads_only: self.find_imagery_error(index).map(|error| error.to_string()),
            years: registry.get_imagery_years(index),
            census_years: census.years(),
            default_year: registry.find_imagery_year(index, None).or_else(|| census.find_current_year()),
            extra_columns: census.extra_columns().iter().map(|(name, _)| &**name).collect(),
        });
        cards.collect()
    }
}
