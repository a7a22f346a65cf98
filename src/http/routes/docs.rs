//! The OpenAPI document at `/openapi.json`, and Swagger UI at `/docs`. URLs are relative, so both work behind a proxy.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Json, Router};
use utoipa_swagger_ui::Config;

use crate::http::problem::Problem;

pub fn build_router(document: utoipa::openapi::OpenApi) -> Router {
    // By default, Swagger UI sends the document's URL to an external validator.
    let config = Config::new(["../openapi.json"]).validator_url("none").use_base_layout();
    Router::new()
        .route("/docs", get(Redirect::temporary("docs/")))
        .route("/docs/", get(get_asset))
        .route("/docs/{file}", get(get_asset))
        .with_state(Arc::new(config))
        .route("/openapi.json", get(move || async { Json(document) }))
}

async fn get_asset(State(config): State<Arc<Config<'static>>>, path: Option<Path<String>>) -> Response {
    match utoipa_swagger_ui::serve(path.as_deref().map_or("", String::as_str), config) {
        Ok(Some(file)) => ([(header::CONTENT_TYPE, file.content_type)], file.bytes).into_response(),
        Ok(None) => StatusCode::NOT_FOUND.into_response(),
        Err(error) => Problem::from_internal_error(&*error).into_response(),
    }
}
