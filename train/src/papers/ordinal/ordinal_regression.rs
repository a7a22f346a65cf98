//! Step 1: trains the initial scoring function `f0` by ordinal regression on a few tiles with soft labels.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use burn::module::Module;
use burn::tensor::{Device, Tensor, TensorData};
use rand::RngExt;
use rand::rngs::StdRng;
use serde::Deserialize;
use skycensus::geo::{MeshCell, parse_mesh_code};

use super::loss::compute_ordinal_loss;
use super::network::{ScoreHead, Trunk};
use crate::papers::preprocessing::{PlanarImage, stack_images};
use crate::papers::training_loop::{Objective, Schedule, TrainedModel, fit_model};
use crate::run::Run;

const GREYSCALE_PROBABILITY: f64 = 0.1;

/// The probabilities that a tile is uninhabited, rural and urban.
pub type SoftLabel = [f32; 3];

/// Reads a CSV of `mesh,uninhabited,rural,urban`. The three values may be vote counts or fractions.
pub fn read_soft_labels(path: &Path) -> Result<BTreeMap<MeshCell, SoftLabel>> {
    #[derive(Deserialize)]
    struct Row {
        mesh: String,
        uninhabited: f32,
        rural: f32,
        urban: f32,
    }
    let parse_row = |row: csv::Result<Row>| {
        let Row { mesh, uninhabited, rural, urban } = row?;
        ensure!(mesh.len() == 8, "`mesh` {mesh} is not the 8-digit code of a 1 km tile");
        let (votes, vote_sum) = ([uninhabited, rural, urban], uninhabited + rural + urban);
        let is_valid = vote_sum.is_normal() && votes.iter().all(|&vote| vote >= 0.0);
        ensure!(is_valid, "tile {mesh} has the votes {votes:?}; at least one must be above 0, and none below 0");
        Ok((MeshCell::from_box_centre(&parse_mesh_code(&mesh)?), votes.map(|vote| vote / vote_sum)))
    };
    let parse_file = || csv::Reader::from_path(path)?.into_deserialize().map(parse_row).collect::<Result<_>>();
    parse_file().with_context(|| format!("cannot read the tile labels in {}", path.display()))
}

pub fn train_f0(
    run: &Run,
    schedule: &Schedule,
    seed: u64,
    (trunk, head): (Trunk, ScoreHead),
    examples: &[(PlanarImage, SoftLabel)],
) -> Result<TrainedModel<(Trunk, ScoreHead)>> {
    ensure!(
        examples.len() > 1,
        "step 1 needs two labelled tiles that have imagery and are in the training split, but has {}",
        examples.len()
    );
    // The head is centred in training mode, with batch statistics, because the first steps run in that mode.
    let stride = examples.len().div_ceil(schedule.batch_size.get().max(2));
    let sample_images: Vec<_> = examples.iter().step_by(stride).map(|(image, _)| image.clone()).collect();
    let sample_batch = stack_images(&sample_images, &run.device).autodiff();
    let embeddings = head.valid().train().compute_embeddings(trunk.valid().train().forward(sample_batch));
    let head = head.with_centred_scores(embeddings.sum_dim(1).mean().into_scalar());
    let objective = OrdinalObjective { examples, device: run.device.clone().autodiff() };
    fit_model(run, "step-1", schedule, seed, (trunk, head), &objective)
}

struct OrdinalObjective<'a> {
    examples: &'a [(PlanarImage, SoftLabel)],
    device: Device,
}

impl Objective<(Trunk, ScoreHead)> for OrdinalObjective<'_> {
    fn example_count(&self) -> usize {
        self.examples.len()
    }

    fn compute_loss(&self, (trunk, head): &(Trunk, ScoreHead), indices: &[usize], rng: &mut StdRng) -> Tensor<1> {
        let augment_image = |&index: &usize| {
            let image = self.examples[index].0.clone().rotate_clockwise(rng.random_range(0..4));
            if rng.random_bool(GREYSCALE_PROBABILITY) { image.into_greyscale() } else { image }
        };
        let images = stack_images(&indices.iter().map(augment_image).collect::<Vec<_>>(), &self.device);
        let labels = indices.iter().flat_map(|&index| self.examples[index].1).collect();
        let labels = Tensor::from_data(TensorData::new(labels, [indices.len(), 3]), &self.device);
        compute_ordinal_loss(head.forward(trunk.forward(images)).squeeze_dim(1), labels)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_row(row: &str) -> Result<BTreeMap<MeshCell, SoftLabel>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("mesh,uninhabited,rural,urban\n{row}\n")).unwrap();
        read_soft_labels(file.path())
    }

    #[test]
    fn votes_are_normalised_to_probabilities() {
        let tile = MeshCell::from_box_centre(&parse_mesh_code("53394611").unwrap());
        assert_eq!(read_row("53394611,0,1,3").unwrap(), [(tile, [0.0, 0.25, 0.75])].into());
    }

    #[test]
    fn invalid_rows_are_rejected() {
        for row in ["53394611,0,0,0", "53394611,-1,2,0", "53394611,NaN,1,0", "533946,0,1,0", "53394611,0,1"] {
            assert!(read_row(row).is_err(), "{row}");
        }
    }
}
