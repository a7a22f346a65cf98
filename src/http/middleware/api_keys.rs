//! API keys, each with its own rate limit. Only their hashes are stored.

use std::num::NonZeroU32;
use std::time::Instant;

use axum::http::{HeaderMap, StatusCode};
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use headers::authorization::{Basic, Bearer};
use headers::{Authorization, HeaderMapExt};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::error::{Result, fail};
use crate::http::problem::Problem;

const MIN_KEY_LENGTH: usize = 16;
/// A key may burst to this many seconds of its rate, as a map does when it loads.
const BURST_SECONDS: NonZeroU32 = NonZeroU32::MIN.saturating_add(4);

/// Identifies a key, since names need not be unique. It is an extension of each authenticated request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ApiKeyId(usize);

pub struct ApiKey {
    pub id: ApiKeyId,
    pub name: String,
    hash: [u8; 32],
    requests_per_second: NonZeroU32,
    rate_limiter: DefaultDirectRateLimiter,
}

#[derive(Default)]
pub struct ApiKeys(Vec<ApiKey>);

impl ApiKeys {
    /// Parses `entries`, each `KEY`, `NAME KEY` or `NAME KEY RATE`. Errors never quote an entry, because any of its
    /// fields may be the key.
    pub fn add_entries<'a>(&mut self, entries: impl Iterator<Item = &'a str>, default_rate: NonZeroU32) -> Result<()> {
        let initial_count = self.0.len();
        for (entry_number, entry) in (1..).zip(entries) {
            let fields: Vec<&str> = entry.split_whitespace().take_while(|field| !field.starts_with('#')).collect();
            let default_name = format!("key-{}", self.0.len() + 1);
            let (name, secret, rate) = match fields[..] {
                [] => continue,
                [secret] => (default_name.as_str(), secret, Ok(default_rate)),
                [name, secret] => (name, secret, Ok(default_rate)),
                [name, secret, rate] => (name, secret, rate.parse()),
                _ => fail!(Invalid, "entry {entry_number} has more than three fields; write NAME KEY RATE"),
            };
            let Ok(rate) = rate else {
                fail!(
                    Invalid,
                    "entry {entry_number} must be NAME KEY RATE, with a whole number of requests per second"
                );
            };
            if secret.len() < MIN_KEY_LENGTH || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
                fail!(
                    Invalid,
                    "entry {entry_number} must be KEY or NAME KEY, with a key of {MIN_KEY_LENGTH} or more ASCII \
                     characters; `openssl rand -hex 24` generates one"
                );
            }
            // Swapped fields, or a key that starts with `#`, would make a guessable name the key. Names are logged.
            if name.len() >= secret.len() && name.contains(|character: char| character.is_ascii_digit()) {
                fail!(
                    Invalid,
                    "entry {entry_number} has a name that looks like a key; write a shorter name, and then the key"
                );
            }
            let is_key_length = |comment: &str| comment.len() >= MIN_KEY_LENGTH;
            if fields.len() == 1 && entry.split_whitespace().nth(1).is_some_and(is_key_length) {
                fail!(
                    Invalid,
                    "entry {entry_number}: a key cannot begin with #, and a comment needs a space after the #"
                );
            }
            let hash = hash_secret(secret.as_bytes());
            if self.0.iter().any(|key| key.hash == hash) {
                fail!(Invalid, "entry {entry_number} repeats a key; give each client its own key");
            }
            let quota = Quota::per_second(rate).allow_burst(rate.saturating_mul(BURST_SECONDS));
            let rate_limiter = RateLimiter::direct(quota);
            let id = ApiKeyId(self.0.len());
            self.0.push(ApiKey { id, name: name.to_owned(), hash, requests_per_second: rate, rate_limiter });
        }
        if self.0.len() == initial_count {
            fail!(Invalid, "no key was found; add an entry of the form KEY, NAME KEY or NAME KEY RATE");
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the key in `headers`. Fails with 401 if it is missing or unknown, and with 429 if it is over
    /// its rate limit.
    pub(super) fn authenticate_request(&self, headers: &HeaderMap) -> Result<&ApiKey, Problem> {
        let Some(request_hash) = hash_request_key(headers) else {
            return Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                "this service requires an API key; send it as `Authorization: Bearer KEY`, as `X-API-Key: KEY`, or as \
                 the password of basic authentication, and never in the URL",
            ));
        };
        // Every hash is compared, in constant time, so the duration reveals nothing about any key.
        let matching_key = self
            .0
            .iter()
            .fold(None, |matching, key| if key.hash.ct_eq(&request_hash).into() { Some(key) } else { matching });
        let Some(key @ ApiKey { name, requests_per_second, rate_limiter, .. }) = matching_key else {
            return Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                "the API key is unknown; request one from the operator",
            ));
        };
        rate_limiter.check().map(|()| key).map_err(|rejection| {
            let retry_seconds = rejection.wait_time_from(Instant::now()).as_secs_f64();
            let detail = format!(
                "key {name} is over its rate limit of {requests_per_second} requests per second; retry in \
                 {retry_seconds:.2} s"
            );
            Problem::new(StatusCode::TOO_MANY_REQUESTS, detail)
        })
    }
}

fn hash_secret(secret: &[u8]) -> [u8; 32] {
    Sha256::digest(secret).into()
}

/// Hashes the key in `X-API-Key`, or else the bearer token, or else the password of basic authentication.
fn hash_request_key(headers: &HeaderMap) -> Option<[u8; 32]> {
    headers
        .get("x-api-key")
        .map(|key| hash_secret(key.as_bytes()))
        .or_else(|| headers.typed_get::<Authorization<Bearer>>().map(|bearer| hash_secret(bearer.token().as_bytes())))
        .or_else(|| headers.typed_get::<Authorization<Basic>>().map(|basic| hash_secret(basic.password().as_bytes())))
}
