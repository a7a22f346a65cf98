//! The dense method on the demo's imagery, with synthetic counts.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::json;
use skycensus::geo::LonLatBox;
use skycensus::imagery::SourceSpec;
use skycensus::model::{Bundle, Quantity};
use tempfile::TempDir;
use toml::Table;

use crate::{get_repository_root, query_estimate, run_trainer, write_boxes};

const TOWN_BOUNDS: LonLatBox = LonLatBox { west: -34.878, south: -8.012, east: -34.858, north: -7.982 };
const SEA_BOUNDS: LonLatBox = LonLatBox { west: -34.838, south: -8.04, east: -34.828, north: -8.02 };
const SQUARE_POPULATION: f64 = 2000.0;

fn read_table(relative_path: &str) -> Table {
    fs::read_to_string(get_repository_root().join(relative_path)).unwrap().parse().unwrap()
}

fn load_demo_imagery() -> SourceSpec {
    let spec = read_table("demo/skycensus.toml")["imagery"]["day"].clone().try_into().unwrap();
    SourceSpec { path: get_repository_root().join("demo/landsat7.tif"), ..spec }
}

/// Writes 24 squares of the town, whose northern row is `test`, and one uniformly grey chip.
fn create_data_directory() -> TempDir {
    let data = tempfile::tempdir().unwrap();
    let build_square = |index: i32| {
        let west = TOWN_BOUNDS.west + f64::from(index % 4) * 0.005;
        let south = TOWN_BOUNDS.south + f64::from(index / 4) * 0.005;
        // If the `test` row leaked into training, the town's estimate would be far too high.
        let (split, population) = if index < 20 { ("train", SQUARE_POPULATION) } else { ("test", 1e6) };
        let properties = json!({
            "population": population, "age_0_14": 100, "age_15_64": 300, "age_65_plus": 600, "jobs": 300, "split": split,
        });
        (LonLatBox { west, south, east: west + 0.005, north: south + 0.005 }, properties)
    };
    write_boxes(&data.path().join("squares.geojson"), (0..24).map(build_square));

    let chip_path = data.path().join("chip.png");
    image::RgbImage::from_pixel(64, 64, [90; 3].into()).save(&chip_path).unwrap();
    let encoder =
        flate2::write::GzEncoder::new(File::create(data.path().join("chips.tar.gz")).unwrap(), <_>::default());
    tar::Builder::new(encoder).append_path_with_name(chip_path, "chips/grey.png").unwrap();
    fs::write(data.path().join("chips.csv"), "file,longitude,latitude,population\nchips/grey.png,10,50,3\n").unwrap();
    data
}

/// Returns the recipe of `rgb-30m` with a small network, on the files of [`create_data_directory`].
fn build_recipe(steps: i64) -> Table {
    let mut recipe = read_table("models/recipes/rgb-30m.toml");
    let (imagery, sea) = (toml::Value::try_from(load_demo_imagery()).unwrap(), <[f64; 4]>::from(SEA_BOUNDS));
    let overrides = format!(
        "training = {{ widths = [8, 8, 8], steps = {steps}, crops = 3, crop_pixels = 64, rim_pixels = 8, \
                       learning_rate = 0.02, weight_decay = 0, seed = 1 }}
         chips = [{{ name = 'chips', archive = 'chips.tar.gz', labels = 'chips.csv', side_m = 640, share = 1 }}]
         [[scenes]]
         name = 'people'
         imagery.day = {imagery}
         labels = 'squares.geojson'
         share = 3
         learn = 'people-and-ages'
         empty = [{sea:?}]
         [[scenes]]
         name = 'jobs'
         imagery.day = {imagery}
         labels = 'squares.geojson'
         share = 1
         learn = 'jobs'"
    );
    recipe.extend(overrides.parse::<Table>().unwrap());
    for stage in recipe["finish"].as_array_mut().unwrap() {
        let overrides = "steps = 2\ncrops = 1\ncrop_pixels = 64\nlearning_rate = 0\nscenes = []";
        stage.as_table_mut().unwrap().extend(overrides.parse::<Table>().unwrap());
    }
    recipe["model"]["grid"]["block_pixels"] = 128.into();
    recipe["model"]["validated_region"][0]["bbox"] = vec![-35.0, -9.0, -34.0, -7.0].into();
    recipe
}

fn train_steps(recipe: &Table, data: &Path, name: &str, max_steps: usize) -> Result<PathBuf, String> {
    run_trainer(recipe, data, name, &["--max-steps", &max_steps.to_string()])
}

fn read_graph(bundle_directory: Result<PathBuf, String>) -> Vec<u8> {
    Bundle::open_directory(&bundle_directory.unwrap()).unwrap().graph.into()
}

fn estimate_box(bundle_directory: &Path, LonLatBox { west, south, east, north }: LonLatBox) -> serde_json::Value {
    query_estimate(bundle_directory, &[("day", load_demo_imagery())], &format!("bbox={west},{south},{east},{north}"))
}

#[test]
fn training_fits_only_the_train_split() {
    let data = create_data_directory();
    let mut recipe = build_recipe(250);
    recipe.remove("chips");
    recipe.remove("augmentation");
    let bundle = train_steps(&recipe, data.path(), "bundle", 250).unwrap();

    let (town, sea) = (estimate_box(&bundle, TOWN_BOUNDS), estimate_box(&bundle, SEA_BOUNDS));
    let is_close = |name: &str, expected: f64| (0.7..1.4).contains(&(town[name].as_f64().unwrap() / expected));
    assert!(is_close("population", 24.0 * SQUARE_POPULATION) && is_close("share_65_plus", 0.6), "{town}");
    assert!(is_close("jobs", 24.0 * 300.0), "{town}");
    assert!(sea["density_km2"].as_f64().unwrap() < town["density_km2"].as_f64().unwrap() / 10.0, "{sea}");

    let metrics = &Bundle::open_directory(&bundle).unwrap().manifest.figures[0];
    assert_eq!((metrics.data.as_str(), metrics.values["units"]), ("people, test", 4.0));
    assert!(metrics.values["unscaled_total_ratio"] < 0.01);
}

#[test]
fn resumed_run_matches_uninterrupted_run() {
    let (data, recipe) = (create_data_directory(), build_recipe(1_000_000));
    // `--max-steps` also limits the mosaics of chips, which would make the two runs differ.
    let mut single_stage = recipe.clone();
    single_stage.remove("chips");
    single_stage.remove("finish");
    let interrupted = read_graph(train_steps(&single_stage, data.path(), "resumed", 2));
    let resumed = read_graph(train_steps(&single_stage, data.path(), "resumed", 4));
    assert!(resumed != interrupted);
    assert!(resumed == read_graph(train_steps(&single_stage, data.path(), "uninterrupted", 4)));
    assert!(train_steps(&recipe, data.path(), "resumed", 4).unwrap_err().contains("other settings"));
}

#[test]
fn start_from_loads_bundle_weights() {
    let (data, mut recipe) = (create_data_directory(), build_recipe(3));
    let first = train_steps(&recipe, data.path(), "first", 3).unwrap();
    assert!(Bundle::open_directory(&first).unwrap().manifest.has_quantity(Quantity::Jobs));
    recipe.insert("start_from".into(), "first".into());
    recipe["training"]["learning_rate"] = 0.0.into();
    assert!(read_graph(train_steps(&recipe, data.path(), "second", 1)) == read_graph(Ok(first)));
    recipe["training"]["widths"][0] = 4.into();
    assert!(train_steps(&recipe, data.path(), "third", 1).unwrap_err().contains("cannot start from"));
}

#[test]
fn invalid_recipe_error_names_the_cause() {
    let data = create_data_directory();
    let get_error = |edit_recipe: fn(&mut Table)| {
        let mut recipe = build_recipe(1);
        edit_recipe(&mut recipe);
        train_steps(&recipe, data.path(), "bundle", 1).unwrap_err()
    };
    assert!(get_error(|recipe| recipe["model"]["grid"]["halo_pixels"] = 32.into()).contains("halo_pixels is 32"));
    assert!(get_error(|recipe| drop(recipe.insert("stpes".into(), 1.into()))).contains("stpes"));
    assert!(get_error(|recipe| recipe["scenes"][1]["labels"] = "missing.csv".into()).contains("missing.csv"));
    assert!(!data.path().join("bundle/model.onnx").exists());
}

#[test]
fn shipped_bundles_match_their_recipes() {
    let models_directory = get_repository_root().join("models");
    let paths = fs::read_dir(&models_directory).unwrap().map(|entry| entry.unwrap().path());
    let bundles: Vec<_> = paths.filter(|path| !path.ends_with("recipes") && path.is_dir()).collect();
    assert!(!bundles.is_empty());
    for bundle in bundles {
        let name = Bundle::open_directory(&bundle).unwrap().manifest.name;
        let recipe_text = fs::read_to_string(models_directory.join(format!("recipes/{name}.toml"))).unwrap();
        assert_eq!(fs::read_to_string(bundle.join("recipe.toml")).unwrap(), recipe_text);
    }
}

#[test]
fn finish_stage_continues_from_previous_weights() {
    let (data, mut recipe) = (create_data_directory(), build_recipe(2));
    let unchanged = read_graph(train_steps(&recipe, data.path(), "zero-rate", 2));
    recipe["finish"][0]["learning_rate"] = 0.01.into();
    assert!(read_graph(train_steps(&recipe, data.path(), "fine-tuned", 2)) != unchanged);
    recipe.remove("finish");
    assert!(read_graph(train_steps(&recipe, data.path(), "single-stage", 2)) == unchanged);
}

#[test]
fn finish_scene_is_evaluated_before_it_is_trained_on() {
    let (data, mut recipe) = (create_data_directory(), build_recipe(2));
    let mut added_scene = recipe["scenes"][0].clone();
    added_scene["name"] = "added".into();
    recipe["finish"][0]["scenes"] = vec![added_scene].into();
    recipe["finish"][0]["learning_rate"] = 0.01.into();
    let bundle = train_steps(&recipe, data.path(), "bundle", 2).unwrap();
    let mut metrics = Bundle::open_directory(&bundle).unwrap().manifest.figures;
    metrics.retain(|metrics| metrics.data.starts_with("added"));
    assert!(metrics.len() == 2 && metrics[0].data != metrics[1].data, "{metrics:?}");

    recipe.remove("finish");
    let snapshot = read_graph(Ok(bundle.join("checkpoint/before-finish-1")));
    assert!(snapshot != read_graph(Ok(bundle)));
    assert!(snapshot == read_graph(train_steps(&recipe, data.path(), "single-stage", 2)));
}

#[test]
fn empty_below_applies_without_retraining() {
    let (data, mut recipe) = (create_data_directory(), build_recipe(2));
    let [original, attenuated] = [0, 1_000_000].map(|density| {
        recipe["empty_below"] = density.into();
        let bundle = train_steps(&recipe, data.path(), "bundle", 2).unwrap();
        estimate_box(&bundle, TOWN_BOUNDS)["population"].as_f64().unwrap()
    });
    assert!(attenuated < original / 100.0, "{attenuated} {original}");
}
