//! Loads ONNX Runtime with its telemetry disabled, and holds the settings that all models share.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fmt, thread};

use ort::environment::Environment;
use serde::{Deserialize, Serialize};

use super::wheel;
use crate::error::{Error, ErrorKind, Result, fail};

/// From release 1.30, ONNX Runtime stores a device identifier and uploads events to Microsoft unless this variable is
/// 1 when it initializes. Its API can disable only the events that follow initialization.
const DISABLE_TELEMETRY_VARIABLE: &str = "ORT_DISABLE_TELEMETRY";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Device {
    /// CUDA if it is available, otherwise the CPU.
    #[default]
    Auto,
    Cpu,
    /// CUDA; exit with an error if it is not available.
    Cuda,
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The loaded library, and the device, thread count and precision requested for models.
#[derive(Debug, Clone)]
pub struct Runtime {
    pub(super) environment: Environment,
    pub(super) device: Device,
    pub threads: usize,
    /// Whether to run the fp32 graph of a bundle that also has a reduced-precision graph.
    pub full_precision: bool,
}

impl From<ort::Error> for Error {
    fn from(error: ort::Error) -> Self {
        ErrorKind::Internal.wrap_error(error).with_context("ONNX Runtime")
    }
}

/// Sets `ORT_DISABLE_TELEMETRY=1`, which [`Runtime::load`] requires.
///
/// # Safety
/// It modifies the process environment, so no other thread may be running: call it first in `main`.
#[expect(unsafe_code)]
pub unsafe fn disable_telemetry() {
    // SAFETY: the caller has started no other thread.
    unsafe { env::set_var(DISABLE_TELEMETRY_VARIABLE, "1") };
}

impl Runtime {
    /// Loads the library at `ORT_DYLIB_PATH`, or else a bundled or cached copy, which is downloaded if necessary.
    /// `threads` defaults to the number of cores available to this process.
    pub fn load(device: Device, threads: Option<NonZeroUsize>) -> Result<Self> {
        static ENVIRONMENT: OnceLock<Result<Environment>> = OnceLock::new();
        let environment = ENVIRONMENT.get_or_init(|| load_library(device)).clone()?;
        let threads = threads.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        Ok(Self { environment, device, threads, full_precision: false })
    }
}

fn load_library(device: Device) -> Result<Environment> {
    // Setting the variable here would race with other threads, so a process that has not set it is rejected.
    if env::var_os(DISABLE_TELEMETRY_VARIABLE).is_none_or(|value| value != "1") {
        fail!(
            Internal,
            "ONNX Runtime was not loaded, because its telemetry is enabled; set {DISABLE_TELEMETRY_VARIABLE}=1, or call \
             skycensus::model::disable_telemetry first in main"
        );
    }
    let path = match env::var_os("ORT_DYLIB_PATH").filter(|path| !path.is_empty()) {
        Some(path) => PathBuf::from(path),
        // The CUDA wheel is ten times the size of the CPU wheel, so it is downloaded only on a host with a GPU.
        None => wheel::find_or_install_library(device != Device::Cpu && has_nvidia_gpu())?,
    };
    let builder = ort::init_from(&path).map_err(|error| {
        let message = format!(
            "ONNX Runtime could not be loaded from {}: {error}. ORT_DYLIB_PATH must name the library file of release \
             1.24 or later; unset it to download the library",
            path.display()
        );
        ErrorKind::Unusable.with_message(message).with_source(error)
    })?;
    Ok(builder.with_name("skycensus").with_telemetry(false).build()?)
}

fn has_nvidia_gpu() -> bool {
    Command::new("nvidia-smi").arg("--list-gpus").output().is_ok_and(|output| output.status.success())
}
