//! Administrative boundaries and their census totals.

pub(crate) mod age_columns;
mod boundaries;
pub(crate) mod code_index;
mod column_mapping;
mod district_features;
mod matching;
mod overlaps;
mod report;
mod settings;
pub(crate) mod table;
mod total;
mod totals;
mod warnings;
mod years;

pub use age_columns::AGE_GROUPS;
pub use boundaries::{Boundaries, BoundaryFields, District, Municipality};
pub use code_index::UnitId;
pub use matching::Census;
pub use settings::{ColumnNames, CountGroup, ExtraColumns, TotalsColumns, TotalsSpec};
pub use table::Dialect;
pub use total::Total;
pub use totals::Totals;
pub use years::{DistrictTotal, YearTotals, find_nearest_year};
