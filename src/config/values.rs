//! Value syntaxes that several settings share.

use std::path::PathBuf;
use std::str::FromStr;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};

/// A byte count, written as an integer or with a unit, as in `512MB` and `2GiB`.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct ByteSize(pub u64);

impl FromStr for ByteSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let byte_count = parse_size::parse_size(text);
        byte_count.map(Self).map_err(|error| format!("{text} is not a size, such as 512MB: {error}"))
    }
}

impl TryFrom<toml::Value> for ByteSize {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
    }
}

/// Deserializes an array, or a single value as an array of length 1.
pub(super) fn deserialize_one_or_many<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let values = match toml::Value::deserialize(deserializer)? {
        toml::Value::Array(values) => values,
        value => vec![value],
    };
    toml::Value::Array(values).try_into().map_err(D::Error::custom)
}

/// Deserializes one or many file specs. Each is a table, or a path that `from_path` converts.
pub(super) fn deserialize_specs<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
    from_path: fn(PathBuf) -> T,
) -> Result<Vec<T>, D::Error> {
    let parse_spec = |value| match value {
        toml::Value::String(path) => Ok(from_path(path.into())),
        table => table.try_into().map_err(D::Error::custom),
    };
    deserialize_one_or_many(deserializer)?.into_iter().map(parse_spec).collect()
}
