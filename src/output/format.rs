//! The output formats, and the names that select them.

use std::path::Path;
use std::str::FromStr;

use crate::error::{Error, Result, fail};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Format {
    #[default]
    GeoJson,
    Csv,
    GeoTiff,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::GeoJson, Self::Csv, Self::GeoTiff];

    /// Returns the values of the `f` parameter, the file extensions and the media type.
    fn get_identifiers(self) -> (&'static [&'static str], &'static [&'static str], &'static str) {
        match self {
            Self::GeoJson => (&["geojson", "json"], &["geojson", "json"], "application/geo+json"),
            Self::Csv => (&["csv"], &["csv"], "text/csv; charset=utf-8"),
            Self::GeoTiff => (&["geotiff"], &["tif", "tiff"], "image/tiff; application=geotiff"),
        }
    }

    /// The values of the `f` parameter. The first is the preferred one.
    fn names(self) -> &'static [&'static str] {
        self.get_identifiers().0
    }

    /// The first is the preferred one.
    pub fn extensions(self) -> &'static [&'static str] {
        self.get_identifiers().1
    }

    pub fn media_type(self) -> &'static str {
        self.get_identifiers().2
    }

    pub fn from_path(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::ALL
            .into_iter()
            .find(|format| format.extensions().iter().any(|candidate| extension.eq_ignore_ascii_case(candidate)))
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let Some(format) = Self::ALL.into_iter().find(|format| format.names().contains(&name)) else {
            let supported_names = Self::ALL.map(|format| format.names()[0]).join(", ");
            fail!(Invalid, "f={name} is not a supported format; use one of {supported_names}");
        };
        Ok(format)
    }
}
