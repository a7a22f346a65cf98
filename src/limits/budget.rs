//! Admission control for a bounded resource (bytes or blocks). At `capacity`, requests get 429 and jobs block.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::error::{Result, fail};

const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Debug)]
pub struct Budget {
    /// The name of the resource in error messages, such as `block queue`.
    resource_name: &'static str,
    /// The flag that raises `capacity`.
    flag_name: &'static str,
    capacity: usize,
    /// A reservation is clamped to this range. The maximum lets any one request be admitted beside small ones.
    reservation_range: RangeInclusive<usize>,
    used: AtomicUsize,
    /// The part of `used` that belongs to blocked work, which cannot release it.
    idle: AtomicUsize,
    /// Serialises the callers of [`Reservation::reserve_blocking`].
    waiter_lock: Mutex<()>,
}

impl Budget {
    pub fn new(
        resource_name: &'static str,
        flag_name: &'static str,
        capacity: usize,
        reservation_range: RangeInclusive<usize>,
    ) -> Arc<Self> {
        let (used, idle, waiter_lock) = Default::default();
        Arc::new(Self { resource_name, flag_name, capacity, reservation_range, used, idle, waiter_lock })
    }

    /// Creates a reservation of zero.
    pub fn create_reservation(self: &Arc<Self>) -> Reservation {
        Reservation(Arc::new(ReservationState { budget: self.clone(), amount: Mutex::new(0) }))
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }
}

/// The part of a [`Budget`] that one request uses. It is released when the last clone is dropped.
#[derive(Debug, Clone)]
pub struct Reservation(Arc<ReservationState>);

#[derive(Debug)]
struct ReservationState {
    budget: Arc<Budget>,
    amount: Mutex<usize>,
}

impl Reservation {
    /// Fails with `Busy` if `amount` does not fit. Lowering the amount always succeeds.
    pub fn set_amount(&self, amount: usize) -> Result<()> {
        let Budget { resource_name, flag_name, capacity, .. } = *self.0.budget;
        if !self.try_set_amount(amount, capacity) {
            fail!(
                Busy,
                "{resource_name} is full: {} of {capacity} in use, {amount} requested; retry later or raise {flag_name}",
                self.0.budget.used()
            );
        }
        Ok(())
    }

    /// Returns whether the amount was set, which it is if the budget's total then stays within `capacity`.
    pub(super) fn try_set_amount(&self, amount: usize, capacity: usize) -> bool {
        let Budget { reservation_range, used, .. } = &*self.0.budget;
        let mut old_amount = self.0.lock_amount();
        let new_amount = amount.max(*reservation_range.start()).min(*reservation_range.end());
        let update_total = |total: usize| {
            (total - *old_amount)
                .checked_add(new_amount)
                .filter(|&total| total <= capacity || new_amount <= *old_amount)
        };
        let is_set = used.try_update(Relaxed, Relaxed, update_total).is_ok();
        if is_set {
            *old_amount = new_amount;
        }
        is_set
    }

    pub fn reserve_more(&self, extra_amount: usize) -> Result<()> {
        self.set_amount(self.amount().saturating_add(extra_amount))
    }

    /// Blocks until `extra_amount` fits or `check_cancelled` fails. To avoid a deadlock, it exceeds the capacity when
    /// every other reservation is idle too.
    pub fn reserve_blocking(&self, extra_amount: usize, check_cancelled: impl Fn() -> Result<()>) -> Result<()> {
        let budget = &self.0.budget;
        let try_reserve = |capacity| self.try_set_amount(self.amount().saturating_add(extra_amount), capacity);
        if try_reserve(budget.capacity) {
            return Ok(());
        }
        let idle_guard = self.mark_idle();
        let _lock = budget.waiter_lock.lock().unwrap_or_else(PoisonError::into_inner);
        // Rebound so that it is dropped before the lock: the next waiter must not count this reservation as idle.
        let _idle_guard = idle_guard;
        while !try_reserve(if budget.idle.load(Relaxed) >= budget.used() { usize::MAX } else { budget.capacity }) {
            check_cancelled()?;
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }

    /// Counts the current amount as idle until the guard is dropped.
    pub fn mark_idle(&self) -> IdleGuard {
        let amount = self.amount();
        self.0.budget.idle.fetch_add(amount, Relaxed);
        IdleGuard { budget: self.0.budget.clone(), amount }
    }

    pub fn amount(&self) -> usize {
        *self.0.lock_amount()
    }

    pub(super) fn budget(&self) -> &Budget {
        &self.0.budget
    }
}

pub struct IdleGuard {
    budget: Arc<Budget>,
    amount: usize,
}

impl Drop for IdleGuard {
    fn drop(&mut self) {
        self.budget.idle.fetch_sub(self.amount, Relaxed);
    }
}

impl ReservationState {
    fn lock_amount(&self) -> MutexGuard<'_, usize> {
        self.amount.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for ReservationState {
    fn drop(&mut self) {
        if let amount @ 1.. = *self.lock_amount() {
            self.budget.used.fetch_sub(amount, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_reservations_are_clamped_so_that_small_ones_fit() {
        let budget = Budget::new("queue", "--queue", 10, 2..=4);
        let reservations = [(); 4].map(|()| budget.create_reservation());
        let results =
            reservations.iter().zip([1000, 1000, 1000, 1]).map(|(item, cost)| item.reserve_more(cost).is_ok());
        assert!(results.eq([true, true, false, true]));
        assert_eq!(budget.used(), 10);
        drop(reservations);
        assert_eq!(budget.used(), 0);
    }

    #[test]
    fn reserve_blocking_waits_for_active_reservations_but_not_idle_ones() {
        let budget = Budget::new("queue", "--queue", 10, 0..=9);
        let [request, job] = [(); 2].map(|()| budget.create_reservation());
        let cancel = || fail!(Cancelled, "the reservation blocked");
        request.reserve_more(6).unwrap();
        assert!(job.reserve_blocking(6, cancel).is_err());
        let _idle_guard = request.mark_idle();
        job.reserve_blocking(6, cancel).unwrap();
        assert_eq!(budget.used(), 12);
        assert!(budget.create_reservation().reserve_more(1).is_err());
        job.set_amount(5).unwrap();
    }
}
