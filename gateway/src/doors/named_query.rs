//! `GET /queries/<name>?<parameter>=…`: `queries.run` as a plain URL, for dashboards and spreadsheets.

use std::sync::Arc;

use axum::Extension;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, RawQuery, State};
use onegate_base::Result;
use onegate_data::FORMAT_PARAMETER;
use serde_json::{Map, Value, json};

use super::query_string;
use super::response::Refusal;
use crate::api::{Door, Params, Reply};
use crate::dispatch::{self, Visitor};
use crate::methods;
use crate::service::Service;

pub async fn get(
    State(service): State<Arc<Service>>,
    Extension(visitor): Extension<Visitor>,
    name: Result<Path<String>, PathRejection>,
    RawQuery(query): RawQuery,
) -> Result<Reply, Refusal> {
    let params = request(name.map(|Path(name)| name).unwrap_or_default(), query.as_deref().unwrap_or_default());
    Ok(dispatch::call(&service, visitor, Door::rest(), methods::find("queries.run")?, params).await?)
}

/// A repeated name makes a list.
fn request(name: String, query: &str) -> Result<Params> {
    let mut values = Map::new();
    for pair in query_string::pairs(query) {
        let (name, text) = pair?;
        match values.entry(name).or_insert(Value::Null) {
            first @ Value::Null => *first = text.into(),
            Value::Array(items) => items.push(text.into()),
            only => *only = json!([only.take(), text]),
        }
    }
    let format = values.shift_remove(FORMAT_PARAMETER).unwrap_or_default();
    let request = [("name", name.into()), (FORMAT_PARAMETER, format), ("params", values.into())];
    Ok(Params(request.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()))
}
