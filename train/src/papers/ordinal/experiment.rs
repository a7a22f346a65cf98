//! Runs both training steps for population and for jobs, with the paper's ablations and baselines.

use std::path::Path;

use anyhow::{Context, Result};
use burn::module::Module;
use skycensus::imagery::Scene;

use super::adjustment::{self, LossTerms, RankedDistricts};
use super::baseline::fit_ridge_baseline;
use super::dataset::{Dataset, District, SQUARE_SIDE_TILES};
use super::features::{FeatureCache, TileScores, read_tile_images};
use super::network::{self, Network, ScoreHead, Trunk};
use super::recipe::Recipe;
use super::{evaluation, ordinal_regression};
use crate::labels::Split;
use crate::papers::census::MeshCensus;
use crate::papers::resnet::Depth;
use crate::papers::training_loop::{Schedule, TrainedModel};
use crate::run::Run;

/// One row of the paper's results table.
pub struct ModelVariant {
    pub name: String,
    pub population_scores: TileScores,
    pub job_scores: Option<TileScores>,
    pub has_error_map: bool,
}

impl ModelVariant {
    /// `scores` has one entry per target: population, then optionally jobs.
    fn new(name: &str, scores: Vec<TileScores>, has_error_map: bool) -> Self {
        let mut scores = scores.into_iter();
        let (population_scores, job_scores) = (scores.next().unwrap_or_default(), scores.next());
        Self { name: name.to_owned(), population_scores, job_scores, has_error_map }
    }
}

pub struct ExperimentResults {
    /// The model to export. Its outputs are population, then jobs if the recipe has them.
    pub network: Network,
    /// For each output of `network`, the factor that converts a score to a count.
    pub counts_per_score: Vec<f64>,
    pub variants: Vec<ModelVariant>,
    pub step_1_losses: Vec<f32>,
    pub step_2_losses: Vec<(&'static str, Vec<f32>)>,
}

/// A quantity that step 2 is trained on: population or jobs.
struct Target<'a> {
    name: &'static str,
    schedule: &'a Schedule,
    districts: Vec<District>,
    ranked_districts: RankedDistricts,
}

impl Target<'_> {
    fn compute_count_per_score(&self, scores: &TileScores) -> f64 {
        let score_sum: f64 =
            self.districts.iter().map(|district| evaluation::sum_scores(&district.tiles, scores)).sum();
        self.districts.iter().map(|district| district.total).sum::<f64>() / score_sum
    }
}

/// Also removes the tiles without imagery from `dataset`.
pub fn run_experiment(
    run: &Run,
    recipe: &Recipe,
    soft_labels_path: &Path,
    scene: &Scene,
    census: &MeshCensus,
    dataset: &mut Dataset,
) -> Result<ExperimentResults> {
    run.device.seed(recipe.seed);
    let resnet = recipe.weights.load_backbone(Depth::Eighteen, &run.data_directory, &run.device)?;
    let pretrained = network::split_backbone(resnet.specialise_for_input(recipe.tile_pixels()), &run.device);
    let TrainedModel { model: (trunk, f0_head), history } =
        run_step_1(run, recipe, soft_labels_path, scene, census, pretrained.valid())?;

    let tiles = dataset.collect_tiles();
    tracing::info!("running the frozen stages on {} tiles", tiles.len());
    let feature_cache = FeatureCache::new(run, scene, &tiles, recipe.tile_pixels(), &trunk)?;
    dataset.retain_tiles(|tile| feature_cache.contains_tile(tile));
    let f0_scores = feature_cache.compute_scores(&f0_head)?;
    let targets = build_targets(recipe, dataset, &feature_cache, &f0_scores)?;

    let uniform_scores = f0_scores.keys().map(|&tile| (tile, 1.0)).collect();
    let mut variants = vec![ModelVariant::new("Spread by area", vec![uniform_scores; targets.len()], false)];
    if recipe.comparisons.frozen_features {
        let scores = fit_imagenet_baseline(run, recipe, scene, dataset, &pretrained, &targets)?;
        variants.push(ModelVariant::new("Frozen ResNet-18 features", scores, true));
    }
    variants.push(ModelVariant::new("f0", vec![f0_scores; targets.len()], true));

    let run_step_2 = |terms: LossTerms,
                      targets: &[Target]|
     -> Result<(Vec<TrainedModel<ScoreHead>>, Vec<TileScores>)> {
        let train_target = |Target { name, schedule, ranked_districts, .. }: &Target| {
            let stage = format!("step-2-{name}-{}", terms.to_stage_suffix());
            let head = adjustment::train_head(run, &stage, schedule, recipe.seed, &f0_head, ranked_districts, terms)?;
            feature_cache.compute_scores(&head.model).map(|scores| (head, scores))
        };
        targets.iter().map(train_target).collect()
    };
    for (terms, includes_jobs) in recipe.list_ablations() {
        let (_, scores) = run_step_2(terms, if includes_jobs { &targets } else { &targets[..1] })?;
        variants.push(ModelVariant::new(&terms.to_string(), scores, false));
    }
    let exported_terms = recipe.step_2.to_loss_terms();
    let (heads, scores) = run_step_2(exported_terms, &targets)?;
    let counts_per_score =
        targets.iter().zip(&scores).map(|(target, scores)| target.compute_count_per_score(scores)).collect();
    variants.push(ModelVariant::new(&format!("{exported_terms} (this bundle)"), scores, true));

    let (step_2_losses, tops) =
        targets.iter().zip(heads).map(|(target, head)| ((target.name, head.history.training), head.model)).unzip();
    let network = Network { trunk, tops };
    Ok(ExperimentResults { network, counts_per_score, variants, step_1_losses: history.training, step_2_losses })
}

fn run_step_1(
    run: &Run,
    recipe: &Recipe,
    soft_labels_path: &Path,
    scene: &Scene,
    census: &MeshCensus,
    initial_model: (Trunk, ScoreHead),
) -> Result<TrainedModel<(Trunk, ScoreHead)>> {
    let mut labels = ordinal_regression::read_soft_labels(soft_labels_path)?;
    labels.retain(|tile, _| {
        census.splits.get(&tile.to_square(SQUARE_SIDE_TILES)).is_none_or(|&split| split == Split::Train)
    });
    let tiles: Vec<_> = labels.keys().copied().collect();
    let images = read_tile_images(scene, &tiles, recipe.tile_pixels())?;
    let examples: Vec<_> = images.into_iter().map(|(tile, image)| (image, labels[&tile])).collect();
    tracing::info!("step 1 has {} labelled tiles with imagery, outside the held-out squares", examples.len());
    ordinal_regression::train_f0(run, &recipe.step_1.schedule, recipe.seed, initial_model, &examples)
}

fn build_targets<'a>(
    recipe: &'a Recipe,
    dataset: &Dataset,
    feature_cache: &FeatureCache,
    f0_scores: &TileScores,
) -> Result<Vec<Target<'a>>> {
    let settings = &recipe.step_2;
    let (part_side, min_part_count) = (settings.part_tiles.get().into(), settings.top_count.get());
    let population = ("population", &settings.population, dataset.build_population_districts(settings.districts));
    let jobs = settings.jobs.as_ref().map(|schedule| ("jobs", schedule, dataset.build_job_districts()));
    let build_target = |(name, schedule, districts): (_, _, Vec<District>)| {
        let ranked_districts = RankedDistricts::new(&districts, feature_cache, f0_scores, part_side, min_part_count)
            .with_context(|| format!("cannot train on {name}"))?;
        tracing::info!("step 2 can use {} of {} districts for {name}", ranked_districts.len(), districts.len());
        Ok(Target { name, schedule, districts, ranked_districts })
    };
    std::iter::once(population).chain(jobs).map(build_target).collect()
}

fn fit_imagenet_baseline(
    run: &Run,
    recipe: &Recipe,
    scene: &Scene,
    dataset: &Dataset,
    (trunk, head): &(Trunk, ScoreHead),
    targets: &[Target],
) -> Result<Vec<TileScores>> {
    tracing::info!("fitting the baseline on frozen ImageNet features");
    let embeddings = FeatureCache::new(run, scene, &dataset.collect_tiles(), recipe.tile_pixels(), trunk)?
        .map_features(|features| head.compute_embeddings(features))?;
    let population_r2 = |scores: &TileScores| evaluation::compute_grid_metrics(dataset, Split::Val, scores).overall_r2;
    let jobs_r2 = |scores: &TileScores| evaluation::compute_jobs_r2(dataset, Split::Val, scores);
    let metrics: [&dyn Fn(&TileScores) -> f64; 2] = [&population_r2, &jobs_r2];
    Ok(targets
        .iter()
        .zip(metrics)
        .map(|(target, metric)| fit_ridge_baseline(&embeddings, &target.districts, metric))
        .collect())
}
