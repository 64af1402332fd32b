//! Finds out whether a base with a data separator serves several areas, when the operator has named none.
//!
//! Most standard configurations have a separator on thousands of tables and use area 0 alone. So a table is asked
//! only when a statement reads it.

use std::collections::HashMap;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use onegate_base::Result;
use onegate_infobase::{Cell, Column, Flow, Infobase, Limits, RowSink};
use onegate_metadata::storage::{self, Stored, Table};
use onegate_policy::{Guard, Refusal, RefusalKind};
use parking_lot::Mutex;

/// How long a table that held one area is trusted.
const SINGLE_FOR: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct AreaWatch {
    single_at: Mutex<HashMap<String, Instant>>,
    /// The first table that showed another area. From then on every separated table is refused.
    witness: OnceLock<String>,
}

impl AreaWatch {
    pub async fn require_single(&self, infobase: &Infobase, guard: &Guard, table: &Table) -> Result<()> {
        if table.separators().next().is_none() {
            return Ok(());
        }
        let is_trusted = self.single_at.lock().get(&table.name).is_some_and(|at| at.elapsed() < SINGLE_FOR);
        if self.witness.get().is_none() && !is_trusted {
            for column in table.separators().flat_map(|field| &field.columns) {
                if holds_other_area(infobase, guard, &table.name, column).await? {
                    self.witness.get_or_init(|| format!("{}.{}", table.name, column.name));
                }
            }
            self.single_at.lock().insert(table.name.clone(), Instant::now());
        }
        let Some(witness) = self.witness.get() else { return Ok(()) };
        Err(Refusal {
            kind: RefusalKind::DataArea,
            message: format!("this base has several data areas (see {witness}), and {} would mix them", table.name),
            hint: "The operator must name one as `data_area` in the base's settings.".to_owned(),
        }
        .into())
    }
}

async fn holds_other_area(infobase: &Infobase, guard: &Guard, table: &str, column: &storage::Column) -> Result<bool> {
    // A separator leads every index, so the server reads two index entries for a number.
    let is_number = matches!(column.stored, Stored::Number { .. });
    let sql = if is_number {
        format!("SELECT MIN({0}), MAX({0}) FROM {table}", column.name)
    } else {
        format!("SELECT DISTINCT {} FROM {table}", column.name)
    };
    let statement = guard.check_compiled(&sql, infobase.dialect())?;
    let mut found = NonZero(false);
    let limits = Limits { rows: Some(1), started: None, is_follow_up: true };
    let outcome = infobase.query(&statement, &[], limits, &mut found).await?;
    Ok(if is_number { found.0 } else { outcome.truncated })
}

/// Whether any cell is a number other than zero.
struct NonZero(bool);

impl RowSink for NonZero {
    fn columns(&mut self, _: &[Column]) {}

    fn row(&mut self, cells: &[Cell<'_>]) -> Flow {
        self.0 |= cells.iter().any(|cell| match cell {
            Cell::Null | Cell::Integer(0) => false,
            Cell::Number(digits) => digits.contains(|digit| matches!(digit, '1'..='9')),
            _ => true,
        });
        Flow::Continue
    }
}
