//! The `multihead` method: predicts three age groups per mesh square, with a ResNet-50 that has several stems.
//!
//! ```text
//! census -> dataset (aligned and shifted squares, cached frozen features) -> training -> finalize -> report
//! ```

mod dataset;
mod loss;
mod network;
mod recipe;
mod report;
mod training;

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand::rngs::StdRng;
use skycensus::imagery::{Scene, Sources};
use skycensus::model::{Output, Quantity, Transform};

use self::dataset::ExampleSpec;
use self::network::Network;
use self::recipe::CensusSpec;
pub use self::recipe::Recipe;
use super::census::MeshCensus;
use super::evaluation_plan::{CensusScene, build_evaluation_plan};
use super::preprocessing::PlanarImage;
use super::resnet::Depth;
use super::training_loop::TrainedModel;
use super::{mesh, summary};
use crate::evaluate::{Scorer, open_sources};
use crate::finalize::finalize_bundle;
use crate::labels::Split;
use crate::run::Run;

/// The labels and open imagery of one of the recipe's `censuses`.
struct CensusYear {
    census: MeshCensus,
    sources: Sources,
    scene: Scene,
    example_specs: Vec<ExampleSpec>,
}

pub fn train_model(run: &Run, recipe: &Recipe) -> Result<()> {
    recipe.validate_settings()?;
    let (square_side, side_pixels) = (mesh::compute_square_side(&recipe.model.grid)?, recipe.model.grid.block_pixels);
    let years = open_years(run, recipe, square_side)?;
    let sample = PlanarImage::read_first_valid(&years[0].scene, years[0].census.splits.keys().copied(), side_pixels)?;
    // Opened before training, so that an invalid path fails early.
    let map_sources = recipe.map.as_ref().map(|map| open_sources(run, &map.imagery)).transpose()?;

    run.device.seed(recipe.seed);
    let resnet = recipe.weights.load_backbone(Depth::Fifty, &run.data_directory, &run.device)?;
    let output_bias = compute_mean_labels(&years)?;
    let network = Network::new(resnet, &recipe.stems, recipe.frozen_stages, recipe.dropout, output_bias, &run.device);
    let mut examples = Vec::new();
    for year in &years {
        examples.extend(dataset::load_examples(run, &year.example_specs, &year.scene, side_pixels, &network)?);
    }
    let TrainedModel { model: network, history } =
        training::train_network(run, &recipe.schedule, recipe.seed, network, &examples)?;

    let outputs = Quantity::AGES.map(|quantity| Output { quantity, transform: Transform::Pow10, scale: 1.0 });
    let manifest = recipe.model.build_manifest(outputs.into(), 1.0);
    let scenes: Vec<_> = std::iter::zip(&recipe.censuses, &years)
        .map(|(spec, year)| CensusScene { name: &spec.name, sources: &year.sources, census: &year.census })
        .collect();
    let plan = build_evaluation_plan(run, square_side, &scenes);
    let manifest = finalize_bundle(run, &network, Network::forward, manifest, sample.values(), plan)?;

    let mut html_report = summary::create_report(run, &manifest);
    report::add_training_results(&mut html_report, &network, &examples, &history)?;
    if let Some((map, sources)) = recipe.map.as_ref().zip(map_sources) {
        let scorer = Scorer::new(&run.output_directory, sources)?;
        report::add_age_share_maps(&mut html_report, run, map.year, &scorer, &years[0].census, square_side)?;
    }
    summary::finish_report(html_report, run, &manifest)
}

fn open_years(run: &Run, recipe: &Recipe, square_side: i32) -> Result<Vec<CensusYear>> {
    let paths: Vec<_> = recipe.censuses.iter().map(|spec| run.resolve_path(&spec.labels)).collect();
    let censuses = MeshCensus::read_files(&paths, &recipe.model.grid, square_side, recipe.seed)?;
    let mut rng = StdRng::seed_from_u64(recipe.seed);
    let open_year = |(spec, census): (&CensusSpec, MeshCensus)| {
        let sources = open_sources(run, &spec.imagery)?;
        let scene = Scene::new(&recipe.model.input, &sources)?;
        let example_specs = dataset::plan_examples(run, &census, recipe.shifted_squares, &mut rng)?;
        Ok(CensusYear { census, sources, scene, example_specs })
    };
    recipe.censuses.iter().zip(censuses).map(open_year).collect()
}

/// Computes the mean log count of each age group over the training squares.
fn compute_mean_labels(years: &[CensusYear]) -> Result<[f32; 3]> {
    let specs: Vec<_> =
        years.iter().flat_map(|year| &year.example_specs).filter(|spec| spec.split == Split::Train).collect();
    ensure!(!specs.is_empty(), "the labels have no squares in the `train` split");
    let sum_labels = |group: usize| specs.iter().map(|spec| loss::to_log_count(spec.age_counts[group])).sum::<f32>();
    Ok([0, 1, 2].map(|group| sum_labels(group) / specs.len() as f32))
}
