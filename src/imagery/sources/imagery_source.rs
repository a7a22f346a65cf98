//! The trait that every kind of imagery source implements.

use std::ops::Range;
use std::sync::Arc;

use crate::error::Result;
use crate::fingerprint::Fingerprint;
use crate::geo::{Area, Window};
use crate::imagery::input::LayerSpec;
use crate::imagery::warp::warped_bands::WarpedBands;

/// The result of an opener: `Ok(None)` if the path is not of its kind.
pub type OpenResult = Result<Option<Arc<dyn ImagerySource>>>;

pub trait ImagerySource: Send + Sync {
    /// Fails if the imagery lacks a band, the value kind or the resolution that `layer` needs.
    fn bind_layer(self: Arc<Self>, layer: &LayerSpec) -> Result<LayerBinding>;

    /// The area inside the imagery's boundary, including no-data pixels.
    fn compute_footprint(&self) -> Area;

    /// Describes the source's metadata, as lines for `skycensus check`.
    fn format_details(&self) -> Vec<String>;

    /// Extends the fingerprint of the source's settings with whatever else determines its pixel values.
    fn chain_version(&self, settings: Fingerprint) -> Fingerprint;

    /// Whether `chain_version` identifies the source's files. If so, the path is excluded from the fingerprint, so
    /// moving the files keeps stored cells valid.
    fn has_file_versions(&self) -> bool {
        false
    }

    /// The acquisition year, if the source determines it.
    fn year(&self) -> Option<i32> {
        None
    }

    /// The attribution to use if none is configured.
    fn credit(&self) -> Option<&str> {
        None
    }

    /// For a source that covers several years, one source for each of them.
    fn list_annual_sources(&self) -> Vec<Arc<dyn ImagerySource>> {
        Vec::new()
    }

    /// Whether `LayerBinding::read_window` reads less when it is given a region.
    fn supports_partial_reads(&self) -> bool {
        false
    }

    /// The peak memory of decoded pixels while `thread_count` threads read an in-memory image.
    fn estimate_working_bytes(&self, _thread_count: usize) -> usize {
        0
    }
}

/// Returns a layer's bands on a window, or `None` if the imagery does not overlap it. Given a region (column and row
/// ranges of the window), it may skip the pixels outside it.
type WindowReader = dyn Fn(&Window, Option<&[Range<usize>; 2]>) -> Result<Option<WarpedBands>> + Send + Sync;

/// A source that has been validated for a layer.
pub struct LayerBinding {
    pub read_window: Box<WindowReader>,
    /// Describes the value scale, if it had to be inferred.
    pub assumed_scale: Option<&'static str>,
}
