//! GDAL's `cubic` kernel (Catmull-Rom, widened when downsampling), using the CPU's widest SIMD instructions.
//!
//! No fused multiply-add is used, so results are bit-identical on every CPU.

use multiversion::multiversion;
use wide::bytemuck;

use crate::imagery::pixels::Pixel;

/// The number of pixels filtered in one call.
pub const BATCH_SIZE: usize = 32;
/// One value per pixel of a batch.
pub type Batch = [f32; BATCH_SIZE];

/// Up to this many raster pixels per window pixel, the kernel has four taps, as in GDAL.
const MAX_FOUR_TAP_SCALE: f32 = 1.0 / 0.95;

#[derive(Clone, Copy)]
pub struct Kernel {
    /// The widening factor in x and y. Each is below 4.
    stretch: [f32; 2],
    tap_count: usize,
}

impl Kernel {
    /// `scale` is the number of raster pixels per window pixel, in x and y.
    pub fn new(scale: [f32; 2]) -> Self {
        let has_four_taps = scale.iter().all(|&scale| scale <= MAX_FOUR_TAP_SCALE);
        let stretch = scale.map(|scale| if has_four_taps { 1.0 } else { scale.max(1.0) });
        let tap_count =
            [4, 6, 8, 12].into_iter().find(|&count| count as f32 >= 4.0 * stretch[0].max(stretch[1])).unwrap_or(16);
        Self { stretch, tap_count }
    }

    /// The number of pixels needed on each side of a position.
    pub fn radius(self) -> usize {
        self.tap_count / 2 + 1
    }

    /// Returns the three band values at `positions`, excluding no-data, and then the total weight of the valid pixels.
    pub fn filter_batch(self, pixels: &[Pixel], stride: usize, positions: &[Batch; 2]) -> [Batch; 4] {
        let apply_filter = match self.tap_count {
            4 => apply_filter::<4>,
            6 => apply_filter::<6>,
            8 => apply_filter::<8>,
            12 => apply_filter::<12>,
            _ => apply_filter::<16>,
        };
        apply_filter(bytemuck::cast_slice(pixels), stride, positions, self.stretch)
    }
}

/// Returns, for each position, the index of the first pixel under the kernel and the tap weights, which sum to 1.
#[inline(always)]
fn compute_taps<const TAPS: usize>(positions: &Batch, pixel_count: usize, stretch: f32) -> (Batch, [Batch; TAPS]) {
    let (mut first_index, mut weights, inverse_stretch) = ([0.0; BATCH_SIZE], [[0.0; BATCH_SIZE]; TAPS], 1.0 / stretch);
    let mut total = [0.0; BATCH_SIZE];
    for (first_index, position) in first_index.iter_mut().zip(positions) {
        // A position that is out of range or NaN must still give an index in bounds.
        *first_index = (position + 0.5 - (TAPS / 2) as f32).floor().max(0.0).min((pixel_count - TAPS) as f32);
    }
    for (tap, weights) in weights.iter_mut().enumerate() {
        for index in 0..BATCH_SIZE {
            let t = ((first_index[index] + (tap as f32 + 0.5) - positions[index]) * inverse_stretch).abs().min(2.0);
            let (inner_weight, outer_weight) = ((t * 1.5 - 2.5) * t * t + 1.0, ((t * -0.5 + 2.5) * t - 4.0) * t + 2.0);
            weights[index] = if t < 1.0 { inner_weight } else { outer_weight };
            total[index] += weights[index];
        }
    }
    if TAPS > 4 {
        let normalizers = total.map(f32::recip);
        weights.iter_mut().for_each(|weights| {
            weights.iter_mut().zip(normalizers).for_each(|(weight, normalizer)| *weight *= normalizer)
        });
    }
    (first_index, weights)
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+avx512bw", "x86_64+avx2"))]
fn apply_filter<const TAPS: usize>(
    pixels: &[[f32; 4]],
    stride: usize,
    positions: &[Batch; 2],
    stretch: [f32; 2],
) -> [Batch; 4] {
    let (left, x_weights) = compute_taps::<TAPS>(&positions[0], stride, stretch[0]);
    let (top, y_weights) = compute_taps::<TAPS>(&positions[1], pixels.len() / stride, stretch[1]);
    // Adding 2^23 leaves a small integer in the low mantissa bits, which is much cheaper than a saturating cast.
    let to_index = |value: f32| ((value + 8_388_608.0).to_bits() & 0x7f_ffff) as usize;
    // The vertical pass runs first, in a separate loop: a row's pixels are contiguous, so they fill whole vectors.
    let mut columns = [[[0.0; 4]; TAPS]; BATCH_SIZE];
    for (index, columns) in columns.iter_mut().enumerate() {
        let neighbourhood = &pixels[to_index(top[index]) * stride + to_index(left[index])..];
        let get_row = |row: usize| neighbourhood[row * stride..][..TAPS].as_flattened();
        let mut sums = [[0.0; 4]; TAPS];
        sums.as_flattened_mut().iter_mut().zip(get_row(0)).for_each(|(sum, value)| *sum = value * y_weights[0][index]);
        for (tap, weights) in y_weights.iter().enumerate().skip(1) {
            sums.as_flattened_mut()
                .iter_mut()
                .zip(get_row(tap))
                .for_each(|(sum, value)| *sum += value * weights[index]);
        }
        *columns = sums;
    }
    let mut sums = [[0.0; 4]; BATCH_SIZE];
    for (index, (sum, columns)) in sums.iter_mut().zip(&columns).enumerate() {
        let weighted_columns =
            columns.iter().zip(&x_weights).map(|(&column, weights)| Pixel::from_array(column) * weights[index]);
        *sum = weighted_columns.reduce(|sum, column| sum + column).unwrap_or_default().to_array();
    }
    let mut lanes = [[0.0; BATCH_SIZE]; 4];
    for (index, [a, b, c, weight]) in sums.into_iter().enumerate() {
        let normalizer = 1.0 / weight;
        (lanes[0][index], lanes[1][index], lanes[2][index], lanes[3][index]) =
            (a * normalizer, b * normalizer, c * normalizer, weight);
    }
    lanes
}
