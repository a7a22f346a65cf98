//! Clips one large area to many small boxes by recursive bisection, so that no box scans every vertex.

use super::area::Area;
use super::bbox::LonLatBox;
use super::clip;
use super::union::partition_at_median;

/// Below this vertex count, scanning an area is faster than bisecting it.
const MIN_VERTICES_TO_BISECT: usize = 64;

impl Area {
    /// Returns the part inside `bounds`. Unlike [`Self::intersection`], it keeps slivers.
    #[must_use]
    pub fn clip_to_box(&self, bounds: &LonLatBox) -> Self {
        Self::new(clip::clip_rings(self.rings(), bounds))
    }

    /// Calls `visit` for each item, in unspecified order, with an area that equals `self` inside the item's box. Stops
    /// at the first error.
    pub fn visit_clipped<T, E>(
        &self,
        items: &mut [(T, LonLatBox)],
        visit: &mut impl FnMut(&Self, &T) -> Result<(), E>,
    ) -> Result<(), E> {
        if items.len() <= 2 || self.count_vertices() < MIN_VERTICES_TO_BISECT {
            return items.iter().try_for_each(|(item, _)| visit(self, item));
        }
        let median_index = partition_at_median(items, |item| item.1);
        for half in <[_; 2]>::from(items.split_at_mut(median_index)) {
            let extent = half.iter().fold(half[0].1, |extent, item| extent.union_with(item.1));
            self.clip_to_box(&extent).visit_clipped(half, visit)?;
        }
        Ok(())
    }
}
