//! Step 2 of a request: zonal sums of a model's predicted cells. Start at [`PredictionRaster::sum_areas`].
//!
//! A block of cells comes from the memory cache, else from the cell store, else from running the model on imagery.

mod block_cache;
mod cell_mask;
mod cost;
mod fallback_model;
mod partial_block;
mod precompute;
mod prediction_raster;
mod pyramid;
mod registry;
mod resources;
pub mod store;
mod sum_areas;
mod summed_area_table;
mod sums_by_id;
mod unit_sums;
mod zonal_sums;

pub(crate) use precompute::precompute_blocks;
pub use precompute::{PrecomputeSummary, Shard};
pub(crate) use prediction_raster::PredictionRaster;
pub(crate) use registry::RasterRegistry;
pub(crate) use resources::ComputeResources;
pub use store::CellStore;
pub(crate) use sums_by_id::{AreaId, RasterId, RasterSums};
pub use zonal_sums::MIN_COVERAGE;
pub(crate) use zonal_sums::{AREA_EPSILON_KM2, Subtotal, ZonalSums};
