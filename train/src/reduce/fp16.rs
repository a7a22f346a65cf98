//! Half-precision floats, for a GPU's tensor cores.

use anyhow::Result;
use half::f16;
use onnx_ir::NodeProto;

use super::graph::{DataType, Graph, build_cast_node, build_node};
use super::rewrite::{PrecisionScheme, to_reduced_name};

pub struct Fp16Scheme;

impl PrecisionScheme for Fp16Scheme {
    fn add_downcast(&mut self, graph: &mut Graph, name: &str) -> Result<()> {
        graph.nodes.push(build_cast_node(name, DataType::F16, &to_reduced_name(name)));
        Ok(())
    }

    fn add_upcast(&mut self, graph: &mut Graph, name: &str) -> Result<()> {
        graph.nodes.push(build_cast_node(&to_reduced_name(name), DataType::F32, name));
        Ok(())
    }

    fn add_operator(&mut self, graph: &mut Graph, node: NodeProto, fuse_relu: bool) -> Result<()> {
        let output = to_reduced_name(&node.output[0]);
        let mut input: Vec<_> = node.input.iter().map(|name| to_reduced_name(name)).collect();
        if node.op_type == "Conv" {
            let (shape, weights, biases) = graph.read_conv_parameters(&node)?;
            let mut add_parameter = |suffix: &str, shape: &[i64], values: Vec<f32>| {
                let bytes = values.into_iter().flat_map(|value| f16::from_f32(value).to_le_bytes());
                graph.add_constant(&format!("{output}.{suffix}"), DataType::F16, shape, bytes)
            };
            input.splice(1.., [add_parameter("w", &shape, weights), add_parameter("b", &shape[..1], biases)]);
        }
        let pre_activation = if fuse_relu { format!("{output}.signed") } else { output.clone() };
        graph.nodes.push(NodeProto { input, output: vec![pre_activation.clone()], ..node });
        graph.nodes.extend(fuse_relu.then(|| build_node("Relu", &[&pre_activation], &output)));
        Ok(())
    }
}
