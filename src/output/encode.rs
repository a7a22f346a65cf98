//! Dispatch from a format to its writer.

use super::csv::encode_csv;
use super::format::Format;
use super::geojson::encode_feature_collection;
use super::geotiff::encode_geotiff;
use super::options::OutputOptions;
use super::table::OutputTable;
use crate::error::Result;
use crate::estimate::EstimateSet;

impl OutputOptions {
    pub fn encode_estimates(&self, estimates: &EstimateSet) -> Result<Vec<u8>> {
        OutputTable::new(estimates, self)?.encode_table()
    }
}

impl OutputTable<'_> {
    pub fn encode_table(&self) -> Result<Vec<u8>> {
        match self.options.format {
            Format::GeoJson => encode_feature_collection(self, None::<&()>),
            Format::Csv => encode_csv(self),
            Format::GeoTiff => encode_geotiff(self),
        }
    }
}
