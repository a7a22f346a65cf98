//! `Area`: a repaired multipolygon in longitude and latitude, with its boolean operations.

use geo::bool_ops::{BooleanOps, FillRule};
use geo::{Coord, CoordsIter, LineString, MapCoords, MapCoordsInPlace, MultiPolygon, OpType, Polygon, Winding};

use super::bbox::LonLatBox;
use super::{clip, ellipsoid};

/// A region within ±180° of longitude, as closed rings whose winding number is 1 at every interior point.
#[derive(Debug, Clone, Default)]
pub struct Area {
    rings: Vec<LineString>,
    bounds: LonLatBox,
}

/// Adapts a slice of rings to `geo`'s boolean operations.
struct RingSlice<'a>(&'a [LineString]);

impl BooleanOps for RingSlice<'_> {
    type Scalar = f64;

    fn rings(&self) -> impl Iterator<Item = &LineString> {
        self.0.iter()
    }
}

fn overlay_rings(subject: &[LineString], operation: OpType, operand: &[LineString]) -> MultiPolygon {
    RingSlice(subject).boolean_op_with_fill_rule(&RingSlice(operand), operation, FillRule::NonZero)
}

/// Returns valid polygons that cover the points where the winding number of `rings` is not zero.
pub(super) fn dissolve_rings(rings: &[LineString]) -> MultiPolygon {
    overlay_rings(rings, OpType::Union, &[])
}

pub(super) fn extract_rings(polygons: MultiPolygon) -> Vec<LineString> {
    let rings = polygons.into_iter().map(Polygon::into_inner);
    rings.flat_map(|(exterior, holes)| std::iter::once(exterior).chain(holes)).collect()
}

/// Returns rings with winding number 1 inside `ring`, whatever its orientation or self-intersections.
fn repair_ring(mut ring: LineString) -> Vec<LineString> {
    ring.close();
    if !is_convex_quadrilateral(&ring) {
        return extract_rings(dissolve_rings(&[ring]));
    }
    ring.make_ccw_winding();
    vec![ring]
}

/// Selects a fast path: most posted geometries are boxes and grid cells, which need no repair.
fn is_convex_quadrilateral(ring: &LineString) -> bool {
    let [a, b, c, d, _] = ring.0[..] else { return false };
    let compute_cross_product = |[p, q, r]: [Coord; 3]| (q.x - p.x) * (r.y - q.y) - (q.y - p.y) * (r.x - q.x);
    let cross_products = [[a, b, c], [b, c, d], [c, d, a], [d, a, b]].map(compute_cross_product);
    cross_products.iter().all(|&product| product > 0.0) || cross_products.iter().all(|&product| product < 0.0)
}

impl Area {
    /// The memory of one vertex, from its ring to its GeoJSON.
    pub(crate) const BYTES_PER_VERTEX: usize = 100;

    /// Repairs polygons of any orientation. Self-intersections and overlaps count once, and longitudes wrap at ±180°.
    pub fn from_polygons(polygons: impl IntoIterator<Item = Polygon>) -> Self {
        Self::union(polygons.into_iter().map(Self::from_polygon))
    }

    pub(super) fn from_polygon(polygon: Polygon) -> Self {
        let (exterior, holes) = polygon.into_inner();
        let holes: Vec<LineString> = holes.into_iter().flat_map(repair_ring).collect();
        let mut rings = repair_ring(exterior);
        if !holes.is_empty() {
            rings = extract_rings(overlay_rings(&rings, OpType::Difference, &holes));
        }
        Self::wrap_at_antimeridian(rings)
    }

    pub(super) fn new(rings: Vec<LineString>) -> Self {
        Self { bounds: clip::compute_bounds(&rings), rings }
    }

    fn wrap_at_antimeridian(rings: Vec<LineString>) -> Self {
        let area = Self::new(rings);
        if area.bounds.west >= -180.0 && area.bounds.east <= 180.0 {
            return area;
        }
        let shifted_parts = [-360.0, 0.0, 360.0].map(|shift| {
            let mut part =
                clip::clip_rings(&area.rings, &LonLatBox { west: shift - 180.0, east: shift + 180.0, ..area.bounds });
            part.iter_mut().for_each(|ring| ring.map_coords_in_place(|point| Coord { x: point.x - shift, ..point }));
            part
        });
        let rings = shifted_parts.concat();
        // The parts can overlap only if the input spans more than 360°.
        Self::new(if area.bounds.width() > 360.0 { extract_rings(dissolve_rings(&rings)) } else { rings })
    }

    pub fn rings(&self) -> &[LineString] {
        &self.rings
    }

    pub(super) fn into_rings(self) -> Vec<LineString> {
        self.rings
    }

    pub fn count_vertices(&self) -> usize {
        self.rings.iter().map(|ring| ring.0.len()).sum()
    }

    pub fn bounds(&self) -> LonLatBox {
        self.bounds
    }

    pub fn is_empty(&self) -> bool {
        self.rings.is_empty()
    }

    /// The area on the WGS 84 ellipsoid.
    pub fn km2(&self) -> f64 {
        self.rings.iter().map(ellipsoid::compute_ring_km2).sum::<f64>().max(0.0)
    }

    /// Whether `bounds` lies entirely inside. The test is conservative: it may return false for a box near an edge.
    pub fn contains_box(&self, bounds: &LonLatBox) -> bool {
        self.classify_box(bounds) == Some(true)
    }

    /// Returns `None` if the areas are disjoint or only touch.
    pub fn intersection(&self, other: &Self) -> Option<Self> {
        let common_bounds = self.bounds.intersection(&other.bounds)?;
        // The overlay rounds to 2^-29 of its extent, so clipping first makes it both faster and more precise.
        let clip_area = |area: &Self| clip::clip_rings(&area.rings, &common_bounds);
        let rings = match (self.classify_box(&common_bounds), other.classify_box(&common_bounds)) {
            (Some(false), _) | (_, Some(false)) => return None,
            (_, Some(true)) => clip_area(self),
            (Some(true), _) => clip_area(other),
            (None, None) => extract_rings(overlay_rings(&clip_area(self), OpType::Intersection, &clip_area(other))),
        };
        let min_square_degrees = 1e-8 * common_bounds.width() * common_bounds.height();
        (clip::compute_square_degrees(&rings) > min_square_degrees).then(|| Self::new(rings))
    }

    /// Returns the part of `self` outside `other`.
    #[must_use]
    pub fn difference(&self, other: &Self) -> Self {
        let other_rings = clip::clip_rings(&other.rings, &self.bounds);
        Self::new(extract_rings(overlay_rings(&self.rings, OpType::Difference, &other_rings)))
    }

    /// Returns `Some(true)` if `bounds` is inside, `Some(false)` if it is outside, and `None` if an edge may cross it.
    pub fn classify_box(&self, bounds: &LonLatBox) -> Option<bool> {
        let (x, y) = bounds.centre();
        let mut winding_number = 0;
        for edge in self.rings.iter().flat_map(LineString::lines) {
            let (start, end) = (edge.start, edge.end);
            if start.y.max(end.y) <= bounds.south || start.y.min(end.y) >= bounds.north {
                continue;
            }
            if start.x.max(end.x) > bounds.west && start.x.min(end.x) < bounds.east {
                return None;
            }
            if start.x > x {
                winding_number += i32::from(end.y > y) - i32::from(start.y > y);
            }
        }
        Some(winding_number != 0)
    }

    /// Returns valid polygons with counter-clockwise exteriors.
    pub fn to_polygons(&self) -> MultiPolygon {
        if self.rings.iter().all(|ring| is_convex_quadrilateral(ring) && ring.is_ccw()) {
            return self.rings.iter().map(|ring| Polygon::new(ring.clone(), Vec::new())).collect();
        }
        let unrounded = dissolve_rings(&self.rings);
        // The overlay leaves noise in the last digits. Eight decimals resolve 1 mm, and halve the size of the text.
        let round_degrees = |degrees: f64| (degrees * 1e8).round() / 1e8;
        let rounded = unrounded.map_coords(|point| Coord { x: round_degrees(point.x), y: round_degrees(point.y) });
        // Rounding can make a sliver self-intersect, in which case a second overlay changes the ring or vertex count.
        let count_elements = |polygons: &MultiPolygon| (polygons.rings().count(), polygons.coords_count());
        let repaired = dissolve_rings(&extract_rings(rounded.clone()));
        if count_elements(&repaired) == count_elements(&rounded) { rounded } else { unrounded }
    }
}

impl From<LonLatBox> for Area {
    fn from(LonLatBox { west, south, east, north }: LonLatBox) -> Self {
        let ring = vec![(west, south), (east, south), (east, north), (west, north), (west, south)];
        Self::wrap_at_antimeridian(vec![ring.into()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn world_area_matches_published_value() {
        assert!((Area::from(LonLatBox::WORLD).km2() - 510_065_621.724).abs() < 0.01);
    }
}
