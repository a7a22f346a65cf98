//! The rasters and totals that a plan is built on.

use crate::census::Census;
use crate::error::Result;
use crate::raster::{PredictionRaster, RasterRegistry};
use crate::scaling::FactorCache;

#[derive(Clone, Copy)]
pub struct PlanInputs<'a> {
    pub census: &'a Census,
    pub current: YearInputs<'a>,
    /// The year that `compare` names.
    pub compared: Option<YearInputs<'a>>,
}

/// One model in one year. An upload has no year.
#[derive(Clone, Copy)]
pub struct YearInputs<'a> {
    pub raster: &'a PredictionRaster,
    /// The year that the estimates are for.
    pub year: Option<i32>,
    pub imagery_year: Option<i32>,
    /// `None` if the request is not scaled.
    pub scaling: Option<YearScaling<'a>>,
}

impl<'a> YearInputs<'a> {
    pub fn from_upload(raster: &'a PredictionRaster, factors: Option<&'a FactorCache>) -> Self {
        let scaling = factors.map(|factors| YearScaling { factors, model_rasters: None });
        Self { raster, year: None, imagery_year: None, scaling }
    }

    /// Returns the raster that a total of `total_year` is fitted on: the one nearest to that year.
    pub(super) fn get_reference_raster(&self, total_year: Option<i32>) -> Result<&'a PredictionRaster> {
        match self.scaling.and_then(|scaling| scaling.model_rasters) {
            Some((registry, model_index)) => registry.get_raster(model_index, total_year),
            None => Ok(self.raster),
        }
    }

    /// Returns the year of the imagery nearest to the census year.
    pub fn find_reference_year(&self) -> Option<i32> {
        let (registry, model_index) = self.scaling?.model_rasters?;
        registry.find_imagery_year(model_index, self.census_year())
    }

    pub fn census_year(&self) -> Option<i32> {
        self.scaling?.factors.totals().year
    }

    /// The requested year or, for undated imagery, the year of the totals.
    pub fn effective_year(&self) -> Option<i32> {
        self.year.or(self.census_year())
    }
}

#[derive(Clone, Copy)]
pub struct YearScaling<'a> {
    pub factors: &'a FactorCache,
    /// The registry and the model's index in it. `None` for an upload, which has no other years.
    pub model_rasters: Option<(&'a RasterRegistry, usize)>,
}
