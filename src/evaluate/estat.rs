//! Parses e-Stat's mesh tables of Japan's census, in their published format.

use std::collections::{BTreeMap, BTreeSet};

use super::labelled_area::LabelCounts;
use crate::census::Dialect;
use crate::census::table::{Table, get_cell, get_line_number};
use crate::error::{Result, fail};
use crate::geo::jis_mesh::{find_10_km_square, list_cell_codes, parse_mesh_code, truncate_to_10_km_code};
use crate::text::Encoding;

const CODE_COLUMN: &str = "KEY_CODE";
const POPULATION_COLUMN: &str = "人口（総数）";
const AGE_COLUMNS: [&str; 3] = ["0～14歳人口 総数", "15～64歳人口 総数", "65歳以上人口 総数"];

pub fn is_mesh_table(bytes: &[u8]) -> bool {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).starts_with(CODE_COLUMN.as_bytes())
}

struct MeshRow {
    code: String,
    counts: LabelCounts,
    /// If the cell is merged with others for confidentiality, the code of the cell that reports the group's ages.
    merge_target: Option<String>,
}

/// The accumulated rows of any number of tables.
#[derive(Default)]
pub struct MeshTables {
    rows: Vec<MeshRow>,
}

impl MeshTables {
    pub fn with_table(mut self, bytes: &[u8]) -> Result<Self> {
        // The tables are published in CP932, but an editor may convert them. Japanese text in CP932 is not valid UTF-8.
        let dialect = Dialect { encoding: str::from_utf8(bytes).is_err().then_some(Encoding::CP932), thousands: None };
        let table = Table::parse(bytes, None, dialect, "the column KEY_CODE", |header| header.has_column(CODE_COLUMN))?;
        let find_column = |name: &str| table.header.find_column(name);
        let code_column = find_column(CODE_COLUMN)?;
        let (suppression_column, target_column) = (find_column("HTKSYORI")?, find_column("HTKSAKI")?);
        let Some(population_column) = find_column(POPULATION_COLUMN)? else {
            fail!(
                Unusable,
                "the table has no column {POPULATION_COLUMN}; use the census table of population and households"
            );
        };
        let age_columns = [find_column(AGE_COLUMNS[0])?, find_column(AGE_COLUMNS[1])?, find_column(AGE_COLUMNS[2])?];
        for row in &table.rows {
            let line_number = get_line_number(row);
            let read_count = |column: Option<usize>| table.sum_cells(row, column.as_slice());
            let (Some(code), Some(population)) = (get_cell(row, code_column), read_count(Some(population_column))?)
            else {
                fail!(Invalid, "line {line_number} has no code or no population");
            };
            parse_mesh_code(code).map_err(|error| error.with_context(format!("line {line_number}")))?;
            let [young, working, old] = age_columns.map(read_count);
            let ages = young?.zip(working?).zip(old?).map(|((young, working), old)| [young, working, old]);
            // 1 marks a cell whose ages include those of suppressed cells, and 2 marks a suppressed cell.
            let merge_target = match (get_cell(row, suppression_column), get_cell(row, target_column)) {
                (Some("1"), _) => Some(code.to_owned()),
                (Some("2"), Some(target_code)) => Some(target_code.to_owned()),
                (Some("2"), None) => fail!(Invalid, "line {line_number} is suppressed, but has no HTKSAKI"),
                _ => None,
            };
            let counts = LabelCounts { population, jobs: None, ages };
            self.rows.push(MeshRow { code: code.to_owned(), counts, merge_target });
        }
        Ok(self)
    }

    /// Returns counts by mesh code. The ages of merged cells are allocated in proportion to population, and a cell on a
    /// prefecture border is the sum of its rows.
    pub fn into_cell_counts(self) -> BTreeMap<String, LabelCounts> {
        let mut merge_groups: BTreeMap<&str, LabelCounts> = BTreeMap::new();
        for MeshRow { counts, merge_target, .. } in &self.rows {
            let Some(target_code) = merge_target else { continue };
            let group = merge_groups.entry(target_code).or_default();
            group.population += counts.population;
            if let Some(ages) = counts.ages {
                let previous_ages = group.ages.unwrap_or_default();
                group.ages = Some([0, 1, 2].map(|index| ages[index] + previous_ages[index]));
            }
        }
        let mut cells: BTreeMap<String, LabelCounts> = BTreeMap::new();
        for MeshRow { code, counts, merge_target } in &self.rows {
            let allocate_ages = |group: &LabelCounts| {
                group.ages.map(|ages| ages.map(|count| count * counts.population / group.population.max(1.0)))
            };
            let ages =
                merge_target.as_deref().and_then(|code| merge_groups.get(code)).map_or(counts.ages, allocate_ages);
            let counts = LabelCounts { ages, ..*counts };
            cells.entry(code.clone()).and_modify(|sum| *sum = *sum + counts).or_insert(counts);
        }
        let zero_counts = LabelCounts { population: 0.0, jobs: None, ages: Some([0.0; 3]) };
        for code in list_interior_codes(&cells) {
            cells.entry(code).or_insert(zero_counts);
        }
        cells
    }
}

/// Lists the codes of all cells in the 10 km squares whose eight neighbours also have rows. Only there does a missing
/// row mean zero population: elsewhere the cell may belong to another prefecture.
fn list_interior_codes(cells: &BTreeMap<String, LabelCounts>) -> Vec<String> {
    let digit_count = cells.keys().map(String::len).max().unwrap_or(0);
    let square_codes: BTreeSet<String> = cells.keys().map(|code| truncate_to_10_km_code(code)).collect();
    let squares: BTreeMap<_, _> =
        square_codes.iter().filter_map(|code| Some((find_10_km_square(code)?, code))).collect();
    let interior_squares =
        squares.iter().filter(|(square, _)| square.iter_neighbourhood().all(|other| squares.contains_key(&other)));
    interior_squares.flat_map(|(_, code)| list_cell_codes(code, digit_count)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_rows(rows: &str) -> BTreeMap<String, LabelCounts> {
        let text =
            format!("KEY_CODE,HTKSYORI,HTKSAKI,T1,T2,T3,T4\n,,,{POPULATION_COLUMN},{}\n{rows}", AGE_COLUMNS.join(","));
        MeshTables::default().with_table(text.as_bytes()).unwrap().into_cell_counts()
    }

    #[test]
    fn ages_of_merged_cells_are_allocated_by_population() {
        let cells =
            parse_rows("533935991,1,,90,20,50,10\n533935982,2,533935991,10,*,*,*\n533935983,2,533935000,3,*,*,*\n");
        assert_eq!(cells["533935991"].ages, Some([18.0, 45.0, 9.0]));
        assert_eq!(cells["533935982"].ages, Some([2.0, 5.0, 1.0]));
        assert_eq!(cells["533935983"], LabelCounts { population: 3.0, jobs: None, ages: None });
    }

    #[test]
    fn only_interior_squares_are_zero_filled() {
        let square_codes = ["523977", "524070", "524071", "533907", "534000", "534001", "533917", "534010", "534011"];
        let rows = square_codes.map(|code| format!("{code}551,0,,4,1,2,1\n"));
        assert_eq!(parse_rows(&rows[..8].concat()).len(), 8);
        let cells = parse_rows(&rows.concat());
        assert_eq!(cells.len(), 8 + 400);
        assert_eq!((cells["534000551"].population, cells["534000994"].population), (4.0, 0.0));
    }
}
