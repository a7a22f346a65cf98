//! `skycensus estimate`.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use tracing::warn;

use super::load::load_estimator;
use super::progress::run_with_progress_bar;
use crate::atomic_file::{write_file_atomically, write_to_stdout};
use crate::config::{Config, EstimateSettings, Flags, SourceFlags};
use crate::geo::read_vector_file;
use crate::limits::RequestContext;
use crate::output::{Format, OutputOptions};
use crate::plan::{AreaSelector, Parameters};
use crate::text::split_path_fragment;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    estimate: Flags<EstimateSettings>,
    #[command(flatten)]
    sources: SourceFlags,
}

pub fn run_estimate(arguments: Arguments) -> anyhow::Result<()> {
    let mut config = arguments.sources.load_config()?;
    arguments.estimate.apply_to(&mut config.estimate)?;
    let output_path = config.estimate.output.as_deref().filter(|path| path.as_os_str() != "-");
    if let Some(path) = output_path {
        check_output_path(path, &config)?;
    }
    let mut parameters = config.estimate.query.clone();
    let options = resolve_output_options(&mut parameters, output_path)?;
    let features = config.estimate.areas.as_ref().map(|path| read_vector_file(path, config.sources.encoding));
    let query = parameters.to_query(features.transpose()?.map(AreaSelector::Features), &RequestContext::default())?;

    let estimator = load_estimator(&config)?;
    let estimates = run_with_progress_bar(|context| estimator.estimate(query, context))?;
    if let Some(note) = estimates.unlocated_note() {
        warn!("{note}");
    }
    let mut bytes = options.encode_estimates(&estimates)?;
    bytes.extend((options.format == Format::GeoJson).then_some(b'\n'));
    match output_path {
        Some(path) => write_file_atomically(path, &bytes).with_context(|| format!("cannot write {}", path.display())),
        None => Ok(write_to_stdout(&bytes)?),
    }
}

/// Takes the format from `--format` or from the extension of `output_path`, which must not conflict.
fn resolve_output_options(parameters: &mut Parameters, output_path: Option<&Path>) -> anyhow::Result<OutputOptions> {
    let extension_format = output_path.and_then(Format::from_path);
    if let (Some(path), None, None) = (output_path, extension_format, &parameters.f) {
        bail!("{} must end in .geojson, .csv or .tif, unless --format is set", path.display());
    }
    let options = OutputOptions::from_parameters(parameters, extension_format.unwrap_or_default())?;
    if extension_format.is_some_and(|format| format != options.format) {
        bail!("--format and the extension of --output specify different formats; omit --format");
    }
    Ok(options)
}

/// Fails before any computation if the directory of `output_path` is missing, or if the file is also an input.
fn check_output_path(output_path: &Path, config: &Config) -> anyhow::Result<()> {
    if output_path.parent().is_some_and(|directory| !directory.as_os_str().is_empty() && !directory.is_dir()) {
        bail!("cannot write {}: its directory does not exist", output_path.display());
    }
    let mut input_paths = (config.estimate.areas.iter())
        .chain(&config.sources.municipalities)
        .chain(config.sources.iter_imagery().map(|(_, spec)| &spec.path))
        .chain(config.sources.totals.iter().map(|spec| &spec.path));
    if input_paths.any(|input_path| is_part_of_input(output_path, input_path)) {
        bail!("{} is also an input, and would be overwritten; choose another --output", output_path.display());
    }
    Ok(())
}

/// Whether reading `input_path`, which is a file, a glob or the directory of a mosaic, would read `output_path`.
fn is_part_of_input(output_path: &Path, input_path: &Path) -> bool {
    let canonicalize_path = |path: &Path| -> Option<PathBuf> { path.canonicalize().ok() };
    let canonical_output = canonicalize_path(output_path);
    let is_output = |path: &Path| canonical_output.is_some() && canonicalize_path(path) == canonical_output;
    let output_directory = Path::new(".").join(output_path).parent().and_then(canonicalize_path);
    let is_in_input_directory = (output_directory.zip(canonicalize_path(input_path)))
        .is_some_and(|(output_directory, input_directory)| output_directory.starts_with(input_directory));
    is_output(split_path_fragment(input_path).0)
        || glob::glob(&input_path.to_string_lossy()).into_iter().flatten().flatten().any(|path| is_output(&path))
        || (is_in_input_directory && Format::from_path(output_path) == Some(Format::GeoTiff))
}
