//! From the zonal sums of a plan to the counts and intervals of its rows.

use std::collections::BTreeMap;

use super::aggregate::{CensusAges, RowSums, ScaledRow, UnitPartSums};
use super::change::{PopulationChange, compute_change};
use super::factor_cache::FactorCache;
use super::factors::ScaledCounts;
use crate::census::{Total, UnitId};
use crate::error::Result;
use crate::model::Intervals;
use crate::raster::{AREA_EPSILON_KM2, AreaId, RasterId, RasterSums, ZonalSums};

/// Ages are prorated for each unit separately, so a district's may differ from its municipalities' by this fraction.
const AGE_TOLERANCE: f64 = 0.01;

/// The ids of the sums that make up one row.
pub struct RowSpec {
    /// The row's whole geometry. `None` if the row consists of `parts` only.
    pub area_id: Option<AreaId>,
    /// The row's part in each municipality, with that municipality's index.
    pub parts: Vec<(usize, AreaId)>,
    /// Set if the row is exactly one municipality or district.
    pub whole_unit: Option<UnitId>,
}

/// The raster of one year, and its factors. `factors` is `None` if the request is not scaled.
#[derive(Clone, Copy)]
pub struct YearFactors<'a> {
    pub raster_id: RasterId,
    pub factors: Option<&'a FactorCache>,
}

pub struct ScalingInputs<'a> {
    pub current: YearFactors<'a>,
    /// The year that `compare` names.
    pub compared: Option<YearFactors<'a>>,
    pub intervals: Intervals,
    /// The calibration of false change between scenes.
    pub change_intervals: Intervals,
}

/// The result of step 3.
#[derive(Default)]
pub struct ScaledRows {
    /// Each row, with its change if a year is compared and the change can be measured.
    pub rows: Vec<(ScaledRow, Option<PopulationChange>)>,
    /// The counts of all rows together in the compared year.
    pub compared_counts: ScaledCounts,
    /// Each zone that a row intersects, with its unlocated population if it is not covered.
    pub zones: BTreeMap<UnitId, Option<f64>>,
}

/// Scales each of `rows` to the census totals. Fails only if a sum or a factor that a row needs is missing.
pub fn scale_rows(
    rows: impl Iterator<Item = RowSpec>,
    sums: &RasterSums,
    inputs: &ScalingInputs,
) -> Result<ScaledRows> {
    let ScalingInputs { current, compared, intervals, change_intervals } = inputs;
    let mut scaled = ScaledRows { rows: Vec::with_capacity(rows.size_hint().1.unwrap_or(0)), ..ScaledRows::default() };
    for row in rows {
        let (current_sums, mut change) = (collect_row_sums(&row, sums, current)?, None);
        if let Some(compared) = compared {
            let (compared_sums, has_two_scenes) =
                (collect_row_sums(&row, sums, compared)?, compared.raster_id != current.raster_id);
            scaled.compared_counts = scaled.compared_counts + compared_sums.compute_counts();
            change = compute_change(&compared_sums, &current_sums, has_two_scenes, intervals, change_intervals);
        }
        for part in &current_sums.parts {
            let unlocated_population = part.unlocated().map(|part| part.counts.population);
            scaled.zones.extend(part.factors.map(|factors| (factors.zone.id, unlocated_population)));
        }
        let mut scaled_row = current_sums.aggregate_parts(intervals, change_intervals);
        if let Some((factors, unit)) = current.factors.zip(row.whole_unit) {
            label_census_counts(&mut scaled_row, factors, unit);
        }
        scaled.rows.push((scaled_row, change));
    }
    Ok(scaled)
}

fn collect_row_sums<'a>(row: &RowSpec, sums: &RasterSums, year: &YearFactors<'a>) -> Result<RowSums<'a>> {
    let is_whole_district = matches!(row.whole_unit, Some(UnitId::District(_)));
    let (mut parts, mut unlocated_by_zone) = (Vec::with_capacity(row.parts.len() + 1), BTreeMap::new());
    for &(municipality, area_id) in &row.parts {
        let factors = year.factors.map_or(Ok(None), |factors| factors.get_factors(municipality))?;
        let complete_factors = factors.filter(|factors| is_whole_district || row.whole_unit == Some(factors.zone.id));
        unlocated_by_zone
            .extend(complete_factors.and_then(|factors| Some((factors.zone.id, factors.unlocated.as_ref()?))));
        parts.push(UnitPartSums {
            sums: sums.get(year.raster_id, area_id)?,
            factors,
            is_zone_complete: complete_factors.is_some(),
        });
    }
    let mut unlocated_parts = Vec::from_iter(unlocated_by_zone.into_values());
    if let (Some(factors), Some(UnitId::District(district))) = (year.factors, row.whole_unit) {
        unlocated_parts.extend(factors.get_unloaded_parts(district)?);
    }
    let sums_in_units: ZonalSums = parts.iter().map(|part| part.sums).sum();
    let area_sums = row.area_id.map(|area_id| sums.get(year.raster_id, area_id)).transpose()?;
    parts.extend(area_sums.map(|sums| UnitPartSums {
        sums: sums - sums_in_units,
        factors: None,
        is_zone_complete: false,
    }));
    Ok(RowSums {
        sums: area_sums.unwrap_or(sums_in_units),
        parts,
        unlocated_parts,
        is_whole_district,
        extra_column_count: year.factors.map_or(0, FactorCache::extra_column_count),
    })
}

/// Records whether the population and the ages of `row`, which is all of `unit`, are those of loaded totals.
fn label_census_counts(row: &mut ScaledRow, factors: &FactorCache, unit: UnitId) {
    if row.counts.extrapolated_km2 > AREA_EPSILON_KM2 {
        return;
    }
    // A district's own total does not hold if its municipalities' totals exceed it or are of another year.
    let mut candidates = factors.list_loaded_totals(unit);
    candidates.retain(|totals| {
        (totals.iter().map(|total| total.population).sum::<f64>() - row.counts.population).abs() <= 0.5
    });
    row.is_census_count = !candidates.is_empty();
    let matches_served_ages = |totals: &&Vec<&Total>| {
        (0..3).all(|group| {
            let count: Option<f64> = totals.iter().map(|total| Some(total.ages?[group])).sum();
            count.is_some_and(|count| (count - row.counts.ages[group]).abs() <= 0.5 + AGE_TOLERANCE * count)
        })
    };
    row.census_ages = candidates.iter().find(matches_served_ages).map(|totals| {
        if totals.iter().any(|total| total.are_ages_prorated) { CensusAges::Prorated } else { CensusAges::Counted }
    });
}
