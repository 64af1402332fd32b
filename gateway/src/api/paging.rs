//! Lists: an exact total, and one page that fits the caller's limit and size.

use std::ops::Range;

use onegate_base::{Problem, Result};
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::Call;

const DEFAULT_LIMIT: usize = 50;
const DEFAULT_LIMIT_FOR_MODEL: usize = 20;
const MAX_LIMIT: usize = 10_000;
/// Room kept in a sized answer for what stands beside the items.
const ENVELOPE_CHARS: usize = 600;

/// Goes into a request with `#[serde(flatten)]`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Paging {
    #[schemars(range(min = 1, max = MAX_LIMIT))]
    #[serde(default, deserialize_with = "named_limit")]
    pub limit: Option<usize>,
    /// `next_cursor` of the previous page
    pub cursor: Option<String>,
}

/// A flattened field's errors lose its name.
fn named_limit<'de, D: Deserializer<'de>>(value: D) -> Result<Option<usize>, D::Error> {
    Option::deserialize(value).map_err(|_| D::Error::custom(format!("`limit` must be a number from 1 to {MAX_LIMIT}")))
}

/// Goes into an answer with `#[serde(flatten)]`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub total: usize,
    pub truncated: bool,
    pub next_cursor: Option<String>,
}

impl Paging {
    /// The positions in the whole list that this page asks for.
    pub fn window(&self, call: &Call) -> Result<Range<usize>> {
        let limit = self.limit.unwrap_or(if call.for_model { DEFAULT_LIMIT_FOR_MODEL } else { DEFAULT_LIMIT });
        if !(1..=MAX_LIMIT).contains(&limit) {
            let hint = "Ask for fewer items, and follow `next_cursor` for the rest.";
            return Err(Problem::invalid(format!("`limit` must be from 1 to {MAX_LIMIT}"), hint));
        }
        let start = self.cursor.as_deref().map_or(Ok(0), str::parse::<u32>).map_err(|_| {
            Problem::invalid("`cursor` is not one that this gateway gave", "Pass `next_cursor` of the previous page.")
        })? as usize;
        Ok(start..start + limit)
    }

    /// The page of `all`. Only the page's items go through `describe`.
    pub fn page<S, T: Serialize>(
        &self,
        call: &Call,
        all: impl IntoIterator<Item = S>,
        mut describe: impl FnMut(S) -> T,
    ) -> Result<Page<T>> {
        let window = self.window(call)?;
        let (mut items, mut total) = (Vec::new(), 0);
        for item in all {
            if window.contains(&total) {
                items.push(describe(item));
            }
            total += 1;
        }
        Ok(Page::new(call, window.start, items, total))
    }
}

impl<T: Serialize> Page<T> {
    /// `items` stand from `start` on in a list of `total`. Those that do not fit the call's size go to the next page.
    pub fn new(call: &Call, start: usize, mut items: Vec<T>, total: usize) -> Self {
        if let Some(max_chars) = call.max_chars {
            let mut used = ENVELOPE_CHARS;
            let fitting = items.iter().take_while(|item| {
                used += json_chars(item) + 1;
                used <= max_chars
            });
            items.truncate(fitting.count().max(1));
        }
        call.trace.rows(items.len() as u64);
        let end = start + items.len();
        Self { items, total, truncated: end < total, next_cursor: (end < total).then(|| end.to_string()) }
    }
}

/// The characters that `value` takes in an answer.
pub fn json_chars(value: &(impl Serialize + ?Sized)) -> usize {
    serde_json::to_string(value).map_or(0, |json| json.chars().count())
}
