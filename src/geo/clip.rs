//! Sutherland-Hodgman clipping of rings at meridians and parallels.
//!
//! Clipping a concave ring may leave zero-width edges along the clip line. They enclose no area, so sums stay exact.

use geo::{Coord, LineString};

use super::bbox::LonLatBox;

#[derive(Debug, Clone, Copy)]
pub enum ClipLine {
    Meridian(f64),
    Parallel(f64),
}

impl ClipLine {
    /// Returns the signed distance of `point` east or north of the line, in degrees.
    fn compute_offset(self, point: Coord) -> f64 {
        match self {
            Self::Meridian(longitude) => point.x - longitude,
            Self::Parallel(latitude) => point.y - latitude,
        }
    }

    fn intersect_edge(self, start: Coord, end: Coord) -> Coord {
        let (start_offset, end_offset) = (self.compute_offset(start), self.compute_offset(end));
        let point = start + (end - start) * (start_offset / (start_offset - end_offset));
        match self {
            Self::Meridian(x) => Coord { x, ..point },
            Self::Parallel(y) => Coord { y, ..point },
        }
    }

    /// Returns the part of `ring` on one `side`: `1.0` is east or north, and `-1.0` is west or south.
    fn clip_ring(self, ring: &LineString, side: f64) -> Option<LineString> {
        let mut vertices = Vec::with_capacity(ring.0.len().min(64) + 2);
        let mut has_inner_vertex = false;
        for edge in ring.lines() {
            let start_offset = self.compute_offset(edge.start) * side;
            let end_offset = self.compute_offset(edge.end) * side;
            has_inner_vertex |= start_offset > 0.0;
            if start_offset >= 0.0 {
                vertices.push(edge.start);
            }
            if start_offset * end_offset < 0.0 {
                vertices.push(self.intersect_edge(edge.start, edge.end));
            }
        }
        let first = *vertices.first().filter(|_| has_inner_vertex)?;
        vertices.push(first);
        Some(LineString(vertices))
    }

    /// Returns the parts west or south of the line, and then the parts east or north of it.
    pub fn split_rings(self, rings: Vec<LineString>) -> [Vec<LineString>; 2] {
        let [mut lower_rings, mut upper_rings] = [Vec::new(), Vec::new()];
        for ring in rings {
            if ring.coords().all(|&point| self.compute_offset(point) <= 0.0) {
                lower_rings.push(ring);
            } else if ring.coords().all(|&point| self.compute_offset(point) >= 0.0) {
                upper_rings.push(ring);
            } else {
                lower_rings.extend(self.clip_ring(&ring, -1.0));
                upper_rings.extend(self.clip_ring(&ring, 1.0));
            }
        }
        [lower_rings, upper_rings]
    }
}

pub fn clip_rings(rings: &[LineString], bounds: &LonLatBox) -> Vec<LineString> {
    let sides = [
        (ClipLine::Meridian(bounds.west), 1.0),
        (ClipLine::Meridian(bounds.east), -1.0),
        (ClipLine::Parallel(bounds.south), 1.0),
        (ClipLine::Parallel(bounds.north), -1.0),
    ];
    let clip_to_bounds = |ring: &LineString| {
        // Most rings of a large area lie entirely outside `bounds`, and are skipped without an allocation.
        if sides.iter().any(|&(line, side)| ring.coords().all(|&point| line.compute_offset(point) * side <= 0.0)) {
            return None;
        }
        let [(first_line, first_side), other_sides @ ..] = sides;
        let clipped_ring = first_line.clip_ring(ring, first_side)?;
        other_sides.into_iter().try_fold(clipped_ring, |ring, (line, side)| line.clip_ring(&ring, side))
    };
    let mut clipped_rings: Vec<LineString> = rings.iter().filter_map(clip_to_bounds).collect();
    // A plan can hold a million clipped areas, most of which have one ring.
    clipped_rings.shrink_to_fit();
    clipped_rings
}

/// Returns the bounding box of `rings`, which has zero width and height if there are no vertices.
pub fn compute_bounds(rings: &[LineString]) -> LonLatBox {
    let mut points = rings.iter().flat_map(LineString::coords);
    let Coord { x, y } = points.next().copied().unwrap_or_default();
    points.fold(LonLatBox { west: x, south: y, east: x, north: y }, |bounds, point| LonLatBox {
        west: bounds.west.min(point.x),
        south: bounds.south.min(point.y),
        east: bounds.east.max(point.x),
        north: bounds.north.max(point.y),
    })
}

/// Returns the signed planar area of `rings`; counter-clockwise is positive.
pub fn compute_square_degrees(rings: &[LineString]) -> f64 {
    let compute_doubled_area = |ring: &LineString| -> f64 {
        let origin_x = ring.0.first().map_or(0.0, |point| point.x);
        ring.lines().map(|edge| (edge.start.x - origin_x + (edge.end.x - origin_x)) * edge.dy()).sum()
    };
    rings.iter().map(compute_doubled_area).sum::<f64>() / 2.0
}
