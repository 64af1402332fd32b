//! Thins out the records of requests with no valid token. Anyone can send those, and a full disk stops every call.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Record;

const WINDOW: Duration = Duration::from_secs(60);
const RECORDED_PER_WINDOW: u64 = 100;

/// The start of a window and its count: for unknown tokens together, and for each revoked or expired one.
#[derive(Default)]
pub struct Strangers(Mutex<HashMap<String, (Instant, u64)>>);

impl Strangers {
    /// Past the first of a minute, only the 128th, the 256th and so on are kept, and they say so.
    pub(super) fn thin(&self, mut record: Record) -> Option<Record> {
        if !record.caller.is_empty() && record.outcome != "unauthorized" {
            return Some(record);
        }
        let mut windows = self.0.lock();
        windows.retain(|_, (start, _)| start.elapsed() < WINDOW);
        let (_, count) = windows.entry(record.caller.clone()).or_insert_with(|| (Instant::now(), 0));
        *count += 1;
        if *count <= RECORDED_PER_WINDOW {
            return Some(record);
        }
        record.subject = format!("{count} requests with no valid token within a minute; not all are listed");
        count.is_power_of_two().then_some(record)
    }
}
