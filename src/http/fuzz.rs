//! Entry points for `fuzz/` into the private request parsers.

use std::num::NonZeroU32;

use axum::body::Body;
use axum::extract::{FromRequestParts, Query, Request};
use axum::http::{HeaderName, HeaderValue};
use futures_util::FutureExt;
use serde_json::Value;

use super::constants::JSON;
use super::extract::accept::negotiate_content;
use super::extract::base_url::LinkBuilder;
use super::extract::body::parse_area_selector;
use super::extract::etag::ETag;
use super::extract::execute_request::ExecuteRequest;
use super::extract::query::RouteQuery;
use super::metrics::Metrics;
use super::middleware::api_keys::ApiKeys;
use super::middleware::auth::AccessPolicy;
use super::middleware::body_limit::JsonCounter;
use super::middleware::path_prefix::PathPrefix;
use super::routes::ogc::pagination::{PageParameters, parse_viewport};
use crate::geo::{LonLatBox, TileId};
use crate::limits::{Budget, RequestContext};
use crate::output::{Format, OutputOptions};
use crate::plan::{AreaSelector, CellId, Parameters};

/// `text` is a path with its query string, followed by one header per line.
pub fn fuzz_request_head(text: &str) {
    let mut lines = text.lines();
    let Ok(mut request) = Request::get(lines.next().unwrap_or_default()).body(Body::empty()) else { return };
    let parse_header = |line: &str| {
        let (name, value) = line.split_once(": ")?;
        Some((name.parse::<HeaderName>().ok()?, HeaderValue::from_bytes(value.as_bytes()).ok()?))
    };
    request.headers_mut().extend(lines.filter_map(parse_header));
    if request.uri().path().starts_with("/census") {
        "/census".parse::<PathPrefix>().ok().and_then(|prefix| prefix.strip_from_request(&mut request));
    }
    let mut keys = ApiKeys::default();
    _ = keys.add_entries(["0123456789abcdef"].into_iter(), NonZeroU32::MIN);
    for keys in [keys, ApiKeys::default()] {
        let (hosts, origins) = ("city.example".parse().into_iter(), "https://map.example".parse().into_iter());
        _ = AccessPolicy { api_keys: keys, allowed_hosts: hosts.collect(), allowed_origins: origins.collect() }
            .authorize_request(&request);
    }

    let (mut parts, _) = request.into_parts();
    Metrics::find_route_index(parts.uri.path());
    _ = parts.uri.path().trim_start_matches("/tiles/").parse::<TileId>().map(|tile| assert_valid_bounds(tile.bounds()));
    if let Ok(cell_id) = parts.uri.path().rsplit('/').next().unwrap_or_default().parse::<CellId>() {
        assert_eq!(cell_id.to_string().parse().ok(), Some(cell_id));
    }
    ETag::from_request_parts(&mut parts, &()).now_or_never();
    RouteQuery::<PageParameters>::from_request_parts(&mut parts, &()).now_or_never();
    if let Some(Ok(links)) = LinkBuilder::from_request_parts(&mut parts, &()).now_or_never() {
        assert!(links.build_next_link(JSON, "offset=1").href.starts_with("http"));
    }
    let default_format = negotiate_content(&parts.headers, Format::ALL, Format::media_type);
    let Ok(Query(mut parameters)) = Query::<Parameters>::try_from_uri(&parts.uri) else { return };
    _ = parameters.bbox.as_deref().map(|bbox| parse_viewport(bbox).map(assert_valid_bounds));
    _ = OutputOptions::from_parameters(&mut parameters, default_format);
    _ = (parameters.to_image_extent(), parameters.to_source_spec());
    if let Ok(AreaSelector::Box(bounds)) =
        parameters.to_query(None, &RequestContext::default()).map(|query| query.selection.selector)
    {
        assert_valid_bounds(bounds);
    }
}

fn assert_valid_bounds(bounds: LonLatBox) {
    assert!(
        bounds.width() > 0.0 && bounds.height() > 0.0 && bounds.north <= 90.0 && bounds.south >= -90.0,
        "{bounds:?}"
    );
}

/// Scans `body` in chunks of `chunk_size`, then parses it as an execute request, and as areas buffered by `radius_m`.
pub fn fuzz_request_body(body: &[u8], chunk_size: usize, radius_m: Option<f64>) -> Option<AreaSelector> {
    fn count_objects(value: &Value) -> usize {
        match value {
            Value::Object(members) => 1 + members.values().map(count_objects).sum::<usize>(),
            Value::Array(items) => items.iter().map(count_objects).sum(),
            _ => 0,
        }
    }
    let (mut counter, mut chunked_counter) = (JsonCounter::default(), JsonCounter::default());
    counter.scan_chunk(body).ok()?;
    assert!(
        body.chunks(chunk_size).all(|chunk| chunked_counter.scan_chunk(chunk).is_ok()) && counter == chunked_counter
    );
    // The parser drops duplicate member names, so it may find fewer objects.
    assert!(counter.object_count >= serde_json::from_slice(body).map_or(0, |value| count_objects(&value)));
    // Catchments within the limits can take seconds. A small memory budget rejects the slow inputs.
    let create_context = || {
        RequestContext::default()
            .with_memory(Budget::new("memory", "--request-memory", 5_000_000, 0..=usize::MAX).create_reservation())
    };
    _ = ExecuteRequest::from_json(body, &create_context());
    let parameters = Parameters { radius_m, ..Parameters::default() };
    Some(
        parameters
            .to_query(Some(parse_area_selector(body, &create_context()).ok()?), &create_context())
            .ok()?
            .selection
            .selector,
    )
}
