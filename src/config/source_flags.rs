//! The flags that every command with imagery shares, and the `Config` that they resolve to.

use std::path::{Path, PathBuf};

use anyhow::bail;

use super::file::Config;
use super::file_source::{DEMO_CONFIG_FILE, FileSource};
use super::flags::Flags;
use super::sources::{RuntimeSettings, SourceSettings};
use crate::model::DEFAULT_MODEL;

/// `--config`, and the flags of the sources and the runtime.
#[derive(clap::Args)]
#[command(next_help_heading = "Sources")]
pub struct SourceFlags {
    /// A TOML file with these settings, and some that have no flag
    #[arg(long, env = "SKYCENSUS_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    sources: Flags<SourceSettings>,
    #[command(flatten)]
    runtime: Flags<RuntimeSettings>,
}

impl SourceFlags {
    /// Reads the config file and applies these flags to it. If neither names a source or a model, the demo's sources
    /// are used, unless the file is empty or has options for sources. The result has at least one model.
    pub(crate) fn load_config(self) -> anyhow::Result<Config> {
        let mut config = match &self.config {
            Some(path) => Config::read_file(FileSource::Disk, path)?,
            None => Config::parse("")?,
        };
        self.sources.apply_to(&mut config.sources)?;
        self.runtime.apply_to(&mut config.runtime)?;
        config.sources.merge_imagery_flags();
        if config.sources.is_empty() {
            if let Some(path) = self.config.filter(|_| !config.is_demo_allowed) {
                bail!(
                    "the config file {} names no source and no model; set `imagery`, `municipalities` or `model`, or \
                     omit --config to use the demo",
                    path.display()
                );
            }
            let SourceSettings { encoding, thousands, .. } = config.sources;
            let demo = Config::read_file(FileSource::EmbeddedDemo, Path::new(DEMO_CONFIG_FILE))?;
            config.sources = SourceSettings { encoding, thousands, ..demo.sources };
        }
        if config.sources.model.is_empty() {
            config.sources.model.push(DEFAULT_MODEL.into());
        }
        Ok(config)
    }
}
