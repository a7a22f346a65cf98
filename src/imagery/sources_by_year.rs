//! The sources of every layer, indexed by year.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::source::{Source, Sources};
use crate::error::{Result, fail, format_list};

#[derive(Clone, Default)]
pub struct SourcesByYear {
    /// Each layer has one undated source, or any number of sources with distinct years.
    layers: BTreeMap<String, BTreeMap<Option<i32>, Arc<Source>>>,
    /// Every year of each catalogue, used when a layer has no configured source for the requested year.
    catalogues: BTreeMap<String, BTreeMap<i32, Arc<Source>>>,
}

impl SourcesByYear {
    pub fn add_source(&mut self, layer: &str, source: Source) -> Result<()> {
        let sources_by_year = self.layers.entry(layer.to_owned()).or_default();
        if sources_by_year.keys().any(|&year| year == source.year() || year.is_none() || source.year().is_none()) {
            fail!(
                Invalid,
                "the layer {layer:?} is given twice. Give each source its own year, as in {layer}@2020=SOURCE; or, to \
                 join scenes, name their directory or a glob"
            );
        }
        let annual_sources =
            source.list_annual_sources().into_iter().filter_map(|annual| Some((annual.year()?, Arc::new(annual))));
        self.catalogues.entry(layer.to_owned()).or_default().extend(annual_sources);
        sources_by_year.insert(source.year(), Arc::new(source));
        Ok(())
    }

    /// Yields each configured source with its layer name.
    pub fn iter_configured_sources(&self) -> impl Iterator<Item = (&str, &Source)> {
        self.layers.iter().flat_map(|(layer, sources_by_year)| {
            sources_by_year.values().map(move |source| (layer.as_str(), &**source))
        })
    }

    /// The years that at least one layer covers, in ascending order.
    pub fn years(&self) -> Vec<i32> {
        let configured_years = self.layers.values().flat_map(BTreeMap::keys).flatten();
        configured_years
            .chain(self.catalogues.values().flat_map(BTreeMap::keys))
            .copied()
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// The year used for a request that specifies none.
    pub fn default_year(&self) -> Option<i32> {
        self.layers.values().flat_map(BTreeMap::keys).flatten().copied().max()
    }

    /// Selects each layer's source for `year`, or its latest if `year` is `None`. An undated source matches any year.
    pub fn select_sources(&self, year: Option<i32>) -> Result<Sources> {
        if let Some(year) = year.filter(|year| !self.years().contains(year)) {
            fail!(NotFound, "there is no imagery of {year}; the available years are: {}", format_list(self.years()));
        }
        let select_source = |layer: &String, sources_by_year: &BTreeMap<Option<i32>, Arc<Source>>| match year {
            Some(year) => sources_by_year
                .get(&Some(year))
                .or(sources_by_year.get(&None))
                .or_else(|| self.catalogues.get(layer)?.get(&year))
                .cloned(),
            None => sources_by_year.values().next_back().cloned(),
        };
        Ok(self
            .layers
            .iter()
            .filter_map(|(layer, sources_by_year)| Some((layer.clone(), select_source(layer, sources_by_year)?)))
            .collect())
    }
}

impl From<Sources> for SourcesByYear {
    fn from(sources: Sources) -> Self {
        Self {
            layers: sources.into_iter().map(|(layer, source)| (layer, [(source.year(), source)].into())).collect(),
            ..Self::default()
        }
    }
}
