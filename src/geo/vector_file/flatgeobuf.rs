//! Reads a FlatGeobuf file.

use std::io::Cursor;
use std::path::Path;

use flatgeobuf::packed_r_tree::PackedRTree;
use flatgeobuf::{FallibleStreamingIterator, FeatureProperties, FgbReader};
use geojson::{JsonObject, JsonValue};
use geozero::{ColumnValue, PropertyProcessor};

use super::layer::{Layer, decode_geometry, wrap_read_error};
use crate::error::{Result, fail};
use crate::geo::crs::Crs;
use crate::parser_panic::catch_parser_panic;

const MAGIC_BYTES: usize = 8;

struct PropertyCollector(JsonObject);

impl PropertyProcessor for PropertyCollector {
    fn property(&mut self, _: usize, name: &str, value: &ColumnValue) -> geozero::error::Result<bool> {
        let value = match value {
            ColumnValue::String(text) | ColumnValue::DateTime(text) => (*text).into(),
            ColumnValue::Binary(_) => JsonValue::Null,
            // Numbers, booleans and JSON values are all formatted as valid JSON.
            other => other.to_string().parse().unwrap_or_default(),
        };
        self.0.insert(name.to_owned(), value);
        Ok(false)
    }
}

/// Returns the bytes after one length-prefixed buffer.
fn skip_buffer(bytes: &[u8]) -> Option<&[u8]> {
    let (length, remainder) = bytes.split_first_chunk()?;
    remainder.get(u32::from_le_bytes(*length) as usize..)
}

/// Whether every feature lies within `bytes`. The reader allocates each declared length without checking it.
fn has_valid_lengths(bytes: &[u8], feature_count: u64, node_size: u16) -> bool {
    let index_bytes = match (feature_count, node_size) {
        (0, _) | (_, 0) => 0,
        _ if node_size == 1 || feature_count > bytes.len() as u64 => return false,
        _ => PackedRTree::index_size(feature_count as usize, node_size),
    };
    let feature_bytes =
        bytes.get(MAGIC_BYTES..).and_then(skip_buffer).and_then(|remainder| remainder.get(index_bytes..));
    let last_offset = std::iter::successors(feature_bytes, |remainder| skip_buffer(remainder)).enumerate().last();
    // A streamed file declares a feature count of 0.
    last_offset.is_some_and(|(actual_count, remainder)| {
        if feature_count == 0 { remainder.is_empty() } else { actual_count as u64 >= feature_count }
    })
}

pub fn read_layer(path: &Path) -> Result<Layer> {
    let bytes = std::fs::read(path).map_err(wrap_read_error)?;
    let reader = FgbReader::open(Cursor::new(&bytes)).map_err(wrap_read_error)?;
    let header = reader.header();
    if !has_valid_lengths(&bytes, header.features_count(), header.index_node_size()) {
        fail!(Unusable, "cannot read the file: the FlatGeobuf data is corrupt or truncated");
    }
    let crs = header.crs().map(|crs| {
        let is_epsg = crs.code() > 0 && crs.org().is_none_or(|name| name.eq_ignore_ascii_case("EPSG"));
        Crs::from_code_or_wkt(is_epsg.then_some(crs.code().into()), crs.wkt())
    });
    let crs = crs.transpose()?.flatten();
    // A feature omits its null values.
    let null_properties: JsonObject =
        header.columns().into_iter().flatten().map(|column| (column.name().to_owned(), JsonValue::Null)).collect();
    let (mut features, mut rows) = (reader.select_all().map_err(wrap_read_error)?, Vec::new());
    while let Some(feature) = features.next().map_err(wrap_read_error)? {
        let mut properties = PropertyCollector(null_properties.clone());
        catch_parser_panic(|| feature.process_properties(&mut properties))?.map_err(wrap_read_error)?;
        rows.push((properties.0, feature.geometry().map(|_| decode_geometry(rows.len() + 1, feature)).transpose()?));
    }
    Ok(Layer { crs, rows })
}
