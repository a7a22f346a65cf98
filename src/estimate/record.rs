//! One output feature: its id, fields and geometry, independent of the output format.

use std::borrow::Cow;
use std::sync::OnceLock;

use geojson::Geometry;
use geojson::feature::Id as PostedId;

use super::field::Field;
use super::geometry_cache::{UnitGeometry, UnitGeometryCache};
use super::properties::Estimate;
use crate::census::Census;
use crate::geo::{Area, LonLatBox};
use crate::plan::{CellId, CollectionId, GridCell, Row, clone_part_areas};

const LABEL_NAMES: [&str; 3] = ["code", "name", "district"];
pub const FRACTION_INSIDE: &str = "fraction_inside";

/// Returns the fields that the features of `collection` have besides their estimates, as typed nulls.
pub fn list_label_fields<'a>(collection: CollectionId) -> impl Iterator<Item = (&'a str, Field<'a>)> {
    LABEL_NAMES.into_iter().filter(move |_| collection != CollectionId::Cells).map(|name| (name, Field::Text(None)))
}

#[derive(Clone, Copy)]
pub enum RecordId<'a> {
    Code(&'a str),
    Cell(CellId),
    Posted(&'a PostedId),
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub(super) row: &'a Row,
    /// `None` for a unit that a vector tile marks as `pending`.
    pub estimate: Option<&'a Estimate>,
    pub(super) census: &'a Census,
    pub(super) geometry_cache: &'a UnitGeometryCache,
}

impl<'a> Record<'a> {
    pub fn id(&self) -> Option<RecordId<'a>> {
        match self.row {
            Row::Posted(feature) => feature.id.as_ref().map(RecordId::Posted),
            Row::Area { cell, .. } => cell.map(|cell| RecordId::Cell(cell.id)),
            _ => self.unit_labels()?[0].map(RecordId::Code),
        }
    }

    /// A unit's position in the boundaries file, starting at 1.
    pub fn unit_number(&self) -> Option<usize> {
        match self.row {
            Row::Municipality { part, .. } => Some(part.municipality + 1),
            Row::District { district, .. } => Some(district + 1),
            Row::Area { .. } | Row::Posted(_) => None,
        }
    }

    /// A unit's values for [`LABEL_NAMES`].
    fn unit_labels(&self) -> Option<[Option<&'a str>; 3]> {
        let (municipalities, districts) = (self.census.boundaries.municipalities(), self.census.boundaries.districts());
        match *self.row {
            Row::Area { .. } | Row::Posted(_) => None,
            Row::Municipality { ref part, .. } => {
                let unit = &municipalities[part.municipality];
                let district = Some(&districts[unit.district]).filter(|district| !district.is_implied);
                let name = self.census.get_municipality_name(part.municipality);
                Some([Some(&unit.code), name, district.map(|district| district.code.as_str())])
            }
            Row::District { district, .. } => {
                let code = Some(districts[district].code.as_str());
                Some([code, self.census.get_district_name(district), code])
            }
        }
    }

    /// Returns the fields that precede the estimate's: a unit's labels, or a posted feature's properties.
    pub fn iter_input_fields(&self) -> impl Iterator<Item = (&'a str, Field<'a>)> + use<'a> {
        let (posted_properties, fraction_inside) = match *self.row {
            Row::Posted(ref feature) => (Some(&feature.properties), None),
            Row::Municipality { fraction_inside, .. } | Row::District { fraction_inside, .. } => {
                (None, fraction_inside)
            }
            Row::Area { .. } => (None, None),
        };
        (LABEL_NAMES.into_iter().zip(self.unit_labels().into_iter().flatten().map(Field::Text)))
            .chain(fraction_inside.map(|fraction| (FRACTION_INSIDE, fraction.into())))
            .chain(posted_properties.into_iter().flatten().map(|(name, value)| (name.as_str(), Field::Posted(value))))
    }

    pub fn iter_fields(&self) -> impl Iterator<Item = (&'a str, Field<'a>)> + use<'a> {
        self.iter_input_fields().chain(self.estimate.into_iter().flat_map(Estimate::iter_fields))
    }

    pub fn cell(&self) -> Option<GridCell> {
        self.row.cell()
    }

    pub fn is_unit(&self) -> bool {
        self.row.area().is_none()
    }

    /// The original geometry of a posted feature, unless a catchment replaced it.
    pub fn posted_geometry(&self) -> Option<&'a Geometry> {
        if let Row::Posted(feature) = self.row { feature.geometry.as_ref() } else { None }
    }

    pub fn bounds(&self) -> Option<LonLatBox> {
        self.row.compute_bounds(&self.census.boundaries)
    }

    pub fn area(&self) -> Cow<'a, Area> {
        let boundaries = &self.census.boundaries;
        let merge_parts = || Area::union_cascaded(clone_part_areas(self.row.unit_parts(), boundaries));
        match (self.row.area(), self.row.unit_parts(), self.cached_geometry()) {
            (Some(area), ..) => Cow::Borrowed(area),
            (None, [part], _) => Cow::Borrowed(part.get_area(boundaries)),
            (None, _, Some(geometry)) => Cow::Borrowed(geometry.merged_area.get_or_init(merge_parts)),
            (None, _, None) => Cow::Owned(merge_parts()),
        }
    }

    /// The cache slot for a whole unit's GeoJSON geometry, so that it is serialised once.
    pub fn cached_geojson(&self) -> Option<&'a OnceLock<Vec<u8>>> {
        Some(&self.cached_geometry()?.geojson)
    }

    fn cached_geometry(&self) -> Option<&'a UnitGeometry> {
        Some(self.geometry_cache.get(self.row.find_whole_unit(&self.census.boundaries)?))
    }
}
