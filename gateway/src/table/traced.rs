//! Tells the audit what a query read and how many rows it gave.

use std::sync::Arc;

use onegate_base::Result;
use onegate_infobase::{Column, Limits, Outcome, RowSink};
use serde::Serialize;

use super::{FieldName, RowSource};
use crate::observe::Trace;

pub struct Traced<S> {
    pub source: S,
    pub trace: Arc<Trace>,
}

impl<S: RowSource> RowSource for Traced<S> {
    async fn run(&self, limits: Limits, sink: &mut dyn RowSink) -> Result<Outcome> {
        self.trace.subject(&self.tables().join(", "));
        self.source.run(limits, sink).await.inspect(|outcome| self.trace.rows(outcome.rows))
    }

    fn tables(&self) -> Vec<String> {
        self.source.tables()
    }

    fn field(&self, position: usize, column: &Column) -> Option<FieldName> {
        self.source.field(position, column)
    }

    fn year_offset(&self) -> Option<u16> {
        self.source.year_offset()
    }

    fn reads_replica(&self) -> bool {
        self.source.reads_replica()
    }

    fn notes(&self) -> impl Serialize {
        self.source.notes()
    }
}
