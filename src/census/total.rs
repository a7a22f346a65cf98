//! One unit's census counts in one year, and arithmetic on them.

use super::settings::CountGroup;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Total {
    pub name: Option<String>,
    pub year: Option<i32>,
    pub population: f64,
    pub jobs: Option<f64>,
    /// Prorated to sum to `population`, since a census omits people of unknown age from its age groups.
    pub ages: Option<[f64; 3]>,
    /// Whether prorating changed `ages` by over 5%, so that they are no longer the census's own counts.
    pub are_ages_prorated: bool,
    /// One value for each extra column.
    pub extras: Vec<Option<f64>>,
    /// If this is another year's total, scaled to its district's total: the absolute change in `population`.
    pub assumed_change: Option<f64>,
}

impl Total {
    /// An undated total matches any year.
    pub(super) fn is_same_year(&self, other: &Self) -> bool {
        self.year.zip(other.year).is_none_or(|(year, other_year)| year == other_year)
    }

    pub fn get_count(&self, group: CountGroup) -> Option<f64> {
        match group {
            CountGroup::Population => Some(self.population),
            CountGroup::Jobs => self.jobs,
            CountGroup::Age0To14 => Some(self.ages?[0]),
            CountGroup::Age15To64 => Some(self.ages?[1]),
            CountGroup::Age65Plus => Some(self.ages?[2]),
        }
    }

    #[must_use]
    pub fn multiply_counts(&self, factor: f64) -> Self {
        self.combine_counts(self, |count, _| Some(count? * factor))
    }

    /// Takes each missing count from `enclosing_total`, in proportion to population.
    #[must_use]
    pub fn fill_missing_counts(&self, enclosing_total: Option<&Self>) -> Self {
        let Some(enclosing_total) = enclosing_total.filter(|total| total.population > 0.0) else { return self.clone() };
        self.combine_counts(&enclosing_total.multiply_counts(self.population / enclosing_total.population), Option::or)
    }

    /// A count that either total lacks is unknown in the sum.
    pub(super) fn add_counts(self, other: Self) -> Self {
        self.combine_counts(&other, |a, b| Some(a? + b?))
    }

    /// Applies `operation` to each pair of corresponding counts.
    fn combine_counts(&self, other: &Self, operation: impl Fn(Option<f64>, Option<f64>) -> Option<f64>) -> Self {
        let ages =
            [0, 1, 2].map(|group| operation(self.ages.map(|ages| ages[group]), other.ages.map(|ages| ages[group])));
        Self {
            population: operation(Some(self.population), Some(other.population)).unwrap_or_default(),
            jobs: operation(self.jobs, other.jobs),
            ages: ages.iter().all(Option::is_some).then(|| ages.map(Option::unwrap_or_default)),
            extras: self.extras.iter().zip(&other.extras).map(|(&a, &b)| operation(a, b)).collect(),
            ..self.clone()
        }
    }

    /// Subtracts each count of `other`, clamping at zero.
    pub(super) fn subtract_counts(&self, other: &Self) -> Self {
        self.combine_counts(other, |a, b| Some((a? - b?).max(0.0)))
    }

    /// Multiplies each count by its ratio of `target` to `base`, or by the population's ratio where that is undefined.
    pub(super) fn apply_growth(&self, base: &Self, target: &Self) -> Self {
        let compute_ratio = |target: Option<f64>, base: Option<f64>| Some(target? / base.filter(|&base| base > 0.0)?);
        let population_ratio = compute_ratio(Some(target.population), Some(base.population)).unwrap_or(1.0);
        let ratios = target.combine_counts(base, compute_ratio);
        let scaled = self.combine_counts(&ratios, |count, ratio| Some(count? * ratio.unwrap_or(population_ratio)));
        let population = scaled.ages.map_or(scaled.population, |ages| ages.iter().sum());
        Self { year: target.year, population, assumed_change: Some((population - self.population).abs()), ..scaled }
    }
}
