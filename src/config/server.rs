//! The settings of `serve`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use serde::Deserialize;

use super::flags::parse_defaults;
use super::values::{ByteSize, deserialize_one_or_many};
use crate::http::{AccessPolicy, ApiKeys, HostName, Limits, Origin, PathPrefix};

/// This variable has no flag, because every user of a machine can read a command line.
pub const API_KEYS_VARIABLE: &str = "SKYCENSUS_API_KEYS";

/// The listen address, logging and shutdown.
#[derive(clap::Args, Deserialize)]
#[serde(default = "parse_defaults")]
pub struct ServerSettings {
    /// The address to listen on. A non-loopback address requires API keys or --public
    #[arg(long, env = "SKYCENSUS_HOST", default_value = "127.0.0.1")]
    pub host: String,
    /// The port to listen on; 0 selects a free port
    #[arg(long, env = "SKYCENSUS_PORT", default_value = "8080")]
    pub port: u16,
    /// The path prefix under which a reverse proxy exposes the service, such as /census
    #[arg(long, env = "SKYCENSUS_PATH_PREFIX", value_name = "PATH")]
    pub path_prefix: Option<PathPrefix>,
    /// The format of log lines
    #[arg(long, env = "SKYCENSUS_LOG_FORMAT", default_value = "text")]
    pub log_format: LogFormat,
    /// How long to keep accepting requests after SIGTERM, while the readiness probe fails
    #[arg(long, env = "SKYCENSUS_DRAIN", value_name = "SECONDS", default_value = "0")]
    pub drain: u32,
}

#[derive(Debug, Clone, Copy, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

/// API keys, rate limits, and the allowed hosts and origins.
#[derive(clap::Args, Deserialize)]
#[command(next_help_heading = "Access")]
#[serde(default = "parse_defaults")]
pub struct AccessSettings {
    /// API keys: KEY, NAME KEY or NAME KEY RATE on each line. SKYCENSUS_API_KEYS takes the same entries, separated by ;
    #[arg(long, env = "SKYCENSUS_KEY_FILE", value_name = "FILE")]
    pub key_file: Option<PathBuf>,
    /// The rate limit, in requests per second, of a key without a RATE
    #[arg(long, env = "SKYCENSUS_RATE", default_value = "100")]
    pub rate: NonZeroU32,
    /// Allow a non-loopback address without API keys, so that any client that can connect has access
    #[arg(long, env = "SKYCENSUS_PUBLIC", num_args = 0..=1, default_missing_value = "true", value_name = "BOOL")]
    pub public: Option<bool>,
    /// Without API keys, a Host name to accept besides localhost and IP addresses; or *. Repeatable
    #[arg(long, env = "SKYCENSUS_ALLOW_HOST", value_delimiter = ';', value_name = "NAME")]
    #[serde(deserialize_with = "deserialize_one_or_many")]
    pub allow_host: Vec<HostName>,
    /// An origin that may send cross-origin requests, such as https://dashboard.example.org; or *. Repeatable
    #[arg(long, env = "SKYCENSUS_CORS_ORIGIN", value_delimiter = ';', value_name = "ORIGIN")]
    #[serde(deserialize_with = "deserialize_one_or_many")]
    pub cors_origin: Vec<Origin>,
}

impl AccessSettings {
    /// Reads the keys from `key_file` and [`API_KEYS_VARIABLE`]. If either is set but has no key, that is an error, so
    /// a configuration mistake cannot disable authentication.
    pub fn load_access(&self) -> anyhow::Result<AccessPolicy> {
        let mut keys = ApiKeys::default();
        if let Some(path) = &self.key_file {
            // Errors omit `path`, which may be a key that was passed by mistake.
            let text = std::fs::read_to_string(path).context("cannot read the key file")?;
            keys.add_entries(text.trim_start_matches('\u{feff}').lines(), self.rate).context("the key file")?;
        }
        if let Some(text) = std::env::var_os(API_KEYS_VARIABLE) {
            keys.add_entries(text.to_string_lossy().split([';', '\n']), self.rate).context(API_KEYS_VARIABLE)?;
        }
        Ok(AccessPolicy {
            api_keys: keys,
            allowed_hosts: self.allow_host.clone(),
            allowed_origins: self.cors_origin.clone(),
        })
    }
}

/// Limits on the size, cost and duration of requests.
#[derive(clap::Args, Deserialize)]
#[command(next_help_heading = "Limits")]
#[serde(default = "parse_defaults")]
pub struct LimitSettings {
    /// The maximum size of a request body
    #[arg(long, env = "SKYCENSUS_MAX_BODY", value_name = "SIZE", default_value = "256MB")]
    pub max_body: ByteSize,
    /// The maximum number of uncached blocks in a request; a larger request must run as a job
    #[arg(long, env = "SKYCENSUS_MAX_BLOCKS", value_name = "COUNT", default_value = "2000")]
    pub max_blocks: usize,
    /// The capacity of the block queue, per thread; when it is full, requests that need new blocks get 429
    #[arg(long, env = "SKYCENSUS_QUEUE", value_name = "COUNT", default_value = "256")]
    pub queue: NonZeroUsize,
    /// The memory budget of all in-flight requests; when it is exhausted, requests get 429
    #[arg(long, env = "SKYCENSUS_REQUEST_MEMORY", value_name = "SIZE", default_value = "1GB")]
    pub request_memory: ByteSize,
    /// The maximum duration of a request
    #[arg(long, env = "SKYCENSUS_TIMEOUT", value_name = "SECONDS", default_value = "300")]
    pub timeout: f64,
    /// How long a connection may be idle, or leave a response unread
    #[arg(long, env = "SKYCENSUS_IDLE_TIMEOUT", value_name = "SECONDS", default_value = "75")]
    pub idle_timeout: f64,
    /// How long a finished job and its result are retained
    #[arg(long, env = "SKYCENSUS_JOB_LIFETIME", value_name = "SECONDS", default_value = "3600")]
    pub job_lifetime: NonZeroU32,
}

impl LimitSettings {
    pub fn to_limits(&self) -> anyhow::Result<Limits> {
        Ok(Limits {
            max_body_bytes: self.max_body.0.try_into()?,
            max_blocks: self.max_blocks,
            queue_blocks_per_thread: self.queue.get(),
            memory_bytes: self.request_memory.0.try_into()?,
            request_timeout: validate_timeout("--timeout", self.timeout)?,
            idle_timeout: validate_timeout("--idle-timeout", self.idle_timeout)?,
            job_lifetime: Duration::from_secs(self.job_lifetime.get().into()),
        })
    }
}

fn validate_timeout(flag: &str, seconds: f64) -> anyhow::Result<Duration> {
    let timeout = Duration::try_from_secs_f64(seconds).ok().filter(|timeout| !timeout.is_zero() && seconds <= 1e9);
    timeout.with_context(|| format!("{flag} is {seconds}; give a positive number of seconds, up to a billion"))
}
