//! The system's request to stop.

use onegate_base::{Problem, Result};

/// Ends at SIGTERM or Ctrl+C. From this call on, they no longer end the process by themselves.
#[cfg(unix)]
pub fn stop_requested() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate()).map_err(Problem::internal)?;
    let mut interrupt = signal(SignalKind::interrupt()).map_err(Problem::internal)?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn stop_requested() -> Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c().map_err(Problem::internal)?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}
