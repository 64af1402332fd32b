//! The one refusal that a person or an agent reads: a stable code, the cause and the next step.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const RETRY_AFTER: &str = "retry_after_seconds";
const DEFAULT_RETRY_SECONDS: u64 = 2;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Unauthorized,
    Forbidden,
    InvalidRequest,
    TooLarge,
    NotFound,
    Unsupported,
    PolicyDenied,
    UnsafeLogin,
    QueryFailed,
    Timeout,
    TooManyCalls,
    BaseBusy,
    BaseUnreachable,
    BaseUnreadable,
    SnapshotStale,
    WritesDisabled,
    DesignerUnknown,
    SyntaxError,
    AmbiguousFragment,
    FragmentNotFound,
    Conflict,
    LockedByVendor,
    LockedByRepository,
    ProtectedModule,
    PlatformFailed,
    StateUnavailable,
    Internal,
}

impl std::fmt::Display for Code {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub code: Code,
    /// The cause.
    pub message: String,
    /// The next step.
    pub hint: String,
    #[serde(flatten)]
    pub details: Box<Map<String, Value>>,
}

impl Problem {
    pub fn new(code: Code, message: impl ToString, hint: impl ToString) -> Self {
        Self { code, message: message.to_string(), hint: hint.to_string(), details: Box::default() }
    }

    pub fn invalid(message: impl ToString, hint: impl ToString) -> Self {
        Self::new(Code::InvalidRequest, message, hint)
    }

    pub fn unsupported(message: impl ToString, hint: impl ToString) -> Self {
        Self::new(Code::Unsupported, message, hint)
    }

    /// A fault of the gateway itself, which the caller cannot mend.
    pub fn internal(cause: impl ToString) -> Self {
        Self::new(Code::Internal, cause, "Try again. If it repeats, report it with the gateway's log.")
    }

    /// `what` does not exist. `otherwise` is the next step when no real name is near.
    pub fn not_found(what: impl ToString, nearest: &[impl ToString], otherwise: &str) -> Self {
        Self::new(Code::NotFound, what, otherwise).suggesting(nearest)
    }

    /// Puts the nearest real names before the hint, and into `nearest`.
    pub fn suggesting(mut self, nearest: &[impl ToString]) -> Self {
        if nearest.is_empty() {
            return self;
        }
        let nearest: Vec<String> = nearest.iter().map(ToString::to_string).collect();
        self.hint = format!("Did you mean {}? {}", nearest.join(", "), self.hint);
        self.with("nearest", nearest)
    }

    /// Replaces the next step by a more exact one.
    pub fn with_hint(self, hint: impl ToString) -> Self {
        Self { hint: hint.to_string(), ..self }
    }

    /// Adds a field beside `code` and `message`.
    pub fn with(mut self, name: &str, detail: impl Serialize) -> Self {
        self.details.insert(name.to_owned(), serde_json::to_value(detail).unwrap_or_default());
        self
    }

    /// Says in how many seconds the same call can succeed.
    pub fn retry_after(self, seconds: u64) -> Self {
        self.with(RETRY_AFTER, seconds)
    }

    /// For a refusal that passes by itself.
    pub fn seconds_to_wait(&self) -> Option<u64> {
        let passes = matches!(self.code, Code::BaseBusy | Code::TooManyCalls | Code::StateUnavailable);
        self.details.get(RETRY_AFTER).and_then(Value::as_u64).or(passes.then_some(DEFAULT_RETRY_SECONDS))
    }

    pub fn to_json(&self) -> Value {
        serde_json::json!({ "error": self })
    }
}
