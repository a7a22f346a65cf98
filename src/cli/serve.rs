//! `skycensus serve`.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tracing::{info, warn};

use super::load::load_estimator;
use super::logging::start_logging_with_format;
use super::process::ExitOnSignal;
use crate::config::{API_KEYS_VARIABLE, AccessSettings, Flags, LimitSettings, ServerSettings, SourceFlags};
use crate::error::format_error_chain;
use crate::estimate::Estimator;
use crate::http::{Metrics, PathPrefix, Server};
use crate::limits::RequestContext;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    server: Flags<ServerSettings>,
    #[command(flatten)]
    access: Flags<AccessSettings>,
    #[command(flatten)]
    limits: Flags<LimitSettings>,
    #[command(flatten)]
    sources: SourceFlags,
}

#[tokio::main]
pub async fn run_server(arguments: Arguments, exit_on_signal: ExitOnSignal) -> anyhow::Result<()> {
    let mut config = arguments.sources.load_config()?;
    arguments.server.apply_to(&mut config.server)?;
    arguments.access.apply_to(&mut config.access)?;
    arguments.limits.apply_to(&mut config.limits)?;
    let (limits, access) = (config.limits.to_limits()?, config.access.load_access()?);
    start_logging_with_format(config.server.log_format);
    // Bind first, so that a port conflict is reported before the slow loading of the sources.
    let is_remote_access_allowed = !access.api_keys.is_empty() || config.access.public == Some(true);
    let listener = bind_listener(&config.server, is_remote_access_allowed).await?;

    let metrics = Metrics::install_recorder()?;
    let estimator = Arc::new(load_estimator(&config)?);
    let mut wait_for_signal = register_shutdown_signals()?;
    exit_on_signal.disable_handlers();
    let background_context = RequestContext::single_threaded();
    let _cancel_guard = background_context.cancel_on_drop();
    spawn_factor_preparation(estimator.clone(), background_context.clone());

    let (prefix, drain_period) = (config.server.path_prefix, Duration::from_secs(config.server.drain.into()));
    let url = format!("http://{}{}", listener.local_addr()?, prefix.as_ref().map_or("", PathPrefix::as_str));
    info!("listening on {url} (open it for the map, or {url}/docs for the API)");
    let shutdown = Notify::new();
    let second_signal = async {
        wait_for_signal().await;
        info!("stopping after in-flight requests finish; a second signal exits immediately");
        shutdown.notify_one();
        wait_for_signal().await;
    };
    let server = Server { estimator, limits, access, prefix, metrics };
    tokio::select! {
        () = server.serve(listener, shutdown.notified(), drain_period) => {}
        () = second_signal => {}
    }
    Ok(())
}

async fn bind_listener(settings: &ServerSettings, is_remote_access_allowed: bool) -> anyhow::Result<TcpListener> {
    let ServerSettings { host, port, .. } = settings;
    let format_error = || format!("cannot listen on {host}:{port}; choose another --port or --host");
    let addresses: Vec<_> = tokio::net::lookup_host((host.as_str(), *port)).await.with_context(format_error)?.collect();
    if !is_remote_access_allowed && addresses.iter().any(|address| !address.ip().is_loopback()) {
        bail!(
            "--host {host} is reachable from other machines, and no API keys are configured; set --key-file or \
             {API_KEYS_VARIABLE}, or use --public to allow unauthenticated access"
        );
    }
    TcpListener::bind(&addresses[..]).await.with_context(format_error)
}

/// Fits the scaling factors on a background thread, until `context` is cancelled.
fn spawn_factor_preparation(estimator: Arc<Estimator>, context: RequestContext) {
    tokio::task::spawn_blocking(move || {
        if let Err(error) = estimator.prepare_factors(&context)
            && !context.is_cancelled()
        {
            warn!("scaling factors will be fitted on demand: {}", format_error_chain(&error));
        }
    });
}

/// Returns a function that waits for the next Ctrl-C or SIGTERM (on Windows, the shutdown event).
fn register_shutdown_signals() -> std::io::Result<impl AsyncFnMut()> {
    #[cfg(unix)]
    let (mut interrupt_signal, mut terminate_signal) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt_signal, mut terminate_signal) =
        (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_shutdown()?);
    Ok(async move || {
        tokio::select! {
            _ = interrupt_signal.recv() => {}
            _ = terminate_signal.recv() => {}
        }
    })
}
