//! Scaling factors, which convert the zonal sums of any part of a municipality to counts.

use std::iter::Sum;
use std::ops::Add;

use super::interval::{ZonePart, ZoneSummary};
use crate::census::{CountGroup, Total};
use crate::raster::{AREA_EPSILON_KM2, Subtotal, ZonalSums};

/// The predicted quantity in proportion to which a total is allocated.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum WeightVariable {
    Population,
    AgeGroup(usize),
    Jobs,
}

impl WeightVariable {
    fn get_weight(self, sums: &ZonalSums) -> f64 {
        match self {
            Self::Population => sums.population,
            Self::AgeGroup(group) => sums.ages[group],
            Self::Jobs => sums.jobs,
        }
    }
}

/// A linear map from zonal sums to a share of one total.
#[derive(Debug, Clone, Copy)]
pub struct AllocationRate {
    variable: WeightVariable,
    per_weight: f64,
    per_valid_km2: f64,
    per_nodata_km2: f64,
}

impl AllocationRate {
    /// No-data areas get the zone's mean density. The rest of `total` follows `variable`, or area if that is zero.
    pub fn new(total: f64, variable: WeightVariable, zone_sums: &ZonalSums) -> Self {
        let density = total / zone_sums.cell_area_km2().max(AREA_EPSILON_KM2);
        let uniform_rate = Self { variable, per_weight: 0.0, per_valid_km2: density, per_nodata_km2: density };
        match variable.get_weight(zone_sums) {
            weight if weight > 1e-6 => {
                Self { per_weight: density * zone_sums.valid_km2 / weight, per_valid_km2: 0.0, ..uniform_rate }
            }
            _ => uniform_rate,
        }
    }

    fn allocate_count(&self, sums: &ZonalSums) -> f64 {
        self.per_weight * self.variable.get_weight(sums)
            + self.per_valid_km2 * sums.valid_km2
            + self.per_nodata_km2 * sums.nodata_km2
    }
}

/// How the year of a zone's total relates to the imagery that is summed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum YearAlignment {
    /// No imagery is nearer to the total's year, so the zone adds up to the total.
    SameImagery,
    /// The total is multiplied by the change since the imagery nearest to its year, as far as that exceeds noise.
    Extrapolated,
    /// The two years' imagery cannot be compared, so the zone adds up to the total.
    HeldConstant,
}

/// An extra column as a multiple of the count in `base`, or of the area if `base` is `None`.
#[derive(Debug, Clone, Copy)]
pub struct ExtraColumnRate {
    pub base: Option<CountGroup>,
    pub multiplier: f64,
}

#[derive(Debug, Clone)]
pub struct ScalingFactors {
    pub zone: ZoneSummary,
    pub alignment: YearAlignment,
    pub total_year: Option<i32>,
    /// The change that the total inherited from its district's total, as a share of its population.
    pub assumed_change_share: f64,
    pub population: AllocationRate,
    pub ages: Option<[AllocationRate; 3]>,
    pub jobs: Option<AllocationRate>,
    pub extras: Vec<Option<ExtraColumnRate>>,
    /// Set if the zone is not covered. Its no-data areas then get no counts.
    pub unlocated: Option<UnlocatedPart>,
}

/// The counts of a total that no imagery can locate, and the no-data area that they belong to.
#[derive(Debug, Clone)]
pub struct UnlocatedPart {
    pub counts: Total,
    pub km2: f64,
}

impl UnlocatedPart {
    /// Removes `km2` of the area, with its proportion of the counts.
    pub fn remove_area(&mut self, km2: f64) {
        let remaining_km2 = (self.km2 - km2).max(0.0);
        *self = Self { counts: self.counts.multiply_counts(remaining_km2 / self.km2), km2: remaining_km2 };
    }

    pub fn to_scaled_counts(&self) -> ScaledCounts {
        let Self { counts: Total { population, ages, jobs, .. }, km2 } = *self;
        let subtotal_if = |applies| if applies { Subtotal { km2, population } } else { Subtotal::default() };
        ScaledCounts {
            population,
            ages: ages.unwrap_or_default(),
            jobs: jobs.unwrap_or_default(),
            counted_km2: km2,
            scaled_km2: km2,
            with_zone_ages: subtotal_if(ages.is_some()),
            with_jobs: subtotal_if(jobs.is_some()),
            ..ScaledCounts::default()
        }
    }
}

/// Population, ages and jobs after scaling, with the areas that each source applies to. Every field is additive.
#[derive(Debug, Clone, Copy, Default)]
pub struct ScaledCounts {
    pub population: f64,
    pub ages: [f64; 3],
    pub jobs: f64,
    /// The area that the counts describe: valid, a small gap in a covered zone, or part of a whole unit with a total.
    pub counted_km2: f64,
    /// The part of `counted_km2` inside units with totals.
    pub scaled_km2: f64,
    /// The part of `scaled_km2` whose counts are corrected predictions, because its zone is not covered.
    pub corrected_km2: f64,
    /// The parts of `scaled_km2` with each [`YearAlignment`] other than `SameImagery`.
    pub extrapolated_km2: f64,
    pub held_constant_km2: f64,
    pub with_modelled_ages: Subtotal,
    /// The part whose age shares are those of its zone.
    pub with_zone_ages: Subtotal,
    pub with_jobs: Subtotal,
    /// The area whose census jobs were allocated in proportion to population.
    pub jobs_by_population_km2: f64,
}

impl ScaledCounts {
    /// Returns the count of `group`, or `scaled_km2` for `None`.
    pub fn get_count(&self, group: Option<CountGroup>) -> f64 {
        match group {
            Some(CountGroup::Population) => self.population,
            Some(CountGroup::Jobs) => self.jobs,
            Some(CountGroup::Age0To14) => self.ages[0],
            Some(CountGroup::Age15To64) => self.ages[1],
            Some(CountGroup::Age65Plus) => self.ages[2],
            None => self.scaled_km2,
        }
    }
}

/// The counts of an area that no total applies to.
impl From<ZonalSums> for ScaledCounts {
    fn from(ZonalSums { population, ages, jobs, valid_km2, with_ages, with_jobs, .. }: ZonalSums) -> Self {
        let (counted_km2, with_modelled_ages) = (valid_km2, with_ages);
        Self { population, ages, jobs, counted_km2, with_modelled_ages, with_jobs, ..Self::default() }
    }
}

impl Add for ScaledCounts {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            population: self.population + other.population,
            ages: [0, 1, 2].map(|group| self.ages[group] + other.ages[group]),
            jobs: self.jobs + other.jobs,
            counted_km2: self.counted_km2 + other.counted_km2,
            scaled_km2: self.scaled_km2 + other.scaled_km2,
            corrected_km2: self.corrected_km2 + other.corrected_km2,
            extrapolated_km2: self.extrapolated_km2 + other.extrapolated_km2,
            held_constant_km2: self.held_constant_km2 + other.held_constant_km2,
            with_modelled_ages: self.with_modelled_ages + other.with_modelled_ages,
            with_zone_ages: self.with_zone_ages + other.with_zone_ages,
            with_jobs: self.with_jobs + other.with_jobs,
            jobs_by_population_km2: self.jobs_by_population_km2 + other.jobs_by_population_km2,
        }
    }
}

impl Sum for ScaledCounts {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Self::add)
    }
}

impl ScalingFactors {
    pub fn scale_sums(&self, sums: &ZonalSums) -> ScaledCounts {
        let sums = &ZonalSums { nodata_km2: if self.unlocated.is_some() { 0.0 } else { sums.nodata_km2 }, ..*sums };
        let ages = self.ages.map(|rates| rates.map(|rate| rate.allocate_count(sums)));
        let population = ages.map_or_else(|| self.population.allocate_count(sums), |ages| ages.iter().sum());
        let km2 = sums.cell_area_km2();
        let subtotal_if = |applies| if applies { Subtotal { km2, population } } else { Subtotal::default() };
        // Only valid imagery can vary the zone's age shares.
        let nodata = Subtotal { km2: sums.nodata_km2, population: self.population.per_nodata_km2 * sums.nodata_km2 };
        let (with_modelled_ages, with_zone_ages) = match self.ages.map(|rates| rates[0].variable) {
            Some(WeightVariable::AgeGroup(_)) => {
                (Subtotal { km2: sums.valid_km2, population: population - nodata.population }, nodata)
            }
            variable => (Subtotal::default(), subtotal_if(variable.is_some())),
        };
        let job_variable = self.jobs.map(|rate| rate.variable);
        ScaledCounts {
            population,
            ages: ages.unwrap_or_default(),
            jobs: self.jobs.map_or(0.0, |rate| rate.allocate_count(sums)),
            counted_km2: km2,
            scaled_km2: km2,
            extrapolated_km2: subtotal_if(self.alignment == YearAlignment::Extrapolated).km2,
            held_constant_km2: subtotal_if(self.alignment == YearAlignment::HeldConstant).km2,
            corrected_km2: 0.0,
            with_modelled_ages,
            with_zone_ages,
            with_jobs: subtotal_if(job_variable.is_some()),
            jobs_by_population_km2: subtotal_if(job_variable == Some(WeightVariable::Population)).km2,
        }
    }

    /// `counts` must be the result of [`Self::scale_sums`] for `sums`.
    pub fn to_zone_part(&self, sums: &ZonalSums, counts: &ScaledCounts) -> ZonePart {
        ZonePart {
            population: counts.population,
            km2: counts.scaled_km2,
            nodata_population: self.population.per_nodata_km2 * sums.nodata_km2,
        }
    }
}
