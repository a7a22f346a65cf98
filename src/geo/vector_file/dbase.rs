//! Reads a Shapefile's attribute table.
//!
//! The `dbase` crate is unsuitable: it skips deleted rows, which pairs later rows with the wrong geometries, and it
//! rounds long codes to 32 bits.

use std::ops::Range;

use geojson::{JsonObject, JsonValue};

use crate::error::{Result, fail};
use crate::text::Encoding;

/// The size of the file header, and of each field descriptor.
const HEADER_BYTES: usize = 32;

struct FieldDescriptor {
    name: String,
    field_type: u8,
    width: usize,
}

fn find_code_page(language_driver: u8) -> Option<&'static str> {
    Some(match language_driver {
        0x03 | 0x57..=0x59 => "1252",
        0x13 | 0x7B => "932",
        0x4D | 0x7A => "936",
        0x4E | 0x79 => "949",
        0x4F | 0x78 => "950",
        0x26 | 0x65 => "866",
        0x50 | 0x7C => "874",
        0xC8 => "1250",
        0xC9 => "1251",
        0xCA => "1254",
        0xCB => "1253",
        0xCC => "1257",
        _ => return None,
    })
}

/// Returns each row's values, or `None` for a row that is marked as deleted.
pub fn parse_rows(bytes: &[u8], encoding: Option<Encoding>) -> Result<Vec<Option<JsonObject>>> {
    let Some(header) = bytes.first_chunk::<HEADER_BYTES>() else { fail!(Invalid, "the .dbf file is truncated") };
    let read_integer =
        |range: Range<usize>| header[range].iter().rfold(0, |value, &byte| value << 8 | usize::from(byte));
    let (record_count, data_offset, record_length) = (read_integer(4..8), read_integer(8..10), read_integer(10..12));
    let encoding = encoding.or_else(|| find_code_page(header[29])?.parse().ok()).unwrap_or_default();
    let decode_text =
        |bytes: &[u8]| encoding.decode(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).trim().to_owned();

    let (descriptors, _) = bytes.get(HEADER_BYTES..data_offset).unwrap_or_default().as_chunks::<HEADER_BYTES>();
    let fields: Vec<FieldDescriptor> = descriptors
        .iter()
        .take_while(|bytes| bytes[0] != b'\r')
        .map(|bytes| FieldDescriptor {
            name: decode_text(&bytes[..11]),
            field_type: bytes[11],
            width: bytes[16].into(),
        })
        .collect();
    let has_valid_widths = fields.iter().map(|field| field.width).sum::<usize>() < record_length;
    let data_end = data_offset.saturating_add(record_count.saturating_mul(record_length));
    let Some(records) = bytes.get(data_offset..data_end).filter(|_| has_valid_widths) else {
        fail!(Invalid, "the .dbf file is corrupt or truncated");
    };
    let parse_record = |record: &[u8]| {
        let mut remaining_bytes = &record[1..];
        let parse_field = |field: &FieldDescriptor| {
            let text = decode_text(remaining_bytes.split_off(..field.width).unwrap_or_default());
            let value = match (field.field_type, text.as_str()) {
                (_, "") | (b'L', "?") => JsonValue::Null,
                (b'N' | b'F', _) => (text.parse::<i64>().map(JsonValue::from))
                    .or_else(|_| text.parse::<f64>().map(JsonValue::from))
                    .unwrap_or_default(),
                (b'L', flag) => "TtYy".contains(flag).into(),
                _ => text.into(),
            };
            (field.name.clone(), value)
        };
        (record[0] != b'*').then(|| fields.iter().map(parse_field).collect())
    };
    Ok(records.chunks_exact(record_length).map(parse_record).collect())
}
