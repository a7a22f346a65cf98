//! Lengths and areas on the WGS 84 ellipsoid.

use geo::{Coord, LineString};

const SEMI_MAJOR_AXIS_M: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 6.694_379_990_141_316e-3;

/// Returns the lengths of one degree of longitude and of one degree of latitude at `latitude`.
pub fn compute_metres_per_degree(latitude: f64) -> (f64, f64) {
    let (sin, cos) = latitude.to_radians().sin_cos();
    let w_squared = 1.0 - ECCENTRICITY_SQUARED * sin * sin;
    let normal_arc_m = SEMI_MAJOR_AXIS_M.to_radians() / w_squared.sqrt();
    (normal_arc_m * cos, normal_arc_m * (1.0 - ECCENTRICITY_SQUARED) / w_squared)
}

/// Converts to Earth-centred coordinates in metres, with axes through 0°, 90° E and the North Pole.
pub fn to_geocentric(lon_lat: Coord) -> [f64; 3] {
    let ((sin_x, cos_x), (sin_y, cos_y)) = (lon_lat.x.to_radians().sin_cos(), lon_lat.y.to_radians().sin_cos());
    let normal_radius = SEMI_MAJOR_AXIS_M / (1.0 - ECCENTRICITY_SQUARED * sin_y * sin_y).sqrt();
    [normal_radius * cos_y * cos_x, normal_radius * cos_y * sin_x, normal_radius * (1.0 - ECCENTRICITY_SQUARED) * sin_y]
}

fn compute_km2_per_square_degree(latitude: f64) -> f64 {
    let (x_scale, y_scale) = compute_metres_per_degree(latitude);
    x_scale * y_scale / 1e6
}

/// Returns the signed area of a ring whose edges are straight in longitude and latitude; counter-clockwise is positive.
///
/// By Green's theorem, the area is the integral of `longitude x density(latitude)` along the ring. Two-point Gauss
/// quadrature over steps of at most half a degree is accurate to 1e-12.
pub fn compute_ring_km2(ring: &LineString) -> f64 {
    const GAUSS_NODES: [f64; 2] = [0.211_324_865_405_187_1, 0.788_675_134_594_812_9];
    let Some(origin) = ring.0.first() else { return 0.0 };
    let mut km2 = 0.0;
    for edge in ring.lines().filter(|edge| edge.dy() != 0.0) {
        let step_count = (edge.dy().abs() * 2.0) as u32 + 1;
        let step = edge.delta() / f64::from(step_count);
        for t in (0..step_count).flat_map(|index| GAUSS_NODES.map(|node| f64::from(index) + node)) {
            let x_offset = edge.start.x - origin.x + step.x * t;
            if x_offset != 0.0 {
                km2 += x_offset * compute_km2_per_square_degree(edge.start.y + step.y * t) * step.y / 2.0;
            }
        }
    }
    km2
}
