//! The CSV writer. Text is always quoted, and escaped so that a spreadsheet does not evaluate it as a formula.

use std::collections::HashMap;

use geojson::JsonValue;
use geojson::feature::Id as PostedId;

use super::geometry::GeometrySyntax;
use super::json::write_json;
use super::metadata::{VERBOSE_ENTRIES, flatten_provenance};
use super::table::OutputTable;
use crate::error::{Result, fail};
use crate::estimate::{Field, Record, RecordId, find_input_name};

const WKT_SYNTAX: GeometrySyntax = GeometrySyntax {
    polygon_prefix: "\"POLYGON ",
    multipolygon_prefix: "\"MULTIPOLYGON ",
    suffix: "\"",
    brackets: *b"()",
    position_delimiters: ["", " ", ""],
    empty_geometry: "",
};

const MAX_COLUMNS: usize = 2000;

pub fn encode_csv(table: &OutputTable) -> Result<Vec<u8>> {
    let (property_names, column_indices) = collect_property_columns(table)?;
    let provenance = flatten_provenance(table.estimates.provenance())?;
    let has_cells = table.records.first().and_then(Record::cell).is_some();
    let mut trailing_names: Vec<&str> = if has_cells { vec!["longitude", "latitude"] } else { Vec::new() };
    trailing_names.extend(provenance.iter().map(|(name, _)| name.as_str()));
    trailing_names.extend(table.options.has_geometry.then_some("WKT"));

    // Without the byte order mark, Excel decodes the file with the system's legacy code page.
    let mut buffer = "\u{feff}id".as_bytes().to_vec();
    for name in &property_names {
        buffer.push(b',');
        if *name == "id" || trailing_names.contains(name) {
            write_column_name(&mut buffer, &find_input_name(name, |name| column_indices.contains_key(name)));
        } else {
            write_column_name(&mut buffer, name);
        }
    }
    buffer.extend(format!(",{}\r\n", trailing_names.join(",")).as_bytes());

    // Credits and notes are long and identical for all rows, so only the first row has them.
    let (full_provenance, short_provenance) =
        (encode_provenance(&provenance, &[]), encode_provenance(&provenance, &VERBOSE_ENTRIES));
    let mut row_fields = vec![None; property_names.len()];
    for (row_index, record) in table.records.iter().enumerate() {
        table.estimates.check_cancelled()?;
        write_id(&mut buffer, record, table.options.offset + row_index + 1)?;
        for (name, field) in table.iter_selected_fields(record) {
            if let Some(&column_index) = column_indices.get(name) {
                row_fields[column_index] = Some(field);
            }
        }
        for field in &mut row_fields {
            buffer.push(b',');
            field.take().map_or(Ok(()), |field| write_field(&mut buffer, field))?;
        }
        let centre = record.cell().map(|cell| cell.bounds.centre());
        for degrees in centre.into_iter().flat_map(<[f64; 2]>::from) {
            buffer.push(b',');
            write_json(&mut buffer, &((degrees * 1e7).round() / 1e7))?;
        }
        buffer.extend(if row_index == 0 { &full_provenance } else { &short_provenance });
        if table.options.has_geometry {
            buffer.push(b',');
            WKT_SYNTAX.write_geometry(&mut buffer, record, table.options.simplify_m)?;
        }
        buffer.extend(b"\r\n");
    }
    Ok(buffer)
}

/// Returns the selected properties that any record has, in order, and a map from each name to its index.
fn collect_property_columns<'a>(table: &OutputTable<'a>) -> Result<(Vec<&'a str>, HashMap<&'a str, usize>)> {
    let (mut names, mut indices) = (Vec::new(), HashMap::new());
    let fields = table.records.iter().flat_map(Record::iter_input_fields).chain(table.estimates.iter_fields());
    for (name, _) in fields.filter(|(name, _)| table.options.includes_property(name)) {
        indices.entry(name).or_insert_with(|| {
            names.push(name);
            names.len() - 1
        });
    }
    if names.len() > MAX_COLUMNS {
        let column_count = names.len();
        fail!(
            TooLarge,
            "the CSV would have {column_count} columns, over the limit of {MAX_COLUMNS}; select fewer with `properties`"
        );
    }
    Ok((names, indices))
}

/// Encodes the provenance columns of a row, leaving those in `blank_names` empty.
fn encode_provenance(provenance: &[(String, String)], blank_names: &[&str]) -> Vec<u8> {
    let mut buffer = Vec::new();
    for (name, text) in provenance {
        buffer.push(b',');
        if !text.is_empty() && !blank_names.contains(&name.as_str()) {
            write_quoted(&mut buffer, text);
        }
    }
    buffer
}

/// Writes `row_number` if `record` has no id.
fn write_id(buffer: &mut Vec<u8>, record: &Record, row_number: usize) -> Result<()> {
    match record.id() {
        Some(RecordId::Code(text)) => write_quoted(buffer, text),
        Some(RecordId::Posted(PostedId::String(text))) => write_quoted(buffer, text),
        Some(RecordId::Posted(PostedId::Number(number))) => write_json(buffer, number)?,
        Some(RecordId::Cell(cell)) => write_json(buffer, &format_args!("{cell}"))?,
        None => write_json(buffer, &row_number)?,
    }
    Ok(())
}

fn write_field(buffer: &mut Vec<u8>, field: Field) -> Result<()> {
    match field {
        Field::Number(None) | Field::Text(None) | Field::Flag(None) | Field::Posted(JsonValue::Null) => {}
        Field::Text(Some(text)) => write_quoted(buffer, text),
        Field::Posted(JsonValue::String(text)) => write_quoted(buffer, text),
        Field::Posted(value @ (JsonValue::Array(_) | JsonValue::Object(_))) => write_quoted(buffer, &value.to_string()),
        _ => write_json(buffer, &field)?,
    }
    Ok(())
}

fn write_column_name(buffer: &mut Vec<u8>, name: &str) {
    if !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        buffer.extend(name.as_bytes());
    } else {
        write_quoted(buffer, name);
    }
}

/// Prevents formula injection: prefixes `text` with `'` if it starts with an ASCII or full-width formula character.
fn write_quoted(buffer: &mut Vec<u8>, text: &str) {
    buffer.push(b'"');
    if text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    {
        buffer.push(b'\'');
    }
    for segment in text.split_inclusive('"') {
        buffer.extend(segment.as_bytes());
        buffer.extend(segment.ends_with('"').then_some(b'"'));
    }
    buffer.push(b'"');
}
