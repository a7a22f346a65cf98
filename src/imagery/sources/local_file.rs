//! Reads of local files that fail if the file is no longer the version that was opened.
//!
//! Cells are stored under that version's fingerprint. Each read is checked before it returns, so bytes of any other
//! version reach no cache and no store.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::SystemTime;

use crate::error::{Error, ErrorKind, Result};
use crate::fingerprint::Fingerprint;

/// The length of the file prefix that is hashed into a TIFF's version. The first read of a remote file covers it.
pub const VERSION_PREFIX_BYTES: u64 = 32 << 10;

const CHANGE_REMEDY: &str = "restore it with its modification time, or restart to use the new version";

pub fn create_changed_error() -> Error {
    ErrorKind::SourceFailed.with_message(format_args!("the file has changed since start-up; {CHANGE_REMEDY}"))
}

/// The error for a file that could be read at start-up, and now fails with `cause`.
pub fn create_unreadable_error(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    let message = format!("the file can no longer be read ({cause}); {CHANGE_REMEDY}");
    ErrorKind::SourceFailed.with_message(message).with_source(cause)
}

/// Reads all of the file at `path`, whose [`Fingerprint::from_file_metadata`] must be `expected_version`.
pub fn read_unchanged_file(path: &Path, expected_version: Fingerprint) -> Result<Vec<u8>> {
    let read_file = || -> io::Result<_> {
        let (mut file, mut bytes) = (File::open(path)?, Vec::new());
        let metadata = file.metadata()?;
        file.read_to_end(&mut bytes)?;
        let is_unchanged = Fingerprint::from_file_metadata(&metadata)? == expected_version
            && FileState::from(&file.metadata()?) == FileState::from(&metadata);
        Ok(is_unchanged.then_some(bytes))
    };
    read_file().map_err(create_unreadable_error)?.ok_or_else(create_changed_error)
}

/// The metadata that a write changes.
#[derive(PartialEq)]
struct FileState {
    length: u64,
    modified_time: Option<SystemTime>,
    /// Unlike the modification time, this cannot be set back, so it reveals a file that was restored during a read.
    status_change_time: Option<(i64, i64)>,
}

impl From<&Metadata> for FileState {
    fn from(metadata: &Metadata) -> Self {
        let (length, modified_time) = (metadata.len(), metadata.modified().ok());
        Self { length, modified_time, status_change_time: get_status_change_time(metadata) }
    }
}

/// An open file, and what identified it when the handle was created.
struct FileHandle {
    file: File,
    state: FileState,
    version: Fingerprint,
    prefix_hash: Fingerprint,
}

impl FileHandle {
    fn new(file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        let prefix = read_bytes_at(&file, 0, metadata.len().min(VERSION_PREFIX_BYTES) as usize)?;
        Ok(Self {
            file,
            state: FileState::from(&metadata),
            version: Fingerprint::from_file_metadata(&metadata)?,
            prefix_hash: Fingerprint::default().chain_bytes(prefix),
        })
    }

    /// Returns `None` if the file's state after the read is not `self.state`.
    fn read_if_unchanged(&self, offset: u64, length: usize) -> Option<io::Result<Vec<u8>>> {
        let bytes = read_bytes_at(&self.file, offset, length);
        self.file.metadata().is_ok_and(|metadata| FileState::from(&metadata) == self.state).then_some(bytes)
    }
}

/// A file that stays open for reads of byte ranges.
pub struct LocalFile {
    path: PathBuf,
    pub length: u64,
    /// The [`Fingerprint::from_file_metadata`] of the file when it was opened.
    pub version: Fingerprint,
    handle: RwLock<Arc<FileHandle>>,
}

impl LocalFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let handle = FileHandle::new(File::open(path)?)?;
        let (length, version) = (handle.state.length, handle.version);
        Ok(Self { path: path.to_owned(), length, version, handle: RwLock::new(Arc::new(handle)) })
    }

    /// A change of the file is reported as an [`io::Error`] that wraps a transient [`Error`].
    pub fn read_range(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let handle = self.handle.read().unwrap_or_else(PoisonError::into_inner).clone();
        handle
            .read_if_unchanged(offset, length)
            .or_else(|| self.reopen_original(&handle)?.read_if_unchanged(offset, length))
            .unwrap_or_else(|| Err(io::Error::other(create_changed_error())))
    }

    /// Replaces `stale_handle` with a handle to the original version, if there is one. The open file still is that
    /// version after a rename, a deletion or a restore in place. After a restore by renaming, the file at `path` is.
    fn reopen_original(&self, stale_handle: &FileHandle) -> Option<Arc<FileHandle>> {
        let check_version = |file: io::Result<File>| {
            let handle = file.and_then(FileHandle::new).ok()?;
            (handle.version == self.version && handle.prefix_hash == stale_handle.prefix_hash).then_some(handle)
        };
        let handle =
            Arc::new(check_version(stale_handle.file.try_clone()).or_else(|| check_version(File::open(&self.path)))?);
        *self.handle.write().unwrap_or_else(PoisonError::into_inner) = handle.clone();
        Some(handle)
    }
}

#[cfg(unix)]
fn get_status_change_time(metadata: &Metadata) -> Option<(i64, i64)> {
    use std::os::unix::fs::MetadataExt;
    Some((metadata.ctime(), metadata.ctime_nsec()))
}

#[cfg(windows)]
fn get_status_change_time(_: &Metadata) -> Option<(i64, i64)> {
    None
}

fn read_bytes_at(file: &File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    #[cfg(unix)]
    std::os::unix::fs::FileExt::read_exact_at(file, &mut bytes, offset)?;
    #[cfg(windows)]
    if std::os::windows::fs::FileExt::seek_read(file, &mut bytes, offset)? < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(bytes)
}
