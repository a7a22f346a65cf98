//! Dividing a district's total into zones. Every total here is of the district total's year.

use super::allocation::{MIN_REMAINDER, allocate_remainder, fit_age_counts};
use super::zone::{Zone, ZoneMember};
use crate::census::{CountGroup, DistrictTotal, Total, UnitId};
use crate::raster::MIN_COVERAGE;

/// Returns a zone for each of `members` that has a total, one for the others, and one without members for the
/// municipalities that have no boundary. `extra_groups` has the count that each extra column is allocated by.
pub fn split_district(
    district: usize,
    DistrictTotal { total, unloaded_total, unloaded_km2 }: &DistrictTotal,
    members: &[(ZoneMember, Option<&Total>)],
    extra_groups: &[CountGroup],
) -> Vec<Zone> {
    let (mut zones, mut members_without_total) = (Vec::new(), Vec::new());
    for &(member, member_total) in members {
        match member_total {
            Some(total) => {
                zones.push(Zone::new(UnitId::Municipality(member.municipality), &[member], total.clone(), 0.0))
            }
            None => members_without_total.push(member),
        }
    }
    let id = UnitId::District(district);
    let mut remainder = total.population - zones.iter().map(|zone| zone.total.population).sum::<f64>();
    // Rows without a boundary that exceed the remainder are subtotals. Those that would leave nothing for the loaded
    // municipalities without a total are their rows, under mistyped or obsolete codes.
    let min_remainder = if members_without_total.is_empty() { MIN_REMAINDER } else { -MIN_REMAINDER };
    let unloaded_total = unloaded_total.as_ref().filter(|unloaded| remainder - unloaded.population > min_remainder);
    if let Some(unloaded_total) = unloaded_total {
        zones.push(Zone::new(id, &[], unloaded_total.clone(), 0.0));
        remainder -= unloaded_total.population;
    }
    // Totals that exceed their district's leave no remainder, so the other municipalities stay unscaled.
    if remainder > if members_without_total.is_empty() { -MIN_REMAINDER } else { MIN_REMAINDER } {
        let extras = vec![None; total.extras.len()];
        let remainder_total = Total { population: remainder.max(0.0), ages: None, jobs: None, extras, ..total.clone() };
        // A small gap is a difference in generalisation, and a gap whose own total is known is already subtracted.
        let loaded_km2: f64 = members.iter().map(|(member, _)| member.sums.km2).sum();
        let is_gap = |&km2: &f64| unloaded_total.is_none() && loaded_km2 < MIN_COVERAGE * (loaded_km2 + km2);
        zones.push(Zone::new(id, &members_without_total, remainder_total, unloaded_km2.filter(is_gap).unwrap_or(0.0)));
    }

    if let Some(ages) = total.ages {
        allocate_ages(ages, &mut zones);
    }
    let to_weighted_jobs =
        |zone: &Zone| (zone.total.jobs, zone.compute_modelled_jobs().unwrap_or(zone.total.population));
    let jobs = allocate_remainder(total.jobs, &Vec::from_iter(zones.iter().map(to_weighted_jobs)));
    zones.iter_mut().zip(jobs).for_each(|(zone, jobs)| zone.total.jobs = jobs);
    for (column_index, &group) in extra_groups.iter().enumerate() {
        allocate_extra_column(column_index, group, total.extras[column_index], &mut zones);
    }
    zones
}

/// Allocates the remainder of `district_ages` to the zones without ages. If the other zones leave no remainder, the
/// district's own proportions are used.
fn allocate_ages(district_ages: [f64; 3], zones: &mut [Zone]) {
    let sum_known_ages = |group: usize| zones.iter().filter_map(|zone| Some(zone.total.ages?[group])).sum::<f64>();
    let remainders = [0, 1, 2].map(|group| district_ages[group] - sum_known_ages(group));
    let has_remainder = remainders.iter().all(|&count| count > MIN_REMAINDER) && remainders.iter().sum::<f64>() > 0.0;
    let age_totals = if has_remainder { remainders.map(|count| count.max(0.0)) } else { district_ages };
    let unknown_zones: Vec<&mut Zone> = zones.iter_mut().filter(|zone| zone.total.ages.is_none()).collect();
    let initial_ages =
        unknown_zones.iter().map(|zone| (zone.total.population, zone.compute_modelled_ages().unwrap_or(age_totals)));
    for (ages, zone) in fit_age_counts(age_totals, &Vec::from_iter(initial_ages)).into_iter().zip(unknown_zones) {
        zone.total.ages = (zone.total.population == 0.0 || ages != [0.0; 3]).then_some(ages);
    }
}

/// Allocates by `group`, else by population where `group` is unknown or zero, else by area.
fn allocate_extra_column(column_index: usize, group: CountGroup, district_count: Option<f64>, zones: &mut [Zone]) {
    let totals: Vec<Total> = zones.iter().map(Zone::complete_total).collect();
    let has_weight = |&base: &CountGroup| {
        totals.iter().any(|total| total.extras[column_index].is_none() && total.get_count(base) > Some(0.0))
    };
    let base = [group, CountGroup::Population].into_iter().find(has_weight);
    let weighted_counts = totals.iter().zip(&*zones).map(|(total, zone)| {
        let weight = base.map_or(zone.sums.cell_area_km2(), |base| total.get_count(base).unwrap_or(0.0));
        (total.extras[column_index], weight)
    });
    for (count, zone) in allocate_remainder(district_count, &Vec::from_iter(weighted_counts)).into_iter().zip(zones) {
        zone.total.extras[column_index] = count;
    }
}
