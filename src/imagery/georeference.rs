//! Converts between a raster's pixel coordinates and longitude and latitude.

use geo::{LineString, Polygon};
use geotiff_core::GeoTransform;

use super::pixels::PixelRect;
use crate::error::{Result, fail};
use crate::geo::{Area, Crs, LonLatBox, TileId, WEB_MERCATOR_EDGE, compute_metres_per_degree};

/// The geographic extent of a north-up image that has no georeferencing.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ImageExtent {
    /// Pixels are evenly spaced in longitude and latitude.
    Box(LonLatBox),
    /// Pixels are evenly spaced in Web Mercator.
    Tile(TileId),
}

#[derive(Debug, Clone)]
pub struct Georeference {
    crs: Crs,
    transform: GeoTransform,
    x_period: Option<f64>,
    /// The pixels that the raster contains.
    pub extent: PixelRect,
    /// The longer side of the raster's centre pixel, in metres.
    pub pixel_m: f64,
}

impl Georeference {
    pub fn new(crs: Crs, transform: GeoTransform, extent: PixelRect) -> Result<Self> {
        let georeference = Self { x_period: crs.x_period(), crs, transform, extent, pixel_m: 0.0 };
        let Some(pixel_m) = georeference.measure_pixel_size() else {
            fail!(
                Unusable,
                "the georeferenced extent does not lie on the Earth; check the projection and corner coordinates"
            );
        };
        Ok(Self { pixel_m, ..georeference })
    }

    pub fn from_image_extent(extent: ImageExtent, (width, height): (i64, i64)) -> Result<Self> {
        let (epsg, west, north, x_span, y_span) = match extent {
            ImageExtent::Box(bounds) => (Crs::LON_LAT, bounds.west, bounds.north, bounds.width(), bounds.height()),
            ImageExtent::Tile(TileId { z, x, y }) => {
                let tile_m = 2.0 * WEB_MERCATOR_EDGE / f64::from(1_u32 << z);
                let west = f64::from(x) * tile_m - WEB_MERCATOR_EDGE;
                (Crs::WEB_MERCATOR, west, WEB_MERCATOR_EDGE - f64::from(y) * tile_m, tile_m, tile_m)
            }
        };
        let transform =
            GeoTransform::from_origin_and_pixel_size(west, north, x_span / width as f64, -y_span / height as f64);
        Self::new(Crs::from_epsg(epsg)?, transform, PixelRect::from_size((width, height)))
    }

    pub fn with_extent(self, extent: PixelRect) -> Result<Self> {
        Self::new(self.crs, self.transform, extent)
    }

    fn centre(&self) -> (f64, f64) {
        let PixelRect { left, top, right, bottom } = self.extent;
        ((left + right) as f64 / 2.0, (top + bottom) as f64 / 2.0)
    }

    fn measure_pixel_size(&self) -> Option<f64> {
        let (column, row) = self.centre();
        let (longitude, latitude) = self.to_lon_lat(column, row)?;
        self.to_pixel(longitude, latitude, longitude).filter(|_| latitude.abs() <= 90.0)?;
        let (east_m, north_m) = compute_metres_per_degree(latitude);
        let measure_distance = |column: f64, row: f64| {
            let (x, y) = self.to_lon_lat(column, row)?;
            Some(((wrap_to_nearest(x, longitude, 360.0) - longitude) * east_m).hypot((y - latitude) * north_m))
        };
        Some(measure_distance(column + 1.0, row)?.max(measure_distance(column, row + 1.0)?))
            .filter(|size| size.is_normal())
    }

    fn to_lon_lat(&self, column: f64, row: f64) -> Option<(f64, f64)> {
        let (x, y) = self.transform.pixel_to_geo(column, row);
        // A raster may cross the antimeridian, but may not wrap around the Earth many times.
        self.crs.to_lon_lat(x, y).filter(|(longitude, _)| longitude.abs() <= 1080.0)
    }

    /// Returns the column and row of a point. If the projection is periodic in x, all points near `anchor_longitude`
    /// map to the same period, the one nearest to the raster.
    pub fn to_pixel(&self, longitude: f64, latitude: f64, anchor_longitude: f64) -> Option<(f64, f64)> {
        let (mut x, y) = self.crs.project_lon_lat(longitude, latitude)?;
        if let Some(period) = self.x_period {
            let (column, row) = self.centre();
            let anchor_x = self.crs.project_lon_lat(anchor_longitude, latitude)?.0;
            x = wrap_to_nearest(
                x,
                wrap_to_nearest(anchor_x, self.transform.pixel_to_geo(column, row).0, period),
                period,
            );
        }
        self.transform.geo_to_pixel(x, y)
    }

    /// Whether the corners of `other` are within 1.5 pixels of this raster's.
    pub fn has_same_corners(&self, other: &Self) -> bool {
        let get_corners = |extent: PixelRect| {
            [(extent.left, extent.top), (extent.right, extent.bottom)].map(|(x, y)| (x as f64, y as f64))
        };
        get_corners(self.extent).into_iter().zip(get_corners(other.extent)).all(|(expected, (column, row))| {
            let actual = other.to_lon_lat(column, row).and_then(|(x, y)| self.to_pixel(x, y, x));
            actual.is_some_and(|actual| (actual.0 - expected.0).hypot(actual.1 - expected.1) < 1.5)
        })
    }

    /// The raster's boundary, buffered by `margin_m`; or the whole Earth if it leaves the projection's domain.
    pub fn compute_footprint(&self, margin_m: f64) -> Area {
        self.trace_boundary(margin_m / self.pixel_m)
            .map_or(LonLatBox::WORLD.into(), |ring| Area::from_polygons([Polygon::new(ring, Vec::new())]))
    }

    fn trace_boundary(&self, margin_pixels: f64) -> Option<LineString> {
        /// Keeps a 200 km edge within a metre of its true curve.
        const SEGMENTS_PER_EDGE: u32 = 32;
        let PixelRect { left, top, right, bottom } = self.extent;
        let [left, top] = [left, top].map(|edge| edge as f64 - margin_pixels);
        let [right, bottom] = [right, bottom].map(|edge| edge as f64 + margin_pixels);
        let corners = [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)];
        let mut ring: Vec<(f64, f64)> = Vec::new();
        for [start, end] in corners.array_windows() {
            for t in (0..=SEGMENTS_PER_EDGE).map(|step| f64::from(step) / f64::from(SEGMENTS_PER_EDGE)) {
                let (x, y) = self.to_lon_lat(start.0 + (end.0 - start.0) * t, start.1 + (end.1 - start.1) * t)?;
                ring.push((ring.last().map_or(x, |last| wrap_to_nearest(x, last.0, 360.0)), y.clamp(-90.0, 90.0)));
            }
        }
        // A boundary that spans all longitudes encloses a pole.
        let (first, last) = (*ring.first()?, *ring.last()?);
        if (first.0 - last.0).abs() > 180.0 {
            let pole_latitude = 90_f64.copysign(ring.iter().map(|point| point.1).sum());
            ring.extend([(last.0, pole_latitude), (first.0, pole_latitude)]);
        }
        Some(ring.into())
    }
}

/// Shifts `value` by the multiple of `period` that brings it nearest to `target`.
fn wrap_to_nearest(value: f64, target: f64, period: f64) -> f64 {
    value + ((target - value) / period).round() * period
}
