//! Parallel maps on scoped threads. Workers block and re-enter, so a fixed thread pool could deadlock.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use crate::error::Result;

/// Applies `function` to the first item on this thread, and to each other item on its own thread. Preserves order.
pub fn map_concurrently<T: Sync, R: Send>(items: &[T], function: impl Fn(&T) -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let handles: Vec<_> = items.iter().skip(1).map(|item| scope.spawn(|| function(item))).collect();
        let results = handles.into_iter().map(|handle| handle.join().unwrap_or_else(|panic| resume_unwind(panic)));
        items.first().map(&function).into_iter().chain(results).collect()
    })
}

/// Applies `function` to `items` on up to `max_threads` threads, and stops at the first error. Does not preserve order.
pub fn try_map_parallel<T: Sync, R: Send>(
    items: &[T],
    max_threads: usize,
    function: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next_index = AtomicUsize::new(0);
    let run_worker = |(): &()| {
        let claimed_items = std::iter::from_fn(|| items.get(next_index.fetch_add(1, Relaxed)));
        let results: Result<Vec<R>> = claimed_items.map(&function).collect();
        results.inspect_err(|_| next_index.store(items.len(), Relaxed))
    };
    let results = map_concurrently(&vec![(); max_threads.min(items.len())], run_worker);
    Ok(results.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
