//! The landing page and the conformance classes: the entry points of a GIS client.

use axum::Json;
use axum::http::{HeaderMap, Uri, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::constants::JSON;
use crate::http::extract::accept::negotiate_content;
use crate::http::extract::base_url::{Link, LinkBuilder};
use crate::http::openapi::ErrorResponses;
use crate::http::problem::Problem;
use crate::http::routes::map::build_page_response;

const HTML: &str = "text/html";

#[derive(Serialize, ToSchema)]
struct Landing {
    title: &'static str,
    description: &'static str,
    links: Vec<Link>,
}

impl Landing {
    fn new(links: &LinkBuilder) -> Self {
        let build_static_link =
            |relation, media_type, path: &str| Link::new(relation, media_type, links.build_url(path, |_| false, None));
        let links = vec![
            links.build_link("self", JSON, "/"),
            Link::new("alternate", HTML, links.build_url("/", |_| false, Some("f=html"))),
            // The document is OpenAPI 3.1, which GDAL and OWSLib can read, but they follow only a link of this type.
            build_static_link("service-desc", "application/vnd.oai.openapi+json;version=3.0", "/openapi.json"),
            build_static_link("service-doc", HTML, "/docs/"),
            build_static_link("conformance", JSON, "/conformance"),
            build_static_link("http://www.opengis.net/def/rel/ogc/1.0/conformance", JSON, "/conformance"),
            links.build_link("data", JSON, "/collections"),
            build_static_link("http://www.opengis.net/def/rel/ogc/1.0/processes", JSON, "/processes"),
            build_static_link("http://www.opengis.net/def/rel/ogc/1.0/job-list", JSON, "/jobs"),
        ];
        Self { title: "skycensus", description: env!("CARGO_PKG_DESCRIPTION"), links }
    }
}

/// Get the landing page
///
/// Returns the map for a browser, or with `f=html`.
#[utoipa::path(get, path = "/", operation_id = "getLandingPage", tag = "features",
    params(("f" = Option<String>, Query, description = "`json` or `html`. By default, `Accept` selects the format")),
    responses(
        (status = OK, description = "Links", content((Landing = "application/json"), (String = "text/html"))),
        ErrorResponses,
    )
)]
pub async fn get_landing_page(
    headers: HeaderMap,
    uri: Uri,
    links: Result<LinkBuilder, Problem>,
) -> Result<Response, Problem> {
    let is_html = match uri.query().unwrap_or_default().split('&').find_map(|pair| pair.strip_prefix("f=")) {
        Some(format_name) => format_name == "html",
        None => negotiate_content(&headers, [JSON, HTML], |media_type| media_type) == HTML,
    };
    let response = if is_html { build_page_response() } else { Json(Landing::new(&links?)).into_response() };
    Ok(([(header::VARY, "accept")], response).into_response())
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Conformance {
    conforms_to: Vec<String>,
}

/// List the OGC conformance classes
#[utoipa::path(get, path = "/conformance", operation_id = "getConformance", tag = "features",
    responses((status = OK, description = "The URIs of the conformance classes", body = Conformance))
)]
pub async fn get_conformance() -> Json<Conformance> {
    let build_uris = |api: &'static str, class_names: &'static [&str]| {
        class_names.iter().map(move |name| format!("http://www.opengis.net/spec/ogcapi-{api}-1/1.0/conf/{name}"))
    };
    let process_uris = build_uris("processes", &["core", "ogc-process-description", "json", "dismiss"]);
    Json(Conformance { conforms_to: build_uris("features", &["core", "geojson"]).chain(process_uris).collect() })
}
