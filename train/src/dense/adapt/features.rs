//! Computes the output of the frozen layers for the cells of the units that have totals.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use burn::prelude::*;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use skycensus::geo::{Area, BlockId, BlockPiece, Grid};
use skycensus::imagery::Scene;
use skycensus::model::Manifest;

use super::totals::UnitTotal;
use crate::dense::network::{CELL_PIXELS, Network, predict_population};
use crate::progress::Progress;

/// Above about this count, cells are subsampled, so that memory and fitting time do not grow with the region.
const MAX_CELL_COUNT: f64 = 200_000.0;
const MIN_CELLS_PER_UNIT: f64 = 50.0;

pub struct CellFeatures {
    /// `[cells, features]`.
    pub features: Tensor<2>,
    /// The number of cells that each sampled cell represents.
    pub weights: Tensor<1>,
    /// Each cell's index into the concatenated [`UnitTotal::municipalities`] of all units.
    pub municipality_indices: Tensor<1, Int>,
    /// One input window, for verifying an exported graph.
    pub sample_window: Vec<f32>,
}

pub fn extract_cell_features(
    network: &Network,
    manifest: &Manifest,
    scene: &Scene,
    totals: &[UnitTotal],
) -> Result<CellFeatures> {
    let (grid, device) = (Grid::new(manifest.grid)?, Device::flex());
    let mut blocks = BTreeMap::<BlockId, Vec<(&UnitTotal, i64, BlockPiece)>>::new();
    let municipalities = totals.iter().flat_map(|total| total.municipalities.iter().map(move |area| (total, area)));
    for (municipality_index, (total, area)) in (0..).zip(municipalities) {
        for piece in grid.split_into_blocks(area) {
            blocks.entry(piece.block).or_default().push((total, municipality_index, piece));
        }
    }
    let cells_per_unit = (MAX_CELL_COUNT / totals.len() as f64).max(MIN_CELLS_PER_UNIT);
    let (side, cells_per_side) = (grid.window_pixels(), grid.cells_per_side());
    let halo_cells = manifest.grid.halo_pixels / CELL_PIXELS;
    let (mut sampled_features, mut weights, mut municipality_indices) = (Vec::new(), Vec::new(), Vec::new());
    let (mut rng, mut sample_window) = (StdRng::seed_from_u64(0), None);
    let mut progress = Progress::new("reading", 0, blocks.len());
    for (block, pieces) in blocks {
        progress.record_step(0.0)?;
        let Some(frame) = scene.read_window(&grid.get_block_window(block))? else { continue };
        let input_shape = [1, frame.channels.len() / side.pow(2), side, side];
        let pixels = Tensor::<1>::from_data(&frame.channels[..], &device).reshape(input_shape);
        let features = network.extract_features(pixels, false);
        let features = features.narrow(2, halo_cells, cells_per_side).narrow(3, halo_cells, cells_per_side);
        let features: Tensor<2> = features.flatten::<3>(2, 3).squeeze_dim::<2>(0).transpose();
        let population =
            predict_population(&network.clone_population_layer(), features.clone()).try_into_vec_as::<f32>()?;
        let (feature_count, features) = (features.dims()[1], features.try_into_vec_as::<f32>()?);
        let cell_km2 = Area::from(grid.get_block_bounds(block)).km2() / cells_per_side.pow(2) as f64;
        for (total, municipality_index, piece) in pieces {
            let unit_km2 = total.unit.area.km2();
            for (row, column, intersection) in grid.split_into_cells(piece) {
                let cell_index = row * cells_per_side + column;
                // Half of `cells_per_unit` is sampled in proportion to population, and half in proportion to area.
                let share = f64::from(population[cell_index]) / total.base_score.max(1.0) + cell_km2 / unit_km2;
                let probability = (cells_per_unit * share / 2.0).min(1.0);
                if rng.random_bool(probability) {
                    sampled_features.extend_from_slice(&features[cell_index * feature_count..][..feature_count]);
                    weights.push((intersection.km2() / cell_km2 / probability) as f32);
                    municipality_indices.push(municipality_index);
                }
            }
        }
        sample_window = Some(frame.channels);
    }
    let sample_window = sample_window.filter(|_| !weights.is_empty()).context("no unit lies on the imagery")?;
    let feature_shape = [weights.len(), sampled_features.len() / weights.len()];
    Ok(CellFeatures {
        features: Tensor::<1>::from_data(&sampled_features[..], &device).reshape(feature_shape),
        weights: Tensor::from_data(&weights[..], &device),
        municipality_indices: Tensor::from_data(&municipality_indices[..], &device),
        sample_window,
    })
}
