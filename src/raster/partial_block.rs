//! Partially read blocks, so that a small box at the corner of four blocks of a remote file does not fetch all four.
//!
//! A cell depends only on the pixels within one halo of it, so a window with only those pixels gives the same cell as
//! the full window. The other cells of a partial block are wrong and never used: a request for them computes the block.

use std::ops::Range;
use std::sync::Arc;

use moka::sync::Cache;

use super::block_cache::BlockCells;
use crate::error::Result;
use crate::geo::{BlockId, Grid, LonLatBox};

/// A request with more uncached blocks than this reads most of their pixels anyway.
pub const MAX_PARTIAL_BLOCKS: usize = 4;
/// The halo is measured from the edges of the network's coarsest feature pixels, which are at most this wide.
const ALIGNMENT_PIXELS: usize = 16;
const CACHE_CAPACITY: u64 = 64;

/// The column range and the row range of a part of a window.
pub type PixelRanges = [Range<usize>; 2];

pub struct PartialBlockCache(Cache<BlockId, (PixelRanges, Option<BlockCells>)>);

impl Default for PartialBlockCache {
    fn default() -> Self {
        Self(Cache::new(CACHE_CAPACITY))
    }
}

impl PartialBlockCache {
    /// Returns cells that are correct within `bounds`, or `None` if the full block must be computed. Each block is
    /// read partially at most once, and `compute_part` returns `None` if that read is not possible.
    pub fn get_or_compute(
        &self,
        grid: &Grid,
        block: BlockId,
        bounds: LonLatBox,
        compute_part: impl FnOnce(&PixelRanges) -> Result<Option<BlockCells>>,
    ) -> Result<Option<BlockCells>> {
        let required_ranges = find_required_pixels(grid, block, bounds);
        if required_ranges.iter().all(|range| range.len() == grid.window_pixels()) {
            return Ok(None);
        }
        let compute_entry = || compute_part(&required_ranges).map(|cells| (required_ranges.clone(), cells));
        let (cached_ranges, cells) = self.0.try_get_with(block, compute_entry).map_err(Arc::unwrap_or_clone)?;
        let mut range_pairs = cached_ranges.iter().zip(&required_ranges);
        let is_covered =
            range_pairs.all(|(cached, required)| cached.start <= required.start && required.end <= cached.end);
        Ok(cells.filter(|_| is_covered))
    }
}

/// Returns the pixels of the window of `block` that its cells within `bounds` depend on.
fn find_required_pixels(grid: &Grid, block: BlockId, bounds: LonLatBox) -> PixelRanges {
    let (block_bounds, spec) = (grid.get_block_bounds(block), grid.spec());
    let step = if ALIGNMENT_PIXELS.is_multiple_of(spec.cell_pixels) { ALIGNMENT_PIXELS } else { spec.block_pixels };
    let to_pixel_range = |offsets_degrees: [f64; 2], block_degrees: f64| {
        let [start, end] =
            offsets_degrees.map(|offset| offset / block_degrees * spec.block_pixels as f64 / step as f64);
        (start as usize * step).min(spec.block_pixels - 1)
            ..(end.ceil() as usize * step).min(spec.block_pixels) + 2 * spec.halo_pixels
    };
    [
        to_pixel_range([bounds.west - block_bounds.west, bounds.east - block_bounds.west], block_bounds.width()),
        to_pixel_range([block_bounds.north - bounds.north, block_bounds.north - bounds.south], block_bounds.height()),
    ]
}
