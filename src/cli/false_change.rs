//! `skycensus false-change`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::Deserialize;
use tracing::info;

use crate::atomic_file::write_file_atomically;
use crate::census::Census;
use crate::config::FileSource;
use crate::estimate::Estimator;
use crate::evaluate::change::{self, StudyRegion};
use crate::evaluate::compare_with_labels;
use crate::evaluate::labels::{self, Split};
use crate::imagery::{Source, SourceSpec, SourcesByYear};
use crate::model::{Bundle, DatasetMetrics, Device, MANIFEST_FILE, Manifest, Model, Runtime};

/// Small, because each block is read only once.
const CACHE_BYTES: u64 = 32 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// The bundle directory. The result is written to its manifest
    #[arg(value_name = "BUNDLE")]
    bundle_directory: PathBuf,
    /// A TOML file that lists regions, each with its areas and two or more scenes
    #[arg(value_name = "PLACES")]
    study_path: PathBuf,
    /// The base directory of the paths in that file [default: the file's directory]
    #[arg(value_name = "DATA")]
    data_directory: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StudySpec {
    #[serde(rename = "places")]
    regions: Vec<RegionSpec>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RegionSpec {
    name: String,
    /// A labels file. Only its geometries and splits are used.
    areas: PathBuf,
    /// Keyed by scene name, then by layer name.
    scenes: BTreeMap<String, BTreeMap<String, SourceSpec>>,
}

pub fn calibrate_false_change(arguments: Arguments) -> anyhow::Result<()> {
    let Arguments { bundle_directory, study_path, data_directory } = arguments;
    let manifest_path = bundle_directory.join(MANIFEST_FILE);
    let mut manifest = Manifest::parse(&FileSource::Disk.read_text(&manifest_path)?)
        .with_context(|| bundle_directory.display().to_string())?;
    let study: StudySpec =
        toml::from_str(&FileSource::Disk.read_text(&study_path)?).with_context(|| study_path.display().to_string())?;
    let data_directory = data_directory.as_deref().or(study_path.parent()).unwrap_or(&study_path);
    let (runtime, bundle_directory) = (Runtime::load(Device::Auto, None)?, std::path::absolute(&bundle_directory)?);
    let regions = (study.regions.into_iter())
        .map(|region| estimate_region(region, &bundle_directory, data_directory, &runtime))
        .collect::<anyhow::Result<Vec<_>>>()?;
    let false_change = change::measure_false_change(&regions)
        .context("no two scenes have 100 areas in common, so nothing was measured")?;

    print_report(&false_change.figures, false_change.calibration.shared.exp())?;
    manifest.false_change = Some(false_change);
    let json = serde_json::to_string_pretty(&manifest)? + "\n";
    write_file_atomically(&manifest_path, json.as_bytes())
        .with_context(|| format!("cannot write {}", manifest_path.display()))
}

/// Estimates the areas of `region` from each of its scenes.
fn estimate_region(
    region: RegionSpec,
    bundle_directory: &Path,
    data_directory: &Path,
    runtime: &Runtime,
) -> anyhow::Result<StudyRegion> {
    let RegionSpec { name, areas, scenes } = region;
    ensure!(scenes.len() > 1, "{name} needs at least two scenes, but has {}", scenes.len());
    let mut units = labels::coarsen_mesh_cells(labels::read_labels(&data_directory.join(areas))?, 8)?;
    // Training areas would understate the variation between scenes.
    units.retain(|unit| unit.split != Some(Split::Train));
    let mut scene_estimates = Vec::new();
    for (scene_name, layers) in scenes {
        info!("estimating {} areas of {name} from {scene_name}", units.len());
        let mut imagery = SourcesByYear::default();
        for (layer, spec) in &layers {
            imagery.add_source(layer, Source::open(&spec.resolve_relative_to(data_directory))?)?;
        }
        let model = Model::load(Bundle::open_by_name(bundle_directory)?, runtime)?;
        let estimator = Estimator::new(vec![model], imagery, Census::default(), runtime, CACHE_BYTES, None)?;
        scene_estimates.push((scene_name, compare_with_labels(&estimator, &units)?));
    }
    Ok(StudyRegion { name, units, scenes: scene_estimates })
}

/// Prints a Markdown table with a row per pair of scenes.
fn print_report(pair_metrics: &[DatasetMetrics], min_detectable_factor: f64) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    writeln!(stdout, "| Scenes | Areas | Ratio of totals | Median factor in an area | Falsely detected |")?;
    writeln!(stdout, "|---|---|---|---|---|")?;
    for DatasetMetrics { data: scene_names, values } in pair_metrics {
        let [area_count, ratio, factor, detection_rate] = change::METRIC_NAMES.map(|name| values[name]);
        writeln!(
            stdout,
            "| {scene_names} | {area_count} | {ratio:.2} | {factor:.2} | {:.0}% |",
            100.0 * detection_rate
        )?;
    }
    writeln!(
        stdout,
        "\nHowever large an area, imagery must show a change by a factor of {min_detectable_factor:.2} for it to be \
         detectable."
    )
}
