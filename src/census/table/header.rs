//! A table's header, which may span several rows.

use std::ops::Range;

use csv::StringRecord;

use super::numbers::{is_missing_value, parse_count, parse_year, to_half_width};
use crate::error::{Result, fail, format_list};

/// The maximum number of header rows on each side of the main row.
const MAX_EXTRA_ROWS: usize = 3;

/// Removes letter case and punctuation, so that `Ages 0 to 14`, `0-14` and `age_0_14` compare equal.
pub fn normalize_name(name: &str) -> String {
    let name: String = name.chars().map(to_half_width).collect();
    let name = name.replace('+', " plus ").replace('<', " under ").to_lowercase();
    let mut words: Vec<&str> =
        name.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.iter().any(|word| word.parse::<u8>().is_ok()) {
        words.retain(|word| !["age", "ages", "aged", "to", "year", "years"].contains(word));
    }
    words.join(" ")
}

/// Whether `label` marks a row or column as the sum of others.
pub fn is_total_label(label: &str) -> bool {
    const TOTAL_WORDS: [&str; 10] =
        ["total", "totals", "subtotal", "sum", "all", "both", "insgesamt", "総数", "合計", "합계"];
    normalize_name(label).split(' ').any(|word| TOTAL_WORDS.contains(&word))
}

pub struct Column {
    /// The header cells from top to bottom, for messages.
    pub title: String,
    /// Normalized names: first the main row's cell, then every run of consecutive non-empty header cells.
    names: Vec<String>,
}

impl Column {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str).filter(|name| !name.is_empty())
    }

    /// Finds a year in the main row's cell, or alone in another header cell. A year inside a longer remark is ignored,
    /// since it need not be the year of the counts.
    pub fn find_year(&self) -> Option<i32> {
        self.names[0].split(' ').chain(self.names()).find_map(parse_year)
    }
}

pub struct Header {
    pub columns: Vec<Column>,
}

pub(super) fn iter_nonempty_cells(row: &StringRecord) -> impl Iterator<Item = &str> {
    row.iter().filter(|cell| !cell.is_empty())
}

/// Returns the range of the header rows around `main_index`. A title or note starts in the first column and has few
/// cells; a data row has numbers that are not all years.
pub(super) fn find_header_range(rows: &[StringRecord], main_index: usize) -> Range<usize> {
    let first_column = rows[main_index].iter().position(|cell| !cell.is_empty()).unwrap_or(0);
    let is_indented = |row: &StringRecord| row.iter().take(first_column + 1).all(str::is_empty);
    let is_upper_header =
        |row: &&StringRecord| iter_nonempty_cells(row).count() >= if is_indented(row) { 1 } else { 3 };
    let is_lower_header = |row: &&StringRecord| {
        let is_count = |cell: &str| is_missing_value(cell) || parse_count(cell, Some(',')).is_ok();
        let is_name = |cell: &str| !is_count(cell) || (is_indented(row) && parse_year(cell).is_some());
        iter_nonempty_cells(row).count() > 0 && iter_nonempty_cells(row).all(is_name)
    };
    let upper_row_count = rows[..main_index].iter().rev().take(MAX_EXTRA_ROWS).take_while(is_upper_header).count();
    let lower_row_count = rows[main_index + 1..].iter().take(MAX_EXTRA_ROWS).take_while(is_lower_header).count();
    main_index - upper_row_count..main_index + lower_row_count + 1
}

impl Header {
    pub(super) fn new(rows: &[StringRecord], main_index: usize) -> Self {
        let last_column = rows.iter().flat_map(|row| (0..row.len()).rfind(|&index| !row[index].is_empty())).max();
        let mut previous_cells: Vec<&str> = vec![""; rows.len()];
        let build_column = |index: usize| {
            let mut cells: Vec<&str> = rows.iter().map(|row| row.get(index).unwrap_or_default()).collect();
            // A merged cell is stored in its first column, and also covers the next columns whose text starts lower.
            let top_row = cells.iter().position(|cell| !cell.is_empty()).unwrap_or(0);
            if !previous_cells[top_row].is_empty() {
                cells[..top_row].copy_from_slice(&previous_cells[..top_row]);
            }
            let labels: Vec<&str> = cells.iter().copied().filter(|cell| !cell.is_empty()).collect();
            let runs =
                (1..=labels.len()).flat_map(|length| labels.windows(length)).map(|run| normalize_name(&run.join(" ")));
            let names = std::iter::once(normalize_name(cells[main_index])).chain(runs).collect();
            previous_cells = cells;
            Column { title: labels.join(" "), names }
        };
        Self { columns: (0..last_column.map_or(0, |index| index + 1)).map(build_column).collect() }
    }

    /// Returns the columns that have `name` in the main row, or else those that have it in any header row.
    fn find_matching_columns(&self, name: &str) -> Vec<usize> {
        let name = normalize_name(name);
        let match_first_names = |name_count: usize| -> Vec<usize> {
            let has_name =
                |index: &usize| self.columns[*index].names.iter().take(name_count).any(|alias| *alias == name);
            (0..self.columns.len()).filter(has_name).collect()
        };
        Some(match_first_names(1))
            .filter(|columns| !columns.is_empty())
            .unwrap_or_else(|| match_first_names(usize::MAX))
    }

    pub fn has_column(&self, name: &str) -> bool {
        !self.find_matching_columns(name).is_empty()
    }

    /// Fails if `name` is ambiguous.
    pub fn find_column(&self, name: &str) -> Result<Option<usize>> {
        let candidates = self.find_matching_columns(name);
        match self.select_column(&candidates) {
            None if !candidates.is_empty() => fail!(
                Unusable,
                "several columns are named {name:?} ({}); rename all but one, or name one in full in the config file",
                format_list(candidates.iter().map(|&index| &self.columns[index].title))
            ),
            column => Ok(column),
        }
    }

    /// Returns the only candidate, or the only total among the `candidates`, as in `Male`, `Female` and `Total`.
    pub fn select_column(&self, candidates: &[usize]) -> Option<usize> {
        let total_columns: Vec<usize> =
            candidates.iter().copied().filter(|&index| is_total_label(&self.columns[index].title)).collect();
        match (candidates, &total_columns[..]) {
            (&[index], _) | (_, &[index]) => Some(index),
            _ => None,
        }
    }
}
