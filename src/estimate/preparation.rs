//! Work ahead of requests: fitting scaling factors, and filling the cell store.

use super::estimator::Estimator;
use crate::error::{ErrorKind, Result};
use crate::geo::LonLatBox;
use crate::limits::RequestContext;
use crate::plan::{PlanInputs, YearInputs, build_factor_plan};
use crate::raster::{PrecomputeSummary, Shard, precompute_blocks};

impl Estimator {
    /// Fits every unit's factors for the default year. A request never waits for this: it fits the factors that it
    /// needs itself, and the two share their blocks.
    pub fn prepare_factors(&self, context: &RequestContext) -> Result<()> {
        self.iter_usable_models()
            .try_for_each(|index| self.fit_all_factors(self.resolver.resolve_year(index, None, true)?, context))
    }

    /// Fills the store with one shard of the blocks that `year` needs, within `bounds` if given.
    pub fn precompute_blocks(
        &self,
        shard: Shard,
        year: Option<i32>,
        bounds: Option<LonLatBox>,
        context: &RequestContext,
    ) -> Result<PrecomputeSummary> {
        let mut results: Vec<_> =
            self.iter_usable_models().map(|index| self.resolver.resolve_year(index, year, true)).collect();
        // One model may lack a year that another has.
        if results.iter().any(Result::is_ok) {
            results.retain(|result| !result.as_ref().is_err_and(|error| error.kind == ErrorKind::NotFound));
        }
        let years: Vec<YearInputs> = results.into_iter().collect::<Result<_>>()?;
        let mut rasters = Vec::new();
        for &year in &years {
            rasters.push(year.raster);
            rasters.extend(build_factor_plan(self.to_plan_inputs(year), self.iter_municipalities())?.iter_rasters());
        }
        let summary = precompute_blocks(&rasters, shard, bounds, &self.census().boundaries, context)?;
        // Fitting stores each unit's sums, which need the blocks of every shard.
        if shard == Shard::WHOLE && bounds.is_none() {
            years.into_iter().try_for_each(|year| self.fit_all_factors(year, context))?;
        }
        Ok(summary)
    }

    /// Fits one group at a time, so that each is usable as soon as possible.
    fn fit_all_factors(&self, year: YearInputs, context: &RequestContext) -> Result<()> {
        for municipality in self.iter_municipalities() {
            let plan = build_factor_plan(self.to_plan_inputs(year), std::iter::once(municipality))?;
            context.admit_work(plan.estimate_cost(context.max_blocks()))?;
            plan.fit_factors(&plan.sum_areas(context)?, context)?;
        }
        Ok(())
    }

    fn to_plan_inputs<'a>(&'a self, current: YearInputs<'a>) -> PlanInputs<'a> {
        PlanInputs { census: self.census(), current, compared: None }
    }

    fn iter_municipalities(&self) -> impl Iterator<Item = usize> + use<> {
        0..self.census().boundaries.municipalities().len()
    }

    /// Returns the indexes of the models that can read the service's imagery, or could but for a transient error.
    fn iter_usable_models(&self) -> impl Iterator<Item = usize> {
        (0..self.models().len())
            .filter(|&index| self.find_imagery_error(index).is_none_or(|error| error.is_transient()))
    }
}
