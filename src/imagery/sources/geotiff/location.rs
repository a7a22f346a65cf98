//! Opens a GeoTIFF's bytes, on disk or on a server.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use tempfile::NamedTempFile;
use tiff_reader::TiffError;
use tiff_reader::source::{FileSource, SharedSource, TiffSource};

use crate::error::{Error, ErrorKind, Result, fail};
use crate::fingerprint::Fingerprint;
use crate::imagery::sources::local_file::LocalFile;
use crate::remote::{self, OpenedFile, RangeReader, RemoteClient, RemoteFile};

pub enum FileLocation {
    Local(PathBuf),
    Remote(RemoteFile),
}

pub struct TiffStorage {
    pub source: SharedSource,
    pub range_reader: Option<Arc<RangeReader>>,
    /// Derived from the file system's or the server's modification metadata.
    pub version: Fingerprint,
    /// Deleted when the last reader is dropped.
    _temporary_file: Option<Arc<NamedTempFile>>,
}

impl FileLocation {
    pub fn new(path: &str, client: &Arc<RemoteClient>) -> Result<Self> {
        Ok(if remote::is_url(path) { Self::Remote(client.resolve_url(path)?) } else { Self::Local(path.into()) })
    }

    pub(super) fn open_file(&self) -> Result<TiffStorage> {
        Ok(match self {
            Self::Local(path) if path.with_added_extension("msk").exists() => {
                fail!(Unusable, "the mask is in a separate .msk file; embed it with gdal_translate -of COG");
            }
            Self::Local(path) => {
                let file = LocalFile::open(path).map_err(convert_io_error)?;
                TiffStorage { version: file.version, ..TiffStorage::from_source(file) }
            }
            Self::Remote(file) => match RangeReader::open_file(file.clone())? {
                Some(OpenedFile::Ranged(reader)) => {
                    let (version, reader) = (Fingerprint::default().chain_json(&reader.version), Arc::new(reader));
                    TiffStorage { source: reader.clone(), range_reader: Some(reader), version, _temporary_file: None }
                }
                Some(OpenedFile::Downloaded(copy)) => {
                    let version = Fingerprint::from_file_content(copy.path()).map_err(convert_io_error)?;
                    let storage = TiffStorage::from_source(FileSource::open(copy.path())?);
                    TiffStorage { version, _temporary_file: Some(copy), ..storage }
                }
                None => fail!(NotFound, "the server has no such file"),
            },
        })
    }
}

impl TiffStorage {
    pub fn from_source(source: impl TiffSource + 'static) -> Self {
        Self { source: Arc::new(source), range_reader: None, version: Fingerprint::default(), _temporary_file: None }
    }
}

impl TiffSource for LocalFile {
    fn len(&self) -> u64 {
        self.length
    }

    fn read_exact_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, TiffError> {
        // `length` comes from the file, so it is checked before that much memory is allocated.
        if offset.checked_add(length as u64).is_none_or(|end| end > self.length) {
            return Err(TiffError::OffsetOutOfBounds { offset, length: length as u64, data_len: self.length });
        }
        self.read_range(offset, length).map_err(|error| TiffError::Io(error, String::new()))
    }
}

impl TiffSource for RangeReader {
    fn len(&self) -> u64 {
        self.length
    }

    fn read_exact_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, TiffError> {
        let bytes = self.read_range(offset..offset.saturating_add(length as u64));
        bytes.map_err(|error| TiffError::Io(io::Error::other(error), String::new()))
    }
}

/// Unwraps an error from `LocalFile` or `RangeReader`, and wraps any other.
fn convert_io_error(error: io::Error) -> Error {
    error
        .downcast()
        .unwrap_or_else(|error| ErrorKind::Unusable.wrap_error(error).with_context("the file cannot be read"))
}

impl From<TiffError> for Error {
    fn from(error: TiffError) -> Self {
        let message = match error {
            // The second field is a local path, which a response must not reveal.
            TiffError::Io(error, _) => return convert_io_error(error),
            TiffError::InvalidMagic => "the file is not a GeoTIFF".to_owned(),
            TiffError::DecodeOutputTooLarge { .. } => format!("{error}; save it in tiles (gdal_translate -of COG)"),
            TiffError::UnsupportedCompression(_)
            | TiffError::UnsupportedBitsPerSample(_)
            | TiffError::UnsupportedSampleFormat(_) => {
                format!("{error}; save it with DEFLATE, as Byte, UInt16 or Float32")
            }
            _ => format!("the TIFF is corrupt or truncated: {error}"),
        };
        ErrorKind::Unusable.with_message(message).with_source(error)
    }
}
