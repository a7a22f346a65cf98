//! The training command's arguments, and the run context that all methods share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::tensor::Device;

use crate::device::DeviceChoice;

#[derive(clap::Args)]
pub struct Args {
    /// A recipe, such as models/recipes/rgb-30m.toml
    #[arg(value_name = "RECIPE")]
    pub recipe_path: PathBuf,
    /// The base directory of the recipe's relative paths
    #[arg(long = "data", env = "SKYCENSUS_TRAIN_DATA", value_name = "DIR")]
    pub data_directory: PathBuf,
    /// The bundle's output directory. An interrupted run resumes from the checkpoint in this directory
    #[arg(long = "out", env = "SKYCENSUS_TRAIN_OUT", value_name = "BUNDLE_DIR")]
    pub output_directory: PathBuf,
    /// For smoke tests: limits training, preparation and evaluation to about N steps each
    #[arg(long, env = "SKYCENSUS_TRAIN_MAX_STEPS", value_name = "N")]
    pub max_steps: Option<NonZeroUsize>,
    /// The training device. All but `cpu` need a build with `--features cuda`
    #[arg(long, env = "SKYCENSUS_TRAIN_DEVICE", value_enum, default_value_t)]
    pub device: DeviceChoice,
}

pub struct Run {
    pub data_directory: PathBuf,
    pub output_directory: PathBuf,
    /// Has autodiff disabled: call `autodiff` on a clone to train.
    pub device: Device,
    pub max_steps: Option<usize>,
    pub recipe_text: String,
}

impl Run {
    pub fn from_args(args: Args, recipe_text: String) -> Result<Self> {
        ensure!(args.data_directory.is_dir(), "--data {} is not a directory", args.data_directory.display());
        let device = args.device.open_device()?;
        std::fs::create_dir_all(&args.output_directory)
            .with_context(|| format!("cannot create --out {}", args.output_directory.display()))?;
        Ok(Self {
            data_directory: args.data_directory,
            output_directory: args.output_directory,
            device,
            max_steps: args.max_steps.map(usize::from),
            recipe_text,
        })
    }

    /// Resolves a recipe's `path` against `--data`. An absolute `path` is returned unchanged.
    pub fn resolve_path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.data_directory.join(path)
    }

    /// Limits a `count` of steps, tiles or districts to `--max-steps`.
    pub fn limit_count(&self, count: usize) -> usize {
        self.max_steps.map_or(count, |max_steps| count.min(max_steps))
    }
}
