//! Encodes estimates as GeoJSON, CSV, GeoTIFF and vector tiles.
//!
//! [`OutputOptions`] selects, sorts and pages the records into an [`OutputTable`], and each format's writer is a
//! function from that table to bytes. A new format is a writer file, an entry in [`Format`], and one match arm in
//! [`OutputTable::encode_table`].

mod csv;
mod encode;
mod format;
mod geojson;
mod geometry;
mod geotiff;
mod json;
mod metadata;
mod mvt;
mod options;
mod pixel_grid;
mod table;

pub use self::format::Format;
pub use self::geojson::{encode_feature, encode_feature_collection};
pub use self::metadata::{escape_markup, format_provenance_summary};
pub use self::mvt::VectorTile;
pub use self::options::{OutputOptions, SortKey};
pub use self::table::OutputTable;
