//! Parses a recipe file. The `method` key selects the training method, which defines all other keys.

use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::dense;
use crate::papers::{multihead, ordinal};

#[derive(Deserialize)]
#[serde(tag = "method", rename_all = "kebab-case")]
pub enum Recipe {
    /// A small, fully convolutional network, fitted to the counts of small areas.
    Dense(Box<dense::Recipe>),
    /// A ResNet-18 that scores 1 km tiles, fitted to soft labels and then to district totals.
    Ordinal(Box<ordinal::Recipe>),
    /// A ResNet-50 with several stems, fitted to the age groups of mesh squares.
    Multihead(Box<multihead::Recipe>),
}

impl Recipe {
    /// Returns the parsed recipe and its source text, which is copied into the bundle unchanged.
    pub fn read_file(path: &Path) -> Result<(Self, String)> {
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read recipe {}", path.display()))?;
        let recipe = toml::from_str(&text).with_context(|| format!("recipe {} is not valid", path.display()))?;
        Ok((recipe, text))
    }
}
