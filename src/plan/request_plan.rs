//! A plan, and what the next two steps take from it: the areas to sum on each raster, and the ids that each row needs.

use std::collections::{BTreeMap, BTreeSet};

use super::correction::fit_correction;
use super::inputs::{PlanInputs, YearInputs};
use super::overlaps::RowOverlaps;
use super::rows::{Row, UnitPart};
use crate::census::UnitId;
use crate::error::Result;
use crate::geo::Area;
use crate::limits::{RequestContext, WorkCost};
use crate::raster::{AreaId, PredictionRaster, RasterId, RasterSums};
use crate::scaling::{FactorCache, GroupMember, RowSpec, ScalingInputs, YearFactors};

/// The result of step 1.
pub struct Plan<'a> {
    pub inputs: PlanInputs<'a>,
    pub rows: Vec<Row>,
    /// For each row, its intersections with the municipalities that have totals.
    pub(super) overlaps: Vec<RowOverlaps>,
    pub(super) sum_tasks: BTreeMap<RasterId, SumTask<'a>>,
    pub(super) fit_tasks: Vec<FitTask<'a>>,
}

/// The areas to sum on one raster, in one pass over its blocks.
pub(super) struct SumTask<'a> {
    pub raster: &'a PredictionRaster,
    /// False for a raster that is only needed to fit factors.
    pub includes_rows: bool,
    pub municipalities: BTreeSet<usize>,
}

/// A group of municipalities whose factors are not fitted yet.
pub(super) struct FitTask<'a> {
    pub factors: &'a FactorCache,
    pub raster: &'a PredictionRaster,
    pub group: UnitId,
    /// Each municipality, with the raster nearest to each of [`FactorCache::list_total_years`].
    pub members: Vec<(usize, [RasterId; 2])>,
}

/// The part of a row in one municipality.
pub(super) struct RowPart<'a> {
    pub municipality: usize,
    area_id: AreaId,
    /// `None` if the part is the whole row or the whole municipality, which are summed anyway.
    clipped_area: Option<&'a Area>,
}

impl RowPart<'_> {
    pub fn is_whole_municipality(&self) -> bool {
        matches!(self.area_id, AreaId::Municipality(_))
    }
}

impl<'a> Plan<'a> {
    /// Returns the cost of [`Self::sum_areas`], or a lower bound on it that exceeds `max_blocks`. It reads the
    /// cell store, whose contents lower the cost.
    pub fn estimate_cost(&self, max_blocks: usize) -> WorkCost {
        self.sum_tasks.values().map(|task| task.raster.estimate_cost(self.list_areas(task), max_blocks)).sum()
    }

    /// Step 2: sums the plan's areas on each of its rasters. Blocks while uncached cells are computed.
    pub fn sum_areas(&self, context: &RequestContext) -> Result<RasterSums> {
        let mut sums = RasterSums::default();
        for (&raster_id, task) in &self.sum_tasks {
            sums.insert(raster_id, task.raster.sum_areas(self.list_areas(task), context)?);
        }
        Ok(sums)
    }

    /// The non-blocking form of [`Self::sum_areas`]. Returns `None` unless everything is cached.
    pub fn try_sum_cached_areas(&self) -> Result<Option<RasterSums>> {
        let mut sums = RasterSums::default();
        for (&raster_id, task) in &self.sum_tasks {
            let Some(raster_sums) = task.raster.try_sum_cached_areas(self.list_areas(task))? else { return Ok(None) };
            sums.insert(raster_id, raster_sums);
        }
        Ok(Some(sums))
    }

    /// Fits the factors that are not cached yet, and returns the factors and calibrations that step 3 needs.
    /// The first zone that is not covered also has a sample of other units summed: see [`fit_correction`].
    pub fn fit_factors(&self, sums: &RasterSums, context: &RequestContext) -> Result<ScalingInputs<'a>> {
        for &FitTask { factors, raster, group, ref members } in &self.fit_tasks {
            let build_member = |&(municipality, [first_id, second_id]): &(usize, [RasterId; 2])| {
                let get_sums = |raster_id| sums.get(raster_id, AreaId::Municipality(municipality));
                let get_reference_sums = |raster_id| (raster_id != raster.id).then(|| get_sums(raster_id)).transpose();
                let reference_sums = [get_reference_sums(first_id)?, get_reference_sums(second_id)?];
                Ok(GroupMember { municipality, sums: get_sums(raster.id)?, reference_sums })
            };
            let members = members.iter().map(build_member).collect::<Result<Vec<_>>>()?;
            if factors.needs_correction(group, &members) {
                fit_correction(raster, factors, &self.inputs.census.boundaries, context)?;
            }
            factors.fit_group(group, &members)?;
        }
        let to_year_factors = |year: YearInputs<'a>| YearFactors {
            raster_id: year.raster.id,
            factors: year.scaling.map(|scaling| scaling.factors),
        };
        let manifest = self.inputs.current.raster.model.manifest();
        Ok(ScalingInputs {
            current: to_year_factors(self.inputs.current),
            compared: self.inputs.compared.map(to_year_factors),
            intervals: manifest.intervals,
            change_intervals: manifest.change_intervals(),
        })
    }

    pub fn iter_row_specs(&self) -> impl Iterator<Item = RowSpec> {
        self.rows.iter().enumerate().map(|(index, row)| RowSpec {
            area_id: row.area().map(|_| AreaId::Row(index)),
            parts: self.iter_row_parts(index).map(|part| (part.municipality, part.area_id)).collect(),
            whole_unit: row.find_whole_unit(&self.inputs.census.boundaries),
        })
    }

    /// Returns the rasters that the plan reads.
    pub fn iter_rasters(&self) -> impl Iterator<Item = &'a PredictionRaster> {
        self.sum_tasks.values().map(|task| task.raster)
    }

    pub(super) fn iter_row_parts(&self, row: usize) -> impl Iterator<Item = RowPart<'_>> {
        let RowOverlaps { containing_unit, whole_units, parts } = &self.overlaps[row];
        let build_part = |municipality, area_id| RowPart { municipality, area_id, clipped_area: None };
        let unit_parts = self.rows[row].unit_parts().iter().chain(parts).map(move |part| to_row_part(row, part));
        let whole_parts =
            whole_units.iter().map(move |&index| build_part(index as usize, AreaId::Municipality(index as usize)));
        unit_parts.chain(whole_parts).chain(containing_unit.map(|index| build_part(index, AreaId::Row(row))))
    }

    fn list_areas(&self, task: &SumTask) -> Vec<(AreaId, &Area)> {
        let mut areas = Vec::new();
        for (index, row) in self.rows.iter().enumerate().filter(|_| task.includes_rows) {
            areas.extend(row.area().map(|area| (AreaId::Row(index), area)));
            areas.extend(self.iter_row_parts(index).filter_map(|part| Some((part.area_id, part.clipped_area?))));
        }
        let municipalities = self.inputs.census.boundaries.municipalities();
        areas.extend(
            task.municipalities.iter().map(|&index| (AreaId::Municipality(index), &municipalities[index].area)),
        );
        areas
    }
}

fn to_row_part(row: usize, &UnitPart { municipality, ref clipped_area }: &UnitPart) -> RowPart<'_> {
    let area_id =
        if clipped_area.is_some() { AreaId::Part { row, municipality } } else { AreaId::Municipality(municipality) };
    RowPart { municipality, area_id, clipped_area: clipped_area.as_ref() }
}
