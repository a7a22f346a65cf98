//! A STAC item (one scene): the asset of each band, and its scale and no-data value.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Result, fail, format_list};
use crate::geo::{Area, convert_features};
use crate::imagery::bands::band::LinearScale;
use crate::imagery::bands::names::is_same_band;

#[derive(Clone, Deserialize)]
pub struct Item {
    pub id: String,
    geometry: Option<geojson::Geometry>,
    properties: Properties,
    pub assets: BTreeMap<String, Asset>,
}

#[derive(Clone, Deserialize)]
struct Properties {
    #[serde(rename = "eo:cloud_cover")]
    cloud_cover: Option<f64>,
    #[serde(rename = "s2:processing_baseline")]
    baseline: Option<String>,
    #[serde(rename = "earthsearch:boa_offset_applied")]
    is_offset_applied: Option<bool>,
}

#[derive(Clone, Deserialize)]
pub struct Asset {
    #[serde(default)]
    pub href: String,
    #[serde(rename = "type")]
    media_type: Option<String>,
    /// STAC 1.0 describes bands in two lists. STAC 1.1 has one, and moves the fields that they share to the asset.
    #[serde(default, rename = "eo:bands")]
    eo_bands: Vec<BandMetadata>,
    #[serde(default, rename = "raster:bands")]
    raster_bands: Vec<BandMetadata>,
    #[serde(default)]
    bands: Vec<BandMetadata>,
    #[serde(flatten)]
    shared_metadata: BandMetadata,
}

#[derive(Clone, Deserialize)]
struct BandMetadata {
    #[serde(alias = "eo:common_name")]
    common_name: Option<String>,
    #[serde(alias = "raster:scale")]
    scale: Option<f32>,
    #[serde(alias = "raster:offset")]
    offset: Option<f32>,
    /// A number, or a string such as "nan".
    nodata: Option<Value>,
}

impl Asset {
    fn get_band_field<T>(&self, band: usize, get_field: impl Fn(&BandMetadata) -> Option<T>) -> Option<T> {
        [&self.bands, &self.eo_bands, &self.raster_bands]
            .iter()
            .filter_map(|list| list.get(band))
            .chain([&self.shared_metadata])
            .find_map(get_field)
    }

    fn band_count(&self) -> usize {
        self.bands.len().max(self.eo_bands.len())
    }

    fn find_band_index(&self, name: &str) -> Option<usize> {
        let has_name = |band: &usize| {
            self.get_band_field(*band, |metadata| metadata.common_name.clone())
                .is_some_and(|common_name| common_name == name)
        };
        (0..self.band_count().max(1)).find(has_name)
    }
}

/// Returns the asset that contains `band`, and the band's index in it if declared. `configured_assets` is the
/// `stac.assets` setting, and takes precedence.
pub fn find_asset<'a>(
    assets: &'a BTreeMap<String, Asset>,
    band: &str,
    configured_assets: &BTreeMap<String, String>,
) -> Result<(&'a Asset, Option<usize>)> {
    let iter_tiffs = || {
        assets
            .iter()
            .filter(|(_, asset)| asset.media_type.as_ref().is_none_or(|media_type| media_type.contains("tiff")))
    };
    let find_tiff = |predicate: &dyn Fn(&str, &Asset) -> bool| {
        iter_tiffs().find(|(key, asset)| predicate(key, asset)).map(|(_, asset)| asset)
    };
    let matching_asset = match configured_assets.get(band) {
        Some(key) => assets.get(key),
        // A single-band asset is preferred to a multi-band image that contains the band.
        None => find_tiff(&|key, _| key.eq_ignore_ascii_case(band))
            .or_else(|| find_tiff(&|_, asset| asset.band_count() <= 1 && asset.find_band_index(band).is_some()))
            .or_else(|| find_tiff(&|key, _| is_same_band(key, band)))
            .or_else(|| find_tiff(&|_, asset| asset.find_band_index(band).is_some()))
            .or_else(|| {
                find_tiff(&|key, asset| asset.band_count() == 0 && (key == "visual" || iter_tiffs().count() == 1))
            }),
    };
    match matching_asset {
        Some(asset) => Ok((asset, asset.find_band_index(band))),
        None => fail!(
            NotFound,
            "no asset holds the band {band:?}; the assets are {}. Set the band's asset in `stac.assets`",
            format_list(assets.keys())
        ),
    }
}

impl Item {
    pub fn cloud_cover(&self) -> f64 {
        // Landsat reports -1 if the cloud cover is unknown.
        self.properties.cloud_cover.filter(|&cloud_cover| cloud_cover >= 0.0).unwrap_or(100.0)
    }

    /// The approximate area of valid data, or `None` if the item's geometry is absent or invalid.
    pub fn parse_footprint(&self) -> Option<Area> {
        let feature = convert_features([self.geometry.clone()?.into()], None).ok()?.pop()?;
        Some(feature.area).filter(|area| !area.is_empty())
    }

    /// The scale and offset of `band`, if the item declares or implies them.
    pub fn get_scale(&self, asset: &Asset, band: usize) -> Option<LinearScale> {
        let Properties { baseline, is_offset_applied, .. } = &self.properties;
        let declared = asset
            .get_band_field(band, |metadata| metadata.scale)
            .map(|scale| (scale, asset.get_band_field(band, |metadata| metadata.offset)));
        // From processing baseline 04.00, Sentinel-2 adds 1,000 to stored values, regardless of the acquisition date.
        let baseline = baseline.as_ref().and_then(|text| text.parse::<f32>().ok()).filter(|_| asset.band_count() <= 1);
        let baseline_offset = baseline.map(|baseline| if baseline >= 4.0 { -0.1 } else { 0.0 });
        let (scale, offset) = declared.or(baseline_offset.map(|_| (1e-4, None)))?;
        let offset = offset.or(baseline_offset).filter(|_| *is_offset_applied != Some(true)).unwrap_or(0.0);
        Some(LinearScale { scale, offset }).filter(|&linear| linear != LinearScale::IDENTITY)
    }

    pub fn get_nodata(&self, asset: &Asset) -> Option<f64> {
        asset.get_band_field(0, |metadata| metadata.nodata.as_ref()?.as_f64()).or(self
            .properties
            .baseline
            .as_ref()
            .map(|_| 0.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invalid_geometry_gives_no_footprint() {
        for (corner, is_valid) in [("[1,1]", true), ("[1]", false), ("[1e300,1]", false)] {
            let geometry = format!(r#"{{"type":"Polygon","coordinates":[[[0,0],[1,0],{corner},[0,0]]]}}"#);
            let item = format!(r#"{{"id":"a","geometry":{geometry},"properties":{{}},"assets":{{}}}}"#);
            assert_eq!(serde_json::from_str::<Item>(&item).unwrap().parse_footprint().is_some(), is_valid, "{corner}");
        }
    }
}
