//! Reads census totals from tables, before they are matched to boundaries.

use csv::StringRecord;

use super::column_mapping::{ColumnMapping, get_column_names, has_required_columns, validate_overrides};
use super::settings::{ExtraColumns, TotalsColumns, TotalsSpec};
use super::table::{Dialect, Table, get_cell, get_line_number, is_total_label, parse_year};
use super::total::Total;
use super::warnings::{CensusWarning, CensusWarnings};
use crate::error::{ErrorKind, Result, fail, format_list};
use crate::text::{has_decoding_errors, split_path_fragment};

/// Age groups that differ from the population by up to this share still count as the census's own.
const MAX_UNKNOWN_AGE_SHARE: f64 = 0.05;

#[derive(Debug)]
pub(super) struct TotalRecord {
    pub code: String,
    pub total: Total,
    /// The line number and file name, for messages.
    pub location: String,
}

#[derive(Debug, Default)]
pub struct Totals {
    pub(super) records: Vec<TotalRecord>,
    pub(super) extras: ExtraColumns,
    /// The row count and column mapping of each file.
    pub(super) file_summaries: Vec<String>,
    pub(super) warnings: CensusWarnings,
}

impl Totals {
    pub fn new(extras: ExtraColumns) -> Self {
        Self { extras, ..Self::default() }
    }

    /// Adds the rows of a CSV file or a workbook.
    pub fn add_table(&mut self, bytes: &[u8], spec: &TotalsSpec) -> Result<()> {
        let no_overrides = TotalsColumns::new();
        let overrides = spec.columns.as_ref().unwrap_or(&no_overrides);
        validate_overrides(overrides, &self.extras)?;
        let required_names = ["code", "population"].into_iter().flat_map(|field| get_column_names(overrides, field));
        let expected_columns = format!(
            "the columns {}; other names are mapped under [totals_columns] in the config file",
            format_list(required_names)
        );
        let dialect = Dialect { encoding: spec.encoding, thousands: spec.thousands };
        let sheet_name = split_path_fragment(&spec.path).1;
        let table = Table::parse(bytes, sheet_name, dialect, &expected_columns, |header| {
            has_required_columns(header, overrides)
        })?;
        let mapping = ColumnMapping::new(&table.header, overrides, &self.extras)?;
        if table.rows.is_empty() {
            fail!(Unusable, "the table has a header, but no rows");
        }
        let file_name = spec.path.file_name().unwrap_or_default().to_string_lossy();
        let field_lines = mapping.format_fields(&table.header, &self.extras).join("\n  ");
        self.file_summaries.push(format!("{file_name}: {} rows\n  {field_lines}", table.rows.len()));
        if let Some(reason) = &mapping.ignored_reason {
            self.warnings.add(CensusWarning::UnusedColumns, format!("{file_name} ({reason})"));
        }
        let previous_record_count = self.records.len();
        for row in &table.rows {
            self.add_row(&table, row, &mapping, spec.year, &format!("line {} of {file_name}", get_line_number(row)))?;
        }
        if self.records.len() == previous_record_count {
            fail!(Unusable, "none of its rows has both a code and a population");
        }
        Ok(())
    }

    fn add_row(
        &mut self,
        table: &Table,
        row: &StringRecord,
        mapping: &ColumnMapping,
        default_year: Option<i32>,
        location: &str,
    ) -> Result<()> {
        let sum_cells = |columns: &[usize]| table.sum_cells(row, columns);
        let has_number = || row.iter().any(|cell| cell.starts_with(|character: char| character.is_ascii_digit()));
        let is_footnote = || row.iter().filter(|cell| !cell.is_empty()).count() == 1 || !has_number();
        let Some(code) = get_cell(row, mapping.code).filter(|code| !(code.contains(' ') && is_footnote())) else {
            if !is_footnote() && !row.iter().any(is_total_label) {
                self.warnings.add(CensusWarning::UnusedRows, location);
            }
            return Ok(());
        };
        for (header_year, columns) in &mapping.populations {
            let Some(population) = sum_cells(columns)? else {
                self.warnings.add(CensusWarning::UnusedRows, location);
                continue;
            };
            let build_year_error = |cell| {
                ErrorKind::Invalid.with_message(format!("line {}: {cell:?} is not a year", get_line_number(row)))
            };
            let row_year = get_cell(row, mapping.year)
                .map(|cell| parse_year(cell).ok_or_else(|| build_year_error(cell)))
                .transpose()?;
            let mut are_ages_prorated = false;
            let ages = match [sum_cells(&mapping.ages[0])?, sum_cells(&mapping.ages[1])?, sum_cells(&mapping.ages[2])?]
            {
                [Some(young), Some(working), Some(old)] => {
                    are_ages_prorated = (young + working + old - population).abs() > MAX_UNKNOWN_AGE_SHARE * population;
                    self.prorate_ages([young, working, old], population, code)
                }
                [None, None, None] => None,
                _ => {
                    self.warnings.add(CensusWarning::MissingAgeGroup, location);
                    None
                }
            };
            let name = get_cell(row, mapping.name);
            if name.is_some_and(has_decoding_errors) {
                self.warnings.add(CensusWarning::UndecodableName, code);
            }
            let total = Total {
                name: name.filter(|name| !has_decoding_errors(name)).map(str::to_owned),
                year: if mapping.populations.len() > 1 {
                    *header_year
                } else {
                    row_year.or(default_year).or(*header_year)
                },
                population,
                jobs: sum_cells(&mapping.jobs)?,
                ages,
                are_ages_prorated,
                extras: mapping.extras.iter().map(|columns| sum_cells(columns)).collect::<Result<_>>()?,
                assumed_change: None,
            };
            self.records.push(TotalRecord { code: code.to_owned(), total, location: location.to_owned() });
        }
        Ok(())
    }

    fn prorate_ages(&mut self, ages: [f64; 3], population: f64, code: &str) -> Option<[f64; 3]> {
        let sum: f64 = ages.iter().sum();
        if sum > 0.0 && !(0.7..=1.1).contains(&(sum / population)) {
            self.warnings.add(CensusWarning::AgesAsShares, format!("{code} ({sum}, not {population})"));
        }
        match (sum > 0.0, population > 0.0) {
            (true, _) => Some(ages.map(|count| count * population / sum)),
            (false, false) => Some(ages),
            (false, true) => None,
        }
    }
}
