//! Muon for the kernels of the hidden layers, and AdamW for the other parameters.

use burn::grad_clipping::GradientClipping;
use burn::module::ParamGroup;
use burn::optim::decay::WeightDecayConfig;
use burn::optim::{AdamWConfig, AdjustLrFn, LearningRate, ModuleOptimizer, Muon, MuonConfig, MuonState, Optimizer};
use burn::prelude::*;

pub fn build_optimiser(weight_decay: f32) -> ModuleOptimizer {
    let muon_config = MuonConfig::new()
        .with_adjust_lr_fn(AdjustLrFn::MatchRmsAdamW)
        .with_weight_decay(Some(WeightDecayConfig::new(weight_decay)));
    let adam = AdamWConfig::new().with_beta_2(0.99).with_epsilon(1e-8).with_weight_decay(0.0).init();
    // Clipping prevents one crop of a city centre from outweighing many steps of rural crops.
    adam.with_grad_clipping(GradientClipping::Norm(1.0)).with_group(
        ParamGroup::from_predicate("conv.weight"),
        KernelMuon(muon_config.build()),
        Some(GradientClipping::Norm(1.0)),
    )
}

/// Burn's Muon accepts only matrices, so this flattens a kernel to one row for each output channel.
#[derive(Clone)]
struct KernelMuon(Muon);

impl Optimizer for KernelMuon {
    type State<const D: usize> = MuonState<2>;

    fn step<const D: usize>(
        &self,
        learning_rate: LearningRate,
        kernel: Tensor<D>,
        gradient: Tensor<D>,
        state: Option<MuonState<2>>,
    ) -> (Tensor<D>, Option<MuonState<2>>) {
        let shape = kernel.dims();
        let (matrix, state) =
            self.0.step::<2>(learning_rate, kernel.flatten(1, D - 1), gradient.flatten(1, D - 1), state);
        (matrix.reshape(shape), state)
    }

    fn to_device<const D: usize>(state: MuonState<2>, device: &Device) -> MuonState<2> {
        Muon::to_device(state, device)
    }
}
