//! The properties of a feature. Shares and densities are not additive, so they are derived here, after all sums.

use std::sync::Arc;

use utoipa::ToSchema;

use super::field::{Field, define_properties};
use crate::census::Census;
use crate::error::{Result, fail};
use crate::raster::{AREA_EPSILON_KM2, MIN_COVERAGE};
use crate::scaling::{CensusAges, MIN_KNOWN_SHARE, PopulationChange, ScaledRow};

/// Rounded coordinates leave slivers of up to this fraction between an area and the unit that it was copied from.
const SLIVER_FRACTION: f64 = 1e-3;

/// The source of the counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// A census total, or a share of one.
    Census,
    /// The model alone.
    Imagery,
    /// Partly inside units with totals, extrapolated by imagery from the totals of another year, or a corrected
    /// prediction in a unit that imagery does not cover.
    Mixed,
}

impl From<Option<Basis>> for Field<'_> {
    fn from(basis: Option<Basis>) -> Self {
        Self::Text(basis.map(|basis| match basis {
            Basis::Census => "census",
            Basis::Imagery => "imagery",
            Basis::Mixed => "mixed",
        }))
    }
}

/// The source of the age groups.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum AgeBasis {
    /// The unit's own census counts.
    Census,
    /// The unit's own age shares, from age groups that differ from its population by over 5%.
    Prorated,
    Model,
    /// The age shares of the enclosing unit.
    District,
}

impl From<Option<AgeBasis>> for Field<'_> {
    fn from(basis: Option<AgeBasis>) -> Self {
        Self::Text(basis.map(|basis| match basis {
            AgeBasis::Census => "census",
            AgeBasis::Prorated => "prorated",
            AgeBasis::Model => "model",
            AgeBasis::District => "district",
        }))
    }
}

define_properties! {
    /// The estimate for one area. An unknown value is null, never zero. A request's `properties` may omit any.
    #[derive(Debug, Clone, PartialEq, ToSchema)]
    pub struct Estimate {
        /// The model's additive output for the area, before any census scaling.
        pub score: Option<f64>,
        pub population: Option<f64>,
        /// The bounds of the 90% interval; null where the model is not calibrated.
        pub population_low: Option<f64>,
        pub population_high: Option<f64>,
        /// People who work in the area.
        pub jobs: Option<f64>,
        /// The three age groups add up to `population`.
        pub age_0_14: Option<f64>,
        pub age_15_64: Option<f64>,
        pub age_65_plus: Option<f64>,
        /// Shares range from 0 to 1.
        pub share_0_14: Option<f64>,
        pub share_15_64: Option<f64>,
        pub share_65_plus: Option<f64>,
        #[schema(required = false)]
        pub area_km2: f64,
        /// People per km² of the area that the counts describe.
        pub density_km2: Option<f64>,
        /// The fraction of the area that has valid imagery.
        #[schema(required = false)]
        pub coverage: f64,
        /// Null where there are no counts.
        pub basis: Option<Basis>,
        pub age_basis: Option<AgeBasis>,
        /// Whether `population` is a loaded total, or a sum of loaded totals, and not a share of one.
        #[schema(required = false)]
        pub is_census_count: bool,
        /// On a whole unit with a total: the part of `population` that no imagery locates. No smaller area includes it.
        pub population_unlocated: Option<f64>,
    }
    unlisted {
        #[serde(flatten)]
        #[schema(value_type = Change)]
        pub change: Option<Change>,
        /// The extra columns of the totals that the operator configured.
        #[serde(flatten)]
        #[schema(ignore, value_type = Object)]
        pub extras: Vec<(Arc<str>, Option<f64>)>,
    }
}

define_properties! {
    /// Present with `compare`.
    #[derive(Debug, Clone, Copy, Default, PartialEq, ToSchema)]
    pub struct Change {
        /// `population` minus that of the compared year; null where no data could have shown a change.
        pub population_change: Option<f64>,
        /// The bounds of the 90% interval, from false change between scenes; null where that was not measured.
        pub population_change_low: Option<f64>,
        pub population_change_high: Option<f64>,
        /// Whether that interval excludes zero.
        pub change_detectable: Option<bool>,
    }
}

impl From<PopulationChange> for Change {
    fn from(PopulationChange { difference, interval, is_detectable }: PopulationChange) -> Self {
        Self {
            population_change: Some(difference),
            population_change_low: interval.map(|[lower, _]| lower),
            population_change_high: interval.map(|[_, upper]| upper),
            change_detectable: is_detectable,
        }
    }
}

impl Estimate {
    pub(super) fn new(row: &ScaledRow, change: Option<Change>, census: &Census) -> Self {
        let ScaledRow { sums, counts, unlocated_population, margins, is_census_count, census_ages, extras } = row;
        let round_to_one = |fraction: f64| if fraction > 1.0 - 1e-6 { 1.0 } else { fraction };
        let to_area_fraction = |km2: f64| round_to_one(km2 / sums.cell_area_km2().max(AREA_EPSILON_KM2));
        let [counted_fraction, scaled_fraction] = [counts.counted_km2, counts.scaled_km2].map(to_area_fraction);
        let population = (counts.counted_km2 > AREA_EPSILON_KM2).then_some(counts.population);

        let with_ages = counts.with_modelled_ages + counts.with_zone_ages;
        let has_ages = population.is_some() && with_ages.covers_share(counts.population, MIN_KNOWN_SHARE);
        let age_sum: f64 = counts.ages.iter().sum();
        let [share_0_14, share_15_64, share_65_plus] =
            counts.ages.map(|count| (has_ages && age_sum > 0.0).then(|| count / age_sum));
        let [age_0_14, age_15_64, age_65_plus] = counts
            .ages
            .map(|count| has_ages.then(|| if age_sum > 0.0 { count * (counts.population / age_sum) } else { 0.0 }));

        let basis = if scaled_fraction - to_area_fraction(counts.extrapolated_km2 + counts.corrected_km2)
            >= 1.0 - SLIVER_FRACTION
        {
            Basis::Census
        } else if scaled_fraction > SLIVER_FRACTION || counts.scaled_km2 > SLIVER_FRACTION * counts.counted_km2 {
            Basis::Mixed
        } else {
            Basis::Imagery
        };
        let age_basis = match census_ages {
            Some(CensusAges::Counted) => AgeBasis::Census,
            Some(CensusAges::Prorated) => AgeBasis::Prorated,
            None if counts.with_modelled_ages.covers_share(counts.population, 0.5) => AgeBasis::Model,
            None => AgeBasis::District,
        };
        let extra_names = census.extra_columns().iter().map(|(name, _)| name.clone());
        Self {
            score: (sums.valid_km2 > AREA_EPSILON_KM2).then_some(sums.score),
            population,
            population_low: population.zip(*margins).map(|(population, margins)| (population - margins.lower).max(0.0)),
            // An area that is not counted could contain any number of people.
            population_high: margins
                .filter(|_| counted_fraction >= MIN_COVERAGE)
                .map(|margins| counts.population + margins.upper),
            jobs: counts.with_jobs.covers_share(counts.population, MIN_KNOWN_SHARE).then_some(counts.jobs),
            age_0_14,
            age_15_64,
            age_65_plus,
            share_0_14,
            share_15_64,
            share_65_plus,
            area_km2: sums.km2,
            density_km2: population
                .filter(|_| counted_fraction > 0.0)
                .map(|population| population / (sums.km2 * counted_fraction)),
            coverage: round_to_one(sums.coverage()),
            basis: population.map(|_| basis),
            age_basis: has_ages.then_some(age_basis),
            is_census_count: *is_census_count,
            population_unlocated: *unlocated_population,
            change,
            extras: extra_names.zip(extras.iter().copied().chain(std::iter::repeat(None))).collect(),
        }
    }

    /// Returns the estimate of an empty area, which has every property that `census` and `has_change` imply.
    pub(super) fn build_template(census: &Census, has_change: bool) -> Self {
        Self::new(&ScaledRow::default(), has_change.then(Change::default), census)
    }

    /// Returns each property's name and value, in output order.
    pub fn iter_fields(&self) -> impl Iterator<Item = (&str, Field<'_>)> {
        self.iter_listed_fields()
            .chain(self.change.iter().flat_map(Change::iter_listed_fields))
            .chain(self.extras.iter().map(|(name, count)| (&**name, Field::Number(*count))))
    }

    pub fn ages(&self) -> Option<[f64; 3]> {
        Some([self.age_0_14?, self.age_15_64?, self.age_65_plus?])
    }
}

/// An extra column becomes a property in every output format, so its name must be a unique, plain identifier.
pub fn check_extra_names(census: &Census) -> Result<()> {
    const LABEL_NAMES: [&str; 8] = ["id", "code", "name", "district", "year", "geometry", "fraction_inside", "pending"];
    let template = Estimate::build_template(&Census::default(), true);
    for (name, _) in census.extra_columns() {
        let is_identifier = name.starts_with(|first: char| first.is_ascii_lowercase())
            && name.chars().all(|character| matches!(character, 'a'..='z' | '0'..='9' | '_'));
        let mut reserved_names = template.iter_fields().map(|(name, _)| name).chain(LABEL_NAMES);
        if !is_identifier || reserved_names.any(|reserved_name| reserved_name == &**name) {
            fail!(
                Invalid,
                "{name:?} cannot name an extra column: use a-z, 0-9 and _, and no name that estimates already have. \
                 [totals_columns] maps it to the file's own name"
            );
        }
    }
    Ok(())
}
