//! Evaluates a model against census counts, for both `skycensus validate` and the trainer.

pub mod calibrate;
pub mod change;
mod estat;
mod labelled_area;
pub mod labels;
pub mod metrics;
pub mod served;

use self::labelled_area::{LabelCounts, LabelledArea};
use self::metrics::ComparedArea;
use crate::error::Result;
use crate::estimate::{Estimate, Estimator};

/// Pairs the counts of each of `units` with the default model's estimate, without census scaling.
pub fn compare_with_labels(estimator: &Estimator, units: &[LabelledArea]) -> Result<Vec<ComparedArea>> {
    let estimates = estimator.estimate_unscaled(units.iter().map(|unit| unit.area.clone()).collect())?;
    let compare_unit = |(unit, estimate): (&LabelledArea, Estimate)| ComparedArea {
        district: unit.district.clone(),
        coverage: estimate.coverage,
        score: estimate.score.unwrap_or(0.0),
        estimated: LabelCounts {
            population: estimate.population.unwrap_or(0.0),
            jobs: estimate.jobs,
            ages: estimate.ages(),
        },
        interval: estimate.population_low.zip(estimate.population_high),
        truth: unit.counts,
    };
    Ok(units.iter().zip(estimates).map(compare_unit).collect())
}
