//! A *zone* is an area with one population total: a municipality that has its own, or all other municipalities of a
//! district, which share the remainder of the district's.

use super::factors::YearAlignment;
use crate::census::{Total, UnitId};
use crate::model::{Calibration, EstimateSize};
use crate::raster::{Subtotal, ZonalSums};

/// The share of a zone's population that must have predicted ages or jobs for those to be used as weights.
const MIN_WEIGHT_SHARE: f64 = 0.999;
/// The false change, as a ratio, that is assumed for a model whose own was not measured.
const DEFAULT_FALSE_CHANGE: f64 = 1.15;

#[derive(Debug, Clone, Copy)]
pub struct ZoneMember {
    pub municipality: usize,
    /// The municipality's sums on the requested imagery.
    pub sums: ZonalSums,
    /// Its sums on the imagery nearest to the total's year, if that is other imagery.
    pub reference_sums: Option<ZonalSums>,
}

pub struct Zone {
    pub id: UnitId,
    /// Empty for the municipalities that have no boundary.
    pub municipalities: Vec<usize>,
    pub total: Total,
    /// The sums on the requested imagery.
    pub sums: ZonalSums,
    /// The sums that describe the total's year.
    reference_sums: ZonalSums,
    pub alignment: YearAlignment,
}

impl Zone {
    /// `unloaded_km2` is the part of the zone that no loaded municipality covers. It counts as no-data.
    pub fn new(id: UnitId, members: &[ZoneMember], total: Total, unloaded_km2: f64) -> Self {
        let sums = members.iter().map(|member| member.sums).sum::<ZonalSums>() + ZonalSums::from_nodata(unloaded_km2);
        // A cloud in either year would look like change, and so would noise where the prediction is near zero.
        let is_comparable = |reference: &ZonalSums| {
            reference.has_min_coverage()
                && sums.has_min_coverage()
                && reference.population > 10.0 * to_estimate_size(reference).compute_log_offset()
        };
        let (reference_sums, alignment) = match members.iter().map(|member| member.reference_sums).sum() {
            None => (sums, YearAlignment::SameImagery),
            Some(reference_sums) if is_comparable(&reference_sums) => (reference_sums, YearAlignment::Extrapolated),
            Some(_) => (sums, YearAlignment::HeldConstant),
        };
        let municipalities = members.iter().map(|member| member.municipality).collect();
        Self { id, municipalities, total, sums, reference_sums, alignment }
    }

    /// Whether imagery covers enough of the zone for all of its total to be allocated to cells.
    pub fn is_covered(&self) -> bool {
        !self.municipalities.is_empty() && self.sums.has_min_coverage()
    }

    /// Returns the fraction of the total that lies in the valid part of a zone that is not covered: the prediction
    /// times `correction`, capped at the total.
    pub fn compute_located_share(&self, correction: f64) -> f64 {
        (self.sums.population * correction / self.total.population.max(f64::MIN_POSITIVE)).min(1.0)
    }

    /// Returns the ratio of the population in the imagery's year to the total.
    ///
    /// The log ratio of the two predictions is shrunk by the non-negative garrote: it becomes zero within the 90%
    /// interval of false change, and approaches its measured value far outside it.
    pub fn compute_growth(&self, false_change: Option<Calibration>) -> f64 {
        if self.alignment != YearAlignment::Extrapolated {
            return 1.0;
        }
        let size = to_estimate_size(&self.reference_sums);
        let to_offset_population = |sums: &ZonalSums| sums.population / sums.coverage() + size.compute_log_offset();
        let log_ratio = (to_offset_population(&self.sums) / to_offset_population(&self.reference_sums)).ln();
        let noise = false_change.map_or(DEFAULT_FALSE_CHANGE.ln(), |calibration| {
            calibration.compute_local_errors(size)[usize::from(log_ratio > 0.0)].hypot(calibration.shared)
        });
        if log_ratio.abs() > noise { (log_ratio - noise * noise / log_ratio).exp() } else { 1.0 }
    }

    /// Returns the zone's population in the predicted age proportions.
    pub fn compute_modelled_ages(&self) -> Option<[f64; 3]> {
        let ZonalSums { ages, with_ages, .. } = self.reference_sums;
        let age_sum = ages.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        has_weights(&self.reference_sums, with_ages).then(|| ages.map(|count| self.total.population * count / age_sum))
    }

    /// Returns the zone's jobs at the predicted ratio of jobs to population.
    pub fn compute_modelled_jobs(&self) -> Option<f64> {
        let ZonalSums { jobs, with_jobs, .. } = self.reference_sums;
        has_weights(&self.reference_sums, with_jobs).then(|| self.total.population * jobs / with_jobs.population)
    }

    /// Returns the total, with predicted ages and jobs where the census has none.
    pub fn complete_total(&self) -> Total {
        let ages = self.total.ages.or_else(|| self.compute_modelled_ages());
        Total { ages, jobs: self.total.jobs.or_else(|| self.compute_modelled_jobs()), ..self.total.clone() }
    }
}

/// Whether `subtotal` covers enough of `sums` for its quantity to be used as a weight.
pub fn has_weights(sums: &ZonalSums, subtotal: Subtotal) -> bool {
    sums.population > 1e-6 && subtotal.covers_share(sums.population, MIN_WEIGHT_SHARE)
}

fn to_estimate_size(sums: &ZonalSums) -> EstimateSize {
    EstimateSize { population: sums.population, km2: sums.valid_km2 }
}
