//! Simulates JPEG compression with 4:2:0 chroma subsampling. Most encoders subsample, but the `image` crate's does not.

use std::f32::consts::PI;

use super::patch::RgbPixels;

type Block = [[f32; 8]; 8];

/// The standard's example quantisation tables, which correspond to quality 50.
const LUMA_QUANTISATION: [[u8; 8]; 8] = [
    [16, 11, 10, 16, 24, 40, 51, 61],
    [12, 12, 14, 19, 26, 58, 60, 55],
    [14, 13, 16, 24, 40, 57, 69, 56],
    [14, 17, 22, 29, 51, 87, 80, 62],
    [18, 22, 37, 56, 68, 109, 103, 77],
    [24, 35, 55, 64, 81, 104, 113, 92],
    [49, 64, 78, 87, 103, 121, 120, 101],
    [72, 92, 95, 98, 112, 100, 103, 99],
];
const CHROMA_QUANTISATION: [[u8; 8]; 8] = [
    [17, 18, 24, 47, 99, 99, 99, 99],
    [18, 21, 26, 66, 99, 99, 99, 99],
    [24, 26, 56, 99, 99, 99, 99, 99],
    [47, 66, 99, 99, 99, 99, 99, 99],
    [99; 8],
    [99; 8],
    [99; 8],
    [99; 8],
];

/// `side` must be a multiple of 16, and `quality` at least 50.
pub fn simulate_jpeg(image: &mut RgbPixels, side: usize, quality: f32) {
    let chroma_side = side / 2;
    let (mut luma, mut chroma) = (vec![0.0; side * side], [(); 2].map(|()| vec![0.0; chroma_side * chroma_side]));
    for (row, column) in (0..side).flat_map(|row| (0..side).map(move |column| (row, column))) {
        let (index, chroma_index) = (row * side + column, row / 2 * chroma_side + column / 2);
        let [red, green, blue] = image[index];
        luma[index] = 0.299 * f32::from(red) + 0.587 * f32::from(green) + 0.114 * f32::from(blue);
        chroma[0][chroma_index] += (f32::from(blue) - luma[index]) * (0.25 / 1.772);
        chroma[1][chroma_index] += (f32::from(red) - luma[index]) * (0.25 / 1.402);
    }
    let table_scale = 2.0 - quality / 50.0;
    quantise_plane(&mut luma, side, &LUMA_QUANTISATION, table_scale);
    chroma.iter_mut().for_each(|plane| quantise_plane(plane, chroma_side, &CHROMA_QUANTISATION, table_scale));
    // Decoders upsample chroma linearly: the nearest sample has a weight of 0.75, and the second nearest 0.25.
    let find_taps = |position: usize| {
        let nearest = position / 2;
        [
            nearest,
            if position.is_multiple_of(2) { nearest.saturating_sub(1) } else { (nearest + 1).min(chroma_side - 1) },
        ]
    };
    for (row, column) in (0..side).flat_map(|row| (0..side).map(move |column| (row, column))) {
        let (rows, columns, index) = (find_taps(row), find_taps(column), row * side + column);
        let interpolate_plane = |plane: &[f32]| {
            let interpolate_row = |row: usize| {
                0.75 * plane[row * chroma_side + columns[0]] + 0.25 * plane[row * chroma_side + columns[1]]
            };
            0.75 * interpolate_row(rows[0]) + 0.25 * interpolate_row(rows[1])
        };
        let (grey, blue, red) = (luma[index] + 0.5, interpolate_plane(&chroma[0]), interpolate_plane(&chroma[1]));
        image[index] =
            [(grey + 1.402 * red) as u8, (grey - 0.344 * blue - 0.714 * red) as u8, (grey + 1.772 * blue) as u8];
    }
}

/// Quantises the DCT coefficients of each 8 x 8 block of `plane`.
fn quantise_plane(plane: &mut [f32], side: usize, table: &[[u8; 8]; 8], table_scale: f32) {
    let evaluate_basis = |frequency: usize, position: usize| {
        let norm = if frequency == 0 { 0.125f32.sqrt() } else { 0.5 };
        (PI / 8.0 * (position as f32 + 0.5) * frequency as f32).cos() * norm
    };
    let dct = build_block(evaluate_basis);
    let inverse_dct = build_block(|position, frequency| evaluate_basis(frequency, position));
    let steps = build_block(|row, column| (f32::from(table[row][column]) * table_scale).max(1.0));
    for offset in (0..side).step_by(8).flat_map(|top| (0..side).step_by(8).map(move |left| top * side + left)) {
        let samples = build_block(|row, column| plane[offset + row * side + column]);
        let mut coefficients = multiply_blocks(&multiply_blocks(&dct, &samples), &inverse_dct);
        for (coefficient, step) in coefficients.as_flattened_mut().iter_mut().zip(steps.as_flattened()) {
            // `round` is a slow call on baseline x86-64.
            *coefficient = (*coefficient / step + 0.5f32.copysign(*coefficient)) as i32 as f32 * step;
        }
        for (row, values) in multiply_blocks(&multiply_blocks(&inverse_dct, &coefficients), &dct).iter().enumerate() {
            plane[offset + row * side..][..8].copy_from_slice(values);
        }
    }
}

fn build_block(get_value: impl Fn(usize, usize) -> f32) -> Block {
    std::array::from_fn(|row| std::array::from_fn(|column| get_value(row, column)))
}

fn multiply_blocks(left: &Block, right: &Block) -> Block {
    let mut product = [[0.0; 8]; 8];
    for (sums, factors) in product.iter_mut().zip(left) {
        for (factor, row) in factors.iter().zip(right) {
            sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += factor * value);
        }
    }
    product
}

#[cfg(test)]
mod tests {
    use image::codecs::jpeg::JpegEncoder;
    use rand::rngs::SmallRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn compute_mean_difference(left: &[u8], right: &[u8]) -> f32 {
        left.iter().zip(right).map(|(left, right)| f32::from(left.abs_diff(*right))).sum::<f32>() / left.len() as f32
    }

    #[test]
    fn greyscale_output_matches_real_encoder() {
        let mut rng = SmallRng::seed_from_u64(0);
        let original: RgbPixels = (0..32 * 32).map(|_| [rng.random_range(60..200); 3]).collect();
        let (mut simulated, mut encoded) = (original.clone(), Vec::new());
        simulate_jpeg(&mut simulated, 32, 50.0);
        let mut encoder = JpegEncoder::new_with_quality(&mut encoded, 50);
        encoder.encode(original.as_flattened(), 32, 32, image::ExtendedColorType::Rgb8).unwrap();
        let decoded = image::load_from_memory(&encoded).unwrap().into_rgb8();
        let compression_error = compute_mean_difference(original.as_flattened(), &decoded);
        assert!(compute_mean_difference(simulated.as_flattened(), &decoded) < compression_error / 4.0);
    }

    #[test]
    fn chroma_is_averaged_over_adjacent_pixels() {
        // Two colours with the same luma.
        let mut image: RgbPixels = (0..16 * 16).map(|index| [[180, 100, 60], [121, 130, 60]][index % 2]).collect();
        simulate_jpeg(&mut image, 16, 95.0);
        assert!(image.iter().all(|pixel| compute_mean_difference(pixel, &[150, 115, 60]) < 2.0), "{image:?}");
    }
}
