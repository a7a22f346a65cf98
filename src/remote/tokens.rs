//! Signs URLs with short-lived tokens, as Planetary Computer requires.

use std::collections::HashMap;

use chrono::{DateTime, TimeDelta, Utc};
use serde::Deserialize;
use tokio::sync::Mutex;
use url::Url;

use super::http;
use crate::error::{Error, Result};

/// A token is renewed this long before it expires.
const RENEWAL_MARGIN: TimeDelta = TimeDelta::minutes(2);

#[derive(Deserialize)]
struct Token {
    token: String,
    #[serde(rename = "msft:expiry")]
    expiry: DateTime<Utc>,
}

pub struct UrlSigner {
    /// The token endpoint. `{account}` is the first label of a file's host, and `{container}` its first path segment.
    token_url_template: String,
    tokens_by_url: Mutex<HashMap<String, Token>>,
}

impl UrlSigner {
    pub fn new(token_url_template: String) -> Self {
        Self { token_url_template, tokens_by_url: Mutex::default() }
    }

    /// `rejected_url` is a signed URL that the server has just rejected. Its token is not reused.
    pub async fn sign_url(&self, url: &Url, rejected_url: Option<&Url>) -> Result<Url> {
        let account = url.host_str().and_then(|host| host.split('.').next()).unwrap_or_default();
        let container = url.path_segments().and_then(|mut segments| segments.next()).unwrap_or_default();
        let token_url = self.token_url_template.replace("{account}", account).replace("{container}", container);
        let apply_token = |token: &Token| {
            let mut signed_url = url.clone();
            signed_url.set_query(Some(&token.token));
            signed_url
        };
        // The lock is held across the request, so that the concurrent reads of a window share one token request.
        let mut tokens = self.tokens_by_url.lock().await;
        let cached_token = tokens.get(&token_url).filter(|token| token.expiry - Utc::now() > RENEWAL_MARGIN);
        if let Some(signed_url) = cached_token.map(apply_token).filter(|signed_url| Some(signed_url) != rejected_url) {
            return Ok(signed_url);
        }
        let token = http::send_with_retries(|client| client.get(&token_url), http::read_json).await;
        let token = token.map_err(|error| Error::from(error).with_context("the token request failed"))?;
        Ok(apply_token(tokens.entry(token_url).insert_entry(token).get()))
    }
}
