//! Resumes from checkpoints that version 0.1.0 wrote. `tests/fixtures/resume/recipe.toml` describes them.
//!
//! These tests fail if a field of a Burn module, of the optimiser's state, or of a dense recipe is renamed or added.

use std::fs;
use std::path::{Path, PathBuf};

use skycensus::imagery::SourceSpec;
use tempfile::TempDir;
use toml::Table;

use crate::{get_repository_root, query_estimate, run_trainer};

const QUERY: &str = "bbox=-34.878,-8.012,-34.858,-7.982";
/// The estimate for `QUERY` of the bundle that version 0.1.0 exported from the checkpoints.
const EXPECTED_POPULATION: f64 = 7032.058;

fn copy_directory(source: &Path, destination: &Path) {
    fs::create_dir_all(destination).unwrap();
    for entry in fs::read_dir(source).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_directory(&entry.path(), &destination.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), destination.join(entry.file_name())).unwrap();
        }
    }
}

/// Returns a data directory whose `bundle` subdirectory contains the checkpoints, and their recipe.
fn copy_fixture() -> (TempDir, Table) {
    let (data_directory, root) = (tempfile::tempdir().unwrap(), get_repository_root());
    let fixture_directory = root.join("train/tests/fixtures/resume");
    copy_directory(&fixture_directory.join("checkpoint"), &data_directory.path().join("bundle/checkpoint"));
    fs::copy(fixture_directory.join("labels.geojson"), data_directory.path().join("labels.geojson")).unwrap();
    fs::copy(root.join("demo/landsat7.tif"), data_directory.path().join("landsat7.tif")).unwrap();
    (data_directory, fs::read_to_string(fixture_directory.join("recipe.toml")).unwrap().parse().unwrap())
}

fn resume_training(recipe: &Table, data_directory: &TempDir, max_steps: &str) -> Result<PathBuf, String> {
    run_trainer(recipe, data_directory.path(), "bundle", &["--max-steps", max_steps])
}

#[test]
fn released_checkpoint_exports_same_model() {
    let (data_directory, recipe) = copy_fixture();
    // Both stages have already run 2 steps, so only the export runs.
    let bundle = resume_training(&recipe, &data_directory, "2").unwrap();
    let spec: SourceSpec = recipe["scenes"][0]["imagery"]["day"].clone().try_into().unwrap();
    let estimate = query_estimate(&bundle, &[("day", spec.resolve_relative_to(data_directory.path()))], QUERY);
    assert!((estimate["population"].as_f64().unwrap() / EXPECTED_POPULATION - 1.0).abs() < 1e-3, "{estimate}");
}

#[test]
fn released_checkpoint_resumes_interrupted_stage() {
    let (data_directory, recipe) = copy_fixture();
    let stage_directory = resume_training(&recipe, &data_directory, "4").unwrap().join("checkpoint/finish-1");
    assert!(stage_directory.join("weights-4.bpk").exists());
    assert!(!stage_directory.join("weights-2.bpk").exists());
}

#[test]
fn released_checkpoint_rejects_changed_recipe() {
    let (data_directory, mut recipe) = copy_fixture();
    recipe["model"]["input"]["layers"][0]["values"] = "reflectance.white = 0.3".parse::<Table>().unwrap().into();
    let error = resume_training(&recipe, &data_directory, "2").unwrap_err();
    assert!(error.contains("other settings"), "{error}");
}
