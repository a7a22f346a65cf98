//! The in-memory LRU cache of computed blocks, bounded by `--cache-size`.

use std::sync::Arc;

use metrics::gauge;
use moka::policy::EvictionPolicy;
use moka::sync::Cache;

use super::summed_area_table::CellBlock;
use super::sums_by_id::RasterId;
use crate::error::Result;
use crate::geo::BlockId;

const ENTRY_OVERHEAD_BYTES: usize = 256;

/// `None` is a block that is entirely no-data.
pub type BlockCells = Option<Arc<CellBlock>>;
type BlockKey = (RasterId, BlockId);

/// Clones share their entries.
#[derive(Clone)]
pub struct BlockCache(Cache<BlockKey, BlockCells>);

impl BlockCache {
    pub fn new(capacity_bytes: u64) -> Self {
        let weigh_entry = |_: &BlockKey, cells: &BlockCells| {
            (ENTRY_OVERHEAD_BYTES + cells.as_ref().map_or(0, |cells| cells.size_bytes())) as u32
        };
        let builder = Cache::builder().eviction_policy(EvictionPolicy::lru());
        Self(builder.max_capacity(capacity_bytes).weigher(weigh_entry).build())
    }

    pub fn get(&self, key: BlockKey) -> Option<BlockCells> {
        self.0.get(&key)
    }

    pub fn contains_key(&self, key: BlockKey) -> bool {
        self.0.contains_key(&key)
    }

    /// Concurrent callers with the same `key` wait for one call of `compute_block`. An error is not cached.
    pub fn get_or_compute(
        &self,
        key: BlockKey,
        compute_block: impl FnOnce() -> Result<BlockCells>,
    ) -> Result<BlockCells> {
        self.0.try_get_with(key, compute_block).map_err(Arc::unwrap_or_clone)
    }

    /// An upper bound on the number of entries. moka's own count omits recent insertions.
    pub fn max_entry_count(&self) -> usize {
        self.0.entry_count() as usize + 256
    }

    pub fn update_metrics(&self) {
        self.0.run_pending_tasks();
        gauge!("skycensus_cache_bytes").set(self.0.weighted_size() as f64);
        gauge!("skycensus_cache_capacity_bytes").set(self.0.policy().max_capacity().unwrap_or(0) as f64);
    }
}
