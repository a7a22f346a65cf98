//! Reads features from GeoJSON, GeoPackage, FlatGeobuf and Shapefile (plain or zipped).

mod dbase;
mod flatgeobuf;
mod geopackage;
mod layer;
mod shapefile;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use self::layer::wrap_read_error;
use super::features::{Feature, convert_features, parse_geojson_features};
use crate::error::{Result, fail};
use crate::text::{Encoding, split_path_fragment};

/// Whether the extension of `path` is that of a format that [`read_vector_file`] supports.
pub fn is_vector_file(path: &Path) -> bool {
    let extension = split_path_fragment(path).0.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    ["geojson", "json", "gpkg", "fgb", "shp", "zip"].contains(&extension.as_str())
}

/// `towns.gpkg#NAME` and `towns.zip#NAME` select a layer. `encoding` applies to a Shapefile that has no `.cpg` file.
pub fn read_vector_file(path: &Path, encoding: Option<Encoding>) -> Result<Vec<Feature>> {
    let (file_path, layer_name) = split_path_fragment(path);
    read_features(file_path, layer_name, encoding).map_err(|error| error.with_context(path.display()))
}

/// Detects the format from the file's magic bytes.
fn read_features(path: &Path, layer_name: Option<&str>, encoding: Option<Encoding>) -> Result<Vec<Feature>> {
    let (mut file, mut bytes) = (File::open(path).map_err(wrap_read_error)?, Vec::new());
    (&mut file).take(8).read_to_end(&mut bytes).map_err(wrap_read_error)?;
    let layer = match &bytes[..] {
        b"SQLite f" => geopackage::read_layer(path, layer_name)?,
        [b'f', b'g', b'b', ..] => flatgeobuf::read_layer(path)?,
        [b'P', b'K', ..] => shapefile::read_zipped_layer(file, layer_name, encoding)?,
        [0, 0, 0x27, 0x0A, ..] => shapefile::read_layer(path, encoding)?,
        _ => {
            file.read_to_end(&mut bytes).map_err(wrap_read_error)?;
            let text = Encoding::default().decode(&bytes);
            if !text.trim_start().starts_with('{') {
                fail!(
                    Unusable,
                    "the file is not GeoJSON, a GeoPackage, FlatGeobuf or a Shapefile; convert it to one of those"
                );
            }
            return parse_geojson_features(&text);
        }
    };
    let features = layer.rows.into_iter().map(|(properties, geometry)| geojson::Feature {
        properties: Some(properties),
        geometry: geometry.as_ref().map(geojson::Geometry::from),
        ..geojson::Feature::default()
    });
    convert_features(features, layer.crs.as_ref())
}
