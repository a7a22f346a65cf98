//! The GeoJSON writer. It serializes records directly, without building a JSON tree.

use serde::Serialize;

use super::geometry::GeometrySyntax;
use super::json::{write_json, write_list};
use super::options::OutputOptions;
use super::table::OutputTable;
use crate::error::{Result, fail};
use crate::estimate::{Provenance, Record, RecordId};

const GEOJSON_SYNTAX: GeometrySyntax = GeometrySyntax {
    polygon_prefix: r#"{"type":"Polygon","coordinates":"#,
    multipolygon_prefix: r#"{"type":"MultiPolygon","coordinates":"#,
    suffix: "}",
    brackets: *b"[]",
    position_delimiters: ["[", ",", "]"],
    empty_geometry: "null",
};

/// The leading members of the top-level object.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Header<'a, Links> {
    r#type: &'static str,
    #[serde(flatten)]
    provenance: &'a Provenance,
    #[serde(skip_serializing_if = "Option::is_none")]
    number_matched: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    number_returned: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    links: Option<&'a Links>,
}

pub fn encode_feature_collection(table: &OutputTable, links: Option<&impl Serialize>) -> Result<Vec<u8>> {
    let header = Header {
        r#type: "FeatureCollection",
        provenance: table.estimates.provenance(),
        number_matched: table.matched_count,
        number_returned: (table.matched_count.is_some() || links.is_some()).then_some(table.records.len()),
        links,
    };
    let mut buffer = start_document(&header, table.records.len())?;
    buffer.extend(br#","features":"#);
    write_list(&mut buffer, *b"[]", &table.records, |buffer, record| {
        buffer.extend(br#"{"type":"Feature""#);
        finish_feature(buffer, table, record)
    })?;
    buffer.push(b'}');
    Ok(buffer)
}

/// `table` must have exactly one record.
pub fn encode_feature(table: &OutputTable, links: &impl Serialize) -> Result<Vec<u8>> {
    let [record] = &table.records[..] else {
        fail!(Internal, "expected 1 record for a Feature, but the table has {}", table.records.len());
    };
    let provenance = table.estimates.provenance();
    let header =
        Header { r#type: "Feature", provenance, number_matched: None, number_returned: None, links: Some(links) };
    let mut buffer = start_document(&header, 1)?;
    finish_feature(&mut buffer, table, record)?;
    Ok(buffer)
}

/// Returns a buffer that has capacity for `feature_count` features, and contains `header` without its closing brace.
fn start_document(header: &Header<impl Serialize>, feature_count: usize) -> Result<Vec<u8>> {
    let mut buffer = Vec::with_capacity(2048 + 768 * feature_count);
    write_json(&mut buffer, header)?;
    buffer.pop();
    Ok(buffer)
}

/// Writes the id, properties and geometry of `record` into an open object, and closes the object.
fn finish_feature<'a>(buffer: &mut Vec<u8>, table: &OutputTable<'a>, record: &Record<'a>) -> Result<()> {
    table.estimates.check_cancelled()?;
    if let Some(id) = record.id() {
        buffer.extend(br#","id":"#);
        match id {
            RecordId::Code(code) => write_json(buffer, &code)?,
            RecordId::Cell(cell) => write_json(buffer, &format_args!("{cell}"))?,
            RecordId::Posted(id) => write_json(buffer, id)?,
        }
    }
    buffer.extend(br#","properties":"#);
    write_list(buffer, *b"{}", table.iter_selected_fields(record), |buffer, (name, field)| {
        write_json(buffer, &name)?;
        buffer.push(b':');
        write_json(buffer, &field)
    })?;
    buffer.extend(br#","geometry":"#);
    write_geometry_member(buffer, record, table.options)?;
    buffer.push(b'}');
    Ok(())
}

fn write_geometry_member(buffer: &mut Vec<u8>, record: &Record, options: &OutputOptions) -> Result<()> {
    if !options.has_geometry {
        buffer.extend(b"null");
        // With `bbox`, a client can zoom to a feature without its geometry.
        return record.bounds().map_or(Ok(()), |bounds| {
            buffer.extend(br#","bbox":"#);
            write_json(buffer, &bounds)
        });
    }
    match (options.simplify_m, record.posted_geometry(), record.cached_geojson()) {
        (None, Some(posted_geometry), _) => write_json(buffer, posted_geometry)?,
        (None, None, Some(cache_entry)) => match cache_entry.get() {
            Some(bytes) => buffer.extend(bytes),
            None => {
                let start_offset = buffer.len();
                GEOJSON_SYNTAX.write_geometry(buffer, record, None)?;
                cache_entry.get_or_init(|| buffer[start_offset..].to_vec());
            }
        },
        _ => GEOJSON_SYNTAX.write_geometry(buffer, record, options.simplify_m)?,
    }
    Ok(())
}
