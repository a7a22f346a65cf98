//! A row: the area that one feature of the response describes.

use super::cell_id::GridCell;
use crate::census::{Boundaries, UnitId};
use crate::geo::{Area, Feature, LonLatBox};

/// A municipality, or a part of one.
#[derive(Debug, Clone)]
pub struct UnitPart {
    pub municipality: usize,
    /// `None` for the whole municipality.
    pub clipped_area: Option<Area>,
}

impl UnitPart {
    pub fn from_municipality(municipality: usize) -> Self {
        Self { municipality, clipped_area: None }
    }

    pub fn get_area<'a>(&'a self, boundaries: &'a Boundaries) -> &'a Area {
        self.clipped_area.as_ref().unwrap_or(&boundaries.municipalities()[self.municipality].area)
    }
}

/// `fraction_inside` is the fraction of a unit's area that lies inside the box or the features that selected it.
#[derive(Debug, Clone)]
pub enum Row {
    /// An area that ignores boundaries. `cell` is set if it is a cell or a part of one.
    Area {
        cell: Option<GridCell>,
        area: Area,
    },
    Posted(Box<Feature>),
    Municipality {
        part: UnitPart,
        fraction_inside: Option<f64>,
    },
    /// With `clip`, `parts` omits the members that the selected area does not intersect.
    District {
        district: usize,
        parts: Vec<UnitPart>,
        fraction_inside: Option<f64>,
    },
}

impl Row {
    pub(super) fn from_municipality(municipality: usize) -> Self {
        Self::Municipality { part: UnitPart::from_municipality(municipality), fraction_inside: None }
    }

    pub(super) fn from_district(district: usize, boundaries: &Boundaries) -> Self {
        Self::District { district, parts: list_district_parts(district, boundaries), fraction_inside: None }
    }

    pub fn cell(&self) -> Option<GridCell> {
        if let Self::Area { cell, .. } = self { *cell } else { None }
    }

    /// Returns `None` if the row's geometry is empty.
    pub fn compute_bounds(&self, boundaries: &Boundaries) -> Option<LonLatBox> {
        let areas = self.area().into_iter().chain(self.unit_parts().iter().map(|part| part.get_area(boundaries)));
        areas.filter(|area| !area.is_empty()).map(Area::bounds).reduce(LonLatBox::union_with)
    }

    /// The geometry of a row that does not consist of units.
    pub fn area(&self) -> Option<&Area> {
        match self {
            Self::Area { area, .. } => Some(area),
            Self::Posted(feature) => Some(&feature.area),
            Self::Municipality { .. } | Self::District { .. } => None,
        }
    }

    pub fn unit_parts(&self) -> &[UnitPart] {
        match self {
            Self::Area { .. } | Self::Posted(_) => &[],
            Self::Municipality { part, .. } => std::slice::from_ref(part),
            Self::District { parts, .. } => parts,
        }
    }

    /// Returns the municipality or district that the row is, if it is not clipped.
    pub fn find_whole_unit(&self, boundaries: &Boundaries) -> Option<UnitId> {
        let (unit, member_count) = match *self {
            Self::Area { .. } | Self::Posted(_) => return None,
            Self::Municipality { ref part, .. } => (UnitId::Municipality(part.municipality), 1),
            Self::District { district, .. } => {
                (UnitId::District(district), boundaries.districts()[district].members.len())
            }
        };
        (self.unit_parts().iter().filter(|part| part.clipped_area.is_none()).count() == member_count).then_some(unit)
    }
}

impl From<Area> for Row {
    fn from(area: Area) -> Self {
        Self::Area { cell: None, area }
    }
}

impl From<GridCell> for Row {
    fn from(cell: GridCell) -> Self {
        Self::Area { cell: Some(cell), area: cell.bounds.into() }
    }
}

pub fn list_district_parts(district: usize, boundaries: &Boundaries) -> Vec<UnitPart> {
    boundaries.districts()[district].members.iter().copied().map(UnitPart::from_municipality).collect()
}

pub fn clone_part_areas(parts: &[UnitPart], boundaries: &Boundaries) -> impl Iterator<Item = Area> {
    parts.iter().map(|part| part.get_area(boundaries).clone())
}
