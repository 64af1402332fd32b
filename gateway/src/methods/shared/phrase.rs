//! What the ranked searches share.

use onegate_analysis::retrieval::{Analyzer, MAX_PHRASE_WORDS};
use onegate_base::{Problem, Result};

/// Refuses a phrase that would match nothing, or be cut, for a reason that the caller cannot see.
pub fn phrase(query: &str) -> Result<&str> {
    let hint = "Say in a few words what you are looking for; code.search finds exact text.";
    match Analyzer::default().count_words(query, MAX_PHRASE_WORDS + 1) {
        0 => Err(Problem::invalid("`query` has no word to search for", hint)),
        1..=MAX_PHRASE_WORDS => Ok(query),
        _ => Err(Problem::invalid(format!("`query` has over {MAX_PHRASE_WORDS} words"), hint)),
    }
}

pub fn rounded(score: f32) -> f32 {
    (score * 10.0).round() / 10.0
}
