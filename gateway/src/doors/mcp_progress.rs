//! A call's progress as MCP notifications.

use std::time::Duration;

use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{Peer, RoleServer};
use tokio::sync::watch;

use crate::api::Stage;

/// A call that ends sooner sends none.
const INTERVAL: Duration = Duration::from_millis(500);

/// Never ends; drop it with the call.
pub async fn notify<T>(client: &Peer<RoleServer>, token: ProgressToken, mut stages: watch::Receiver<Stage>) -> T {
    let mut sent = None;
    while stages.changed().await.is_ok() {
        tokio::time::sleep(INTERVAL).await;
        let stage = stages.borrow_and_update().clone();
        // The protocol wants each value to be greater than the last.
        if let Some(total) = stage.total
            && sent < Some(stage.done)
        {
            sent = Some(stage.done);
            let progress = ProgressNotificationParam::new(token.clone(), stage.done as f64);
            client.notify_progress(progress.with_total(total as f64).with_message(stage.to_string())).await.ok();
        }
    }
    std::future::pending().await
}
