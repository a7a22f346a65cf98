//! Sums of large boxes at a cost proportional to their perimeter, not their area.
//!
//! A lattice with a step of about one block covers the scene. A box is split into a few tiles, whose sides are
//! power-of-two multiples of the step, and four strips between the tiles and its edges. The tiles' sums are cached.

use std::fmt::Debug;
use std::ops::Range;

use moka::sync::Cache;

use super::sums_by_id::SumsById;
use super::zonal_sums::ZonalSums;
use crate::error::Result;
use crate::geo::{Area, LonLatBox, compute_metres_per_degree};

/// A box that contains fewer lattice squares is faster to sum directly.
const MIN_SQUARE_COUNT: usize = 16;
/// An edge within this many steps of the next lattice line is extended to it, and the extra strip is subtracted. A box
/// that is the scene's rounded extent is then a single tile.
const SNAP_TOLERANCE: f64 = 0.02;
const TILE_CACHE_CAPACITY: u64 = 50_000;

/// A column range and a row range, in lattice steps.
type TileRanges = [Range<u32>; 2];

struct LatticeAxis {
    start: f64,
    end: f64,
    step_count: u32,
}

impl LatticeAxis {
    fn new(start: f64, end: f64, block_degrees: f64) -> Self {
        Self { start, end, step_count: (((end - start) / block_degrees) as u32).clamp(1, 1 << 24).next_power_of_two() }
    }

    fn to_degrees(&self, step: u32) -> f64 {
        if step == self.step_count {
            self.end
        } else {
            self.start + (self.end - self.start) * f64::from(step) / f64::from(self.step_count)
        }
    }

    fn find_steps_between(&self, min_degrees: f64, max_degrees: f64) -> Range<u32> {
        let to_step = |degrees: f64| (degrees - self.start) / (self.end - self.start) * f64::from(self.step_count);
        (to_step(min_degrees) - SNAP_TOLERANCE).ceil() as u32..(to_step(max_degrees) + SNAP_TOLERANCE) as u32
    }
}

/// Splits a range into the fewest aligned ranges whose lengths are powers of two.
fn split_into_powers_of_two(Range { mut start, end }: Range<u32>) -> impl Iterator<Item = Range<u32>> + Clone {
    std::iter::from_fn(move || {
        let range_start = start;
        start += 1 << range_start.trailing_zeros().min(end.checked_sub(range_start)?.checked_ilog2()?);
        Some(range_start..start)
    })
}

pub struct Pyramid {
    bounds: LonLatBox,
    axes: [LatticeAxis; 2],
    tile_cache: Cache<TileRanges, ZonalSums>,
}

/// A term of the sum of a large box.
enum BoxTerm {
    CachedTile(ZonalSums),
    UncachedTile(TileRanges, Area),
    AddedStrip(Area),
    SubtractedStrip(Area),
}

/// Areas, each with its terms if it is a large box.
pub struct SplitAreas<'a, Id> {
    pyramid: &'a Pyramid,
    areas: Vec<(Id, &'a Area, Vec<BoxTerm>)>,
}

/// An area's id, and the index of one of its terms. An area that is not split has index 0.
type PartId<Id> = (Id, usize);

impl<Id: Ord + Copy + Debug> SplitAreas<'_, Id> {
    /// Returns the geometries that must be summed from blocks.
    pub fn iter_parts(&self) -> impl Iterator<Item = (PartId<Id>, &Area)> {
        self.areas.iter().flat_map(|(id, area, terms)| {
            let term_parts = terms.iter().enumerate().filter_map(move |(index, term)| match term {
                BoxTerm::CachedTile(_) => None,
                BoxTerm::UncachedTile(_, part) | BoxTerm::AddedStrip(part) | BoxTerm::SubtractedStrip(part) => {
                    Some(((*id, index), part))
                }
            });
            terms.is_empty().then_some(((*id, 0), *area)).into_iter().chain(term_parts)
        })
    }

    /// Combines the sums of [`Self::iter_parts`] into the sums of the areas, and caches the new tiles.
    pub fn combine_sums(self, part_sums: &SumsById<PartId<Id>>) -> Result<SumsById<Id>> {
        let mut entries = Vec::with_capacity(self.areas.len());
        for (id, area, terms) in self.areas {
            if terms.is_empty() {
                entries.push((id, part_sums.get((id, 0))?));
                continue;
            }
            let mut total = ZonalSums::default();
            for (index, term) in terms.into_iter().enumerate() {
                total = match term {
                    BoxTerm::CachedTile(sums) => total + sums,
                    BoxTerm::UncachedTile(tile, _) => {
                        let sums = part_sums.get((id, index))?;
                        total + self.pyramid.tile_cache.get_with(tile, || sums)
                    }
                    BoxTerm::AddedStrip(_) => total + part_sums.get((id, index))?,
                    BoxTerm::SubtractedStrip(_) => total - part_sums.get((id, index))?,
                };
            }
            let outside_sums = ZonalSums::from_nodata((area.km2() - total.km2).max(0.0));
            entries.push((id, ZonalSums { km2: area.km2(), ..total + outside_sums }));
        }
        Ok(SumsById::new(entries))
    }
}

impl Pyramid {
    /// Everything outside `bounds` is no-data.
    pub fn new(bounds: LonLatBox, block_km2: f64) -> Self {
        let block_m = block_km2.sqrt() * 1000.0;
        let (longitude_m, latitude_m) = compute_metres_per_degree(bounds.centre().1);
        let axes = [
            LatticeAxis::new(bounds.west, bounds.east, block_m / longitude_m),
            LatticeAxis::new(bounds.south, bounds.north, block_m / latitude_m),
        ];
        Self { bounds, axes, tile_cache: Cache::new(TILE_CACHE_CAPACITY) }
    }

    pub fn split_areas<'a, Id: Copy>(&'a self, areas: &[(Id, &'a Area)]) -> SplitAreas<'a, Id> {
        SplitAreas { pyramid: self, areas: areas.iter().map(|&(id, area)| (id, area, self.split_box(area))).collect() }
    }

    /// Returns the terms of `area` if it is a large box, and no terms otherwise.
    fn split_box(&self, area: &Area) -> Vec<BoxTerm> {
        let Some(LonLatBox { west, south, east, north }) = area.bounds().intersection(&self.bounds) else {
            return Vec::new();
        };
        let [x_axis, y_axis] = &self.axes;
        let (columns, rows) = (x_axis.find_steps_between(west, east), y_axis.find_steps_between(south, north));
        if columns.len() * rows.len() < MIN_SQUARE_COUNT || !area.contains_box(&area.bounds()) {
            return Vec::new();
        }
        let to_bounds = |[columns, rows]: &TileRanges| LonLatBox {
            west: x_axis.to_degrees(columns.start),
            south: y_axis.to_degrees(rows.start),
            east: x_axis.to_degrees(columns.end),
            north: y_axis.to_degrees(rows.end),
        };
        let tiles = split_into_powers_of_two(rows.clone())
            .flat_map(|rows| split_into_powers_of_two(columns.clone()).map(move |columns| [columns, rows.clone()]));
        let tile_terms = tiles.map(|tile| match self.tile_cache.get(&tile) {
            Some(sums) => BoxTerm::CachedTile(sums),
            None => BoxTerm::UncachedTile(tile.clone(), to_bounds(&tile).into()),
        });
        let inner = to_bounds(&[columns.clone(), rows.clone()]);
        let strips = [
            [west, inner.south, inner.west, inner.north],
            [inner.east, inner.south, east, inner.north],
            [west, south, east, inner.south],
            [west, inner.north, east, north],
        ];
        let strip_terms = strips.into_iter().filter(|[x0, y0, x1, y1]| x0 != x1 && y0 != y1).map(|[x0, y0, x1, y1]| {
            let strip = LonLatBox { west: x0.min(x1), south: y0.min(y1), east: x0.max(x1), north: y0.max(y1) }.into();
            if x0 < x1 && y0 < y1 { BoxTerm::AddedStrip(strip) } else { BoxTerm::SubtractedStrip(strip) }
        });
        tile_terms.chain(strip_terms).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOUNDS: LonLatBox = LonLatBox { west: 10.0, south: 40.0, east: 14.0, north: 43.0 };

    /// Integrates a density of longitude times latitude inside `BOUNDS`.
    fn compute_exact_sums(area: &Area) -> ZonalSums {
        let LonLatBox { west, south, east, north } = area.bounds().intersection(&BOUNDS).unwrap_or_default();
        let population = (east * east - west * west) * (north * north - south * south) / 4.0;
        ZonalSums { km2: area.km2(), population, ..ZonalSums::default() }
    }

    /// Returns the sums of `area`, and the km² that had to be summed directly.
    fn sum_with_pyramid(pyramid: &Pyramid, area: &Area) -> (ZonalSums, f64) {
        let split_areas = pyramid.split_areas(&[((), area)]);
        let part_sums = Vec::from_iter(split_areas.iter_parts().map(|(id, part)| (id, compute_exact_sums(part))));
        let direct_km2 = part_sums.iter().map(|(_, sums)| sums.km2).sum();
        (split_areas.combine_sums(&SumsById::new(part_sums)).unwrap().get(()).unwrap(), direct_km2)
    }

    #[test]
    fn repeated_box_is_exact_from_cached_tiles_plus_edge_strips() {
        let pyramid = Pyramid::new(BOUNDS, 100.0);
        for index in 0..200 {
            // Edges outside the bounds, well inside them, and, for every seventh box, within the snap tolerance.
            let is_snapped = index % 7 == 0;
            let compute_inset = |step: f64| if is_snapped { 1e-6 } else { (f64::from(index) * step).fract() - 0.2 };
            let [west, south, east, north] = [0.618, 0.414, 0.732, 0.236].map(compute_inset);
            let area = Area::from(LonLatBox {
                west: 10.0 + west,
                south: 40.0 + south,
                east: 14.0 - east,
                north: 43.0 - north,
            });
            let [(first_sums, _), (second_sums, direct_km2)] = [(); 2].map(|()| sum_with_pyramid(&pyramid, &area));
            assert_eq!(first_sums, second_sums);
            assert_eq!(first_sums.km2, area.km2());
            assert!((first_sums.population / compute_exact_sums(&area).population - 1.0).abs() < 1e-12);
            assert!(direct_km2 < area.km2() * if is_snapped { 1e-4 } else { 0.25 }, "{index}");
        }
    }
}
