//! A small, fully convolutional network that predicts population by age group for each cell of 4 x 4 pixels.
//!
//! The field names of the modules are keys in `weights.bpk`, so renaming one breaks released bundles.

use burn::module::Initializer;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::prelude::*;
use burn::tensor::FloatDType;
use burn::tensor::activation::relu;
use burn::tensor::ops::InterpolateMode;

use super::layers::{ConvRelu, apply_convolution, apply_relu, downsample_mean, upsample_by};
use super::preprocess::{extract_colour, extract_texture};

/// The side of an output cell.
pub const CELL_PIXELS: usize = 4;
/// The stride of the coarsest possible level. The side of an input must be a multiple of it.
pub const MAX_STRIDE: usize = 16;

/// The approximate population of a suburban cell of 120 m. Scaling by it keeps the output weights near 1.
const TYPICAL_CELL_POPULATION: f32 = 60.0;

/// The distance from a block, in pixels, beyond which the input does not affect the block's cells.
pub fn get_receptive_radius(widths: &[usize]) -> usize {
    if widths.len() > 3 { 96 } else { 48 }
}

#[derive(Module, Debug)]
pub struct Network {
    /// The stem is the sum of `texture` and `colour`, at a stride of 2 pixels.
    texture: ConvRelu,
    colour: Conv2d,
    /// At a stride of 4 pixels.
    fine: ResidualBlock,
    /// At strides of 8 and 16 pixels.
    context: Vec<ContextLevel>,
    head: ConvRelu,
    people: Conv2d,
    ages: Conv2d,
    jobs: Option<Conv2d>,
    cloud: Option<Conv2d>,
}

/// The outputs that a network has in addition to population.
#[derive(Clone, Copy, Debug)]
pub struct OptionalOutputs {
    pub jobs: bool,
    pub cloud: bool,
}

/// Each tensor has the shape `[batch, channels, rows, columns]`.
pub struct CellPredictions {
    /// One channel for each of the three age groups.
    pub population: Tensor<4>,
    pub jobs: Option<Tensor<4>>,
    /// The logit of thick cloud.
    pub cloud: Option<Tensor<4>>,
}

impl Network {
    /// `widths` are the channel counts of three or four levels. ONNX Runtime is fastest with multiples of 16.
    pub fn new(input_channels: usize, widths: &[usize], outputs: OptionalOutputs, device: &Device) -> Self {
        let (stem_width, fine_width, head_width) = (widths[0], widths[1], widths[2]);
        let build_output = |channel_count| Conv2dConfig::new([head_width, channel_count], [1, 1]).init(device);
        let build_context = |&[finer, coarser]: &[usize; 2]| ContextLevel {
            level: ResidualBlock::new([finer, coarser], 1, 1, device),
            back: ConvRelu::new([coarser, finer], 1, 1, device),
        };
        Self {
            texture: ConvRelu::new([input_channels / 3, stem_width], 5, 2, device),
            colour: Conv2dConfig::new([2 * input_channels, stem_width], [1, 1]).with_bias(false).init(device),
            fine: ResidualBlock::new([stem_width, fine_width], 4, 2, device),
            context: widths[1..].array_windows().map(build_context).collect(),
            head: ConvRelu::new([fine_width, head_width], 1, 1, device),
            people: build_output(1),
            ages: build_output(3),
            jobs: outputs
                .jobs
                .then(|| Conv2dConfig::new([1, 1], [1, 1]).with_initializer(Initializer::Zeros).init(device)),
            cloud: outputs.cloud.then(|| build_output(1)),
        }
    }

    /// Returns the input of the output layers. With `half_precision`, the hidden layers run in bfloat16.
    pub fn extract_features(&self, pixels: Tensor<4>, half_precision: bool) -> Tensor<4> {
        let cast_input = |input: Tensor<4>| if half_precision { input.cast(FloatDType::BF16) } else { input };
        let (texture, colour): (Vec<_>, Vec<_>) =
            pixels.split(3, 1).into_iter().map(|image| (extract_texture(image.clone()), extract_colour(image))).unzip();
        let [texture, colour] = [texture, colour].map(|tensors| cast_input(Tensor::cat(tensors, 1)));
        let stem = apply_relu(apply_convolution(&self.colour, colour) + apply_convolution(&self.texture.conv, texture));
        let features = self.head.forward(add_context(self.fine.forward(stem), &self.context));
        if half_precision { features.cast(FloatDType::F32) } else { features }
    }

    pub fn clone_population_layer(&self) -> Conv2d {
        self.people.clone()
    }

    pub fn with_population_layer(self, people: Conv2d) -> Self {
        Self { people, ..self }
    }

    pub fn predict_cells(&self, pixels: Tensor<4>, half_precision: bool) -> CellPredictions {
        let features = self.extract_features(pixels, half_precision);
        let total = convert_logits_to_population(apply_convolution(&self.people, features.clone()));
        let age_odds = compute_bounded_exp(apply_convolution(&self.ages, features.clone()), 3.0);
        // Job counts exist only for a few large areas, which a layer on `features` would memorise. So jobs are a
        // power of population density, and their gradient does not reach the population.
        let jobs = self.jobs.as_ref().map(|power_layer| {
            let total = total.clone().detach();
            let log_density = (total.clone() / TYPICAL_CELL_POPULATION + 0.01).log();
            compute_bounded_exp(apply_convolution(power_layer, log_density), 4.0) * total * 0.45
        });
        let age_shares = age_odds.clone() / age_odds.sum_dim(1);
        let cloud = self.cloud.as_ref().map(|cloud_layer| apply_convolution(cloud_layer, features));
        CellPredictions { population: age_shares * total, jobs, cloud }
    }

    /// The exported graph: the three age groups, then jobs and cloud if the network has them.
    ///
    /// An unbiased network predicts a small count in every cell, which adds up over a forest or a sea. So counts well
    /// below `empty_threshold` are attenuated.
    pub fn forward(&self, pixels: Tensor<4>, empty_threshold: f32) -> Tensor<4> {
        let CellPredictions { population, jobs, cloud } = self.predict_cells(pixels, false);
        let total = population.clone().sum_dim(1);
        let squared_total = total.clone() * total;
        let attenuation = squared_total.clone() / (squared_total + empty_threshold.max(1e-9).powi(2));
        let counts = [population].into_iter().chain(jobs).map(|count| count * attenuation.clone());
        Tensor::cat(counts.chain(cloud).collect(), 1)
    }
}

/// Applies the population `layer` to `features` of shape `[cells, features]`.
pub fn predict_population(layer: &Conv2d, features: Tensor<2>) -> Tensor<1> {
    let logits = features.matmul(layer.weight.val().flatten::<2>(1, 3).transpose()).squeeze_dim::<1>(1);
    convert_logits_to_population(layer.bias.iter().fold(logits, |logits, bias| logits + bias.val()))
}

/// A scaled softplus. It is written out, like the softmax of the ages, because the exporter supports neither.
fn convert_logits_to_population<const D: usize>(logits: Tensor<D>) -> Tensor<D> {
    let shifted = logits - 2.0;
    (relu(shifted.clone()) + (shifted.abs().neg().exp() + 1.0).log()) * TYPICAL_CELL_POPULATION
}

/// `exp(logits)`, with `logits` softly limited to ±`limit` so that out-of-distribution imagery cannot overflow.
fn compute_bounded_exp(logits: Tensor<4>, limit: f32) -> Tensor<4> {
    ((logits / limit).tanh() * limit).exp()
}

/// A block at half the resolution of the previous level, and the projection `back` to that level's width.
#[derive(Module, Debug)]
struct ContextLevel {
    level: ResidualBlock,
    back: ConvRelu,
}

/// Downsamples by average pooling, because strided convolutions make the output depend on the grid offset.
fn add_context(input: Tensor<4>, levels: &[ContextLevel]) -> Tensor<4> {
    let [ContextLevel { level, back }, coarser_levels @ ..] = levels else { return input };
    let context = add_context(level.forward(downsample_mean(input.clone(), 2)), coarser_levels);
    input + upsample_by(back.forward(context), 2, InterpolateMode::Nearest)
}

/// A projection to a new width, then a residual branch.
#[derive(Module, Debug)]
struct ResidualBlock {
    entry: ConvRelu,
    branch: Vec<ConvRelu>,
}

impl ResidualBlock {
    fn new(channels: [usize; 2], kernel_size: usize, stride: usize, device: &Device) -> Self {
        let branch = (0..2).map(|_| ConvRelu::new([channels[1]; 2], 3, 1, device)).collect();
        Self { entry: ConvRelu::new(channels, kernel_size, stride, device), branch }
    }

    fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        let projected = self.entry.forward(input);
        projected.clone() + self.branch.iter().fold(projected, |hidden, layer| layer.forward(hidden))
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Distribution;

    use super::*;

    #[test]
    fn block_output_depends_only_on_pixels_within_receptive_radius() {
        let device = Device::flex();
        for widths in [&[8; 3][..], &[8; 4]] {
            let network = Network::new(3, widths, OptionalOutputs { jobs: true, cloud: true }, &device);
            let radius = get_receptive_radius(widths);
            let margin = radius + MAX_STRIDE;
            let side = 2 * margin + MAX_STRIDE;
            let image = Tensor::<4>::random([1, 3, side, side], Distribution::Default, &device);
            let predict_block = |halo: usize| {
                let range = margin - halo..side - margin + halo;
                let window = image.clone().slice(s![.., .., range.clone(), range.clone()]);
                let pixels = image.full_like(9.0).slice_assign(s![.., .., range.clone(), range], window);
                let (start, length) = (margin / CELL_PIXELS, MAX_STRIDE / CELL_PIXELS);
                let cells = network.forward(pixels, 0.0).narrow(2, start, length).narrow(3, start, length);
                cells.try_into_vec_as::<f32>().unwrap()
            };
            assert_eq!(predict_block(radius), predict_block(margin));
            assert_ne!(predict_block(radius), predict_block(MAX_STRIDE));
        }
    }
}
