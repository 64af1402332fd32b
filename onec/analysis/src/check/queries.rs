//! Checks the query texts in a module, and the fields that are read from their results.

use onegate_base::ExactName;
use onegate_bsl::{Span, StringValue};
use onegate_metadata::Object;
use onegate_query::{ErrorKind, Position, check};

use super::{Checker, Code, Severity};
use crate::infer::{Call, Value};
use crate::key::is_any;
use crate::spelled;
use crate::workspace::ObjectName;

impl<'a> Checker<'_, 'a> {
    pub(super) fn query(&mut self, literal: Span) {
        if !spelled::is_query(self.text, literal) {
            return self.other_literals.push(literal);
        }
        if !self.workspace.knows_all_objects() {
            return;
        }
        let query = StringValue::read(self.text, literal);
        let predefined = |object: &Object| self.workspace.predefined(ObjectName::of(object));
        let checked = check(&query.text, self.workspace.schema(), &predefined);
        for error in checked.errors {
            let at = error.position.map_or(literal, |position| word_at(&query, position));
            match error.kind {
                ErrorKind::UnknownName if self.may_lie_in_another_part(literal, at) => {}
                ErrorKind::UnknownName if self.may_come_from_inner_clause(literal, at) => {}
                ErrorKind::UnknownName | ErrorKind::Misspelled => {
                    _ = self.report(Code::UnknownInQuery, at, error.message, error.nearest).unless_dynamic()
                }
                ErrorKind::Ungrouped if self.may_gain_keys(literal) => {}
                ErrorKind::Ungrouped => {
                    _ = self.report(Code::UngroupedField, at, error.message, vec![]).unless_dynamic()
                }
                ErrorKind::Syntax => _ = self.broken_queries.insert(literal, (at, error.message)),
                _ => {}
            }
        }
        self.columns.extend(checked.columns.map(|columns| (literal, columns)));
    }

    fn is_continued(&self, literal: Span) -> bool {
        self.text[literal.end as usize..].trim_start().starts_with('+')
    }

    /// Code adds keys to a text by joining it to another, or by replacing a comment in it. A composition adds its own.
    fn may_gain_keys(&self, literal: Span) -> bool {
        let text = literal.of(self.text);
        self.is_continued(literal) || text.contains('{') || text.contains("//")
    }

    /// Whether the module has a piece of a query that groups, which it may add to any of its texts.
    pub(super) fn builds_groupings(&self) -> bool {
        let mut pieces = self.other_literals.iter().chain(self.broken_queries.keys());
        pieces.any(|piece| spelled::words(piece.of(self.text)).any(|word| is_any(word, &["СГРУППИРОВАТЬ", "GROUP"])))
    }

    /// In a part of a query, an alias may be declared in another part, and the last name may be only the start of one.
    fn may_lie_in_another_part(&self, literal: Span, name: Span) -> bool {
        let is_glued = self.is_continued(literal);
        let starts_path = !self.text[..name.start as usize].ends_with('.');
        let has_source = || spelled::words(literal.of(self.text)).any(|word| is_any(word, &["ИЗ", "FROM"]));
        (is_glued && name.end + 1 == literal.end) || (starts_path && (is_glued || !has_source()))
    }

    /// Nested tables and joins in braces bring names that the binder does not carry out of them.
    /// A misspelling is unlikely to be written twice.
    fn may_come_from_inner_clause(&self, literal: Span, name: Span) -> bool {
        let (query, word) = (literal.of(self.text), name.of(self.text));
        !self.text[..name.start as usize].ends_with('.')
            && (query.contains(".(") || query.contains('{'))
            && spelled::words(query).filter(|other| ExactName::same(other, word)).nth(1).is_some()
    }

    /// A text that does not parse is a fault only if it is run as it stands.
    pub(super) fn executed_query(&mut self, receiver: &Value<'a>, call: &Call<'_, 'a>) {
        if let Value::Query(Some(literal)) = receiver
            && is_any(call.name.of(self.text), &["Выполнить", "Execute", "ВыполнитьПакет", "ExecuteBatch"])
            && let Some((at, message)) = self.broken_queries.remove(literal)
        {
            self.report(Code::QuerySyntax, at, format!("in the query: {message}"), vec![]).severity(Severity::Warning);
        }
    }

    pub(super) fn column(&mut self, query: Span, at: Span) {
        let name = at.of(self.text);
        let Some(columns) = self.columns.get(&query) else { return };
        if !columns.iter().any(|column| ExactName::same(column, name) || spelled::same_standard(column, name)) {
            let nearest = self.nearest(name, columns);
            self.report(Code::UnknownColumn, at, format!("the query selects no field `{name}`"), nearest);
        }
    }
}

/// The place in the module of the word at a position in the query.
fn word_at(query: &StringValue, Position { line, column }: Position) -> Span {
    let line_start: usize = query.text.split_inclusive('\n').take(line.saturating_sub(1) as usize).map(str::len).sum();
    let before = query.text[line_start..].chars().take(column.saturating_sub(1) as usize);
    let offset = line_start + before.map(char::len_utf8).sum::<usize>();
    let length = spelled::words(&query.text[offset..]).next().map_or(0, str::len);
    let start = query.source_offset(offset);
    Span { start, end: start + length as u32 }
}
