//! Paging through the cells of an area, for the OGC `cells` collection.

use super::cell_id::CellId;
use super::cells::iter_piece_cells;
use super::rows::Row;
use crate::error::{Result, fail};
use crate::geo::{Area, BlockId, BlockPiece, Grid, LonLatBox};

/// The cells that `area` intersects, in a fixed order that can be resumed at any cell. Blocks are visited lazily, so
/// `area` may be the whole Earth.
pub struct CellCursor<'a> {
    pub area: Area,
    pub(super) grid: &'a Grid,
    /// The order starts at this cell, continues to the north-east, and wraps around to the south-west.
    pub(super) first_cell: Option<CellId>,
}

impl CellCursor<'_> {
    /// Returns up to `limit` cells, starting `offset` cells after `start_cell`, and the cell that follows them.
    pub fn read_page(
        &self,
        start_cell: Option<CellId>,
        mut offset: usize,
        limit: usize,
    ) -> Result<(Vec<Row>, Option<CellId>)> {
        let mut page_cells: Vec<CellId> = Vec::new();
        let mut pieces = self.iter_pieces(start_cell.map(|cell| cell.block));
        if let Some(start_cell) = start_cell {
            let cells = pieces.next().map(|piece| self.list_cells(piece)).unwrap_or_default();
            let Some(start_index) = cells.iter().position(|&cell| cell == start_cell) else {
                fail!(Invalid, "from={start_cell} is not one of these cells; follow the `next` link of a page");
            };
            page_cells.extend(cells.iter().skip(start_index.saturating_add(offset)));
            offset = offset.saturating_sub(cells.len() - start_index);
        }
        while page_cells.len() <= limit
            && let Some(piece) = pieces.next()
        {
            match self.count_if_full_block(&piece) {
                Some(cell_count) if cell_count <= offset => offset -= cell_count,
                _ => {
                    let cells = self.list_cells(piece);
                    page_cells.extend(cells.iter().skip(offset));
                    offset = offset.saturating_sub(cells.len());
                }
            }
        }
        let rows = page_cells.iter().take(limit).map(|cell| cell.to_grid_cell(self.grid).into()).collect();
        Ok((rows, page_cells.get(limit).copied()))
    }

    pub fn count_cells(&self) -> usize {
        let count_piece_cells =
            |piece| self.count_if_full_block(&piece).unwrap_or_else(|| iter_piece_cells(piece, self.grid).count());
        self.iter_pieces(None).map(count_piece_cells).sum()
    }

    fn count_if_full_block(&self, piece: &BlockPiece) -> Option<usize> {
        self.area.contains_box(&self.grid.get_block_bounds(piece.block)).then(|| self.grid.cells_per_side().pow(2))
    }

    fn list_cells(&self, piece: BlockPiece) -> Vec<CellId> {
        let mut cells: Vec<CellId> = iter_piece_cells(piece, self.grid).map(|(id, _)| id).collect();
        let first_index = cells.iter().position(|&cell| Some(cell) == self.first_cell);
        cells.rotate_left(first_index.unwrap_or(0));
        cells
    }

    /// Returns the pieces in cursor order, starting at `start_block`.
    fn iter_pieces(&self, start_block: Option<BlockId>) -> impl Iterator<Item = BlockPiece> {
        let (bounds, row_height) =
            (self.area.bounds(), self.grid.get_block_bounds(BlockId { row: 0, column: 0 }).north);
        let [south_row, north_row] =
            [bounds.south, bounds.north].map(|latitude| (latitude / row_height).floor() as i32);
        let first_block = self.first_cell.map_or(BlockId { row: south_row, column: 0 }, |cell| cell.block);
        let start_block = start_block.unwrap_or(first_block);
        let has_wrapped = start_block < first_block;
        let remaining_pieces = (start_block.row.max(south_row)..=if has_wrapped { first_block.row } else { north_row })
            .flat_map(|row| self.list_row_pieces(row))
            .filter(move |piece| piece.block >= start_block && (!has_wrapped || piece.block < first_block));
        let wrapped_pieces = (south_row..=first_block.row)
            .filter(move |_| !has_wrapped)
            .flat_map(|row| self.list_row_pieces(row))
            .filter(move |piece| piece.block < first_block);
        remaining_pieces.chain(wrapped_pieces)
    }

    fn list_row_pieces(&self, row: i32) -> Vec<BlockPiece> {
        let strip = LonLatBox { west: -180.0, east: 180.0, ..self.grid.get_block_bounds(BlockId { row, column: 0 }) };
        let mut pieces = self.grid.split_into_blocks(&self.area.clip_to_box(&strip));
        pieces.retain(|piece| piece.block.row == row);
        pieces
    }
}
