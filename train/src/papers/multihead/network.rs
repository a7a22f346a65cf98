//! A ResNet-50 with one stem for each group of three channels, and one output for each age group.

use std::ops::Range;

use burn::module::{Module, Param};
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::{Dropout, DropoutConfig, Linear, LinearConfig};
use burn::tensor::activation::relu;
use burn::tensor::{Device, Tensor};

use crate::papers::preprocessing::{ChannelStatistics, Normalisation};
use crate::papers::resnet::{ConvNorm, Depth, ResNet, STEM_WIDTH, Stage, global_average_pool, max_pool};

/// The stems with their 1x1 convolution count as one stage, before the ResNet's four.
pub const STAGE_COUNT: usize = 5;
const HIDDEN_SIZE: usize = 1000;

#[derive(Module, Debug)]
pub struct Network {
    entry: MultiStem,
    stages: Vec<Stage>,
    head: Head,
    frozen: usize,
}

impl Network {
    /// Freezes the first `frozen` stages. A positive `output_bias` gives the last ReLU a non-zero initial gradient.
    pub fn new(
        resnet: ResNet,
        stems: &[ChannelStatistics],
        frozen: usize,
        dropout: f64,
        output_bias: [f32; 3],
        device: &Device,
    ) -> Self {
        let ResNet { conv1, layer1, layer2, layer3, layer4, .. } = resnet;
        let entry = MultiStem::new(&conv1, stems, device);
        let entry = if frozen > 0 { entry.with_mean_merge(device).freeze() } else { entry };
        let stages = [layer1, layer2, layer3, layer4].into_iter().zip(1..);
        let stages = stages.map(|(stage, index)| if index < frozen { stage.freeze() } else { stage }).collect();
        let head = Head {
            dropout: DropoutConfig::new(dropout).init(),
            hidden: LinearConfig::new(Depth::Fifty.feature_count(), HIDDEN_SIZE).init(device),
            output: Linear {
                bias: Some(Param::from_data(output_bias, device)),
                ..LinearConfig::new(HIDDEN_SIZE, 3).init(device)
            },
        };
        Self { entry, stages, head, frozen }
    }

    /// Returns `[squares, 3]`: the log10 count of each age group.
    pub fn forward(&self, images: Tensor<4>) -> Tensor<2> {
        self.head.forward(global_average_pool(self.forward_stages(0..STAGE_COUNT, images)))
    }

    /// Runs only the frozen stages, whose output can be cached across epochs.
    pub fn forward_frozen(&self, images: Tensor<4>) -> Tensor<4> {
        let features = self.forward_stages(0..self.frozen, images);
        // The head reads only the pooled output of the last stage, which is far smaller to cache.
        if self.frozen == STAGE_COUNT { global_average_pool(features).unsqueeze_dims(&[2, 3]) } else { features }
    }

    /// Completes `forward` from the output of `forward_frozen`.
    pub fn forward_trainable(&self, features: Tensor<4>) -> Tensor<2> {
        self.head.forward(global_average_pool(self.forward_stages(self.frozen..STAGE_COUNT, features)))
    }

    fn forward_stages(&self, stages: Range<usize>, x: Tensor<4>) -> Tensor<4> {
        stages.fold(x, |x, index| if index == 0 { self.entry.forward(x) } else { self.stages[index - 1].forward(x) })
    }
}

#[derive(Module, Debug)]
struct MultiStem {
    stems: Vec<(Normalisation, ConvNorm)>,
    merge: Conv2d,
}

impl MultiStem {
    fn new(first_layer: &ConvNorm, stems: &[ChannelStatistics], device: &Device) -> Self {
        let merge = Conv2dConfig::new([STEM_WIDTH * stems.len(), STEM_WIDTH], [1, 1]).with_bias(false).init(device);
        let build_stem =
            |&statistics: &ChannelStatistics| (Normalisation::new(statistics, device), first_layer.deep_copy());
        Self { stems: stems.iter().map(build_stem).collect(), merge }
    }

    /// Sets the 1x1 convolution to the channel-wise mean of the stems. Frozen random weights would permanently mix
    /// the channels that the pretrained stages expect.
    fn with_mean_merge(mut self, device: &Device) -> Self {
        let stem_count = self.stems.len();
        let weight = Tensor::<2>::eye(STEM_WIDTH, device).repeat_dim(1, stem_count) / stem_count as f32;
        self.merge.weight = Param::from_tensor(weight.unsqueeze_dims(&[2, 3]));
        self
    }

    fn forward(&self, images: Tensor<4>) -> Tensor<4> {
        let stem_outputs = self.stems.iter().zip((0_i64..).step_by(3)).map(|((normalisation, stem), offset)| {
            // A slice would fix the exported graph's batch size.
            let bands = Tensor::<1, burn::tensor::Int>::from_data([offset, offset + 1, offset + 2], &images.device());
            relu(stem.forward(normalisation.forward(images.clone().select(1, bands))))
        });
        max_pool(self.merge.forward(Tensor::cat(stem_outputs.collect(), 1)))
    }
}

#[derive(Module, Debug)]
struct Head {
    dropout: Dropout,
    hidden: Linear,
    output: Linear,
}

impl Head {
    fn forward(&self, features: Tensor<2>) -> Tensor<2> {
        let hidden = relu(self.hidden.forward(self.dropout.forward(features)));
        relu(self.output.forward(self.dropout.forward(hidden)))
    }
}

#[cfg(test)]
mod tests {
    use burn::optim::{AdamConfig, GradientsParams};
    use burn::tensor::Distribution;

    use super::*;

    fn build_stems(stem_count: usize, device: &Device) -> MultiStem {
        MultiStem::new(
            &ResNet::new(Depth::Eighteen, device).conv1,
            &vec![ChannelStatistics::IMAGENET; stem_count],
            device,
        )
    }

    fn compute_max_difference<const D: usize>(a: Tensor<D>, b: Tensor<D>) -> f32 {
        (a - b).abs().max().into_scalar()
    }

    #[test]
    fn mean_merge_of_repeated_image_equals_single_stem() {
        let device = Device::flex();
        let entry = build_stems(4, &device).with_mean_merge(&device);
        let image = Tensor::<4>::random([2, 3, 16, 16], Distribution::Default, &device);
        let (normalisation, stem) = &entry.stems[0];
        let expected = max_pool(relu(stem.forward(normalisation.forward(image.clone()))));
        assert!(compute_max_difference(entry.forward(image.repeat_dim(1, 4)), expected) < 1e-5);
    }

    #[test]
    fn identical_stems_diverge_in_training() {
        let device = Device::flex();
        let entry = build_stems(2, &device).train();
        let probe = Tensor::<4>::random([1, 3, 16, 16], Distribution::Default, &device);
        let compute_stem_difference = |entry: MultiStem| {
            compute_max_difference(entry.stems[0].1.forward(probe.clone()), entry.stems[1].1.forward(probe.clone()))
        };
        assert_eq!(compute_stem_difference(entry.valid()), 0.0);

        let loss = entry.forward(Tensor::random([2, 6, 16, 16], Distribution::Default, &device.autodiff())).mean();
        let gradients = GradientsParams::from_grads(loss.backward(), &entry);
        // A kernel and two batch norm weights for each stem, and the merge.
        assert_eq!(gradients.len(), 7);
        assert!(compute_stem_difference(AdamConfig::new().init().step(0.01, entry, gradients).valid()) > 0.01);
    }

    #[test]
    fn frozen_stages_can_be_cached_and_have_no_gradients() {
        let device = Device::flex();
        let images = Tensor::<4>::random([2, 6, 40, 40], Distribution::Default, &device);
        // The head has 4 parameter tensors, and the last stage 10 convolutions with 3 each.
        for (frozen, trainable_count) in [(STAGE_COUNT, 4), (STAGE_COUNT - 1, 34)] {
            let resnet = ResNet::new(Depth::Fifty, &device);
            let network = Network::new(resnet, &[ChannelStatistics::IMAGENET; 2], frozen, 0.25, [3.0; 3], &device);
            let cached_features = network.forward_frozen(images.clone());
            assert!(
                compute_max_difference(network.forward_trainable(cached_features), network.forward(images.clone()))
                    < 1e-6
            );

            let network = network.train();
            let loss = network.forward(images.clone().autodiff()).mean();
            assert_eq!(GradientsParams::from_grads(loss.backward(), &network).len(), trainable_count);
        }
    }
}
