//! The records of an estimate set, sorted and paged by the output options.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashSet};

use geojson::JsonValue;

use super::options::{OutputOptions, SortKey};
use crate::error::{Result, fail, format_list};
use crate::estimate::{EstimateSet, FRACTION_INSIDE, Field, Record, list_label_fields};
use crate::plan::CollectionId;

const MAX_SORT_KEYS: usize = 8;

pub struct OutputTable<'a> {
    pub(super) estimates: &'a EstimateSet<'a>,
    pub(super) options: &'a OutputOptions,
    pub(super) records: Vec<Record<'a>>,
    /// The record count over all pages. `None` if it is unknown, or if the table is not paged.
    pub matched_count: Option<usize>,
}

impl<'a> OutputTable<'a> {
    pub fn new(estimates: &'a EstimateSet<'a>, options: &'a OutputOptions) -> Result<Self> {
        let mut records: Vec<Record> = estimates.iter_records().collect();
        check_property_names(estimates, &records, options)?;
        // The sort is stable, so the least significant key is applied first.
        for key in options.sort_keys.iter().rev() {
            records = sort_records(&records, key);
        }
        let matched = (options.limit.is_some() || options.offset > 0).then_some(records.len());
        records.drain(..options.offset.min(records.len()));
        records.truncate(options.limit.unwrap_or(usize::MAX));
        Ok(Self { estimates, options, records, matched_count: matched })
    }

    /// Returns the fields of `record` that `properties` selects.
    pub(super) fn iter_selected_fields(&self, record: &Record<'a>) -> impl Iterator<Item = (&'a str, Field<'a>)> {
        record.iter_fields().filter(|(name, _)| self.options.includes_property(name))
    }
}

/// Rejects unknown names in `sortby` and `properties`, where a typo would otherwise give a plausible response.
fn check_property_names(estimates: &EstimateSet, records: &[Record], options: &OutputOptions) -> Result<()> {
    if options.sort_keys.len() > MAX_SORT_KEYS {
        fail!(Invalid, "sortby names {} properties, over the limit of {MAX_SORT_KEYS}", options.sort_keys.len());
    }
    let requested_names = options.sort_keys.iter().map(|key| &key.property).chain(options.properties.iter().flatten());
    let mut unknown_names: BTreeSet<&str> = requested_names.map(String::as_str).collect();
    let iter_input_fields = || records.iter().flat_map(Record::iter_input_fields);
    // Label fields are valid even if no record has them, so that one `properties` list works for every tile layer.
    let mut fields =
        list_label_fields(CollectionId::Municipalities).chain(estimates.iter_fields()).chain(iter_input_fields());
    while !unknown_names.is_empty()
        && let Some((name, _)) = fields.next()
    {
        unknown_names.remove(name);
    }
    match unknown_names.first() {
        // Without records, it is unknown whether they would have had `fraction_inside`.
        Some(name) if !(records.is_empty() && *name == FRACTION_INSIDE) => {
            let mut listed_names = HashSet::new();
            let input_names =
                format_list(iter_input_fields().map(|(name, _)| name).filter(|name| listed_names.insert(*name)));
            let estimate_names = estimates.iter_fields().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
            fail!(
                Invalid,
                "no property is named {name:?}; the estimates have {estimate_names}; the features have {input_names}"
            )
        }
        _ => Ok(()),
    }
}

#[derive(PartialEq, PartialOrd)]
enum SortValue<'a> {
    Number(f64),
    Text(&'a str),
}

/// Nulls are last in both directions.
fn sort_records<'a>(records: &[Record<'a>], key: &SortKey) -> Vec<Record<'a>> {
    let mut entries: Vec<_> = records.iter().map(|record| (get_sort_value(record, &key.property), *record)).collect();
    entries.sort_by(|(left, _), (right, _)| match (left, right) {
        (Some(left), Some(right)) if key.is_descending => right.partial_cmp(left).unwrap_or(Ordering::Equal),
        (Some(left), Some(right)) => left.partial_cmp(right).unwrap_or(Ordering::Equal),
        _ => left.is_none().cmp(&right.is_none()),
    });
    entries.into_iter().map(|(_, record)| record).collect()
}

fn get_sort_value<'a>(record: &Record<'a>, property: &str) -> Option<SortValue<'a>> {
    match record.iter_fields().find(|(name, _)| *name == property)?.1 {
        Field::Number(number) => number.filter(|number| !number.is_nan()).map(SortValue::Number),
        Field::Text(text) => text.map(SortValue::Text),
        Field::Flag(flag) => flag.map(|flag| SortValue::Number(flag.into())),
        Field::Posted(JsonValue::Bool(flag)) => Some(SortValue::Number((*flag).into())),
        Field::Posted(value) => value.as_f64().map(SortValue::Number).or(value.as_str().map(SortValue::Text)),
    }
}
