//! Fits a model's intervals to its errors on held-out counts.

use std::collections::BTreeMap;

use super::labelled_area::LabelledArea;
use super::metrics::ComparedArea;
use crate::geo::compute_metres_per_degree;
use crate::model::{Calibration, EstimateSize};

/// The normal distribution's 95th percentile.
pub(super) const Z_95: f64 = 1.645;
/// A 5% quantile cannot be estimated from fewer samples than this.
const MIN_SAMPLE_COUNT: usize = 100;
/// Samples are also aggregated into squares with these sides, to measure how the error decreases with area.
const AGGREGATION_SIDES_KM: [f64; 4] = [2.0, 4.0, 8.0, 16.0];
/// The minimum population of an inhabited area.
const MIN_INHABITED_POPULATION: f64 = 50.0;

/// The minimum scene-wide error, as a factor. A few scenes of one region show how error varies by sensor and season,
/// but not by region, so the minimum is larger where the model has not been validated.
pub const MIN_FACTOR_VALIDATED: f64 = 1.15;
pub const MIN_FACTOR_ELSEWHERE: f64 = 3.0;

#[derive(Debug, Clone, Copy)]
pub struct CalibrationSample {
    /// Longitude and latitude.
    centre: (f64, f64),
    estimate: EstimateSize,
    truth: f64,
}

/// Returns a sample for each unit of one scene that has sufficient coverage.
pub fn collect_samples(units: &[LabelledArea], compared: &[ComparedArea]) -> Vec<CalibrationSample> {
    let build_sample = |(unit, compared): (&LabelledArea, &ComparedArea)| CalibrationSample {
        centre: unit.area.bounds().centre(),
        estimate: EstimateSize { population: compared.estimated.population, km2: unit.area.km2() },
        truth: unit.counts.population,
    };
    units.iter().zip(compared).filter(|(_, compared)| compared.is_scored()).map(build_sample).collect()
}

struct Residual {
    terms: [f64; 4],
    error: f64,
    weight: f64,
}

/// `scenes` holds the samples of each scene. Returns `None` if no scene has enough samples.
pub fn fit_calibration(scenes: &[Vec<CalibrationSample>], min_factor: f64) -> Option<Calibration> {
    fit_above_population(0.0, scenes, min_factor)
}

/// Like [`fit_calibration`], but excludes false positives: uninhabited areas that were estimated as inhabited. A model
/// misclassifies some factories, ports and bare hills, and an interval wide enough for those would be uninformative.
pub fn fit_inhabited_calibration(scenes: &[Vec<CalibrationSample>], min_factor: f64) -> Option<Calibration> {
    fit_above_population(MIN_INHABITED_POPULATION, scenes, min_factor)
}

fn fit_above_population(
    min_population: f64,
    scenes: &[Vec<CalibrationSample>],
    min_factor: f64,
) -> Option<Calibration> {
    let (mut residuals, mut scene_errors) = (Vec::new(), Vec::new());
    for samples in scenes {
        let sum_samples = |get_count: fn(&CalibrationSample) -> f64| samples.iter().map(get_count).sum::<f64>();
        let ratio = sum_samples(|sample| sample.truth) / sum_samples(|sample| sample.estimate.population);
        if samples.len() < MIN_SAMPLE_COUNT || !ratio.is_normal() {
            continue;
        }
        scene_errors.push(ratio.ln());
        for areas in std::iter::once(samples.clone())
            .chain(AGGREGATION_SIDES_KM.map(|side_km| aggregate_samples(samples, side_km)))
        {
            // Without this weight, the few large areas would have no influence on the fit.
            let weight = (areas.len() as f64).sqrt().recip();
            let included_areas = areas
                .iter()
                .filter(|area| area.truth >= min_population || area.estimate.population * ratio < min_population);
            residuals.extend(included_areas.map(|area| {
                let size = EstimateSize { population: area.estimate.population * ratio, ..area.estimate };
                Residual { terms: size.compute_terms(), error: compute_log_error(size, area.truth), weight }
            }));
        }
    }
    let rms_error = (scene_errors.iter().map(|error| error * error).sum::<f64>() / scene_errors.len() as f64).sqrt();
    (!scene_errors.is_empty()).then(|| Calibration {
        shared: round_to_thousandths((Z_95 * rms_error).max(min_factor.ln())),
        below: fit_tail_weights(&residuals, -1.0).map(round_to_thousandths),
        above: fit_tail_weights(&residuals, 1.0).map(round_to_thousandths),
    })
}

/// Returns the log ratio of `truth` to `estimate`, after adding the estimate's log offset to both.
pub(super) fn compute_log_error(estimate: EstimateSize, truth: f64) -> f64 {
    let offset = estimate.compute_log_offset();
    ((truth + offset) / (estimate.population + offset)).ln()
}

pub(super) fn round_to_thousandths(value: f64) -> f64 {
    (value * 1e3).round() / 1e3
}

fn aggregate_samples(samples: &[CalibrationSample], side_km: f64) -> Vec<CalibrationSample> {
    let (x_scale, y_scale) = compute_metres_per_degree(samples[0].centre.1);
    let mut squares = BTreeMap::new();
    for sample in samples {
        let square = [sample.centre.0 * x_scale, sample.centre.1 * y_scale]
            .map(|metres| (metres / 1e3 / side_km).floor() as i64);
        let sum = squares.entry(square).or_insert(CalibrationSample {
            estimate: EstimateSize::default(),
            truth: 0.0,
            ..*sample
        });
        sum.estimate.population += sample.estimate.population;
        sum.estimate.km2 += sample.estimate.km2;
        sum.truth += sample.truth;
    }
    squares.into_values().collect()
}

/// Quantile regression by compass search. Returns the weights of the width that 5% of the errors exceed, in the
/// direction of `sign`.
fn fit_tail_weights(residuals: &[Residual], sign: f64) -> [f64; 4] {
    // A monotonic transform preserves quantiles. This one limits the influence of the large log errors of empty areas.
    let compress_error = |error: f64| -(-error).exp_m1();
    let compute_loss = |weights: &[f64; 4]| -> f64 {
        let compute_pinball_loss = |residual: &Residual| {
            let excess = compress_error(residual.error * sign)
                - compress_error(Calibration::compute_width(weights, &residual.terms));
            residual.weight * (0.95 * excess).max(-0.05 * excess)
        };
        // A small L2 penalty determines the weights that the samples do not constrain.
        residuals.iter().map(compute_pinball_loss).sum::<f64>()
            + 1e-3 * weights.iter().map(|weight| weight * weight).sum::<f64>()
    };
    let (mut best_weights, mut step) = ([0.0; 4], 0.5);
    let mut best_loss = compute_loss(&best_weights);
    while step > 0.002 {
        let previous_loss = best_loss;
        for (index, delta) in (0..4).flat_map(|index| [(index, step), (index, -step)]) {
            let mut candidate_weights = best_weights;
            candidate_weights[index] += delta;
            let loss = compute_loss(&candidate_weights);
            if loss < best_loss {
                (best_weights, best_loss) = (candidate_weights, loss);
            }
        }
        step *= if best_loss < previous_loss { 1.0 } else { 0.5 };
    }
    best_weights
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns 1 km cells estimated at 1,000 people. The truth is `factor` times that, with noise of up to e^±0.5.
    fn build_scene(factor: f64) -> Vec<CalibrationSample> {
        let build_cell = |index: u32| {
            // Multiples of the golden ratio are uniformly distributed modulo 1.
            let noise = (f64::from(index) * 0.618_033_988_75).fract() - 0.5;
            let centre = (f64::from(index % 64) * 0.009, f64::from(index / 64) * 0.009);
            CalibrationSample {
                centre,
                estimate: EstimateSize { population: 1000.0, km2: 1.0 },
                truth: 1000.0 * factor * noise.exp(),
            }
        };
        (0..4096).map(build_cell).collect()
    }

    #[test]
    fn fit_recovers_known_quantiles() {
        let calibration = fit_calibration(&[build_scene(2.0), build_scene(0.5)], 1.1).unwrap();
        assert!((calibration.shared - Z_95 * 2_f64.ln()).abs() < 0.01, "{calibration:?}");
        // The tails lie at ±0.45, less ln(2 sinh 0.5) = 0.04 for the mean.
        let [below, above] = calibration.compute_local_errors(EstimateSize { population: 2084.0, km2: 1.0 });
        assert!((below - 0.49).abs() < 0.04 && (above - 0.41).abs() < 0.04, "{below} {above}");
        // The interval narrows as the area grows.
        assert!(calibration.compute_local_errors(EstimateSize { population: 208_400.0, km2: 100.0 })[1] < above / 3.0);
    }

    #[test]
    fn inhabited_fit_excludes_false_positives() {
        let mut samples = build_scene(1.0);
        samples.iter_mut().step_by(10).for_each(|sample| sample.truth = 0.0);
        let [unfiltered_error, inhabited_error] = [fit_calibration, fit_inhabited_calibration].map(|fit| {
            fit(&[samples.clone()], 1.1).unwrap().compute_local_errors(EstimateSize { population: 940.0, km2: 1.0 })[0]
        });
        assert!(unfiltered_error > 2.0 && inhabited_error < 0.7, "{unfiltered_error} {inhabited_error}");
    }

    #[test]
    fn too_few_samples_give_no_calibration() {
        assert_eq!(fit_calibration(&[build_scene(1.0)[..50].to_vec()], 1.1), None);
    }

    #[test]
    fn shared_error_is_at_least_min_factor() {
        assert!((fit_calibration(&[build_scene(0.96)], 3.0).unwrap().shared - 3_f64.ln()).abs() < 1e-3);
    }
}
