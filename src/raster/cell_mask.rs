//! The cells of a block that lie inside a region.

use crate::geo::{Area, Grid, LonLatBox};

#[derive(Debug, Clone)]
pub enum CellMask {
    Uniform(bool),
    /// One flag for each cell, in row-major order from the north.
    PerCell(Vec<bool>),
}

impl CellMask {
    /// A cell is inside `region` if its centre is.
    pub fn from_region(region: &Area, grid: &Grid, block_bounds: LonLatBox) -> Self {
        if let Some(is_inside) = region.classify_box(&block_bounds) {
            return Self::Uniform(is_inside);
        }
        let side = grid.cells_per_side();
        let contains_centre = |index: usize| {
            let (x, y) = grid.get_cell_bounds(&block_bounds, index / side, index % side).centre();
            region.classify_box(&LonLatBox { west: x, south: y, east: x, north: y }) != Some(false)
        };
        Self::PerCell((0..side * side).map(contains_centre).collect())
    }

    pub fn contains_cell(&self, index: usize) -> bool {
        match self {
            Self::Uniform(is_inside) => *is_inside,
            Self::PerCell(flags) => flags[index],
        }
    }
}
