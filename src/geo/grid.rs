//! The fixed grid of blocks that a model's pixels and cells lie on.
//!
//! All rows of blocks have the same height in degrees. Each row's column count is chosen to keep its pixels square in
//! metres, so the model's input has the same scale at every latitude.

use std::ops::Range;

use geo::LineString;
use serde::{Deserialize, Serialize};

use super::area::Area;
use super::bbox::LonLatBox;
use super::clip::{self, ClipLine};
use super::ellipsoid;
use crate::error::{Result, fail};

/// A raster of `width` by `height` pixels that covers `bounds`, with row 0 in the north.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Window {
    pub bounds: LonLatBox,
    pub width: usize,
    pub height: usize,
}

/// A grid, as a manifest declares it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GridSpec {
    /// Side of a pixel, in metres.
    pub pixel_m: f64,
    /// Side of a block, without its halo.
    pub block_pixels: usize,
    /// Additional input pixels on each side of a block, which give the model context.
    pub halo_pixels: usize,
    /// Side of a cell; it divides `block_pixels`.
    pub cell_pixels: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mesh: Option<MeshSpec>,
}

/// Blocks that coincide with a statistical mesh. Japan's 10 km squares are 12 rows and 8 columns to the degree.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MeshSpec {
    pub rows_per_degree: u32,
    pub columns_per_degree: u32,
    /// `columns_per_degree` applies between these latitudes. Elsewhere, the column width follows from `pixel_m`.
    pub south: f64,
    pub north: f64,
}

/// Rows count north from the equator, and columns east from 180° W.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId {
    pub row: i32,
    pub column: i32,
}

/// The part of an area that lies in one block.
#[derive(Debug, Clone)]
pub struct BlockPiece {
    pub block: BlockId,
    pub rings: Vec<LineString>,
}

impl BlockPiece {
    pub fn bounds(&self) -> LonLatBox {
        clip::compute_bounds(&self.rings)
    }

    pub fn km2(&self) -> f64 {
        self.rings.iter().map(ellipsoid::compute_ring_km2).sum()
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Grid {
    spec: GridSpec,
    rows_per_degree: f64,
}

impl Grid {
    pub fn new(spec: GridSpec) -> Result<Self> {
        let GridSpec { pixel_m, block_pixels, halo_pixels, cell_pixels, mesh } = spec;
        if block_pixels == 0 || !block_pixels.is_multiple_of(cell_pixels) || block_pixels.max(halo_pixels) > 4096 {
            fail!(
                Invalid,
                "grid: block_pixels ({block_pixels}) must be a positive multiple of cell_pixels ({cell_pixels}), and \
                 block_pixels and halo_pixels ({halo_pixels}) must be at most 4096"
            );
        }
        let block_m = pixel_m * block_pixels as f64;
        if !(1.0..=2e6).contains(&block_m) || mesh.is_some_and(|mesh| mesh.rows_per_degree == 0) {
            fail!(
                Invalid,
                "grid: a block must be 1 m to 2,000 km wide (here {block_m} m), and rows_per_degree above 0"
            );
        }
        // A degree of latitude stays within 0.5% of its length at 45°.
        let rows_per_degree =
            mesh.map_or(ellipsoid::compute_metres_per_degree(45.0).1 / block_m, |mesh| f64::from(mesh.rows_per_degree));
        Ok(Self { spec, rows_per_degree })
    }

    pub fn spec(&self) -> &GridSpec {
        &self.spec
    }

    /// Cells along a block's side.
    pub fn cells_per_side(&self) -> usize {
        self.spec.block_pixels / self.spec.cell_pixels
    }

    /// Pixels along a window's side.
    pub fn window_pixels(&self) -> usize {
        self.spec.block_pixels + 2 * self.spec.halo_pixels
    }

    /// Nominal area of a block.
    pub fn block_km2(&self) -> f64 {
        (self.spec.pixel_m * self.spec.block_pixels as f64 / 1000.0).powi(2)
    }

    /// The number of blocks that count as one against a block limit, since a small window is cheap to compute.
    pub fn blocks_per_cost_unit(&self) -> usize {
        (256 / self.window_pixels()).max(1).pow(2)
    }

    fn get_south_edge(&self, row: i32) -> f64 {
        (f64::from(row) / self.rows_per_degree).clamp(-90.0, 90.0)
    }

    /// Returns the number of blocks in 360° of `row`.
    fn count_columns(&self, row: i32) -> f64 {
        let latitude = self.get_south_edge(row).midpoint(self.get_south_edge(row + 1));
        let column_count = match self.spec.mesh {
            Some(mesh) if (mesh.south..=mesh.north).contains(&latitude) => 360.0 * f64::from(mesh.columns_per_degree),
            _ => {
                360.0 * ellipsoid::compute_metres_per_degree(latitude).0
                    / (self.spec.pixel_m * self.spec.block_pixels as f64)
            }
        };
        column_count.round().max(1.0)
    }

    pub fn get_block_bounds(&self, block: BlockId) -> LonLatBox {
        let column_count = self.count_columns(block.row);
        LonLatBox {
            west: compute_west_edge(block.column, column_count),
            south: self.get_south_edge(block.row),
            east: compute_west_edge(block.column + 1, column_count),
            north: self.get_south_edge(block.row + 1),
        }
    }

    /// Returns the model's input window for `block`, which includes the halo.
    pub fn get_block_window(&self, block: BlockId) -> Window {
        let block_bounds = self.get_block_bounds(block);
        let halo_fraction = self.spec.halo_pixels as f64 / self.spec.block_pixels as f64;
        let (x, y) = (block_bounds.width() * halo_fraction, block_bounds.height() * halo_fraction);
        let bounds = LonLatBox {
            west: block_bounds.west - x,
            south: block_bounds.south - y,
            east: block_bounds.east + x,
            north: block_bounds.north + y,
        };
        Window { bounds, width: self.window_pixels(), height: self.window_pixels() }
    }

    /// Returns the bounds of one cell of `block`. `row` counts from the north, as in the model's output.
    pub fn get_cell_bounds(&self, block: &LonLatBox, row: usize, column: usize) -> LonLatBox {
        let interpolate_edge = |start: f64, end: f64, index: usize| match self.cells_per_side() {
            cell_count if index == cell_count => end,
            cell_count => start + (end - start) * index as f64 / cell_count as f64,
        };
        LonLatBox {
            west: interpolate_edge(block.west, block.east, column),
            south: interpolate_edge(block.north, block.south, row + 1),
            east: interpolate_edge(block.west, block.east, column + 1),
            north: interpolate_edge(block.north, block.south, row),
        }
    }

    /// Returns the blocks that intersect `bounds`, from the south-west.
    pub fn iter_blocks_in_box(&self, bounds: LonLatBox) -> impl Iterator<Item = BlockId> {
        self.find_rows(bounds).flat_map(move |row| {
            find_columns(bounds, self.count_columns(row)).map(move |column| BlockId { row, column })
        })
    }

    fn find_rows(&self, bounds: LonLatBox) -> Range<i32> {
        (bounds.south * self.rows_per_degree).floor() as i32..(bounds.north * self.rows_per_degree).ceil() as i32
    }

    /// Splits `area` at block edges, and returns the pieces in order from the south-west.
    pub fn split_into_blocks(&self, area: &Area) -> Vec<BlockPiece> {
        let mut pieces = Vec::new();
        let rows = self.find_rows(area.bounds());
        split_into_bands(
            area.rings().to_vec(),
            rows,
            &|row| ClipLine::Parallel(self.get_south_edge(row)),
            &mut |row, rings| {
                let (row_bounds, column_count) = (clip::compute_bounds(&rings), self.count_columns(row));
                let get_west_line = |column| ClipLine::Meridian(compute_west_edge(column, column_count));
                split_into_bands(
                    rings,
                    find_columns(row_bounds, column_count),
                    &get_west_line,
                    &mut |column, rings| {
                        if !is_sliver(&rings) {
                            pieces.push(BlockPiece { block: BlockId { row, column }, rings });
                        }
                    },
                );
            },
        );
        pieces
    }

    /// Splits `piece` at cell edges, and returns the row, column and area of each part.
    pub fn split_into_cells(&self, piece: BlockPiece) -> Vec<(usize, usize, Area)> {
        let (block, cells_per_side) = (self.get_block_bounds(piece.block), self.cells_per_side());
        let flip_row = |row: i32| cells_per_side - 1 - row as usize;
        let get_south_line = |row: i32| ClipLine::Parallel(self.get_cell_bounds(&block, flip_row(row), 0).south);
        let get_west_line = |column: i32| ClipLine::Meridian(self.get_cell_bounds(&block, 0, column as usize).west);
        let mut parts = Vec::new();
        split_into_bands(piece.rings, 0..cells_per_side as i32, &get_south_line, &mut |row, rings| {
            split_into_bands(rings, 0..cells_per_side as i32, &get_west_line, &mut |column, rings| {
                if !is_sliver(&rings) {
                    parts.push((flip_row(row), column as usize, Area::new(rings)));
                }
            });
        });
        parts
    }
}

/// Rounding leaves slivers along shared edges, less than a micrometre wide.
fn is_sliver(rings: &[LineString]) -> bool {
    let bounds = clip::compute_bounds(rings);
    clip::compute_square_degrees(rings) <= 1e-12 * bounds.width().max(bounds.height())
}

/// Returns the columns that intersect `bounds`, in a row of `column_count` blocks.
fn find_columns(bounds: LonLatBox, column_count: f64) -> Range<i32> {
    let [west, east] = [bounds.west, bounds.east].map(|longitude| (longitude + 180.0) / 360.0 * column_count);
    west.floor() as i32..east.ceil() as i32
}

fn compute_west_edge(column: i32, column_count: f64) -> f64 {
    (f64::from(column) - column_count / 2.0) * 360.0 / column_count
}

/// Calls `visit_band` with the part of `rings` in each of `bands`. Bisection visits each vertex log(bands) times.
fn split_into_bands(
    rings: Vec<LineString>,
    bands: Range<i32>,
    get_lower_edge: &impl Fn(i32) -> ClipLine,
    visit_band: &mut impl FnMut(i32, Vec<LineString>),
) {
    if rings.is_empty() {
        return;
    }
    if bands.len() <= 1 {
        return visit_band(bands.start, rings);
    }
    let middle_band = bands.start.midpoint(bands.end);
    let [lower_rings, upper_rings] = get_lower_edge(middle_band).split_rings(rings);
    split_into_bands(lower_rings, bands.start..middle_band, get_lower_edge, visit_band);
    split_into_bands(upper_rings, middle_band..bands.end, get_lower_edge, visit_band);
}
