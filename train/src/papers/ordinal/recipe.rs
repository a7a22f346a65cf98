//! The recipe keys of the `ordinal` method. `models/recipes/ordinal-resnet18.toml` documents each key.

use std::num::{NonZeroU8, NonZeroUsize};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::adjustment::LossTerms;
use super::dataset::DistrictKind;
use super::loss::PowerLaw;
use crate::evaluate::ImagerySpecs;
use crate::export::ModelCard;
use crate::papers::mesh;
use crate::papers::pretrained::WeightSource;
use crate::papers::training_loop::Schedule;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub model: ModelCard,
    pub seed: u64,
    pub weights: WeightSource,
    pub imagery: ImagerySpecs,
    pub census: PathBuf,
    pub municipalities: Option<MunicipalityFiles>,
    pub step_1: Step1Settings,
    pub step_2: Step2Settings,
    #[serde(default)]
    pub comparisons: Comparisons,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MunicipalityFiles {
    pub table: PathBuf,
    pub shapes: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step1Settings {
    /// Relative to the recipe's directory, not to `--data`.
    pub labels: PathBuf,
    pub schedule: Schedule,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step2Settings {
    pub districts: DistrictKind,
    pub part_tiles: NonZeroU8,
    #[serde(rename = "top")]
    pub top_count: NonZeroUsize,
    pub exponent: f64,
    pub intra: bool,
    pub inter: bool,
    pub population: Schedule,
    pub jobs: Option<Schedule>,
}

impl Step2Settings {
    fn to_power_law(&self) -> PowerLaw {
        PowerLaw { top_count: self.top_count.get(), exponent: self.exponent }
    }

    pub fn to_loss_terms(&self) -> LossTerms {
        LossTerms { intra: self.intra.then(|| self.to_power_law()), inter: self.inter }
    }
}

/// Models that are trained only to be compared in the report.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Comparisons {
    pub frozen_features: bool,
    pub ablations: bool,
    pub exponents: Vec<f64>,
}

impl Recipe {
    pub fn validate_settings(&self) -> Result<()> {
        let (step_2, channel_count) = (&self.step_2, self.model.input.channels.len());
        ensure!(
            mesh::compute_square_side(&self.model.grid)? == 1,
            "the `mesh` must be 1 km tiles: 120 by 80 per degree"
        );
        ensure!(channel_count == 3, "`input` has {channel_count} channels, but needs three: red, green and blue");
        ensure!(step_2.intra || step_2.inter, "step 2 needs `intra`, `inter` or both");
        for &exponent in self.comparisons.exponents.iter().chain([&step_2.exponent]) {
            ensure!(
                exponent > 0.0,
                "`step_2.exponent` and `comparisons.exponents` must be above 0, but one is {exponent}"
            );
        }
        ensure!(
            self.municipalities.is_some()
                || (step_2.jobs.is_none() && matches!(step_2.districts, DistrictKind::Squares)),
            "without `municipalities`, `step_2.jobs` must be omitted, and `step_2.districts` must be \"squares\""
        );
        Ok(())
    }

    pub fn tile_pixels(&self) -> usize {
        self.model.grid.block_pixels
    }

    /// Lists the distinct loss terms of `comparisons`, each with whether to train it for jobs too. The paper varies
    /// the exponent for population only.
    pub fn list_ablations(&self) -> Vec<(LossTerms, bool)> {
        let law = self.step_2.to_power_law();
        let with_both_terms = |exponent| LossTerms { intra: Some(PowerLaw { exponent, ..law }), inter: true };
        let ablations = [
            LossTerms { intra: Some(law), inter: false },
            LossTerms { intra: None, inter: true },
            with_both_terms(law.exponent),
        ];
        let ablations = ablations.into_iter().filter(|_| self.comparisons.ablations).map(|terms| (terms, true));
        let exponents = self.comparisons.exponents.iter().map(|&exponent| (with_both_terms(exponent), false));
        let mut variants = Vec::<(LossTerms, bool)>::new();
        for (terms, includes_jobs) in ablations.chain(exponents) {
            if terms != self.step_2.to_loss_terms() && variants.iter().all(|(listed_terms, _)| *listed_terms != terms) {
                variants.push((terms, includes_jobs));
            }
        }
        variants
    }
}
