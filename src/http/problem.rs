//! Errors as RFC 9457 problem documents.

use std::error::Error as StdError;
use std::fmt::Display;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::error::{Error, ErrorKind, format_error_chain};

pub const PROBLEM_MEDIA_TYPE: &str = "application/problem+json";

/// An RFC 9457 problem document.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Problem {
    r#type: &'static str,
    title: &'static str,
    status: u16,
    /// The cause and the remedy.
    detail: String,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Display) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        Self { r#type: "about:blank", title, status: status.as_u16(), detail: detail.to_string() }
    }

    /// Logs `error` with its sources, and returns a 500 that does not reveal it.
    pub fn from_internal_error(error: impl StdError) -> Self {
        tracing::error!("{}", format_error_chain(&error));
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal error; the log has the cause under this X-Request-Id")
    }

    pub fn from_body_error(cause: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, format!("the body could not be read: {cause}"))
    }

    /// Sets `type` to the URI that a standard defines for this problem.
    pub fn with_type(self, type_uri: &'static str) -> Self {
        Self { r#type: type_uri, ..self }
    }

    pub fn detail(&self) -> &str {
        &self.detail
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match error.kind {
            ErrorKind::Invalid => StatusCode::BAD_REQUEST,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorKind::UnsupportedMedia => StatusCode::UNSUPPORTED_MEDIA_TYPE,
            ErrorKind::Unusable => StatusCode::UNPROCESSABLE_ENTITY,
            ErrorKind::Busy => StatusCode::TOO_MANY_REQUESTS,
            ErrorKind::SourceFailed => StatusCode::BAD_GATEWAY,
            ErrorKind::SourceTimeout => StatusCode::GATEWAY_TIMEOUT,
            ErrorKind::Cancelled => StatusCode::SERVICE_UNAVAILABLE,
            ErrorKind::Internal => return Self::from_internal_error(error),
        };
        Self::new(status, error)
    }
}

/// An unknown, repeated or malformed parameter.
impl From<QueryRejection> for Problem {
    fn from(rejection: QueryRejection) -> Self {
        let cause = rejection.source().map_or_else(|| rejection.body_text(), ToString::to_string);
        Self::new(StatusCode::BAD_REQUEST, format!("the query parameters are not valid: {cause}"))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        tracing::info!(detail = ?self.detail, "problem");
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let extra_header = match status {
            // With `Basic`, a browser would store the key and send it on behalf of any page.
            StatusCode::UNAUTHORIZED => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
            StatusCode::TOO_MANY_REQUESTS => Some([(header::RETRY_AFTER, "1")]),
            _ => None,
        };
        (status, extra_header, [(header::CONTENT_TYPE, PROBLEM_MEDIA_TYPE)], Json(self)).into_response()
    }
}
