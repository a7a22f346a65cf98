//! Decodes and caches the tiles or strips of one image in a TIFF.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use tiff_reader::{ColorModel, Ifd, TiffFile};

use super::tags;
use crate::error::Result;
use crate::imagery::pixels::PixelRect;

/// Short strips are grouped into chunks of at least this many rows.
const MIN_CHUNK_ROWS: u32 = 32;

/// A cache of decoded chunks, keyed by image id and top-left pixel.
#[derive(Clone)]
pub struct ChunkCache(Cache<(u64, i64, i64), Arc<Vec<u8>>>);

impl ChunkCache {
    /// A cache for all files of a mosaic or a catalogue.
    pub fn for_many_files() -> Self {
        Self::new(256 << 20)
    }

    /// A cache that fits the strips or tiles of one row of windows, so that each is decoded about once.
    pub(super) fn for_single_file(ifd: &Ifd, max_bytes: usize) -> Result<Self> {
        let layout = ifd.raster_layout()?;
        let row_count = ifd.tile_height().unwrap_or(ifd.rows_per_strip()) as usize * 2 + 1024;
        let row_bytes = layout.width.saturating_mul(layout.samples_per_pixel * layout.bytes_per_sample + 1);
        Ok(Self::new(row_bytes.saturating_mul(row_count).clamp(32 << 20, max_bytes)))
    }

    fn new(capacity_bytes: usize) -> Self {
        let weigher = |_: &_, bytes: &Arc<Vec<u8>>| bytes.len() as u32 + 128;
        Self(
            Cache::builder()
                .eviction_policy(EvictionPolicy::lru())
                .max_capacity(capacity_bytes as u64)
                .weigher(weigher)
                .build(),
        )
    }
}

pub struct ChunkedImage {
    id: u64,
    ifd_index: usize,
    size: (i64, i64),
    /// The size of a tile or strip.
    block_size: (i64, i64),
    /// The size of the unit that is decoded and cached: one or more blocks.
    chunk_size: (i64, i64),
    pixel_bytes: usize,
    /// The byte range of each block. In a planar file, the blocks of each band follow those of the previous band.
    block_ranges: Vec<Range<u64>>,
    cache: ChunkCache,
}

impl ChunkedImage {
    pub fn new(file: &TiffFile, ifd_index: usize, cache: &ChunkCache) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let ifd = &file.ifds()[ifd_index];
        let (block_width, block_height) =
            (ifd.tile_width().unwrap_or(ifd.width()).max(1), ifd.tile_height().unwrap_or(ifd.rows_per_strip()).max(1));
        let layout = ifd.raster_layout()?;
        Ok(Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            ifd_index,
            size: tags::get_size(ifd),
            block_size: (block_width.into(), block_height.into()),
            chunk_size: (block_width.into(), MIN_CHUNK_ROWS.next_multiple_of(block_height).into()),
            pixel_bytes: layout.samples_per_pixel * layout.bytes_per_sample,
            block_ranges: tags::iter_block_ranges(ifd).collect(),
            cache: cache.clone(),
        })
    }

    fn count_bytes(&self, (width, height): (i64, i64)) -> usize {
        (width as usize).saturating_mul(height as usize).saturating_mul(self.pixel_bytes)
    }

    /// A strip is clipped to the image's height, but a tile is always decoded in full.
    fn chunk_bytes(&self) -> usize {
        let is_strip = self.block_size.0 == self.size.0;
        self.count_bytes((
            self.chunk_size.0,
            if is_strip { self.chunk_size.1.min(self.size.1) } else { self.chunk_size.1 },
        ))
    }

    /// The size of the cached chunks, plus two copies of each chunk being decoded: the result and the decoder's buffer.
    pub fn estimate_working_bytes(&self, thread_count: usize) -> usize {
        let (image_bytes, chunk_bytes) = (self.count_bytes(self.size), self.chunk_bytes().max(1));
        let cache_bytes = self.cache.0.policy().max_capacity().unwrap_or(0) as usize;
        let in_flight_bytes = thread_count.min(image_bytes.div_ceil(chunk_bytes)).saturating_mul(chunk_bytes);
        image_bytes.min(cache_bytes.saturating_add(in_flight_bytes)).saturating_add(in_flight_bytes)
    }

    /// Yields the chunks that intersect `rect`.
    pub fn iter_chunks(&self, rect: PixelRect) -> impl Iterator<Item = PixelRect> {
        let image_rect = PixelRect::from_size(self.size);
        rect.iter_tiles(self.chunk_size).filter_map(move |(_, _, chunk)| chunk.intersect_with(&image_rect))
    }

    /// Yields the byte ranges that `rect` needs, excluding those of cached chunks.
    pub fn iter_uncached_ranges(&self, rect: PixelRect) -> impl Iterator<Item = Range<u64>> {
        let count_blocks = |pixel_count: i64, block_length: i64| (pixel_count + block_length - 1) / block_length;
        let (column_count, row_count) =
            (count_blocks(self.size.0, self.block_size.0), count_blocks(self.size.1, self.block_size.1));
        let chunks =
            self.iter_chunks(rect).filter(|chunk| !self.cache.0.contains_key(&(self.id, chunk.left, chunk.top)));
        let blocks = chunks
            .flat_map(|chunk| chunk.iter_tiles(self.block_size))
            .map(move |(column, row, _)| (row * column_count + column) as usize);
        let ranges = blocks
            .flat_map(move |block| self.block_ranges.iter().skip(block).step_by((column_count * row_count) as usize));
        // GDAL writes four bytes before and after each block, which the decoder reads too.
        ranges.filter(|range| !range.is_empty()).map(|range| range.start.saturating_sub(4)..range.end + 4)
    }

    /// Returns the interleaved samples of `chunk`. For a mask chunk that masks no pixel, the result is empty.
    pub fn decode_chunk(&self, file: &TiffFile, chunk: PixelRect) -> Result<Arc<Vec<u8>>> {
        let read_samples = || -> Result<_> {
            let (ifd, top, left) = (file.ifd(self.ifd_index)?, chunk.top as usize, chunk.left as usize);
            // Colour decoding also rescales 12-bit samples to 16 bits, so it is applied only to YCbCr, which needs it.
            let bytes = match ifd.color_model()? {
                ColorModel::YCbCr { .. } => {
                    file.read_decoded_window_bytes(self.ifd_index, top, left, chunk.height(), chunk.width())?
                }
                _ => file.read_window_bytes(self.ifd_index, top, left, chunk.height(), chunk.width())?,
            };
            Ok(Arc::new(if self.ifd_index > 0 && tags::is_mask(ifd) && !bytes.contains(&0) {
                Vec::new()
            } else {
                bytes
            }))
        };
        self.cache.0.try_get_with((self.id, chunk.left, chunk.top), read_samples).map_err(Arc::unwrap_or_clone)
    }
}
