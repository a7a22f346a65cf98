//! The body of an OGC API Processes execute request.

use std::collections::BTreeMap;
use std::fmt::Display;

use axum::body::Bytes;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::accept::strip_parameters;
use super::body::parse_area_selector;
use crate::error::{Error, ErrorKind, Result, fail};
use crate::estimate::Estimator;
use crate::http::constants::{CRS84, JSON, OUTPUT_ID};
use crate::limits::RequestContext;
use crate::output::{Format, OutputOptions};
use crate::plan::{AreaSelector, Parameters, Query};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Execute<'a> {
    /// The parameters of `/v1/estimates`, and `areas` for GeoJSON.
    #[serde(default, borrow)]
    #[schema(value_type = Object, example = json!({"by": "municipality"}))]
    inputs: BTreeMap<String, &'a RawValue>,
    /// `{"estimates": {"format": {"mediaType": "text/csv"}}}` is equivalent to the input `f`.
    #[serde(default)]
    #[schema(value_type = Object)]
    outputs: Map<String, Value>,
    #[serde(default)]
    #[schema(inline)]
    response: ResponseMode,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ResponseMode {
    /// The encoded estimates are the response body.
    #[default]
    Raw,
    /// A JSON object whose member `estimates` is the GeoJSON, or a link to another format.
    Document,
}

/// A validated [`Execute`] body.
pub struct ExecuteRequest {
    query: Query,
    pub options: OutputOptions,
    pub response_mode: ResponseMode,
}

impl ExecuteRequest {
    pub fn from_json(body: &[u8], context: &RequestContext) -> Result<Self> {
        let Execute { mut inputs, outputs, response } = serde_json::from_slice(body).map_err(build_syntax_error)?;
        let selector = inputs.remove("areas").map(|json| parse_areas_input(json, context)).transpose()?;
        let parse_input =
            |json: &RawValue| normalize_input(serde_json::from_str(json.get()).map_err(build_syntax_error)?);
        let inputs: Map<String, Value> =
            inputs.into_iter().map(|(name, json)| Ok((name, parse_input(json)?))).collect::<Result<_>>()?;
        // Each input is first deserialized separately, so that an error names it.
        for (name, value) in &inputs {
            Parameters::deserialize(Map::from_iter([(name.clone(), value.clone())]))
                .map_err(|error| build_syntax_error(format!("input {name:?}: {error}")))?;
        }
        let mut parameters = Parameters::deserialize(inputs).map_err(build_syntax_error)?;
        let options = OutputOptions::from_parameters(&mut parameters, parse_output_format(&outputs)?)?;
        Ok(Self { query: parameters.to_query(selector, context)?, options, response_mode: response })
    }

    pub fn compute_result(self, estimator: &Estimator, context: &RequestContext) -> Result<Bytes> {
        Ok(self.options.encode_estimates(&estimator.estimate(self.query, context)?)?.into())
    }
}

fn build_syntax_error(cause: impl Display) -> Error {
    ErrorKind::Invalid
        .with_message(format!("the body is not a valid execute request of the form {{\"inputs\": {{...}}}}: {cause}"))
}

fn parse_areas_input(json: &RawValue, context: &RequestContext) -> Result<AreaSelector> {
    #[derive(Deserialize)]
    #[serde(expecting = "GeoJSON for `areas`")]
    struct QualifiedValue<'a> {
        #[serde(borrow)]
        value: Option<&'a RawValue>,
        href: Option<IgnoredAny>,
    }
    match serde_json::from_str(json.get()).map_err(build_syntax_error)? {
        QualifiedValue { href: Some(_), .. } => {
            fail!(
                Invalid,
                "`href` is not supported: the service fetches no link from a request; put the GeoJSON in `areas`"
            )
        }
        QualifiedValue { value, .. } => parse_area_selector(value.unwrap_or(json).get().as_bytes(), context),
    }
}

/// Converts the qualified values, bbox objects and arrays that the standard allows to the form of a query parameter.
fn normalize_input(input: Value) -> Result<Value> {
    Ok(match input {
        Value::Object(wrapper) if wrapper.get("crs").is_some_and(|crs| crs != CRS84) => {
            fail!(Invalid, "a bbox must be in longitude and latitude: set `crs` to {CRS84}")
        }
        Value::Object(mut wrapper) => match wrapper.remove("value").or_else(|| wrapper.remove("bbox")) {
            Some(value) => normalize_input(value)?,
            None => wrapper.into(),
        },
        Value::Array(items) => {
            let format_item = |item: &Value| item.as_str().map_or_else(|| item.to_string(), str::to_owned);
            items.iter().map(format_item).collect::<Vec<_>>().join(",").into()
        }
        scalar => scalar,
    })
}

fn parse_output_format(outputs: &Map<String, Value>) -> Result<Format> {
    if let Some(name) = outputs.keys().find(|name| *name != OUTPUT_ID) {
        fail!(Invalid, "there is no output named {name:?}; the only output is {OUTPUT_ID}");
    }
    let media_type = outputs.get(OUTPUT_ID).and_then(|output| output["format"]["mediaType"].as_str());
    let Some(media_type) = media_type.map(strip_parameters).filter(|media_type| *media_type != JSON) else {
        return Ok(Format::GeoJson);
    };
    match Format::ALL.into_iter().find(|format| strip_parameters(format.media_type()) == media_type) {
        Some(format) => Ok(format),
        None => {
            fail!(Invalid, "mediaType {media_type} is not supported; use application/geo+json, text/csv or image/tiff")
        }
    }
}
