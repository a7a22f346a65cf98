//! Converts the service's frames to network input: rotation, greyscale, batching and normalisation.

use anyhow::{Result, bail};
use burn::module::{Module, Param};
use burn::tensor::{Device, Tensor, TensorData};
use serde::Deserialize;
use skycensus::geo::MeshSquare;
use skycensus::imagery::{PixelStatus, Scene};

use super::mesh::build_window;
use crate::metrics::MIN_COVERAGE;

/// A square image of `side` pixels, stored as one plane per channel.
#[derive(Clone)]
pub struct PlanarImage {
    values: Vec<f32>,
    side: usize,
}

impl PlanarImage {
    /// Returns `None` if the fraction of valid pixels in `square` is below [`MIN_COVERAGE`].
    pub fn read_square(scene: &Scene, square: MeshSquare, side_pixels: usize) -> Result<Option<Self>> {
        let frame = scene.read_window(&build_window(square, side_pixels))?.filter(|frame| {
            let valid_count = frame.mask.iter().filter(|&&status| status == PixelStatus::Valid).count();
            valid_count as f64 >= MIN_COVERAGE * frame.mask.len() as f64
        });
        Ok(frame.map(|frame| Self { values: frame.channels, side: side_pixels }))
    }

    /// Reads the first of `squares` that has imagery.
    pub fn read_first_valid(
        scene: &Scene,
        squares: impl IntoIterator<Item = MeshSquare>,
        side_pixels: usize,
    ) -> Result<Self> {
        for square in squares {
            if let Some(image) = Self::read_square(scene, square, side_pixels)? {
                return Ok(image);
            }
        }
        bail!("the imagery covers none of the labelled squares")
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub fn rotate_clockwise(self, quarter_turns: usize) -> Self {
        let side = self.side;
        let rotate_once = |values: Vec<f32>| {
            let to_source_index = |index: usize| (side - 1 - index % side) * side + index / side;
            let planes = values.chunks(side * side);
            planes.flat_map(|plane| (0..side * side).map(move |index| plane[to_source_index(index)])).collect()
        };
        Self { values: (0..quarter_turns).fold(self.values, |values, _| rotate_once(values)), side }
    }

    /// Replaces each of the red, green and blue planes with the luma.
    pub fn into_greyscale(self) -> Self {
        let Self { values, side } = self;
        let pixel_count = side * side;
        let compute_luma = |index: usize| {
            0.299 * values[index] + 0.587 * values[pixel_count + index] + 0.114 * values[2 * pixel_count + index]
        };
        Self { values: (0..pixel_count).map(compute_luma).collect::<Vec<_>>().repeat(3), side }
    }
}

/// Returns `[images, channels, side, side]`. `images` must not be empty.
pub fn stack_images(images: &[PlanarImage], device: &Device) -> Tensor<4> {
    let PlanarImage { values, side } = &images[0];
    let shape = [images.len(), values.len() / (side * side), *side, *side];
    let values = images.iter().flat_map(|image| image.values.iter().copied()).collect();
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// The mean and standard deviation of three channels.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChannelStatistics {
    mean: [f32; 3],
    std: [f32; 3],
}

impl ChannelStatistics {
    pub const IMAGENET: Self = Self { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] };
}

/// Standardises the input inside the exported graph, so the service does not need the statistics.
#[derive(Module, Debug)]
pub struct Normalisation {
    mean: Param<Tensor<4>>,
    std: Param<Tensor<4>>,
}

impl Normalisation {
    pub fn new(ChannelStatistics { mean, std }: ChannelStatistics, device: &Device) -> Self {
        let to_param = |values: [f32; 3]| Param::from_data(TensorData::new(values.to_vec(), [1, 3, 1, 1]), device);
        Self { mean: to_param(mean), std: to_param(std) }.no_grad()
    }

    pub fn forward(&self, images: Tensor<4>) -> Tensor<4> {
        (images - self.mean.val()) / self.std.val()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotation_applies_to_every_plane() {
        let image = PlanarImage { values: vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0], side: 2 };
        assert_eq!(image.clone().rotate_clockwise(1).values, [3.0, 1.0, 4.0, 2.0, 7.0, 5.0, 8.0, 6.0]);
        assert_eq!(image.clone().rotate_clockwise(4).values, image.values);
    }

    #[test]
    fn greyscale_copies_luma_to_all_channels() {
        assert_eq!(PlanarImage { values: vec![0.0, 1.0, 0.0], side: 1 }.into_greyscale().values, [0.587; 3]);
    }
}
