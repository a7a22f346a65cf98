//! Tiles on an HTTP server or in a bucket. A server does not declare its maximum zoom, which also varies by region, so
//! the available zooms are probed for each window.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use image::DynamicImage;
use moka::policy::EvictionPolicy;
use moka::sync::Cache;

use super::reader::{TileCache, TileStore, add_tile_context};
use super::template::{expand_template, is_template, validate_template};
use crate::error::{Result, fail};
use crate::fingerprint::Fingerprint;
use crate::geo::{Area, LonLatBox, TileId, WEB_MERCATOR_EDGE, Window, compute_metres_per_degree};
use crate::imagery::bands::band::apply_overrides;
use crate::imagery::bands::selection::BandSelection;
use crate::imagery::input::LayerSpec;
use crate::imagery::raster::{Raster, check_resolution};
use crate::imagery::sources::imagery_source::{ImagerySource, LayerBinding, OpenResult};
use crate::imagery::sources::plain_image::decode_image;
use crate::imagery::spec::SourceSpec;
use crate::imagery::warp::resample::{Warp, warp_raster};
use crate::remote::{self, RemoteClient, SharedTask};

const MAX_ZOOM: u32 = 22;
const MAX_CACHED_DOWNLOADS: u64 = 2048;

struct RemoteTileStore {
    template: String,
    client: Arc<RemoteClient>,
    downloads: Cache<TileId, SharedTask<Option<Bytes>>>,
}

impl RemoteTileStore {
    /// Requests `tile`, unless a download of it is in progress or has succeeded.
    fn start_download(&self, tile: TileId) -> Result<SharedTask<Option<Bytes>>> {
        let file = self.client.resolve_url(&expand_template(&self.template, tile))?;
        let entry = self.downloads.entry(tile);
        Ok(entry.or_insert_with_if(|| SharedTask::spawn(file.fetch_bytes()), SharedTask::has_failed).into_value())
    }

    /// Downloads `tiles` concurrently, and returns those that exist.
    fn find_existing_tiles(&self, tiles: &[TileId]) -> Result<Vec<TileId>> {
        let downloads = tiles.iter().map(|&tile| Ok((tile, self.start_download(tile)?))).collect::<Result<Vec<_>>>()?;
        downloads
            .into_iter()
            .filter_map(|(tile, download)| download.wait_for_result().map(|bytes| bytes.map(|_| tile)).transpose())
            .collect()
    }
}

impl TileStore for RemoteTileStore {
    fn prefetch_tiles(&self, tiles: &[TileId]) -> Result<()> {
        self.find_existing_tiles(tiles).map(drop)
    }

    fn read_tile(&self, tile: TileId) -> Result<Option<DynamicImage>> {
        let image = self.start_download(tile)?.wait_for_result()?.map(|bytes| decode_image(&bytes)).transpose();
        // An error page with a success status must not stay cached.
        image.map_err(|error| add_tile_context(error, tile)).inspect_err(|_| self.downloads.invalidate(&tile))
    }
}

struct TileServer {
    store: Arc<RemoteTileStore>,
    tile_size: i64,
    bounds: LonLatBox,
    /// A raster of the whole world for each zoom, indexed by zoom.
    rasters: Vec<Raster>,
}

pub fn try_open(template: &str, spec: &SourceSpec, client: &Arc<RemoteClient>) -> OpenResult {
    if !is_template(template) || !remote::is_url(template) {
        return Ok(None);
    }
    validate_template(template)?;
    let (max_zoom, tile_size) = (spec.max_zoom.unwrap_or(MAX_ZOOM), i64::from(spec.tile_pixels.unwrap_or(256)));
    if max_zoom > MAX_ZOOM {
        fail!(Invalid, "`max_zoom` can be at most {MAX_ZOOM}, not {max_zoom}");
    }
    if !(64..=2048).contains(&tile_size) {
        fail!(Invalid, "`tile_pixels` must be from 64 to 2048, not {tile_size}");
    }
    let downloads = Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(MAX_CACHED_DOWNLOADS);
    let downloads = downloads.time_to_live(Duration::from_mins(10)).build();
    let store = Arc::new(RemoteTileStore { template: template.to_owned(), client: client.clone(), downloads });
    let cache = TileCache::new(store.clone(), tile_size, spec);
    let create_raster = |zoom| {
        let mut raster = cache.create_raster(vec![zoom], true)?;
        apply_overrides(&mut raster.bands, spec).map(|()| raster)
    };
    let rasters = (0..=max_zoom).map(create_raster).collect::<Result<_>>()?;
    Ok(Some(Arc::new(TileServer { store, tile_size, bounds: spec.bbox.unwrap_or(LonLatBox::WORLD), rasters })))
}

impl TileServer {
    /// Returns the zooms that have tiles in `window`, from the lowest that `layer` accepts to the first with two
    /// pixels per window pixel. Once a tile is found, only its children are probed.
    fn probe_zooms(&self, window: &Window, layer: &LayerSpec) -> Result<Vec<usize>> {
        let latitude = window.bounds.centre().1;
        let get_pixel_m =
            |zoom: usize| 2.0 * WEB_MERCATOR_EDGE * latitude.to_radians().cos() / (self.tile_size << zoom) as f64;
        let max_zoom = self.rasters.len() - 1;
        let find_zoom =
            |max_pixel_m: f64| (0..max_zoom).find(|&zoom| get_pixel_m(zoom) <= max_pixel_m).unwrap_or(max_zoom);
        check_resolution(get_pixel_m(max_zoom), layer)?;
        let target_zoom =
            find_zoom(window.bounds.height() * compute_metres_per_degree(latitude).1 / window.height as f64 / 2.0);
        let mut tile_per_zoom: Vec<TileId> = Vec::new();
        for zoom in find_zoom(layer.coarsest_pixel_m).min(target_zoom)..=target_zoom {
            let z = zoom as u32;
            let candidates: Vec<TileId> = match tile_per_zoom.last() {
                Some(&TileId { x, y, .. }) => {
                    (0..4).map(|child| TileId { z, x: 2 * x + child % 2, y: 2 * y + child / 2 }).collect()
                }
                None => {
                    let rect = Warp::new(&self.rasters[zoom], window)?.and_then(|warp| warp.compute_read_rect());
                    let tiles = rect.into_iter().flat_map(|rect| rect.iter_tiles((self.tile_size, self.tile_size)));
                    tiles.map(|(x, y, _)| TileId { z, x: x as u32, y: y as u32 }).collect()
                }
            };
            let context = format!("at zoom {zoom} (if the server's maximum zoom is lower, set `max_zoom`)");
            match self.store.find_existing_tiles(&candidates).map_err(|error| error.with_context(context))?[..] {
                [] if !tile_per_zoom.is_empty() => break,
                [] => {}
                ref existing => tile_per_zoom.push(existing[existing.len() / 2]),
            }
        }
        Ok(tile_per_zoom.iter().map(|tile| tile.z as usize).collect())
    }
}

impl ImagerySource for TileServer {
    fn bind_layer(self: Arc<Self>, layer: &LayerSpec) -> Result<LayerBinding> {
        let BandSelection { bands, assumed_scale } = self.rasters[0].select_bands(layer)?;
        let layer = layer.clone();
        let read_window = move |window: &Window, _: Option<&_>| {
            let mut merged = None;
            for zoom in self.probe_zooms(window, &layer)?.into_iter().rev() {
                if warp_raster(&self.rasters[zoom], window, &bands)?
                    .is_some_and(|warped| warped.merge_into(&mut merged))
                {
                    break;
                }
            }
            Ok(merged)
        };
        Ok(LayerBinding { read_window: Box::new(read_window), assumed_scale })
    }

    fn compute_footprint(&self) -> Area {
        self.bounds.into()
    }

    fn format_details(&self) -> Vec<String> {
        vec![format!("a server of {} px tiles, read up to zoom {}", self.tile_size, self.rasters.len() - 1)]
    }

    fn chain_version(&self, settings: Fingerprint) -> Fingerprint {
        settings
    }
}
