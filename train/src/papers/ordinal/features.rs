//! Caches the frozen trunk's output for every tile.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use burn::tensor::{Int, Tensor, TensorData};
use rayon::prelude::*;
use skycensus::geo::MeshCell;
use skycensus::imagery::Scene;

use super::network::{ScoreHead, Trunk};
use crate::papers::preprocessing::{PlanarImage, stack_images};
use crate::run::Run;

/// The input pixel count of one batch of the trunk.
const TRUNK_BATCH_PIXELS: usize = 1 << 18;
const HEAD_BATCH_SIZE: usize = 256;

pub type TileScores = BTreeMap<MeshCell, f64>;

/// Reads the image of each of `tiles`, omitting those without imagery.
pub fn read_tile_images(scene: &Scene, tiles: &[MeshCell], tile_pixels: usize) -> Result<Vec<(MeshCell, PlanarImage)>> {
    let read_tile = |&tile: &MeshCell| {
        Ok(PlanarImage::read_square(scene, tile.to_square(1), tile_pixels)?.map(|image| (tile, image)))
    };
    tiles.par_iter().map(read_tile).filter_map(Result::transpose).collect()
}

/// A trunk's output for each tile that has imagery.
pub struct FeatureCache {
    row_indices: BTreeMap<MeshCell, i64>,
    features: Tensor<4>,
}

impl FeatureCache {
    pub fn new(
        run: &Run,
        scene: &Scene,
        tiles: &BTreeSet<MeshCell>,
        tile_pixels: usize,
        trunk: &Trunk,
    ) -> Result<Self> {
        let tiles: Vec<_> = tiles.iter().copied().collect();
        let (mut valid_tiles, mut feature_batches) = (Vec::new(), Vec::new());
        for batch in tiles.chunks(TRUNK_BATCH_PIXELS.div_ceil(tile_pixels * tile_pixels)) {
            let (tiles, images): (Vec<_>, Vec<_>) = read_tile_images(scene, batch, tile_pixels)?.into_iter().unzip();
            if !images.is_empty() {
                valid_tiles.extend(tiles);
                feature_batches.push(trunk.forward(stack_images(&images, &run.device)));
            }
        }
        ensure!(!valid_tiles.is_empty(), "the imagery covers none of the {} labelled tiles", tiles.len());
        Ok(Self { row_indices: valid_tiles.into_iter().zip(0..).collect(), features: Tensor::cat(feature_batches, 0) })
    }

    pub fn contains_tile(&self, tile: &MeshCell) -> bool {
        self.row_indices.contains_key(tile)
    }

    pub fn select_tiles(&self, tiles: &[MeshCell]) -> Tensor<4> {
        let indices = TensorData::new(tiles.iter().map(|tile| self.row_indices[tile]).collect(), [tiles.len()]);
        self.features.clone().select(0, Tensor::<1, Int>::from_data(indices, &self.features.device()))
    }

    pub fn compute_scores(&self, head: &ScoreHead) -> Result<TileScores> {
        Ok(self
            .map_features(|features| head.forward(features))?
            .into_iter()
            .map(|(tile, row)| (tile, row[0]))
            .collect())
    }

    /// Applies `forward` to the features in batches, and returns each tile's row of the output.
    pub fn map_features(&self, forward: impl Fn(Tensor<4>) -> Tensor<2>) -> Result<BTreeMap<MeshCell, Vec<f64>>> {
        let mut rows = Vec::new();
        for batch in self.features.clone().split(HEAD_BATCH_SIZE, 0) {
            let output = forward(batch);
            let [_, column_count] = output.dims();
            rows.extend(output.try_into_vec_as::<f64>()?.chunks(column_count).map(<[f64]>::to_vec));
        }
        Ok(self.row_indices.keys().copied().zip(rows).collect())
    }
}
