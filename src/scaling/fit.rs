//! Fitting the factors that make a zone's cells add up to its total, or to the part of it that imagery can locate.

use super::factors::{AllocationRate, ExtraColumnRate, ScalingFactors, UnlocatedPart, WeightVariable};
use super::interval::{ZonePart, ZoneSummary};
use super::zone::{Zone, has_weights};
use crate::census::CountGroup;
use crate::model::Calibration;
use crate::raster::ZonalSums;

pub struct FitSettings<'a> {
    /// The count that each extra column is allocated by.
    pub extra_groups: &'a [CountGroup],
    /// The ratio of census to prediction in covered zones. It corrects the prediction in the others.
    pub correction: f64,
    pub false_change: Option<Calibration>,
}

pub fn fit_factors(zone: &Zone, settings: &FitSettings) -> ScalingFactors {
    let (multiplier, sums, unlocated) = if zone.is_covered() {
        (zone.compute_growth(settings.false_change), zone.sums, None)
    } else {
        let located_share = zone.compute_located_share(settings.correction);
        let unlocated =
            UnlocatedPart { counts: zone.total.multiply_counts(1.0 - located_share), km2: zone.sums.nodata_km2 };
        (located_share, ZonalSums { nodata_km2: 0.0, ..zone.sums }, Some(unlocated))
    };
    let total = zone.complete_total().multiply_counts(multiplier);
    let build_rate = |count: f64, variable: WeightVariable, is_modelled: bool| {
        AllocationRate::new(count, if is_modelled { variable } else { WeightVariable::Population }, &sums)
    };
    let build_age_rate = |group: usize, count: f64| {
        build_rate(count, WeightVariable::AgeGroup(group), has_weights(&sums, sums.with_ages))
    };
    let mut factors = ScalingFactors {
        zone: ZoneSummary { id: zone.id, total: ZonePart::default(), is_validated: sums.is_validated() },
        alignment: zone.alignment,
        total_year: total.year,
        assumed_change_share: zone.total.assumed_change.unwrap_or(0.0) / zone.total.population.max(1.0),
        population: build_rate(total.population, WeightVariable::Population, true),
        ages: total.ages.map(|ages| [0, 1, 2].map(|group| build_age_rate(group, ages[group]))),
        jobs: total.jobs.map(|jobs| build_rate(jobs, WeightVariable::Jobs, has_weights(&sums, sums.with_jobs))),
        extras: Vec::new(),
        unlocated,
    };
    let counts = factors.scale_sums(&sums);
    factors.zone.total = factors.to_zone_part(&sums, &counts);
    // An extra column follows its group, else the population where the group is unknown or zero, else the area.
    let build_extra_rate = |(count, &group): (&Option<f64>, &CountGroup)| {
        let base = [group, CountGroup::Population].into_iter().find(|&base| counts.get_count(Some(base)) > 1e-6);
        Some(ExtraColumnRate { base, multiplier: (*count)? / counts.get_count(base).max(f64::MIN_POSITIVE) })
    };
    factors.extras = total.extras.iter().zip(settings.extra_groups).map(build_extra_rate).collect();
    factors
}
