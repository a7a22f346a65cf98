//! Renders a model's first layer as Web Mercator RGB tiles, for the map.

use std::io::Cursor;
use std::ops::{Range, RangeInclusive};

use image::buffer::ConvertBuffer;
use image::codecs::jpeg::JpegEncoder;
use image::{ImageFormat, RgbImage, Rgba, RgbaImage};

use super::bands::names::RGB_BANDS;
use super::input::{Channel, LayerSpec, ModelInput};
use super::scene::Scene;
use super::warp::warped_bands::PixelStatus;
use crate::error::{ErrorKind, Result, fail};
use crate::geo::{LonLatBox, TileId, WEB_MERCATOR_EDGE, Window};

const TILE_SIZE: u32 = 256;
/// The maximum number of model pixels that one tile may cover. Without overviews, all of them are read.
const MAX_LOCAL_PIXELS: f64 = 256e6;
const MAX_REMOTE_PIXELS: f64 = 4e6;
/// Brightens shadows, because linear reflectance looks dark on a display.
const GAMMA: f32 = 0.8;

pub struct Basemap {
    scene: Scene,
    pub bounds: LonLatBox,
    pub zooms: RangeInclusive<u32>,
}

impl Basemap {
    /// `scene` is the one that the model reads. A first layer without RGB bands is rendered in greyscale.
    pub fn new(input: &ModelInput, pixel_m: f64, scene: &Scene) -> Result<Self> {
        let (Some(layer), Some(source)) = (input.layers.first(), scene.sources().next()) else {
            fail!(Unusable, "the model reads no imagery");
        };
        let is_rgb = RGB_BANDS.iter().all(|name| layer.bands.iter().any(|band| band == name));
        let bands = if is_rgb { RGB_BANDS.map(str::to_owned).to_vec() } else { layer.bands[..1].to_vec() };
        let to_channel = |band: &String| Channel::Band { layer: layer.name.clone(), band: band.clone() };
        let channels = bands.iter().cycle().take(3).map(to_channel).collect();
        let input = ModelInput { layers: vec![LayerSpec { bands, ..layer.clone() }], channels };
        let scene = Scene::new(&input, &[(layer.name.clone(), source.clone())].into())?;

        let (bounds, pixel_count) = (source.footprint().bounds(), source.footprint().km2() * 1e6 / pixel_m.powi(2));
        let compute_zoom = |tile_m: f64| (2.0 * WEB_MERCATOR_EDGE / tile_m).log2().ceil() as u32;
        let max_pixels = if scene.is_remote() { MAX_REMOTE_PIXELS } else { MAX_LOCAL_PIXELS };
        // At zooms where the imagery spans only a few pixels, a local projection is not valid across a whole tile.
        let min_zoom = compute_zoom(
            pixel_m * if pixel_count > max_pixels { max_pixels.sqrt() } else { 32.0 * pixel_count.sqrt() },
        );
        // The source may be finer than the model.
        let max_zoom = (compute_zoom(pixel_m * f64::from(TILE_SIZE)) + 1).clamp(min_zoom.min(22), 22);
        Ok(Self { scene, bounds, zooms: min_zoom.min(max_zoom)..=max_zoom })
    }

    pub fn credit(&self) -> Option<&str> {
        self.scene.sources().next()?.credit()
    }

    /// Returns a JPEG if the imagery covers all of `tile`, a PNG if it covers part, and no bytes if it covers none.
    pub fn render_tile(&self, tile: TileId) -> Result<Vec<u8>> {
        if !self.zooms.contains(&tile.z) {
            let (min_zoom, max_zoom) = (self.zooms.start(), self.zooms.end());
            fail!(NotFound, "the imagery is rendered at zooms {min_zoom} to {max_zoom}, not at zoom {}", tile.z);
        }
        let mut image = RgbaImage::new(TILE_SIZE, TILE_SIZE);
        // A window's rows are evenly spaced in latitude, and a tile's are not. Within a strip of this height, they
        // differ by less than a pixel.
        let height = 1 << (tile.z + 7).min(16).div_euclid(2);
        for top in (0..TILE_SIZE).step_by(height) {
            self.render_strip(tile, top..top + height as u32, &mut image)?;
        }
        let mut bytes = Vec::new();
        match image.pixels().filter(|pixel| pixel[3] > 0).count() as u32 {
            0 => Ok(()),
            opaque_count if opaque_count < TILE_SIZE * TILE_SIZE => {
                image.write_to(&mut Cursor::new(&mut bytes), ImageFormat::Png)
            }
            _ => JpegEncoder::new_with_quality(&mut bytes, 88).encode_image::<RgbImage>(&image.convert()),
        }
        .map_err(|error| ErrorKind::Internal.wrap_error(error))?;
        Ok(bytes)
    }

    fn render_strip(&self, tile: TileId, rows: Range<u32>, image: &mut RgbaImage) -> Result<()> {
        // A tile's pixel rows coincide with the tile rows of a higher zoom level.
        let get_latitude =
            |row: u32| TileId { z: tile.z + TILE_SIZE.ilog2(), x: 0, y: tile.y * TILE_SIZE + row }.bounds().north;
        let strip = LonLatBox { north: get_latitude(rows.start), south: get_latitude(rows.end), ..tile.bounds() };
        let Some(overlap) = self.scene.footprint().and_then(|footprint| footprint.intersection(&strip.into())) else {
            return Ok(());
        };
        let pixel_degrees = strip.width() / f64::from(TILE_SIZE);
        let (left, right) = (
            (overlap.bounds().west - strip.west) / pixel_degrees,
            (overlap.bounds().east - strip.west) / pixel_degrees,
        );
        let left = (left as u32).min(TILE_SIZE - 1);
        let right = (right.ceil() as u32).clamp(left + 1, TILE_SIZE);
        let get_longitude = |column: u32| strip.west + f64::from(column) * pixel_degrees;
        let bounds = LonLatBox { west: get_longitude(left), east: get_longitude(right), ..strip };
        let (width, height) = ((right - left) as usize, rows.len());
        let frame = self.scene.read_window(&Window { bounds, width, height }).map_err(|error| match error.kind {
            ErrorKind::SourceTimeout => error,
            _ => ErrorKind::SourceFailed.wrap_error(error),
        });
        let Some(frame) = frame? else { return Ok(()) };

        let coordinates = rows.flat_map(|y| (left..right).map(move |x| (x, y)));
        for (index, (x, y)) in coordinates.enumerate().filter(|&(index, _)| frame.mask[index] == PixelStatus::Valid) {
            let encode_band =
                |band: usize| (frame.channels[band * width * height + index].powf(GAMMA) * 255.0).round() as u8;
            image.put_pixel(x, y, Rgba([encode_band(0), encode_band(1), encode_band(2), u8::MAX]));
        }
        Ok(())
    }
}
