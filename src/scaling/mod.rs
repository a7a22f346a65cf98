//! Step 3 of a request: dasymetric scaling of zonal sums to census totals, and intervals. Start at [`scale_rows`].
//!
//! Everything here is arithmetic on sums and totals, with no geometry, I/O or threads.

mod aggregate;
mod allocation;
mod change;
mod correction;
mod district;
mod factor_cache;
mod factors;
mod fit;
mod interval;
mod rows;
#[cfg(test)]
mod tests;
mod zone;

pub(crate) use aggregate::{CensusAges, MIN_KNOWN_SHARE, ScaledRow};
pub(crate) use change::PopulationChange;
pub(crate) use factor_cache::{FactorCache, GroupMember};
pub(crate) use factors::ScaledCounts;
pub(crate) use rows::{RowSpec, ScaledRows, ScalingInputs, YearFactors, scale_rows};
