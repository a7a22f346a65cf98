//! The result of a request: an estimate for each row, and their provenance, independent of the output format.

use geojson::JsonObject;

use super::field::Field;
use super::geometry_cache::UnitGeometryCache;
use super::notes::{build_notes, describe_unlocated};
use super::properties::{Change, Estimate};
use super::provenance::Provenance;
use super::record::Record;
use crate::census::Census;
use crate::error::Result;
use crate::limits::RequestContext;
use crate::plan::{Plan, Row};
use crate::scaling::ScaledRows;

pub struct EstimateSet<'a> {
    rows: Vec<Row>,
    /// One for each of `rows`.
    pub(super) estimates: Vec<Estimate>,
    provenance: Provenance,
    unlocated_note: Option<String>,
    /// An estimate of an empty area, which has the same properties as the others.
    template: Estimate,
    census: &'a Census,
    geometry_cache: &'a UnitGeometryCache,
    context: RequestContext,
}

impl<'a> EstimateSet<'a> {
    pub(super) fn new(
        Plan { inputs, mut rows, .. }: Plan,
        scaled: &ScaledRows,
        census: &'a Census,
        geometry_cache: &'a UnitGeometryCache,
        context: &RequestContext,
    ) -> Self {
        let has_change = inputs.compared.is_some();
        let estimates: Vec<Estimate> = (scaled.rows.iter())
            .map(|(row, change)| {
                Estimate::new(row, has_change.then(|| change.map(Change::from).unwrap_or_default()), census)
            })
            .collect();
        let provenance = Provenance::new(&inputs, build_notes(&inputs, &estimates, scaled));
        let template = Estimate::build_template(census, has_change);
        for row in &mut rows {
            if let Row::Posted(feature) = row {
                rename_conflicting_properties(&mut feature.properties, &template);
            }
        }
        let unlocated_note = describe_unlocated(&inputs, scaled);
        Self { rows, estimates, provenance, unlocated_note, template, census, geometry_cache, context: context.clone() }
    }

    /// Reserves memory that a writer needs beyond what was reserved for the rows.
    pub(crate) fn reserve_memory(&self, bytes: usize) -> Result<()> {
        self.context.reserve_memory(bytes)
    }

    pub(crate) fn check_cancelled(&self) -> Result<()> {
        self.context.check_cancelled()
    }

    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// The note on people that no imagery locates, if any row is affected.
    pub fn unlocated_note(&self) -> Option<&str> {
        self.unlocated_note.as_deref()
    }

    /// Returns the name and type of each field that every estimate has, even if there are no rows.
    pub fn iter_fields(&self) -> impl Iterator<Item = (&str, Field<'_>)> {
        self.template.iter_fields()
    }

    pub fn iter_records(&self) -> impl Iterator<Item = Record<'_>> {
        let rows = self.rows.iter().zip(&self.estimates);
        rows.map(|(row, estimate)| Record { estimate: Some(estimate), ..self.build_pending_record(row) })
    }

    /// Returns a record with the labels and geometry of `row`, but no estimate.
    pub fn build_pending_record<'r>(&'r self, row: &'r Row) -> Record<'r> {
        Record { row, estimate: None, census: self.census, geometry_cache: self.geometry_cache }
    }
}

/// Renames each posted property that has the name of an estimate's property to `input_NAME`, keeping its position.
fn rename_conflicting_properties(properties: &mut JsonObject, template: &Estimate) {
    for (name, _) in template.iter_fields() {
        let Some(index) = properties.get(name).and_then(|_| properties.keys().position(|key| key == name)) else {
            continue;
        };
        let input_name = find_input_name(name, |name| properties.contains_key(name));
        let value = properties.shift_remove(name).unwrap_or_default();
        properties.shift_insert(index, input_name, value);
    }
}

/// Prefixes `name` with `input_` until `is_taken` is false for it.
pub fn find_input_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut input_name = format!("input_{name}");
    while is_taken(&input_name) {
        input_name.insert_str(0, "input_");
    }
    input_name
}
