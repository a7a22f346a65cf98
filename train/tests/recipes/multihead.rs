//! The `multihead` method with all twelve channels, from the demo's six-band Landsat scene to an estimate.

use std::fs;

use serde_json::{Value, json};
use skycensus::imagery::SourceSpec;
use skycensus::model::Bundle;

use crate::{build_tile_box, get_repository_root, load_recipe, query_estimate, train_bundle, write_boxes};

const BANDS: [&str; 6] = ["blue", "green", "red", "nir", "swir16", "swir22"];
/// There is no night scene of Olinda, so the first band substitutes for radiance.
const NIGHT_BANDS: [&str; 6] = ["radiance", "b", "c", "d", "e", "f"];
const AGE_PROPERTIES: [&str; 3] = ["age_0_14", "age_15_64", "age_65_plus"];

#[test]
fn exported_model_uses_all_twelve_channels() {
    let data_directory = tempfile::tempdir().unwrap();
    let scene_path = data_directory.path().join("scene.tif");
    fs::copy(get_repository_root().join("demo/landsat7.tif"), &scene_path).unwrap();
    // Synthetic counts with no split, on 24 tiles inside the scene.
    let build_cell = |index: i32| {
        let (row, column, size) = (-962 + index / 4, -2792 + index % 4, 10 + index * index);
        let counts = json!({"population": 6 * size, "age_0_14": 2 * size, "age_15_64": 3 * size, "age_65_plus": size});
        (build_tile_box(row..row + 1, column..column + 1), counts)
    };
    write_boxes(&data_directory.path().join("cells.geojson"), (0..24).map(build_cell));

    let imagery = format!(
        "imagery.day = {{ path = 'scene.tif', bands = {BANDS:?} }}
         imagery.night = {{ path = 'scene.tif', bands = {NIGHT_BANDS:?}, value_scale = 1.0 }}"
    );
    let overrides = format!(
        "schedule = {{ epochs = 1, batch = 10 }}
         model.validated_region = [{{ name = 'Olinda', bbox = [-35, -8.1, -34.8, -7.9] }}]
         model.grid.block_pixels = 40
         model.grid.cell_pixels = 40
         model.grid.mesh = {{ rows_per_degree = 120, columns_per_degree = 80, south = -10 }}
         [map]\n{imagery}
         [[censuses]]\nname = 'Olinda'\nlabels = 'cells.geojson'\n{imagery}"
    );
    let bundle =
        train_bundle(&load_recipe("multihead-resnet50-full", &overrides), data_directory.path(), "bundle").unwrap();
    assert_eq!(Bundle::open_directory(&bundle).unwrap().manifest.input.channels.len(), 12);

    let query_with_bands = |bands: [&str; 6], radiance_scale: f32| {
        let build_spec = |bands: [&str; 6]| SourceSpec {
            bands: bands.map(String::from).into(),
            ..SourceSpec::from_path(&scene_path)
        };
        let imagery = [
            ("day", build_spec(bands)),
            ("night", SourceSpec { value_scale: Some(radiance_scale), ..build_spec(NIGHT_BANDS) }),
        ];
        query_estimate(&bundle, &imagery, "bbox=-34.9,-8.0,-34.875,-7.99")
    };
    let get_age_counts = |estimate: &Value| AGE_PROPERTIES.map(|age| estimate[age].as_f64().unwrap());
    let baseline = query_with_bands(BANDS, 1.0);
    assert_eq!(baseline["coverage"], 1.0);
    let population = baseline["population"].as_f64().unwrap();
    assert!(
        population > 10.0 && (get_age_counts(&baseline).iter().sum::<f64>() / population - 1.0).abs() < 1e-4,
        "{baseline}"
    );
    // Neither change affects natural colour, so the estimate changes only if the exported graph uses the other stems.
    assert_ne!(
        get_age_counts(&query_with_bands(["blue", "green", "red", "swir22", "swir16", "nir"], 1.0)),
        get_age_counts(&baseline)
    );
    assert_ne!(get_age_counts(&query_with_bands(BANDS, 1e-9)), get_age_counts(&baseline));

    let report = fs::read_to_string(bundle.join("report.html")).unwrap();
    // Three scatter plots, the loss curves and two maps; and 8:1:1 of the 24 tiles.
    assert_eq!(report.matches("<svg").count(), 6);
    assert!(report.contains("train</th><td>19</td>") && report.contains("test</th><td>2</td>"));
}
