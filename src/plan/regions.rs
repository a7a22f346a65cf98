//! The geometries that the rows of a plan are intersected with, to find which factors apply to each part of a row.
//!
//! The municipalities of a district that have no total of their own share one set of factors. Where many rows each span
//! many of them, they are merged into one region, so that the cost is not the product of the two counts.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};

use crate::census::{Boundaries, Census};
use crate::error::Result;
use crate::geo::{Area, LonLatBox};
use crate::limits::RequestContext;

/// Merging pays off above this many pairs of a row and a municipality, for each row and for each municipality.
const MIN_PAIRS_TO_MERGE: usize = 32;
const ROW_SAMPLE_SIZE: usize = 64;

/// A municipality, or several that have the same factors.
pub struct Region<'a> {
    /// The municipality whose factors apply to the region.
    pub municipality: usize,
    /// Borrowed for a single municipality.
    pub area: Cow<'a, Area>,
    pub vertex_count: usize,
}

impl<'a> Region<'a> {
    fn new(municipality: usize, area: Cow<'a, Area>) -> Self {
        Self { municipality, vertex_count: area.count_vertices(), area }
    }

    /// Whether the region is a single municipality, and lies entirely inside `area`.
    pub fn is_whole_unit_in(&self, area: &Area) -> bool {
        matches!(self.area, Cow::Borrowed(unit_area) if area.contains_box(&unit_area.bounds()))
    }
}

pub struct RegionIndex<'a> {
    pub regions: Vec<Region<'a>>,
    spatial_index: RTree<GeomWithData<Rectangle<[f64; 2]>, usize>>,
}

impl<'a> RegionIndex<'a> {
    /// Indexes the municipalities that have a total and lie within the extent of `row_areas`.
    pub fn new<'r>(
        row_areas: impl Iterator<Item = &'r Area> + Clone,
        census: &'a Census,
        context: &RequestContext,
    ) -> Result<Self> {
        let (boundaries, row_bounds) = (&census.boundaries, row_areas.map(Area::bounds));
        let extent = row_bounds.clone().reduce(LonLatBox::union_with);
        let mut candidates = extent.map_or_default(|extent| boundaries.find_municipalities_in_box(extent));
        candidates.retain(|&municipality| census.has_applicable_total(municipality));
        let should_merge = has_many_pairs(row_bounds, candidates.len(), boundaries);

        let get_area = |municipality: usize| &boundaries.municipalities()[municipality].area;
        let to_region = |municipality: usize| Region::new(municipality, Cow::Borrowed(get_area(municipality)));
        let (mut regions, mut members_by_district) = (Vec::new(), BTreeMap::<usize, Vec<usize>>::new());
        for municipality in candidates {
            if should_merge && !census.has_own_total(municipality) {
                let district = boundaries.municipalities()[municipality].district;
                members_by_district.entry(district).or_default().push(municipality);
            } else {
                regions.push(to_region(municipality));
            }
        }
        for members in members_by_district.into_values() {
            let area = Area::try_union(members.iter().map(|&member| get_area(member).clone()), context)?;
            // Each row keeps a clipped copy of a merged region, which costs more than a list of scattered members.
            if area.count_vertices() < members.len() {
                regions.push(Region::new(members[0], Cow::Owned(area)));
            } else {
                regions.extend(members.into_iter().map(to_region));
            }
        }
        let to_entry = |(index, region): (usize, &Region)| {
            GeomWithData::new(Rectangle::from_aabb(region.area.bounds().to_envelope()), index)
        };
        Ok(Self { spatial_index: RTree::bulk_load(regions.iter().enumerate().map(to_entry).collect()), regions })
    }

    /// Returns the indexes of the regions whose bounding boxes intersect `bounds`.
    pub fn find_regions(&self, bounds: LonLatBox) -> impl Iterator<Item = usize> {
        self.spatial_index.locate_in_envelope_intersecting(bounds.to_envelope()).map(|entry| entry.data)
    }
}

fn has_many_pairs(
    row_bounds: impl Iterator<Item = LonLatBox> + Clone,
    candidate_count: usize,
    boundaries: &Boundaries,
) -> bool {
    let row_count = row_bounds.clone().count();
    if row_count.min(candidate_count) <= MIN_PAIRS_TO_MERGE {
        return false;
    }
    let stride = row_count.div_ceil(ROW_SAMPLE_SIZE);
    let pair_counts = row_bounds.step_by(stride).map(|bounds| boundaries.find_municipalities_in_box(bounds).len());
    pair_counts.sum::<usize>() * stride > MIN_PAIRS_TO_MERGE * row_count.max(candidate_count)
}
