//! HTTP requests with connection timeouts, and retries with exponential back-off.

use std::sync::LazyLock;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use reqwest::{Client, RequestBuilder, Response, StatusCode, header};

use crate::error::{Error, ErrorKind};

pub const MAX_RETRIES: usize = 5;
pub const INITIAL_BACKOFF: Duration = Duration::from_millis(100);
/// The connect and read timeout of one attempt. When it expires, the request is retried on a new connection.
const IDLE_TIMEOUT: Duration = Duration::from_secs(20);

static CLIENT: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| {
    install_crypto_provider();
    let user_agent = concat!("skycensus/", env!("CARGO_PKG_VERSION"));
    // After a redirect, the Referer header would leak the first URL's API key to the second server.
    Client::builder()
        .user_agent(user_agent)
        .referer(false)
        .connect_timeout(IDLE_TIMEOUT)
        .read_timeout(IDLE_TIMEOUT)
        .build()
});

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds on every platform")]
pub fn install_crypto_provider() {
    // This fails only if a provider is already installed.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

#[derive(Debug)]
pub enum RequestError {
    Status {
        status: StatusCode,
        retry_after: Option<Duration>,
    },
    /// The connection failed, or the response was truncated or malformed.
    Transport(String),
    /// A retry cannot succeed.
    Permanent(Error),
}

impl RequestError {
    fn is_transient(&self) -> bool {
        match self {
            Self::Status { status, .. } => status.is_server_error() || matches!(status.as_u16(), 408 | 429),
            Self::Transport(_) => true,
            Self::Permanent(_) => false,
        }
    }

    pub fn has_status(&self, codes: &[u16]) -> bool {
        matches!(self, Self::Status { status, .. } if codes.contains(&status.as_u16()))
    }
}

impl From<reqwest::Error> for RequestError {
    fn from(error: reqwest::Error) -> Self {
        Self::Transport(format_root_cause(&error.without_url()))
    }
}

impl From<Error> for RequestError {
    fn from(error: Error) -> Self {
        Self::Permanent(error)
    }
}

impl From<RequestError> for Error {
    fn from(error: RequestError) -> Self {
        ErrorKind::SourceFailed.with_message(match error {
            RequestError::Status { status, .. } => format!("the server returned {status}"),
            RequestError::Transport(cause) => format!("cannot read from the server: {cause}"),
            RequestError::Permanent(error) => return error,
        })
    }
}

pub fn format_root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), format_root_cause)
}

/// Sends a request and passes a successful response to `read_body`. Retries transient errors of either step.
pub async fn send_with_retries<T, BodyFuture: Future<Output = Result<T, RequestError>>>(
    build_request: impl Fn(&Client) -> RequestBuilder,
    read_body: impl Fn(Response) -> BodyFuture,
) -> Result<T, RequestError> {
    let client = CLIENT.as_ref().map_err(|error| ErrorKind::SourceFailed.with_message(format_root_cause(error)))?;
    let send_once = || async {
        let response = build_request(client).send().await?;
        if !response.status().is_success() {
            let seconds =
                response.headers().get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
            return Err(RequestError::Status {
                status: response.status(),
                retry_after: seconds.map(Duration::from_secs),
            });
        }
        read_body(response).await
    };
    let backoff = ExponentialBuilder::new().with_min_delay(INITIAL_BACKOFF).with_max_times(MAX_RETRIES).with_jitter();
    let apply_retry_after = |error: &RequestError, delay: Option<Duration>| match error {
        RequestError::Status { retry_after: Some(retry_after), .. } => delay.map(|delay| delay.max(*retry_after)),
        _ => delay,
    };
    send_once.retry(backoff).when(RequestError::is_transient).adjust(apply_retry_after).await
}

/// A body that is not the expected JSON is usually a proxy's error page, so the error is transient.
pub async fn read_json<T: serde::de::DeserializeOwned>(response: Response) -> Result<T, RequestError> {
    serde_json::from_slice(&response.bytes().await?)
        .map_err(|error| RequestError::Transport(format!("the response is not the expected JSON ({error})")))
}
