//! The [`Estimator`], which runs the four steps of a request, and step 4: the [`EstimateSet`] that writers read.

mod estimate_set;
mod estimator;
mod field;
mod geometry_cache;
mod model_card;
mod notes;
mod preparation;
mod properties;
mod provenance;
mod record;
mod resolver;

pub use estimate_set::{EstimateSet, find_input_name};
pub use estimator::Estimator;
pub use field::Field;
pub use model_card::ModelCard;
pub use properties::{AgeBasis, Basis, Change, Estimate, check_extra_names};
pub use provenance::{Compared, ImageryUsed, ModelUsed, Provenance};
pub use record::{FRACTION_INSIDE, Record, RecordId, list_label_fields};
