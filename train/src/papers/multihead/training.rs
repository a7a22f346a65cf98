//! Trains the network on the log counts of squares, and runs it on cached features.

use anyhow::{Result, ensure};
use burn::tensor::{Tensor, TensorData};
use rand::rngs::StdRng;

use super::dataset::Example;
use super::loss::{compute_rmse, to_log_count};
use super::network::Network;
use crate::labels::Split;
use crate::papers::training_loop::{Objective, Schedule, TrainedModel, fit_model};
use crate::run::Run;

const INFERENCE_BATCH_SIZE: usize = 16;

pub fn train_network(
    run: &Run,
    schedule: &Schedule,
    seed: u64,
    network: Network,
    examples: &[Example],
) -> Result<TrainedModel<Network>> {
    let [training, validation] = [Split::Train, Split::Val].map(|split| select_split(examples, split));
    tracing::info!("{} training squares and {} validation squares have imagery", training.len(), validation.len());
    ensure!(!validation.is_empty(), "no square of the `val` split has imagery, so the best epoch cannot be selected");
    fit_model(run, "ages", schedule, seed, network, &LogCountObjective { training, validation })
}

pub fn select_split(examples: &[Example], split: Split) -> Vec<&Example> {
    examples.iter().filter(|example| example.split == split).collect()
}

/// Returns `[squares, 3]`. `examples` must not be empty.
pub fn predict_log_counts(network: &Network, examples: &[&Example]) -> Tensor<2> {
    let batches = examples.chunks(INFERENCE_BATCH_SIZE);
    Tensor::cat(batches.map(|batch| network.forward_trainable(stack_features(batch))).collect(), 0)
}

/// Computes the RMSE of `predictions` over all `examples`.
pub fn compute_dataset_loss(predictions: Tensor<2>, examples: &[&Example]) -> f32 {
    compute_rmse(predictions, stack_labels(examples)).into_scalar()
}

fn stack_features(examples: &[&Example]) -> Tensor<4> {
    Tensor::cat(examples.iter().map(|example| example.features.clone()).collect(), 0)
}

fn stack_labels(examples: &[&Example]) -> Tensor<2> {
    let values = examples.iter().flat_map(|example| example.age_counts.map(to_log_count)).collect();
    Tensor::from_data(TensorData::new(values, [examples.len(), 3]), &examples[0].features.device())
}

struct LogCountObjective<'a> {
    training: Vec<&'a Example>,
    validation: Vec<&'a Example>,
}

impl Objective<Network> for LogCountObjective<'_> {
    fn example_count(&self) -> usize {
        self.training.len()
    }

    fn compute_loss(&self, network: &Network, indices: &[usize], _: &mut StdRng) -> Tensor<1> {
        let batch: Vec<_> = indices.iter().map(|&index| self.training[index]).collect();
        compute_rmse(network.forward_trainable(stack_features(&batch).autodiff()), stack_labels(&batch).autodiff())
    }

    fn compute_validation_loss(&self, network: &Network) -> Option<f32> {
        Some(compute_dataset_loss(predict_log_counts(network, &self.validation), &self.validation))
    }
}
