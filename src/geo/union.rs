//! Unions of many areas.
//!
//! One overlay of all the areas computes every edge crossing, so its cost is quadratic where they overlap. A cascaded
//! union merges spatial halves instead: most crossings lie inside the union of one half, and are never computed.

use std::convert::Infallible;

use geo::{Coord, LineString};

use super::area::{Area, dissolve_rings, extract_rings};
use super::bbox::LonLatBox;
use super::clip;
use super::self_intersection::SelfIntersectionCounter;
use crate::error::{Result, fail};
use crate::limits::RequestContext;

/// The maximum input of the overlay at a leaf of a cascaded union.
const MAX_LEAF_AREAS: usize = 8;
/// The maximum input of an overlay that can be avoided. It takes about 0.1 s.
const MAX_DIRECT_VERTICES: usize = 100_000;
/// An overlay of this many vertices fits in the memory that every request is charged for its thread.
const UNRESERVED_VERTICES: usize = 5000;
/// Areas that tile the plane have up to eight neighbours each.
const MAX_MEAN_NEIGHBOURS: usize = 16;
const NEIGHBOUR_SAMPLE_SIZE: usize = 256;

impl Area {
    /// The maximum vertex count of one union in a request.
    pub(crate) const MAX_UNION_VERTICES: usize = 2_000_000;
    /// The working memory of a union, as a multiple of the memory of its input vertices.
    pub(crate) const UNION_MEMORY_FACTOR: usize = 3;

    /// Uses one overlay unless `areas` overlap heavily. The cell store's keys depend on the bits of that result.
    pub fn union(areas: impl IntoIterator<Item = Self>) -> Self {
        let Ok(union) = compute_union::<Infallible>(areas.into_iter().collect(), usize::MAX, &mut |_| Ok(()));
        union
    }

    /// Like [`Self::union`], but needs less time and memory for a large input.
    pub fn union_cascaded(areas: impl IntoIterator<Item = Self>) -> Self {
        let Ok(union) = compute_union::<Infallible>(areas.into_iter().collect(), MAX_DIRECT_VERTICES, &mut |_| Ok(()));
        union
    }

    /// Like [`Self::union_cascaded`], but reserves the working memory from `context`. Fails if the request is
    /// cancelled, or if one overlay has too many vertices or crossings.
    pub fn try_union(areas: impl IntoIterator<Item = Self>, context: &RequestContext) -> Result<Self> {
        let mut reserved_count = UNRESERVED_VERTICES;
        compute_union(areas.into_iter().collect(), MAX_DIRECT_VERTICES, &mut |rings| {
            let vertex_count = rings.iter().map(|ring| ring.0.len()).sum();
            Self::check_union_size(vertex_count)?;
            let mut counter = SelfIntersectionCounter::default();
            counter.add_rings(rings.iter())?;
            // A crossing splits two edges.
            let extra_count = (vertex_count + 2 * counter.crossing_count()).saturating_sub(reserved_count);
            reserved_count += extra_count;
            context.reserve_memory(extra_count * Self::UNION_MEMORY_FACTOR * Self::BYTES_PER_VERTEX)
        })
    }

    pub(crate) fn check_union_size(vertex_count: usize) -> Result<()> {
        if vertex_count > Self::MAX_UNION_VERTICES {
            fail!(
                TooLarge,
                "`by` merges the areas, and their {vertex_count} vertices are over the limit of {}; request them in \
                 parts",
                Self::MAX_UNION_VERTICES
            );
        }
        Ok(())
    }
}

/// Calls `check_overlay` with the input of each overlay, before computing it.
fn compute_union<E>(
    mut areas: Vec<Area>,
    max_direct_vertices: usize,
    check_overlay: &mut dyn FnMut(&[LineString]) -> Result<(), E>,
) -> Result<Area, E> {
    if areas.len() == 1 {
        return Ok(areas.swap_remove(0));
    }
    areas.retain(|area| !area.is_empty());
    // The overlay rounds to a grid that depends on the extent of its input. Two isolated points give every overlay of
    // a cascade the same grid, so that an edge shared by two halves leaves no gap.
    let mut anchors = Vec::new();
    let is_cascaded = count_vertices(&areas) > max_direct_vertices || have_many_overlaps(&areas);
    if is_cascaded && let Some(extent) = areas.iter().map(Area::bounds).reduce(LonLatBox::union_with) {
        let margin = 1e-6 * extent.width().max(extent.height());
        let corners = [(extent.west - margin, extent.south - margin), (extent.east + margin, extent.north + margin)];
        anchors.extend(corners.map(|corner| LineString(vec![Coord::from(corner); 2])));
    }
    let mut dissolve = |mut rings: Vec<LineString>| {
        check_overlay(&rings)?;
        rings.extend_from_slice(&anchors);
        Ok(extract_rings(dissolve_rings(&rings)))
    };
    if is_cascaded { merge_halves(areas, &mut dissolve) } else { dissolve(concat_rings(areas)).map(Area::new) }
}

fn merge_halves<E>(
    mut areas: Vec<Area>,
    dissolve: &mut impl FnMut(Vec<LineString>) -> Result<Vec<LineString>, E>,
) -> Result<Area, E> {
    if areas.len() == 1 {
        return Ok(areas.swap_remove(0));
    }
    if areas.len() <= MAX_LEAF_AREAS && count_vertices(&areas) <= MAX_DIRECT_VERTICES {
        return dissolve(concat_rings(areas)).map(Area::new);
    }
    let median_index = partition_at_median(&mut areas, Area::bounds);
    let second_areas = areas.split_off(median_index);
    let (first, second) = (merge_halves(areas, dissolve)?, merge_halves(second_areas, dissolve)?);
    // A ring affects winding numbers only inside its own bounds, so one that is away from the other half is retained.
    let (mut rings, mut shared_rings) = (Vec::new(), Vec::new());
    for (other_bounds, half) in [second.bounds(), first.bounds()].into_iter().zip([first, second]) {
        for ring in half.into_rings() {
            let is_shared = clip::compute_bounds(std::slice::from_ref(&ring)).touches_box(&other_bounds);
            if is_shared { &mut shared_rings } else { &mut rings }.push(ring);
        }
    }
    rings.extend(dissolve(shared_rings)?);
    Ok(Area::new(rings))
}

/// Reorders `items` into two halves along the axis on which their centres are most spread. Returns the first half's
/// length. `items` must not be empty.
pub(super) fn partition_at_median<T>(items: &mut [T], get_bounds: impl Fn(&T) -> LonLatBox) -> usize {
    let centres = items.iter().map(|item| get_bounds(item).centre());
    let centre_boxes = centres.map(|(x, y)| LonLatBox { west: x, south: y, east: x, north: y });
    let extent = centre_boxes.reduce(LonLatBox::union_with).unwrap_or_default();
    let get_sort_key = |item: &T| {
        let (x, y) = get_bounds(item).centre();
        if extent.width() > extent.height() { x } else { y }
    };
    items.select_nth_unstable_by(items.len() / 2, |a, b| get_sort_key(a).total_cmp(&get_sort_key(b)));
    items.len() / 2
}

/// Estimates from a sample whether the bounds of the average area intersect those of over `MAX_MEAN_NEIGHBOURS` others.
fn have_many_overlaps(areas: &[Area]) -> bool {
    let sample = areas.iter().step_by(areas.len().div_ceil(NEIGHBOUR_SAMPLE_SIZE).max(1));
    let count_neighbours =
        |area: &Area| areas.iter().filter(|other| area.bounds().touches_box(&other.bounds())).count();
    sample.clone().map(count_neighbours).sum::<usize>() > sample.len() * (MAX_MEAN_NEIGHBOURS + 1)
}

fn count_vertices(areas: &[Area]) -> usize {
    areas.iter().map(Area::count_vertices).sum()
}

fn concat_rings(areas: Vec<Area>) -> Vec<LineString> {
    areas.into_iter().flat_map(Area::into_rings).collect()
}
