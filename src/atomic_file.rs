//! Atomic file writes that preserve symbolic links, special files and permissions.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// Linux's limit on the length of a chain of symbolic links.
const MAX_LINK_COUNT: usize = 40;

/// Writes `bytes` to `path`, following symbolic links.
///
/// A regular file is replaced by renaming a temporary file with the same permissions, so a failure leaves it intact.
/// A FIFO, a device or an open descriptor such as `/dev/stdout` cannot be replaced, and is written to directly.
pub fn write_file_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let metadata = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        result => Some(result?),
    };
    let target_path = resolve_links(std::path::absolute(path)?)?;
    let is_descriptor = is_descriptor_path(&target_path);
    if is_descriptor && target_path.ends_with("1") {
        // Reopening standard output would lose its file offset, and fails if it is a socket.
        return write_to_stdout(bytes);
    }
    if is_descriptor || metadata.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return File::options().write(true).append(is_descriptor).open(path)?.write_all(bytes);
    }
    replace_file(&target_path, metadata.as_ref(), bytes)
}

/// Flushes too, because a failure to flush at exit is not reported.
pub(crate) fn write_to_stdout(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes)?;
    stdout.flush()
}

/// Follows symbolic links up to a file, a descriptor, or a path that does not exist.
fn resolve_links(mut path: PathBuf) -> io::Result<PathBuf> {
    for _ in 0..=MAX_LINK_COUNT {
        if !path.is_symlink() || is_descriptor_path(&path) {
            return Ok(path);
        }
        path.set_file_name(path.read_link()?);
    }
    Err(io::Error::other(format!("the path has over {MAX_LINK_COUNT} levels of symbolic links")))
}

fn is_descriptor_path(path: &Path) -> bool {
    let directory = path.parent().and_then(|directory| directory.canonicalize().ok());
    directory.is_some() && directory == Path::new("/dev/fd").canonicalize().ok()
}

/// `metadata` describes the existing file at `path`, if there is one.
fn replace_file(path: &Path, metadata: Option<&Metadata>, bytes: &[u8]) -> io::Result<()> {
    let (builder, directory) = (tempfile::Builder::new(), path.parent().unwrap_or(path));
    let mut file = match metadata {
        // Mode 600, so that nobody can open the file before it has its final permissions.
        Some(_) => builder.tempfile_in(directory)?,
        None => builder.make_in(directory, |path| File::create_new(path))?,
    };
    file.write_all(bytes)?;
    if let Some(metadata) = metadata {
        copy_permissions(metadata, file.as_file());
    }
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// Copies the mode, and the owner and group if the process may set them. Errors are ignored, because some file systems
/// have no permissions, and elsewhere a failure leaves `file` private.
#[cfg(unix)]
fn copy_permissions(metadata: &Metadata, file: &File) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    // The group's permissions must not pass to a different group.
    let mode_mask = if fchown(file, None, Some(metadata.gid())).is_ok() { 0o777 } else { 0o707 };
    _ = file.set_permissions(fs::Permissions::from_mode(metadata.mode() & mode_mask));
    _ = fchown(file, Some(metadata.uid()), None);
}

#[cfg(not(unix))]
fn copy_permissions(metadata: &Metadata, file: &File) {
    _ = file.set_permissions(metadata.permissions());
}
