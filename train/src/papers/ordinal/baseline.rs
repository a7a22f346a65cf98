//! The baseline on frozen ImageNet features. Like step 2, it is trained on district totals only.

use std::collections::BTreeMap;

use skycensus::geo::MeshCell;

use super::dataset::District;
use super::features::TileScores;
use super::ridge::RidgeRegression;

const L2_PENALTIES: [f64; 5] = [1e-4, 1e-3, 1e-2, 1e-1, 1.0];

/// Regresses each district's count per tile on the mean of its tiles' `embeddings`, and returns every tile's score.
/// Selects the L2 penalty that maximises `validation_metric`.
pub fn fit_ridge_baseline(
    embeddings: &BTreeMap<MeshCell, Vec<f64>>,
    districts: &[District],
    validation_metric: impl Fn(&TileScores) -> f64,
) -> TileScores {
    let compute_mean_embedding = |district: &District| {
        let rows: Vec<_> = district.tiles.iter().map(|tile| &embeddings[tile]).collect();
        (0..rows[0].len()).map(|i| rows.iter().map(|row| row[i]).sum::<f64>() / rows.len() as f64).collect()
    };
    let rows: Vec<Vec<f64>> = districts.iter().map(compute_mean_embedding).collect();
    let densities: Vec<_> = districts.iter().map(|district| district.total / district.tiles.len() as f64).collect();
    let candidates = L2_PENALTIES.into_iter().map(|penalty| {
        let model = RidgeRegression::new(&rows, &densities, penalty);
        let scores: TileScores =
            embeddings.iter().map(|(&tile, row)| (tile, model.predict_row(row).max(0.0))).collect();
        (validation_metric(&scores), scores)
    });
    candidates.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, scores)| scores).unwrap_or_default()
}
