//! The routes that describe the service: its models, health and metrics.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use metrics::gauge;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::estimate::ModelCard;
use crate::http::extract::query::ParsedQuery;
use crate::http::openapi::ErrorResponses;
use crate::http::problem::Problem;
use crate::http::state::AppState;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoParameters {}

#[derive(Serialize, ToSchema)]
struct Models<'a> {
    models: Vec<ModelCard<'a>>,
}

#[derive(Serialize, ToSchema)]
pub struct Health {
    status: &'static str,
}

/// List the loaded models
#[utoipa::path(get, path = "/v1/models", operation_id = "getModels", tag = "service",
    responses((status = OK, description = "A model card for each model", body = Models), ErrorResponses)
)]
pub async fn list_models(State(state): State<Arc<AppState>>, _query: ParsedQuery<NoParameters>) -> Response {
    Json(Models { models: state.estimator.build_model_cards() }).into_response()
}

/// Check liveness
#[utoipa::path(get, path = "/health/live", operation_id = "live", tag = "service", security(()),
    responses((status = OK, description = "The process is responding", body = Health))
)]
pub async fn check_liveness() -> Json<Health> {
    Json(Health { status: "live" })
}

/// Check readiness
///
/// The service starts to respond only after its sources are open and its models are warmed up.
#[utoipa::path(get, path = "/health/ready", operation_id = "ready", tag = "service", security(()),
    responses(
        (status = OK, description = "The service accepts requests", body = Health),
        (status = SERVICE_UNAVAILABLE, description = "The service is stopping", body = Problem,
            content_type = "application/problem+json"),
    )
)]
pub async fn check_readiness(State(state): State<Arc<AppState>>) -> Result<Json<Health>, Problem> {
    if state.is_stopping.load(Relaxed) {
        return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the service is stopping; use another replica"));
    }
    Ok(Json(Health { status: "ready" }))
}

/// Get metrics in the Prometheus text format
#[utoipa::path(get, path = "/metrics", operation_id = "getMetrics", tag = "service",
    responses(
        (status = OK, description = "Request, queue, cache and inference metrics", body = String,
            content_type = "text/plain"),
        ErrorResponses,
    )
)]
pub async fn get_metrics(State(state): State<Arc<AppState>>) -> impl IntoResponse {
    gauge!("skycensus_queue_blocks").set(state.block_queue.used() as f64);
    gauge!("skycensus_queue_capacity_blocks").set(state.block_queue.capacity() as f64);
    gauge!("skycensus_request_memory_bytes").set(state.memory_budget.used() as f64);
    gauge!("skycensus_request_memory_capacity_bytes").set(state.memory_budget.capacity() as f64);
    state.estimator.update_metrics();
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], state.metrics.render_text())
}
