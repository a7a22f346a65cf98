//! Both steps of the `ordinal` method, on a synthetic region of three 10 km squares and six municipalities.

use std::fs;
use std::path::{Path, PathBuf};

use image::{Rgb, RgbImage};
use serde_json::json;
use skycensus::imagery::SourceSpec;
use tempfile::TempDir;
use toml::Table;

use crate::{build_tile_box, load_recipe, query_estimate, train_bundle, write_boxes};

const IMAGERY_TEMPLATE: &str = "tiles/{z}/{x}/{y}.png";
/// The south-west tile of square 533940. The region extends 10 tiles north and 30 east, and its eastern square is
/// the test split.
const ORIGIN_TILE: (i32, i32) = (4280, 11_120);
const MUNICIPALITY_COLUMNS: i32 = 5;

fn format_mesh_code(row: i32, column: i32) -> String {
    format!("53394{}{row}{}", column / 10, column % 10)
}

fn create_synthetic_data() -> TempDir {
    let data_directory = tempfile::tempdir().unwrap();
    for (x, y) in (3629..=3633).flat_map(|x| (1611..=1613).map(move |y| (x, y))) {
        let tile_directory = data_directory.path().join(format!("tiles/12/{x}"));
        fs::create_dir_all(&tile_directory).unwrap();
        let compute_pixel =
            |i: u32, j: u32| Rgb([3, 5, 7].map(|k| (((i / 16 + x) * (j / 16 + y) * k + i % 7 * 9) % 256) as u8));
        RgbImage::from_fn(256, 256, compute_pixel).save(tile_directory.join(format!("{y}.png"))).unwrap();
    }

    let to_west_column = |municipality: i32| ORIGIN_TILE.1 + municipality * MUNICIPALITY_COLUMNS;
    let build_boundary = |municipality| {
        (
            build_tile_box(
                ORIGIN_TILE.0..ORIGIN_TILE.0 + 10,
                to_west_column(municipality)..to_west_column(municipality + 1),
            ),
            json!({"code": format!("t{municipality}")}),
        )
    };
    write_boxes(&data_directory.path().join("municipalities.geojson"), (0..6).map(build_boundary));
    let rows: String =
        (0..6).map(|municipality| format!("t{municipality},d,1,{},train\n", 900 - 100 * municipality)).collect();
    fs::write(data_directory.path().join("municipalities.csv"), format!("code,district,population,jobs,split\n{rows}"))
        .unwrap();

    let votes = ["1,0,0", "0,1,0", "0,1,4"];
    let labels: String =
        (0..12).map(|i| format!("{},{}\n", format_mesh_code(i % 10, i), votes[i as usize % 3])).collect();
    fs::write(data_directory.path().join("soft.csv"), format!("mesh,uninhabited,rural,urban\n{labels}")).unwrap();
    data_directory
}

fn build_small_recipe(with_comparisons: bool) -> Table {
    let overrides = format!(
        "imagery.day.path = '{IMAGERY_TEMPLATE}'
         census = 'cells.csv'
         municipalities = {{ table = 'municipalities.csv', shapes = 'municipalities.geojson' }}
         step_1 = {{ labels = 'soft.csv', schedule = {{ epochs = 8, batch = 4, learning_rate = 1e-5 }} }}
         step_2 = {{ population.epochs = 1, jobs.epochs = 1 }}"
    );
    let mut recipe = load_recipe("ordinal-resnet18", &overrides);
    if !with_comparisons {
        recipe.remove("comparisons");
    }
    recipe
}

fn train_with_population(
    recipe: &Table,
    data_directory: &Path,
    name: &str,
    get_population: impl Fn(i32, i32) -> i32,
) -> Result<PathBuf, String> {
    let format_row = |i: i32| {
        let (row, column) = (i / 30, i % 30);
        format!(
            "{},{},{}\n",
            format_mesh_code(row, column),
            get_population(row, column),
            if column < 20 { "train" } else { "test" }
        )
    };
    fs::write(
        data_directory.join("cells.csv"),
        format!("mesh,population,split\n{}", (0..300).map(format_row).collect::<String>()),
    )
    .unwrap();
    train_bundle(recipe, data_directory, name)
}

fn compute_population(row: i32, column: i32) -> i32 {
    row * row * (column + 1)
}

#[test]
fn step_2_depends_only_on_district_totals() {
    let (data_directory, recipe) = (create_synthetic_data(), build_small_recipe(false));
    let train_and_query = |name, get_population: &dyn Fn(i32, i32) -> i32| {
        let bundle = train_with_population(&recipe, data_directory.path(), name, get_population).unwrap();
        let estimate = query_estimate(
            &bundle,
            &[("day", SourceSpec::from_path(data_directory.path().join(IMAGERY_TEMPLATE)))],
            "mesh=533942",
        );
        ["score", "population", "jobs"].map(|name| estimate[name].as_f64().unwrap())
    };
    let original = train_and_query("original", &compute_population);
    assert!(original.iter().all(|&count| count > 0.0), "{original:?}");

    // Moves each training municipality's population into one tile, and changes the counts of the held-out square.
    let concentrate_population = |row, column: i32| match (row, column % MUNICIPALITY_COLUMNS) {
        _ if column >= 20 => 77 + row,
        (0, 0) => (0..10)
            .flat_map(|row| (column..column + MUNICIPALITY_COLUMNS).map(move |column| compute_population(row, column)))
            .sum(),
        _ => 0,
    };
    assert_eq!(train_and_query("concentrated", &concentrate_population), original);

    // Changing a district's total does change the model.
    let scaled = train_and_query("scaled", &|row, column| {
        compute_population(row, column) * if column < MUNICIPALITY_COLUMNS { 9 } else { 1 }
    });
    assert_ne!(scaled[0], original[0]);
    assert_eq!(scaled[2], original[2], "the jobs head depends only on job totals");
}

#[test]
fn report_contains_every_variant_and_map() {
    let data_directory = create_synthetic_data();
    let bundle =
        train_with_population(&build_small_recipe(true), data_directory.path(), "bundle", compute_population).unwrap();
    let report = fs::read_to_string(bundle.join("report.html")).unwrap();
    let prefix = "f0 + L_intra + L_inter, a =";
    let exponent_rows = [format!("{prefix} 1.161"), format!("{prefix} 1.000"), format!("{prefix} 1.048 (this bundle)")];
    let ablation_rows =
        ["Spread by area", "Frozen ResNet-18 features", "f0", "f0 + L_intra, a = 1.048", "f0 + L_inter"];
    let test_table = report.split("</table>").next().unwrap();
    for row in ablation_rows.into_iter().chain(exponent_rows.iter().map(String::as_str)) {
        assert!(test_table.contains(&format!(">{row}</th>")), "{row}");
    }
    // Three models in each of three districts, and the loss curves of two steps.
    assert_eq!(report.matches("<svg").count(), 11);
    assert!(!report.contains("src=") && !report.contains("href="), "the report must be self-contained");
}

#[test]
fn invalid_settings_are_rejected() {
    let data_directory = create_synthetic_data();
    for (overrides, expected_message) in [
        ("step_2 = { intra = false, inter = false }", "`intra`, `inter` or both"),
        ("step_2.exponent = 0", "above 0"),
        ("model.grid.halo_pixels = 8", "one cell for each window"),
        ("step_2.exponant = 1", "unknown field `exponant`"),
    ] {
        let error =
            train_bundle(&load_recipe("ordinal-resnet18", overrides), data_directory.path(), "bundle").unwrap_err();
        assert!(error.contains(expected_message), "{error}");
    }
}
