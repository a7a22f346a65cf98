use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[expect(unsafe_code)]
fn main() -> ExitCode {
    // SAFETY: no other thread has started yet.
    unsafe { skycensus::model::disable_telemetry() };
    skycensus::cli::main()
}
