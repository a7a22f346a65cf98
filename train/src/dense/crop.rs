//! A square crop of a patch at a random position, rotation and scale, with the labels that lie inside it.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use rand::{Rng, RngExt};

use super::network::CELL_PIXELS;
use super::patch::{Anchor, CloudLabel, Label, NO_LABEL, RgbPixels, TrainingPatch};

/// A label is used only if at least this fraction of its area lies inside the crop's margin.
const MIN_INSIDE_FRACTION: f32 = 0.75;

/// In pixels.
#[derive(Clone, Copy, Debug)]
pub struct CropSize {
    pub side: usize,
    /// The border that gives context but is excluded from the loss, because the receptive field is truncated there.
    pub margin: usize,
}

pub struct Crop {
    /// Each image of the patch in row-major order, with values from 0 to 1.
    pub images: Vec<Vec<[f32; 3]>>,
    pub targets: Vec<CropTarget>,
    /// One for each cell; `Unknown` in the margin.
    pub cloud_labels: Vec<CloudLabel>,
}

/// A label, and the cells whose zonal sum is compared with it.
pub struct CropTarget {
    pub label: Label,
    /// A cell's index, and the fraction of the cell that lies in the label's area.
    pub overlaps: Vec<(usize, f32)>,
}

#[derive(Clone, Copy, Debug)]
enum Resampling {
    Nearest,
    Bilinear,
    Cubic,
}

/// An affine transform from crop pixels to patch pixels. Both have their origin at the centre of the first pixel.
#[derive(Clone, Copy, Debug)]
pub struct CropTransform {
    origin: [f32; 2],
    column_step: [f32; 2],
    row_step: [f32; 2],
    resampling: Resampling,
}

impl CropTransform {
    /// With `rotation_probability`, rotates by any angle and scales by up to 6%. Otherwise applies only quarter turns
    /// and flips, which preserve the pixel values that the service would read.
    pub fn sample_rotated(anchor: Anchor, side: usize, rotation_probability: f64, rng: &mut impl Rng) -> Self {
        let (column_step, resampling) = if rng.random_bool(rotation_probability) {
            let (angle, scale) = (rng.random_range(0.0..TAU), rng.random_range(0.94..1.06));
            let resampling = match rng.random_range(0..8) {
                0 => Resampling::Nearest,
                1 => Resampling::Bilinear,
                _ => Resampling::Cubic,
            };
            ([angle.cos() * scale, angle.sin() * scale], resampling)
        } else {
            ([[1.0, 0.0], [0.0, 1.0], [-1.0, 0.0], [0.0, -1.0]][rng.random_range(0..4)], Resampling::Nearest)
        };
        let [x, y] = column_step;
        let row_step = if rng.random() { [-y, x] } else { [y, -x] };
        Self::sample_origin(anchor, side, [column_step, row_step], resampling, rng)
    }

    /// Keeps north up, and does not interpolate.
    pub fn sample_upright(anchor: Anchor, side: usize, rng: &mut impl Rng) -> Self {
        Self::sample_origin(anchor, side, [[1.0, 0.0], [0.0, 1.0]], Resampling::Nearest, rng)
    }

    /// Centres the crop within 16 pixels of `anchor`.
    fn sample_origin(
        anchor: Anchor,
        side: usize,
        steps: [[f32; 2]; 2],
        resampling: Resampling,
        rng: &mut impl Rng,
    ) -> Self {
        let [column_step, row_step] = steps;
        let centre = [anchor.column, anchor.row].map(|position| position as f32 + rng.random_range(-16..=16) as f32);
        let origin = [0, 1].map(|axis| centre[axis] - (side / 2) as f32 * (column_step[axis] + row_step[axis]));
        Self { origin, column_step, row_step, resampling }
    }

    /// Moves the origin by a whole number of crop pixels.
    pub fn translate_by(self, [columns, rows]: [f32; 2]) -> Self {
        Self { origin: self.transform_point(columns, rows), ..self }
    }

    fn transform_point(&self, column: f32, row: f32) -> [f32; 2] {
        let transform_axis =
            |axis: usize| self.origin[axis] + column * self.column_step[axis] + row * self.row_step[axis];
        [transform_axis(0), transform_axis(1)]
    }

    /// The area of one crop pixel, in patch pixels.
    fn compute_pixel_area(&self) -> f32 {
        self.column_step[0].powi(2) + self.column_step[1].powi(2)
    }
}

impl Crop {
    pub fn from_patch(patch: &TrainingPatch, transform: &CropTransform, CropSize { side, margin }: CropSize) -> Self {
        const PIXELS_PER_CELL: usize = CELL_PIXELS * CELL_PIXELS;
        let images = patch.images.iter().map(|image| match transform.resampling {
            Resampling::Nearest => resample_image(patch, image, transform, side, |_| [1.0]),
            Resampling::Bilinear => resample_image(patch, image, transform, side, |phase| [1.0 - phase, phase]),
            Resampling::Cubic => resample_image(patch, image, transform, side, compute_catmull_rom_weights),
        });
        let cells_per_side = side / CELL_PIXELS;
        let inner = margin / CELL_PIXELS..cells_per_side - margin / CELL_PIXELS;
        let mut cloud_labels = vec![CloudLabel::Unknown; cells_per_side * cells_per_side];
        let mut overlaps_by_label = BTreeMap::<u32, Vec<(usize, f32)>>::new();
        for (row, column) in inner.clone().flat_map(|row| inner.clone().map(move |column| (row, column))) {
            let cell_index = row * cells_per_side + column;
            let mut pixel_labels: [_; PIXELS_PER_CELL] = std::array::from_fn(|pixel| {
                let (x, y) = (column * CELL_PIXELS + pixel % CELL_PIXELS, row * CELL_PIXELS + pixel / CELL_PIXELS);
                let [x, y] = transform.transform_point(x as f32, y as f32).map(|position| position + 0.5);
                if (0.0..patch.width as f32).contains(&x) && (0.0..patch.height as f32).contains(&y) {
                    let index = y as usize * patch.width + x as usize;
                    (patch.label_indices[index], patch.cloud_labels[index])
                } else {
                    (NO_LABEL, CloudLabel::Unknown)
                }
            });
            if pixel_labels.iter().all(|pixel| pixel.1 == pixel_labels[0].1) {
                cloud_labels[cell_index] = pixel_labels[0].1;
            }
            pixel_labels.sort_unstable_by_key(|pixel| pixel.0);
            for group in pixel_labels.chunk_by(|left, right| left.0 == right.0).filter(|group| group[0].0 != NO_LABEL) {
                let fraction = group.len() as f32 / PIXELS_PER_CELL as f32;
                overlaps_by_label.entry(group[0].0).or_default().push((cell_index, fraction));
            }
        }

        let targets = overlaps_by_label.into_iter().filter_map(|(label_index, overlaps)| {
            let label = patch.labels[label_index as usize];
            let area_pixels = overlaps.iter().map(|overlap| overlap.1).sum::<f32>() * PIXELS_PER_CELL as f32;
            let inside_fraction = area_pixels * transform.compute_pixel_area() / label.area_pixels;
            let label = Label { count: label.count * inside_fraction, area_pixels, ..label };
            (inside_fraction >= MIN_INSIDE_FRACTION).then_some(CropTarget { label, overlaps })
        });
        Self { images: images.collect(), targets: targets.collect(), cloud_labels }
    }
}

fn compute_catmull_rom_weights(phase: f32) -> [f32; 4] {
    let (square, cube) = (phase * phase, phase * phase * phase);
    [
        square - 0.5 * (phase + cube),
        1.0 - 2.5 * square + 1.5 * cube,
        0.5 * phase + 2.0 * square - 1.5 * cube,
        0.5 * (cube - square),
    ]
}

/// Pixels outside `patch` are mirrored, as in the service.
fn resample_image<const TAPS: usize>(
    patch: &TrainingPatch,
    image: &RgbPixels,
    transform: &CropTransform,
    side: usize,
    compute_weights: impl Fn(f32) -> [f32; TAPS],
) -> Vec<[f32; 3]> {
    // This function is most of the cost of a batch. It uses loops because `array::map` is not always inlined.
    let compute_taps = |position: f32, length: usize| {
        // The offset makes the cast round down for negative positions too; `floor` is a slow call on baseline x86-64.
        let start = position + 1.0 - TAPS as f32 / 2.0;
        let first_index = (start + 1024.0) as i32 - 1024;
        let mut indices = [0; TAPS];
        for (index, unbounded_index) in indices.iter_mut().zip(first_index as isize..) {
            *index = mirror_index(unbounded_index, length);
        }
        (indices, compute_weights(start - first_index as f32))
    };
    let mut output = Vec::with_capacity(side * side);
    for crop_row in 0..side {
        for crop_column in 0..side {
            let [x, y] = transform.transform_point(crop_column as f32, crop_row as f32);
            let (columns, column_weights) = compute_taps(x, patch.width);
            let (rows, row_weights) = compute_taps(y, patch.height);
            let mut sums = [0.0; 3];
            for (row, row_weight) in rows.iter().zip(&row_weights) {
                for (column, column_weight) in columns.iter().zip(&column_weights) {
                    let weight = row_weight * column_weight * (1.0 / 255.0);
                    for (sum, &value) in sums.iter_mut().zip(&image[row * patch.width + column]) {
                        *sum += f32::from(value) * weight;
                    }
                }
            }
            output.push(sums);
        }
    }
    output
}

#[inline]
fn mirror_index(index: isize, length: usize) -> usize {
    if (0..length as isize).contains(&index) {
        return index as usize;
    }
    let wrapped = index.rem_euclid(2 * length as isize) as usize;
    wrapped.min(2 * length - 1 - wrapped)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::SmallRng;

    use super::*;
    use crate::dense::patch::LabelKind;

    /// Squares of 16 pixels, whose pixel values equal their population.
    fn build_checkerboard_patch() -> TrainingPatch {
        let (side, get_population) = (160, |square: usize| (square * 37 % 200) as u8);
        let squares: Vec<usize> = (0..side * side).map(|index| index / side / 16 * 10 + index % side / 16).collect();
        let build_label =
            |square| Label { count: get_population(square).into(), kind: LabelKind::Population, area_pixels: 256.0 };
        TrainingPatch {
            width: side,
            height: side,
            images: vec![squares.iter().map(|&square| [get_population(square); 3]).collect()],
            label_indices: squares.iter().map(|&square| square as u32).collect(),
            cloud_labels: vec![CloudLabel::Clear; side * side],
            labels: (0..100).map(build_label).collect(),
            anchors: Vec::new(),
            has_seams: false,
        }
    }

    #[test]
    fn labels_stay_aligned_with_pixels_under_random_transforms() {
        let (patch, size) = (build_checkerboard_patch(), CropSize { side: 96, margin: 16 });
        let mut rng = SmallRng::seed_from_u64(1);
        for iteration in 0..40 {
            // Column 24 puts part of the crop outside the patch.
            let anchor = Anchor { column: if iteration % 2 == 0 { 80 } else { 24 }, row: 80, population: 0.0 };
            let transform = CropTransform::sample_rotated(anchor, size.side, 0.5, &mut rng)
                .translate_by([iteration as f32 % 3.0, -5.0]);
            let crop = Crop::from_patch(&patch, &transform, size);
            assert!(crop.targets.len() >= 3, "{transform:?}");
            for CropTarget { label, overlaps } in &crop.targets {
                let (cell_index, _) = overlaps.iter().find(|overlap| overlap.1 == 1.0).unwrap();
                let (row, column) = (cell_index / 24 * CELL_PIXELS + 2, cell_index % 24 * CELL_PIXELS + 2);
                let pixel_value = crop.images[0][row * size.side + column][0] * 255.0;
                let population = label.count / (label.area_pixels * transform.compute_pixel_area()) * 256.0;
                assert!((pixel_value - population).abs() < 15.0, "{pixel_value} and {population}: {transform:?}");
                let is_clear = |cell_index: usize| crop.cloud_labels[cell_index] == CloudLabel::Clear;
                assert!(overlaps.iter().all(|&(cell_index, fraction)| is_clear(cell_index) || fraction < 1.0));
            }
            assert_eq!(crop.cloud_labels[0], CloudLabel::Unknown);
        }
    }
}
