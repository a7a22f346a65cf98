//! The Mapbox Vector Tile writer.

use std::f64::consts::PI;

use geo::{Area as _, Coord, LineString, Polygon};
use mvt::{GeomData, GeomEncoder, GeomType};

use super::geometry::iter_rings;
use super::options::OutputOptions;
use crate::error::{Error, ErrorKind, Result};
use crate::estimate::{Field, Record, RecordId};
use crate::geo::{Area, LonLatBox, TileId, compute_metres_per_degree};

/// The side of a tile, in tile coordinates. The next two constants have the same unit.
const TILE_EXTENT: f64 = 4096.0;
/// Geometries are clipped this far outside the tile, so that a renderer does not draw the tile's edge as a boundary.
const CLIP_BUFFER: f64 = 64.0;
/// A quarter of a screen pixel, on a tile that is rendered at 512 pixels.
const SIMPLIFY_TOLERANCE: f64 = 2.0;

pub struct VectorTile {
    id: TileId,
    tile: mvt::Tile,
}

fn wrap_encoder_error(error: mvt::Error) -> Error {
    ErrorKind::Internal.wrap_error(error)
}

impl VectorTile {
    pub fn new(id: TileId) -> Self {
        Self { id, tile: mvt::Tile::new(TILE_EXTENT as u32) }
    }

    /// Omits null fields, which the format cannot represent. A record without an estimate gets `pending: true`.
    pub fn add_layer<'a>(
        &mut self,
        layer_name: &str,
        records: impl Iterator<Item = Record<'a>>,
        options: &OutputOptions,
    ) -> Result<()> {
        let clip_area = self.compute_clip_area();
        let mut layer = self.tile.create_layer(layer_name);
        for record in records {
            let Some(geometry) = self.encode_geometry(&record, &clip_area)? else { continue };
            let mut feature = layer.into_feature(geometry);
            if let Some(unit_number) = record.unit_number() {
                feature.set_id(unit_number as u64);
            }
            if let Some(RecordId::Cell(cell)) = record.id() {
                feature.add_tag_string("id", &cell.to_string());
            }
            for (name, field) in
                record.iter_fields().filter(|(name, _)| *name == "code" || options.includes_property(name))
            {
                match field {
                    Field::Number(Some(number)) => feature.add_tag_float(name, number as f32),
                    Field::Text(Some(text)) => feature.add_tag_string(name, text),
                    Field::Flag(Some(flag)) => feature.add_tag_bool(name, flag),
                    _ => {}
                }
            }
            if record.estimate.is_none() {
                feature.add_tag_bool("pending", true);
            }
            layer = feature.into_layer();
        }
        if layer.num_features() == 0 { Ok(()) } else { self.tile.add_layer(layer).map_err(wrap_encoder_error) }
    }

    /// Returns the encoded tile, which has zero bytes if it has no features.
    pub fn into_bytes(self) -> Result<Vec<u8>> {
        self.tile.to_bytes().map_err(wrap_encoder_error)
    }

    fn compute_clip_area(&self) -> Area {
        let LonLatBox { west, south, east, north } = self.id.bounds();
        let [buffer_x, buffer_y] = [east - west, north - south].map(|degrees| degrees * CLIP_BUFFER / TILE_EXTENT);
        let (west, east) = ((west - buffer_x).max(-180.0), (east + buffer_x).min(180.0));
        Area::from(LonLatBox { west, south: south - buffer_y, east, north: north + buffer_y })
    }

    /// Returns `None` if `record` is outside `clip_area`.
    fn encode_geometry(&self, record: &Record, clip_area: &Area) -> Result<Option<GeomData>> {
        let Some(mut area) = record.area().intersection(clip_area) else { return Ok(None) };
        let (longitude, latitude) = area.bounds().centre();
        if record.is_unit() {
            let tile_width_m = compute_metres_per_degree(latitude).0 * self.id.bounds().width();
            area = area.simplify_geometry(tile_width_m / TILE_EXTENT * SIMPLIFY_TOLERANCE);
        }
        let mut rings: Vec<_> = area.to_polygons().iter().flat_map(|polygon| self.project_rings(polygon)).collect();
        // A geometry that rounds to nothing becomes a unit square, so that clients still receive its counts.
        if rings.is_empty() {
            let Coord { x, y } = self.project_point(Coord { x: longitude, y: latitude });
            rings.push(vec![(x, y), (x + 1.0, y), (x + 1.0, y + 1.0), (x, y + 1.0), (x, y)].into());
        }
        let (mut encoder, mut last_point) = (GeomEncoder::new(GeomType::Polygon), None);
        for LineString(mut ring) in rings {
            ring.pop();
            // The encoder drops the first point of a ring if it equals the last point of the previous ring.
            let start_index = usize::from(ring.first() == last_point.as_ref());
            ring.rotate_left(start_index);
            ring.iter().try_for_each(|point| encoder.add_point(point.x, point.y)).map_err(wrap_encoder_error)?;
            encoder.complete_geom().map_err(wrap_encoder_error)?;
            last_point = ring.pop();
        }
        encoder.encode().map(Some).map_err(wrap_encoder_error)
    }

    /// Returns the rings of `polygon` in the format's winding order, except those that rounding collapses or inverts.
    fn project_rings(&self, polygon: &Polygon) -> Vec<LineString> {
        let mut valid_rings = Vec::new();
        for (index, ring) in iter_rings(polygon).enumerate() {
            let mut points: Vec<Coord> = ring.coords().rev().map(|&point| self.project_point(point)).collect();
            points.dedup();
            let ring = Polygon::new(points.into(), Vec::new());
            match (index, ring.signed_area()) {
                (0, ..=0.0) => break,
                (1.., 0.0..) => {}
                _ => valid_rings.push(ring.into_inner().0),
            }
        }
        valid_rings
    }

    /// Converts longitude and latitude to integer tile coordinates, whose origin is the tile's north-west corner.
    fn project_point(&self, Coord { x: longitude, y: latitude }: Coord) -> Coord {
        let tiles_per_side = f64::from(1_u32 << self.id.z);
        let world_x = longitude / 360.0 + 0.5;
        let world_y = 0.5 - latitude.clamp(-86.0, 86.0).to_radians().tan().asinh() / (2.0 * PI);
        let to_tile_coordinate = |world_coordinate: f64, tile_index: u32| {
            ((world_coordinate * tiles_per_side - f64::from(tile_index)) * TILE_EXTENT).round()
        };
        Coord { x: to_tile_coordinate(world_x, self.id.x), y: to_tile_coordinate(world_y, self.id.y) }
    }
}
