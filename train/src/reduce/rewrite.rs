//! Converts a graph's convolutions, and the `Add` and `MaxPool` nodes between them, to a reduced-precision type.
//!
//! All other nodes stay in fp32: the input preprocessing before them, and the output layers after them.

use std::collections::HashSet;

use anyhow::Result;
use onnx_ir::NodeProto;

use super::graph::Graph;

/// Returns the name of the reduced-precision counterpart of the fp32 tensor `name`.
pub fn to_reduced_name(name: &str) -> String {
    format!("{name}.narrow")
}

/// A reduced-precision type. Each method appends nodes to `graph`.
pub trait PrecisionScheme {
    /// Computes the reduced counterpart of the fp32 tensor `name`.
    fn add_downcast(&mut self, graph: &mut Graph, name: &str) -> Result<()>;
    /// Computes the fp32 tensor `name` from its reduced counterpart.
    fn add_upcast(&mut self, graph: &mut Graph, name: &str) -> Result<()>;
    /// Computes the `Conv`, `Add` or `MaxPool` of `node` in reduced precision, followed by a ReLU if `fuse_relu`.
    fn add_operator(&mut self, graph: &mut Graph, node: NodeProto, fuse_relu: bool) -> Result<()>;
}

pub fn rewrite_graph(source: &Graph, scheme: &mut impl PrecisionScheme) -> Result<Graph> {
    let mut graph = source.clone();
    graph.nodes.clear();
    // The tensors that exist in reduced precision, and the subset that does not yet exist in fp32.
    let (mut reduced_tensors, mut pending_upcasts) = (HashSet::new(), HashSet::new());
    let mut fused_relu_indices = HashSet::new();
    for (index, node) in source.nodes.iter().enumerate() {
        if fused_relu_indices.contains(&index) {
            continue;
        }
        let is_between_convs =
            matches!(&*node.op_type, "Add" | "MaxPool") && node.input.iter().all(|name| reduced_tensors.contains(name));
        if !is_between_convs && !source.is_constant_conv(node) {
            for name in node.input.iter().filter(|&name| pending_upcasts.remove(name)) {
                scheme.add_upcast(&mut graph, name)?;
            }
            graph.nodes.push(node.clone());
            continue;
        }
        if reduced_tensors.insert(node.input[0].clone()) {
            scheme.add_downcast(&mut graph, &node.input[0])?;
        }
        let relu_index = source.find_sole_consumer(node, "Relu").filter(|_| node.op_type != "MaxPool");
        let output = relu_index.map_or(&node.output, |relu_index| &source.nodes[relu_index].output).clone();
        fused_relu_indices.extend(relu_index);
        reduced_tensors.insert(output[0].clone());
        pending_upcasts.insert(output[0].clone());
        scheme.add_operator(&mut graph, NodeProto { output, ..node.clone() }, relu_index.is_some())?;
    }
    if pending_upcasts.contains(&source.output_name()) {
        scheme.add_upcast(&mut graph, &source.output_name())?;
    }
    Ok(graph)
}
