//! The body of `POST /v1/estimates`, and its conversion to a [`Query`].

use std::io::Cursor;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::multipart::MultipartError;
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::header;
use image::{ImageDecoder, ImageReader};
use serde::Deserialize;
use serde::de::IgnoredAny;
use utoipa::ToSchema;

use super::accept::strip_parameters;
use crate::error::{ErrorKind, Result, fail, format_list};
use crate::estimate::Estimator;
use crate::geo::{LonLatBox, parse_posted_features};
use crate::http::problem::Problem;
use crate::imagery::{Source, SourceSpec, Sources};
use crate::limits::RequestContext;
use crate::plan::{AreaSelector, Parameters, Query};

pub enum EstimateBody {
    Json(Bytes),
    Images(Vec<UploadedImage>),
}

pub struct UploadedImage {
    /// `None` unless the body is multipart.
    part_name: Option<String>,
    bytes: Bytes,
}

impl UploadedImage {
    /// Reads the decoded size from the header. Returns `None` for a TIFF, which is decoded chunk by chunk and reserves
    /// memory for its chunks once it is open.
    pub fn read_decoded_size(&self) -> Option<usize> {
        let decoder = ImageReader::new(Cursor::new(&self.bytes)).with_guessed_format().ok()?.into_decoder().ok()?;
        Some(decoder.total_bytes() as usize)
    }
}

/// A bounding box, as `[west, south, east, north]`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BoxBody {
    #[schema(value_type = Vec<f64>, min_items = 4, max_items = 6, example = json!([-34.87, -8.02, -34.84, -7.99]))]
    bbox: LonLatBox,
}

impl<S: Send + Sync> FromRequest<S> for EstimateBody {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let content_type = request.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let media_type = strip_parameters(content_type.unwrap_or_default()).to_ascii_lowercase();
        if media_type == "multipart/form-data" {
            let multipart = Multipart::from_request(request, state).await;
            let multipart = multipart.map_err(|error| Problem::from_body_error(error.body_text()))?;
            let images = read_parts(multipart).await.map_err(|error| Problem::from_body_error(error.body_text()))?;
            return Ok(Self::Images(images));
        }
        let bytes =
            Bytes::from_request(request, state).await.map_err(|error| Problem::from_body_error(error.body_text()))?;
        Ok(Self::from_bytes(&media_type, bytes)?)
    }
}

async fn read_parts(mut multipart: Multipart) -> Result<Vec<UploadedImage>, MultipartError> {
    let mut images = Vec::new();
    while let Some(part) = multipart.next_field().await? {
        let part_name = Some(part.name().unwrap_or_default().to_owned());
        images.push(UploadedImage { part_name, bytes: part.bytes().await? });
    }
    Ok(images)
}

impl EstimateBody {
    fn from_bytes(media_type: &str, bytes: Bytes) -> Result<Self> {
        let is_json = match media_type {
            "application/json" | "application/geo+json" | "application/vnd.geo+json" => true,
            "image/tiff" | "image/geotiff" | "image/png" | "image/jpeg" | "image/jpg" | "image/webp" => false,
            // The defaults of curl and other clients, so the content decides.
            "" | "application/x-www-form-urlencoded" | "application/octet-stream" => {
                matches!(bytes.trim_ascii_start(), [b'{', ..] | [0xef, 0xbb, 0xbf, ..])
            }
            _ => fail!(
                UnsupportedMedia,
                "the Content-Type {media_type} is not supported; send application/geo+json, application/json, \
                 image/tiff, image/png, image/jpeg or multipart/form-data"
            ),
        };
        if bytes.is_empty() {
            fail!(Invalid, "the body is empty; post GeoJSON or an image, or use GET");
        }
        Ok(if is_json { Self::Json(bytes) } else { Self::Images(vec![UploadedImage { part_name: None, bytes }]) })
    }

    /// Parses the JSON or decodes the images, so it must run on a blocking thread.
    pub fn into_query(self, parameters: &Parameters, estimator: &Estimator, context: &RequestContext) -> Result<Query> {
        match self {
            Self::Json(bytes) => parameters.to_query(Some(parse_area_selector(&bytes, context)?), context),
            Self::Images(images) => parameters.to_upload_query(open_sources(images, parameters, estimator, context)?),
        }
    }
}

/// Parses GeoJSON or a [`BoxBody`].
pub fn parse_area_selector(json: &[u8], context: &RequestContext) -> Result<AreaSelector> {
    #[derive(Deserialize)]
    #[serde(expecting = "a JSON object")]
    struct TypeProbe {
        r#type: Option<IgnoredAny>,
    }
    let build_error = |cause: &dyn std::error::Error| {
        ErrorKind::Invalid
            .with_message(format!("the body is neither GeoJSON nor {{\"bbox\": [west, south, east, north]}}: {cause}"))
    };
    let text = str::from_utf8(json).map_err(|error| build_error(&error))?.trim_start_matches('\u{feff}');
    let geojson_error = match parse_posted_features(text, context) {
        Ok(features) => return Ok(AreaSelector::Features(features)),
        Err(error) if error.kind == ErrorKind::Cancelled => return Err(error),
        Err(error) => error,
    };
    match serde_json::from_str(text).map_err(|error| build_error(&error))? {
        TypeProbe { r#type: Some(_) } => Err(geojson_error),
        TypeProbe { r#type: None } => serde_json::from_str(text)
            .map(|BoxBody { bbox }| AreaSelector::Box(bbox))
            .map_err(|error| build_error(&error)),
    }
}

/// Opens each of `images` as the source of one of the model's layers.
fn open_sources(
    images: Vec<UploadedImage>,
    parameters: &Parameters,
    estimator: &Estimator,
    context: &RequestContext,
) -> Result<Sources> {
    let layer_names: Vec<&String> =
        estimator.get_manifest(parameters.model.as_deref())?.input.layers.iter().map(|layer| &layer.name).collect();
    let (extent, is_single_layer) = (parameters.to_image_extent()?, images.len() == 1 && layer_names.len() == 1);
    let mut sources = Sources::new();
    for UploadedImage { part_name, bytes } in images {
        let layer_name = match part_name {
            Some(part_name) if estimator.reads_layer(&part_name) => part_name,
            _ if is_single_layer => layer_names[0].clone(),
            _ => fail!(
                Invalid,
                "send a multipart body with one image for each layer, in parts named {}, and put parameters in the \
                 URL; this body has {}",
                format_list(&layer_names),
                part_name.map_or("a single image".to_owned(), |part_name| format!("a part named {part_name:?}"))
            ),
        };
        let spec = if layer_name == *layer_names[0] { parameters.to_source_spec()? } else { SourceSpec::default() };
        let source = Source::from_bytes("the uploaded image", bytes.into(), extent, &spec)?;
        context.reserve_memory(source.estimate_working_bytes(estimator.thread_count())?)?;
        if sources.insert(layer_name.clone(), Arc::new(source)).is_some() {
            fail!(Invalid, "two parts are named {layer_name:?}; send one image for each layer");
        }
    }
    Ok(sources)
}
