//! The persistent cell store: blocks and unit sums, keyed by the fingerprints of their model and imagery.
//!
//! For a request the store is only a cache: a record that is missing, corrupt or unreachable is computed again.

mod backend;
mod circuit_breaker;
mod codec;
#[cfg(fuzzing)]
pub mod fuzz;

use std::path::Path;

use bytes::Bytes;
use metrics::counter;
use tracing::warn;

use self::backend::StoreBackend;
use self::circuit_breaker::CircuitBreaker;
use self::codec::{FORMAT_VERSION, StoreRecord, decode_record, encode_record};
use crate::error::Result;
use crate::fingerprint::Fingerprint;
use crate::geo::{Area, BlockId};
use crate::limits::map_concurrently;

const MAX_CONCURRENT_REQUESTS: usize = 16;

pub struct CellStore {
    backend: StoreBackend,
    /// Separate from `write_breaker`, so that a full or read-only store is still read.
    read_breaker: CircuitBreaker,
    write_breaker: CircuitBreaker,
}

/// The path of a record within the store.
pub(super) struct StoreKey(String);

impl StoreKey {
    pub fn for_block(raster_fingerprint: Fingerprint, BlockId { row, column }: BlockId) -> Self {
        Self(format!("v{FORMAT_VERSION}/cells/{raster_fingerprint}/{row}/{column}"))
    }

    /// A unit is identified by its geometry, so its sums stay valid when its code or totals change.
    pub fn for_unit(sums_fingerprint: Fingerprint, area: &Area) -> Self {
        let geometry_fingerprint = area.rings().iter().fold(Fingerprint::default(), |fingerprint, ring| {
            let coordinates = ring.coords().flat_map(|point| [point.x, point.y]);
            fingerprint.chain_bytes(Vec::from_iter(coordinates.flat_map(f64::to_le_bytes)))
        });
        Self(format!("v{FORMAT_VERSION}/units/{sums_fingerprint}/{geometry_fingerprint}"))
    }
}

impl CellStore {
    /// `location` is a directory or `s3://bucket/prefix`.
    pub fn open(location: &Path) -> Result<Self> {
        let backend = StoreBackend::open(location).map_err(|error| error.with_context("the store cannot be opened"))?;
        Ok(Self { backend, read_breaker: CircuitBreaker::default(), write_breaker: CircuitBreaker::default() })
    }

    fn read_bytes(&self, StoreKey(key): &StoreKey) -> Result<Option<Bytes>> {
        self.backend.get_object(key).map_err(|error| error.with_context("the store cannot be read"))
    }

    /// Returns `None` for a missing or corrupt record, and an error if the store is unreachable.
    pub(super) fn read_record<R: StoreRecord>(&self, key: &StoreKey) -> Result<Option<R>> {
        let Some(bytes) = self.read_bytes(key)? else { return Ok(None) };
        let record = decode_record(&key.0, &bytes);
        if record.is_none() {
            warn!("store record {} is corrupt, and is computed again", key.0);
        }
        Ok(record)
    }

    pub(super) fn write_record(&self, StoreKey(key): &StoreKey, record: &impl StoreRecord) -> Result<()> {
        let result = self.backend.put_object(key, encode_record(key, record));
        result.map_err(|error| error.with_context("the store cannot be written"))
    }

    /// Like [`Self::read_record`], but logs a store error and treats it as a miss.
    fn get_record<R: StoreRecord>(&self, key: &StoreKey) -> Option<R> {
        let record = self.read_breaker.call_if_closed(|| self.read_record(key)).flatten();
        counter!("skycensus_store_reads_total", "found" => record.is_some().to_string()).increment(1);
        record
    }

    /// Like [`Self::write_record`], but logs a store error and ignores it.
    fn put_record(&self, key: &StoreKey, record: &impl StoreRecord) {
        self.write_breaker.call_if_closed(|| self.write_record(key, record));
    }

    pub(super) fn get_or_compute<R: StoreRecord>(
        &self,
        key: &StoreKey,
        compute: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        self.get_record(key).map_or_else(|| compute().inspect(|record| self.put_record(key, record)), Ok)
    }

    pub(super) fn get_all<R: StoreRecord + Send>(&self, keys: &[StoreKey]) -> Vec<Option<R>> {
        map_in_batches(keys, |key| self.get_record(key))
    }

    pub(super) fn put_all<R: StoreRecord + Sync>(&self, records: &[(StoreKey, R)]) {
        map_in_batches(records, |(key, record)| self.put_record(key, record));
    }

    pub(super) fn count_missing(&self, keys: &[StoreKey]) -> usize {
        let is_missing = |key: &StoreKey| self.read_breaker.call_if_closed(|| self.read_bytes(key)).flatten().is_none();
        map_in_batches(keys, is_missing).into_iter().filter(|&is_missing| is_missing).count()
    }
}

fn map_in_batches<T: Sync, R: Send>(items: &[T], function: impl Fn(&T) -> R + Sync) -> Vec<R> {
    items.chunks(MAX_CONCURRENT_REQUESTS).flat_map(|batch| map_concurrently(batch, &function)).collect()
}
