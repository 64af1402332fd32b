//! What an export needs from HTTP: headers for what its rows cannot say, and an end that cannot be mistaken.

use std::fmt::Write;

use axum::body::{Body, HttpBody};
use axum::http::Version;
use axum::response::Response;
use futures_util::TryStreamExt;
use onegate_base::{Code, Problem, Result};
use serde_json::Value;

/// A proxy's buffer for all the headers is often 4 KiB.
const MAX_LIST_BYTES: usize = 2500;
const MAX_HTTP_10_BYTES: usize = 32 << 20;

/// A plain word stands as it is. Anything else is JSON in ASCII, the only text that every client reads alike.
pub fn header(name: &str, value: &Value) -> (String, String) {
    let text = match value {
        Value::String(word) if word.bytes().all(|byte| byte.is_ascii_graphic()) => word.clone(),
        Value::Array(items) => list(items),
        other => ascii_json(other),
    };
    (format!("onegate-{}", name.replace('_', "-")), text)
}

fn list(items: &[Value]) -> String {
    let mut bytes = 0;
    let fits = |item: &String| {
        bytes += item.len() + 1;
        bytes <= MAX_LIST_BYTES
    };
    let mut shown: Vec<String> = items.iter().map(ascii_json).take_while(fits).collect();
    if shown.len() < items.len() {
        shown.push(format!("\"{} more, which an answer in JSON lists.\"", items.len() - shown.len()));
    }
    format!("[{}]", shown.join(","))
}

fn ascii_json(value: &Value) -> String {
    let mut text = String::new();
    for unit in value.to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => text.push(byte.into()),
            _ => drop(write!(text, "\\u{unit:04x}")),
        }
    }
    text
}

/// In HTTP/1.0, which nginx speaks to its upstream by default, a cut body looks whole. So it is gathered first.
pub async fn whole_in(version: Version, response: Response) -> Result<Response> {
    if version != Version::HTTP_10 || response.body().size_hint().exact().is_some() {
        return Ok(response);
    }
    let (head, body) = response.into_parts();
    Ok(Response::from_parts(head, gather(body).await?.into()))
}

async fn gather(body: Body) -> Result<Vec<u8>> {
    let cause = |error: axum::Error| {
        let mut causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        causes.find_map(|cause| cause.downcast_ref::<Problem>().cloned()).unwrap_or_else(|| Problem::internal(&error))
    };
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.try_next().await.map_err(cause)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_HTTP_10_BYTES {
            let message = format!("over HTTP/1.0 an export is at most {} MiB", MAX_HTTP_10_BYTES >> 20);
            let hint = "Use HTTP/1.1, also between a proxy and the gateway: in nginx, proxy_http_version 1.1.";
            return Err(Problem::new(Code::TooLarge, message, hint));
        }
    }
    Ok(bytes)
}
