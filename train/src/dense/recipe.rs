//! The keys of a `dense` recipe. docs/training.md describes each one.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use skycensus::geo::LonLatBox;
use skycensus::imagery::{Channel, ValueKind};

use super::augment::Augmentation;
use super::loss::Loss;
use super::network::{CELL_PIXELS, MAX_STRIDE, OptionalOutputs, get_receptive_radius};
use crate::Run;
use crate::evaluate::ImagerySpecs;
use crate::export::ModelCard;
use crate::labels::{self, LabelledArea};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// A bundle directory with the initial weights. Without it, they are random.
    pub start_from: Option<PathBuf>,
    /// A soft threshold in people per km²: cells far below it are exported as empty.
    #[serde(default)]
    pub empty_below: f32,
    pub model: ModelCard,
    pub training: Training,
    pub loss: Loss,
    #[serde(default)]
    pub augmentation: Augmentation,
    pub scenes: Vec<SceneRecipe>,
    #[serde(default)]
    pub chips: Vec<ChipsRecipe>,
    #[serde(default)]
    pub finish: Vec<Finish>,
}

/// A fine-tuning stage. A network converges faster under mild augmentation, and can be made robust afterwards.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Finish {
    pub steps: usize,
    pub crops: usize,
    pub crop_pixels: usize,
    pub learning_rate: f64,
    pub loss: Loss,
    #[serde(default)]
    pub augmentation: Augmentation,
    /// Added to the training data from this stage on. The network is first evaluated on them as held-out data.
    #[serde(default)]
    pub scenes: Vec<SceneRecipe>,
    #[serde(default)]
    pub chips: Vec<ChipsRecipe>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Training {
    /// The channel counts of the network's three or four levels.
    pub widths: Vec<usize>,
    pub steps: usize,
    /// The number of crops in a batch. With a consistency loss, each has two augmented views.
    pub crops: usize,
    pub crop_pixels: usize,
    /// The margin of a crop, which is excluded from the loss.
    pub rim_pixels: usize,
    pub learning_rate: f64,
    pub weight_decay: f32,
    pub seed: u64,
    /// Whether the hidden layers are trained in bfloat16, on back ends where that is faster.
    #[serde(default)]
    pub half_precision: bool,
}

/// Imagery, and census counts for areas that it covers.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SceneRecipe {
    pub name: String,
    pub imagery: ImagerySpecs,
    /// Without `labels`, only the `empty` boxes are trained on.
    pub labels: Option<PathBuf>,
    /// GeoJSON for a `labels` table whose rows have a `code`.
    pub shapes: Option<PathBuf>,
    /// The relative sampling weight. With 0, the scene is only evaluated.
    pub share: f64,
    #[serde(default)]
    pub learn: Learn,
    /// Uninhabited boxes that `labels` does not list, such as open sea.
    #[serde(default)]
    pub empty: Vec<LonLatBox>,
    /// Boxes that contain all unmasked cloud in the imagery.
    #[serde(default)]
    pub cloudy: Vec<LonLatBox>,
}

/// Which counts of a scene's labels are trained on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Learn {
    #[default]
    People,
    PeopleAndAges,
    Jobs,
}

impl SceneRecipe {
    pub fn read_units(&self, run: &Run) -> Result<Vec<LabelledArea>> {
        let Some(labels_path) = self.labels.as_ref().map(|labels| run.resolve_path(labels)) else {
            return Ok(Vec::new());
        };
        Ok(match &self.shapes {
            Some(shapes) => labels::read_labels_with_geometry(&labels_path, &run.resolve_path(shapes)),
            None => labels::read_labels(&labels_path),
        }?)
    }
}

/// Small square images with one count each.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChipsRecipe {
    pub name: String,
    /// A `.tar.gz` of the images.
    pub archive: PathBuf,
    /// A CSV table of `file`, `longitude`, `latitude` and `population`.
    pub labels: PathBuf,
    pub side_m: f64,
    pub share: f64,
}

/// One learning-rate schedule, with its own checkpoint.
#[derive(Clone)]
pub struct Stage<'a> {
    pub name: String,
    pub training: Training,
    pub loss: Loss,
    pub augmentation: Augmentation,
    pub scenes: Vec<&'a SceneRecipe>,
    pub chips: Vec<&'a ChipsRecipe>,
    /// See [`Recipe::compute_output_scale`].
    pub output_scale: f32,
    /// Every setting that affects the weights at the end of this stage. It excludes the model card, which can change
    /// without retraining.
    pub settings: String,
}

impl Stage<'_> {
    fn validate_settings(&self) -> Result<()> {
        let Training { ref widths, steps, crops, crop_pixels, rim_pixels, .. } = self.training;
        ensure!(
            crop_pixels.is_multiple_of(MAX_STRIDE) && crop_pixels <= 1024,
            "crop_pixels is {crop_pixels}, but must be a multiple of {MAX_STRIDE}, up to 1024"
        );
        ensure!(
            rim_pixels.is_multiple_of(CELL_PIXELS) && 2 * rim_pixels < crop_pixels,
            "rim_pixels is {rim_pixels}, but must be a multiple of {CELL_PIXELS}, below half of crop_pixels"
        );
        ensure!(
            !widths.contains(&0) && steps > 0 && crops > 0,
            "widths ({widths:?}), steps ({steps}) and crops ({crops}) must be above 0"
        );
        ensure!((3..=4).contains(&widths.len()), "widths is {widths:?}, but must list three or four levels");
        ensure!(self.loss.cushion > 0.0, "loss.cushion is {}, but must be above 0", self.loss.cushion);
        for probability in self.augmentation.list_probabilities() {
            ensure!((0.0..=1.0).contains(&probability), "augmentation: probability {probability} is not from 0 to 1");
        }
        ensure!(
            self.scenes.iter().any(|scene| scene.share > 0.0)
                && self.scenes.iter().all(|scene| scene.share >= 0.0)
                && self.chips.iter().all(|chips| chips.share >= 0.0),
            "no share may be negative, and at least one scene's share must be above 0"
        );
        Ok(())
    }
}

/// Converts people per km² to the network's output unit: people per 120 m cell, whatever the real cell size.
pub fn convert_density_to_cell_count(density_km2: f32) -> f32 {
    density_km2 * 0.12 * 0.12
}

impl Recipe {
    /// Rejects settings that would otherwise fail only after training, or silently give wrong results.
    pub fn validate_settings(&self) -> Result<()> {
        let ModelCard { input, grid, .. } = &self.model;
        skycensus::geo::Grid::new(*grid)?;
        let (cell_pixels, block_pixels, halo_pixels) = (grid.cell_pixels, grid.block_pixels, grid.halo_pixels);
        ensure!(cell_pixels == CELL_PIXELS, "model.grid.cell_pixels is {cell_pixels}, but must be {CELL_PIXELS}");
        let radius = get_receptive_radius(&self.training.widths);
        ensure!(
            halo_pixels >= radius,
            "model.grid.halo_pixels is {halo_pixels}, but must be at least {radius}, the receptive field's radius"
        );
        ensure!(
            block_pixels.is_multiple_of(MAX_STRIDE) && halo_pixels.is_multiple_of(MAX_STRIDE),
            "model.grid: block_pixels ({block_pixels}) and halo_pixels ({halo_pixels}) must be multiples of {MAX_STRIDE}"
        );
        ensure!(
            !input.channels.is_empty()
                && input.channels.len().is_multiple_of(3)
                && input.channels.iter().all(|channel| matches!(channel, Channel::Band { .. }))
                && input.layers.iter().all(|layer| layer.values != ValueKind::Radiance),
            "model.input: the dense method takes `band` channels of RGB images or reflectance, in groups of three"
        );

        self.build_stages().iter().try_for_each(|stage| stage.validate_settings().context(stage.name.clone()))
    }

    /// Enables each output for which a training scene has labels.
    pub fn select_optional_outputs(&self) -> OptionalOutputs {
        let mut training_scenes = self.scenes.iter().filter(|scene| scene.share > 0.0);
        OptionalOutputs {
            jobs: training_scenes.clone().any(|scene| scene.learn == Learn::Jobs),
            cloud: training_scenes.any(|scene| !scene.cloudy.is_empty()),
        }
    }

    /// The factor from the network's output, which is scaled for 120 m cells, to counts in the grid's cells.
    pub fn compute_output_scale(&self) -> f32 {
        (self.model.grid.pixel_m as f32 / 30.0).powi(2)
    }

    /// Returns the main stage, then the fine-tuning stages.
    pub fn build_stages(&self) -> Vec<Stage<'_>> {
        let Self { start_from, model, training, loss, augmentation, scenes, chips, finish, .. } = self;
        let main_stage = Stage {
            name: "training".into(),
            training: training.clone(),
            loss: *loss,
            augmentation: *augmentation,
            scenes: scenes.iter().collect(),
            chips: chips.iter().collect(),
            output_scale: self.compute_output_scale(),
            settings: format!(
                "{:?}",
                (start_from, &model.input, model.grid.pixel_m, training, loss, augmentation, scenes, chips)
            ),
        };
        let mut stages = vec![main_stage];
        for (previous_index, finish) in finish.iter().enumerate() {
            let Finish { steps, crops, crop_pixels, learning_rate, loss, augmentation, .. } = *finish;
            let name = format!("finish-{}", previous_index + 1);
            let mut stage = Stage { name, loss, augmentation, ..stages[previous_index].clone() };
            let seed = stage.training.seed + 1;
            stage.training = Training { steps, crops, crop_pixels, learning_rate, seed, ..stage.training };
            stage.scenes.extend(&finish.scenes);
            stage.chips.extend(&finish.chips);
            stage.settings += &format!(" {finish:?}");
            stages.push(stage);
        }
        stages
    }
}
