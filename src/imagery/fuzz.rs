//! Exposes the private path and STAC parsers to `fuzz/`. Nothing here opens a file or a connection.

use super::bands::file_names;
use super::source::Source;
use super::sources::paths::get_display_name;
use super::sources::stac::{collection_url, item};
use super::sources::tiles::template::match_template;
use crate::error::Result;
use crate::remote::{self, s3};

/// `text` is a source's path or URL, or a tile template with a file name on a second line.
pub fn fuzz_address(text: &str) {
    let paths: Vec<&str> = text.lines().collect();
    _ = (file_names::group_by_scene(&paths), file_names::check_band_numbering(&paths));
    get_display_name(&remote::redact_url(text));
    _ = (collection_url::is_catalogue(text), s3::split_url(text).map(|(_, key)| s3::parse_key(key)));
    text.split_once('\n').and_then(|(template, file_name)| match_template(template, file_name, Default::default()));
}

/// Applies the memory check that an upload passes before it is decoded.
pub fn estimate_upload_bytes(source: &Source) -> Result<usize> {
    source.estimate_working_bytes(1)
}

pub fn fuzz_stac_item(json: &[u8]) {
    let Ok(item) = serde_json::from_slice::<item::Item>(json) else { return };
    assert!(item.cloud_cover() >= 0.0 && item.parse_footprint().is_none_or(|area| area.km2().is_finite()));
    for band in ["red", "nir"] {
        if let Ok((asset, band_index)) = item::find_asset(&item.assets, band, &Default::default()) {
            _ = (item.get_scale(asset, band_index.unwrap_or(0)), item.get_nodata(asset));
        }
    }
}
