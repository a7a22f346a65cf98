//! The totals of one year, and the factors fitted to them for one model. Each factor is fitted once.
//!
//! Factors are fitted by *group*: a municipality that takes nothing from its district's total, or a whole district.

use std::sync::{Arc, OnceLock};

use super::correction::compute_correction;
use super::district::split_district;
use super::factors::{ScalingFactors, UnlocatedPart};
use super::fit::{FitSettings, fit_factors};
use super::zone::{Zone, ZoneMember};
use crate::census::{CountGroup, Total, UnitId, YearTotals};
use crate::error::{Result, fail};
use crate::model::Calibration;
use crate::raster::ZonalSums;

#[derive(Debug, Clone, Copy)]
pub struct GroupMember {
    pub municipality: usize,
    /// The municipality's sums on the requested imagery.
    pub sums: ZonalSums,
    /// Its sums on the imagery nearest to each of [`FactorCache::list_total_years`], if that is other imagery.
    pub reference_sums: [Option<ZonalSums>; 2],
}

pub struct FactorCache {
    totals: YearTotals,
    /// The index of each municipality's district.
    district_indexes: Vec<usize>,
    district_members: Vec<Vec<usize>>,
    /// The count that each extra column is allocated by.
    extra_groups: Vec<CountGroup>,
    false_change: Option<Calibration>,
    /// Indexed by municipality. A fitted `None` means that its district's total leaves it no remainder.
    factors: Vec<OnceLock<Option<Arc<ScalingFactors>>>>,
    /// Indexed by district: the counts of its municipalities that have no boundary.
    unloaded_parts: Vec<OnceLock<Vec<UnlocatedPart>>>,
    /// See [`FitSettings::correction`].
    correction: OnceLock<f64>,
}

impl FactorCache {
    pub fn new(
        totals: YearTotals,
        district_indexes: Vec<usize>,
        extra_groups: Vec<CountGroup>,
        false_change: Option<Calibration>,
    ) -> Self {
        let mut district_members = vec![Vec::new(); totals.districts.len()];
        for (municipality, &district) in district_indexes.iter().enumerate() {
            district_members[district].push(municipality);
        }
        Self {
            factors: vec![OnceLock::new(); district_indexes.len()],
            unloaded_parts: vec![OnceLock::new(); district_members.len()],
            correction: OnceLock::new(),
            totals,
            district_indexes,
            district_members,
            extra_groups,
            false_change,
        }
    }

    pub fn totals(&self) -> &YearTotals {
        &self.totals
    }

    pub fn extra_column_count(&self) -> usize {
        self.extra_groups.len()
    }

    /// The correction of the prediction in zones that are not covered, once one has needed it.
    pub fn correction(&self) -> Option<f64> {
        self.correction.get().copied()
    }

    fn get_district_total(&self, municipality: usize) -> Option<&Total> {
        self.totals.get_total(UnitId::District(self.district_indexes[municipality]))
    }

    /// Returns the years of the totals that `municipality` takes part in when `group` is fitted: the one that applies
    /// to it, and the one that its district's total is divided with.
    pub fn list_total_years(&self, group: UnitId, municipality: usize) -> [Option<i32>; 2] {
        let find_year = |total: &Option<Total>| total.as_ref().or(self.get_district_total(municipality))?.year;
        let year = find_year(&self.totals.municipalities[municipality]);
        match group {
            UnitId::Municipality(_) => [year; 2],
            UnitId::District(_) => [year, find_year(&self.totals.municipalities_in_district_year[municipality])],
        }
    }

    /// Returns the group that `municipality` is fitted in, or `None` if no total applies to it.
    pub fn find_group(&self, municipality: usize) -> Option<UnitId> {
        let is_independent = match (&self.totals.municipalities[municipality], self.get_district_total(municipality)) {
            (None, None) => return None,
            (Some(_), None) => true,
            (None, Some(_)) => false,
            (Some(total), Some(district_total)) => {
                let extra_pairs = total.extras.iter().zip(&district_total.extras);
                let mut count_pairs = extra_pairs.chain([(&total.jobs, &district_total.jobs)]);
                (total.ages.is_some() || district_total.ages.is_none())
                    && count_pairs.all(|(count, district_count)| count.is_some() || district_count.is_none())
            }
        };
        let district = self.district_indexes[municipality];
        Some(if is_independent { UnitId::Municipality(municipality) } else { UnitId::District(district) })
    }

    /// Returns the group to fit before `unit` can be scaled, or `None` if it is fitted or has no total.
    pub fn find_unfitted_group(&self, unit: UnitId) -> Option<UnitId> {
        match unit {
            UnitId::Municipality(index) if self.factors[index].get().is_none() => self.find_group(index),
            UnitId::District(index) if self.unloaded_parts[index].get().is_none() => {
                self.totals.get_total(unit).map(|_| unit)
            }
            _ => None,
        }
    }

    pub fn list_members(&self, group: UnitId) -> Vec<usize> {
        match group {
            UnitId::Municipality(municipality) => vec![municipality],
            UnitId::District(district) => self.district_members[district].clone(),
        }
    }

    /// Returns the zones of `group`.
    ///
    /// Totals of different years are never subtracted. The district's total is divided in its own year, and a
    /// municipality with a total of another year then gets a further zone, which overrides its part of the district's.
    fn build_zones(&self, group: UnitId, members: &[GroupMember]) -> Vec<Zone> {
        let to_zone_member = |&GroupMember { municipality, sums, reference_sums }: &GroupMember, year_index: usize| {
            ZoneMember { municipality, sums, reference_sums: reference_sums[year_index] }
        };
        let district_year_totals = &self.totals.municipalities_in_district_year;
        let mut zones = Vec::new();
        if let UnitId::District(district) = group
            && let Some(district_total) = &self.totals.districts[district]
        {
            let members = members
                .iter()
                .map(|member| (to_zone_member(member, 1), district_year_totals[member.municipality].as_ref()));
            zones = split_district(district, district_total, &Vec::from_iter(members), &self.extra_groups);
        }
        for member @ &GroupMember { municipality, .. } in members {
            if let Some(total) = &self.totals.municipalities[municipality]
                && (matches!(group, UnitId::Municipality(_)) || self.has_other_year(municipality))
            {
                let total = total.fill_missing_counts(self.get_district_total(municipality));
                zones.push(Zone::new(UnitId::Municipality(municipality), &[to_zone_member(member, 0)], total, 0.0));
            }
        }
        zones
    }

    /// Whether `municipality` has a total of another year than its district's.
    fn has_other_year(&self, municipality: usize) -> bool {
        self.totals.municipalities[municipality] != self.totals.municipalities_in_district_year[municipality]
    }

    /// Whether [`Self::fit_correction`] must be called before `group` can be fitted.
    pub fn needs_correction(&self, group: UnitId, members: &[GroupMember]) -> bool {
        self.correction().is_none() && self.build_zones(group, members).iter().any(is_corrected)
    }

    /// Fits the correction to the covered zones of `groups`. `validated_calibration` is the model's, if it has one.
    pub fn fit_correction(&self, groups: &[(UnitId, Vec<GroupMember>)], validated_calibration: Option<Calibration>) {
        let zones = groups.iter().flat_map(|(group, members)| self.build_zones(*group, members));
        self.correction
            .get_or_init(|| compute_correction(&Vec::from_iter(zones.filter(Zone::is_covered)), validated_calibration));
    }

    /// Fits and caches the factors of `group`. A concurrent request may already have cached the same values.
    pub fn fit_group(&self, group: UnitId, members: &[GroupMember]) -> Result<()> {
        let zones = self.build_zones(group, members);
        if self.correction().is_none() && zones.iter().any(is_corrected) {
            fail!(Internal, "group {group:?} needs the correction of covered zones, which was not fitted");
        }
        let correction = self.correction().unwrap_or(1.0);
        let settings = FitSettings { extra_groups: &self.extra_groups, correction, false_change: self.false_change };
        let mut unloaded_parts = Vec::new();
        // A later zone overrides an earlier one.
        for zone in zones.iter().rev() {
            let mut factors = fit_factors(zone, &settings);
            if zone.municipalities.is_empty() {
                unloaded_parts.extend(factors.unlocated);
                continue;
            }
            if let (UnitId::District(_), Some(unlocated)) = (zone.id, &mut factors.unlocated) {
                let is_overridden = |municipality| {
                    self.has_other_year(municipality)
                        && self.totals.municipalities_in_district_year[municipality].is_none()
                };
                let overridden_members = members.iter().filter(|member| is_overridden(member.municipality));
                unlocated.remove_area(overridden_members.map(|member| member.sums.nodata_km2).sum());
            }
            let factors = Arc::new(factors);
            for &municipality in &zone.municipalities {
                self.factors[municipality].get_or_init(|| Some(factors.clone()));
            }
        }
        for member in members {
            self.factors[member.municipality].get_or_init(|| None);
        }
        if let UnitId::District(district) = group {
            self.unloaded_parts[district].get_or_init(|| unloaded_parts);
        }
        Ok(())
    }

    /// Returns `None` if no total applies to `municipality`, and an error if its group has not been fitted.
    pub(super) fn get_factors(&self, municipality: usize) -> Result<Option<&ScalingFactors>> {
        match self.factors[municipality].get() {
            Some(factors) => Ok(factors.as_deref()),
            None if self.find_group(municipality).is_none() => Ok(None),
            None => fail!(Internal, "no scaling factors were fitted for municipality index {municipality}"),
        }
    }

    /// Returns the counts of the municipalities of `district` that have no boundary.
    pub(super) fn get_unloaded_parts(&self, district: usize) -> Result<&[UnlocatedPart]> {
        match self.unloaded_parts[district].get() {
            Some(parts) => Ok(parts),
            None if self.totals.districts[district].is_none() => Ok(&[]),
            None => fail!(Internal, "no scaling factors were fitted for district index {district}"),
        }
    }

    /// Returns each set of loaded totals that makes up `unit`: its own, and one for each of its municipalities. A total
    /// that inherited its district's change is not a loaded total.
    pub(super) fn list_loaded_totals(&self, unit: UnitId) -> Vec<Vec<&Total>> {
        let find_total = |unit| self.totals.get_total(unit).filter(|total| total.assumed_change.is_none());
        let member_totals = self.list_members(unit).into_iter().map(|index| find_total(UnitId::Municipality(index)));
        find_total(unit).map(|total| vec![total]).into_iter().chain(member_totals.collect::<Option<_>>()).collect()
    }
}

fn is_corrected(zone: &Zone) -> bool {
    !zone.is_covered() && zone.sums.population > 0.0
}
