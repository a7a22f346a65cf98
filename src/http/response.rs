//! Responses that contain encoded estimates.

use axum::body::Bytes;
use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse, Response};

use crate::output::Format;

/// Builds a response that a browser displays if `format` is GeoJSON, and otherwise downloads.
pub fn build_file_response(format: Format, body: impl Into<Bytes>) -> Response {
    let content_type = [(header::CONTENT_TYPE, HeaderValue::from_static(format.media_type()))];
    let disposition = (format != Format::GeoJson)
        .then(|| [(header::CONTENT_DISPOSITION, format!("attachment; filename=estimates.{}", format.extensions()[0]))]);
    (content_type, disposition, body.into()).into_response()
}
