//! The training loop, with worker threads that prefetch batches.

use std::sync::mpsc::sync_channel;

use anyhow::Result;
use burn::optim::GradientsParams;
use burn::tensor::Device;

use super::batch::{Batch, BatchSampler};
use super::network::{CellPredictions, Network};
use super::optimiser::build_optimiser;
use super::recipe::Stage;
use crate::Run;
use crate::checkpoint::Checkpoint;
use crate::progress::Progress;

/// Trains `network`, or resumes from the stage's checkpoint. `build_sampler` is called only if steps remain.
pub fn train_stage(
    run: &Run,
    stage: &Stage,
    network: Network,
    build_sampler: impl FnOnce() -> Result<BatchSampler>,
) -> Result<Network> {
    let training = &stage.training;
    let mut checkpoint = Checkpoint::new(run, &stage.name, stage.settings.clone());
    let (mut network, mut optimiser, first_step) =
        checkpoint.restore_state(network, build_optimiser(training.weight_decay))?;
    let step_count = run.limit_count(training.steps);
    if first_step >= step_count {
        return Ok(network);
    }

    let (sampler, device) = (&build_sampler()?, &run.device.clone().autodiff());
    // bfloat16 is slow in Burn's own CPU back end.
    let half_precision = training.half_precision && run.device != Device::flex();
    let mut progress = Progress::new(&stage.name, first_step, step_count);
    std::thread::scope(|scope| {
        // Steps are assigned round-robin, so batches arrive in order. A worker exits when its receiver is dropped.
        let worker_count = rayon::current_num_threads();
        let spawn_worker = |worker_index| {
            let (sender, receiver) = sync_channel(0);
            let steps = (first_step + worker_index..step_count).step_by(worker_count);
            let mut batches = steps.map(|step| sampler.sample_batch(step, device));
            scope.spawn(move || batches.all(|batch| sender.send(batch).is_ok()));
            receiver
        };
        let receivers: Vec<_> = (0..worker_count).map(spawn_worker).collect();
        for (step, receiver) in (first_step..step_count).zip(receivers.iter().cycle()) {
            let Batch { pixels, targets } = receiver.recv()?;
            let completed_fraction = (step as f64 + 0.5) / training.steps as f64;
            let CellPredictions { population, jobs, cloud } = network.predict_cells(pixels, half_precision);
            let (population, jobs) = (population * stage.output_scale, jobs.map(|jobs| jobs * stage.output_scale));
            let predictions = CellPredictions { population, jobs, cloud };
            let loss = stage.loss.apply_warmup(completed_fraction).compute_total(predictions, targets);
            let gradients = GradientsParams::from_grads(loss.backward(), &network);
            let learning_rate = training.learning_rate * compute_learning_rate_factor(completed_fraction);
            network = optimiser.step(learning_rate, network, gradients);
            progress.record_step(loss.try_into_scalar()?)?;
            if checkpoint.is_due() || step + 1 == step_count {
                checkpoint.save_state(&network, &optimiser, step + 1)?;
            }
        }
        Ok(network)
    })
}

/// A linear warm-up over the first 3% of the steps, a plateau, and a linear decay to 0 over the last 70%.
fn compute_learning_rate_factor(completed_fraction: f64) -> f64 {
    (completed_fraction / 0.03).min(1.0) * ((1.0 - completed_fraction) / 0.7).min(1.0)
}
