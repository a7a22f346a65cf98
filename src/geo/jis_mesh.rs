//! Japan's statistical mesh (JIS X 0410): its codes, and its 1 km cells extended to the whole Earth.

use std::fmt;

use super::bbox::LonLatBox;
use super::grid::BlockId;
use crate::error::{Result, fail};

/// The lengths of the codes of a 10 km square and of a 1 km cell. Each further digit selects a quadrant.
const DIGITS_10_KM: usize = 6;
const DIGITS_1_KM: usize = 8;

/// A 1 km cell. Rows count north from the equator and columns east from 180° W, as in [`BlockId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MeshCell {
    pub row: i32,
    pub column: i32,
}

impl MeshCell {
    pub const ROWS_PER_DEGREE: u32 = 120;
    pub const COLUMNS_PER_DEGREE: u32 = 80;

    /// Returns the cell that contains the centre of `bounds`.
    pub fn from_box_centre(bounds: &LonLatBox) -> Self {
        let (longitude, latitude) = bounds.centre();
        let row = (latitude * f64::from(Self::ROWS_PER_DEGREE)).floor() as i32;
        Self { row, column: ((longitude + 180.0) * f64::from(Self::COLUMNS_PER_DEGREE)).floor() as i32 }
    }

    /// Returns the mesh-aligned square of `side` by `side` cells that contains this cell.
    pub fn to_square(self, side: i32) -> MeshSquare {
        let align_index = |index: i32| index.div_euclid(side) * side;
        MeshSquare { corner: Self { row: align_index(self.row), column: align_index(self.column) }, side }
    }

    pub fn bounds(self) -> LonLatBox {
        self.to_square(1).bounds()
    }
}

impl From<BlockId> for MeshCell {
    /// Valid only for a grid whose blocks are single 1 km cells.
    fn from(BlockId { row, column }: BlockId) -> Self {
        Self { row, column }
    }
}

/// A square of `side` by `side` 1 km cells. It need not be aligned to a multiple of `side`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct MeshSquare {
    /// The south-west cell.
    pub corner: MeshCell,
    pub side: i32,
}

impl MeshSquare {
    /// Iterates row by row from the south-west.
    pub fn iter_cells(self) -> impl Iterator<Item = MeshCell> {
        let MeshCell { row, column } = self.corner;
        (row..row + self.side)
            .flat_map(move |row| (column..column + self.side).map(move |column| MeshCell { row, column }))
    }

    pub fn bounds(self) -> LonLatBox {
        let columns_per_degree = MeshCell::COLUMNS_PER_DEGREE.cast_signed();
        compute_bounds(self.corner.row, self.corner.column - 180 * columns_per_degree, self.side, columns_per_degree)
    }

    /// Returns the 3 by 3 squares of this size that are centred on this one, including itself.
    pub(crate) fn iter_neighbourhood(self) -> impl Iterator<Item = Self> {
        let Self { corner: MeshCell { row, column }, side } = self;
        let to_corner =
            move |index: i32| MeshCell { row: row + (index / 3 - 1) * side, column: column + (index % 3 - 1) * side };
        (0..9).map(move |index| Self { corner: to_corner(index), side })
    }
}

impl fmt::Display for MeshSquare {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (longitude, latitude) = self.bounds().centre();
        write!(formatter, "latitude {latitude:.3}, longitude {longitude:.3}")
    }
}

/// Returns the bounds of `side` by `side` cells of any mesh level. `row` counts from the equator and `column` from 0°.
///
/// Each edge is one division of two integers, so adjacent cells and nested levels have bit-identical edges.
fn compute_bounds(row: i32, column: i32, side: i32, columns_per_degree: i32) -> LonLatBox {
    let to_longitude = |column: i32| f64::from(column) / f64::from(columns_per_degree);
    let to_latitude = |row: i32| f64::from(row * 2) / f64::from(columns_per_degree * 3);
    let (east, north) = (to_longitude(column + side), to_latitude(row + side));
    LonLatBox { west: to_longitude(column), south: to_latitude(row), east, north }
}

/// Returns the bounds of a mesh code of 4 digits (80 km), 6 (10 km), 8 (1 km), or 9 to 11 (500 m to 125 m).
pub fn parse_mesh_code(code: &str) -> Result<LonLatBox> {
    let digits: Option<Vec<i32>> = code.chars().map(|digit| digit.to_digit(10).map(u32::cast_signed)).collect();
    let Some(digits) = digits.filter(|digits| matches!(digits.len(), 4 | 6 | 8..=11)) else {
        fail!(Invalid, "{code:?} is not a mesh code: JIS X 0410 codes have 4, 6, or 8 to 11 digits");
    };
    let (mut row, mut column) = (digits[0] * 10 + digits[1], 100 + digits[2] * 10 + digits[3]);
    if column >= 180 {
        fail!(Invalid, "{code:?} is not a mesh code: its third and fourth digits give a longitude beyond 180° east");
    }
    let (digit_pairs, quadrants) = digits[4..].split_at((digits.len() - 4).min(4));
    let pair_levels = digit_pairs.chunks(2).zip([8, 10]).map(|(pair, base)| (pair[0], pair[1], base));
    let quadrant_levels = quadrants.iter().map(|digit| ((digit - 1).div_euclid(2), (digit - 1).rem_euclid(2), 2));
    let mut columns_per_degree = 1;
    for (row_digit, column_digit, base) in pair_levels.chain(quadrant_levels) {
        if !(0..base).contains(&row_digit) || column_digit >= base {
            fail!(
                Invalid,
                "{code:?} is not a mesh code: digits 5 and 6 must be 0 to 7, and digits 9 to 11 must be 1 to 4"
            );
        }
        (row, column) = (row * base + row_digit, column * base + column_digit);
        columns_per_degree *= base;
    }
    Ok(compute_bounds(row, column, 1, columns_per_degree))
}

/// Returns the code of the 10 km square that contains `code`, or all of a shorter `code`.
pub(crate) fn truncate_to_10_km_code(code: &str) -> String {
    code.chars().take(DIGITS_10_KM).collect()
}

/// Returns the 10 km square that contains `code`; `None` if `code` is invalid or is an 80 km code.
pub(crate) fn find_10_km_square(code: &str) -> Option<MeshSquare> {
    Some(MeshCell::from_box_centre(&parse_mesh_code(code.get(..DIGITS_10_KM)?).ok()?).to_square(10))
}

/// Lists the codes of `digit_count` digits inside the 10 km square `square_code`; none if `digit_count` is below 8.
pub(crate) fn list_cell_codes(square_code: &str, digit_count: usize) -> Vec<String> {
    if digit_count < DIGITS_1_KM {
        return Vec::new();
    }
    let mut codes: Vec<String> = (0..100).map(|index| format!("{square_code}{index:02}")).collect();
    for _ in DIGITS_1_KM..digit_count {
        codes = codes.iter().flat_map(|code| (1..=4).map(move |quadrant| format!("{code}{quadrant}"))).collect();
    }
    codes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mesh_level_contains_tokyo_tower() {
        for (code, width) in [("5339", 1.0), ("533935", 0.125), ("53393599", 0.0125), ("533935992", 0.00625)] {
            let bounds = parse_mesh_code(code).unwrap();
            assert!((bounds.west..bounds.east).contains(&139.745_433), "{code}");
            assert!((bounds.south..bounds.north).contains(&35.658_581), "{code}");
            assert!((bounds.width() - width).abs() < 1e-12 && (bounds.height() * 1.5 - width).abs() < 1e-12);
        }
    }

    #[test]
    fn invalid_mesh_codes_are_rejected() {
        for code in ["513583", "53393", "533935990", "533935995", "5399", "53x9", "", "５３３９"] {
            assert!(parse_mesh_code(code).is_err(), "{code}");
        }
    }

    #[test]
    fn cell_bounds_equal_mesh_code_bounds() {
        let cell = MeshCell::from_box_centre(&parse_mesh_code("533946113").unwrap());
        assert_eq!(cell.bounds(), parse_mesh_code("53394611").unwrap());
        let square = cell.to_square(10);
        assert_eq!(square.bounds(), parse_mesh_code("533946").unwrap());
        assert_eq!(square.iter_cells().map(MeshCell::bounds).reduce(LonLatBox::union_with), Some(square.bounds()));
    }
}
