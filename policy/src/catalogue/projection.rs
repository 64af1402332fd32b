//! The catalogue as one policy leaves it. A table is projected when a statement first names it, and kept.

use std::sync::OnceLock;

use onegate_metadata::Visibility;
use onegate_metadata::storage::{self, Field, Meaning, TableRole};

use super::{Closure, Guarded, Table};
use crate::decision::Decision;
use crate::lists::{Names, mssql, postgres};
use crate::name::Name;
use crate::refusal::excerpt;
use crate::{Guard, Refusal, RefusalKind};

static CODE_TABLES: Names = Names::new("config configsave configcas configcassave");
static DATALESS_TABLES: Names = Names::new("params files _yearoffset");
/// 1C writes values into the texts of its statements.
static STATEMENT_TEXTS: Names = Names::new("pg_stat_statements query_store_query_text query_store_plan");
const ACTIVITY_COLUMNS: &str = "datid datname pid leader_pid usesysid usename application_name client_addr \
    client_hostname client_port backend_start xact_start query_start state_change wait_event_type wait_event state \
    backend_xid backend_xmin query_id query backend_type";
const MAY_SHOW_VALUES: &str = "may show values that the rules on data close";

/// `None` when the policy takes nothing away. It is boxed, since there is room for one for each table.
type Projected = Result<Option<Box<Table>>, Box<Refusal>>;

#[derive(Debug)]
pub(crate) struct Projection(Box<[OnceLock<Projected>]>);

impl Projection {
    pub fn new(tables: usize) -> Self {
        Self((0..tables).map(|_| OnceLock::new()).collect())
    }
}

impl Guard {
    /// What the caller gets of a table, or of a view (`None`), that the allow-lists have.
    pub(crate) fn projected<'t>(&'t self, name: &str, table: Option<&'t Table>) -> Result<Option<&'t Table>, Refusal> {
        if CODE_TABLES.has(name) && !self.reads_code {
            let hint = "Ask the operator for a token with the scope code.";
            return Err(Refusal::new(RefusalKind::Table, format!("{name} holds the configuration's code"), hint));
        }
        let Some(table) = table else { return self.projected_view(name) };
        let slot = table.slot.and_then(|slot| self.projection.0.get(slot));
        let is_judged_by_name = table.is_unexplained && !self.policy.has_caller_rules();
        let is_owned = |it: &&storage::Table| it.at.is_some() || it.role == TableRole::Constants || is_judged_by_name;
        let owned = self.catalogue.stored(name).filter(is_owned);
        let Some((slot, stored)) = slot.zip(owned) else {
            let is_opaque = self.policy.has_caller_rules() && !CODE_TABLES.has(name) && !DATALESS_TABLES.has(name);
            return if is_opaque { Err(opaque(RefusalKind::Table, name)) } else { Ok(Some(table)) };
        };
        match slot.get_or_init(|| self.project(table, stored)) {
            Ok(projected) => Ok(Some(projected.as_deref().unwrap_or(table))),
            Err(refusal) => Err((**refusal).clone()),
        }
    }

    fn project(&self, table: &Table, stored: &storage::Table) -> Projected {
        let decision = self.policy.decide_table(stored);
        if decision != Decision::Open {
            let message = format!("the table {} {}", table.title(&stored.name.to_lowercase()), decision.reason());
            return Err(Refusal::new(RefusalKind::Table, message, decision.remedy()).into());
        }
        let decided = stored.fields.iter().map(|field| (field, self.policy.decide_field(stored, field)));
        let mut closed: Vec<_> = decided.filter(|(_, decision)| *decision != Decision::Open).collect();
        let Some(&(_, first)) = closed.first() else { return Ok(None) };
        closed.extend(stored.fields.iter().filter(|field| is_derived(field)).map(|field| (field, first)));
        let columns = closed.iter().flat_map(|&(field, decision)| {
            let closure = self.closure(field, decision);
            field.columns.iter().map(move |column| Guarded::closed(&column.name, closure.clone()))
        });
        Ok(Some(table.clone().closing(columns).into()))
    }

    fn closure(&self, field: &Field, decision: Decision) -> Closure {
        let declared = field.meaning.declaration().zip(self.policy.schema());
        let at = declared.and_then(|(id, schema)| Some(schema.address(schema.by_id(id)?)));
        let way = match decision.visibility() {
            Visibility::Masked => "Leave it out, or select it with data.query, which masks it.",
            _ => "Leave it out.",
        };
        Closure {
            what: at.map_or_else(|| decision.reason().to_owned(), |at| format!("({at}) {}", decision.reason())),
            hint: format!("{way} {}", decision.remedy()),
        }
    }

    fn projected_view(&self, name: &str) -> Result<Option<&Table>, Refusal> {
        static ACTIVITY: OnceLock<Table> = OnceLock::new();
        let is_operators = || self.rules.allow_tables.iter().any(|entry| entry.rsplit('.').next() == Some(name));
        let shows_values = postgres::STATISTICS.has(name) || STATEMENT_TEXTS.has(name);
        if (self.policy.has_caller_rules() && is_operators()) || (shows_values && self.policy.closes_data()) {
            return Err(opaque(RefusalKind::Table, name));
        }
        let activity = || {
            let closure = Closure { what: MAY_SHOW_VALUES.to_owned(), hint: "Leave it out.".to_owned() };
            Table::with_columns(ACTIVITY_COLUMNS.split_whitespace()).closing([Guarded::closed("query", closure)])
        };
        Ok((name == "pg_stat_activity" && self.policy.closes_data()).then(|| ACTIVITY.get_or_init(activity)))
    }

    /// Refuses a function of the allow-lists that the rules on data cannot see into.
    pub(crate) fn projected_function(&self, path: &[Name]) -> Result<(), Refusal> {
        let name = || path.iter().map(Name::key).collect::<Vec<_>>().join(".");
        let shows_statements = path.last().is_some_and(|name| mssql::ACTIVITY_FUNCTIONS.has(&name.lower));
        let is_operators = || self.policy.has_caller_rules() && self.rules.allow_functions.contains(&name());
        if (shows_statements && self.policy.closes_data()) || is_operators() {
            return Err(opaque(RefusalKind::Function, &name()));
        }
        Ok(())
    }
}

/// A column that the platform computes from others.
fn is_derived(field: &Field) -> bool {
    let is_so_named = |name: String| name.contains("hash") || name == "numberprefix";
    matches!(&field.meaning, Meaning::Service(name) if is_so_named(name.to_ascii_lowercase()))
}

fn opaque(kind: RefusalKind, name: &str) -> Refusal {
    let hint = "Read the objects' own tables. It is open only where no rule closes data and nothing is masked, as for a \
                token created with `--personal-data show`.";
    Refusal::new(kind, format!("{} {MAY_SHOW_VALUES}", excerpt(name)), hint)
}
