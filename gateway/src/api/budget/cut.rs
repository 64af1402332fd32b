//! The last resort that keeps an answer within its budget. Methods page and cut by meaning first.

use serde_json::{Map, Value, json};

use super::json_chars;

/// Room for saying what was left out.
const NOTE_CHARS: usize = 400;
const MAX_CUTS: usize = 24;

/// Shortens the largest lists and texts of `answer` until it fits, and says so under `left_out`.
pub fn fit(mut answer: Value, max_chars: usize) -> Value {
    let whole = json_chars(&answer);
    if whole <= max_chars {
        return answer;
    }
    let hint = format!("Call again with max_chars={}, or ask for a smaller part.", whole + 1);
    let mut cuts = Map::new();
    for _ in 0..MAX_CUTS {
        let excess = (json_chars(&answer) + json_chars(&cuts) + NOTE_CHARS).saturating_sub(max_chars);
        if excess == 0 {
            answer["truncated"] = true.into();
            answer["left_out"] = json!({ "shortened_from": cuts, "hint": hint });
            return answer;
        }
        let Some((path, length)) = cut_largest(&mut answer, String::new(), excess) else { break };
        cuts.entry(path).or_insert(length.into());
    }
    json!({ "truncated": true, "left_out": { "everything": true, "hint": hint } })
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
        let fitted = fit(answer, 2000);
        assert!(json_chars(&fitted) <= 2000);
        assert_eq!(fitted["at"], "x");
        assert_eq!(fitted["left_out"]["shortened_from"], json!({ "/rows": 5, "/rows/0/0": 3000 }));
    }
}
