//! The resources that all rasters share: the block cache, the cell store and the inference semaphores.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::block_cache::BlockCache;
use super::store::CellStore;
use crate::error::ErrorKind;
use crate::limits::PrioritySemaphore;

const UPLOAD_CACHE_BYTES: u64 = 32 << 20;

#[derive(Clone)]
pub struct ComputeResources {
    pub(super) store: Option<Arc<CellStore>>,
    pub cache: BlockCache,
    pub thread_count: usize,
    /// Keyed by permit count.
    semaphores: Arc<Mutex<BTreeMap<usize, Arc<PrioritySemaphore>>>>,
    /// The kind of error for unreadable imagery, which depends on whether the operator or the client supplied it.
    pub(super) read_error_kind: ErrorKind,
}

impl ComputeResources {
    pub fn new(thread_count: usize, cache_bytes: u64, store: Option<CellStore>) -> Self {
        Self {
            store: store.map(Arc::new),
            cache: BlockCache::new(cache_bytes),
            thread_count,
            semaphores: Arc::default(),
            read_error_kind: ErrorKind::SourceFailed,
        }
    }

    /// Shares the semaphores, but has a private cache and no store, so that no uploaded data outlives its request.
    pub(super) fn for_upload(&self) -> Self {
        let cache = BlockCache::new(UPLOAD_CACHE_BYTES);
        Self { store: None, cache, read_error_kind: ErrorKind::Unusable, ..self.clone() }
    }

    /// The number of blocks to process concurrently when each one mostly waits for the network.
    pub(super) fn io_concurrency(&self) -> usize {
        2 * self.thread_count.max(2)
    }

    /// Returns the semaphore that is shared by all rasters that need `permit_count` concurrent blocks.
    pub(super) fn get_semaphore(&self, permit_count: usize) -> Arc<PrioritySemaphore> {
        let mut semaphores = self.semaphores.lock().unwrap_or_else(PoisonError::into_inner);
        semaphores.entry(permit_count).or_insert_with(|| Arc::new(PrioritySemaphore::new(permit_count))).clone()
    }
}
