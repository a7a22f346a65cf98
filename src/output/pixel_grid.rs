//! The mapping from cells to the pixels of a raster in longitude and latitude.
//!
//! Each row of blocks has its own longitude step, and a raster has only one. The pixels are therefore the cells of the
//! middle row of blocks, and every other cell is divided among the pixels that it overlaps, which preserves sums.

use std::collections::BTreeMap;

use crate::error::{Result, fail};
use crate::estimate::Estimate;
use crate::geo::LonLatBox;

/// The side of a tile. Tiles without cells are not stored, so a small side keeps scattered areas cheap.
pub const TILE_PIXELS: usize = 64;
const MAX_PIXELS: f64 = 400e6;
/// A cell edge within this fraction of a pixel from a pixel edge is snapped to it.
const SNAP_TOLERANCE: f64 = 1e-6;

/// The intersection of a cell with one pixel.
pub struct PixelOverlap<'a> {
    pub estimate: &'a Estimate,
    /// The row-major index of the pixel within its tile.
    pub pixel_index: usize,
    pub cell_fraction: f64,
    pub pixel_fraction: f64,
}

pub struct PixelGrid {
    pub west: f64,
    pub north: f64,
    /// In degrees.
    pub pixel_width: f64,
    pub pixel_height: f64,
    pub column_count: usize,
    pub row_count: usize,
}

impl PixelGrid {
    /// Returns the grid that covers `cells`. If they span the antimeridian, those at negative longitudes are shifted
    /// east by 360°.
    pub fn fit_to_cells(cells: &mut [(LonLatBox, &Estimate)]) -> Result<Self> {
        let shift_east = |bounds: LonLatBox| match bounds.centre().0 < 0.0 {
            true => LonLatBox { west: bounds.west + 360.0, east: bounds.east + 360.0, ..bounds },
            false => bounds,
        };
        let extent = cells.iter().map(|&(bounds, _)| bounds).reduce(LonLatBox::union_with);
        let shifted_extent = cells.iter().map(|&(bounds, _)| shift_east(bounds)).reduce(LonLatBox::union_with);
        let (Some(mut extent), Some(shifted_extent)) = (extent, shifted_extent) else {
            fail!(Unusable, "the area contains no cells, and a GeoTIFF cannot be empty");
        };
        if shifted_extent.width() + 1.0 < extent.width() {
            cells.iter_mut().for_each(|(bounds, _)| *bounds = shift_east(*bounds));
            extent = shifted_extent;
        }
        let compute_latitude_offset = |bounds: &LonLatBox| (bounds.centre().1 - extent.centre().1).abs();
        let middle_cell = (cells.iter().map(|&(bounds, _)| bounds))
            .min_by(|left, right| compute_latitude_offset(left).total_cmp(&compute_latitude_offset(right)))
            .unwrap_or(extent);
        let (pixel_width, pixel_height) = (middle_cell.width(), middle_cell.height());
        let count_columns = |degrees: f64| (degrees / pixel_width - SNAP_TOLERANCE).ceil().max(0.0);
        let west = middle_cell.west - count_columns(middle_cell.west - extent.west) * pixel_width;
        let (column_count, row_count) = (count_columns(extent.east - west), (extent.height() / pixel_height).round());
        if column_count * row_count > MAX_PIXELS {
            fail!(
                TooLarge,
                "the GeoTIFF would be {column_count} by {row_count} pixels, over the limit of {MAX_PIXELS}; split the \
                 area into several requests"
            );
        }
        let (column_count, row_count) = (column_count as usize, row_count as usize);
        Ok(Self { west, north: extent.north, pixel_width, pixel_height, column_count, row_count })
    }

    pub fn tile_count(&self) -> usize {
        self.column_count.div_ceil(TILE_PIXELS) * self.row_count.div_ceil(TILE_PIXELS)
    }

    /// Returns the overlaps of `cells` with pixels, keyed by row-major tile index.
    pub fn compute_overlaps<'a>(&self, cells: &[(LonLatBox, &'a Estimate)]) -> BTreeMap<usize, Vec<PixelOverlap<'a>>> {
        let mut overlaps_by_tile: BTreeMap<usize, Vec<PixelOverlap>> = BTreeMap::new();
        let tiles_per_row = self.column_count.div_ceil(TILE_PIXELS);
        let to_pixel_x = |longitude: f64| {
            let x = (longitude - self.west) / self.pixel_width;
            if (x - x.round()).abs() < SNAP_TOLERANCE { x.round() } else { x }
        };
        for &(bounds, estimate) in cells {
            let row = (((self.north - bounds.centre().1) / self.pixel_height) as usize).min(self.row_count - 1);
            let (start_x, end_x) = (to_pixel_x(bounds.west), to_pixel_x(bounds.east));
            for column in start_x as usize..(end_x.ceil() as usize).min(self.column_count) {
                let pixel_fraction = end_x.min(column as f64 + 1.0) - start_x.max(column as f64);
                let tile_index = row / TILE_PIXELS * tiles_per_row + column / TILE_PIXELS;
                overlaps_by_tile.entry(tile_index).or_default().push(PixelOverlap {
                    estimate,
                    pixel_index: row % TILE_PIXELS * TILE_PIXELS + column % TILE_PIXELS,
                    cell_fraction: pixel_fraction / (end_x - start_x),
                    pixel_fraction,
                });
            }
        }
        overlaps_by_tile
    }
}
