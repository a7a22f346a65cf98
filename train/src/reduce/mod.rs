//! Builds graphs in reduced precision: int8 for a CPU, and fp16 for a GPU. Only a graph that passes the accuracy gate
//! is added to the bundle.

mod accuracy_gate;
mod bias_correction;
mod fp16;
mod graph;
mod int8;
mod rewrite;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use skycensus::cli::SourceFlags;
use skycensus::geo::{BlockId, Grid};
use skycensus::imagery::{Channel, ModelInput, Scene, Sources, ValueKind};
use skycensus::model::{Bundle, Device, Manifest, Precision, ReducedGraph, Runner, Runtime};
use skycensus::write_file_atomically;

use self::bias_correction::CalibrationSet;
use self::fp16::Fp16Scheme;
use self::graph::Graph;
use self::int8::Int8Scheme;
use self::rewrite::rewrite_graph;
use crate::evaluate::Scorer;
use crate::export;
use crate::labels::{self, LabelledArea, Split};

/// Limits on the imagery that int8 tensor ranges are measured on.
const MAX_CALIBRATION_PIXELS: usize = 4_000_000;
const MAX_CALIBRATION_WINDOWS: usize = 1000;

#[derive(clap::Args)]
pub struct Args {
    /// Labels for the accuracy gate, in the format of `skycensus validate`. If they have a `split`, the gate uses `val`
    #[arg(long = "truth", value_name = "FILE")]
    labels_path: PathBuf,
    #[command(flatten)]
    sources: SourceFlags,
}

/// The imagery and labels of one scene.
pub struct ReductionScene {
    pub sources: Sources,
    /// The areas whose imagery calibrates the int8 ranges.
    pub calibration_areas: Vec<LabelledArea>,
    /// The areas that the accuracy gate evaluates.
    pub validation_areas: Vec<LabelledArea>,
}

pub fn run_command(args: Args) -> Result<()> {
    let inputs = args.sources.open_inputs()?;
    ensure!(
        inputs.model_path.is_dir(),
        "--model {} is not a directory; pass a bundle's directory",
        inputs.model_path.display()
    );
    let areas = labels::read_labels_with_boundaries(&args.labels_path, &inputs.census.boundaries, Default::default())?;
    // A model with 10 km cells is evaluated on 10 km squares (6-digit mesh codes), and any other on 1 km cells.
    let grid = Bundle::open_directory(&inputs.model_path)?.manifest.grid;
    let areas = labels::coarsen_mesh_cells(areas, if grid.pixel_m * grid.cell_pixels as f64 > 5000.0 { 6 } else { 8 })?;
    let [calibration_areas, validation_areas] = [Split::Train, Split::Val].map(|split| {
        areas.iter().filter(|area| area.split.is_none_or(|area_split| area_split == split)).cloned().collect()
    });
    let scene = ReductionScene { sources: inputs.sources, calibration_areas, validation_areas };
    add_reduced_graphs(&inputs.model_path, &[scene], Device::Auto)
}

/// Tries to add an int8 graph to the bundle, and also an fp16 graph if `device` resolves to a GPU. Each graph is
/// evaluated on the device that will run it.
pub fn add_reduced_graphs(bundle_directory: &Path, scenes: &[ReductionScene], device: Device) -> Result<()> {
    let runtime = Runtime::load(device, Some(NonZeroUsize::MIN))?;
    let Bundle { mut manifest, graph, .. } = Bundle::open_directory(bundle_directory)?;
    let side = Grid::new(manifest.grid)?.window_pixels();
    let (window_shape, source) = ([manifest.input.channels.len(), side, side], Graph::from_bytes(&graph)?);
    let has_gpu = Runner::new(&runtime, &graph, window_shape)?.device() == Device::Cuda;
    let base_manifest = Manifest { reduced: Vec::new(), ..manifest.clone() };
    let evaluate_graph = |graph: &[u8], device| {
        let evaluate_scene = |scene: &ReductionScene| {
            let bundle = Bundle { manifest: base_manifest.clone(), graph: graph.to_vec().into(), directory: None };
            Scorer::with_device(device, bundle, scene.sources.clone())?.compare_areas(&scene.validation_areas)
        };
        scenes.iter().map(evaluate_scene).collect::<Result<Vec<_>>>()
    };
    let baseline = evaluate_graph(&graph, Device::Cpu)?;

    for device in [Device::Cpu].into_iter().chain(has_gpu.then_some(Device::Cuda)) {
        let precision = Precision::select_reduced(device);
        let file_name = precision.graph_file_name();
        manifest.reduced.retain(|reduced| reduced.precision != precision);
        let candidates = match precision {
            Precision::Int8 => {
                let runtime = &Runtime::load(device, Some(NonZeroUsize::MIN))?;
                let (outputs, windows) = (&manifest.outputs, &read_calibration_windows(&manifest, scenes)?);
                build_int8_candidates(&source, &CalibrationSet { runtime, outputs, window_shape, windows })?
            }
            _ => vec![convert_to_fp16(&source, &manifest.input)?],
        };
        for candidate in candidates {
            let bytes = candidate.into_bytes()?;
            let changes = accuracy_gate::compute_metric_changes(&baseline, &evaluate_graph(&bytes, device)?);
            if let Some(reason) = accuracy_gate::find_rejection_reason(&changes) {
                tracing::info!("a candidate {file_name} was not kept: {reason}");
                continue;
            }
            let path = bundle_directory.join(file_name);
            write_file_atomically(&path, &bytes).with_context(|| format!("cannot write {}", path.display()))?;
            tracing::info!("{file_name} passed the accuracy gate");
            manifest.reduced.push(ReducedGraph { precision, changes });
            break;
        }
    }
    export::save_manifest(bundle_directory, &manifest)
}

/// Returns bias-corrected int8 graphs, in order of increasing outlier clipping.
fn build_int8_candidates(source: &Graph, calibration_set: &CalibrationSet) -> Result<Vec<Graph>> {
    let scheme = Int8Scheme::from_calibration_set(source, calibration_set)?;
    let (expected_totals, _) = calibration_set.compute_totals(source)?;
    let build_candidate = |range_quantile| {
        let mut graph = rewrite_graph(source, &mut scheme.with_range_quantile(range_quantile))?;
        graph.import_domain(int8::CONTRIB_DOMAIN);
        calibration_set.correct_bias(graph, &expected_totals)
    };
    [0.99, 0.9, 0.7].map(build_candidate).into_iter().collect()
}

fn convert_to_fp16(source: &Graph, input: &ModelInput) -> Result<Graph> {
    let mut graph = rewrite_graph(source, &mut Fp16Scheme)?;
    if input.channels.iter().all(|channel| matches!(channel, Channel::Band { .. }))
        && input.layers.iter().all(|layer| layer.values != ValueKind::Radiance)
    {
        graph.convert_input_to_u8();
    }
    Ok(graph)
}

/// Reads an evenly spaced sample of the windows of each scene's `calibration_areas`.
fn read_calibration_windows(manifest: &Manifest, scenes: &[ReductionScene]) -> Result<Vec<Vec<f32>>> {
    let (grid, mut windows) = (Grid::new(manifest.grid)?, Vec::new());
    let max_window_count = (MAX_CALIBRATION_PIXELS / grid.window_pixels().pow(2)).min(MAX_CALIBRATION_WINDOWS);
    let windows_per_scene = (max_window_count / scenes.len()).max(8);
    for ReductionScene { sources, calibration_areas, .. } in scenes {
        let scene = Scene::new(&manifest.input, sources)?;
        let mut blocks: Vec<BlockId> = calibration_areas
            .iter()
            .filter_map(|unit| Some(grid.split_into_blocks(&unit.area).first()?.block))
            .collect();
        blocks.sort();
        blocks.dedup();
        for &block in blocks.iter().step_by(blocks.len().div_ceil(windows_per_scene).max(1)) {
            windows.extend(scene.read_window(&grid.get_block_window(block))?.map(|frame| frame.channels));
        }
    }
    ensure!(!windows.is_empty(), "cannot calibrate int8: no labelled area of the `train` split has imagery");
    Ok(windows)
}

#[cfg(test)]
mod tests {
    use burn::module::{Param, RunningState};
    use burn::nn::conv::{Conv2d, Conv2dConfig};
    use burn::nn::{BatchNorm, BatchNormConfig, PaddingConfig2d};
    use burn::prelude::{Module, Tensor};
    use burn::tensor::activation::relu;
    use burn::tensor::module::max_pool2d;
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};
    use skycensus::imagery::LayerSpec;
    use skycensus::model::{Output, Quantity, Transform};

    use super::*;

    const WINDOW_SHAPE: [usize; 3] = [3, 16, 16];

    #[derive(Module, Debug)]
    struct TestNetwork {
        stem: Conv2d,
        norm: BatchNorm,
        branch: Conv2d,
    }

    /// Returns a graph that contains every rewritten operator, and input windows for it.
    fn build_test_graph() -> (Vec<u8>, Vec<Vec<f32>>) {
        let device = burn::tensor::Device::flex();
        let build_conv =
            |channels| Conv2dConfig::new(channels, [3, 3]).with_padding(PaddingConfig2d::Same).init(&device);
        let build_ramp = |start: f32| {
            Tensor::<1>::from_data([0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7].map(|offset| start + offset), &device)
        };
        let mut norm = BatchNormConfig::new(8).init(&device);
        (norm.gamma, norm.beta) = (Param::from_tensor(build_ramp(1.0)), Param::from_tensor(build_ramp(-0.2)));
        (norm.running_mean, norm.running_var) =
            (RunningState::new(build_ramp(-0.4)), RunningState::new(build_ramp(0.2)));
        let forward = |network: &TestNetwork, x: Tensor<4>| {
            let x = relu(network.norm.forward(network.stem.forward(x - 0.5)));
            let x = max_pool2d(x, burn::tensor::ops::MaxPoolOptions::new([2, 2]));
            relu(network.branch.forward(x.clone()) + x) * 2.0
        };
        let mut rng = StdRng::seed_from_u64(1);
        let windows: Vec<Vec<f32>> = (0..20).map(|_| (0..768).map(|_| rng.random()).collect()).collect();
        let network = TestNetwork { stem: build_conv([3, 8]), norm, branch: build_conv([8, 8]) };
        (export::export_verified_graph(&network, forward, WINDOW_SHAPE, &windows[0]).unwrap(), windows)
    }

    /// Computes the RMS error of `reduced`, relative to the RMS of the outputs of `original`.
    fn compute_relative_error(original: &[u8], reduced: Graph, window: &[f32]) -> f32 {
        let runtime = Runtime::load(Device::Cpu, Some(NonZeroUsize::MIN)).unwrap();
        let run_graph =
            |graph: &[u8]| Runner::new(&runtime, graph, WINDOW_SHAPE).unwrap().run_window(window).unwrap().values;
        let (expected, actual) = (run_graph(original), run_graph(&reduced.into_bytes().unwrap()));
        let squared_error: f32 =
            expected.iter().zip(&actual).map(|(expected, actual)| (expected - actual).powi(2)).sum();
        (squared_error / expected.iter().map(|value| value * value).sum::<f32>()).sqrt()
    }

    #[test]
    fn reduced_graphs_approximate_fp32_graph() {
        let (original, windows) = build_test_graph();
        let source = Graph::from_bytes(&original).unwrap();
        assert!(
            compute_relative_error(&original, source.clone(), &windows[0]) < 1e-5,
            "folding batch norms must preserve the output"
        );

        let runtime = &Runtime::load(Device::Cpu, Some(NonZeroUsize::MIN)).unwrap();
        let outputs = &[Output { quantity: Quantity::Score, transform: Transform::Identity, scale: 1.0 }; 8];
        let calibration_set = CalibrationSet { runtime, outputs, window_shape: WINDOW_SHAPE, windows: &windows[1..] };
        let int8 = build_int8_candidates(&source, &calibration_set).unwrap().swap_remove(0);
        let [before, after] =
            [&source, &int8].map(|graph| calibration_set.compute_totals(graph).unwrap().0.iter().sum::<f64>());
        assert!((after / before - 1.0).abs() < 1e-5);
        let operators: Vec<&str> = int8.nodes.iter().map(|node| &*node.op_type).collect();
        assert_eq!(
            operators,
            [
                "Sub",
                "QuantizeLinear",
                "QLinearConv",
                "MaxPool",
                "QLinearConv",
                "QLinearAdd",
                "DequantizeLinear",
                "Mul",
                "Mul",
                "Add"
            ]
        );
        assert!((1e-4..0.03).contains(&compute_relative_error(&original, int8, &windows[0])));

        let layer =
            LayerSpec { name: "day".into(), bands: Vec::new(), values: ValueKind::Picture, coarsest_pixel_m: 1.0 };
        let fp16 = convert_to_fp16(&source, &ModelInput { layers: vec![layer], channels: Vec::new() }).unwrap();
        assert_eq!(fp16.input_name(), "bytes");
        assert!((1e-5..0.005).contains(&compute_relative_error(&original, fp16, &windows[0])));
    }
}
