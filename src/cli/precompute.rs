//! `skycensus precompute`.

use std::io::{self, Write};

use super::load::load_estimator;
use super::progress::run_with_progress_bar;
use crate::config::{Flags, PrecomputeSettings, SourceFlags};
use crate::raster::PrecomputeSummary;

// The config keys of `--bbox` and `--year` are under `[query]`.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    precompute: Flags<PrecomputeSettings>,
    /// The region to compute [default: the extent of the imagery, or the boundaries if the imagery is global]
    #[arg(long, env = "SKYCENSUS_BBOX", allow_hyphen_values = true, value_name = "W,S,E,N")]
    bbox: Option<String>,
    /// The year to compute [default: the year of the latest imagery]
    #[arg(long, env = "SKYCENSUS_YEAR")]
    year: Option<i32>,
    #[command(flatten)]
    sources: SourceFlags,
}

pub fn run_precompute(arguments: Arguments) -> anyhow::Result<()> {
    let mut config = arguments.sources.load_config()?;
    arguments.precompute.apply_to(&mut config.precompute)?;
    let query = &config.estimate.query;
    let year = arguments.year.or(query.year);
    let bounds = arguments.bbox.as_ref().or(query.bbox.as_ref()).map(|text| text.parse()).transpose()?;
    let estimator = load_estimator(&config)?;
    let PrecomputeSummary { computed_count, already_stored_count } =
        run_with_progress_bar(|context| estimator.precompute_blocks(config.precompute.shard, year, bounds, context))?;
    writeln!(
        io::stdout(),
        "{computed_count} blocks were computed, and {already_stored_count} were in the store already"
    )?;
    Ok(())
}
