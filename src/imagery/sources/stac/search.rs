//! A paginated STAC item search.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use url::Url;

use super::catalogue::Catalogue;
use super::collection_url::append_path;
use super::item::Item;
use crate::error::{ErrorKind, Result, fail};
use crate::geo::LonLatBox;

/// Some servers fail on larger pages.
const PAGE_SIZE: usize = 100;
/// Far more than one window needs for a year. Exceeding it indicates a pagination loop.
const MAX_PAGES: usize = 200;

#[derive(Clone, Deserialize)]
struct Page {
    features: Vec<Item>,
    #[serde(default)]
    links: Vec<Link>,
}

#[derive(Clone, Deserialize)]
struct Link {
    rel: String,
    href: String,
    method: Option<String>,
    body: Option<Map<String, Value>>,
    #[serde(default)]
    merge: bool,
}

/// Yields a year's items in a bounding box, in ascending order of cloud cover. If the API can sort, pages are
/// fetched lazily.
pub struct ItemSearch<'a> {
    catalogue: &'a Catalogue,
    /// The next page's URL, and its body if it is a POST request.
    next_request: Option<(Url, Option<Map<String, Value>>)>,
    page_count: usize,
    /// In descending order of cloud cover.
    buffered_items: Vec<Item>,
}

impl<'a> ItemSearch<'a> {
    pub fn new(catalogue: &'a Catalogue, bounds: LonLatBox, year: i32) -> Self {
        let wrap_longitude =
            |longitude: f64| if longitude.abs() > 180.0 { longitude - 360_f64.copysign(longitude) } else { longitude };
        let (west, east) = (wrap_longitude(bounds.west), wrap_longitude(bounds.east));
        let mut body = json!({
            "collections": [catalogue.collection],
            "bbox": [west, bounds.south.max(-90.0), east, bounds.north.min(90.0)],
            "datetime": format!("{year}-01-01T00:00:00Z/{year}-12-31T23:59:59.999Z"),
            "limit": PAGE_SIZE,
        });
        if catalogue.supports_sorting {
            body["sortby"] =
                ["properties.eo:cloud_cover", "id"].map(|field| json!({"field": field, "direction": "asc"})).into();
        }
        Self {
            catalogue,
            next_request: Some((append_path(&catalogue.api, "search"), body.as_object().cloned())),
            page_count: 0,
            buffered_items: Vec::new(),
        }
    }

    pub fn next_item(&mut self) -> Result<Option<Item>> {
        while self.next_request.is_some() && (self.buffered_items.is_empty() || !self.catalogue.supports_sorting) {
            self.fetch_next_page().map_err(|error| error.with_context("the search failed"))?;
        }
        Ok(self.buffered_items.pop())
    }

    fn fetch_next_page(&mut self) -> Result<()> {
        let Some((url, body)) = self.next_request.take() else { return Ok(()) };
        self.page_count += 1;
        if self.page_count > MAX_PAGES {
            fail!(SourceFailed, "the result has more than {MAX_PAGES} pages");
        }
        let request = (url.clone(), body.clone());
        let Page { features, links } = self.catalogue.client.fetch_json(move |client| match &request {
            (url, Some(body)) => client.post(url.clone()).json(body),
            (url, None) => client.get(url.clone()),
        })?;
        if let Some(link) = links.into_iter().find(|link| link.rel == "next" && !features.is_empty()) {
            let next_url = url.join(&link.href).map_err(|error| {
                ErrorKind::SourceFailed.wrap_error(error).with_context("the `next` link is not a valid URL")
            })?;
            let is_post = link.method.is_some_and(|method| method.eq_ignore_ascii_case("post"));
            let inherited_body = body.filter(|_| link.merge || link.body.is_none());
            self.next_request =
                Some((next_url, is_post.then(|| inherited_body.into_iter().chain(link.body).flatten().collect())));
        }
        self.buffered_items.extend(features);
        self.buffered_items.sort_by(|a, b| b.cloud_cover().total_cmp(&a.cloud_cover()).then_with(|| b.id.cmp(&a.id)));
        Ok(())
    }
}
