//! Catchments: the buffers of posted points, lines and polygons that have a radius.

use std::ops::RangeInclusive;

use geo::LineString;
use geojson::{Geometry, GeometryValue, JsonValue, Position};
use serde::Deserialize;
use utoipa::ToSchema;

use super::query::GroupBy;
use crate::error::{Result, fail};
use crate::geo::{Area, Catchment, Feature};
use crate::limits::RequestContext;

/// The name of the parameter, and of the feature property that overrides it.
const RADIUS_NAME: &str = "radius_m";
const RADIUS_RANGE_M: RangeInclusive<f64> = 1.0..=300_000.0;

/// Which catchment counts the people in an overlap.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum OverlapRule {
    /// Each catchment counts them.
    #[default]
    Both,
    /// Only the nearest catchment counts them.
    Nearest,
}

/// Replaces the geometry of each feature that has a radius with its catchment.
pub fn buffer_features(
    features: &mut [Feature],
    default_radius_m: Option<f64>,
    overlap_rule: OverlapRule,
    group_by: GroupBy,
    context: &RequestContext,
) -> Result<()> {
    let default_radius_m = default_radius_m.map(validate_radius).transpose()?;
    let (mut feature_indexes, mut catchments) = (Vec::new(), Vec::new());
    for (index, feature) in features.iter().enumerate() {
        let catchment = build_catchment(feature, default_radius_m, overlap_rule);
        if let Some(catchment) = catchment.map_err(|error| error.with_context(format!("feature {}", index + 1)))? {
            feature_indexes.push(index);
            catchments.push(catchment);
        }
    }
    if group_by != GroupBy::Area && overlap_rule == OverlapRule::Both {
        // Each buffer has at least a circle's vertices, so an oversized union is rejected before any is computed.
        Area::check_union_size(catchments.len() * Catchment::CIRCLE_VERTEX_COUNT)?;
    }
    let buffers = match overlap_rule {
        OverlapRule::Both => Catchment::build_buffers(&catchments, context)?,
        OverlapRule::Nearest => Catchment::build_nearest_buffers(&catchments, context)?,
    };
    for (index, buffer) in feature_indexes.into_iter().zip(buffers) {
        let feature = &mut features[index];
        feature.geometry = None;
        feature.area = if feature.area.is_empty() {
            buffer
        } else {
            Area::try_union([buffer, std::mem::take(&mut feature.area)], context)?
        };
    }
    Ok(())
}

fn build_catchment(
    feature: &Feature,
    default_radius_m: Option<f64>,
    overlap_rule: OverlapRule,
) -> Result<Option<Catchment>> {
    let Some(geometry) = &feature.geometry else { return Ok(None) };
    let type_name = geometry.value.type_name();
    if !feature.is_point_or_line() {
        if overlap_rule == OverlapRule::Nearest {
            fail!(Unusable, "overlap=nearest divides an area among points and lines, but this is a {type_name}");
        }
        // A polygon's own radius is ignored: such a polygon is usually a catchment from an earlier response.
        return Ok(default_radius_m.map(|radius_m| Catchment { paths: feature.area.rings().to_vec(), radius_m }));
    }
    let Some(radius_m) = parse_radius_property(feature)?.or(default_radius_m) else {
        fail!(
            Unusable,
            "a {type_name} has no area; give {RADIUS_NAME}, as a parameter or as its property, or give a polygon"
        );
    };
    let mut paths = Vec::new();
    collect_paths(geometry, &mut paths);
    paths.retain(|path| !path.0.is_empty());
    Ok(Some(Catchment { paths, radius_m }))
}

fn parse_radius_property(feature: &Feature) -> Result<Option<f64>> {
    let Some(value) = feature.find_property(RADIUS_NAME) else { return Ok(None) };
    let radius_m = match value {
        JsonValue::Null => return Ok(None),
        JsonValue::String(text) if text.trim().is_empty() => return Ok(None),
        JsonValue::String(text) => text.trim().parse().ok(),
        _ => value.as_f64(),
    };
    match radius_m {
        Some(radius_m) => validate_radius(radius_m).map(Some),
        None => fail!(Invalid, "{RADIUS_NAME} is not a number: {:.40}; give metres, as in 2000", value.to_string()),
    }
}

fn validate_radius(radius_m: f64) -> Result<f64> {
    if !RADIUS_RANGE_M.contains(&radius_m) {
        let (min_m, max_m) = RADIUS_RANGE_M.into_inner();
        fail!(Invalid, "{RADIUS_NAME} is {radius_m}; give metres, from {min_m} to {max_m}");
    }
    Ok(radius_m)
}

fn collect_paths(geometry: &Geometry, paths: &mut Vec<LineString>) {
    let to_path = |positions: &[Position]| positions.iter().map(|position| (position[0], position[1])).collect();
    match &geometry.value {
        GeometryValue::Point { coordinates } => paths.push(to_path(std::slice::from_ref(coordinates))),
        GeometryValue::MultiPoint { coordinates } => paths.extend(coordinates.chunks(1).map(to_path)),
        GeometryValue::LineString { coordinates } => paths.push(to_path(coordinates)),
        GeometryValue::MultiLineString { coordinates } => paths.extend(coordinates.iter().map(|line| to_path(line))),
        GeometryValue::GeometryCollection { geometries } => {
            geometries.iter().for_each(|member| collect_paths(member, paths))
        }
        GeometryValue::Polygon { .. } | GeometryValue::MultiPolygon { .. } => {}
    }
}
