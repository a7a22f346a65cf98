//! Dividing the remainder of a district's total among the zones that have no count of their own.

/// A remainder above this is a rounding error of zero. Below it, the zones' counts exceed the district's.
pub const MIN_REMAINDER: f64 = -0.5;
/// Added to every weight, so that zones whose weights are all zero share equally.
const WEIGHT_EPSILON: f64 = 1e-9;
const FITTING_ITERATIONS: usize = 100;

/// Each of `zones` is an optional count and a weight. Zones without a count share the remainder of `district_total` by
/// weight, and stay `None` if there is no district total or the known counts exceed it.
pub fn allocate_remainder(district_total: Option<f64>, zones: &[(Option<f64>, f64)]) -> Vec<Option<f64>> {
    let remainder = district_total.map(|total| total - zones.iter().filter_map(|&(count, _)| count).sum::<f64>());
    let remainder = remainder.filter(|&remainder| remainder > MIN_REMAINDER).map(|remainder| remainder.max(0.0));
    let unknown_zones = zones.iter().filter(|(count, _)| count.is_none());
    let total_weight: f64 = unknown_zones.map(|(_, weight)| weight + WEIGHT_EPSILON).sum();
    let allocate_share = |weight: f64| remainder.map(|remainder| remainder * (weight + WEIGHT_EPSILON) / total_weight);
    zones.iter().map(|&(count, weight)| count.or(allocate_share(weight))).collect()
}

/// Iterative proportional fitting. Each of `zones` is a population and initial age counts. The returned age counts add
/// up to each zone's population exactly, and to `age_totals` as nearly as those populations allow.
pub fn fit_age_counts(age_totals: [f64; 3], zones: &[(f64, [f64; 3])]) -> Vec<[f64; 3]> {
    let mut rows: Vec<[f64; 3]> = zones.iter().map(|(_, ages)| ages.map(|count| count + WEIGHT_EPSILON)).collect();
    let compute_ratio = |target: f64, actual: f64| if actual > 0.0 { target / actual } else { 0.0 };
    for _ in 0..FITTING_ITERATIONS {
        let age_ratios =
            [0, 1, 2].map(|group| compute_ratio(age_totals[group], rows.iter().map(|row| row[group]).sum()));
        for (row, &(population, _)) in rows.iter_mut().zip(zones) {
            let fitted_row = [0, 1, 2].map(|group| row[group] * age_ratios[group]);
            *row = fitted_row.map(|count| count * compute_ratio(population, fitted_row.iter().sum()));
        }
    }
    rows
}
