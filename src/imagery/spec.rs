//! A source's configuration: its path, and metadata that its files lack.
//!
//! The field names are config keys, and the serialised form is hashed into the cell store's keys.

use std::collections::BTreeMap;
use std::num::NonZeroU8;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::{Result, fail};
use crate::geo::LonLatBox;

const DEFAULT_TIMEOUT_SECONDS: f64 = 60.0;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SourceSpec {
    /// A GeoTIFF, a directory or glob of them, a template with `{z}`, `{x}` and `{y}`, or the URL of any of those; the
    /// URL of a STAC collection; or the name of a preset.
    pub path: PathBuf,
    /// A name for each band, in the file's order.
    pub bands: Vec<String>,
    /// The stored values of black and white: one pair for all bands, or one for each.
    pub stretch: Vec<[f32; 2]>,
    /// `value = stored x value_scale + value_offset`. Overrides the file's metadata.
    pub value_scale: Option<f32>,
    pub value_offset: Option<f32>,
    /// The stored value of no-data pixels. Overrides the file's metadata.
    pub nodata: Option<f64>,
    /// The acquisition year. For a catalogue, the default year of requests.
    pub year: Option<i32>,
    /// The attribution, included in every response.
    pub credit: Option<String>,
    /// Arbitrary text. Change it when a tile server's or a catalogue's imagery changes, to invalidate stored cells.
    pub version: Option<String>,
    /// The timeout of one remote read, including its retries, in seconds.
    pub timeout: Option<f64>,
    /// Restricts a tile server or a catalogue to this bounding box.
    pub bbox: Option<LonLatBox>,
    /// A tile server's maximum zoom level, and its tile size in pixels.
    pub max_zoom: Option<u32>,
    pub tile_pixels: Option<u16>,
    pub stac: StacSpec,
}

/// Metadata that a catalogue lacks, and the compositing parameters.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StacSpec {
    /// The root URL of a mirror of a preset's API.
    pub api: Option<String>,
    /// Maps band names to asset keys.
    pub assets: BTreeMap<String, String>,
    pub quality: Option<QualitySpec>,
    /// The endpoint that issues URL signing tokens.
    pub token_url: Option<String>,
    /// The target number of clear observations per pixel.
    pub observations: Option<NonZeroU8>,
    /// The maximum number of scenes tried per pixel.
    pub max_scenes: Option<NonZeroU8>,
}

/// The asset that classifies pixels as clear or not.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QualitySpec {
    pub asset: String,
    /// If not empty, only these values are clear.
    #[serde(default)]
    pub clear: Vec<u32>,
    /// Bits that must be unset in a clear pixel. Bit 0 is the least significant.
    #[serde(default)]
    pub unclear_bits: Vec<u8>,
}

impl QualitySpec {
    pub(super) fn is_clear(&self, value: u32) -> bool {
        (self.clear.is_empty() || self.clear.contains(&value))
            && self.unclear_bits.iter().all(|&bit| value.unbounded_shr(bit.into()) & 1 == 0)
    }
}

impl SourceSpec {
    pub fn from_path(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    pub(super) fn parse_timeout(&self) -> Result<Duration> {
        let seconds = self.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        match Duration::try_from_secs_f64(seconds) {
            Ok(timeout) if !timeout.is_zero() => Ok(timeout),
            _ => fail!(Invalid, "`timeout` must be a positive number of seconds, not {seconds}"),
        }
    }
}
