//! The collections that a map or a GIS browses, and the rows of each page or tile of them.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use super::cell_cursor::CellCursor;
use super::cell_id::CellId;
use super::cells::find_cell_rows;
use super::overlaps::filter_intersecting_units;
use super::rows::Row;
use super::selection::get_footprint;
use crate::census::Boundaries;
use crate::error::{Error, ErrorKind, Result, fail, format_list};
use crate::geo::{Area, Grid, LonLatBox, TileId};
use crate::limits::RequestContext;
use crate::model::Manifest;
use crate::raster::PredictionRaster;

/// A map may show all of a local scene of up to this many model pixels: a square of 350 km at 30 m.
const MAX_SCENE_PIXELS: f64 = (1 << 27) as f64;
/// On larger or remote imagery, a tile or a page may span this many model pixels: a square of 120 km at 30 m.
const MAX_VIEW_PIXELS: f64 = (1 << 24) as f64;
/// An aggregated tile has 2^6 squares per side.
const AGGREGATION_ZOOM_LEVELS: u32 = 6;
/// A tile with this many cells per side or more is aggregated.
const MAX_TILE_SIDE_CELLS: f64 = 90.0;
const EQUATOR_LENGTH_M: f64 = 40_075_017.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CollectionId {
    Municipalities,
    Districts,
    Cells,
}

impl CollectionId {
    const ALL: [Self; 3] = [Self::Municipalities, Self::Districts, Self::Cells];

    pub fn name(self) -> &'static str {
        match self {
            Self::Municipalities => "municipalities",
            Self::Districts => "districts",
            Self::Cells => "cells",
        }
    }
}

impl FromStr for CollectionId {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|collection| collection.name() == name).ok_or_else(|| {
            let names = format_list(Self::ALL.map(Self::name));
            ErrorKind::NotFound.with_message(format!("no layer is named {name:?}; the layers are {names}"))
        })
    }
}

/// The units and cells for which one model has imagery.
pub struct CollectionIndex<'a> {
    manifest: &'a Manifest,
    grid: &'a Grid,
    footprint: &'a Area,
    boundaries: &'a Boundaries,
    /// Whether the imagery is too large for a map to show all of it.
    is_large_scene: bool,
}

impl<'a> CollectionIndex<'a> {
    pub(crate) fn new(raster: &'a PredictionRaster, boundaries: &'a Boundaries) -> Result<Self> {
        let (footprint, grid) = (get_footprint(raster)?, raster.model.grid());
        let max_pixels = if raster.scene.is_remote() { MAX_VIEW_PIXELS } else { MAX_SCENE_PIXELS };
        let is_large_scene = count_pixels(footprint, grid) > max_pixels;
        Ok(Self { manifest: raster.model.manifest(), grid, footprint, boundaries, is_large_scene })
    }

    pub fn collection_ids(&self) -> &'static [CollectionId] {
        if self.boundaries.municipalities().is_empty() { &[CollectionId::Cells] } else { &CollectionId::ALL }
    }

    pub fn find_collection(&self, name: &str) -> Result<CollectionId> {
        let collection = name.parse()?;
        if !self.collection_ids().contains(&collection) {
            fail!(NotFound, "no boundaries are loaded, so there are no {name}; start with --municipalities");
        }
        Ok(collection)
    }

    /// Returns the bounding box of the collection's units, or of the imagery if it has none.
    pub fn compute_extent(&self, collection: CollectionId) -> LonLatBox {
        let units = self.find_units(collection, LonLatBox::WORLD);
        let unit_bounds = units.iter().filter_map(|unit| unit.compute_bounds(self.boundaries));
        unit_bounds.reduce(LonLatBox::union_with).unwrap_or(self.footprint.bounds())
    }

    /// Returns the whole units of `collection` that intersect both the imagery and `bounds`.
    pub fn find_units(&self, collection: CollectionId, bounds: LonLatBox) -> Vec<Row> {
        let filter_intersecting =
            |area: &Area, municipalities| filter_intersecting_units(area, municipalities, self.boundaries);
        let collect_districts = |municipalities: Vec<usize>| -> BTreeSet<usize> {
            municipalities.into_iter().map(|index| self.boundaries.municipalities()[index].district).collect()
        };
        let view_area = Area::from(bounds);
        let find_visible =
            || filter_intersecting(&view_area, self.boundaries.find_municipalities_in_box(view_area.bounds()));
        match collection {
            CollectionId::Municipalities => {
                filter_intersecting(self.footprint, find_visible()).into_iter().map(Row::from_municipality).collect()
            }
            CollectionId::Districts => {
                let visible_districts = collect_districts(find_visible()).into_iter();
                let members = visible_districts.flat_map(|index| &self.boundaries.districts()[index].members);
                let districts = collect_districts(filter_intersecting(self.footprint, members.copied().collect()));
                districts.into_iter().map(|district| Row::from_district(district, self.boundaries)).collect()
            }
            CollectionId::Cells => Vec::new(),
        }
    }

    /// Groups the units among `rows` by district, within which they are scaled together. Other rows are dropped.
    pub fn group_by_district(&self, rows: Vec<Row>) -> impl Iterator<Item = Vec<Row>> {
        let mut rows_by_district: BTreeMap<usize, Vec<Row>> = BTreeMap::new();
        for row in rows {
            if let Some(part) = row.unit_parts().first() {
                rows_by_district
                    .entry(self.boundaries.municipalities()[part.municipality].district)
                    .or_default()
                    .push(row);
            }
        }
        rows_by_district.into_values()
    }

    pub fn find_cell(&self, id_text: &str) -> Result<Row> {
        let id: CellId = id_text.parse()?;
        let has_imagery =
            |bounds: LonLatBox| bounds.east <= 180.0 && self.footprint.intersection(&bounds.into()).is_some();
        if usize::from(id.row.max(id.column)) >= self.grid.cells_per_side()
            || !has_imagery(id.to_grid_cell(self.grid).bounds)
        {
            fail!(NotFound, "no cell has the id {id_text:?}");
        }
        Ok(id.to_grid_cell(self.grid).into())
    }

    /// Creates a cursor over the cells that intersect both the imagery and `bounds`.
    pub fn create_cell_cursor(&self, bounds: LonLatBox) -> CellCursor<'_> {
        let area = self.footprint.intersection(&bounds.into()).unwrap_or_default();
        CellCursor { first_cell: self.find_populated_cell(&area), area, grid: self.grid }
    }

    /// Returns a cell that is likely to be populated. A GIS infers field types from the first few features, so those
    /// should not be the nulls of a scene's corner or of the open sea.
    fn find_populated_cell(&self, area: &Area) -> Option<CellId> {
        let centre = area.bounds().centre();
        let municipalities = self.boundaries.find_municipalities_in_box(area.bounds()).into_iter();
        let mut candidates: Vec<(f64, f64)> =
            municipalities.map(|index| self.boundaries.municipalities()[index].area.bounds().centre()).collect();
        let compute_distance = |(x, y): &(f64, f64)| (x - centre.0).hypot(y - centre.1);
        candidates.sort_by(|left, right| compute_distance(left).total_cmp(&compute_distance(right)));
        if !self.is_countable(area) {
            candidates.extend(self.manifest.validated_region.iter().map(|region| region.bbox.centre()));
        }
        let to_point_box = |(x, y): (f64, f64)| LonLatBox { west: x, south: y, east: x + 1e-7, north: y + 1e-7 };
        let point_box =
            candidates.into_iter().chain([centre]).map(to_point_box).find(|bounds| area.contains_box(bounds))?;
        Some(find_cell_rows(&point_box.into(), false, self.grid, &RequestContext::default()).ok()?.first()?.cell()?.id)
    }

    /// Whether `area` is small enough for its cells to be counted.
    pub fn is_countable(&self, area: &Area) -> bool {
        count_pixels(area, self.grid) <= MAX_SCENE_PIXELS
    }

    /// Limits the pages of a model whose cells are so large that a full page would take long to compute.
    pub fn max_cells_per_page(&self) -> usize {
        (MAX_VIEW_PIXELS as usize / self.grid.spec().cell_pixels.pow(2)).max(1)
    }

    pub fn max_blocks_per_tile(&self) -> usize {
        // A tile's edges cross blocks, so it intersects up to two more per side than it spans.
        let blocks_per_side = (MAX_VIEW_PIXELS.sqrt() / self.grid.spec().block_pixels as f64).ceil() as usize + 2;
        if self.is_large_scene { blocks_per_side.pow(2) } else { usize::MAX }
    }

    /// Returns the lowest zoom whose tiles contain `collection`.
    pub fn get_min_zoom(&self, collection: CollectionId) -> u32 {
        match collection == CollectionId::Cells && self.is_large_scene {
            true => (EQUATOR_LENGTH_M / (MAX_VIEW_PIXELS.sqrt() * self.grid.spec().pixel_m)).log2().ceil() as u32,
            false => 0,
        }
    }

    /// Returns the whole cells that intersect `tile` or, if they are too many, squares that subdivide it.
    pub fn find_tile_cells(&self, tile: TileId) -> Result<Vec<Row>> {
        let covered_area = self.footprint.intersection(&tile.bounds().into());
        let Some(covered_area) = covered_area.filter(|_| tile.z >= self.get_min_zoom(CollectionId::Cells)) else {
            return Ok(Vec::new());
        };
        let cell_m = self.grid.spec().pixel_m * self.grid.spec().cell_pixels as f64;
        if Area::from(tile.bounds()).km2().sqrt() * 1000.0 < MAX_TILE_SIDE_CELLS * cell_m {
            return find_cell_rows(&covered_area, false, self.grid, &RequestContext::default());
        }
        let (tiles_per_side, z) = (1_u32 << AGGREGATION_ZOOM_LEVELS, tile.z + AGGREGATION_ZOOM_LEVELS);
        let build_square = |index: u32| {
            let subtile = TileId {
                z,
                x: tile.x * tiles_per_side + index % tiles_per_side,
                y: tile.y * tiles_per_side + index / tiles_per_side,
            };
            covered_area.intersection(&subtile.bounds().into()).map(Row::from)
        };
        Ok((0..tiles_per_side.pow(2)).filter_map(build_square).collect())
    }
}

fn count_pixels(area: &Area, grid: &Grid) -> f64 {
    area.km2() * 1e6 / grid.spec().pixel_m.powi(2)
}
