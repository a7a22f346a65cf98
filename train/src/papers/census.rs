//! Census counts on the 1 km mesh, with one dataset split per square.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rand::SeedableRng;
use rand::rngs::StdRng;
use skycensus::geo::{GridSpec, LonLatBox, MeshCell, MeshSquare};

use super::mesh;
use super::split::assign_stratified_splits;
use crate::labels::{self, LabelCounts, LabelledArea, Split};
use crate::run::Run;

/// An upper bound on a tile's area, which is largest on the equator.
const MAX_TILE_KM2: f64 = 1.3;
/// The minimum sample size under `--max-steps`, so that every stage still has input.
const MIN_SUBSAMPLE_SIZE: usize = 8;

pub struct MeshCensus {
    pub tiles: BTreeMap<MeshCell, LabelCounts>,
    pub splits: BTreeMap<MeshSquare, Split>,
    pub bounds: LonLatBox,
}

impl MeshCensus {
    /// Reads one census from each of `paths`, and checks that the mesh of the model's `grid` covers it.
    pub fn read_files(paths: &[PathBuf], grid: &GridSpec, square_side: i32, seed: u64) -> Result<Vec<Self>> {
        let labels_by_year = paths.iter().map(|path| labels::read_labels(path)).collect::<Result<Vec<_>, _>>()?;
        let censuses = Self::from_labels(&labels_by_year, square_side, seed)
            .with_context(|| format!("invalid labels in {paths:?}"))?;
        censuses.iter().try_for_each(|census| mesh::check_latitude_range(grid, &census.bounds))?;
        Ok(censuses)
    }

    /// Builds one census per year. Each area's counts are added to the tile that contains its centre.
    ///
    /// A square of `square_side` tiles has the same split in all years: it changes so little between them that
    /// training on one year would leak into the evaluation of another.
    pub fn from_labels(labels_by_year: &[Vec<LabelledArea>], square_side: i32, seed: u64) -> Result<Vec<Self>> {
        let all_splits = assign_square_splits(labels_by_year.iter().flatten(), square_side, seed)?;
        let build_census = |units: &Vec<LabelledArea>| {
            let mut tiles = BTreeMap::<MeshCell, LabelCounts>::new();
            for unit in units {
                let km2 = unit.area.km2();
                ensure!(
                    km2 < MAX_TILE_KM2,
                    "unit {:?} covers {km2:.1} km², which is larger than a 1 km tile",
                    unit.code
                );
                let tile = MeshCell::from_box_centre(&unit.area.bounds());
                tiles.entry(tile).and_modify(|sum| *sum = *sum + unit.counts).or_insert(unit.counts);
            }
            let bounds = tiles.keys().map(|tile| tile.bounds()).reduce(LonLatBox::union_with);
            let squares = tiles.keys().map(|tile| tile.to_square(square_side));
            let splits = squares.map(|square| (square, all_splits[&square])).collect();
            Ok(Self { tiles, splits, bounds: bounds.context("a labels file has no units")? })
        };
        labels_by_year.iter().map(build_census).collect()
    }

    pub fn list_squares(&self, split: Split) -> Vec<MeshSquare> {
        self.splits.iter().filter(|(_, square_split)| **square_split == split).map(|(square, _)| *square).collect()
    }

    /// Sums the counts of the labelled tiles in `square`, or returns `None` if it has none.
    pub fn sum_counts(&self, square: MeshSquare) -> Option<LabelCounts> {
        square.iter_cells().filter_map(|tile| self.tiles.get(&tile).copied()).reduce(|sum, counts| sum + counts)
    }

    /// Aggregates the counts of `split` into areas of `area_side` tiles. An area's district is its square in `splits`.
    pub fn to_labelled_areas(&self, split: Split, area_side: i32) -> Vec<LabelledArea> {
        let build_area = |district: MeshSquare, square: MeshSquare| {
            Some(LabelledArea {
                code: square.to_string(),
                district: district.to_string(),
                area: square.bounds().into(),
                counts: self.sum_counts(square)?,
                split: Some(split),
                is_mesh: false,
            })
        };
        let subdivide_district = |district: MeshSquare| {
            let squares: BTreeSet<_> = district.iter_cells().map(|tile| tile.to_square(area_side)).collect();
            squares.into_iter().filter_map(move |square| build_area(district, square))
        };
        self.list_squares(split).into_iter().flat_map(subdivide_district).collect()
    }
}

/// Uses the `split` of `units`, or a stratified split if none of them has one.
fn assign_square_splits<'a>(
    units: impl Iterator<Item = &'a LabelledArea>,
    square_side: i32,
    seed: u64,
) -> Result<BTreeMap<MeshSquare, Split>> {
    let mut squares = BTreeMap::new();
    for unit in units {
        let square = MeshCell::from_box_centre(&unit.area.bounds()).to_square(square_side);
        let (population, split) = squares.entry(square).or_insert((0.0, unit.split));
        ensure!(*split == unit.split, "unit {:?} is not in the same split as the rest of its square", unit.code);
        *population += unit.counts.population;
    }
    let (populations, label_splits): (Vec<_>, Vec<_>) = squares.values().copied().unzip();
    let splits = if label_splits.iter().all(Option::is_none) {
        assign_stratified_splits(&populations, &mut StdRng::seed_from_u64(seed))
    } else {
        let splits = label_splits.into_iter().collect::<Option<_>>();
        splits.context("only some units have a `split`; give every unit a `split`, or none")?
    };
    Ok(squares.into_keys().zip(splits).collect())
}

/// Returns an evenly spaced sample of `items` under `--max-steps`, and all `items` otherwise.
pub fn subsample_items<T>(run: &Run, items: Vec<T>) -> Vec<T> {
    let stride = items.len().div_ceil(run.limit_count(items.len()).max(MIN_SUBSAMPLE_SIZE));
    items.into_iter().step_by(stride.max(1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_unit(column: i32, side: i32, split: Option<Split>) -> LabelledArea {
        let area = MeshCell { row: 4280, column: 25_500 + column }.to_square(side).bounds().into();
        let counts = LabelCounts { population: f64::from(column), ..LabelCounts::default() };
        LabelledArea { code: column.to_string(), district: String::new(), area, counts, split, is_mesh: false }
    }

    fn build_row(columns: std::ops::Range<i32>, split: Option<Split>) -> Vec<LabelledArea> {
        columns.map(|column| build_unit(column, 1, split)).collect()
    }

    #[test]
    fn square_has_same_split_in_every_year() {
        let censuses = MeshCensus::from_labels(&[build_row(0..300, None), build_row(130..300, None)], 10, 1).unwrap();
        assert_eq!(censuses[1].splits.len(), 17);
        assert!(censuses[1].splits.iter().all(|(square, split)| censuses[0].splits[square] == *split));
    }

    #[test]
    fn splits_are_assigned_only_if_labels_have_none() {
        let count_squares = |split| {
            let census = MeshCensus::from_labels(&[build_row(0..200, split)], 10, 1).unwrap().remove(0);
            let first_square = MeshCell { row: 4280, column: 25_500 }.to_square(10);
            assert_eq!(census.sum_counts(first_square).unwrap().population, 45.0);
            [Split::Train, Split::Val, Split::Test].map(|split| census.list_squares(split).len())
        };
        assert_eq!(count_squares(Some(Split::Val)), [0, 20, 0]);
        assert_eq!(count_squares(None), [16, 2, 2]);
    }

    #[test]
    fn labels_inconsistent_with_squares_are_rejected() {
        let training_unit = build_unit(0, 1, Some(Split::Train));
        for (invalid_unit, expected_message) in [
            (build_unit(1, 1, Some(Split::Test)), "same split"),
            (build_unit(10, 1, None), "or none"),
            (build_unit(10, 2, training_unit.split), "larger"),
        ] {
            let error = MeshCensus::from_labels(&[vec![training_unit.clone(), invalid_unit]], 10, 1).err().unwrap();
            assert!(error.to_string().contains(expected_message), "{error}");
        }
    }
}
