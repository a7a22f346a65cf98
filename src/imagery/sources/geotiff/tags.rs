//! Parses the tags of a GeoTIFF, including GDAL's private tags.

use std::ops::Range;

use geotiff_core::{CrsInfo, GeoKeyDirectory, GeoTransform};
use tiff_reader::{ColorModel, ExtraSample, Ifd, TagValue};

use super::projection::parse_crs;
use crate::error::{ErrorKind, Result, fail};
use crate::imagery::bands::band::{Band, Encoding, LinearScale, create_display_bands};
use crate::imagery::bands::names::{RGB_BANDS, get_common_name, is_placeholder_name};
use crate::imagery::bands::samples::{SampleFormat, SampleLayout};
use crate::imagery::georeference::Georeference;
use crate::imagery::pixels::PixelRect;
use crate::imagery::spec::SourceSpec;

const NEW_SUBFILE_TYPE: u16 = 254;
const PIXEL_SCALE: u16 = 33550;
const TIEPOINTS: u16 = 33922;
const TRANSFORMATION: u16 = 34264;
const GEO_KEYS: u16 = 34735;
const GEO_DOUBLES: u16 = 34736;
const GEO_TEXT: u16 = 34737;
const GDAL_METADATA: u16 = 42112;
const GDAL_NODATA: u16 = 42113;

pub fn get_size(ifd: &Ifd) -> (i64, i64) {
    (ifd.width().into(), ifd.height().into())
}

fn get_value(ifd: &Ifd, tag: u16) -> Option<&TagValue> {
    ifd.tag(tag).map(|tag| &tag.value)
}

fn get_text(ifd: &Ifd, tag: u16) -> Option<&str> {
    get_value(ifd, tag)?.as_str().map(|text| text.trim_end_matches('\0'))
}

fn get_doubles(ifd: &Ifd, tag: u16) -> Vec<f64> {
    get_value(ifd, tag).and_then(TagValue::as_f64_vec).unwrap_or_default()
}

fn get_subfile_type(ifd: &Ifd) -> u32 {
    get_value(ifd, NEW_SUBFILE_TYPE).and_then(TagValue::as_u32).unwrap_or(0)
}

pub fn is_mask(ifd: &Ifd) -> bool {
    get_subfile_type(ifd) & 4 != 0
        && ifd.raster_layout().is_ok_and(|layout| layout.samples_per_pixel * layout.bytes_per_sample == 1)
}

pub fn is_overview_of(ifd: &Ifd, main_ifd: &Ifd) -> bool {
    let get_sample_type = |ifd: &Ifd| {
        let layout = ifd.raster_layout().ok()?;
        Some((layout.samples_per_pixel, layout.bits_per_sample, layout.sample_format))
    };
    get_subfile_type(ifd) == 1 && ifd.width() < main_ifd.width() && get_sample_type(ifd) == get_sample_type(main_ifd)
}

/// Yields the byte range of each strip or tile.
pub fn iter_block_ranges(ifd: &Ifd) -> impl Iterator<Item = Range<u64>> {
    let offsets = ifd.tile_offsets().or(ifd.strip_offsets()).unwrap_or_default();
    let lengths = ifd.tile_byte_counts().or(ifd.strip_byte_counts()).unwrap_or_default();
    offsets.into_iter().zip(lengths).map(|(offset, length)| offset..offset.saturating_add(length))
}

/// Returns `None` for a TIFF without georeferencing.
pub fn parse_georeference(ifd: &Ifd) -> Result<Option<Georeference>> {
    let (matrix, tiepoint, scale) =
        (get_doubles(ifd, TRANSFORMATION), get_doubles(ifd, TIEPOINTS), get_doubles(ifd, PIXEL_SCALE));
    if matrix.is_empty() && tiepoint.is_empty() {
        return Ok(None);
    }
    let keys = get_value(ifd, GEO_KEYS).and_then(TagValue::as_u16_slice).and_then(|keys| {
        GeoKeyDirectory::parse(keys, &get_doubles(ifd, GEO_DOUBLES), get_text(ifd, GEO_TEXT).unwrap_or_default())
    });
    let keys = keys.unwrap_or_default();
    let raster_type = CrsInfo::from_geokeys(&keys).raster_type_enum();
    let transform = match (matrix.first_chunk(), tiepoint.first_chunk(), &scale[..]) {
        (Some(matrix), ..) => GeoTransform::from_transformation_matrix_with_raster_type(matrix, raster_type),
        (_, Some(tiepoint), &[x, y, ..]) => {
            GeoTransform::from_tiepoint_and_scale_with_raster_type(tiepoint, &[x, y, 0.0], raster_type)
        }
        _ => {
            fail!(Unusable, "the file is georeferenced only by ground control points; warp it first, as with gdalwarp")
        }
    };
    Georeference::new(parse_crs(&keys)?, transform, PixelRect::from_size(get_size(ifd))).map(Some)
}

/// The entries of the GDAL_METADATA tag for one sample.
#[derive(Default, Clone)]
struct SampleMetadata {
    description: Option<String>,
    colour: Option<String>,
    scale: Option<f32>,
    offset: Option<f32>,
}

fn parse_gdal_metadata(ifd: &Ifd, sample_count: usize) -> Result<Vec<SampleMetadata>> {
    let mut sample_metadata = vec![SampleMetadata::default(); sample_count];
    let Some(xml) = get_text(ifd, GDAL_METADATA) else { return Ok(sample_metadata) };
    let document = roxmltree::Document::parse(xml)
        .map_err(|error| ErrorKind::Unusable.wrap_error(error).with_context("the GDAL metadata is not valid XML"))?;
    for item in document.root_element().children() {
        let metadata =
            item.attribute("sample").and_then(|sample| sample_metadata.get_mut(sample.parse::<usize>().ok()?));
        let (Some(metadata), Some(text)) = (metadata, item.text().map(str::trim)) else { continue };
        match item.attribute("role") {
            Some("description") => metadata.description = Some(text.to_owned()),
            Some("colorinterp") => metadata.colour = Some(text.to_ascii_lowercase()),
            Some("scale") => metadata.scale = text.parse().ok(),
            Some("offset") => metadata.offset = text.parse().ok(),
            _ => {}
        }
    }
    Ok(sample_metadata)
}

pub fn parse_bands(ifd: &Ifd, spec: &SourceSpec) -> Result<(Vec<Band>, SampleLayout)> {
    let (is_rgb, palette, extra) = match ifd.color_model()? {
        ColorModel::Rgb { extra_samples } | ColorModel::YCbCr { extra_samples, .. } => (true, None, extra_samples),
        ColorModel::Grayscale { extra_samples, .. } => (false, None, extra_samples),
        ColorModel::Palette { color_map: map, extra_samples } => {
            let get_colour =
                |index: usize| [map.red(), map.green(), map.blue()].map(|band| f32::from(band[index] >> 8));
            (false, Some((0..map.len()).map(get_colour).collect::<Vec<_>>()), extra_samples)
        }
        _ => fail!(Unusable, "the colour model is not RGB, palette or greyscale; save the file as RGB"),
    };
    let layout = ifd.raster_layout()?;
    let (samples_per_pixel, bytes_per_sample) = (layout.samples_per_pixel, layout.bytes_per_sample);
    let format = match layout.sample_format {
        1 => SampleFormat::Unsigned,
        2 => SampleFormat::Signed,
        _ => SampleFormat::Float,
    };
    let is_8_bit = (format, bytes_per_sample) == (SampleFormat::Unsigned, 1);
    let metadata = parse_gdal_metadata(ifd, samples_per_pixel)?;
    let is_alpha = |extra: &ExtraSample| matches!(extra, ExtraSample::AssociatedAlpha | ExtraSample::UnassociatedAlpha);
    let alpha_index = (extra.iter().position(is_alpha).map(|index| samples_per_pixel - extra.len() + index))
        .or_else(|| metadata.iter().position(|metadata| metadata.colour.as_deref() == Some("alpha")))
        // GDAL marks the fourth band of any 8-bit file as alpha by default, so a band name takes precedence.
        .filter(|&sample| metadata[sample].description.as_deref().and_then(get_common_name).is_none())
        .filter(|&sample| spec.bands.len() != samples_per_pixel || spec.bands[sample].eq_ignore_ascii_case("alpha"));
    let band_count = samples_per_pixel - usize::from(alpha_index.is_some());
    let sample_layout = SampleLayout {
        format,
        bytes_per_sample,
        samples_per_pixel,
        alpha_index,
        palette,
        nodata: spec.nodata.or_else(|| get_text(ifd, GDAL_NODATA)?.trim().parse().ok()).map(|nodata| nodata as f32),
        // Sparse blocks are read as zeros, and Landsat and Sentinel-2 use zero as their fill value.
        zero_is_nodata: iter_block_ranges(ifd).any(|block| block.is_empty()) || (!is_8_bit && band_count >= 3),
    };

    let has_colour_interpretation =
        metadata.iter().any(|metadata| metadata.colour.as_deref().and_then(get_common_name).is_some());
    let create_band = |sample: usize| {
        let SampleMetadata { description, colour, scale, offset } = metadata[sample].clone();
        let positional_name = RGB_BANDS.get(sample).filter(|_| is_rgb || band_count == 3).map(|&name| name.to_owned());
        let name = description.filter(|text| !is_placeholder_name(text, sample + 1)).or(if has_colour_interpretation {
            colour
        } else {
            positional_name
        });
        let white = 2_f32.powi(layout.bits_per_sample.into()) - 1.0;
        let encoding = match (scale.unwrap_or(1.0), offset.unwrap_or(0.0)) {
            (1.0, 0.0) if is_8_bit => Encoding::DisplayValues { black: 0.0, white },
            (1.0, 0.0) => Encoding::Undeclared(format),
            (scale, offset) => Encoding::Measured(LinearScale { scale, offset }),
        };
        Band { name, encoding }
    };
    let bands = match sample_layout.palette {
        Some(_) => create_display_bands(true, 255.0),
        None => sample_layout.iter_band_samples().map(create_band).collect(),
    };
    Ok((bands, sample_layout))
}
