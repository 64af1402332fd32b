//! `[queries.NAME]`: queries that the operator writes and callers run by name.

mod cache;
mod parameter;

use onegate_base::{LooseName, Problem, Result, nearest_names};
use serde::Deserialize;
use serde_json::{Map, Value};

pub use self::cache::{Cache, Key, Outcome};
pub use self::parameter::Parameter;
use crate::api::Params;

/// A query's parameters as a caller writes them.
pub type Parameters = serde_json::Map<String, serde_json::Value>;

/// A URL says with it how to write the answer, so no parameter can be called so.
pub const FORMAT: &str = "format";
const DEFAULT_CACHE_SECONDS: u16 = 10;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NamedQuery {
    /// May be left out of a config with one base.
    #[serde(default)]
    pub base: String,
    #[serde(default)]
    pub description: String,
    text: Option<String>,
    sql: Option<String>,
    via: Option<Via>,
    /// In SQL, the first is `$1`.
    #[serde(default)]
    pub params: Vec<Parameter>,
    #[serde(default = "default_cache_seconds")]
    pub cache_seconds: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Via {
    Database,
    Agent,
}

fn default_cache_seconds() -> u16 {
    DEFAULT_CACHE_SECONDS
}

impl NamedQuery {
    /// Refuses what could never run, and settles the base.
    pub fn check(&mut self, name: &str, bases: &[&String]) -> Result<()> {
        let refuse = |cause: &str, hint: &str| Err(Problem::invalid(cause, hint));
        if name.is_empty() || !name.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter)) {
            return refuse("that name cannot stand in a URL", "Use letters, digits, `-` and `_`.");
        }
        let is_meant =
            |base: &&&String| LooseName::same(base, &self.base) || (self.base.is_empty() && bases.len() == 1);
        let Some(base) = bases.iter().find(is_meant) else {
            return refuse("its `base` is missing or unknown", "Set it to the name of a section of [bases].");
        };
        self.base = (*base).clone();
        match (&self.text, &self.sql) {
            (Some(text), None) => {
                onegate_query::syntax::check(text).map_err(|error| Problem::invalid(error, "Correct `text`."))?;
            }
            (None, Some(_)) if self.via.is_some() => return refuse("`via` is for a 1C query", "Leave it out."),
            (None, Some(_)) => {}
            _ => return refuse("it needs exactly one of `text` and `sql`", "`text` is a 1C query."),
        }
        for (index, parameter) in self.params.iter().enumerate() {
            let mut taken = self.params[..index].iter().map(|earlier| &*earlier.name).chain([FORMAT]);
            if taken.any(|taken| LooseName::same(taken, &parameter.name)) {
                return refuse(&format!("the name `{}` is taken", parameter.name), "Rename that parameter.");
            }
            parameter.check(self.sql.is_some())?;
        }
        Ok(())
    }

    /// The method that runs it with the caller's values, and that method's parameters.
    pub fn request(&self, given: &Parameters) -> Result<(&'static str, Params)> {
        let names = || self.params.iter().map(|parameter| parameter.name.as_str());
        if let Some(unknown) = given.keys().find(|name| !names().any(|known| LooseName::same(known, name))) {
            let message = format!("the query has no parameter `{}`", unknown.chars().take(80).collect::<String>());
            let hint = format!("It takes: {}.", names().chain([FORMAT]).collect::<Vec<_>>().join(", "));
            return Err(Problem::invalid(message, hint).suggesting(&nearest_names(unknown, names())));
        }
        let values = self.params.iter().map(|parameter| Ok((parameter.name.clone(), parameter.value(given)?)));
        let values: Map<String, Value> = values.collect::<Result<_>>()?;
        let (method, request) = match &self.sql {
            Some(sql) => ("sql.query", serde_json::json!({ "sql": sql, "params": Vec::from_iter(values.values()) })),
            None => ("data.query", serde_json::json!({ "text": self.text, "params": values, "via": self.via })),
        };
        Ok((method, Params(request.as_object().cloned().unwrap_or_default())))
    }
}
