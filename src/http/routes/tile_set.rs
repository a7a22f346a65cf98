//! The vector tile layers that a query selects, and the encoding of one tile.

use axum::body::Bytes;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::error::Result;
use crate::estimate::{EstimateSet, Estimator};
use crate::geo::TileId;
use crate::http::extract::query::{RouteParameters, RouteQuery};
use crate::limits::RequestContext;
use crate::output::{Format, OutputOptions, OutputTable, VectorTile};
use crate::plan::{CollectionId, CollectionIndex, Query, Row};

#[derive(Deserialize, IntoParams)]
pub struct TileParameters {
    /// A comma-separated subset of `municipalities`, `districts` and `cells`. Defaults to all
    layers: Option<String>,
}

impl RouteParameters for TileParameters {
    const INHERITED_PARAMETERS: &[&str] = &["properties"];
}

pub struct EncodedTile {
    pub bytes: Bytes,
    /// False if a layer exceeded the block limit, so that units may be pending.
    pub is_complete: bool,
}

pub struct TileSet<'a> {
    estimator: &'a Estimator,
    query: Query,
    pub options: OutputOptions,
    pub collections: CollectionIndex<'a>,
    pub layers: Vec<CollectionId>,
    /// The result for no rows, which still has the fields and the provenance.
    pub empty_estimates: EstimateSet<'a>,
}

impl<'a> TileSet<'a> {
    pub fn new(
        estimator: &'a Estimator,
        RouteQuery(mut parameters, TileParameters { layers }): RouteQuery<TileParameters>,
        context: &RequestContext,
    ) -> Result<Self> {
        let query = parameters.to_base_query();
        let collections = estimator.open_collections(&query)?;
        let requested_layers: Vec<CollectionId> = layers
            .iter()
            .flat_map(|names| names.split(','))
            .map(|name| collections.find_collection(name.trim()))
            .collect::<Result<_>>()?;
        let mut layers = collections.collection_ids().to_vec();
        layers.retain(|layer| requested_layers.is_empty() || requested_layers.contains(layer));
        let options = OutputOptions::from_parameters(&mut parameters, Format::GeoJson)?;
        let empty_estimates = estimator.estimate(query.with_rows(Vec::new()), context)?;
        // Rejects unknown names in `properties`.
        OutputTable::new(&empty_estimates, &options)?;
        Ok(Self { estimator, query, options, collections, layers, empty_estimates })
    }

    pub fn encode_tile(&self, tile_id: TileId, context: &RequestContext) -> Result<EncodedTile> {
        let tile_context = context.clone().with_block_limit(self.collections.max_blocks_per_tile());
        let cached_only_context = context.clone().with_block_limit(0);
        let try_estimate = |rows: &[Row], context: &RequestContext| {
            self.estimator.try_estimate_within_limit(self.query.with_rows(rows.to_vec()), context)
        };
        let (mut tile, mut is_complete) = (VectorTile::new(tile_id), true);
        for &layer in &self.layers {
            let rows = match layer {
                CollectionId::Cells => self.collections.find_tile_cells(tile_id)?,
                _ => self.collections.find_units(layer, tile_id.bounds()),
            };
            let (mut estimate_sets, mut pending_rows) =
                (Vec::from_iter(try_estimate(&rows, &tile_context)?), Vec::new());
            if estimate_sets.is_empty() {
                is_complete = false;
                // The layer exceeds the block limit. Its units are still encoded, with the estimates that are cached.
                for district_rows in self.collections.group_by_district(rows) {
                    match try_estimate(&district_rows, &cached_only_context)? {
                        Some(estimates) => estimate_sets.push(estimates),
                        None => pending_rows.extend(district_rows),
                    }
                }
            }
            let pending_records = pending_rows.iter().map(|row| self.empty_estimates.build_pending_record(row));
            let records = estimate_sets.iter().flat_map(EstimateSet::iter_records).chain(pending_records);
            tile.add_layer(layer.name(), records, &self.options)?;
        }
        Ok(EncodedTile { bytes: tile.into_bytes()?.into(), is_complete })
    }
}
