//! Photometric augmentation: simulates other sensors, contrast stretches, resampling and compression.
//!
//! Without it, the network infers density from sharpness, and is wrong by a factor of several on any other scene.

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;
use serde::Deserialize;

use super::jpeg::simulate_jpeg;
use super::patch::{ColourStatistics, RgbPixels};

/// The probability of each augmentation.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Augmentation {
    /// Disables flips and rotations. For shaded relief, where the light's direction distinguishes valleys from ridges.
    pub upright: bool,
    /// Rotation by any angle with a small change of scale, instead of a quarter turn.
    pub turn: f64,
    /// Dark-object subtraction, then a contrast stretch.
    pub dehaze: f64,
    /// Unless `dehaze` applies: random brightness, contrast and colour balance.
    pub restretch: f64,
    /// Unless `dehaze` or `restretch` applies: small changes to brightness, contrast and colour balance.
    pub jitter: f64,
    /// Blurring or sharpening.
    pub blur: f64,
    /// Sensor noise, or palette dithering.
    pub noise: f64,
    pub jpeg: f64,
    /// A black line, which is what an unmasked image border becomes when the service mirrors the pixels beyond it.
    pub border: f64,
}

impl Augmentation {
    pub fn list_probabilities(&self) -> [f64; 8] {
        [self.turn, self.dehaze, self.restretch, self.jitter, self.blur, self.noise, self.jpeg, self.border]
    }

    /// Returns the transform that all views of `image` share. `statistics` are those of its dataset.
    pub fn sample_colour_transform(
        &self,
        image: &[[f32; 3]],
        statistics: ColourStatistics,
        rng: &mut impl Rng,
    ) -> ColourTransform {
        if rng.random_bool(self.dehaze) {
            ColourTransform::sample_dehaze(image, statistics, rng)
        } else if rng.random_bool(self.restretch) {
            ColourTransform::sample_restretch(statistics, rng)
        } else if rng.random_bool(self.jitter) {
            ColourTransform::sample_jitter(statistics, rng)
        } else {
            ColourTransform::new_identity(statistics)
        }
    }

    /// Returns one augmented view of the square `image`.
    pub fn augment_image(&self, image: &[[f32; 3]], transform: &ColourTransform, rng: &mut impl Rng) -> RgbPixels {
        let side = image.len().isqrt();
        let blurred = rng.random_bool(self.blur).then(|| blur_image(image, side, rng.random_range(-0.15..0.24)));
        let exposure = if rng.random_bool(self.jitter) { rng.random_range(-0.25f32..0.25).exp() } else { 1.0 };
        let noise_level = if rng.random_bool(self.noise) { rng.random_range(0.0..0.3) } else { 0.0 };
        let mut view = transform.transform_image(blurred.as_deref().unwrap_or(image), exposure, noise_level, rng);
        if rng.random_bool(self.border) {
            let (first_line, is_horizontal) = (rng.random_range(0..side), rng.random());
            for line in (first_line..side).take(rng.random_range(1..=6)) {
                for position in 0..side {
                    view[if is_horizontal { line * side + position } else { position * side + line }] = [0; 3];
                }
            }
        }
        if rng.random_bool(self.jpeg) {
            simulate_jpeg(&mut view, side, rng.random_range(50.0..95.0));
        }
        view
    }
}

/// An affine colour transform about the dataset's median colour, followed by a gamma curve.
pub struct ColourTransform {
    source: ColourStatistics,
    target_median: [f32; 3],
    gain: [f32; 3],
    saturation: f32,
    hue_radians: f32,
    gamma: f32,
}

impl ColourTransform {
    fn new_identity(source: ColourStatistics) -> Self {
        Self { source, target_median: source.median, gain: [1.0; 3], saturation: 1.0, hue_radians: 0.0, gamma: 1.0 }
    }

    fn sample_jitter(source: ColourStatistics, rng: &mut impl Rng) -> Self {
        let (log_exposure, haze) = (sample_normal(0.12, rng), sample_normal(0.03, rng));
        let gain = [(); 3].map(|()| (log_exposure + sample_normal(0.04, rng)).exp());
        Self {
            source,
            target_median: [0, 1, 2].map(|band| source.median[band] * gain[band] + haze + sample_normal(0.01, rng)),
            gain,
            saturation: sample_normal(0.12, rng).exp(),
            hue_radians: sample_normal(0.05, rng),
            gamma: sample_normal(0.1, rng).exp(),
        }
    }

    /// Moves the black point towards the 2nd percentile of `image`.
    fn sample_dehaze(image: &[[f32; 3]], source: ColourStatistics, rng: &mut impl Rng) -> Self {
        let strength = rng.random_range(0.6..1.0);
        let dehazed_median = [0, 1, 2].map(|band| {
            let mut values: Vec<f32> = image.iter().step_by(37).map(|pixel| pixel[band]).collect();
            let rank = values.len() / 50;
            let dark_value = *values.select_nth_unstable_by(rank, f32::total_cmp).1;
            source.median[band] - strength * dark_value.min(source.median[band] - 0.8 * source.contrast)
        });
        let gain = rng.random_range(0.25..0.5) / compute_band_mean(dehazed_median);
        let gain = [(); 3].map(|()| (gain * sample_normal(0.1, rng).exp()).min(3.0));
        let target_median = [0, 1, 2].map(|band| dehazed_median[band] * gain[band] + 0.03);
        Self { target_median, gain, ..Self::sample_jitter(source, rng) }
    }

    /// The results range from hazy reflectance to a high-contrast display image.
    fn sample_restretch(source: ColourStatistics, rng: &mut impl Rng) -> Self {
        let contrast = rng.random_range(0.06f32.ln()..0.22f32.ln()).exp();
        let brightness = rng.random_range(0.15 + contrast..0.58);
        Self {
            source,
            target_median: [(); 3].map(|()| brightness + sample_normal(0.045, rng)),
            gain: [(); 3].map(|()| (contrast / source.contrast).powf(0.8) * sample_normal(0.12, rng).exp()),
            saturation: sample_normal(0.3, rng).exp(),
            hue_radians: sample_normal(0.2, rng),
            gamma: sample_normal(0.15, rng).exp(),
        }
    }

    /// `noise_level` is the maximum noise amplitude, as a fraction of the dataset's contrast.
    fn transform_image(&self, image: &[[f32; 3]], exposure: f32, noise_level: f32, rng: &mut impl Rng) -> RgbPixels {
        const MAX_LEVEL: usize = 1023;
        let gamma_table: [u8; MAX_LEVEL + 1] =
            std::array::from_fn(|level| ((level as f32 / MAX_LEVEL as f32).powf(self.gamma) * 255.0).round() as u8);
        // Hue is a rotation about the grey axis, and saturation scales the distance from that axis.
        let cosine = self.saturation * self.hue_radians.cos();
        let sine = self.saturation * self.hue_radians.sin() / 3f32.sqrt();
        let (level_scale, noise_amplitude) = (exposure * MAX_LEVEL as f32, noise_level * self.source.contrast);
        let transform_pixel = |pixel: &[f32; 3]| {
            let random_bytes = rng.next_u32().to_le_bytes();
            let centre_band = |band: usize| {
                // Half of the noise is common to the three bands.
                let noise = (f32::from(random_bytes[band]) + f32::from(random_bytes[3])) * (1.0 / 255.0) - 1.0;
                pixel[band] - self.source.median[band] + noise_amplitude * noise
            };
            let (red, green, blue) = (centre_band(0), centre_band(1), centre_band(2));
            let grey = compute_band_mean([red, green, blue]);
            let transform_band = |band: usize, value: f32, orthogonal: f32| {
                let rotated = grey + cosine * (value - grey) + sine * orthogonal;
                let level = (rotated * self.gain[band] + self.target_median[band]) * level_scale + 0.5;
                gamma_table[(level as i32).clamp(0, MAX_LEVEL as i32) as usize]
            };
            [
                transform_band(0, red, blue - green),
                transform_band(1, green, red - blue),
                transform_band(2, blue, green - red),
            ]
        };
        image.iter().map(transform_pixel).collect()
    }
}

fn sample_normal(standard_deviation: f32, rng: &mut impl Rng) -> f32 {
    rng.sample::<f32, _>(StandardNormal) * standard_deviation
}

fn compute_band_mean([red, green, blue]: [f32; 3]) -> f32 {
    (red + green + blue) * (1.0 / 3.0)
}

/// Applies the separable kernel `[weight, 1 - 2 weight, weight]`. A negative `weight` sharpens.
fn blur_image(image: &[[f32; 3]], side: usize, weight: f32) -> Vec<[f32; 3]> {
    // The horizontal pass wraps from one row to the next, which affects only the outermost pixels.
    let blur_axis = |source: &[[f32; 3]], pixel_stride: usize| {
        let mut output = source.to_vec();
        let (values, stride) = (source.as_flattened(), pixel_stride * 3);
        let neighbours = values.iter().zip(&values[2 * stride..]);
        for (value, (previous, next)) in output.as_flattened_mut()[stride..].iter_mut().zip(neighbours) {
            *value += weight * (previous + next - 2.0 * *value);
        }
        output
    };
    blur_axis(&blur_axis(image, 1), side)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::SmallRng;

    use super::*;

    /// Returns a random image, and its augmented view.
    fn augment_random_image(augmentation: Augmentation) -> (RgbPixels, RgbPixels) {
        let mut rng = SmallRng::seed_from_u64(0);
        let original: RgbPixels = (0..32 * 32).map(|_| rng.random()).collect();
        let image: Vec<_> = original.iter().map(|pixel| pixel.map(|value| f32::from(value) / 255.0)).collect();
        let statistics = ColourStatistics { median: [0.5; 3], contrast: 0.3 };
        let transform = augmentation.sample_colour_transform(&image, statistics, &mut rng);
        (original, augmentation.augment_image(&image, &transform, &mut rng))
    }

    #[test]
    fn default_augmentation_is_identity() {
        let (original, view) = augment_random_image(Augmentation::default());
        assert_eq!(view, original);
    }

    #[test]
    fn each_augmentation_changes_pixels() {
        let disabled = Augmentation::default();
        for augmentation in [
            Augmentation { restretch: 1.0, ..disabled },
            Augmentation { jitter: 1.0, ..disabled },
            Augmentation { blur: 1.0, ..disabled },
            Augmentation { noise: 1.0, ..disabled },
            Augmentation { jpeg: 1.0, ..disabled },
            Augmentation { dehaze: 1.0, ..disabled },
            Augmentation { border: 1.0, ..disabled },
        ] {
            let (original, view) = augment_random_image(augmentation);
            assert!(view.len() == original.len() && view != original, "{augmentation:?}");
        }
    }
}
