//! Hands a query to the catalogue or to the base.

use onegate_base::Result;
use onegate_data::changed_columns;
use postgres_types::Type;

use super::extended::{Shape, Statement};
use super::{Session, reading};
use crate::catalogue::Surroundings;
use crate::refusal::State;
use crate::route::{self, Subject};
use crate::rows::{Rows, fields_of};
use crate::values::{self, array_of, type_of};
use crate::wire::Step;
use crate::{CatalogueQuery, DataQuery};

const MAX_OPEN_RESULTS: usize = 64;
/// Only the catalogue's results are held whole.
const MAX_UNREAD_BYTES: usize = 64 << 20;

enum Routed {
    Catalogue(CatalogueQuery),
    Data(DataQuery),
}

impl Session<'_> {
    fn route(&self, text: &str, statement: &Statement, values: Vec<Option<String>>) -> Result<Routed> {
        let (account, settings) = (&self.account, &self.settings);
        let surroundings =
            Surroundings { user: account.name(), database: account.database(), process: self.seat.key.0, settings };
        let translate = || CatalogueQuery::new(text, &statement.declared, &surroundings);
        let own = match reading(text, || route::subject(text)) {
            Subject::Catalogue => Some(onegate_work::compute(translate)?),
            // What the catalogue cannot compute exactly, the base can.
            Subject::Nothing => reading(text, translate).ok(),
            Subject::Data => None,
        };
        Ok(match own {
            Some(query) => Routed::Catalogue(query.with_values(values)),
            None => Routed::Data(DataQuery {
                text: reading(text, || route::qualify(text, &settings.search_path())),
                declared: statement.declared.iter().map(values::column_type).collect(),
                prepared: statement.shape.as_ref().and_then(|shape| shape.prepared.clone()),
                values,
            }),
        })
    }

    /// A query's parameters and columns, without running it.
    pub(super) async fn shape(&mut self, text: &str, statement: &Statement) -> Step<Shape> {
        let (inferred, fields, prepared) = match self.route(text, statement, Vec::new())? {
            Routed::Catalogue(query) => (query.parameters, query.fields, None),
            Routed::Data(query) => {
                let account = self.account.clone();
                let prepared = self.attend(account.prepare(query)).await?;
                let types = prepared.parameters.iter().map(|parameter| match type_of(parameter.ty) {
                    item if parameter.is_list => array_of(&item).unwrap_or(Type::TEXT_ARRAY),
                    of => of,
                });
                (types.collect(), fields_of(&prepared), Some(prepared))
            }
        };
        let parameter = |at: usize| {
            let declared = statement.declared.get(at).filter(|of| **of != Type::UNKNOWN);
            declared.or(inferred.get(at)).cloned().unwrap_or(Type::TEXT)
        };
        let parameters = (0..inferred.len().max(statement.declared.len())).map(parameter).collect();
        Ok(Shape { parameters, fields, prepared })
    }

    pub(super) async fn open(
        &mut self,
        text: &str,
        statement: &mut Statement,
        values: Vec<Option<String>>,
    ) -> Step<Rows> {
        self.require_room_for_rows()?;
        let account = self.account.clone();
        let mut routed = self.route(text, statement, values)?;
        let changes =
            if let Routed::Catalogue(query) = &mut routed { std::mem::take(&mut query.changes) } else { Vec::new() };
        let rows = match routed {
            // A pool's ping is no call: it neither waits for a turn nor fills the audit.
            Routed::Catalogue(query) if query.is_trivial() => query.run_alone()?,
            Routed::Catalogue(query) => self.attend(account.browse(query)).await?,
            Routed::Data(query) => self.attend(Rows::of(account, query)).await?,
        };
        changes.iter().try_for_each(|change| self.change_session(change).map(drop))?;
        // A driver reads the rows of a prepared statement by the columns that it saw first.
        if *statement.first_fields.get_or_insert_with(|| rows.fields.clone()) != rows.fields {
            return Err(changed_columns().into());
        }
        Ok(rows)
    }

    pub(super) fn require_room_for_rows(&self) -> Result<()> {
        let in_portals = self.portals.values().filter_map(|portal| portal.rows.as_ref());
        let unread: usize =
            self.cursors.values().map(|cursor| &cursor.rows).chain(in_portals).map(Rows::bytes_held).sum();
        if self.portals.len() + self.cursors.len() >= MAX_OPEN_RESULTS || unread > MAX_UNREAD_BYTES {
            let message = format!(
                "a session keeps {MAX_OPEN_RESULTS} cursors open, with {} MB of unread rows",
                MAX_UNREAD_BYTES >> 20
            );
            return Err(State::LimitExceeded.refuse(message, "Close those that are not needed."));
        }
        Ok(())
    }
}
