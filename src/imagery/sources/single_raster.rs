//! A source that consists of one raster: a GeoTIFF, an uploaded image or a directory of tiles.

use std::sync::Arc;

use super::geotiff::location::FileLocation;
use super::imagery_source::{ImagerySource, LayerBinding};
use super::{geotiff, plain_image};
use crate::error::{Result, fail};
use crate::fingerprint::Fingerprint;
use crate::geo::{Area, Window};
use crate::imagery::bands::band::apply_overrides;
use crate::imagery::bands::selection::BandSelection;
use crate::imagery::georeference::ImageExtent;
use crate::imagery::input::LayerSpec;
use crate::imagery::raster::Raster;
use crate::imagery::spec::SourceSpec;
use crate::imagery::warp::resample::Warp;
use crate::remote::RemoteClient;

/// The maximum pixel count of an in-memory image.
const MAX_PIXELS: u64 = 400_000_000;
/// The maximum width and height of an in-memory image, because whole rows are read at once.
const MAX_DIMENSION: i64 = 100_000;

struct SingleRaster(Raster);

/// Applies the band overrides of `spec` to `raster`.
pub fn create_source(mut raster: Raster, spec: &SourceSpec) -> Result<Arc<dyn ImagerySource>> {
    apply_overrides(&mut raster.bands, spec)?;
    Ok(Arc::new(SingleRaster(raster)))
}

pub fn open_geotiff(path: &str, spec: &SourceSpec, client: &Arc<RemoteClient>) -> Result<Arc<dyn ImagerySource>> {
    create_source(geotiff::open_file(&FileLocation::new(path, client)?, spec, None)?, spec)
}

pub fn open_bytes(bytes: Vec<u8>, extent: Option<ImageExtent>, spec: &SourceSpec) -> Result<Arc<dyn ImagerySource>> {
    let raster = match geotiff::has_signature(&bytes) {
        true => geotiff::open_bytes(bytes, extent, spec)?,
        false => plain_image::create_raster(plain_image::decode_image(&bytes)?, extent, spec)?,
    };
    let (width, height) = raster.level_sizes[0];
    if width.saturating_mul(height).unsigned_abs() > MAX_PIXELS {
        fail!(TooLarge, "{width} x {height} pixels are over the limit of {MAX_PIXELS}; send it in parts");
    }
    if width.max(height) > MAX_DIMENSION {
        fail!(TooLarge, "{width} x {height} pixels are over the limit of {MAX_DIMENSION} a side; send it in parts");
    }
    create_source(raster, spec)
}

impl ImagerySource for SingleRaster {
    fn bind_layer(self: Arc<Self>, layer: &LayerSpec) -> Result<LayerBinding> {
        let BandSelection { bands, assumed_scale } = self.0.match_layer(layer)?;
        let read_window = move |window: &Window, region: Option<&_>| {
            Warp::new(&self.0, window)?.map(|warp| warp.restrict_to(region).warp_bands(&bands)).transpose()
        };
        Ok(LayerBinding { read_window: Box::new(read_window), assumed_scale })
    }

    fn compute_footprint(&self) -> Area {
        self.0.georeference.compute_footprint(0.0)
    }

    fn format_details(&self) -> Vec<String> {
        self.0.format_details()
    }

    fn chain_version(&self, settings: Fingerprint) -> Fingerprint {
        settings.chain_bytes(self.0.reader.version())
    }

    fn has_file_versions(&self) -> bool {
        true
    }

    fn supports_partial_reads(&self) -> bool {
        true
    }

    fn estimate_working_bytes(&self, thread_count: usize) -> usize {
        self.0.reader.estimate_working_bytes(thread_count)
    }
}
