//! The correction of the prediction in zones that are not covered.

use super::zone::Zone;
use crate::model::{Calibration, EstimateSize};
use crate::raster::ZonalSums;

/// Returns the ratio of census to prediction in `covered_zones`, or 1 if they have no population.
///
/// That ratio mixes the error of the whole scene, which applies to other zones too, with these zones' own errors, which
/// do not. In the validated region, `validated_calibration` has measured both, and the log ratio is multiplied by the
/// scene's share of their variance. One atypical zone then cannot shift a model whose level is known to be right.
pub fn compute_correction(covered_zones: &[Zone], validated_calibration: Option<Calibration>) -> f64 {
    let sums: ZonalSums = covered_zones.iter().map(|zone| zone.sums).sum();
    let census_population: f64 = covered_zones.iter().map(|zone| zone.total.population * zone.sums.coverage()).sum();
    if census_population <= 0.0 || sums.population <= 1e-6 {
        return 1.0;
    }
    let ratio = census_population / sums.population;
    let Some(calibration) = validated_calibration.filter(|_| sums.is_validated()) else { return ratio };
    let compute_local_variance = |zone: &Zone| {
        let size = EstimateSize { population: zone.sums.population, km2: zone.sums.valid_km2 };
        let local_error = calibration.compute_local_errors(size)[usize::from(ratio > 1.0)];
        (local_error * zone.sums.population / sums.population).powi(2)
    };
    let (scene_variance, local_variance) =
        (calibration.shared.powi(2), covered_zones.iter().map(compute_local_variance).sum::<f64>());
    ratio.powf(scene_variance / (scene_variance + local_variance))
}
