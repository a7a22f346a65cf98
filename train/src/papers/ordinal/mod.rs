//! The `ordinal` method: predicts a score per 1 km tile, trained on soft labels and then on district totals.
//!
//! ```text
//! ordinal_regression (f0) -> features (frozen trunk) -> adjustment (L_intra, L_inter) -> finalize -> report
//! ```

mod adjustment;
mod baseline;
mod dataset;
mod evaluation;
mod experiment;
mod features;
pub(crate) mod loss;
mod network;
mod ordinal_regression;
mod recipe;
mod report;
mod ridge;

use std::path::Path;

use anyhow::Result;
use skycensus::geo::Grid;
use skycensus::imagery::Scene;
use skycensus::model::{Output, Quantity, Transform};

use self::dataset::{Dataset, SQUARE_SIDE_TILES};
use self::experiment::run_experiment;
use self::network::Network;
pub use self::recipe::Recipe;
use super::census::MeshCensus;
use super::evaluation_plan::{CensusScene, build_evaluation_plan};
use super::preprocessing::PlanarImage;
use super::summary;
use crate::evaluate::open_sources;
use crate::finalize::finalize_bundle;
use crate::labels;
use crate::run::Run;

/// `step_1.labels` is resolved against the directory of `recipe_path`.
pub fn train_model(run: &Run, recipe: &Recipe, recipe_path: &Path) -> Result<()> {
    recipe.validate_settings()?;
    let sources = open_sources(run, &recipe.imagery)?;
    let scene = Scene::new(&recipe.model.input, &sources)?;
    let census_paths = [run.resolve_path(&recipe.census)];
    let census = MeshCensus::read_files(&census_paths, &recipe.model.grid, SQUARE_SIDE_TILES, recipe.seed)?.remove(0);
    let municipalities = match &recipe.municipalities {
        Some(files) => {
            labels::read_labels_with_geometry(&run.resolve_path(&files.table), &run.resolve_path(&files.shapes))?
        }
        None => Vec::new(),
    };
    let mut dataset = Dataset::new(run, &census, &municipalities, &Grid::new(recipe.model.grid)?)?;
    let squares = census.tiles.keys().map(|tile| tile.to_square(1));
    let sample = PlanarImage::read_first_valid(&scene, squares, recipe.tile_pixels())?;

    let soft_labels_path = recipe_path.with_file_name("").join(&recipe.step_1.labels);
    let results = run_experiment(run, recipe, &soft_labels_path, &scene, &census, &mut dataset)?;

    // The score is served as the paper defines it, and jobs as a count.
    let build_output = |quantity, scale: f64| Output { quantity, transform: Transform::Identity, scale: scale as f32 };
    let jobs_output = results.counts_per_score.get(1).map(|&scale| build_output(Quantity::Jobs, scale));
    let outputs = [build_output(Quantity::Score, 1.0)].into_iter().chain(jobs_output).collect();
    let manifest = recipe.model.build_manifest(outputs, results.counts_per_score[0]);
    let network = results.network.to_exportable(recipe.tile_pixels());
    let plan = build_evaluation_plan(run, 1, &[CensusScene { name: "1 km tiles", sources: &sources, census: &census }]);
    let manifest = finalize_bundle(run, &network, Network::forward, manifest, sample.values(), plan)?;

    let mut html_report = summary::create_report(run, &manifest);
    report::add_results(&mut html_report, &dataset, &results)?;
    summary::finish_report(html_report, run, &manifest)
}
