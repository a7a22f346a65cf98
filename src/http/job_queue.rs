//! Asynchronous jobs. They run at low priority, on the cores that synchronous requests leave idle, and then expire.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::body::Bytes;
use axum::http::StatusCode;
use chrono::{DateTime, Utc};
use tokio::sync::{Notify, Semaphore};
use tracing::Instrument;
use uuid::Uuid;

use super::blocking::{REQUEST_MEMORY, run_on_blocking_thread};
use super::extract::execute_request::{ExecuteRequest, ResponseMode};
use super::middleware::api_keys::ApiKeyId;
use super::problem::Problem;
use crate::estimate::Estimator;
use crate::limits::{RequestContext, Reservation};
use crate::output::Format;

/// More than one, so that a long job does not block all the others.
const MAX_RUNNING_JOBS: usize = 2;
const MAX_UNFINISHED_JOBS: usize = 32;
/// Above this count, or above [`MAX_RESULT_BYTES`] in total, the oldest finished jobs are evicted before they expire.
const MAX_RETAINED_JOBS: usize = 1000;
const MAX_RESULT_BYTES: usize = 1_000_000_000;
/// More than the area of the largest country, in blocks of 15 km.
const MAX_BLOCKS_PER_JOB: usize = 200_000;

#[derive(Clone)]
pub enum JobPhase {
    Accepted,
    Running,
    Successful(Bytes),
    Failed(Problem),
    Dismissed,
}

#[derive(Clone)]
pub struct JobState {
    pub phase: JobPhase,
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
}

pub struct Job {
    pub id: String,
    /// The key that submitted the job; `None` if the service has no keys.
    owner_id: Option<ApiKeyId>,
    pub created_at: DateTime<Utc>,
    pub format: Format,
    pub response_mode: ResponseMode,
    context: RequestContext,
    reported_percent: AtomicUsize,
    state: Mutex<JobState>,
    dismissal: Notify,
}

fn lock_ignoring_poison<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Job {
    pub fn state(&self) -> JobState {
        lock_ignoring_poison(&self.state).clone()
    }

    /// Returns 0 to 99; 100 is reserved for success. It never decreases, even when more blocks are scheduled.
    pub fn compute_progress_percent(&self) -> usize {
        let (completed_blocks, scheduled_blocks) = self.context.progress();
        let percent = 99 * completed_blocks / scheduled_blocks.max(1);
        self.reported_percent.fetch_max(percent, Relaxed).max(percent)
    }

    /// Cancels the job if it is unfinished, and otherwise drops its result.
    pub fn mark_dismissed(&self) {
        self.set_phase(JobPhase::Dismissed);
        self.dismissal.notify_one();
    }

    fn set_phase(&self, phase: JobPhase) {
        let mut state = lock_ignoring_poison(&self.state);
        if !matches!(state.phase, JobPhase::Dismissed) {
            let timestamp =
                if matches!(phase, JobPhase::Running) { &mut state.started_at } else { &mut state.finished_at };
            timestamp.get_or_insert_with(Utc::now);
            state.phase = phase;
        }
    }

    fn is_finished(&self) -> bool {
        lock_ignoring_poison(&self.state).finished_at.is_some()
    }

    fn count_result_bytes(&self) -> usize {
        if let JobPhase::Successful(result) = &lock_ignoring_poison(&self.state).phase { result.len() } else { 0 }
    }
}

#[derive(Clone)]
pub struct JobQueue {
    /// Oldest first.
    jobs: Arc<Mutex<Vec<Arc<Job>>>>,
    semaphore: Arc<Semaphore>,
    /// How long a finished job is retained.
    lifetime: Duration,
}

impl JobQueue {
    pub fn new(lifetime: Duration) -> Self {
        Self { jobs: Arc::default(), semaphore: Arc::new(Semaphore::new(MAX_RUNNING_JOBS)), lifetime }
    }

    /// Returns the jobs of `owner_id`, newest first.
    pub fn list_jobs(&self, owner_id: ApiKeyId) -> Vec<Arc<Job>> {
        lock_ignoring_poison(&self.jobs).iter().rev().filter(|job| job.owner_id == Some(owner_id)).cloned().collect()
    }

    pub fn find_job(&self, job_id: &str) -> Result<Arc<Job>, Problem> {
        lock_ignoring_poison(&self.jobs).iter().find(|job| job.id == job_id).cloned().ok_or_else(|| {
            let seconds = self.lifetime.as_secs_f64();
            let detail =
                format!("there is no job {job_id:?}; jobs expire {seconds} s after they end, and at a restart");
            Problem::new(StatusCode::NOT_FOUND, detail)
                .with_type("http://www.opengis.net/def/exceptions/ogcapi-processes-1/1.0/no-such-job")
        })
    }

    pub fn submit_job(
        &self,
        estimator: Arc<Estimator>,
        request: ExecuteRequest,
        owner_id: Option<ApiKeyId>,
    ) -> Result<Arc<Job>, Problem> {
        let mut jobs = lock_ignoring_poison(&self.jobs);
        if jobs.iter().filter(|job| !job.is_finished()).count() >= MAX_UNFINISHED_JOBS {
            let detail = format!("{MAX_UNFINISHED_JOBS} jobs are waiting or running; retry later, or dismiss one");
            return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, detail));
        }
        let job = Arc::new(Job {
            id: Uuid::new_v4().to_string(),
            owner_id,
            created_at: Utc::now(),
            format: request.options.format,
            response_mode: request.response_mode,
            context: RequestContext::for_background_job().with_block_limit(MAX_BLOCKS_PER_JOB),
            reported_percent: AtomicUsize::new(0),
            state: Mutex::new(JobState { phase: JobPhase::Accepted, started_at: None, finished_at: None }),
            dismissal: Notify::new(),
        });
        jobs.push(job.clone());
        tokio::spawn(self.clone().run_job(job.clone(), estimator, request, REQUEST_MEMORY.get()).in_current_span());
        Ok(job)
    }

    /// Runs `job`, and removes it when it expires. `memory` outlives the HTTP request: it covers the areas of `request`
    /// while the job is queued, and then the computation.
    async fn run_job(self, job: Arc<Job>, estimator: Arc<Estimator>, request: ExecuteRequest, memory: Reservation) {
        let execution = async {
            let idle_guard = memory.mark_idle();
            let permit = self.semaphore.clone().acquire_owned().await;
            drop(idle_guard);
            job.set_phase(JobPhase::Running);
            run_on_blocking_thread(job.context.clone().with_memory(memory), move |context| {
                let _permit = permit;
                request.compute_result(&estimator, context)
            })
            .await
        };
        tokio::select! {
            result = execution => job.set_phase(result.map_or_else(JobPhase::Failed, JobPhase::Successful)),
            () = job.dismissal.notified() => {}
        }
        let job_id = job.id.clone();
        drop(job);
        self.evict_oldest_jobs(&job_id);
        tokio::time::sleep(self.lifetime).await;
        lock_ignoring_poison(&self.jobs).retain(|job| job.id != job_id);
    }

    /// Evicts finished jobs other than `retained_job_id` until the queue is within its limits.
    fn evict_oldest_jobs(&self, retained_job_id: &str) {
        let mut jobs = lock_ignoring_poison(&self.jobs);
        let mut job_count = jobs.len();
        let mut result_bytes: usize = jobs.iter().map(|job| job.count_result_bytes()).sum();
        jobs.retain(|job| {
            let is_over_limit = job_count > MAX_RETAINED_JOBS || result_bytes > MAX_RESULT_BYTES;
            let is_evicted = is_over_limit && job.is_finished() && job.id != retained_job_id;
            if is_evicted {
                job_count -= 1;
                result_bytes = result_bytes.saturating_sub(job.count_result_bytes());
            }
            !is_evicted
        });
    }
}
