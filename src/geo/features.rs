//! Parses GeoJSON into features with repaired areas.

use geo::{Coord, LineString, Polygon};
use geojson::{GeoJson, Geometry, GeometryValue, JsonObject, JsonValue, Position, feature::Id};

use super::area::Area;
use super::crs::Crs;
use super::self_intersection::SelfIntersectionCounter;
use crate::error::{ErrorKind, Result, fail};
use crate::limits::RequestContext;

/// A GeoJSON feature in longitude and latitude, with the area that its polygons cover.
#[derive(Debug, Clone)]
pub struct Feature {
    pub id: Option<Id>,
    pub properties: JsonObject,
    pub geometry: Option<Geometry>,
    /// Empty when the feature has no polygons.
    pub area: Area,
}

impl Feature {
    /// Whether the geometry has only points and lines, which have no area unless they are buffered.
    pub fn is_point_or_line(&self) -> bool {
        self.geometry.as_ref().is_some_and(|geometry| !has_polygons(geometry))
    }

    /// Finds the property `name`, preferring an exact match to a case-insensitive one.
    pub fn find_property(&self, name: &str) -> Option<&JsonValue> {
        let find_ignoring_case =
            || self.properties.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value);
        self.properties.get(name).or_else(find_ignoring_case)
    }

    /// Returns the property `name` as text. GIS tools write integer codes as `13101` or `13101.0`.
    pub fn get_property_text(&self, name: &str) -> Option<String> {
        match self.find_property(name)? {
            JsonValue::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
            JsonValue::Number(number) => Some(number.to_string().trim_end_matches(".0").to_owned()),
            _ => None,
        }
    }
}

/// Parses a geometry, Feature or FeatureCollection, and reprojects it if it has a `crs` member.
pub fn parse_geojson_features(text: &str) -> Result<Vec<Feature>> {
    parse_posted_features(text, &RequestContext::default())
}

/// Like [`parse_geojson_features`], but fails before the next feature if the request is cancelled.
pub fn parse_posted_features(text: &str, context: &RequestContext) -> Result<Vec<Feature>> {
    let document: GeoJson = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| ErrorKind::Invalid.with_message(format!("not valid GeoJSON: {error}")).with_source(error))?;
    let (crs, features) = match document {
        GeoJson::Geometry(geometry) => (None, vec![geometry.into()]),
        GeoJson::Feature(feature) => (None, vec![feature]),
        GeoJson::FeatureCollection(mut collection) => (take_crs(&mut collection.foreign_members)?, collection.features),
    };
    let features = convert_features(features.into_iter().take_while(|_| !context.is_cancelled()), crs.as_ref())?;
    context.check_cancelled().map(|()| features)
}

/// Reprojects `features` from `crs` to longitude and latitude, and builds their areas.
pub fn convert_features(
    features: impl IntoIterator<Item = geojson::Feature>,
    crs: Option<&Crs>,
) -> Result<Vec<Feature>> {
    let mut intersection_counter = SelfIntersectionCounter::default();
    let convert_numbered = |(feature, number): (geojson::Feature, usize)| {
        convert_feature(feature, crs, &mut intersection_counter)
            .map_err(|error| error.with_context(format!("feature {number}")))
    };
    features.into_iter().zip(1..).map(convert_numbered).collect()
}

fn take_crs(members: &mut Option<JsonObject>) -> Result<Option<Crs>> {
    let Some(crs) = members.as_mut().and_then(|members| members.remove("crs")).filter(|crs| !crs.is_null()) else {
        return Ok(None);
    };
    match (&crs["properties"]["name"], &crs["properties"]["code"]) {
        (JsonValue::String(name), _) => Crs::from_name(name),
        (_, JsonValue::Number(code)) => Crs::from_name(&format!("EPSG:{code}")),
        _ => fail!(Unusable, "the crs member contains no EPSG code; save the file in EPSG:4326"),
    }
}

fn convert_feature(
    mut feature: geojson::Feature,
    crs: Option<&Crs>,
    intersection_counter: &mut SelfIntersectionCounter,
) -> Result<Feature> {
    let mut polygons = Vec::new();
    if let Some(geometry) = &mut feature.geometry {
        let feature_crs = take_crs(&mut geometry.foreign_members)?.or(take_crs(&mut feature.foreign_members)?);
        collect_polygons(geometry, feature_crs.as_ref().or(crs), &mut polygons)?;
    }
    intersection_counter.add_rings(
        polygons.iter().flat_map(|polygon| std::iter::once(polygon.exterior()).chain(polygon.interiors())),
    )?;
    Ok(Feature {
        id: feature.id,
        properties: feature.properties.unwrap_or_default(),
        geometry: feature.geometry,
        area: Area::from_polygons(polygons),
    })
}

fn has_polygons(geometry: &Geometry) -> bool {
    match &geometry.value {
        GeometryValue::GeometryCollection { geometries } => geometries.iter().any(has_polygons),
        value => matches!(value, GeometryValue::Polygon { .. } | GeometryValue::MultiPolygon { .. }),
    }
}

/// Validates and reprojects `geometry` in place, and appends its polygons to `output`.
fn collect_polygons(geometry: &mut Geometry, crs: Option<&Crs>, output: &mut Vec<Polygon>) -> Result<()> {
    if crs.is_some() {
        geometry.bbox = None;
    }
    let convert_positions = |path: &mut [Position]| convert_path(path, crs).map(drop);
    let polygons = match &mut geometry.value {
        GeometryValue::Polygon { coordinates } => std::slice::from_mut(coordinates),
        GeometryValue::MultiPolygon { coordinates } => coordinates.as_mut_slice(),
        GeometryValue::Point { coordinates } => return convert_positions(std::slice::from_mut(coordinates)),
        GeometryValue::MultiPoint { coordinates } => return coordinates.chunks_mut(1).try_for_each(convert_positions),
        GeometryValue::LineString { coordinates } => return convert_positions(coordinates),
        GeometryValue::MultiLineString { coordinates } => {
            return coordinates.iter_mut().try_for_each(|line| convert_positions(line));
        }
        GeometryValue::GeometryCollection { geometries } => {
            // Geometry repair tools leave degenerate lines in a collection of polygons.
            if geometries.iter().any(has_polygons) {
                geometries.retain(has_polygons);
            }
            return geometries.iter_mut().try_for_each(|member| collect_polygons(member, crs, output));
        }
    };
    for rings in polygons {
        let mut rings = rings.iter_mut().filter(|ring| !ring.is_empty()).map(|ring| convert_ring(ring, crs));
        if let Some(exterior) = rings.next() {
            output.push(Polygon::new(exterior?, rings.collect::<Result<_>>()?));
        }
    }
    Ok(())
}

fn convert_ring(ring: &mut [Position], crs: Option<&Crs>) -> Result<LineString> {
    if ring.len() < 3 {
        fail!(Invalid, "a ring needs at least three positions, but has {}", ring.len());
    }
    convert_path(ring, crs)
}

fn convert_path(path: &mut [Position], crs: Option<&Crs>) -> Result<LineString> {
    let mut previous_longitude: Option<f64> = None;
    let convert_position = |position: &mut Position| {
        let [x, y, ..] = position.as_slice_mut() else { fail!(Invalid, "a position needs a longitude and a latitude") };
        if let Some(crs) = crs {
            let Some((longitude, latitude)) = crs.to_lon_lat(*x, *y) else {
                fail!(Invalid, "the position [{x}, {y}] is outside the domain of the file's projection");
            };
            // A projected ring may cross the antimeridian, where longitude is discontinuous.
            let wrap_count =
                previous_longitude.map_or(0.0, |previous_longitude| ((previous_longitude - longitude) / 360.0).round());
            (*x, *y) = (longitude + 360.0 * wrap_count, latitude);
            previous_longitude = Some(*x);
        }
        if !(x.abs() <= 360.0 && y.abs() <= 90.0) {
            fail!(
                Invalid,
                "the position [{x}, {y}] is not [longitude, latitude]; put longitude first, or name the projection in \
                 a `crs` member or a .prj file"
            );
        }
        Ok(Coord { x: *x, y: *y })
    };
    path.iter_mut().map(convert_position).collect()
}
