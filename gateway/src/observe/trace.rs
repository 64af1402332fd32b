//! A call's record while the call runs. It is handed on when dropped, so a call that is cancelled leaves one too.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use chrono::Utc;
use onegate_base::{Code, Problem};
use parking_lot::Mutex;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::subject::names_what_is_closed;
use super::{Observers, Record};

pub(super) const OK: &str = "ok";
const CANCELLED: &str = "cancelled";
const MAX_SUBJECT_CHARS: usize = 500;

/// How a request came in.
#[derive(Clone, Debug)]
pub struct Arrival {
    pub request_id: Arc<str>,
    pub peer: Option<IpAddr>,
}

impl Arrival {
    /// A request that brings no id of its own.
    pub fn new(peer: Option<IpAddr>) -> Self {
        Self { request_id: uuid::Uuid::now_v7().to_string().into(), peer }
    }
}

pub struct Trace {
    observers: Arc<Observers>,
    started: Instant,
    record: Mutex<Record>,
    _open: TaskTrackerToken,
}

impl Trace {
    pub fn start(observers: &Arc<Observers>, arrival: &Arrival, caller: &str, door: &str, method: &str) -> Self {
        observers.metrics.running.inc();
        let record = Record {
            started_at: Utc::now(),
            request_id: arrival.request_id.to_string(),
            caller: caller.to_owned(),
            peer: arrival.peer.map(|peer| peer.to_string()).unwrap_or_default(),
            door: door.to_owned(),
            method: method.to_owned(),
            outcome: CANCELLED.to_owned(),
            ..Record::default()
        };
        Self {
            observers: observers.clone(),
            started: Instant::now(),
            record: Mutex::new(record),
            _open: observers.open_traces.token(),
        }
    }

    pub fn base(&self, name: &str) {
        name.clone_into(&mut self.record.lock().base);
    }

    /// What the call is about: an address or names of tables, never a value.
    pub fn subject(&self, subject: &str) {
        self.record.lock().subject = plain(subject);
    }

    pub fn rows(&self, rows: u64) {
        self.record.lock().rows = rows.try_into().unwrap_or(i64::MAX);
    }

    /// The first ending counts.
    pub fn end(&self, error: Option<&Problem>) {
        let mut record = self.record.lock();
        if record.outcome == CANCELLED {
            record.outcome = error.map_or_else(|| OK.to_owned(), |error| error.code.to_string());
            if let Some(error) = error.filter(|error| names_what_is_closed(error)) {
                let joint = if record.subject.is_empty() { "" } else { ": " };
                // A long list of addresses must leave room for the cause.
                let subject: String = record.subject.chars().take(MAX_SUBJECT_CHARS / 2).collect();
                record.subject = plain(&format!("{subject}{joint}{}", error.message));
            }
        }
        if let Some(error) = error.filter(|error| error.code == Code::Internal) {
            tracing::error!(request_id = record.request_id, method = record.method, "{error}");
        }
    }
}

fn plain(subject: &str) -> String {
    subject.chars().filter(|letter| !letter.is_control()).take(MAX_SUBJECT_CHARS).collect()
}

impl Drop for Trace {
    fn drop(&mut self) {
        let mut record = std::mem::take(&mut *self.record.lock());
        record.microseconds = self.started.elapsed().as_micros().try_into().unwrap_or(i64::MAX);
        self.observers.metrics.running.dec();
        self.observers.observe(record);
    }
}
