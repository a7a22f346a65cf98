//! Reads pixels from a store of encoded tiles, through a cache of decoded tiles.

use std::sync::Arc;

use image::DynamicImage;
use moka::policy::EvictionPolicy;
use moka::sync::Cache;

use crate::error::{Error, Result, fail};
use crate::fingerprint::Fingerprint;
use crate::geo::TileId;
use crate::imagery::bands::band::create_display_bands;
use crate::imagery::georeference::{Georeference, ImageExtent};
use crate::imagery::pixels::{Pixel, PixelReader, PixelRect};
use crate::imagery::raster::Raster;
use crate::imagery::sources::plain_image::DecodedImage;
use crate::imagery::spec::SourceSpec;

const DECODED_CACHE_BYTES: u64 = 96 << 20;

pub trait TileStore: Send + Sync {
    fn version(&self) -> Fingerprint {
        Fingerprint::default()
    }

    /// Downloads `tiles` concurrently, before they are read.
    fn prefetch_tiles(&self, _tiles: &[TileId]) -> Result<()> {
        Ok(())
    }

    /// Returns `None` if `tile` does not exist.
    fn read_tile(&self, tile: TileId) -> Result<Option<DynamicImage>>;
}

pub fn add_tile_context(error: Error, TileId { z, x, y }: TileId) -> Error {
    error.with_context(format!("tile {z}/{x}/{y}"))
}

/// Clones share the cache.
#[derive(Clone)]
pub struct TileCache {
    store: Arc<dyn TileStore>,
    tile_size: i64,
    spec: SourceSpec,
    images: Cache<TileId, Option<Arc<DecodedImage>>>,
}

impl TileCache {
    pub fn new(store: Arc<dyn TileStore>, tile_size: i64, spec: &SourceSpec) -> Self {
        let capacity = DECODED_CACHE_BYTES / (4 * tile_size * tile_size).unsigned_abs();
        let images = Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(capacity).build();
        Self { store, tile_size, spec: spec.clone(), images }
    }

    /// Creates a raster of the whole world, with one level for each of `zooms`, which must be in descending order.
    pub fn create_raster(&self, zooms: Vec<u32>, is_rgb: bool) -> Result<Raster> {
        let level_sizes: Vec<_> = zooms.iter().map(|zoom| (self.tile_size << zoom, self.tile_size << zoom)).collect();
        Ok(Raster {
            georeference: Georeference::from_image_extent(
                ImageExtent::Tile(TileId { z: 0, x: 0, y: 0 }),
                level_sizes[0],
            )?,
            bands: create_display_bands(is_rgb, u8::MAX.into()),
            level_sizes,
            reader: Box::new(TileReader { cache: self.clone(), zooms }),
        })
    }

    fn get_image(&self, tile: TileId) -> Result<Option<Arc<DecodedImage>>> {
        let load_image = || {
            let Some(image) = self.store.read_tile(tile)? else { return Ok(None) };
            let (TileId { z, x, y }, width, height, tile_size) = (tile, image.width(), image.height(), self.tile_size);
            if [width, height].map(i64::from) != [tile_size; 2] {
                fail!(
                    Unusable,
                    "tile {z}/{x}/{y} is {width} x {height} pixels, expected {tile_size} x {tile_size}; for a server, \
                     set `tile_pixels`"
                );
            }
            Ok(Some(Arc::new(DecodedImage::new(image.into_rgba8().into(), &self.spec))))
        };
        self.images.try_get_with(tile, load_image).map_err(Arc::unwrap_or_clone)
    }
}

struct TileReader {
    cache: TileCache,
    /// The zoom of each level.
    zooms: Vec<u32>,
}

impl PixelReader for TileReader {
    fn version(&self) -> Fingerprint {
        self.cache.store.version()
    }

    fn read_pixels(
        &self,
        level: usize,
        rect: PixelRect,
        bands: [usize; 3],
        output: &mut [Pixel],
        stride: usize,
    ) -> Result<()> {
        let cache = &self.cache;
        let iter_tiles = || {
            let tiles = rect.iter_tiles((cache.tile_size, cache.tile_size));
            tiles.map(|(x, y, tile_rect)| (TileId { z: self.zooms[level], x: x as u32, y: y as u32 }, tile_rect))
        };
        let uncached_tiles: Vec<TileId> =
            iter_tiles().map(|(tile, _)| tile).filter(|tile| !cache.images.contains_key(tile)).collect();
        cache.store.prefetch_tiles(&uncached_tiles)?;
        for (tile, tile_rect) in iter_tiles() {
            let (Some(image), Some(overlap)) = (cache.get_image(tile)?, tile_rect.intersect_with(&rect)) else {
                continue;
            };
            let (left, top) = (overlap.left - tile_rect.left, overlap.top - tile_rect.top);
            let local_rect =
                PixelRect { left, top, right: overlap.right - tile_rect.left, bottom: overlap.bottom - tile_rect.top };
            image.read_pixels(0, local_rect, bands, &mut output[rect.offset_of(&overlap, stride)..], stride)?;
        }
        Ok(())
    }
}
