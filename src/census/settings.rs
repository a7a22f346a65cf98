//! The config file's settings for totals.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::text::Encoding;

/// A totals file, with the format options that it does not declare.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TotalsSpec {
    pub path: PathBuf,
    pub encoding: Option<Encoding>,
    pub thousands: Option<char>,
    /// The default year, for rows that have none.
    pub year: Option<i32>,
    pub columns: Option<TotalsColumns>,
}

impl TotalsSpec {
    pub fn from_path(path: PathBuf) -> Self {
        Self { path, ..Self::default() }
    }
}

/// Maps a field to a column name, or to several columns that are summed. Every listed column must exist.
pub type TotalsColumns = BTreeMap<String, ColumnNames>;

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged, expecting = "expected a column's name, or a list of them")]
pub enum ColumnNames {
    One(String),
    Sum(Vec<String>),
}

impl ColumnNames {
    pub(super) fn as_slice(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Sum(names) => names,
        }
    }
}

/// Maps each additional column of the totals to the count that is used as its allocation weight.
pub type ExtraColumns = BTreeMap<String, CountGroup>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CountGroup {
    Population,
    Jobs,
    #[serde(rename = "age_0_14")]
    Age0To14,
    #[serde(rename = "age_15_64")]
    Age15To64,
    #[serde(rename = "age_65_plus")]
    Age65Plus,
}
