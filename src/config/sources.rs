//! The settings that define an estimator: its input files, and the resources that it computes with.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use serde::{Deserialize, Deserializer};

use super::file_source::FileSource;
use super::flags::parse_defaults;
use super::values::{ByteSize, deserialize_one_or_many, deserialize_specs};
use crate::census::{BoundaryFields, Dialect, ExtraColumns, TotalsColumns, TotalsSpec};
use crate::imagery::SourceSpec;
use crate::model::Device;
use crate::text::Encoding;

/// The models, imagery and census files.
#[derive(Default, clap::Args, Deserialize)]
#[serde(default)]
pub struct SourceSettings {
    /// A shipped model or a bundle directory. Repeatable; the first is the default [default: rgb-30m]
    #[arg(long, env = "SKYCENSUS_MODEL", value_delimiter = ';')]
    #[serde(deserialize_with = "deserialize_one_or_many")]
    pub model: Vec<PathBuf>,
    /// A layer's imagery: a GeoTIFF, directory, glob, {z}/{x}/{y} template, URL, sentinel-2 or landsat. Repeatable, as
    /// in day@2015=old.tif and day@2020=new.tif
    #[arg(long = "imagery", env = "SKYCENSUS_IMAGERY", value_delimiter = ';', value_name = "LAYER=SOURCE")]
    #[arg(value_parser = parse_imagery_flag)]
    #[serde(skip)]
    pub(super) imagery_flags: Vec<(String, SourceSpec)>,
    /// Keyed by layer name.
    #[arg(skip)]
    pub imagery: BTreeMap<String, LayerSources>,
    /// Boundaries with `code`, `name` and, optionally, `district`: GeoJSON, GeoPackage, FlatGeobuf or a Shapefile
    #[arg(long, env = "SKYCENSUS_MUNICIPALITIES", value_name = "FILE")]
    pub municipalities: Option<PathBuf>,
    #[arg(skip)]
    pub municipality_fields: BoundaryFields,
    /// A CSV file or workbook with `code` and `population` and, optionally, `year`, `jobs` and ages. Repeatable
    #[arg(long, env = "SKYCENSUS_TOTALS", value_delimiter = ';', value_name = "FILE")]
    #[arg(value_parser = PathBufValueParser::new().map(TotalsSpec::from_path))]
    #[serde(deserialize_with = "deserialize_totals")]
    pub totals: Vec<TotalsSpec>,
    #[arg(skip)]
    pub totals_columns: TotalsColumns,
    #[arg(skip)]
    pub extra_columns: ExtraColumns,
    /// The encoding of CSV files, and of Shapefiles that declare none, such as cp1252 or cp932 [default: utf-8]
    #[arg(long, env = "SKYCENSUS_ENCODING")]
    pub encoding: Option<Encoding>,
    /// The thousands separator in tables, for ambiguous numbers such as 120.000
    #[arg(long, env = "SKYCENSUS_THOUSANDS", value_name = "MARK")]
    pub thousands: Option<char>,
    #[arg(skip)]
    pub census_credit: Option<String>,
    /// Where the imagery and census paths are read from.
    #[arg(skip)]
    #[serde(skip)]
    pub file_source: FileSource,
}

impl SourceSettings {
    pub fn to_dialect(&self) -> Dialect {
        Dialect { encoding: self.encoding, thousands: self.thousands }
    }

    pub fn iter_imagery(&self) -> impl Iterator<Item = (&str, &SourceSpec)> {
        self.imagery.iter().flat_map(|(name, layer)| layer.specs.iter().map(move |spec| (name.as_str(), spec)))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.model.is_empty() && self.imagery.is_empty() && self.municipalities.is_none() && self.totals.is_empty()
    }

    /// Replaces the sources of each layer that `--imagery` names. They inherit the options of a config entry only if it
    /// has no `path`, because the options of another raster would be wrong for them.
    pub(super) fn merge_imagery_flags(&mut self) {
        let mut overrides: BTreeMap<String, LayerSources> = BTreeMap::new();
        for (layer_name, SourceSpec { path, year, .. }) in std::mem::take(&mut self.imagery_flags) {
            let mut configured = self.imagery.get(&layer_name).into_iter().flat_map(|layer| &layer.specs);
            let template = configured.find(|spec| spec.path.as_os_str().is_empty()).cloned().unwrap_or_default();
            let spec = SourceSpec { path, year: year.or(template.year), ..template };
            overrides.entry(layer_name).or_default().specs.push(spec);
        }
        self.imagery.extend(overrides);
    }
}

/// The device, threads, cache and cell store.
#[derive(clap::Args, Deserialize)]
#[serde(default = "parse_defaults")]
pub struct RuntimeSettings {
    /// The device that runs inference
    #[arg(long, env = "SKYCENSUS_DEVICE", default_value = "auto")]
    pub device: Device,
    /// Run the float32 graph even if a bundle has a faster int8 or fp16 graph [default: only with --store]
    #[arg(long, env = "SKYCENSUS_FULL_PRECISION", num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
    pub full_precision: Option<bool>,
    /// The number of blocks computed concurrently [default: the cores available to the process]
    #[arg(long, env = "SKYCENSUS_THREADS")]
    pub threads: Option<NonZeroUsize>,
    /// The capacity of the in-memory block cache
    #[arg(long, env = "SKYCENSUS_CACHE_SIZE", value_name = "SIZE", default_value = "512MB")]
    pub cache_size: ByteSize,
    /// A directory or s3://BUCKET/PREFIX that persists computed cells across restarts and replicas
    #[arg(long, env = "SKYCENSUS_STORE", value_name = "LOCATION")]
    pub store: Option<PathBuf>,
}

/// The sources of one layer, one per year.
#[derive(Default)]
pub struct LayerSources {
    pub specs: Vec<SourceSpec>,
}

impl<'de> Deserialize<'de> for LayerSources {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { specs: deserialize_specs(deserializer, SourceSpec::from_path)? })
    }
}

fn deserialize_totals<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<TotalsSpec>, D::Error> {
    deserialize_specs(deserializer, TotalsSpec::from_path)
}

/// Parses `LAYER=SOURCE` or `LAYER@YEAR=SOURCE` into the layer name and the source.
pub fn parse_imagery_flag(text: &str) -> Result<(String, SourceSpec), String> {
    let parts = text.split_once('=').filter(|(key, path)| !key.is_empty() && !key.contains('/') && !path.is_empty());
    let (key, path) = parts.ok_or("expected LAYER=SOURCE, as in day=scene.tif")?;
    let (layer_name, year) = key.split_once('@').map_or((key, None), |(name, year)| (name, Some(year.parse())));
    let year = year.transpose().map_err(|_| "expected a year after the @, as in day@2020=scene.tif")?;
    Ok((layer_name.to_owned(), SourceSpec { year, ..SourceSpec::from_path(path) }))
}
