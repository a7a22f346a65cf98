//! Selects each unit's total for a requested year.

use std::collections::BTreeMap;

use chrono::Datelike;

use super::code_index::UnitId;
use super::matching::Census;
use super::total::Total;

/// The total of each unit, for one year.
#[derive(Debug, Default)]
pub struct YearTotals {
    /// The year nearest to the requested one for which any unit has a total.
    pub year: Option<i32>,
    pub municipalities: Vec<Option<Total>>,
    pub districts: Vec<Option<DistrictTotal>>,
    /// Each municipality's total in the year of its district's, which is the only one that may be subtracted from it.
    pub municipalities_in_district_year: Vec<Option<Total>>,
}

/// A district's total, and what is known of its municipalities that have no boundary.
#[derive(Debug, Clone)]
pub struct DistrictTotal {
    pub total: Total,
    /// The sum of their totals in the same year.
    pub unloaded_total: Option<Total>,
    /// Their area, if the boundaries include the district's own geometry.
    pub unloaded_km2: Option<f64>,
}

impl YearTotals {
    pub fn get_total(&self, unit: UnitId) -> Option<&Total> {
        match unit {
            UnitId::Municipality(index) => self.municipalities[index].as_ref(),
            UnitId::District(index) => self.districts[index].as_ref().map(|district| &district.total),
        }
    }
}

/// Returns a key that sorts years by distance from `target_year`. A tie goes to the earlier year, which is more likely
/// to be a count than a projection.
fn rank_year(year: Option<i32>, target_year: i32) -> (u32, Option<i32>) {
    (year.map_or(u32::MAX, |year| year.abs_diff(target_year)), year)
}

pub fn find_nearest_year(years: &[i32], target_year: i32) -> Option<i32> {
    years.iter().copied().min_by_key(|&year| rank_year(Some(year), target_year))
}

impl Census {
    /// Returns the latest year with totals that is not in the future, or else the earliest year.
    pub fn find_current_year(&self) -> Option<i32> {
        let calendar_year = chrono::Utc::now().year();
        self.years().iter().rfind(|&&year| year <= calendar_year).or(self.years().first()).copied()
    }

    /// Returns each unit's total nearest to `year`, which defaults to [`Self::find_current_year`].
    pub fn select_totals(&self, year: Option<i32>) -> YearTotals {
        let current_year = self.find_current_year().unwrap_or_default();
        let target_year = year.unwrap_or(current_year);
        let rank_total = |total: &Total| rank_year(total.year, target_year);
        let select_nearest = |totals: &Vec<Total>| totals.iter().min_by_key(|total| rank_total(total)).cloned();
        let mut municipalities: Vec<Option<Total>> = self.municipalities.iter().map(select_nearest).collect();
        let mut municipalities_in_district_year = municipalities.clone();
        let mut districts = Vec::new();
        for (index, district) in self.boundaries.districts().iter().enumerate() {
            let Some(total) = select_nearest(&self.districts[index]) else {
                districts.push(None);
                continue;
            };
            let mut stale_totals = Vec::new();
            for &member in &district.members {
                let Some(member_total) = &municipalities[member] else { continue };
                let member_totals = &self.municipalities[member];
                municipalities_in_district_year[member] = match total.year {
                    Some(_) => find_same_year(member_totals, &total),
                    // An undated total is taken to be of one fixed year, whichever year is requested.
                    None => member_totals.iter().min_by_key(|total| rank_year(total.year, current_year)),
                }
                .cloned();
                if !member_total.is_same_year(&total) && rank_total(&total) < rank_total(member_total) {
                    stale_totals.push((member, member_total.clone()));
                }
            }
            let grown_totals = self.grow_stale_totals(index, &total, &stale_totals, &municipalities_in_district_year);
            for ((member, _), grown_total) in stale_totals.into_iter().zip(grown_totals) {
                // A total that cannot be grown would contradict the district's in the district's own year.
                if grown_total.is_some() || total.year == Some(target_year) {
                    municipalities[member].clone_from(&grown_total);
                    municipalities_in_district_year[member] = grown_total;
                }
            }
            let unloaded_total = self.estimate_unloaded_total(index, &total);
            districts.push(Some(DistrictTotal { total, unloaded_total, unloaded_km2: district.unloaded_km2 }));
        }
        let year = find_nearest_year(self.years(), target_year);
        YearTotals { year, municipalities, districts, municipalities_in_district_year }
    }

    /// Projections often cover only districts. Returns each of `stale_totals`, which are further from the requested
    /// year than `district_total`, grown so that it keeps its share of the district; or `None` if that is unknown.
    fn grow_stale_totals(
        &self,
        district: usize,
        district_total: &Total,
        stale_totals: &[(usize, Total)],
        totals_in_district_year: &[Option<Total>],
    ) -> Vec<Option<Total>> {
        let members = &self.boundaries.districts()[district].members;
        let current_totals: Vec<(usize, &Total)> =
            members.iter().filter_map(|&member| Some((member, totals_in_district_year[member].as_ref()?))).collect();
        // A remainder is the district's total minus the municipalities in `current_totals`.
        let target_remainder = current_totals
            .iter()
            .fold(district_total.clone(), |remainder, (_, total)| remainder.subtract_counts(total));
        let compute_base_remainder = |base_total: &Total| {
            if stale_totals.len() + current_totals.len() == members.len() {
                let totals = stale_totals.iter().map(|(_, total)| total.clone());
                return totals.chain(self.sum_unloaded_totals(district, base_total)).reduce(Total::add_counts);
            }
            let base_district_total = find_same_year(&self.districts[district], base_total)?.clone();
            current_totals.iter().try_fold(base_district_total, |remainder, &(member, _)| {
                Some(remainder.subtract_counts(find_same_year(&self.municipalities[member], base_total)?))
            })
        };
        let mut remainders_by_year = BTreeMap::new();
        let grow_total = |(_, total): &(usize, Total)| {
            let base_remainder = remainders_by_year.entry(total.year).or_insert_with(|| compute_base_remainder(total));
            Some(total.apply_growth(base_remainder.as_ref()?, &target_remainder))
        };
        stale_totals.iter().map(grow_total).collect()
    }

    /// Returns the total of the district's municipalities that have no boundary, in the year of `district_total`. If
    /// they have none of that year, they keep their share of the district from the nearest year that has both.
    fn estimate_unloaded_total(&self, district: usize, district_total: &Total) -> Option<Total> {
        let base_totals = self.districts[district].iter().filter(|total| total.population > 0.0);
        let pairs = base_totals.filter_map(|total| Some((total, self.sum_unloaded_totals(district, total)?)));
        let (base_total, unloaded_total) =
            pairs.min_by_key(|(total, _)| rank_year(total.year, district_total.year.unwrap_or_default()))?;
        Some(unloaded_total.multiply_counts(district_total.population / base_total.population))
    }

    fn sum_unloaded_totals(&self, district: usize, same_year_total: &Total) -> Option<Total> {
        let totals = self.unloaded_totals[district].iter().filter(|total| total.is_same_year(same_year_total));
        totals.cloned().reduce(Total::add_counts)
    }
}

fn find_same_year<'a>(totals: &'a [Total], other: &Total) -> Option<&'a Total> {
    totals.iter().find(|total| total.is_same_year(other))
}
