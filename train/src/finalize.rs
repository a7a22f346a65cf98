//! The last phase of every method: export the bundle, calibrate its intervals, compute its metrics, and commit it.

use std::path::Path;

use anyhow::Result;
use burn::module::Module;
use burn::tensor::Tensor;
use skycensus::evaluate::calibrate::{CalibrationSample, MIN_FACTOR_ELSEWHERE, MIN_FACTOR_VALIDATED};
use skycensus::imagery::Sources;
use skycensus::model::{Calibration, DatasetMetrics, Device, Manifest};

use crate::evaluate::Scorer;
use crate::export;
use crate::labels::LabelledArea;
use crate::reduce::{self, ReductionScene};
use crate::run::Run;

/// The imagery and labels of one scene.
pub struct EvaluationScene {
    pub sources: Sources,
    /// Whether the whole scene was excluded from training. If so, it calibrates `intervals.elsewhere` instead of
    /// `intervals.validated`.
    pub is_held_out: bool,
    /// The areas to calibrate intervals on. The model must not have been trained on their labels.
    pub calibration_areas: Vec<LabelledArea>,
    /// The name and areas of each dataset to compute metrics on. Empty datasets are skipped.
    pub datasets: Vec<(String, Vec<LabelledArea>)>,
}

impl EvaluationScene {
    pub fn collect_samples(&self, run: &Run, bundle_directory: &Path) -> Result<Vec<CalibrationSample>> {
        if self.calibration_areas.is_empty() {
            return Ok(Vec::new());
        }
        Scorer::new(bundle_directory, self.sources.clone())?.collect_samples(run, &self.calibration_areas)
    }

    pub fn compute_metrics(&self, run: &Run, bundle_directory: &Path) -> Result<Vec<DatasetMetrics>> {
        let scorer = Scorer::new(bundle_directory, self.sources.clone())?;
        let results = self.datasets.iter().map(|(name, areas)| scorer.evaluate_dataset(run, name.clone(), areas));
        results.filter_map(Result::transpose).collect()
    }
}

/// Measurements of earlier training stages, each on scenes that had not yet been trained on.
#[derive(Default)]
pub struct HeldOutResults {
    /// The samples of each scene, which calibrate `intervals.elsewhere`.
    pub samples: Vec<Vec<CalibrationSample>>,
    /// Listed in the manifest after the metrics of the final model.
    pub metrics: Vec<DatasetMetrics>,
}

/// The method-specific inputs of [`finalize_bundle`].
pub struct EvaluationPlan {
    pub scenes: Vec<EvaluationScene>,
    /// Fits a calibration to the samples of each scene, given the minimum interval factor.
    pub fit_calibration: fn(&[Vec<CalibrationSample>], f64) -> Option<Calibration>,
    pub held_out_results: HeldOutResults,
    /// The scenes to calibrate and evaluate an int8 graph on. If empty, no int8 graph is built.
    pub reduction_scenes: Vec<ReductionScene>,
}

/// Exports `module` as [`export::stage_bundle`] does, and returns `manifest` with the intervals and metrics of `plan`.
/// The bundle in the output directory is replaced only after every step has succeeded.
pub fn finalize_bundle<M: Module, const D: usize>(
    run: &Run,
    module: &M,
    forward: impl Fn(&M, Tensor<4>) -> Tensor<D>,
    mut manifest: Manifest,
    sample: &[f32],
    plan: EvaluationPlan,
) -> Result<Manifest> {
    let EvaluationPlan { scenes, fit_calibration, held_out_results, reduction_scenes } = plan;
    let bundle = export::stage_bundle(run, module, forward, &manifest, sample)?;

    let (mut validated_samples, mut held_out_samples) = (Vec::new(), held_out_results.samples);
    for scene in &scenes {
        let samples = if scene.is_held_out { &mut held_out_samples } else { &mut validated_samples };
        samples.push(scene.collect_samples(run, bundle.path())?);
    }
    let intervals = &mut manifest.intervals;
    intervals.validated = fit_calibration(&validated_samples, MIN_FACTOR_VALIDATED).or(intervals.validated);
    intervals.elsewhere = fit_calibration(&held_out_samples, MIN_FACTOR_ELSEWHERE).or(intervals.elsewhere);
    // The metrics include interval coverage, so they need the calibrated manifest.
    export::save_manifest(bundle.path(), &manifest)?;

    for scene in &scenes {
        manifest.figures.extend(scene.compute_metrics(run, bundle.path())?);
    }
    manifest.figures.extend(held_out_results.metrics);
    export::save_manifest(bundle.path(), &manifest)?;

    if !reduction_scenes.is_empty() {
        reduce::add_reduced_graphs(bundle.path(), &reduction_scenes, Device::Cpu)?;
    }
    bundle.commit_files()?;
    Ok(manifest)
}
