//! Recognises a STAC collection by its URL or by the name of a preset.

use url::Url;

use crate::imagery::sources::paths::has_tiff_extension;

pub const PLANETARY_COMPUTER_API: &str = "https://planetarycomputer.microsoft.com/api/stac/v1";

pub struct Preset {
    name: &'static str,
    pub api: &'static str,
    pub collection: &'static str,
    pub quality_asset: &'static str,
    pub credit: &'static str,
}

const PRESETS: &[Preset] = &[
    Preset {
        name: "sentinel-2",
        api: "https://earth-search.aws.element84.com/v1",
        collection: "sentinel-2-c1-l2a",
        quality_asset: "scl",
        credit: "Contains modified Copernicus Sentinel data, through Earth Search (Element 84)",
    },
    Preset {
        name: "landsat",
        api: PLANETARY_COMPUTER_API,
        collection: "landsat-c2-l2",
        quality_asset: "qa_pixel",
        credit: "Landsat: USGS and NASA, through Microsoft's Planetary Computer",
    },
];

pub fn find_preset(name: &str) -> Option<&'static Preset> {
    PRESETS.iter().find(|preset| preset.name.eq_ignore_ascii_case(name))
}

/// Splits a collection's URL into the API's root URL, which keeps the query, and the collection id.
pub fn split_collection_url(url: &str) -> Option<(Url, String)> {
    let mut url = Url::parse(url).ok().filter(|url| url.scheme().starts_with("http"))?;
    let path = url.path().trim_end_matches('/').to_owned();
    let (root, id) = path.rsplit_once("/collections/")?;
    url.set_path(root);
    let is_file = id.contains(['/', '%']) || has_tiff_extension(id);
    (!is_file).then(|| (url, id.to_owned()))
}

pub fn is_catalogue(path: &str) -> bool {
    find_preset(path).is_some() || split_collection_url(path).is_some()
}

/// Appends `path` to the path of `api`, keeping its query.
pub fn append_path(api: &Url, path: &str) -> Url {
    let mut url = api.clone();
    url.set_path(&format!("{}/{path}", api.path().trim_end_matches('/')));
    url
}
