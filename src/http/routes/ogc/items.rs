//! The features of a collection, by page or by id.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};

use super::collections::JsonParameters;
use super::pagination::{PageParameters, select_page};
use crate::error::{Result, fail};
use crate::estimate::Estimator;
use crate::http::constants::JSON;
use crate::http::extract::accept::negotiate_content;
use crate::http::extract::base_url::{Link, LinkBuilder};
use crate::http::extract::etag::ETag;
use crate::http::extract::query::RouteQuery;
use crate::http::openapi::{ErrorResponses, EstimateResponses, Feature, NotModified};
use crate::http::problem::Problem;
use crate::http::response::build_file_response;
use crate::http::state::AppState;
use crate::limits::RequestContext;
use crate::output::{Format, OutputOptions, OutputTable, encode_feature, encode_feature_collection};
use crate::plan::{AreaSelector, CollectionId, Parameters, Query};

/// List a collection's features
///
/// Returns the units that intersect the imagery, unclipped. Only the features on the page are estimated, unless they
/// are sorted. `cells` cannot be sorted, and has `numberMatched` only on its first page.
#[utoipa::path(get, path = "/collections/{collectionId}/items", operation_id = "getFeatures", tag = "features",
    params(("collectionId" = String, Path, example = "municipalities"), RouteQuery<PageParameters>),
    responses(EstimateResponses, NotModified, ErrorResponses)
)]
pub async fn list_features(
    State(state): State<Arc<AppState>>,
    Path(collection_name): Path<String>,
    headers: HeaderMap,
    links: LinkBuilder,
    etag: ETag,
    RouteQuery(parameters, page_parameters): RouteQuery<PageParameters>,
) -> Result<Response, Problem> {
    let default_format = negotiate_content(&headers, [Format::GeoJson, Format::Csv], Format::media_type);
    let request = ItemsRequest::new(collection_name, parameters, default_format, links)?;
    let format = request.options.format;
    let (body, next_link) =
        state.run_blocking(move |estimator, context| request.encode_page(&page_parameters, estimator, context)).await?;
    let link_header = next_link.map(|link| [(header::LINK, format!("<{}>; rel=\"next\"", link.href))]);
    Ok((etag, link_header, build_file_response(format, body)).into_response())
}

/// Get one feature
#[utoipa::path(get, path = "/collections/{collectionId}/items/{featureId}", operation_id = "getFeature",
    tag = "features",
    params(
        ("collectionId" = String, Path, example = "municipalities"),
        ("featureId" = String, Path, description = "A unit's code, or a cell's id", example = "012"),
        RouteQuery<JsonParameters>,
    ),
    responses(
        (status = OK, description = "The feature", body = Feature, content_type = "application/geo+json"),
        NotModified,
        ErrorResponses,
    )
)]
pub async fn get_feature(
    State(state): State<Arc<AppState>>,
    Path((collection_name, feature_id)): Path<(String, String)>,
    links: LinkBuilder,
    etag: ETag,
    RouteQuery(parameters, _): RouteQuery<JsonParameters>,
) -> Result<Response, Problem> {
    let request = ItemsRequest::new(collection_name, parameters, Format::GeoJson, links)?;
    let body = state.run_blocking(|estimator, context| request.encode_feature(feature_id, estimator, context)).await?;
    Ok((etag, build_file_response(Format::GeoJson, body)).into_response())
}

struct ItemsRequest {
    collection_name: String,
    query: Query,
    options: OutputOptions,
    links: LinkBuilder,
}

impl ItemsRequest {
    fn new(
        collection_name: String,
        mut parameters: Parameters,
        default_format: Format,
        links: LinkBuilder,
    ) -> Result<Self> {
        let options = OutputOptions::from_parameters(&mut parameters, default_format)?;
        Ok(Self { collection_name, query: parameters.to_base_query(), options, links })
    }

    /// Returns the encoded page and the link to the next one.
    fn encode_page(
        mut self,
        parameters: &PageParameters,
        estimator: &Estimator,
        context: &RequestContext,
    ) -> Result<(Vec<u8>, Option<Link>)> {
        let format = self.options.format;
        if format == Format::GeoTiff {
            fail!(Invalid, "a page is GeoJSON or CSV; for a GeoTIFF, use /v1/estimates");
        }
        let collections = estimator.open_collections(&self.query)?;
        let collection_id = collections.find_collection(&self.collection_name)?;
        let page = select_page(&collections, collection_id, parameters, &mut self.options)?;
        let estimates = estimator.estimate(self.query.with_rows(page.rows), context)?;
        let mut table = OutputTable::new(&estimates, &self.options)?;
        table.matched_count = page.matched_count;
        let next_link =
            page.next_parameter.map(|parameter| self.links.build_next_link(format.media_type(), &parameter));
        let links: Vec<Link> = self.build_links().into_iter().chain(next_link.clone()).collect();
        let body = if format == Format::GeoJson {
            encode_feature_collection(&table, Some(&links))
        } else {
            table.encode_table()
        }?;
        Ok((body, next_link))
    }

    fn encode_feature(self, feature_id: String, estimator: &Estimator, context: &RequestContext) -> Result<Vec<u8>> {
        let collections = estimator.open_collections(&self.query)?;
        let selector = match collections.find_collection(&self.collection_name)? {
            CollectionId::Municipalities => AreaSelector::Municipality(feature_id),
            CollectionId::Districts => AreaSelector::District(feature_id),
            CollectionId::Cells => AreaSelector::Rows(vec![collections.find_cell(&feature_id)?]),
        };
        let links = self.build_links();
        let estimates = estimator.estimate(self.query.with_selector(selector), context)?;
        encode_feature(&OutputTable::new(&estimates, &self.options)?, &links)
    }

    fn build_links(&self) -> [Link; 2] {
        [
            self.links.build_self_link(self.options.format.media_type()),
            self.links.build_link("collection", JSON, &format!("/collections/{}", self.collection_name)),
        ]
    }
}
