//! Selects the rows of one page of a collection.

use serde::Deserialize;
use utoipa::IntoParams;
use utoipa::openapi::path::{Parameter, ParameterIn};

use crate::error::{Result, fail};
use crate::geo::LonLatBox;
use crate::http::extract::query::RouteParameters;
use crate::output::OutputOptions;
use crate::plan::{CollectionId, CollectionIndex, Row};

const DEFAULT_LIMIT: usize = 1000;
const MAX_LIMIT: usize = 10_000;
/// Later cells are reachable only through `next` links, whose cost is constant.
const MAX_CELL_OFFSET: usize = 100_000_000;
const MIN_BBOX_DEGREES: f64 = 1e-7;

#[derive(Deserialize, IntoParams)]
pub struct PageParameters {
    /// Only features that intersect this box: west,south,east,north. With west > east it crosses the antimeridian
    bbox: Option<String>,
    /// The maximum number of features on a page. A value above the maximum is clamped
    #[param(minimum = 1, maximum = 10000, default = 1000, value_type = u32, required = false)]
    limit: Option<usize>,
    /// The id of the first cell of the page, from a `next` link
    from: Option<String>,
    /// Features have no timestamp, so all of them match. `year` selects the imagery
    #[expect(dead_code, reason = "the standard requires it")]
    datetime: Option<String>,
}

impl RouteParameters for PageParameters {
    const INHERITED_PARAMETERS: &[&str] = &["offset", "sortby", "properties", "simplify", "geometry", "f"];
}

pub fn build_limit_parameter() -> Option<Parameter> {
    PageParameters::into_params(|| Some(ParameterIn::Query)).into_iter().find(|parameter| parameter.name == "limit")
}

pub struct Page {
    /// The rows to estimate.
    pub rows: Vec<Row>,
    /// The number of rows on all pages, if it was counted.
    pub matched_count: Option<usize>,
    /// The `offset=` or `from=` parameter of the next page.
    pub next_parameter: Option<String>,
}

/// Applies the offset and limit, and clears the offset in `options`. Sorting needs the estimates of all units, so for a
/// sorted page it returns every row and sets the offset and limit in `options` instead.
pub fn select_page(
    collections: &CollectionIndex,
    collection_id: CollectionId,
    parameters: &PageParameters,
    options: &mut OutputOptions,
) -> Result<Page> {
    let bounds = parameters.bbox.as_deref().map_or(Ok(LonLatBox::WORLD), parse_viewport)?;
    let (offset, limit) =
        (std::mem::take(&mut options.offset), parameters.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT));
    if limit == 0 {
        fail!(Invalid, "limit is 0; use a value from 1 to {MAX_LIMIT}");
    }
    if collection_id == CollectionId::Cells {
        if !options.sort_keys.is_empty() {
            fail!(Invalid, "this collection is too large to sort; use /v1/estimates with by=cell and sortby");
        }
        if offset > MAX_CELL_OFFSET {
            fail!(Invalid, "offset {offset} is over the limit of {MAX_CELL_OFFSET}; follow `next` links, or set bbox");
        }
        let cursor = collections.create_cell_cursor(bounds);
        let start_cell = parameters.from.as_deref().map(str::parse).transpose()?;
        let (rows, next_cell) = cursor.read_page(start_cell, offset, limit.min(collections.max_cells_per_page()))?;
        // Counting traverses the entire boundary of the area, so only the first page has a count.
        let is_first_page = start_cell.is_none() && offset == 0;
        let matched_count = (is_first_page && collections.is_countable(&cursor.area)).then(|| cursor.count_cells());
        return Ok(Page { rows, matched_count, next_parameter: next_cell.map(|cell| format!("from={cell}")) });
    }
    if parameters.from.is_some() {
        fail!(Invalid, "`from` applies only to cells; use `offset` for {}", collection_id.name());
    }
    let mut rows = collections.find_units(collection_id, bounds);
    let (matched_count, next_offset) = (rows.len(), offset.saturating_add(limit));
    if options.sort_keys.is_empty() {
        rows = rows.into_iter().skip(offset).take(limit).collect();
    } else {
        (options.offset, options.limit) = (offset, Some(limit));
    }
    let next_parameter = (next_offset < matched_count).then(|| format!("offset={next_offset}"));
    Ok(Page { rows, matched_count: Some(matched_count), next_parameter })
}

/// Parses `bbox` leniently, because a GIS sends its viewport, which may be out of range or a single point.
pub fn parse_viewport(bbox: &str) -> Result<LonLatBox> {
    let numbers = bbox.split(',').map(|field| field.trim().parse().ok().filter(|number: &f64| number.is_finite()));
    let Some(&[west, south, east, north] | &[west, south, _, east, north, _]) =
        numbers.collect::<Option<Vec<_>>>().as_deref()
    else {
        fail!(Invalid, "bbox={bbox} is not four numbers, west,south,east,north");
    };
    if south > north {
        fail!(Invalid, "the bbox is reversed: its south ({south}) is above its north ({north})");
    }
    let east = east.clamp(-180.0, 180.0) + if west > east { 360.0 } else { 0.0 };
    let west = west.clamp(-180.0, 180.0).min(east - MIN_BBOX_DEGREES);
    let south = south.clamp(-90.0, 90.0 - MIN_BBOX_DEGREES);
    Ok(LonLatBox { west, south, east, north: north.clamp(-90.0, 90.0).max(south + MIN_BBOX_DEGREES) })
}
