//! Recognises the features of a boundaries file that are districts' own geometries, not municipalities.

use std::collections::HashMap;

use super::boundaries::BoundaryFields;
use crate::geo::{Area, Feature};
use crate::text::has_decoding_errors;

/// A district's geometry covers at least this fraction of its municipalities' area. A municipality that merely has
/// the same code as a district covers none of it.
const MIN_COVERED_FRACTION: f64 = 0.5;

pub struct DistrictFeature {
    pub name: Option<String>,
    /// The area of its geometry outside all of its municipalities.
    pub unloaded_km2: f64,
}

/// Returns the districts that have features of their own, by code.
pub fn find_district_features(features: &[Feature], fields: &BoundaryFields) -> HashMap<String, DistrictFeature> {
    let mut members_by_district: HashMap<String, Vec<&Area>> = HashMap::new();
    let mut features_by_code: HashMap<String, Vec<&Feature>> = HashMap::new();
    for feature in features.iter().filter(|feature| !feature.area.is_empty()) {
        let Some(code) = feature.get_property_text(&fields.code) else { continue };
        if let Some(district) = feature.get_property_text(&fields.district).filter(|district| *district != code) {
            members_by_district.entry(district).or_default().push(&feature.area);
        }
        features_by_code.entry(code).or_default().push(feature);
    }
    let build_district = |(code, member_areas): (String, Vec<&Area>)| {
        let own_features = features_by_code.get(&code)?;
        let area = Area::union_cascaded(own_features.iter().map(|feature| feature.area.clone()));
        let loaded_area = Area::union_cascaded(member_areas.into_iter().cloned());
        let covered_km2 = area.intersection(&loaded_area)?.km2();
        let name = own_features[0].get_property_text(&fields.name).filter(|name| !has_decoding_errors(name));
        let district = DistrictFeature { name, unloaded_km2: (area.km2() - covered_km2).max(0.0) };
        (covered_km2 >= MIN_COVERED_FRACTION * loaded_area.km2()).then_some((code, district))
    };
    members_by_district.into_iter().filter_map(build_district).collect()
}
