//! Selecting the rows of a response from a query's area and its `by`.

use std::collections::BTreeMap;

use super::cells::find_cell_rows;
use super::overlaps::find_intersecting_parts;
use super::query::{AreaSelector, GroupBy, RowSelection};
use super::rows::{Row, UnitPart, clone_part_areas, list_district_parts};
use crate::census::Boundaries;
use crate::error::{Result, fail, format_list};
use crate::geo::Area;
use crate::limits::RequestContext;
use crate::raster::PredictionRaster;

/// The memory of one row of units, from the row to its GeoJSON, without its geometry.
const BYTES_PER_UNIT_ROW: usize = 2000;

/// Returns the rows of `selection`, and reserves their memory from `context`.
pub fn select_rows(
    selection: RowSelection,
    boundaries: &Boundaries,
    raster: &PredictionRaster,
    context: &RequestContext,
) -> Result<Vec<Row>> {
    // Rows that are already selected are one page or one tile, whose size is bounded.
    let is_bounded = matches!(selection.selector, AreaSelector::Rows(_));
    let rows = build_rows(selection, boundaries, raster, context)?;
    if !is_bounded {
        context.reserve_memory(estimate_unit_row_bytes(&rows, boundaries))?;
    }
    Ok(rows)
}

/// Estimates the memory of writing the rows that consist of units. Each needs an overlay, one row at a time.
fn estimate_unit_row_bytes(rows: &[Row], boundaries: &Boundaries) -> usize {
    let (mut total_bytes, mut max_geometry_bytes) = (0, 0);
    for row in rows.iter().filter(|row| row.area().is_none()) {
        let vertex_count: usize = row.unit_parts().iter().map(|part| part.get_area(boundaries).count_vertices()).sum();
        total_bytes += BYTES_PER_UNIT_ROW + vertex_count * Area::BYTES_PER_VERTEX;
        max_geometry_bytes = max_geometry_bytes.max(vertex_count * Area::BYTES_PER_VERTEX);
    }
    total_bytes + Area::UNION_MEMORY_FACTOR * max_geometry_bytes
}

fn build_rows(
    RowSelection { selector, group_by, is_clipped }: RowSelection,
    boundaries: &Boundaries,
    raster: &PredictionRaster,
    context: &RequestContext,
) -> Result<Vec<Row>> {
    let needs_units = matches!(selector, AreaSelector::Municipality(_) | AreaSelector::District(_))
        || matches!(group_by, GroupBy::Municipality | GroupBy::District);
    if needs_units && boundaries.municipalities().is_empty() {
        fail!(
            Unusable,
            "no boundaries are loaded, so there are no municipalities or districts; start with --municipalities"
        );
    }
    let has_fraction_inside = matches!(selector, AreaSelector::Box(_) | AreaSelector::Features(_));
    let selected_row = match selector {
        AreaSelector::Rows(rows) => return Ok(rows),
        AreaSelector::Features(features) if group_by == GroupBy::Area => {
            return Ok(features.into_iter().map(Box::new).map(Row::Posted).collect());
        }
        AreaSelector::Features(features) => {
            Area::try_union(features.into_iter().map(|feature| feature.area), context)?.into()
        }
        AreaSelector::Box(bounds) => Area::from(bounds).into(),
        AreaSelector::Imagery => get_footprint(raster)?.clone().into(),
        AreaSelector::Municipality(code) => find_municipality_row(&code, boundaries)?,
        AreaSelector::District(code) => find_district_row(&code, boundaries)?,
    };
    let (grid, unit_parts) = (raster.model.grid(), selected_row.unit_parts());
    let parts = match (group_by, selected_row.area()) {
        (GroupBy::Area, _) => return Ok(vec![selected_row]),
        (GroupBy::Cell, Some(area)) => return find_cell_rows(area, is_clipped, grid, context),
        (GroupBy::Cell, None) => {
            let area = Area::try_union(clone_part_areas(unit_parts, boundaries), context)?;
            context.reserve_memory(area.count_vertices() * Area::BYTES_PER_VERTEX)?;
            return find_cell_rows(&area, is_clipped, grid, context);
        }
        (_, Some(area)) => {
            let parts = find_intersecting_parts(area, boundaries, context)?.into_iter();
            parts.map(|part| if is_clipped { unclip_whole_unit(part, boundaries) } else { part }).collect()
        }
        (_, None) => unit_parts.to_vec(),
    };
    let compute_fraction = |parts: &[UnitPart], whole_parts: &[UnitPart]| {
        has_fraction_inside.then(|| compute_fraction_inside(parts, whole_parts, boundaries))
    };
    if group_by == GroupBy::Municipality {
        let build_row = |part: UnitPart| {
            let whole_part = UnitPart::from_municipality(part.municipality);
            let fraction_inside = compute_fraction(std::slice::from_ref(&part), std::slice::from_ref(&whole_part));
            Row::Municipality { part: if is_clipped { part } else { whole_part }, fraction_inside }
        };
        return Ok(parts.into_iter().map(build_row).collect());
    }
    let mut parts_by_district: BTreeMap<usize, Vec<UnitPart>> = BTreeMap::new();
    for part in parts {
        parts_by_district.entry(boundaries.municipalities()[part.municipality].district).or_default().push(part);
    }
    let build_row = |(district, parts): (usize, Vec<UnitPart>)| {
        let whole_parts = list_district_parts(district, boundaries);
        let fraction_inside = compute_fraction(&parts, &whole_parts);
        Row::District { district, parts: if is_clipped { parts } else { whole_parts }, fraction_inside }
    };
    Ok(parts_by_district.into_iter().map(build_row).collect())
}

pub fn get_footprint(raster: &PredictionRaster) -> Result<&Area> {
    match raster.scene.footprint() {
        Some(footprint) => Ok(footprint),
        None => {
            fail!(Unusable, "the layers of the imagery do not overlap; give imagery of the same area for each layer")
        }
    }
}

fn find_municipality_row(code: &str, boundaries: &Boundaries) -> Result<Row> {
    let Some(index) = boundaries.find_municipality(code) else {
        let codes = format_list(boundaries.municipalities().iter().map(|unit| &unit.code));
        fail!(NotFound, "no municipality has the code {code:?}; the codes are {codes}");
    };
    Ok(Row::from_municipality(index))
}

fn find_district_row(code: &str, boundaries: &Boundaries) -> Result<Row> {
    let Some(index) = boundaries.find_district(code) else {
        let codes = format_list(boundaries.districts().iter().map(|unit| &unit.code));
        fail!(NotFound, "no district has the code {code:?}; the codes are {codes}");
    };
    Ok(Row::from_district(index, boundaries))
}

/// Returns the whole municipality if `part` is all of it, so that its row has the census count and the unlocated people.
fn unclip_whole_unit(part: UnitPart, boundaries: &Boundaries) -> UnitPart {
    let whole_part = UnitPart::from_municipality(part.municipality);
    let fraction = compute_fraction_inside(std::slice::from_ref(&part), std::slice::from_ref(&whole_part), boundaries);
    if fraction < 1.0 { part } else { whole_part }
}

fn compute_fraction_inside(parts: &[UnitPart], whole_parts: &[UnitPart], boundaries: &Boundaries) -> f64 {
    if parts.len() == whole_parts.len() && parts.iter().all(|part| part.clipped_area.is_none()) {
        return 1.0;
    }
    let sum_km2 = |parts: &[UnitPart]| parts.iter().map(|part| part.get_area(boundaries).km2()).sum::<f64>();
    // Clipping rounds the coordinates even of a unit that is entirely inside.
    Some(sum_km2(parts) / sum_km2(whole_parts)).filter(|&fraction| fraction < 1.0 - 1e-6).unwrap_or(1.0)
}
