//! Groups the census into district totals for training, and finer counts for evaluation.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::Deserialize;
use skycensus::geo::{Grid, MeshCell, MeshSquare};

use crate::labels::{LabelledArea, Split};
use crate::metrics::MIN_COVERAGE;
use crate::papers::census::{MeshCensus, subsample_items};
use crate::run::Run;

/// The side of the squares that are assigned to dataset splits.
pub const SQUARE_SIDE_TILES: i32 = 10;
const SPLITS: [Split; 3] = [Split::Train, Split::Val, Split::Test];

/// The areas that step 2 uses as districts for population.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DistrictKind {
    Squares,
    /// Clipped to the training squares, so that no total includes held-out population.
    Municipalities,
}

/// The only census data that step 2 receives.
#[derive(Clone, Debug, PartialEq)]
pub struct District {
    pub total: f64,
    pub tiles: Vec<MeshCell>,
}

pub struct Municipality {
    pub district: String,
    pub jobs: f64,
    pub split: Split,
    /// The tiles of which this municipality covers more than any other.
    pub tiles: Vec<MeshCell>,
}

/// A tile and its census population.
pub type TilePopulation = (MeshCell, f64);

pub struct Dataset {
    squares: Vec<(MeshSquare, Split, Vec<TilePopulation>)>,
    /// Only the municipalities that have a job count.
    municipalities: Vec<Municipality>,
    /// Each tile's index into the `municipality_labels` of [`Self::new`].
    municipality_indices: BTreeMap<MeshCell, usize>,
}

impl Dataset {
    /// `grid` must have one block per tile.
    pub fn new(run: &Run, census: &MeshCensus, municipality_labels: &[LabelledArea], grid: &Grid) -> Result<Self> {
        let mut pieces: Vec<_> = municipality_labels
            .iter()
            .enumerate()
            .filter(|(_, unit)| unit.area.bounds().intersection(&census.bounds).is_some())
            .flat_map(|(index, unit)| {
                grid.split_into_blocks(&unit.area).into_iter().map(move |piece| (piece.km2(), piece.block, index))
            })
            .collect();
        // A tile's largest piece is inserted last, and so overwrites the others.
        pieces.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut municipality_indices = BTreeMap::new();
        municipality_indices.extend(pieces.into_iter().map(|(_, block, index)| (MeshCell::from(block), index)));

        let mut municipalities = Vec::new();
        for (index, tiles) in group_by_key(municipality_indices.iter().map(|(&tile, &index)| (index, tile))) {
            let unit = &municipality_labels[index];
            if let Some(jobs) = unit.counts.jobs {
                let split =
                    unit.split.with_context(|| format!("municipality {} has `jobs`, but no `split`", unit.code))?;
                municipalities.push((split, Municipality { district: unit.district.clone(), jobs, split, tiles }));
            }
        }
        let municipalities =
            group_by_key(municipalities).into_values().flat_map(|group| subsample_items(run, group)).collect();

        let list_populations = |square: MeshSquare| {
            square.iter_cells().filter_map(|tile| Some((tile, census.tiles.get(&tile)?.population))).collect()
        };
        let squares = SPLITS.into_iter().flat_map(|split| {
            let squares = subsample_items(run, census.list_squares(split));
            squares.into_iter().map(move |square| (square, split, list_populations(square)))
        });
        Ok(Self { squares: squares.collect(), municipalities, municipality_indices })
    }

    pub fn collect_tiles(&self) -> BTreeSet<MeshCell> {
        let census_tiles = self.squares.iter().flat_map(|(_, _, tiles)| tiles.iter().map(|(tile, _)| *tile));
        let municipality_tiles = self.municipalities.iter().flat_map(|municipality| &municipality.tiles);
        census_tiles.chain(municipality_tiles.copied()).collect()
    }

    /// Removes the tiles without imagery, and each municipality whose coverage then falls below [`MIN_COVERAGE`],
    /// because its job count would describe a different area.
    pub fn retain_tiles(&mut self, has_imagery: impl Fn(&MeshCell) -> bool) {
        self.squares.iter_mut().for_each(|(_, _, tiles)| tiles.retain(|(tile, _)| has_imagery(tile)));
        self.squares.retain(|(_, _, tiles)| !tiles.is_empty());
        self.municipalities.retain_mut(|municipality| {
            let original_count = municipality.tiles.len() as f64;
            municipality.tiles.retain(&has_imagery);
            municipality.tiles.len() as f64 >= MIN_COVERAGE * original_count
        });
    }

    pub fn iter_squares(&self, split: Split) -> impl Iterator<Item = (MeshSquare, &[TilePopulation])> {
        let entries = self.squares.iter().filter(move |(_, square_split, _)| *square_split == split);
        entries.map(|(square, _, tiles)| (*square, &tiles[..]))
    }

    pub fn iter_municipalities(&self, split: Split) -> impl Iterator<Item = &Municipality> {
        self.municipalities.iter().filter(move |municipality| municipality.split == split)
    }

    /// Returns one list per municipality, omitting the `tiles` that belong to none.
    pub fn group_by_municipality<'a>(
        &self,
        tiles: impl IntoIterator<Item = &'a TilePopulation>,
    ) -> Vec<Vec<TilePopulation>> {
        let entries = tiles.into_iter().filter_map(|&entry| Some((*self.municipality_indices.get(&entry.0)?, entry)));
        group_by_key(entries).into_values().collect()
    }

    pub fn build_population_districts(&self, kind: DistrictKind) -> Vec<District> {
        let squares = self.iter_squares(Split::Train).map(|(_, tiles)| tiles);
        let groups = match kind {
            DistrictKind::Squares => squares.map(<[_]>::to_vec).collect(),
            DistrictKind::Municipalities => self.group_by_municipality(squares.flatten()),
        };
        let to_district = |group: Vec<TilePopulation>| District {
            total: sum_population(&group),
            tiles: group.into_iter().map(|(tile, _)| tile).collect(),
        };
        groups.into_iter().map(to_district).collect()
    }

    pub fn build_job_districts(&self) -> Vec<District> {
        self.iter_municipalities(Split::Train)
            .map(|municipality| District { total: municipality.jobs, tiles: municipality.tiles.clone() })
            .collect()
    }
}

pub fn sum_population<T>(units: &[(T, f64)]) -> f64 {
    units.iter().map(|(_, population)| population).sum()
}

pub fn group_by_key<K: Ord, V>(pairs: impl IntoIterator<Item = (K, V)>) -> BTreeMap<K, Vec<V>> {
    let mut groups = BTreeMap::<K, Vec<V>>::new();
    for (key, value) in pairs {
        groups.entry(key).or_default().push(value);
    }
    groups
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use skycensus::geo::LonLatBox;

    use super::*;
    use crate::labels::LabelCounts;
    use crate::papers::mesh;

    fn build_tile(column: i32) -> MeshCell {
        MeshCell { row: 4280, column: 25_500 + column }
    }

    /// Builds a row of 20 tiles with population 1, of which the eastern 10 are held out, and two municipalities whose
    /// border is 6.7 tiles from the western edge.
    fn build_dataset() -> Dataset {
        let build_unit = |bounds: LonLatBox, split| LabelledArea {
            code: String::new(),
            district: String::new(),
            area: bounds.into(),
            counts: LabelCounts { population: 1.0, jobs: Some(50.0), ages: None },
            split: Some(split),
            is_mesh: false,
        };
        let units = (0..20).map(|column| {
            build_unit(build_tile(column).bounds(), if column < 10 { Split::Train } else { Split::Test })
        });
        let census = MeshCensus::from_labels(&[units.collect()], SQUARE_SIDE_TILES, 1).unwrap().remove(0);
        let border = census.bounds.west + 6.7 / 80.0;
        let municipalities = [LonLatBox { east: border, ..census.bounds }, LonLatBox { west: border, ..census.bounds }]
            .map(|bounds| build_unit(bounds, Split::Train));
        let run = Run {
            data_directory: "".into(),
            output_directory: "".into(),
            device: Device::flex(),
            max_steps: None,
            recipe_text: String::new(),
        };
        Dataset::new(&run, &census, &municipalities, &Grid::new(mesh::build_test_grid(1)).unwrap()).unwrap()
    }

    #[test]
    fn population_districts_exclude_held_out_tiles() {
        let build_district = |columns: std::ops::Range<i32>| District {
            total: columns.len() as f64,
            tiles: columns.map(build_tile).collect(),
        };
        let dataset = build_dataset();
        assert_eq!(dataset.build_population_districts(DistrictKind::Municipalities), [0..7, 7..10].map(build_district));
        assert_eq!(dataset.build_population_districts(DistrictKind::Squares), [build_district(0..10)]);
    }

    #[test]
    fn job_districts_exclude_partly_covered_municipality() {
        let mut dataset = build_dataset();
        dataset.retain_tiles(|tile| *tile != build_tile(15));
        assert_eq!(dataset.build_job_districts(), [District { total: 50.0, tiles: (0..7).map(build_tile).collect() }]);
    }
}
