//! Exports a module as a bundle, after verifying that ONNX Runtime reproduces Burn's output.

use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use burn::prelude::*;
use burn_onnx::export::{AxisSpec, ExportError, InputSpec, OnnxExporter};
use serde::Deserialize;
use skycensus::geo::{Grid, GridSpec};
use skycensus::imagery::ModelInput;
use skycensus::model::{
    self, GRAPH_FILE, MANIFEST_FILE, Manifest, Output, Runner, Runtime, TrainingData, ValidatedRegion,
};
use skycensus::write_file_atomically;

use crate::run::Run;
use crate::staging::StagedBundle;
pub use crate::staging::{RECIPE_FILE, WEIGHTS_FILE};

/// The maximum error of ONNX Runtime's output against Burn's: absolute for magnitudes up to 1, relative above.
const TOLERANCE: f32 = 1e-4;

/// The manifest fields that a recipe specifies in its `[model]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelCard {
    pub name: String,
    pub version: String,
    pub description: String,
    pub input: ModelInput,
    pub grid: GridSpec,
    #[serde(default)]
    pub validated_region: Vec<ValidatedRegion>,
    /// Used where the run has too few labels to calibrate the intervals.
    #[serde(default)]
    pub intervals: model::Intervals,
    #[serde(default)]
    pub training_data: Vec<TrainingData>,
    #[serde(default)]
    pub limits: Vec<String>,
}

impl ModelCard {
    /// Builds a manifest without metrics.
    pub fn build_manifest(&self, outputs: Vec<Output>, people_per_score: f64) -> Manifest {
        let Self { name, version, description, input, grid, validated_region, intervals, training_data, limits } =
            self.clone();
        Manifest {
            format: model::BUNDLE_FORMAT,
            name,
            version,
            description,
            input,
            grid,
            outputs,
            people_per_score,
            validated_region,
            intervals,
            false_change: None,
            reduced: Vec::new(),
            training_data,
            figures: Vec::new(),
            limits,
        }
    }
}

/// Calls [`stage_bundle`], and replaces the bundle in the run's output directory with the result.
pub fn write_bundle<M: Module, const D: usize>(
    run: &Run,
    module: &M,
    forward: impl Fn(&M, Tensor<4>) -> Tensor<D>,
    manifest: &Manifest,
    sample: &[f32],
) -> Result<()> {
    stage_bundle(run, module, forward, manifest, sample)?.commit_files()
}

/// Writes the ONNX graph of `forward`, the manifest, the weights and the recipe to a staging directory.
/// `sample` is one window of real input, on which the graph is verified first.
pub fn stage_bundle<M: Module, const D: usize>(
    run: &Run,
    module: &M,
    forward: impl Fn(&M, Tensor<4>) -> Tensor<D>,
    manifest: &Manifest,
    sample: &[f32],
) -> Result<StagedBundle> {
    // A GPU's rounding error may exceed `TOLERANCE`.
    let module = module.valid().to_device(&Device::flex());
    let side = Grid::new(manifest.grid)?.window_pixels();
    let graph = export_verified_graph(&module, forward, [manifest.input.channels.len(), side, side], sample)?;
    let bundle = StagedBundle::new(&run.output_directory)?;
    let write_files = || {
        fs::write(bundle.path().join(GRAPH_FILE), graph)?;
        fs::write(bundle.path().join(RECIPE_FILE), &run.recipe_text)?;
        anyhow::Ok(module.save_file(bundle.path().join(WEIGHTS_FILE))?)
    };
    write_files().with_context(|| format!("cannot write the bundle to {}", run.output_directory.display()))?;
    save_manifest(bundle.path(), manifest)?;
    Ok(bundle)
}

pub fn save_manifest(directory: &Path, manifest: &Manifest) -> Result<()> {
    let (path, json) = (directory.join(MANIFEST_FILE), serde_json::to_string_pretty(manifest)? + "\n");
    Manifest::parse(&json).context("the service would reject this bundle's manifest")?;
    write_file_atomically(&path, json.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
}

pub(crate) fn export_verified_graph<M: Module, const D: usize>(
    module: &M,
    forward: impl Fn(&M, Tensor<4>) -> Tensor<D>,
    window_shape: [usize; 3],
    sample: &[f32],
) -> Result<Vec<u8>> {
    let value_count = sample.len();
    ensure!(
        value_count == window_shape.iter().product::<usize>(),
        "the sample has {value_count} values, which is not one window of shape {window_shape:?}"
    );
    let input = Tensor::<1>::from_data(sample, &Device::flex()).reshape(window_shape).unsqueeze();
    // Exporting corrupts the running statistics that a module shares with its clones; `valid` makes a deep copy.
    let axes = [InputSpec::new([AxisSpec::dynamic("batch"), AxisSpec::Static, AxisSpec::Static, AxisSpec::Static])];
    let [batch_of_2, batch_of_3] = [2, 3].map(|batch_size| input.clone().repeat_dim(0, batch_size));
    let graph = match OnnxExporter::new().export_dynamic(&module.valid(), batch_of_2, batch_of_3, &axes, &forward) {
        Err(error @ ExportError::DynamicShapeLost { .. }) => {
            tracing::info!("exporting with a fixed batch size of 1: {error}");
            OnnxExporter::new().export(&module.valid(), input.clone(), &forward)
        }
        graph => graph,
    };
    let graph = graph.context("cannot export to ONNX")?;
    let runtime = Runtime::load(model::Device::Cpu, Some(NonZeroUsize::MIN))?;
    let onnx_output = Runner::new(&runtime, graph.as_bytes(), window_shape)?.run_window(sample)?;
    let burn_output = forward(module, input);
    ensure!(
        onnx_output.shape == burn_output.dims(),
        "the output shape is {:?} in ONNX Runtime, but {:?} in Burn",
        onnx_output.shape,
        burn_output.dims()
    );

    let mut max_error = 0.0f32;
    for (actual, expected) in onnx_output.values.into_iter().zip(burn_output.try_into_vec_as::<f32>()?) {
        let error = (actual - expected).abs() / expected.abs().max(1.0);
        if error.is_nan() || error > TOLERANCE {
            bail!("ONNX Runtime gives {actual} where Burn gives {expected} (tolerance {TOLERANCE}); export aborted");
        }
        max_error = max_error.max(error);
    }
    tracing::info!("ONNX Runtime agrees with Burn to {max_error:.1e}");
    Ok(graph.into_bytes())
}

#[cfg(test)]
mod tests {
    use burn::nn::conv::{Conv2d, Conv2dConfig};

    use super::*;

    /// Exports a forward pass whose output at batch size 1, which only Burn computes, is shifted by `offset`.
    fn export_with_offset(offset: f32) -> Result<Vec<u8>> {
        let conv = Conv2dConfig::new([1, 2], [3, 3]).init(&Device::flex());
        let forward =
            |conv: &Conv2d, x: Tensor<4>| conv.forward(x.clone()).tanh() + if x.dims()[0] == 1 { offset } else { 0.0 };
        export_verified_graph(&conv, forward, [1, 4, 4], &[0.5; 16])
    }

    #[test]
    fn export_rejects_graph_that_differs_from_burn() {
        assert!(export_with_offset(5e-5).is_ok());
        for offset in [2e-4, f32::NAN] {
            assert!(export_with_offset(offset).unwrap_err().to_string().contains("where Burn gives"));
        }
    }
}
