//! Compares reference counts with the `population` that requests return, which is scaled to the loaded totals.

use super::labelled_area::LabelledArea;
use super::metrics::compute_median;
use crate::census::Boundaries;
use crate::error::Result;
use crate::estimate::{Basis, Estimate, EstimateSet, Estimator};
use crate::geo::LonLatBox;
use crate::limits::RequestContext;
use crate::plan::{AreaSelector, Query, Row};

/// The relative tolerance within which an area counts as a unit, and an interval as having no width.
const MATCH_TOLERANCE: f64 = 0.01;

/// An area whose served population is an estimate.
#[derive(Clone, Copy)]
pub struct ScoredArea<'a> {
    pub label: &'a LabelledArea,
    pub population: f64,
    pub coverage: f64,
}

impl ScoredArea<'_> {
    pub fn compute_error(&self) -> f64 {
        self.population - self.label.counts.population
    }

    /// Returns `None` if the reference count is 0.
    pub fn compute_error_percent(&self) -> Option<f64> {
        Some(100.0 * self.compute_error() / self.label.counts.population).filter(|percent| percent.is_finite())
    }
}

/// Every label is in exactly one list.
#[derive(Default)]
pub struct ServedComparison<'a> {
    pub scored_areas: Vec<ScoredArea<'a>>,
    /// The areas whose served population is a loaded total, which says nothing about the model.
    pub census_count_labels: Vec<&'a LabelledArea>,
    /// The areas whose served population is null.
    pub null_labels: Vec<&'a LabelledArea>,
}

/// Estimates each of `labels` with the default model and year: a loaded unit by its code, and any other area as a
/// polygon.
pub fn compare_served_population<'a>(
    estimator: &Estimator,
    labels: &'a [LabelledArea],
) -> Result<ServedComparison<'a>> {
    let estimate_selection =
        |selector| estimator.estimate(Query::default().with_selector(selector), &RequestContext::default());
    let (mut comparison, mut polygon_labels) = (ServedComparison::default(), Vec::new());
    for label in labels {
        match find_unit_selector(label, &estimator.census().boundaries) {
            Some(selector) => comparison.add_estimates(&[label], &estimate_selection(selector)?),
            None => polygon_labels.push(label),
        }
    }
    let rows = polygon_labels.iter().map(|label| Row::from(label.area.clone())).collect();
    comparison.add_estimates(&polygon_labels, &estimate_selection(AreaSelector::Rows(rows))?);
    Ok(comparison)
}

impl<'a> ServedComparison<'a> {
    fn add_estimates(&mut self, labels: &[&'a LabelledArea], estimates: &EstimateSet) {
        for (&label, estimate) in labels.iter().zip(estimates.iter_records().filter_map(|record| record.estimate)) {
            match estimate.population {
                None => self.null_labels.push(label),
                Some(_) if is_fixed_by_totals(estimate) => self.census_count_labels.push(label),
                Some(population) => {
                    self.scored_areas.push(ScoredArea { label, population, coverage: estimate.coverage })
                }
            }
        }
    }
}

/// Returns the loaded unit that has the code and the bounds of `label`. The code alone is not enough, because the codes
/// of a vector file may belong to other units.
fn find_unit_selector(label: &LabelledArea, boundaries: &Boundaries) -> Option<AreaSelector> {
    let has_label_bounds = |members: &[usize]| {
        let member_bounds = members.iter().map(|&member| boundaries.municipalities()[member].area.bounds());
        member_bounds.reduce(LonLatBox::union_with).is_some_and(|bounds| are_bounds_equal(bounds, label.area.bounds()))
    };
    let code = &label.code;
    if boundaries.find_municipality(code).is_some_and(|index| has_label_bounds(&[index])) {
        return Some(AreaSelector::Municipality(code.clone()));
    }
    let district = &boundaries.districts()[boundaries.find_district(code)?];
    has_label_bounds(&district.members).then(|| AreaSelector::District(code.clone()))
}

fn are_bounds_equal(left: LonLatBox, right: LonLatBox) -> bool {
    let offsets = [left.west - right.west, left.south - right.south, left.east - right.east, left.north - right.north];
    offsets.iter().all(|offset| offset.abs() <= MATCH_TOLERANCE * left.width().max(left.height()))
}

/// A polygon around whole zones, or the only municipality without a total in its district, is not a census count, but
/// the totals determine its population too. Its interval shows that.
fn is_fixed_by_totals(estimate: &Estimate) -> bool {
    let interval = estimate.population_low.zip(estimate.population_high);
    let has_zero_width = interval.is_some_and(|(low, high)| high - low < MATCH_TOLERANCE * high);
    estimate.is_census_count || (estimate.basis == Some(Basis::Census) && has_zero_width)
}

/// The median of the absolute errors in percent, over the areas with a reference count above 0; NaN if there are none.
pub fn compute_median_error_percent(areas: &[ScoredArea]) -> f64 {
    compute_median(areas.iter().filter_map(ScoredArea::compute_error_percent).map(f64::abs).collect())
}

/// The sum of the absolute errors, in percent of the sum of the reference counts.
pub fn compute_total_error_percent(areas: &[ScoredArea]) -> f64 {
    let total_error: f64 = areas.iter().map(|area| area.compute_error().abs()).sum();
    100.0 * total_error / areas.iter().map(|area| area.label.counts.population).sum::<f64>()
}
