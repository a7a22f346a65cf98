//! Polygons as text. GeoJSON and WKT differ only in their delimiters.

use geo::{LineString, MultiPolygon, Polygon};

use super::json::{write_json, write_list};
use crate::error::Result;
use crate::estimate::Record;

pub fn iter_rings(polygon: &Polygon) -> impl Iterator<Item = &LineString> {
    std::iter::once(polygon.exterior()).chain(polygon.interiors())
}

pub struct GeometrySyntax {
    pub polygon_prefix: &'static str,
    pub multipolygon_prefix: &'static str,
    pub suffix: &'static str,
    pub brackets: [u8; 2],
    /// The text before a position's longitude, between its coordinates, and after its latitude.
    pub position_delimiters: [&'static str; 3],
    pub empty_geometry: &'static str,
}

impl GeometrySyntax {
    /// A unit is always a MultiPolygon, so that a layer of units has one geometry type.
    pub fn write_geometry(&self, buffer: &mut Vec<u8>, record: &Record, simplify_m: Option<f64>) -> Result<()> {
        let MultiPolygon(polygons) = match simplify_m {
            Some(tolerance_m) => record.area().simplify_geometry(tolerance_m).to_polygons(),
            None => record.area().to_polygons(),
        };
        match &polygons[..] {
            [] => {
                buffer.extend(self.empty_geometry.as_bytes());
                return Ok(());
            }
            [polygon] if !record.is_unit() => {
                buffer.extend(self.polygon_prefix.as_bytes());
                self.write_rings(buffer, polygon)?;
            }
            _ => {
                buffer.extend(self.multipolygon_prefix.as_bytes());
                write_list(buffer, self.brackets, &polygons, |buffer, polygon| self.write_rings(buffer, polygon))?;
            }
        }
        buffer.extend(self.suffix.as_bytes());
        Ok(())
    }

    fn write_rings(&self, buffer: &mut Vec<u8>, polygon: &Polygon) -> Result<()> {
        let [prefix, separator, suffix] = self.position_delimiters.map(str::as_bytes);
        write_list(buffer, self.brackets, iter_rings(polygon), |buffer, ring| {
            write_list(buffer, self.brackets, ring, |buffer, point| {
                buffer.extend(prefix);
                write_json(buffer, &point.x)?;
                buffer.extend(separator);
                write_json(buffer, &point.y)?;
                buffer.extend(suffix);
                Ok(())
            })
        })
    }
}
