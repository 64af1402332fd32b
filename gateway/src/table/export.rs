//! CSV and NDJSON, sent on while the query runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use onegate_base::{Problem, Result};
use onegate_infobase::{Cell, Column, Flow, Limits, RowSink};
use tokio::sync::mpsc;

use super::rows::RowWriter;
use super::{Format, RowSource};
use crate::api::{Caveats, Reply};

const CHUNK_BYTES: usize = 128 << 10;
const CHUNKS_AHEAD: usize = 4;

/// Fails before the reply starts if the query fails within its first chunk. A later failure ends the stream in an error.
pub async fn stream(format: Format, limit: Option<u64>, source: impl RowSource) -> Result<Reply> {
    let (chunks, mut receiver) = mpsc::channel(CHUNKS_AHEAD);
    let source = Arc::new(source);
    let described = source.clone();
    let dirty = Arc::new(AtomicBool::new(false));
    let mut export =
        Export { writer: RowWriter::new(format), buffer: Vec::new(), chunks: chunks.clone(), dirty: dirty.clone() };
    // In a task of its own the query meets its deadline even when a stalled client never polls the body.
    let query = tokio::spawn(async move {
        tokio::select! {
            outcome = source.run(Limits { rows: limit, started: None }, &mut export) => outcome.map(drop)?,
            () = chunks.closed() => {}
        }
        Ok(Bytes::from(export.buffer))
    });
    let last = stream::once(async { query.await.map_err(Problem::internal)? });
    let mut chunks = stream::poll_fn(move |context| receiver.poll_recv(context)).map(Ok).chain(last).boxed();
    let first = chunks.next().await.transpose()?;
    let caveats = caveats(&*described, dirty.load(Ordering::Acquire));
    let content_type = if format == Format::Csv { "text/csv; charset=utf-8" } else { "application/x-ndjson" };
    Ok(Reply::Stream { content_type, caveats, chunks: stream::iter(first).map(Ok).chain(chunks).boxed() })
}

/// What a JSON answer has beside its rows. A query knows all of it before its first row.
fn caveats(source: &impl RowSource, is_dirty: bool) -> Caveats {
    let mut caveats = Caveats::from_iter(source.year_offset().map(|years| ("year_offset", years.into())));
    caveats.extend(source.reads_replica().then(|| ("from_replica", true.into())));
    caveats.extend(is_dirty.then(|| ("dirty_reads", true.into())));
    let mut notes = serde_json::to_value(source.notes()).unwrap_or_default();
    let is_doubtful = notes["freshness"]["stale"] == true || !notes["freshness"]["unconfirmed"].is_null();
    for (name, is_wanted) in [("notes", true), ("freshness", is_doubtful)] {
        caveats.extend(notes.get_mut(name).filter(|_| is_wanted).map(|value| (name, value.take())));
    }
    caveats
}

struct Export {
    writer: RowWriter,
    buffer: Vec<u8>,
    chunks: mpsc::Sender<Bytes>,
    dirty: Arc<AtomicBool>,
}

#[async_trait]
impl RowSink for Export {
    fn mark_dirty(&mut self) {
        self.dirty.store(true, Ordering::Release);
    }

    fn columns(&mut self, columns: &[Column]) {
        self.writer.start(&mut self.buffer, columns);
    }

    fn row(&mut self, cells: &[Cell<'_>]) -> Flow {
        self.writer.write(&mut self.buffer, cells);
        if self.buffer.len() < CHUNK_BYTES { Flow::Continue } else { Flow::Flush }
    }

    async fn flush(&mut self) -> bool {
        let chunk = std::mem::replace(&mut self.buffer, Vec::with_capacity(CHUNK_BYTES + CHUNK_BYTES / 8));
        self.chunks.send(chunk.into()).await.is_ok()
    }
}
