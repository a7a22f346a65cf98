//! Signal handling and the exit code, for `skycensus` and `skycensus-train`.

use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::error::format_error_chain;

/// Exits on SIGTERM and SIGINT as PID 1, as in a container, where the kernel discards signals that have no handler.
pub struct ExitOnSignal {
    is_enabled: Arc<AtomicBool>,
}

impl ExitOnSignal {
    fn register_handlers() -> io::Result<Self> {
        let is_enabled = Arc::new(AtomicBool::new(true));
        if std::process::id() == 1 {
            for signal in [SIGINT, SIGTERM] {
                signal_hook::flag::register_conditional_shutdown(signal, 128 + signal, is_enabled.clone())?;
            }
        }
        Ok(Self { is_enabled })
    }

    /// Call this after registering handlers that shut down gracefully.
    pub(super) fn disable_handlers(self) {
        self.is_enabled.store(false, SeqCst);
    }
}

/// Runs `command` with the signal handlers registered, and prints its error to standard error if that is writable.
pub fn run_main(command: impl FnOnce(ExitOnSignal) -> anyhow::Result<()>) -> ExitCode {
    match ExitOnSignal::register_handlers().map_err(anyhow::Error::from).and_then(command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            _ = writeln!(io::stderr(), "error: {}", format_error_chain(&*error));
            ExitCode::FAILURE
        }
    }
}
