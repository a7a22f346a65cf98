//! Builds absolute links from the client's base URL. Behind a proxy, that is the proxy's scheme, host and path prefix.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use serde::Serialize;
use utoipa::ToSchema;

use super::query::COMMON_PARAMETERS;
use crate::http::problem::Problem;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Link {
    pub href: String,
    rel: &'static str,
    r#type: &'static str,
}

impl Link {
    pub fn new(relation: &'static str, media_type: &'static str, href: String) -> Self {
        Self { href, rel: relation, r#type: media_type }
    }
}

#[derive(Clone)]
pub struct LinkBuilder {
    /// Has no trailing slash.
    base_url: String,
    path: String,
    query: String,
}

impl<S: Sync> FromRequestParts<S> for LinkBuilder {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let Some(base_url) = parse_base_url(&parts.headers) else {
            let detail = "cannot build links: the Host, Forwarded or X-Forwarded-* header is missing or malformed";
            return Err(Problem::new(StatusCode::BAD_REQUEST, detail));
        };
        Ok(Self {
            base_url,
            path: parts.uri.path().to_owned(),
            query: parts.uri.query().unwrap_or_default().to_owned(),
        })
    }
}

fn parse_base_url(headers: &HeaderMap) -> Option<String> {
    // Each proxy appends to the list, so the first value is the client's.
    let get_first_value = |name: &str| headers.get(name)?.to_str().ok()?.split(',').next().map(str::trim);
    let get_forwarded = |key: &str| {
        let mut pairs = get_first_value("forwarded")?.split(';').filter_map(|pair| pair.trim().split_once('='));
        pairs.find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value.trim_matches('"'))
    };
    let protocol = get_forwarded("proto").or(get_first_value("x-forwarded-proto"));
    let is_https = protocol.is_some_and(|protocol| protocol.eq_ignore_ascii_case("https"));
    let (scheme, default_port) = if is_https { ("https", 443) } else { ("http", 80) };
    let authority: Authority =
        get_forwarded("host").or(get_first_value("x-forwarded-host")).or(get_first_value("host"))?.parse().ok()?;
    let forwarded_port = get_first_value("x-forwarded-port").and_then(|port| port.parse().ok());
    let port_suffix =
        authority.port_u16().or(forwarded_port).filter(|&port| port != default_port).map(|port| format!(":{port}"));
    let prefix = get_first_value("x-forwarded-prefix").unwrap_or_default().trim_matches('/');
    let is_valid_prefix = prefix.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-._~%:@+=".contains(&byte));
    let base_url = format!("{scheme}://{}{}/{prefix}", authority.host(), port_suffix.unwrap_or_default());
    is_valid_prefix.then(|| base_url.trim_end_matches('/').to_owned())
}

impl LinkBuilder {
    /// Returns the URL of `path`, with the request's parameters that satisfy `should_copy`, then `extra_parameter`.
    pub fn build_url(&self, path: &str, should_copy: impl Fn(&str) -> bool, extra_parameter: Option<&str>) -> String {
        let pairs =
            self.query.split('&').filter(|pair| pair.split_once('=').is_some_and(|(name, _)| should_copy(name)));
        let query = pairs.chain(extra_parameter).collect::<Vec<_>>().join("&");
        format!("{}{path}{}{query}", self.base_url, if query.is_empty() { "" } else { "?" })
    }

    /// Links to `path` with the request's [`COMMON_PARAMETERS`].
    pub fn build_link(&self, relation: &'static str, media_type: &'static str, path: &str) -> Link {
        Link::new(relation, media_type, self.build_url(path, |name| COMMON_PARAMETERS.contains(&name), None))
    }

    pub fn build_self_link(&self, media_type: &'static str) -> Link {
        Link::new("self", media_type, self.build_url(&self.path, |_| true, None))
    }

    /// Links to the same request, with `start_parameter` in place of its `offset` or `from`.
    pub fn build_next_link(&self, media_type: &'static str, start_parameter: &str) -> Link {
        let href = self.build_url(&self.path, |name| !matches!(name, "offset" | "from"), Some(start_parameter));
        Link::new("next", media_type, href)
    }
}
