//! Adds the table and error maps of Ahn et al. to a run's report.

use anyhow::Result;
use skycensus::geo::MeshSquare;

use super::dataset::{Dataset, TilePopulation, sum_population};
use super::evaluation;
use super::experiment::{ExperimentResults, ModelVariant};
use crate::labels::Split;
use crate::metrics::{compute_r2, rescale_scores};
use crate::report::map::{self, ColourScale};
use crate::report::{Report, chart, format_number};

const COLUMNS: [&str; 6] = [
    "Model",
    "Population within a district: municipalities",
    "Population within a district: 1 km grid",
    "Population overall: municipalities",
    "Population overall: 1 km grid",
    "Jobs within a district: municipalities",
];

/// Table 1 of the paper, for South Korea.
const PUBLISHED_METRICS: [(&str, [f64; 5]); 5] = [
    ("Frozen ResNet-18 features", [-0.0410, 0.3831, 0.9060, 0.6964, f64::NAN]),
    ("f0", [0.3535, 0.6148, 0.9117, 0.8044, 0.4358]),
    ("f0 + L_intra", [0.5560, 0.6405, 0.9104, 0.7676, 0.4943]),
    ("f0 + L_inter", [0.7051, 0.6255, 0.9547, 0.8106, 0.5321]),
    ("f0 + L_intra + L_inter", [0.7101, 0.6635, 0.9555, 0.8181, 0.5334]),
];

pub fn add_results(report: &mut Report, dataset: &Dataset, results: &ExperimentResults) -> Result<()> {
    report.add_heading("R² on held-out districts");
    report.add_paragraph(
        "Scores are first rescaled to each district's total. For population a district is a 10 km square, and a \
         municipality is its part inside one. For jobs a district consists of the whole municipalities of one \
         prefecture that the imagery covers. Step 2 was trained on none of these totals.",
    );
    for split in [Split::Test, Split::Val] {
        let square_count = dataset.iter_squares(split).count();
        let municipality_count = dataset.iter_municipalities(split).count();
        report.add_paragraph(&format!(
            "The {split} split: {square_count} squares for population, {municipality_count} municipalities for jobs."
        ));
        let rows =
            results.variants.iter().map(|variant| format_row(&variant.name, evaluate_variant(dataset, split, variant)));
        report.add_table(&COLUMNS, rows);
    }
    report.add_paragraph("As published by Ahn et al. (CIKM 2023), for South Korea's districts from 4.8 m imagery:");
    report.add_table(&COLUMNS, PUBLISHED_METRICS.map(|(name, metrics)| format_row(name, metrics)));

    add_error_maps(report, dataset, &results.variants)?;

    report.add_heading("Training");
    let step_2_series: Vec<_> = results.step_2_losses.iter().map(|(name, losses)| (*name, &losses[..])).collect();
    report.add_plots([
        chart::plot_loss_curves("Step 1: the ordinal loss", &[("training", &results.step_1_losses)])?,
        chart::plot_loss_curves("Step 2: the loss of the model in the bundle", &step_2_series)?,
    ]);
    Ok(())
}

/// Returns the metrics in the order of [`COLUMNS`].
fn evaluate_variant(dataset: &Dataset, split: Split, variant: &ModelVariant) -> [f64; 5] {
    let grid = evaluation::compute_grid_metrics(dataset, split, &variant.population_scores);
    let municipal = evaluation::compute_municipality_metrics(dataset, split, &variant.population_scores);
    let jobs_r2 =
        variant.job_scores.as_ref().map_or(f64::NAN, |scores| evaluation::compute_jobs_r2(dataset, split, scores));
    [municipal.within_district_r2, grid.within_district_r2, municipal.overall_r2, grid.overall_r2, jobs_r2]
}

fn format_row(name: &str, metrics: [f64; 5]) -> Vec<String> {
    std::iter::once(name.to_owned()).chain(metrics.map(|metric| format_number(metric, 4))).collect()
}

fn add_error_maps(report: &mut Report, dataset: &Dataset, variants: &[ModelVariant]) -> Result<()> {
    report.add_heading("Errors in three test districts");
    report.add_paragraph("Estimated minus census population in each 1 km tile: red is too high, and blue too low.");
    for (category, square, tiles) in select_example_squares(dataset) {
        report.add_paragraph(&format!("{category}: the square at {square}, with {:.0} people.", sum_population(tiles)));

        let rescaled: Vec<_> = variants
            .iter()
            .filter(|variant| variant.has_error_map)
            .map(|variant| (variant, rescale_scores(&evaluation::pair_with_scores(tiles, &variant.population_scores))))
            .collect();
        let max_error =
            rescaled.iter().flat_map(|(_, pairs)| compute_residuals(pairs)).map(f64::abs).fold(1.0, f64::max);
        let plots = rescaled.iter().map(|(variant, pairs)| {
            let residuals = compute_residuals(pairs);
            let rmse =
                (residuals.iter().map(|residual| residual * residual).sum::<f64>() / residuals.len() as f64).sqrt();
            let caption = format!("{}: R² {}, RMSE {rmse:.0}", variant.name, format_number(compute_r2(pairs), 2));
            let boxes: Vec<_> = tiles.iter().map(|(tile, _)| tile.bounds()).zip(residuals).collect();
            map::plot_choropleth(&caption, &boxes, ColourScale::new_diverging(max_error), 200)
        });
        report.add_plots(plots.collect::<Result<Vec<_>>>()?);
    }
    Ok(())
}

fn compute_residuals(pairs: &[(f64, f64)]) -> Vec<f64> {
    pairs.iter().map(|(estimate, truth)| estimate - truth).collect()
}

/// Selects the test squares with the maximum, upper-quartile and lower-quartile population, each with a category name.
/// Only populated squares in which most tiles have labels and imagery are eligible.
fn select_example_squares(dataset: &Dataset) -> Vec<(&'static str, MeshSquare, &[TilePopulation])> {
    let is_eligible = |(square, tiles): &(MeshSquare, &[TilePopulation])| {
        evaluation::has_min_population(tiles) && tiles.len() * 2 > square.iter_cells().count()
    };
    let mut squares: Vec<_> = dataset.iter_squares(Split::Test).filter(is_eligible).collect();
    squares.sort_by_key(|(_, tiles)| sum_population(tiles) as u64);
    let Some(max_rank) = squares.len().checked_sub(1) else { return Vec::new() };
    let ranks = [("Urban", max_rank), ("Suburban", max_rank * 3 / 4), ("Rural", max_rank / 4)];
    ranks.map(|(category, rank)| (category, squares[rank].0, squares[rank].1)).into()
}
