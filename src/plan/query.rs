//! A parsed and validated request for estimates.

use serde::Deserialize;
use utoipa::ToSchema;

use super::rows::Row;
use crate::geo::{Feature, LonLatBox};
use crate::imagery::Sources;

/// What each feature of the response represents.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum GroupBy {
    /// Each requested area.
    #[default]
    Area,
    /// Each municipality that the areas intersect.
    Municipality,
    /// Each district that the areas intersect.
    District,
    /// Each model cell that the areas intersect.
    Cell,
}

#[derive(Debug, Clone, Default)]
pub enum AreaSelector {
    /// The footprint of the imagery.
    #[default]
    Imagery,
    Box(LonLatBox),
    Municipality(String),
    District(String),
    Features(Vec<Feature>),
    /// Rows that are already selected, as by a [`CollectionIndex`](super::CollectionIndex).
    Rows(Vec<Row>),
}

/// The part of a query that determines its rows.
#[derive(Debug, Clone, Default)]
pub struct RowSelection {
    pub selector: AreaSelector,
    pub group_by: GroupBy,
    /// Whether units and cells are clipped to the selected area.
    pub is_clipped: bool,
}

impl From<AreaSelector> for RowSelection {
    fn from(selector: AreaSelector) -> Self {
        Self { selector, ..Self::default() }
    }
}

#[derive(Clone, Default)]
pub struct Query {
    pub selection: RowSelection,
    /// Defaults to the first loaded model.
    pub model: Option<String>,
    pub year: Option<i32>,
    /// The year that change is measured from.
    pub compared_year: Option<i32>,
    /// Whether the census totals are applied. By default they are, except to an upload.
    pub is_scaled: Option<bool>,
    /// Imagery that replaces the service's own.
    pub upload: Option<Sources>,
}

impl Query {
    /// Returns a query for `selector` with the same model, years and scaling.
    #[must_use]
    pub fn with_selector(&self, selector: AreaSelector) -> Self {
        Self { selection: selector.into(), ..self.clone() }
    }

    #[must_use]
    pub fn with_rows(&self, rows: Vec<Row>) -> Self {
        self.with_selector(AreaSelector::Rows(rows))
    }
}
