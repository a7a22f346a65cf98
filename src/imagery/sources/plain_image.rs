//! PNG, JPEG and WebP images, which have no georeferencing.

use std::io::Cursor;

use image::{DynamicImage, ImageError, ImageFormat, ImageReader, Limits};

use crate::error::{ErrorKind, Result, fail};
use crate::imagery::bands::band::create_display_bands;
use crate::imagery::bands::samples::{SampleFormat, SampleLayout};
use crate::imagery::georeference::{Georeference, ImageExtent};
use crate::imagery::pixels::{Pixel, PixelReader, PixelRect};
use crate::imagery::raster::Raster;
use crate::imagery::spec::SourceSpec;

const MAX_DECODED_BYTES: u64 = 512 << 20;

pub fn decode_image(bytes: &[u8]) -> Result<DynamicImage> {
    let Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP)) = image::guess_format(bytes) else {
        fail!(Unusable, "the file is not a GeoTIFF, PNG, JPEG or WebP image");
    };
    if format == ImageFormat::Jpeg && !has_end_marker(bytes) {
        fail!(Unusable, "the JPEG is truncated; send the whole file");
    }
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    reader.limits(limits);
    reader.decode().map_err(|error| {
        let (kind, message) = match error {
            ImageError::Limits(_) => (
                ErrorKind::TooLarge,
                format!("when decoded, it is over the limit of {} MiB; send it in parts", MAX_DECODED_BYTES >> 20),
            ),
            _ => (ErrorKind::Unusable, format!("the image is corrupt or truncated ({error}); send the whole file")),
        };
        kind.with_message(message).with_source(error)
    })
}

/// The JPEG decoder fills the missing part of a truncated file with grey, which would be read as valid pixels. A
/// complete file has an end-of-image marker after its first scan. Earlier ones belong to thumbnails.
fn has_end_marker(jpeg: &[u8]) -> bool {
    let mut remaining = &jpeg[2..];
    loop {
        remaining = match *remaining {
            [0xff, 0xda, ..] => return remaining.windows(2).any(|marker| marker == [0xff, 0xd9]),
            [0xff, 0x01..=0xfe, high_byte, low_byte, ..] => {
                remaining.get(2 + usize::from(u16::from_be_bytes([high_byte, low_byte]))..).unwrap_or_default()
            }
            [_, ref tail @ ..] => tail,
            [] => return false,
        };
    }
}

pub struct DecodedImage {
    bytes: Vec<u8>,
    width: usize,
    layout: SampleLayout,
}

impl DecodedImage {
    pub fn new(image: DynamicImage, spec: &SourceSpec) -> Self {
        let (colour_type, width) = (image.color(), image.width() as usize);
        let samples_per_pixel = usize::from(colour_type.channel_count());
        let layout = SampleLayout {
            format: SampleFormat::Unsigned,
            bytes_per_sample: usize::from(colour_type.bytes_per_pixel()) / samples_per_pixel,
            samples_per_pixel,
            alpha_index: colour_type.has_alpha().then_some(samples_per_pixel - 1),
            palette: None,
            nodata: spec.nodata.map(|nodata| nodata as f32),
            zero_is_nodata: false,
        };
        Self { bytes: image.into_bytes(), width, layout }
    }
}

pub fn create_raster(image: DynamicImage, extent: Option<ImageExtent>, spec: &SourceSpec) -> Result<Raster> {
    let Some(extent) = extent else {
        fail!(Invalid, "a PNG or JPEG has no georeferencing; give its extent as `bbox` or `tile`, or send a GeoTIFF");
    };
    let (size, is_rgb) = ((i64::from(image.width()), i64::from(image.height())), image.color().has_color());
    let image = DecodedImage::new(image, spec);
    let bands =
        create_display_bands(is_rgb, if image.layout.bytes_per_sample == 1 { u8::MAX.into() } else { u16::MAX.into() });
    let georeference = Georeference::from_image_extent(extent, size)?;
    Ok(Raster { georeference, bands, level_sizes: vec![size], reader: Box::new(image) })
}

impl PixelReader for DecodedImage {
    fn read_pixels(
        &self,
        _: usize,
        rect: PixelRect,
        bands: [usize; 3],
        output: &mut [Pixel],
        stride: usize,
    ) -> Result<()> {
        let pixel_bytes = self.layout.samples_per_pixel * self.layout.bytes_per_sample;
        let rows = self.bytes.chunks(self.width * pixel_bytes).skip(rect.top as usize).take(rect.height());
        for (row, output) in rows.zip(output.chunks_mut(stride)) {
            self.layout.convert_row(
                &row[rect.left as usize * pixel_bytes..rect.right as usize * pixel_bytes],
                bands,
                output,
            )?;
        }
        Ok(())
    }
}
