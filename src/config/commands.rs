//! The settings of `estimate`, `validate` and `precompute`.

use std::path::PathBuf;

use serde::Deserialize;

use super::flags::parse_defaults;
use crate::evaluate::labels::Split;
use crate::plan::Parameters;
use crate::raster::Shard;

#[derive(Default, clap::Args, Deserialize)]
#[serde(default)]
pub struct EstimateSettings {
    /// Areas to estimate: GeoJSON, GeoPackage, FlatGeobuf or a Shapefile
    #[arg(long, env = "SKYCENSUS_AREAS", value_name = "FILE")]
    pub areas: Option<PathBuf>,
    #[command(flatten)]
    pub query: Parameters,
    /// The output file: .geojson, .csv or .tif [default: standard output]
    #[arg(short, long, env = "SKYCENSUS_OUTPUT", value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Default, clap::Args, Deserialize)]
#[serde(default)]
pub struct ValidateSettings {
    /// Reference counts: features with `population`, a table with `population` and a `mesh` or boundary `code`, or
    /// e-Stat's mesh tables
    #[arg(long, env = "SKYCENSUS_TRUTH", value_name = "FILE")]
    pub truth: Option<PathBuf>,
    /// Use only the counts whose `split` has this value
    #[arg(long, env = "SKYCENSUS_SPLIT")]
    pub split: Option<Split>,
}

#[derive(clap::Args, Deserialize)]
#[serde(default = "parse_defaults")]
pub struct PrecomputeSettings {
    /// Compute shard I of N, with I from 0. All N processes must have the same other flags
    #[arg(long, env = "SKYCENSUS_SHARD", value_name = "I/N", default_value = "0/1")]
    pub shard: Shard,
}
