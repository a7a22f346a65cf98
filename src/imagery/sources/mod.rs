//! The kinds of imagery source. To add one, implement `ImagerySource` in a new file and list its opener in `OPENERS`.

mod band_files;
pub mod geotiff;
pub mod imagery_source;
mod local_file;
mod mosaic;
pub mod paths;
mod plain_image;
pub mod single_raster;
pub mod stac;
pub mod tiles;

use std::sync::Arc;

use self::imagery_source::{ImagerySource, OpenResult};
use self::stac::collection_url::is_catalogue;
use self::tiles::template::is_template;
use crate::error::Result;
use crate::imagery::spec::SourceSpec;
use crate::remote::{self, RemoteClient};

type Opener = fn(&str, &SourceSpec, &Arc<RemoteClient>) -> OpenResult;

/// Tried in order. A path that none recognises is opened as a single GeoTIFF.
const OPENERS: &[Opener] =
    &[stac::annual_composite::try_open, tiles::server::try_open, tiles::directory::try_open, mosaic::try_open];

pub fn open_source(path: &str, spec: &SourceSpec) -> Result<Arc<dyn ImagerySource>> {
    let client = RemoteClient::new(spec.parse_timeout()?, None);
    let opened = OPENERS.iter().find_map(|try_open| try_open(path, spec, &client).transpose());
    opened.unwrap_or_else(|| single_raster::open_geotiff(path, spec, &client))
}

pub fn is_remote_path(path: &str) -> bool {
    remote::is_url(path) || is_catalogue(path)
}

/// Removes the parts of `path` that may contain a secret. A tile server may take its API key as a path segment, so
/// only its scheme and host are kept.
pub fn redact_path(path: &str) -> String {
    let segment_count = if is_remote_path(path) && is_template(path) { 3 } else { usize::MAX };
    Vec::from_iter(remote::redact_url(path).split('/').take(segment_count)).join("/")
}
