//! The merged geometry and the GeoJSON text of whole units, computed once each.

use std::sync::OnceLock;

use crate::census::{Boundaries, UnitId};
use crate::geo::Area;

#[derive(Clone, Default)]
pub struct UnitGeometry {
    /// The union of a district's municipalities.
    pub merged_area: OnceLock<Area>,
    pub geojson: OnceLock<Vec<u8>>,
}

pub struct UnitGeometryCache {
    municipalities: Vec<UnitGeometry>,
    districts: Vec<UnitGeometry>,
}

impl UnitGeometryCache {
    pub fn new(boundaries: &Boundaries) -> Self {
        Self {
            municipalities: vec![UnitGeometry::default(); boundaries.municipalities().len()],
            districts: vec![UnitGeometry::default(); boundaries.districts().len()],
        }
    }

    pub fn get(&self, unit: UnitId) -> &UnitGeometry {
        match unit {
            UnitId::Municipality(index) => &self.municipalities[index],
            UnitId::District(index) => &self.districts[index],
        }
    }
}
