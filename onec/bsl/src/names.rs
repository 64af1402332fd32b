//! What identifiers are made of.

use onegate_base::ExactName;
use unicode_normalization::char::is_combining_mark;

pub(crate) fn starts_word(c: char) -> bool {
    matches!(c, 'А'..='я' | '_') || c.is_alphabetic()
}

pub(crate) fn continues_word(c: char) -> bool {
    starts_word(c) || c.is_ascii_digit() || (!c.is_ascii() && is_combining_mark(c))
}

/// Whether the text is one word of the language. Keywords count too.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(starts_word) && word_end(text, 0) == text.len()
}

pub(crate) fn word_end(text: &str, mut at: usize) -> usize {
    let bytes = text.as_bytes();
    loop {
        match bytes.get(at) {
            // These two lead bytes cover U+0400 to U+047F, which are all Cyrillic letters.
            Some(0xD0 | 0xD1) => at += 2,
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_') => at += 1,
            Some(0x80..) => match text[at..].chars().next() {
                Some(c) if continues_word(c) => at += c.len_utf8(),
                _ => return at,
            },
            _ => return at,
        }
    }
}

/// Calls `f` with a short word in lower case, without allocating. A word longer than any keyword becomes empty.
pub(crate) fn with_folded<T>(word: &str, f: impl FnOnce(&str) -> T) -> T {
    let mut buffer = [0; 120];
    if word.len() > buffer.len() * 2 / 3 {
        return f("");
    }
    let length = ExactName::letters(word).fold(0, |length, c| length + c.encode_utf8(&mut buffer[length..]).len());
    f(std::str::from_utf8(&buffer[..length]).unwrap_or_default())
}
