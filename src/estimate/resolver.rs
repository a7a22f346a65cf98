//! Resolving a query's model and years to the rasters and totals that its plan is built on.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use crate::census::Census;
use crate::error::{ErrorKind, Result, fail, format_list};
use crate::plan::{PlanInputs, Query, YearInputs, YearScaling};
use crate::raster::RasterRegistry;
use crate::scaling::FactorCache;

pub struct InputResolver {
    pub registry: RasterRegistry,
    pub census: Census,
    /// For each model, an entry for each year that has imagery or totals, and one for undated imagery.
    factor_caches: Vec<BTreeMap<Option<i32>, OnceLock<FactorCache>>>,
}

impl InputResolver {
    pub fn new(registry: RasterRegistry, census: Census) -> Self {
        let create_entries = |model_index: usize| {
            let years = registry.get_imagery_years(model_index).iter().chain(census.years()).copied().map(Some);
            years.chain([None]).map(|year| (year, OnceLock::new())).collect()
        };
        let factor_caches = (0..registry.models.len()).map(create_entries).collect();
        Self { registry, census, factor_caches }
    }

    /// Returns the index of the model called `name`, which defaults to the first.
    pub fn find_model(&self, name: Option<&str>) -> Result<usize> {
        let iter_names = || self.registry.models.iter().map(|model| model.manifest().name.as_str());
        iter_names().position(|model_name| name.is_none_or(|name| name == model_name)).ok_or_else(|| {
            let (name, names) = (name.unwrap_or_default(), format_list(iter_names()));
            ErrorKind::NotFound.with_message(format!("no model named {name:?} is loaded; the models are {names}"))
        })
    }

    /// Resolves a query on the service's own imagery. The first call for a year opens that year's imagery.
    pub fn resolve_query(&self, query: &Query) -> Result<PlanInputs<'_>> {
        let model_index = self.find_model(query.model.as_deref())?;
        let resolve_year = |year| self.resolve_year(model_index, year, self.is_scaled(query));
        let current = resolve_year(query.year)?;
        let compared = query.compared_year.map(|year| resolve_year(Some(year))).transpose()?;
        if let Some(year) = query.compared_year.filter(|&year| current.effective_year() == Some(year)) {
            fail!(Invalid, "compare={year} is the year of the estimates themselves; give another, or set `year`");
        }
        Ok(PlanInputs { census: &self.census, current, compared })
    }

    /// The non-blocking form of [`Self::resolve_query`]. Returns `None` if a year has not been resolved before.
    pub fn try_resolve_cached(&self, query: &Query) -> Result<Option<PlanInputs<'_>>> {
        let (model_index, is_scaled) = (self.find_model(query.model.as_deref())?, self.is_scaled(query));
        for year in std::iter::once(query.year).chain(query.compared_year.map(Some)) {
            let year = self.validate_year(model_index, year, is_scaled)?;
            let lacks_totals = is_scaled && self.factor_caches[model_index][&year].get().is_none();
            if lacks_totals || !self.registry.is_raster_built(model_index, year) {
                return Ok(None);
            }
        }
        self.resolve_query(query).map(Some)
    }

    pub fn resolve_year(&self, model_index: usize, year: Option<i32>, is_scaled: bool) -> Result<YearInputs<'_>> {
        let (year, registry) = (self.validate_year(model_index, year, is_scaled)?, &self.registry);
        let raster = registry.get_raster(model_index, year).map_err(|error| {
            if error.is_transient() || year != registry.find_imagery_year(model_index, None) {
                return error;
            }
            let name = &registry.models[model_index].manifest().name;
            error.with_context(format!("model {name} serves only uploaded images here"))
        })?;
        let scaling = is_scaled.then(|| {
            let factors =
                self.factor_caches[model_index][&year].get_or_init(|| self.create_factor_cache(model_index, year));
            YearScaling { factors, model_rasters: Some((registry, model_index)) }
        });
        Ok(YearInputs { raster, year, imagery_year: registry.find_imagery_year(model_index, year), scaling })
    }

    pub fn is_scaled(&self, query: &Query) -> bool {
        query.is_scaled.unwrap_or(query.upload.is_none()) && self.census.has_totals()
    }

    /// Returns `year` or the default year. A year needs imagery, or totals if `is_scaled`.
    fn validate_year(&self, model_index: usize, year: Option<i32>, is_scaled: bool) -> Result<Option<i32>> {
        let imagery_years = self.registry.get_imagery_years(model_index);
        let census_years = if is_scaled { self.census.years() } else { &[] };
        if let Some(year) = year.filter(|year| !imagery_years.contains(year) && !census_years.contains(year)) {
            fail!(
                NotFound,
                "there is no imagery of {year}, and no totals. Years with imagery: {}; with totals in use: {}",
                format_list(imagery_years),
                format_list(census_years)
            );
        }
        Ok(year.or_else(|| self.registry.find_imagery_year(model_index, None)))
    }

    pub fn create_factor_cache(&self, model_index: usize, year: Option<i32>) -> FactorCache {
        let district_indexes = self.census.boundaries.municipalities().iter().map(|unit| unit.district).collect();
        let extra_groups = self.census.extra_columns().iter().map(|&(_, group)| group).collect();
        let false_change = self.registry.models[model_index].manifest().change_intervals().validated;
        FactorCache::new(self.census.select_totals(year), district_indexes, extra_groups, false_change)
    }
}
