//! The two ways to compare names: as the platform does, and as a person types.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// A name as the platform compares it: in lower case, with `ё` and `е` kept apart.
/// Use it for names in code and queries, and for whatever grants access.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ExactName(String);

/// A name as a person types it: composed, in lower case, with `ё` as `е`.
/// Use it for searches, suggestions and whatever takes access away.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LooseName(String);

impl ExactName {
    pub fn new(name: &str) -> Self {
        let mut key = String::with_capacity(name.len());
        key.extend(Self::letters(name));
        Self(key)
    }

    /// For a name that came from outside 1C, where `й` may be a letter and a mark.
    pub fn composed(name: &str) -> Self {
        Self(compose_and_lower(name, 'ё'))
    }

    /// The characters of the key, for hashing or comparing with no allocation.
    #[inline]
    pub fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().map(lower)
    }

    #[inline]
    pub fn same(left: &str, right: &str) -> bool {
        left.len() == right.len() && (left == right || Self::letters(left).eq(Self::letters(right)))
    }
}

impl LooseName {
    pub fn new(name: &str) -> Self {
        Self(compose_and_lower(name, 'е'))
    }

    pub fn same(left: &str, right: &str) -> bool {
        left == right || Self::new(left) == Self::new(right)
    }

    /// As [`Self::same`] for names that are known to be composed, with no allocation.
    #[inline]
    pub fn same_composed(left: &str, right: &str) -> bool {
        let letters = |name| ExactName::letters(name).map(|letter| if letter == 'ё' { 'е' } else { letter });
        left.len() == right.len() && letters(left).eq(letters(right))
    }
}

/// Both keys read as their text.
macro_rules! reads_as_text {
    ($($key:ident),*) => {$(
        impl $key {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl Deref for $key {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $key {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl From<$key> for String {
            fn from(key: $key) -> Self {
                key.0
            }
        }

        impl fmt::Display for $key {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(&self.0)
            }
        }
    )*};
}
reads_as_text!(ExactName, LooseName);

#[inline]
fn is_plain(letter: char) -> bool {
    letter.is_ascii() | ('А'..='я').contains(&letter)
}

/// Plain Russian and English letters skip the Unicode tables. No branch depends on their case, which cannot be predicted.
#[inline]
fn lower(letter: char) -> char {
    if !is_plain(letter) {
        return letter.to_lowercase().next().unwrap_or(letter);
    }
    let is_capital = letter.is_ascii_uppercase() | ('А'..='Я').contains(&letter);
    char::from_u32(u32::from(letter) + 0x20 * u32::from(is_capital)).unwrap_or(letter)
}

fn compose_and_lower(name: &str, yo: char) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    let (mut key, mut is_composed) = (String::with_capacity(name.len()), None);
    for letter in name.chars() {
        match letter {
            _ if is_plain(letter) => key.push(lower(letter)),
            'ё' | 'Ё' => key.push(yo),
            _ if *is_composed.get_or_insert_with(|| is_nfc(name)) => key.push(lower(letter)),
            _ => return compose_and_lower(&name.nfc().collect::<String>(), yo),
        }
    }
    key
}

/// The item that a person means by `wanted`. The platform tells `Счет` from `Счёт`, so the same spelling wins, then
/// the same [`ExactName`], then the same [`LooseName`].
pub fn find_named<'a, T: ?Sized + 'a>(
    items: impl IntoIterator<Item = &'a T>,
    wanted: &str,
    name_of: impl Fn(&'a T) -> &'a str,
) -> Option<&'a T> {
    let loose = LooseName::new(wanted);
    let mut best = None;
    for item in items {
        let name = name_of(item);
        if name == wanted {
            return Some(item);
        }
        if LooseName::new(name) == loose && (best.is_none() || ExactName::composed(name) == ExactName::composed(wanted))
        {
            best = Some(item);
        }
    }
    best
}
