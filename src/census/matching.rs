//! Joins totals to boundaries by code, and detects inconsistencies between them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::boundaries::{Boundaries, District};
use super::code_index::{CodeIndex, UnitId};
use super::settings::CountGroup;
use super::table::is_total_label;
use super::total::Total;
use super::totals::{TotalRecord, Totals};
use super::warnings::{CensusWarning, CensusWarnings};
use crate::error::{Result, fail};

/// Boundaries, with the totals of each unit that has any.
#[derive(Debug, Default)]
pub struct Census {
    pub boundaries: Boundaries,
    /// Each unit's totals, one for each year.
    pub(super) municipalities: Vec<Vec<Total>>,
    pub(super) districts: Vec<Vec<Total>>,
    /// For each district, the totals of its municipalities that have no boundary.
    pub(super) unloaded_totals: Vec<Vec<Total>>,
    years: Vec<i32>,
    has_totals: bool,
    extras: Vec<(Arc<str>, CountGroup)>,
    /// The attribution of the boundaries and totals, which is included in every response.
    pub credit: Option<String>,
    pub(super) file_summaries: Vec<String>,
    pub(super) warnings: CensusWarnings,
    pub(super) notes: Vec<String>,
}

impl Census {
    pub fn new(
        mut boundaries: Boundaries,
        Totals { records, extras, file_summaries, mut warnings }: Totals,
    ) -> Result<Self> {
        warnings.extend(CensusWarning::OverlappingUnits, boundaries.assign_overlaps()?);
        let mut municipalities: Vec<Vec<Total>> = vec![Vec::new(); boundaries.municipalities().len()];
        let mut districts = vec![Vec::new(); boundaries.districts().len()];
        let code_index = CodeIndex::new(&boundaries);
        let mut unmatched_totals = BTreeMap::new();
        for TotalRecord { code, total, location } in records {
            let Some((exact_code, unit)) =
                code_index.find_unit(&code).map_err(|error| error.with_context(&location))?
            else {
                if !is_total_label(&code) {
                    warnings.add(CensusWarning::UnmatchedCode, &code);
                    unmatched_totals.insert((code, total.year), total);
                }
                continue;
            };
            let unit_totals = match unit {
                UnitId::Municipality(index) => &mut municipalities[index],
                UnitId::District(index) => &mut districts[index],
            };
            match unit_totals.iter().find(|other| other.year == total.year) {
                Some(other) if *other != total => {
                    fail!(
                        Unusable,
                        "{location}: the unit {exact_code} already has a different total; keep one for each year"
                    )
                }
                Some(_) => {}
                None => unit_totals.push(total),
            }
            warnings
                .extend(CensusWarning::InexactCode, (exact_code != code).then(|| format!("{code} as {exact_code}")));
        }

        let extras = extras.into_iter().map(|(name, group)| (name.into(), group)).collect();
        let mut unloaded_totals = vec![Vec::new(); districts.len()];
        let districts_with_totals: Vec<usize> =
            (0..districts.len()).filter(|&index| !districts[index].is_empty()).collect();
        for ((code, _), total) in unmatched_totals {
            if let Some(district) = infer_district(&code, &districts_with_totals, &boundaries) {
                unloaded_totals[district].push(total);
            }
        }
        let mut census =
            Self { boundaries, municipalities, districts, unloaded_totals, extras, file_summaries, ..Self::default() };
        census.years = census.iter_totals().flat_map(|total| total.year).collect::<BTreeSet<_>>().into_iter().collect();
        let has_totals = census.iter_totals().next().is_some();
        census.has_totals = has_totals;
        for (index, (name, _)) in census.extras.iter().enumerate() {
            if census.iter_totals().all(|total| total.extras[index].is_none()) {
                fail!(Unusable, "[extra_columns] names {name}, but no unit's total has a count in such a column");
            }
        }
        census.collect_warnings(&mut warnings);
        Ok(Self { notes: warnings.format_notes(), warnings, ..census })
    }

    pub(super) fn iter_totals(&self) -> impl Iterator<Item = &Total> {
        self.municipalities.iter().chain(&self.districts).flatten()
    }

    /// Returns the name from the boundaries, or else from the totals.
    pub fn get_municipality_name(&self, municipality: usize) -> Option<&str> {
        self.boundaries.municipalities()[municipality].name.as_deref().or(find_name(&self.municipalities[municipality]))
    }

    pub fn get_district_name(&self, district: usize) -> Option<&str> {
        match &self.boundaries.districts()[district] {
            District { is_implied: true, members, .. } => self.get_municipality_name(members[0]),
            District { name, .. } => name.as_deref().or(find_name(&self.districts[district])),
        }
    }

    /// Whether `municipality` has a total of its own for any year.
    pub fn has_own_total(&self, municipality: usize) -> bool {
        !self.municipalities[municipality].is_empty()
    }

    /// Whether `municipality` or its district has a total for any year.
    pub fn has_applicable_total(&self, municipality: usize) -> bool {
        let district = self.boundaries.municipalities()[municipality].district;
        !(self.municipalities[municipality].is_empty() && self.districts[district].is_empty())
    }

    pub fn has_totals(&self) -> bool {
        self.has_totals
    }

    /// The years that have totals, earliest first.
    pub fn years(&self) -> &[i32] {
        &self.years
    }

    /// The name of each extra column, and the count that is its allocation weight.
    pub fn extra_columns(&self) -> &[(Arc<str>, CountGroup)] {
        &self.extras
    }

    fn collect_warnings(&self, warnings: &mut CensusWarnings) {
        let (municipalities, districts) = (self.boundaries.municipalities(), self.boundaries.districts());
        warnings.extend(CensusWarning::NoPolygon, &self.boundaries.codes_without_polygon);
        warnings.extend(CensusWarning::UndecodableName, &self.boundaries.codes_with_undecodable_name);
        if !self.file_summaries.is_empty() {
            let units_without_total =
                municipalities.iter().enumerate().filter(|(index, _)| !self.has_applicable_total(*index));
            warnings.extend(CensusWarning::NoTotal, units_without_total.map(|(_, unit)| &unit.code));
        }
        for (district, totals) in districts.iter().zip(&self.districts) {
            warnings.extend(
                CensusWarning::ConflictingTotals,
                totals.iter().filter(|total| self.has_conflict(district, total)).map(|_| &district.code),
            );
        }
        for (index, unit) in municipalities.iter().enumerate().filter(|(index, _)| self.has_applicable_total(*index)) {
            let totals = self.municipalities[index].iter().chain(&self.districts[unit.district]);
            if self.years.iter().any(|&year| totals.clone().all(|total| total.year != Some(year))) {
                warnings.add(CensusWarning::MissingYear, &unit.code);
            }
        }
    }

    /// Whether the population, ages or jobs of `district_total` contradict the sum of its municipalities in that year.
    fn has_conflict(&self, district: &District, district_total: &Total) -> bool {
        let find_member_total =
            |&member: &usize| self.municipalities[member].iter().find(|total| total.is_same_year(district_total));
        let member_totals: Vec<&Total> = district.members.iter().filter_map(find_member_total).collect();
        let is_inconsistent = |get_count: &dyn Fn(&Total) -> Option<f64>, tolerance: f64| {
            let Some(district_count) = get_count(district_total) else { return false };
            let member_counts: Vec<f64> = member_totals.iter().copied().filter_map(get_count).collect();
            let excess = member_counts.iter().sum::<f64>() - district_count;
            // If some municipalities have no total, a remainder of zero for them is also a conflict.
            if member_counts.len() == district.members.len() {
                excess.abs() > 0.5 + tolerance * district_count
            } else {
                district_count > 0.0 && excess > -0.5
            }
        };
        // Ages are prorated for each unit separately, so they need a tolerance.
        is_inconsistent(&|total| Some(total.population), 0.0)
            || is_inconsistent(&|total| total.jobs, 0.0)
            || (0..3).any(|group| is_inconsistent(&|total| Some(total.ages?[group]), 0.01))
    }
}

/// Returns the district among `candidates` that a municipality with the unmatched `code` would belong to.
///
/// `code` must have the length of that district's municipality codes, and start with the district's code if they do.
/// Where they do not, the district is known only if the boundaries have a single one.
fn infer_district(code: &str, candidates: &[usize], boundaries: &Boundaries) -> Option<usize> {
    candidates.iter().copied().find(|&index| {
        let District { code: district_code, members, .. } = &boundaries.districts()[index];
        let member_code = &boundaries.municipalities()[members[0]].code;
        // A spreadsheet may have dropped leading zeros.
        let Some(padding) = member_code.len().checked_sub(code.len()).filter(|_| code.len() != district_code.len())
        else {
            return false;
        };
        let padded_code = std::iter::repeat_n(b'0', padding).chain(code.bytes());
        match member_code.starts_with(district_code.as_str()) {
            true => padded_code.take(district_code.len()).eq(district_code.bytes()),
            false => boundaries.districts().len() == 1,
        }
    })
}

fn find_name(totals: &[Total]) -> Option<&str> {
    totals.iter().find_map(|total| total.name.as_deref())
}
