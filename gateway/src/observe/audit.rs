//! The audit: records are gathered in memory and stored several times a second, so a call never waits for the disk.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use chrono::{DateTime, TimeDelta, Utc};
use onegate_base::{Code, Problem, Result};
use onegate_state::{Row, StateDb, Statement};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::Notify;

use super::Record;

const GATHER: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(1);
/// Anyone may ask whether the gateway is ready, so a trial write answers for this long.
const TRIAL_HOLDS: Duration = Duration::from_secs(1);
const TRIAL_TIMEOUT: Duration = Duration::from_secs(3);
const PRUNE_EVERY: Duration = Duration::from_secs(3600);
/// With this many records unstored, calls are refused rather than left out of the audit.
const MAX_UNWRITTEN: usize = 100_000;
const ROWS_PER_STATEMENT: usize = 128;
/// Other writers of the state wait for no more than this many records to be stored or deleted.
const ROWS_PER_TRANSACTION: usize = 8192;
const COLUMNS: [&str; 11] = [
    "started_at",
    "request_id",
    "caller",
    "peer",
    "door",
    "method",
    "base",
    "subject",
    "outcome",
    "row_count",
    "microseconds",
];

pub struct Audit {
    state: StateDb,
    gathered: Mutex<Vec<Record>>,
    arrived: Notify,
    /// Held while records are being stored.
    backlog: tokio::sync::Mutex<Backlog>,
    /// The records in both.
    unwritten: AtomicUsize,
    /// When the last trial write ended, and whether it succeeded.
    trial: tokio::sync::Mutex<Option<(Instant, bool)>>,
}

/// A record leaves it only once it is known to be stored, and keeps its serial number until then.
struct Backlog {
    records: VecDeque<Record>,
    first_serial: i64,
}

#[derive(Default, Deserialize, JsonSchema, clap::Args)]
pub struct Filter {
    /// Only this token, or default, stdio or cli
    #[arg(long)]
    pub caller: Option<String>,
    #[arg(long)]
    pub method: Option<String>,
    /// ok, cancelled or an error's code
    #[arg(long)]
    pub outcome: Option<String>,
    /// From this time on, such as 2026-01-31T00:00:00Z
    #[arg(long)]
    pub since: Option<DateTime<Utc>>,
    /// Before this time
    #[arg(long)]
    pub until: Option<DateTime<Utc>>,
}

impl Audit {
    pub fn new(state: StateDb) -> Arc<Self> {
        let first_serial = (uuid::Uuid::new_v4().as_u64_pair().0 >> 2).cast_signed();
        Arc::new(Self {
            state,
            gathered: Mutex::default(),
            arrived: Notify::new(),
            backlog: Backlog { records: VecDeque::new(), first_serial }.into(),
            unwritten: AtomicUsize::new(0),
            trial: Default::default(),
        })
    }

    pub fn unwritten(&self) -> usize {
        self.unwritten.load(Ordering::Relaxed)
    }

    /// Past twice the limit only refusals arrive, and the metrics still count those.
    pub(super) fn push(&self, record: Record) {
        if self.unwritten() < 2 * MAX_UNWRITTEN {
            self.unwritten.fetch_add(1, Ordering::Relaxed);
            self.gathered.lock().push(record);
        }
        self.arrived.notify_one();
    }

    pub fn require_room(&self) -> Result<()> {
        if self.unwritten() < MAX_UNWRITTEN {
            return Ok(());
        }
        let hint = "Free the disk or restore the database that holds the gateway's state. Calls resume by themselves.";
        Err(Problem::new(Code::StateUnavailable, "the audit cannot be stored, so no call is run", hint))
    }

    /// Stores a record and takes it back. A full disk or a standby accepts a transaction that changes nothing.
    pub async fn can_be_written(&self) -> bool {
        let mut last = self.trial.lock().await;
        if let Some((_, is_written)) = last.filter(|(at, _)| at.elapsed() < TRIAL_HOLDS) {
            return is_written;
        }
        let take_back = Statement::new("DELETE FROM audit WHERE started_at = 0");
        let trial = self.state.batch(vec![insert(&[Record::default()], 0), take_back]);
        let is_written = matches!(tokio::time::timeout(TRIAL_TIMEOUT, trial).await, Ok(Ok(_)));
        last.insert((Instant::now(), is_written)).1
    }

    /// Stores records as they arrive, and deletes those older than `retention` gives. It never returns.
    pub async fn keep_writing(self: Arc<Self>, retention: impl Fn() -> Option<TimeDelta>) {
        let (mut pruned, mut failing) = (None::<Instant>, false);
        loop {
            self.arrived.notified().await;
            tokio::time::sleep(if failing { RETRY } else { GATHER }).await;
            let stored = self.flush().await;
            if let Err(error) = &stored {
                self.arrived.notify_one();
                if !failing {
                    tracing::error!("the audit is kept in memory until it can be stored: {error}");
                }
            }
            failing = stored.is_err();
            if !failing && pruned.is_none_or(|at| at.elapsed() > PRUNE_EVERY) {
                match self.prune(retention()).await {
                    Ok(0) => pruned = Some(Instant::now()),
                    Ok(_) => self.arrived.notify_one(),
                    Err(error) => tracing::warn!("old audit records are kept for now: {error}"),
                }
            }
        }
    }

    /// Stores what has been gathered. What a failure or a cancellation leaves is stored the next time.
    pub async fn flush(&self) -> Result<()> {
        let backlog = &mut *self.backlog.lock().await;
        let gathered = std::mem::take(&mut *self.gathered.lock());
        backlog.records.extend(gathered);
        while !backlog.records.is_empty() {
            let count = backlog.records.len().min(ROWS_PER_TRANSACTION);
            let chunks = backlog.records.make_contiguous()[..count].chunks(ROWS_PER_STATEMENT);
            let serials = (backlog.first_serial..).step_by(ROWS_PER_STATEMENT);
            self.state.batch(chunks.zip(serials).map(|(records, serial)| insert(records, serial)).collect()).await?;
            backlog.records.drain(..count);
            backlog.first_serial += count as i64;
            self.unwritten.fetch_sub(count, Ordering::Relaxed);
        }
        backlog.records.shrink_to(ROWS_PER_TRANSACTION);
        Ok(())
    }

    /// Deletes some of the oldest records, and says how many.
    async fn prune(&self, retention: Option<TimeDelta>) -> Result<usize> {
        let retention = super::retention::settle(&self.state, retention).await?;
        let oldest = Utc::now().checked_sub_signed(retention).map_or(0, |at| at.timestamp_micros());
        let delete = format!(
            "DELETE FROM audit WHERE started_at <= (SELECT max(started_at) FROM
             (SELECT started_at FROM audit WHERE started_at < $1 ORDER BY 1 LIMIT {ROWS_PER_TRANSACTION}) AS oldest)"
        );
        self.state.execute(Statement::new(delete).int(oldest)).await
    }

    /// The records at `window` of those that match, newest first, and how many match.
    pub async fn list(
        &self,
        filter: &Filter,
        bases: &[String],
        window: std::ops::Range<usize>,
    ) -> Result<(Vec<Record>, usize)> {
        self.flush().await?;
        let among = (0..bases.len()).map(|index| format!("${}", index + 6)).collect::<Vec<_>>().join(", ");
        let of_bases = if bases.is_empty() { String::new() } else { format!("AND base IN ({among})") };
        let select = |columns: &str, tail: &str| {
            let statement = Statement::new(format!(
                "SELECT {columns} FROM audit WHERE started_at >= $1 AND started_at < $2
                 AND $3 IN ('', caller) AND $4 IN ('', method) AND $5 IN ('', outcome) {of_bases} {tail}"
            ));
            let statement = statement.long().int(filter.since.map_or(0, |at| at.timestamp_micros()));
            let statement = statement.int(filter.until.map_or(i64::MAX, |at| at.timestamp_micros()));
            let texts =
                [&filter.caller, &filter.method, &filter.outcome].map(|text| text.as_deref().unwrap_or_default());
            texts.into_iter().chain(bases.iter().map(String::as_str)).fold(statement, Statement::text)
        };
        let page = format!("ORDER BY started_at DESC, serial DESC LIMIT {} OFFSET {}", window.len(), window.start);
        let records = self.state.query(select(&COLUMNS.join(", "), &page), read).await?;
        let total = self.state.query(select("count(*)", ""), Row::int).await?.pop().unwrap_or_default();
        Ok((records, total.try_into().unwrap_or_default()))
    }
}

fn insert(records: &[Record], first_serial: i64) -> Statement {
    static TUPLES: LazyLock<Vec<String>> = LazyLock::new(|| {
        let places: Vec<_> = (1..=ROWS_PER_STATEMENT * (COLUMNS.len() + 1)).map(|place| format!("${place}")).collect();
        places.chunks(COLUMNS.len() + 1).map(|tuple| tuple.join(",")).collect()
    });
    let (columns, tuples) = (COLUMNS.join(", "), TUPLES[..records.len()].join("),("));
    let sql = format!("INSERT INTO audit ({columns}, serial) VALUES ({tuples}) ON CONFLICT DO NOTHING");
    records.iter().zip(first_serial..).fold(Statement::new(sql), |statement, (record, serial)| {
        let Record { started_at, request_id, caller, peer, door, method, base, subject, outcome, rows, microseconds } =
            record;
        let texts = [request_id, caller, peer, door, method, base, subject, outcome];
        texts
            .into_iter()
            .fold(statement.int(started_at.timestamp_micros()), Statement::text)
            .int(*rows)
            .int(*microseconds)
            .int(serial)
    })
}

fn read(row: &mut Row) -> Result<Record> {
    Ok(Record {
        started_at: DateTime::from_timestamp_micros(row.int()?).unwrap_or_default(),
        request_id: row.text()?,
        caller: row.text()?,
        peer: row.text()?,
        door: row.text()?,
        method: row.text()?,
        base: row.text()?,
        subject: row.text()?,
        outcome: row.text()?,
        rows: row.int()?,
        microseconds: row.int()?,
    })
}
