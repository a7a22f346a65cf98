//! Parses CSV files and workbooks in the layouts that spreadsheets and statistics offices produce.

mod header;
mod numbers;
mod sheets;

use csv::StringRecord;

pub use self::header::{Header, is_total_label, normalize_name};
use self::header::{find_header_range, iter_nonempty_cells};
pub use self::numbers::{parse_count, parse_year};
pub use self::sheets::{get_cell, get_line_number};
use crate::error::{Result, fail, format_list};
use crate::text::{ENCODING_HINT, Encoding, has_decoding_errors};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The number of leading rows that are searched for the header.
const MAX_PREAMBLE_ROWS: usize = 50;

/// Format options that a table's file does not declare.
#[derive(Debug, Clone, Copy, Default)]
pub struct Dialect {
    pub encoding: Option<Encoding>,
    pub thousands: Option<char>,
}

pub struct Table {
    pub header: Header,
    /// The non-empty rows below the header.
    pub rows: Vec<StringRecord>,
    thousands: Option<char>,
    /// If true, a comma inside a cell is not a decimal separator.
    is_comma_separated: bool,
}

impl Table {
    /// Parses the table whose header satisfies `is_expected_header`, from a workbook or from text with any of
    /// `SEPARATORS`. `expected_columns` describes that header in the error message.
    pub fn parse(
        bytes: &[u8],
        sheet_name: Option<&str>,
        dialect: Dialect,
        expected_columns: &str,
        is_expected_header: impl Fn(&Header) -> bool,
    ) -> Result<Self> {
        let diagnostic = if sheets::is_workbook(bytes) {
            let sheets = sheets::parse_workbook(bytes, sheet_name)?;
            let diagnostic = format!("its sheets are {}", format_list(sheets.iter().map(|(name, _)| name)));
            let mut candidates: Vec<_> = sheets
                .into_iter()
                .filter_map(|(name, rows)| Some((name, find_main_header_row(&rows, &is_expected_header)?, rows)))
                .collect();
            if candidates.len() > 1 {
                let names = format_list(candidates.iter().map(|(name, ..)| name));
                fail!(Unusable, "several sheets have a matching table ({names}); add #{} to the path", candidates[0].0);
            }
            if let Some((_, main_index, rows)) = candidates.pop() {
                return Ok(Self::new(rows, main_index, dialect.thousands));
            }
            diagnostic
        } else {
            let text = dialect.encoding.unwrap_or_default().decode(bytes);
            for separator in SEPARATORS {
                let mut remaining_rows = sheets::parse_csv(&text, separator);
                let mut rows: Vec<_> = remaining_rows.by_ref().take(MAX_PREAMBLE_ROWS).collect();
                let Some(main_index) = find_main_header_row(&rows, &is_expected_header) else { continue };
                rows.extend(remaining_rows);
                let table =
                    Self { is_comma_separated: separator == b',', ..Self::new(rows, main_index, dialect.thousands) };
                table.validate_row_widths(separator)?;
                return Ok(table);
            }
            if has_decoding_errors(&text) {
                format!("the file has text that cannot be decoded: {ENCODING_HINT}")
            } else {
                let first_line: String = text.chars().take_while(|&character| character != '\n').take(120).collect();
                format!("the first line is {first_line:?}")
            }
        };
        fail!(Unusable, "no row names {expected_columns} ({diagnostic})")
    }

    fn new(mut rows: Vec<StringRecord>, main_index: usize, thousands: Option<char>) -> Self {
        let range = find_header_range(&rows, main_index);
        let header_rows: Vec<StringRecord> = rows.drain(..range.end).skip(range.start).collect();
        // Paginated and concatenated files repeat the header.
        rows.retain(|row| !header_rows.contains(row) && row.iter().any(|cell| !cell.is_empty()));
        Self { header: Header::new(&header_rows, main_index - range.start), rows, thousands, is_comma_separated: false }
    }

    /// Rejects a data row that is wider than the header: an unquoted `separator` in a value shifts the later cells.
    fn validate_row_widths(&self, separator: u8) -> Result<()> {
        let column_count = self.header.columns.len();
        let is_shifted = |row: &&StringRecord| {
            row.iter().skip(column_count).any(|cell| !cell.is_empty())
                && row.iter().any(|cell| cell.parse::<f64>().is_ok())
        };
        if let Some(row) = self.rows.iter().find(is_shifted) {
            let (line_number, separator) = (get_line_number(row), char::from(separator));
            fail!(
                Invalid,
                "line {line_number} has more cells than the header; quote values that contain {separator:?}"
            );
        }
        Ok(())
    }

    /// Sums the counts in `columns` of `row`; `None` if `columns` is empty, or a cell is empty or marked missing.
    pub fn sum_cells(&self, row: &StringRecord, columns: &[usize]) -> Result<Option<f64>> {
        let parse_cell = |&column: &usize| {
            // In a series of summed columns, such as age bands, statistics offices write zero as a dash.
            let cell =
                get_cell(row, Some(column)).map(|cell| if cell == "-" && columns.len() > 1 { "0" } else { cell });
            let Some(cell) = cell.filter(|cell| !numbers::is_missing_value(cell)) else { return Ok(None) };
            let thousands = self.thousands.or((self.is_comma_separated && cell.contains(',')).then_some(','));
            let format_location =
                || format!("line {}, column {}", get_line_number(row), self.header.columns[column].title);
            parse_count(cell, thousands).map(Some).map_err(|error| error.with_context(format_location()))
        };
        Ok(columns.iter().map(parse_cell).sum::<Result<Option<f64>>>()?.filter(|_| !columns.is_empty()))
    }
}

/// Returns the index of the first row that is the expected header alone, or else when combined with adjacent rows.
fn find_main_header_row(rows: &[StringRecord], is_expected_header: impl Fn(&Header) -> bool) -> Option<usize> {
    let mut candidates =
        (0..rows.len().min(MAX_PREAMBLE_ROWS)).filter(|&index| rows[index].iter().any(|cell| !cell.is_empty()));
    let is_single_row_header = |&index: &usize| is_expected_header(&Header::new(&rows[index..=index], 0));
    let is_multi_row_header = |&index: &usize| {
        let range = find_header_range(rows, index);
        iter_nonempty_cells(&rows[index]).count() > 1
            && is_expected_header(&Header::new(&rows[range.clone()], index - range.start))
    };
    candidates.clone().find(is_single_row_header).or_else(|| candidates.find(is_multi_row_header))
}
