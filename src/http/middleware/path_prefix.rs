//! `--path-prefix`. Some proxies strip the prefix and others do not, so paths are served both with and without it.

use std::str::FromStr;

use axum::extract::Request;
use axum::http::HeaderValue;
use axum::response::Redirect;
use serde::Deserialize;

use crate::error::{Error, Result, fail};

/// A path such as `/census`, with a leading slash and no trailing slash.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct PathPrefix(HeaderValue);

impl PathPrefix {
    pub fn as_str(&self) -> &str {
        self.0.to_str().unwrap_or_default()
    }

    /// Strips the prefix from the path of `request`, and sets `X-Forwarded-Prefix` for the handlers that build links.
    /// Returns a redirect if the path is the prefix without a trailing slash, which the map's relative URLs need.
    pub(in crate::http) fn strip_from_request(&self, request: &mut Request) -> Option<Redirect> {
        request.headers_mut().insert("x-forwarded-prefix", self.0.clone());
        let suffix = request.uri().path_and_query()?.as_str().strip_prefix(self.as_str())?;
        match suffix.as_bytes().first() {
            Some(b'/') => *request.uri_mut() = suffix.parse().ok()?,
            None | Some(b'?') => return Some(Redirect::temporary(&format!("{}/{suffix}", self.as_str()))),
            Some(_) => {}
        }
        None
    }
}

impl FromStr for PathPrefix {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let path = text.trim_matches('/');
        let is_valid_segment = |segment: &str| {
            !segment.trim_matches('.').is_empty()
                && segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte))
        };
        match format!("/{path}").try_into() {
            Ok(prefix) if path.split('/').all(is_valid_segment) => Ok(Self(prefix)),
            _ => fail!(Invalid, "{text:?} is not a path prefix; use the form /census"),
        }
    }
}

impl TryFrom<String> for PathPrefix {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}
