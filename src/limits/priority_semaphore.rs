//! A blocking semaphore with two priority levels.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Priority {
    Normal,
    /// Receives a permit only when no thread of normal priority is waiting.
    Low,
}

/// Grants permits in FIFO order within a priority, so a small request interleaves with the blocks of a large one.
pub struct PrioritySemaphore {
    state: Mutex<SemaphoreState>,
    permit_count: usize,
}

struct SemaphoreState {
    available_permits: usize,
    /// The waiting threads, indexed by [`Priority`], each with the flag that grants its permit.
    queues: [VecDeque<(Thread, Arc<AtomicBool>)>; 2],
}

/// Passes to the next waiting thread when dropped.
pub struct Permit<'a>(&'a PrioritySemaphore);

impl PrioritySemaphore {
    pub fn new(permit_count: usize) -> Self {
        let state = SemaphoreState { available_permits: permit_count, queues: Default::default() };
        Self { state: Mutex::new(state), permit_count }
    }

    pub fn permit_count(&self) -> usize {
        self.permit_count
    }

    fn lock_state(&self) -> MutexGuard<'_, SemaphoreState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn acquire_permit(&self, priority: Priority) -> Permit<'_> {
        let mut state = self.lock_state();
        if state.available_permits > 0 {
            state.available_permits -= 1;
            return Permit(self);
        }
        let is_granted = Arc::new(AtomicBool::new(false));
        state.queues[priority as usize].push_back((thread::current(), is_granted.clone()));
        drop(state);
        while !is_granted.load(Ordering::Acquire) {
            thread::park();
        }
        Permit(self)
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut state = self.0.lock_state();
        match state.queues.iter_mut().find_map(VecDeque::pop_front) {
            Some((thread, is_granted)) => {
                is_granted.store(true, Ordering::Release);
                thread.unpark();
            }
            None => state.available_permits += 1,
        }
    }
}
