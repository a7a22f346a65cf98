//! Ridge regression, for the baseline on frozen ImageNet features.

/// `intercept + weights · x`
pub struct RidgeRegression {
    weights: Vec<f64>,
    intercept: f64,
}

impl RidgeRegression {
    /// Fits `targets`. `penalty` is relative to the summed variance of the features, and so is scale-invariant.
    pub fn new(rows: &[Vec<f64>], targets: &[f64], penalty: f64) -> Self {
        let (row_count, column_count) = (rows.len() as f64, rows.first().map_or(0, Vec::len));
        let column_means: Vec<f64> =
            (0..column_count).map(|i| rows.iter().map(|row| row[i]).sum::<f64>() / row_count).collect();
        let target_mean = targets.iter().sum::<f64>() / row_count;
        let columns: Vec<Vec<f64>> =
            (0..column_count).map(|i| rows.iter().map(|row| row[i] - column_means[i]).collect()).collect();

        let mut normal_matrix: Vec<Vec<f64>> =
            columns.iter().map(|a| columns.iter().map(|b| compute_dot_product(a, b)).collect()).collect();
        let regularisation =
            (penalty * (0..column_count).map(|i| normal_matrix[i][i]).sum::<f64>()).max(f64::MIN_POSITIVE);
        for (i, row) in normal_matrix.iter_mut().enumerate() {
            row[i] += regularisation;
            row.push(compute_dot_product(&columns[i], targets));
        }
        let weights = solve_linear_system(normal_matrix);
        Self { intercept: target_mean - compute_dot_product(&weights, &column_means), weights }
    }

    pub fn predict_row(&self, row: &[f64]) -> f64 {
        self.intercept + compute_dot_product(&self.weights, row)
    }
}

fn compute_dot_product(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Gauss-Jordan elimination of an augmented matrix. A positive definite system needs no pivoting.
fn solve_linear_system(mut rows: Vec<Vec<f64>>) -> Vec<f64> {
    let size = rows.len();
    for i in 0..size {
        let pivot: Vec<_> = rows[i].iter().map(|value| value / rows[i][i]).collect();
        for row in &mut rows {
            let factor = row[i];
            row.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= factor * pivot);
        }
        rows[i] = pivot;
    }
    rows.iter().map(|row| row[size]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn negligible_penalty_recovers_linear_function() {
        let rows = [vec![0.0, 0.0], vec![1.0, 0.0], vec![1.0, 2.0], vec![3.0, 1.0]];
        let targets: Vec<_> = rows.iter().map(|row| 5.0 + 2.0 * row[0] - 3.0 * row[1]).collect();
        assert!((RidgeRegression::new(&rows, &targets, 1e-12).predict_row(&[10.0, 1.0]) - 22.0).abs() < 1e-6);
    }

    #[test]
    fn unit_penalty_halves_single_coefficient() {
        assert_eq!(RidgeRegression::new(&[vec![-1.0], vec![1.0]], &[0.0, 8.0], 1.0).predict_row(&[1.0]), 6.0);
    }
}
