//! `skycensus-train adapt`: fine-tunes a dense model on the user's imagery, from district totals only.
//!
//! A few dozen totals can determine only a few dozen weights, so only the population layer is trained. The other
//! layers run once, which makes fitting fast, and age shares and cloud do not change.

mod base_model;
mod features;
mod fit;
mod totals;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::tensor::Device;
use skycensus::cli::{Inputs, SourceFlags};
use skycensus::imagery::Scene;
use skycensus::model::{DatasetMetrics, Intervals, Manifest, Quantity, TrainingData};

use self::base_model::BaseModel;
use self::totals::UnitTotal;
use super::network::Network;
use crate::evaluate::Scorer;
use crate::labels::LabelledArea;
use crate::metrics::compute_metrics;
use crate::papers::ordinal::loss::PowerLaw;
use crate::staging::StagedBundle;
use crate::{Run, export};

/// A quarter of the totals are held out, and a comparison needs at least two.
const MIN_TOTAL_COUNT: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// The directory to write the adapted bundle to
    #[arg(long = "out", env = "SKYCENSUS_TRAIN_OUT", value_name = "BUNDLE_DIR")]
    output_directory: PathBuf,
    /// Also fit each district's seven largest municipalities to a power law with this exponent. Omit it where
    /// municipalities are drawn to have equal populations
    #[arg(long, env = "SKYCENSUS_TRAIN_POWER_LAW", value_name = "A")]
    power_law: Option<f64>,
    #[command(flatten)]
    sources: SourceFlags,
}

pub fn adapt_model(Args { output_directory, power_law, sources }: Args) -> Result<()> {
    ensure!(power_law.is_none_or(|exponent| exponent > 0.0), "--power-law must be above 0; the paper's is 1.05");
    let Inputs { model_path: model, sources, census } = sources.open_inputs()?;
    ensure!(
        !is_same_path(&model, &output_directory),
        "--out {} is the model's own directory, which would be overwritten; choose another",
        output_directory.display()
    );
    let BaseModel { bundle, network: base_network, empty_threshold, recipe_text } = BaseModel::open_by_name(&model)?;
    let (base_manifest, scene) = (bundle.manifest.clone(), Scene::new(&bundle.manifest.input, &sources)?);
    let base_scorer = Scorer::from_bundle(bundle, sources.clone())?;

    let totals = totals::list_unit_totals(&census, scene.sources().find_map(|source| source.year()), &base_scorer)?;
    let (training_totals, held_out_units) = split_totals(totals)?;
    tracing::info!("fitting to {} totals, and holding out {}", training_totals.len(), held_out_units.len());

    let cells = features::extract_cell_features(&base_network, &base_manifest, &scene, &training_totals)?;
    let power_law = power_law.map(|exponent| PowerLaw { top_count: 7, exponent });
    let layer = fit::fit_population_layer(base_network.clone_population_layer(), &cells, &training_totals, power_law)?;
    let adapted_network = base_network.clone().with_population_layer(layer);

    std::fs::create_dir_all(&output_directory)?;
    let run =
        Run { data_directory: PathBuf::new(), output_directory, device: Device::flex(), max_steps: None, recipe_text };
    let training_units: Vec<LabelledArea> = training_totals.into_iter().map(|total| total.unit).collect();
    let stage_rescaled = |network: &Network| -> Result<(StagedBundle, Manifest, DatasetMetrics)> {
        let mut manifest = build_adapted_manifest(&base_manifest);
        let forward = |network: &Network, pixels| network.forward(pixels, empty_threshold);
        let bundle = export::stage_bundle(&run, network, forward, &manifest, &cells.sample_window)?;
        let open_scorer = || Scorer::new(bundle.path(), sources.clone());
        rescale_manifest(&mut manifest, &open_scorer()?, &training_units)?;
        export::save_manifest(bundle.path(), &manifest)?;
        let metrics = evaluate_held_out("after", &open_scorer()?, &held_out_units)?;
        Ok((bundle, manifest, metrics))
    };
    let base_metrics = evaluate_held_out("before", &base_scorer, &held_out_units)?;
    let (mut bundle, mut manifest, mut adapted_metrics) = stage_rescaled(&adapted_network)?;
    let mut report = format_comparison(&base_metrics, &adapted_metrics);
    if adapted_metrics.values.get("overall_r2") <= base_metrics.values.get("overall_r2") {
        report += "The old weights were as good or better, so they are kept, with their total rescaled.\n";
        (bundle, manifest, adapted_metrics) = stage_rescaled(&base_network)?;
    }
    manifest.figures = vec![base_metrics, adapted_metrics];
    export::save_manifest(bundle.path(), &manifest)?;
    bundle.commit_files()?;
    std::io::stdout().write_all(report.as_bytes()).context("cannot write the comparison to standard output")?;
    tracing::info!("serve it with: skycensus serve --model {}", run.output_directory.display());
    Ok(())
}

fn is_same_path(left: &Path, right: &Path) -> bool {
    left.canonicalize().is_ok_and(|left| right.canonicalize().is_ok_and(|right| left == right))
}

/// Returns the training totals in ascending order, and the held-out units: every fourth, so both sets span the range.
fn split_totals(mut totals: Vec<UnitTotal>) -> Result<(Vec<UnitTotal>, Vec<LabelledArea>)> {
    ensure!(
        totals.len() >= MIN_TOTAL_COUNT,
        "adapting needs --municipalities and --totals for at least {MIN_TOTAL_COUNT} units with imagery over 95% of \
         their area, and there are {}",
        totals.len()
    );
    totals.sort_by(|left, right| left.population().total_cmp(&right.population()));
    let (mut training_totals, mut held_out_units) = (Vec::new(), Vec::new());
    for (rank, total) in totals.into_iter().enumerate() {
        if rank % 4 == 2 { held_out_units.push(total.unit) } else { training_totals.push(total) }
    }
    Ok((training_totals, held_out_units))
}

fn build_adapted_manifest(base_manifest: &Manifest) -> Manifest {
    let mut manifest = base_manifest.clone();
    manifest.name = format!("{}-adapted", base_manifest.name.trim_end_matches("-adapted"));
    // The narrow interval of the validated region was calibrated for the base weights.
    manifest.intervals = Intervals { validated: base_manifest.intervals.elsewhere, ..base_manifest.intervals };
    manifest.figures.clear();
    manifest.false_change = None;
    manifest.reduced.clear();
    let credit = "Adapted to the operator's own imagery and totals".to_owned();
    manifest.training_data.push(TrainingData { name: "The operator's region".to_owned(), credit });
    manifest
}

/// Sets `people_per_score` so that the estimates of `units` sum to their census total.
fn rescale_manifest(manifest: &mut Manifest, scorer: &Scorer, units: &[LabelledArea]) -> Result<()> {
    let comparisons = scorer.compare_areas(units)?;
    let population: f64 = comparisons.iter().map(|comparison| comparison.truth.population).sum();
    let score: f64 = comparisons.iter().map(|comparison| comparison.score).sum();
    ensure!(
        population > 0.0 && score > 0.0,
        "the totals ({population}) and the model's scores ({score}) must each sum to more than 0"
    );
    // Jobs are derived from population, so they take the same correction.
    for output in manifest.outputs.iter_mut().filter(|output| output.quantity == Quantity::Jobs) {
        output.scale *= (population / score / manifest.people_per_score) as f32;
    }
    manifest.people_per_score = population / score;
    Ok(())
}

/// `phase` is "before" or "after".
fn evaluate_held_out(phase: &str, scorer: &Scorer, units: &[LabelledArea]) -> Result<DatasetMetrics> {
    let mut values = compute_metrics(&scorer.compare_areas(units)?);
    values.retain(|name, _| ["units", "overall_r2", "unscaled_r2", "unscaled_total_ratio"].contains(&name.as_str()));
    Ok(DatasetMetrics { data: format!("Totals left out, {phase} adapting"), values })
}

fn format_comparison(before: &DatasetMetrics, after: &DatasetMetrics) -> String {
    let header = format!("{:<28}{:>10}{:>10}\n", "on the totals left out", "before", "after");
    let rows = before
        .values
        .iter()
        .map(|(name, value)| format!("{name:<28}{value:>10.3}{:>10.3}\n", after.values.get(name).unwrap_or(&f64::NAN)));
    std::iter::once(header).chain(rows).collect()
}
