//! The map's page and static files, which are embedded in the binary.

use axum::Router;
use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use rust_embed::Embed;

use crate::http::extract::etag::ETag;

/// Forbids other origins and inline code. `data:` is for the icons in MapLibre's style sheet.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
    img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'";

/// The static files under `/map/`. `Cargo.toml` lists the same files in `include`.
#[derive(Embed)]
#[folder = "map"]
#[include = "*.{js,css,svg}"]
#[include = "vendor/*"]
#[exclude = "*.config.js"]
#[exclude = "*.d.mts"]
// `*` also matches `/`, so the patterns above would match the development dependencies.
#[exclude = "node_modules/*"]
struct MapFiles;

pub fn build_page_response() -> Response {
    let page = Html(include_str!("../../../map/index.html"));
    ([(header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY)], page).into_response()
}

pub fn build_router() -> Router {
    Router::new().route("/map/{*path}", get(get_file))
}

async fn get_file(Path(path): Path<String>, etag: ETag) -> Response {
    let Some(file) = MapFiles::get(&path) else { return StatusCode::NOT_FOUND.into_response() };
    let content_type = match path.rsplit('.').next() {
        Some("js" | "mjs") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/plain; charset=utf-8",
    };
    // A web worker follows the policy in the response of its script, not that of the page.
    let headers = [(header::CONTENT_TYPE, content_type), (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY)];
    (etag, headers, file.data).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_runtime_files_are_embedded() {
        for path in ["main.js", "page.css", "icon.svg", "vendor/maplibre-gl.mjs", "vendor/LICENSE.txt"] {
            assert!(MapFiles::get(path).is_some(), "{path} is missing");
        }
        for path in ["eslint.config.js", "package.json", "vendor/maplibre-gl.d.mts", "../Cargo.toml"] {
            assert!(MapFiles::get(path).is_none(), "{path} is embedded");
        }
        assert_eq!(MapFiles::iter().find(|path| path.contains("node_modules")), None);
    }
}
