//! Checks a report's query. A composition runs it alone, so nothing in it may come from elsewhere.

use std::collections::BTreeSet;

use onegate_analysis::Sources;
use onegate_base::{LooseName, Problem, Result};
use onegate_metadata::{Configuration, Object};
use onegate_query::syntax::ast::{Expr, ExprKind, Item, Query, Set, Source, Statement, Table};
use onegate_query::{Checked, check_names, syntax};
use onegate_snapshots::indexes::View;
use onegate_snapshots::{Snapshot, State};

use crate::{Draft, error};

pub(super) struct CheckedQuery {
    pub text: String,
    pub statements: Vec<Statement>,
    pub fields: Vec<String>,
    /// Without their `&`, as they are first spelled.
    pub parameters: Vec<String>,
}

pub(super) fn names(snapshot: &Snapshot, state: State, text: &str) -> Result<Checked> {
    let layers = snapshot.sets().iter().filter_map(|set| set.layers(state).next());
    let configurations: Vec<&Configuration> = layers.map(|layer| &*layer.configuration).collect();
    let view = View::new(snapshot, state);
    let predefined =
        |object: &Object| view.predefined(&configurations.iter().find_map(|it| it.address_of(object.uuid))?);
    let checked = check_names(text, &configurations, &predefined);
    Ok(view.gaps().map(|_| checked)?)
}

pub(super) fn check(draft: &mut Draft, text: &str) -> Result<CheckedQuery> {
    let checked = names(draft.snapshot, State::Working, text)?;
    if !checked.errors.is_empty() {
        return Err(error::wrong_query(checked.errors));
    }
    let statements = syntax::parse(text).map_err(|error| error::wrong_query(vec![error]))?;
    require_whole(&statements)?;
    let fields = checked.columns.ok_or_else(|| {
        Problem::invalid("the gateway cannot tell which fields the query gives", "List them in place of `*`.")
    })?;
    if let Some(error) = names(draft.snapshot, State::Active, text)?.errors.first() {
        draft.warnings.push(format!("The query needs changes that are saved and not applied yet: {error}"));
    }
    let (text, parameters) = scan(text);
    Ok(CheckedQuery { text, statements, fields, parameters })
}

fn require_whole(statements: &[Statement]) -> Result<()> {
    let mut temporary = BTreeSet::new();
    for statement in statements {
        let Statement::Query(query) = statement else { continue };
        if query.totals.is_some() {
            return Err(Problem::invalid("a composition takes no ИТОГИ in its query", "Use `groupings` and `totals`."));
        }
        let mut tables = Vec::new();
        tables_of_query(query, &mut tables);
        if let Some(table) = tables.iter().find(|table| !temporary.contains(&LooseName::new(table))) {
            return Err(error::unknown(
                "the query reads, but does not make, the table",
                table,
                temporary.iter().map(LooseName::as_str),
            ));
        }
        temporary.extend(query.first.into.iter().map(|into| LooseName::new(&into.name.text)));
    }
    match statements.last() {
        Some(Statement::Query(last)) if last.first.into.is_none() => Ok(()),
        _ => Err(Problem::invalid(
            "the last query of the batch gives no rows",
            "End it with a ВЫБРАТЬ that has no ПОМЕСТИТЬ.",
        )),
    }
}

/// Collects the temporary and parameter tables that a query reads.
fn tables_of_query(query: &Query, found: &mut Vec<String>) {
    for select in [&query.first].into_iter().chain(query.unions.iter().map(|union| &union.select)) {
        select.from.iter().for_each(|source| tables_of_source(source, found));
        let items =
            select.items.iter().filter_map(|item| if let Item::Expr { expr, .. } = item { Some(expr) } else { None });
        items.chain(&select.filter).chain(&select.having).for_each(|expr| tables_of_condition(expr, found));
    }
}

fn tables_of_source(source: &Source, found: &mut Vec<String>) {
    match &source.table {
        Table::Named { path, .. }
            if path.len() == 1 && !["константы", "constants"].contains(&LooseName::new(&path[0].text).as_str()) =>
        {
            found.push(path[0].text.clone());
        }
        Table::Named { arguments, .. } => arguments.iter().flatten().for_each(|expr| tables_of_condition(expr, found)),
        Table::Parameter(name) => found.push(format!("&{}", name.text)),
        Table::Query(query) => tables_of_query(query, found),
        Table::Group(inner) => tables_of_source(inner, found),
    }
    for join in &source.joins {
        tables_of_source(&join.source, found);
        tables_of_condition(&join.on, found);
    }
}

fn tables_of_condition(expr: &Expr, found: &mut Vec<String>) {
    match &expr.kind {
        ExprKind::In { set: Set::Query(query), .. } => tables_of_query(query, found),
        ExprKind::Not(inner) => tables_of_condition(inner, found),
        ExprKind::And(parts) | ExprKind::Or(parts) | ExprKind::Call { arguments: parts, .. } => {
            parts.iter().for_each(|part| tables_of_condition(part, found));
        }
        ExprKind::Case { branches, otherwise, .. } => {
            let parts = branches.iter().flat_map(|(when, then)| [when, then]).chain(otherwise.as_deref());
            parts.for_each(|part| tables_of_condition(part, found));
        }
        _ => {}
    }
}

/// The text without the bars of a copy out of a module, and its parameters. The parser skips `{…}`, which has them too.
fn scan(text: &str) -> (String, Vec<String>) {
    let text = onegate_snapshots::with_lf(text.trim_start_matches('\u{feff}'));
    let (mut lines, mut parameters, mut seen, mut in_string) = (Vec::new(), Vec::new(), BTreeSet::new(), false);
    for line in text.split('\n') {
        let line = line.trim_start().strip_prefix('|').filter(|_| !in_string).unwrap_or(line);
        for (at, letter) in line.char_indices() {
            match letter {
                '"' => in_string = !in_string,
                '/' if !in_string && line[at..].starts_with("//") => break,
                '&' if !in_string => {
                    let name = line[at + 1..].split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or("");
                    parameters.extend(seen.insert(LooseName::new(name)).then(|| name.to_owned()));
                }
                _ => {}
            }
        }
        lines.push(line);
    }
    (lines.join("\n").trim().to_owned(), parameters)
}
