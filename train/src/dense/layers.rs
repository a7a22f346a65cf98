//! Convolution, pooling and upsampling, with faster gradients than Burn's defaults in LibTorch.

use burn::module::Initializer;
use burn::nn::PaddingConfig2d;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::prelude::*;
use burn::tensor::DType;
use burn::tensor::activation::relu;
use burn::tensor::module::{avg_pool2d, conv2d, interpolate};
use burn::tensor::ops::{AvgPoolOptions, ConvOptions, InterpolateMode, InterpolateOptions};

use crate::device::is_gpu;

/// It has no batch norm: batch statistics vary with the number of cities in the batch, which hides absolute density
/// from the network.
#[derive(Module, Debug)]
pub struct ConvRelu {
    pub conv: Conv2d,
}

impl ConvRelu {
    pub fn new(channels: [usize; 2], kernel_size: usize, stride: usize, device: &Device) -> Self {
        let padding = (kernel_size - 1) / 2;
        let config = Conv2dConfig::new(channels, [kernel_size; 2])
            .with_stride([stride; 2])
            .with_padding(PaddingConfig2d::Explicit(padding, padding, padding, padding))
            .with_initializer(Initializer::KaimingNormal { gain: 1.2, fan_out_only: false });
        Self { conv: config.init(device) }
    }

    pub fn forward(&self, input: Tensor<4>) -> Tensor<4> {
        apply_relu(apply_convolution(&self.conv, input))
    }
}

pub fn apply_box_filter(input: Tensor<4>, kernel_size: usize) -> Tensor<4> {
    let options = AvgPoolOptions::new([kernel_size; 2]).with_stride([1; 2]).with_padding([kernel_size / 2; 2]);
    avg_pool2d(input, options.with_count_include_pad(false))
}

pub fn downsample_mean(input: Tensor<4>, factor: usize) -> Tensor<4> {
    avg_pool2d(input, AvgPoolOptions::new([factor; 2]))
}

pub fn upsample_by(input: Tensor<4>, factor: usize, mode: InterpolateMode) -> Tensor<4> {
    let [_, _, rows, columns] = input.dims();
    let options = InterpolateOptions::new(mode).with_align_corners(false);
    interpolate(input, options.with_output_size([rows * factor, columns * factor]))
}

/// In training this is a product with a mask, because Burn's ReLU gradient uses a masked fill, which is slow in LibTorch.
pub fn apply_relu(input: Tensor<4>) -> Tensor<4> {
    if input.device().is_autodiff() { relu(input.clone().inner()).sign().autodiff() * input } else { relu(input) }
}

/// `conv.forward(input)`, in the precision of `input`.
pub fn apply_convolution(conv: &Conv2d, input: Tensor<4>) -> Tensor<4> {
    let (device, dtype) = (input.device(), input.dtype());
    if !device.is_autodiff() {
        return conv.forward(input);
    }
    let (weight, bias) = (conv.weight.val().cast(dtype), conv.bias.as_ref().map(|bias| bias.val().cast(dtype)));
    let options = ConvOptions::new(conv.stride, conv.kernel_size.map(|size| (size - 1) / 2), [1; 2], 1);
    if is_gpu(&device) || (dtype == DType::BF16 && weight.dims()[1] < 8) {
        convolve_with_matmul_gradient(input, weight, bias, options)
    } else {
        conv2d(input, weight, bias, options)
    }
}

/// `conv2d`, with a faster gradient for `weight`.
///
/// Burn computes that gradient by a convolution whose kernel is the whole batch, which is slow on a GPU, and in
/// LibTorch with few input channels. Here it flows through a batched matrix product whose value is zero.
fn convolve_with_matmul_gradient(
    input: Tensor<4>,
    weight: Tensor<4>,
    bias: Option<Tensor<1>>,
    options: ConvOptions<2>,
) -> Tensor<4> {
    let detached_weight = weight.clone().inner().autodiff();
    let [output_channels, input_channels, kernel_size, _] = weight.dims();
    let (stride, fan_in, padding) = (options.stride[0], input_channels * kernel_size.pow(2), (kernel_size - 1) / 2);
    let output = conv2d(input.clone(), detached_weight.clone(), bias, options);

    let [batch_size, _, rows, columns] = output.dims();
    let mut input = input.inner();
    if padding > 0 {
        // `Tensor::pad` would fill its result on the host and then upload it.
        let [_, _, height, width] = input.dims();
        let padded_shape = [batch_size, input_channels, height + 2 * padding, width + 2 * padding];
        let padded = Tensor::zeros(padded_shape, (&input.device(), input.dtype()));
        input = padded.slice_assign(s![.., .., padding..padding + height, padding..padding + width], input);
    }
    let unfolded = input.unfold::<5, _>(2, kernel_size, stride).unfold::<6, _>(3, kernel_size, stride);
    let unfolded = unfolded.permute([0, 1, 4, 5, 2, 3]).reshape([batch_size, fan_in, rows * columns]).autodiff();
    let zero_weight = (weight - detached_weight).reshape([1, output_channels, fan_in]);
    output + zero_weight.matmul(unfolded).reshape([batch_size, output_channels, rows, columns])
}

#[cfg(test)]
mod tests {
    use burn::tensor::{Distribution, Tolerance};

    use super::*;

    #[test]
    fn matmul_gradient_equals_conv2d_gradient() {
        let device = Device::flex().autodiff();
        for (kernel_size, stride) in [(1, 1), (3, 1), (5, 2), (4, 2)] {
            let conv = ConvRelu::new([3, 5], kernel_size, stride, &device).conv;
            let input = Tensor::<4>::random([2, 3, 8, 12], Distribution::Default, &device).require_grad();
            let [expected, actual] = [conv2d, convolve_with_matmul_gradient].map(|forward| {
                let options = ConvOptions::new([stride; 2], [(kernel_size - 1) / 2; 2], [1; 2], 1);
                let gradients = forward(input.clone(), conv.weight.val(), None, options).square().sum().backward();
                [conv.weight.grad(&gradients), input.grad(&gradients)].map(|gradient| gradient.unwrap().into_data())
            });
            for (expected, actual) in expected.iter().zip(&actual) {
                expected.assert_approx_eq::<f32>(actual, Tolerance::permissive());
            }
        }
    }
}
