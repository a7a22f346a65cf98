//! The network's fixed input filters. All are local, because statistics of a whole window would make the output
//! depend on the tiling.

use burn::prelude::*;
use burn::tensor::module::avg_pool2d;
use burn::tensor::ops::{AvgPoolOptions, InterpolateMode};

use super::layers::{apply_box_filter, downsample_mean, upsample_by};

/// In log space, differences are invariant to exposure. The offset suppresses the noise of dark pixels.
fn compute_offset_log(values: Tensor<4>) -> Tensor<4> {
    (values + 0.05).log()
}

/// Log brightness minus its mean over 12 pixels. The result is one pixel smaller than `image` on each axis.
///
/// The final 2 x 2 mean removes the highest frequency, which mostly depends on the resampling.
pub fn extract_texture(image: Tensor<4>) -> Tensor<4> {
    let brightness = compute_offset_log(image.sum_dim(1) / 3.0);
    let local_mean = apply_box_filter(downsample_mean(brightness.clone(), 4), 3);
    let high_pass = brightness - upsample_by(local_mean, 4, InterpolateMode::Bilinear);
    avg_pool2d(high_pass, AvgPoolOptions::new([2; 2]).with_stride([1; 2])) * 8.0
}

/// Six channels at half resolution: brightness and two chroma channels, then each minus its mean over 28 pixels.
///
/// Chroma is smoothed over about 8 pixels. Finer chroma separates roofs from fields, but JPEG removes it, and a
/// network that uses it loses up to 40% of a town's population.
pub fn extract_colour(image: Tensor<4>) -> Tensor<4> {
    let downsampled = downsample_mean(image, 2);
    let brightness = compute_offset_log(downsampled.clone().sum_dim(1) / 3.0) * 2.0 + 1.8;
    let bands = compute_offset_log(downsample_mean(apply_box_filter(downsampled, 3), 2));
    let [red, green, blue] = [0, 1, 2].map(|band| bands.clone().narrow(1, band, 1));
    let chroma = Tensor::cat(vec![(red - green.clone()) * 8.0, (blue - green) * 5.0], 1);
    let absolute = Tensor::cat(vec![brightness, upsample_by(chroma, 2, InterpolateMode::Bilinear)], 1);
    let local_mean = apply_box_filter(downsample_mean(absolute.clone(), 2), 7);
    let relative = (absolute.clone() - upsample_by(local_mean, 2, InterpolateMode::Nearest)) * 2.0;
    Tensor::cat(vec![absolute, relative], 1)
}
