//! Reads a scene that has one file per band as a single raster.

use crate::error::Result;
use crate::fingerprint::Fingerprint;
use crate::imagery::bands::band::{Band, Encoding};
use crate::imagery::bands::names::RGB_BANDS;
use crate::imagery::pixels::{Pixel, PixelReader, PixelRect};
use crate::imagery::raster::Raster;
use crate::remote::PrefetchGuard;

pub struct BandFile {
    /// The band's common name.
    pub band: &'static str,
    pub file_name: String,
    pub raster: Raster,
}

/// Stacks the single-band `files`, dropping those whose pixel grid differs from the red band's. Returns `None` if red,
/// green and blue do not all remain: map sheets, for example, may have names that only resemble bands.
pub fn stack_bands(mut files: Vec<BandFile>) -> Option<Raster> {
    let red = &files.iter().find(|file| file.band == "red")?.raster;
    let (georeference, level_sizes) = (red.georeference.clone(), red.level_sizes.clone());
    files.retain(|BandFile { raster, .. }| {
        raster.bands.len() == 1
            && raster.level_sizes[0] == level_sizes[0]
            && georeference.has_same_corners(&raster.georeference)
    });
    RGB_BANDS.iter().all(|&band| files.iter().any(|file| file.band == band)).then_some(())?;
    let is_common_level =
        |(level, size): &(usize, _)| files.iter().all(|file| file.raster.level_sizes.get(*level) == Some(size));
    let level_sizes = level_sizes.into_iter().enumerate().take_while(is_common_level).map(|(_, size)| size).collect();
    let bands: Vec<Band> =
        files.iter().map(|file| Band { name: Some(file.band.to_owned()), ..file.raster.bands[0] }).collect();
    let reader =
        BandFilesReader { zero_is_nodata: !matches!(bands[0].encoding, Encoding::DisplayValues { .. }), files };
    Some(Raster { georeference, bands, level_sizes, reader: Box::new(reader) })
}

struct BandFilesReader {
    files: Vec<BandFile>,
    /// Landsat and Sentinel-2 use zero as their fill value, so a measurement of zero in every band is no-data.
    zero_is_nodata: bool,
}

impl PixelReader for BandFilesReader {
    fn read_pixels(
        &self,
        level: usize,
        rect: PixelRect,
        bands: [usize; 3],
        output: &mut [Pixel],
        stride: usize,
    ) -> Result<()> {
        let (width, pixel_count) = (rect.width(), rect.width() * rect.height());
        let mut planes = [(); 3].map(|()| vec![Pixel::ZERO; pixel_count]);
        let _prefetch_guard: PrefetchGuard =
            bands.iter().map(|&band| self.files[band].raster.reader.prefetch_rect(level, rect)).collect();
        for (band, plane) in bands.into_iter().zip(&mut planes) {
            let BandFile { file_name, raster, .. } = &self.files[band];
            raster
                .reader
                .read_pixels(level, rect, [0; 3], plane, width)
                .map_err(|error| error.with_context(file_name))?;
        }
        for index in 0..pixel_count {
            let pixels = planes.each_ref().map(|plane| plane[index].to_array());
            let values @ [a, b, c] = pixels.map(|[value, ..]| value);
            if pixels.iter().all(|&[.., weight]| weight > 0.0) && !(self.zero_is_nodata && values == [0.0; 3]) {
                output[index / width * stride + index % width] = Pixel::from_array([a, b, c, 1.0]);
            }
        }
        Ok(())
    }

    fn version(&self) -> Fingerprint {
        self.files
            .iter()
            .map(|file| file.raster.reader.version())
            .fold(Fingerprint::default(), Fingerprint::chain_bytes)
    }
}
