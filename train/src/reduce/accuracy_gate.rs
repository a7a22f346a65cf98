//! The accuracy gate: every R² and every total of a reduced graph must stay close to that of the fp32 graph.

use std::collections::BTreeMap;

use crate::labels::{AGE_GROUPS, LabelCounts};
use crate::metrics::{ComparedArea, compute_metrics};

const MAX_R2_CHANGE: f64 = 0.01;
const MAX_RELATIVE_TOTAL_CHANGE: f64 = 0.02;

/// Returns the change in each R² and the relative change in each total, each from the scene where it is largest.
/// `baseline` and `reduced` have one list of areas per scene.
pub fn compute_metric_changes(baseline: &[Vec<ComparedArea>], reduced: &[Vec<ComparedArea>]) -> BTreeMap<String, f64> {
    let mut max_changes = BTreeMap::<String, f64>::new();
    for (baseline, reduced) in baseline.iter().zip(reduced) {
        let reduced_metrics = compute_metrics(reduced);
        // An R² that is undefined for the reduced graph counts as a change of -1, which fails the gate.
        let r2_changes = compute_metrics(baseline)
            .into_iter()
            .filter(|(name, _)| name.contains("r2"))
            .map(|(name, before)| (reduced_metrics.get(&name).map_or(-1.0, |after| after - before), name));
        let total_changes = std::iter::zip(sum_estimates(baseline), sum_estimates(reduced))
            .filter(|((_, before), _)| *before > 0.0)
            .map(|((name, before), (_, after))| (after / before - 1.0, name));
        for (change, name) in r2_changes.chain(total_changes) {
            let max_change = max_changes.entry(name).or_default();
            if change.abs() > max_change.abs() {
                *max_change = (change * 1e4).round() / 1e4;
            }
        }
    }
    max_changes
}

fn sum_estimates(areas: &[ComparedArea]) -> Vec<(String, f64)> {
    let sum_quantity = |name: &str, get_count: &dyn Fn(&LabelCounts) -> Option<f64>| {
        (format!("total_{name}"), areas.iter().filter_map(|area| get_count(&area.estimated)).sum())
    };
    let age_totals =
        AGE_GROUPS.iter().enumerate().map(|(group, name)| sum_quantity(name, &|counts| Some(counts.ages?[group])));
    [sum_quantity("population", &|counts| Some(counts.population)), sum_quantity("jobs", &|counts| counts.jobs)]
        .into_iter()
        .chain(age_totals)
        .collect()
}

/// Returns why a graph with these `changes` fails the gate, or `None` if it passes.
pub fn find_rejection_reason(changes: &BTreeMap<String, f64>) -> Option<String> {
    if !changes.keys().any(|name| name.contains("r2")) {
        return Some("there are too few labelled areas to compute an R²".to_owned());
    }
    let get_limit = |name: &str| if name.starts_with("total_") { MAX_RELATIVE_TOTAL_CHANGE } else { MAX_R2_CHANGE };
    let violations: Vec<_> = changes
        .iter()
        .filter(|(name, change)| change.abs() > get_limit(name))
        .map(|(name, change)| format!("{name} changed by {change}"))
        .collect();
    (!violations.is_empty()).then(|| violations.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_scene(estimate: fn(f64) -> f64) -> Vec<ComparedArea> {
        let to_counts = |population| LabelCounts { population, ..LabelCounts::default() };
        let build_area = |truth: f64| ComparedArea {
            district: String::new(),
            coverage: 1.0,
            score: estimate(truth),
            estimated: to_counts(estimate(truth)),
            interval: None,
            truth: to_counts(truth),
        };
        (1..=10).map(|index| build_area(f64::from(index) * 100.0)).collect()
    }

    /// Runs the gate on a graph that gives `estimate(truth)`, against an exact baseline.
    fn run_gate(estimate: fn(f64) -> f64) -> Option<String> {
        find_rejection_reason(&compute_metric_changes(&[build_scene(|truth| truth)], &[build_scene(estimate)]))
    }

    #[test]
    fn total_change_above_limit_is_rejected() {
        assert_eq!(run_gate(|truth| truth * 1.015), None);
        assert_eq!(run_gate(|truth| truth * 1.025).unwrap(), "total_population changed by 0.025");
    }

    #[test]
    fn r2_change_above_limit_is_rejected() {
        assert!(run_gate(|truth| truth * 0.8 + 110.0).unwrap().contains("overall_r2 changed by -0.04"));
    }

    #[test]
    fn empty_validation_set_is_rejected() {
        let changes = compute_metric_changes(&[Vec::new()], &[Vec::new()]);
        assert!(find_rejection_reason(&changes).unwrap().contains("too few"));
    }
}
