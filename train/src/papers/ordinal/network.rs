//! The scoring function `f`: a ResNet-18 with one output, split into a trunk that step 2 freezes and a head.

use burn::module::{Module, Param};
use burn::nn::Linear;
use burn::tensor::activation::relu;
use burn::tensor::{Device, Tensor};

use super::loss::{CLASS_THRESHOLDS, MAX_SCORE};
use crate::papers::preprocessing::{ChannelStatistics, Normalisation};
use crate::papers::resnet::{ConvNorm, Depth, ResNet, Stage, global_average_pool, max_pool};

/// Adam changes a weight by about the learning rate per step, so unscaled scores would need thousands of steps to
/// reach the hundreds.
const SCORE_GAIN: f32 = 50.0;

/// A shared trunk, and one head per output.
#[derive(Module, Debug)]
pub struct Network {
    pub trunk: Trunk,
    pub tops: Vec<ScoreHead>,
}

impl Network {
    /// Returns an equivalent network for images of `side` pixels, in the form that is fastest in ONNX Runtime.
    pub fn to_exportable(&self, side: usize) -> Self {
        let Self { trunk, tops } = self.valid();
        Self {
            trunk,
            tops: tops.into_iter().map(|head| ScoreHead { stage: head.stage.into_exportable(side), ..head }).collect(),
        }
    }

    /// Returns `[tiles, outputs]`.
    pub fn forward(&self, images: Tensor<4>) -> Tensor<2> {
        let features = self.trunk.forward(images);
        Tensor::cat(self.tops.iter().map(|head| head.forward(features.clone())).collect(), 1)
    }
}

pub fn split_backbone(resnet: ResNet, device: &Device) -> (Trunk, ScoreHead) {
    let ResNet { conv1, layer1, layer2, layer3, layer4, .. } = resnet;
    let normalise = Normalisation::new(ChannelStatistics::IMAGENET, device);
    let weight = Param::from_tensor(Tensor::ones([Depth::Eighteen.feature_count(), 1], device));
    let trunk = Trunk { normalise, stem: conv1, stages: [layer1, layer2, layer3] };
    (trunk, ScoreHead { stage: layer4, head: Linear { weight, bias: None } })
}

/// The layers before the last stage. Only step 1 trains them.
#[derive(Module, Debug)]
pub struct Trunk {
    normalise: Normalisation,
    stem: ConvNorm,
    stages: [Stage; 3],
}

impl Trunk {
    pub fn forward(&self, images: Tensor<4>) -> Tensor<4> {
        let stem = max_pool(relu(self.stem.forward(self.normalise.forward(images))));
        self.stages.iter().fold(stem, |x, stage| stage.forward(x))
    }
}

/// The last stage and the linear output layer.
#[derive(Module, Debug)]
pub struct ScoreHead {
    stage: Stage,
    head: Linear,
}

impl ScoreHead {
    /// Returns `[tiles, 512]`: the input of the linear layer.
    pub fn compute_embeddings(&self, features: Tensor<4>) -> Tensor<2> {
        global_average_pool(self.stage.forward(features))
    }

    /// Returns `[tiles, 1]`: scores from 0 to [`MAX_SCORE`].
    pub fn forward(&self, features: Tensor<4>) -> Tensor<2> {
        let score = self.head.forward(self.compute_embeddings(features)) * SCORE_GAIN;
        // Equivalent to `clamp`, which the ONNX exporter does not support.
        relu(score.clone()) - relu(score - MAX_SCORE)
    }

    /// Initialises the linear layer so that an embedding whose sum is `mean_embedding_sum` scores midway between the
    /// class thresholds.
    ///
    /// The ordinal loss has no gradient for an urban tile that scores between the lower threshold and that midpoint,
    /// so scores that start near 0 never reach the urban class.
    pub fn with_centred_scores(mut self, mean_embedding_sum: f32) -> Self {
        let weight = CLASS_THRESHOLDS[0].midpoint(CLASS_THRESHOLDS[1]) / (SCORE_GAIN * mean_embedding_sum);
        self.head.weight = Param::from_tensor(self.head.weight.val().full_like(weight));
        self
    }

    /// Freezes the running statistics of the batch norms. Their weights remain trainable.
    pub fn with_fixed_statistics(self) -> Self {
        self.freeze().set_require_grad(true)
    }
}
