//! ПОДОБНО. Each database has its own pattern language, so a known pattern is translated.

use onegate_sql::functions::{LIKE, LIKE_SETS, PLAIN_PATTERN, TRIM_RIGHT, Template};
use onegate_sql::{Datum, Expr, Op, Ty};
use unicode_normalization::UnicodeNormalization;

use super::Lowerer;
use super::value::Part;
use crate::tree::{self, Tag};
use crate::{Engine, Error, Result};

enum Piece {
    Any,
    One,
    Plain(char),
    /// Whether it is negated, and its ranges.
    Set(bool, Vec<(char, char)>),
}

impl<'a> Lowerer<'a, '_> {
    pub(super) fn like(
        &mut self,
        value: &tree::Expr<'a>,
        pattern: &tree::Expr<'a>,
        escape: Option<&tree::Expr<'a>>,
    ) -> Result<Expr> {
        let tested = self.value(value)?;
        let (is_text, text) = if tested.types.is_sometimes(Tag::String) {
            (tested.holds(Tag::String), tested.part(Part::String))
        } else {
            (Expr::boolean(true), self.as_scalar(&tested, Tag::String)?)
        };
        let written = self.scalar(pattern, Tag::String)?;
        let escape = escape.map(|escape| self.escape_character(escape)).transpose()?;
        let (operator, pattern): (&'static Template, _) = match written.datum() {
            Some(Datum::Text(known)) => {
                let pieces = parse(known, escape).map_err(|error| error.at(pattern.at))?;
                let has_sets = pieces.iter().any(|piece| matches!(piece, Piece::Set(..)));
                if has_sets && self.environment.engine != Engine::MsSql {
                    (&LIKE_SETS, Expr::bound(Datum::Text(regular_expression(&pieces))))
                } else {
                    (&LIKE, Expr::bound(Datum::Text(like_pattern(&pieces))))
                }
            }
            _ if escape.is_some() => {
                return Err(Error::unsupported("СПЕЦСИМВОЛ with a pattern that is computed from fields"));
            }
            _ => (&LIKE, PLAIN_PATTERN.call([written], Ty::Text)),
        };
        let matches = match text.ty {
            // `mchar` has an operator of its own, which minds the padding. A cast would make that a part of the text.
            Ty::FixedText if self.environment.engine == Engine::Postgres && *operator == LIKE => {
                Expr::new(Op::Template(operator), vec![text, pattern], Ty::Bool)
            }
            Ty::FixedText => {
                let spellings = [TRIM_RIGHT.call([text.clone()], Ty::Text), text];
                Expr::or(spellings.map(|text| operator.call([text, pattern.clone()], Ty::Bool)))
            }
            _ => operator.call([text, pattern], Ty::Bool),
        };
        Ok(Expr::and([is_text, matches]))
    }

    fn escape_character(&mut self, expr: &tree::Expr<'a>) -> Result<char> {
        let escape = self.scalar(expr, Tag::String)?;
        let character = if let Some(Datum::Text(text)) = escape.datum() { text.parse().ok() } else { None };
        character.ok_or_else(|| Error::invalid("СПЕЦСИМВОЛ must be one character").at(expr.at))
    }
}

fn parse(pattern: &str, escape: Option<char>) -> Result<Vec<Piece>> {
    let malformed = |problem: &str| {
        Error::invalid(format!("the pattern {problem}"))
            .hint("To match [ itself, write [[] or escape it with СПЕЦСИМВОЛ.")
    };
    // A name pasted from macOS has `й` as two characters.
    let mut characters = pattern.nfc().peekable();
    let mut pieces = Vec::new();
    while let Some(character) = characters.next() {
        pieces.push(match character {
            _ if Some(character) == escape => {
                Piece::Plain(characters.next().ok_or_else(|| malformed("ends with its escape character"))?)
            }
            '%' => Piece::Any,
            '_' => Piece::One,
            '[' => {
                let negated = characters.next_if_eq(&'^').is_some();
                let mut members = Vec::new();
                loop {
                    match characters.next().ok_or_else(|| malformed("has a [ that is never closed"))? {
                        member if Some(member) == escape => {
                            members.extend(characters.next().map(|escaped| (escaped, true)))
                        }
                        ']' if members.is_empty() => return Err(malformed("has an empty []")),
                        ']' => break Piece::Set(negated, ranges(&members)),
                        member => members.push((member, false)),
                    }
                }
            }
            _ => Piece::Plain(character),
        });
    }
    Ok(pieces)
}

/// `members` are characters and whether each was escaped.
fn ranges(mut members: &[(char, bool)]) -> Vec<(char, char)> {
    let mut ranges = Vec::new();
    loop {
        members = match members {
            [(low, _), ('-', false), (high, _), rest @ ..] => {
                ranges.push((*low, *high));
                rest
            }
            [(only, _), rest @ ..] => {
                ranges.push((*only, *only));
                rest
            }
            [] => return ranges,
        };
    }
}

fn push_escaped(text: &mut String, character: char, special: &str) {
    if special.contains(character) {
        text.push('\\');
    }
    text.push(character);
}

fn push_set(text: &mut String, negated: bool, ranges: impl Iterator<Item = (char, char)>, special: &str) {
    text.push_str(if negated { "[^" } else { "[" });
    for (low, high) in ranges {
        push_escaped(text, low, special);
        if high > low {
            text.push('-');
            push_escaped(text, high, special);
        }
    }
    text.push(']');
}

/// With `\` as its escape. Only SQL Server is given one that has sets.
fn like_pattern(pieces: &[Piece]) -> String {
    let mut pattern = String::new();
    for piece in pieces {
        match piece {
            Piece::Any => pattern.push('%'),
            Piece::One => pattern.push('_'),
            Piece::Plain(character) => push_escaped(&mut pattern, *character, r"\%_["),
            Piece::Set(negated, ranges) => push_set(&mut pattern, *negated, ranges.iter().copied(), r"\]^-"),
        }
    }
    pattern
}

/// It is matched against the text in lower case. In a range, `ё` lies between `е` and `ж`, as in the alphabet.
fn regular_expression(pieces: &[Piece]) -> String {
    const SPECIAL: &str = r"\.+*?()|[]{}^$&-~";
    let lower = |character: char| character.to_lowercase().next().unwrap_or(character);
    let mut expression = String::from("^");
    for piece in pieces {
        match piece {
            Piece::Any => expression.push_str(".*"),
            Piece::One => expression.push('.'),
            Piece::Plain(character) => push_escaped(&mut expression, lower(*character), SPECIAL),
            Piece::Set(negated, ranges) => {
                let ranges = ranges.iter().map(|(low, high)| (lower(*low), lower(*high)));
                let has_yo = |range: (char, char)| matches!(range, (..='е', 'ж'..) | ('ё', 'ж'..='я'));
                let yo = ranges.clone().any(has_yo).then_some(('ё', 'ё'));
                let ranges = ranges.map(|range| match range {
                    ('ё', high @ 'ж'..='я') => ('ж', high),
                    (low @ 'а'..='е', 'ё') => (low, 'е'),
                    _ => range,
                });
                push_set(&mut expression, *negated, ranges.chain(yo), SPECIAL);
            }
        }
    }
    expression + "$"
}

#[cfg(test)]
mod tests {
    use super::{parse, regular_expression};

    #[test]
    fn a_range_can_start_or_end_at_yo() {
        let expression = parse("[Ё-Я][А-Ё][ё]", None).map(|pieces| regular_expression(&pieces));
        assert_eq!(expression.as_deref(), Ok("^[ж-яё][а-её][ё]$"));
    }
}
