//! A band's name and encoding, and the settings that override them.

use super::names::RGB_BANDS;
use super::samples::SampleFormat;
use crate::error::{Result, fail};
use crate::imagery::spec::SourceSpec;

#[derive(Debug, Clone)]
pub struct Band {
    pub name: Option<String>,
    pub encoding: Encoding,
}

/// How a band's stored values are interpreted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Encoding {
    /// Brightness for display, as in an RGB image.
    DisplayValues { black: f32, white: f32 },
    /// A physical quantity, such as reflectance.
    Measured(LinearScale),
    /// Wider than 8 bits, with no declared scale.
    Undeclared(SampleFormat),
}

/// `value = stored * scale + offset`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LinearScale {
    pub scale: f32,
    pub offset: f32,
}

impl LinearScale {
    pub const IDENTITY: Self = Self { scale: 1.0, offset: 0.0 };
}

/// Creates the bands of an RGB or greyscale image whose values range from 0 to `white`.
pub fn create_display_bands(is_rgb: bool, white: f32) -> Vec<Band> {
    let names: &[&str] = if is_rgb { &RGB_BANDS } else { &["gray"] };
    let encoding = Encoding::DisplayValues { black: 0.0, white };
    names.iter().map(|&name| Band { name: Some(name.to_owned()), encoding }).collect()
}

/// Replaces the names and encodings in `bands` with those that `spec` sets.
pub fn apply_overrides(bands: &mut [Band], spec: &SourceSpec) -> Result<()> {
    let band_count = bands.len();
    let names: Vec<&String> = spec.bands.iter().filter(|name| !name.eq_ignore_ascii_case("alpha")).collect();
    if ![0, band_count].contains(&names.len()) {
        fail!(Unusable, "`bands` names {} bands, but the image has {band_count}, not counting alpha", names.len());
    }
    if ![0, 1, band_count].contains(&spec.stretch.len())
        || spec.stretch.iter().any(|[black, white]| !(white - black).is_normal() || black > white)
    {
        fail!(
            Unusable,
            "`stretch` needs one [black, white] pair, or one for each of {band_count} bands, with black below white; \
             got {:?}",
            spec.stretch
        );
    }
    if let Some(scale) = spec.value_scale.filter(|scale| !scale.is_normal()) {
        fail!(Invalid, "`value_scale` must be a finite, non-zero number, not {scale}");
    }
    if let Some(offset) = spec.value_offset.filter(|offset| !offset.is_finite()) {
        fail!(Invalid, "`value_offset` must be a finite number, not {offset}");
    }
    let has_scale = spec.value_scale.is_some() || spec.value_offset.is_some();
    if has_scale && !spec.stretch.is_empty() {
        fail!(
            Unusable,
            "set `stretch` for display values, or `value_scale` and `value_offset` for measurements, but not both"
        );
    }
    for (index, band) in bands.iter_mut().enumerate() {
        if let Some(&name) = names.get(index) {
            band.name = Some(name.clone());
        }
        if let Some(&[black, white]) = spec.stretch.get(index).or(spec.stretch.first()) {
            band.encoding = Encoding::DisplayValues { black, white };
        } else if has_scale {
            let declared = if let Encoding::Measured(linear) = band.encoding { linear } else { LinearScale::IDENTITY };
            band.encoding = Encoding::Measured(LinearScale {
                scale: spec.value_scale.unwrap_or(declared.scale),
                offset: spec.value_offset.unwrap_or(declared.offset),
            });
        }
    }
    Ok(())
}
