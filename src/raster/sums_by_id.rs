//! Zonal sums keyed by id. A missing sum is an error, never a zero.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::zonal_sums::ZonalSums;
use crate::error::{Result, fail};

/// Identifies a raster within this process.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RasterId(u64);

impl RasterId {
    pub fn generate_unique() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self(NEXT_ID.fetch_add(1, Relaxed))
    }
}

/// Identifies an area of a plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AreaId {
    /// The geometry of the row at this index.
    Row(usize),
    /// The intersection of a row with a municipality.
    Part { row: usize, municipality: usize },
    /// A whole municipality. Its sums are cached across requests.
    Municipality(usize),
}

/// A vector sorted by id, which takes half the memory of a hash map for the million areas of a large plan.
#[derive(Debug, Clone)]
pub struct SumsById<Id = AreaId>(Vec<(Id, ZonalSums)>);

impl<Id: Ord + Copy + Debug> SumsById<Id> {
    pub fn new(mut entries: Vec<(Id, ZonalSums)>) -> Self {
        entries.sort_unstable_by_key(|&(id, _)| id);
        Self(entries)
    }

    pub fn get(&self, id: Id) -> Result<ZonalSums> {
        match self.0.binary_search_by_key(&id, |&(id, _)| id) {
            Ok(index) => Ok(self.0[index].1),
            Err(_) => fail!(Internal, "no zonal sum was computed for area {id:?}"),
        }
    }

    pub fn into_entries(self) -> Vec<(Id, ZonalSums)> {
        self.0
    }
}

/// The result of step 2: the sums of a plan's areas on each raster that the plan reads.
#[derive(Debug, Default)]
pub struct RasterSums(BTreeMap<RasterId, SumsById>);

impl RasterSums {
    pub fn insert(&mut self, raster_id: RasterId, sums: SumsById) {
        self.0.insert(raster_id, sums);
    }

    pub fn get(&self, raster_id: RasterId, area_id: AreaId) -> Result<ZonalSums> {
        match self.0.get(&raster_id) {
            Some(sums) => sums.get(area_id),
            None => fail!(Internal, "no zonal sums were computed on raster {raster_id:?}"),
        }
    }
}

#[cfg(test)]
impl FromIterator<(RasterId, Vec<(AreaId, ZonalSums)>)> for RasterSums {
    fn from_iter<I: IntoIterator<Item = (RasterId, Vec<(AreaId, ZonalSums)>)>>(rasters: I) -> Self {
        Self(rasters.into_iter().map(|(raster_id, entries)| (raster_id, SumsById::new(entries))).collect())
    }
}
