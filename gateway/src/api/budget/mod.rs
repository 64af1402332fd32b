//! The size that an answer may take. Only this module knows how an answer is measured and cut.
//!
//! A method that can end its answer at a meaningful place asks its budget how much fits. Whatever is still too long
//! after that is cut by [`Budget::fit`], which every answer passes.

mod cut;

use std::ops::RangeInclusive;

use bytes::Bytes;
use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use onegate_base::{Code, Problem, Result};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Effect, Reply};

const MAX_CHARS_RANGE: RangeInclusive<usize> = 2_000..=10_000_000;
/// Room for what stands beside an export's text.
const EXPORT_ENVELOPE_CHARS: usize = 150;

/// In characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget(Option<usize>);

impl Budget {
    pub const UNLIMITED: Self = Self(None);
    pub const FOR_MODEL: Self = Self(Some(39_000));

    /// The size that a caller asks for.
    pub fn of(max_chars: usize) -> Result<Self> {
        if !MAX_CHARS_RANGE.contains(&max_chars) {
            let message = format!("`max_chars` must be from {} to {}", MAX_CHARS_RANGE.start(), MAX_CHARS_RANGE.end());
            return Err(Problem::invalid(message, "Leave it out, or give a value in that range."));
        }
        Ok(Self(Some(max_chars)))
    }

    /// For code that counts characters as it writes them.
    pub fn chars(self) -> Option<usize> {
        self.0
    }

    /// What is left once `chars` are set aside.
    pub fn less(self, chars: usize) -> Self {
        Self(self.0.map(|left| left.saturating_sub(chars)))
    }

    /// What is left beside `part` of the answer.
    pub fn beside(self, part: &impl Serialize) -> Self {
        Self(self.0.map(|left| left.saturating_sub(json_chars(part))))
    }

    /// One of `parts` equal shares.
    pub fn share(self, parts: usize) -> Self {
        Self(self.0.map(|left| left / parts))
    }

    pub fn holds(self, part: &impl Serialize) -> bool {
        self.0.is_none_or(|left| json_chars(part) <= left)
    }

    /// How many of the first `items` fit, and at least one, so that a reader always moves on.
    pub fn fitting(self, items: impl IntoIterator<Item = impl Serialize>) -> usize {
        let Some(left) = self.0 else { return items.into_iter().count() };
        let mut used = 0;
        let fits = |(index, item): &(usize, _)| {
            used += json_chars(item) + 1;
            *index == 0 || used <= left
        };
        items.into_iter().enumerate().take_while(fits).count()
    }

    /// `reply` within this size. Under a limit it is always one JSON object, an export too.
    pub async fn fit(self, reply: Reply, effect: Effect) -> Result<Reply> {
        let Some(max_chars) = self.0 else { return Ok(reply) };
        let cut = |answer| Reply::Json(cut::fit(answer, max_chars, effect).to_string().into());
        match reply {
            Reply::Json(ref bytes) if bytes.len() <= max_chars => Ok(reply),
            Reply::Json(bytes) => {
                onegate_work::compute(|| serde_json::from_slice(&bytes).map(cut).map_err(Problem::internal))
            }
            Reply::Stream { content_type, caveats, chunks } => {
                let text = whole_export(chunks, max_chars, json_chars(&caveats)).await?;
                let export = [("content_type", json!(content_type)), ("text", text.into())];
                Ok(cut(caveats.into_iter().chain(export).collect()))
            }
        }
    }

    pub fn fit_problem(self, problem: &Problem) -> Value {
        cut::fit(problem.to_json(), self.0.unwrap_or(usize::MAX), Effect::Reads)
    }
}

/// An export is whole or it fails.
async fn whole_export(
    mut chunks: BoxStream<'static, Result<Bytes>>,
    max_chars: usize,
    beside: usize,
) -> Result<String> {
    let too_large = || {
        let hint = "Set `limit`, raise `max_chars`, or export over REST.";
        Problem::new(Code::TooLarge, format!("the export is longer than {max_chars} characters"), hint)
    };
    let mut export = Vec::new();
    while let Some(chunk) = chunks.try_next().await? {
        export.extend_from_slice(&chunk);
        if export.len() > max_chars * char::MAX_LEN_UTF8 {
            return Err(too_large());
        }
    }
    let text = String::from_utf8(export).map_err(Problem::internal)?;
    if json_chars(&text) + beside + EXPORT_ENVELOPE_CHARS > max_chars { Err(too_large()) } else { Ok(text) }
}

/// The characters that `value` takes in an answer.
fn json_chars(value: &(impl Serialize + ?Sized)) -> usize {
    serde_json::to_string(value).map_or(0, |json| json.chars().count())
}
