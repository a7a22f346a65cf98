//! The OpenAPI schemas of bodies that are parsed or encoded without a Rust type of their own. A test validates real
//! responses against them. The name of a type that derives `ToSchema` is its published schema name.

#![expect(dead_code, clippy::large_enum_variant)]

use utoipa::openapi::path::Parameter;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::{IntoResponses, OpenApi, ToResponse, ToSchema};

use super::extract::body::BoxBody;
use super::problem::Problem;
use crate::estimate::{Estimate, Provenance};

/// Builds the document without its paths. QGIS reads the page size from `limit_parameter` in its components.
pub fn build_base_document(limit_parameter: Option<Parameter>) -> utoipa::openapi::OpenApi {
    #[derive(OpenApi)]
    #[openapi(info(title = "skycensus"), servers((url = ".")), components(schemas(Problem, FeatureCollection, Binary)))]
    struct BaseDocument;
    let mut document = BaseDocument::openapi();
    let components = document.components.get_or_insert_default();
    components.parameters.extend(limit_parameter.map(|parameter| (parameter.name.clone(), parameter.into())));
    components.add_security_scheme("key", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    // The empty requirement makes the key optional: a service may run without keys.
    document.security = Some(vec![SecurityRequirement::default(), SecurityRequirement::new("key", [""; 0])]);
    document
}

#[derive(ToSchema)]
#[serde(untagged)]
pub enum Areas {
    Box(BoxBody),
    GeoJson(GeoJson),
}

/// A geometry, Feature or FeatureCollection (RFC 7946). A `crs` member is supported.
#[derive(ToSchema)]
pub struct GeoJson {
    r#type: String,
}

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub struct Binary(Vec<u8>);

/// One image for each layer that the model reads, in a part named after the layer.
#[derive(ToSchema)]
pub struct Layers {
    day: Binary,
    night: Option<Binary>,
}

#[derive(ToSchema)]
pub struct FeatureCollection {
    #[schema(pattern = "^FeatureCollection$")]
    r#type: String,
    #[serde(flatten)]
    provenance: Provenance,
    /// In a paginated response, the number of features on all pages. `numberReturned` is the number on this page.
    #[serde(rename = "numberMatched")]
    #[schema(nullable = false)]
    matched_count: Option<usize>,
    #[serde(rename = "numberReturned")]
    #[schema(nullable = false)]
    returned_count: Option<usize>,
    features: Vec<Feature>,
}

/// A feature also has an `id`: a unit's code, a cell's grid index, or the id of the posted feature. Units have the
/// additional properties `code`, `name`, `district` and, if an area selected them, `fraction_inside`. Posted features
/// keep their own properties.
#[derive(ToSchema)]
pub struct Feature {
    #[schema(pattern = "^Feature$")]
    r#type: String,
    properties: Estimate,
    #[schema(value_type = Option<Object>, required)]
    geometry: (),
}

/// One feature for each area, unit or cell
#[derive(ToResponse)]
pub enum Estimates {
    GeoJson(#[content("application/geo+json")] FeatureCollection),
    Csv(#[content("text/csv")] String),
    GeoTiff(#[content("image/tiff; application=geotiff")] Binary),
}

#[derive(IntoResponses)]
pub enum EstimateResponses {
    #[response(status = 200)]
    Estimates(#[to_response] Estimates),
}

/// `If-None-Match` matches the `ETag` of the response
#[derive(IntoResponses)]
#[response(status = 304)]
pub struct NotModified;

#[derive(IntoResponses)]
pub enum ErrorResponses {
    /// 400 malformed request; 401 missing or unknown key; 403 origin not allowed; 404 unknown code, model or year; 413
    /// limit exceeded; 415 unsupported media type; 422 unusable input; 429 at capacity, or over the key's rate limit
    #[response(status = "4XX", content_type = "application/problem+json")]
    ClientError(Problem),
    /// 502 the service's imagery could not be read; 504 the request timed out
    #[response(status = "5XX", content_type = "application/problem+json")]
    ServerError(Problem),
}
