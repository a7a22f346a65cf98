//! Path helpers that several kinds of source share.

pub fn has_tiff_extension(path: &str) -> bool {
    [".tif", ".tiff"].iter().any(|extension| path.to_ascii_lowercase().ends_with(extension))
}

/// Returns the last component of `path` before any wildcard or template field. Responses name their imagery, but must
/// not reveal the server's directories.
pub fn get_display_name(path: &str) -> &str {
    let literal_prefix =
        path.find(['{', '*']).map_or(path, |index| path[..index].trim_end_matches(|c| !matches!(c, '/' | '\\')));
    literal_prefix.rsplit(['/', '\\']).find(|component| !matches!(*component, "" | "." | "..")).unwrap_or("imagery")
}
