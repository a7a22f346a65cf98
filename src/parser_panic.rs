//! Converts panics in third-party parsers, which trust the offsets in a corrupt file, into input errors.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::error::{Result, fail};

thread_local! {
    static IS_PARSING: Cell<bool> = const { Cell::new(false) };
}

/// Runs `parse` with the panic hook silenced. `parse` must contain only the library call, so that a defect in this
/// crate is not reported as a corrupt file.
pub fn catch_parser_panic<T>(parse: impl FnOnce() -> T) -> Result<T> {
    static INSTALL_HOOK: Once = Once::new();
    INSTALL_HOOK.call_once(|| {
        let previous_hook = panic::take_hook();
        panic::set_hook(Box::new(move |panic_info| {
            if !IS_PARSING.get() {
                previous_hook(panic_info);
            }
        }));
    });
    let was_parsing = IS_PARSING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(parse));
    IS_PARSING.set(was_parsing);
    match result {
        Ok(value) => Ok(value),
        Err(_) => fail!(Unusable, "the file is corrupt; export it again"),
    }
}
