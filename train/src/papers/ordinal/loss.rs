//! The three losses of Ahn et al.

use burn::tensor::activation::log_softmax;
use burn::tensor::{Int, Tensor, TensorData};

/// The scores that separate uninhabited from rural, and rural from urban.
pub const CLASS_THRESHOLDS: [f32; 2] = [10.0, 200.0];
/// The upper bound of the clamp on scores.
pub const MAX_SCORE: f32 = 400.0;
/// Keeps a ratio finite when every score in its denominator is 0.
const EPSILON: f32 = 1e-6;

/// Computes the mean cross-entropy of the ordinal logits. `labels` is `[tiles, 3]`: uninhabited, rural and urban.
pub fn compute_ordinal_loss(scores: Tensor<1>, labels: Tensor<2>) -> Tensor<1> {
    let scores = scores.clamp(0.0, MAX_SCORE);
    let [low_margin, high_margin] = CLASS_THRESHOLDS.map(|threshold| scores.clone() - threshold);
    let logits = vec![-low_margin.clone(), low_margin.min_pair(-high_margin.clone()), high_margin];
    -(log_softmax(Tensor::stack::<2>(logits, 1), 1) * labels).sum_dim(1).mean()
}

/// The rank-size rule that `L_intra` imposes on a district's largest parts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PowerLaw {
    /// The paper's `m`: the number of largest parts.
    pub top_count: usize,
    /// The paper's `a`: the part of rank `i` has a size in proportion to `i^(-1/a)`.
    pub exponent: f64,
}

impl PowerLaw {
    fn compute_shares(self) -> Vec<f32> {
        let sizes = (1..=self.top_count).map(|rank| (rank as f64).powf(-1.0 / self.exponent));
        let total: f64 = sizes.clone().sum();
        sizes.map(|size| (size / total) as f32).collect()
    }
}

/// Computes `L_intra` from the score sums of a district's parts. `part_sums` needs at least `law.top_count` values.
pub fn compute_intra_loss(part_sums: Tensor<1>, law: PowerLaw) -> Tensor<1> {
    let device = part_sums.device();
    let top_indices: Tensor<1, Int> = part_sums.clone().detach().argsort_descending(0).narrow(0, 0, law.top_count);
    let largest = part_sums.select(0, top_indices);
    let shares = largest.clone() / (largest.sum() + EPSILON);
    (shares - Tensor::from_data(TensorData::new(law.compute_shares(), [law.top_count]), &device)).square().sum()
}

/// Computes `L_inter` from the `score_sums` and census `totals` of districts in ascending order of total.
pub fn compute_inter_loss(score_sums: Tensor<1>, totals: &[f64]) -> Tensor<1> {
    let ratios: Vec<_> = totals.windows(2).map(|pair| (pair[0] / pair[1]) as f32).collect();
    let pair_count = ratios.len();
    let expected_ratios = Tensor::from_data(TensorData::new(ratios, [pair_count]), &score_sums.device());
    (expected_ratios - score_sums.clone().narrow(0, 0, pair_count) / (score_sums.narrow(0, 1, pair_count) + EPSILON))
        .square()
        .sum()
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;

    use super::*;

    fn to_tensor<const N: usize>(values: [f32; N]) -> Tensor<1> {
        Tensor::from_floats(values, &Device::flex())
    }

    #[track_caller]
    fn assert_near(loss: Tensor<1>, expected: f64) {
        let loss = loss.into_scalar::<f64>();
        assert!((loss - expected).abs() < 1e-5 * expected.max(1.0), "{loss}, expected {expected}");
    }

    #[test]
    fn ordinal_loss_matches_reference_values() {
        let compute_tile_loss =
            |score, label: [f32; 3]| compute_ordinal_loss(to_tensor([score]), to_tensor(label).unsqueeze());
        // Logits (0, 0, -190): the first two classes are equally probable.
        assert_near(compute_tile_loss(10.0, [0.4, 0.6, 0.0]), 2f64.ln());
        // Logits (-191, -1, 1): urban costs ln(1 + e^-2), and rural 2 more.
        assert_near(compute_tile_loss(201.0, [0.0, 0.25, 0.75]), 0.126_928 + 0.25 * 2.0);
        // Clamped to 400: logits (-390, -200, 200).
        assert_near(compute_tile_loss(900.0, [0.0, 1.0, 0.0]), 400.0);
        // Clamped to 0: logits (10, -10, -200).
        assert_near(compute_tile_loss(-50.0, [0.0, 1.0, 0.0]), 20.0);
        let rural_labels = to_tensor([0.0, 1.0, 0.0, 0.0, 1.0, 0.0]).reshape([2, 3]);
        assert_near(compute_ordinal_loss(to_tensor([900.0, -50.0]), rural_labels), 210.0);
    }

    #[test]
    fn intra_loss_matches_reference_values() {
        // The top three have shares (5, 3, 2) / 10, against (6, 3, 2) / 11: differences of (-5, 3, 2) / 110.
        assert_near(
            compute_intra_loss(to_tensor([2.0, 5.0, 1.0, 3.0]), PowerLaw { top_count: 3, exponent: 1.0 }),
            38.0 / 12_100.0,
        );
        // With a = 1/2 the top two should have 4/5 and 1/5; they have half each.
        assert_near(
            compute_intra_loss(to_tensor([7.0, 1.0, 7.0]), PowerLaw { top_count: 2, exponent: 0.5 }),
            2.0 * 0.3 * 0.3,
        );
        assert_near(compute_intra_loss(to_tensor([20.0, 60.0, 30.0]), PowerLaw { top_count: 3, exponent: 1.0 }), 0.0);
    }

    #[test]
    fn intra_gradient_moves_only_top_parts_towards_power_law() {
        let parts = to_tensor([6.0, 1.0, 7.0]).autodiff().require_grad();
        let gradients = compute_intra_loss(parts.clone(), PowerLaw { top_count: 2, exponent: 1.0 }).backward();
        let gradient = parts.grad(&gradients).unwrap().try_into_vec_as::<f32>().unwrap();
        assert!(gradient[0] > 0.0 && gradient[1] == 0.0 && gradient[2] < 0.0, "{gradient:?}");
    }

    #[test]
    fn inter_loss_matches_reference_values() {
        // (1/2 - 3/4)² + (4/5 - 4/8)²
        assert_near(compute_inter_loss(to_tensor([3.0, 4.0, 8.0]), &[100.0, 200.0, 250.0]), 0.0625 + 0.09);
        assert_near(compute_inter_loss(to_tensor([2.0, 4.0, 5.0]), &[100.0, 200.0, 250.0]), 0.0);
    }

    #[test]
    fn zero_scores_give_finite_losses() {
        assert_near(compute_inter_loss(to_tensor([0.0, 0.0]), &[1.0, 2.0]), 0.25);
        assert_near(compute_intra_loss(to_tensor([0.0, 0.0]), PowerLaw { top_count: 2, exponent: 1.0 }), 5.0 / 9.0);
    }
}
