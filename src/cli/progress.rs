//! The progress bar of `estimate` and `precompute`.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::error::Result;
use crate::limits::RequestContext;

const REFRESH_INTERVAL: Duration = Duration::from_millis(100);

/// Runs `task`, and shows the progress of its blocks on standard error if that is a terminal.
pub fn run_with_progress_bar<T>(task: impl FnOnce(&RequestContext) -> Result<T>) -> anyhow::Result<T> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} blocks, {eta} left")?;
    let (progress_bar, context) = (&ProgressBar::new(0).with_style(style), &RequestContext::default());
    Ok(std::thread::scope(|scope| {
        // The sender is dropped when `task` returns or panics, which stops the thread.
        let (_sender, receiver) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut is_running = true;
            while is_running {
                is_running = receiver.recv_timeout(REFRESH_INTERVAL) == Err(RecvTimeoutError::Timeout);
                if let (completed_count, planned_count @ 1..) = context.progress() {
                    progress_bar.set_length(planned_count as u64);
                    progress_bar.set_position(completed_count as u64);
                }
            }
            progress_bar.finish_and_clear();
        });
        task(context)
    })?)
}
