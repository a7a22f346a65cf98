//! A 128-bit hash that identifies a model, image or geometry, and is stable across machines and runs.

use std::fmt;
use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use sha2::{Digest, Sha256};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint([u8; 16]);

impl Fingerprint {
    /// Returns the hash of this fingerprint followed by `bytes`.
    #[must_use]
    pub fn chain_bytes(self, bytes: impl AsRef<[u8]>) -> Self {
        let digest = Sha256::new().chain_update(self.0).chain_update(bytes).finalize();
        Self(std::array::from_fn(|index| digest[index]))
    }

    #[must_use]
    pub fn chain_json(self, value: &impl serde::Serialize) -> Self {
        self.chain_bytes(serde_json::to_vec(value).unwrap_or_default())
    }

    pub fn from_file_content(path: &Path) -> io::Result<Self> {
        let (mut file, mut fingerprint) = (BufReader::with_capacity(1 << 20, File::open(path)?), Self::default());
        while let chunk @ [_, ..] = file.fill_buf()? {
            let length = chunk.len();
            fingerprint = fingerprint.chain_bytes(chunk);
            file.consume(length);
        }
        Ok(fingerprint)
    }

    /// Hashes a file's length and modification time.
    pub fn from_file_metadata(metadata: &Metadata) -> io::Result<Self> {
        let modified_time = metadata.modified()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
        Ok(Self::default().chain_json(&(metadata.len(), modified_time)))
    }
}

impl AsRef<[u8]> for Fingerprint {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}
