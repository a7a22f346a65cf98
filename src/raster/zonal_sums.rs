//! The sums of a model's cells over an area, before scaling.

use std::iter::Sum;
use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize};

/// One square centimetre: above the rounding error of any sum, and below any real area.
pub const AREA_EPSILON_KM2: f64 = 1e-10;
/// The fraction of an area that must have data for its count to be compared, scored or given an upper bound.
pub const MIN_COVERAGE: f64 = 0.95;

/// Every field is additive: the sums of an area's parts add up to the area's sums. The cell store keeps this as JSON.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct ZonalSums {
    /// The geodesic area.
    pub km2: f64,
    #[serde(rename = "seen_km2")]
    pub valid_km2: f64,
    #[serde(rename = "hidden_km2")]
    pub nodata_km2: f64,
    pub score: f64,
    #[serde(rename = "people")]
    pub population: f64,
    pub ages: [f64; 3],
    pub jobs: f64,
    /// The part of the valid area where predicted ages may be served.
    pub with_ages: Subtotal,
    /// The part of the valid area where predicted jobs may be served.
    pub with_jobs: Subtotal,
    /// The part of the valid area inside the model's validated region.
    pub validated: Subtotal,
}

/// The area and population of the part of an area that meets some condition.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Subtotal {
    pub km2: f64,
    #[serde(rename = "people")]
    pub population: f64,
}

impl Subtotal {
    /// Whether it is non-empty and contains at least `min_share` of `total_population`, within rounding.
    pub fn covers_share(&self, total_population: f64, min_share: f64) -> bool {
        self.km2 > AREA_EPSILON_KM2 && self.population + 1e-3 >= min_share * total_population
    }
}

impl Add for Subtotal {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { km2: self.km2 + other.km2, population: self.population + other.population }
    }
}

impl ZonalSums {
    pub fn from_nodata(nodata_km2: f64) -> Self {
        Self { nodata_km2, ..Self::default() }
    }

    /// The area as a sum of cell fractions. It equals `km2` within rounding, but only shares of this add up to 1.
    pub fn cell_area_km2(&self) -> f64 {
        self.valid_km2 + self.nodata_km2
    }

    pub fn coverage(&self) -> f64 {
        if self.valid_km2 > AREA_EPSILON_KM2 { self.valid_km2 / self.cell_area_km2() } else { 0.0 }
    }

    pub fn has_min_coverage(&self) -> bool {
        self.nodata_km2 <= (1.0 - MIN_COVERAGE) * self.cell_area_km2() + AREA_EPSILON_KM2
    }

    pub fn is_validated(&self) -> bool {
        self.validated.covers_share(self.population, 0.9)
    }

    fn combine_fields(self, other: Self, operation: impl Fn(f64, f64) -> f64) -> Self {
        let combine_subtotals = |left: Subtotal, right: Subtotal| Subtotal {
            km2: operation(left.km2, right.km2),
            population: operation(left.population, right.population),
        };
        Self {
            km2: operation(self.km2, other.km2),
            valid_km2: operation(self.valid_km2, other.valid_km2),
            nodata_km2: operation(self.nodata_km2, other.nodata_km2),
            score: operation(self.score, other.score),
            population: operation(self.population, other.population),
            ages: [0, 1, 2].map(|group| operation(self.ages[group], other.ages[group])),
            jobs: operation(self.jobs, other.jobs),
            with_ages: combine_subtotals(self.with_ages, other.with_ages),
            with_jobs: combine_subtotals(self.with_jobs, other.with_jobs),
            validated: combine_subtotals(self.validated, other.validated),
        }
    }
}

impl Add for ZonalSums {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.combine_fields(other, f64::add)
    }
}

/// Subtracts a part of the area, clamping rounding errors at zero.
impl Sub for ZonalSums {
    type Output = Self;

    fn sub(self, part: Self) -> Self {
        self.combine_fields(part, |total, part| (total - part).max(0.0))
    }
}

impl Sum for ZonalSums {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Self::add)
    }
}
