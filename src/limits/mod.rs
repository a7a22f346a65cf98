//! Resource limits: admission of a request's work, its memory, its cancellation, and its share of the threads.

mod budget;
mod context;
mod parallel;
mod priority_semaphore;

pub(crate) use budget::{Budget, Reservation};
pub use context::{RequestContext, WorkCost};
pub(crate) use parallel::map_concurrently;
pub(crate) use priority_semaphore::{Priority, PrioritySemaphore};
