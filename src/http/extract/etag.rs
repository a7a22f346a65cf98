//! `ETag` and `Cache-Control`. A URL has one response for the lifetime of the process, so its tag is a hash of the
//! request and needs no computation.

use std::convert::Infallible;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponseParts, ResponseParts};

/// Seeded at each start, because the sources may have changed.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// As an extractor, responds with 304 if `If-None-Match` matches. As a response part, sets the caching headers.
pub struct ETag(HeaderValue);

impl<S: Sync> FromRequestParts<S> for ETag {
    type Rejection = (StatusCode, Self, ());

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        let hash = HASHER.hash_one((parts.uri.path(), parts.uri.query(), parts.headers.get(header::ACCEPT)));
        // A weak validator, because the same response is sent both compressed and uncompressed.
        let etag = format!("W/\"{hash:016x}\"");
        let mut conditions =
            parts.headers.get_all(header::IF_NONE_MATCH).iter().filter_map(|value| value.to_str().ok());
        let is_match = conditions.any(|client_etags| client_etags.contains(&etag[2..]));
        let etag = Self(HeaderValue::try_from(etag).unwrap_or(HeaderValue::from_static("")));
        if is_match { Err((StatusCode::NOT_MODIFIED, etag, ())) } else { Ok(etag) }
    }
}

impl IntoResponseParts for ETag {
    type Error = Infallible;

    fn into_response_parts(self, mut parts: ResponseParts) -> Result<ResponseParts, Infallible> {
        let headers = parts.headers_mut();
        headers.insert(header::ETAG, self.0);
        // `private`, so that a shared cache never serves the response to a client without a key.
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("private, max-age=60"));
        headers.append(header::VARY, HeaderValue::from_static("accept"));
        Ok(parts)
    }
}
