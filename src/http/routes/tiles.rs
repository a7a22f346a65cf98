//! `/tiles/{z}/{x}/{y}.mvt` and `/tiles.json`.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use utoipa::OpenApi;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::tile_json::TileJson;
use super::tile_set::{EncodedTile, TileParameters, TileSet};
use crate::estimate::Estimator;
use crate::geo::TileId;
use crate::http::extract::base_url::LinkBuilder;
use crate::http::extract::etag::ETag;
use crate::http::extract::query::RouteQuery;
use crate::http::openapi::{Binary, ErrorResponses, NotModified};
use crate::http::problem::Problem;
use crate::http::state::AppState;
use crate::limits::RequestContext;

pub fn build_router() -> OpenApiRouter<Arc<AppState>> {
    // axum cannot match a file extension, so this path is registered separately in the router and in the document.
    #[derive(OpenApi)]
    #[openapi(paths(get_tile))]
    struct TileDocument;
    OpenApiRouter::with_openapi(TileDocument::openapi())
        .route("/tiles/{*path}", get(get_tile))
        .routes(routes!(get_tile_json))
}

/// Get a vector tile
///
/// A unit has the estimates of its entire area at every zoom level. `cells` contains the model's cells at high zoom
/// levels, and their sums on a 64 by 64 grid at lower ones. Units that exceed the tile's block limit are marked
/// `pending`, and have no estimates yet.
#[utoipa::path(get, path = "/tiles/{z}/{x}/{y}.mvt", operation_id = "getTile", tag = "tiles",
    params(("z" = u32, Path), ("x" = u32, Path), ("y" = u32, Path), RouteQuery<TileParameters>),
    responses(
        (status = OK, description = "The tile", body = Binary, content_type = "application/vnd.mapbox-vector-tile"),
        (status = NO_CONTENT, description = "The tile has no features"),
        NotModified,
        ErrorResponses,
    )
)]
async fn get_tile(
    State(state): State<Arc<AppState>>,
    Path(path): Path<String>,
    uri: Uri,
    etag: ETag,
    route_query: RouteQuery<TileParameters>,
) -> Result<Response, Problem> {
    let Some(tile_id) = path.strip_suffix(".mvt") else {
        return Err(Problem::new(StatusCode::NOT_FOUND, "the path of a tile is /tiles/{z}/{x}/{y}.mvt"));
    };
    let EncodedTile { bytes, is_complete } = load_tile(&state, uri, tile_id.parse()?, route_query).await?;
    let response = match bytes.is_empty() {
        true => StatusCode::NO_CONTENT.into_response(),
        false => ([(header::CONTENT_TYPE, "application/vnd.mapbox-vector-tile")], bytes).into_response(),
    };
    let no_store = (!is_complete).then_some([(header::CACHE_CONTROL, "no-store")]);
    Ok((is_complete.then_some(etag), no_store, response).into_response())
}

/// Describe the vector tiles
///
/// The query parameters are copied to the tile URLs.
#[utoipa::path(get, path = "/tiles.json", operation_id = "getTileJson", tag = "tiles",
    params(RouteQuery<TileParameters>),
    responses((status = OK, description = "TileJSON", body = TileJson), NotModified, ErrorResponses)
)]
async fn get_tile_json(
    State(state): State<Arc<AppState>>,
    links: LinkBuilder,
    etag: ETag,
    route_query: RouteQuery<TileParameters>,
) -> Result<Response, Problem> {
    let task = move |estimator: &Estimator, context: &RequestContext| {
        TileJson::new(&TileSet::new(estimator, route_query, context)?, &links)
    };
    Ok((etag, Json(state.run_blocking(task).await?)).into_response())
}

/// Returns the tile that is cached for `uri`, or encodes it. Only a complete tile is cached.
async fn load_tile(
    state: &AppState,
    uri: Uri,
    tile_id: TileId,
    route_query: RouteQuery<TileParameters>,
) -> Result<EncodedTile, Problem> {
    if let Some(bytes) = state.tile_cache.get(&uri) {
        return Ok(EncodedTile { bytes, is_complete: true });
    }
    let task = move |estimator: &Estimator, context: &RequestContext| {
        TileSet::new(estimator, route_query, context)?.encode_tile(tile_id, context)
    };
    let tile = state.run_blocking(task).await?;
    if tile.is_complete {
        state.tile_cache.insert(uri, tile.bytes.clone());
    }
    Ok(tile)
}
