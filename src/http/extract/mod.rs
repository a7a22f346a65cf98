//! Extractors: the parsed and validated parts of a request that handlers take as arguments.

pub mod accept;
pub mod base_url;
pub mod body;
pub mod etag;
pub mod execute_request;
pub mod query;
