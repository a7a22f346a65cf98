//! Building a plan: its rows, their overlaps with units, and the units whose sums their scaling factors need.

use std::collections::{BTreeMap, BTreeSet};

use super::inputs::{PlanInputs, YearInputs, YearScaling};
use super::overlaps::{RowOverlaps, find_unit_overlaps};
use super::query::RowSelection;
use super::request_plan::{FitTask, Plan, SumTask};
use super::selection::select_rows;
use crate::census::UnitId;
use crate::error::Result;
use crate::limits::RequestContext;
use crate::raster::PredictionRaster;

/// The memory of summing one municipality on one raster, and of fitting and applying its factors.
const BYTES_PER_UNIT_SUM: usize = 1500;

/// Reserves the memory of the rows' geometry from `context` as it goes.
pub fn build_plan<'a>(selection: RowSelection, inputs: PlanInputs<'a>, context: &RequestContext) -> Result<Plan<'a>> {
    let rows = select_rows(selection, &inputs.census.boundaries, inputs.current.raster, context)?;
    let overlaps = match inputs.current.scaling {
        Some(_) => find_unit_overlaps(&rows, inputs.census, context)?,
        None => vec![RowOverlaps::default(); rows.len()],
    };
    let mut plan = Plan { inputs, rows, overlaps, sum_tasks: BTreeMap::new(), fit_tasks: Vec::new() };
    let mut units: Vec<UnitId> =
        plan.rows.iter().filter_map(|row| row.find_whole_unit(&inputs.census.boundaries)).collect();
    // Tens of millions of parts can repeat the same municipalities, so each is flagged when it is first recorded.
    let (mut is_recorded, mut whole_municipalities) = (Vec::new(), Vec::new());
    for part in (0..plan.rows.len()).flat_map(|row| plan.iter_row_parts(row)) {
        is_recorded.resize(inputs.census.boundaries.municipalities().len(), [false; 2]);
        let is_whole = part.is_whole_municipality();
        if !std::mem::replace(&mut is_recorded[part.municipality][usize::from(is_whole)], true) {
            units.push(UnitId::Municipality(part.municipality));
            whole_municipalities.extend(is_whole.then_some(part.municipality));
        }
    }
    for year in std::iter::once(inputs.current).chain(inputs.compared) {
        let task = get_sum_task(&mut plan, year.raster);
        task.includes_rows = true;
        task.municipalities.append(&mut whole_municipalities.iter().copied().collect());
        add_fit_tasks(&mut plan, year, units.iter().copied())?;
    }
    let unit_sum_count: usize = plan.sum_tasks.values().map(|task| task.municipalities.len()).sum();
    context.reserve_memory(unit_sum_count * BYTES_PER_UNIT_SUM)?;
    Ok(plan)
}

/// Builds a plan with no rows, which fits the factors of `municipalities`.
pub fn build_factor_plan<'a>(inputs: PlanInputs<'a>, municipalities: impl Iterator<Item = usize>) -> Result<Plan<'a>> {
    let (rows, overlaps, sum_tasks, fit_tasks) = Default::default();
    let mut plan = Plan { inputs, rows, overlaps, sum_tasks, fit_tasks };
    add_fit_tasks(&mut plan, inputs.current, municipalities.map(UnitId::Municipality))?;
    Ok(plan)
}

fn get_sum_task<'p, 'a>(plan: &'p mut Plan<'a>, raster: &'a PredictionRaster) -> &'p mut SumTask<'a> {
    plan.sum_tasks.entry(raster.id).or_insert(SumTask { raster, includes_rows: false, municipalities: BTreeSet::new() })
}

/// Adds a task for each unfitted group among `units`, and the sums of the group's members.
fn add_fit_tasks<'a>(plan: &mut Plan<'a>, year: YearInputs<'a>, units: impl Iterator<Item = UnitId>) -> Result<()> {
    let Some(YearScaling { factors, .. }) = year.scaling else { return Ok(()) };
    for group in units.filter_map(|unit| factors.find_unfitted_group(unit)).collect::<BTreeSet<_>>() {
        let mut members = Vec::new();
        for municipality in factors.list_members(group) {
            let [total_year, district_year] = factors.list_total_years(group, municipality);
            let reference_rasters = [year.get_reference_raster(total_year)?, year.get_reference_raster(district_year)?];
            for raster in reference_rasters.into_iter().chain([year.raster]) {
                get_sum_task(plan, raster).municipalities.insert(municipality);
            }
            members.push((municipality, reference_rasters.map(|raster| raster.id)));
        }
        plan.fit_tasks.push(FitTask { factors, raster: year.raster, group, members });
    }
    Ok(())
}
