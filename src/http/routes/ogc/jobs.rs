//! `/jobs`: the status, result and dismissal of a job.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::http::constants::{JSON, OUTPUT_ID, PROCESS_ID};
use crate::http::extract::base_url::{Link, LinkBuilder};
use crate::http::extract::execute_request::ResponseMode;
use crate::http::job_queue::{Job, JobPhase};
use crate::http::middleware::api_keys::ApiKeyId;
use crate::http::openapi::{ErrorResponses, EstimateResponses};
use crate::http::problem::Problem;
use crate::http::response::build_file_response;
use crate::http::state::AppState;
use crate::output::Format;

const NO_STORE: [(header::HeaderName, &str); 1] = [(header::CACHE_CONTROL, "no-store")];

#[derive(Serialize, ToSchema)]
pub struct JobStatus {
    r#type: &'static str,
    #[serde(rename = "processID")]
    process_id: &'static str,
    #[serde(rename = "jobID")]
    job_id: String,
    /// `accepted`, `running`, `successful`, `failed` or `dismissed`.
    status: &'static str,
    /// The error message of a failed job.
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    /// From 0 to 100.
    progress: usize,
    #[schema(value_type = String, format = DateTime)]
    created: DateTime<Utc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    started: Option<DateTime<Utc>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime)]
    finished: Option<DateTime<Utc>>,
    links: Vec<Link>,
}

impl JobStatus {
    pub fn new(job: &Job, links: &LinkBuilder) -> Self {
        let (state, path) = (job.state(), format!("/jobs/{}", job.id));
        let mut job_links = vec![links.build_link("self", JSON, &path)];
        let (status, progress, message) = match &state.phase {
            JobPhase::Accepted => ("accepted", 0, None),
            JobPhase::Running => ("running", job.compute_progress_percent(), None),
            JobPhase::Failed(problem) => ("failed", job.compute_progress_percent(), Some(problem.detail().to_owned())),
            JobPhase::Dismissed => ("dismissed", job.compute_progress_percent(), None),
            JobPhase::Successful(_) => {
                let media_type = if job.response_mode == ResponseMode::Raw { job.format.media_type() } else { JSON };
                let relation = "http://www.opengis.net/def/rel/ogc/1.0/results";
                job_links.push(links.build_link(relation, media_type, &format!("{path}/results")));
                ("successful", 100, None)
            }
        };
        Self {
            r#type: "process",
            process_id: PROCESS_ID,
            job_id: job.id.clone(),
            status,
            message,
            progress,
            created: job.created_at,
            started: state.started_at,
            finished: state.finished_at,
            links: job_links,
        }
    }

    pub fn get_self_url(&self) -> &str {
        &self.links[0].href
    }
}

#[derive(Serialize, ToSchema)]
struct Jobs {
    jobs: Vec<JobStatus>,
    links: Vec<Link>,
}

/// List your jobs
///
/// A job's id grants access to it, so the list is empty if the service has no API keys.
#[utoipa::path(get, path = "/jobs", operation_id = "getJobs", tag = "jobs",
    responses(
        (status = OK, description = "The jobs submitted with the same API key, newest first", body = Jobs),
        ErrorResponses,
    )
)]
pub async fn list_jobs(
    State(state): State<Arc<AppState>>,
    key_id: Option<Extension<ApiKeyId>>,
    links: LinkBuilder,
) -> Response {
    let jobs = key_id.map(|Extension(key_id)| state.job_queue.list_jobs(key_id)).unwrap_or_default();
    let jobs = jobs.iter().map(|job| JobStatus::new(job, &links)).collect();
    (NO_STORE, Json(Jobs { jobs, links: vec![links.build_self_link(JSON)] })).into_response()
}

/// Get a job's status
#[utoipa::path(get, path = "/jobs/{jobID}", operation_id = "getJob", tag = "jobs", params(("jobID" = String, Path)),
    responses((status = OK, description = "The job's status and progress", body = JobStatus), ErrorResponses)
)]
pub async fn get_job(
    State(state): State<Arc<AppState>>,
    Path(job_id): Path<String>,
    links: LinkBuilder,
) -> Result<Response, Problem> {
    let job = state.job_queue.find_job(&job_id)?;
    Ok((NO_STORE, Json(JobStatus::new(&job, &links))).into_response())
}

/// Dismiss a job
///
/// Cancels the job if it is unfinished, and otherwise deletes its result.
#[utoipa::path(delete, path = "/jobs/{jobID}", operation_id = "dismissJob", tag = "jobs",
    params(("jobID" = String, Path)),
    responses((status = OK, description = "The job's final status", body = JobStatus), ErrorResponses)
)]
pub async fn dismiss_job(
    State(state): State<Arc<AppState>>,
    Path(job_id): Path<String>,
    links: LinkBuilder,
) -> Result<Json<JobStatus>, Problem> {
    let job = state.job_queue.find_job(&job_id)?;
    job.mark_dismissed();
    Ok(Json(JobStatus::new(&job, &links)))
}

/// Get a job's result
///
/// Until the job finishes, the response is a 404 of the type `result-not-ready`. For a failed job, it is the job's
/// error.
#[utoipa::path(get, path = "/jobs/{jobID}/results", operation_id = "getResults", tag = "jobs",
    params(("jobID" = String, Path)), responses(EstimateResponses, ErrorResponses)
)]
pub async fn get_results(
    State(state): State<Arc<AppState>>,
    Path(job_id): Path<String>,
    links: LinkBuilder,
) -> Result<Response, Problem> {
    let job = state.job_queue.find_job(&job_id)?;
    let result = get_job_result(&job)?;
    if job.response_mode == ResponseMode::Document && job.format != Format::GeoJson {
        let link =
            links.build_link("enclosure", job.format.media_type(), &format!("/jobs/{job_id}/results/{OUTPUT_ID}"));
        return Ok((NO_STORE, Json(json!({OUTPUT_ID: link}))).into_response());
    }
    Ok((NO_STORE, build_result_response(job.format, job.response_mode, result)).into_response())
}

/// Get a job's result as a raw file
#[utoipa::path(get, path = "/jobs/{jobID}/results/estimates", operation_id = "getOutput", tag = "jobs",
    params(("jobID" = String, Path)), responses(EstimateResponses, ErrorResponses)
)]
pub async fn get_output(State(state): State<Arc<AppState>>, Path(job_id): Path<String>) -> Result<Response, Problem> {
    let job = state.job_queue.find_job(&job_id)?;
    Ok((NO_STORE, build_file_response(job.format, get_job_result(&job)?)).into_response())
}

fn get_job_result(job: &Job) -> Result<Bytes, Problem> {
    match job.state().phase {
        JobPhase::Successful(result) => Ok(result),
        JobPhase::Failed(problem) => Err(problem),
        JobPhase::Dismissed => Err(Problem::new(StatusCode::GONE, "the job was dismissed, so it has no result")),
        JobPhase::Accepted | JobPhase::Running => {
            Err(Problem::new(StatusCode::NOT_FOUND, "the job has not finished; wait until its status is `successful`")
                .with_type("http://www.opengis.net/def/exceptions/ogcapi-processes-1/1.0/result-not-ready"))
        }
    }
}

/// [`ResponseMode::Document`] requires `result` to be GeoJSON.
pub fn build_result_response(format: Format, response_mode: ResponseMode, result: Bytes) -> Response {
    match response_mode {
        ResponseMode::Raw => build_file_response(format, result),
        ResponseMode::Document => {
            let document = [format!("{{\"{OUTPUT_ID}\":").as_bytes(), &result, b"}"].concat();
            ([(header::CONTENT_TYPE, JSON)], document).into_response()
        }
    }
}
