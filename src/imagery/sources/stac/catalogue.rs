//! A STAC collection's metadata, and the client and caches that all its years share.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use chrono::{Datelike, Utc};
use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use serde::Deserialize;
use url::Url;

use super::collection_url::{PLANETARY_COMPUTER_API, append_path, find_preset, split_collection_url};
use super::item::Asset;
use crate::error::{ErrorKind, Result, fail};
use crate::geo::LonLatBox;
use crate::imagery::raster::Raster;
use crate::imagery::sources::geotiff;
use crate::imagery::sources::geotiff::chunks::ChunkCache;
use crate::imagery::sources::geotiff::location::FileLocation;
use crate::imagery::spec::{QualitySpec, SourceSpec};
use crate::remote::RemoteClient;

const MAX_OPEN_FILES: u64 = 512;

/// Returns the built-in mask rule for a quality asset with a well-known key.
pub fn get_builtin_quality(asset_key: &str) -> Option<QualitySpec> {
    let (clear, unclear_bits) = match asset_key.to_ascii_lowercase().as_str() {
        // Vegetation, bare soil, water and unclassified.
        "scl" => (vec![4, 5, 6, 7], Vec::new()),
        // Fill, dilated cloud, cirrus, cloud, shadow and snow.
        "qa_pixel" => (Vec::new(), vec![0, 1, 2, 3, 4, 5]),
        _ => return None,
    };
    Some(QualitySpec { asset: asset_key.to_owned(), clear, unclear_bits })
}

#[derive(Clone, Deserialize)]
struct LandingPage {
    #[serde(default, rename = "conformsTo")]
    conforms_to: Vec<String>,
}

#[derive(Clone, Deserialize)]
struct Collection {
    extent: CollectionExtent,
    #[serde(default)]
    item_assets: BTreeMap<String, Asset>,
}

#[derive(Clone, Deserialize)]
struct CollectionExtent {
    spatial: SpatialExtent,
    temporal: TemporalExtent,
}

#[derive(Clone, Deserialize)]
struct SpatialExtent {
    bbox: Vec<Vec<f64>>,
}

#[derive(Clone, Deserialize)]
struct TemporalExtent {
    interval: Vec<[Option<String>; 2]>,
}

pub struct Catalogue {
    pub years: RangeInclusive<i32>,
    pub bounds: LonLatBox,
    pub credit: Option<&'static str>,
    pub api: Url,
    pub collection: String,
    /// Whether the API can sort results by cloud cover.
    pub supports_sorting: bool,
    /// The assets that the collection declares for its items. May be empty.
    pub item_assets: BTreeMap<String, Asset>,
    pub quality: Option<QualitySpec>,
    pub spec: SourceSpec,
    pub client: Arc<RemoteClient>,
    open_files: Cache<String, Arc<Raster>>,
    chunk_cache: ChunkCache,
}

impl Catalogue {
    /// `path` is the name of a preset, or the URL of a collection.
    pub fn new(path: &str, spec: &SourceSpec) -> Result<Self> {
        let preset = find_preset(path);
        let preset_url = preset.map(|preset| {
            let api = spec.stac.api.as_deref().unwrap_or(preset.api).trim_end_matches('/');
            format!("{api}/collections/{}", preset.collection)
        });
        let (api, collection) = split_collection_url(preset_url.as_deref().unwrap_or(path))
            .ok_or_else(|| ErrorKind::Invalid.with_message("`stac.api` is not an http(s) URL"))?;
        let needs_signing = preset.map_or(path, |preset| preset.api).starts_with(PLANETARY_COMPUTER_API);
        let default_token_url =
            format!("{}/api/sas/v1/token/{{account}}/{{container}}", api.origin().ascii_serialization());
        let token_url = spec.stac.token_url.clone().or(needs_signing.then_some(default_token_url));
        let client = RemoteClient::new(spec.parse_timeout()?, token_url);

        let (root_url, collection_url) = (api.clone(), append_path(&api, &format!("collections/{collection}")));
        let Collection { extent, item_assets } = client.fetch_json(move |http| http.get(collection_url.clone()))?;
        let LandingPage { conforms_to } = client.fetch_json(move |http| http.get(root_url.clone()))?;
        let parse_year = |bound: usize| extent.temporal.interval.first()?[bound].as_ref()?.get(..4)?.parse().ok();
        let builtin_quality = preset
            .map(|preset| preset.quality_asset)
            .into_iter()
            .chain(item_assets.keys().map(String::as_str))
            .find_map(get_builtin_quality);
        let declared_bounds = extent.spatial.bbox.first().and_then(|bbox| bbox.clone().try_into().ok());
        Ok(Self {
            years: parse_year(0).unwrap_or(1972)..=parse_year(1).unwrap_or(i32::MAX).min(Utc::now().year()),
            bounds: spec.bbox.or(declared_bounds).unwrap_or(LonLatBox::WORLD),
            credit: preset.map(|preset| preset.credit),
            api,
            collection,
            supports_sorting: conforms_to.iter().any(|class| class.ends_with("item-search#sort")),
            item_assets,
            quality: spec.stac.quality.clone().or(builtin_quality),
            spec: spec.clone(),
            client,
            open_files: Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(MAX_OPEN_FILES).build(),
            chunk_cache: ChunkCache::for_many_files(),
        })
    }

    /// Returns `requested_year` if the collection covers it. The default is the latest complete year.
    pub fn select_year(&self, requested_year: Option<i32>) -> Result<i32> {
        let (first_year, last_year) = (*self.years.start(), *self.years.end());
        match requested_year.unwrap_or(last_year.min(Utc::now().year() - 1).max(first_year)) {
            year if self.years.contains(&year) => Ok(year),
            year => {
                fail!(Unusable, "the collection has no imagery of {year}; its years are {first_year} to {last_year}")
            }
        }
    }

    /// The target number of clear observations per pixel.
    pub fn target_observations(&self) -> u8 {
        self.spec.stac.observations.map_or(3, u8::from)
    }

    /// The maximum number of scenes tried per pixel.
    pub fn max_scenes(&self) -> u8 {
        self.spec.stac.max_scenes.map_or(12, u8::from)
    }

    pub fn open_asset(&self, href: &str, nodata: Option<f64>) -> Result<Arc<Raster>> {
        let open_raster = || {
            // Only URLs are accepted: a catalogue must not be able to make the service read local files.
            let location = FileLocation::Remote(self.client.resolve_url(href)?);
            geotiff::open_file(&location, &SourceSpec { nodata, ..SourceSpec::default() }, Some(&self.chunk_cache))
                .map(Arc::new)
        };
        self.open_files.try_get_with_by_ref(href, open_raster).map_err(Arc::unwrap_or_clone)
    }
}
