//! The recipe keys of the `multihead` method. `models/recipes/multihead-resnet50.toml` documents each key.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::network::STAGE_COUNT;
use crate::evaluate::ImagerySpecs;
use crate::export::ModelCard;
use crate::papers::preprocessing::ChannelStatistics;
use crate::papers::pretrained::WeightSource;
use crate::papers::training_loop::Schedule;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub model: ModelCard,
    pub seed: u64,
    pub weights: WeightSource,
    /// One entry per group of three input channels.
    pub stems: Vec<ChannelStatistics>,
    pub censuses: Vec<CensusSpec>,
    pub shifted_squares: usize,
    pub frozen_stages: usize,
    pub dropout: f64,
    pub schedule: Schedule,
    pub map: Option<MapSpec>,
}

/// One year's labels and imagery.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CensusSpec {
    pub name: String,
    pub labels: PathBuf,
    pub imagery: ImagerySpecs,
}

/// Imagery from a year with no census, for the report's map of the 65+ share.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MapSpec {
    pub year: i32,
    pub imagery: ImagerySpecs,
}

impl Recipe {
    pub fn validate_settings(&self) -> Result<()> {
        ensure!(
            !self.stems.is_empty() && !self.censuses.is_empty(),
            "`stems` and `censuses` each need at least one entry"
        );
        let Self { frozen_stages, dropout, .. } = *self;
        let (channel_count, stem_count) = (self.model.input.channels.len(), self.stems.len());
        ensure!(
            channel_count == 3 * stem_count,
            "`input` has {channel_count} channels, but needs three for each of the {stem_count} `stems`"
        );
        ensure!(
            frozen_stages <= STAGE_COUNT,
            "`frozen_stages` is {frozen_stages}; the maximum is {STAGE_COUNT}: the stems and four ResNet stages"
        );
        ensure!((0.0..1.0).contains(&dropout), "`dropout` is {dropout}; it must be at least 0 and below 1");
        Ok(())
    }
}
