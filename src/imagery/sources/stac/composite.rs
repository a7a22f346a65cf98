//! Averages each pixel's first clear observations, in ascending order of scene cloud cover.
//!
//! Observations and attempts are counted per pixel, so that a window that spans several orbits gets enough scenes
//! from each.

use geo::LineString;

use super::catalogue::Catalogue;
use super::item::Item;
use super::search::ItemSearch;
use super::stack::open_item;
use crate::error::{Error, ErrorKind, Result};
use crate::geo::{Area, Window};
use crate::imagery::input::LayerSpec;
use crate::imagery::warp::resample::Warp;
use crate::imagery::warp::warped_bands::{PixelStatus, WarpedBands};
use crate::limits::map_concurrently;

/// The number of scenes fetched concurrently.
const SCENES_PER_BATCH: usize = 4;
/// A scene is read only if it adds an observation to this fraction of the window, or a first one to any pixel.
const MIN_WINDOW_FRACTION: f64 = 0.01;
/// A window reads at most this multiple of `max_scenes`, because up to four scene footprints meet at a corner.
const MAX_FOOTPRINTS: usize = 4;

#[derive(Clone, Copy, Default)]
struct PixelCounts {
    clear_count: u8,
    attempt_count: u8,
}

struct CompositeAccumulator {
    target_observations: u8,
    max_scenes: u8,
    pixel_counts: Vec<PixelCounts>,
    sums: Vec<f32>,
    /// Skipped scenes, which are needed only if the selected ones prove to be cloudy.
    deferred_items: Vec<Item>,
}

impl CompositeAccumulator {
    fn needs_observation(&self, counts: PixelCounts) -> bool {
        counts.clear_count < self.target_observations && counts.attempt_count < self.max_scenes
    }

    fn is_scene_needed(&self, pixel_counts: &[PixelCounts], is_inside: impl Fn(usize) -> bool) -> bool {
        let min_pixel_count = (MIN_WINDOW_FRACTION * pixel_counts.len() as f64) as usize;
        let incomplete_pixels = pixel_counts
            .iter()
            .enumerate()
            .filter(|&(pixel, &counts)| is_inside(pixel) && self.needs_observation(counts));
        incomplete_pixels.enumerate().any(|(index, (_, counts))| counts.clear_count == 0 || index >= min_pixel_count)
    }

    /// Selects the next batch of scenes, assuming that each will be clear. Returns each with its footprint mask.
    fn select_scenes(&mut self, search: &mut ItemSearch, window: &Window) -> Result<Vec<(Item, Vec<bool>)>> {
        let (mut projected_counts, mut selected) = (self.pixel_counts.clone(), Vec::new());
        let mut previously_deferred = std::mem::take(&mut self.deferred_items).into_iter();
        while selected.len() < SCENES_PER_BATCH && self.is_scene_needed(&projected_counts, |_| true) {
            let Some(item) = previously_deferred.next().map_or_else(|| search.next_item(), |item| Ok(Some(item)))?
            else {
                break;
            };
            let footprint_mask = item
                .parse_footprint()
                .map_or_else(|| vec![true; projected_counts.len()], |area| rasterize_footprint(&area, window));
            if self.is_scene_needed(&projected_counts, |pixel| footprint_mask[pixel]) {
                for (counts, _) in projected_counts
                    .iter_mut()
                    .zip(&footprint_mask)
                    .filter(|(counts, is_inside)| **is_inside && self.needs_observation(**counts))
                {
                    *counts =
                        PixelCounts { clear_count: counts.clear_count + 1, attempt_count: counts.attempt_count + 1 };
                }
                selected.push((item, footprint_mask));
            } else if self.is_scene_needed(&self.pixel_counts, |pixel| footprint_mask[pixel]) {
                self.deferred_items.push(item);
            }
        }
        self.deferred_items.extend(previously_deferred);
        Ok(selected)
    }

    fn add_scene(&mut self, warped: Option<&WarpedBands>, footprint_mask: &[bool]) {
        let pixel_count = self.pixel_counts.len();
        for (pixel, &is_inside) in footprint_mask.iter().enumerate() {
            if !self.needs_observation(self.pixel_counts[pixel]) {
                continue;
            }
            let observation = warped.filter(|warped| warped.mask[pixel] == PixelStatus::Valid);
            if let Some(warped) = observation {
                (pixel..self.sums.len())
                    .step_by(pixel_count)
                    .for_each(|index| self.sums[index] += warped.planes[index]);
            }
            self.pixel_counts[pixel].clear_count += u8::from(observation.is_some());
            self.pixel_counts[pixel].attempt_count += u8::from(is_inside);
        }
    }
}

pub fn compute_composite(catalogue: &Catalogue, layer: &LayerSpec, year: i32, window: &Window) -> Result<WarpedBands> {
    let (pixel_count, max_scenes) = (window.width * window.height, catalogue.max_scenes());
    let mut accumulator = CompositeAccumulator {
        target_observations: catalogue.target_observations(),
        max_scenes,
        pixel_counts: vec![PixelCounts::default(); pixel_count],
        sums: vec![0.0; pixel_count * layer.bands.len()],
        deferred_items: Vec::new(),
    };
    let mut search = ItemSearch::new(catalogue, window.bounds, year);
    let (mut scene_count, mut incomplete_scenes) = (0, Vec::<(Error, Vec<bool>)>::new());
    while scene_count < MAX_FOOTPRINTS * usize::from(max_scenes) {
        let selected = accumulator.select_scenes(&mut search, window)?;
        if selected.is_empty() {
            break;
        }
        scene_count += selected.len();
        let rasters = map_concurrently(&selected, |(item, _)| open_item(catalogue, item, layer));
        // The downloads of all scenes start before the first scene is resampled.
        let pending_warps: Vec<Result<_>> = (rasters.iter())
            .map(|raster| {
                let raster = raster.as_ref().map_err(Error::clone)?;
                Ok(Warp::new(raster, window)?.map(|warp| (raster, warp.prefetch_pixels(), warp)))
            })
            .collect();
        for ((item, footprint_mask), pending_warp) in selected.into_iter().zip(pending_warps) {
            let warp_scene = || {
                let Some((raster, prefetch_guard, warp)) = pending_warp? else { return Ok(None) };
                prefetch_guard.wait_until_fetched()?;
                warp.warp_bands(&raster.match_layer(layer)?.bands).map(Some)
            };
            match warp_scene().map_err(|error: Error| error.with_context(format!("scene {}", item.id))) {
                Ok(warped) => accumulator.add_scene(warped.as_ref(), &footprint_mask),
                Err(error) if error.kind == ErrorKind::NotFound => incomplete_scenes.push((error, footprint_mask)),
                Err(error) => return Err(error),
            }
        }
    }
    // Other scenes may replace one that lacks a band. If most of its footprint has no observation, the read fails.
    for (error, footprint_mask) in incomplete_scenes {
        let clear_counts = accumulator
            .pixel_counts
            .iter()
            .zip(&footprint_mask)
            .filter(|(_, is_inside)| **is_inside)
            .map(|(counts, _)| counts.clear_count);
        if clear_counts.clone().filter(|&clear_count| clear_count == 0).count() * 2 > clear_counts.count() {
            return Err(ErrorKind::SourceFailed.wrap_error(error));
        }
        tracing::info!("excluded from a composite: {error}");
    }
    let CompositeAccumulator { pixel_counts, sums: mut planes, .. } = accumulator;
    planes
        .iter_mut()
        .zip(pixel_counts.iter().cycle())
        .for_each(|(sum, counts)| *sum /= f32::from(counts.clear_count.max(1)));
    let mask = pixel_counts
        .iter()
        .map(|counts| if counts.clear_count > 0 { PixelStatus::Valid } else { PixelStatus::NoData })
        .collect();
    Ok(WarpedBands { planes, mask })
}

/// Returns a mask of the window's pixels that are at least `MARGIN_PIXELS` inside `area`. Footprints are approximate,
/// and a no-data sliver along a footprint's edge must not cause more scenes to be read.
fn rasterize_footprint(area: &Area, &Window { bounds, width, height }: &Window) -> Vec<bool> {
    const MARGIN_PIXELS: usize = 3;
    let margin_degrees = MARGIN_PIXELS as f64 * bounds.width() / width as f64;
    let mut footprint_mask = vec![false; width * (height + 2 * MARGIN_PIXELS)];
    let to_column =
        |longitude: f64| (((longitude - bounds.west) / bounds.width() * width as f64).round() as usize).min(width);
    for (row, row_mask) in footprint_mask.chunks_mut(width).enumerate() {
        let y = bounds.north - bounds.height() * (row as f64 + 0.5 - MARGIN_PIXELS as f64) / height as f64;
        let edges =
            area.rings().iter().flat_map(LineString::lines).filter(|edge| (edge.start.y > y) != (edge.end.y > y));
        let mut crossings: Vec<f64> =
            edges.map(|edge| edge.start.x + (y - edge.start.y) / edge.dy() * edge.dx()).collect();
        crossings.sort_by(f64::total_cmp);
        for &[west, east] in crossings.as_chunks().0 {
            // A window's halo may cross the antimeridian.
            for longitude_shift in [-360.0, 0.0, 360.0] {
                let columns = to_column(west + longitude_shift + margin_degrees)
                    ..to_column(east + longitude_shift - margin_degrees);
                row_mask.get_mut(columns).unwrap_or_default().fill(true);
            }
        }
    }
    footprint_mask
        .iter()
        .zip(&footprint_mask[2 * MARGIN_PIXELS * width..])
        .map(|(above, below)| above & below)
        .collect()
}
