//! Field values, decoded without allocation.

use std::fmt::{self, Write};

use chrono::{Datelike, NaiveDate, NaiveDateTime, Timelike};

use super::object::u32_at;
use super::{Field, FieldType};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Value<'a> {
    Null,
    Binary(&'a [u8]),
    Bool(bool),
    Number(Number),
    /// A fixed-length text keeps the spaces that pad it.
    Text(Utf16<'a>),
    Date(Date),
    TextBlob(BlobRef),
    BinaryBlob(BlobRef),
}

/// The exact value `mantissa / 10^scale`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Number {
    pub mantissa: i128,
    pub scale: u32,
}

/// UTF-16LE bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Utf16<'a>(pub &'a [u8]);

impl Utf16<'_> {
    /// Half of a surrogate pair becomes U+FFFD.
    pub fn chars(self) -> impl Iterator<Item = char> {
        let units = self.0.as_chunks().0.iter().copied().map(u16::from_le_bytes);
        char::decode_utf16(units).map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER))
    }
}

impl fmt::Display for Utf16<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.chars().try_for_each(|character| f.write_char(character))
    }
}

/// A date and time as the number `YYYYMMDDhhmmss`, with no year offset. Zero is the empty date.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date(pub u64);

impl Date {
    /// `None` before year 0.
    pub fn of(moment: NaiveDateTime) -> Option<Self> {
        let pairs = [moment.month(), moment.day(), moment.hour(), moment.minute(), moment.second()];
        Some(Self(pairs.into_iter().fold(moment.year().try_into().ok()?, |date, pair| date * 100 + u64::from(pair))))
    }

    /// `None` for the empty date and for digits that are no date.
    pub fn to_naive(self) -> Option<NaiveDateTime> {
        let pair = |position: u32| (self.0 / 100_u64.pow(position) % 100) as u32;
        let day = NaiveDate::from_ymd_opt((self.0 / 100_u64.pow(5)) as i32, pair(4), pair(3))?;
        day.and_hms_opt(pair(2), pair(1), pair(0))
    }
}

/// A long value, which [`super::TableReader::blob`] reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlobRef {
    pub first_block: u32,
    /// In bytes.
    pub length: u32,
}

/// Decodes a field's bytes, given without the NULL flag. `None` means that they are no value of its type.
#[inline]
pub(super) fn decode<'a>(field: &Field, bytes: &'a [u8]) -> Option<Value<'a>> {
    let counted = |unit: usize| bytes[2..].get(..unit * usize::from(u16::from_le_bytes([bytes[0], bytes[1]])));
    let blob = || BlobRef { first_block: u32_at(bytes, 0), length: u32_at(bytes, 4) };
    Some(match field.kind {
        FieldType::Binary | FieldType::RowVersion => Value::Binary(bytes),
        FieldType::VarBinary => Value::Binary(counted(1)?),
        FieldType::Bool => Value::Bool(bytes[0] != 0),
        FieldType::Number => Value::Number(Number { mantissa: mantissa(bytes, field.length)?, scale: field.precision }),
        FieldType::FixedText => Value::Text(Utf16(bytes)),
        FieldType::VarText => Value::Text(Utf16(counted(2)?)),
        FieldType::DateTime => Value::Date(Date(packed(bytes)?)),
        FieldType::TextBlob => Value::TextBlob(blob()),
        FieldType::BinaryBlob => Value::BinaryBlob(blob()),
    })
}

/// Up to nine bytes of two decimal digits each.
#[inline]
fn packed(bytes: &[u8]) -> Option<u64> {
    bytes.iter().try_fold(0, |number, byte| {
        let (high, low) = (byte >> 4, byte & 15);
        (high < 10 && low < 10).then(|| number * 100 + u64::from(high * 10 + low))
    })
}

/// A sign nibble (0 is minus), `digits` nibbles, and a pad nibble if `digits` is even.
#[inline]
fn mantissa(bytes: &[u8], digits: u32) -> Option<i128> {
    if digits == 0 {
        return Some(0);
    }
    let is_padded = digits.is_multiple_of(2);
    let mut number = u128::from(packed(&[bytes[0] & 15])?);
    for chunk in bytes[1..bytes.len() - usize::from(is_padded)].chunks(9) {
        number = number.checked_mul(100_u64.pow(chunk.len() as u32).into())?.checked_add(packed(chunk)?.into())?;
    }
    if is_padded {
        number = number.checked_mul(10)?.checked_add(packed(&[bytes[bytes.len() - 1] >> 4])?.into())?;
    }
    let number = i128::try_from(number).ok()?;
    Some(if bytes[0] >> 4 == 0 { -number } else { number })
}
