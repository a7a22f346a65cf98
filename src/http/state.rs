//! The configured limits, and the state that all handlers share.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::Uri;
use moka::sync::Cache;
use tokio::sync::Semaphore;

use super::blocking::{REQUEST_MEMORY, THREAD_BYTES, run_on_blocking_thread};
use super::extract::query::ImageryParameters;
use super::job_queue::JobQueue;
use super::metrics::Metrics;
use super::problem::Problem;
use crate::error::Result;
use crate::estimate::Estimator;
use crate::imagery::Basemap;
use crate::limits::{Budget, RequestContext};

const TILE_CACHE_BYTES: u64 = 64 << 20;
const MAX_CACHED_BASEMAPS: u64 = 64;

#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// `--max-body`.
    pub max_body_bytes: usize,
    /// `--timeout`: the maximum duration of a request.
    pub request_timeout: Duration,
    /// `--idle-timeout`: how long a connection may go without sending a request or reading its response.
    pub idle_timeout: Duration,
    /// `--queue`: the number of blocks that may be queued for each thread.
    pub queue_blocks_per_thread: usize,
    /// `--request-memory`: the total for all requests in progress.
    pub memory_bytes: usize,
    /// `--max-blocks`: the maximum number of blocks that a synchronous request may compute.
    pub max_blocks: usize,
    /// `--job-lifetime`: how long a finished job is retained.
    pub job_lifetime: Duration,
}

pub struct AppState {
    pub estimator: Arc<Estimator>,
    pub limits: Limits,
    /// The blocks that admitted requests still need.
    pub block_queue: Arc<Budget>,
    pub memory_budget: Arc<Budget>,
    /// Limits concurrent uploads, because a small file can decode to hundreds of megabytes.
    pub upload_semaphore: Arc<Semaphore>,
    /// Limits the imagery tiles that are rendered concurrently.
    pub render_semaphore: Arc<Semaphore>,
    /// Encoded vector and imagery tiles by URL. Every client of a map requests the same ones.
    pub tile_cache: Cache<Uri, Bytes>,
    /// Cached because creating a basemap opens every file of a mosaic.
    pub basemap_cache: Cache<ImageryParameters, Arc<Basemap>>,
    pub job_queue: JobQueue,
    pub metrics: Metrics,
    pub is_stopping: AtomicBool,
}

impl AppState {
    pub fn new(estimator: Arc<Estimator>, limits: Limits, metrics: Metrics) -> Self {
        let (thread_count, memory_bytes) = (estimator.thread_count(), limits.memory_bytes);
        let weigh_tile = |uri: &Uri, tile: &Bytes| (256 + uri.query().map_or(0, str::len) + tile.len()) as u32;
        Self {
            // Requests are interleaved block by block, so a large one delays the others no more than a medium one does.
            // That is why one request's reservation is capped.
            block_queue: Budget::new(
                "block queue",
                "--queue",
                limits.queue_blocks_per_thread.saturating_mul(thread_count),
                thread_count..=(limits.queue_blocks_per_thread / 11).max(1).saturating_mul(thread_count),
            ),
            memory_budget: Budget::new("request memory", "--request-memory", memory_bytes, 0..=memory_bytes / 10 * 9),
            upload_semaphore: Arc::new(Semaphore::new(thread_count)),
            render_semaphore: Arc::new(Semaphore::new(2 * thread_count)),
            tile_cache: Cache::builder().max_capacity(TILE_CACHE_BYTES).weigher(weigh_tile).build(),
            basemap_cache: Cache::new(MAX_CACHED_BASEMAPS),
            job_queue: JobQueue::new(limits.job_lifetime),
            is_stopping: AtomicBool::new(false),
            estimator,
            limits,
            metrics,
        }
    }

    /// Runs `task` for a synchronous request on a blocking thread, under `--max-blocks`.
    pub async fn run_blocking<T: Send + 'static>(
        &self,
        task: impl FnOnce(&Estimator, &RequestContext) -> Result<T> + Send + 'static,
    ) -> Result<T, Problem> {
        self.run_with_block_limit(self.limits.max_blocks, task).await
    }

    /// Like [`Self::run_blocking`], with `max_blocks` in place of `--max-blocks`.
    pub async fn run_with_block_limit<T: Send + 'static>(
        &self,
        max_blocks: usize,
        task: impl FnOnce(&Estimator, &RequestContext) -> Result<T> + Send + 'static,
    ) -> Result<T, Problem> {
        let context = RequestContext::default()
            .with_queue(self.block_queue.create_reservation())
            .with_memory(REQUEST_MEMORY.get())
            .with_block_limit(max_blocks)
            .with_block_limit_remedy(
                "run it as a job (POST /processes/estimate/execution with `Prefer: respond-async`), request a smaller \
                 area, with scale=false if its census units are large, or raise --max-blocks",
            );
        context.reserve_memory(THREAD_BYTES)?;
        let estimator = self.estimator.clone();
        run_on_blocking_thread(context, move |context| task(&estimator, context)).await
    }
}
