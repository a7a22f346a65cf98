//! Resamples a raster onto a window.

use std::ops::Range;

use super::kernel::{BATCH_SIZE, Batch, Kernel};
use super::warped_bands::{PixelStatus, WarpedBands};
use crate::error::{Result, fail};
use crate::geo::Window;
use crate::imagery::bands::selection::SelectedBand;
use crate::imagery::pixels::{Pixel, PixelRect};
use crate::imagery::raster::Raster;
use crate::remote::PrefetchGuard;

/// The spacing, in window pixels, of the points that are projected exactly. Positions between them are interpolated.
const GRID_STEP: usize = BATCH_SIZE;
/// How far `PixelStatus::Edge` extends outside the raster: just over half a pixel's diagonal.
const EDGE_MARGIN_PIXELS: f32 = 0.75;
/// If the filtered weight is within this distance of 1, the pixel at the kernel's centre cannot be no-data.
const FULL_WEIGHT_TOLERANCE: f32 = 1e-3;
/// The maximum number of source pixels in one read.
const MAX_READ_PIXELS: usize = 1 << 22;
/// More source pixels per window pixel than this, along one axis, indicate a degenerate projection.
const MAX_SCALE: f64 = 1e6;

/// Resamples `bands` of `raster` onto `window`. Returns `None` if they do not overlap.
pub fn warp_raster(raster: &Raster, window: &Window, bands: &[SelectedBand]) -> Result<Option<WarpedBands>> {
    Warp::new(raster, window)?.map(|warp| warp.warp_bands(bands)).transpose()
}

/// The mapping from a window's pixels to positions in a raster.
pub struct Warp<'a> {
    raster: &'a Raster,
    width: usize,
    height: usize,
    level: usize,
    /// The number of level pixels, in x and y, that are averaged into one patch pixel before filtering.
    downsampling: [i64; 2],
    /// The source rectangle, in downsampled pixels. It is padded for the kernel, so it may extend outside the raster.
    patch: PixelRect,
    /// The part of `patch` that is read.
    active_rect: PixelRect,
    /// The patch position of every `GRID_STEP`th window pixel, in row-major order.
    grid_points: Vec<[f32; 2]>,
    /// Patch pixels per window pixel, in x and y.
    scale: [f32; 2],
    /// The raster's edges in patch coordinates: the minimum and maximum on each axis.
    edges: [[f32; 2]; 2],
}

impl<'a> Warp<'a> {
    /// Returns `None` if `window` does not overlap `raster`.
    pub fn new(raster: &'a Raster, window: &Window) -> Result<Option<Self>> {
        let Window { bounds, width, height } = *window;
        let anchor_longitude = bounds.centre().0;
        let project_pixel = |column: f64, row: f64| {
            let longitude = bounds.west + bounds.width() * column / width as f64;
            let latitude = bounds.north - bounds.height() * row / height as f64;
            raster
                .georeference
                .to_pixel(longitude, latitude.clamp(-89.999, 89.999), anchor_longitude)
                .map_or([f64::NAN; 2], Into::into)
        };
        let (x, y) = (width as f64 / 2.0, height as f64 / 2.0);
        let (centre, right, below) = (project_pixel(x, y), project_pixel(x + 1.0, y), project_pixel(x, y + 1.0));
        let full_scale = [0, 1].map(|axis| (right[axis] - centre[axis]).hypot(below[axis] - centre[axis]));
        if !full_scale.iter().all(|scale| scale.is_finite()) {
            return Ok(None);
        }

        // An overview is used only if it has two pixels per window pixel, so that it barely affects the result.
        let get_level_size = |level: usize| <[i64; 2]>::from(raster.level_sizes[level]).map(|size| size as f64);
        let get_level_scale = |level: usize| [0, 1].map(|axis| get_level_size(level)[axis] / get_level_size(0)[axis]);
        let has_enough_resolution =
            |&level: &usize| (0..2).all(|axis| full_scale[axis] * get_level_scale(level)[axis] >= 2.0);
        let level = (0..raster.level_sizes.len()).rfind(has_enough_resolution).unwrap_or(0);
        let downsampling = [0, 1].map(|axis| ((full_scale[axis] * get_level_scale(level)[axis] / 2.0) as i64).max(1));
        let factor = [0, 1].map(|axis| get_level_scale(level)[axis] / downsampling[axis] as f64);
        let scale = [0, 1].map(|axis| (full_scale[axis] * factor[axis]) as f32);

        let iter_nodes =
            |pixel_count: usize| (0..=pixel_count.div_ceil(GRID_STEP)).map(|node| (node * GRID_STEP) as f64 + 0.5);
        let points = iter_nodes(height).flat_map(|row| iter_nodes(width).map(move |column| project_pixel(column, row)));
        let points: Vec<[f64; 2]> = points.map(|[x, y]| [x * factor[0], y * factor[1]]).collect();
        let extent = raster.georeference.extent;
        let edges = [[extent.left, extent.right], [extent.top, extent.bottom]];
        let edges = [0, 1].map(|axis| edges[axis].map(|edge| edge as f64 * factor[axis]));
        let compute_span = |axis: usize| {
            let iter_coordinates = || points.iter().map(|point| point[axis]);
            let (min, max) = (
                iter_coordinates().fold(f64::INFINITY, f64::min),
                iter_coordinates().fold(f64::NEG_INFINITY, f64::max),
            );
            let (radius, [min_edge, max_edge]) = (Kernel::new(scale).radius() as f64, edges[axis]);
            (min < max_edge + radius && max > min_edge - radius).then(|| {
                (
                    (min.clamp(min_edge, max_edge) - radius).floor() as i64,
                    (max.clamp(min_edge, max_edge) + radius).ceil() as i64,
                )
            })
        };
        let (Some((left, right)), Some((top, bottom))) = (compute_span(0), compute_span(1)) else { return Ok(None) };
        let patch = PixelRect { left, top, right, bottom };
        let is_discontinuous =
            patch.width().saturating_mul(patch.height()) > 64 * (width + GRID_STEP) * (height + GRID_STEP);
        if is_discontinuous || full_scale.iter().any(|&scale| scale > MAX_SCALE) {
            fail!(
                Unusable,
                "the projection is discontinuous or too distorted near {anchor_longitude:.3}, {:.3}",
                bounds.centre().1
            );
        }
        let origin = [left as f64, top as f64];
        Ok(Some(Self {
            raster,
            width,
            height,
            level,
            downsampling,
            patch,
            active_rect: patch,
            grid_points: points.iter().map(|point| [0, 1].map(|axis| (point[axis] - origin[axis]) as f32)).collect(),
            scale,
            edges: [0, 1].map(|axis| edges[axis].map(|edge| (edge - origin[axis]) as f32)),
        }))
    }

    /// Restricts reads to what the window's columns and rows in `region` need. Other pixels may become no-data.
    pub fn restrict_to(self, region: Option<&[Range<usize>; 2]>) -> Self {
        let Some([columns, rows]) = region else { return self };
        let iter_nodes = |range: &Range<usize>| range.start / GRID_STEP..=range.end.div_ceil(GRID_STEP);
        let radius = Kernel::new(self.scale).radius() as i64;
        let points = iter_nodes(rows)
            .flat_map(|row| iter_nodes(columns).map(move |column| row * (self.width.div_ceil(GRID_STEP) + 1) + column));
        let compute_span = |axis: usize, origin: i64| {
            let iter_coordinates = || points.clone().map(|node| origin + self.grid_points[node][axis] as i64);
            (iter_coordinates().min().unwrap_or(0) - radius, iter_coordinates().max().unwrap_or(0) + radius + 1)
        };
        let ((left, right), (top, bottom)) = (compute_span(0, self.patch.left), compute_span(1, self.patch.top));
        Self {
            active_rect: self.patch.intersect_with(&PixelRect { left, top, right, bottom }).unwrap_or(self.patch),
            ..self
        }
    }

    /// The rectangle to read, in pixels of the selected level.
    pub fn compute_read_rect(&self) -> Option<PixelRect> {
        let (PixelRect { left, top, right, bottom }, [x_factor, y_factor]) = (self.active_rect, self.downsampling);
        PixelRect { left: left * x_factor, top: top * y_factor, right: right * x_factor, bottom: bottom * y_factor }
            .intersect_with(&PixelRect::from_size(self.raster.level_sizes[self.level]))
    }

    /// Starts to download the bytes that a remote raster needs for this window.
    pub fn prefetch_pixels(&self) -> PrefetchGuard {
        self.compute_read_rect()
            .map(|read_rect| self.raster.reader.prefetch_rect(self.level, read_rect))
            .unwrap_or_default()
    }

    pub fn warp_bands(&self, bands: &[SelectedBand]) -> Result<WarpedBands> {
        let (pixel_count, prefetch_guard) = (self.width * self.height, self.prefetch_pixels());
        prefetch_guard.wait_until_fetched()?;
        let (mut planes, mut mask) = (vec![0.0; pixel_count * bands.len()], vec![PixelStatus::Valid; pixel_count]);
        for (bands, planes) in bands.chunks(3).zip(planes.chunks_mut(3 * pixel_count)) {
            self.resample_bands(bands, planes, &mut mask)?;
        }
        Ok(WarpedBands { planes, mask })
    }

    /// Resamples up to three bands into as many planes, and marks the pixels without valid data in `mask`.
    fn resample_bands(&self, bands: &[SelectedBand], planes: &mut [f32], mask: &mut [PixelStatus]) -> Result<()> {
        let lanes: [_; 3] = std::array::from_fn(|lane| bands[lane.min(bands.len() - 1)]);
        let pixels = self.read_patch(lanes.map(|band| band.index))?;
        let (pixel_count, kernel, nodes_per_row) =
            (mask.len(), Kernel::new(self.scale), self.width.div_ceil(GRID_STEP) + 1);
        let [[left, right], [top, bottom]] = self.edges;
        let lerp = |start: f32, end: f32, step: usize| start + (end - start) * (step as f32 / GRID_STEP as f32);
        for (row, mask) in mask.chunks_mut(self.width).enumerate() {
            let interpolate_node = |index: usize, axis: usize| {
                let upper_index = row / GRID_STEP * nodes_per_row + index;
                lerp(
                    self.grid_points[upper_index][axis],
                    self.grid_points[upper_index + nodes_per_row][axis],
                    row % GRID_STEP,
                )
            };
            for (batch_index, mask) in mask.chunks_mut(GRID_STEP).enumerate() {
                let endpoints =
                    [0, 1].map(|axis| [interpolate_node(batch_index, axis), interpolate_node(batch_index + 1, axis)]);
                if (0..2).any(|axis| self.is_outside(endpoints[axis], axis)) {
                    mask.fill(PixelStatus::Outside);
                    continue;
                }
                let positions: [Batch; 2] =
                    endpoints.map(|[start, end]| std::array::from_fn(|step| lerp(start, end, step)));
                let [values @ .., weights] = &kernel.filter_batch(&pixels, self.patch.width(), &positions);
                for ((plane, values), SelectedBand { linear, .. }) in
                    planes.chunks_mut(pixel_count).zip(values).zip(bands)
                {
                    let output =
                        plane[row * self.width + batch_index * GRID_STEP..][..mask.len()].iter_mut().zip(values);
                    output.for_each(|(output, value)| *output = value * linear.scale + linear.offset);
                }
                let has_full_weight = weights.iter().fold(true, |has_full_weight, weight| {
                    has_full_weight & ((weight - 1.0).abs() < FULL_WEIGHT_TOLERANCE)
                });
                let is_inside = endpoints[0].iter().all(|x| (left..right).contains(x))
                    && endpoints[1].iter().all(|y| (top..bottom).contains(y));
                if !(has_full_weight && is_inside) {
                    for (step, status) in mask.iter_mut().enumerate() {
                        *status = self
                            .classify_pixel(&pixels, positions[0][step], positions[1][step], weights[step])
                            .max(*status);
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether the interval from `start` to `end` on `axis` is entirely outside the raster and its edge margin.
    fn is_outside(&self, [start, end]: [f32; 2], axis: usize) -> bool {
        let ([min, max], margin) = (self.edges[axis], self.scale[axis] * EDGE_MARGIN_PIXELS);
        !(start.max(end) >= min - margin && start.min(end) < max + margin)
    }

    /// `weight` is the sum of the kernel's weights on valid pixels.
    fn classify_pixel(&self, pixels: &[Pixel], x: f32, y: f32, weight: f32) -> PixelStatus {
        if self.is_outside([x; 2], 0) || self.is_outside([y; 2], 1) {
            return PixelStatus::Outside;
        }
        let [[left, right], [top, bottom]] = self.edges;
        let clamp_to_index = |position: f32, min: f32, max: f32| position.min(max - 0.01).max(min) as u32 as usize;
        let is_valid = pixels[clamp_to_index(y, top, bottom) * self.patch.width() + clamp_to_index(x, left, right)]
            .as_array()[3]
            >= 0.5;
        match (is_valid, (left..right).contains(&x) && (top..bottom).contains(&y)) {
            (true, true) if weight > 0.05 => PixelStatus::Valid,
            (true, false) => PixelStatus::Edge,
            _ => PixelStatus::NoData,
        }
    }

    /// Reads `bands` of the patch. High-resolution imagery is read in strips and averaged, to bound memory use.
    fn read_patch(&self, bands: [usize; 3]) -> Result<Vec<Pixel>> {
        let (patch, [x_factor, y_factor], stride) = (self.patch, self.downsampling, self.patch.width());
        let mut pixels = vec![Pixel::ZERO; stride * patch.height()];
        let level_rect = PixelRect::from_size(self.raster.level_sizes[self.level]);
        let Some(read_rect) = self.compute_read_rect() else { return Ok(pixels) };
        if self.downsampling == [1, 1] {
            self.raster.reader.read_pixels(
                self.level,
                read_rect,
                bands,
                &mut pixels[patch.offset_of(&read_rect, stride)..],
                stride,
            )?;
            return Ok(pixels);
        }
        let columns: Vec<usize> =
            (read_rect.left..read_rect.right).map(|x| (x / x_factor - patch.left) as usize).collect();
        let strip_height = (MAX_READ_PIXELS / read_rect.width()).max(1);
        let mut strip_pixels = Vec::new();
        for top in (read_rect.top..read_rect.bottom).step_by(strip_height) {
            let strip = PixelRect { top, bottom: read_rect.bottom.min(top + strip_height as i64), ..read_rect };
            strip_pixels.clear();
            strip_pixels.resize(strip.width() * strip.height(), Pixel::ZERO);
            self.raster.reader.read_pixels(self.level, strip, bands, &mut strip_pixels, strip.width())?;
            for (y, row_pixels) in (top..).zip(strip_pixels.chunks(strip.width())) {
                let sums = &mut pixels[(y / y_factor - patch.top) as usize * stride..][..stride];
                row_pixels.iter().zip(&columns).for_each(|(&pixel, &column)| sums[column] += pixel);
            }
        }
        // At the raster's edge, the mean is taken over only the source pixels that exist.
        let count_source_pixels = |index: i64, size: i64, end: i64| (end - index * size).clamp(1, size) as f32;
        for (y, row_pixels) in (patch.top..).zip(pixels.chunks_mut(stride)) {
            for (x, pixel) in (patch.left..).zip(row_pixels) {
                *pixel /= Pixel::splat(
                    count_source_pixels(x, x_factor, level_rect.right)
                        * count_source_pixels(y, y_factor, level_rect.bottom),
                );
            }
        }
        Ok(pixels)
    }
}
