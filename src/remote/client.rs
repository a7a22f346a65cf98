//! The HTTP and S3 client of one imagery source, with its own concurrency limit, timeout and signing tokens.

use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures_util::TryStreamExt;
use object_store::aws::AmazonS3;
use object_store::path::Path;
use object_store::{GetOptions, ObjectStore};
use reqwest::{Client, RequestBuilder, Response, StatusCode, header};
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;
use tokio::sync::Semaphore;
use url::Url;

use super::http::{self, RequestError};
use super::s3;
use super::task::block_on;
use super::tokens::UrlSigner;
use crate::error::{ErrorKind, Result, fail};

const MAX_CONCURRENT_REQUESTS: usize = 32;

pub fn is_url(text: &str) -> bool {
    text.contains("://")
}

/// Removes the user information, query and fragment of a URL, which may contain secrets. A file path is unchanged.
pub fn redact_url(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let rest = rest.split(['?', '#']).next().unwrap_or_default();
    let host_start = rest.split('/').next().and_then(|authority| authority.rfind('@')).map_or(0, |index| index + 1);
    format!("{scheme}://{}", &rest[host_start..])
}

pub struct RemoteClient {
    timeout: Duration,
    semaphore: Semaphore,
    signer: Option<UrlSigner>,
    buckets: Mutex<HashMap<String, AmazonS3>>,
}

/// A handle to a file on an HTTP server or in a bucket. Creating one sends no request.
#[derive(Clone)]
pub struct RemoteFile {
    client: Arc<RemoteClient>,
    endpoint: Endpoint,
}

#[derive(Clone)]
enum Endpoint {
    Http(Url),
    S3(AmazonS3, Path),
}

/// The response to a request for a file or for a byte range of it.
#[derive(Clone)]
pub(super) enum FileResponse {
    Content {
        bytes: Bytes,
        file_length: u64,
        version: Option<String>,
    },
    /// The server ignored the `Range` header, so the whole file was saved.
    Downloaded(Arc<NamedTempFile>),
    NotFound,
    /// The range starts beyond the end of the file.
    RangeNotSatisfiable,
}

impl RemoteClient {
    /// `timeout` applies to each read, including its retries. With `token_url`, file URLs are signed.
    pub fn new(timeout: Duration, token_url: Option<String>) -> Arc<Self> {
        let (semaphore, signer) = (Semaphore::new(MAX_CONCURRENT_REQUESTS), token_url.map(UrlSigner::new));
        Arc::new(Self { timeout, semaphore, signer, buckets: Mutex::default() })
    }

    pub fn resolve_url(self: &Arc<Self>, url: &str) -> Result<RemoteFile> {
        let endpoint = match (s3::split_url(url), Url::parse(url)) {
            (Some((bucket, key)), _) => Endpoint::S3(self.get_bucket(bucket)?, s3::parse_key(key)?),
            (_, Ok(url)) if matches!(url.scheme(), "http" | "https") => Endpoint::Http(url),
            _ => fail!(Unusable, "not a valid http://, https:// or s3:// URL"),
        };
        Ok(RemoteFile { client: self.clone(), endpoint })
    }

    fn get_bucket(&self, name: &str) -> Result<AmazonS3> {
        let mut buckets = self.buckets.lock().unwrap_or_else(PoisonError::into_inner);
        match buckets.get(name) {
            Some(bucket) => Ok(bucket.clone()),
            None => Ok(buckets.entry(name.to_owned()).or_insert(s3::open_bucket(name)?).clone()),
        }
    }

    /// Lists the keys under the directory `prefix` of `bucket`, recursively.
    pub fn list_keys(self: &Arc<Self>, bucket: &str, prefix: &str) -> Result<Vec<String>> {
        let (client, objects) = (self.clone(), self.get_bucket(bucket)?.list(Some(&s3::parse_key(prefix)?)));
        let keys = async { Ok(objects.map_ok(|object| object.location.into()).try_collect().await?) };
        block_on(async move { client.run_with_limits(keys).await })
    }

    pub fn fetch_json<T: DeserializeOwned + Clone + Send + Sync + 'static>(
        self: &Arc<Self>,
        build_request: impl Fn(&Client) -> RequestBuilder + Send + Sync + 'static,
    ) -> Result<T> {
        let client = self.clone();
        let request = async { Ok(http::send_with_retries(build_request, http::read_json).await?) };
        block_on(async move { client.run_with_limits(request).await })
    }

    /// Acquires a permit, then runs `request` under the timeout.
    async fn run_with_limits<T>(&self, request: impl Future<Output = Result<T>>) -> Result<T> {
        let _permit = self.semaphore.acquire().await;
        match tokio::time::timeout(self.timeout, request).await {
            Ok(result) => result,
            Err(_) => {
                fail!(
                    SourceTimeout,
                    "the request timed out after {} s, the source's `timeout`",
                    self.timeout.as_secs_f64()
                )
            }
        }
    }
}

impl RemoteFile {
    /// Fetches a small file into memory. Returns `None` if the server reports that it does not exist.
    pub async fn fetch_bytes(self) -> Result<Option<Bytes>> {
        Ok(match self.fetch_range(None).await? {
            FileResponse::Content { bytes, .. } => Some(bytes),
            FileResponse::Downloaded(_) | FileResponse::NotFound | FileResponse::RangeNotSatisfiable => None,
        })
    }

    pub(super) async fn fetch_range(self, range: Option<Range<u64>>) -> Result<FileResponse> {
        let client = &self.client;
        match &self.endpoint {
            Endpoint::Http(url) => client.run_with_limits(fetch_from_http(url, range, client.signer.as_ref())).await,
            Endpoint::S3(bucket, key) => client.run_with_limits(fetch_from_s3(bucket, key, range)).await,
        }
    }
}

async fn fetch_from_s3(bucket: &AmazonS3, key: &Path, range: Option<Range<u64>>) -> Result<FileResponse> {
    let has_range = range.is_some();
    let object = match bucket.get_opts(key, GetOptions::new().with_range(range)).await {
        Err(object_store::Error::NotFound { .. }) => return Ok(FileResponse::NotFound),
        // `object_store` has no variant for this status.
        Err(error) if has_range && http::format_root_cause(&error).contains("416 Range Not Satisfiable") => {
            return Ok(FileResponse::RangeNotSatisfiable);
        }
        result => result?,
    };
    let (file_length, version) = (object.meta.size, object.meta.e_tag.clone());
    Ok(FileResponse::Content { bytes: object.bytes().await?, file_length, version })
}

async fn fetch_from_http(url: &Url, range: Option<Range<u64>>, signer: Option<&UrlSigner>) -> Result<FileResponse> {
    let send_request = |url: Url| {
        let build_request = |url: Url, client: &Client| match &range {
            Some(Range { start, end }) => client.get(url).header(header::RANGE, format!("bytes={start}-{}", end - 1)),
            None => client.get(url),
        };
        http::send_with_retries(
            move |client| build_request(url.clone(), client),
            |response| read_response(response, range.clone()),
        )
    };
    let result = match signer {
        None => send_request(url.clone()).await,
        Some(signer) => {
            let signed_url = signer.sign_url(url, None).await?;
            match send_request(signed_url.clone()).await {
                Err(error) if error.has_status(&[401, 403]) => {
                    send_request(signer.sign_url(url, Some(&signed_url)).await?).await
                }
                result => result,
            }
        }
    };
    match result {
        Err(error) if error.has_status(&[404, 410]) => Ok(FileResponse::NotFound),
        Err(error) if range.is_some() && error.has_status(&[416]) => Ok(FileResponse::RangeNotSatisfiable),
        result => Ok(result?),
    }
}

async fn read_response(mut response: Response, range: Option<Range<u64>>) -> Result<FileResponse, RequestError> {
    let get_header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
    let version = get_header(header::ETAG).or(get_header(header::LAST_MODIFIED)).map(str::to_owned);
    let (file_length, expected_length) = match (response.status(), range) {
        (StatusCode::NO_CONTENT, _) => return Ok(FileResponse::NotFound),
        (_, None) => (0, None),
        (StatusCode::PARTIAL_CONTENT, Some(Range { start, end })) => {
            let file_length = get_header(header::CONTENT_RANGE)
                .and_then(|value| {
                    value.strip_prefix(&format!("bytes {start}-"))?.split_once('/')?.1.parse::<u64>().ok()
                })
                .ok_or_else(|| {
                    RequestError::Transport(format!(
                        "Content-Range does not match the requested bytes {start}-{}",
                        end - 1
                    ))
                })?;
            (file_length, Some(end.min(file_length).saturating_sub(start)))
        }
        (_, Some(_)) => {
            let convert_error = |error: std::io::Error| {
                let message = format!("the server ignores Range, and the whole file cannot be saved: {}", error.kind());
                ErrorKind::SourceFailed.with_message(message).with_source(error)
            };
            let mut file = NamedTempFile::new().map_err(convert_error)?;
            while let Some(chunk) = response.chunk().await? {
                file.write_all(&chunk).map_err(convert_error)?;
            }
            return Ok(FileResponse::Downloaded(Arc::new(file)));
        }
    };
    let bytes = response.bytes().await?;
    match expected_length {
        Some(expected) if expected != bytes.len() as u64 => {
            Err(RequestError::Transport(format!("the response has {} bytes, expected {expected}", bytes.len())))
        }
        _ => Ok(FileResponse::Content { bytes, file_length, version }),
    }
}

#[cfg(test)]
mod tests {
    use super::redact_url;

    #[test]
    fn redact_url_removes_secrets_from_urls_only() {
        assert_eq!(redact_url("https://me:p@ss@host/a@2x/{z}.png?key=1#top"), "https://host/a@2x/{z}.png");
        assert_eq!(redact_url("scenes/b?.tif"), "scenes/b?.tif");
    }
}
