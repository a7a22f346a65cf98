//! ResNet-18 and ResNet-50, with timm's layer structure.

use burn::module::{Module, ModuleMapper, Param};
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::pool::MaxPool2dConfig;
use burn::nn::{BatchNorm, BatchNormConfig, Linear, LinearConfig, PaddingConfig2d};
use burn::tensor::activation::relu;
use burn::tensor::module::adaptive_avg_pool2d;
use burn::tensor::{Device, Tensor};

/// The output channel count of the first convolution.
pub const STEM_WIDTH: usize = 64;
const IMAGENET_CLASS_COUNT: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    Eighteen,
    Fifty,
}

impl Depth {
    /// The output channel count of the last stage.
    pub fn feature_count(self) -> usize {
        8 * STEM_WIDTH * self.expansion_factor()
    }

    fn expansion_factor(self) -> usize {
        match self {
            Self::Eighteen => 1,
            Self::Fifty => 4,
        }
    }

    fn block_counts(self) -> [usize; 4] {
        match self {
            Self::Eighteen => [2, 2, 2, 2],
            Self::Fifty => [3, 4, 6, 3],
        }
    }
}

/// The ImageNet classifier, whose layers each paper reuses in its own network.
#[derive(Module, Debug)]
pub struct ResNet {
    pub conv1: ConvNorm,
    pub layer1: Stage,
    pub layer2: Stage,
    pub layer3: Stage,
    pub layer4: Stage,
    fc: Linear,
}

impl ResNet {
    pub fn new(depth: Depth, device: &Device) -> Self {
        let [layer1, layer2, layer3, layer4] = [0, 1, 2, 3].map(|index| Stage::new(depth, index, device));
        let fc = LinearConfig::new(depth.feature_count(), IMAGENET_CLASS_COUNT).init(device);
        Self { conv1: ConvNorm::new([3, STEM_WIDTH], 7, 2, device), layer1, layer2, layer3, layer4, fc }
    }

    /// Returns an equivalent network for images of `side` pixels, which is cheaper if `side` is at most 32.
    ///
    /// At 32 pixels the last stage has one output pixel, so most taps of its kernels multiply only padding. Without
    /// them the stage has a sixth of the weights, and each layer is one matrix product for the whole batch.
    pub fn specialise_for_input(mut self, side: usize) -> Self {
        self.layer4 = self.layer4.map_convolutions(side.div_ceil(16), ConvNorm::into_linear);
        self
    }

    pub fn extract_features(&self, images: Tensor<4>) -> Tensor<2> {
        let stem = max_pool(relu(self.conv1.forward(images)));
        let stages = [&self.layer1, &self.layer2, &self.layer3, &self.layer4];
        global_average_pool(stages.into_iter().fold(stem, |x, stage| stage.forward(x)))
    }

    pub fn compute_logits(&self, images: Tensor<4>) -> Tensor<2> {
        self.fc.forward(self.extract_features(images))
    }
}

/// The pooling between the stem and the first stage.
pub fn max_pool(x: Tensor<4>) -> Tensor<4> {
    MaxPool2dConfig::new([3, 3]).with_strides([2, 2]).with_padding(build_padding(3)).init().forward(x)
}

pub fn global_average_pool(x: Tensor<4>) -> Tensor<2> {
    let [batch_size, channels, ..] = x.dims();
    adaptive_avg_pool2d(x, [1, 1]).reshape([batch_size, channels])
}

fn build_padding(kernel: usize) -> PaddingConfig2d {
    let radius = kernel / 2;
    PaddingConfig2d::Explicit(radius, radius, radius, radius)
}

#[derive(Module, Debug)]
pub struct Stage {
    blocks: Vec<Block>,
}

impl Stage {
    fn new(depth: Depth, index: usize, device: &Device) -> Self {
        let width = STEM_WIDTH << index;
        let output = width * depth.expansion_factor();
        let first_input = if index == 0 { (STEM_WIDTH, 1) } else { (output / 2, 2) };
        let inputs =
            std::iter::once(first_input).chain(std::iter::repeat((output, 1))).take(depth.block_counts()[index]);
        Self { blocks: inputs.map(|(input, stride)| Block::new([input, width, output], stride, device)).collect() }
    }

    /// Converts the linear layers of [`ResNet::specialise_for_input`] back to convolutions, which can be exported with
    /// a dynamic batch size and quantised to int8. `side` is the side of the network's input, in pixels.
    pub fn into_exportable(self, side: usize) -> Self {
        self.map_convolutions(side.div_ceil(16), ConvNorm::into_convolution)
    }

    /// Applies `transform` only if the stage reduces its input of `side` pixels to one pixel.
    fn map_convolutions(self, side: usize, transform: ConvTransform) -> Self {
        if side > 2 {
            return self;
        }
        let sides = std::iter::once(side).chain(std::iter::repeat(1));
        Self {
            blocks: self
                .blocks
                .into_iter()
                .zip(sides)
                .map(|(block, side)| block.map_convolutions(side, transform))
                .collect(),
        }
    }

    pub fn forward(&self, x: Tensor<4>) -> Tensor<4> {
        self.blocks.iter().fold(x, |x, block| block.forward(x))
    }
}

/// Converts a convolution to an equivalent form, given the side of its input in pixels.
type ConvTransform = fn(ConvNorm, usize) -> ConvNorm;

/// A basic block, or a bottleneck if it has a third convolution.
#[derive(Module, Debug)]
struct Block {
    conv1: ConvNorm,
    conv2: ConvNorm,
    conv3: Option<ConvNorm>,
    downsample: Option<ConvNorm>,
}

impl Block {
    fn new([input, width, output]: [usize; 3], stride: usize, device: &Device) -> Self {
        let build_conv = |channels, kernel, stride| ConvNorm::new(channels, kernel, stride, device);
        let downsample = (input != output).then(|| build_conv([input, output], 1, stride));
        if width == output {
            Self {
                conv1: build_conv([input, width], 3, stride),
                conv2: build_conv([width, width], 3, 1),
                conv3: None,
                downsample,
            }
        } else {
            let conv3 = Some(build_conv([width, output], 1, 1));
            Self {
                conv1: build_conv([input, width], 1, 1),
                conv2: build_conv([width, width], 3, stride),
                conv3,
                downsample,
            }
        }
    }

    fn map_convolutions(self, side: usize, transform: ConvTransform) -> Self {
        // A bottleneck strides in its second convolution, and a basic block in its first.
        let conv2_side = if self.conv3.is_some() { side } else { 1 };
        Self {
            conv1: transform(self.conv1, side),
            conv2: transform(self.conv2, conv2_side),
            conv3: self.conv3.map(|conv| transform(conv, 1)),
            downsample: self.downsample.map(|conv| transform(conv, side)),
        }
    }

    fn forward(&self, x: Tensor<4>) -> Tensor<4> {
        let mut residual = self.conv2.forward(relu(self.conv1.forward(x.clone())));
        if let Some(conv3) = &self.conv3 {
            residual = conv3.forward(relu(residual));
        }
        let shortcut = match &self.downsample {
            Some(downsample) => downsample.forward(x),
            None => x,
        };
        relu(residual + shortcut)
    }
}

/// A convolution and its batch norm.
#[derive(Module, Debug)]
pub struct ConvNorm {
    filter: Filter,
    norm: BatchNorm,
}

#[derive(Module, Debug)]
enum Filter {
    Sliding(Conv2d),
    /// A kernel that covers its whole input at its only position.
    Whole(Linear),
}

impl ConvNorm {
    fn new(channels: [usize; 2], kernel: usize, stride: usize, device: &Device) -> Self {
        let conv =
            Conv2dConfig::new(channels, [kernel; 2]).with_stride([stride; 2]).with_padding(build_padding(kernel));
        let filter = Filter::Sliding(conv.with_bias(false).init(device));
        Self { filter, norm: BatchNormConfig::new(channels[1]).init(device) }
    }

    /// Returns an independently trainable copy. `clone` would share parameter IDs and running statistics.
    pub fn deep_copy(&self) -> Self {
        struct ParamIdResetter;
        impl ModuleMapper for ParamIdResetter {
            fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
                Param::from_tensor(param.val())
            }
        }
        self.valid().map(&mut ParamIdResetter)
    }

    /// Replaces a convolution that has one output pixel for inputs of `side` pixels with a linear layer.
    fn into_linear(self, side: usize) -> Self {
        let Filter::Sliding(conv) = &self.filter else { return self };
        let [output_channels, input_channels, kernel, _] = conv.weight.dims();
        let centre_index = kernel / 2;
        if side > conv.stride[0] || centre_index + side > kernel {
            return self;
        }
        let taps = conv.weight.val().narrow(2, centre_index, side).narrow(3, centre_index, side);
        // Flattening makes the transposed weights contiguous once, instead of in each forward pass.
        let weight = taps.reshape([output_channels, input_channels * side * side]).transpose().flatten::<1>(0, 1);
        let weight = Param::from_tensor(weight.reshape([input_channels * side * side, output_channels]));
        Self { filter: Filter::Whole(Linear { weight, bias: None }), norm: self.norm }
    }

    fn into_convolution(self, side: usize) -> Self {
        let Filter::Whole(linear) = &self.filter else { return self };
        let (weight, [row_count, output_channels]) = (linear.weight.val(), linear.weight.dims());
        let input_channels = row_count / (side * side);
        let mut conv =
            Conv2dConfig::new([input_channels, output_channels], [side; 2]).with_bias(false).init(&weight.device());
        conv.weight = Param::from_tensor(weight.transpose().flatten::<1>(0, 1).reshape([
            output_channels,
            input_channels,
            side,
            side,
        ]));
        Self { filter: Filter::Sliding(conv), norm: self.norm }
    }

    pub fn forward(&self, x: Tensor<4>) -> Tensor<4> {
        self.norm.forward(match &self.filter {
            Filter::Sliding(conv) => conv.forward(x),
            Filter::Whole(linear) => {
                let ([batch_size, ..], [input_size, output_size]) = (x.dims(), linear.weight.dims());
                linear.forward(x.reshape([batch_size, input_size])).reshape([batch_size, output_size, 1, 1])
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Distribution;

    use super::*;

    #[test]
    fn parameter_counts_match_published_values() {
        // Burn also counts the two running statistics of each normalised channel.
        let count_parameters = |depth| ResNet::new(depth, &Device::flex()).num_params();
        assert_eq!(count_parameters(Depth::Eighteen), 11_689_512 + 2 * 4_800);
        assert_eq!(count_parameters(Depth::Fifty), 25_557_032 + 2 * 26_560);
    }

    #[test]
    fn dropping_padding_only_taps_preserves_output() {
        let device = Device::flex();
        let original = Stage::new(Depth::Eighteen, 3, &device);
        let input = Tensor::random([3, 256, 2, 2], Distribution::Default, &device);
        let expected = original.forward(input.clone());
        let trimmed = original.clone().map_convolutions(2, ConvNorm::into_linear);
        assert!(trimmed.num_params() * 5 < original.num_params());
        assert!(expected.clone().max().into_scalar::<f32>() > 0.1);
        for stage in [trimmed.clone(), trimmed.into_exportable(32)] {
            assert!((stage.forward(input.clone()) - expected.clone()).abs().max().into_scalar::<f32>() < 1e-5);
        }
    }
}
