//! Fits the population layer with the first paper's losses and the Poisson deviance of the totals.

use anyhow::{Result, ensure};
use burn::nn::conv::Conv2d;
use burn::optim::{AdamConfig, GradientsParams};
use burn::prelude::*;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use super::features::CellFeatures;
use super::totals::UnitTotal;
use crate::dense::loss::sum_by_index;
use crate::dense::network::predict_population;
use crate::papers::ordinal::loss::{PowerLaw, compute_inter_loss, compute_intra_loss};
use crate::progress::Progress;

const STEP_COUNT: usize = 300;
const LEARNING_RATE: f64 = 0.01;
/// `L_inter` compares units of adjacent rank. Over all units those are nearly equal, so a constant prediction would
/// score well. The units are therefore ranked within random groups of this size.
const RANKING_GROUP_SIZE: usize = 6;
const MAX_RANKING_GROUPS: usize = 16;
/// Added to both terms of a ratio, as a fraction of the mean total, so that nearly empty units do not dominate.
const RATIO_OFFSET_FRACTION: f64 = 0.2;
/// The penalty on the distance from the base weights. It is divided by the number of totals. A smaller value fits the
/// totals better, but degrades the distribution inside the units.
const L2_PENALTY: f32 = 2.0;
const INTER_WEIGHT: f32 = 0.1;
/// The deviance is needed because ratios alone are insensitive to an undercounted city.
const DEVIANCE_WEIGHT: f32 = 3.0;

/// `totals` must be sorted by ascending population.
pub fn fit_population_layer(
    base_layer: Conv2d,
    cells: &CellFeatures,
    totals: &[UnitTotal],
    power_law: Option<PowerLaw>,
) -> Result<Conv2d> {
    let device = Device::flex().autodiff();
    let (features, weights) = (cells.features.clone().autodiff(), cells.weights.clone().autodiff());
    let municipality_counts: Vec<usize> = totals.iter().map(|total| total.municipalities.len()).collect();
    let unit_indices: Vec<i64> =
        (0..).zip(&municipality_counts).flat_map(|(index, &count)| vec![index; count]).collect();
    let total_population: f64 = totals.iter().map(UnitTotal::population).sum();
    let ratio_offset = (RATIO_OFFSET_FRACTION * total_population / totals.len() as f64).max(1.0);

    let targets: Vec<f32> = totals.iter().map(|total| (total.population() + ratio_offset) as f32).collect();
    let targets = Tensor::<1>::from_data(&targets[..], &device);

    let (base_weight, mut layer) = (base_layer.weight.val().autodiff(), base_layer.train());
    let (mut optimiser, mut rng) = (AdamConfig::new().init(), StdRng::seed_from_u64(0));
    let mut ranks: Vec<usize> = (0..totals.len()).collect();
    let mut progress = Progress::new("adapting", 0, STEP_COUNT);
    for step in 0..STEP_COUNT {
        let population = predict_population(&layer, features.clone()) * weights.clone();
        let municipality_sums = sum_by_index(population, cells.municipality_indices.clone(), unit_indices.len());
        let unit_sums =
            sum_by_index(municipality_sums.clone(), Tensor::from_data(&unit_indices[..], &device), totals.len());
        let unit_sums = unit_sums.clone() / (unit_sums.sum() + 1e-6) * total_population + ratio_offset;

        ranks.shuffle(&mut rng);
        let compute_group_loss = |&(mut group): &[usize; RANKING_GROUP_SIZE]| {
            group.sort_unstable();
            let group_targets: Vec<f64> = group.iter().map(|&rank| totals[rank].population() + ratio_offset).collect();
            let indices: Vec<i64> = group.iter().map(|&rank| rank as i64).collect();
            compute_inter_loss(unit_sums.clone().select(0, Tensor::from_data(&indices[..], &device)), &group_targets)
        };
        let groups = ranks.as_chunks().0.iter().take(MAX_RANKING_GROUPS);
        let inter_loss = Tensor::cat(groups.map(compute_group_loss).collect(), 0).mean();
        let deviance = (targets.clone() * (targets.clone() / unit_sums).log()).sum() / total_population;
        let mut loss = inter_loss * INTER_WEIGHT + deviance * DEVIANCE_WEIGHT;
        if let Some(power_law) = power_law {
            let min_count = power_law.top_count;
            let intra_losses: Vec<_> = municipality_sums
                .split_with_sizes(municipality_counts.clone(), 0)
                .into_iter()
                .filter(|sums| sums.dims()[0] >= min_count)
                .map(|sums| compute_intra_loss(sums, power_law))
                .collect();
            ensure!(!intra_losses.is_empty(), "--power-law needs districts of at least {min_count} municipalities");
            loss = loss + Tensor::cat(intra_losses, 0).mean();
        }
        let penalty_weight = L2_PENALTY * RANKING_GROUP_SIZE as f32 / totals.len() as f32;
        let loss = loss + (layer.weight.val() - base_weight.clone()).square().sum() * penalty_weight;
        let gradients = GradientsParams::from_grads(loss.backward(), &layer);
        layer = optimiser.step(LEARNING_RATE * (1.0 - step as f64 / STEP_COUNT as f64), layer, gradients);
        progress.record_step(loss.try_into_scalar()?)?;
    }
    Ok(layer.valid())
}
