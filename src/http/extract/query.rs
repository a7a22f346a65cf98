//! Query string extractors, whose rejections are problem documents.

use axum::extract::{FromRequestParts, Query};
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use utoipa::IntoParams;
use utoipa::openapi::path::{Parameter, ParameterIn};

use super::accept::negotiate_content;
use crate::http::problem::Problem;
use crate::output::{Format, OutputOptions};
use crate::plan::Parameters;

/// The [`Parameters`] that every [`RouteQuery`] accepts, and that links propagate.
pub const COMMON_PARAMETERS: [&str; 4] = ["model", "year", "compare", "scale"];

/// Like axum's [`Query`], but rejects with a [`Problem`].
pub struct ParsedQuery<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for ParsedQuery<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        Ok(Self(Query::try_from_uri(&parts.uri)?.0))
    }
}

/// The parameters of `/v1/estimates`, and the output options that they and `Accept` select.
pub struct EstimateQuery(pub Parameters, pub OutputOptions);

impl<S: Sync> FromRequestParts<S> for EstimateQuery {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let Query(mut parameters) = Query::try_from_uri(&parts.uri)?;
        let default_format = negotiate_content(&parts.headers, Format::ALL, Format::media_type);
        let options = OutputOptions::from_parameters(&mut parameters, default_format)?;
        Ok(Self(parameters, options))
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct ImageryParameters {
    /// The loaded model whose first layer is rendered. Defaults to the first model
    pub model: Option<String>,
    /// The year of the imagery
    pub year: Option<i32>,
}

/// The parameters that are specific to one route.
pub trait RouteParameters: DeserializeOwned + IntoParams {
    /// The [`Parameters`] that the route accepts in addition to [`COMMON_PARAMETERS`].
    const INHERITED_PARAMETERS: &[&str];
}

/// A query string that is split into a subset of the parameters of `/v1/estimates` and the route's parameters.
pub struct RouteQuery<T>(pub Parameters, pub T);

impl<T: RouteParameters> RouteQuery<T> {
    fn is_inherited(name: &str) -> bool {
        COMMON_PARAMETERS.contains(&name) || T::INHERITED_PARAMETERS.contains(&name)
    }
}

impl<T: RouteParameters> IntoParams for RouteQuery<T> {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let get_location = || Some(ParameterIn::Query);
        let inherited_parameters =
            Parameters::into_params(get_location).into_iter().filter(|parameter| Self::is_inherited(&parameter.name));
        T::into_params(get_location).into_iter().chain(inherited_parameters).collect()
    }
}

impl<T: RouteParameters, S: Sync> FromRequestParts<S> for RouteQuery<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let get_name = |pair: &str| pair.split('=').next().unwrap_or_default().to_owned();
        let pairs = parts.uri.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty());
        let (inherited_pairs, route_pairs): (Vec<&str>, Vec<&str>) =
            pairs.partition(|pair| Self::is_inherited(&get_name(pair)));
        let mut valid_names: Vec<String> =
            T::into_params(|| None).into_iter().map(|parameter| parameter.name).collect();
        if let Some(unknown_name) =
            route_pairs.iter().map(|pair| get_name(pair)).find(|name| !valid_names.contains(name))
        {
            valid_names.extend(T::INHERITED_PARAMETERS.iter().chain(&COMMON_PARAMETERS).map(ToString::to_string));
            let detail = format!("this path has no parameter {unknown_name:?}; it accepts {}", valid_names.join(", "));
            return Err(Problem::new(StatusCode::BAD_REQUEST, detail));
        }
        Ok(Self(deserialize_pairs(&inherited_pairs)?, deserialize_pairs(&route_pairs)?))
    }
}

fn deserialize_pairs<T: DeserializeOwned>(pairs: &[&str]) -> Result<T, Problem> {
    let uri = format!("/?{}", pairs.join("&")).parse::<Uri>().map_err(Problem::from_internal_error)?;
    Ok(Query::try_from_uri(&uri)?.0)
}
