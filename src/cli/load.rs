//! Builds an estimator from the settings, and logs the inputs that it cannot use.

use std::path::PathBuf;

use anyhow::{Context, bail};
use tracing::{info, warn};

use crate::census::{Boundaries, Census, Totals, TotalsSpec};
use crate::config::{Config, FileSource, SourceFlags, SourceSettings};
use crate::estimate::{Estimator, check_extra_names};
use crate::imagery::{Sources, SourcesByYear};
use crate::model::{Bundle, Model, Runtime};
use crate::raster::CellStore;
use crate::text::split_path_fragment;

/// The inputs that the source flags name, for the trainer.
pub struct Inputs {
    /// The name or bundle directory of the first model.
    pub model_path: PathBuf,
    pub sources: Sources,
    pub census: Census,
}

impl SourceFlags {
    pub fn open_inputs(self) -> anyhow::Result<Inputs> {
        let config = self.load_config()?;
        log_demo_fallback(&config);
        let settings = config.sources;
        Ok(Inputs {
            model_path: settings.model[0].clone(),
            sources: open_imagery(&settings)?.select_sources(None)?,
            census: load_census(&settings)?,
        })
    }
}

pub fn load_estimator(config: &Config) -> anyhow::Result<Estimator> {
    log_demo_fallback(config);
    let bundles = config.sources.model.iter().map(|name| Bundle::open_by_name(name)).collect::<Result<Vec<_>, _>>()?;
    let (imagery, census) = (open_imagery(&config.sources)?, load_census(&config.sources)?);
    let default_sources = imagery.select_sources(None)?;

    let mut runtime = Runtime::load(config.runtime.device, config.runtime.threads)?;
    // Processes that share a store must run the same graph, whichever graph is faster on each machine.
    runtime.full_precision = config.runtime.full_precision.unwrap_or(config.runtime.store.is_some());
    let mut models = Vec::new();
    for bundle in bundles {
        let model = Model::load(bundle, &runtime)?;
        let manifest = model.manifest();
        info!(device = %model.device(), precision = ?model.precision(), threads = runtime.threads, "model {} {} is loaded", manifest.name, manifest.version);
        models.push(model);
    }
    let store = config.runtime.store.as_deref().map(CellStore::open).transpose()?;
    let estimator = Estimator::new(models, imagery, census, &runtime, config.runtime.cache_size.0, store)?;
    check_model_inputs(&estimator, &default_sources, config.sources.model.len())?;
    Ok(estimator)
}

pub fn log_demo_fallback(config: &Config) {
    match (config.sources.file_source, &config.path) {
        (FileSource::Disk, _) => {}
        (FileSource::EmbeddedDemo, None) => {
            info!("no source or model is configured, so the demo is loaded: Olinda, Brazil");
        }
        (FileSource::EmbeddedDemo, Some(path)) => {
            warn!("{} names no source and no model, so the demo is loaded: Olinda, Brazil", path.display());
        }
    }
}

/// Logs unused layers and upload-only models. Fails if no model can read `sources` although one has all its layers.
fn check_model_inputs(estimator: &Estimator, sources: &Sources, model_count: usize) -> anyhow::Result<()> {
    for layer in sources.keys().filter(|layer| !estimator.reads_layer(layer)) {
        warn!("no loaded model reads the layer {layer:?}, so its imagery is not used");
    }
    let upload_only_models: Vec<_> = estimator.list_upload_only_models().collect();
    let is_imagery_unused = upload_only_models.len() == model_count;
    for (manifest, error) in upload_only_models {
        let name = &manifest.name;
        if sources.is_empty() {
            info!("no imagery is configured, so model {name} serves only uploads");
        } else if is_imagery_unused && manifest.input.layers.iter().all(|layer| sources.contains_key(&layer.name)) {
            return Err(error.with_context(format_args!("model {name}")).into());
        } else {
            warn!("model {name} serves only uploads: {error}");
        }
    }
    Ok(())
}

pub fn open_imagery(settings: &SourceSettings) -> anyhow::Result<SourcesByYear> {
    let mut imagery = SourcesByYear::default();
    for (layer, spec) in settings.iter_imagery() {
        if spec.path.as_os_str().is_empty() {
            bail!("[imagery.{layer}] has no `path`; set it, or use --imagery {layer}=SOURCE");
        }
        let source = settings.file_source.open_imagery(spec).with_context(|| format!("layer {layer:?}"))?;
        imagery.add_source(layer, source)?;
    }
    Ok(imagery)
}

pub fn load_census(settings: &SourceSettings) -> anyhow::Result<Census> {
    let Some(boundaries_path) = &settings.municipalities else {
        if !settings.totals.is_empty() {
            bail!("--totals requires boundaries; give --municipalities too");
        }
        return Ok(Census::default());
    };
    let features = settings.file_source.read_features(boundaries_path, settings.encoding)?;
    let boundaries = Boundaries::new(features, &settings.municipality_fields)
        .with_context(|| boundaries_path.display().to_string())?;
    let mut totals = Totals::new(settings.extra_columns.clone());
    for spec in &settings.totals {
        let spec = TotalsSpec {
            encoding: spec.encoding.or(settings.encoding),
            thousands: spec.thousands.or(settings.thousands),
            columns: Some(spec.columns.as_ref().unwrap_or(&settings.totals_columns).clone()),
            ..spec.clone()
        };
        let bytes = settings.file_source.read_bytes(split_path_fragment(&spec.path).0)?;
        totals.add_table(&bytes, &spec).with_context(|| spec.path.display().to_string())?;
    }
    let mut census = Census::new(boundaries, totals)?;
    check_extra_names(&census)?;
    census.credit.clone_from(&settings.census_credit);
    census.format_warnings().iter().for_each(|warning| warn!("{warning}"));
    Ok(census)
}
