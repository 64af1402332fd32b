//! An answer that is one JSON object. Rows are encoded as they arrive, within a size.

use onegate_base::Result;
use onegate_infobase::{Cell, Column, Flow, Limits, RowSink};
use serde::Serialize;

use super::cells::write_serialized;
use super::rows::RowWriter;
use super::{ColumnHead, Format, RowSource, Summary};
use crate::api::{Call, Reply};

/// The most that the rows of one answer take. An export has no such limit.
pub const MAX_ANSWER_BYTES: usize = 32 << 20;
/// Room in a sized answer for what stands beside the columns and the rows.
const ENVELOPE_CHARS: usize = 600;

/// What follows the rows in the answer.
#[derive(Serialize)]
struct Tail<Notes> {
    #[serde(flatten)]
    summary: Summary,
    #[serde(flatten)]
    notes: Notes,
}

pub async fn collect(call: &Call, format: Format, limit: u64, source: impl RowSource) -> Result<Reply> {
    let mut sink = Buffered {
        source: &source,
        writer: RowWriter::new(format),
        body: Vec::with_capacity(1024),
        is_empty: true,
        chars_left: call.budget.less(ENVELOPE_CHARS).chars(),
    };
    let outcome = source.run(Limits { rows: Some(limit), started: None }, &mut sink).await?;
    let hint = match call.budget.chars() {
        _ if outcome.rows == limit => "There are more rows. Raise `limit`, or narrow the query.",
        Some(_) => "More rows do not fit the answer. Select fewer columns, or raise `max_chars`.",
        None => "More rows do not fit the answer. Export them with `format` csv or ndjson.",
    };
    let summary = Summary {
        truncated: outcome.truncated,
        hint: outcome.truncated.then_some(hint),
        year_offset: source.year_offset(),
        dirty_reads: outcome.dirty.then_some(true),
        from_replica: source.reads_replica().then_some(true),
    };
    Ok(Reply::Json(sink.finish(&Tail { summary, notes: source.notes() }).into()))
}

struct Buffered<'a, S> {
    source: &'a S,
    writer: RowWriter,
    body: Vec<u8>,
    is_empty: bool,
    chars_left: Option<usize>,
}

impl<S> Buffered<'_, S> {
    fn finish(mut self, tail: &impl Serialize) -> Vec<u8> {
        self.body.push(b']');
        // The tail's own opening brace becomes the comma that joins it on.
        let joint = self.body.len();
        write_serialized(&mut self.body, tail);
        self.body[joint] = b',';
        self.body
    }

    /// Whether what was written from `start` on is within the answer's size.
    fn fits(&mut self, start: usize) -> bool {
        let within_bytes = self.body.len() <= MAX_ANSWER_BYTES;
        let Some(left) = &mut self.chars_left else { return within_bytes };
        let chars = String::from_utf8_lossy(&self.body[start..]).chars().count();
        let within_chars = chars <= *left;
        *left = left.saturating_sub(chars);
        within_bytes && within_chars
    }
}

impl<S: RowSource> RowSink for Buffered<'_, S> {
    fn columns(&mut self, columns: &[Column]) {
        let names = self.writer.start(&mut self.body, columns);
        let head = |(position, (name, column)): (usize, (String, &Column))| ColumnHead {
            name,
            type_name: column.type_name.clone(),
            field: self.source.field(position, column),
        };
        let heads: Vec<_> = names.into_iter().zip(columns).enumerate().map(head).collect();
        self.body.extend_from_slice(br#"{"columns":"#);
        write_serialized(&mut self.body, &heads);
        self.body.extend_from_slice(br#","rows":["#);
        self.fits(0);
    }

    /// The first row is always taken, so that an answer is never empty for its size alone.
    fn row(&mut self, cells: &[Cell<'_>]) -> Flow {
        let (start, is_first) = (self.body.len(), std::mem::take(&mut self.is_empty));
        if !is_first {
            self.body.push(b',');
        }
        self.writer.write(&mut self.body, cells);
        if self.fits(start) || is_first {
            return Flow::Continue;
        }
        self.body.truncate(start);
        Flow::Stop
    }
}
