//! Step 2: distributional adjustment, trained on one total per district.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, ensure};
use burn::module::Module;
use burn::tensor::{Tensor, TensorData};
use rand::rngs::StdRng;

use super::dataset::District;
use super::features::{FeatureCache, TileScores};
use super::loss::{self, CLASS_THRESHOLDS, PowerLaw};
use super::network::ScoreHead;
use crate::papers::training_loop::{Objective, Schedule, TrainedModel, fit_model};
use crate::run::Run;

/// The enabled terms of the loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LossTerms {
    pub intra: Option<PowerLaw>,
    pub inter: bool,
}

impl LossTerms {
    /// Returns the suffix of the checkpoint directory's name.
    pub fn to_stage_suffix(self) -> String {
        let intra = self.intra.map(|law| format!("intra-{}", law.exponent));
        intra.into_iter().chain(self.inter.then(|| "inter".to_owned())).collect::<Vec<_>>().join("-")
    }
}

impl fmt::Display for LossTerms {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let inter = if self.inter { " + L_inter" } else { "" };
        match self.intra {
            Some(law) => write!(formatter, "f0 + L_intra{inter}, a = {:.3}", law.exponent),
            None => write!(formatter, "f0{inter}"),
        }
    }
}

/// The training districts of step 2, in ascending order of total.
pub struct RankedDistricts(Vec<DistrictExample>);

struct DistrictExample {
    total: f64,
    /// The frozen trunk's output for each tile.
    features: Tensor<4>,
    /// `[parts, tiles]`: 1 where the tile lies in the part, and 0 elsewhere.
    part_membership: Tensor<2>,
}

impl RankedDistricts {
    /// Drops the tiles that `f0_scores` classify as uninhabited, and then the districts with fewer than
    /// `min_part_count` parts. A part is a square of `part_side` tiles.
    pub fn new(
        districts: &[District],
        feature_cache: &FeatureCache,
        f0_scores: &TileScores,
        part_side: i32,
        min_part_count: usize,
    ) -> Result<Self> {
        let build_example = |district: &District| {
            let tiles: Vec<_> = district
                .tiles
                .iter()
                .copied()
                .filter(|tile| f0_scores[tile] >= f64::from(CLASS_THRESHOLDS[0]))
                .collect();
            let mut part_masks = BTreeMap::new();
            for (index, tile) in tiles.iter().enumerate() {
                part_masks.entry(tile.to_square(part_side)).or_insert_with(|| vec![0.0f32; tiles.len()])[index] = 1.0;
            }
            (district.total > 0.0 && part_masks.len() >= min_part_count).then(|| {
                let (shape, features) = ([part_masks.len(), tiles.len()], feature_cache.select_tiles(&tiles));
                let masks = TensorData::new(part_masks.into_values().flatten().collect(), shape);
                let part_membership = Tensor::from_data(masks, &features.device());
                DistrictExample { total: district.total, features, part_membership }
            })
        };
        let mut examples: Vec<_> = districts.iter().filter_map(build_example).collect();
        ensure!(
            examples.len() > 1,
            "step 2 needs two training districts with {min_part_count} inhabited parts, but has {}; lower `top` or \
             `part_tiles`",
            examples.len()
        );
        examples.sort_by(|a, b| a.total.total_cmp(&b.total));
        Ok(Self(examples))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

pub fn train_head(
    run: &Run,
    stage: &str,
    schedule: &Schedule,
    seed: u64,
    f0_head: &ScoreHead,
    districts: &RankedDistricts,
    terms: LossTerms,
) -> Result<TrainedModel<ScoreHead>> {
    let head = f0_head.valid().with_fixed_statistics();
    fit_model(run, stage, schedule, seed, head, &AdjustmentObjective { districts: &districts.0, terms })
}

struct AdjustmentObjective<'a> {
    districts: &'a [DistrictExample],
    terms: LossTerms,
}

impl AdjustmentObjective<'_> {
    /// Computes the loss of the district at `rank`. `L_inter` compares it with the districts of adjacent rank.
    fn compute_district_loss(&self, head: &ScoreHead, rank: usize) -> Tensor<1> {
        let radius = usize::from(self.terms.inter);
        let first_rank = rank.saturating_sub(radius);
        let group = &self.districts[first_rank..self.districts.len().min(rank + radius + 1)];
        let features = Tensor::cat(group.iter().map(|district| district.features.clone()).collect(), 0);
        let tile_counts = group.iter().map(|district| district.features.dims()[0]).collect();
        let scores = head.forward(features.autodiff()).split_with_sizes(tile_counts, 0);

        let intra_loss = self.terms.intra.map(|law| {
            let part_membership = self.districts[rank].part_membership.clone().autodiff();
            loss::compute_intra_loss(part_membership.matmul(scores[rank - first_rank].clone()).squeeze_dim(1), law)
        });
        let inter_loss = self.terms.inter.then(|| {
            let score_sums = Tensor::cat(scores.into_iter().map(Tensor::sum).collect(), 0);
            loss::compute_inter_loss(score_sums, &group.iter().map(|district| district.total).collect::<Vec<_>>())
        });
        Tensor::cat(intra_loss.into_iter().chain(inter_loss).collect(), 0).sum()
    }
}

impl Objective<ScoreHead> for AdjustmentObjective<'_> {
    fn example_count(&self) -> usize {
        self.districts.len()
    }

    fn compute_loss(&self, head: &ScoreHead, ranks: &[usize], _: &mut StdRng) -> Tensor<1> {
        Tensor::cat(ranks.iter().map(|&rank| self.compute_district_loss(head, rank)).collect(), 0).mean()
    }
}
