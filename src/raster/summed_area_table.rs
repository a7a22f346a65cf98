//! A block of cells as a summed-area table, so that the exact sum inside a polygon costs one traversal of its edges.
//!
//! By Green's theorem, the sum inside a ring is the line integral along it of the row's cumulative sum from the west,
//! which the table gives in four lookups.

use geo::{Coord, LineString};

use super::cell_mask::CellMask;
use super::zonal_sums::{Subtotal, ZonalSums};
use crate::geo::{Area, Grid, LonLatBox};
use crate::model::PredictedCell;

/// Valid km², no-data km², score, jobs and three age groups; then the valid km² and the score inside each mask that
/// varies within the block.
const QUANTITY_COUNT: usize = 13;
type Quantities = [f64; QUANTITY_COUNT];

/// Which of a block's quantities may be served, and how its score converts to population.
#[derive(Debug, Clone)]
pub struct BlockMetadata {
    pub people_per_score: f64,
    /// The cells whose ages may be served, those whose jobs may, and those in the model's validated region.
    pub masks: [CellMask; 3],
}

pub struct CellBlock {
    bounds: LonLatBox,
    cells_per_side: usize,
    metadata: BlockMetadata,
    /// The indexes of the quantities that are non-zero in some cell. The table omits the others.
    stored_quantities: Vec<usize>,
    /// For each cell corner, in rows from the south-west, the sums of all cells south and west of it.
    table: Vec<f64>,
}

impl CellBlock {
    /// `cells` is in row-major order from the north.
    pub fn new(grid: &Grid, bounds: LonLatBox, cells: &[PredictedCell], metadata: BlockMetadata) -> Self {
        let cells_per_side = grid.cells_per_side();
        let compute_quantities = |index: usize, km2: f64| -> Quantities {
            let (cell, [age_mask, job_mask, _]) = (&cells[index], &metadata.masks);
            let valid_fraction = f64::from(cell.valid_fraction);
            let mask_count = |count: f32, is_served| if is_served { f64::from(count) * valid_fraction } else { 0.0 };
            let [age_0_14, age_15_64, age_65_plus] =
                cell.ages.map(|count| mask_count(count, age_mask.contains_cell(index)));
            let (score, jobs) = (mask_count(cell.score, true), mask_count(cell.jobs, job_mask.contains_cell(index)));
            let mut quantities = [0.0; QUANTITY_COUNT];
            let valid_km2 = km2 * valid_fraction;
            quantities[..7].copy_from_slice(&[
                valid_km2,
                km2 * (1.0 - valid_fraction),
                score,
                jobs,
                age_0_14,
                age_15_64,
                age_65_plus,
            ]);
            for (mask, pair) in metadata.masks.iter().zip(quantities[7..].as_chunks_mut().0) {
                if matches!(mask, CellMask::PerCell(flags) if flags[index]) {
                    *pair = [valid_km2, score];
                }
            }
            quantities
        };
        let mut is_nonzero = [false; QUANTITY_COUNT];
        for index in 0..cells.len() {
            is_nonzero.iter_mut().zip(compute_quantities(index, 1.0)).for_each(|(flag, value)| *flag |= value != 0.0);
        }
        let stored_quantities: Vec<usize> = (0..QUANTITY_COUNT).filter(|&quantity| is_nonzero[quantity]).collect();

        let row_length = (cells_per_side + 1) * stored_quantities.len();
        let mut table = Vec::with_capacity((cells_per_side + 1) * row_length);
        table.resize(row_length, 0.0);
        for row in (0..cells_per_side).rev() {
            let cell_km2 = Area::from(grid.get_cell_bounds(&bounds, row, 0)).km2();
            let mut row_sums = [0.0; QUANTITY_COUNT];
            table.resize(table.len() + stored_quantities.len(), 0.0);
            for quantities in
                (0..cells_per_side).map(|column| compute_quantities(row * cells_per_side + column, cell_km2))
            {
                for &quantity in &stored_quantities {
                    row_sums[quantity] += quantities[quantity];
                    table.push(table[table.len() - row_length] + row_sums[quantity]);
                }
            }
        }
        Self { bounds, cells_per_side, metadata, stored_quantities, table }
    }

    pub fn size_bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.table[..])
    }

    /// Sums the cells inside `rings`, each weighted by the fraction of it that is inside. `rings` must lie within the
    /// block. The result's `km2` is zero.
    pub fn sum_rings(&self, rings: &[LineString]) -> ZonalSums {
        let side = self.cells_per_side as f64;
        let (x_scale, y_scale) = (side / self.bounds.width(), side / self.bounds.height());
        let to_cell_coordinates = |point: Coord| Coord {
            x: ((point.x - self.bounds.west) * x_scale).clamp(0.0, side),
            y: ((point.y - self.bounds.south) * y_scale).clamp(0.0, side),
        };
        let mut integrals = [0.0; QUANTITY_COUNT];
        for edge in rings.iter().flat_map(LineString::lines).filter(|edge| edge.dy() != 0.0) {
            let (start, end) = (to_cell_coordinates(edge.start), to_cell_coordinates(edge.end));
            if start.x == end.x {
                self.add_cumulative_sums(end, 1.0, &mut integrals);
                self.add_cumulative_sums(start, -1.0, &mut integrals);
            } else {
                self.integrate_slanted_edge(start, end, &mut integrals);
            }
        }

        let mut quantities = [0.0; QUANTITY_COUNT];
        let block_totals = &self.table[self.table.len() - self.stored_quantities.len()..];
        for ((&quantity, integral), block_total) in self.stored_quantities.iter().zip(integrals).zip(block_totals) {
            // Differences of large table entries leave rounding noise where the true sum is zero.
            quantities[quantity] = if integral > block_total * 1e-14 { integral } else { 0.0 };
        }
        let [valid_km2, nodata_km2, score, jobs, age_0_14, age_15_64, age_65_plus, masked_quantities @ ..] = quantities;
        let BlockMetadata { people_per_score, masks } = &self.metadata;
        let population = score * people_per_score;
        let [with_ages, with_jobs, validated] = std::array::from_fn(|index| match masks[index] {
            CellMask::Uniform(true) => Subtotal { km2: valid_km2, population },
            _ => Subtotal {
                km2: masked_quantities[2 * index],
                population: masked_quantities[2 * index + 1] * people_per_score,
            },
        });
        let ages = [age_0_14, age_15_64, age_65_plus];
        ZonalSums { km2: 0.0, valid_km2, nodata_km2, score, population, ages, jobs, with_ages, with_jobs, validated }
    }

    /// Returns the index of the cell that contains `coordinate`, and the fractional offset within that cell.
    fn locate_cell(&self, coordinate: f64) -> (usize, f64) {
        let index = (coordinate as usize).min(self.cells_per_side - 1);
        (index, coordinate - index as f64)
    }

    /// Adds the table's values on a cell's southern and northern edges, interpolated at `x_offset` and weighted.
    fn add_weighted_corners(
        &self,
        (column, x_offset): (usize, f64),
        row: usize,
        [south_weight, north_weight]: [f64; 2],
        integrals: &mut Quantities,
    ) {
        let stride = self.stored_quantities.len();
        let get_corners = |row: usize| {
            self.table[(row * (self.cells_per_side + 1) + column) * stride..][..2 * stride].split_at(stride)
        };
        let ((south_west, south_east), (north_west, north_east)) = (get_corners(row), get_corners(row + 1));
        let interpolate = |west: f64, east: f64| west + (east - west) * x_offset;
        for (index, integral) in integrals[..stride].iter_mut().enumerate() {
            *integral += south_weight * interpolate(south_west[index], south_east[index])
                + north_weight * interpolate(north_west[index], north_east[index]);
        }
    }

    /// Adds `sign` times the sums south and west of `point`.
    fn add_cumulative_sums(&self, point: Coord, sign: f64, integrals: &mut Quantities) {
        let (row, y_offset) = self.locate_cell(point.y);
        self.add_weighted_corners(
            self.locate_cell(point.x),
            row,
            [sign * (1.0 - y_offset), sign * y_offset],
            integrals,
        );
    }

    /// Traverses an edge cell by cell. The integrand is linear within a cell, so the midpoint rule is exact.
    fn integrate_slanted_edge(&self, start: Coord, end: Coord, integrals: &mut Quantities) {
        let delta = end - start;
        // Returns the edge parameter of the first grid line that is crossed, and the step to each later one.
        let find_crossings = |origin: f64, delta: f64| {
            let distance = if delta > 0.0 { origin.floor() + 1.0 - origin } else { origin - (origin.ceil() - 1.0) };
            (distance / delta.abs(), 1.0 / delta.abs())
        };
        let (mut next_x, step_x) = find_crossings(start.x, delta.x);
        let (mut next_y, step_y) = find_crossings(start.y, delta.y);
        let mut segment_start = 0.0;
        while segment_start < 1.0 {
            let segment_end = next_x.min(next_y).min(1.0);
            let midpoint = start + delta * f64::midpoint(segment_start, segment_end);
            let height = delta.y * (segment_end - segment_start);
            let (row, _) = self.locate_cell(midpoint.y);
            self.add_weighted_corners(self.locate_cell(midpoint.x), row, [-height, height], integrals);
            if next_x <= segment_end {
                next_x += step_x;
            }
            if next_y <= segment_end {
                next_y += step_y;
            }
            segment_start = segment_end;
        }
    }
}
