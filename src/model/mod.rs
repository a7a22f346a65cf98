//! Model bundles, ONNX Runtime, and inference from a window of pixels to a block of cells.

mod batch;
mod bundle;
mod intervals;
mod manifest;
mod precision;
mod predict;
mod runner;
mod runtime;
mod session;
mod wheel;

pub use bundle::{Bundle, DEFAULT_MODEL, GRAPH_FILE, MANIFEST_FILE};
pub use intervals::{Calibration, EstimateSize, Intervals};
pub use manifest::{
    BUNDLE_FORMAT, DatasetMetrics, FalseChange, Manifest, Output, Quantity, TrainingData, Transform, ValidatedRegion,
};
pub use precision::{Precision, ReducedGraph};
pub use predict::{Model, PredictedCell};
pub use runner::Runner;
pub use runtime::{Device, Runtime, disable_telemetry};
pub use session::Tensor;
pub use wheel::get_cache_directory;
