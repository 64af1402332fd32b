//! Mistakes that sqlparser steps over, often by dropping a token. The server would reject them, but a statement
//! that the two read differently is never approved.

use super::{starts_with, top_level};
use crate::lexer::{Kind, Lexeme};
use crate::lists::{mssql, postgres};
use crate::refusal::excerpt;
use crate::{Dialect, Refusal, RefusalKind};

/// `FETCH` takes a number or a parameter, so `ROWS` is never further away than this.
const FETCH_TOKENS: usize = 32;
const MSSQL_NAME_CHARS: usize = 128;
const TIME_UNITS: &[&str] = &["year", "month", "day", "hour", "minute", "second"];

pub(super) fn check(lexemes: &[Lexeme<'_>], dialect: Dialect) -> Result<(), Refusal> {
    for (at, token) in lexemes.iter().enumerate() {
        let position = Position { before: &lexemes[..at], token, after: &lexemes[at + 1..] };
        let Some(needed) = position.needs(dialect) else { continue };
        let near: Vec<&str> = lexemes[at.saturating_sub(2)..].iter().take(5).map(|lexeme| lexeme.text).collect();
        let (token, near) = (excerpt(token.text), excerpt(&near.join(" ")));
        let message = format!("the statement cannot be parsed: `{token}` in `{near}` needs {needed}");
        return Err(Refusal::new(RefusalKind::Syntax, message, "Correct the syntax there."));
    }
    Ok(())
}

/// A token among its neighbours. Each `…needs` method says what is missing there, if anything is.
struct Position<'s, 'a> {
    before: &'s [Lexeme<'a>],
    token: &'s Lexeme<'a>,
    after: &'s [Lexeme<'a>],
}

impl Position<'_, '_> {
    fn follows(&self, words: &[&str]) -> bool {
        self.before.last().is_some_and(|previous| previous.is_any(words))
    }

    fn precedes(&self, words: &[&str]) -> bool {
        self.after.first().is_some_and(|next| next.is_any(words))
    }

    fn needs(&self, dialect: Dialect) -> Option<&'static str> {
        let precedes_number = self.after.first().is_some_and(|next| next.kind == Kind::Number);
        match (self.token.kind, dialect) {
            (Kind::Symbol, _) => self.symbol_needs(),
            (Kind::Number, _) if precedes_number && !self.follows(&["top"]) => Some("an operator after it"),
            (Kind::Text, _) if self.precedes(&["("]) => Some("an operator after it"),
            (Kind::QuotedName, Dialect::Mssql) => {
                (self.token.text.encode_utf16().count() > MSSQL_NAME_CHARS + 2).then_some("at most 128 characters")
            }
            (Kind::Word, Dialect::Postgres) if self.follows(&[".", "as"]) => None,
            (Kind::Word, _) => {
                let word = self.token.text.to_ascii_lowercase();
                self.word_needs(&word, dialect).or_else(|| match dialect {
                    Dialect::Postgres => self.postgres_word_needs(&word),
                    Dialect::Mssql => self.mssql_word_needs(&word),
                })
            }
            _ => None,
        }
    }

    fn symbol_needs(&self) -> Option<&'static str> {
        const TAKE_STAR: &[&str] = &["count", "count_big", "checksum", "binary_checksum"];
        let is_type =
            |name: &Lexeme<'_>| mssql::TYPES.has_any_case(name.text) || postgres::TYPES.has_any_case(name.text);
        let continues_name =
            |next: &Lexeme<'_>| next.is_name() || next.is("*") || (next.is(".") && !self.follows(&["."]));
        Some(match self.token.text {
            "," if self.after.is_empty() || self.precedes(&[",", ")"]) || self.follows(&["("]) => {
                "a value on each side"
            }
            "(" if starts_with(self.after, &["*", ")"]) && !self.follows(TAKE_STAR) => "a value",
            "(" if self.precedes(&[")"]) && self.before.last().is_some_and(is_type) => "a size",
            // OPERATOR(pg_catalog.~)
            "." if self.follows(&["pg_catalog"]) && self.after.get(1).is_some_and(|close| close.is(")")) => {
                return None;
            }
            "." if !self.after.first().is_some_and(continues_name) => "a name after it",
            _ => return None,
        })
    }

    fn word_needs(&self, word: &str, dialect: Dialect) -> Option<&'static str> {
        let is_negation = || self.follows(&["select", "where", "and", "or", "(", ","]);
        let follows_is = || self.follows(&["is"]) && !matches!(self.before, [.., dot, _] if dot.is("."));
        Some(match word {
            "fetch" if !is_fetch(self.after, dialect) => "FETCH NEXT n ROWS ONLY",
            "not" if self.precedes(&["null"]) && !is_negation() && !follows_is() => "IS NOT NULL",
            "within" if self.follows(&[")"]) && !self.precedes(&["group"]) => "WITHIN GROUP",
            _ => return None,
        })
    }

    fn mssql_word_needs(&self, word: &str) -> Option<&'static str> {
        let takes_text = self.after.get(1).is_some_and(|name| name.kind == Kind::Text);
        Some(match word {
            "next" if self.precedes(&["value"]) => "brackets if it is a name",
            "double" if self.follows(&["as"]) && self.precedes(&[")"]) => "PRECISION",
            "path" | "raw" | "root" if self.precedes(&["("]) && !takes_text => "a string",
            _ => return None,
        })
    }

    fn postgres_word_needs(&self, word: &str) -> Option<&'static str> {
        let joins_units = || self.follows(TIME_UNITS) && self.precedes(TIME_UNITS);
        let is_reserved = |unit: &Lexeme<'_>| postgres::RESERVED.has_any_case(unit.text);
        let is_unit = |unit: &Lexeme<'_>| unit.is_any(TIME_UNITS);
        let starts_value =
            |token: &Lexeme<'_>| token.is("select") || (token.kind == Kind::Symbol && !token.is_any(&[")", "]"]));
        Some(match word {
            "filter" if self.follows(&[")"]) && !starts_with(self.after, &["(", "where"]) => "FILTER (WHERE …)",
            "to" if !self.follows(&["similar"]) && !joins_units() => "a unit of time on each side",
            "between" if self.precedes(&["not"]) || self.follows(&[",", "(", "select"]) => "a value on each side",
            "symmetric" if self.precedes(&["and"]) => "a value after it",
            "in" if self.precedes(&["not"]) => "a value after it",
            "format" if self.precedes(&["json"]) => "AS after it",
            "extract" if self.precedes(&["("]) && self.after.get(1).is_some_and(is_reserved) => "a unit of time",
            "interval" if self.precedes(&["("]) && self.after.get(4).is_some_and(is_unit) => "a precision or a unit",
            "any" if !self.precedes(&["("]) => "parentheses",
            "nulls" if self.precedes(&["first", "last"]) && self.before.last().is_some_and(starts_value) => {
                "a sort key"
            }
            "table" if !is_whole_table(self.after) => "only a table's name after it",
            _ => return None,
        })
    }
}

fn is_fetch(after: &[Lexeme<'_>], dialect: Dialect) -> bool {
    let rows = top_level(&after[..after.len().min(FETCH_TOKENS)]).find(|(_, word)| word.is_any(&["row", "rows"]));
    let ends =
        |rest| starts_with(rest, &["only"]) || (dialect == Dialect::Postgres && starts_with(rest, &["with", "ties"]));
    after.first().is_some_and(|word| word.is_any(&["first", "next"]))
        && rows.is_some_and(|(at, _)| ends(&after[at + 1..]))
}

fn is_whole_table(after: &[Lexeme<'_>]) -> bool {
    let mut rest = &after[usize::from(starts_with(after, &["only"]))..];
    while let [name, dot, tail @ ..] = rest
        && name.is_name()
        && dot.is(".")
    {
        rest = tail;
    }
    let ends = |next: &Lexeme<'_>| {
        next.is_any(&[")", "union", "intersect", "except", "order", "limit", "offset", "fetch", "for"])
    };
    matches!(rest, [name, tail @ ..] if name.is_name() && tail.first().is_none_or(ends))
}
