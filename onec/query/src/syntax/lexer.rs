//! Splits a query text into tokens. Comments and the report composer's `{…}` blocks are dropped, but for the
//! optional joins that the rest of the query uses.

use foldhash::HashSet;
use onegate_base::ExactName;

use super::words::Keyword;
use crate::{Error, ErrorKind, Position, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// Any word can be a name, so a keyword is only a hint to the parser.
    Word(Option<Keyword>),
    Number,
    String,
    Parameter,
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub at: Position,
}

pub(super) fn syntax_error(message: impl Into<String>, at: Position) -> Error {
    Error::new(ErrorKind::Syntax, message).at(at)
}

/// The last token is always [`Kind::End`].
pub(crate) fn tokenize(text: &str) -> Result<Vec<Token<'_>>> {
    let mut lexer = Lexer { rest: text, at: Position { line: 1, column: 1 }, line_start: true };
    let (mut tokens, mut blocks, mut depth) = (Vec::new(), Vec::<Block>::new(), 0);
    loop {
        let token = lexer.token()?;
        match (token.kind, token.text, blocks.last_mut()) {
            (Kind::End, _, Some(block)) if depth > 0 => return Err(syntax_error("this { is never closed", block.at)),
            (Kind::End, ..) => {
                tokens.push(token);
                return Ok(with_used_joins(tokens, blocks));
            }
            (Kind::Symbol, "{", _) => {
                blocks.extend((depth == 0).then(|| Block { at: token.at, place: tokens.len(), tokens: Vec::new() }));
                depth += 1;
            }
            (Kind::Symbol, "}", _) if depth > 0 => depth -= 1,
            _ if depth == 0 => tokens.push(token),
            (.., Some(block)) if depth == 1 => block.tokens.push(token),
            _ => {}
        }
    }
}

/// A `{…}`, without the blocks that it holds.
struct Block<'a> {
    at: Position,
    /// How many tokens of the query come before it.
    place: usize,
    tokens: Vec<Token<'a>>,
}

/// The last join comes first, since its condition may use an earlier one.
fn with_used_joins<'a>(mut tokens: Vec<Token<'a>>, mut blocks: Vec<Block<'a>>) -> Vec<Token<'a>> {
    let is = |token: &Token, keyword| token.kind == Kind::Word(Some(keyword));
    blocks.retain(|block| block.tokens.iter().take(3).any(|token| is(token, Keyword::Join)));
    if blocks.is_empty() {
        return tokens;
    }
    let before_dots = |tokens: &[Token]| -> Vec<ExactName> {
        let starts_path = |three: &&[Token]| three[0].text != "." && three[2].text == ".";
        tokens.windows(3).filter(starts_path).map(|three| ExactName::new(three[1].text)).collect()
    };
    let (mut used, mut pieces) = (HashSet::from_iter(before_dots(&tokens)), Vec::new());
    let join_words = [Keyword::Inner, Keyword::Left, Keyword::Right, Keyword::Full, Keyword::Outer, Keyword::Join];
    for block in blocks.into_iter().rev() {
        // In `{ЛЕВОЕ СОЕДИНЕНИЕ} Т ПО …` the table is in the query's own text, which needs those words.
        let has_no_table =
            block.tokens.len() > 1 && block.tokens.iter().all(|token| join_words.iter().any(|word| is(token, *word)));
        // With no КАК, a table is known by the word before ПО.
        let is_used_alias = |pair: &[Token]| {
            (is(&pair[0], Keyword::As) && used.contains(&ExactName::new(pair[1].text)))
                || (is(&pair[1], Keyword::By) && used.contains(&ExactName::new(pair[0].text)))
        };
        if has_no_table || block.tokens.windows(2).any(is_used_alias) {
            used.extend(before_dots(&block.tokens));
            pieces.extend([tokens.split_off(block.place), block.tokens]);
        }
    }
    tokens.extend(pieces.into_iter().rev().flatten());
    tokens
}

struct Lexer<'a> {
    rest: &'a str,
    at: Position,
    line_start: bool,
}

pub(crate) fn is_word_char(c: char) -> bool {
    matches!(c, 'А'..='я' | '_' | '\u{300}'..='\u{36f}') || c.is_alphanumeric()
}

fn run(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

impl<'a> Lexer<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        for (offset, c) in taken.char_indices() {
            if c == '\n' || (c == '\r' && !self.rest[offset + 1..].starts_with('\n')) {
                self.at = Position { line: self.at.line + 1, column: 1 };
                self.line_start = true;
            } else {
                self.at.column += 1;
            }
        }
        self.rest = rest;
        taken
    }

    fn skip_blanks(&mut self) {
        loop {
            self.take(run(self.rest, |c| c.is_whitespace() || c == '\u{feff}'));
            if self.rest.starts_with("//") {
                self.take(run(self.rest, |c| c != '\n' && c != '\r'));
            } else if self.line_start && self.rest.starts_with('|') {
                // A text copied out of a module keeps the bars that continue its string literal.
                self.take(1);
            } else {
                return;
            }
        }
    }

    fn token(&mut self) -> Result<Token<'a>> {
        self.skip_blanks();
        let (at, rest) = (self.at, self.rest);
        let (kind, length) = match rest.chars().next() {
            None => (Kind::End, 0),
            Some('0'..='9') => (Kind::Number, number_length(rest)),
            Some('"') => (Kind::String, string_length(rest).ok_or_else(|| syntax_error("this string never ends", at))?),
            Some('&') => match run(&rest[1..], is_word_char) {
                0 => return Err(syntax_error("a parameter needs a name after &", at)),
                length => (Kind::Parameter, length + 1),
            },
            // Real texts name temporary tables `#Имя`.
            Some(c) if is_word_char(c) || (c == '#' && rest[1..].starts_with(is_word_char)) => {
                let length = c.len_utf8() + run(&rest[c.len_utf8()..], is_word_char);
                (Kind::Word(Keyword::parse(&rest[..length])), length)
            }
            Some(_) if ["<>", "<=", ">="].iter().any(|pair| rest.starts_with(pair)) => (Kind::Symbol, 2),
            Some(c) => (Kind::Symbol, c.len_utf8()),
        };
        let text = self.take(length);
        self.line_start = false;
        Ok(Token { kind, text, at })
    }
}

fn number_length(text: &str) -> usize {
    let whole = run(text, |c| c.is_ascii_digit());
    match text[whole..].strip_prefix('.') {
        Some(fraction) => whole + 1 + run(fraction, |c| c.is_ascii_digit()),
        None => whole,
    }
}

pub(crate) fn string_length(text: &str) -> Option<usize> {
    let mut end = 0;
    while text[end..].starts_with('"') {
        end += text[end + 1..].find('"')? + 2;
    }
    Some(end)
}
