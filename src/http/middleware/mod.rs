//! The middleware of every request: request id, path prefix, authorization, limits, metrics, logging and compression.
//!
//! A cached box is served in microseconds, so on that path nothing here waits for a lock, registers a timer or looks
//! up a metric by name.

pub mod api_keys;
pub mod auth;
pub mod body_limit;
pub mod path_prefix;

use std::any::Any;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use tower::{Service, ServiceBuilder, ServiceExt};
use tower_http::catch_panic::CatchPanic;
use tower_http::compression::predicate::{NotForContentType, Predicate, SizeAbove};
use tower_http::compression::{CompressionLayer, CompressionLevel};
use tower_http::request_id::{MakeRequestUuid, PropagateRequestIdLayer, SetRequestIdLayer};
use tower_http::set_header::SetResponseHeaderLayer;
use tracing::Instrument;

use self::auth::AccessPolicy;
use self::body_limit::{buffer_body, discard_body};
use self::path_prefix::PathPrefix;
use super::blocking::REQUEST_MEMORY;
use super::metrics::Metrics;
use super::problem::{PROBLEM_MEDIA_TYPE, Problem};
use super::state::AppState;
use crate::error::ErrorKind;
use crate::limits::Reservation;

/// Faster successful requests are logged at the debug level only, because a dashboard sends thousands.
const SLOW_REQUEST_THRESHOLD: Duration = Duration::from_millis(100);
/// A larger response keeps its memory reservation until it has been sent.
const LARGE_RESPONSE_BYTES: u64 = 1 << 20;

pub struct RequestMiddleware {
    pub state: Arc<AppState>,
    pub router: Router,
    pub access: AccessPolicy,
    pub prefix: Option<PathPrefix>,
}

impl RequestMiddleware {
    pub fn into_service(self) -> impl Service<Request, Response = Response, Error = Infallible, Future: Send> + Clone {
        let (cors_layer, middleware) = (self.access.build_cors_layer(), Arc::new(self));
        let should_compress = SizeAbove::new(4096).and(NotForContentType::IMAGES);
        let nosniff = HeaderValue::from_static("nosniff");
        ServiceBuilder::new()
            .map_response(IntoResponse::into_response)
            .layer(SetRequestIdLayer::x_request_id(MakeRequestUuid))
            .layer(PropagateRequestIdLayer::x_request_id())
            .layer(SetResponseHeaderLayer::overriding(header::X_CONTENT_TYPE_OPTIONS, nosniff))
            .layer(CompressionLayer::new().quality(CompressionLevel::Fastest).compress_when(should_compress))
            .option_layer(cors_layer)
            .service_fn(move |request| middleware.clone().handle_request(request))
    }

    async fn handle_request(self: Arc<Self>, mut request: Request) -> Result<Response, Infallible> {
        let start_time = Instant::now();
        if let Some(redirect) = self.prefix.as_ref().and_then(|prefix| prefix.strip_from_request(&mut request)) {
            return Ok(redirect.into_response());
        }
        let route_index = Metrics::find_route_index(request.uri().path());
        let authorization = self.access.authorize_request(&request);
        let api_key = authorization.as_ref().ok().copied().flatten();
        if let Some(api_key) = api_key {
            request.extensions_mut().insert(api_key.id);
        }
        // With keys, the query string is not logged: a client may put its key there by mistake.
        let path_and_query = request.uri().path_and_query().filter(|_| self.access.api_keys.is_empty());
        let span = tracing::info_span!(
            "request",
            id = request.headers().get("x-request-id").and_then(|id| id.to_str().ok()),
            method = %request.method(),
            uri = %path_and_query.map_or(request.uri().path(), |uri| uri.as_str()),
            holder = api_key.map(|api_key| api_key.name.as_str()),
        );
        let timeout = self.state.limits.request_timeout;
        let result = tokio::time::timeout(timeout, self.dispatch_request(request, authorization.err()))
            .instrument(span.clone())
            .await
            .unwrap_or_else(|_| Err(build_timeout_problem(timeout)));

        let _span_guard = span.enter();
        let (response, duration) = (result.into_response(), start_time.elapsed());
        self.state.metrics.record_request(route_index, response.status(), duration);
        let (status, ms) = (response.status().as_u16(), duration.as_micros() as f64 / 1e3);
        if status >= 400 || duration >= SLOW_REQUEST_THRESHOLD {
            tracing::info!(status, ms, "request completed");
        } else {
            tracing::debug!(status, ms, "request completed");
        }
        Ok(response)
    }

    /// Buffers the body and calls the router. If `rejection` is set, discards the body and returns that error.
    async fn dispatch_request(
        &self,
        mut request: Request,
        mut rejection: Option<Problem>,
    ) -> Result<Response, Problem> {
        let memory = self.state.memory_budget.create_reservation();
        if !request.body().is_end_stream() {
            // A client that sent `Expect` waits for 100 Continue, which the first read of the body sends.
            let mut is_client_sending = !request.headers().contains_key(header::EXPECT);
            if rejection.is_none() {
                rejection = buffer_body(request.body_mut(), &self.state.limits, &memory).await.err();
                is_client_sending |= memory.amount() > 0;
            }
            if rejection.is_some() && is_client_sending {
                discard_body(std::mem::take(request.body_mut()));
            }
        }
        rejection.map_or(Ok(()), Err)?;
        let router = CatchPanic::custom(self.router.clone(), build_panic_response);
        let Ok(response) = REQUEST_MEMORY.scope(memory.clone(), router.oneshot(request)).await;
        let mut response = convert_router_error(response.into_response());
        if let Some(body_size) = response.body().size_hint().exact().filter(|&size| size > LARGE_RESPONSE_BYTES) {
            memory.set_amount(body_size as usize)?;
            let body = std::mem::take(response.body_mut());
            let bytes = axum::body::to_bytes(body, usize::MAX).await.map_err(Problem::from_internal_error)?;
            *response.body_mut() = Body::from(Bytes::from_owner(ReservedBytes { bytes, _reservation: memory }));
        }
        Ok(response)
    }
}

/// A response body that releases its reservation when it is dropped.
struct ReservedBytes {
    bytes: Bytes,
    _reservation: Reservation,
}

impl AsRef<[u8]> for ReservedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

fn build_panic_response(_: Box<dyn Any + Send>) -> Response {
    Problem::from(ErrorKind::Internal.with_message("a handler panicked")).into_response()
}

fn build_timeout_problem(timeout: Duration) -> Problem {
    let detail = format!(
        "the request exceeded the time limit of {} s. Retry, since computed cells stay cached; or request a smaller \
         area, run it as a job (POST /processes/estimate/execution), or raise --timeout",
        timeout.as_secs_f64()
    );
    Problem::new(StatusCode::GATEWAY_TIMEOUT, detail)
}

/// Converts an error response of the router itself, such as 404 or 405, to a problem document.
fn convert_router_error(response: Response) -> Response {
    let (status, headers) = (response.status(), response.headers());
    if status.as_u16() < 400 || headers.get(header::CONTENT_TYPE).is_some_and(|value| value == PROBLEM_MEDIA_TYPE) {
        return response;
    }
    let detail = match status {
        StatusCode::METHOD_NOT_ALLOWED => "the method is not allowed for this path; /docs lists the allowed methods",
        _ => "no route matches this path; /docs lists the paths",
    };
    let allow_header = headers.get(header::ALLOW).map(|methods| [(header::ALLOW, methods.clone())]);
    (allow_header, Problem::new(status, detail)).into_response()
}
