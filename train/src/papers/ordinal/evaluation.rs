//! The paper's metrics: scores are rescaled to each held-out district's total, then compared with finer counts.

use skycensus::geo::MeshCell;

use super::dataset::{Dataset, TilePopulation, group_by_key, sum_population};
use super::features::TileScores;
use crate::labels::Split;
use crate::metrics::{AllocationMetrics, compute_allocation_metrics, compute_r2, rescale_scores};

/// The paper requires seven municipalities per district, but few 10 km squares intersect that many.
const MIN_MUNICIPALITY_COUNT: usize = 3;
const MIN_DISTRICT_POPULATION: f64 = 1000.0;

/// Evaluates population on 1 km tiles, with 10 km squares as districts.
pub fn compute_grid_metrics(dataset: &Dataset, split: Split, scores: &TileScores) -> AllocationMetrics {
    let districts: Vec<_> = dataset.iter_squares(split).map(|(_, tiles)| pair_with_scores(tiles, scores)).collect();
    compute_allocation_metrics(&districts)
}

/// Evaluates population on municipalities clipped to 10 km squares, with the squares as districts.
pub fn compute_municipality_metrics(dataset: &Dataset, split: Split, scores: &TileScores) -> AllocationMetrics {
    let sum_pairs = |tiles: &Vec<TilePopulation>| {
        pair_with_scores(tiles, scores).iter().fold((0.0, 0.0), |sum, pair| (sum.0 + pair.0, sum.1 + pair.1))
    };
    let rescale_district =
        |(_, tiles)| rescale_scores(&dataset.group_by_municipality(tiles).iter().map(sum_pairs).collect::<Vec<_>>());
    let districts: Vec<_> = dataset.iter_squares(split).map(rescale_district).collect();
    let eligible = districts.iter().filter(|pairs| pairs.len() >= MIN_MUNICIPALITY_COUNT && has_min_population(pairs));
    let district_r2s: Vec<_> = eligible.map(|pairs| compute_r2(pairs)).collect();
    AllocationMetrics {
        within_district_r2: district_r2s.iter().sum::<f64>() / district_r2s.len() as f64,
        overall_r2: compute_r2(&districts.concat()),
    }
}

/// Computes the mean within-district R² of jobs, on whole municipalities grouped by their `district` label.
pub fn compute_jobs_r2(dataset: &Dataset, split: Split, scores: &TileScores) -> f64 {
    let pairs = dataset
        .iter_municipalities(split)
        .map(|municipality| (&municipality.district, (sum_scores(&municipality.tiles, scores), municipality.jobs)));
    compute_allocation_metrics(&group_by_key(pairs).into_values().collect::<Vec<_>>()).within_district_r2
}

/// Returns (score, population) for each of `tiles`.
pub fn pair_with_scores(tiles: &[TilePopulation], scores: &TileScores) -> Vec<(f64, f64)> {
    tiles.iter().map(|(tile, population)| (scores[tile], *population)).collect()
}

pub fn sum_scores(tiles: &[MeshCell], scores: &TileScores) -> f64 {
    tiles.iter().map(|tile| scores[tile]).sum()
}

/// Returns whether the district of these (key, population) `units` is populous enough for a meaningful R².
pub fn has_min_population<T>(units: &[(T, f64)]) -> bool {
    sum_population(units) > MIN_DISTRICT_POPULATION
}
