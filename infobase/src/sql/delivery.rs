//! Hands an engine's rows to the caller's sink, and applies the row cap in one place.

use async_trait::async_trait;

use super::{Cell, Column};

/// What a sink wants after a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// Await [`RowSink::flush`] before the next row.
    Flush,
    /// The row was not taken, and no more are wanted. A sink that caps bytes or has failed says this.
    Stop,
}

#[async_trait]
pub trait RowSink: Send {
    /// Called before any row, if the rows may include uncommitted data.
    fn mark_dirty(&mut self) {}

    /// Called once, before any row.
    fn columns(&mut self, columns: &[Column]);

    fn row(&mut self, cells: &[Cell<'_>]) -> Flow;

    /// Passes buffered output on, which makes the query wait for a slow reader. `false` stops the query.
    async fn flush(&mut self) -> bool {
        true
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Outcome {
    /// Rows that the sink took.
    pub rows: u64,
    /// The result has more.
    pub truncated: bool,
    /// The rows may include uncommitted data.
    pub dirty: bool,
}

/// An engine's end of a [`RowSink`].
pub struct Delivery<'a> {
    sink: &'a mut dyn RowSink,
    max_rows: Option<u64>,
    outcome: Outcome,
}

impl<'a> Delivery<'a> {
    pub fn new(sink: &'a mut dyn RowSink, max_rows: Option<u64>) -> Self {
        Self { sink, max_rows, outcome: Outcome::default() }
    }

    /// How many rows to ask the server for: one past the cap, which shows whether the result was cut.
    pub fn rows_wanted(&self) -> Option<u64> {
        self.max_rows.map(|rows| rows.saturating_add(1))
    }

    pub fn columns(&mut self, columns: &[Column]) {
        self.sink.columns(columns);
    }

    /// Delivers a row. `false` means that the engine must stop and return `Ok`.
    pub async fn row(&mut self, cells: &[Cell<'_>]) -> bool {
        // With many rows at hand, nothing else would let other calls in.
        tokio::task::coop::consume_budget().await;
        let flow = if self.max_rows == Some(self.outcome.rows) { Flow::Stop } else { self.sink.row(cells) };
        self.outcome.rows += u64::from(flow != Flow::Stop);
        self.outcome.truncated = match flow {
            Flow::Continue => false,
            Flow::Flush => !self.sink.flush().await,
            Flow::Stop => true,
        };
        !self.outcome.truncated
    }

    pub fn mark_dirty(&mut self) {
        self.outcome.dirty = true;
        self.sink.mark_dirty();
    }

    pub fn outcome(&self) -> Outcome {
        self.outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Discard;

    impl RowSink for Discard {
        fn columns(&mut self, _: &[Column]) {}

        fn row(&mut self, _: &[Cell<'_>]) -> Flow {
            Flow::Continue
        }
    }

    #[tokio::test(flavor = "current_thread")]
    async fn other_tasks_run_while_many_rows_are_delivered() {
        let (other, mut sink) = (tokio::spawn(async {}), Discard);
        let mut delivery = Delivery::new(&mut sink, None);
        for _ in 0..1000 {
            delivery.row(&[]).await;
        }
        assert!(other.is_finished());
    }
}
