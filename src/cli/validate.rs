//! `skycensus validate`.

use std::fmt::{self, Write as _};

use anyhow::{Context, ensure};

use super::load::load_estimator;
use crate::atomic_file::write_to_stdout;
use crate::config::{Flags, SourceFlags, ValidateSettings};
use crate::error::format_list;
use crate::evaluate::compare_with_labels;
use crate::evaluate::labels::{self, LabelledArea};
use crate::evaluate::metrics::{self, ComparedArea, MIN_COVERAGE};
use crate::evaluate::served::{self, ScoredArea, ServedComparison};

/// With more areas than this, the report has only the metrics.
const MAX_LISTED_AREAS: usize = 40;
/// The length of each list of largest errors.
const LISTED_ERROR_COUNT: usize = 5;
/// The metrics that are also reported for the areal weighting baseline.
const BASELINE_METRICS: [&str; 2] = ["within_district_r2", "overall_r2"];

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    validate: Flags<ValidateSettings>,
    #[command(flatten)]
    sources: SourceFlags,
}

pub fn run_validation(arguments: Arguments) -> anyhow::Result<()> {
    let mut config = arguments.sources.load_config()?;
    arguments.validate.apply_to(&mut config.validate)?;
    let path = config.validate.truth.as_ref().context("no reference counts were given; set --truth FILE")?;
    let estimator = load_estimator(&config)?;
    let boundaries = &estimator.census().boundaries;
    let mut units = labels::read_labels_with_boundaries(path, boundaries, config.sources.to_dialect())?;
    if let Some(split) = config.validate.split {
        units.retain(|unit| unit.split == Some(split));
        ensure!(!units.is_empty(), "no count in {} has the split {split}", path.display());
    }
    let units = labels::coarsen_mesh_cells(units, 8)?;
    let comparisons = compare_with_labels(&estimator, &units)?;
    let has_scored_area = comparisons.iter().any(ComparedArea::is_scored);
    ensure!(has_scored_area, "no area in {} has imagery over 95% of it", path.display());

    let mut report = String::new();
    if units.len() <= MAX_LISTED_AREAS {
        write_area_table(&mut report, &units, &comparisons)?;
    }
    write_metric_table(&mut report, &estimator.get_manifest(None)?.name, &units, &comparisons)?;
    write_served_report(
        &mut report,
        &served::compare_served_population(&estimator, &units)?,
        estimator.census().has_totals(),
    )?;
    Ok(write_to_stdout(report.as_bytes())?)
}

fn write_area_table(report: &mut String, units: &[LabelledArea], comparisons: &[ComparedArea]) -> fmt::Result {
    writeln!(report, "{:<16}{:>12}{:>12}{:>24}{:>10}", "area", "counted", "estimate", "90% interval", "coverage")?;
    for (unit, ComparedArea { truth, estimated, interval, coverage, .. }) in units.iter().zip(comparisons) {
        let estimate = if *coverage > 0.0 { format!("{:.0}", estimated.population) } else { "-".to_owned() };
        let interval = interval.map_or("-".to_owned(), |(low, high)| format!("{low:.0} to {high:.0}"));
        let code = format_code(unit);
        writeln!(report, "{code:<16}{:>12.0}{estimate:>12}{interval:>24}{coverage:>10.2}", truth.population)?;
    }
    writeln!(report)
}

fn write_metric_table(
    report: &mut String,
    model_name: &str,
    units: &[LabelledArea],
    comparisons: &[ComparedArea],
) -> fmt::Result {
    let areal_weighting: Vec<_> = (units.iter().zip(comparisons))
        .map(|(unit, comparison)| ComparedArea { score: unit.area.km2(), ..comparison.clone() })
        .collect();
    let baseline_metrics = metrics::compute_metrics(&areal_weighting);
    writeln!(report, "{:<40}{model_name:>20}{:>16}", "metric", "spread by area")?;
    for (name, value) in metrics::compute_metrics(comparisons) {
        write!(report, "{name:<40}{value:>20.3}")?;
        match baseline_metrics.get(&name).filter(|_| BASELINE_METRICS.contains(&name.as_str())) {
            Some(baseline_value) => writeln!(report, "{baseline_value:>16.3}")?,
            None => writeln!(report)?,
        }
    }
    Ok(())
}

fn write_served_report(report: &mut String, comparison: &ServedComparison, has_totals: bool) -> fmt::Result {
    let ServedComparison { scored_areas, census_count_labels, null_labels } = comparison;
    writeln!(
        report,
        "\nThe served population, {}:",
        if has_totals { "with the loaded totals" } else { "with no totals loaded" }
    )?;
    if scored_areas.is_empty() {
        writeln!(report, "No area can be scored; give --truth for areas that are smaller than those of --totals.")?;
    } else {
        write_served_metrics(report, scored_areas)?;
        write_largest_errors(report, "people", scored_areas, |area| Some(area.compute_error()))?;
        write_largest_errors(report, "percent", scored_areas, ScoredArea::compute_error_percent)?;
    }
    write_unscored_areas(report, "the loaded totals already give their population", census_count_labels)?;
    write_unscored_areas(report, "their population is null, for lack of imagery", null_labels)
}

fn write_served_metrics(report: &mut String, areas: &[ScoredArea]) -> fmt::Result {
    let covered_areas: Vec<_> = areas.iter().copied().filter(|area| area.coverage >= MIN_COVERAGE).collect();
    writeln!(report, "{:<40}{:>20}{:>16}", "metric", "all areas", "coverage >= 95%")?;
    writeln!(report, "{:<40}{:>20}{:>16}", "served_areas", areas.len(), covered_areas.len())?;
    let mut write_metric = |name: &str, compute_percent: fn(&[ScoredArea]) -> f64| {
        let [all_text, covered_text] = [areas, &covered_areas]
            .map(compute_percent)
            .map(|percent| if percent.is_finite() { format!("{percent:.1}%") } else { "-".to_owned() });
        writeln!(report, "{name:<40}{all_text:>20}{covered_text:>16}")
    };
    write_metric("served_median_absolute_error", served::compute_median_error_percent)?;
    write_metric("served_total_absolute_error", served::compute_total_error_percent)
}

/// Lists the areas for which `compute_error` has the largest magnitude.
fn write_largest_errors<'a>(
    report: &mut String,
    error_unit: &str,
    areas: &[ScoredArea<'a>],
    compute_error: fn(&ScoredArea<'a>) -> Option<f64>,
) -> fmt::Result {
    let mut ranked_areas: Vec<_> = areas.iter().filter_map(|area| Some((compute_error(area)?.abs(), area))).collect();
    ranked_areas.sort_by(|(left, _), (right, _)| right.total_cmp(left));
    let title = format!("largest errors in {error_unit}");
    writeln!(report, "\n{title:<28}{:>12}{:>12}{:>14}{:>10}", "counted", "served", "error", "coverage")?;
    for (_, area @ ScoredArea { label, population, coverage }) in ranked_areas.into_iter().take(LISTED_ERROR_COUNT) {
        let error = area.compute_error_percent().map_or("-".to_owned(), |percent| format!("{percent:+.0}%"));
        let (code, truth) = (format_code(label), label.counts.population);
        writeln!(report, "{code:<28}{truth:>12.0}{population:>12.0}{error:>14}{coverage:>10.2}")?;
    }
    Ok(())
}

fn write_unscored_areas(report: &mut String, reason: &str, labels: &[&LabelledArea]) -> fmt::Result {
    if labels.is_empty() {
        return Ok(());
    }
    let population: f64 = labels.iter().map(|label| label.counts.population).sum();
    let codes = format_list(labels.iter().map(|label| format_code(label)));
    writeln!(report, "\nNot scored, because {reason} (areas: {}, people: {population:.0}):\n  {codes}", labels.len())
}

/// Identifies an area by its code, or else by the longitude and latitude of its centre.
fn format_code(label: &LabelledArea) -> String {
    if label.code.is_empty() {
        let (longitude, latitude) = label.area.bounds().centre();
        return format!("{longitude:.3},{latitude:.3}");
    }
    label.code.replace(char::is_control, " ")
}
