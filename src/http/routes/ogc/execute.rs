//! Executes the process, synchronously or as a job.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};

use super::jobs::{JobStatus, build_result_response};
use super::processes::check_process_id;
use crate::http::extract::base_url::LinkBuilder;
use crate::http::extract::execute_request::{Execute, ExecuteRequest, ResponseMode};
use crate::http::middleware::api_keys::ApiKeyId;
use crate::http::openapi::{ErrorResponses, EstimateResponses};
use crate::http::problem::Problem;
use crate::http::state::AppState;
use crate::output::Format;

/// Execute the process
///
/// With `Prefer: respond-async` it runs as a job, which has a much higher block limit and a lower priority than a
/// synchronous request.
#[utoipa::path(post, path = "/processes/{processID}/execution", operation_id = "execute", tag = "jobs",
    params(
        ("processID" = String, Path, example = "estimate"),
        ("Prefer" = Option<String>, Header, example = "respond-async"),
    ),
    request_body = Execute,
    responses(
        EstimateResponses,
        (status = CREATED, description = "The job, whose URL is in `Location`", body = JobStatus),
        ErrorResponses,
    )
)]
pub async fn execute_process(
    State(state): State<Arc<AppState>>,
    Path(process_id): Path<String>,
    key_id: Option<Extension<ApiKeyId>>,
    headers: HeaderMap,
    links: LinkBuilder,
    body: Bytes,
) -> Result<Response, Problem> {
    check_process_id(&process_id)?;
    let request = state.run_blocking(move |_, context| ExecuteRequest::from_json(&body, context)).await?;
    if !prefers_async(&headers) {
        return execute_synchronously(&state, request).await;
    }
    let job = state.job_queue.submit_job(state.estimator.clone(), request, key_id.as_deref().copied())?;
    let status = JobStatus::new(&job, &links);
    let response_headers =
        [(header::LOCATION.as_str(), status.get_self_url()), ("preference-applied", "respond-async")];
    Ok((StatusCode::CREATED, response_headers, Json(&status)).into_response())
}

fn prefers_async(headers: &HeaderMap) -> bool {
    let values = headers.get_all("prefer").iter().filter_map(|value| value.to_str().ok());
    values.flat_map(|value| value.split(',')).any(|preference| preference.trim().eq_ignore_ascii_case("respond-async"))
}

async fn execute_synchronously(state: &AppState, request: ExecuteRequest) -> Result<Response, Problem> {
    let (format, response_mode) = (request.options.format, request.response_mode);
    if response_mode == ResponseMode::Document && format != Format::GeoJson {
        let detail = "a synchronous document response can contain only GeoJSON; send \"response\": \"raw\", or run it \
                      as a job";
        return Err(Problem::new(StatusCode::BAD_REQUEST, detail));
    }
    let result = state.run_blocking(|estimator, context| request.compute_result(estimator, context)).await?;
    Ok(build_result_response(format, response_mode, result))
}
