//! Finds records through a table's own indexes. An index is only a hint: on any doubt the caller scans.

use std::ops::ControlFlow;

use super::object::{Object, Pages};
use super::tree::Tree;
use super::{Date, Field, FieldType, Number, Table, TableReader};

/// Precedes the value of a nullable field in a key.
const NOT_NULL: u8 = 1;
/// The dates of year 1 are stored with or without their day.
const SECOND_YEAR: Date = Date(2_01_01_00_00_00);
const LAST_DATE: Date = Date(99991231235959);
/// Each zero in a key doubles its spellings.
const MAX_SPELLINGS: usize = 8;

/// What is known of one field of the records that are looked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted<'a> {
    Binary(&'a [u8]),
    Number(Number),
    /// Both ends count. `None` is an open end.
    Dates(Option<Date>, Option<Date>),
}

/// Nothing is read before the first look-up.
pub struct Indexes {
    pages: Pages,
    table: Table,
    reader: TableReader,
    /// By position. The inner `None` is an index that cannot be used.
    trees: Vec<Option<Option<Tree>>>,
}

/// The keys that start with anything from the first to the second.
type Span = (Vec<u8>, Vec<u8>);

impl Indexes {
    pub(super) fn new(pages: &Pages, table: &Table, reader: TableReader) -> Self {
        let trees = table.indexes.iter().map(|_| None).collect();
        Self { pages: pages.clone(), table: table.clone(), reader, trees }
    }

    /// The sorted numbers of the records that may have the `wanted` values, which are asked for by a field's position.
    /// `None` if no index can tell, or if there are more than `limit`.
    pub fn find<'a>(&mut self, wanted: &dyn Fn(usize) -> Option<Wanted<'a>>, limit: usize) -> Option<Vec<u32>> {
        let sought = self.table.indexes.iter().map(|index| spans(&self.table, index, wanted)).enumerate();
        let sought = sought.filter_map(|(position, spans)| Some((position, spans?)));
        let (position, spans) = sought.rev().max_by_key(|(_, spans)| spans[0].0.len())?;
        if self.trees[position].is_none() {
            self.trees[position] = Some(self.open(position));
        }
        let (tree, mut records) = (self.trees[position].as_mut()?.as_mut()?, Vec::new());
        for (first, last) in spans {
            tree.walk(&first, |key, record| {
                if key[..last.len()] > *last || records.len() > limit {
                    return ControlFlow::Break(());
                }
                records.push(record);
                ControlFlow::Continue(())
            })?;
        }
        (records.len() <= limit).then(|| {
            records.sort_unstable();
            records.dedup();
            records
        })
    }

    /// An index is trusted if its keys have the length that its fields give, and its first key is that of its record.
    fn open(&self, position: usize) -> Option<Tree> {
        let fields =
            || self.table.indexes[position].iter().map(|(field, length)| (&self.table.fields[*field], *length));
        let mut tree = Tree::open(&Object::open(&self.pages, self.table.indexes_page).ok()?, position)?;
        let length: Option<usize> = fields().map(|(field, length)| key_length(field, length)).sum();
        (length? == tree.key_length).then_some(())?;
        let mut first = None;
        tree.walk(&[], |key, record| {
            first = Some((key.to_vec(), record));
            ControlFlow::Break(())
        })?;
        let ((key, record), mut buffer, mut expected) = (first?, Vec::new(), Vec::new());
        let record = self.reader.record(record.into(), &mut buffer).ok()??;
        for (field, _) in fields().take_while(|(field, _)| can_be_sought(field)) {
            // A negative number and NULL have other bytes in a key.
            let is_plain = |bytes: &&[u8]| field.kind != FieldType::Number || bytes[0] >> 4 != 0;
            let Some(bytes) = record.raw(field).filter(is_plain) else { break };
            expected.extend(field.nullable.then_some(NOT_NULL).iter().chain(bytes));
        }
        key.starts_with(&expected).then_some(tree)
    }
}

/// The key of a string follows the base's collation, and has no fixed length, so what comes after it cannot be sought.
fn can_be_sought(field: &Field) -> bool {
    matches!(field.kind, FieldType::Binary | FieldType::Number | FieldType::DateTime)
}

/// `length` is what the index's description gives the field.
fn key_length(field: &Field, length: u32) -> Option<usize> {
    match field.kind {
        FieldType::FixedText | FieldType::VarText => Some(3 * length as usize + 2 + usize::from(field.nullable)),
        FieldType::Binary | FieldType::Bool | FieldType::Number | FieldType::DateTime => Some(field.size),
        FieldType::VarBinary | FieldType::RowVersion | FieldType::TextBlob | FieldType::BinaryBlob => None,
    }
}

/// Where the wanted records lie in an index. `None` if nothing is known of its first fields but zeros, which a data
/// separator has in every record.
fn spans<'a>(table: &Table, index: &[(usize, u32)], wanted: &dyn Fn(usize) -> Option<Wanted<'a>>) -> Option<Vec<Span>> {
    let (mut spans, mut narrows) = (vec![Span::default()], false);
    for (position, _) in index {
        let field = &table.fields[*position];
        let Some(own) = wanted(*position).and_then(|wanted| spellings(field, wanted)) else { break };
        if spans.len() * own.len() > MAX_SPELLINGS {
            break;
        }
        let flag = &[NOT_NULL][..field.nullable.into()];
        let joined = |(a, b): &Span, (c, d): &Span| ([a, flag, c].concat(), [b, flag, d].concat());
        spans = spans.iter().flat_map(|span| own.iter().map(move |end| joined(span, end))).collect();
        narrows |= own.len() == 1;
        if own[0].0 != own[0].1 {
            break;
        }
    }
    narrows.then_some(spans)
}

/// The bytes that a field's part of the key can have.
fn spellings(field: &Field, wanted: Wanted) -> Option<Vec<Span>> {
    let exactly = |bytes: Vec<u8>| (bytes.clone(), bytes);
    Some(match (field.kind, wanted) {
        (FieldType::Binary, Wanted::Binary(bytes)) if bytes.len() == field.length as usize => {
            vec![exactly(bytes.into())]
        }
        (FieldType::Number, Wanted::Number(number)) => {
            let key = number_key(field, number)?;
            // Zero may have either sign.
            let other = (number.mantissa == 0).then(|| vec![0; key.len()]);
            [key].into_iter().chain(other).map(exactly).collect()
        }
        (FieldType::DateTime, Wanted::Dates(first, last)) => {
            let first = first.filter(|first| *first >= SECOND_YEAR).unwrap_or(Date(0));
            let key = |date: Date| nibbles(&format!("{:014}", date.min(LAST_DATE).0));
            vec![(key(first), key(last.unwrap_or(LAST_DATE)))]
        }
        _ => return None,
    })
}

/// A sign and the digits, of which a negative number has the complement. `None` if the field cannot hold it.
fn number_key(field: &Field, Number { mantissa, scale }: Number) -> Option<Vec<u8>> {
    let units = mantissa.checked_mul(10_i128.checked_pow(field.precision.checked_sub(scale)?)?)?;
    let bound = 10_i128.checked_pow(field.length).filter(|bound| units.unsigned_abs() < bound.unsigned_abs())?;
    let (sign, digits, width) = (u8::from(units >= 0), units.rem_euclid(bound), field.length as usize);
    (width > 0).then(|| nibbles(&format!("{sign}{digits:0width$}")))
}

/// Two decimal digits in each byte.
fn nibbles(digits: &str) -> Vec<u8> {
    digits.as_bytes().chunks(2).map(|pair| pair[0] << 4 | pair.get(1).map_or(0, |low| low & 15)).collect()
}
