//! The zonal sums of whole municipalities on one raster, cached for the life of the process.

use std::sync::OnceLock;

use super::sums_by_id::AreaId;
use super::zonal_sums::ZonalSums;

pub struct UnitSumCache(Vec<OnceLock<ZonalSums>>);

impl UnitSumCache {
    pub fn new(municipality_count: usize) -> Self {
        Self(vec![OnceLock::new(); municipality_count])
    }

    fn find_slot(&self, id: AreaId) -> Option<&OnceLock<ZonalSums>> {
        if let AreaId::Municipality(index) = id { self.0.get(index) } else { None }
    }

    pub fn is_cacheable(&self, id: AreaId) -> bool {
        self.find_slot(id).is_some()
    }

    pub fn get(&self, id: AreaId) -> Option<ZonalSums> {
        self.find_slot(id)?.get().copied()
    }

    /// A concurrent request may already have inserted the same sums.
    pub fn insert(&self, id: AreaId, sums: ZonalSums) {
        if let Some(slot) = self.find_slot(id) {
            slot.get_or_init(|| sums);
        }
    }
}
