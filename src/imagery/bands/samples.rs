//! Converts a file's interleaved samples to pixels.

use crate::error::{Result, fail};
use crate::imagery::pixels::Pixel;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SampleFormat {
    Unsigned,
    Signed,
    Float,
}

/// How the samples of a pixel are stored, in native byte order.
#[derive(Debug, Clone)]
pub struct SampleLayout {
    pub format: SampleFormat,
    pub bytes_per_sample: usize,
    pub samples_per_pixel: usize,
    /// The alpha sample is not a band. A pixel whose alpha is zero is no-data.
    pub alpha_index: Option<usize>,
    pub palette: Option<Vec<[f32; 3]>>,
    pub nodata: Option<f32>,
    pub zero_is_nodata: bool,
}

impl SampleLayout {
    /// Yields the sample index of each band.
    pub fn iter_band_samples(&self) -> impl Iterator<Item = usize> {
        (0..self.samples_per_pixel).filter(|&sample| Some(sample) != self.alpha_index)
    }

    /// Converts `bands` of one row into `output`. No-data pixels are not written.
    pub fn convert_row(&self, row: &[u8], bands: [usize; 3], output: &mut [Pixel]) -> Result<()> {
        match (self.format, self.bytes_per_sample) {
            (SampleFormat::Unsigned, 1) => self.convert_row_with(row, bands, output, |[byte]| byte.into()),
            (SampleFormat::Unsigned, 2) => {
                self.convert_row_with(row, bands, output, |bytes| u16::from_ne_bytes(bytes).into())
            }
            (SampleFormat::Unsigned, 4) => {
                self.convert_row_with(row, bands, output, |bytes| u32::from_ne_bytes(bytes) as f32)
            }
            (SampleFormat::Signed, 1) => {
                self.convert_row_with(row, bands, output, |bytes| i8::from_ne_bytes(bytes).into())
            }
            (SampleFormat::Signed, 2) => {
                self.convert_row_with(row, bands, output, |bytes| i16::from_ne_bytes(bytes).into())
            }
            (SampleFormat::Signed, 4) => {
                self.convert_row_with(row, bands, output, |bytes| i32::from_ne_bytes(bytes) as f32)
            }
            (SampleFormat::Float, 4) => self.convert_row_with(row, bands, output, f32::from_ne_bytes),
            (SampleFormat::Float, 8) => {
                self.convert_row_with(row, bands, output, |bytes| f64::from_ne_bytes(bytes) as f32)
            }
            _ => fail!(
                Unusable,
                "the sample type ({:?}, {} bytes) is not supported; save the image as Byte, UInt16 or Float32",
                self.format,
                self.bytes_per_sample
            ),
        }
        Ok(())
    }

    fn convert_row_with<const N: usize>(
        &self,
        row: &[u8],
        bands: [usize; 3],
        output: &mut [Pixel],
        decode_sample: impl Fn([u8; N]) -> f32,
    ) {
        let pixels = row.as_chunks::<N>().0.chunks_exact(self.samples_per_pixel).zip(output);
        let opaque_pixels = pixels.filter(|(samples, _)| {
            self.alpha_index.is_none_or(|alpha_index| decode_sample(samples[alpha_index]) > 0.0)
        });
        if let Some(palette) = &self.palette {
            for (samples, output) in opaque_pixels.filter(|(samples, _)| Some(decode_sample(samples[0])) != self.nodata)
            {
                if let Some(colour) = palette.get(decode_sample(samples[0]) as usize) {
                    *output = Pixel::from_array([colour[bands[0]], colour[bands[1]], colour[bands[2]], 1.0]);
                }
            }
            return;
        }
        let [a, b, c] =
            bands.map(|band| band + usize::from(self.alpha_index.is_some_and(|alpha_index| alpha_index <= band)));
        for (samples, output) in opaque_pixels {
            let values = [decode_sample(samples[a]), decode_sample(samples[b]), decode_sample(samples[c])];
            // A dark 8-bit pixel often has one band at 0, so all three must match. In wider types, one band at the
            // no-data value, such as -9999, invalidates the pixel.
            let is_nodata = match (N, self.nodata) {
                (1, Some(nodata)) => values == [nodata; 3],
                (_, Some(nodata)) => values.contains(&nodata),
                (_, None) => false,
            };
            let is_zero_fill = self.zero_is_nodata && values == [0.0; 3];
            if !is_nodata && !is_zero_fill && (N < 4 || values.iter().all(|value| value.abs() < 1e30)) {
                *output = Pixel::from_array([values[0], values[1], values[2], 1.0]);
            }
        }
    }
}
