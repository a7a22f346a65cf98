//! The calibration of a model's prediction intervals, as its manifest stores it.
//!
//! An error is `ln((truth + c) / (estimate + c))`. The log offset `c` keeps it finite where either count is zero.

use serde::{Deserialize, Serialize};

/// One calibration inside the validated region and one outside. Where it is `None`, intervals are null.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Intervals {
    pub validated: Option<Calibration>,
    pub elsewhere: Option<Calibration>,
}

/// A regression of the 5th and 95th percentiles of the error on the size of the estimate.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    /// The error common to a whole scene. It does not decrease with area, but scaling to a census total removes it.
    pub shared: f64,
    /// The weights of [`EstimateSize::compute_terms`] in the logarithm of the remaining (local) lower error.
    pub below: [f64; 4],
    /// The same weights for the upper error.
    pub above: [f64; 4],
}

/// The estimated population of a region, and its area.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct EstimateSize {
    pub population: f64,
    pub km2: f64,
}

impl EstimateSize {
    pub fn compute_log_offset(&self) -> f64 {
        self.km2.max(0.0).sqrt()
    }

    /// Returns the regression terms: 1, log area, log population, and log population squared. Area is a separate term
    /// because errors are spatially correlated, so they average out more slowly than independent counts would.
    pub fn compute_terms(&self) -> [f64; 4] {
        let log_population = ((self.population + self.compute_log_offset()).ln().clamp(0.0, 13.0) - 6.0) / 5.0;
        [1.0, self.km2.clamp(1e-2, 1e3).ln() / 5.0, log_population, log_population * log_population]
    }
}

impl Calibration {
    /// In log units, a factor of about 150. A wider interval carries no more information.
    const MAX_WIDTH: f64 = 5.0;

    pub fn compute_width(weights: &[f64; 4], terms: &[f64; 4]) -> f64 {
        weights.iter().zip(terms).map(|(weight, term)| weight * term).sum::<f64>().exp().min(Self::MAX_WIDTH)
    }

    /// Returns the lower and upper errors, excluding `shared`.
    pub fn compute_local_errors(&self, size: EstimateSize) -> [f64; 2] {
        let terms = size.compute_terms();
        [&self.below, &self.above].map(|weights| Self::compute_width(weights, &terms))
    }
}
