//! `notifications/cancelled` over HTTP. Clients of the older protocol versions send it and leave the request open.

use std::net::IpAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::http::header;
use axum::response::Response;
use futures_util::StreamExt;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::response;
use crate::dispatch::Visitor;

/// JSON-RPC's code for a failure of the server.
const SERVER_ERROR: i32 = -32000;

/// The tool calls that this process is answering.
#[derive(Clone, Default)]
pub struct OpenRequests(Arc<Mutex<Vec<Arc<OpenRequest>>>>);

struct OpenRequest {
    key: Key,
    cancelled: Notify,
}

/// With no sessions, this is all that tells one client's request from another's.
#[derive(PartialEq)]
struct Key {
    caller: String,
    peer: Option<IpAddr>,
    id: Value,
}

/// Keeps a request among the open ones.
struct Listed(OpenRequests, Arc<OpenRequest>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message<'a> {
    id: Value,
    method: &'a str,
    params: Cancellation,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Cancellation {
    request_id: Value,
}

impl OpenRequests {
    /// Gives `answer` to the message in `body`, unless a later message cancels it.
    pub async fn serve(&self, visitor: &Visitor, body: &[u8], answer: impl Future<Output = Response>) -> Response {
        let key = |id| Key { caller: visitor.caller.name.clone(), peer: visitor.arrival.peer, id };
        let Message { id, method, params } = serde_json::from_slice(body).unwrap_or_default();
        if method == "notifications/cancelled" {
            self.cancel(&key(params.request_id));
        }
        if method != "tools/call" {
            return answer.await;
        }
        let listed = self.add(key(id));
        let response = tokio::select! {
            response = answer => response,
            () = listed.cancelled() => {
                let error = json!({ "code": SERVER_ERROR, "message": "the call was cancelled" });
                return response::json(&json!({ "jsonrpc": "2.0", "id": listed.1.key.id, "error": error }));
            }
        };
        if response.headers().get(header::CONTENT_TYPE).is_none_or(|kind| kind != "text/event-stream") {
            return response;
        }
        // It has only begun, with a report of progress.
        let cancelled = async move { listed.cancelled().await };
        response.map(|events| Body::from_stream(events.into_data_stream().take_until(cancelled)))
    }

    fn add(&self, key: Key) -> Listed {
        let request = Arc::new(OpenRequest { key, cancelled: Notify::new() });
        self.0.lock().push(request.clone());
        Listed(self.clone(), request)
    }

    /// Clients that share a token and a machine may use the same id, and then neither call is touched.
    fn cancel(&self, key: &Key) {
        if let [only] = Vec::from_iter(self.0.lock().iter().filter(|request| request.key == *key))[..] {
            only.cancelled.notify_one();
        }
    }
}

impl Listed {
    async fn cancelled(&self) {
        self.1.cancelled.notified().await;
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        self.0.0.lock().retain(|request| !Arc::ptr_eq(request, &self.1));
    }
}
