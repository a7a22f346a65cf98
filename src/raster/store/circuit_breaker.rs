//! Skips store operations for a period after a failure, so that each block does not wait for the same timeout.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use metrics::counter;
use tracing::warn;

use crate::error::Result;

const COOLDOWN: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct CircuitBreaker {
    last_failure: Mutex<Option<Instant>>,
}

impl CircuitBreaker {
    /// Runs `operation` unless one failed within [`COOLDOWN`]. Returns `None` if it is skipped or fails.
    pub fn call_if_closed<T>(&self, operation: impl FnOnce() -> Result<T>) -> Option<T> {
        let lock_last_failure = || self.last_failure.lock().unwrap_or_else(PoisonError::into_inner);
        if lock_last_failure().is_some_and(|time| time.elapsed() < COOLDOWN) {
            return None;
        }
        let record_failure = |error| {
            counter!("skycensus_store_failures_total").increment(1);
            if lock_last_failure().replace(Instant::now()).is_none_or(|time| time.elapsed() >= COOLDOWN) {
                warn!("{error}; continuing without the store for {} s", COOLDOWN.as_secs());
            }
        };
        operation().map_err(record_failure).ok()
    }
}
