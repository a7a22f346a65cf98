//! Step 1 of a request: from its parameters to a [`Plan`] of rows and of areas to sum. Start at [`build_plan`].
//!
//! Planning reads geometry, which units have totals, and what is cached. It never runs a model.

mod buffers;
mod builder;
mod cell_cursor;
mod cell_id;
mod cells;
mod collections;
mod correction;
mod inputs;
mod overlaps;
mod parameters;
mod query;
mod regions;
mod request_plan;
mod rows;
mod selection;

pub(crate) use builder::{build_factor_plan, build_plan};
pub use cell_id::{CellId, GridCell};
pub use collections::{CollectionId, CollectionIndex};
pub(crate) use inputs::{PlanInputs, YearInputs, YearScaling};
pub use parameters::Parameters;
pub use query::{AreaSelector, GroupBy, Query, RowSelection};
pub(crate) use request_plan::Plan;
pub use rows::Row;
pub(crate) use rows::clone_part_areas;
