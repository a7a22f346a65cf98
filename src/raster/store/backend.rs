//! Objects by key, in a directory or an S3 bucket. Writes are atomic.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use object_store::local::LocalFileSystem;
use object_store::path::Path as ObjectPath;
use object_store::{Error as ObjectStoreError, ObjectStore, ObjectStoreExt};

use crate::error::{Error, ErrorKind, Result, fail};
use crate::remote::{self, s3};

/// Computing a block is faster than waiting longer than this for it.
const STORE_TIMEOUT: Duration = Duration::from_secs(20);

pub struct StoreBackend {
    client: Arc<dyn ObjectStore>,
    prefix: String,
    convert_error: fn(ObjectStoreError) -> Error,
}

impl StoreBackend {
    pub fn open(location: &Path) -> Result<Self> {
        let text = location.to_string_lossy();
        if let Some((bucket, prefix)) = s3::split_url(&text) {
            s3::parse_key(prefix)?;
            let (client, prefix) = (Arc::new(s3::open_bucket(bucket)?), prefix.trim_matches('/').to_owned());
            return Ok(Self { client, prefix, convert_error: Error::from });
        }
        if text.contains("://") {
            fail!(Invalid, "--store has an unsupported URL scheme; give a directory, or s3://BUCKET/PREFIX");
        }
        std::fs::create_dir_all(location)
            .map_err(|error| ErrorKind::SourceFailed.wrap_error(error).with_context(&text))?;
        let client = Arc::new(LocalFileSystem::new_with_prefix(location).map_err(convert_file_error)?);
        Ok(Self { client, prefix: String::new(), convert_error: convert_file_error })
    }

    pub fn get_object(&self, key: &str) -> Result<Option<Bytes>> {
        self.block_on_with_timeout(key, async |client, path| match client.get(&path).await {
            Err(ObjectStoreError::NotFound { .. }) => Ok(None),
            response => response?.bytes().await.map(Some),
        })
    }

    pub fn put_object(&self, key: &str, bytes: Vec<u8>) -> Result<()> {
        self.block_on_with_timeout(key, async |client, path| client.put(&path, bytes.into()).await.map(drop))
    }

    fn block_on_with_timeout<T, F>(
        &self,
        key: &str,
        send_request: impl FnOnce(Arc<dyn ObjectStore>, ObjectPath) -> F,
    ) -> Result<T>
    where
        T: Clone + Send + Sync + 'static,
        F: Future<Output = Result<T, ObjectStoreError>> + Send + 'static,
    {
        let path = s3::parse_key(&format!("{}/{key}", self.prefix))?;
        let (request, convert_error) = (send_request(self.client.clone(), path.clone()), self.convert_error);
        remote::block_on(async move {
            match tokio::time::timeout(STORE_TIMEOUT, request).await {
                Ok(response) => response.map_err(convert_error),
                Err(_) => fail!(SourceTimeout, "the request for {path} timed out after {} s", STORE_TIMEOUT.as_secs()),
            }
        })
    }
}

/// Unlike an S3 error, a file error contains no credentials, so its text is kept.
fn convert_file_error(error: ObjectStoreError) -> Error {
    ErrorKind::SourceFailed.wrap_error(error)
}
