//! S3 buckets, configured by the standard `AWS_` environment variables.

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::path::Path;
use object_store::{BackoffConfig, Error as StoreError, RetryConfig};

use super::http::{self, INITIAL_BACKOFF, MAX_RETRIES};
use crate::error::{Error, ErrorKind, Result};

/// Splits `s3://bucket/key` into bucket and key. As in the AWS tools, the key is not percent-decoded.
pub fn split_url(url: &str) -> Option<(&str, &str)> {
    url.strip_prefix("s3://").map(|rest| rest.split_once('/').unwrap_or((rest, "")))
}

pub fn parse_key(key: &str) -> Result<Path> {
    Path::parse(key).map_err(|error| ErrorKind::Invalid.wrap_error(error))
}

/// Without credentials, requests are unsigned, which works for public buckets and contacts no metadata service.
pub fn open_bucket(bucket: &str) -> Result<AmazonS3> {
    http::install_crypto_provider();
    let builder = AmazonS3Builder::from_env().with_bucket_name(bucket).with_allow_http(true);
    let credential_keys = [
        Key::AccessKeyId,
        Key::WebIdentityTokenFile,
        Key::ContainerCredentialsRelativeUri,
        Key::ContainerCredentialsFullUri,
        Key::MetadataEndpoint,
    ];
    let is_anonymous = credential_keys.iter().all(|key| builder.get_config_value(key).is_none());
    let backoff = BackoffConfig { init_backoff: INITIAL_BACKOFF, ..BackoffConfig::default() };
    let builder = builder.with_retry(RetryConfig { max_retries: MAX_RETRIES, backoff, ..RetryConfig::default() });
    Ok(if is_anonymous { builder.with_skip_signature(true) } else { builder }.build()?)
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        // `error` is not attached: its text contains the URL and the response body, which may echo the access key.
        ErrorKind::SourceFailed.with_message(match error {
            StoreError::NotFound { .. } => "the bucket has no such object".to_owned(),
            StoreError::PermissionDenied { .. } | StoreError::Unauthenticated { .. } => {
                "the bucket refused access; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY".to_owned()
            }
            error => {
                let cause = http::format_root_cause(&error);
                let cause = cause.split('<').next().unwrap_or_default().trim_end_matches([':', ' ']);
                format!("the bucket cannot be used: {cause}; check AWS_REGION and AWS_ENDPOINT_URL")
            }
        })
    }
}
