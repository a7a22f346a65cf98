//! The census units that have a population total.

use anyhow::Result;
use skycensus::census::{Census, Total};
use skycensus::geo::Area;

use crate::evaluate::Scorer;
use crate::labels::{LabelCounts, LabelledArea};

/// A district or a municipality, with its total.
pub struct UnitTotal {
    pub unit: LabelledArea,
    pub municipalities: Vec<Area>,
    /// The score of the base model.
    pub base_score: f64,
}

impl UnitTotal {
    pub fn population(&self) -> f64 {
        self.unit.counts.population
    }
}

/// Returns the units with enough imagery coverage. A district is replaced by those of its municipalities that have
/// their own totals, so that no two units overlap.
pub fn list_unit_totals(census: &Census, year: Option<i32>, scorer: &Scorer) -> Result<Vec<UnitTotal>> {
    let (municipalities, totals) = (census.boundaries.municipalities(), census.select_totals(year));
    let build_unit = |code: &str, total: &Total, members: &[usize]| {
        let member_areas: Vec<Area> = members.iter().map(|&member| municipalities[member].area.clone()).collect();
        let counts = LabelCounts { population: total.population, ..LabelCounts::default() };
        let (code, area) = (code.to_owned(), Area::union(member_areas.clone()));
        (LabelledArea { code, district: String::new(), area, counts, split: None, is_mesh: false }, member_areas)
    };
    let mut candidates = Vec::new();
    for (district_index, district) in census.boundaries.districts().iter().enumerate() {
        let build_municipality = |&member: &usize| {
            Some(build_unit(&municipalities[member].code, totals.municipalities[member].as_ref()?, &[member]))
        };
        let municipality_units: Vec<_> = district.members.iter().filter_map(build_municipality).collect();
        match totals.districts[district_index].as_ref().map(|district| &district.total) {
            Some(total) if municipality_units.is_empty() => {
                candidates.push(build_unit(&district.code, total, &district.members));
            }
            _ => candidates.extend(municipality_units),
        }
    }
    let (units, member_areas): (Vec<LabelledArea>, Vec<_>) = candidates.into_iter().unzip();
    let comparisons = scorer.compare_areas(&units)?;
    Ok(units
        .into_iter()
        .zip(member_areas)
        .zip(comparisons)
        .filter(|(_, comparison)| comparison.is_scored())
        .map(|((unit, municipalities), comparison)| UnitTotal { unit, municipalities, base_score: comparison.score })
        .collect())
}
