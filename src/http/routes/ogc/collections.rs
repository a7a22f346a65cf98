//! The metadata and schema of each collection.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::{IntoParams, ToSchema};

use crate::error::Result;
use crate::estimate::{EstimateSet, Estimator, Field, list_label_fields};
use crate::http::constants::{CRS84, JSON};
use crate::http::extract::base_url::{Link, LinkBuilder};
use crate::http::extract::etag::ETag;
use crate::http::extract::query::{RouteParameters, RouteQuery};
use crate::http::openapi::{ErrorResponses, NotModified};
use crate::http::problem::Problem;
use crate::http::state::AppState;
use crate::limits::RequestContext;
use crate::output::{Format, escape_markup, format_provenance_summary};
use crate::plan::{CollectionId, CollectionIndex, Query};

const JSON_SCHEMA: &str = "application/schema+json";

#[derive(Deserialize, IntoParams)]
pub struct JsonParameters {
    /// `json`
    #[param(inline)]
    #[expect(dead_code, reason = "clients send it, but it has only one valid value")]
    f: Option<JsonFormat>,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum JsonFormat {
    Json,
}

impl RouteParameters for JsonParameters {
    const INHERITED_PARAMETERS: &[&str] = &[];
}

#[derive(Serialize, ToSchema)]
struct Collections {
    links: Vec<Link>,
    collections: Vec<Collection>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Collection {
    id: &'static str,
    title: &'static str,
    /// The model, imagery and census year.
    description: String,
    /// The credits, escaped as HTML.
    attribution: String,
    item_type: &'static str,
    crs: [&'static str; 1],
    #[schema(value_type = Object)]
    extent: Value,
    links: Vec<Link>,
}

/// The collections of one model and year.
struct CollectionMetadata<'a> {
    index: CollectionIndex<'a>,
    /// The result for no rows, which still has the fields and the provenance.
    empty_estimates: EstimateSet<'a>,
}

impl<'a> CollectionMetadata<'a> {
    fn new(estimator: &'a Estimator, query: &Query, context: &RequestContext) -> Result<Self> {
        let index = estimator.open_collections(query)?;
        Ok(Self { index, empty_estimates: estimator.estimate(query.with_rows(Vec::new()), context)? })
    }

    fn describe_collection(&self, collection_id: CollectionId, links: &LinkBuilder) -> Result<Collection> {
        let (name, provenance) = (collection_id.name(), self.empty_estimates.provenance());
        let path = format!("/collections/{name}");
        Ok(Collection {
            id: name,
            title: name,
            description: format_provenance_summary(provenance)?,
            attribution: escape_markup(&provenance.credits.join("; ")),
            item_type: "feature",
            crs: [CRS84],
            extent: json!({"spatial": {"bbox": [self.index.compute_extent(collection_id)], "crs": CRS84}}),
            links: vec![
                links.build_link("self", JSON, &path),
                links.build_link("items", Format::GeoJson.media_type(), &format!("{path}/items")),
                // Link relations are case-insensitive, but GDAL requires this spelling.
                links.build_link("describedBy", JSON_SCHEMA, &format!("{path}/schema")),
            ],
        })
    }

    fn build_schema(&self, collection_id: CollectionId) -> Value {
        let fields = list_label_fields(collection_id).chain(self.empty_estimates.iter_fields()).map(|(name, field)| {
            let json_type = match field {
                Field::Number(_) => "number",
                Field::Flag(_) => "boolean",
                _ => "string",
            };
            (name.to_owned(), json!({"type": json_type}))
        });
        json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "description": "A feature, with the type of each property's non-null values",
            "type": "object",
            "properties": {"properties": {"type": "object", "properties": Map::from_iter(fields)}},
        })
    }
}

/// Describes every collection of the model in `query`. A model that only serves uploads has none.
fn describe_collections(
    estimator: &Estimator,
    query: &Query,
    links: &LinkBuilder,
    context: &RequestContext,
) -> Result<Vec<Collection>> {
    let model_name = &estimator.get_manifest(query.model.as_deref())?.name;
    if estimator.list_upload_only_models().any(|(manifest, _)| manifest.name == *model_name) {
        return Ok(Vec::new());
    }
    let metadata = CollectionMetadata::new(estimator, query, context)?;
    metadata.index.collection_ids().iter().map(|&id| metadata.describe_collection(id, links)).collect()
}

/// List the collections
///
/// `cells`, and `municipalities` and `districts` if boundaries are loaded. Without imagery, the list is empty.
#[utoipa::path(get, path = "/collections", operation_id = "getCollections", tag = "features",
    params(RouteQuery<JsonParameters>),
    responses((status = OK, description = "The collections", body = Collections), NotModified, ErrorResponses)
)]
pub async fn list_collections(
    State(state): State<Arc<AppState>>,
    links: LinkBuilder,
    etag: ETag,
    RouteQuery(parameters, _): RouteQuery<JsonParameters>,
) -> Result<Response, Problem> {
    let task = move |estimator: &Estimator, context: &RequestContext| {
        let collections = describe_collections(estimator, &parameters.to_base_query(), &links, context)?;
        Ok(Collections { links: vec![links.build_self_link(JSON)], collections })
    };
    Ok((etag, Json(state.run_blocking(task).await?)).into_response())
}

/// Describe a collection
#[utoipa::path(get, path = "/collections/{collectionId}", operation_id = "getCollection", tag = "features",
    params(("collectionId" = String, Path, example = "municipalities"), RouteQuery<JsonParameters>),
    responses((status = OK, description = "The collection", body = Collection), NotModified, ErrorResponses)
)]
pub async fn get_collection(
    State(state): State<Arc<AppState>>,
    Path(collection_name): Path<String>,
    links: LinkBuilder,
    etag: ETag,
    RouteQuery(parameters, _): RouteQuery<JsonParameters>,
) -> Result<Response, Problem> {
    let task = move |estimator: &Estimator, context: &RequestContext| {
        let metadata = CollectionMetadata::new(estimator, &parameters.to_base_query(), context)?;
        metadata.describe_collection(metadata.index.find_collection(&collection_name)?, &links)
    };
    Ok((etag, Json(state.run_blocking(task).await?)).into_response())
}

/// Get the schema of a collection's features
///
/// GDAL reads the field types from this schema, so a numeric field whose first values are null is still a number.
#[utoipa::path(get, path = "/collections/{collectionId}/schema", operation_id = "getSchema", tag = "features",
    params(("collectionId" = String, Path, example = "municipalities"), RouteQuery<JsonParameters>),
    responses(
        (status = OK, description = "A JSON Schema", body = Object, content_type = "application/schema+json"),
        NotModified,
        ErrorResponses,
    )
)]
pub async fn get_schema(
    State(state): State<Arc<AppState>>,
    Path(collection_name): Path<String>,
    etag: ETag,
    RouteQuery(parameters, _): RouteQuery<JsonParameters>,
) -> Result<Response, Problem> {
    let task = move |estimator: &Estimator, context: &RequestContext| {
        let metadata = CollectionMetadata::new(estimator, &parameters.to_base_query(), context)?;
        Ok(metadata.build_schema(metadata.index.find_collection(&collection_name)?))
    };
    Ok((etag, [(header::CONTENT_TYPE, JSON_SCHEMA)], Json(state.run_blocking(task).await?)).into_response())
}
