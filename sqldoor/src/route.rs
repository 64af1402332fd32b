//! Decides who answers a query.

use std::ops::ControlFlow;

use onegate_base::Result;
use onegate_data::is_1c_query;
use sqlparser::ast::{ObjectName, Query, Spanned, TableFactor, Visit, Visitor};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer};

use crate::command::{Offsets, syntax_error};
use crate::refusal::State;
use crate::{catalogue, names};

/// A tree is dropped by recursion, and a chain of operators makes it as deep as the chain is long.
const MAX_CHAIN_TOKENS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Catalogue,
    /// It names no table, like `SELECT 1`.
    Nothing,
    Data,
}

pub fn subject(text: &str) -> Subject {
    let Ok(tokens) = tokens(text) else { return Subject::Data };
    let word = |at: usize| match tokens.get(at).map(|it| &it.token) {
        Some(Token::Word(word)) => word.value.to_ascii_lowercase(),
        _ => String::new(),
    };
    let is = |at: usize, token: Token| tokens.get(at).is_some_and(|it| it.token == token);
    let is_system = |at: usize| match word(at).as_str() {
        "information_schema" => is(at + 1, Token::Period),
        "pg_catalog" => word(at + 2).starts_with("pg_"),
        "regclass" | "regtype" | "to_regclass" | "to_regtype" | "current_schemas" | "set_config" => true,
        name => name.starts_with("pg_") && (is(at + 1, Token::LParen) || catalogue::has_relation(name)),
    };
    if is_1c_query(text) {
        Subject::Data
    } else if (0..tokens.len()).any(is_system) {
        Subject::Catalogue
    } else if (0..tokens.len()).any(|at| word(at) == "from") {
        Subject::Data
    } else {
        Subject::Nothing
    }
}

fn tokens(text: &str) -> Result<Vec<TokenWithSpan>> {
    let mut tokens = Tokenizer::new(&PostgreSqlDialect {}, text).tokenize_with_location().map_err(syntax_error)?;
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    Ok(tokens)
}

pub fn parse(text: &str) -> Result<Box<Query>> {
    let tokens = tokens(text)?;
    if longest_chain(&tokens) > MAX_CHAIN_TOKENS {
        let message = format!("an expression has more than {MAX_CHAIN_TOKENS} words and signs");
        return Err(State::LimitExceeded.refuse(message, "Use IN with a list in place of many ORs."));
    }
    let mut parser = Parser::new(&PostgreSqlDialect {}).with_tokens_with_locations(tokens);
    let query = parser.parse_query().map_err(syntax_error)?;
    parser.expect_token(&Token::EOF).map_err(syntax_error)?;
    Ok(query)
}

/// An upper bound on the depth of the tree. A comma ends a chain of operators, but not one of unions.
fn longest_chain(tokens: &[TokenWithSpan]) -> usize {
    #[derive(Default)]
    struct Level {
        run: usize,
        longest_run: usize,
        unions: usize,
        deepest_inside: usize,
    }
    let depth = |level: Level| level.longest_run + level.unions + level.deepest_inside;
    let (mut outer, mut level) = (Vec::new(), Level::default());
    for token in tokens {
        match &token.token {
            Token::LParen | Token::LBracket => outer.push(std::mem::take(&mut level)),
            Token::RParen | Token::RBracket => {
                let inside = depth(std::mem::replace(&mut level, outer.pop().unwrap_or_default()));
                level.deepest_inside = level.deepest_inside.max(inside);
            }
            Token::Comma => level.run = 0,
            Token::Word(word)
                if [Keyword::UNION, Keyword::EXCEPT, Keyword::INTERSECT, Keyword::MINUS].contains(&word.keyword) =>
            {
                level.unions += 1;
            }
            _ => {}
        }
        level.run += 1;
        level.longest_run = level.longest_run.max(level.run);
    }
    outer.into_iter().chain([level]).map(depth).sum()
}

/// Puts the schema of `search_path` before each bare name of a table, if the path has just one of the base's.
pub fn qualify(text: &str, search_path: &[String]) -> String {
    let own = Vec::from_iter(
        search_path.iter().filter(|name| !["", "public", "$user", "pg_catalog"].contains(&name.as_str())),
    );
    let [schema] = own[..] else { return text.to_owned() };
    let mut bare = BareNames::default();
    if let Ok(query) = parse(text)
        && !is_1c_query(text)
    {
        let _ = query.visit(&mut bare);
    }
    bare.tables.retain(|(_, name)| !bare.with.contains(name));
    bare.tables.sort();
    let (mut offsets, mut done, mut qualified) = (Offsets::new(text), 0, String::new());
    for (location, _) in bare.tables {
        let start = offsets.of(location);
        qualified += &format!("{} {}.", &text[done..start], names::quote(schema));
        done = start;
    }
    qualified + &text[done..]
}

#[derive(Default)]
struct BareNames {
    tables: Vec<(Location, String)>,
    with: Vec<String>,
}

impl Visitor for BareNames {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        self.with.extend(query.with.iter().flat_map(|with| &with.cte_tables).map(|it| names::of(&it.alias.name)));
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        if let TableFactor::Table { name: name @ ObjectName(parts), args: None, .. } = factor
            && let [part] = &parts[..]
        {
            self.tables.extend(part.as_ident().map(|ident| (name.span().start, names::of(ident))));
        }
        ControlFlow::Continue(())
    }
}
