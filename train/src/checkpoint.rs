//! Saves weights and optimiser state, so that an interrupted run resumes from its last saved step.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use burn::module::Module;
use burn::optim::ModuleOptimizer;
use serde::{Deserialize, Serialize};
use skycensus::write_file_atomically;

use crate::run::Run;

const SAVE_INTERVAL: Duration = Duration::from_secs(60);
const METADATA_FILE: &str = "latest.json";

pub struct Checkpoint {
    directory: PathBuf,
    settings: String,
    settings_match: fn(&str, &str) -> bool,
    last_save_time: Instant,
}

/// The content of [`METADATA_FILE`]. It is written last and atomically, so `step` always names complete state files.
#[derive(Serialize, Deserialize)]
struct Metadata {
    step: usize,
    settings: String,
}

impl Checkpoint {
    /// Creates the checkpoint of one training `stage`. `settings` serialises everything that affects the weights: a
    /// checkpoint that was saved with different `settings` is rejected.
    pub fn new(run: &Run, stage: &str, settings: String) -> Self {
        let directory = run.output_directory.join("checkpoint").join(stage);
        Self { directory, settings, settings_match: is_equal_ignoring_type_names, last_save_time: Instant::now() }
    }

    /// Compares saved and current settings with `settings_match` instead of as `Debug` output.
    pub fn with_settings_comparator(self, settings_match: fn(&str, &str) -> bool) -> Self {
        Self { settings_match, ..self }
    }

    /// Returns the saved module, optimiser and completed step count, or the arguments and 0 if nothing is saved.
    pub fn restore_state<M: Module>(
        &self,
        module: M,
        optimiser: ModuleOptimizer,
    ) -> Result<(M, ModuleOptimizer, usize)> {
        let Some(Metadata { step, settings }) = self.read_metadata()? else {
            return Ok((module, optimiser, 0));
        };
        let directory = self.directory.display();
        ensure!(
            (self.settings_match)(&settings, &self.settings),
            "checkpoint {directory} was saved with other settings; remove it, or choose another --out"
        );
        let [weights_path, optimiser_path] = self.build_state_paths(step);
        let format_error = || format!("checkpoint {directory} is corrupt; remove it to restart from step 0");
        let module = module.try_load_file(weights_path).with_context(format_error)?;
        let optimiser = optimiser.load(optimiser_path).with_context(format_error)?;
        tracing::info!("resuming after step {step}, from {directory}");
        Ok((module, optimiser, step))
    }

    /// Returns whether `SAVE_INTERVAL` has elapsed since the last save.
    pub fn is_due(&self) -> bool {
        self.last_save_time.elapsed() >= SAVE_INTERVAL
    }

    pub fn save_state<M: Module>(&mut self, module: &M, optimiser: &ModuleOptimizer, step: usize) -> Result<()> {
        self.write_files(module, optimiser, step)
            .with_context(|| format!("cannot write checkpoint {}", self.directory.display()))?;
        self.last_save_time = Instant::now();
        Ok(())
    }

    fn write_files<M: Module>(&self, module: &M, optimiser: &ModuleOptimizer, step: usize) -> Result<()> {
        let previous_step = self.read_metadata()?.map(|metadata| metadata.step);
        fs::create_dir_all(&self.directory)?;
        let [weights_path, optimiser_path] = self.build_state_paths(step);
        module.clone().save_file(weights_path)?;
        optimiser.save(optimiser_path)?;
        let metadata = Metadata { step, settings: self.settings.clone() };
        write_file_atomically(&self.directory.join(METADATA_FILE), &serde_json::to_vec(&metadata)?)?;
        if let Some(stale_step) = previous_step.filter(|&previous_step| previous_step != step) {
            self.build_state_paths(stale_step).into_iter().try_for_each(fs::remove_file)?;
        }
        Ok(())
    }

    fn read_metadata(&self) -> Result<Option<Metadata>> {
        let path = self.directory.join(METADATA_FILE);
        let parse_file = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
        path.exists().then(parse_file).transpose().with_context(|| format!("cannot read {}", path.display()))
    }

    fn build_state_paths(&self, step: usize) -> [PathBuf; 2] {
        ["weights", "optimiser"].map(|prefix| self.directory.join(format!("{prefix}-{step}.bpk")))
    }
}

/// Compares `Debug` output without the name before each `{`, so that renaming a struct does not invalidate checkpoints.
/// Field names are compared, and must not change.
fn is_equal_ignoring_type_names(saved: &str, current: &str) -> bool {
    let [saved_segments, current_segments] = [saved, current]
        .map(|settings| settings.split(" { ").map(|segment| segment.trim_end_matches(char::is_alphabetic)));
    saved_segments.eq(current_segments)
}
