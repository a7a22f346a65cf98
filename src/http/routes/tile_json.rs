//! The TileJSON documents of the vector tiles and the imagery tiles.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::tile_set::TileSet;
use crate::error::Result;
use crate::estimate::{Field, list_label_fields};
use crate::geo::LonLatBox;
use crate::http::extract::base_url::LinkBuilder;
use crate::imagery::Basemap;
use crate::output::{escape_markup, format_provenance_summary};
use crate::plan::CollectionId;

const TILEJSON_VERSION: &str = "3.0.0";
/// One unit of tile coordinates is 0.6 m at this zoom level, so a client can overzoom beyond it.
const MAX_VECTOR_ZOOM: u32 = 14;
const MAX_MERCATOR_LATITUDE: f64 = 85.051_128;

/// TileJSON 3.0.0.
#[derive(Serialize, ToSchema)]
pub struct TileJson {
    tilejson: &'static str,
    name: &'static str,
    /// The model, imagery and census year.
    description: String,
    /// The credits, escaped as HTML.
    attribution: String,
    tiles: Vec<String>,
    minzoom: u32,
    maxzoom: u32,
    bounds: [f64; 4],
    center: (f64, f64, u32),
    vector_layers: Vec<VectorLayer>,
}

impl TileJson {
    pub fn new(tile_set: &TileSet, links: &LinkBuilder) -> Result<Self> {
        let vector_layers: Vec<_> = tile_set.layers.iter().map(|&layer| VectorLayer::new(tile_set, layer)).collect();
        let extents: Vec<_> = tile_set.layers.iter().map(|&layer| tile_set.collections.compute_extent(layer)).collect();
        let first_extent = extents[0];
        let (longitude, latitude) = first_extent.centre();
        let zoom = (360.0 / first_extent.width().max(first_extent.height())).log2().clamp(0.0, MAX_VECTOR_ZOOM.into());
        let provenance = tile_set.empty_estimates.provenance();
        Ok(Self {
            tilejson: TILEJSON_VERSION,
            name: "skycensus",
            description: format_provenance_summary(provenance)?,
            attribution: escape_markup(&provenance.credits.join("; ")),
            tiles: vec![links.build_url("/tiles/{z}/{x}/{y}.mvt", |_| true, None)],
            minzoom: vector_layers.iter().map(|layer| layer.minzoom).min().unwrap_or(0).min(MAX_VECTOR_ZOOM),
            maxzoom: MAX_VECTOR_ZOOM,
            bounds: clamp_to_mercator(extents.into_iter().fold(first_extent, LonLatBox::union_with)),
            center: (longitude, latitude, zoom as u32),
            vector_layers,
        })
    }
}

#[derive(Serialize, ToSchema)]
struct VectorLayer {
    id: &'static str,
    minzoom: u32,
    maxzoom: u32,
    fields: BTreeMap<String, &'static str>,
}

impl VectorLayer {
    fn new(tile_set: &TileSet, layer: CollectionId) -> Self {
        let key_name = if layer == CollectionId::Cells { "id" } else { "code" };
        let fields = list_label_fields(layer)
            .chain(tile_set.empty_estimates.iter_fields())
            .filter(|(name, _)| tile_set.options.includes_property(name))
            .chain([(key_name, Field::Text(None))])
            .map(|(name, field)| match field {
                Field::Number(_) => (name.to_owned(), "Number"),
                Field::Flag(_) => (name.to_owned(), "Boolean"),
                _ => (name.to_owned(), "String"),
            });
        let minzoom = tile_set.collections.get_min_zoom(layer);
        Self { id: layer.name(), minzoom, maxzoom: MAX_VECTOR_ZOOM, fields: fields.collect() }
    }
}

/// TileJSON 3.0.0.
#[derive(Serialize, ToSchema)]
pub struct ImageryTileJson {
    tilejson: &'static str,
    /// The credit, escaped as HTML.
    attribution: String,
    tiles: Vec<String>,
    /// Below this zoom level, a tile would read too much imagery.
    minzoom: u32,
    maxzoom: u32,
    bounds: [f64; 4],
}

impl ImageryTileJson {
    pub fn new(basemap: &Basemap, links: &LinkBuilder) -> Self {
        Self {
            tilejson: TILEJSON_VERSION,
            attribution: escape_markup(basemap.credit().unwrap_or_default()),
            tiles: vec![links.build_url("/imagery/{z}/{x}/{y}", |_| true, None)],
            minzoom: *basemap.zooms.start(),
            maxzoom: *basemap.zooms.end(),
            bounds: clamp_to_mercator(basemap.bounds),
        }
    }
}

fn clamp_to_mercator(LonLatBox { west, south, east, north }: LonLatBox) -> [f64; 4] {
    [west, south.max(-MAX_MERCATOR_LATITUDE), east, north.min(MAX_MERCATOR_LATITUDE)]
}
