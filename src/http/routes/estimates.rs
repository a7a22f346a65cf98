//! `/v1/estimates`.

use std::sync::Arc;

use axum::extract::State;
use axum::response::{IntoResponse, Response};

use crate::error::Result;
use crate::estimate::Estimator;
use crate::http::blocking::{REQUEST_MEMORY, THREAD_BYTES};
use crate::http::extract::body::{EstimateBody, UploadedImage};
use crate::http::extract::etag::ETag;
use crate::http::extract::query::EstimateQuery;
use crate::http::openapi::{Areas, Binary, ErrorResponses, EstimateResponses, Layers, NotModified};
use crate::http::problem::Problem;
use crate::http::response::build_file_response;
use crate::http::state::AppState;
use crate::limits::RequestContext;
use crate::plan::Parameters;

/// The memory for the cells and imagery chunks that any upload holds while it is processed.
const UPLOAD_BASE_BYTES: usize = 64 << 20;

/// Estimate an area
///
/// Select the area with one of `bbox`, `tile`, `mesh`, `municipality` and `district`. Without one, `by=municipality`
/// and `by=district` return every unit that intersects the imagery.
#[utoipa::path(
    get,
    path = "/v1/estimates",
    operation_id = "getEstimates",
    tag = "estimates",
    params(Parameters),
    responses(EstimateResponses, NotModified, ErrorResponses)
)]
pub async fn get_estimates(
    State(state): State<Arc<AppState>>,
    etag: ETag,
    EstimateQuery(parameters, options): EstimateQuery,
) -> Result<Response, Problem> {
    let context = RequestContext::default();
    let (query, format) = (parameters.to_query(None, &context)?, options.format);
    // Summing cached cells is faster than dispatching to a blocking thread.
    let cached_body =
        state.estimator.try_estimate_cached(&query, &context)?.map(|estimates| options.encode_estimates(&estimates));
    let body = match cached_body {
        Some(body) => body?,
        None => {
            state
                .run_blocking(move |estimator, context| options.encode_estimates(&estimator.estimate(query, context)?))
                .await?
        }
    };
    Ok((etag, build_file_response(format, body)).into_response())
}

/// Estimate posted areas, or from an uploaded image
///
/// GeoJSON features are returned in order, with their ids and properties; a property whose name conflicts with an
/// estimate's is renamed to `input_NAME`. Points and lines require `radius_m`, and are returned as their catchments. An
/// image is not stored, and is scaled to the census only with `scale=true`. A PNG or JPEG is georeferenced by `bbox` or
/// `tile`; for a GeoTIFF, they select a part of the image.
#[utoipa::path(
    post,
    path = "/v1/estimates",
    operation_id = "postEstimates",
    tag = "estimates",
    params(Parameters),
    request_body(content(
        (Areas = "application/json"),
        (Areas = "application/geo+json"),
        (Binary = "image/tiff"),
        (Binary = "image/png"),
        (Binary = "image/jpeg"),
        (Layers = "multipart/form-data"),
    )),
    responses(EstimateResponses, ErrorResponses)
)]
pub async fn post_estimates(
    State(state): State<Arc<AppState>>,
    estimate_query: Result<EstimateQuery, Problem>,
    body: EstimateBody,
) -> Result<Response, Problem> {
    let EstimateQuery(parameters, options) = estimate_query?;
    // An upload cannot run as a job and has its own size limits, so `--max-blocks` does not apply.
    let (permit, max_blocks) = match &body {
        EstimateBody::Images(images) => (Some(acquire_upload_permit(&state, images).await?), usize::MAX),
        EstimateBody::Json(_) => (None, state.limits.max_blocks),
    };
    let format = options.format;
    let task = move |estimator: &Estimator, context: &RequestContext| {
        let _permit = permit;
        options.encode_estimates(&estimator.estimate(body.into_query(&parameters, estimator, context)?, context)?)
    };
    Ok(build_file_response(format, state.run_with_block_limit(max_blocks, task).await?))
}

/// Waits for a permit to decode `images`, and reserves memory for their pixels. Waiting reserves memory too, which
/// bounds the number of queued uploads.
async fn acquire_upload_permit(state: &AppState, images: &[UploadedImage]) -> Result<impl Send + use<>> {
    let memory = REQUEST_MEMORY.get();
    memory.reserve_more(THREAD_BYTES)?;
    let permit = state.upload_semaphore.clone().acquire_owned().await;
    let decoded_sizes = images.iter().filter_map(UploadedImage::read_decoded_size);
    memory.reserve_more(decoded_sizes.fold(UPLOAD_BASE_BYTES, usize::saturating_add))?;
    Ok(permit)
}
