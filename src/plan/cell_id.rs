//! The public id of a model cell.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::error::{Error, ErrorKind, Result};
use crate::geo::{BlockId, Grid, LonLatBox};

/// `row` counts from the north of `block`, and `column` from its west.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CellId {
    pub block: BlockId,
    pub row: u16,
    pub column: u16,
}

/// A cell with its full bounds.
#[derive(Debug, Clone, Copy)]
pub struct GridCell {
    pub id: CellId,
    pub bounds: LonLatBox,
}

impl CellId {
    pub(super) fn to_grid_cell(self, grid: &Grid) -> GridCell {
        let bounds = grid.get_cell_bounds(&grid.get_block_bounds(self.block), self.row.into(), self.column.into());
        GridCell { id: self, bounds }
    }
}

/// The block's column is first because its row may be negative, and a spreadsheet reads a leading minus as a formula.
impl Display for CellId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}_{}_{}_{}", self.block.column, self.block.row, self.row, self.column)
    }
}

impl FromStr for CellId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse_fields = || {
            let numbers: Vec<i32> = text.split('_').map(|part| part.parse().ok()).collect::<Option<_>>()?;
            let [block_column @ 0..1_000_000_000, block_row @ -1_000_000_000..1_000_000_000, row, column] = numbers[..]
            else {
                return None;
            };
            let block = BlockId { row: block_row, column: block_column };
            Some(Self { block, row: row.try_into().ok()?, column: column.try_into().ok()? })
        };
        parse_fields().ok_or_else(|| ErrorKind::NotFound.with_message(format!("no cell has the id {text:?}")))
    }
}
