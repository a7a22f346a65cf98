//! Resamples a raster onto a window, and fills the pixels that have no valid data.

mod kernel;
pub mod mirror;
pub mod resample;
pub mod warped_bands;
