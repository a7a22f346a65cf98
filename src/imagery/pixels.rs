//! Pixel values, pixel rectangles, and the trait through which every format is read.

use wide::f32x4;

use crate::error::Result;
use crate::fingerprint::Fingerprint;
use crate::remote::PrefetchGuard;

/// Three stored values and a weight of 1, or four zeros for no-data. Filtering such pixels and dividing by the
/// filtered weight excludes no-data from the result.
pub type Pixel = f32x4;

pub trait PixelReader: Send + Sync {
    /// Reads `bands` of `rect` at overview `level` into `output`, which is zeroed and has rows `stride` pixels apart.
    fn read_pixels(
        &self,
        level: usize,
        rect: PixelRect,
        bands: [usize; 3],
        output: &mut [Pixel],
        stride: usize,
    ) -> Result<()>;

    /// Identifies the underlying files as they were when opened. Replacing any of them changes it.
    fn version(&self) -> Fingerprint {
        Fingerprint::default()
    }

    /// The peak memory of decoded pixels while `thread_count` threads read, excluding what was allocated on opening.
    fn estimate_working_bytes(&self, _thread_count: usize) -> usize {
        0
    }

    /// Starts to download the bytes that reading `rect` at `level` needs.
    fn prefetch_rect(&self, _level: usize, _rect: PixelRect) -> PrefetchGuard {
        PrefetchGuard::default()
    }
}

/// A rectangle of whole pixels. `right` and `bottom` are exclusive.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PixelRect {
    pub left: i64,
    pub top: i64,
    pub right: i64,
    pub bottom: i64,
}

impl PixelRect {
    pub fn from_size((width, height): (i64, i64)) -> Self {
        Self { left: 0, top: 0, right: width, bottom: height }
    }

    pub fn from_tile(column: i64, row: i64, (width, height): (i64, i64)) -> Self {
        Self { left: column * width, top: row * height, right: (column + 1) * width, bottom: (row + 1) * height }
    }

    pub fn width(&self) -> usize {
        (self.right - self.left) as usize
    }

    pub fn height(&self) -> usize {
        (self.bottom - self.top) as usize
    }

    pub fn intersect_with(&self, other: &Self) -> Option<Self> {
        let overlap = Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        };
        (overlap.left < overlap.right && overlap.top < overlap.bottom).then_some(overlap)
    }

    /// The bounding rectangle of both.
    pub fn union_with(&self, other: &Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// Yields the column, row and rectangle of each tile that intersects `self`, which must not extend below 0.
    pub fn iter_tiles(self, tile_size @ (width, height): (i64, i64)) -> impl Iterator<Item = (i64, i64, Self)> {
        (self.top / height..=(self.bottom - 1) / height).flat_map(move |row| {
            let columns = self.left / width..=(self.right - 1) / width;
            columns.map(move |column| (column, row, Self::from_tile(column, row, tile_size)))
        })
    }

    /// The index of the first pixel of `inner`, in a buffer that holds `self` with rows `stride` pixels apart.
    pub fn offset_of(&self, inner: &Self, stride: usize) -> usize {
        (inner.top - self.top) as usize * stride + (inner.left - self.left) as usize
    }
}
