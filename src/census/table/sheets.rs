//! Reads the cells of a CSV file or workbook as text, before the header is located.

use std::io::Cursor;

use calamine::{Data, Reader};
use csv::{Position, ReaderBuilder, StringRecord};

use crate::error::{ErrorKind, Result, fail, format_list};
use crate::parser_panic::catch_parser_panic;

/// `.xlsx` and `.ods` files are zip archives, and `.xls` files are OLE compound files.
pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xD0\xCF\x11\xE0")
}

pub fn parse_csv(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    // The reader reports the position where the previous row ended, before any empty lines and the LF of a CRLF.
    let find_start_line = |row: &StringRecord| {
        let remaining_bytes = &text.as_bytes()[row.position().map_or(0, Position::byte) as usize..];
        let line_breaks = remaining_bytes.iter().take_while(|byte| b"\r\n".contains(byte));
        get_line_number(row) + line_breaks.filter(|&&byte| byte == b'\n').count() as u64
    };
    // The reader cannot fail: the input is valid UTF-8 in memory, and rows may have any length.
    builder
        .from_reader(text.as_bytes())
        .into_records()
        .flatten()
        .map(move |row| build_record(row.iter(), find_start_line(&row)))
}

/// Returns the name and rows of the sheet `sheet_name`, or by default of every sheet.
pub fn parse_workbook(bytes: &[u8], sheet_name: Option<&str>) -> Result<Vec<(String, Vec<StringRecord>)>> {
    let to_error =
        |error: calamine::Error| ErrorKind::Invalid.wrap_error(error).with_context("cannot read the workbook");
    let mut workbook =
        catch_parser_panic(|| calamine::open_workbook_auto_from_rs(Cursor::new(bytes)))?.map_err(to_error)?;
    let mut names = workbook.sheet_names();
    match sheet_name {
        Some(sheet_name) if names.iter().any(|name| name == sheet_name) => names = vec![sheet_name.to_owned()],
        Some(sheet_name) => {
            fail!(Unusable, "the workbook has no sheet {sheet_name:?}; its sheets are {}", format_list(names))
        }
        None => {}
    }
    let format_cell = |cell: &Data| match cell {
        // Six decimals cannot be mistaken for a group of thousands.
        Data::Float(number) if number.fract() != 0.0 => format!("{number:.6}"),
        _ => cell.to_string(),
    };
    let read_sheet = |name: String| {
        let cells = catch_parser_panic(|| workbook.worksheet_range(&name))?.map_err(to_error)?;
        let line_numbers = u64::from(cells.start().map_or(0, |(row, _)| row)) + 1..;
        Ok((
            name,
            cells.rows().zip(line_numbers).map(|(row, line)| build_record(row.iter().map(format_cell), line)).collect(),
        ))
    };
    names.into_iter().map(read_sheet).collect()
}

fn build_record(cells: impl Iterator<Item = impl AsRef<str>>, line: u64) -> StringRecord {
    let is_padding = |character: char| character.is_whitespace() || "\u{feff}\u{200b}\u{1a}".contains(character);
    let mut row = StringRecord::new();
    for cell in cells {
        let cell = cell.as_ref().trim_matches(is_padding);
        // `="011"` protects a leading zero in a spreadsheet. After a space, the CSV reader leaves quotes in a cell.
        let unquoted = cell.trim_start_matches('=').strip_prefix('"').and_then(|cell| cell.strip_suffix('"'));
        row.push_field(unquoted.unwrap_or(cell));
    }
    row.set_position(Some(Position::new().set_line(line).clone()));
    row
}

/// Returns `None` if `column` is `None`, or the cell is missing or empty.
pub fn get_cell(row: &StringRecord, column: Option<usize>) -> Option<&str> {
    row.get(column?).filter(|cell| !cell.is_empty())
}

pub fn get_line_number(row: &StringRecord) -> u64 {
    row.position().map_or(0, Position::line)
}
