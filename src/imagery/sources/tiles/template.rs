//! Tile path templates, such as `tiles/{z}/{x}/{y}.png`.

use crate::error::{Result, fail};
use crate::geo::TileId;

/// `{-y}` counts rows from the south, as TMS does.
const FIELDS: [&str; 4] = ["{z}", "{x}", "{y}", "{-y}"];

/// The value of each of `FIELDS`, if it has been parsed.
pub type FieldValues = [Option<u32>; FIELDS.len()];

pub fn is_template(path: &str) -> bool {
    FIELDS.iter().any(|field| path.contains(field))
}

pub fn validate_template(template: &str) -> Result<()> {
    match FIELDS.map(|field| template.contains(field)) {
        [true, true, has_xyz_row, has_tms_row] if has_xyz_row != has_tms_row => Ok(()),
        _ => fail!(
            Invalid,
            "a tile template needs {{z}}, {{x}} and {{y}}; or {{-y}}, for rows that count from the south"
        ),
    }
}

/// Converts a row number between XYZ and TMS.
fn flip_row(zoom: u32, row: u32) -> Option<u32> {
    (1_u32.checked_shl(zoom)? - 1).checked_sub(row)
}

pub fn expand_template(template: &str, TileId { z, x, y }: TileId) -> String {
    let values = [z, x, y, flip_row(z, y).unwrap_or_default()];
    FIELDS.iter().zip(values).fold(template.to_owned(), |path, (field, value)| path.replace(field, &value.to_string()))
}

/// Matches `file_name` against `pattern`, one component of a template, and adds the parsed fields to `values`.
pub fn match_template(mut pattern: &str, mut file_name: &str, mut values: FieldValues) -> Option<FieldValues> {
    while let Some(start) = pattern.find('{') {
        let field_index = FIELDS.iter().position(|field| pattern[start..].starts_with(field))?;
        file_name = file_name.strip_prefix(&pattern[..start])?;
        let (digits, rest) = file_name.split_at(file_name.bytes().take_while(u8::is_ascii_digit).count());
        values[field_index] = Some(digits.parse().ok()?);
        (pattern, file_name) = (&pattern[start + FIELDS[field_index].len()..], rest);
    }
    (pattern == file_name).then_some(values)
}

pub fn to_tile_id([z, x, y, tms_row]: FieldValues) -> Option<TileId> {
    TileId::new(z?, x?, y.or_else(|| flip_row(z?, tms_row?))?)
}
