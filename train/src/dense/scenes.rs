//! Builds training patches from a scene and its census counts.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use rayon::prelude::*;
use skycensus::geo::{Area, Grid, LonLatBox, Window, compute_metres_per_degree};
use skycensus::imagery::{PixelStatus, Scene};

use super::patch::{Anchor, CloudLabel, Label, LabelKind, NO_LABEL, TrainingPatch, interleave_channels};
use super::recipe::{Learn, Recipe, SceneRecipe};
use crate::Run;
use crate::evaluate::open_sources;
use crate::labels::{LabelCounts, Split};

/// The side of a patch: large relative to its margin, but small enough for a constant map scale.
const PATCH_PIXELS: f64 = 1536.0;
/// The side of the squares that an `empty` box is split into.
const EMPTY_SQUARE_PIXELS: f64 = 16.0;
/// In a `cloudy` box, a pixel whose bands are all at least this value is labelled as thick cloud.
const CLOUD_THRESHOLD: u8 = 235;

struct TrainingUnit {
    area: Area,
    counts: LabelCounts,
}

pub fn load_patches(run: &Run, recipe: &Recipe, source: &SceneRecipe) -> Result<Vec<TrainingPatch>> {
    let pixel_m = recipe.model.grid.pixel_m;
    let scene = Scene::new(&recipe.model.input, &open_sources(run, &source.imagery)?)?;
    let Some(footprint) = scene.footprint().map(Area::bounds) else { return Ok(Vec::new()) };
    let mut units = read_training_units(run, source, pixel_m)?;
    units.retain(|unit| unit.area.bounds().intersection(&footprint).is_some());

    let patch_degrees = PATCH_PIXELS * pixel_m / compute_metres_per_degree(0.0).1;
    let mut groups = BTreeMap::<_, Vec<&TrainingUnit>>::new();
    for unit in &units {
        let (x, y) = unit.area.bounds().centre();
        groups.entry([x, y].map(|degrees| (degrees / patch_degrees).floor() as i64)).or_default().push(unit);
    }
    // The largest groups come first, so that a run limited by `--max-steps` still has labels.
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups.truncate(run.limit_count(groups.len()));

    let margin_pixels = recipe.training.crop_pixels as f64 * 0.75;
    let read_group = |group: &Vec<&TrainingUnit>| {
        read_patch(&scene, source, &compute_enclosing_window(group, pixel_m, margin_pixels), group, &units)
    };
    groups.par_iter().filter_map(|group| read_group(group).transpose()).collect()
}

/// Returns the model's input for the most populous unit with imagery, in the first scene that has one. It also opens
/// every other scene, to detect invalid paths before training.
pub fn read_sample_window(run: &Run, recipe: &Recipe) -> Result<Vec<f32>> {
    let (grid, mut sample) = (Grid::new(recipe.model.grid)?, None);
    for source in &recipe.scenes {
        let scene = Scene::new(&recipe.model.input, &open_sources(run, &source.imagery)?)?;
        let mut units = source.read_units(run)?;
        if sample.is_none() {
            units.sort_by(|left, right| right.counts.population.total_cmp(&left.counts.population));
            let mut pieces = units.iter().flat_map(|unit| grid.split_into_blocks(&unit.area));
            sample = pieces
                .find_map(|piece| scene.read_window(&grid.get_block_window(piece.block)).transpose())
                .transpose()?;
        }
    }
    Ok(sample.context("no label lies on the imagery of any scene")?.channels)
}

fn read_training_units(run: &Run, source: &SceneRecipe, pixel_m: f64) -> Result<Vec<TrainingUnit>> {
    let labelled_units = source
        .read_units(run)?
        .into_iter()
        .filter(|unit| unit.split.is_none_or(|split| split == Split::Train))
        .map(|unit| TrainingUnit { area: unit.area, counts: unit.counts });
    let empty_units = source
        .empty
        .iter()
        .flat_map(|&bounds| split_into_squares(bounds, EMPTY_SQUARE_PIXELS * pixel_m))
        .map(|square| TrainingUnit { area: square.into(), counts: LabelCounts::default() });
    Ok(labelled_units.chain(empty_units).collect())
}

/// Returns the whole squares of `side_m` that fit in `bounds`.
fn split_into_squares(bounds: LonLatBox, side_m: f64) -> impl Iterator<Item = LonLatBox> {
    let (x_metres_per_degree, y_metres_per_degree) = compute_metres_per_degree(bounds.centre().1);
    let (width, height) = (side_m / x_metres_per_degree, side_m / y_metres_per_degree);
    let (column_count, row_count) = ((bounds.width() / width) as usize, (bounds.height() / height) as usize);
    (0..column_count * row_count).map(move |index| {
        let west = bounds.west + (index % column_count) as f64 * width;
        let south = bounds.south + (index / column_count) as f64 * height;
        LonLatBox { west, south, east: west + width, north: south + height }
    })
}

/// Returns the window that contains the centres of `units`, extended by `margin_pixels`.
fn compute_enclosing_window(units: &[&TrainingUnit], pixel_m: f64, margin_pixels: f64) -> Window {
    let centres = units.iter().map(|unit| unit.area.bounds().centre());
    let (west, south) = centres.clone().fold((f64::MAX, f64::MAX), |min, (x, y)| (min.0.min(x), min.1.min(y)));
    let (east, north) = centres.fold((f64::MIN, f64::MIN), |max, (x, y)| (max.0.max(x), max.1.max(y)));
    let (x_metres_per_degree, y_metres_per_degree) = compute_metres_per_degree(south.midpoint(north));
    let (pixel_width, pixel_height) = (pixel_m / x_metres_per_degree, pixel_m / y_metres_per_degree);
    let width = ((east - west) / pixel_width + 2.0 * margin_pixels).ceil();
    let height = ((north - south) / pixel_height + 2.0 * margin_pixels).ceil();
    let (west, north) = (west - margin_pixels * pixel_width, north + margin_pixels * pixel_height);
    let bounds = LonLatBox { west, south: north - height * pixel_height, east: west + width * pixel_width, north };
    Window { bounds, width: width as usize, height: height as usize }
}

/// Crops are centred on `anchor_units`. Every unit of `scene_units` that intersects `window` becomes a label.
fn read_patch(
    scene: &Scene,
    source: &SceneRecipe,
    window: &Window,
    anchor_units: &[&TrainingUnit],
    scene_units: &[TrainingUnit],
) -> Result<Option<TrainingPatch>> {
    let Some(frame) = scene.read_window(window)? else { return Ok(None) };
    let Window { bounds, width, height } = *window;
    let pixel_count = width * height;
    let images = interleave_channels(&frame.channels, pixel_count);
    let is_valid = |index: &usize| frame.mask[*index] == PixelStatus::Valid;

    let pixel_km2 = Area::from(bounds).km2() / pixel_count as f64;
    let (mut label_indices, mut labels) = (vec![NO_LABEL; pixel_count], Vec::new());
    for unit in scene_units.iter().filter(|unit| unit.area.bounds().intersection(&bounds).is_some()) {
        let Some((count, kind)) = select_label_count(unit.counts, source.learn) else { continue };
        for index in rasterise_area(&unit.area, window).filter(is_valid) {
            label_indices[index] = labels.len() as u32;
        }
        labels.push(Label { count: count as f32, kind, area_pixels: (unit.area.km2() / pixel_km2) as f32 });
    }

    let mut cloud_labels = vec![CloudLabel::Clear; pixel_count];
    for index in source.cloudy.iter().flat_map(|&cloudy_box| rasterise_area(&cloudy_box.into(), window)) {
        let is_cloud = images[0][index].iter().all(|&value| value >= CLOUD_THRESHOLD);
        cloud_labels[index] = if is_cloud { CloudLabel::Cloud } else { CloudLabel::Unknown };
        // Labels remain valid under thin cloud and in shadow, and a count of 0 remains valid under any cloud.
        if is_cloud && labels.get(label_indices[index] as usize).is_some_and(|label| label.count > 0.0) {
            label_indices[index] = NO_LABEL;
        }
    }
    // No-data pixels are filled by mirroring, so they can show cloud.
    (0..pixel_count).filter(|index| !is_valid(index)).for_each(|index| cloud_labels[index] = CloudLabel::Unknown);

    let build_anchor = |unit: &&TrainingUnit| {
        let (x, y) = unit.area.bounds().centre();
        let [column, row] = to_pixel_position(window, x, y).map(|position| position as usize);
        is_valid(&(row * width + column)).then_some(Anchor { column, row, population: unit.counts.population as f32 })
    };
    let anchors = anchor_units.iter().filter_map(build_anchor).collect();
    Ok(Some(TrainingPatch { width, height, images, label_indices, cloud_labels, labels, anchors, has_seams: false }))
}

/// Returns the count that `learn` selects, or `None` if `counts` lacks it.
fn select_label_count(counts: LabelCounts, learn: Learn) -> Option<(f64, LabelKind)> {
    Some(match (learn, counts.ages) {
        (Learn::Jobs, _) => (counts.jobs?, LabelKind::Jobs),
        (Learn::PeopleAndAges, Some(ages)) if ages != [0.0; 3] => {
            let shares = ages.map(|count| (count / ages.iter().sum::<f64>()) as f32);
            (counts.population, LabelKind::PopulationByAge(shares))
        }
        _ => (counts.population, LabelKind::Population),
    })
}

fn to_pixel_position(Window { bounds, width, height }: &Window, longitude: f64, latitude: f64) -> [f64; 2] {
    [
        (longitude - bounds.west) / bounds.width() * *width as f64,
        (bounds.north - latitude) / bounds.height() * *height as f64,
    ]
}

/// Returns the indices of the pixels of `window` whose centres lie in `area`.
fn rasterise_area(area: &Area, window: &Window) -> impl Iterator<Item = usize> + use<> {
    let lines = area.rings().iter().flat_map(|ring| ring.lines());
    let edges: Vec<_> =
        lines.map(|line| [line.start, line.end].map(|point| to_pixel_position(window, point.x, point.y))).collect();
    let (width, bounds) = (window.width, area.bounds());
    let find_next_pixel = |position: f64, length: usize| (position.round() as usize).min(length);
    let [top, bottom] =
        [bounds.north, bounds.south].map(|y| find_next_pixel(to_pixel_position(window, 0.0, y)[1], window.height));
    (top..bottom).flat_map(move |row| {
        let y = row as f64 + 0.5;
        let mut crossings: Vec<usize> = edges
            .iter()
            .filter(|[start, end]| (start[1] <= y) != (end[1] <= y))
            .map(|[start, end]| start[0] + (end[0] - start[0]) * (y - start[1]) / (end[1] - start[1]))
            .map(|x| row * width + find_next_pixel(x, width))
            .collect();
        crossings.sort_unstable();
        (0..crossings.len() / 2).flat_map(move |span| crossings[2 * span]..crossings[2 * span + 1])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rasterised_area_contains_pixels_by_centre() {
        let window = Window { bounds: LonLatBox { west: 0.0, south: 0.0, east: 4.0, north: 3.0 }, width: 4, height: 3 };
        let rasterise_geojson = |geometry: &str| {
            let area = &skycensus::geo::parse_geojson_features(geometry).unwrap()[0].area;
            rasterise_area(area, &window).collect::<Vec<_>>()
        };
        // A triangle in the south-west that extends beyond the window.
        assert_eq!(
            rasterise_geojson(r#"{"type":"Polygon","coordinates":[[[-1,-1],[4.2,-1],[-1,4.2],[-1,-1]]]}"#),
            [0, 4, 5, 8, 9, 10]
        );
        assert!(rasterise_geojson(r#"{"type":"Polygon","coordinates":[[[5,0],[6,0],[6,2],[5,0]]]}"#).is_empty());
    }
}
