//! Runs CPU-bound tasks outside the async threads.

use tracing::Span;

use super::problem::Problem;
use crate::error::Result;
use crate::limits::{RequestContext, Reservation};

/// The memory that a task reserves for its thread, which bounds the number of threads.
pub const THREAD_BYTES: usize = 2_000_000;
/// After a task that reserved more than this, freed memory is returned to the operating system immediately.
const PURGE_THRESHOLD_BYTES: usize = 100_000_000;

tokio::task_local! {
    /// The current request's reservation of `--request-memory`. Its body, computation and response share it, so that
    /// one stage is never rejected because of another.
    pub static REQUEST_MEMORY: Reservation;
}

/// Runs `task` on Tokio's blocking pool. Dropping the future cancels `context`.
pub async fn run_on_blocking_thread<T: Send + 'static>(
    context: RequestContext,
    task: impl FnOnce(&RequestContext) -> Result<T> + Send + 'static,
) -> Result<T, Problem> {
    let (_cancel_guard, span) = (context.cancel_on_drop(), Span::current());
    let handle = tokio::task::spawn_blocking(move || {
        let result = span.in_scope(|| task(&context));
        // The allocator would retain the freed memory for this thread, while the budget grants it to other requests.
        if context.reserved_memory_bytes() > PURGE_THRESHOLD_BYTES {
            mimalloc::collect(true);
        }
        result
    });
    Ok(handle.await.map_err(Problem::from_internal_error)??)
}
