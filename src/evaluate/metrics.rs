//! Accuracy metrics against the census: those of the two papers, and some additional ones.

use std::collections::BTreeMap;

use super::labelled_area::LabelCounts;
use crate::census::AGE_GROUPS;
pub use crate::raster::MIN_COVERAGE;

/// Metric values by name. A metric that is undefined for the data is absent.
pub type AccuracyMetrics = BTreeMap<String, f64>;

/// One area's estimate and its census counts.
#[derive(Clone, Debug)]
pub struct ComparedArea {
    pub district: String,
    pub coverage: f64,
    pub score: f64,
    pub estimated: LabelCounts,
    /// The lower and upper bounds of the population's interval.
    pub interval: Option<(f64, f64)>,
    pub truth: LabelCounts,
}

impl ComparedArea {
    /// A unit with a `coverage` below [`MIN_COVERAGE`] is neither trained on nor scored.
    pub fn is_scored(&self) -> bool {
        self.coverage >= MIN_COVERAGE
    }
}

/// The coefficient of determination of (estimate, truth) pairs. It is not finite if the truth is constant.
pub fn compute_r2(pairs: &[(f64, f64)]) -> f64 {
    let true_mean = compute_mean(pairs.iter().map(|pair| pair.1));
    let squared_error: f64 = pairs.iter().map(|(estimate, truth)| (estimate - truth).powi(2)).sum();
    1.0 - squared_error / pairs.iter().map(|(_, truth)| (truth - true_mean).powi(2)).sum::<f64>()
}

/// The accuracy with which scores allocate each district's true total to its units.
#[derive(Clone, Copy, Debug)]
pub struct AllocationMetrics {
    /// The mean R² of the districts with at least 7 units and more than 1,000 people; NaN if there are none.
    pub within_district_r2: f64,
    pub overall_r2: f64,
}

/// Evaluates (score, truth) pairs, one list for each district, after scaling each district's scores to its total.
pub fn compute_allocation_metrics(districts: &[Vec<(f64, f64)>]) -> AllocationMetrics {
    let scaled: Vec<_> = districts.iter().map(|pairs| rescale_scores(pairs)).collect();
    let large_districts = scaled.iter().filter(|pairs| pairs.len() >= 7 && sum_pairs(pairs).1 > 1000.0);
    AllocationMetrics {
        within_district_r2: compute_mean(large_districts.map(|pairs| compute_r2(pairs))),
        overall_r2: compute_r2(&scaled.concat()),
    }
}

/// Scales the scores in one district's (score, truth) `pairs` so that they sum to the true total.
pub fn rescale_scores(pairs: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let (score_total, true_total) = sum_pairs(pairs);
    let factor = if score_total == 0.0 { 0.0 } else { true_total / score_total };
    pairs.iter().map(|&(score, truth)| (score * factor, truth)).collect()
}

/// The R² of log10 counts, where a count below 1 is clamped to 1.
pub fn compute_log_r2(pairs: &[(f64, f64)]) -> f64 {
    let to_log = |count: f64| count.max(1.0).log10();
    compute_r2(&pairs.iter().map(|&(estimate, truth)| (to_log(estimate), to_log(truth))).collect::<Vec<_>>())
}

/// Computes every metric that is defined for `areas`.
pub fn compute_metrics(areas: &[ComparedArea]) -> AccuracyMetrics {
    let mut units_by_district = BTreeMap::<&str, Vec<&ComparedArea>>::new();
    for unit in areas.iter().filter(|unit| unit.is_scored()) {
        units_by_district.entry(&unit.district).or_default().push(unit);
    }
    let districts: Vec<_> = units_by_district.into_values().collect();
    let units = districts.concat();
    let populations: Vec<_> = units.iter().map(|unit| (unit.estimated.population, unit.truth.population)).collect();
    let (estimated_total, true_total) = sum_pairs(&populations);
    let evaluate_allocation = |get_pair: fn(&ComparedArea) -> Option<(f64, f64)>| {
        compute_allocation_metrics(&extract_by_district(&districts, get_pair))
    };
    let score_metrics = evaluate_allocation(|unit| Some((unit.score, unit.truth.population)));

    let mut metrics = vec![
        ("units", units.len() as f64),
        ("people_scored", true_total / areas.iter().map(|unit| unit.truth.population).sum::<f64>()),
        ("within_district_r2", score_metrics.within_district_r2),
        ("overall_r2", score_metrics.overall_r2),
        ("unscaled_r2", compute_r2(&populations)),
        ("unscaled_total_ratio", estimated_total / true_total),
    ];
    if units.iter().all(|unit| unit.estimated.jobs.is_some() && unit.truth.jobs.is_some()) {
        let job_metrics = evaluate_allocation(|unit| unit.estimated.jobs.zip(unit.truth.jobs));
        let baseline_metrics = evaluate_allocation(|unit| Some((unit.estimated.population, unit.truth.jobs?)));
        metrics.extend([
            ("jobs_within_district_r2", job_metrics.within_district_r2),
            ("jobs_overall_r2", job_metrics.overall_r2),
            ("jobs_within_district_r2_if_population", baseline_metrics.within_district_r2),
        ]);
    }
    metrics.extend(compute_interval_metrics(&units));
    let metrics = metrics.into_iter().map(|(name, value)| (name.to_owned(), value));
    metrics.chain(compute_age_metrics(&districts)).filter(|(_, value)| value.is_finite()).collect()
}

fn compute_interval_metrics(units: &[&ComparedArea]) -> [(&'static str, f64); 2] {
    let inhabited_units = units.iter().filter(|unit| unit.truth.population >= 50.0);
    let intervals: Vec<_> = inhabited_units.filter_map(|unit| Some((unit.interval?, unit.truth.population))).collect();
    let hit_rate = compute_mean(intervals.iter().map(|((low, high), truth)| f64::from((low..=high).contains(&truth))));
    let width_ratios = intervals.iter().map(|((low, high), _)| high / low.max(1.0));
    [("interval_holds", hit_rate), ("interval_high_over_low", compute_median(width_ratios.collect()))]
}

/// A unit's census population, with its estimated and true age groups.
#[derive(Clone, Copy)]
struct AgeSample {
    population: f64,
    estimated: [f64; 3],
    truth: [f64; 3],
}

fn compute_share_65_plus(ages: [f64; 3]) -> f64 {
    if ages == [0.0; 3] { 0.0 } else { ages[2] / ages.iter().sum::<f64>() }
}

/// Returns the sums of the estimated and of the true age groups.
fn sum_ages(samples: &[AgeSample]) -> [[f64; 3]; 2] {
    [
        [0, 1, 2].map(|group| samples.iter().map(|sample| sample.estimated[group]).sum()),
        [0, 1, 2].map(|group| samples.iter().map(|sample| sample.truth[group]).sum()),
    ]
}

fn compute_age_metrics(districts: &[Vec<&ComparedArea>]) -> Vec<(String, f64)> {
    let districts = extract_by_district(districts, |unit| {
        Some(AgeSample { population: unit.truth.population, estimated: unit.estimated.ages?, truth: unit.truth.ages? })
    });
    let samples: Vec<AgeSample> =
        districts.iter().flatten().copied().filter(|sample| sample.truth != [0.0; 3]).collect();
    let compute_weighted_error = |predict_share: &dyn Fn(&AgeSample) -> f64| {
        let errors = samples.iter().map(|sample| {
            sample.population * 100.0 * (predict_share(sample) - compute_share_65_plus(sample.truth)).abs()
        });
        errors.sum::<f64>() / samples.iter().map(|sample| sample.population).sum::<f64>()
    };
    let overall_share = compute_share_65_plus(sum_ages(&samples)[1]);

    // Each unit's deviation from its district's share. The correlation is unweighted, so that villages contribute.
    let mut deviations = Vec::new();
    for district in &districts {
        let [estimated_share, true_share] = sum_ages(district).map(compute_share_65_plus);
        deviations.extend(district.iter().filter(|sample| sample.population >= 200.0).map(|sample| {
            (
                compute_share_65_plus(sample.estimated) - estimated_share,
                compute_share_65_plus(sample.truth) - true_share,
            )
        }));
    }

    let mut metrics = vec![
        ("share_65_error_points".to_owned(), compute_weighted_error(&|sample| compute_share_65_plus(sample.estimated))),
        ("share_65_error_points_if_constant".to_owned(), compute_weighted_error(&|_| overall_share)),
        ("share_65_within_district_correlation".to_owned(), compute_correlation(&deviations)),
    ];
    let district_sums: Vec<_> =
        districts.iter().map(|samples| sum_ages(samples)).filter(|[_, truth]| *truth != [0.0; 3]).collect();
    for (group, name) in AGE_GROUPS.iter().enumerate() {
        let counts: Vec<_> = district_sums.iter().map(|[estimated, truth]| (estimated[group], truth[group])).collect();
        metrics.push((format!("log_r2_{name}"), compute_log_r2(&counts)));
    }
    metrics
}

fn extract_by_district<T>(
    districts: &[Vec<&ComparedArea>],
    get_value: impl Fn(&ComparedArea) -> Option<T>,
) -> Vec<Vec<T>> {
    districts.iter().map(|units| units.iter().filter_map(|unit| get_value(unit)).collect()).collect()
}

fn sum_pairs(pairs: &[(f64, f64)]) -> (f64, f64) {
    pairs.iter().fold((0.0, 0.0), |sum, pair| (sum.0 + pair.0, sum.1 + pair.1))
}

/// Returns NaN if `values` is empty.
pub(super) fn compute_mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

pub(super) fn compute_median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    let middle_indices = [values.len().saturating_sub(1) / 2, values.len() / 2];
    compute_mean(middle_indices.into_iter().filter_map(|index| values.get(index).copied()))
}

fn compute_correlation(pairs: &[(f64, f64)]) -> f64 {
    let (mean_x, mean_y) =
        (compute_mean(pairs.iter().map(|pair| pair.0)), compute_mean(pairs.iter().map(|pair| pair.1)));
    let sum_moment = |term: fn(f64, f64) -> f64| pairs.iter().map(|(x, y)| term(x - mean_x, y - mean_y)).sum::<f64>();
    sum_moment(|x, y| x * y) / (sum_moment(|x, _| x * x) * sum_moment(|_, y| y * y)).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_unit(district: &str, estimated: [f64; 3], truth: [f64; 3]) -> ComparedArea {
        let to_counts = |ages: [f64; 3]| LabelCounts { population: ages.iter().sum(), jobs: None, ages: Some(ages) };
        let (estimated, truth) = (to_counts(estimated), to_counts(truth));
        ComparedArea {
            district: district.into(),
            coverage: 1.0,
            score: estimated.population,
            estimated,
            interval: None,
            truth,
        }
    }

    #[test]
    fn r2_matches_reference_value() {
        // Residuals of 1, 0 and 1, against deviations of 2, 0 and 2.
        assert_eq!(compute_r2(&[(1.0, 0.0), (2.0, 2.0), (3.0, 4.0)]), 0.75);
    }

    #[test]
    fn within_district_r2_uses_only_rescaled_large_districts() {
        let large_district: Vec<_> = (1..=7).map(|n| (f64::from(n), f64::from(n) * 100.0)).collect();
        let small_inaccurate_district = vec![(9.0, 0.0), (0.0, 900.0)];
        let metrics = compute_allocation_metrics(&[large_district, small_inaccurate_district]);
        assert!((metrics.within_district_r2 - 1.0).abs() < 1e-12);
        assert!(metrics.overall_r2 < 0.0);
    }

    #[test]
    fn low_coverage_units_are_excluded() {
        let low_coverage_unit = ComparedArea { coverage: 0.9, ..build_unit("a", [0.0; 3], [0.0, 600.0, 0.0]) };
        let covered_units = [
            build_unit("a", [0.0, 300.0, 300.0], [0.0, 200.0, 100.0]),
            build_unit("a", [0.0, 150.0, 50.0], [0.0, 50.0, 50.0]),
        ];
        let metrics = compute_metrics(&[&covered_units[..], &[low_coverage_unit]].concat());
        assert_eq!((metrics["units"], metrics["people_scored"], metrics["unscaled_total_ratio"]), (2.0, 0.4, 2.0));
        // 16.67 points for 300 people, and 25 points for 100.
        assert!((metrics["share_65_error_points"] - 18.75).abs() < 1e-9);
        assert!(!metrics.contains_key("within_district_r2") && !metrics.contains_key("interval_holds"));
    }

    #[test]
    fn interval_metrics_use_units_of_at_least_50_people() {
        let build_interval_unit =
            |truth, interval| ComparedArea { interval: Some(interval), ..build_unit("a", [0.0; 3], [0.0, truth, 0.0]) };
        let metrics = compute_metrics(&[
            build_interval_unit(100.0, (50.0, 200.0)),
            build_interval_unit(100.0, (10.0, 20.0)),
            build_interval_unit(9.0, (0.0, 99.0)),
        ]);
        assert_eq!((metrics["interval_holds"], metrics["interval_high_over_low"]), (0.5, 3.0));
    }
}
