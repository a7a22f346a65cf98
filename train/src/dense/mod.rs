//! The `dense` method: a small, fully convolutional network, trained on the census counts of small areas.
//!
//! ```text
//! scenes, chips -> patch -> crop -> augment -> batch -> network -> loss -> fit
//! ```

pub mod adapt;
mod augment;
mod batch;
mod chips;
mod crop;
mod fit;
mod jpeg;
mod layers;
mod loss;
mod network;
mod optimiser;
mod patch;
mod preprocess;
mod recipe;
mod scenes;

use anyhow::{Context, Result};
use burn::module::Module;
use skycensus::evaluate::calibrate::fit_inhabited_calibration;
use skycensus::model::{Manifest, Output, Quantity, Transform};

use self::batch::BatchSampler;
use self::network::Network;
use self::patch::{PatchDataset, TrainingPatch};
pub use self::recipe::Recipe;
use self::recipe::{Learn, SceneRecipe, Stage, convert_density_to_cell_count};
use crate::evaluate::open_sources;
use crate::finalize::{EvaluationPlan, EvaluationScene, HeldOutResults, finalize_bundle};
use crate::labels::{self, Split};
use crate::{Run, export};

pub fn train_model(run: &Run, recipe: &Recipe) -> Result<()> {
    recipe.validate_settings()?;
    // Read before training, so that an invalid path fails immediately.
    let sample = scenes::read_sample_window(run, recipe)?;

    let mut network = initialise_network(run, recipe)?;
    let (manifest, empty_threshold) = (build_manifest(recipe), convert_density_to_cell_count(recipe.empty_below));
    let forward = |network: &Network, pixels| network.forward(pixels, empty_threshold);
    let (mut stage_scenes, mut held_out_results) = (Vec::new(), HeldOutResults::default());
    for (stage_index, stage) in recipe.build_stages().iter().enumerate() {
        // Scenes that this stage adds have not been trained on yet, so they measure generalisation.
        let added_scenes = &stage.scenes[stage_scenes.len()..];
        if stage_index > 0 && added_scenes.iter().any(|scene| scene.labels.is_some()) {
            let snapshot_run = create_nested_run(run, &format!("before-{}", stage.name))?;
            export::write_bundle(&snapshot_run, &network, forward, &manifest, &sample)?;
            for scene in added_scenes {
                let scene = load_evaluation_scene(run, scene, true, "left out")?;
                held_out_results.samples.push(scene.collect_samples(run, &snapshot_run.output_directory)?);
                for mut metrics in scene.compute_metrics(run, &snapshot_run.output_directory)? {
                    metrics.data += &format!(", before {}", stage.name);
                    held_out_results.metrics.push(metrics);
                }
            }
        }
        stage_scenes.clone_from(&stage.scenes);
        network = fit::train_stage(run, stage, network, || build_sampler(run, recipe, stage))?;
    }

    let mut scenes = Vec::new();
    for scene in stage_scenes {
        let is_held_out = scene.share == 0.0;
        let unsplit_name = if is_held_out { "left out of training" } else { "trained on" };
        scenes.push(load_evaluation_scene(run, scene, is_held_out, unsplit_name)?);
    }
    // The scenes of fine-tuning stages have already contributed their samples to `held_out_results`.
    scenes[recipe.scenes.len()..].iter_mut().for_each(|scene| scene.calibration_areas.clear());
    let plan = EvaluationPlan {
        scenes,
        fit_calibration: fit_inhabited_calibration,
        held_out_results,
        reduction_scenes: Vec::new(),
    };
    finalize_bundle(run, &network, forward, manifest, &sample, plan)?;
    Ok(())
}

/// Returns a network with random weights, or with those of `start_from`.
fn initialise_network(run: &Run, recipe: &Recipe) -> Result<Network> {
    let device = run.device.clone().autodiff();
    device.seed(recipe.training.seed);
    let channel_count = recipe.model.input.channels.len();
    let network = Network::new(channel_count, &recipe.training.widths, recipe.select_optional_outputs(), &device);
    let Some(bundle_directory) = &recipe.start_from else { return Ok(network) };
    let weights_path = run.resolve_path(bundle_directory).join(export::WEIGHTS_FILE);
    network.try_load_file(&weights_path).with_context(|| {
        format!("cannot start from {}; its channels, widths and outputs must match the recipe", weights_path.display())
    })
}

/// Returns a copy of `run` whose output directory is `checkpoint/{name}`.
fn create_nested_run(run: &Run, name: &str) -> Result<Run> {
    let output_directory = run.output_directory.join("checkpoint").join(name);
    std::fs::create_dir_all(&output_directory)
        .with_context(|| format!("cannot create {}", output_directory.display()))?;
    Ok(Run {
        output_directory,
        data_directory: run.data_directory.clone(),
        device: run.device.clone(),
        recipe_text: run.recipe_text.clone(),
        ..*run
    })
}

fn build_manifest(recipe: &Recipe) -> Manifest {
    let optional_outputs = recipe.select_optional_outputs();
    let outputs = Quantity::AGES
        .into_iter()
        .chain(optional_outputs.jobs.then_some(Quantity::Jobs))
        .chain(optional_outputs.cloud.then_some(Quantity::Cloud))
        .map(|quantity| Output { quantity, transform: Transform::Identity, scale: recipe.compute_output_scale() });
    recipe.model.build_manifest(outputs.collect(), 1.0)
}

/// The datasets are `val`, `test`, and the units without a split, under `unsplit_name`. The calibration areas are the
/// units that are neither trained on nor in `test`.
fn load_evaluation_scene(
    run: &Run,
    scene: &SceneRecipe,
    is_held_out: bool,
    unsplit_name: &str,
) -> Result<EvaluationScene> {
    let mut units = scene.read_units(run)?;
    let coarse_units = labels::coarsen_mesh_cells(units.clone(), 8)?;
    let datasets =
        [(Some(Split::Val), "val"), (Some(Split::Test), "test"), (None, unsplit_name)].map(|(split, name)| {
            (
                format!("{}, {name}", scene.name),
                coarse_units.iter().filter(|unit| unit.split == split).cloned().collect(),
            )
        });
    units.retain(|unit| if is_held_out { unit.split != Some(Split::Test) } else { unit.split == Some(Split::Val) });
    // Jobs and population are split independently, so the `val` split of jobs contains trained-on population.
    let calibration_areas = if scene.learn == Learn::Jobs { Vec::new() } else { units };
    let sources = open_sources(run, &scene.imagery)?;
    Ok(EvaluationScene { sources, is_held_out, calibration_areas, datasets: datasets.into() })
}

fn build_sampler(run: &Run, recipe: &Recipe, stage: &Stage) -> Result<BatchSampler> {
    let mut datasets = Vec::new();
    let mut add_dataset = |name: &str, share: f64, load_patches: &dyn Fn() -> Result<Vec<TrainingPatch>>| {
        if share > 0.0 {
            let dataset =
                load_patches().and_then(PatchDataset::new).with_context(|| format!("cannot train on {name}"))?;
            tracing::info!("{name}: loaded {} crop anchors", dataset.anchor_count());
            datasets.push((dataset, share));
        }
        anyhow::Ok(())
    };
    for scene in &stage.scenes {
        add_dataset(&scene.name, scene.share, &|| scenes::load_patches(run, recipe, scene))?;
    }
    for source in &stage.chips {
        add_dataset(&source.name, source.share, &|| chips::load_patches(run, recipe, source))?;
    }
    BatchSampler::new(datasets, stage)
}
