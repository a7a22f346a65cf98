//! The rows of `by=cell`.

use super::cell_id::CellId;
use super::rows::Row;
use crate::error::{Result, fail};
use crate::geo::{Area, BlockPiece, Grid};
use crate::limits::RequestContext;

/// A square of 85 km, in cells of 120 m.
const MAX_CELL_COUNT: usize = 500_000;
/// The memory of one cell, from its row to its GeoJSON.
const BYTES_PER_CELL: usize = 1800;

/// Returns each cell that `piece` intersects, with that intersection.
pub fn iter_piece_cells(piece: BlockPiece, grid: &Grid) -> impl Iterator<Item = (CellId, Area)> {
    let block = piece.block;
    let cells = grid.split_into_cells(piece).into_iter();
    cells.map(move |(row, column, area)| (CellId { block, row: row as u16, column: column as u16 }, area))
}

/// Returns a row for each cell that `area` intersects: the intersection if `is_clipped`, or else the whole cell.
pub fn find_cell_rows(area: &Area, is_clipped: bool, grid: &Grid, context: &RequestContext) -> Result<Vec<Row>> {
    let mut reserved_count = 0;
    let mut reserve_cells = |cell_count: usize| {
        if cell_count > MAX_CELL_COUNT {
            fail!(
                TooLarge,
                "the area has at least {cell_count} cells, over the limit of {MAX_CELL_COUNT}; request it in parts"
            );
        }
        context.reserve_memory(cell_count.saturating_sub(reserved_count) * BYTES_PER_CELL)?;
        reserved_count = reserved_count.max(cell_count);
        Ok(())
    };
    reserve_cells((area.km2() / grid.block_km2() * grid.cells_per_side().pow(2) as f64) as usize)?;
    let mut rows = Vec::new();
    for piece in grid.split_into_blocks(area) {
        rows.extend(iter_piece_cells(piece, grid).map(|(id, area)| match id.to_grid_cell(grid) {
            cell if is_clipped => Row::Area { cell: Some(cell), area },
            cell => cell.into(),
        }));
        // A thin or scattered area intersects more cells than its size suggests.
        reserve_cells(rows.len())?;
    }
    Ok(rows)
}
