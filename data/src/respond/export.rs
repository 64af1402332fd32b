//! CSV, NDJSON and workbooks, sent on while the query runs.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, stream};
use onegate_base::{Column, Problem, Result};
use onegate_infobase::{Cell, Flow, RowSink};
use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::ResultFormat;
use super::rows::RowWriter;
use crate::{Audit, Plan, Remarks, Sink};

const CHUNK_BYTES: usize = 128 << 10;
const CHUNKS_AHEAD: usize = 4;

/// Waits for the first chunk, so an early failure is an ordinary error. A note that only later rows add is not told.
pub(super) async fn start(
    plan: Plan,
    format: ResultFormat,
    limit: Option<u64>,
    audit: Arc<dyn Audit>,
) -> Result<(Remarks, BoxStream<'static, Result<Bytes>>)> {
    let ((chunks, mut receiver), remarks) = (mpsc::channel(CHUNKS_AHEAD), Arc::<Mutex<Remarks>>::default());
    let mut export = Export {
        writer: RowWriter::new(format),
        buffer: Vec::new(),
        rows: 0,
        chunks: chunks.clone(),
        remarks: remarks.clone(),
        audit: audit.clone(),
    };
    // In a task of its own the query meets its deadline even when a stalled client never polls the body.
    let query = tokio::spawn(async move {
        tokio::select! {
            outcome = plan.run(limit, &mut export, &*audit) => outcome.map(drop)?,
            () = chunks.closed() => {}
        }
        export.writer.finish(&mut export.buffer)?;
        Ok(Bytes::from(export.buffer))
    });
    let last = stream::once(async { query.await.map_err(Problem::internal)? });
    let mut chunks = stream::poll_fn(move |context| receiver.poll_recv(context)).map(Ok).chain(last).boxed();
    let first = chunks.next().await.transpose()?;
    let remarks = remarks.lock().clone();
    Ok((remarks, stream::iter(first).map(Ok).chain(chunks).boxed()))
}

struct Export {
    writer: RowWriter,
    buffer: Vec<u8>,
    rows: u64,
    chunks: mpsc::Sender<Bytes>,
    remarks: Arc<Mutex<Remarks>>,
    audit: Arc<dyn Audit>,
}

impl Sink for Export {
    fn remarks(&mut self, remarks: Remarks) {
        *self.remarks.lock() = remarks;
    }
}

#[async_trait]
impl RowSink for Export {
    fn mark_dirty(&mut self) {
        self.remarks.lock().dirty_reads = true;
    }

    fn columns(&mut self, columns: &[Column]) {
        self.writer.start(&mut self.buffer, columns);
    }

    fn row(&mut self, cells: &[Cell<'_>]) -> Flow {
        if self.writer.write(&mut self.buffer, cells) == Flow::Stop {
            return Flow::Stop;
        }
        self.rows += 1;
        if self.buffer.len() < CHUNK_BYTES { Flow::Continue } else { Flow::Flush }
    }

    async fn flush(&mut self) -> bool {
        self.audit.gave_rows(self.rows);
        let chunk = std::mem::replace(&mut self.buffer, Vec::with_capacity(CHUNK_BYTES + CHUNK_BYTES / 8));
        self.chunks.send(chunk.into()).await.is_ok()
    }
}
