//! Zonal sums: each area is split into one piece per block, and each block is loaded once for all of its pieces.

use std::borrow::Cow;
use std::fmt::Debug;
use std::sync::LazyLock;

use metrics::{Counter, counter};

use super::block_cache::BlockCells;
use super::partial_block::MAX_PARTIAL_BLOCKS;
use super::prediction_raster::PredictionRaster;
use super::sums_by_id::{AreaId, SumsById};
use super::zonal_sums::ZonalSums;
use crate::error::Result;
use crate::geo::{Area, BlockId, BlockPiece, LonLatBox};
use crate::limits::RequestContext;

/// Overlapping areas can have any number of pieces, so pieces are summed in batches of this size.
pub(super) const MAX_BATCH_PIECES: usize = 100_000;
/// The largest area, in blocks, that is summed on an async thread.
const MAX_NON_BLOCKING_BLOCKS: f64 = 1024.0;

// Registered once, because every warm request increments them.
static CACHE_COUNTERS: LazyLock<[Counter; 2]> =
    LazyLock::new(|| [counter!("skycensus_cache_hits_total"), counter!("skycensus_cache_misses_total")]);

impl PredictionRaster {
    /// Sums the cells inside each of `areas`. Blocks while uncached cells are computed.
    pub fn sum_areas(&self, mut areas: Vec<(AreaId, &Area)>, context: &RequestContext) -> Result<SumsById> {
        let cached_sums = self.take_cached_unit_sums(&mut areas);
        let sums = self.sum_cells(&areas, context)?;
        let mut records = Vec::new();
        for &(id, area) in areas.iter().filter(|(id, _)| self.unit_sums.is_cacheable(*id)) {
            let unit_sums = sums.get(id)?;
            self.unit_sums.insert(id, unit_sums);
            records.extend(self.store().map(|_| (self.build_unit_key(area), unit_sums)));
        }
        if let Some(store) = self.store() {
            store.put_all(&records);
        }
        Ok(merge_sums(sums, cached_sums))
    }

    /// The non-blocking form of [`Self::sum_areas`]. Returns `None` unless every area is small and fully cached.
    pub fn try_sum_cached_areas(&self, mut areas: Vec<(AreaId, &Area)>) -> Result<Option<SumsById>> {
        let cached_sums = self.take_cached_unit_sums(&mut areas);
        let split_areas = self.pyramid.split_areas(&areas);
        let max_km2 = MAX_NON_BLOCKING_BLOCKS * self.model.grid().block_km2();
        if areas.iter().any(|(id, _)| self.unit_sums.is_cacheable(*id))
            || split_areas.iter_parts().any(|(_, part)| part.km2() > max_km2)
        {
            return Ok(None);
        }
        let (mut totals, mut pieces) = (Vec::new(), Vec::new());
        split_areas.iter_parts().for_each(|(id, part)| self.push_pieces(id, part, &mut totals, &mut pieces));
        let (piece_sums, uncached_blocks) = self.sum_cached_pieces(&mut pieces);
        if !uncached_blocks.is_empty() {
            return Ok(None);
        }
        count_cache_lookups(&piece_sums, 0);
        add_piece_sums(piece_sums, &mut totals);
        Ok(Some(merge_sums(split_areas.combine_sums(&SumsById::new(totals))?, cached_sums)))
    }

    /// Removes the municipalities whose sums are cached from `areas`, and returns those sums.
    pub(super) fn take_cached_unit_sums(&self, areas: &mut Vec<(AreaId, &Area)>) -> Vec<(AreaId, ZonalSums)> {
        let mut cached_sums = Vec::new();
        areas.retain(|&(id, _)| self.unit_sums.get(id).inspect(|&sums| cached_sums.push((id, sums))).is_none());
        cached_sums
    }

    /// Sums the cells inside each of `areas`, without the cache of unit sums.
    pub(super) fn sum_cells<Id: Ord + Copy + Debug>(
        &self,
        areas: &[(Id, &Area)],
        context: &RequestContext,
    ) -> Result<SumsById<Id>> {
        let split_areas = self.pyramid.split_areas(areas);
        let (mut totals, mut pieces) = (Vec::with_capacity(areas.len()), Vec::new());
        for (id, part) in split_areas.iter_parts() {
            context.check_cancelled()?;
            if pieces.len() > MAX_BATCH_PIECES {
                add_piece_sums(self.sum_pieces(std::mem::take(&mut pieces), context)?, &mut totals);
            }
            self.push_pieces(id, part, &mut totals, &mut pieces);
        }
        add_piece_sums(self.sum_pieces(pieces, context)?, &mut totals);
        split_areas.combine_sums(&SumsById::new(totals))
    }

    /// Returns the part of `area` inside the scene's footprint, borrowed if that is all of it.
    pub(super) fn clip_to_footprint<'a>(&self, area: &'a Area) -> Option<Cow<'a, Area>> {
        let footprint = self.scene.footprint()?;
        match footprint.contains_box(&area.bounds()) {
            true => Some(Cow::Borrowed(area)),
            false => area.intersection(footprint).map(Cow::Owned),
        }
    }

    /// Appends a running total for `area`, which starts with its part outside the footprint, and the area's pieces.
    fn push_pieces<Id>(&self, id: Id, area: &Area, totals: &mut Vec<(Id, ZonalSums)>, pieces: &mut Vec<IndexedPiece>) {
        let (km2, covered_area) = (area.km2(), self.clip_to_footprint(area));
        let outside_km2 = match &covered_area {
            Some(Cow::Borrowed(_)) => 0.0,
            Some(Cow::Owned(covered_area)) => (km2 - covered_area.km2()).max(0.0),
            None => km2,
        };
        let block_pieces = covered_area.iter().flat_map(|area| self.model.grid().split_into_blocks(area));
        pieces.extend(block_pieces.map(|piece| IndexedPiece { total_index: totals.len(), piece }));
        totals.push((id, ZonalSums { km2, ..ZonalSums::from_nodata(outside_km2) }));
    }

    /// Returns the sums of the pieces in cached blocks, and the other pieces grouped by block.
    fn sum_cached_pieces<'a>(&self, pieces: &'a mut [IndexedPiece]) -> (Vec<PieceSums>, Vec<&'a [IndexedPiece]>) {
        pieces.sort_by_key(|indexed| indexed.piece.block);
        let (mut piece_sums, mut uncached_blocks) = (Vec::with_capacity(pieces.len()), Vec::new());
        for block_pieces in pieces.chunk_by(|left, right| left.piece.block == right.piece.block) {
            match self.resources.cache.get((self.id, block_pieces[0].piece.block)) {
                Some(cells) => piece_sums.extend(sum_block_pieces(block_pieces, &cells)),
                None => uncached_blocks.push(block_pieces),
            }
        }
        (piece_sums, uncached_blocks)
    }

    /// A block is summed as soon as it is loaded, so it does not need to stay in the cache.
    fn sum_pieces(&self, mut pieces: Vec<IndexedPiece>, context: &RequestContext) -> Result<Vec<PieceSums>> {
        context.check_cancelled()?;
        let (mut piece_sums, uncached_blocks) = self.sum_cached_pieces(&mut pieces);
        count_cache_lookups(&piece_sums, uncached_blocks.len());
        let computed_sums = context.process_blocks(&uncached_blocks, self.block_concurrency(), |block_pieces| {
            let (block, priority) = (block_pieces[0].piece.block, context.priority());
            let mut partial_cells = None;
            if uncached_blocks.len() <= MAX_PARTIAL_BLOCKS {
                let bounds = block_pieces.iter().map(|indexed| indexed.piece.bounds()).reduce(LonLatBox::union_with);
                partial_cells = self.try_load_partial_block(block, bounds.unwrap_or_default(), priority)?;
            }
            let cells = partial_cells.map_or_else(|| self.load_block(block, priority), Ok)?;
            Ok(Vec::from_iter(sum_block_pieces(block_pieces, &cells)))
        })?;
        piece_sums.extend(computed_sums.into_iter().flatten());
        Ok(piece_sums)
    }
}

/// A piece, with the index of the running total that it belongs to.
struct IndexedPiece {
    total_index: usize,
    piece: BlockPiece,
}

struct PieceSums {
    total_index: usize,
    block: BlockId,
    sums: ZonalSums,
}

fn sum_block_pieces(pieces: &[IndexedPiece], cells: &BlockCells) -> impl Iterator<Item = PieceSums> {
    pieces.iter().map(move |IndexedPiece { total_index, piece }| PieceSums {
        total_index: *total_index,
        block: piece.block,
        sums: cells.as_ref().map_or_else(|| ZonalSums::from_nodata(piece.km2()), |cells| cells.sum_rings(&piece.rings)),
    })
}

/// Adds in block order, so that the totals are bit-identical whichever blocks were cached.
fn add_piece_sums<Id>(mut piece_sums: Vec<PieceSums>, totals: &mut [(Id, ZonalSums)]) {
    piece_sums.sort_by_key(|piece| piece.block);
    for PieceSums { total_index, sums, .. } in piece_sums {
        let (_, total) = &mut totals[total_index];
        *total = *total + sums;
    }
}

fn count_cache_lookups(cached_pieces: &[PieceSums], miss_count: usize) {
    let [hits, misses] = &*CACHE_COUNTERS;
    hits.increment(cached_pieces.chunk_by(|left, right| left.block == right.block).count() as u64);
    misses.increment(miss_count as u64);
}

fn merge_sums(sums: SumsById, other_sums: Vec<(AreaId, ZonalSums)>) -> SumsById {
    let mut entries = sums.into_entries();
    entries.extend(other_sums);
    SumsById::new(entries)
}
