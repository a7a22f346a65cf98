//! In-memory training data: imagery at the model's pixel size, with a label index for each pixel.

use anyhow::{Context, Result};
use rand::Rng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;

/// Three channels of the model's input in row-major order, with 0 to 1 stored as 0 to 255.
pub type RgbPixels = Vec<[u8; 3]>;

/// A rectangular raster that crops are sampled from.
pub struct TrainingPatch {
    pub width: usize,
    pub height: usize,
    /// One image for each group of three input channels.
    pub images: Vec<RgbPixels>,
    /// For each pixel, an index into `labels`, or [`NO_LABEL`].
    pub label_indices: Vec<u32>,
    pub cloud_labels: Vec<CloudLabel>,
    pub labels: Vec<Label>,
    pub anchors: Vec<Anchor>,
    /// If true, crops are always rotated, so that the network cannot identify the dataset by axis-aligned seams.
    pub has_seams: bool,
}

pub const NO_LABEL: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CloudLabel {
    Clear,
    Cloud,
    Unknown,
}

/// The census count of an area that fits in a crop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label {
    pub count: f32,
    pub kind: LabelKind,
    pub area_pixels: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LabelKind {
    Population,
    /// Population, with the share of each age group.
    PopulationByAge([f32; 3]),
    Jobs,
}

/// A pixel that crops are centred near.
#[derive(Clone, Copy, Debug)]
pub struct Anchor {
    pub column: usize,
    pub row: usize,
    pub population: f32,
}

impl Anchor {
    /// Grows with `population`, because most areas are nearly empty and carry little signal.
    fn compute_sampling_weight(&self) -> f32 {
        (self.population + 200.0).sqrt()
    }
}

/// The median colour and the contrast of a dataset's imagery.
#[derive(Clone, Copy, Debug)]
pub struct ColourStatistics {
    pub median: [f32; 3],
    pub contrast: f32,
}

/// All patches of one imagery source.
pub struct PatchDataset {
    patches: Vec<TrainingPatch>,
    /// Each anchor, with the index of its patch.
    anchors: Vec<(usize, Anchor)>,
    anchor_distribution: WeightedIndex<f32>,
    /// One entry for each of [`TrainingPatch::images`].
    pub colour_statistics: Vec<ColourStatistics>,
}

impl PatchDataset {
    pub fn new(patches: Vec<TrainingPatch>) -> Result<Self> {
        let anchors: Vec<_> = patches
            .iter()
            .enumerate()
            .flat_map(|(patch_index, patch)| patch.anchors.iter().map(move |&anchor| (patch_index, anchor)))
            .collect();
        let anchor_distribution =
            WeightedIndex::new(anchors.iter().map(|(_, anchor)| anchor.compute_sampling_weight()))
                .ok()
                .context("no training label lies on its imagery")?;
        let compute_statistics = |image_index: usize| {
            let read_colour = |&(patch_index, anchor): &(usize, Anchor)| {
                let TrainingPatch { images, width, .. } = &patches[patch_index];
                images[image_index][anchor.row * width + anchor.column].map(|value| f32::from(value) / 255.0)
            };
            ColourStatistics::from_colours(&anchors.iter().map(read_colour).collect::<Vec<_>>())
        };
        let colour_statistics = (0..patches[0].images.len()).map(compute_statistics).collect();
        Ok(Self { patches, anchors, anchor_distribution, colour_statistics })
    }

    /// Returns a random anchor, its patch and its importance weight. Dense areas are sampled more often and weighted
    /// less; without the weight, the network's prior shifts towards towns and rural counts double.
    pub fn sample_anchor(&self, rng: &mut impl Rng) -> (&TrainingPatch, Anchor, f32) {
        let (patch_index, anchor) = self.anchors[self.anchor_distribution.sample(rng)];
        let mean_weight = self.anchor_distribution.total_weight() / self.anchors.len() as f32;
        (&self.patches[patch_index], anchor, mean_weight / anchor.compute_sampling_weight())
    }

    pub fn anchor_count(&self) -> usize {
        self.anchors.len()
    }
}

impl ColourStatistics {
    /// Uses quantiles, which are robust to cloud and snow.
    fn from_colours(colours: &[[f32; 3]]) -> Self {
        let quantiles = [0, 1, 2].map(|band| {
            let mut values: Vec<f32> = colours.iter().map(|colour| colour[band]).collect();
            values.sort_by(f32::total_cmp);
            [16, 50, 84].map(|percentile| values[values.len() * percentile / 100])
        });
        let contrast = quantiles.iter().map(|[low, _, high]| (high - low) / 2.0).sum::<f32>() / 3.0;
        Self { median: quantiles.map(|[_, median, _]| median), contrast: contrast.max(0.01) }
    }
}

/// Converts planar `channels` of `pixel_count` values each to interleaved images of three channels.
pub fn interleave_channels(channels: &[f32], pixel_count: usize) -> Vec<RgbPixels> {
    let quantise_value = |value: f32| (value * 255.0 + 0.5) as u8;
    let interleave_planes = |planes: &[f32]| {
        (0..pixel_count).map(|index| [0, 1, 2].map(|band| quantise_value(planes[band * pixel_count + index]))).collect()
    };
    channels.chunks_exact(3 * pixel_count).map(interleave_planes).collect()
}
