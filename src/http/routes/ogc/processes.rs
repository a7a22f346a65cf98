//! The description of the only process, `estimate`.

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use serde::Serialize;
use serde_json::{Map, Value, json};
use utoipa::{IntoParams, ToSchema};

use crate::http::constants::{JSON, OUTPUT_ID, PROCESS_ID};
use crate::http::extract::base_url::{Link, LinkBuilder};
use crate::http::openapi::ErrorResponses;
use crate::http::problem::Problem;
use crate::output::Format;
use crate::plan::Parameters;

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Process {
    id: &'static str,
    title: &'static str,
    version: &'static str,
    job_control_options: [&'static str; 3],
    output_transmission: [&'static str; 1],
    links: Vec<Link>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    inputs: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    outputs: Option<Value>,
}

#[derive(Serialize, ToSchema)]
pub struct Processes {
    processes: Vec<Process>,
    links: Vec<Link>,
}

/// List the processes
#[utoipa::path(get, path = "/processes", operation_id = "getProcesses", tag = "jobs",
    responses((status = OK, description = "The only process, `estimate`", body = Processes), ErrorResponses)
)]
pub async fn list_processes(links: LinkBuilder) -> Json<Processes> {
    Json(Processes { processes: vec![build_summary(&links)], links: vec![links.build_self_link(JSON)] })
}

/// Describe a process
#[utoipa::path(get, path = "/processes/{processID}", operation_id = "getProcess", tag = "jobs",
    params(("processID" = String, Path, example = "estimate")),
    responses((status = OK, description = "The process, with its inputs and outputs", body = Process), ErrorResponses)
)]
pub async fn get_process(Path(process_id): Path<String>, links: LinkBuilder) -> Result<Json<Process>, Problem> {
    check_process_id(&process_id)?;
    Ok(Json(Process { inputs: Some(describe_inputs()), outputs: Some(describe_outputs()), ..build_summary(&links) }))
}

pub fn check_process_id(process_id: &str) -> Result<(), Problem> {
    if process_id == PROCESS_ID {
        return Ok(());
    }
    let detail = format!("no process is named {process_id:?}; the only process is {PROCESS_ID}");
    Err(Problem::new(StatusCode::NOT_FOUND, detail)
        .with_type("http://www.opengis.net/def/exceptions/ogcapi-processes-1/1.0/no-such-process"))
}

fn build_summary(links: &LinkBuilder) -> Process {
    let path = format!("/processes/{PROCESS_ID}");
    Process {
        id: PROCESS_ID,
        title: env!("CARGO_PKG_DESCRIPTION"),
        version: env!("CARGO_PKG_VERSION"),
        job_control_options: ["sync-execute", "async-execute", "dismiss"],
        output_transmission: ["value"],
        links: vec![
            links.build_link("self", JSON, &path),
            links.build_link("http://www.opengis.net/def/rel/ogc/1.0/execute", JSON, &format!("{path}/execution")),
        ],
        inputs: None,
        outputs: None,
    }
}

/// Describes `areas`, and every parameter of `/v1/estimates` that is not specific to uploads.
fn describe_inputs() -> Map<String, Value> {
    let describe_input =
        |description: Value, schema: Value| json!({"description": description, "schema": schema, "minOccurs": 0});
    let areas_input = describe_input(
        json!("A GeoJSON geometry, Feature or FeatureCollection"),
        json!({"type": "object", "format": "geojson-feature-collection"}),
    );
    let parameter_inputs = Parameters::into_params(|| None)
        .into_iter()
        .filter(|parameter| !Parameters::UPLOAD_PARAMETERS.contains(&parameter.name.as_str()))
        .map(|parameter| (parameter.name, describe_input(json!(parameter.description), json!(parameter.schema))));
    std::iter::once(("areas".to_owned(), areas_input)).chain(parameter_inputs).collect()
}

fn describe_outputs() -> Value {
    let formats = Format::ALL.map(|format| json!({"contentMediaType": format.media_type()}));
    json!({OUTPUT_ID: {"description": "The response body of /v1/estimates", "schema": {"oneOf": formats}}})
}
