//! Opens a GeoTIFF as a raster, and reads its pixels.

use tiff_reader::source::BytesSource;
use tiff_reader::{Ifd, OpenOptions, TiffFile};

use super::chunks::{ChunkCache, ChunkedImage};
use super::location::{FileLocation, TiffStorage};
use super::tags::{self, get_size};
use crate::error::{Result, fail};
use crate::fingerprint::Fingerprint;
use crate::imagery::bands::samples::SampleLayout;
use crate::imagery::georeference::{Georeference, ImageExtent};
use crate::imagery::pixels::{Pixel, PixelReader, PixelRect};
use crate::imagery::raster::Raster;
use crate::imagery::sources::local_file::VERSION_PREFIX_BYTES;
use crate::imagery::spec::SourceSpec;
use crate::remote::PrefetchGuard;

/// The maximum decoded size of one strip, tile or window.
pub const MAX_DECODED_BYTES: usize = 512 << 20;

struct GeoTiffReader {
    file: TiffFile,
    sample_layout: SampleLayout,
    /// Each level's image and mask.
    levels: Vec<(ChunkedImage, Option<ChunkedImage>)>,
    storage: TiffStorage,
    version: Fingerprint,
}

pub fn has_signature(bytes: &[u8]) -> bool {
    matches!(bytes, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..])
}

/// Files that are read together pass a `shared_cache`. Otherwise the file gets its own.
pub fn open_file(location: &FileLocation, spec: &SourceSpec, shared_cache: Option<&ChunkCache>) -> Result<Raster> {
    let create_cache = |main_ifd: &Ifd| {
        shared_cache.cloned().map_or_else(|| ChunkCache::for_single_file(main_ifd, MAX_DECODED_BYTES), Ok)
    };
    read_header(location.open_file()?, None, spec, create_cache)
}

/// `extent` is used only if the TIFF has no georeferencing.
pub fn open_bytes(bytes: Vec<u8>, extent: Option<ImageExtent>, spec: &SourceSpec) -> Result<Raster> {
    // A quarter of the limit is reserved for chunks that are being decoded.
    let create_cache = |main_ifd: &Ifd| ChunkCache::for_single_file(main_ifd, MAX_DECODED_BYTES / 4 * 3);
    read_header(TiffStorage::from_source(BytesSource::new(bytes)), extent, spec, create_cache)
}

fn read_header(
    storage: TiffStorage,
    extent: Option<ImageExtent>,
    spec: &SourceSpec,
    create_cache: impl Fn(&Ifd) -> Result<ChunkCache>,
) -> Result<Raster> {
    let options =
        OpenOptions { block_cache_bytes: 0, decode_output_bytes: MAX_DECODED_BYTES, ..OpenOptions::default() };
    let file = TiffFile::from_source_with_options(storage.source.clone(), options)?;
    for ifd in file.ifds() {
        let (end, length) =
            (tags::iter_block_ranges(ifd).map(|block| block.end).max().unwrap_or(0), file.source().len());
        if end > length {
            fail!(Unusable, "the TIFF is truncated: it has {length} of at least {end} bytes; send the whole file");
        }
    }
    let main_ifd = file.ifd(0)?;
    let georeference = match (tags::parse_georeference(main_ifd)?, extent) {
        (Some(georeference), _) => georeference,
        (None, Some(extent)) => Georeference::from_image_extent(extent, get_size(main_ifd))?,
        (None, None) => {
            fail!(Unusable, "the TIFF has no georeferencing; give its extent as `bbox`")
        }
    };
    let (bands, sample_layout) = tags::parse_bands(main_ifd, spec)?;

    let iter_ifds = || file.ifds().iter().enumerate();
    let find_mask =
        |image: &Ifd| iter_ifds().position(|(_, ifd)| tags::is_mask(ifd) && get_size(ifd) == get_size(image));
    let mut levels = vec![(0, find_mask(main_ifd))];
    let overviews =
        iter_ifds().filter(|(_, ifd)| tags::is_overview_of(ifd, main_ifd)).map(|(index, ifd)| (index, find_mask(ifd)));
    levels.extend(overviews.filter(|(_, mask)| mask.is_some() == find_mask(main_ifd).is_some()));
    levels.sort_by_key(|&(index, _)| std::cmp::Reverse(file.ifds()[index].width()));
    let level_sizes = levels.iter().map(|&(index, _)| get_size(&file.ifds()[index])).collect();
    let chunk_cache = create_cache(main_ifd)?;
    let open_image = |index: usize| ChunkedImage::new(&file, index, &chunk_cache);
    let open_level =
        |(index, mask): (usize, Option<usize>)| Ok((open_image(index)?, mask.map(open_image).transpose()?));
    let levels = levels.into_iter().map(open_level).collect::<Result<_>>()?;
    // Some tools give every file the same modification time, so the file's prefix is hashed too. It contains either
    // the chunk sizes or pixel data.
    let length = storage.source.len();
    let version = storage
        .version
        .chain_json(&length)
        .chain_bytes(storage.source.read_exact_at(0, length.min(VERSION_PREFIX_BYTES) as usize)?);
    Ok(Raster {
        georeference,
        bands,
        level_sizes,
        reader: Box::new(GeoTiffReader { file, sample_layout, levels, storage, version }),
    })
}

impl GeoTiffReader {
    /// Calls `process_row` with each row of samples of each chunk in `rect`, and the corresponding pixels of `output`.
    fn for_each_row(
        &self,
        image: &ChunkedImage,
        rect: PixelRect,
        output: &mut [Pixel],
        stride: usize,
        process_row: impl Fn(&[u8], &mut [Pixel]) -> Result<()>,
    ) -> Result<()> {
        for chunk in image.iter_chunks(rect) {
            let bytes = image.decode_chunk(&self.file, chunk)?;
            let Some(overlap) = chunk.intersect_with(&rect).filter(|_| !bytes.is_empty()) else { continue };
            let pixel_bytes = bytes.len() / (chunk.width() * chunk.height());
            let rows =
                bytes[chunk.offset_of(&overlap, chunk.width()) * pixel_bytes..].chunks(chunk.width() * pixel_bytes);
            for (row, output) in
                rows.zip(output[rect.offset_of(&overlap, stride)..].chunks_mut(stride)).take(overlap.height())
            {
                process_row(&row[..overlap.width() * pixel_bytes], output)?;
            }
        }
        Ok(())
    }
}

impl PixelReader for GeoTiffReader {
    fn version(&self) -> Fingerprint {
        self.version
    }

    fn read_pixels(
        &self,
        level: usize,
        rect: PixelRect,
        bands: [usize; 3],
        output: &mut [Pixel],
        stride: usize,
    ) -> Result<()> {
        let (image, mask) = &self.levels[level];
        self.for_each_row(image, rect, output, stride, |row, output| {
            self.sample_layout.convert_row(row, bands, output)
        })?;
        let apply_mask = |row: &[u8], output: &mut [Pixel]| {
            row.iter()
                .zip(output)
                .filter(|(mask_value, _)| **mask_value == 0)
                .for_each(|(_, output)| *output = Pixel::ZERO);
            Ok(())
        };
        mask.iter().try_for_each(|mask| self.for_each_row(mask, rect, output, stride, apply_mask))
    }

    fn estimate_working_bytes(&self, thread_count: usize) -> usize {
        let images = self.levels.iter().flat_map(|(image, mask)| [image].into_iter().chain(mask));
        images.map(|image| image.estimate_working_bytes(thread_count)).max().unwrap_or(0)
    }

    fn prefetch_rect(&self, level: usize, rect: PixelRect) -> PrefetchGuard {
        let (image, mask) = &self.levels[level];
        let list_ranges =
            || [image].into_iter().chain(mask).flat_map(|image| image.iter_uncached_ranges(rect)).collect();
        self.storage
            .range_reader
            .as_ref()
            .map(|range_reader| range_reader.prefetch_ranges(list_ranges()))
            .unwrap_or_default()
    }
}
