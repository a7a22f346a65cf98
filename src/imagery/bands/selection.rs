//! Selects the bands that a layer needs, and the scale that converts each to the layer's values.

use super::band::{Band, Encoding, LinearScale};
use super::samples::SampleFormat;
use super::{landsat, names};
use crate::error::{Result, fail, format_list};
use crate::imagery::input::{LayerSpec, ValueKind};

#[derive(Clone, Copy)]
pub struct SelectedBand {
    /// The band's index in its raster.
    pub index: usize,
    pub linear: LinearScale,
}

pub struct BandSelection {
    /// In the layer's band order.
    pub bands: Vec<SelectedBand>,
    /// Describes the value scale, if it had to be inferred.
    pub assumed_scale: Option<&'static str>,
}

/// `sample_values` returns a sorted sample of the positive values of the given band indexes. It is called at most
/// once, and only if a reflectance scale must be inferred.
pub fn select_bands(
    bands: &[Band],
    layer: &LayerSpec,
    sample_values: impl Fn(&[usize]) -> Result<Vec<f32>>,
) -> Result<BandSelection> {
    let indexes = layer.bands.iter().map(|name| find_band_index(bands, name, layer)).collect::<Result<Vec<_>>>()?;
    let (mut selected, mut inferred_scale, mut assumed_scale) = (Vec::new(), None, None);
    for &index in &indexes {
        let linear = match (bands[index].encoding, layer.values) {
            (Encoding::DisplayValues { .. }, ValueKind::Radiance) => {
                fail!(Unusable, "the image contains display values, but the model was trained on radiance");
            }
            (Encoding::DisplayValues { black, white }, _) => {
                assumed_scale =
                    (white == f32::from(u16::MAX)).then_some("display values from black (0) to white (65,535)");
                LinearScale { scale: 1.0 / (white - black), offset: -black / (white - black) }
            }
            (_, ValueKind::Picture) => {
                fail!(Unusable, "the image contains measurements, but the model was trained on 8-bit RGB images")
            }
            (Encoding::Measured(linear), ValueKind::Radiance) => linear,
            (Encoding::Undeclared(_), ValueKind::Radiance) => LinearScale::IDENTITY,
            (Encoding::Measured(LinearScale { scale, offset }), ValueKind::Reflectance { white }) => {
                LinearScale { scale: scale / white, offset: offset / white }
            }
            (Encoding::Undeclared(format), ValueKind::Reflectance { white }) => {
                let scale = match inferred_scale {
                    Some(scale) => scale,
                    None => *inferred_scale.insert(infer_reflectance_scale(&sample_values(&indexes)?, format)?),
                };
                assumed_scale = Some(if scale < 1.0 { "reflectance x 10,000, with no offset" } else { "reflectance" });
                LinearScale { scale: scale / white, offset: 0.0 }
            }
        };
        selected.push(SelectedBand { index, linear });
    }
    Ok(BandSelection { bands: selected, assumed_scale })
}

/// Finds `band_name` by exact name or by common name. A single-band raster matches any single-band `layer`.
pub fn find_band_index(bands: &[Band], band_name: &str, layer: &LayerSpec) -> Result<usize> {
    let iter_names = || bands.iter().map(|band| band.name.as_deref());
    // Common names follow Landsat 8's numbering, so they would select the wrong bands of an older Landsat.
    let is_landsat_7 = landsat::has_landsat_7_numbering(|number| {
        iter_names().flatten().any(|name| names::normalize_name(name) == format!("b{number}"))
    });
    let is_match =
        |name: &str| name.eq_ignore_ascii_case(band_name) || (!is_landsat_7 && names::is_same_band(name, band_name));
    match iter_names().position(|name| name.is_some_and(is_match)) {
        Some(index) => Ok(index),
        None if bands.len() == 1 && layer.bands.len() == 1 => Ok(0),
        None => fail!(
            Unusable,
            "the image has no band {band_name:?}: the model needs {}, and its bands are {}. If they have other names, \
             name each band in order with `bands`",
            format_list(&layer.bands),
            format_list(iter_names().map(|name| name.unwrap_or("unnamed")))
        ),
    }
}

/// Reflectance with no declared scale must be stored multiplied by 10,000, or unscaled in a float.
fn infer_reflectance_scale(sorted_values: &[f32], format: SampleFormat) -> Result<f32> {
    let (Some(&median), Some(&max)) = (sorted_values.get(sorted_values.len() / 2), sorted_values.last()) else {
        return Ok(1e-4);
    };
    if format == SampleFormat::Float && median <= 1.5 {
        return Ok(1.0);
    }
    // 8-bit values in a wider type are below 256. Landsat's digital numbers and 16-bit RGB are mostly above 5,000.
    if max <= 255.0 || median > 5000.0 {
        fail!(
            Unusable,
            "the image declares no scale, and its values (median {median}, maximum {max}) fit neither reflectance \
             nor reflectance x 10,000. Set `value_scale` and `value_offset` (Landsat Collection 2: 0.0000275 and \
             -0.2), or `stretch` for an RGB image"
        );
    }
    Ok(1e-4)
}
