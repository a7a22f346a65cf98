//! Device selection, and the pool of sessions that runs one graph.

use super::batch::Batcher;
use super::precision::Precision;
use super::runtime::{Device, Runtime};
use super::session::{InputFormat, InputWindow, Session, Tensor, WindowShape};
use crate::error::{ErrorKind, Result};

/// One session transfers its batch while the other computes. Each allocates its own GPU memory.
const CUDA_SESSION_COUNT: usize = 2;
const MAX_BATCH_SIZE: usize = 64;
/// Batching helps a CPU only with windows so small that reading the weights dominates the run time.
const MAX_CPU_BATCH_PIXELS: usize = 1 << 15;
const MAX_CUDA_BATCH_PIXELS: usize = 1 << 22;

/// Resolves `runtime.device` to `Cpu` or `Cuda`. CUDA is available if it runs `graph` on one window.
pub fn select_device(runtime: &Runtime, graph: &[u8], window_shape: WindowShape) -> Result<Device> {
    if runtime.device == Device::Cpu {
        return Ok(Device::Cpu);
    }
    match Session::open(runtime, graph, Precision::Fp32, Device::Cuda, window_shape)
        .and_then(|mut session| session.warm_up(1))
    {
        Ok(_) => Ok(Device::Cuda),
        Err(error) if runtime.device == Device::Cuda => Err(ErrorKind::Unusable
            .with_message(format!(
                "CUDA is not available: {error}. --device cuda requires an NVIDIA GPU, the onnxruntime-gpu library, \
                 and CUDA 13 and cuDNN 9 on the library path; or use --device cpu"
            ))
            .with_source(error)),
        Err(error) => {
            tracing::info!("using the CPU, because CUDA is not available: {error}");
            Ok(Device::Cpu)
        }
    }
}

pub struct Runner {
    batcher: Batcher<Session, InputWindow, Tensor>,
    input_format: InputFormat,
    device: Device,
    session_count: usize,
    max_batch_size: usize,
    /// The output shape for one window.
    pub output: Vec<usize>,
}

impl Runner {
    /// Opens sessions for windows of shape `[channels, height, width]`, and warms them up so that no request waits
    /// for their first allocations.
    pub fn new(runtime: &Runtime, graph: &[u8], window_shape: WindowShape) -> Result<Self> {
        Self::with_device(select_device(runtime, graph, window_shape)?, runtime, graph, Precision::Fp32, window_shape)
    }

    pub(super) fn with_device(
        device: Device,
        runtime: &Runtime,
        graph: &[u8],
        precision: Precision,
        window_shape: WindowShape,
    ) -> Result<Self> {
        let (session_count, max_batch_pixels) = match device {
            Device::Cuda => (CUDA_SESSION_COUNT, MAX_CUDA_BATCH_PIXELS),
            _ => (runtime.threads, MAX_CPU_BATCH_PIXELS),
        };
        let mut sessions: Vec<Session> = (0..session_count)
            .map(|_| Session::open(runtime, graph, precision, device, window_shape))
            .collect::<Result<_>>()?;
        let (input_format, [_, height, width]) = (sessions[0].input_format, window_shape);
        let mut max_batch_size = match input_format.has_dynamic_batch {
            true => 1 << (max_batch_pixels / (height * width)).clamp(1, MAX_BATCH_SIZE).ilog2(),
            false => 1,
        };
        let mut output_shape = Vec::new();
        for session in &mut sessions {
            // The largest batch may not fit in GPU memory.
            output_shape = loop {
                match session.warm_up(max_batch_size) {
                    Err(_) if max_batch_size > 1 => max_batch_size /= 2,
                    result => break result?,
                }
            };
        }
        let batcher = Batcher::new(sessions, max_batch_size);
        Ok(Self { batcher, input_format, device, session_count, max_batch_size, output: output_shape })
    }

    /// The device in use, which is never `Auto`.
    pub fn device(&self) -> Device {
        self.device
    }

    /// The number of concurrent windows that gives every session a full batch, with one more batch queued.
    pub fn target_concurrency(&self) -> usize {
        match (self.device, self.max_batch_size) {
            (Device::Cpu, 1) => self.session_count,
            (_, batch_size) => (self.session_count + 1) * batch_size,
        }
    }

    /// Runs `window` in a batch with any other queued windows. It blocks, so never call it on an async thread.
    pub fn run_window(&self, window: impl Into<Vec<f32>>) -> Result<Tensor> {
        self.batcher.submit_input(self.input_format.encode_window(window.into()), |session, batch| {
            tracing::debug!(windows = batch.len(), "running a batch");
            session.run_batch(batch)
        })
    }
}
