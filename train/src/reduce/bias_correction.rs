//! Corrects the small systematic bias that quantisation adds to a network's outputs, and that totals accumulate.

use anyhow::Result;
use skycensus::model::{Output, Quantity, Runner, Runtime, Transform};

use super::graph::{Graph, build_node};

/// The input windows on which tensor ranges and output bias are measured.
pub struct CalibrationSet<'a> {
    pub runtime: &'a Runtime,
    pub outputs: &'a [Output],
    pub window_shape: [usize; 3],
    pub windows: &'a [Vec<f32>],
}

impl CalibrationSet<'_> {
    /// Returns each output's count, summed over all windows, and the rank of the output tensor.
    pub fn compute_totals(&self, graph: &Graph) -> Result<(Vec<f64>, usize)> {
        let runner = Runner::new(self.runtime, &graph.clone().into_bytes()?, self.window_shape)?;
        let mut totals = vec![0.0; self.outputs.len()];
        for window in self.windows {
            let values = runner.run_window(&window[..])?.values;
            let planes = values.chunks(values.len() / self.outputs.len());
            for ((total, output), plane) in totals.iter_mut().zip(self.outputs).zip(planes) {
                *total += plane.iter().map(|&value| f64::from(output.decode_count(value))).sum::<f64>();
            }
        }
        Ok((totals, runner.output.len()))
    }

    /// Appends a gain and a shift for each output, so that the totals of `graph` equal `expected_totals`.
    pub fn correct_bias(&self, mut graph: Graph, expected_totals: &[f64]) -> Result<Graph> {
        let (actual_totals, output_rank) = self.compute_totals(&graph)?;
        let ratios = expected_totals.iter().zip(actual_totals).map(|(expected, actual)| (expected / actual) as f32);
        let compute_correction = |(output, ratio): (&Output, f32)| match output.transform {
            _ if !ratio.is_normal() || output.quantity == Quantity::Cloud => (1.0, 0.0),
            Transform::Identity => (ratio, 0.0),
            Transform::Exp => (1.0, ratio.ln()),
            Transform::Pow10 => (1.0, ratio.log10()),
        };
        let (gains, shifts): (Vec<f32>, Vec<f32>) = self.outputs.iter().zip(ratios).map(compute_correction).unzip();
        let shape: Vec<i64> = (1..output_rank).map(|axis| if axis == 1 { gains.len() as i64 } else { 1 }).collect();
        let gains = graph.add_float_constant("gains", &shape, &gains);
        let shifts = graph.add_float_constant("shifts", &shape, &shifts);
        graph.nodes.push(build_node("Mul", &[&graph.output_name(), &gains], "gained"));
        graph.nodes.push(build_node("Add", &["gained", &shifts], "levelled"));
        graph.set_output("levelled");
        Ok(graph)
    }
}
