//! The training loop of both papers: Adam over shuffled batches, keeping the epoch with the lowest validation loss.

use std::f64::consts::PI;
use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use burn::module::{Module, Param};
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::{Device, Tensor, TensorData};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use serde::Deserialize;

use crate::checkpoint::Checkpoint;
use crate::progress::Progress;
use crate::run::Run;

/// PyTorch's default, which both papers used. Burn's default would dominate the small gradients of the ratio losses.
const ADAM_EPSILON: f32 = 1e-8;
/// Separates the step count from the recipe text in a checkpoint's settings.
const SETTINGS_SEPARATOR: &str = " steps of ";

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    #[serde(rename = "epochs")]
    pub epoch_count: NonZeroUsize,
    #[serde(rename = "batch")]
    pub batch_size: NonZeroUsize,
    pub learning_rate: f64,
    /// Anneals the learning rate to 0 along a cosine, which a short schedule needs. The papers keep it constant.
    #[serde(default, rename = "decay")]
    pub cosine_decay: bool,
}

impl Schedule {
    fn compute_learning_rate(&self, completed_fraction: f64) -> f64 {
        self.learning_rate * if self.cosine_decay { (1.0 + (PI * completed_fraction).cos()) / 2.0 } else { 1.0 }
    }
}

/// The training examples and loss function for a model `M`.
pub trait Objective<M> {
    fn example_count(&self) -> usize;

    /// Computes the loss of the examples at `indices`, with autodiff enabled.
    fn compute_loss(&self, model: &M, indices: &[usize], rng: &mut StdRng) -> Tensor<1>;

    /// Computes the loss that selects the best epoch. If it is `None`, the last epoch is kept.
    fn compute_validation_loss(&self, _model: &M) -> Option<f32> {
        None
    }
}

pub struct TrainedModel<M> {
    pub model: M,
    pub history: LossHistory,
}

/// The losses of each epoch. `validation` is NaN if the objective has no validation loss.
#[derive(Clone, Debug, Default)]
pub struct LossHistory {
    pub training: Vec<f32>,
    pub validation: Vec<f32>,
}

impl LossHistory {
    /// Returns the index of the last epoch with the minimum validation loss, or of the last epoch if all are NaN.
    pub fn find_best_epoch(&self) -> usize {
        let min_loss = self.validation.iter().copied().fold(f32::NAN, f32::min);
        self.validation.iter().rposition(|&loss| loss == min_loss || min_loss.is_nan()).unwrap_or(0)
    }

    fn to_param(&self, epoch_count: usize, device: &Device) -> Param<Tensor<2>> {
        let mut values = vec![0.0; 2 * epoch_count];
        values[..self.training.len()].copy_from_slice(&self.training);
        values[epoch_count..][..self.validation.len()].copy_from_slice(&self.validation);
        Param::from_data(TensorData::new(values, [2, epoch_count]), device)
    }

    fn from_param(param: &Param<Tensor<2>>, completed_epochs: usize) -> Result<Self> {
        let values = param.val().try_into_vec_as::<f32>()?;
        let (training, validation) = values.split_at(values.len() / 2);
        Ok(Self {
            training: training[..completed_epochs].to_vec(),
            validation: validation[..completed_epochs].to_vec(),
        })
    }
}

/// Trains `model`, which is passed and returned with autodiff disabled. `stage` names the log lines and the checkpoint.
pub fn fit_model<M: Module>(
    run: &Run,
    stage: &str,
    schedule: &Schedule,
    seed: u64,
    model: M,
    objective: &impl Objective<M>,
) -> Result<TrainedModel<M>> {
    let (example_count, batch_size) = (objective.example_count(), schedule.batch_size.get());
    ensure!(example_count > 0, "{stage}: there are no training examples");
    let batch_count = run.limit_count(example_count.div_ceil(batch_size));
    let epoch_count = run.limit_count(schedule.epoch_count.get() * batch_count).div_ceil(batch_count);
    let step_count = epoch_count * batch_count;

    let mut checkpoint = Checkpoint::new(run, stage, format!("{step_count}{SETTINGS_SEPARATOR}{}", run.recipe_text))
        .with_settings_comparator(|saved, current| parse_settings(saved) == parse_settings(current));
    let initial_state = (model.valid().train(), model, LossHistory::default().to_param(epoch_count, &run.device));
    let optimiser = AdamConfig::new().with_epsilon(ADAM_EPSILON).init();
    let ((mut model, mut best_model, history), mut optimiser, completed_steps) =
        checkpoint.restore_state(initial_state, optimiser)?;
    let mut history = LossHistory::from_param(&history, completed_steps / batch_count)?;
    let mut progress = Progress::new(stage, completed_steps, step_count);

    for epoch in completed_steps / batch_count..epoch_count {
        // Seeding each epoch makes a resumed run draw the same random numbers as an uninterrupted one.
        let epoch_seed = seed.wrapping_mul(1_000_003).wrapping_add(epoch as u64);
        run.device.seed(epoch_seed);
        let mut rng = StdRng::seed_from_u64(epoch_seed);
        let mut indices: Vec<_> = (0..example_count).collect();
        indices.shuffle(&mut rng);

        let mut mean_loss = 0.0;
        for (batch_index, batch) in indices.chunks(batch_size).take(batch_count).enumerate() {
            let loss = objective.compute_loss(&model, batch, &mut rng);
            let loss_value = loss.clone().into_scalar::<f32>();
            progress.record_step(loss_value)?;
            mean_loss += loss_value / batch_count as f32;
            let gradients = GradientsParams::from_grads(loss.backward(), &model);
            let completed_fraction = (epoch * batch_count + batch_index) as f64 / step_count as f64;
            model = optimiser.step(schedule.compute_learning_rate(completed_fraction), model, gradients);
        }

        let inference_model = model.valid();
        history.training.push(mean_loss);
        history.validation.push(objective.compute_validation_loss(&inference_model).unwrap_or(f32::NAN));
        if history.find_best_epoch() == epoch {
            best_model = inference_model;
        }
        if checkpoint.is_due() || epoch + 1 == epoch_count {
            let state = (model.valid(), best_model.clone(), history.to_param(epoch_count, &run.device));
            checkpoint.save_state(&state, &optimiser, (epoch + 1) * batch_count)?;
        }
    }
    Ok(TrainedModel { model: best_model, history })
}

/// Returns the step count and the parsed recipe, so that editing a recipe's comments does not invalidate a checkpoint.
fn parse_settings(settings: &str) -> Option<(&str, toml::Table)> {
    let (step_count, recipe_text) = settings.split_once(SETTINGS_SEPARATOR)?;
    Some((step_count, recipe_text.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use tempfile::TempDir;

    use super::*;

    type ScalarModel = Param<Tensor<1>>;

    /// Training moves a scalar from 0 towards 100, by about 1 per step. The validation loss is lowest at 3.
    struct OverfittingObjective {
        step: Cell<usize>,
        /// The step, from 1, whose loss is NaN.
        nan_step: Option<usize>,
    }

    impl Objective<ScalarModel> for OverfittingObjective {
        fn example_count(&self) -> usize {
            1
        }

        fn compute_loss(&self, model: &ScalarModel, _: &[usize], _: &mut StdRng) -> Tensor<1> {
            self.step.set(self.step.get() + 1);
            (model.val() - if Some(self.step.get()) == self.nan_step { f32::NAN } else { 100.0 }).abs()
        }

        fn compute_validation_loss(&self, model: &ScalarModel) -> Option<f32> {
            Some((model.val().into_scalar::<f32>() - 3.0).abs())
        }
    }

    fn fit_scalar(
        directory: &TempDir,
        recipe_text: &str,
        nan_step: Option<usize>,
    ) -> Result<TrainedModel<ScalarModel>> {
        let run = Run {
            data_directory: directory.path().into(),
            output_directory: directory.path().into(),
            device: Device::flex(),
            max_steps: None,
            recipe_text: recipe_text.to_owned(),
        };
        let schedule = toml::from_str("epochs = 6\nbatch = 1\nlearning_rate = 1.0").unwrap();
        let objective = OverfittingObjective { step: Cell::new(0), nan_step };
        fit_model(&run, "test", &schedule, 1, Param::from_data([0.0f32], &run.device), &objective)
    }

    #[test]
    fn best_validation_epoch_is_kept_across_restart() {
        let directory = tempfile::tempdir().unwrap();
        // The second run fails if it executes any step.
        for nan_step in [None, Some(1)] {
            let TrainedModel { model, history } = fit_scalar(&directory, "", nan_step).unwrap();
            assert_eq!((history.training.len(), history.find_best_epoch()), (6, 2));
            assert!((model.val().into_scalar::<f32>() - 3.0).abs() < 1e-3);
        }
    }

    #[test]
    fn checkpoint_depends_on_recipe_values_but_not_comments() {
        let directory = tempfile::tempdir().unwrap();
        fit_scalar(&directory, "# old comment\nseed = 1", None).unwrap();
        fit_scalar(&directory, "# new comment\nseed = 1", Some(1)).unwrap();
        let error = fit_scalar(&directory, "# old comment\nseed = 2", None).err().unwrap();
        assert!(error.to_string().contains("other settings"), "{error}");
    }

    #[test]
    fn nan_loss_stops_training() {
        assert!(fit_scalar(&tempfile::tempdir().unwrap(), "", Some(2)).is_err());
    }

    #[test]
    fn last_epoch_is_best_without_validation_loss() {
        assert_eq!(LossHistory { training: vec![1.0, 2.0, 3.0], validation: vec![f32::NAN; 3] }.find_best_epoch(), 2);
    }
}
