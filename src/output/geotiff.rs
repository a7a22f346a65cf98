//! The GeoTIFF writer: one band per numeric property, on a [`PixelGrid`].

use std::collections::BTreeMap;
use std::io::Cursor;

use geotiff_core::tags;
use tiff_core::{Compression, PlanarConfiguration, Tag, TagValue};
use tiff_writer::{ImageBuilder, TiffWriter, WriteOptions};

use super::metadata::{escape_markup, flatten_provenance};
use super::pixel_grid::{PixelGrid, PixelOverlap, TILE_PIXELS};
use super::table::OutputTable;
use crate::error::{ErrorKind, Result, fail};
use crate::estimate::{Field, Provenance};

/// The memory reserved per band for each tile's index entry, and for each stored tile. Cells are reserved separately.
const INDEX_ENTRY_BYTES: usize = 64;
const STORED_TILE_BYTES: usize = 500;
const TAG_GDAL_METADATA: u16 = 42112;

/// How the cells that overlap a pixel are combined into its value.
#[derive(Clone, Copy)]
enum Aggregation {
    Sum,
    AreaWeightedMean,
    PopulationWeightedMean,
}

impl Aggregation {
    /// Returns `None` for the bounds of an interval and for unlocated people, which cannot be divided among pixels.
    fn from_property(name: &str) -> Option<Self> {
        match name {
            "population_low" | "population_high" | "population_change_low" | "population_change_high" => None,
            "population_unlocated" => None,
            "density_km2" | "coverage" => Some(Self::AreaWeightedMean),
            "share_0_14" | "share_15_64" | "share_65_plus" => Some(Self::PopulationWeightedMean),
            _ => Some(Self::Sum),
        }
    }
}

struct Band<'a> {
    name: &'a str,
    /// The index of the property among an estimate's fields.
    field_index: usize,
    aggregation: Aggregation,
}

pub fn encode_geotiff(table: &OutputTable) -> Result<Vec<u8>> {
    let bands = select_bands(table)?;
    let mut cells: Vec<_> =
        table.records.iter().filter_map(|record| Some((record.cell()?.bounds, record.estimate?))).collect();
    let grid = PixelGrid::fit_to_cells(&mut cells)?;
    let overlaps_by_tile = grid.compute_overlaps(&cells);
    let bytes_per_band = grid.tile_count() * INDEX_ENTRY_BYTES + overlaps_by_tile.len() * STORED_TILE_BYTES;
    table.estimates.reserve_memory(bands.len() * bytes_per_band)?;
    let image = configure_image(&grid, bands.len()).tag(build_metadata_tag(table.estimates.provenance(), &bands));
    write_tiff(image, grid.tile_count(), &overlaps_by_tile, &bands)
        .map_err(|error| ErrorKind::Internal.wrap_error(error))
}

/// Returns the bands in the order of `properties`. By default `population` is first, because viewers display band 1.
fn select_bands<'a>(table: &OutputTable<'a>) -> Result<Vec<Band<'a>>> {
    let to_band = |(field_index, (name, field))| match field {
        Field::Number(_) if table.options.includes_property(name) => {
            Some(Band { name, field_index, aggregation: Aggregation::from_property(name)? })
        }
        _ => None,
    };
    let mut bands: Vec<Band> = table.estimates.iter_fields().enumerate().filter_map(to_band).collect();
    let mut requested_names = table.options.properties.iter().flatten();
    if let Some(name) = requested_names.find(|name| bands.iter().all(|band| band.name != *name)) {
        fail!(Invalid, "{name} cannot be a band, because it cannot be divided among pixels; request it as CSV");
    }
    if bands.is_empty() {
        fail!(Invalid, "`properties` names no band");
    }
    match &table.options.properties {
        Some(names) => bands.sort_by_key(|band| names.iter().position(|name| name == band.name)),
        None => bands.sort_by_key(|band| band.name != "population"),
    }
    Ok(bands)
}

fn configure_image(grid: &PixelGrid, band_count: usize) -> ImageBuilder {
    // Version 1.1.0 and three keys: a geographic model, PixelIsArea and EPSG:4326.
    let geo_keys = vec![1, 1, 0, 3, 1024, 0, 1, 2, 1025, 0, 1, 1, 2048, 0, 1, 4326];
    ImageBuilder::new(grid.column_count as u32, grid.row_count as u32)
        .sample_type::<f32>()
        .samples_per_pixel(band_count as u16)
        .planar_configuration(PlanarConfiguration::Planar)
        .tiles(TILE_PIXELS as u32, TILE_PIXELS as u32)
        .compression(Compression::Deflate)
        .deflate_level(1)
        .tag(Tag::new(tags::TAG_MODEL_PIXEL_SCALE, TagValue::Double(vec![grid.pixel_width, grid.pixel_height, 0.0])))
        .tag(Tag::new(tags::TAG_MODEL_TIEPOINT, TagValue::Double(vec![0.0, 0.0, 0.0, grid.west, grid.north, 0.0])))
        .tag(Tag::new(tags::TAG_GEO_KEY_DIRECTORY, TagValue::Short(geo_keys)))
        .tag(Tag::new(tags::TAG_GDAL_NODATA, TagValue::Ascii("nan".to_owned())))
}

/// Builds GDAL's XML tag, with the provenance and the band names.
fn build_metadata_tag(provenance: &Provenance, bands: &[Band]) -> Tag {
    // GDAL escapes each value twice.
    let format_item =
        |attributes: String, text: &str| format!("<Item {attributes}>{}</Item>", escape_markup(&escape_markup(text)));
    let provenance_items = (flatten_provenance(provenance).into_iter().flatten())
        .filter(|(_, text)| !text.is_empty())
        .map(|(name, text)| format_item(format!(r#"name="{name}""#), &text));
    let band_items = bands.iter().enumerate().map(|(index, band)| {
        format_item(format!(r#"name="DESCRIPTION" sample="{index}" role="description""#), band.name)
    });
    let items: String = provenance_items.chain(band_items).collect();
    Tag::new(TAG_GDAL_METADATA, TagValue::Ascii(format!("<GDALMetadata>{items}</GDALMetadata>")))
}

fn write_tiff(
    image: ImageBuilder,
    tile_count: usize,
    overlaps_by_tile: &BTreeMap<usize, Vec<PixelOverlap>>,
    bands: &[Band],
) -> tiff_writer::Result<Vec<u8>> {
    let mut writer = TiffWriter::new(Cursor::new(Vec::new()), WriteOptions::default())?;
    let image_handle = writer.add_image(image)?;
    for tile_index in 0..tile_count {
        let planes = overlaps_by_tile.get(&tile_index).map(|overlaps| rasterize_tile(overlaps, bands));
        for band_index in 0..bands.len() {
            let block_index = band_index * tile_count + tile_index;
            match &planes {
                Some(planes) => writer.write_block(&image_handle, block_index, &planes[band_index])?,
                None => writer.write_block_sparse(&image_handle, block_index)?,
            }
        }
    }
    Ok(writer.finish()?.into_inner())
}

/// Returns the pixels of one tile, as a plane per band. A pixel with no weight is NaN, the no-data value.
fn rasterize_tile(overlaps: &[PixelOverlap], bands: &[Band]) -> Vec<Vec<f32>> {
    let mut accumulators = vec![vec![(0.0, 0.0); TILE_PIXELS * TILE_PIXELS]; bands.len()];
    let mut fields = Vec::new();
    for overlap in overlaps {
        fields.clear();
        fields.extend(overlap.estimate.iter_fields().map(|(_, field)| field));
        for (band, accumulator) in bands.iter().zip(&mut accumulators) {
            let Field::Number(Some(value)) = fields[band.field_index] else { continue };
            let weight = match band.aggregation {
                Aggregation::Sum => overlap.cell_fraction,
                Aggregation::AreaWeightedMean => overlap.pixel_fraction,
                Aggregation::PopulationWeightedMean => {
                    overlap.cell_fraction * overlap.estimate.population.unwrap_or(0.0)
                }
            };
            let (weighted_sum, total_weight) = &mut accumulator[overlap.pixel_index];
            *weighted_sum += value * weight;
            *total_weight += weight;
        }
    }
    let to_plane = |(band, accumulator): (&Band, Vec<(f64, f64)>)| {
        let to_pixel = |(weighted_sum, total_weight): (f64, f64)| match band.aggregation {
            Aggregation::Sum if total_weight > 0.0 => weighted_sum as f32,
            _ => (weighted_sum / total_weight) as f32,
        };
        accumulator.into_iter().map(to_pixel).collect()
    };
    bands.iter().zip(accumulators).map(to_plane).collect()
}
