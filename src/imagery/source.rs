//! The imagery of one layer: an `ImagerySource` with its name, year, attribution and fingerprint.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::georeference::ImageExtent;
use super::input::LayerSpec;
use super::sources::imagery_source::{ImagerySource, LayerBinding};
use super::sources::paths::get_display_name;
use super::sources::{self, geotiff, single_raster};
use super::spec::SourceSpec;
use crate::error::{Result, fail};
use crate::fingerprint::Fingerprint;
use crate::geo::Area;

/// Sources by layer name.
pub type Sources = BTreeMap<String, Arc<Source>>;

#[derive(Clone)]
pub struct Source {
    name: String,
    year: Option<i32>,
    credit: Option<String>,
    footprint: Area,
    is_remote: bool,
    imagery: Arc<dyn ImagerySource>,
    /// Covers only the settings that affect pixel values.
    settings_fingerprint: Fingerprint,
}

impl Source {
    /// Opens the imagery at `spec.path`. For a remote source, only the header is read.
    pub fn open(spec: &SourceSpec) -> Result<Self> {
        let path = spec.path.to_string_lossy();
        let redacted_path = sources::redact_path(&path);
        let imagery = sources::open_source(&path, spec).map_err(|error| error.with_context(&redacted_path))?;
        Ok(Self {
            is_remote: sources::is_remote_path(&path),
            ..Self::new(get_display_name(&redacted_path), imagery, spec)
        })
    }

    /// Opens a GeoTIFF, PNG, JPEG or WebP in memory. An image without georeferencing needs `extent`.
    pub fn from_bytes(name: &str, bytes: Vec<u8>, extent: Option<ImageExtent>, spec: &SourceSpec) -> Result<Self> {
        let imagery = single_raster::open_bytes(bytes, extent, spec).map_err(|error| error.with_context(name))?;
        Ok(Self::new(name, imagery, spec))
    }

    fn new(name: &str, imagery: Arc<dyn ImagerySource>, spec: &SourceSpec) -> Self {
        let path = if imagery.has_file_versions() { Default::default() } else { spec.path.clone() };
        let settings = SourceSpec { path, year: None, credit: None, timeout: None, ..spec.clone() };
        Self {
            name: name.to_owned(),
            year: imagery.year().or(spec.year),
            credit: spec.credit.as_deref().or(imagery.credit()).map(str::to_owned),
            footprint: imagery.compute_footprint(),
            is_remote: false,
            imagery,
            settings_fingerprint: Fingerprint::default().chain_json(&settings),
        }
    }

    /// Changes whenever the pixel values may have changed.
    pub(crate) fn fingerprint(&self) -> Fingerprint {
        self.imagery.chain_version(self.settings_fingerprint)
    }

    /// Estimates the memory that `thread_count` threads need to read an in-memory image, and fails if it is over the
    /// limit. The limit is checked for one thread, so that every machine accepts the same files.
    pub(crate) fn estimate_working_bytes(&self, thread_count: usize) -> Result<usize> {
        let single_thread_bytes = self.imagery.estimate_working_bytes(1);
        if single_thread_bytes > geotiff::MAX_DECODED_BYTES {
            fail!(
                TooLarge,
                "{}: decoding its large strips or tiles takes {} MiB, over the limit of {} MiB; save it in small tiles \
                 (gdal_translate -of COG)",
                self.name,
                single_thread_bytes.div_ceil(1 << 20),
                geotiff::MAX_DECODED_BYTES >> 20
            );
        }
        Ok(self.imagery.estimate_working_bytes(thread_count))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn year(&self) -> Option<i32> {
        self.year
    }

    pub fn credit(&self) -> Option<&str> {
        self.credit.as_deref()
    }

    /// The area inside the imagery's boundary, including no-data pixels.
    pub fn footprint(&self) -> &Area {
        &self.footprint
    }

    /// Whether reads need network requests.
    pub fn is_remote(&self) -> bool {
        self.is_remote
    }

    /// Whether reading part of a window downloads fewer bytes than reading all of it.
    pub(super) fn supports_partial_reads(&self) -> bool {
        self.is_remote && self.imagery.supports_partial_reads()
    }

    /// For a catalogue, one source for each year that it covers. Otherwise empty.
    pub(super) fn list_annual_sources(&self) -> Vec<Self> {
        let annual_imagery = self.imagery.list_annual_sources().into_iter();
        annual_imagery.map(|imagery| Self { year: imagery.year(), imagery, ..self.clone() }).collect()
    }

    /// Describes the source's metadata, as lines for `skycensus check`.
    pub fn format_details(&self) -> Vec<String> {
        self.imagery.format_details()
    }

    pub(super) fn bind_layer(&self, layer: &LayerSpec) -> Result<LayerBinding> {
        self.imagery.clone().bind_layer(layer)
    }
}

impl SourceSpec {
    /// Returns a copy in which a relative local path is resolved against `directory`.
    #[must_use]
    pub fn resolve_relative_to(&self, directory: &Path) -> Self {
        let path = self.path.to_string_lossy();
        let is_local = !path.is_empty() && !sources::is_remote_path(&path);
        Self { path: if is_local { directory.join(&self.path) } else { self.path.clone() }, ..self.clone() }
    }
}
