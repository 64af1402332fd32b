//! A caller's own SQL, once the guard has approved it.

use std::sync::Arc;

use onegate_base::Result;
use onegate_infobase::{Infobase, Limits, Outcome};
use onegate_metadata::Address;
use onegate_policy::ApprovedSql;
use schemars::JsonSchema;
use serde::Serialize;

use crate::guard::BaseGuard;
use crate::{Audit, BaseData, DataCaller, Remarks, Sink, SqlQuery};

pub(super) struct SqlPlan {
    infobase: Arc<Infobase>,
    guard: Arc<BaseGuard>,
    statement: ApprovedSql,
    parameters: Vec<serde_json::Value>,
    remarks: Remarks,
}

#[derive(Serialize, JsonSchema)]
pub struct FieldName {
    /// The object or tabular section whose table the column comes from
    pub object: Address,
    /// What a 1C query calls the field
    pub field: String,
}

impl SqlPlan {
    pub async fn new(base: &BaseData, query: SqlQuery, caller: &DataCaller) -> Result<Self> {
        let (infobase, guard) = (base.source.infobase()?.clone(), base.guard().await?);
        let statement = guard.check(&query, infobase.dialect(), caller)?;
        guard.require_one_area(&infobase, &statement).await?;
        let years = guard.facts.year_offset;
        let remarks = Remarks { year_offset: (years != 0).then_some(years), ..base.database_remarks() };
        Ok(Self { infobase, guard, statement, parameters: query.parameters, remarks })
    }

    pub async fn run(&self, limits: Limits, sink: &mut dyn Sink, audit: &dyn Audit) -> Result<Outcome> {
        audit.reads(&self.statement.tables().join(", "));
        sink.remarks(self.remarks.clone());
        Ok(self.infobase.query(&self.statement, &self.parameters, limits, sink).await?)
    }

    pub fn field(&self, position: usize, column: &str) -> Option<FieldName> {
        let origin = self.statement.origin(position, column)?;
        let table = self.guard.storage.as_ref().ok()?.table(&origin.table)?;
        Some(FieldName { object: table.at.clone()?, field: table.column(&origin.column)?.0.name.clone() })
    }
}
