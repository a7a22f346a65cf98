//! Runs reduced versions of the project's recipes through the trainer's binary, and queries the resulting bundles.

#![allow(clippy::unwrap_used, reason = "these helpers only run in tests")]

mod checkpoint;
mod dense;
mod multihead;
mod ordinal;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde_json::{Value, json};
use skycensus::census::Census;
use skycensus::estimate::Estimator;
use skycensus::geo::LonLatBox;
use skycensus::imagery::{Source, SourceSpec};
use skycensus::limits::RequestContext;
use skycensus::model::{Bundle, Device, Model, Runtime};
use skycensus::output::{Format, OutputOptions};
use skycensus::plan::Parameters;
use toml::Table;

fn get_repository_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Loads a recipe of the project, and merges `overrides` into it. Its weights are random, so nothing is downloaded.
fn load_recipe(name: &str, overrides: &str) -> Table {
    fn merge_tables(table: &mut Table, overrides: Table) {
        for (key, new_value) in overrides {
            match (table.get_mut(&key), new_value) {
                (Some(toml::Value::Table(nested_table)), toml::Value::Table(new_value)) => {
                    merge_tables(nested_table, new_value)
                }
                (_, new_value) => drop(table.insert(key, new_value)),
            }
        }
    }
    let text = fs::read_to_string(get_repository_root().join(format!("models/recipes/{name}.toml"))).unwrap();
    let mut recipe = text.parse().unwrap();
    merge_tables(&mut recipe, format!("weights = 'random'\n{overrides}").parse().unwrap());
    recipe
}

fn train_bundle(recipe: &Table, data_directory: &Path, name: &str) -> Result<PathBuf, String> {
    run_trainer(recipe, data_directory, name, &[])
}

/// Runs the trainer on `data_directory`. Returns the bundle's directory, or the trainer's stderr if it fails.
fn run_trainer(recipe: &Table, data_directory: &Path, name: &str, flags: &[&str]) -> Result<PathBuf, String> {
    let (recipe_path, output_directory) = (data_directory.join(format!("{name}.toml")), data_directory.join(name));
    fs::write(&recipe_path, recipe.to_string()).unwrap();
    let mut trainer = Command::new(env!("CARGO_BIN_EXE_skycensus-train"));
    let output = trainer
        .arg(recipe_path)
        .arg("--data")
        .arg(data_directory)
        .arg("--out")
        .arg(&output_directory)
        .args(flags)
        .output()
        .unwrap();
    if output.status.success() { Ok(output_directory) } else { Err(String::from_utf8(output.stderr).unwrap()) }
}

/// Returns the properties of the first estimate for `query`, which is one `/v1/estimates` parameter: `mesh=533942`.
fn query_estimate(bundle: &Path, imagery: &[(&str, SourceSpec)], query: &str) -> Value {
    let runtime = Runtime::load(Device::Cpu, 1.try_into().ok()).unwrap();
    let model = Model::load(Bundle::open_directory(bundle).unwrap(), &runtime).unwrap();
    let sources = imagery.iter().map(|(layer, spec)| (layer.to_string(), Arc::new(Source::open(spec).unwrap())));
    let estimator = Estimator::new(
        vec![model],
        sources.collect::<skycensus::imagery::Sources>().into(),
        Census::default(),
        &runtime,
        1 << 20,
        None,
    )
    .unwrap();
    let (name, value) = query.split_once('=').unwrap();
    let mut parameters: Parameters = serde_json::from_value(json!({name: value})).unwrap();
    let output_options = OutputOptions::from_parameters(&mut parameters, Format::GeoJson).unwrap();
    let context = RequestContext::default();
    let estimates = estimator.estimate(parameters.to_query(None, &context).unwrap(), &context).unwrap();
    let mut collection: Value = serde_json::from_slice(&output_options.encode_estimates(&estimates).unwrap()).unwrap();
    collection["features"][0]["properties"].take()
}

/// Returns the bounds of 1 km tiles. `rows` count from the equator, and `columns` from longitude 0.
fn build_tile_box(rows: std::ops::Range<i32>, columns: std::ops::Range<i32>) -> LonLatBox {
    let [south, north] = [rows.start, rows.end].map(|row| f64::from(row) / 120.0);
    let [west, east] = [columns.start, columns.end].map(|column| f64::from(column) / 80.0);
    LonLatBox { west, south, east, north }
}

fn write_boxes(path: &Path, boxes: impl Iterator<Item = (LonLatBox, Value)>) {
    let to_feature = |(LonLatBox { west, south, east, north }, properties)| {
        let ring = [[west, south], [east, south], [east, north], [west, north], [west, south]];
        json!({"type": "Feature", "properties": properties, "geometry": {"type": "Polygon", "coordinates": [ring]}})
    };
    let features: Vec<_> = boxes.map(to_feature).collect();
    fs::write(path, json!({"type": "FeatureCollection", "features": features}).to_string()).unwrap();
}
