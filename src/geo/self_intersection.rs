//! Rejects geometries with too many edge crossings to repair, such as a polygon with unordered vertices.
//!
//! The crossing count, and with it a repair's time and memory, can be quadratic in the edge count. It is estimated from
//! a sample of edges.

use geo::{Line, LineString};

use crate::error::{Result, fail};

const MAX_CROSSINGS: usize = 500_000;
const MIN_SAMPLE_STRIDE: usize = 16;
const TARGET_SAMPLE_SIZE: usize = 512;
/// Fewer crossings than this in a sample are treated as noise.
const MIN_SAMPLE_CROSSINGS: usize = 8;

/// Accumulates the estimated edge crossings of all the geometries in one input.
#[derive(Default)]
pub struct SelfIntersectionCounter {
    crossing_count: usize,
}

impl SelfIntersectionCounter {
    /// Adds the crossings of `rings`, which are the input of one overlay. Fails above `MAX_CROSSINGS` in total.
    pub fn add_rings<'a>(&mut self, rings: impl Iterator<Item = &'a LineString> + Clone) -> Result<()> {
        self.crossing_count += Self::estimate_crossing_count(rings);
        if self.crossing_count > MAX_CROSSINGS {
            fail!(
                TooLarge,
                "the polygon edges cross about {} times, over the limit of {MAX_CROSSINGS}; check that each ring's \
                 points are in order, and dissolve overlapping polygons",
                self.crossing_count
            );
        }
        Ok(())
    }

    pub fn crossing_count(&self) -> usize {
        self.crossing_count
    }

    fn estimate_crossing_count<'a>(rings: impl Iterator<Item = &'a LineString> + Clone) -> usize {
        let edge_count: usize = rings.clone().map(|ring| ring.0.len()).sum();
        if edge_count < MIN_SAMPLE_STRIDE * MIN_SAMPLE_CROSSINGS {
            return 0;
        }
        // A prime stride avoids sampling the same side of each of many similar polygons.
        let is_prime = |stride: &usize| (2..=stride.isqrt()).all(|factor| !stride.is_multiple_of(factor));
        let stride = (MIN_SAMPLE_STRIDE.max(edge_count / TARGET_SAMPLE_SIZE)..).find(is_prime).unwrap_or(edge_count);
        let sample: Vec<Line> = rings.flat_map(LineString::lines).step_by(stride).collect();
        let count_crossings = |(index, edge)| {
            sample[..index]
                .iter()
                .filter(|other| separates_endpoints(edge, other) && separates_endpoints(other, edge))
                .count()
        };
        let sample_crossings: usize = sample.iter().enumerate().map(count_crossings).sum();
        if sample_crossings < MIN_SAMPLE_CROSSINGS { 0 } else { sample_crossings * stride * stride }
    }
}

/// Whether the endpoints of `other` lie on opposite sides of the line through `edge`.
fn separates_endpoints(edge: &Line, other: &Line) -> bool {
    let [start_side, end_side] = [other.start, other.end]
        .map(|point| edge.dx() * (point.y - edge.start.y) - edge.dy() * (point.x - edge.start.x));
    start_side * end_side < 0.0
}
