//! Intersections of areas with municipalities.

use std::convert::Infallible;

use super::regions::{Region, RegionIndex};
use super::rows::{Row, UnitPart};
use crate::census::{Boundaries, Census};
use crate::error::{Result, fail};
use crate::geo::{Area, LonLatBox};
use crate::limits::RequestContext;

/// The memory of one clipped part including its sums, and of each of its vertices.
const BYTES_PER_PART: usize = 550;
const BYTES_PER_PART_VERTEX: usize = 24;
/// The maximum memory of the overlaps of one request.
const MAX_OVERLAP_BYTES: usize = 1_200_000_000;

/// A region of up to this many vertices is intersected whole. Its clipped copies depend on the other rows in their last
/// digits, and a row should have the same result on any page.
const MAX_UNCLIPPED_VERTICES: usize = 20_000;

/// The intersections of one row with the municipalities that have totals.
#[derive(Debug, Clone, Default)]
pub struct RowOverlaps {
    /// The municipality that contains the entire row.
    pub containing_unit: Option<usize>,
    /// The municipalities that the row contains. A request can have tens of millions of these.
    pub whole_units: Vec<u32>,
    pub parts: Vec<UnitPart>,
}

/// Collects the overlaps of all rows, and reserves their memory.
struct OverlapCollector<'a> {
    overlaps: Vec<RowOverlaps>,
    total_bytes: usize,
    context: &'a RequestContext,
}

impl OverlapCollector<'_> {
    fn reserve_memory(&mut self, bytes: usize) -> Result<()> {
        self.total_bytes += bytes;
        if self.total_bytes > MAX_OVERLAP_BYTES {
            fail!(
                TooLarge,
                "the intersections of the {} areas with census units are over the limit of {MAX_OVERLAP_BYTES} bytes; \
                 request the areas in parts",
                self.overlaps.len()
            );
        }
        self.context.reserve_memory(bytes)
    }

    /// `row_area` and `region_area` may each be clipped to the bounds of the other.
    fn add_intersection(
        &mut self,
        (row, row_bounds, row_area): (usize, LonLatBox, &Area),
        (region, region_area): (&Region, &Area),
    ) -> Result<()> {
        // Most cells lie entirely inside or outside a region. Only the others need a polygon intersection.
        match region_area.classify_box(&row_bounds) {
            Some(true) => self.overlaps[row].containing_unit = Some(region.municipality),
            Some(false) => {}
            None if region.is_whole_unit_in(row_area) => {
                self.overlaps[row].whole_units.push(region.municipality as u32)
            }
            None => {
                let region_area = if region.vertex_count > MAX_UNCLIPPED_VERTICES { region_area } else { &region.area };
                let Some(area) = row_area.intersection(region_area) else { return self.context.check_cancelled() };
                self.reserve_memory(estimate_part_bytes(Some(&area)))?;
                self.overlaps[row].parts.push(UnitPart { municipality: region.municipality, clipped_area: Some(area) });
            }
        }
        Ok(())
    }
}

/// Returns the overlaps of each of `rows`. A row that consists of units has none.
pub fn find_unit_overlaps(rows: &[Row], census: &Census, context: &RequestContext) -> Result<Vec<RowOverlaps>> {
    if let [Row::Area { area, .. }] = rows {
        let mut municipalities = census.boundaries.find_municipalities_in_box(area.bounds());
        municipalities.retain(|&municipality| census.has_applicable_total(municipality));
        let parts = intersect_municipalities(area, municipalities, &census.boundaries, reserve_part(context))?;
        return Ok(vec![RowOverlaps { parts, ..RowOverlaps::default() }]);
    }
    let iter_areas = || rows.iter().enumerate().filter_map(|(index, row)| Some((index, row.area()?)));
    let index = RegionIndex::new(iter_areas().map(|(_, area)| area).filter(|area| !area.is_empty()), census, context)?;
    let mut collector =
        OverlapCollector { overlaps: vec![RowOverlaps::default(); rows.len()], total_bytes: 0, context };

    // Of each pair, the geometry with more vertices is bisected once for all of its pairs, and is never scanned whole.
    let mut rows_by_region = vec![Vec::new(); index.regions.len()];
    for (row, area) in iter_areas() {
        let (vertex_count, mut simpler_regions, mut deferred_count) = (area.count_vertices(), Vec::new(), 0);
        for region_index in index.find_regions(area.bounds()) {
            let region = &index.regions[region_index];
            if region.vertex_count <= vertex_count {
                simpler_regions.push((region, region.area.bounds()));
            } else if region.is_whole_unit_in(area) {
                collector.overlaps[row].whole_units.push(region.municipality as u32);
            } else {
                rows_by_region[region_index].push((row, area));
                deferred_count += 1;
            }
        }
        area.visit_clipped(&mut simpler_regions, &mut |row_area, region| {
            collector.add_intersection((row, area.bounds(), row_area), (region, &region.area))
        })?;
        let whole_units = &mut collector.overlaps[row].whole_units;
        whole_units.shrink_to_fit();
        let bytes = size_of_val(&whole_units[..]) + deferred_count * size_of::<(usize, &Area)>();
        collector.reserve_memory(bytes)?;
    }
    for (region, region_rows) in index.regions.iter().zip(rows_by_region) {
        let mut row_bounds = Vec::from_iter(region_rows.into_iter().map(|item| (item, item.1.bounds())));
        region.area.visit_clipped(&mut row_bounds, &mut |region_area, &(row, area)| {
            context.check_cancelled()?;
            collector.add_intersection((row, area.bounds(), area), (region, region_area))
        })?;
    }
    // The order of the spatial index depends on the other rows, and must not affect the order of additions.
    for overlaps in &mut collector.overlaps {
        context.check_cancelled()?;
        overlaps.whole_units.sort_unstable();
        overlaps.parts.sort_unstable_by_key(|part| part.municipality);
    }
    Ok(collector.overlaps)
}

/// Returns the parts of the municipalities that share more than a border with `area`, and reserves their memory.
pub fn find_intersecting_parts(
    area: &Area,
    boundaries: &Boundaries,
    context: &RequestContext,
) -> Result<Vec<UnitPart>> {
    let municipalities = boundaries.find_municipalities_in_box(area.bounds());
    Ok(remove_slivers(intersect_municipalities(area, municipalities, boundaries, reserve_part(context))?, area))
}

/// Returns those of `municipalities` that share more than a border with `area`, in ascending order.
pub fn filter_intersecting_units(area: &Area, municipalities: Vec<usize>, boundaries: &Boundaries) -> Vec<usize> {
    let Ok(parts) = intersect_municipalities::<Infallible>(area, municipalities, boundaries, |_| Ok(()));
    remove_slivers(parts, area).iter().map(|part| part.municipality).collect()
}

fn remove_slivers(mut parts: Vec<UnitPart>, area: &Area) -> Vec<UnitPart> {
    // One square metre, unless `area` itself is tiny.
    let min_km2 = (area.km2() * 1e-4).min(1e-6);
    parts.retain(|part| part.clipped_area.as_ref().is_none_or(|clipped_area| clipped_area.km2() > min_km2));
    parts
}

fn estimate_part_bytes(clipped_area: Option<&Area>) -> usize {
    clipped_area.map_or(0, |area| BYTES_PER_PART + area.count_vertices() * BYTES_PER_PART_VERTEX)
}

fn reserve_part(context: &RequestContext) -> impl Fn(Option<&Area>) -> Result<()> {
    |clipped_area| context.reserve_memory(estimate_part_bytes(clipped_area))
}

/// Calls `check_part` after each polygon intersection, with its result.
fn intersect_municipalities<E>(
    area: &Area,
    municipalities: Vec<usize>,
    boundaries: &Boundaries,
    check_part: impl Fn(Option<&Area>) -> Result<(), E>,
) -> Result<Vec<UnitPart>, E> {
    let get_unit_area = |municipality: usize| &boundaries.municipalities()[municipality].area;
    let mut unit_bounds: Vec<_> =
        municipalities.into_iter().map(|index| (index, get_unit_area(index).bounds())).collect();
    let mut parts = Vec::new();
    area.visit_clipped(&mut unit_bounds, &mut |area, &municipality| {
        let unit_area = get_unit_area(municipality);
        if area.contains_box(&unit_area.bounds()) {
            parts.push(UnitPart::from_municipality(municipality));
            return Ok(());
        }
        let clipped_area = area.intersection(unit_area);
        check_part(clipped_area.as_ref())?;
        parts.extend(clipped_area.map(|area| UnitPart { municipality, clipped_area: Some(area) }));
        Ok(())
    })?;
    parts.sort_unstable_by_key(|part| part.municipality);
    Ok(parts)
}
