//! OGC API Features and OGC API Processes.

mod collections;
mod execute;
mod items;
mod jobs;
mod landing;
pub mod pagination;
mod processes;

use std::sync::Arc;

use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::http::state::AppState;

pub fn build_router() -> OpenApiRouter<Arc<AppState>> {
    OpenApiRouter::new()
        .routes(routes!(landing::get_landing_page))
        .routes(routes!(landing::get_conformance))
        .routes(routes!(collections::list_collections))
        .routes(routes!(collections::get_collection))
        .routes(routes!(collections::get_schema))
        .routes(routes!(items::list_features))
        .routes(routes!(items::get_feature))
        .routes(routes!(processes::list_processes))
        .routes(routes!(processes::get_process))
        .routes(routes!(execute::execute_process))
        .routes(routes!(jobs::list_jobs))
        .routes(routes!(jobs::get_job, jobs::dismiss_job))
        .routes(routes!(jobs::get_results))
        .routes(routes!(jobs::get_output))
}
