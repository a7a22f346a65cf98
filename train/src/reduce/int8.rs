//! 8-bit quantisation, for a CPU: unsigned activations, and signed weights with a per-channel scale.

use std::collections::HashMap;

use anyhow::{Context, Result};
use onnx_ir::NodeProto;
use skycensus::model::Runner;

use super::bias_correction::CalibrationSet;
use super::graph::{DataType, Graph, build_node, with_int_attribute};
use super::rewrite::{PrecisionScheme, to_reduced_name};

/// Weights use 7 bits: without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights would overflow.
const MAX_QUANTISED_WEIGHT: f32 = 63.0;
/// The operator domain of `QLinearAdd`, which is an ONNX Runtime extension.
pub const CONTRIB_DOMAIN: &str = "com.microsoft";

#[derive(Clone)]
pub struct Int8Scheme {
    /// For each tensor, its `[min, max]` on each calibration window.
    ranges: HashMap<String, Vec<[f32; 2]>>,
    /// The quantile of `ranges` that is representable. Clipping outliers gives the other values a finer scale.
    range_quantile: f32,
    /// The scale and zero point of each quantised tensor.
    quantisation_params: HashMap<String, (f32, u8)>,
}

impl Int8Scheme {
    /// Measures the range of every tensor of `source` that could be quantised.
    pub fn from_calibration_set(source: &Graph, calibration_set: &CalibrationSet) -> Result<Self> {
        let &CalibrationSet { runtime, window_shape, windows, .. } = calibration_set;
        let producers = source.nodes.iter().filter(|node| matches!(&*node.op_type, "Conv" | "Relu" | "Add"));
        let conv_inputs = source.nodes.iter().filter(|node| source.is_constant_conv(node)).map(|node| &node.input[0]);
        let mut tensor_names: Vec<&String> = producers.map(|node| &node.output[0]).chain(conv_inputs).collect();
        tensor_names.sort();
        tensor_names.dedup();

        let (mut probe_graph, mut extremum_names) = (source.clone(), Vec::new());
        let row_shape =
            probe_graph.add_constant("row", DataType::I64, &[2], [1_i64, -1].into_iter().flat_map(i64::to_le_bytes));
        for name in &tensor_names {
            let flattened_name = format!("{name}.flat");
            probe_graph.nodes.push(build_node("Reshape", &[name, &row_shape], &flattened_name));
            for reduction in ["ReduceMin", "ReduceMax"] {
                let extremum_name = format!("{name}.{reduction}");
                probe_graph.nodes.push(build_node(reduction, &[&flattened_name], &extremum_name));
                extremum_names.push(extremum_name);
            }
        }
        let extremum_names: Vec<&str> = extremum_names.iter().map(String::as_str).collect();
        probe_graph.nodes.push(with_int_attribute(build_node("Concat", &extremum_names, "extremes"), "axis", 1));
        probe_graph.set_output("extremes");

        let runner = Runner::new(runtime, &probe_graph.into_bytes()?, window_shape)?;
        let mut ranges = HashMap::<String, Vec<[f32; 2]>>::new();
        for window in windows {
            for (&name, &range) in tensor_names.iter().zip(runner.run_window(&window[..])?.values.as_chunks().0) {
                ranges.entry(name.clone()).or_default().push(range);
            }
        }
        Ok(Self { ranges, range_quantile: 1.0, quantisation_params: HashMap::new() })
    }

    pub fn with_range_quantile(&self, range_quantile: f32) -> Self {
        Self { range_quantile, ..self.clone() }
    }

    /// Adds the scale and zero point of the tensor `name` to `graph`. Returns the names of the quantised tensor, its
    /// scale and its zero point; and the value of the scale.
    fn add_operands(&mut self, graph: &mut Graph, name: &str) -> Result<([String; 3], f32)> {
        if !self.quantisation_params.contains_key(name) {
            let ranges = self.ranges.get(name).with_context(|| format!("tensor {name} has no calibrated range"))?;
            let [negative_limit, positive_limit] = [(0, -1.0), (1, 1.0)].map(|(bound_index, sign): (usize, f32)| {
                let mut magnitudes: Vec<f32> =
                    ranges.iter().map(|range| (range[bound_index] * sign).max(0.0)).collect();
                magnitudes.sort_by(f32::total_cmp);
                magnitudes[((magnitudes.len() - 1) as f32 * self.range_quantile).round() as usize]
            });
            let scale = (negative_limit + positive_limit).max(1e-6) / 255.0;
            self.quantisation_params.insert(name.to_owned(), (scale, (negative_limit / scale).round() as u8));
        }
        let (scale, zero_point) = self.quantisation_params[name];
        let scale_name = graph.add_float_constant(&format!("{name}.scale"), &[], &[scale]);
        let zero_point_name = graph.add_constant(&format!("{name}.zero"), DataType::U8, &[], [zero_point]);
        Ok(([to_reduced_name(name), scale_name, zero_point_name], scale))
    }
}

impl PrecisionScheme for Int8Scheme {
    fn add_downcast(&mut self, graph: &mut Graph, name: &str) -> Result<()> {
        let ([quantised, scale, zero_point], _) = self.add_operands(graph, name)?;
        graph.nodes.push(build_node("QuantizeLinear", &[name, &scale, &zero_point], &quantised));
        Ok(())
    }

    fn add_upcast(&mut self, graph: &mut Graph, name: &str) -> Result<()> {
        let ([quantised, scale, zero_point], _) = self.add_operands(graph, name)?;
        graph.nodes.push(build_node("DequantizeLinear", &[&quantised, &scale, &zero_point], name));
        Ok(())
    }

    /// A fused ReLU needs no node: its output's zero point is 0, so negative values saturate to 0.
    fn add_operator(&mut self, graph: &mut Graph, node: NodeProto, _: bool) -> Result<()> {
        let (name, (input_operands, input_scale)) = (&node.output[0], self.add_operands(graph, &node.input[0])?);
        let output = vec![to_reduced_name(name)];
        if node.op_type == "MaxPool" {
            self.quantisation_params.insert(name.clone(), self.quantisation_params[&node.input[0]]);
            graph.nodes.push(NodeProto { input: input_operands[..1].to_vec(), output, ..node });
            return Ok(());
        }
        let ([_, output_operands @ ..], _) = self.add_operands(graph, name)?;
        if node.op_type == "Add" {
            let input = [&input_operands[..], &self.add_operands(graph, &node.input[1])?.0, &output_operands].concat();
            let (op_type, domain) = ("QLinearAdd".to_owned(), CONTRIB_DOMAIN.to_owned());
            graph.nodes.push(NodeProto { op_type, domain, input, output, ..node });
            return Ok(());
        }
        let (shape, weights, biases) = graph.read_conv_parameters(&node)?;
        let iter_channels = || weights.chunks(weights.len() / biases.len());
        // A channel whose weights are near 0 still needs a scale at which its bias fits in 32 bits.
        let compute_scale = |(weights, bias): (&[f32], &f32)| {
            let max_magnitude = weights.iter().map(|weight| weight.abs()).fold(1e-9, f32::max);
            (max_magnitude / MAX_QUANTISED_WEIGHT).max(bias.abs() / input_scale / 1e9)
        };
        let scales: Vec<f32> = iter_channels().zip(&biases).map(compute_scale).collect();
        let weight_bytes = iter_channels().zip(&scales).flat_map(|(weights, &scale)| quantise_weights(weights, scale));
        let bias_bytes = std::iter::zip(&biases, &scales)
            .flat_map(|(bias, scale)| ((bias / (scale * input_scale)).round() as i32).to_le_bytes());
        let weight_operands = [
            graph.add_constant(&format!("{name}.w8"), DataType::I8, &shape, weight_bytes),
            graph.add_float_constant(&format!("{name}.w8.scale"), &shape[..1], &scales),
            graph.add_constant(&format!("{name}.w8.zero"), DataType::I8, &shape[..1], vec![0; scales.len()]),
        ];
        let bias_operand = graph.add_constant(&format!("{name}.b32"), DataType::I32, &shape[..1], bias_bytes);
        let input = [&input_operands[..], &weight_operands, &output_operands, &[bias_operand]].concat();
        graph.nodes.push(NodeProto { op_type: "QLinearConv".to_owned(), input, output, ..node });
        Ok(())
    }
}

/// Quantises with error diffusion: each weight's rounding error is added to the next weight. Adjacent weights have
/// correlated inputs, so their errors cancel, whereas independent rounding would shift the channel's mean.
fn quantise_weights(weights: &[f32], scale: f32) -> impl Iterator<Item = u8> {
    weights.iter().scan(0.0, move |rounding_error: &mut f32, weight| {
        let exact = weight / scale + *rounding_error;
        let quantised = exact.round().clamp(-MAX_QUANTISED_WEIGHT, MAX_QUANTISED_WEIGHT);
        *rounding_error = exact - quantised;
        Some((quantised as i8).cast_unsigned())
    })
}
