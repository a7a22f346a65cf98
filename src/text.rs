//! Text encodings, and the `#fragment` of a path.

use std::borrow::Cow;
use std::path::Path;
use std::str::FromStr;

use serde::Deserialize;

use crate::error::{Error, ErrorKind, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

impl Encoding {
    /// The Windows variant of Shift JIS.
    pub const CP932: Self = Self(encoding_rs::SHIFT_JIS);

    /// A byte-order mark overrides the encoding. Invalid sequences become U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        self.0.decode(bytes).0
    }
}

impl Default for Encoding {
    fn default() -> Self {
        Self(encoding_rs::UTF_8)
    }
}

impl FromStr for Encoding {
    type Err = Error;

    /// Accepts WHATWG labels, and the code page numbers that Windows and `.cpg` files use.
    fn from_str(name: &str) -> Result<Self> {
        let label = name.trim().to_ascii_lowercase();
        let label = match label.trim_start_matches(['c', 'p']).trim_start_matches("ansi ") {
            "65001" => "utf-8".to_owned(),
            "932" => "shift_jis".to_owned(),
            "936" => "gbk".to_owned(),
            "950" => "big5".to_owned(),
            "latin-1" => "latin1".to_owned(),
            code_page @ ("874" | "949") => format!("windows-{code_page}"),
            code_page if code_page.starts_with("125") => format!("windows-{code_page}"),
            iso_number if iso_number.starts_with("8859") => format!("iso{iso_number}").replace('-', ""),
            _ => label,
        };
        encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).map(Self).ok_or_else(|| {
            ErrorKind::Invalid.with_message(format!("{name:?} is not a known encoding, such as utf-8, cp1252 or cp932"))
        })
    }
}

impl TryFrom<String> for Encoding {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

/// The remedy for text that [`has_decoding_errors`].
pub(crate) const ENCODING_HINT: &str = "name its encoding, as in --encoding cp1252";

pub(crate) fn has_decoding_errors(text: &str) -> bool {
    text.contains(char::REPLACEMENT_CHARACTER)
}

/// Splits `towns.gpkg#2020` into a file path and a layer or sheet name.
pub(crate) fn split_path_fragment(path: &Path) -> (&Path, Option<&str>) {
    const CONTAINER_EXTENSIONS: [&str; 6] = [".gpkg", ".zip", ".xlsx", ".xlsm", ".xls", ".ods"];
    let is_container =
        |file: &str| CONTAINER_EXTENSIONS.iter().any(|extension| file.to_ascii_lowercase().ends_with(extension));
    let text = path.to_str().unwrap_or_default();
    match text.match_indices('#').find(|(index, _)| is_container(&text[..*index])) {
        Some((index, _)) => (text[..index].as_ref(), Some(&text[index + 1..])),
        None => (path, None),
    }
}
