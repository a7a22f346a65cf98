//! Builds the tensors of one training step. With a consistency loss, each crop has two consecutive augmented views.

use anyhow::Result;
use burn::prelude::*;
use burn::tensor::DType;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::augment::Augmentation;
use super::crop::{Crop, CropSize, CropTarget, CropTransform};
use super::network::CELL_PIXELS;
use super::patch::{CloudLabel, Label, LabelKind, PatchDataset};
use super::recipe::{Stage, Training};

/// The number of tiles along each side of a crop, inside its margin.
const TILES_PER_SIDE: usize = 3;

pub struct Batch {
    pub pixels: Tensor<4>,
    pub targets: Targets,
}

/// The labels of a batch. Cell, label and tile indices run through the whole batch.
pub struct Targets {
    /// An overlap is the intersection of one cell with one label's area.
    pub overlap_cells: Tensor<1, Int>,
    pub overlap_labels: Tensor<1, Int>,
    pub overlap_fractions: Tensor<1>,
    pub counts: Tensor<1>,
    /// For each label: 1 if it counts jobs, and 0 if it counts population.
    pub is_jobs: Tensor<1>,
    /// For each label: the share of each age group, or zeros if ages are not trained on.
    pub age_shares: Tensor<2>,
    pub label_weights: Tensor<1>,
    /// For each label: its 1-based tile index, or 0 if it is excluded from the tile loss.
    pub label_tiles: Tensor<1, Int>,
    pub view_weights: Tensor<1>,
    /// For each cell: 1 for cloud, -1 for clear and 0 for unknown.
    pub cloud_signs: Tensor<1>,
    /// `[view, axis, tile, cell]`: the fraction of each column (axis 0) and each row (axis 1) that lies in each tile.
    /// A tile covers the same area in both views of a crop.
    pub tile_fractions: Tensor<4>,
}

pub struct BatchSampler {
    datasets: Vec<PatchDataset>,
    dataset_distribution: WeightedIndex<f64>,
    training: Training,
    augmentation: Augmentation,
    views_per_crop: usize,
}

impl BatchSampler {
    /// `weighted_datasets` pairs each dataset with its sampling weight.
    pub fn new(weighted_datasets: Vec<(PatchDataset, f64)>, stage: &Stage) -> Result<Self> {
        let (datasets, weights): (Vec<_>, Vec<_>) = weighted_datasets.into_iter().unzip();
        Ok(Self {
            datasets,
            dataset_distribution: WeightedIndex::new(weights)?,
            training: stage.training.clone(),
            augmentation: stage.augmentation,
            views_per_crop: stage.loss.views_per_crop(),
        })
    }

    /// The batch depends only on the seed and `step`, so a resumed run gets the same batches as an uninterrupted one.
    pub fn sample_batch(&self, step: usize, device: &Device) -> Batch {
        let Training { crops: crop_count, crop_pixels: side, rim_pixels: margin, seed, .. } = self.training;
        let (size, view_count) = (CropSize { side, margin }, self.views_per_crop * crop_count);
        let rng = &mut SmallRng::seed_from_u64(seed << 32 ^ step as u64);
        let channel_count = 3 * self.datasets[0].colour_statistics.len();
        let mut pixels = Vec::with_capacity(view_count * channel_count * side * side);
        let mut targets = TargetsBuilder::new();
        for _ in 0..crop_count {
            let dataset = &self.datasets[self.dataset_distribution.sample(rng)];
            let (patch, anchor, weight) = dataset.sample_anchor(rng);
            let rotation_probability = if patch.has_seams { 1.0 } else { self.augmentation.turn };
            let transform = if self.augmentation.upright {
                CropTransform::sample_upright(anchor, side, rng)
            } else {
                CropTransform::sample_rotated(anchor, side, rotation_probability, rng)
            };
            let mut colour_transforms = Vec::new();
            for view_index in 0..self.views_per_crop {
                let offset = sample_grid_offset(rng);
                let crop = Crop::from_patch(patch, &transform.translate_by(offset), size);
                if view_index == 0 {
                    for (image, &statistics) in crop.images.iter().zip(&dataset.colour_statistics) {
                        colour_transforms.push(self.augmentation.sample_colour_transform(image, statistics, rng));
                    }
                }
                for (image, colour_transform) in crop.images.iter().zip(&colour_transforms) {
                    let view = self.augmentation.augment_image(image, colour_transform, rng);
                    for band in 0..3 {
                        pixels.extend(view.iter().map(|pixel| pixel[band]));
                    }
                }
                targets.add_view(&crop, weight, size, offset);
            }
        }
        // Uploading bytes transfers a quarter as much as uploading floats.
        let pixels = TensorData::new(pixels, [view_count, channel_count, side, side]);
        let pixels = Tensor::<4, Int>::from_data(pixels, (device, DType::U8)).float() / 255.0;
        Batch { pixels, targets: targets.into_targets(side / CELL_PIXELS, device) }
    }
}

/// Returns an offset in pixels that covers every phase of the cell grid and of the next coarser level.
fn sample_grid_offset(rng: &mut SmallRng) -> [f32; 2] {
    [(); 2].map(|()| rng.random_range(0..2 * CELL_PIXELS) as f32 - CELL_PIXELS as f32)
}

/// Returns the `[tile, cell]` fractions along one axis, for a view that is translated by `offset` pixels.
fn compute_tile_fractions(CropSize { side, margin }: CropSize, offset: f32) -> impl Iterator<Item = f32> {
    let locate_edge = move |tile: usize| {
        (margin as f32 - offset + ((side - 2 * margin) * tile) as f32 / TILES_PER_SIDE as f32) / CELL_PIXELS as f32
    };
    let compute_overlap =
        move |tile, cell: f32| (locate_edge(tile + 1).min(cell + 1.0) - locate_edge(tile).max(cell)).max(0.0);
    (0..TILES_PER_SIDE)
        .flat_map(move |tile| (0..side / CELL_PIXELS).map(move |cell| compute_overlap(tile, cell as f32)))
}

/// Returns the tile of `cell_index`, which must lie inside the margin.
fn find_tile_index(cell_index: usize, CropSize { side, margin }: CropSize) -> usize {
    let (cells_per_side, margin_cells) = (side / CELL_PIXELS, margin / CELL_PIXELS);
    let to_tile = |cell: usize| (cell - margin_cells) * TILES_PER_SIDE / (cells_per_side - 2 * margin_cells);
    to_tile(cell_index / cells_per_side) * TILES_PER_SIDE + to_tile(cell_index % cells_per_side)
}

/// The fields of [`Targets`], on the host.
struct TargetsBuilder {
    overlap_cells: Vec<i32>,
    overlap_labels: Vec<i32>,
    overlap_fractions: Vec<f32>,
    counts: Vec<f32>,
    is_jobs: Vec<f32>,
    age_shares: Vec<f32>,
    label_weights: Vec<f32>,
    label_tiles: Vec<i32>,
    view_weights: Vec<f32>,
    cloud_signs: Vec<f32>,
    tile_fractions: Vec<f32>,
}

impl TargetsBuilder {
    /// Starts with a placeholder label of weight 0, so that no tensor is empty.
    fn new() -> Self {
        Self {
            overlap_cells: vec![0],
            overlap_labels: vec![0],
            overlap_fractions: vec![0.0],
            counts: vec![0.0],
            is_jobs: vec![0.0],
            age_shares: vec![0.0; 3],
            label_weights: vec![0.0],
            label_tiles: vec![0],
            view_weights: Vec::new(),
            cloud_signs: Vec::new(),
            tile_fractions: Vec::new(),
        }
    }

    fn add_view(&mut self, crop: &Crop, weight: f32, size: CropSize, offset: [f32; 2]) {
        let (first_cell, first_tile) = (self.cloud_signs.len(), 1 + self.view_weights.len() * TILES_PER_SIDE.pow(2));
        for CropTarget { label: Label { kind, count, .. }, overlaps } in &crop.targets {
            for &(cell_index, fraction) in overlaps {
                self.overlap_cells.push((first_cell + cell_index) as i32);
                self.overlap_labels.push(self.counts.len() as i32);
                self.overlap_fractions.push(fraction);
            }
            self.counts.push(*count);
            self.is_jobs.push(f32::from(*kind == LabelKind::Jobs));
            self.age_shares.extend(if let LabelKind::PopulationByAge(shares) = *kind { shares } else { [0.0; 3] });
            self.label_weights.push(weight);
            let has_ages =
                matches!(kind, LabelKind::PopulationByAge(_)) || (*kind, *count) == (LabelKind::Population, 0.0);
            let tile_index = first_tile + find_tile_index(overlaps[0].0, size);
            self.label_tiles.push(if has_ages { tile_index as i32 } else { 0 });
        }
        self.view_weights.push(weight);
        self.cloud_signs.extend(crop.cloud_labels.iter().map(|label| match label {
            CloudLabel::Cloud => 1.0,
            CloudLabel::Clear => -1.0,
            CloudLabel::Unknown => 0.0,
        }));
        self.tile_fractions.extend(offset.into_iter().flat_map(|offset| compute_tile_fractions(size, offset)));
    }

    fn into_targets(self, cells_per_side: usize, device: &Device) -> Targets {
        let upload_floats = |values: Vec<f32>| Tensor::<1>::from_data(values.as_slice(), device);
        let upload_indices = |values: Vec<i32>| Tensor::from_data(values.as_slice(), device);
        let tile_shape = [-1, 2, TILES_PER_SIDE as i32, cells_per_side as i32];
        Targets {
            overlap_cells: upload_indices(self.overlap_cells),
            overlap_labels: upload_indices(self.overlap_labels),
            overlap_fractions: upload_floats(self.overlap_fractions),
            counts: upload_floats(self.counts),
            is_jobs: upload_floats(self.is_jobs),
            age_shares: upload_floats(self.age_shares).reshape([-1, 3]),
            label_weights: upload_floats(self.label_weights),
            label_tiles: upload_indices(self.label_tiles),
            view_weights: upload_floats(self.view_weights),
            cloud_signs: upload_floats(self.cloud_signs),
            tile_fractions: upload_floats(self.tile_fractions).reshape(tile_shape),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tile_fractions_compensate_for_view_offset() {
        let size = CropSize { side: 32, margin: 4 };
        let get_first_tile = |offset| compute_tile_fractions(size, offset).take(4).collect::<Vec<_>>();
        assert_eq!(get_first_tile(0.0), [0.0, 1.0, 1.0, 0.0]);
        assert_eq!(get_first_tile(1.0), [0.25, 1.0, 0.75, 0.0]);
    }
}
