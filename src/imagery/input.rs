//! A model's input layers and channels, as declared in its manifest.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelInput {
    pub layers: Vec<LayerSpec>,
    /// The tensor's channels, in order.
    pub channels: Vec<Channel>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LayerSpec {
    pub name: String,
    pub bands: Vec<String>,
    pub values: ValueKind,
    /// Imagery with larger pixels than this is rejected.
    pub coarsest_pixel_m: f64,
}

/// How stored sample values are converted to a layer's values.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum ValueKind {
    /// Reflectance divided by `white`, or display values from black (0) to white (1).
    Reflectance { white: f32 },
    /// Display values from black (0) to white (1). Physical measurements are rejected.
    Picture,
    /// Physical measurements, in their declared unit. Display values are rejected.
    Radiance,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Channel {
    /// The band's value, clamped to 0 to 1 unless it is radiance.
    Band { layer: String, band: String },
    /// `(a - b) / (a + b)`, as in NDVI. Negative values count as 0, and two zeros give 0.
    Difference { layer: String, a: String, b: String },
    /// `ln(max(value, 0) + floor)`.
    Log { layer: String, band: String, floor: f32 },
}
