//! Authorization. With API keys, a request needs a valid key. Without keys, only undeclared host names and
//! cross-origin browser requests are rejected.

use std::net::IpAddr;
use std::str::FromStr;
use std::time::Duration;

use axum::body::HttpBody;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use serde::Deserialize;
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};
use url::Url;

use super::api_keys::{ApiKey, ApiKeys};
use crate::error::{Error, Result, fail};
use crate::http::problem::Problem;

const WILDCARD: &str = "*";

pub struct AccessPolicy {
    pub api_keys: ApiKeys,
    /// `--allow-host`: the allowed host names, besides `localhost` and IP addresses.
    pub allowed_hosts: Vec<HostName>,
    /// `--cors-origin`: the origins whose pages may call the service.
    pub allowed_origins: Vec<Origin>,
}

impl AccessPolicy {
    /// Returns the request's API key, or `None` if the request needs no key.
    pub(in crate::http) fn authorize_request(&self, request: &Request) -> Result<Option<&ApiKey>, Problem> {
        let (path, headers) = (request.uri().path(), request.headers());
        // A body uses request memory, which an unauthorized client must not be able to reserve.
        let has_body = !request.body().is_end_stream();
        if !has_body && path.starts_with("/health/") {
            return Ok(None);
        }
        // These paths are cheap and expose no data, and the map must load before it can prompt for a key.
        let is_static_path = matches!(path, "/" | "/docs" | "/openapi.json")
            || ["/map/", "/docs/"].iter().any(|prefix| path.starts_with(prefix));
        let is_public = !has_body && is_static_path;
        if !self.api_keys.is_empty() {
            return if is_public { Ok(None) } else { self.api_keys.authenticate_request(headers).map(Some) };
        }
        // Prevents DNS rebinding: a page whose host name resolves to this server would count as same-origin.
        if let Some(host) = get_header_text(headers, "host").map(strip_port).filter(|host| !self.is_allowed_host(host))
        {
            let detail = format!(
                "the host name {host:?} is not allowed; if it belongs to the service or its proxy, start the service \
                 with --allow-host for that name, or with keys"
            );
            return Err(Problem::new(StatusCode::FORBIDDEN, detail));
        }
        if !is_public && !self.is_allowed_origin(headers) {
            let detail = "requests from a web page of another origin are not allowed; start the service with \
                          --cors-origin for that origin";
            return Err(Problem::new(StatusCode::FORBIDDEN, detail));
        }
        Ok(None)
    }

    fn is_allowed_host(&self, host: &str) -> bool {
        host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || host.rsplit('.').next().is_some_and(|last_label| last_label.eq_ignore_ascii_case("localhost"))
            || self.is_declared_host(host)
            || self.is_declared_host(WILDCARD)
    }

    fn is_declared_host(&self, host: &str) -> bool {
        self.allowed_hosts.iter().any(|HostName(declared_host)| declared_host.eq_ignore_ascii_case(host))
    }

    /// Clients other than browsers send neither `Origin` nor `Sec-Fetch-Site`, and are allowed.
    fn is_allowed_origin(&self, headers: &HeaderMap) -> bool {
        match (get_header_text(headers, "origin"), get_header_text(headers, "sec-fetch-site")) {
            (_, Some("same-origin" | "none")) | (None, None) => true,
            // Allows top-level navigation, but not an image or a frame, which could trigger inference invisibly.
            (None, Some(_)) => get_header_text(headers, "sec-fetch-dest") == Some("document"),
            (Some(origin), fetch_site) => {
                // Any remaining `Sec-Fetch-Site` value means cross-origin, even if only the port differs.
                let is_same_host = fetch_site.is_none()
                    && origin.split_once("://").is_some_and(|(_, authority)| {
                        Some(authority) == get_header_text(headers, "host")
                            || self.is_declared_host(strip_port(authority))
                    });
                is_same_host
                    || self.allowed_origins.iter().any(|Origin(allowed)| allowed == origin || allowed == WILDCARD)
            }
        }
    }

    pub(super) fn build_cors_layer(&self) -> Option<CorsLayer> {
        let origins = self.allowed_origins.iter().map(|Origin(origin)| origin.clone());
        let has_wildcard = origins.clone().any(|origin| origin == WILDCARD);
        let exposed_headers = [
            header::CONTENT_DISPOSITION,
            header::ETAG,
            header::LINK,
            header::LOCATION,
            header::RETRY_AFTER,
            HeaderName::from_static("x-request-id"),
        ];
        let layer = CorsLayer::new()
            .allow_origin(if has_wildcard { AllowOrigin::any() } else { AllowOrigin::list(origins) })
            .allow_methods([Method::GET, Method::POST, Method::DELETE])
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers(exposed_headers)
            .max_age(Duration::from_secs(7200));
        (!self.allowed_origins.is_empty()).then_some(layer)
    }
}

/// A value that is not ASCII is returned as `?`, which matches no host or origin.
fn get_header_text<'a>(headers: &'a HeaderMap, name: &'static str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

fn strip_port(authority: &str) -> &str {
    authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(authority, |(host, _)| host)
}

/// A host name such as `census.example.org`, or `*`.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct HostName(String);

impl FromStr for HostName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match url::Host::parse(strip_port(text)) {
            Ok(host) if !text.contains('/') => Ok(Self(host.to_string())),
            _ => fail!(Invalid, "{text:?} is not a host name; use the form census.example.org"),
        }
    }
}

impl TryFrom<String> for HostName {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

/// An origin, serialized as in the `Origin` header, or `*`.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(HeaderValue);

impl FromStr for Origin {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let url = Url::parse(text).ok().filter(|url| url.origin().is_tuple() && url.path() == "/");
        let origin = if text == WILDCARD {
            Some(WILDCARD.to_owned())
        } else {
            url.map(|url| url.origin().ascii_serialization())
        };
        match origin.and_then(|origin| origin.try_into().ok()) {
            Some(header_value) => Ok(Self(header_value)),
            None => fail!(Invalid, "{text:?} is not an origin; use the form https://dashboard.example.org"),
        }
    }
}

impl TryFrom<String> for Origin {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}
