//! Strings as 1C compares them: letter case and trailing spaces do not count, and accents count last, so `ё` differs
//! from `е` and sorts next to it. The order is that of ICU's root locale for ASCII, Latin and Cyrillic letters and
//! common punctuation; other characters sort by code point.

use std::cmp::Ordering;
use std::hash::Hasher;

use unicode_normalization::char::{decompose_canonical, is_combining_mark};
use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Everything that sorts before the digits, in order.
const SYMBOLS: &str = "\t\n\u{b}\u{c}\r _-–—,;:!?.'‘’\"“”„«»()[]{}§@*/\\&#%`^°©®+±÷×<=>|~$£€₽";
const CYRILLIC: &str = "абвгґдђеєжзѕиійјклљмнњопрстћуфхцчџшщъыьэюя";
const OTHER_SYMBOLS: u32 = 0x100;
const DIGITS: u32 = 0x20_0000;
const LETTERS: u32 = 0x20_1000;

/// The weights that decide first and last. A first weight of 0 is ignored.
type Weight = (u32, u32);

fn slow_weight(character: char) -> Weight {
    let lower = character.to_lowercase().next().unwrap_or(character);
    let place = |alphabet: &str, wanted| alphabet.chars().position(|each| each == wanted).map(|place| place as u32);
    let (mut base, mut accents) = (lower, 0_u32);
    if lower != 'й' {
        decompose_canonical(lower, |part| {
            if is_combining_mark(part) {
                accents = accents.wrapping_mul(0x400).wrapping_add(part.into());
            } else {
                base = part;
            }
        });
    }
    let first = match if base == '\u{a0}' { ' ' } else { base } {
        symbol if let Some(place) = place(SYMBOLS, symbol) => 1 + place,
        letter if let Some(place) = place(CYRILLIC, letter) => LETTERS + 0x400 + place,
        control if control.is_control() || matches!(control, '\u{ad}' | '\u{200b}' | '\u{feff}') => 0,
        digit @ '0'..='9' => DIGITS + u32::from(digit),
        // Syllables decompose into several letters, so anything past the accented alphabets keeps its own code.
        _ if lower >= '\u{2000}' && lower.is_alphanumeric() => LETTERS + 0x100 + u32::from(lower),
        letter if letter.is_alphanumeric() => LETTERS + u32::from(letter) + if letter >= '\u{400}' { 0x100 } else { 0 },
        symbol => OTHER_SYMBOLS + u32::from(symbol),
    };
    (first, accents)
}

/// The weights up to the end of the Cyrillic letters in daily use.
static COMMON: std::sync::LazyLock<Vec<Weight>> =
    std::sync::LazyLock::new(|| ('\0'..'\u{492}').map(slow_weight).collect());

fn weights(text: &str) -> impl Iterator<Item = Weight> {
    let common = &**COMMON;
    let weight =
        move |character: char| common.get(character as usize).copied().unwrap_or_else(|| slow_weight(character));
    text.chars().map(weight).filter(|(first, _)| *first != 0)
}

/// Without trailing spaces, and with accents joined to their letters.
fn prepared(text: &str) -> std::borrow::Cow<'_, str> {
    let text = text.trim_end_matches(' ');
    // The common combining marks all start with one of these two bytes.
    let may_combine = text.bytes().any(|byte| byte == 0xcc || byte == 0xcd);
    if may_combine && !is_nfc(text) { text.nfc().collect::<String>().into() } else { text.into() }
}

pub fn compare(left: &str, right: &str) -> Ordering {
    if left == right {
        return Ordering::Equal;
    }
    let (left, right) = (prepared(left), prepared(right));
    let (mut left, mut right, mut by_accents) = (weights(&left), weights(&right), Ordering::Equal);
    loop {
        match (left.next(), right.next()) {
            (Some(a), Some(b)) if a.0 == b.0 => by_accents = by_accents.then(a.1.cmp(&b.1)),
            (None, None) => return by_accents,
            (a, b) => return a.cmp(&b),
        }
    }
}

/// Strings that compare equal hash alike.
pub fn hash(text: &str, hasher: &mut impl Hasher) {
    weights(&prepared(text)).for_each(|(first, _)| hasher.write_u32(first));
}

/// A string that compares as in 1C.
#[derive(Clone, Debug)]
pub struct Collated(pub String);

impl Ord for Collated {
    fn cmp(&self, other: &Self) -> Ordering {
        compare(&self.0, &other.0)
    }
}

impl PartialOrd for Collated {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Collated {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Collated {}
