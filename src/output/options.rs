//! The output parameters of a request: format, sort order, paging, properties and geometry.

use super::format::Format;
use crate::error::{Result, fail};
use crate::plan::{GroupBy, Parameters};

#[derive(Debug, Clone, Default)]
pub struct OutputOptions {
    pub format: Format,
    /// The primary key is first.
    pub sort_keys: Vec<SortKey>,
    pub offset: usize,
    pub limit: Option<usize>,
    /// `None` selects all properties.
    pub properties: Option<Vec<String>>,
    pub simplify_m: Option<f64>,
    pub has_geometry: bool,
}

#[derive(Debug, Clone)]
pub struct SortKey {
    pub property: String,
    pub is_descending: bool,
}

impl OutputOptions {
    /// Uses `default_format` if `f` is not set. For a GeoTIFF, sets `parameters.by` to `cell`, and defaults
    /// `parameters.clip` to true, so that the pixels add up to the requested area.
    pub fn from_parameters(parameters: &mut Parameters, default_format: Format) -> Result<Self> {
        let format = parameters.f.as_deref().map_or(Ok(default_format), str::parse)?;
        if format == Format::GeoTiff && *parameters.by.get_or_insert(GroupBy::Cell) != GroupBy::Cell {
            fail!(Invalid, "a GeoTIFF can contain only cells; omit `by`, or request GeoJSON or CSV");
        }
        if format == Format::GeoTiff {
            parameters.clip.get_or_insert(true);
        }
        if let Some(tolerance_m) = parameters.simplify.filter(|tolerance_m| !(0.0..=1e6).contains(tolerance_m)) {
            fail!(Invalid, "simplify is {tolerance_m}; give a tolerance in metres, from 0 to 1000000");
        }
        if parameters.limit == Some(0) {
            fail!(Invalid, "limit is 0; give 1 or more, or omit it");
        }
        Ok(Self {
            format,
            sort_keys: parameters.sortby.iter().flat_map(|list| split_names(list)).map(parse_sort_key).collect(),
            offset: parameters.offset.unwrap_or(0),
            limit: parameters.limit,
            properties: parameters.properties.as_ref().map(|list| split_names(list).map(str::to_owned).collect()),
            simplify_m: parameters.simplify.filter(|&tolerance_m| tolerance_m > 0.0),
            has_geometry: parameters.geometry.unwrap_or(format != Format::Csv),
        })
    }

    pub fn includes_property(&self, property: &str) -> bool {
        self.properties.as_ref().is_none_or(|selected| selected.iter().any(|name| name == property))
    }
}

/// Trims each name, because URL decoding turns the `+` of an ascending sort key into a space.
fn split_names(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|name| !name.is_empty())
}

fn parse_sort_key(text: &str) -> SortKey {
    match text.strip_prefix('-') {
        Some(property) => SortKey { property: property.to_owned(), is_descending: true },
        None => SortKey { property: text.trim_start_matches('+').to_owned(), is_descending: false },
    }
}
