//! The examples: mesh-aligned squares, and shifted squares that lie entirely in the training split.

use anyhow::{Context, Result};
use burn::tensor::Tensor;
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use skycensus::geo::MeshSquare;
use skycensus::imagery::Scene;

use super::network::Network;
use crate::labels::Split;
use crate::papers::census::{MeshCensus, subsample_items};
use crate::papers::preprocessing::{PlanarImage, stack_images};
use crate::run::Run;

const LOG_INTERVAL_SQUARES: usize = 50;

/// The frozen stages' output for one square, with its census counts.
pub struct Example {
    pub split: Split,
    pub features: Tensor<4>,
    pub age_counts: [f64; 3],
}

/// An [`Example`] whose imagery has not been read yet.
pub struct ExampleSpec {
    square: MeshSquare,
    quarter_turns: usize,
    pub split: Split,
    pub age_counts: [f64; 3],
}

/// Lists the aligned squares, and up to `shifted_count` shifted ones. Those overlap, so each is randomly rotated.
pub fn plan_examples(
    run: &Run,
    census: &MeshCensus,
    shifted_count: usize,
    rng: &mut StdRng,
) -> Result<Vec<ExampleSpec>> {
    let aligned = [Split::Train, Split::Val, Split::Test].into_iter().flat_map(|split| {
        subsample_items(run, census.list_squares(split)).into_iter().map(move |square| (square, 0, split))
    });
    let mut shifted = list_shifted_squares(census);
    shifted.shuffle(rng);
    shifted.truncate(run.limit_count(shifted_count));
    let shifted = shifted.into_iter().map(|square| (square, rng.random_range(0..4), Split::Train));
    let specs = aligned.chain(shifted).filter_map(|(square, quarter_turns, split)| {
        let age_counts = census.sum_counts(square)?.ages.context("the labels have no age group columns");
        Some(age_counts.map(|age_counts| ExampleSpec { square, quarter_turns, split, age_counts }))
    });
    specs.collect()
}

/// Lists every unaligned square that overlaps only training squares: no held-out square, and no unlabelled one.
fn list_shifted_squares(census: &MeshCensus) -> Vec<MeshSquare> {
    let iter_shifts =
        |square: MeshSquare| square.iter_cells().skip(1).map(move |corner| MeshSquare { corner, ..square });
    let is_in_training_split = |square: &MeshSquare| {
        square.iter_cells().all(|tile| census.splits.get(&tile.to_square(square.side)) == Some(&Split::Train))
    };
    census.list_squares(Split::Train).into_iter().flat_map(iter_shifts).filter(is_in_training_split).collect()
}

/// Runs the frozen stages on each of `specs` that has imagery.
pub fn load_examples(
    run: &Run,
    specs: &[ExampleSpec],
    scene: &Scene,
    side_pixels: usize,
    network: &Network,
) -> Result<Vec<Example>> {
    let mut examples = Vec::new();
    for (&ExampleSpec { square, quarter_turns, split, age_counts }, completed_count) in specs.iter().zip(1usize..) {
        if let Some(image) = PlanarImage::read_square(scene, square, side_pixels)? {
            let features = network.forward_frozen(stack_images(&[image.rotate_clockwise(quarter_turns)], &run.device));
            examples.push(Example { split, features, age_counts });
        }
        if completed_count.is_multiple_of(LOG_INTERVAL_SQUARES) {
            tracing::info!("frozen stages: square {completed_count} of {}", specs.len());
        }
    }
    Ok(examples)
}

#[cfg(test)]
mod tests {
    use skycensus::geo::MeshCell;

    use super::*;

    #[test]
    fn shifted_squares_overlap_only_training_squares() {
        // South row: train, train, unlabelled, train. North row: train, test.
        let splits = [
            (0, 0, Split::Train),
            (0, 10, Split::Train),
            (0, 30, Split::Train),
            (10, 0, Split::Train),
            (10, 10, Split::Test),
        ];
        let splits = splits.map(|(row, column, split)| (MeshCell { row, column }.to_square(10), split)).into();
        let census = MeshCensus { tiles: Default::default(), splits, bounds: MeshCell { row: 0, column: 0 }.bounds() };
        let corners: Vec<_> =
            list_shifted_squares(&census).iter().map(|square| (square.corner.row, square.corner.column)).collect();
        assert_eq!(corners, (1..10).map(|column| (0, column)).chain((1..10).map(|row| (row, 0))).collect::<Vec<_>>());
    }
}
