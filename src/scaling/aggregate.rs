//! One row in one year: its parts in each municipality, and their combined counts and interval.

use super::factors::{ScaledCounts, ScalingFactors, UnlocatedPart, YearAlignment};
use super::interval::{ErrorAccumulator, Margins};
use crate::model::Intervals;
use crate::raster::{Subtotal, ZonalSums};

/// Ages, jobs and extra columns are reported when they are known for this share of a row's population, so that a few
/// people beyond a coastline or a border do not make them null.
pub const MIN_KNOWN_SHARE: f64 = 0.98;

/// The part of a row that one set of factors applies to. `factors` is `None` outside all totals.
pub struct UnitPartSums<'a> {
    pub sums: ZonalSums,
    pub factors: Option<&'a ScalingFactors>,
    /// Whether the row is a unit that contains the part's whole zone, and so includes the zone's unlocated counts.
    pub is_zone_complete: bool,
}

impl<'a> UnitPartSums<'a> {
    pub fn compute_counts(&self) -> ScaledCounts {
        let counts = self.factors.map_or(self.sums.into(), |factors| factors.scale_sums(&self.sums));
        if self.is_corrected() { ScaledCounts { corrected_km2: counts.scaled_km2, ..counts } } else { counts }
    }

    pub fn unlocated(&self) -> Option<&'a UnlocatedPart> {
        self.factors?.unlocated.as_ref()
    }

    /// Whether the part's counts are corrected predictions, not shares of a total.
    pub fn is_corrected(&self) -> bool {
        self.unlocated().is_some() && !self.is_zone_complete
    }

    pub fn has_alignment(&self, alignment: YearAlignment) -> bool {
        self.factors.is_some_and(|factors| factors.alignment == alignment)
    }

    /// Returns the sums with the scaled population, to which errors are proportional.
    pub fn to_scaled_sums(&self) -> ZonalSums {
        let population = self.compute_counts().population;
        let validated_share = self.sums.validated.population / self.sums.population.max(f64::MIN_POSITIVE);
        let validated = Subtotal { population: population * validated_share, ..self.sums.validated };
        ZonalSums { population, validated, ..self.sums }
    }
}

pub struct RowSums<'a> {
    pub sums: ZonalSums,
    /// In the same order in every year.
    pub parts: Vec<UnitPartSums<'a>>,
    /// The counts of the row's complete zones that lie in no cell.
    pub unlocated_parts: Vec<&'a UnlocatedPart>,
    pub is_whole_district: bool,
    pub extra_column_count: usize,
}

/// How the census gives the ages of a row that is a whole unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CensusAges {
    Counted,
    /// Its age groups were far from adding up to its population, and only their shares are used.
    Prorated,
}

#[derive(Debug, Default)]
pub struct ScaledRow {
    pub sums: ZonalSums,
    /// Includes `unlocated_population`.
    pub counts: ScaledCounts,
    /// `None` unless the row is a whole unit with a total.
    pub unlocated_population: Option<f64>,
    /// `None` where the model is not calibrated.
    pub margins: Option<Margins>,
    /// Whether the population is a loaded total, or the sum of its municipalities' loaded totals.
    pub is_census_count: bool,
    pub census_ages: Option<CensusAges>,
    /// The count of each extra column. Empty if the row is not scaled.
    pub extras: Vec<Option<f64>>,
}

impl RowSums<'_> {
    pub fn compute_counts(&self) -> ScaledCounts {
        let unlocated_counts = self.unlocated_parts.iter().map(|part| part.to_scaled_counts());
        self.parts.iter().map(UnitPartSums::compute_counts).chain(unlocated_counts).sum()
    }

    /// A municipality that inherited its district's change may have had from none to twice that change.
    pub fn compute_assumed_change_margin(&self) -> f64 {
        let compute_part_margin = |part: &UnitPartSums| {
            let share = part.factors?.assumed_change_share;
            let unlocated =
                part.unlocated().filter(|_| part.is_zone_complete).map_or(0.0, |part| part.counts.population);
            (share > 0.0 && !self.is_whole_district).then(|| share * (part.compute_counts().population + unlocated))
        };
        self.parts.iter().filter_map(compute_part_margin).sum()
    }

    /// `intervals` calibrates the error of one scene, and `change_intervals` the false change between two scenes.
    pub fn aggregate_parts(&self, intervals: &Intervals, change_intervals: &Intervals) -> ScaledRow {
        let mut counts = ScaledCounts::default();
        let (mut model_errors, mut change_errors) = (ErrorAccumulator::default(), ErrorAccumulator::default());
        let mut extras = vec![(0.0, Subtotal::default()); self.extra_column_count];
        let mut add_counts = |part_counts: ScaledCounts, part_extras: &mut dyn Iterator<Item = Option<f64>>| {
            counts = counts + part_counts;
            for ((extra_count, subtotal), count) in extras.iter_mut().zip(part_extras) {
                let Some(count) = count else { continue };
                *extra_count += count;
                *subtotal = *subtotal + Subtotal { km2: part_counts.scaled_km2, population: part_counts.population };
            }
        };
        for part in &self.parts {
            let part_counts = part.compute_counts();
            let rates = part.factors.iter().flat_map(|factors| &factors.extras);
            add_counts(
                part_counts,
                &mut rates.map(|rate| rate.map(|rate| rate.multiplier * part_counts.get_count(rate.base))),
            );
            match (part.factors, part.unlocated()) {
                (None, _) => model_errors.add_unscaled(part.sums),
                (Some(factors), None) => {
                    model_errors.add_scaled(factors.zone, factors.to_zone_part(&part.sums, &part_counts))
                }
                (Some(_), Some(_)) if part.is_zone_complete => {}
                (Some(factors), Some(unlocated)) => {
                    let zone_population = factors.zone.total.population + unlocated.counts.population;
                    model_errors.add_corrected(factors.zone.id, zone_population, part.to_scaled_sums());
                }
            }
            if part.has_alignment(YearAlignment::Extrapolated) {
                change_errors.add_unscaled(part.to_scaled_sums());
            }
        }
        for part in &self.unlocated_parts {
            add_counts(part.to_scaled_counts(), &mut part.counts.extras.iter().copied());
        }
        let assumed_margin = self.compute_assumed_change_margin();
        let assumed_margins = Margins { lower: assumed_margin.min(counts.population), upper: assumed_margin };
        let margins = model_errors.compute_margins(intervals).zip(change_errors.compute_margins(change_intervals));
        let is_known = |subtotal: Subtotal| subtotal.covers_share(counts.population, MIN_KNOWN_SHARE);
        let unlocated_population = self.unlocated_parts.iter().fold(0.0, |sum, part| sum + part.counts.population);
        ScaledRow {
            sums: self.sums,
            counts,
            unlocated_population: self.parts.iter().any(|part| part.is_zone_complete).then_some(unlocated_population),
            margins: margins.map(|(model, change)| model.add_in_quadrature(change).add_in_quadrature(assumed_margins)),
            extras: extras.into_iter().map(|(count, subtotal)| is_known(subtotal).then_some(count)).collect(),
            ..ScaledRow::default()
        }
    }
}
