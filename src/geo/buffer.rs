//! Geodesic buffers of points and lines.

use std::f64::consts::TAU;

use geo::buffer::{BufferStyle, LineCap, LineJoin};
use geo::{Bearing, Buffer, Coord, Destination, Distance, Geodesic, LineString, MultiPolygon, Point, Polygon};

use super::area::Area;
use super::{ellipsoid, simplify};
use crate::error::{Result, fail};
use crate::limits::RequestContext;

/// A circle is approximated by an equal-area polygon with this many sides, which stays within 0.1% of the radius.
const CIRCLE_SIDE_COUNT: u32 = 64;
/// The longest segment that is treated as straight.
const MAX_SEGMENT_DEGREES: f64 = 0.05;
/// The segments of a line that share one projection: at most 270 km, over which the scale error is below 0.01%.
const SEGMENTS_PER_PROJECTION: usize = 48;
/// The maximum number of densified input points in one request.
const MAX_POINTS: f64 = 1e6;
/// The maximum number of circle vertices in one request, which allows more than 100,000 small circles.
const MAX_VERTICES: f64 = 8e6;

/// Points and lines, with the radius of their buffer.
pub struct Catchment {
    /// A path of one vertex is a point.
    pub paths: Vec<LineString>,
    pub radius_m: f64,
}

impl Catchment {
    /// The vertex count of a point's buffer, including the closing vertex.
    pub const CIRCLE_VERTEX_COUNT: usize = CIRCLE_SIDE_COUNT as usize + 1;

    /// Buffers each catchment independently. First reserves the memory of the result from `context`.
    pub fn build_buffers(catchments: &[Self], context: &RequestContext) -> Result<Vec<Area>> {
        let count_points =
            |catchment: &Self| catchment.paths.iter().map(|path| count_densified_points(path, &count_segments)).sum();
        let point_counts: Vec<f64> = catchments.iter().map(count_points).collect();
        context.reserve_memory(estimate_vertex_count(catchments, &point_counts, 4.0)? * Area::BYTES_PER_VERTEX)?;
        catchments.iter().map(|catchment| catchment.build_buffer(context)).collect()
    }

    pub(super) fn build_buffer(&self, context: &RequestContext) -> Result<Area> {
        let angle = TAU / f64::from(CIRCLE_SIDE_COUNT);
        let style = BufferStyle::new(self.radius_m).line_join(LineJoin::Round(angle)).line_cap(LineCap::Round(angle));
        let mut areas = Vec::new();
        for path in &self.paths {
            let simplified = simplify::simplify_path(&unwrap_longitudes(path), self.radius_m / 1000.0);
            let points = densify_path(&simplified, &count_segments);
            for start in (0..points.len().max(2) - 1).step_by(SEGMENTS_PER_PROJECTION) {
                context.check_cancelled()?;
                let chunk = &points[start..points.len().min(start + SEGMENTS_PER_PROJECTION + 1)];
                let projection = AzimuthalEquidistant { origin: chunk[chunk.len() / 2].into() };
                let projected_buffer = match chunk {
                    [_] => Polygon::new(build_circle(self.radius_m).into(), Vec::new()).into(),
                    _ => LineString::from_iter(chunk.iter().map(|&point| projection.project_point(point)))
                        .buffer_with_style(style.clone()),
                };
                areas.extend(projection.unproject_polygons(projected_buffer).map(Area::from_polygon));
            }
        }
        Area::try_union(areas, context)
    }
}

/// Estimates the peak vertex count of buffering `catchments`, and fails if a limit is exceeded. `point_counts` holds
/// each catchment's densified points; each point after the first of a path adds `vertices_per_point` vertices.
pub(super) fn estimate_vertex_count(
    catchments: &[Catchment],
    point_counts: &[f64],
    vertices_per_point: f64,
) -> Result<usize> {
    let count_circle_vertices = |catchment: &Catchment| -> f64 {
        let count_for_centre = |centre: &Coord| {
            let longitude_span = 4.0 * catchment.radius_m / ellipsoid::compute_metres_per_degree(centre.y).0;
            f64::from(CIRCLE_SIDE_COUNT) + longitude_span.min(360.0) / MAX_SEGMENT_DEGREES
        };
        catchment.paths.iter().filter_map(|path| path.0.first()).map(count_for_centre).sum()
    };
    let vertex_counts = catchments.iter().zip(point_counts).map(|(catchment, point_count)| {
        count_circle_vertices(catchment) + vertices_per_point * (point_count - catchment.paths.len() as f64)
    });
    let max_vertex_count = vertex_counts.clone().fold(0.0, f64::max);
    for (count, limit, quantity) in [
        (point_counts.iter().sum(), MAX_POINTS, "points"),
        (catchments.iter().map(count_circle_vertices).sum(), MAX_VERTICES, "vertices"),
        (max_vertex_count, Area::MAX_UNION_VERTICES as f64, "vertices for one feature"),
    ] {
        if count > limit {
            fail!(TooLarge, "the catchments need {count:.0} {quantity}, over the limit of {limit}; split the request");
        }
    }
    // Catchments are converted to polygons one at a time, so only the largest adds the working memory of an overlay.
    Ok(vertex_counts.sum::<f64>() as usize + Area::UNION_MEMORY_FACTOR * max_vertex_count as usize)
}

fn count_segments(start: Coord, end: Coord) -> f64 {
    (end.x - start.x).abs().max((end.y - start.y).abs()) / MAX_SEGMENT_DEGREES
}

/// Shifts longitudes so that no edge spans more than 180°: an edge from 179° to -179° crosses the antimeridian.
fn unwrap_longitudes(path: &LineString) -> LineString {
    let mut previous_longitude = path.0.first().map_or(0.0, |point| point.x);
    let unwrap_point = |point: &Coord| {
        previous_longitude = unwrap_longitude(point.x, previous_longitude);
        Coord { x: previous_longitude, y: point.y }
    };
    path.coords().map(unwrap_point).collect()
}

/// Adds the multiple of 360° that brings `longitude` closest to `reference`.
fn unwrap_longitude(longitude: f64, reference: f64) -> f64 {
    longitude + 360.0 * ((reference - longitude) / 360.0).round()
}

/// Returns the length of the result of [`densify_path`], without allocating it.
pub(super) fn count_densified_points(path: &LineString, count_segments: &impl Fn(Coord, Coord) -> f64) -> f64 {
    1.0 + unwrap_longitudes(path).lines().map(|edge| count_segments(edge.start, edge.end).ceil()).sum::<f64>()
}

/// Divides each edge of `path` into `count_segments(start, end)` equal segments, rounded up.
pub(super) fn densify_path(path: &LineString, count_segments: &impl Fn(Coord, Coord) -> f64) -> Vec<Coord> {
    let path = unwrap_longitudes(path);
    let mut points: Vec<Coord> = path.0.first().copied().into_iter().collect();
    for edge in path.lines() {
        let segment_count = count_segments(edge.start, edge.end).ceil();
        let interpolate_point = |index: u32| edge.start + edge.delta() * (f64::from(index) / segment_count);
        points.extend((1..=segment_count as u32).map(interpolate_point));
    }
    points
}

/// Returns an unclosed counter-clockwise ring centred on the origin.
pub(super) fn build_circle(radius: f64) -> Vec<Coord> {
    let angle = TAU / f64::from(CIRCLE_SIDE_COUNT);
    let circumradius = radius * (angle / angle.sin()).sqrt();
    let directions = (0..CIRCLE_SIDE_COUNT).map(|index| (f64::from(index) * angle).sin_cos());
    directions.map(|(y, x)| Coord { x, y } * circumradius).collect()
}

/// A projection to metres east and north of `origin`, which preserves distances and bearings from it.
pub(super) struct AzimuthalEquidistant {
    pub origin: Point,
}

impl AzimuthalEquidistant {
    fn project_point(&self, point: Coord) -> Coord {
        let (x, y) = Geodesic.bearing(self.origin, point.into()).to_radians().sin_cos();
        Coord { x, y } * Geodesic.distance(self.origin, point.into())
    }

    fn unproject_point(&self, Coord { x, y }: Coord, reference_longitude: f64) -> Coord {
        let point = Geodesic.destination(self.origin, x.atan2(y).to_degrees(), x.hypot(y));
        Coord { x: unwrap_longitude(point.x(), reference_longitude), y: point.y() }
    }

    /// Converts to longitude and latitude. Longitudes may exceed ±180°.
    pub fn unproject_polygons(&self, polygons: MultiPolygon) -> impl Iterator<Item = Polygon> {
        polygons.into_iter().filter(|polygon| polygon.exterior().0.len() > 3).map(|polygon| {
            let holes = polygon.interiors().iter().map(|hole| self.unproject_ring(hole));
            Polygon::new(self.unproject_ring(polygon.exterior()), holes.collect())
        })
    }

    fn unproject_ring(&self, projected_ring: &LineString) -> LineString {
        let Some(&start) = projected_ring.0.first() else { return projected_ring.clone() };
        let first = self.unproject_point(start, unwrap_longitude(self.origin.x(), 0.0));
        let mut ring = vec![first];
        projected_ring.lines().for_each(|edge| self.unproject_edge(edge.start, edge.end, 0, &mut ring));
        // A ring that encloses a pole ends 360° from its start, and is closed along the pole's latitude.
        if let Some(&last) = ring.last().filter(|last| (last.x - first.x).abs() > 180.0) {
            let y = 90_f64.copysign(self.origin.y());
            ring.extend([Coord { y, ..last }, Coord { y, ..first }]);
            let shift = unwrap_longitude(first.x.midpoint(last.x), 0.0) - first.x.midpoint(last.x);
            ring.iter_mut().for_each(|point| point.x += shift);
        }
        LineString(ring)
    }

    /// Appends an edge to `ring`, bisecting it: its curvature in degrees grows with the longitude that it spans.
    fn unproject_edge(&self, start: Coord, end: Coord, depth: u32, ring: &mut Vec<Coord>) {
        let previous_longitude = ring.last().map_or(0.0, |point| point.x);
        let point = self.unproject_point(end, previous_longitude);
        if (point.x - previous_longitude).abs() <= MAX_SEGMENT_DEGREES || depth == 20 {
            return ring.push(point);
        }
        let midpoint = (start + end) / 2.0;
        self.unproject_edge(start, midpoint, depth + 1, ring);
        self.unproject_edge(midpoint, end, depth + 1, ring);
    }
}
