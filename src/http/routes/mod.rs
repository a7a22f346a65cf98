//! The handlers, and the router and OpenAPI document that are generated from them.

mod docs;
mod estimates;
mod imagery;
mod map;
pub mod ogc;
mod service;
mod tile_json;
mod tile_set;
mod tiles;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::openapi::build_base_document;
use super::state::AppState;

/// Builds the routes that the OpenAPI document describes.
fn build_api_router() -> OpenApiRouter<Arc<AppState>> {
    OpenApiRouter::with_openapi(build_base_document(ogc::pagination::build_limit_parameter()))
        .routes(routes!(estimates::get_estimates, estimates::post_estimates))
        .merge(ogc::build_router())
        .merge(tiles::build_router())
        .routes(routes!(imagery::get_imagery_tile))
        .routes(routes!(imagery::get_imagery_tile_json))
        .routes(routes!(service::get_metrics))
        .routes(routes!(service::list_models))
        .routes(routes!(service::check_liveness))
        .routes(routes!(service::check_readiness))
}

pub fn build_router(state: Arc<AppState>) -> Router {
    let (api_router, document) = build_api_router().split_for_parts();
    // The middleware has already enforced `--max-body`.
    let api_router = api_router.layer(DefaultBodyLimit::disable()).with_state(state);
    api_router.merge(docs::build_router(document)).merge(map::build_router()).with_state(())
}

/// Generates the OpenAPI document.
pub fn build_openapi_document() -> utoipa::openapi::OpenApi {
    build_api_router().into_openapi()
}
