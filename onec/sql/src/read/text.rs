//! From a statement's text to its syntax tree.

use onegate_base::{Code, Problem, Result};
use sqlparser::ast;
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::{MAX_DEPTH, SQLSTATE, invalid, unsupported};

pub(super) fn parse(sql: &str) -> Result<Box<ast::Query>> {
    let unreadable = |error| invalid(format!("the statement cannot be parsed: {error}")).with(SQLSTATE, "42601");
    let mut parser =
        Parser::new(&PostgreSqlDialect {}).with_recursion_limit(2 * MAX_DEPTH).try_with_sql(sql).map_err(unreadable)?;
    if let Token::Word(word) = &parser.peek_token_ref().token
        && is_write(word.keyword)
    {
        let message = format!("{} is not a read", word.value.to_uppercase());
        let hint = "The gateway never changes data. Send one SELECT.";
        return Err(Problem::new(Code::PolicyDenied, message, hint).with("rule", "statement").with(SQLSTATE, "25006"));
    }
    let query = parser.parse_query().map_err(unreadable)?;
    while parser.consume_token(&Token::SemiColon) {}
    if parser.peek_token_ref().token != Token::EOF {
        return Err(unsupported(parser.peek_token_ref()));
    }
    Ok(query)
}

fn is_write(first: Keyword) -> bool {
    use Keyword::*;
    matches!(first, INSERT | UPDATE | DELETE | MERGE | TRUNCATE | CREATE | ALTER | DROP | GRANT | REVOKE)
}

/// The first two parts of the name of each table in a FROM. It needs no tree, so it also serves a wrong statement.
pub fn schemas_after_from(sql: &str) -> Vec<[String; 2]> {
    let mut tokens = Tokenizer::new(&PostgreSqlDialect {}, sql).tokenize().unwrap_or_default();
    tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
    let (mut names, mut outer) = (Vec::new(), Vec::<bool>::new());
    let (mut is_in_from, mut starts_table) = (false, false);
    for (at, token) in tokens.iter().enumerate() {
        if starts_table && let [Token::Word(schema), Token::Period, Token::Word(name), ..] = &tokens[at..] {
            names.push([schema.value.clone(), name.value.clone()]);
        }
        let keyword = if let Token::Word(word) = token { word.keyword } else { Keyword::NoKeyword };
        match (token, keyword) {
            (Token::LParen, _) => outer.push(std::mem::take(&mut is_in_from)),
            (Token::RParen, _) => is_in_from = outer.pop().unwrap_or(false),
            (_, Keyword::FROM) => is_in_from = true,
            (_, Keyword::SELECT | Keyword::GROUP | Keyword::ORDER) => is_in_from = false,
            _ => {}
        }
        starts_table = match token {
            Token::LParen => starts_table,
            Token::Comma => is_in_from,
            _ => matches!(keyword, Keyword::FROM | Keyword::JOIN),
        };
    }
    names
}
