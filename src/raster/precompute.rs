//! Filling the cell store ahead of requests, in shards that need no coordination.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use serde::Deserialize;

use super::prediction_raster::PredictionRaster;
use super::store::StoreKey;
use crate::census::Boundaries;
use crate::error::{Error, ErrorKind, Result, fail};
use crate::geo::{Area, BlockId, LonLatBox};
use crate::limits::RequestContext;
use crate::model::PredictedCell;

/// Blocks are assigned to shards in squares with this many blocks per side, because neighbours share imagery reads.
const CHUNK_SIDE_BLOCKS: i32 = 4;

/// One of `count` equal parts of the work. `index` starts at 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let shard = text
            .split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }));
        shard.filter(|shard| shard.index < shard.count).ok_or_else(|| {
            ErrorKind::Invalid
                .with_message(format!("invalid shard {text:?}; give I/N, with I from 0 to N-1, as in 0/4"))
        })
    }
}

impl TryFrom<String> for Shard {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct PrecomputeSummary {
    pub computed_count: usize,
    pub already_stored_count: usize,
}

/// Lists the blocks of the scene within `bounds`. Global imagery requires `bounds` or `boundaries`.
fn list_blocks(raster: &PredictionRaster, bounds: Option<LonLatBox>, boundaries: &Boundaries) -> Result<Vec<BlockId>> {
    let Some(footprint) = raster.scene.footprint() else { return Ok(Vec::new()) };
    let (requested_area, units) = (bounds.map(Area::from), boundaries.municipalities());
    let areas = match &requested_area {
        Some(area) => vec![area],
        None if footprint.bounds().width() < 359.0 || footprint.bounds().height() < 90.0 => vec![footprint],
        None if units.is_empty() => fail!(Invalid, "the imagery covers the Earth; give --bbox or --municipalities"),
        None => units.iter().map(|unit| &unit.area).collect(),
    };
    let mut blocks = BTreeSet::new();
    for area in areas.into_iter().filter_map(|area| area.intersection(footprint)) {
        // One degree of latitude at a time, so that a continent's pieces are never all in memory.
        let area_bounds = area.bounds();
        for south in (area_bounds.south.floor() as i32..area_bounds.north.ceil() as i32).map(f64::from) {
            let strip = area.intersection(&LonLatBox { south, north: south + 1.0, ..area_bounds }.into());
            let pieces = strip.iter().flat_map(|strip| raster.model.grid().split_into_blocks(strip));
            blocks.extend(pieces.map(|piece| piece.block));
        }
    }
    let mut blocks = Vec::from_iter(blocks);
    blocks.sort_by_key(|block| (block.row.div_euclid(CHUNK_SIDE_BLOCKS), block.column.div_euclid(CHUNK_SIDE_BLOCKS)));
    Ok(blocks)
}

/// Computes the blocks of `shard` that the store lacks, for `rasters` and their fallback models. Any store error is
/// fatal.
pub fn precompute_blocks(
    rasters: &[&PredictionRaster],
    shard: Shard,
    bounds: Option<LonLatBox>,
    boundaries: &Boundaries,
    context: &RequestContext,
) -> Result<PrecomputeSummary> {
    let rasters = rasters.iter().flat_map(|raster| raster.iter_with_fallbacks());
    let unique_rasters: BTreeMap<_, _> = rasters.map(|raster| (raster.fingerprint(), raster)).collect();
    let (mut summary, mut has_blocks) = (PrecomputeSummary::default(), false);
    for raster in unique_rasters.into_values() {
        let Some(store) = raster.store() else {
            fail!(Invalid, "no cell store is configured; give --store DIR or --store s3://BUCKET/PREFIX");
        };
        let blocks = list_blocks(raster, bounds, boundaries)?;
        has_blocks |= !blocks.is_empty();
        let shard_chunks = blocks.chunks(CHUNK_SIDE_BLOCKS.pow(2) as usize).skip(shard.index).step_by(shard.count);
        let shard_blocks: Vec<BlockId> = shard_chunks.flatten().copied().collect();
        let were_stored = context.process_blocks(&shard_blocks, raster.block_concurrency(), |&block| {
            let key = StoreKey::for_block(raster.fingerprint(), block);
            let was_stored = store.read_record::<Option<Vec<PredictedCell>>>(&key)?.is_some();
            if !was_stored {
                store.write_record(&key, &raster.predict_block(block, None, context.priority())?)?;
            }
            Ok(was_stored)
        })?;
        let stored_count = were_stored.into_iter().filter(|&was_stored| was_stored).count();
        summary.already_stored_count += stored_count;
        summary.computed_count += shard_blocks.len() - stored_count;
    }
    if !has_blocks {
        fail!(Unusable, "no model has imagery in the area to precompute; check --bbox and --imagery");
    }
    Ok(summary)
}
