//! Geometry: bounding boxes, areas, projections, vector file readers, and the grid of blocks and cells.

mod area;
mod batch_clip;
mod bbox;
mod buffer;
mod clip;
mod crs;
mod ellipsoid;
mod features;
mod grid;
pub(crate) mod jis_mesh;
mod nearest_buffer;
mod self_intersection;
mod simplify;
mod union;
mod vector_file;
mod xyz_tile;

pub use area::Area;
pub use bbox::LonLatBox;
pub use buffer::Catchment;
pub use crs::Crs;
pub use ellipsoid::compute_metres_per_degree;
pub use features::{Feature, parse_geojson_features};
pub use grid::{BlockId, BlockPiece, Grid, GridSpec, MeshSpec, Window};
pub use jis_mesh::{MeshCell, MeshSquare, parse_mesh_code};
pub use vector_file::{is_vector_file, read_vector_file};
pub use xyz_tile::TileId;

pub(crate) use features::{convert_features, parse_posted_features};
pub(crate) use xyz_tile::WEB_MERCATOR_EDGE;
