//! Reads the files that settings name, from disk or from the demo that is embedded in the binary.

use std::path::Path;

use anyhow::Context;

use crate::geo::{Feature, parse_geojson_features, read_vector_file};
use crate::imagery::{Source, SourceSpec};
use crate::text::Encoding;

macro_rules! embed_files {
    ($($name:literal),+) => { &[$(($name, include_bytes!(concat!("../../demo/", $name)))),+] };
}

pub(super) const DEMO_CONFIG_FILE: &str = "skycensus.toml";
const DEMO_FILES: &[(&str, &[u8])] =
    embed_files!("skycensus.toml", "landsat7.tif", "neighbourhoods.geojson", "totals.csv");

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum FileSource {
    #[default]
    Disk,
    EmbeddedDemo,
}

impl FileSource {
    pub fn read_bytes(self, path: &Path) -> anyhow::Result<Vec<u8>> {
        match self {
            Self::Disk => std::fs::read(path).with_context(|| format!("cannot read {}", path.display())),
            Self::EmbeddedDemo => {
                let entry = DEMO_FILES.iter().find(|(name, _)| path == Path::new(name));
                Ok(entry.with_context(|| format!("the embedded demo has no file {}", path.display()))?.1.to_vec())
            }
        }
    }

    pub fn read_text(self, path: &Path) -> anyhow::Result<String> {
        String::from_utf8(self.read_bytes(path)?).with_context(|| format!("{} is not UTF-8 text", path.display()))
    }

    pub fn read_features(self, path: &Path, encoding: Option<Encoding>) -> anyhow::Result<Vec<Feature>> {
        Ok(match self {
            Self::Disk => read_vector_file(path, encoding)?,
            Self::EmbeddedDemo => parse_geojson_features(&self.read_text(path)?)?,
        })
    }

    pub fn open_imagery(self, spec: &SourceSpec) -> anyhow::Result<Source> {
        Ok(match self {
            Self::Disk => Source::open(spec)?,
            Self::EmbeddedDemo => {
                Source::from_bytes(&spec.path.to_string_lossy(), self.read_bytes(&spec.path)?, None, spec)?
            }
        })
    }
}
