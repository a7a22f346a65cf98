//! GeoTIFF and Cloud Optimized GeoTIFF, read by window.

pub mod chunks;
pub mod location;
mod projection;
mod reader;
mod tags;

pub use reader::{MAX_DECODED_BYTES, has_signature, open_bytes, open_file};
