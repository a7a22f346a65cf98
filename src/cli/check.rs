//! `skycensus check`: reports how the sources were interpreted, without running a model.

use std::io::{self, Write};

use anyhow::{Context, bail};

use super::load::{load_census, log_demo_fallback, open_imagery};
use crate::census::Boundaries;
use crate::config::SourceFlags;
use crate::geo::{Area, LonLatBox, Window, compute_metres_per_degree};
use crate::imagery::{PixelStatus, Scene};
use crate::model::Bundle;

/// The number of points at which pixels are read.
const LOCAL_SAMPLE_COUNT: usize = 64;
/// Lower, because one sample of a remote source can read several scenes.
const REMOTE_SAMPLE_COUNT: usize = 4;

pub fn check_sources(flags: SourceFlags) -> anyhow::Result<()> {
    let config = flags.load_config()?;
    log_demo_fallback(&config);
    let settings = config.sources;
    let (imagery, mut stdout) = (open_imagery(&settings)?, io::stdout());
    for (layer, source) in imagery.iter_configured_sources() {
        let year = source.year().map_or("no year".to_owned(), |year| year.to_string());
        writeln!(stdout, "Layer {layer}: {} ({year})\n  extent: {}", source.name(), format_extent(source.footprint()))?;
        source.format_details().iter().try_for_each(|line| writeln!(stdout, "  {line}"))?;
    }
    let census = load_census(&settings)?;
    write!(stdout, "{}", census.format_report())?;

    let (sources, mut upload_only_count) = (imagery.select_sources(None)?, 0);
    for model_name in &settings.model {
        let manifest = Bundle::open_by_name(model_name)?.manifest;
        writeln!(stdout, "Model {} {}", manifest.name, manifest.version)?;
        match Scene::new(&manifest.input, &sources) {
            Ok(scene) => {
                scene.assumptions().iter().try_for_each(|line| writeln!(stdout, "  {line}"))?;
                let lines = describe_coverage(&scene, manifest.grid.pixel_m, &census.boundaries);
                lines.context("cannot read the imagery")?.iter().try_for_each(|line| writeln!(stdout, "  {line}"))?;
            }
            Err(error) => {
                upload_only_count += 1;
                writeln!(stdout, "  serves only uploads: {error}")?;
            }
        }
    }
    if upload_only_count == settings.model.len() && !sources.is_empty() {
        bail!("no model can read the imagery");
    }
    Ok(())
}

fn format_extent(area: &Area) -> String {
    let LonLatBox { west, south, east, north } = area.bounds();
    format!("{west:.4},{south:.4},{east:.4},{north:.4}, {:.0} km²", area.km2())
}

/// Returns report lines on the overlap of `scene` with `boundaries`, and on the validity of sampled pixels.
fn describe_coverage(scene: &Scene, pixel_m: f64, boundaries: &Boundaries) -> anyhow::Result<Vec<String>> {
    let Some(footprint) = scene.footprint() else { bail!("the model's layers do not overlap") };
    let (units, mut lines) = (boundaries.municipalities(), Vec::new());
    let (mut intersections, mut partial_codes, mut outside_codes) = (Vec::new(), Vec::new(), Vec::new());
    for unit in units {
        match unit.area.intersection(footprint) {
            Some(intersection) => {
                partial_codes.extend((intersection.km2() < 0.99 * unit.area.km2()).then_some(unit.code.as_str()));
                intersections.push(intersection);
            }
            None => outside_codes.push(unit.code.as_str()),
        }
    }
    if !units.is_empty() {
        let total_km2: f64 = units.iter().map(|unit| unit.area.km2()).sum();
        let covered_fraction = intersections.iter().map(Area::km2).sum::<f64>() / total_km2;
        lines.push(format!("{:.1}% of the units' area is within the imagery", 100.0 * covered_fraction.abs()));
    }
    for (degree, codes) in [("partly", partial_codes), ("wholly", outside_codes)] {
        if !codes.is_empty() {
            lines.push(format!("units {degree} beyond the imagery: {}", codes.join(", ")));
        }
    }
    let sampled_area = if intersections.is_empty() { footprint.clone() } else { Area::union(intersections) };
    let sample_count = if scene.is_remote() { REMOTE_SAMPLE_COUNT } else { LOCAL_SAMPLE_COUNT };
    let windows = sample_windows(&sampled_area, pixel_m, sample_count);
    let mut valid_count = 0;
    for window in &windows {
        valid_count += usize::from(scene.read_window(window)?.is_some_and(|frame| frame.mask[0] == PixelStatus::Valid));
    }
    lines.push(format!("the imagery is valid at {valid_count} of {} sample points", windows.len()));
    Ok(lines)
}

/// Returns up to `count` small windows inside `area`, positioned by the R2 low-discrepancy sequence.
fn sample_windows(area: &Area, pixel_m: f64, count: usize) -> Vec<Window> {
    const SIDE_PIXELS: usize = 2;
    const MAX_ATTEMPTS: u32 = 20_000;
    let bounds = area.bounds();
    let build_window = |index: u32| {
        let [x, y] = [0.754_877_666, 0.569_840_291].map(|step| (0.5 + step * f64::from(index)).fract());
        let (west, north) = (bounds.west + x * bounds.width(), bounds.south + y * bounds.height());
        let [width, height] = <[f64; 2]>::from(compute_metres_per_degree(north))
            .map(|metres_per_degree| pixel_m * SIDE_PIXELS as f64 / metres_per_degree);
        Window {
            bounds: LonLatBox { west, south: north - height, east: west + width, north },
            width: SIDE_PIXELS,
            height: SIDE_PIXELS,
        }
    };
    (0..MAX_ATTEMPTS).map(build_window).filter(|window| area.contains_box(&window.bounds)).take(count).collect()
}
