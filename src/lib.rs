//! Population, jobs and age groups for any area, from satellite imagery and census totals.
//!
//! A model turns a window of imagery into a block of additive cells, and every estimate is a sum of cells. A request is
//! four steps, which [`estimate::Estimator::estimate`] runs in order:
//!
//! | Step | Module | Result |
//! |---|---|---|
//! | 1. `build_plan` | [`plan`] | the rows and the areas to sum; the plan is then admitted by its cost |
//! | 2. `sum_areas` | [`raster`] | zonal sums by id, from the cache, the store, or [`imagery`] and a [`model`] |
//! | 3. `scale_rows` | `scaling` | counts and intervals, scaled to the totals in [`census`] |
//! | 4. `EstimateSet::new` | [`estimate`] | properties, notes and provenance, which [`output`] encodes |
//!
//! [`http`] and [`cli`] are the two front ends, and [`evaluate`] scores a model against known counts. [`geo`],
//! [`limits`] and `remote` serve them all. `ARCHITECTURE.md` has the directory map and the glossary.

mod atomic_file;
pub mod census;
pub mod cli;
mod config;
mod error;
pub mod estimate;
pub mod evaluate;
mod fingerprint;
pub mod geo;
pub mod http;
pub mod imagery;
pub mod limits;
pub mod model;
pub mod output;
mod parser_panic;
pub mod plan;
pub mod raster;
mod remote;
mod scaling;
mod text;

pub use atomic_file::write_file_atomically;
pub use error::{Error, ErrorKind, Result, format_error_chain};
pub use remote::install_crypto_provider;
pub use text::Encoding;
