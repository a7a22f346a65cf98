//! The limits, cancellation token and progress counters of one request, job or command.

use std::iter::Sum;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio_util::sync::{CancellationToken, DropGuard};

use super::budget::Reservation;
use super::parallel::try_map_parallel;
use super::priority_semaphore::Priority;
use crate::error::{Result, fail};

/// The resources that summing a plan's areas needs.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct WorkCost {
    /// The blocks to compute, in the unit of `--max-blocks` and `--queue`.
    pub block_count: usize,
    /// The area of those blocks.
    pub km2: f64,
    pub memory_bytes: usize,
}

impl Sum for WorkCost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |total, cost| Self {
            block_count: total.block_count + cost.block_count,
            km2: total.km2 + cost.km2,
            // Rasters are summed one after another, so their buffers never coexist.
            memory_bytes: total.memory_bytes.max(cost.memory_bytes),
        })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum ExecutionMode {
    #[default]
    Parallel,
    SingleThreaded,
    Background,
}

/// The default has no limits and uses every thread. Clones share their cancellation token and counters.
#[derive(Debug, Clone, Default)]
pub struct RequestContext {
    mode: ExecutionMode,
    max_blocks: Option<usize>,
    /// Appended to the error for a plan that exceeds `max_blocks`.
    block_limit_remedy: Option<&'static str>,
    queue: Option<Reservation>,
    memory: Option<Reservation>,
    cancellation: CancellationToken,
    counters: Arc<BlockCounters>,
}

#[derive(Debug, Default)]
struct BlockCounters {
    /// The total [`WorkCost::block_count`] of the admitted plans. A vector tile has one plan for each layer.
    admitted: AtomicUsize,
    scheduled: AtomicUsize,
    completed: AtomicUsize,
}

impl RequestContext {
    pub fn single_threaded() -> Self {
        Self { mode: ExecutionMode::SingleThreaded, ..Self::default() }
    }

    /// Creates the context of a job: it runs at low priority, and blocks instead of failing when memory is full.
    pub fn for_background_job() -> Self {
        Self { mode: ExecutionMode::Background, ..Self::default() }
    }

    /// Lowers the block limit to `max_blocks`. It never raises the limit.
    #[must_use]
    pub fn with_block_limit(self, max_blocks: usize) -> Self {
        Self { max_blocks: Some(max_blocks.min(self.max_blocks())), ..self }
    }

    #[must_use]
    pub(crate) fn with_block_limit_remedy(self, remedy: &'static str) -> Self {
        Self { block_limit_remedy: Some(remedy), ..self }
    }

    #[must_use]
    pub(crate) fn with_queue(self, queue: Reservation) -> Self {
        Self { queue: Some(queue), ..self }
    }

    #[must_use]
    pub(crate) fn with_memory(self, memory: Reservation) -> Self {
        Self { memory: Some(memory), ..self }
    }

    pub fn max_blocks(&self) -> usize {
        self.max_blocks.unwrap_or(usize::MAX)
    }

    pub fn is_within_block_limit(&self, cost: &WorkCost) -> bool {
        cost.block_count == 0 || cost.block_count + self.counters.admitted.load(Relaxed) <= self.max_blocks()
    }

    /// Admits a plan, before any block is computed. Fails with `TooLarge` if `cost` exceeds the block limit, and with
    /// `Busy` if the block queue or the request memory is full.
    pub fn admit_work(&self, cost: WorkCost) -> Result<()> {
        let total_blocks = cost.block_count + self.counters.admitted.load(Relaxed);
        if !self.is_within_block_limit(&cost) {
            fail!(
                TooLarge,
                "the request needs at least {total_blocks} blocks ({:.0} km²) that are not computed yet, over the limit \
                 of {}; {}",
                cost.km2,
                self.max_blocks(),
                self.block_limit_remedy.unwrap_or("request a smaller area")
            );
        }
        match self.queue.as_ref().filter(|_| cost.block_count > 0) {
            Some(queue) if queue.amount() == 0 => queue.set_amount(total_blocks)?,
            // A request whose first plan was admitted is not rejected halfway.
            Some(queue) => _ = queue.try_set_amount(total_blocks, queue.budget().capacity()),
            None => {}
        }
        self.counters.admitted.store(total_blocks, Relaxed);
        self.reserve_memory(cost.memory_bytes)
    }

    /// Reserves `bytes` of `--request-memory` until the request ends. Call it before an allocation whose size depends
    /// on the input and that no [`WorkCost`] includes: decoded uploads, the geometry of a plan, and output buffers.
    /// It also fails if the request is cancelled.
    pub(crate) fn reserve_memory(&self, bytes: usize) -> Result<()> {
        self.check_cancelled()?;
        match &self.memory {
            Some(memory) if self.mode == ExecutionMode::Background => {
                memory.reserve_blocking(bytes, || self.check_cancelled())
            }
            Some(memory) => memory.reserve_more(bytes),
            None => Ok(()),
        }
    }

    pub(crate) fn reserved_memory_bytes(&self) -> usize {
        self.memory.as_ref().map_or(0, Reservation::amount)
    }

    /// Returns the numbers of completed and of scheduled blocks. The second can still grow.
    pub fn progress(&self) -> (usize, usize) {
        (self.counters.completed.load(Relaxed), self.counters.scheduled.load(Relaxed))
    }

    /// Returns a guard that cancels the work when it is dropped.
    pub fn cancel_on_drop(&self) -> DropGuard {
        self.cancellation.clone().drop_guard()
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        if self.is_cancelled() {
            fail!(Cancelled, "the request was cancelled before it finished");
        }
        Ok(())
    }

    pub(crate) fn priority(&self) -> Priority {
        if self.mode == ExecutionMode::Background { Priority::Low } else { Priority::Normal }
    }

    /// Runs [`try_map_parallel`] over `blocks`, with progress counting and a cancellation check before each block.
    pub(crate) fn process_blocks<T: Sync, R: Send>(
        &self,
        blocks: &[T],
        max_threads: usize,
        process_block: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.counters.scheduled.fetch_add(blocks.len(), Relaxed);
        try_map_parallel(blocks, if self.mode == ExecutionMode::SingleThreaded { 1 } else { max_threads }, |block| {
            self.check_cancelled()?;
            process_block(block).inspect(|_| _ = self.counters.completed.fetch_add(1, Relaxed))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorKind;
    use crate::limits::Budget;

    fn build_cost(block_count: usize) -> WorkCost {
        WorkCost { block_count, ..WorkCost::default() }
    }

    #[test]
    fn block_limit_applies_to_all_plans_of_a_request() {
        let context = RequestContext::default().with_block_limit(10);
        context.admit_work(build_cost(6)).unwrap();
        assert_eq!(context.admit_work(build_cost(5)).unwrap_err().kind, ErrorKind::TooLarge);
        context.admit_work(build_cost(4)).unwrap();
        context.with_block_limit(0).admit_work(build_cost(0)).unwrap();
    }

    #[test]
    fn full_queue_rejects_only_the_first_plan_of_a_request() {
        let queue = Budget::new("block queue", "--queue", 10, 0..=10);
        let [first, second] = [(); 2].map(|()| RequestContext::default().with_queue(queue.create_reservation()));
        first.admit_work(build_cost(6)).unwrap();
        assert_eq!(second.admit_work(build_cost(6)).unwrap_err().kind, ErrorKind::Busy);
        second.admit_work(build_cost(4)).unwrap();
        second.admit_work(build_cost(6)).unwrap();
    }
}
