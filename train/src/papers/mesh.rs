//! Checks that the blocks of a model's grid are squares of the JIS mesh.

use anyhow::{Context, Result, ensure};
use skycensus::geo::{Grid, GridSpec, LonLatBox, MeshCell, MeshSquare, Window};

const TILES_PER_DEGREE: [u32; 2] = [MeshCell::ROWS_PER_DEGREE, MeshCell::COLUMNS_PER_DEGREE];

pub fn build_window(square: MeshSquare, side_pixels: usize) -> Window {
    Window { bounds: square.bounds(), width: side_pixels, height: side_pixels }
}

/// Returns the side of `grid`'s blocks, in tiles. Each block must be one mesh square and one output cell.
pub fn compute_square_side(grid: &GridSpec) -> Result<i32> {
    let mesh = grid.mesh.context("the model's `grid` needs a `mesh`")?;
    let (rows, columns) = (mesh.rows_per_degree, mesh.columns_per_degree);
    let matches_mesh = |side: &u32| [rows, columns].map(|count| count.saturating_mul(*side)) == TILES_PER_DEGREE;
    let side = (1..=MeshCell::COLUMNS_PER_DEGREE).find(matches_mesh).with_context(|| {
        format!("the `mesh` is {rows} by {columns} per degree; use squares of 1 km tiles, such as 120 by 80 or 12 by 8")
    })?;
    ensure!(
        grid.halo_pixels == 0 && grid.cell_pixels == grid.block_pixels,
        "a ResNet predicts one cell for each window: set `halo_pixels` to 0, and `cell_pixels` to `block_pixels`"
    );
    Grid::new(*grid)?;
    Ok(side.cast_signed())
}

/// Rejects labels outside the mesh's latitude range, where the service's blocks are not mesh squares.
pub fn check_latitude_range(grid: &GridSpec, label_bounds: &LonLatBox) -> Result<()> {
    let LonLatBox { south, north, .. } = *label_bounds;
    ensure!(
        grid.mesh.is_some_and(|mesh| mesh.south <= south && north <= mesh.north),
        "the labels span latitudes {south:.2} to {north:.2}; widen `south` and `north` of the `mesh` to cover them"
    );
    Ok(())
}

/// Builds a grid of squares of `square_side` tiles, from 46° S to 46° N.
#[cfg(test)]
pub fn build_test_grid(square_side: u32) -> GridSpec {
    let [rows_per_degree, columns_per_degree] = TILES_PER_DEGREE.map(|count| count / square_side);
    let mesh = Some(skycensus::geo::MeshSpec { rows_per_degree, columns_per_degree, south: -46.0, north: 46.0 });
    GridSpec { pixel_m: 30.0, block_pixels: 64, halo_pixels: 0, cell_pixels: 64, mesh }
}

#[cfg(test)]
mod tests {
    use skycensus::geo::BlockId;

    use super::*;

    #[test]
    fn training_windows_equal_service_windows() {
        for (row, column, side) in [(4281, 25581, 10), (-961, 11609, 2)] {
            let grid = Grid::new(build_test_grid(side)).unwrap();
            let side = compute_square_side(grid.spec()).unwrap();
            let square = MeshCell { row, column }.to_square(side);
            let block = BlockId { row: square.corner.row / side, column: square.corner.column / side };
            assert_eq!(grid.get_block_window(block), build_window(square, 64));
        }
    }

    #[test]
    fn grid_inconsistent_with_labels_is_rejected() {
        assert!(compute_square_side(&build_test_grid(3)).is_err());
        assert!(compute_square_side(&GridSpec { halo_pixels: 8, ..build_test_grid(10) }).is_err());
        assert!(check_latitude_range(&build_test_grid(10), &MeshCell { row: 47 * 120, column: 0 }.bounds()).is_err());
    }
}
