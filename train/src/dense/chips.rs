//! Builds training patches from chips (small, scattered images with one count each) by tiling them into mosaics.
//!
//! A chip is smaller than the receptive field. With random tiling, the network would learn to recognise the dataset by
//! its seams, and to ignore context. So a mosaic uses chips of one region, which share a season and an atmosphere, and
//! clusters the dense ones as in a town.

use std::collections::HashMap;
use std::f32::consts::TAU;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde::Deserialize;
use skycensus::geo::{LonLatBox, Window, compute_metres_per_degree};
use skycensus::imagery::{ImageExtent, ModelInput, Scene, Source, SourceSpec, Sources};

use super::patch::{Anchor, CloudLabel, Label, LabelKind, RgbPixels, TrainingPatch, interleave_channels};
use super::recipe::{ChipsRecipe, Recipe};
use crate::Run;

const MOSAIC_COUNT: usize = 1000;
const CHIPS_PER_SIDE: usize = 10;
/// A mosaic is sampled from this many nearest neighbours of a random chip.
const NEIGHBOUR_COUNT: usize = 60;

#[derive(Deserialize)]
struct ChipRecord {
    file: PathBuf,
    longitude: f64,
    latitude: f64,
    population: f32,
}

struct Chip {
    record: ChipRecord,
    images: Vec<RgbPixels>,
}

pub fn load_patches(run: &Run, recipe: &Recipe, source: &ChipsRecipe) -> Result<Vec<TrainingPatch>> {
    let side = ((source.side_m / recipe.model.grid.pixel_m).round() as usize).max(1);
    let (labels_path, archive_path) = (run.resolve_path(&source.labels), run.resolve_path(&source.archive));
    let mut records: Vec<ChipRecord> = csv::Reader::from_path(&labels_path)
        .and_then(|reader| reader.into_deserialize().collect())
        .with_context(|| format!("cannot read {}", labels_path.display()))?;
    records.truncate(run.limit_count(records.len()).saturating_mul(NEIGHBOUR_COUNT));
    let files = File::open(&archive_path)
        .and_then(read_archive)
        .with_context(|| format!("cannot read {}", archive_path.display()))?;

    let load_chip = |record: ChipRecord| {
        let name = record.file.display().to_string();
        let bytes =
            files.get(&record.file).with_context(|| format!("{} does not contain {name}", archive_path.display()))?;
        let bounds = compute_chip_bounds(&record, source.side_m);
        Ok(Chip { images: decode_chip(&recipe.model.input, &name, bytes.clone(), bounds, side)?, record })
    };
    let chips: Vec<Chip> = records.into_par_iter().map(load_chip).collect::<Result<_>>()?;
    let seeds = (0..run.limit_count(MOSAIC_COUNT) as u64).into_par_iter();
    Ok(seeds.filter_map(|seed| build_mosaic(&chips, side, &mut SmallRng::seed_from_u64(seed))).collect())
}

fn read_archive(archive: File) -> std::io::Result<HashMap<PathBuf, Vec<u8>>> {
    let mut files = HashMap::new();
    for entry in tar::Archive::new(flate2::read::GzDecoder::new(archive)).entries()? {
        let (mut entry, mut bytes) = (entry?, Vec::new());
        entry.read_to_end(&mut bytes)?;
        files.insert(entry.path()?.into_owned(), bytes);
    }
    Ok(files)
}

fn compute_chip_bounds(&ChipRecord { longitude, latitude, .. }: &ChipRecord, side_m: f64) -> LonLatBox {
    let (x_metres_per_degree, y_metres_per_degree) = compute_metres_per_degree(latitude);
    let (half_width, half_height) = (side_m / x_metres_per_degree / 2.0, side_m / y_metres_per_degree / 2.0);
    LonLatBox {
        west: longitude - half_width,
        south: latitude - half_height,
        east: longitude + half_width,
        north: latitude + half_height,
    }
}

fn decode_chip(
    input: &ModelInput,
    name: &str,
    bytes: Vec<u8>,
    bounds: LonLatBox,
    side: usize,
) -> Result<Vec<RgbPixels>> {
    let source = Arc::new(Source::from_bytes(name, bytes, Some(ImageExtent::Box(bounds)), &SourceSpec::default())?);
    let sources: Sources = input.layers.iter().take(1).map(|layer| (layer.name.clone(), source.clone())).collect();
    let frame = Scene::new(input, &sources)?.read_window(&Window { bounds, width: side, height: side })?;
    Ok(interleave_channels(&frame.with_context(|| format!("{name} is transparent"))?.channels, side * side))
}

fn build_mosaic(chips: &[Chip], side: usize, rng: &mut SmallRng) -> Option<TrainingPatch> {
    let centre = &chips.choose(rng)?.record;
    let longitude_scale = centre.latitude.to_radians().cos();
    let compute_distance = |record: &ChipRecord| {
        ((record.longitude - centre.longitude) * longitude_scale).hypot(record.latitude - centre.latitude)
    };
    let mut neighbours: Vec<_> = chips.iter().map(|chip| (compute_distance(&chip.record), chip)).collect();
    neighbours.sort_by(|left, right| left.0.total_cmp(&right.0));
    neighbours.truncate(NEIGHBOUR_COUNT);
    let mut selected: Vec<&Chip> = (0..CHIPS_PER_SIDE.pow(2)).filter_map(|_| Some(neighbours.choose(rng)?.1)).collect();
    selected.sort_by(|left, right| left.record.population.total_cmp(&right.record.population));

    let width = CHIPS_PER_SIDE * side;
    let mut images = vec![vec![[0; 3]; width * width]; selected[0].images.len()];
    let (mut label_indices, mut labels, mut anchors) = (vec![0; width * width], Vec::new(), Vec::new());
    let central_slots = CHIPS_PER_SIDE / 4 + 1..CHIPS_PER_SIDE * 3 / 4;
    for (chip, slot) in selected.into_iter().zip(sample_slot_order(rng)) {
        let (slot_column, slot_row) = (slot % CHIPS_PER_SIDE, slot / CHIPS_PER_SIDE);
        let (left, top, [flip_x, flip_y, transpose]) = (slot_column * side, slot_row * side, rng.random());
        let flip_position = |position: usize, flip: bool| if flip { side - 1 - position } else { position };
        for chip_index in 0..side * side {
            let (x, y) = (flip_position(chip_index % side, flip_x), flip_position(chip_index / side, flip_y));
            let index = if transpose { (top + x) * width + left + y } else { (top + y) * width + left + x };
            images.iter_mut().zip(&chip.images).for_each(|(mosaic, image)| mosaic[index] = image[chip_index]);
            label_indices[index] = labels.len() as u32;
        }
        let population = chip.record.population;
        labels.push(Label { count: population, kind: LabelKind::Population, area_pixels: (side * side) as f32 });
        if central_slots.contains(&slot_column) && central_slots.contains(&slot_row) {
            anchors.push(Anchor { column: left + side / 2, row: top + side / 2, population });
        }
    }
    let cloud_labels = vec![CloudLabel::Clear; width * width];
    Some(TrainingPatch { width, height: width, images, label_indices, cloud_labels, labels, anchors, has_seams: true })
}

/// Sorts a mosaic's slots by a random field: the sum of three plane waves and uniform noise.
fn sample_slot_order(rng: &mut SmallRng) -> Vec<usize> {
    let waves: [[f32; 3]; 3] =
        std::array::from_fn(|_| [rng.random_range(-0.9..0.9), rng.random_range(-0.9..0.9), rng.random_range(0.0..TAU)]);
    let sum_waves = |slot: usize| {
        let (x, y) = ((slot % CHIPS_PER_SIDE) as f32, (slot / CHIPS_PER_SIDE) as f32);
        waves
            .iter()
            .map(|[x_frequency, y_frequency, phase]| (x * x_frequency + y * y_frequency + phase).sin())
            .sum::<f32>()
    };
    let mut slots: Vec<_> =
        (0..CHIPS_PER_SIDE.pow(2)).map(|slot| (sum_waves(slot) + rng.random_range(-1.5..1.5), slot)).collect();
    slots.sort_by(|left, right| left.0.total_cmp(&right.0));
    slots.into_iter().map(|(_, slot)| slot).collect()
}
