//! Splits an ADO.NET connection string. The crates that do so reject Cyrillic, which 1C's databases and paths use.

/// The `key=value;` pairs in order, or `None` if the text is malformed.
pub(super) fn pairs(text: &str) -> Option<Vec<(&str, String)>> {
    let mut pairs = Vec::new();
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|letter: char| letter == ';' || letter.is_whitespace());
        if rest.is_empty() {
            return Some(pairs);
        }
        let (key, after_key) = rest.split_once('=').filter(|(key, _)| !key.contains(';'))?;
        let (value, after_value) = value(after_key.trim_start())?;
        pairs.push((key.trim_end(), value));
        rest = after_value;
    }
}

/// A value in quotes or braces writes its closing character twice to contain it.
fn value(text: &str) -> Option<(String, &str)> {
    let close = match text.chars().next() {
        Some(quote @ ('"' | '\'')) => quote,
        Some('{') => '}',
        _ => {
            let (value, rest) = text.split_once(';').unwrap_or((text, ""));
            return Some((value.trim_end().into(), rest));
        }
    };
    let (mut value, mut rest) = (String::new(), &text[1..]);
    loop {
        let (part, after) = rest.split_once(close)?;
        value.push_str(part);
        let Some(after_pair) = after.strip_prefix(close) else {
            let after = after.trim_start();
            return (after.is_empty() || after.starts_with(';')).then_some((value, after));
        };
        value.push(close);
        rest = after_pair;
    }
}
