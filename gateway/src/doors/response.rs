//! The one place where replies and errors become HTTP responses.

use axum::body::Body;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use onegate_base::{Code, Problem};
use serde_json::Value;

use crate::api::Reply;

/// Windows PowerShell and 1C's own HTTP client guess another encoding unless they are told.
const JSON: &str = "application/json; charset=utf-8";

pub fn json(value: &Value) -> Response {
    Reply::Json(value.to_string().into()).into_response()
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let (content_type, caveats, body) = match self {
            Self::Json(bytes) => (JSON, Vec::new(), Body::from(bytes)),
            Self::Stream { content_type, caveats, chunks } => (content_type, caveats, Body::from_stream(chunks)),
        };
        let caveats = caveats.iter().map(|(name, value)| super::exports::header(name, value));
        let headers = [
            (header::CONTENT_TYPE, HeaderValue::from_static(content_type)),
            (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
            (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
        ];
        (headers, AppendHeaders(caveats), body).into_response()
    }
}

/// A problem on its way out as an HTTP response.
pub struct Refusal(pub Problem);

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self(problem)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = json(&self.0.to_json());
        *response.status_mut() = status(self.0.code);
        let headers = response.headers_mut();
        if self.0.code == Code::Unauthorized {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        headers.extend(self.0.seconds_to_wait().map(|seconds| (header::RETRY_AFTER, seconds.into())));
        response
    }
}

pub fn status(code: Code) -> StatusCode {
    match code {
        Code::InvalidRequest => StatusCode::BAD_REQUEST,
        Code::Unauthorized => StatusCode::UNAUTHORIZED,
        Code::Forbidden
        | Code::PolicyDenied
        | Code::UnsafeLogin
        | Code::WritesDisabled
        | Code::LockedByVendor
        | Code::LockedByRepository
        | Code::ProtectedModule => StatusCode::FORBIDDEN,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::Conflict | Code::DesignerUnknown | Code::SnapshotStale => StatusCode::CONFLICT,
        Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        Code::Unsupported
        | Code::QueryFailed
        | Code::SyntaxError
        | Code::AmbiguousFragment
        | Code::FragmentNotFound => StatusCode::UNPROCESSABLE_ENTITY,
        Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        Code::BaseUnreadable | Code::PlatformFailed => StatusCode::BAD_GATEWAY,
        Code::TooManyCalls => StatusCode::TOO_MANY_REQUESTS,
        Code::BaseBusy | Code::BaseUnreachable | Code::StateUnavailable => StatusCode::SERVICE_UNAVAILABLE,
        Code::Timeout => StatusCode::GATEWAY_TIMEOUT,
    }
}
