//! Periodically logs the step count, the mean loss since the previous log line, and the remaining time.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub struct Progress {
    task_name: String,
    completed_steps: usize,
    total_steps: usize,
    last_log_time: Instant,
    /// The losses since `last_log_time`.
    recent_losses: Vec<f64>,
}

impl Progress {
    /// `completed_steps` is above 0 when a run resumes.
    pub fn new(task_name: impl Into<String>, completed_steps: usize, total_steps: usize) -> Self {
        let task_name = task_name.into();
        Self { task_name, completed_steps, total_steps, last_log_time: Instant::now(), recent_losses: Vec::new() }
    }

    /// Counts one step. A non-finite `loss` is an error, which stops the run before a checkpoint saves its weights.
    pub fn record_step(&mut self, loss: f32) -> Result<()> {
        self.completed_steps += 1;
        let (task_name, step, total_steps) = (&self.task_name, self.completed_steps, self.total_steps);
        ensure!(loss.is_finite(), "{task_name}: the loss is {loss} at step {step}; lower the learning rate");
        self.recent_losses.push(loss.into());
        if self.last_log_time.elapsed() >= LOG_INTERVAL || step == total_steps {
            let step_count = self.recent_losses.len() as f64;
            let mean_loss = self.recent_losses.drain(..).sum::<f64>() / step_count;
            let steps_per_second = step_count / self.last_log_time.elapsed().as_secs_f64();
            let remaining_seconds = total_steps.saturating_sub(step) as f64 / steps_per_second;
            tracing::info!(
                "{task_name}: step {step} of {total_steps}, loss {mean_loss:.4}, {steps_per_second:.2} steps/s, \
                 {remaining_seconds:.0} s left"
            );
            self.last_log_time = Instant::now();
        }
        Ok(())
    }
}
