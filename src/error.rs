//! The library's error type: a kind, a message that names the cause and the remedy, and the underlying error.

use std::error::Error as StdError;
use std::fmt::Display;
use std::sync::Arc;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The category of an error. HTTP maps each kind to one status code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// Malformed input.
    Invalid,
    /// A code, model or year that is not loaded.
    NotFound,
    /// Input that exceeds a documented limit.
    TooLarge,
    /// An unsupported media type.
    UnsupportedMedia,
    /// Well-formed input that cannot produce an estimate.
    Unusable,
    /// The block queue or the request memory is at capacity.
    Busy,
    /// The client disconnected, or the request timed out.
    Cancelled,
    /// A source that the operator configured could not be read.
    SourceFailed,
    /// A source that the operator configured timed out.
    SourceTimeout,
    /// A defect in this program or in ONNX Runtime.
    Internal,
}

impl ErrorKind {
    pub fn with_message(self, message: impl Display) -> Error {
        Error { kind: self, message: message.to_string(), source: None }
    }

    /// Creates an error that has `source` as its cause, and the text of `source` as its message.
    pub fn wrap_error(self, source: impl StdError + Send + Sync + 'static) -> Error {
        self.with_message(&source).with_source(source)
    }
}

/// The message is complete without the source, so an HTTP response can show it alone.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    message: String,
    #[source]
    source: Option<Arc<dyn StdError + Send + Sync>>,
}

impl Error {
    /// Prefixes the message with the file, feature or parameter that `subject` names.
    #[must_use]
    pub fn with_context(self, subject: impl Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    /// Attaches the underlying error. Logs and the CLI print it, so it must not contain a credential.
    #[must_use]
    pub fn with_source(self, source: impl StdError + Send + Sync + 'static) -> Self {
        Self { source: Some(Arc::new(source)), ..self }
    }

    /// Whether a retry may succeed. Transient errors are never cached.
    pub fn is_transient(&self) -> bool {
        matches!(self.kind, ErrorKind::SourceFailed | ErrorKind::SourceTimeout)
    }
}

/// Returns early with an error of the given kind.
macro_rules! fail {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::error::ErrorKind::$kind.with_message(format_args!($($message)+)))
    };
}
pub(crate) use fail;

/// Joins `error` and its sources with colons, omitting each source that an earlier message already quotes.
pub fn format_error_chain(error: &dyn StdError) -> String {
    let sources = std::iter::successors(error.source(), |&source| source.source()).map(ToString::to_string);
    sources
        .fold(error.to_string(), |text, source| if text.contains(&source) { text } else { format!("{text}: {source}") })
}

/// Joins `items` with commas for a message, truncating a long list.
pub(crate) fn format_list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    const MAX_LISTED_ITEMS: usize = 12;
    let mut items = items.into_iter();
    let listed: Vec<String> = items.by_ref().take(MAX_LISTED_ITEMS).map(|item| item.to_string()).collect();
    match (listed.is_empty(), items.count()) {
        (true, _) => "none".to_owned(),
        (false, 0) => listed.join(", "),
        (false, omitted_count) => format!("{} and {omitted_count} more", listed.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn error_chain_prints_each_cause_once() {
        let quoted = ErrorKind::Unusable.wrap_error(std::io::Error::other("disk full")).with_context("a.tif");
        assert_eq!(quoted.source().unwrap().to_string(), "disk full");
        assert_eq!(format_error_chain(&quoted), "a.tif: disk full");
        let unquoted = ErrorKind::Unusable.with_message("cannot write").with_source(std::io::Error::other("disk full"));
        assert_eq!(format_error_chain(&unquoted), "cannot write: disk full");
    }
}
