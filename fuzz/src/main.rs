//! All fuzz targets in one binary, so that they share one build. `fuzz/run` builds it, and selects a target with
//! `FUZZ_TARGET`. If a target has several parsers, the first byte of the input selects one.
#![no_main]
#![expect(clippy::unwrap_used, clippy::panic, reason = "a fuzz target reports a failure by panicking")]

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::{env, fs};

use skycensus::census::{Boundaries, BoundaryFields, Census, Dialect, Totals, TotalsSpec};
use skycensus::evaluate::labels;
use skycensus::geo::{Area, Crs, Feature, Grid, LonLatBox, Window, parse_geojson_features, read_vector_file};
use skycensus::imagery::{ImageExtent, Scene, Source, SourceSpec};
use skycensus::model::{Bundle, DEFAULT_MODEL, Manifest};
use skycensus::plan::AreaSelector;
use skycensus::{Encoding, cli, http, imagery};

static TARGET: LazyLock<String> = LazyLock::new(|| env::var("FUZZ_TARGET").unwrap());
static MANIFEST: LazyLock<Manifest> = LazyLock::new(|| Bundle::open_by_name(DEFAULT_MODEL.as_ref()).unwrap().manifest);
const SAMPLE_BOUNDS: LonLatBox = LonLatBox { west: -34.89, south: -8.02, east: -34.885, north: -8.015 };

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&selector, bytes)) = input.split_first() else { return };
    match TARGET.as_str() {
        "tables" => fuzz_tables(selector, bytes),
        "areas" => fuzz_areas(selector, bytes),
        "requests" => http::fuzz::fuzz_request_head(&String::from_utf8_lossy(bytes)),
        "images" => _ = fuzz_images(selector, bytes),
        "shapes" => fuzz_vector_files(selector, bytes),
        "settings" => fuzz_settings(selector, bytes),
        other => panic!("unknown FUZZ_TARGET {other:?}"),
    }
});

/// Writes `bytes` to a file, for the readers that take a path.
fn write_input_file(name: &str, bytes: &[u8]) -> PathBuf {
    let path = env::var_os("FUZZ_DIRECTORY").map_or_else(env::temp_dir, PathBuf::from).join(name);
    // Some file systems flush to disk when an existing file is truncated and rewritten.
    _ = fs::remove_file(&path);
    fs::write(&path, bytes).unwrap();
    path
}

fn assert_valid_area(area: &Area) {
    let LonLatBox { west, south, east, north } = area.bounds();
    assert!((0.0..5.2e8).contains(&area.km2()), "{} km²", area.km2());
    assert!(area.is_empty() || (west.abs().max(east.abs()) < 180.001 && south.abs().max(north.abs()) < 90.001));
}

fn build_boundaries() -> Boundaries {
    static FEATURES: LazyLock<Vec<Feature>> = LazyLock::new(|| {
        let format_feature = |(x, code)| {
            let ring = format!("[[{x},0],[{x}.5,0],[{x}.5,1],[{x},1],[{x},0]]");
            let geometry = format!(r#""geometry":{{"type":"Polygon","coordinates":[{ring}]}}"#);
            format!(r#"{{"type":"Feature","properties":{{"code":"{code}","district":"01"}},{geometry}}}"#)
        };
        [(0, "011"), (1, "012")]
            .into_iter()
            .flat_map(|unit| parse_geojson_features(&format_feature(unit)).unwrap())
            .collect()
    });
    Boundaries::new(FEATURES.clone(), &BoundaryFields::default()).unwrap()
}

fn fuzz_tables(selector: u8, bytes: &[u8]) {
    let encoding = (selector & 2 != 0).then_some(Encoding::CP932);
    let thousands = (selector & 4 != 0).then_some('.');
    if selector & 1 == 0 {
        let mut totals = Totals::default();
        let result = totals.add_table(bytes, &TotalsSpec { encoding, thousands, ..TotalsSpec::default() });
        if let Ok(census) = result.and_then(|()| Census::new(build_boundaries(), totals)) {
            census.format_warnings();
            for year in census.years().iter().take(3).copied().map(Some).chain([None]) {
                let totals = census.select_totals(year);
                let mut unit_totals = totals
                    .municipalities
                    .iter()
                    .flatten()
                    .chain(totals.districts.iter().flatten().map(|district| &district.total));
                assert!(unit_totals.all(|total| total.population.is_finite() && total.population >= 0.0));
            }
        }
    } else if let Ok(units) = labels::read_labels_with_boundaries(
        &write_input_file("table", bytes),
        &build_boundaries(),
        Dialect { encoding, thousands },
    ) {
        assert!(units.iter().all(|unit| unit.counts.population.is_finite() && unit.counts.population >= 0.0));
        _ = labels::coarsen_mesh_cells(units, 8);
    }
}

fn fuzz_areas(selector: u8, bytes: &[u8]) {
    let radius_m = (selector & 1 == 1).then_some(500.0);
    if let Some(AreaSelector::Features(features)) =
        http::fuzz::fuzz_request_body(bytes, usize::from(selector) + 1, radius_m)
    {
        let grid = Grid::new(MANIFEST.grid).unwrap();
        for Feature { area, .. } in &features {
            assert_valid_area(area);
            area.to_polygons();
            if area.bounds().width().max(area.bounds().height()) < 2.0 {
                grid.split_into_blocks(area);
            }
        }
    }
}

fn fuzz_images(selector: u8, bytes: &[u8]) -> skycensus::Result<()> {
    let extent = (selector & 1 == 1).then_some(ImageExtent::Box(SAMPLE_BOUNDS));
    let source = Source::from_bytes("image", bytes.to_vec(), extent, &SourceSpec::default())?;
    imagery::fuzz::estimate_upload_bytes(&source)?;
    source.format_details();
    let (x, y) = source.footprint().bounds().centre();
    let scene = Scene::new(&MANIFEST.input, &[(MANIFEST.input.layers[0].name.clone(), Arc::new(source))].into())?;
    let bounds = LonLatBox { west: x - 0.003, south: y - 0.003, east: x + 0.003, north: y + 0.003 };
    let frame = scene.read_window(&Window { bounds, width: 24, height: 24 })?;
    assert!(frame.iter().flat_map(|frame| &frame.channels).all(|value| value.is_finite()));
    Ok(())
}

/// `bytes` is one file, or the component files of a Shapefile separated by `~~~~`.
fn fuzz_vector_files(selector: u8, mut bytes: &[u8]) {
    let path = if selector & 1 == 0 {
        write_input_file("shapes", bytes)
    } else {
        let [path, ..] = ["shp", "dbf", "shx", "prj", "cpg"].map(|extension| {
            let end = bytes.windows(4).position(|separator| separator == b"~~~~").unwrap_or(bytes.len());
            let path = write_input_file(&format!("parts.{extension}"), &bytes[..end]);
            if end == 0 && extension != "shp" {
                fs::remove_file(&path).unwrap();
            }
            bytes = bytes.get(end + 4..).unwrap_or_default();
            path
        });
        path
    };
    if let Ok(features) = read_vector_file(&path, None) {
        features.iter().for_each(|feature| assert_valid_area(&feature.area));
        _ = Boundaries::new(features, &BoundaryFields::default());
    }
}

fn fuzz_settings(selector: u8, bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    match selector % 6 {
        0 => cli::fuzz::fuzz_config(&text),
        1 => {
            cli::fuzz::fuzz_flag(&text);
            imagery::fuzz::fuzz_address(&text);
        }
        2 => {
            for crs in Crs::from_wkt(&text).into_iter().chain(Crs::from_name(&text).into_iter().flatten()) {
                crs.x_period();
                crs.project_lon_lat(10.0, 45.0).and_then(|(x, y)| crs.to_lon_lat(x, y));
                crs.to_lon_lat(500_000.0, 4_000_000.0);
            }
        }
        3 => imagery::fuzz::fuzz_stac_item(bytes),
        4 => {
            if let Ok(grid) = Manifest::parse(&text).and_then(|manifest| Grid::new(manifest.grid)) {
                let tiny_bounds =
                    LonLatBox { east: SAMPLE_BOUNDS.west + 1e-5, north: SAMPLE_BOUNDS.south + 1e-5, ..SAMPLE_BOUNDS };
                grid.split_into_blocks(&tiny_bounds.into())
                    .iter()
                    .for_each(|piece| _ = grid.get_block_window(piece.block));
            }
        }
        _ => skycensus::raster::store::fuzz::fuzz_store_record(bytes),
    }
}
