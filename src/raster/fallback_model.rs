//! Ages and jobs for a model that does not predict them, from a fallback model's ratios to population.

use super::zonal_sums::ZonalSums;
use crate::model::PredictedCell;

/// Sets the ages of `cells` from the fallback model's sums over each. Returns whether that model has any in the block.
pub fn apply_age_shares(cells: &mut [PredictedCell], fallback_sums: &[ZonalSums], people_per_score: f64) -> bool {
    apply_ratios(
        cells,
        fallback_sums,
        |sums| sums.with_ages.population,
        |cell, sums| {
            let population = f64::from(cell.score) * people_per_score;
            cell.ages = sums.ages.map(|count| (population * count / sums.with_ages.population) as f32);
        },
    )
}

/// Sets the jobs of `cells` from the fallback model's sums over each. Returns whether that model has any in the block.
pub fn apply_job_ratios(cells: &mut [PredictedCell], fallback_sums: &[ZonalSums], people_per_score: f64) -> bool {
    apply_ratios(
        cells,
        fallback_sums,
        |sums| sums.with_jobs.population,
        |cell, sums| {
            let population = f64::from(cell.score) * people_per_score;
            cell.jobs = (population * sums.jobs / sums.with_jobs.population) as f32;
        },
    )
}

/// A cell where the fallback model predicts no population takes the ratios of the whole block.
fn apply_ratios(
    cells: &mut [PredictedCell],
    fallback_sums: &[ZonalSums],
    get_population: fn(&ZonalSums) -> f64,
    update_cell: impl Fn(&mut PredictedCell, &ZonalSums),
) -> bool {
    let has_population = |sums: &ZonalSums| get_population(sums) > 1e-6;
    let block_sums: ZonalSums = fallback_sums.iter().copied().sum();
    if !has_population(&block_sums) {
        return false;
    }
    for (cell, cell_sums) in cells.iter_mut().zip(fallback_sums) {
        update_cell(cell, if has_population(cell_sums) { cell_sums } else { &block_sums });
    }
    true
}
