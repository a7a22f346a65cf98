//! `manifest.json`: a model's input, grid, outputs, calibration and model card.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::intervals::{Calibration, Intervals};
use super::precision::ReducedGraph;
use crate::error::{ErrorKind, Result, fail};
use crate::geo::{GridSpec, LonLatBox};
use crate::imagery::ModelInput;

/// The version of the bundle format that this build writes, and the newest that it reads.
pub const BUNDLE_FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub format: u32,
    pub name: String,
    pub version: String,
    pub description: String,
    pub input: ModelInput,
    pub grid: GridSpec,
    /// The graph's output channels, in order.
    pub outputs: Vec<Output>,
    /// The population per unit of `score`, used where no census total applies.
    pub people_per_score: f64,
    /// The regions in which predicted ages and jobs were validated against a census. They are served only there.
    pub validated_region: Vec<ValidatedRegion>,
    #[serde(default)]
    pub intervals: Intervals,
    /// If it is `None`, the interval of a change between years is null.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub false_change: Option<FalseChange>,
    /// The reduced-precision graphs in the bundle directory.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reduced: Vec<ReducedGraph>,
    pub training_data: Vec<TrainingData>,
    #[serde(default)]
    pub figures: Vec<DatasetMetrics>,
    /// The model's known failure cases.
    #[serde(default)]
    pub limits: Vec<String>,
}

/// An output channel. The count in a cell is `scale * transform(value)`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Output {
    pub quantity: Quantity,
    pub transform: Transform,
    pub scale: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quantity {
    /// A value proportional to population. Without this output, the score is the sum of the age groups.
    Score,
    Jobs,
    #[serde(rename = "age_0_14")]
    Age0To14,
    #[serde(rename = "age_15_64")]
    Age15To64,
    #[serde(rename = "age_65_plus")]
    Age65Plus,
    /// A count above 0 marks the cell as cloud, which is treated as no-data.
    Cloud,
}

impl Quantity {
    pub const AGES: [Self; 3] = [Self::Age0To14, Self::Age15To64, Self::Age65Plus];
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Transform {
    Identity,
    Exp,
    Pow10,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ValidatedRegion {
    pub name: String,
    pub bbox: LonLatBox,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrainingData {
    pub name: String,
    pub credit: String,
}

/// The metrics measured on the dataset that `data` names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DatasetMetrics {
    pub data: String,
    pub values: BTreeMap<String, f64>,
}

/// The variation of a model's estimate between scenes of an unchanged area.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FalseChange {
    /// Fitted like the calibration of an interval, with the other scene's estimate as the truth.
    pub calibration: Calibration,
    /// The metrics of each pair of scenes.
    #[serde(default)]
    pub figures: Vec<DatasetMetrics>,
}

impl Output {
    /// Converts a graph output to a count. Negative counts are clamped to 0, so that cells are additive.
    pub fn decode_count(&self, value: f32) -> f32 {
        let count = match self.transform {
            Transform::Identity => value,
            Transform::Exp => value.exp(),
            Transform::Pow10 => 10_f32.powf(value),
        };
        (count * self.scale).max(0.0)
    }
}

impl Manifest {
    pub fn parse(json: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let wrap_json_error = |error| ErrorKind::Invalid.wrap_error(error).with_context("manifest.json is not valid");
        let Header { format } = serde_json::from_str(json).map_err(wrap_json_error)?;
        if format > BUNDLE_FORMAT {
            fail!(
                Unusable,
                "manifest.json has bundle format {format}, and this skycensus reads up to {BUNDLE_FORMAT}; upgrade skycensus"
            );
        }
        let manifest: Self = serde_json::from_str(json).map_err(wrap_json_error)?;
        if !manifest.has_quantity(Quantity::Score) && !manifest.has_ages() {
            fail!(Invalid, "`outputs` in manifest.json has neither `score` nor all three age groups");
        }
        if manifest.input.channels.is_empty() || manifest.input.layers.iter().any(|layer| layer.bands.is_empty()) {
            fail!(Invalid, "`input` in manifest.json needs at least one channel, and at least one band in each layer");
        }
        Ok(manifest)
    }

    pub fn has_quantity(&self, quantity: Quantity) -> bool {
        self.outputs.iter().any(|output| output.quantity == quantity)
    }

    pub fn has_jobs(&self) -> bool {
        self.has_quantity(Quantity::Jobs)
    }

    pub fn has_ages(&self) -> bool {
        Quantity::AGES.into_iter().all(|age| self.has_quantity(age))
    }

    /// Returns the calibration of `false_change`, which applies both inside and outside the validated region.
    pub fn change_intervals(&self) -> Intervals {
        let calibration = self.false_change.as_ref().map(|false_change| false_change.calibration);
        Intervals { validated: calibration, elsewhere: calibration }
    }
}
