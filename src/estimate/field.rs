//! The typed value of a feature property, independent of the output format.

use geojson::JsonValue;
use serde::Serialize;

/// The variant gives the property's type even when its value is null.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Field<'a> {
    Number(Option<f64>),
    Text(Option<&'a str>),
    Flag(Option<bool>),
    /// A property of a posted feature.
    Posted(&'a JsonValue),
}

impl From<f64> for Field<'_> {
    fn from(number: f64) -> Self {
        Self::Number(Some(number))
    }
}

impl From<Option<f64>> for Field<'_> {
    fn from(number: Option<f64>) -> Self {
        Self::Number(number)
    }
}

impl From<bool> for Field<'_> {
    fn from(flag: bool) -> Self {
        Self::Flag(Some(flag))
    }
}

impl From<Option<bool>> for Field<'_> {
    fn from(flag: Option<bool>) -> Self {
        Self::Flag(flag)
    }
}

/// Declares a struct whose fields are both an OpenAPI schema and a list of output properties, so that the two cannot
/// diverge. `iter_listed_fields` returns the fields in the first braces, and omits those after `unlisted`.
macro_rules! define_properties {
    (
        $(#[$($struct_attribute:tt)*])*
        pub struct $name:ident { $($(#[$($attribute:tt)*])* pub $field:ident: $field_type:ty,)* }
        $(unlisted { $($unlisted_fields:tt)* })?
    ) => {
        $(#[$($struct_attribute)*])*
        pub struct $name { $($(#[$($attribute)*])* pub $field: $field_type,)* $($($unlisted_fields)*)? }

        impl $name {
            fn iter_listed_fields<'a>(&self) -> impl Iterator<Item = (&'a str, Field<'a>)> + use<'a> {
                [$((stringify!($field), Field::from(self.$field))),*].into_iter()
            }
        }
    };
}
pub(super) use define_properties;
