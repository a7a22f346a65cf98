//! Evaluates an exported bundle through the service's estimator, with no census totals loaded.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use skycensus::census::Census;
use skycensus::estimate::Estimator;
use skycensus::evaluate::calibrate::{self, CalibrationSample};
use skycensus::evaluate::compare_with_labels;
use skycensus::imagery::{Source, SourceSpec, Sources};
use skycensus::model::{Bundle, DatasetMetrics, Device, Model, Runtime};

use crate::labels::LabelledArea;
use crate::metrics::{ComparedArea, compute_metrics};
use crate::run::Run;

const CACHE_BYTES: u64 = 512 << 20;

/// A recipe's imagery sources, keyed by layer name.
pub type ImagerySpecs = BTreeMap<String, SourceSpec>;

pub fn open_sources(run: &Run, imagery: &ImagerySpecs) -> Result<Sources> {
    let open_source = |spec: &SourceSpec| Source::open(&spec.resolve_relative_to(&run.data_directory));
    imagery.iter().map(|(layer, spec)| Ok((layer.clone(), Arc::new(open_source(spec)?)))).collect()
}

/// Runs one bundle on one scene.
pub struct Scorer {
    estimator: Estimator,
}

impl Scorer {
    pub fn new(bundle_directory: &Path, sources: Sources) -> Result<Self> {
        Self::from_bundle(Bundle::open_directory(bundle_directory)?, sources)
    }

    pub fn from_bundle(bundle: Bundle, sources: Sources) -> Result<Self> {
        Self::with_device(Device::Cpu, bundle, sources)
    }

    /// Always runs `bundle.graph`, never one of the bundle's reduced graphs.
    pub fn with_device(device: Device, bundle: Bundle, sources: Sources) -> Result<Self> {
        let runtime = Runtime::load(device, rayon::current_num_threads().try_into().ok())?;
        let model = Model::load(Bundle { directory: None, ..bundle }, &runtime)?;
        Ok(Self {
            estimator: Estimator::new(vec![model], sources.into(), Census::default(), &runtime, CACHE_BYTES, None)?,
        })
    }

    /// Returns the estimate and the labels of each of `areas`, in order.
    pub fn compare_areas(&self, areas: &[LabelledArea]) -> Result<Vec<ComparedArea>> {
        Ok(compare_with_labels(&self.estimator, areas)?)
    }

    /// Returns the samples for interval calibration. `--max-steps` limits the district count.
    pub fn collect_samples(&self, run: &Run, areas: &[LabelledArea]) -> Result<Vec<CalibrationSample>> {
        let areas = limit_districts(run, areas);
        Ok(calibrate::collect_samples(&areas, &self.compare_areas(&areas)?))
    }

    /// Logs and returns the metrics on `areas`, or `None` if `areas` is empty. `--max-steps` limits the district count.
    pub fn evaluate_dataset(
        &self,
        run: &Run,
        dataset_name: String,
        areas: &[LabelledArea],
    ) -> Result<Option<DatasetMetrics>> {
        let areas = limit_districts(run, areas);
        if areas.is_empty() {
            return Ok(None);
        }
        let mut values = compute_metrics(&self.compare_areas(&areas)?);
        // If each area is its own district, rescaling to district totals gives any model an R² of 1.
        if areas.iter().all(|area| !area.code.is_empty() && area.code == area.district) {
            values.remove("overall_r2");
        }
        values.values_mut().for_each(|value| *value = (*value * 1e3).round() / 1e3);
        let log_entries: Vec<String> = values.iter().map(|(name, value)| format!("{name} {value}")).collect();
        tracing::info!("{dataset_name}: {}", log_entries.join(", "));
        Ok(Some(DatasetMetrics { data: dataset_name, values }))
    }
}

/// Returns the `areas` of the first `--max-steps` districts, in order of district code.
pub fn limit_districts(run: &Run, areas: &[LabelledArea]) -> Vec<LabelledArea> {
    let districts: BTreeSet<&String> = areas.iter().map(|area| &area.district).collect();
    let last_district = districts.iter().take(run.limit_count(districts.len())).next_back();
    areas.iter().filter(|area| Some(&&area.district) <= last_district).cloned().collect()
}
