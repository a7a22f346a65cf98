//! The config file: one flat TOML table that holds the keys of every group of settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::de::{self, DeserializeOwned, IgnoredAny, Visitor};

use super::commands::{EstimateSettings, PrecomputeSettings, ValidateSettings};
use super::file_source::FileSource;
use super::server::{AccessSettings, LimitSettings, ServerSettings};
use super::sources::{RuntimeSettings, SourceSettings};
use crate::model::Bundle;

/// The keys of [`SourceSettings`] that also apply to `--areas` and `--truth`.
const DIALECT_KEYS: [&str; 2] = ["encoding", "thousands"];

/// Every command validates all groups, and ignores those that it does not use.
pub struct Config {
    pub sources: SourceSettings,
    pub runtime: RuntimeSettings,
    pub server: ServerSettings,
    pub access: AccessSettings,
    pub limits: LimitSettings,
    pub estimate: EstimateSettings,
    pub validate: ValidateSettings,
    pub precompute: PrecomputeSettings,
    /// The file that was read, if any.
    pub path: Option<PathBuf>,
    /// Whether the file has keys, and none of them describes sources. Only then may the demo supply the sources.
    pub(super) is_demo_allowed: bool,
}

impl Config {
    /// Reads the file at `path`. Relative paths in it are resolved against its directory.
    pub(super) fn read_file(file_source: FileSource, path: &Path) -> anyhow::Result<Self> {
        let text = file_source.read_text(path)?;
        let mut config = Self::parse(&text).with_context(|| format!("invalid config file {}", path.display()))?;
        config.path = Some(path.to_owned());
        config.sources.file_source = file_source;
        config.resolve_paths(path.parent().unwrap_or(path));
        Ok(config)
    }

    /// Deserializes `text` once per group, because `serde(flatten)` accepts unknown keys and loses the line and key of
    /// a type error.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let mut known_keys = Vec::new();
        let sources = parse_group(text, &mut known_keys)?;
        let table: BTreeMap<String, IgnoredAny> = toml::from_str(text)?;
        let describes_sources = |key: &&str| table.contains_key(*key) && !DIALECT_KEYS.contains(key);
        let config = Self {
            path: None,
            is_demo_allowed: !table.is_empty() && !known_keys.iter().any(describes_sources),
            sources,
            runtime: parse_group(text, &mut known_keys)?,
            server: parse_group(text, &mut known_keys)?,
            access: parse_group(text, &mut known_keys)?,
            limits: parse_group(text, &mut known_keys)?,
            estimate: parse_group(text, &mut known_keys)?,
            validate: parse_group(text, &mut known_keys)?,
            precompute: parse_group(text, &mut known_keys)?,
        };
        if let Some(key) = table.keys().find(|key| !known_keys.contains(&key.as_str())) {
            bail!("unknown field `{key}`, expected one of `{}`", known_keys.join("`, `"));
        }
        Ok(config)
    }

    /// Prefixes each relative path with `directory`. URLs, presets and names of shipped models are unchanged.
    pub fn resolve_paths(&mut self, directory: &Path) {
        let Self { sources, runtime, access, estimate, validate, .. } = self;
        for spec in sources.imagery.values_mut().flat_map(|layer| &mut layer.specs) {
            *spec = spec.resolve_relative_to(directory);
        }
        let is_url = |path: &PathBuf| path.to_string_lossy().contains("://");
        let paths = (sources.model.iter_mut().filter(|model| !Bundle::is_shipped(model)))
            .chain(sources.totals.iter_mut().map(|spec| &mut spec.path))
            .chain(&mut sources.municipalities)
            .chain(runtime.store.as_mut().filter(|store| !is_url(store)))
            .chain(&mut access.key_file)
            .chain(&mut estimate.areas)
            .chain(&mut estimate.output)
            .chain(&mut validate.truth);
        for path in paths.filter(|path| !path.as_os_str().is_empty()) {
            *path = directory.join(&path);
        }
    }
}

/// Deserializes group `T` from `text`, ignoring other keys, and appends the keys of `T` to `known_keys`.
fn parse_group<T: DeserializeOwned>(text: &str, known_keys: &mut Vec<&'static str>) -> Result<T, toml::de::Error> {
    _ = T::deserialize(KeyCollector(known_keys));
    toml::from_str(text)
}

/// A deserializer that records the field names of a struct, and then fails.
struct KeyCollector<'a>(&'a mut Vec<&'static str>);

impl<'de> de::Deserializer<'de> for KeyCollector<'_> {
    type Error = de::value::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        self.0.extend(fields);
        self.deserialize_any(visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _visitor: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("only field names are collected"))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::super::flags::Flags;
    use super::*;

    fn get_parse_error(text: &str) -> String {
        Config::parse(text).err().unwrap().to_string()
    }

    #[test]
    fn flag_overrides_file_overrides_default() {
        #[derive(Parser)]
        struct Arguments {
            #[command(flatten)]
            limits: Flags<LimitSettings>,
        }
        let mut config = Config::parse("max_blocks = 5\nqueue = 6").unwrap();
        Arguments::parse_from(["skycensus", "--max-blocks", "2000"]).limits.apply_to(&mut config.limits).unwrap();
        let LimitSettings { max_blocks, queue, max_body, .. } = config.limits;
        assert_eq!((max_blocks, queue.get(), max_body.0), (2000, 6, 256_000_000));
    }

    #[test]
    fn unknown_key_error_names_the_key() {
        for key in ["prot", "config", "imagery_flags", "file_source"] {
            let message = get_parse_error(&format!("{key} = 1"));
            assert!(message.starts_with(&format!("unknown field `{key}`")) && message.contains("`port`"), "{message}");
        }
    }

    #[test]
    fn type_error_quotes_the_line() {
        for line in ["port = \"http\"", "cache_size = \"large\"", "model = 3", "query.year = true"] {
            assert!(get_parse_error(&format!("threads = 1\n{line}")).contains(line), "{line}");
        }
    }
}
