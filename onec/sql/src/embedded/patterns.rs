//! LIKE and regular expressions.

use std::cell::RefCell;

use regex::{NoExpand, Regex, RegexBuilder};

const MAX_COMPILED_BYTES: usize = 1 << 20;

/// Ignores case, as `mvarchar` does. `\` escapes the next character.
pub(super) fn like(text: &str, pattern: &str) -> bool {
    let text: Vec<char> = text.chars().flat_map(char::to_lowercase).collect();
    let pattern: Vec<char> = pattern.chars().flat_map(char::to_lowercase).collect();
    // After a mismatch, the last `%` takes one more character.
    let (mut at, mut next, mut retry) = (0, 0, None);
    while at < text.len() {
        match (pattern.get(next), pattern.get(next + 1)) {
            (Some('%'), _) => {
                next += 1;
                retry = Some((at, next));
            }
            (Some('\\'), Some(plain)) if *plain == text[at] => (at, next) = (at + 1, next + 2),
            (Some(one), _) if *one == '_' || (*one != '\\' && *one == text[at]) => (at, next) = (at + 1, next + 1),
            _ => {
                let Some((from, after)) = retry else { return false };
                (at, next, retry) = (from + 1, after, Some((from + 1, after)));
            }
        }
    }
    pattern[next..].iter().all(|rest| *rest == '%')
}

/// A statement nearly always has one pattern for all its rows.
fn with_regex<T>(pattern: &str, ignore_case: bool, work: impl FnOnce(&Regex) -> T) -> Result<T, String> {
    const KEPT: usize = 8;
    thread_local!(static RECENT: RefCell<Vec<(String, bool, Regex)>> = const { RefCell::new(Vec::new()) });
    RECENT.with_borrow_mut(|recent| {
        if let Some((.., regex)) = recent.iter().find(|(each, case, _)| each == pattern && *case == ignore_case) {
            return Ok(work(regex));
        }
        let source = pattern.strip_prefix("***=").map_or_else(|| pattern.to_owned(), regex::escape);
        let mut builder = RegexBuilder::new(&source);
        let regex =
            builder.case_insensitive(ignore_case).dot_matches_new_line(true).size_limit(MAX_COMPILED_BYTES).build();
        let regex = regex.map_err(|error| format!("invalid regular expression: {error}"))?;
        let result = work(&regex);
        recent.truncate(KEPT);
        recent.insert(0, (pattern.to_owned(), ignore_case, regex));
        Ok(result)
    })
}

pub(super) fn matches(text: &str, pattern: &str, ignore_case: bool) -> Result<bool, String> {
    with_regex(pattern, ignore_case, |regex| regex.is_match(text))
}

pub(super) fn replace(text: &str, pattern: &str, replacement: &str, flags: &str) -> Result<String, String> {
    if replacement.split(r"\\").any(|piece| piece.contains('\\')) || flags.contains(|flag| flag != 'g' && flag != 'i') {
        return Err("regexp_replace takes only the flags g and i, and no back references".into());
    }
    let (replacement, limit) = (replacement.replace(r"\\", r"\"), usize::from(!flags.contains('g')));
    with_regex(pattern, flags.contains('i'), |regex| {
        super::functions::check_length(regex.find_iter(text).count().saturating_mul(replacement.len()))?;
        Ok(regex.replacen(text, limit, NoExpand(&replacement)).into_owned())
    })?
}
