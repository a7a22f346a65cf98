//! Measures false change: the difference between a model's estimates from two scenes of an unchanged region.

use std::collections::BTreeMap;

use super::calibrate::{self, MIN_FACTOR_VALIDATED, Z_95, compute_log_error, round_to_thousandths};
use super::labelled_area::{LabelCounts, LabelledArea, Split};
use super::metrics::{ComparedArea, compute_mean};
use crate::model::{Calibration, DatasetMetrics, EstimateSize, FalseChange};

/// The metrics that are reported for each pair of scenes.
pub const METRIC_NAMES: [&str; 4] = ["areas", "total_ratio", "median_factor", "falsely_detected"];

/// The areas of one region, and each scene's name with its estimates for those areas.
pub struct StudyRegion {
    pub name: String,
    pub units: Vec<LabelledArea>,
    pub scenes: Vec<(String, Vec<ComparedArea>)>,
}

impl StudyRegion {
    fn iter_scene_pairs(&self) -> impl Iterator<Item = [&(String, Vec<ComparedArea>); 2]> {
        (0..self.scenes.len())
            .flat_map(move |second| (0..second).map(move |first| [first, second].map(|index| &self.scenes[index])))
    }

    /// Returns the areas that both scenes cover and that are in `split` or in no split. The estimates of `second`
    /// replace the true counts.
    fn compare_scenes(
        &self,
        first: &[ComparedArea],
        second: &[ComparedArea],
        split: Split,
    ) -> (Vec<LabelledArea>, Vec<ComparedArea>) {
        let covered_units = self.units.iter().zip(first).zip(second).filter(|((unit, first), second)| {
            unit.split.is_none_or(|unit_split| unit_split == split) && first.is_scored() && second.is_scored()
        });
        let replace_truth = |((unit, first), second): ((&LabelledArea, &ComparedArea), &ComparedArea)| {
            let counts = LabelCounts { population: second.estimated.population, ..LabelCounts::default() };
            (LabelledArea { counts, ..unit.clone() }, ComparedArea { truth: counts, ..first.clone() })
        };
        covered_units.map(replace_truth).unzip()
    }
}

/// Fits a calibration on the `val` split and reports metrics on `test`. Returns `None` if there are too few areas.
pub fn measure_false_change(regions: &[StudyRegion]) -> Option<FalseChange> {
    let (mut samples, mut mean_squared_errors, mut max_error) = (Vec::new(), Vec::new(), MIN_FACTOR_VALIDATED.ln());
    for region in regions {
        let mut errors = Vec::new();
        for (first, second) in region.iter_scene_pairs().flat_map(|[(_, a), (_, b)]| [(a, b), (b, a)]) {
            let [(val_units, val_areas), (_, test_areas)] =
                [Split::Val, Split::Test].map(|split| region.compare_scenes(first, second, split));
            samples.push(calibrate::collect_samples(&val_units, &val_areas));
            let ratios = [val_areas, test_areas].map(|areas| compute_total_ratio(&areas));
            errors.extend(ratios.into_iter().filter(|ratio| ratio.is_normal()).map(f64::ln));
        }
        max_error = errors.iter().copied().fold(max_error, f64::max);
        if !errors.is_empty() {
            mean_squared_errors.push(compute_mean(errors.iter().map(|error| error * error)));
        }
    }
    if mean_squared_errors.is_empty() {
        return None;
    }
    // There are few scenes, so the scene-wide error uses both splits, weights regions equally whatever their number of
    // pairs, and is at least the largest observed error.
    let shared_error = (Z_95 * compute_mean(mean_squared_errors.into_iter()).sqrt()).max(max_error);
    let calibration = calibrate::fit_calibration(&samples, shared_error.exp())?;
    let pairs = regions.iter().flat_map(|region| region.iter_scene_pairs().map(move |pair| (region, pair)));
    let metrics = pairs.filter_map(|(region, [(first_name, first), (second_name, second)])| {
        let (units, areas) = region.compare_scenes(first, second, Split::Test);
        let data = format!("{}: {second_name} against {first_name}", region.name);
        (!units.is_empty()).then(|| DatasetMetrics { data, values: compute_pair_metrics(&units, &areas, &calibration) })
    });
    Some(FalseChange { calibration, figures: metrics.collect() })
}

fn compute_total_ratio(areas: &[ComparedArea]) -> f64 {
    let true_total: f64 = areas.iter().map(|area| area.truth.population).sum();
    true_total / areas.iter().map(|area| area.estimated.population).sum::<f64>().max(1.0)
}

fn compute_pair_metrics(
    units: &[LabelledArea],
    areas: &[ComparedArea],
    calibration: &Calibration,
) -> BTreeMap<String, f64> {
    let (mut absolute_errors, mut detection_count) = (Vec::new(), 0);
    for (unit, ComparedArea { estimated, truth, .. }) in units.iter().zip(areas) {
        let size = EstimateSize { population: estimated.population, km2: unit.area.km2() };
        let error = compute_log_error(size, truth.population);
        let [lower_margin, upper_margin] =
            calibration.compute_local_errors(size).map(|local_error| local_error.hypot(calibration.shared));
        detection_count += usize::from(!(-lower_margin..=upper_margin).contains(&error));
        absolute_errors.push(error.abs());
    }
    absolute_errors.sort_by(f64::total_cmp);
    let (area_count, median_factor) = (units.len() as f64, absolute_errors[absolute_errors.len() / 2].exp());
    let values = [area_count, compute_total_ratio(areas), median_factor, detection_count as f64 / area_count];
    METRIC_NAMES.into_iter().zip(values).map(|(name, value)| (name.to_owned(), round_to_thousandths(value))).collect()
}
