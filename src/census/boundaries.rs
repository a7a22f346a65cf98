//! Municipality geometries, grouped into districts and indexed by code and by bounding box.

use std::collections::HashMap;

use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};
use serde::Deserialize;

use super::district_features::find_district_features;
use crate::error::{Result, fail, format_list};
use crate::geo::{Area, Feature, LonLatBox};
use crate::text::has_decoding_errors;

/// The case-insensitive names of the properties that contain each unit's code, name and district.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BoundaryFields {
    pub code: String,
    pub name: String,
    pub district: String,
}

impl Default for BoundaryFields {
    fn default() -> Self {
        Self { code: "code".to_owned(), name: "name".to_owned(), district: "district".to_owned() }
    }
}

#[derive(Debug)]
pub struct Municipality {
    pub code: String,
    pub name: Option<String>,
    /// An index into the districts.
    pub district: usize,
    pub area: Area,
}

#[derive(Debug)]
pub struct District {
    pub code: String,
    /// The name of its own feature, if it has one.
    pub name: Option<String>,
    /// Indices into the municipalities.
    pub members: Vec<usize>,
    /// True if it was created for a single municipality that has no district.
    pub is_implied: bool,
    /// The area of its own geometry outside all of its municipalities. `None` if it has no geometry of its own.
    pub unloaded_km2: Option<f64>,
}

#[derive(Debug, Default)]
pub struct Boundaries {
    municipalities: Vec<Municipality>,
    districts: Vec<District>,
    municipality_indices: HashMap<String, usize>,
    district_indices: HashMap<String, usize>,
    /// Codes of features that have no polygon, and were ignored.
    pub(super) codes_without_polygon: Vec<String>,
    /// Codes of units whose names are in another encoding.
    pub(super) codes_with_undecodable_name: Vec<String>,
    spatial_index: RTree<GeomWithData<Rectangle<[f64; 2]>, usize>>,
}

impl Boundaries {
    /// Features that share a code are merged into one unit. A district's own feature is not a unit.
    pub fn new(features: Vec<Feature>, fields: &BoundaryFields) -> Result<Self> {
        let mut boundaries = Self::default();
        let district_features = find_district_features(&features, fields);
        let mut unit_areas: Vec<Vec<Area>> = Vec::new();
        for (feature_number, feature) in (1..).zip(features) {
            let Some(code) = feature.get_property_text(&fields.code) else {
                fail!(
                    Unusable,
                    "feature {feature_number} has no {:?} (its properties: {}); name the property that contains the \
                     code under [municipality_fields] in the config file",
                    fields.code,
                    format_list(feature.properties.keys())
                );
            };
            if feature.area.is_empty() {
                boundaries.codes_without_polygon.push(code);
                continue;
            }
            if district_features.contains_key(&code) {
                continue;
            }
            let district = feature.get_property_text(&fields.district);
            let (is_implied, district_code) = (district.is_none(), district.unwrap_or_else(|| code.clone()));
            let district = *boundaries.district_indices.entry(district_code).or_insert_with_key(|code| {
                let own_feature = district_features.get(code);
                boundaries.districts.push(District {
                    code: code.clone(),
                    name: own_feature.and_then(|feature| feature.name.clone()),
                    members: Vec::new(),
                    is_implied,
                    unloaded_km2: own_feature.map(|feature| feature.unloaded_km2),
                });
                boundaries.districts.len() - 1
            });
            if boundaries.districts[district].is_implied != is_implied {
                let code = &boundaries.districts[district].code;
                fail!(
                    Unusable,
                    "{code} is both a unit and the district of units outside it; give them different codes"
                );
            }
            let index = *boundaries.municipality_indices.entry(code).or_insert_with_key(|code| {
                let mut name = feature.get_property_text(&fields.name);
                boundaries
                    .codes_with_undecodable_name
                    .extend(name.take_if(|name| has_decoding_errors(name)).map(|_| code.clone()));
                boundaries.districts[district].members.push(unit_areas.len());
                boundaries.municipalities.push(Municipality {
                    code: code.clone(),
                    name,
                    district,
                    area: Area::default(),
                });
                unit_areas.push(Vec::new());
                unit_areas.len() - 1
            });
            if boundaries.municipalities[index].district != district {
                let code = &boundaries.municipalities[index].code;
                fail!(Unusable, "the code {code} is used in two districts; give each municipality a unique code");
            }
            unit_areas[index].push(feature.area);
        }
        if unit_areas.is_empty() {
            fail!(Unusable, "the file contains no polygons");
        }
        let has_polygon =
            |code: &String| boundaries.municipality_indices.contains_key(code) || district_features.contains_key(code);
        boundaries.codes_without_polygon.retain(|code| !has_polygon(code));
        boundaries.replace_areas(unit_areas.into_iter().map(Area::union).enumerate());
        Ok(boundaries)
    }

    /// Sets the geometry of the municipality at each index, and rebuilds the spatial index.
    pub(super) fn replace_areas(&mut self, areas: impl IntoIterator<Item = (usize, Area)>) {
        for (index, area) in areas {
            self.municipalities[index].area = area;
        }
        let to_entry = |(index, unit): (usize, &Municipality)| {
            GeomWithData::new(Rectangle::from_aabb(unit.area.bounds().to_envelope()), index)
        };
        self.spatial_index = RTree::bulk_load(self.municipalities.iter().enumerate().map(to_entry).collect());
    }

    pub fn municipalities(&self) -> &[Municipality] {
        &self.municipalities
    }

    pub fn districts(&self) -> &[District] {
        &self.districts
    }

    /// The bounding box of all units, as west, south, east and north.
    pub(super) fn extent(&self) -> [f64; 4] {
        let envelope = self.spatial_index.root().envelope();
        [envelope.lower()[0], envelope.lower()[1], envelope.upper()[0], envelope.upper()[1]]
    }

    pub fn find_municipality(&self, code: &str) -> Option<usize> {
        self.municipality_indices.get(code).copied()
    }

    pub fn find_district(&self, code: &str) -> Option<usize> {
        self.district_indices.get(code).copied()
    }

    /// Returns the indices of the municipalities whose bounding boxes intersect `bounds`, in file order.
    pub fn find_municipalities_in_box(&self, bounds: LonLatBox) -> Vec<usize> {
        let entries = self.spatial_index.locate_in_envelope_intersecting(bounds.to_envelope());
        let mut indices: Vec<usize> = entries.map(|entry| entry.data).collect();
        indices.sort_unstable();
        indices
    }
}
