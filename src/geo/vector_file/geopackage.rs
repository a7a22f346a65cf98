//! Reads an OGC GeoPackage: an SQLite file with a table for each layer.

use std::path::Path;

use geojson::{JsonObject, JsonValue};
use geozero::wkb::GpkgWkb;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};

use super::layer::{Layer, LayerSummary, decode_geometry, select_layer, wrap_read_error};
use crate::error::Result;
use crate::geo::crs::Crs;
use crate::parser_panic::catch_parser_panic;

const LAYER_QUERY: &str = "SELECT table_name, column_name, upper(geometry_type_name), srs_id, upper(organization), \
                           organization_coordsys_id, definition \
                           FROM gpkg_geometry_columns JOIN gpkg_spatial_ref_sys USING (srs_id) ORDER BY table_name";

/// The flag in a geometry's fourth byte that marks it as empty.
const EMPTY_FLAG: u8 = 1 << 4;

struct LayerMetadata {
    table: String,
    geometry_column: String,
    geometry_type: String,
    srs_id: i64,
    organization: String,
    code: i64,
    wkt: String,
}

fn query_layers(database: &Connection) -> rusqlite::Result<Vec<LayerMetadata>> {
    let parse_row = |row: &rusqlite::Row| {
        let (table, geometry_column, geometry_type, srs_id, organization, code, wkt) = row.try_into()?;
        Ok(LayerMetadata { table, geometry_column, geometry_type, srs_id, organization, code, wkt })
    };
    database.prepare(LAYER_QUERY)?.query_map([], parse_row)?.collect()
}

pub fn read_layer(path: &Path, layer_name: Option<&str>) -> Result<Layer> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(wrap_read_error)?;
    let layers = query_layers(&database).map_err(wrap_read_error)?;
    let is_polygon_type =
        |geometry_type: &str| !["POINT", "STRING", "CURVE"].iter().any(|suffix| geometry_type.ends_with(suffix));
    let summaries: Vec<_> = layers
        .iter()
        .map(|layer| LayerSummary { name: layer.table.clone(), has_polygons: is_polygon_type(&layer.geometry_type) })
        .collect();
    let layer = &layers[select_layer(&summaries, layer_name)?];
    // The ids 0 and -1, and GDAL's 99999, mean an undefined CRS.
    let crs = match layer.srs_id {
        -1 | 0 | 99_999 => None,
        _ => Crs::from_code_or_wkt((layer.organization == "EPSG").then_some(layer.code), Some(&layer.wkt))?,
    };

    let query = format!("SELECT * FROM \"{}\"", layer.table.replace('"', "\"\""));
    let mut statement = database.prepare(&query).map_err(wrap_read_error)?;
    let columns: Vec<String> = catch_parser_panic(|| statement.column_names().map(str::to_owned).collect())?;
    let (mut cursor, mut rows) = (statement.query([]).map_err(wrap_read_error)?, Vec::new());
    while let Some(row) = cursor.next().map_err(wrap_read_error)? {
        let (mut properties, mut geometry) = (JsonObject::new(), None);
        for (index, name) in columns.iter().enumerate() {
            let value = match row.get_ref(index).map_err(wrap_read_error)? {
                value if name.eq_ignore_ascii_case(&layer.geometry_column) => {
                    let blob =
                        value.as_blob().ok().filter(|blob| blob.get(3).is_some_and(|flags| flags & EMPTY_FLAG == 0));
                    geometry = blob.map(|blob| decode_geometry(rows.len() + 1, &GpkgWkb(blob))).transpose()?;
                    continue;
                }
                ValueRef::Integer(number) => number.into(),
                ValueRef::Real(number) => number.into(),
                ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
                ValueRef::Null | ValueRef::Blob(_) => JsonValue::Null,
            };
            properties.insert(name.clone(), value);
        }
        rows.push((properties, geometry));
    }
    Ok(Layer { crs, rows })
}
