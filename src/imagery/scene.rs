//! Reads a model's input channels from its sources. Training and serving share this code, so their inputs match.

use std::ops::Range;
use std::sync::Arc;

use super::input::{Channel, ModelInput, ValueKind};
use super::source::{Source, Sources};
use super::sources::imagery_source::LayerBinding;
use super::warp::mirror;
use super::warp::warped_bands::{PixelStatus, WarpedBands};
use crate::error::{Result, fail, format_list};
use crate::geo::{Area, Window};

/// The widest no-data gap that a partial read accepts. Mirroring fills it from at most twice this distance.
const MAX_GAP_PIXELS: usize = 6;

/// A model's input for one window.
#[derive(Debug, Clone)]
pub struct Frame {
    /// One plane for each channel. Pixels that are not valid are filled by mirroring valid ones.
    pub channels: Vec<f32>,
    pub mask: Vec<PixelStatus>,
}

/// A [`Channel`] whose bands are indexes into the planes of all layers.
#[derive(Debug, Clone, Copy)]
enum ChannelFormula {
    Band { plane: usize, range: [f32; 2] },
    Difference { a: usize, b: usize },
    Log { plane: usize, floor: f32 },
}

pub struct Scene {
    layers: Vec<(Arc<Source>, LayerBinding)>,
    formulas: Vec<ChannelFormula>,
    footprint: Option<Area>,
    assumptions: Vec<String>,
}

impl Scene {
    /// Fails if `sources` lacks a layer, a band or the resolution that `input` needs.
    pub fn new(input: &ModelInput, sources: &Sources) -> Result<Self> {
        let (mut layers, mut assumptions) = (Vec::new(), Vec::new());
        for layer in &input.layers {
            let Some(source) = sources.get(&layer.name) else {
                fail!(
                    Unusable,
                    "there is no imagery for layer {:?} (layers given: {})",
                    layer.name,
                    format_list(sources.keys())
                );
            };
            let context = format!("{} cannot be used as layer {:?}", source.name(), layer.name);
            let binding = source.bind_layer(layer).map_err(|error| error.with_context(context))?;
            let assumed_scale = binding.assumed_scale;
            layers.push((source.clone(), binding));
            assumptions.extend(assumed_scale.map(|assumed_scale| {
                format!("Layer {:?} declares no scale, and was read as {assumed_scale}.", layer.name)
            }));
        }
        let footprints = layers.iter().map(|(source, _)| Some(source.footprint().clone()));
        let footprint = footprints.reduce(|overlap, footprint| overlap?.intersection(&footprint?)).flatten();
        Ok(Self { layers, formulas: compile_formulas(input)?, footprint, assumptions })
    }

    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.layers.iter().map(|(source, _)| source)
    }

    pub fn is_remote(&self) -> bool {
        self.sources().any(|source| source.is_remote())
    }

    /// Notes for the response, one for each layer whose value scale had to be inferred.
    pub fn assumptions(&self) -> &[String] {
        &self.assumptions
    }

    /// The intersection of the layers' footprints, or `None` if they do not overlap.
    pub fn footprint(&self) -> Option<&Area> {
        self.footprint.as_ref()
    }

    /// Returns each channel's clamping range if every channel is the band plane of the same index.
    fn get_passthrough_ranges(&self) -> Option<Vec<[f32; 2]>> {
        let get_range = |(channel, formula): (usize, &ChannelFormula)| match *formula {
            ChannelFormula::Band { plane, range } if plane == channel => Some(range),
            _ => None,
        };
        self.formulas.iter().enumerate().map(get_range).collect()
    }

    /// Returns `None` if `window` has no valid pixel.
    pub fn read_window(&self, window: &Window) -> Result<Option<Frame>> {
        self.read_partial_window(window, None)
    }

    /// Whether [`Self::read_partial_window`] downloads less than a full read.
    pub fn supports_partial_reads(&self) -> bool {
        self.sources().all(|source| source.supports_partial_reads())
    }

    /// With `region`, only those columns and rows of the frame are correct. Returns `None` if they contain a gap wider
    /// than `MAX_GAP_PIXELS`, because it would be filled from pixels that were not read.
    pub fn read_partial_window(&self, window: &Window, region: Option<&[Range<usize>; 2]>) -> Result<Option<Frame>> {
        let pixel_count = window.width * window.height;
        let pad_range = |range: &Range<usize>, size: usize| {
            range.start.saturating_sub(2 * MAX_GAP_PIXELS)..size.min(range.end + 2 * MAX_GAP_PIXELS)
        };
        let padded_region =
            region.map(|[columns, rows]| [pad_range(columns, window.width), pad_range(rows, window.height)]);
        let (mut planes, mut mask) = (Vec::new(), Vec::new());
        for (source, binding) in &self.layers {
            let warped = (binding.read_window)(window, padded_region.as_ref())
                .map_err(|error| error.with_context(source.name()))?;
            let Some(warped) = warped else { return Ok(None) };
            if planes.is_empty() {
                WarpedBands { planes, mask } = warped;
            } else {
                planes.extend(warped.planes);
                mask.iter_mut().zip(warped.mask).for_each(|(combined, status)| *combined = status.max(*combined));
            }
            if !mask.contains(&PixelStatus::Valid) {
                return Ok(None);
            }
        }
        let has_gap = |[columns, rows]: &[Range<usize>; 2]| {
            let mut rows = rows.clone().map(|row| &mask[row * window.width..][columns.clone()]);
            rows.any(|row| {
                row.split(|&status| status == PixelStatus::Valid)
                    .any(|gap| gap.len() > MAX_GAP_PIXELS.min(row.len() - 1))
            })
        };
        if region.is_some_and(has_gap) {
            return Ok(None);
        }
        if mask.iter().max() != Some(&PixelStatus::Valid) {
            mirror::fill_invalid_pixels(&mut planes, &mask, window.width);
        }

        // Most models take the bands unchanged, so the warped planes become the tensor without a copy.
        if let Some(ranges) = self.get_passthrough_ranges().filter(|ranges| ranges.len() * pixel_count == planes.len())
        {
            for (plane, [min, max]) in planes.chunks_mut(pixel_count).zip(ranges) {
                plane.iter_mut().for_each(|value| *value = value.clamp(min, max));
            }
            return Ok(Some(Frame { channels: planes, mask }));
        }
        let iter_plane = |index: usize| planes[index * pixel_count..][..pixel_count].iter();
        let mut channels = Vec::with_capacity(pixel_count * self.formulas.len());
        for &formula in &self.formulas {
            match formula {
                ChannelFormula::Band { plane: index, range: [min, max] } => {
                    channels.extend(iter_plane(index).map(|value| value.clamp(min, max)));
                }
                ChannelFormula::Difference { a, b } => {
                    channels.extend(iter_plane(a).zip(iter_plane(b)).map(|(a, b)| {
                        let (a, b) = (a.max(0.0), b.max(0.0));
                        (a - b) / (a + b).max(f32::MIN_POSITIVE)
                    }))
                }
                ChannelFormula::Log { plane: index, floor } => {
                    channels.extend(iter_plane(index).map(|value| (value.max(0.0) + floor).ln()));
                }
            }
        }
        Ok(Some(Frame { channels, mask }))
    }
}

fn compile_formulas(input: &ModelInput) -> Result<Vec<ChannelFormula>> {
    let iter_planes = || input.layers.iter().flat_map(|layer| layer.bands.iter().map(move |band| (layer, band)));
    let find_plane = |layer_name: &String, band_name: &String| match iter_planes()
        .enumerate()
        .find(|(_, (layer, band))| layer.name == *layer_name && *band == band_name)
    {
        Some((plane, (layer, _))) => Ok((plane, layer.values)),
        None => fail!(
            Invalid,
            "a channel reads band {band_name:?} of layer {layer_name:?}, which the model does not declare"
        ),
    };
    let compile_formula = |channel: &Channel| {
        Ok(match channel {
            Channel::Band { layer, band } => match find_plane(layer, band)? {
                (plane, ValueKind::Radiance) => ChannelFormula::Band { plane, range: [f32::MIN, f32::MAX] },
                (plane, _) => ChannelFormula::Band { plane, range: [0.0, 1.0] },
            },
            Channel::Difference { layer, a, b } => {
                ChannelFormula::Difference { a: find_plane(layer, a)?.0, b: find_plane(layer, b)?.0 }
            }
            Channel::Log { layer, band, floor } => {
                ChannelFormula::Log { plane: find_plane(layer, band)?.0, floor: *floor }
            }
        })
    };
    input.channels.iter().map(compile_formula).collect()
}
