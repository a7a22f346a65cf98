//! The change in a row's population between two years, and its interval.

use super::aggregate::{MIN_KNOWN_SHARE, RowSums};
use super::factors::YearAlignment::{Extrapolated, HeldConstant};
use super::interval::{ErrorAccumulator, Margins, NODATA_DENSITY_RANGE};
use crate::model::Intervals;
use crate::raster::{AREA_EPSILON_KM2, MIN_COVERAGE, Subtotal, ZonalSums};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PopulationChange {
    pub difference: f64,
    /// The lower and the upper bound of the 90% interval; `None` if the model's false change was not measured.
    pub interval: Option<[f64; 2]>,
    /// Whether the interval excludes zero.
    pub is_detectable: Option<bool>,
}

/// The error terms of a change, collected over the parts of a row.
#[derive(Default)]
struct ChangeTerms {
    /// The area whose change is measured, by two totals or two scenes, and the population of the rest.
    measured_km2: f64,
    unmeasured_population: f64,
    /// The parts of zones that have a total in both years.
    share_errors: ErrorAccumulator,
    /// The parts whose population in each year depends on a comparison of scenes.
    compared_scene_errors: ErrorAccumulator,
    current_scene_errors: ErrorAccumulator,
    /// The sums of those parts in the compared and in the current year.
    scene_sums: [ZonalSums; 2],
}

impl ChangeTerms {
    fn new(compared_row: &RowSums, current_row: &RowSums, has_two_scenes: bool) -> Self {
        let mut terms = Self::default();
        for (compared, current) in compared_row.parts.iter().zip(&current_row.parts) {
            let factor_pair = compared.factors.zip(current.factors);
            let factor_pair = factor_pair.filter(|(compared, current)| compared.total_year != current.total_year);
            let has_two_totals = factor_pair.is_some();
            let is_held_constant = compared.has_alignment(HeldConstant) || current.has_alignment(HeldConstant);
            let counts = current.compute_counts();
            let is_corrected = compared.is_corrected() || current.is_corrected();
            if is_held_constant || is_corrected || !(has_two_totals || has_two_scenes) {
                let unlocated_population = current.unlocated().map_or(0.0, |part| part.counts.population);
                terms.unmeasured_population +=
                    counts.population + if current.is_zone_complete { unlocated_population } else { 0.0 };
                continue;
            }
            terms.measured_km2 += current.sums.cell_area_km2();
            // A complete zone has no error of its share, and one that is not covered has no shares.
            if let Some((compared_factors, factors)) = factor_pair
                && compared.unlocated().or(current.unlocated()).is_none()
            {
                // No-data areas of the compared year widen the interval like those of the current year.
                let (mut zone, mut part) = (factors.zone, factors.to_zone_part(&current.sums, &counts));
                let compared_part = compared_factors.to_zone_part(&compared.sums, &compared.compute_counts());
                zone.total.nodata_population += compared_factors.zone.total.nodata_population;
                part.nodata_population += compared_part.nodata_population;
                terms.share_errors.add_scaled(zone, part);
            }
            let compared_uses_scenes = has_two_totals && compared.has_alignment(Extrapolated);
            let current_uses_scenes = !has_two_totals || current.has_alignment(Extrapolated);
            if compared_uses_scenes {
                terms.compared_scene_errors.add_unscaled(compared.to_scaled_sums());
            }
            if current_uses_scenes {
                terms.current_scene_errors.add_unscaled(current.to_scaled_sums());
            }
            if compared_uses_scenes || current_uses_scenes {
                let [compared_sums, current_sums] = terms.scene_sums;
                terms.scene_sums = [compared_sums + compared.to_scaled_sums(), current_sums + current.to_scaled_sums()];
            }
        }
        terms
    }
}

/// Returns `None` unless totals or imagery of both years cover the row. `has_two_scenes` is false when both years use
/// the same imagery.
pub fn compute_change(
    compared_row: &RowSums,
    current_row: &RowSums,
    has_two_scenes: bool,
    intervals: &Intervals,
    change_intervals: &Intervals,
) -> Option<PopulationChange> {
    let terms = ChangeTerms::new(compared_row, current_row, has_two_scenes);
    let [compared_population, population] = [compared_row, current_row].map(|row| row.compute_counts().population);
    let row_km2 = current_row.sums.cell_area_km2();
    // A sliver outside the units or the imagery must not make the whole row null.
    let is_usable =
        |sums: &ZonalSums| sums.has_min_coverage() || sums.cell_area_km2() <= (1.0 - MIN_COVERAGE) * row_km2;
    let measured = Subtotal { km2: terms.measured_km2, population: population - terms.unmeasured_population };
    if !measured.covers_share(population, MIN_KNOWN_SHARE) || !terms.scene_sums.iter().all(is_usable) {
        return None;
    }

    let (difference, max_population) = (population - compared_population, compared_population.max(population));
    let compute_interval = || {
        let share_margins = if has_two_scenes {
            terms.share_errors.compute_margins(change_intervals)?
        } else {
            // One scene has no false change, but the totals' change is located only as well as the population is.
            let Margins { lower, upper } = terms.share_errors.compute_margins(intervals)?;
            let [lower, upper] =
                [lower, upper].map(|margin| margin * difference.abs() / population.max(f64::MIN_POSITIVE));
            if difference < 0.0 { Margins { lower, upper }.swap_sides() } else { Margins { lower, upper } }
        };
        let compared_margins = terms.compared_scene_errors.compute_margins(change_intervals)?.swap_sides();
        let scene_margins =
            terms.current_scene_errors.compute_margins(change_intervals)?.add_in_quadrature(compared_margins);
        let density = max_population / row_km2.max(AREA_EPSILON_KM2);
        let nodata_km2 = terms.scene_sums[0].nodata_km2 + terms.scene_sums[1].nodata_km2;
        let assumed_margin =
            compared_row.compute_assumed_change_margin().hypot(current_row.compute_assumed_change_margin());
        let margins = share_margins
            .add_in_quadrature(scene_margins)
            .add_in_quadrature(Margins::from_symmetric(NODATA_DENSITY_RANGE[1] * density * nodata_km2))
            .add_in_quadrature(Margins::from_symmetric(assumed_margin));
        Some([difference - margins.lower, difference + margins.upper])
    };
    let (interval, tolerance) = (compute_interval(), 1e-6 * max_population);
    let is_detectable = interval.map(|[lower, upper]| lower > tolerance || upper < -tolerance);
    Some(PopulationChange { difference, interval, is_detectable })
}
