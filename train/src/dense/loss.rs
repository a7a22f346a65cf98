//! The loss of the dense method. Counts are compared with zonal sums of cells, which is how estimates are served.

use burn::prelude::*;
use burn::tensor::IndexingUpdateOp;
use burn::tensor::activation::log_sigmoid;
use serde::Deserialize;

use super::batch::Targets;
use super::network::CellPredictions;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Loss {
    /// The Tweedie power of a count's variance. At 1 (Poisson), cities dominate the loss.
    pub variance_power: f32,
    /// An offset, in people: counts well below it all have the same weight.
    pub cushion: f32,
    /// The weight of the age shares, relative to the total.
    pub ages: f32,
    /// The weight of the squared log error of each age group in each of a crop's nine tiles.
    #[serde(default)]
    pub tiles: f32,
    /// The weight of the squared log ratio between the totals of a crop's two augmented views.
    pub consistency: f32,
    /// Like `consistency`, for each tile of the crop.
    #[serde(default)]
    pub local_consistency: f32,
}

/// Added to predicted counts, so that logarithms are finite in empty areas.
const COUNT_EPSILON: f32 = 1e-3;

impl Loss {
    /// Ramps the consistency weights up over the first 10% of the steps. An untrained network would otherwise satisfy
    /// them with a constant output.
    pub fn apply_warmup(self, completed_fraction: f64) -> Self {
        let ramp = (10.0 * completed_fraction as f32).min(1.0);
        Self { consistency: self.consistency * ramp, local_consistency: self.local_consistency * ramp, ..self }
    }

    pub fn views_per_crop(&self) -> usize {
        if self.consistency > 0.0 || self.local_consistency > 0.0 { 2 } else { 1 }
    }

    pub fn compute_total(&self, predictions: CellPredictions, targets: Targets) -> Tensor<1> {
        let consistency_loss = (self.views_per_crop() == 2).then(|| {
            let tile_sums = sum_by_tile(predictions.population.clone(), targets.tile_fractions.clone());
            compute_view_difference(tile_sums.clone().sum_dim(1)) * self.consistency
                + compute_view_difference(tile_sums) * self.local_consistency
        });
        let cloud_loss = predictions.cloud.map(|logits| {
            let cross_entropy = -log_sigmoid(logits.flatten::<1>(0, 3) * targets.cloud_signs.clone());
            (cross_entropy * targets.cloud_signs.clone().abs()).mean()
        });
        let age_sums = sum_by_label(predictions.population, &targets) + COUNT_EPSILON;
        let tile_loss = (self.tiles > 0.0).then(|| compute_tile_log_error(age_sums.clone(), &targets) * self.tiles);
        let count_loss = (self.compute_deviances(age_sums, predictions.jobs, &targets) * targets.label_weights).mean();
        [tile_loss, consistency_loss, cloud_loss].into_iter().flatten().fold(count_loss, |sum, term| sum + term)
    }

    /// Returns each label's deviance: Poisson for its count, and multinomial for its age shares.
    fn compute_deviances(&self, age_sums: Tensor<2>, jobs: Option<Tensor<4>>, targets: &Targets) -> Tensor<1> {
        let (count, age_shares) = (targets.counts.clone().unsqueeze_dim::<2>(1), targets.age_shares.clone());
        let population = age_sums.clone().sum_dim(1);
        let is_jobs = targets.is_jobs.clone().unsqueeze_dim::<2>(1);
        let predicted = jobs.map_or(population.clone(), |jobs| {
            (sum_by_label(jobs, targets) + COUNT_EPSILON) * is_jobs.clone() + population.clone() * (1.0 - is_jobs)
        });
        let compute_log_ratio = |target: Tensor<2>, predicted: Tensor<2>| (target + 1e-9).log() - predicted.log();
        let count_deviance =
            count.clone() * compute_log_ratio(count.clone(), predicted.clone()) - count.clone() + predicted.clone();
        let age_deviance =
            (age_shares.clone() * compute_log_ratio(age_shares, age_sums / population)).sum_dim(1) * count;
        // A weight derived from the prediction keeps the estimates unbiased; one derived from the label would not.
        let weight: Tensor<2> =
            ((predicted.detach() + self.cushion) / 500.0).powf_scalar(1.0 - self.variance_power) / 100.0;
        ((count_deviance + age_deviance * self.ages) * weight).flatten(0, 1)
    }
}

/// Returns the zonal sum of `cells` for each label, with the shape `[labels, channels]`.
fn sum_by_label(cells: Tensor<4>, targets: &Targets) -> Tensor<2> {
    let cells = cells.permute([0, 2, 3, 1]).flatten::<2>(0, 2);
    let overlaps = cells.select(0, targets.overlap_cells.clone()) * targets.overlap_fractions.clone().unsqueeze_dim(1);
    sum_by_index(overlaps, targets.overlap_labels.clone(), targets.counts.dims()[0])
}

/// Adds each row of `rows` to the row of the result that `indices` gives for it.
pub fn sum_by_index<const D: usize>(rows: Tensor<D>, indices: Tensor<1, Int>, group_count: usize) -> Tensor<D> {
    let mut shape = rows.dims();
    shape[0] = group_count;
    Tensor::zeros(shape, &rows.device()).select_assign(0, indices, rows, IndexingUpdateOp::Add)
}

/// The mean squared log error of each age group, summed over the labels of each tile.
fn compute_tile_log_error(age_sums: Tensor<2>, targets: &Targets) -> Tensor<1> {
    let [view_count, _, tiles_per_side, _] = targets.tile_fractions.dims();
    let tile_count = view_count * tiles_per_side * tiles_per_side;
    let age_counts = targets.age_shares.clone() * targets.counts.clone().unsqueeze_dim(1);
    let [predicted, expected] = [age_sums, age_counts].map(|counts| {
        (sum_by_index(counts, targets.label_tiles.clone(), 1 + tile_count).narrow(0, 1, tile_count) + 1.0).log()
    });
    let squared_errors = (predicted - expected).square().reshape([view_count as i32, -1]);
    (squared_errors * targets.view_weights.clone().unsqueeze_dim(1)).mean()
}

/// Returns the population of each tile, with the shape `[views, tiles]`.
fn sum_by_tile(population: Tensor<4>, tile_fractions: Tensor<4>) -> Tensor<2> {
    let (column_fractions, row_fractions) = (tile_fractions.clone().narrow(1, 0, 1), tile_fractions.narrow(1, 1, 1));
    row_fractions.matmul(population.sum_dim(1)).matmul(column_fractions.swap_dims(2, 3)).flatten(1, 3)
}

/// The mean squared log ratio between the `sums` of each crop's two views.
fn compute_view_difference(sums: Tensor<2>) -> Tensor<1> {
    let [view_count, sums_per_view] = sums.dims();
    // With a smaller offset, the network minimises this term by populating all empty land.
    let log_sums = (sums + 1000.0).log().reshape([view_count / 2, 2, sums_per_view]);
    (log_sums.clone().narrow(1, 0, 1) - log_sums.narrow(1, 1, 1)).square().mean()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each of the two `views` has two cells above an empty row. One label covers the first cell and half of the second.
    fn compute_loss(loss: Loss, views: [[[f32; 2]; 3]; 2], count: f32, age_shares: [f32; 3]) -> f32 {
        let device = &Device::flex();
        let targets = Targets {
            overlap_cells: Tensor::from_data([0, 1], device),
            overlap_labels: Tensor::from_data([0, 0], device),
            overlap_fractions: Tensor::from_data([1.0, 0.5], device),
            counts: Tensor::from_data([count], device),
            is_jobs: Tensor::zeros([1], device),
            age_shares: Tensor::from_data([age_shares], device),
            label_weights: Tensor::ones([1], device),
            label_tiles: Tensor::from_data([1], device),
            view_weights: Tensor::ones([2], device),
            cloud_signs: Tensor::zeros([8], device),
            // Four tiles: one for each of the two cells, and two that are empty.
            tile_fractions: Tensor::from_data([[[[1.0, 0.0], [0.0, 1.0]], [[1.0, 0.0], [0.0, 0.0]]]; 2], device),
        };
        let first_row = Tensor::<3>::from_data(views, device).unsqueeze_dim::<4>(2);
        let population = Tensor::cat(vec![first_row.clone(), first_row.zeros_like()], 2);
        loss.compute_total(CellPredictions { population, jobs: None, cloud: None }, targets).into_scalar()
    }

    const POISSON: Loss =
        Loss { variance_power: 1.0, cushion: 50.0, ages: 1.0, tiles: 0.0, consistency: 0.0, local_consistency: 0.0 };
    /// The label's zonal sums are 20, 60 and 20.
    const VIEW: [[f32; 2]; 3] = [[10.0, 20.0], [40.0, 40.0], [0.0, 40.0]];

    #[test]
    fn loss_terms_match_reference_values() {
        let assert_close =
            |actual: f32, expected: f32| assert!((actual - expected).abs() < 2e-4, "got {actual}, expected {expected}");
        assert_close(compute_loss(POISSON, [VIEW; 2], 100.0, [0.2, 0.6, 0.2]), 0.0);
        // (200 ln 2 - 200 + 100) / 100. Unknown ages contribute 0.
        assert_close(compute_loss(POISSON, [VIEW; 2], 200.0, [0.0; 3]), 0.3863);
        // The same, weighted by (150 / 500)^-1.
        assert_close(compute_loss(Loss { variance_power: 2.0, ..POISSON }, [VIEW; 2], 200.0, [0.0; 3]), 0.3863 / 0.3);
        // 0.4 ln 2 + 0.4 ln (2 / 3).
        assert_close(compute_loss(POISSON, [VIEW; 2], 100.0, [0.4, 0.4, 0.2]), 0.1151);
        // (ln² (21 / 41) + ln² (61 / 41)) / 24.
        let tile_loss = Loss { ages: 0.0, tiles: 1.0, ..POISSON };
        assert_close(compute_loss(tile_loss, [VIEW; 2], 100.0, [0.4, 0.4, 0.2]), 0.02523);
        // ln² ((150 + 1000) / 1000).
        let unequal_views = [VIEW, [[0.0; 2]; 3]];
        assert_close(compute_loss(Loss { consistency: 1.0, ..POISSON }, unequal_views, 100.0, [0.0; 3]), 0.0195);
        // (ln² (1050 / 1000) + ln² (1100 / 1000)) / 4.
        assert_close(compute_loss(Loss { local_consistency: 1.0, ..POISSON }, unequal_views, 100.0, [0.0; 3]), 0.00287);
    }
}
