//! Maps the fields of a census total to the columns of a totals file.

use super::age_columns::{AGE_GROUPS, find_age_columns};
use super::settings::{ExtraColumns, TotalsColumns};
use super::table::{Header, normalize_name, parse_year};
use crate::error::{Result, fail, format_list};

const STANDARD_FIELDS: [&str; 8] =
    ["code", "name", "year", "population", "jobs", AGE_GROUPS[0], AGE_GROUPS[1], AGE_GROUPS[2]];

/// Column indices by field. A count is the sum of its columns, and has no columns if the file lacks it.
#[derive(Default)]
pub struct ColumnMapping {
    pub code: Option<usize>,
    pub name: Option<usize>,
    pub year: Option<usize>,
    /// The year in the header, and the columns. A wide-format file, with a column for each year, has several entries.
    pub populations: Vec<(Option<i32>, Vec<usize>)>,
    pub jobs: Vec<usize>,
    pub ages: [Vec<usize>; 3],
    pub extras: Vec<Vec<usize>>,
    /// The reason why some recognized columns are ignored.
    pub ignored_reason: Option<String>,
}

/// Returns the column names that `overrides` gives for `field`, or else `field` itself.
pub fn get_column_names<'a>(overrides: &'a TotalsColumns, field: &'a str) -> Vec<&'a str> {
    overrides.get(field).map_or(vec![field], |names| names.as_slice().iter().map(String::as_str).collect())
}

/// Finds the wide-format population columns, which have names such as `2030` or `Population 2030`.
fn find_year_columns(header: &Header) -> Vec<(Option<i32>, Vec<usize>)> {
    let find_year = |title: &str| {
        let name = normalize_name(title);
        let is_expected_word = |word| ["population", "pop", "total"].contains(&word) || parse_year(word).is_some();
        name.split(' ').find_map(parse_year).filter(|_| name.split(' ').all(is_expected_word))
    };
    let columns = header.columns.iter().enumerate();
    columns.filter_map(|(index, column)| Some((Some(find_year(&column.title)?), vec![index]))).collect()
}

/// Fails if `overrides` has a key that is neither a standard field nor one of `extras`.
pub fn validate_overrides(overrides: &TotalsColumns, extras: &ExtraColumns) -> Result<()> {
    if let Some(key) =
        overrides.keys().find(|key| !STANDARD_FIELDS.contains(&key.as_str()) && !extras.contains_key(*key))
    {
        fail!(
            Invalid,
            "the config file maps {key:?}, which is not under [extra_columns], nor among {}",
            format_list(STANDARD_FIELDS)
        );
    }
    Ok(())
}

pub fn has_required_columns(header: &Header, overrides: &TotalsColumns) -> bool {
    let has_field = |field: &str| get_column_names(overrides, field).iter().all(|name| header.has_column(name));
    has_field("code")
        && (has_field("population") || (!overrides.contains_key("population") && !find_year_columns(header).is_empty()))
}

impl ColumnMapping {
    pub fn new(header: &Header, overrides: &TotalsColumns, extras: &ExtraColumns) -> Result<Self> {
        let find_columns = |field: &str| {
            let mut columns = Vec::new();
            for name in get_column_names(overrides, field) {
                match header.find_column(name)? {
                    None if overrides.contains_key(field) => {
                        fail!(Unusable, "the table has no column {name:?}, which the config file names for {field}")
                    }
                    column => columns.extend(column),
                }
            }
            Ok(columns)
        };
        let find_single_column = |field: &str| match find_columns(field)?[..] {
            [_, _, ..] => {
                fail!(Invalid, "the config file names several columns for {field}; only counts can be summed")
            }
            ref columns => Ok(columns.first().copied()),
        };
        let mut mapping =
            Self { code: find_single_column("code")?, name: find_single_column("name")?, ..Self::default() };
        let year_columns = if overrides.contains_key("population") { Vec::new() } else { find_year_columns(header) };
        // A column named exactly `population` takes precedence over year columns.
        let has_population_column = header.columns.iter().any(|column| normalize_name(&column.title) == "population");
        mapping.populations = if year_columns.is_empty() || has_population_column {
            let columns = find_columns("population")?;
            vec![(columns.first().and_then(|&index| header.columns[index].find_year()), columns)]
        } else {
            year_columns
        };
        if mapping.populations.len() > 1 {
            let count_fields = STANDARD_FIELDS[4..].iter().copied().chain(extras.keys().map(String::as_str));
            let ignored_fields: Vec<&str> = count_fields
                .filter(|field| get_column_names(overrides, field).iter().any(|name| header.has_column(name)))
                .collect();
            mapping.ignored_reason = (!ignored_fields.is_empty()).then(|| {
                format!("population has a column for each year, so {} have no year", format_list(ignored_fields))
            });
            mapping.extras = vec![Vec::new(); extras.len()];
            return Ok(mapping);
        }
        (mapping.year, mapping.jobs) = (find_single_column("year")?, find_columns("jobs")?);
        mapping.extras = extras.keys().map(|name| find_columns(name)).collect::<Result<_>>()?;
        if AGE_GROUPS.iter().any(|group| overrides.contains_key(*group)) {
            mapping.ages = [find_columns(AGE_GROUPS[0])?, find_columns(AGE_GROUPS[1])?, find_columns(AGE_GROUPS[2])?];
            if mapping.ages.iter().any(Vec::is_empty) {
                fail!(
                    Unusable,
                    "the table has only some of the columns {}; give all three or none",
                    format_list(AGE_GROUPS)
                );
            }
        } else {
            match find_age_columns(header) {
                Ok(columns) => mapping.ages = columns.unwrap_or_default(),
                Err(reason) => {
                    mapping.ignored_reason =
                        Some(format!("{reason}; list each age group's columns in the config file"));
                }
            }
        }
        Ok(mapping)
    }

    /// Returns a line for each mapped field, with the titles of its columns.
    pub fn format_fields(&self, header: &Header, extras: &ExtraColumns) -> Vec<String> {
        let text_fields = [("code", self.code), ("name", self.name), ("year", self.year)];
        let text_fields = text_fields.iter().map(|(field, column)| (*field, column.as_slice()));
        let count_fields = (self.populations.iter().map(|(_, columns)| ("population", columns)))
            .chain([("jobs", &self.jobs)])
            .chain(AGE_GROUPS.into_iter().zip(&self.ages))
            .chain(extras.keys().map(String::as_str).zip(&self.extras));
        let format_field = |(field, columns): (&str, &[usize])| {
            let titles: Vec<String> =
                columns.iter().map(|&index| format!("{:?}", header.columns[index].title)).collect();
            (!titles.is_empty()).then(|| format!("{field} from {}", titles.join(" + ")))
        };
        text_fields.chain(count_fields.map(|(field, columns)| (field, &columns[..]))).filter_map(format_field).collect()
    }
}
