//! Provenance as flat text, for CSV columns, GeoTIFF tags and the descriptions of layers.

use serde_json::Value;

use crate::error::{ErrorKind, Result};
use crate::estimate::Provenance;

/// The entries of [`flatten_provenance`] whose values are whole sentences.
pub const VERBOSE_ENTRIES: [&str; 2] = ["credits", "notes"];

/// Returns the name of each GeoJSON member of `provenance`, with its value as one line of text.
pub fn flatten_provenance(provenance: &Provenance) -> Result<Vec<(String, String)>> {
    let members = serde_json::to_value(provenance).map_err(|error| ErrorKind::Internal.wrap_error(error))?;
    let model_entries = [("model", &provenance.model.name), ("model_version", &provenance.model.version)];
    let model_entries = model_entries.into_iter().map(|(name, text)| (name.to_owned(), text.clone()));
    let other_members = members.as_object().into_iter().flatten().filter(|(name, _)| *name != "model");
    Ok(model_entries.chain(other_members.map(|(name, value)| (name.clone(), flatten_value(value)))).collect())
}

fn flatten_value(value: &Value) -> String {
    let join_values = |values: &mut dyn Iterator<Item = &Value>, separator: &str| {
        values.filter(|value| !value.is_null()).map(flatten_value).collect::<Vec<_>>().join(separator)
    };
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => join_values(&mut items.iter(), "; "),
        Value::Object(members) => join_values(&mut members.values(), " "),
        scalar => scalar.to_string(),
    }
}

/// Returns `provenance` as one line, without the credits and notes.
pub fn format_provenance_summary(provenance: &Provenance) -> Result<String> {
    let entries = (flatten_provenance(provenance)?.into_iter())
        .filter(|(name, text)| !text.is_empty() && !VERBOSE_ENTRIES.contains(&name.as_str()));
    Ok(entries.map(|(name, text)| format!("{}: {text}", name.replace('_', " "))).collect::<Vec<_>>().join("; "))
}

/// Escapes `text` for the content of an XML or HTML element.
pub fn escape_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\0', "")
}
