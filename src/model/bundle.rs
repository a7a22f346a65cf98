//! Model bundles, embedded in the binary or read from a directory.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::manifest::Manifest;
use super::precision::Precision;
use crate::error::{Error, ErrorKind, Result, fail, format_list};

pub const DEFAULT_MODEL: &str = "rgb-30m";
pub const MANIFEST_FILE: &str = "manifest.json";
pub const GRAPH_FILE: &str = Precision::Fp32.graph_file_name();

macro_rules! embed_bundle {
    ($name:literal) => {
        (
            $name,
            include_str!(concat!("../../models/", $name, "/manifest.json")),
            include_bytes!(concat!("../../models/", $name, "/model.onnx")),
        )
    };
}

/// The name, manifest and fp32 graph of each shipped model.
const SHIPPED_BUNDLES: &[(&str, &str, &[u8])] = &[embed_bundle!("rgb-30m"), embed_bundle!("marble-500m")];

#[derive(Debug, Clone)]
pub struct Bundle {
    pub manifest: Manifest,
    /// The fp32 graph.
    pub graph: Cow<'static, [u8]>,
    /// The directory of the reduced-precision graphs. If it is `None`, only `graph` can run.
    pub directory: Option<PathBuf>,
}

impl Bundle {
    /// Opens the shipped model called `name_or_path` or, if there is none, the bundle directory at that path.
    pub fn open_by_name(name_or_path: &Path) -> Result<Self> {
        if let Some((_, manifest, graph)) = SHIPPED_BUNDLES.iter().find(|(name, ..)| name_or_path.as_os_str() == *name)
        {
            return Ok(Self { manifest: Manifest::parse(manifest)?, graph: Cow::Borrowed(graph), directory: None });
        }
        if !name_or_path.is_dir() {
            let shipped_names = format_list(SHIPPED_BUNDLES.iter().map(|(name, ..)| name));
            fail!(NotFound, "the model {name_or_path:?} is neither a directory nor a shipped model ({shipped_names})");
        }
        Self::open_directory(name_or_path)
    }

    pub fn is_shipped(name: &Path) -> bool {
        SHIPPED_BUNDLES.iter().any(|(shipped_name, ..)| name.as_os_str() == *shipped_name)
    }

    pub fn open_directory(directory: &Path) -> Result<Self> {
        let read_bundle = || -> Result<Self> {
            let json = fs::read_to_string(directory.join(MANIFEST_FILE))
                .map_err(|error| build_read_error(Path::new(MANIFEST_FILE), error))?;
            let graph =
                fs::read(directory.join(GRAPH_FILE)).map_err(|error| build_read_error(Path::new(GRAPH_FILE), error))?;
            Ok(Self { manifest: Manifest::parse(&json)?, graph: graph.into(), directory: Some(directory.to_owned()) })
        };
        read_bundle().map_err(|error| error.with_context(format!("the bundle {}", directory.display())))
    }

    /// Reads the graph in `precision`. Returns `None` if `reduced` in the manifest does not list that precision.
    pub(super) fn read_reduced_graph(&self, precision: Precision) -> Result<Option<Vec<u8>>> {
        let is_listed = self.manifest.reduced.iter().any(|graph| graph.precision == precision);
        let Some(directory) = self.directory.as_ref().filter(|_| is_listed) else { return Ok(None) };
        let path = directory.join(precision.graph_file_name());
        fs::read(&path).map(Some).map_err(|error| build_read_error(&path, error))
    }
}

fn build_read_error(path: &Path, error: io::Error) -> Error {
    ErrorKind::Unusable.wrap_error(error).with_context(format!("cannot read {}", path.display()))
}
