//! The service's imagery as raster tiles, for the basemap of the map.

use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};

use super::tile_json::ImageryTileJson;
use crate::error::Result;
use crate::geo::TileId;
use crate::http::extract::base_url::LinkBuilder;
use crate::http::extract::etag::ETag;
use crate::http::extract::query::{ImageryParameters, ParsedQuery};
use crate::http::openapi::{Binary, ErrorResponses};
use crate::http::problem::Problem;
use crate::http::state::AppState;
use crate::imagery::Basemap;

/// Get an imagery tile
#[utoipa::path(get, path = "/imagery/{z}/{x}/{y}", operation_id = "getImageryTile", tag = "tiles",
    params(("z" = u32, Path), ("x" = u32, Path), ("y" = u32, Path), ImageryParameters),
    responses(
        (status = OK, description = "256 by 256 pixels: a JPEG, or a PNG if some pixels are no-data",
            content((Binary = "image/jpeg"), (Binary = "image/png"))),
        (status = NO_CONTENT, description = "Every pixel is no-data"),
        ErrorResponses,
    )
)]
pub async fn get_imagery_tile(
    State(state): State<Arc<AppState>>,
    Path((z, x, y)): Path<(String, String, String)>,
    uri: Uri,
    etag: ETag,
    ParsedQuery(parameters): ParsedQuery<ImageryParameters>,
) -> Result<Response, Problem> {
    let tile = load_tile(state, uri, format!("{z}/{x}/{y}").parse()?, parameters).await?;
    Ok(match image::guess_format(&tile) {
        Ok(format) => (etag, [(header::CONTENT_TYPE, format.to_mime_type())], tile).into_response(),
        Err(_) => (StatusCode::NO_CONTENT, etag, ()).into_response(),
    })
}

/// Describe the imagery tiles
#[utoipa::path(get, path = "/imagery.json", operation_id = "getImageryTileJson", tag = "tiles",
    params(ImageryParameters),
    responses((status = OK, description = "TileJSON", body = ImageryTileJson), ErrorResponses)
)]
pub async fn get_imagery_tile_json(
    State(state): State<Arc<AppState>>,
    links: LinkBuilder,
    etag: ETag,
    ParsedQuery(parameters): ParsedQuery<ImageryParameters>,
) -> Result<Response, Problem> {
    let task_state = state.clone();
    let basemap = state.run_blocking(move |_, _| load_basemap(&task_state, &parameters)).await?;
    Ok((etag, Json(ImageryTileJson::new(&basemap, &links))).into_response())
}

/// Returns the tile that is cached for `uri`, or renders and caches it. A tile without imagery is empty.
async fn load_tile(
    state: Arc<AppState>,
    uri: Uri,
    tile_id: TileId,
    parameters: ImageryParameters,
) -> Result<Bytes, Problem> {
    if let Some(tile) = state.tile_cache.get(&uri) {
        return Ok(tile);
    }
    let (permit, task_state) = (state.render_semaphore.clone().acquire_owned().await, state.clone());
    let rendering = state.run_blocking(move |_, _| {
        let _permit = permit;
        load_basemap(&task_state, &parameters)?.render_tile(tile_id)
    });
    let tile = Bytes::from(rendering.await?);
    state.tile_cache.insert(uri, tile.clone());
    Ok(tile)
}

fn load_basemap(state: &AppState, parameters: &ImageryParameters) -> Result<Arc<Basemap>> {
    let create_basemap = || {
        let model = parameters.model.as_deref();
        let (manifest, scene) =
            (state.estimator.get_manifest(model)?, state.estimator.get_scene(model, parameters.year)?);
        Basemap::new(&manifest.input, manifest.grid.pixel_m, scene).map(Arc::new)
    };
    state.basemap_cache.try_get_with_by_ref(parameters, create_basemap).map_err(Arc::unwrap_or_clone)
}
