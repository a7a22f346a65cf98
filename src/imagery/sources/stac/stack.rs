//! Reads an item's band assets as one raster, in which pixels that are not clear are no-data.

use std::sync::Arc;

use super::catalogue::{Catalogue, get_builtin_quality};
use super::item::{Asset, Item, find_asset};
use crate::error::{ErrorKind, Result, fail};
use crate::imagery::bands::band::{Band, Encoding, apply_overrides};
use crate::imagery::bands::selection::find_band_index;
use crate::imagery::input::LayerSpec;
use crate::imagery::pixels::{Pixel, PixelReader, PixelRect};
use crate::imagery::raster::Raster;
use crate::imagery::spec::QualitySpec;
use crate::limits::map_concurrently;
use crate::remote::PrefetchGuard;

/// The number of rows assembled at a time.
const STRIP_HEIGHT: i64 = 128;

struct BandStack {
    /// Each band's file, and its band index in that file.
    bands: Vec<(Arc<Raster>, usize)>,
    quality: Option<(Arc<Raster>, QualitySpec)>,
    level_sizes: Vec<(i64, i64)>,
}

/// Fails with `NotFound` if `item` lacks an asset, or the server lacks an asset's file.
pub fn open_item(catalogue: &Catalogue, item: &Item, layer: &LayerSpec) -> Result<Raster> {
    let spec = &catalogue.spec;
    let band_assets =
        layer.bands.iter().map(|band| find_asset(&item.assets, band, &spec.stac.assets)).collect::<Result<Vec<_>>>()?;
    let quality = catalogue.quality.clone().or_else(|| item.assets.keys().find_map(|key| get_builtin_quality(key)));
    let mut assets: Vec<(&Asset, Option<f64>)> =
        band_assets.iter().map(|&(asset, _)| (asset, spec.nodata.or(item.get_nodata(asset)))).collect();
    if let Some(QualitySpec { asset, .. }) = &quality {
        let create_error = || ErrorKind::NotFound.with_message(format!("the item has no quality asset {asset:?}"));
        assets.push((item.assets.get(asset).ok_or_else(create_error)?, None));
    }
    let files = map_concurrently(&assets, |&(asset, nodata)| catalogue.open_asset(&asset.href, nodata))
        .into_iter()
        .collect::<Result<Vec<_>>>()?;

    let finest = files[..band_assets.len()]
        .iter()
        .fold(&files[0], |finest, file| if file.level_sizes[0] > finest.level_sizes[0] { file } else { finest });
    if !files.iter().all(|file| file.georeference.has_same_corners(&finest.georeference)) {
        fail!(Unusable, "the item's assets do not have the same extent");
    }
    let (mut bands, mut band_files) = (Vec::new(), Vec::new());
    for ((name, &(asset, declared_index)), file) in layer.bands.iter().zip(&band_assets).zip(&files) {
        let index = declared_index.filter(|&index| index < file.bands.len()).or((file.bands.len() == 1).then_some(0));
        let index = index.map_or_else(|| find_band_index(&file.bands, name, layer), Ok)?;
        let encoding = item.get_scale(asset, index).map_or(file.bands[index].encoding, Encoding::Measured);
        bands.push(Band { name: Some(name.clone()), encoding });
        band_files.push((file.clone(), index));
    }
    apply_overrides(&mut bands, spec)?;
    let level_sizes = finest.level_sizes.clone();
    let stack =
        BandStack { bands: band_files, quality: files.last().cloned().zip(quality), level_sizes: level_sizes.clone() };
    Ok(Raster { georeference: finest.georeference.clone(), bands, level_sizes, reader: Box::new(stack) })
}

/// One level of a file, resampled by nearest neighbour to a level of the stack, which may be finer or coarser.
struct ResampledLevel<'a> {
    file: &'a Raster,
    level: usize,
    stack_size: (i64, i64),
}

impl ResampledLevel<'_> {
    /// The file pixel that contains the centre of stack pixel (`x`, `y`).
    fn to_file_pixel(&self, x: i64, y: i64) -> (i64, i64) {
        let file_size = self.file.level_sizes[self.level];
        ((2 * x + 1) * file_size.0 / (2 * self.stack_size.0), (2 * y + 1) * file_size.1 / (2 * self.stack_size.1))
    }

    fn to_file_rect(&self, rect: PixelRect) -> PixelRect {
        let (left, top) = self.to_file_pixel(rect.left, rect.top);
        let (right, bottom) = self.to_file_pixel(rect.right - 1, rect.bottom - 1);
        PixelRect { left, top, right: right + 1, bottom: bottom + 1 }
    }

    /// Calls `update_pixel` with each pixel of `output` and the value of `band` there, or `None` for no-data.
    fn read_band(
        &self,
        band: usize,
        rect: PixelRect,
        output: &mut [Pixel],
        stride: usize,
        update_pixel: impl Fn(&mut Pixel, Option<f32>),
    ) -> Result<()> {
        let file_rect = self.to_file_rect(rect);
        let mut pixels = vec![Pixel::ZERO; file_rect.width() * file_rect.height()];
        self.file.reader.read_pixels(self.level, file_rect, [band; 3], &mut pixels, file_rect.width())?;
        let columns: Vec<usize> =
            (rect.left..rect.right).map(|x| (self.to_file_pixel(x, 0).0 - file_rect.left) as usize).collect();
        for (y, output_row) in (rect.top..rect.bottom).zip(output.chunks_mut(stride)) {
            let row = &pixels[(self.to_file_pixel(0, y).1 - file_rect.top) as usize * file_rect.width()..];
            for (pixel, &column) in output_row.iter_mut().zip(&columns) {
                let [value, .., weight] = row[column].to_array();
                update_pixel(pixel, (weight > 0.0).then_some(value));
            }
        }
        Ok(())
    }
}

impl BandStack {
    /// Selects the coarsest level of `file` with `oversampling` pixels per pixel of `stack_level`, or else its finest.
    fn select_level<'a>(&self, file: &'a Raster, stack_level: usize, oversampling: i64) -> ResampledLevel<'a> {
        let stack_size = self.level_sizes[stack_level];
        let level = file.level_sizes.iter().rposition(|size| size.0 >= stack_size.0 * oversampling).unwrap_or(0);
        ResampledLevel { file, level, stack_size }
    }

    /// An overview may have averaged the class codes, so one is used only if it is still four times finer.
    fn select_quality_level(&self, stack_level: usize) -> Option<(ResampledLevel<'_>, &QualitySpec)> {
        self.quality.as_ref().map(|(file, quality)| (self.select_level(file, stack_level, 4), quality))
    }
}

impl PixelReader for BandStack {
    fn read_pixels(
        &self,
        level: usize,
        rect: PixelRect,
        bands: [usize; 3],
        output: &mut [Pixel],
        stride: usize,
    ) -> Result<()> {
        for top in (rect.top..rect.bottom).step_by(STRIP_HEIGHT as usize) {
            let strip = PixelRect { top, bottom: rect.bottom.min(top + STRIP_HEIGHT), ..rect };
            let output = &mut output[rect.offset_of(&strip, stride)..];
            for (lane, band) in bands.into_iter().enumerate() {
                let (file, band_index) = &self.bands[band];
                self.select_level(file, level, 1).read_band(*band_index, strip, output, stride, |pixel, value| {
                    let mut values = pixel.to_array();
                    *pixel = match value {
                        Some(value) if lane == 0 || values[3] > 0.0 => {
                            (values[lane], values[3]) = (value, 1.0);
                            Pixel::from_array(values)
                        }
                        _ => Pixel::ZERO,
                    };
                })?;
            }
            if let Some((quality_level, quality)) = self.select_quality_level(level) {
                quality_level.read_band(0, strip, output, stride, |pixel, value| {
                    if !value.is_some_and(|value| quality.is_clear(value as u32)) {
                        *pixel = Pixel::ZERO;
                    }
                })?;
            }
        }
        Ok(())
    }

    fn prefetch_rect(&self, level: usize, rect: PixelRect) -> PrefetchGuard {
        let band_levels = self.bands.iter().map(|(file, _)| self.select_level(file, level, 1));
        band_levels
            .chain(self.select_quality_level(level).map(|(resampled, _)| resampled))
            .map(|resampled| resampled.file.reader.prefetch_rect(resampled.level, resampled.to_file_rect(rect)))
            .collect()
    }
}
