//! Reduced-precision graphs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::runtime::Device;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    Fp32,
    Fp16,
    Int8,
}

impl Precision {
    /// Returns the reduced precision that `device` accelerates.
    pub fn select_reduced(device: Device) -> Self {
        if device == Device::Cuda { Self::Fp16 } else { Self::Int8 }
    }

    pub const fn graph_file_name(self) -> &'static str {
        match self {
            Self::Fp32 => "model.onnx",
            Self::Fp16 => "model.fp16.onnx",
            Self::Int8 => "model.int8.onnx",
        }
    }
}

/// A reduced-precision graph that passed the trainer's accuracy gate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReducedGraph {
    pub precision: Precision,
    /// The difference from the fp32 graph in each metric that the gate checks.
    pub changes: BTreeMap<String, f64>,
}
