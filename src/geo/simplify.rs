//! Geometry simplification, for smaller responses and low zoom levels.

use geo::{Coord, LineString, Simplify};

use super::area::Area;
use super::ellipsoid;

/// Douglas-Peucker is quadratic in the worst case, so it runs on chunks of this many edges.
const CHUNK_SIZE: usize = 512;

/// Removes vertices from `path`, moving it by at most `tolerance_m`. The endpoints are retained.
pub(super) fn simplify_path(path: &LineString, tolerance_m: f64) -> LineString {
    let mut vertices: Vec<Coord> = path.0.first().copied().into_iter().collect();
    for start in (0..path.0.len().saturating_sub(1)).step_by(CHUNK_SIZE) {
        let chunk = &path.0[start..path.0.len().min(start + CHUNK_SIZE + 1)];
        // A degree of longitude is longest nearest the equator, so using that latitude never underestimates a distance.
        let min_latitude = chunk.iter().fold(90.0, |latitude, point| point.y.abs().min(latitude));
        let (x_scale, y_scale) = ellipsoid::compute_metres_per_degree(min_latitude);
        let projected: LineString =
            chunk.iter().map(|point| Coord { x: point.x * x_scale, y: point.y * y_scale }).collect();
        vertices.extend(projected.simplify_idx(tolerance_m).into_iter().skip(1).map(|index| chunk[index]));
    }
    LineString(vertices)
}

impl Area {
    /// Simplifies to within `tolerance_m`, dropping smaller islands and holes. If that would leave the area empty, the
    /// tolerance is reduced.
    #[must_use]
    pub fn simplify_geometry(&self, tolerance_m: f64) -> Self {
        let try_simplify = |tolerance_m: f64| {
            let rings = self.rings().iter().map(|ring| simplify_path(ring, tolerance_m));
            Some(Self::new(rings.filter(|ring| ring.0.len() > 3).collect())).filter(|area| area.km2() > 0.0)
        };
        let mut tolerances = (0..6).map(|attempt| tolerance_m / f64::from(1 << (2 * attempt)));
        tolerances.find_map(try_simplify).unwrap_or_else(|| self.clone())
    }
}
