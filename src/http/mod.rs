//! The HTTP front end: thin handlers over an [`Estimator`](crate::estimate::Estimator).
//!
//! A request passes through `server` (the connection), `middleware` (access, body limits, timeout and logging),
//! `extract` (its parameters and body) and a handler in `routes`. Handlers share the `state`, run CPU-bound work
//! through `blocking`, and report errors as a `problem`.

mod blocking;
mod constants;
mod extract;
#[cfg(fuzzing)]
pub mod fuzz;
mod job_queue;
mod metrics;
mod middleware;
mod openapi;
mod problem;
mod response;
mod routes;
mod server;
mod state;

pub use self::metrics::Metrics;
pub use self::middleware::api_keys::ApiKeys;
pub use self::middleware::auth::{AccessPolicy, HostName, Origin};
pub use self::middleware::path_prefix::PathPrefix;
pub use self::routes::build_openapi_document;
pub use self::server::Server;
pub use self::state::Limits;
