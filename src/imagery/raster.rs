//! A georeferenced pixel grid, independent of its file format.

use super::bands::band::{Band, Encoding};
use super::bands::selection::{self, BandSelection};
use super::georeference::Georeference;
use super::input::LayerSpec;
use super::pixels::{Pixel, PixelReader, PixelRect};
use crate::error::{Result, fail};

pub struct Raster {
    pub georeference: Georeference,
    pub bands: Vec<Band>,
    /// The width and height of the full-resolution image and of each overview, largest first.
    pub level_sizes: Vec<(i64, i64)>,
    pub reader: Box<dyn PixelReader>,
}

impl Raster {
    /// Selects the bands of `layer`, and checks that the resolution is sufficient for it.
    pub fn match_layer(&self, layer: &LayerSpec) -> Result<BandSelection> {
        let selection = self.select_bands(layer)?;
        check_resolution(self.georeference.pixel_m, layer)?;
        Ok(selection)
    }

    pub fn select_bands(&self, layer: &LayerSpec) -> Result<BandSelection> {
        selection::select_bands(&self.bands, layer, |band_indexes| self.sample_positive_values(band_indexes))
    }

    /// Returns the sorted positive values of whole rows of the coarsest level. Rows are added until the sample is
    /// large enough, so a narrow strip of valid data is not missed.
    fn sample_positive_values(&self, band_indexes: &[usize]) -> Result<Vec<f32>> {
        const MIN_SAMPLE_SIZE: usize = 20_000;
        const MIN_ROW_COUNT: usize = 7;
        let level = self.level_sizes.len() - 1;
        let (width, height) = self.level_sizes[level];
        let bands = std::array::from_fn(|lane| band_indexes[lane.min(band_indexes.len() - 1)]);
        // Bit-reversed order visits the middle row, then the quarters, then the eighths.
        let padded_height = height.unsigned_abs().next_power_of_two().max(2);
        let rows = (0..padded_height).map(|index| (index.reverse_bits() >> (64 - padded_height.ilog2())) as i64);
        let mut values = Vec::new();
        for (row_count, top) in rows.filter(|&row| row < height).enumerate() {
            if row_count >= MIN_ROW_COUNT && values.len() >= MIN_SAMPLE_SIZE {
                break;
            }
            let rect = PixelRect { left: 0, top, right: width, bottom: top + 1 };
            let mut pixels = vec![Pixel::ZERO; rect.width()];
            self.reader.read_pixels(level, rect, bands, &mut pixels, rect.width())?;
            values.extend(pixels.iter().flat_map(|pixel| &pixel.as_array()[..3]).filter(|&&value| value > 0.0));
        }
        values.sort_by(f32::total_cmp);
        Ok(values)
    }

    pub fn format_details(&self) -> Vec<String> {
        let (extent, overview_count) = (self.georeference.extent, self.level_sizes.len() - 1);
        let (width, height, pixel_m) = (extent.width(), extent.height(), self.georeference.pixel_m);
        let format_band = |(index, band): (usize, &Band)| {
            let encoding = match band.encoding {
                Encoding::DisplayValues { black, white } => format!("display values from {black} to {white}"),
                Encoding::Measured(linear) => format!("stored x {} + {}", linear.scale, linear.offset),
                Encoding::Undeclared(_) => "no declared scale".to_owned(),
            };
            format!("band {}: {}, {encoding}", index + 1, band.name.as_deref().unwrap_or("unnamed"))
        };
        let summary = format!("{width} x {height} pixels of {pixel_m:.1} m, with {overview_count} overviews");
        std::iter::once(summary).chain(self.bands.iter().enumerate().map(format_band)).collect()
    }
}

pub fn check_resolution(pixel_m: f64, layer: &LayerSpec) -> Result<()> {
    let max_pixel_m = layer.coarsest_pixel_m;
    if pixel_m > max_pixel_m {
        fail!(
            Unusable,
            "the resolution is too coarse: pixels are {pixel_m:.0} m, and the model needs {max_pixel_m:.0} m or finer"
        );
    }
    Ok(())
}
