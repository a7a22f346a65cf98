//! The Prometheus recorder and the request metrics. Other modules report through the `metrics` crate.

use std::sync::OnceLock;
use std::time::Duration;

use axum::http::StatusCode;
use metrics::{Counter, Histogram, counter, describe_counter, describe_gauge, describe_histogram, histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};

use crate::error::{ErrorKind, Result};

/// A request's `route` label is the first entry that its path starts with, so a client cannot create a time series.
const ROUTE_LABELS: [&str; 12] = [
    "/v1/estimates",
    "/tiles",
    "/imagery",
    "/collections",
    "/processes",
    "/jobs",
    "/v1/models",
    "/health",
    "/metrics",
    "/map",
    "/docs",
    "other",
];
const BUCKET_SECONDS: [f64; 12] = [0.0002, 0.001, 0.005, 0.02, 0.05, 0.1, 0.25, 1.0, 3.0, 10.0, 60.0, 300.0];

pub struct Metrics {
    registry: PrometheusHandle,
    routes: [RouteMetrics; ROUTE_LABELS.len()],
}

/// Each time series is looked up in the registry once, on first use.
struct RouteMetrics {
    duration: OnceLock<Histogram>,
    counters_by_status: Vec<OnceLock<Counter>>,
}

impl Metrics {
    /// Installs the global recorder. Call it once per process, inside the Tokio runtime, before anything is recorded.
    pub fn install_recorder() -> Result<Self> {
        let registry = PrometheusBuilder::new()
            .set_buckets(&BUCKET_SECONDS)
            .and_then(PrometheusBuilder::install_recorder)
            .map_err(|error| ErrorKind::Internal.wrap_error(error))?;
        describe_metrics();
        // Histogram samples accumulate until upkeep moves them into buckets, even if `/metrics` is never scraped.
        let (upkeep_registry, mut interval) = (registry.clone(), tokio::time::interval(Duration::from_secs(1)));
        tokio::spawn(async move {
            loop {
                interval.tick().await;
                upkeep_registry.run_upkeep();
            }
        });
        let routes = ROUTE_LABELS
            .map(|_| RouteMetrics { duration: OnceLock::new(), counters_by_status: vec![OnceLock::new(); 1000] });
        Ok(Self { registry, routes })
    }

    pub(super) fn find_route_index(path: &str) -> usize {
        ROUTE_LABELS.iter().position(|label| path.starts_with(label)).unwrap_or(ROUTE_LABELS.len() - 1)
    }

    pub(super) fn record_request(&self, route_index: usize, status: StatusCode, duration: Duration) {
        let (route, label) = (&self.routes[route_index], ROUTE_LABELS[route_index]);
        let register_counter =
            || counter!("skycensus_requests_total", "route" => label, "status" => status.as_str().to_owned());
        route.counters_by_status[usize::from(status.as_u16())].get_or_init(register_counter).increment(1);
        route.duration.get_or_init(|| histogram!("skycensus_request_seconds", "route" => label)).record(duration);
    }

    pub(super) fn render_text(&self) -> String {
        self.registry.render()
    }
}

fn describe_metrics() {
    describe_counter!("skycensus_requests_total", "Completed requests");
    describe_histogram!("skycensus_request_seconds", "Time until the response is ready to send");
    describe_gauge!("skycensus_queue_blocks", "Blocks reserved by the requests in progress");
    describe_gauge!("skycensus_queue_capacity_blocks", "Blocks that can be reserved before requests get 429");
    describe_gauge!("skycensus_request_memory_bytes", "Memory reserved by the requests in progress");
    describe_gauge!("skycensus_request_memory_capacity_bytes", "Memory that can be reserved before requests get 429");
    describe_gauge!("skycensus_cache_bytes", "Size of the block cache");
    describe_gauge!("skycensus_cache_capacity_bytes", "Capacity of the block cache");
    describe_counter!("skycensus_store_reads_total", "Lookups in the cell store");
    describe_counter!("skycensus_store_failures_total", "Failed reads and writes of the cell store");
    describe_counter!("skycensus_cache_hits_total", "Blocks that a zonal sum found in the block cache");
    describe_counter!("skycensus_cache_misses_total", "Blocks that a zonal sum did not find in the block cache");
    describe_histogram!("skycensus_inference_seconds", "Inference time for one block");
    describe_gauge!("skycensus_model_info", "1 for each loaded model, with the device in use");
}
