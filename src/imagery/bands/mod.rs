//! Band names, sample formats, and the conversion of stored values to a layer's values.

pub mod band;
pub mod file_names;
mod landsat;
pub mod names;
pub mod samples;
pub mod selection;
