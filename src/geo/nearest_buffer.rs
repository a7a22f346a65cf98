//! Disjoint buffers: each point belongs to the nearest catchment whose radius covers it.
//!
//! This is a Voronoi diagram bounded by discs. Each site's disc is clipped at its bisector with each neighbour, nearest
//! first, until the remaining neighbours are too distant to affect it. A line is sampled as a sequence of sites.

use geo::bool_ops::{BooleanOps, FillRule};
use geo::{ConvexHull, Coord, CoordsIter, LineString, MultiPolygon, OpType, Polygon};
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::area::Area;
use super::buffer::{self, AzimuthalEquidistant, Catchment, build_circle};
use super::{ellipsoid, simplify};
use crate::error::Result;
use crate::limits::RequestContext;

/// The number of sites sampled along a line, for each length equal to the buffer radius.
const SITES_PER_RADIUS: f64 = 32.0;
const MEAN_EARTH_RADIUS_M: f64 = 6_371_008.8;
/// Sites closer than this are coincident.
const COINCIDENCE_TOLERANCE_M: f64 = 1e-3;

struct Site {
    lon_lat: Coord,
    catchment_index: usize,
}

/// Site indices by geocentric position.
type SiteTree = RTree<GeomWithData<[f64; 3], usize>>;

impl Catchment {
    /// Like [`Self::build_buffers`], but gives each overlap to the nearest catchment; if coincident, to the first.
    pub fn build_nearest_buffers(catchments: &[Self], context: &RequestContext) -> Result<Vec<Area>> {
        let (mut paths, mut point_counts) = (Vec::<(usize, LineString)>::new(), vec![0.0; catchments.len()]);
        for (index, catchment) in catchments.iter().enumerate() {
            for path in &catchment.paths {
                let path = simplify::simplify_path(path, catchment.radius_m / 1000.0);
                point_counts[index] += buffer::count_densified_points(&path, &catchment.create_site_counter());
                paths.push((index, path));
            }
        }
        context
            .reserve_memory(buffer::estimate_vertex_count(catchments, &point_counts, 6.0)? * Area::BYTES_PER_VERTEX)?;
        let mut sites = Vec::new();
        for &(catchment_index, ref path) in &paths {
            let points = buffer::densify_path(path, &catchments[catchment_index].create_site_counter());
            sites.extend(points.into_iter().map(|lon_lat| Site { lon_lat, catchment_index }));
        }
        let to_entry = |(index, site): (usize, &Site)| GeomWithData::new(ellipsoid::to_geocentric(site.lon_lat), index);
        let tree = SiteTree::bulk_load(sites.iter().enumerate().map(to_entry).collect());

        let mut areas = vec![Area::default(); catchments.len()];
        for catchment_sites in sites.chunk_by(|a, b| a.catchment_index == b.catchment_index) {
            let catchment_index = catchment_sites[0].catchment_index;
            let catchment = &catchments[catchment_index];
            let has_lines = catchment.paths.iter().any(|path| path.0.len() > 1);
            // Discs along a line are enlarged by 1%; intersecting with the line's buffer then gives a smooth boundary.
            let radius_m = catchment.radius_m * if has_lines { 1.01 } else { 1.0 };
            let mut cell_areas = Vec::new();
            for site in catchment_sites {
                context.check_cancelled()?;
                let cell = build_voronoi_cell(site, radius_m, &sites, &tree, catchments);
                let projection = AzimuthalEquidistant { origin: site.lon_lat.into() };
                cell_areas.extend(projection.unproject_polygons(cell).map(Area::from_polygon));
            }
            let area = Area::try_union(cell_areas, context)?;
            areas[catchment_index] =
                if has_lines { area.intersection(&catchment.build_buffer(context)?).unwrap_or_default() } else { area };
        }
        Ok(areas)
    }

    /// Returns a function that gives the number of sites to sample on an edge.
    fn create_site_counter(&self) -> impl Fn(Coord, Coord) -> f64 {
        |start, end| {
            let (x_scale, y_scale) = ellipsoid::compute_metres_per_degree(start.y.midpoint(end.y));
            ((end.x - start.x) * x_scale).hypot((end.y - start.y) * y_scale) / self.radius_m * SITES_PER_RADIUS
        }
    }
}

/// Returns the part of the disc of `site` that no nearer site covers, in the projection centred on `site`.
fn build_voronoi_cell(
    site: &Site,
    disc_radius_m: f64,
    sites: &[Site],
    tree: &SiteTree,
    catchments: &[Catchment],
) -> MultiPolygon {
    let (position, site_radius_m) = (ellipsoid::to_geocentric(site.lon_lat), catchments[site.catchment_index].radius_m);
    let (sin_x, cos_x) = site.lon_lat.x.to_radians().sin_cos();
    let (sin_y, cos_y) = site.lon_lat.y.to_radians().sin_cos();
    let mut cell = VoronoiCell::new(build_circle(disc_radius_m));
    for (neighbour, chord_squared) in tree.nearest_neighbor_iter_with_distance_2(position) {
        let distance = 2.0 * MEAN_EARTH_RADIUS_M * (chord_squared.sqrt() / (2.0 * MEAN_EARTH_RADIUS_M)).min(1.0).asin();
        if distance > 2.0 * cell.max_distance {
            break;
        }
        let neighbour_catchment = sites[neighbour.data].catchment_index;
        let neighbour_radius_m = catchments[neighbour_catchment].radius_m;
        if distance < COINCIDENCE_TOLERANCE_M {
            match (neighbour_catchment < site.catchment_index, neighbour_radius_m < site_radius_m) {
                (true, true) => cell.subtract_ring(build_circle(neighbour_radius_m)),
                (true, false) => return MultiPolygon::empty(),
                (false, _) => {}
            }
            continue;
        }
        let [x, y, z] = [0, 1, 2].map(|axis| neighbour.geom()[axis] - position[axis]);
        let offset = Coord { x: y * cos_x - x * sin_x, y: z * cos_y - (x * cos_x + y * sin_x) * sin_y };
        let direction = offset / offset.x.hypot(offset.y);
        // Cells of one catchment overlap slightly, so that rounding leaves no gaps between them.
        let overlap =
            if neighbour_catchment == site.catchment_index { site_radius_m / SITES_PER_RADIUS / 8.0 } else { 0.0 };
        let Some(clipped_hull) = clip_to_half_plane(&cell.hull, direction, distance / 2.0 + overlap) else { continue };
        if neighbour_radius_m >= site_radius_m {
            cell.set_hull(clipped_hull);
        } else if distance - neighbour_radius_m * 1.001 < cell.max_distance {
            let disc: Vec<Coord> =
                build_circle(neighbour_radius_m).into_iter().map(|point| point + direction * distance).collect();
            cell.subtract_ring(clip_to_half_plane(&disc, -direction, -distance / 2.0).unwrap_or(disc));
        }
    }
    cell.apply_subtractions()
}

/// A cell under construction. A neighbour with an equal or larger radius clips `hull` at the bisector; a neighbour with
/// a smaller radius subtracts only its own clipped disc.
struct VoronoiCell {
    /// A convex ring that contains the cell.
    hull: Vec<Coord>,
    /// The distance from the site to the furthest vertex of `hull`.
    max_distance: f64,
    /// The result of the subtractions applied so far.
    remainder: Option<MultiPolygon>,
    pending_subtractions: Vec<Polygon>,
    batch_size: usize,
}

impl VoronoiCell {
    const MIN_BATCH_SIZE: usize = 6;

    fn new(disc: Vec<Coord>) -> Self {
        let (hull, pending_subtractions) = (Vec::new(), Vec::new());
        let mut cell =
            Self { hull, max_distance: 0.0, remainder: None, pending_subtractions, batch_size: Self::MIN_BATCH_SIZE };
        cell.set_hull(disc);
        cell
    }

    fn set_hull(&mut self, hull: Vec<Coord>) {
        self.max_distance = hull.iter().fold(0.0, |max_distance, point| point.x.hypot(point.y).max(max_distance));
        self.hull = hull;
    }

    /// Subtractions are applied in small batches: where sites are dense, the first ones shrink `hull` enough to skip
    /// the remaining neighbours.
    fn subtract_ring(&mut self, ring: Vec<Coord>) {
        self.pending_subtractions.push(Polygon::new(ring.into(), Vec::new()));
        if self.pending_subtractions.len() >= self.batch_size {
            let remainder = self.apply_subtractions();
            self.set_hull(remainder.convex_hull().into_inner().0.0);
            self.batch_size = Self::MIN_BATCH_SIZE.max(remainder.coords_count() / 32);
            self.remainder = Some(remainder);
        }
    }

    fn apply_subtractions(&mut self) -> MultiPolygon {
        let hull = Polygon::new(self.hull.clone().into(), Vec::new());
        let remainder =
            self.remainder.take().map_or_else(|| hull.clone().into(), |remainder| remainder.intersection(&hull));
        match MultiPolygon(std::mem::take(&mut self.pending_subtractions)) {
            polygons if polygons.0.is_empty() => remainder,
            polygons => remainder.boolean_op_with_fill_rule(&polygons, OpType::Difference, FillRule::NonZero),
        }
    }
}

/// Clips a convex `ring` to the points at most `limit` along `direction`. Returns `None` if no vertex is removed.
fn clip_to_half_plane(ring: &[Coord], direction: Coord, limit: f64) -> Option<Vec<Coord>> {
    let compute_offset = |point: &Coord| point.x * direction.x + point.y * direction.y - limit;
    ring.iter().find(|point| compute_offset(point) > 0.0)?;
    let mut vertices = Vec::with_capacity(ring.len() + 1);
    for (start, end) in ring.iter().zip(ring.iter().cycle().skip(1)) {
        let (start_offset, end_offset) = (compute_offset(start), compute_offset(end));
        if start_offset <= 0.0 {
            vertices.push(*start);
        }
        if start_offset * end_offset < 0.0 {
            vertices.push(*start + (*end - *start) * (start_offset / (start_offset - end_offset)));
        }
    }
    Some(vertices)
}
