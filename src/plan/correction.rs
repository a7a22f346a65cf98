//! The correction of the prediction in zones that imagery does not cover: the ratio of census to prediction in those
//! that it does.

use std::collections::BTreeSet;

use crate::census::{Boundaries, UnitId};
use crate::error::Result;
use crate::geo::Area;
use crate::limits::RequestContext;
use crate::raster::{AreaId, PredictionRaster};
use crate::scaling::{FactorCache, GroupMember};

/// The most blocks that are read for the correction: 60,000 km² of local imagery at 30 m, or 7,500 km² of remote.
const MAX_LOCAL_BLOCKS: f64 = 256.0;
const MAX_REMOTE_BLOCKS: f64 = 32.0;

/// Sums a fixed sample of the groups with totals, and fits the correction to it.
///
/// Clouds are found only by summing, so no plan can include this work. It is bounded, done once for a model and year,
/// and therefore not counted against the block limit of the request that happens to need it first.
pub fn fit_correction(
    raster: &PredictionRaster,
    factors: &FactorCache,
    boundaries: &Boundaries,
    context: &RequestContext,
) -> Result<()> {
    let groups = sample_groups(raster, factors, boundaries);
    let municipalities: BTreeSet<usize> = groups.iter().flat_map(|&group| factors.list_members(group)).collect();
    let to_area = |index: usize| (AreaId::Municipality(index), &boundaries.municipalities()[index].area);
    let areas: Vec<(AreaId, &Area)> = municipalities.into_iter().map(to_area).collect();
    raster.load_stored_unit_sums(&areas);
    let sums = raster.sum_areas(areas, context)?;
    let build_member = |municipality| {
        Ok(GroupMember { municipality, sums: sums.get(AreaId::Municipality(municipality))?, reference_sums: [None; 2] })
    };
    let build_group =
        |group| Ok((group, factors.list_members(group).into_iter().map(build_member).collect::<Result<_>>()?));
    factors.fit_correction(
        &groups.into_iter().map(build_group).collect::<Result<Vec<_>>>()?,
        raster.model.manifest().intervals.validated,
    );
    Ok(())
}

/// Returns the groups that intersect the imagery or, if it is too large, an evenly spread sample of them. The choice
/// depends on the inputs only, never on what is cached.
fn sample_groups(raster: &PredictionRaster, factors: &FactorCache, boundaries: &Boundaries) -> Vec<UnitId> {
    let Some(footprint) = raster.scene.footprint() else { return Vec::new() };
    let municipalities = boundaries.find_municipalities_in_box(footprint.bounds());
    let mut groups: BTreeSet<UnitId> =
        municipalities.into_iter().filter_map(|index| factors.find_group(index)).collect();
    // A district's group includes its independent municipalities, which must not count twice.
    let districts: BTreeSet<UnitId> =
        groups.iter().copied().filter(|group| matches!(group, UnitId::District(_))).collect();
    groups.retain(|&group| match group {
        UnitId::Municipality(index) => {
            !districts.contains(&UnitId::District(boundaries.municipalities()[index].district))
        }
        UnitId::District(_) => true,
    });
    let block_km2 = raster.model.grid().block_km2();
    let max_blocks = if raster.scene.is_remote() { MAX_REMOTE_BLOCKS } else { MAX_LOCAL_BLOCKS };
    let mut remaining_blocks = max_blocks * raster.model.grid().blocks_per_cost_unit() as f64;
    if footprint.km2() <= remaining_blocks * block_km2 {
        return groups.into_iter().collect();
    }
    // Multiples of the golden ratio order the groups so that every prefix is spread over the whole file.
    let mut shuffled_groups: Vec<(u32, UnitId)> =
        (0_u32..).map(|index| index.wrapping_mul(0x9E37_79B9)).zip(groups).collect();
    shuffled_groups.sort_unstable();
    let reserve_blocks = |&group: &UnitId| {
        let km2: f64 =
            factors.list_members(group).iter().map(|&index| boundaries.municipalities()[index].area.km2()).sum();
        let block_count = ((km2 / block_km2).sqrt() + 1.0).powi(2);
        let is_within_limit = block_count <= remaining_blocks;
        remaining_blocks -= if is_within_limit { block_count } else { 0.0 };
        is_within_limit
    };
    shuffled_groups.into_iter().map(|(_, group)| group).filter(reserve_blocks).collect()
}
