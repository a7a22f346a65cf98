//! The labels and loss of Sato's paper.

use burn::tensor::Tensor;

/// Returns the training label for `count`, which is clamped to at least 1 because log10(0) is undefined.
pub fn to_log_count(count: f64) -> f32 {
    count.max(1.0).log10() as f32
}

/// Computes the root mean squared error over all squares and age groups.
pub fn compute_rmse(predictions: Tensor<2>, labels: Tensor<2>) -> Tensor<1> {
    // The square root is not differentiable at 0, which a batch of empty squares can reach exactly.
    ((predictions - labels).square().mean() + 1e-12).sqrt()
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;

    use super::*;

    #[test]
    fn log_counts_are_clamped_at_zero() {
        assert_eq!([0.0, 0.5, 1.0, 1000.0].map(to_log_count), [0.0, 0.0, 0.0, 3.0]);
    }

    #[test]
    fn rmse_matches_reference_value() {
        let to_tensor = |values: [[f32; 3]; 2]| Tensor::from_floats(values, &Device::flex());
        // Errors of 1, 0, 2, 3, 1 and 3: their squares add up to 24, so the mean is 4.
        let loss =
            compute_rmse(to_tensor([[2.0, 2.0, 1.0], [3.0, 4.0, 0.0]]), to_tensor([[1.0, 2.0, 3.0], [0.0, 5.0, 3.0]]));
        assert!((loss.into_scalar::<f32>() - 2.0).abs() < 1e-6);
    }

    #[test]
    fn zero_error_has_finite_gradient() {
        let predictions = Tensor::<2>::zeros([2, 3], &Device::flex().autodiff()).require_grad();
        let gradients = compute_rmse(predictions.clone(), predictions.zeros_like()).backward();
        assert_eq!(predictions.grad(&gradients).unwrap().sum().into_scalar::<f32>(), 0.0);
    }
}
