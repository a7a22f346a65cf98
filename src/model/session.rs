//! One ONNX Runtime session: assembles a batch, runs the graph, and splits the output by window.

use std::fmt::Debug;

use ort::ep::cuda::ConvAlgorithmSearch;
use ort::ep::{CUDA, ExecutionProvider};
use ort::memory::{AllocationDevice, Allocator, AllocatorType, MemoryInfo, MemoryType};
use ort::session::SessionOutputs;
use ort::value::{DynTensor, PrimitiveTensorElementType, TensorElementType, TensorRef};

use super::precision::Precision;
use super::runtime::{Device, Runtime};
use crate::error::{ErrorKind, Result, fail};

/// Channels, height and width.
pub type WindowShape = [usize; 3];

/// The output for one window, with a batch dimension of 1.
#[derive(Debug, Clone, PartialEq)]
pub struct Tensor {
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

/// One window, in the element type of the graph's input.
#[derive(Clone)]
pub enum InputWindow {
    Floats(Vec<f32>),
    /// 0 to 255 encodes 0.0 to 1.0, which cuts the transfer to a GPU to a quarter.
    Bytes(Vec<u8>),
}

#[derive(Debug, Clone, Copy)]
pub struct InputFormat {
    pub has_dynamic_batch: bool,
    is_uint8: bool,
}

impl InputFormat {
    pub fn encode_window(self, values: Vec<f32>) -> InputWindow {
        match self.is_uint8 {
            true => InputWindow::Bytes(values.iter().map(|value| (value * 255.0 + 0.5) as u8).collect()),
            false => InputWindow::Floats(values),
        }
    }
}

pub struct Session {
    /// The last input tensor and its batch size. It is declared first, because it must be dropped before `inner`.
    input_buffer: Option<(DynTensor, usize)>,
    inner: ort::session::Session,
    device: Device,
    window_shape: WindowShape,
    pub input_format: InputFormat,
}

impl Session {
    pub fn open(
        runtime: &Runtime,
        graph: &[u8],
        precision: Precision,
        device: Device,
        window_shape: WindowShape,
    ) -> Result<Self> {
        // Several single-threaded sessions have a higher throughput than one session with as many threads.
        let builder = ort::session::Session::builder(&runtime.environment)?;
        let mut builder = builder.with_intra_threads(1).map_err(ort::Error::from)?;
        if device == Device::Cuda {
            // TF32 has a 10-bit mantissa, so its fp32 results would differ from the CPU's. An fp16 graph needs it
            // enabled, because the same option controls whether convolutions use tensor cores at all.
            let cuda = CUDA::default()
                .with_tf32(precision == Precision::Fp16)
                .with_conv_algorithm_search(ConvAlgorithmSearch::Heuristic);
            if !CUDA::is_available()? {
                fail!(Unusable, "the loaded ONNX Runtime library was built without the CUDA provider");
            }
            builder = builder.with_execution_providers([cuda.build().error_on_failure()]).map_err(ort::Error::from)?;
        }
        let inner = builder.commit_from_memory(graph)?;
        let ([input], [_, ..]) = (inner.inputs(), inner.outputs()) else {
            let (input_count, output_count) = (inner.inputs().len(), inner.outputs().len());
            fail!(Unusable, "the graph has {input_count} inputs and {output_count} outputs; expected one of each");
        };
        let batch_dimension = input.dtype().tensor_shape().and_then(|shape| shape.first());
        let input_format = InputFormat {
            has_dynamic_batch: batch_dimension.is_some_and(|&size| size < 0),
            is_uint8: input.dtype().tensor_type() == Some(TensorElementType::Uint8),
        };
        Ok(Self { input_buffer: None, inner, device, window_shape, input_format })
    }

    /// Runs `batch_size` windows of zeros, and returns the output shape for one window.
    pub fn warm_up(&mut self, batch_size: usize) -> Result<Vec<usize>> {
        let zero_window = self.input_format.encode_window(vec![0.0; self.window_shape.iter().product()]);
        Ok(self.run_batch(&vec![zero_window; batch_size])?.swap_remove(0).shape)
    }

    pub fn run_batch(&mut self, batch: &[InputWindow]) -> Result<Vec<Tensor>> {
        let (mut float_windows, mut byte_windows) = (Vec::new(), Vec::new());
        for window in batch {
            match window {
                InputWindow::Floats(values) => float_windows.push(&values[..]),
                InputWindow::Bytes(values) => byte_windows.push(&values[..]),
            }
        }
        if self.input_format.is_uint8 { self.run_graph(&byte_windows) } else { self.run_graph(&float_windows) }
    }

    fn run_graph<T: PrimitiveTensorElementType + Debug + Copy + 'static>(
        &mut self,
        batch: &[&[T]],
    ) -> Result<Vec<Tensor>> {
        let [channel_count, height, width] = self.window_shape;
        let shape = [batch.len(), channel_count, height, width];
        if let ([window], Device::Cpu) = (batch, self.device) {
            return split_output(&self.inner.run(ort::inputs![TensorRef::from_array_view((shape, *window))?])?, 1);
        }
        // The CUDA provider rebuilds the cuDNN plan of every convolution whenever the input shape changes, so a
        // smaller batch is padded with the buffer's previous contents. An error drops the buffer, so that the retry
        // can be smaller.
        let can_reuse = |size| size == batch.len() || (size > batch.len() && self.device == Device::Cuda);
        let (mut input, padded_size) = match self.input_buffer.take() {
            Some((tensor, size)) if can_reuse(size) => (tensor, size),
            _ => (DynTensor::new(&self.create_host_allocator()?, T::into_tensor_element_type(), shape)?, batch.len()),
        };
        let slots = input.try_extract_tensor_mut()?.1.chunks_mut(channel_count * height * width);
        slots.zip(batch).for_each(|(slot, window)| slot.copy_from_slice(window));
        // `run` copies and waits on this session's own stream. An I/O binding copies its input synchronously, and
        // `synchronize_outputs` waits for the whole device, including the other sessions.
        let mut outputs = split_output(&self.inner.run(ort::inputs![&input])?, padded_size)?;
        outputs.truncate(batch.len());
        self.input_buffer = Some((input, padded_size));
        Ok(outputs)
    }

    /// Host memory is pinned for CUDA, so that the GPU transfers a batch while another session computes.
    fn create_host_allocator(&self) -> Result<Allocator> {
        if self.device != Device::Cuda {
            return Ok(Allocator::default());
        }
        let memory_info =
            MemoryInfo::new(AllocationDevice::CUDA_PINNED, 0, AllocatorType::Device, MemoryType::CPUInput)?;
        Ok(Allocator::new(&self.inner, memory_info)?)
    }
}

/// Splits the first of `outputs` along its batch dimension.
fn split_output(outputs: &SessionOutputs, batch_size: usize) -> Result<Vec<Tensor>> {
    let output =
        outputs.values().next().ok_or_else(|| ErrorKind::Internal.with_message("the graph returned no output"))?;
    let (batch_shape, values) = output.try_extract_tensor::<f32>()?;
    if batch_shape.first() != Some(&(batch_size as i64)) || values.is_empty() {
        fail!(Unusable, "the graph's output shape is {batch_shape} for a batch of size {batch_size}");
    }
    let shape: Vec<usize> = [1].into_iter().chain(batch_shape[1..].iter().map(|&size| size as usize)).collect();
    let window_outputs = values.chunks(values.len() / batch_size);
    Ok(window_outputs.map(|values| Tensor { shape: shape.clone(), values: values.to_vec() }).collect())
}
