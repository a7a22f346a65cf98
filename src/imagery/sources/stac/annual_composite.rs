//! One year of a STAC collection, as an imagery source.

use std::sync::Arc;

use chrono::{Datelike, Utc};

use super::catalogue::Catalogue;
use super::collection_url::is_catalogue;
use super::composite::compute_composite;
use super::item::find_asset;
use crate::error::Result;
use crate::fingerprint::Fingerprint;
use crate::geo::Area;
use crate::imagery::input::LayerSpec;
use crate::imagery::sources::imagery_source::{ImagerySource, LayerBinding, OpenResult};
use crate::imagery::spec::SourceSpec;
use crate::remote::RemoteClient;

struct AnnualComposite {
    catalogue: Arc<Catalogue>,
    year: i32,
}

/// The catalogue creates its own client, because its URLs may need signing.
pub fn try_open(path: &str, spec: &SourceSpec, _: &Arc<RemoteClient>) -> OpenResult {
    if !is_catalogue(path) {
        return Ok(None);
    }
    let catalogue = Arc::new(Catalogue::new(path, spec)?);
    Ok(Some(Arc::new(AnnualComposite { year: catalogue.select_year(spec.year)?, catalogue })))
}

impl ImagerySource for AnnualComposite {
    fn bind_layer(self: Arc<Self>, layer: &LayerSpec) -> Result<LayerBinding> {
        let (item_assets, configured_assets) = (&self.catalogue.item_assets, &self.catalogue.spec.stac.assets);
        if !item_assets.is_empty() {
            for band in layer.bands.iter().filter(|&band| !configured_assets.contains_key(band)) {
                find_asset(item_assets, band, configured_assets)?;
            }
        }
        let layer = layer.clone();
        Ok(LayerBinding {
            read_window: Box::new(move |window, _| {
                compute_composite(&self.catalogue, &layer, self.year, window).map(Some)
            }),
            assumed_scale: None,
        })
    }

    fn compute_footprint(&self) -> Area {
        self.catalogue.bounds.into()
    }

    fn format_details(&self) -> Vec<String> {
        let Catalogue { collection, years, quality, .. } = &*self.catalogue;
        let (observations, scenes) = (self.catalogue.target_observations(), self.catalogue.max_scenes());
        vec![
            format!("the STAC collection {collection}, {} to {}", years.start(), years.end()),
            format!(
                "each pixel is the mean of up to {observations} clear observations, from its {scenes} clearest scenes"
            ),
            match quality {
                Some(quality) => format!("cloud is masked by the asset {}", quality.asset),
                None => "cloud is masked only where an item has `scl` or `qa_pixel`; name another with `stac.quality`"
                    .to_owned(),
            },
        ]
    }

    fn chain_version(&self, settings: Fingerprint) -> Fingerprint {
        // Scenes are still being added to the current year, so its fingerprint changes monthly.
        let now = Utc::now();
        settings.chain_json(&(self.year, (self.year >= now.year()).then(|| now.month())))
    }

    fn year(&self) -> Option<i32> {
        Some(self.year)
    }

    fn credit(&self) -> Option<&str> {
        self.catalogue.credit
    }

    fn list_annual_sources(&self) -> Vec<Arc<dyn ImagerySource>> {
        self.catalogue
            .years
            .clone()
            .map(|year| Arc::new(Self { catalogue: self.catalogue.clone(), year }) as _)
            .collect()
    }
}
