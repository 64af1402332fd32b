//! The last resort that keeps an answer within its budget. Methods page and cut by meaning first.

use serde_json::{Map, Value, json};

use super::json_chars;
use crate::api::Effect;

/// Room for saying what was left out.
const NOTE_CHARS: usize = 400;
const MAX_CUTS: usize = 24;

/// Shortens the largest lists and texts of `answer` until it fits, and says so under `left_out`.
pub fn fit(mut answer: Value, max_chars: usize, effect: Effect) -> Value {
    let whole = json_chars(&answer);
    if whole <= max_chars {
        return answer;
    }
    let enough = whole + 1;
    let hint = match effect {
        Effect::Reads => format!("Call again with max_chars={enough}, or ask for a smaller part."),
        Effect::Writes => format!(
            "The call succeeded. Repeat it, with max_chars={enough}, only if it was a plan. \
             changes.journal and changes.proposals show what is stored."
        ),
    };
    let mut cuts = Map::new();
    for _ in 0..MAX_CUTS {
        let excess = (json_chars(&answer) + json_chars(&cuts) + NOTE_CHARS).saturating_sub(max_chars);
        if excess == 0 {
            rewind_cursors(&mut answer, &cuts);
            answer["truncated"] = true.into();
            answer["left_out"] = json!({ "shortened_from": cuts, "hint": hint });
            return answer;
        }
        let Some((path, length)) = cut_largest(&mut answer, String::new(), excess) else { break };
        cuts.entry(path).or_insert(length.into());
    }
    json!({ "truncated": true, "left_out": { "everything": true, "hint": hint } })
}

/// A page that lost its last items must not lead past them. A cursor that is no position cannot move back, so it goes.
fn rewind_cursors(answer: &mut Value, cuts: &Map<String, Value>) {
    for (path, length) in cuts {
        let Some(holder) = path.strip_suffix("/items") else { continue };
        let Some(page) = answer.pointer_mut(holder) else { continue };
        let Some(cursor) = page["next_cursor"].as_str() else { continue };
        let end = cursor.parse::<u64>().ok().filter(|_| page["total"].is_u64());
        let kept = page["items"].as_array().map_or(0, Vec::len) as u64;
        let lost = length.as_u64().unwrap_or(0).saturating_sub(kept);
        page["next_cursor"] = json!(end.map(|end| end.saturating_sub(lost).to_string()));
    }
}

/// Cuts up to `excess` characters at one place. Gives its JSON pointer and its length before the cut.
fn cut_largest(value: &mut Value, path: String, excess: usize) -> Option<(String, usize)> {
    match value {
        Value::String(text) => {
            let length = text.chars().count();
            *text = text.chars().take(length.saturating_sub(excess)).collect();
            (length > 0).then_some((path, length))
        }
        Value::Array(items) if items.len() > 1 => {
            let (length, mut freed) = (items.len(), 0);
            while items.len() > 1 && freed < excess {
                freed += items.pop().map_or(0, |item| json_chars(&item) + 1);
            }
            Some((path, length))
        }
        Value::Array(items) => cut_largest(items.first_mut()?, format!("{path}/0"), excess),
        Value::Object(fields) => {
            let (name, largest) = fields.iter_mut().max_by_key(|(_, field)| json_chars(field))?;
            cut_largest(largest, format!("{path}/{name}"), excess)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_parts_are_cut_and_named() {
        let answer = json!({ "at": "x", "rows": vec![["я".repeat(3000)]; 5] });
        let fitted = fit(answer, 2000, Effect::Reads);
        assert!(json_chars(&fitted) <= 2000);
        assert_eq!(fitted["at"], "x");
        assert_eq!(fitted["left_out"]["shortened_from"], json!({ "/rows": 5, "/rows/0/0": 3000 }));
    }

    #[test]
    fn the_cursor_of_a_cut_page_skips_nothing() {
        for (cursor, rewound) in [("15", json!("12")), ("a-key", Value::Null)] {
            let page = json!({ "items": vec!["я".repeat(600); 5], "total": 99, "next_cursor": cursor });
            let fitted = fit(page, 2000, Effect::Reads);
            assert_eq!(fitted["items"].as_array().map(Vec::len), Some(2));
            assert_eq!(fitted["next_cursor"], rewound);
        }
    }

    #[test]
    fn a_write_is_not_asked_for_again() {
        let fitted = fit(json!({ "diff": "я".repeat(3000) }), 2000, Effect::Writes);
        assert!(json_chars(&fitted) <= 2000);
        assert!(fitted["left_out"]["hint"].as_str().is_some_and(|hint| hint.starts_with("The call succeeded")));
    }
}
