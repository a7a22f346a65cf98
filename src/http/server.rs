//! The server: accepts connections, closes idle ones, and shuts down gracefully.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use axum::serve::Listener;
use hyper::server::conn::http1::Builder;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio_io_timeout::TimeoutWriter;
use tower::{Service, ServiceExt};

use super::metrics::Metrics;
use super::middleware::RequestMiddleware;
use super::middleware::auth::AccessPolicy;
use super::middleware::path_prefix::PathPrefix;
use super::routes::build_router;
use super::state::{AppState, Limits};
use crate::estimate::Estimator;

pub struct Server {
    pub estimator: Arc<Estimator>,
    pub limits: Limits,
    pub access: AccessPolicy,
    pub prefix: Option<PathPrefix>,
    pub metrics: Metrics,
}

impl Server {
    /// Accepts connections until `drain_period` after `stop_signal` resolves, then completes the requests in progress.
    pub async fn serve(self, listener: TcpListener, stop_signal: impl Future<Output = ()>, drain_period: Duration) {
        let Self { estimator, limits, access, prefix, metrics } = self;
        let state = Arc::new(AppState::new(estimator, limits, metrics));
        let middleware =
            RequestMiddleware { router: build_router(state.clone()), state: state.clone(), access, prefix };
        let shutdown = async {
            stop_signal.await;
            state.is_stopping.store(true, Relaxed);
            tokio::time::sleep(drain_period).await;
        };
        serve_connections(listener, middleware.into_service(), limits.idle_timeout, shutdown).await;
    }
}

async fn serve_connections<S>(
    mut listener: TcpListener,
    service: S,
    idle_timeout: Duration,
    shutdown: impl Future<Output = ()>,
) where
    S: Service<Request, Response = Response, Error = Infallible, Future: Send> + Clone + Send + 'static,
{
    let mut builder = Builder::new();
    // This timeout starts when the connection opens or the previous response ends.
    builder.timer(TokioTimer::new()).header_read_timeout(idle_timeout);
    let service = TowerToHyperService::new(service.map_request(|request: Request<_>| request.map(Body::new)));
    let (connections, mut shutdown) = (GracefulShutdown::new(), pin!(shutdown));
    loop {
        let (stream, _) = tokio::select! {
            connection = Listener::accept(&mut listener) => connection,
            () = &mut shutdown => break,
        };
        // With Nagle's algorithm, a small response can wait 40 ms for an acknowledgement.
        _ = stream.set_nodelay(true);
        // A client that stops reading must not hold its response's memory. The timer runs only for a pending write.
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(idle_timeout));
        tokio::spawn(connections.watch(builder.serve_connection(TokioIo::new(Box::pin(stream)), service.clone())));
    }
    drop(listener);
    connections.shutdown().await;
}
