//! Media types and OGC identifiers that extractors and routes share.

pub const JSON: &str = "application/json";
pub const CRS84: &str = "http://www.opengis.net/def/crs/OGC/1.3/CRS84";
/// The only OGC process.
pub const PROCESS_ID: &str = "estimate";
/// The only output of that process.
pub const OUTPUT_ID: &str = "estimates";
