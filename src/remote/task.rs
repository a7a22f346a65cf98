//! Runs futures on the network runtime, for synchronous callers.

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, LazyLock, OnceLock};

use futures_util::FutureExt;
use tokio::runtime::{Builder, Runtime};

use crate::error::{ErrorKind, Result};

static RUNTIME: LazyLock<Result<Runtime>> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().thread_name("network").enable_all().build();
    runtime.map_err(|error| ErrorKind::Internal.wrap_error(error).with_context("cannot start the network runtime"))
});

/// A handle to a spawned future. All clones receive the same result.
#[derive(Clone)]
pub struct SharedTask<T>(Arc<OnceLock<Result<T>>>);

impl<T: Clone + Send + Sync + 'static> SharedTask<T> {
    pub fn spawn(future: impl Future<Output = Result<T>> + Send + 'static) -> Self {
        let task = Self(Arc::new(OnceLock::new()));
        let result_cell = task.0.clone();
        match &*RUNTIME {
            Ok(runtime) => drop(runtime.spawn(async move {
                let result = AssertUnwindSafe(future).catch_unwind().await;
                result_cell.get_or_init(|| {
                    result.unwrap_or_else(|_| Err(ErrorKind::Internal.with_message("a network task panicked")))
                });
            })),
            Err(error) => _ = result_cell.get_or_init(|| Err(error.clone())),
        }
        task
    }

    pub fn wait_for_result(&self) -> Result<T> {
        self.0.wait().clone()
    }

    pub fn has_failed(&self) -> bool {
        self.0.get().is_some_and(Result::is_err)
    }
}

pub fn block_on<T: Clone + Send + Sync + 'static>(
    future: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    SharedTask::spawn(future).wait_for_result()
}
