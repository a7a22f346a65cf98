//! Selects the Burn back end for training.

use anyhow::Result;
use burn::tensor::Device;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DeviceChoice {
    /// Burn's own CPU back end
    #[default]
    Cpu,
    /// The first NVIDIA GPU, through LibTorch
    Cuda,
    /// The CPU, through LibTorch
    LibtorchCpu,
}

/// Returns whether `device` is a GPU.
#[cfg(feature = "cuda")]
#[expect(deprecated)]
pub fn is_gpu(device: &Device) -> bool {
    device.clone().without_autodiff() == Device::libtorch_cuda(0)
}

#[cfg(not(feature = "cuda"))]
pub fn is_gpu(_: &Device) -> bool {
    false
}

impl DeviceChoice {
    /// Opens the device. An unavailable device is an error: there is no fallback to the CPU.
    pub fn open_device(self) -> Result<Device> {
        match self {
            Self::Cpu => Ok(Device::flex()),
            Self::Cuda | Self::LibtorchCpu => self.open_libtorch(),
        }
    }

    #[cfg(feature = "cuda")]
    #[expect(
        deprecated,
        reason = "Burn's own CUDA back end downloads LLVM to build, and compiles kernels at each start"
    )]
    fn open_libtorch(self) -> Result<Device> {
        // LibTorch reports a missing driver or GPU only by panicking when the first tensor is created.
        std::panic::catch_unwind(|| {
            let device = if self == Self::Cuda { Device::libtorch_cuda(0) } else { Device::libtorch() };
            burn::Tensor::<1>::ones([1], &device).into_scalar::<f32>();
            device
        })
        .map_err(|_| {
            anyhow::anyhow!("LibTorch cannot open the --device (see the panic message above); try --device cpu")
        })
    }

    #[cfg(not(feature = "cuda"))]
    fn open_libtorch(self) -> Result<Device> {
        anyhow::bail!("this build trains with --device cpu only; build it with `--features cuda` (docs/training.md)")
    }
}
