//! The 90% interval of an estimate.
//!
//! In a covered zone the total is known, so only a part's share of it is uncertain, and that error vanishes as the part
//! approaches the whole zone. Everywhere else the full error of the prediction applies.

use std::collections::BTreeMap;

use crate::census::UnitId;
use crate::model::{Calibration, EstimateSize, Intervals};
use crate::raster::{AREA_EPSILON_KM2, ZonalSums};

/// Lower and upper multipliers of the zone's mean density, assumed for the small no-data gaps of a covered zone.
pub const NODATA_DENSITY_RANGE: [f64; 2] = [0.02, 5.0];

/// How many people the interval extends below and above the estimate.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Margins {
    pub lower: f64,
    pub upper: f64,
}

impl Margins {
    pub fn from_symmetric(margin: f64) -> Self {
        Self { lower: margin, upper: margin }
    }

    /// Returns the margins of the negated estimate.
    #[must_use]
    pub fn swap_sides(self) -> Self {
        Self { lower: self.upper, upper: self.lower }
    }

    /// Combines independent errors as the root sum of squares.
    #[must_use]
    pub fn add_in_quadrature(self, other: Self) -> Self {
        Self { lower: self.lower.hypot(other.lower), upper: self.upper.hypot(other.upper) }
    }
}

/// The scaled population and the area of a part of one zone.
#[derive(Debug, Clone, Copy, Default)]
pub struct ZonePart {
    pub population: f64,
    pub km2: f64,
    /// The part of `population` that is allocated to no-data areas.
    pub nodata_population: f64,
}

impl ZonePart {
    fn to_estimate_size(self) -> EstimateSize {
        EstimateSize { population: self.population, km2: self.km2 }
    }

    /// Returns the lower and the upper error of the part's log population.
    fn compute_log_errors(&self, calibration: &Calibration) -> [f64; 2] {
        let nodata_share = (self.nodata_population / self.population.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        let local_errors = calibration.compute_local_errors(self.to_estimate_size());
        [0, 1].map(|side| local_errors[side].hypot((1.0 + nodata_share * (NODATA_DENSITY_RANGE[side] - 1.0)).ln()))
    }
}

/// The zone that a municipality's factors belong to.
#[derive(Debug, Clone, Copy)]
pub struct ZoneSummary {
    pub id: UnitId,
    /// The part of the total that is allocated to cells.
    pub total: ZonePart,
    pub is_validated: bool,
}

/// Collects the error terms of one area.
#[derive(Default)]
pub struct ErrorAccumulator {
    unscaled_sums: ZonalSums,
    /// The parts of zones that are not covered, and the totals of those zones.
    corrected_sums: ZonalSums,
    corrected_zones: BTreeMap<UnitId, f64>,
    scaled_parts: BTreeMap<UnitId, (ZoneSummary, ZonePart)>,
}

impl ErrorAccumulator {
    pub fn add_unscaled(&mut self, sums: ZonalSums) {
        self.unscaled_sums = self.unscaled_sums + sums;
    }

    /// Adds a part of a zone that is not covered. Its population cannot exceed `zone_population`.
    pub fn add_corrected(&mut self, zone_id: UnitId, zone_population: f64, sums: ZonalSums) {
        self.corrected_sums = self.corrected_sums + sums;
        self.corrected_zones.insert(zone_id, zone_population);
    }

    pub fn add_scaled(&mut self, zone: ZoneSummary, part: ZonePart) {
        let (_, total) = self.scaled_parts.entry(zone.id).or_insert((zone, ZonePart::default()));
        total.population += part.population;
        total.km2 += part.km2;
        total.nodata_population += part.nodata_population;
    }

    /// Returns `None` if `intervals` lacks a calibration that some part needs.
    pub fn compute_margins(&self, intervals: &Intervals) -> Option<Margins> {
        let find_calibration = |is_validated| if is_validated { intervals.validated } else { intervals.elsewhere };
        let compute_prediction_margins = |sums: &ZonalSums| {
            if sums.valid_km2 <= AREA_EPSILON_KM2 {
                return Some(Margins::default());
            }
            let size = EstimateSize { population: sums.population, km2: sums.valid_km2 };
            Some(compute_unscaled_margins(size, &find_calibration(sums.is_validated())?))
        };
        let Margins { lower, upper } = compute_prediction_margins(&self.corrected_sums)?;
        let max_upper = (self.corrected_zones.values().sum::<f64>() - self.corrected_sums.population).max(0.0);
        let corrected_margins = Margins { lower, upper: upper.min(max_upper) };
        let mut margins = compute_prediction_margins(&self.unscaled_sums)?.add_in_quadrature(corrected_margins);
        for (zone, part) in self.scaled_parts.values() {
            let calibration = find_calibration(zone.is_validated)?;
            margins = margins.add_in_quadrature(compute_share_margins(zone.total, *part, &calibration));
        }
        Some(margins)
    }
}

fn compute_unscaled_margins(size: EstimateSize, calibration: &Calibration) -> Margins {
    let [lower_error, upper_error] =
        calibration.compute_local_errors(size).map(|error| error.hypot(calibration.shared));
    let offset_population = size.population + size.compute_log_offset();
    Margins {
        lower: (offset_population * -(-lower_error).exp_m1()).min(size.population),
        upper: offset_population * upper_error.exp_m1(),
    }
}

/// Applies the errors of `part` and of the remainder of `zone` to the odds of one against the other.
fn compute_share_margins(zone: ZonePart, part: ZonePart, calibration: &Calibration) -> Margins {
    let subtract_part = |total: f64, part: f64| if total - part > 1e-6 * total { total - part } else { 0.0 };
    let remainder = ZonePart {
        population: subtract_part(zone.population, part.population),
        km2: subtract_part(zone.km2, part.km2),
        nodata_population: subtract_part(zone.nodata_population, part.nodata_population),
    };
    let [part_lower, part_upper] = part.compute_log_errors(calibration);
    let [remainder_lower, remainder_upper] = remainder.compute_log_errors(calibration);
    let [part_weight, remainder_weight] =
        [part, remainder].map(|part| part.population + part.to_estimate_size().compute_log_offset());
    let compute_shift = |log_error: f64| {
        let odds_against = remainder_weight / (part_weight * log_error.exp()).max(f64::MIN_POSITIVE);
        (part_weight + remainder_weight) / (1.0 + odds_against) - part_weight
    };
    Margins {
        lower: (-compute_shift(-part_lower.hypot(remainder_upper))).min(part.population).max(0.0),
        upper: compute_shift(part_upper.hypot(remainder_lower)).min(remainder.population).max(0.0),
    }
}
