//! An editable ONNX graph.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use onnx_ir::{AttributeProto, AttributeType, Message, ModelProto, NodeProto, TensorProto};

/// The values of ONNX's `TensorProto.DataType`.
#[derive(Clone, Copy)]
pub enum DataType {
    F32 = 1,
    U8 = 2,
    I8 = 3,
    I32 = 6,
    I64 = 7,
    F16 = 10,
}

#[derive(Clone)]
pub struct Graph {
    /// The model without its nodes and initializers.
    model: ModelProto,
    pub nodes: Vec<NodeProto>,
    constants: HashMap<String, TensorProto>,
}

pub fn build_node(operator: &str, inputs: &[&str], output: &str) -> NodeProto {
    let (input, output) = (inputs.iter().map(|&name| name.to_owned()).collect(), vec![output.to_owned()]);
    NodeProto { op_type: operator.to_owned(), input, output, ..NodeProto::default() }
}

pub fn with_int_attribute(mut node: NodeProto, name: &str, value: i64) -> NodeProto {
    node.attribute.push(AttributeProto {
        name: name.to_owned(),
        type_: AttributeType::INT.into(),
        i: value,
        ..Default::default()
    });
    node
}

pub fn build_cast_node(input: &str, data_type: DataType, output: &str) -> NodeProto {
    with_int_attribute(build_node("Cast", &[input], output), "to", data_type as i64)
}

/// Rewrites a `Resize` of the two spatial axes to list all four. Next to an int8 convolution, ONNX Runtime 1.27
/// permutes the sizes of a `Resize` as if they always had four entries.
fn expand_resize_axes(mut resize: NodeProto) -> Vec<NodeProto> {
    let is_partial = resize.attribute.iter().any(|attribute| attribute.name == "axes" && attribute.ints == [2, 3]);
    if resize.op_type != "Resize" || !is_partial || resize.input.len() != 4 {
        return vec![resize];
    }
    let [leading, sizes] = ["leading", "sizes"].map(|suffix| format!("{}.{suffix}", resize.output[0]));
    let shape = with_int_attribute(build_node("Shape", &[&resize.input[0]], &leading), "end", 2);
    let concat = with_int_attribute(build_node("Concat", &[&leading, &resize.input[3]], &sizes), "axis", 0);
    resize.attribute.retain(|attribute| attribute.name != "axes");
    resize.input[3] = sizes;
    vec![shape, concat, resize]
}

impl Graph {
    /// Parses an ONNX model, and folds each batch norm into the preceding convolution.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut model = ModelProto::parse_from_bytes(bytes)?;
        let graph = model.graph.mut_or_insert_default();
        ensure!(graph.input.len() == 1 && graph.output.len() == 1, "the graph must have one input and one output");
        graph.value_info.clear();
        let constants = graph.initializer.drain(..).map(|tensor| (tensor.name.clone(), tensor)).collect();
        let mut graph = Self { nodes: graph.node.drain(..).flat_map(expand_resize_axes).collect(), constants, model };
        while let Some(conv_index) = graph.nodes.iter().position(|node| {
            graph.is_constant_conv(node) && graph.find_sole_consumer(node, "BatchNormalization").is_some()
        }) {
            graph.fold_batch_norm(conv_index)?;
        }
        Ok(graph)
    }

    pub fn input_name(&self) -> String {
        self.model.graph.input[0].name.clone()
    }

    pub fn output_name(&self) -> String {
        self.model.graph.output[0].name.clone()
    }

    /// Makes the fp32 tensor `name` the graph's output.
    pub fn set_output(&mut self, name: &str) {
        let output = &mut self.model.graph.mut_or_insert_default().output[0];
        output.name = name.to_owned();
        output.type_.mut_or_insert_default().mut_tensor_type().shape.clear();
    }

    /// Changes the input from floats in 0..=1 to bytes in 0..=255.
    pub fn convert_input_to_u8(&mut self) {
        let (float_input_name, input) = (self.input_name(), &mut self.model.graph.mut_or_insert_default().input[0]);
        input.name = "bytes".to_owned();
        input.type_.mut_or_insert_default().mut_tensor_type().elem_type = DataType::U8 as i32;
        let max_value = self.add_float_constant("white", &[], &[255.0]);
        self.nodes.splice(
            ..0,
            [
                build_cast_node("bytes", DataType::F32, "bytes.f32"),
                build_node("Div", &["bytes.f32", &max_value], &float_input_name),
            ],
        );
    }

    pub fn import_domain(&mut self, domain: &str) {
        let opset = self.model.opset_import.push_mut(Default::default());
        (opset.domain, opset.version) = (domain.to_owned(), 1);
    }

    /// Returns whether `node` is a convolution with constant weights and biases.
    pub fn is_constant_conv(&self, node: &NodeProto) -> bool {
        node.op_type == "Conv" && node.input[1..].iter().all(|name| self.constants.contains_key(name))
    }

    /// Returns the index of the only consumer of `producer`'s output, if there is exactly one and it is an `operator`.
    pub fn find_sole_consumer(&self, producer: &NodeProto, operator: &str) -> Option<usize> {
        let mut consumers = self.nodes.iter().enumerate().filter(|(_, node)| node.input.contains(&producer.output[0]));
        let (index, consumer) = consumers.next()?;
        (consumer.op_type == operator && consumers.next().is_none() && producer.output[0] != self.output_name())
            .then_some(index)
    }

    /// Returns the weight shape, the weights and the biases of `conv`.
    pub fn read_conv_parameters(&self, conv: &NodeProto) -> Result<(Vec<i64>, Vec<f32>, Vec<f32>)> {
        let (weights, shape) = (self.read_float_constant(&conv.input[1])?, self.constants[&conv.input[1]].dims.clone());
        let biases =
            conv.input.get(2).map_or(Ok(vec![0.0; shape[0] as usize]), |name| self.read_float_constant(name))?;
        Ok((shape, weights, biases))
    }

    fn read_float_constant(&self, name: &str) -> Result<Vec<f32>> {
        let tensor = self.constants.get(name).filter(|tensor| tensor.data_type == DataType::F32 as i32);
        let tensor = tensor.with_context(|| format!("tensor {name} is not an fp32 constant"))?;
        Ok(tensor
            .raw_data
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(f32::from_le_bytes)
            .chain(tensor.float_data.iter().copied())
            .collect())
    }

    /// Adds an initializer, and returns its `name`.
    pub fn add_constant(
        &mut self,
        name: &str,
        data_type: DataType,
        shape: &[i64],
        bytes: impl IntoIterator<Item = u8>,
    ) -> String {
        let (dims, raw_data) = (shape.to_vec(), Vec::from_iter(bytes).into());
        let tensor =
            TensorProto { name: name.to_owned(), data_type: data_type as i32, dims, raw_data, ..Default::default() };
        self.constants.insert(name.to_owned(), tensor);
        name.to_owned()
    }

    pub fn add_float_constant(&mut self, name: &str, shape: &[i64], values: &[f32]) -> String {
        self.add_constant(name, DataType::F32, shape, values.iter().flat_map(|value| value.to_le_bytes()))
    }

    fn fold_batch_norm(&mut self, conv_index: usize) -> Result<()> {
        let norm_index = self
            .find_sole_consumer(&self.nodes[conv_index], "BatchNormalization")
            .context("the convolution is not followed by a batch norm")?;
        let norm = self.nodes.remove(norm_index);
        let [gain, shift, mean, variance] = [1, 2, 3, 4].map(|input| self.read_float_constant(&norm.input[input]));
        let (gain, shift, mean, variance) = (gain?, shift?, mean?, variance?);
        let epsilon =
            norm.attribute.iter().find(|attribute| attribute.name == "epsilon").map_or(1e-5, |attribute| attribute.f);
        let (shape, mut weights, mut biases) = self.read_conv_parameters(&self.nodes[conv_index])?;
        let channel_size = weights.len() / biases.len();
        for (channel, (weights, bias)) in weights.chunks_mut(channel_size).zip(&mut biases).enumerate() {
            let factor = gain[channel] / (variance[channel] + epsilon).sqrt();
            weights.iter_mut().for_each(|weight| *weight *= factor);
            *bias = (*bias - mean[channel]) * factor + shift[channel];
        }
        let name = &norm.output[0];
        let folded_names = [
            self.add_float_constant(&format!("{name}.w"), &shape, &weights),
            self.add_float_constant(&format!("{name}.b"), &shape[..1], &biases),
        ];
        self.nodes[conv_index].input.splice(1.., folded_names);
        self.nodes[conv_index].output = norm.output;
        Ok(())
    }

    pub fn into_bytes(mut self) -> Result<Vec<u8>> {
        let referenced_names: HashSet<&String> = self.nodes.iter().flat_map(|node| &node.input).collect();
        let graph = self.model.graph.mut_or_insert_default();
        graph.initializer =
            self.constants.into_values().filter(|tensor| referenced_names.contains(&tensor.name)).collect();
        graph.initializer.sort_by(|a, b| a.name.cmp(&b.name));
        graph.node = self.nodes;
        Ok(self.model.write_to_bytes()?)
    }
}
