//! Blocking reads over HTTP and S3.
//!
//! Requests run on a dedicated runtime, so any thread can start many and wait for them. No error from this module
//! contains a URL, because its query may contain an API key. For that reason, errors of `reqwest` and `object_store`
//! are summarised and never attached as a source.

mod client;
mod http;
mod range_reader;
pub mod s3;
mod task;
mod tokens;

pub use client::{RemoteClient, RemoteFile, is_url, redact_url};
pub use http::install_crypto_provider;
pub use range_reader::{OpenedFile, PrefetchGuard, RangeReader};
pub use task::{SharedTask, block_on};
