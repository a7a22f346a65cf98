//! Makes municipalities disjoint, so that no area is counted in two of them.

use std::convert::Infallible;

use super::boundaries::Boundaries;
use crate::error::{Result, fail, format_list};
use crate::geo::Area;

/// An intersection below this fraction of the smaller unit is a rounding or digitising error, and is ignored.
const MIN_OVERLAP_FRACTION: f64 = 1e-3;
/// A unit that keeps less than this fraction of its area is a duplicate or a parent of other units.
const MIN_REMAINING_FRACTION: f64 = 0.05;

impl Boundaries {
    /// Assigns each overlap to the smaller unit or, between equal ones, to the first. Returns the codes of the units
    /// that overlapped. Other units keep their exact geometry, which is the key of their sums in the cell store.
    pub(super) fn assign_overlaps(&mut self) -> Result<Vec<String>> {
        let units = self.municipalities();
        let unit_km2: Vec<f64> = units.iter().map(|unit| unit.area.km2()).collect();
        let pairs = self.find_overlapping_pairs(&unit_km2);
        let mut remainders = Vec::new();
        for unit_pairs in pairs.chunk_by(|left, right| left[0] == right[0]) {
            let (index, smaller_units) = (unit_pairs[0][0], unit_pairs.iter().map(|pair| &units[pair[1]]));
            let assigned_area = Area::union_cascaded(smaller_units.clone().map(|unit| unit.area.clone()));
            let remainder = units[index].area.difference(&assigned_area);
            if remainder.km2() < MIN_REMAINING_FRACTION * unit_km2[index] {
                fail!(
                    Unusable,
                    "the unit {} is covered by other units ({}), so its people would be counted twice; remove it, or \
                     make it their district",
                    units[index].code,
                    format_list(smaller_units.map(|unit| &unit.code))
                );
            }
            remainders.push((index, remainder));
        }
        let mut codes: Vec<String> = pairs.iter().flatten().map(|&index| units[index].code.clone()).collect();
        codes.sort_unstable();
        codes.dedup();
        if !remainders.is_empty() {
            self.replace_areas(remainders);
        }
        Ok(codes)
    }

    /// Returns the indexes of the larger and of the smaller unit of each pair that overlaps, in ascending order.
    fn find_overlapping_pairs(&self, unit_km2: &[f64]) -> Vec<[usize; 2]> {
        let units = self.municipalities();
        let vertex_counts: Vec<usize> = units.iter().map(|unit| unit.area.count_vertices()).collect();
        let mut pairs = Vec::new();
        for (index, unit) in units.iter().enumerate() {
            // Each pair is tested from the unit with more vertices, which is bisected once for all of its pairs.
            let neighbours = self.find_municipalities_in_box(unit.area.bounds()).into_iter();
            let mut neighbour_bounds: Vec<_> = neighbours
                .filter(|&other| (vertex_counts[other], other) < (vertex_counts[index], index))
                .filter_map(|other| Some((other, units[other].area.bounds().intersection(&unit.area.bounds())?)))
                .collect();
            let Ok(()) = unit.area.visit_clipped::<_, Infallible>(&mut neighbour_bounds, &mut |area, &other| {
                let is_larger = (unit_km2[index], index) > (unit_km2[other], other);
                let pair @ [_, smaller] = if is_larger { [index, other] } else { [other, index] };
                let overlap_km2 = area.intersection(&units[other].area).map_or(0.0, |overlap| overlap.km2());
                pairs.extend((overlap_km2 > MIN_OVERLAP_FRACTION * unit_km2[smaller]).then_some(pair));
                Ok(())
            });
        }
        pairs.sort_unstable();
        pairs
    }
}
