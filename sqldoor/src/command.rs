//! Cuts a text into statements, and reads those that are about the session.

use onegate_base::{Problem, Result};
use onegate_data::is_1c_query;
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::tokenizer::{Location, Token, Tokenizer};

use crate::names;
use crate::refusal::State;

const WRITES: &[&str] = &[
    "alter", "analyze", "call", "cluster", "comment", "create", "delete", "do", "drop", "grant", "import", "insert",
    "lock", "merge", "notify", "refresh", "reindex", "revoke", "truncate", "update", "vacuum",
];
const UNSUPPORTED: &[&str] = &["copy", "execute", "explain", "listen", "load", "prepare"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    Empty,
    Query(String),
    Declare {
        name: String,
        is_held: bool,
        is_binary: bool,
        query: String,
    },
    /// With no `count`, all the rows that are left.
    Fetch {
        name: String,
        count: Option<u64>,
        only_moves: bool,
    },
    /// With no name, all of them.
    Close(Option<String>),
    Deallocate(Option<String>),
    Begin,
    Commit,
    Rollback,
    Savepoint(String),
    Release(String),
    RollbackTo(String),
    Set {
        name: String,
        value: Option<String>,
        is_local: bool,
    },
    Reset(Option<String>),
    Show(Option<String>),
    DiscardAll,
    /// It has nothing to do here, and is answered with this tag.
    Nothing(&'static str),
}

/// A statement that cannot be read is an error in its place, since those before it run.
pub fn split(text: &str) -> Result<Vec<Result<Command>>> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        let hint = "Make the client send UTF-8. For psql on Windows, run `chcp 65001` first.";
        return Err(State::CharacterNotInRepertoire.refuse("the statement is not valid UTF-8", hint));
    }
    // A 1C query has comments, strings and batches of its own, so it is not cut.
    if let Some(query) = [text, after_comments(text)].into_iter().find(|text| is_1c_query(text)) {
        return Ok(vec![Ok(Command::Query(query.to_owned()))]);
    }
    let tokens = Tokenizer::new(&PostgreSqlDialect {}, text).tokenize_with_location().map_err(syntax_error)?;
    let mut offsets = Offsets::new(text);
    let words: Vec<Word> = (tokens.into_iter().filter(|token| !matches!(token.token, Token::Whitespace(_))))
        .map(|token| Word { start: offsets.of(token.span.start), end: offsets.of(token.span.end), token: token.token })
        .collect();
    let statements = words.split(|word| word.token == Token::SemiColon).filter(|words| !words.is_empty());
    Ok(statements.map(|words| Reader { text, words }.command()).collect())
}

pub fn syntax_error(cause: impl ToString) -> Problem {
    State::SyntaxError.refuse(cause, "Correct the statement.")
}

/// Tools such as Metabase put a comment before whatever they send.
fn after_comments(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let end = match text.get(..2) {
            Some("--") => "\n",
            Some("/*") => "*/",
            _ => return text,
        };
        let Some((_, rest)) = text[2..].split_once(end) else { return text };
        text = rest;
    }
}

/// Turns the tokenizer's lines and columns, asked for in order, into bytes.
pub struct Offsets<'a> {
    text: &'a str,
    at: Location,
    offset: usize,
}

impl<'a> Offsets<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: Location::new(1, 1), offset: 0 }
    }

    pub fn of(&mut self, location: Location) -> usize {
        for letter in self.text[self.offset..].chars() {
            if self.at >= location {
                break;
            }
            let Location { line, column } = self.at;
            self.at = if letter == '\n' { Location::new(line + 1, 1) } else { Location::new(line, column + 1) };
            self.offset += letter.len_utf8();
        }
        self.offset
    }
}

struct Word {
    token: Token,
    start: usize,
    end: usize,
}

struct Reader<'a> {
    text: &'a str,
    words: &'a [Word],
}

impl Reader<'_> {
    fn command(mut self) -> Result<Command> {
        let whole = self.rest();
        let verb = self.keyword().unwrap_or_default();
        self.words = &self.words[1..];
        let command = match verb.as_str() {
            "begin" | "start" => self.transaction_modes().map(|()| Command::Begin)?,
            "commit" | "end" => self.ending(Command::Commit),
            "rollback" | "abort" => match self.ending(Command::Rollback) {
                _ if self.take("to") => Command::RollbackTo(self.savepoint()?),
                rollback => rollback,
            },
            "savepoint" => Command::Savepoint(self.name()?),
            "release" => Command::Release(self.savepoint()?),
            "set" => self.set()?,
            "reset" => Command::Reset(self.setting_or_all()?),
            "show" => Command::Show(self.setting_or_all()?),
            "declare" => return self.declare(),
            "fetch" | "move" => self.fetch(verb == "move")?,
            "close" => Command::Close(self.name_or_all()?),
            "deallocate" => {
                self.take("prepare");
                Command::Deallocate(self.name_or_all()?)
            }
            "discard" if self.take("all") => Command::DiscardAll,
            "discard" => return Ok(Command::Nothing("DISCARD")),
            "unlisten" => return Ok(Command::Nothing("UNLISTEN")),
            verb if WRITES.contains(&verb) => {
                let message = format!("cannot run {}: the gateway only reads", verb.to_uppercase());
                return Err(State::ReadOnlyTransaction.refuse(message, "Change the data in 1C itself."));
            }
            verb if UNSUPPORTED.contains(&verb) => {
                let message = format!("{} is not supported", verb.to_uppercase());
                return Err(State::FeatureNotSupported.refuse(message, "Send the SELECT itself."));
            }
            _ => return Ok(Command::Query(whole)),
        };
        if self.words.is_empty() { Ok(command) } else { Err(self.unexpected()) }
    }

    fn rest(&self) -> String {
        let ends = self.words.first().zip(self.words.last());
        ends.map(|(first, last)| self.text[first.start..last.end].to_owned()).unwrap_or_default()
    }

    fn unexpected(&self) -> Problem {
        syntax_error(match self.words.first() {
            Some(word) => format!("syntax error at or near \"{}\"", word.token),
            None => "syntax error at the end of the statement".to_owned(),
        })
    }

    fn keyword(&self) -> Option<String> {
        match &self.words.first()?.token {
            Token::Word(word) if word.quote_style.is_none() => Some(word.value.to_ascii_lowercase()),
            _ => None,
        }
    }

    /// Takes all of these keywords, or none.
    fn take(&mut self, phrase: &str) -> bool {
        let before = self.words;
        for keyword in phrase.split(' ') {
            if self.keyword().as_deref() != Some(keyword) {
                self.words = before;
                return false;
            }
            self.words = &self.words[1..];
        }
        true
    }

    fn take_any(&mut self, phrases: &[&'static str]) -> Option<&'static str> {
        phrases.iter().copied().find(|phrase| self.take(phrase))
    }

    fn take_token<T>(&mut self, read: impl FnOnce(&Token) -> Option<T>) -> Option<T> {
        let taken = read(&self.words.first()?.token)?;
        self.words = &self.words[1..];
        Some(taken)
    }

    fn take_sign(&mut self, sign: &Token) -> bool {
        self.take_token(|token| (token == sign).then_some(())).is_some()
    }

    fn name(&mut self) -> Result<String> {
        let name = self.take_token(|token| match token {
            Token::Word(word) if word.quote_style.is_some() => Some(word.value.clone()),
            Token::Word(word) => Some(word.value.to_ascii_lowercase()),
            _ => None,
        });
        name.ok_or_else(|| self.unexpected())
    }

    fn name_or_all(&mut self) -> Result<Option<String>> {
        if self.take("all") { Ok(None) } else { self.name().map(Some) }
    }

    fn savepoint(&mut self) -> Result<String> {
        self.take("savepoint");
        self.name()
    }

    fn ending(&mut self, command: Command) -> Command {
        self.take_any(&["work", "transaction"]);
        self.take("and no chain");
        command
    }

    fn transaction_modes(&mut self) -> Result<()> {
        const HARMLESS: &[&str] = &[
            "work",
            "transaction",
            "isolation level read committed",
            "isolation level read uncommitted",
            "read only",
            "read write",
            "not deferrable",
            "deferrable",
        ];
        while self.take_any(HARMLESS).is_some() || self.take_sign(&Token::Comma) {}
        match self.take_any(&["isolation level repeatable read", "isolation level serializable"]) {
            Some(level) => Err(State::FeatureNotSupported.refuse(
                format!("{} is not supported", level.to_uppercase()),
                "Each statement sees the base as it is then. Use READ COMMITTED.",
            )),
            None => Ok(()),
        }
    }

    fn setting(&mut self) -> Result<String> {
        const PHRASES: [(&str, &str); 5] = [
            ("time zone", "timezone"),
            ("transaction isolation level", "transaction_isolation"),
            ("session authorization", "session_authorization"),
            ("names", "client_encoding"),
            ("schema", "search_path"),
        ];
        if let Some((_, name)) = PHRASES.into_iter().find(|(phrase, _)| self.take(phrase)) {
            return Ok(name.to_owned());
        }
        let mut name = self.name()?;
        while self.take_sign(&Token::Period) {
            name += &format!(".{}", self.name()?);
        }
        Ok(name)
    }

    fn setting_or_all(&mut self) -> Result<Option<String>> {
        if self.take("all") { Ok(None) } else { self.setting().map(Some) }
    }

    fn set(&mut self) -> Result<Command> {
        if self.take_any(&["session characteristics as transaction", "transaction", "local transaction"]).is_some() {
            return self.transaction_modes().map(|()| Command::Nothing("SET"));
        }
        let is_local = self.take("local");
        let name = if self.take("session authorization") {
            "session_authorization".to_owned()
        } else {
            self.take("session");
            self.setting()?
        };
        if !self.take("to") {
            self.take_sign(&Token::Eq);
        }
        if self.take_any(&["default", "local"]).is_some() {
            return Ok(Command::Set { name, value: None, is_local });
        }
        let mut values = Vec::new();
        while values.is_empty() || self.take_sign(&Token::Comma) {
            let value = self.value()?;
            values.push(if name == "search_path" { names::quote(&value) } else { value });
        }
        Ok(Command::Set { name, value: Some(values.join(", ")), is_local })
    }

    fn value(&mut self) -> Result<String> {
        let sign = if self.take_sign(&Token::Minus) { "-" } else { "" };
        let literal = self.take_token(|token| match token {
            Token::Number(digits, _) => Some(format!("{sign}{digits}")),
            Token::SingleQuotedString(text) | Token::EscapedStringLiteral(text) => Some(text.clone()),
            _ => None,
        });
        literal.map_or_else(|| self.name(), Ok)
    }

    fn declare(mut self) -> Result<Command> {
        let (name, is_binary) = (self.name()?, self.take("binary"));
        // A cursor may be declared with SCROLL; only a step back is refused.
        while self.take_any(&["insensitive", "asensitive", "no scroll", "scroll"]).is_some() {}
        let forms = ["cursor with hold for", "cursor without hold for", "cursor for"];
        let form = self.take_any(&forms).ok_or_else(|| self.unexpected())?;
        Ok(Command::Declare { name, is_held: form == forms[0], is_binary, query: self.rest() })
    }

    fn fetch(&mut self, only_moves: bool) -> Result<Command> {
        let goes_back = self.take_any(&["prior", "first", "last", "absolute", "relative", "backward"]).is_some();
        self.take_any(&["next", "forward"]);
        let number =
            self.take_token(|token| if let Token::Number(digits, _) = token { digits.parse().ok() } else { None });
        if goes_back || number == Some(0) || self.take_sign(&Token::Minus) {
            let hint = "Use FETCH FORWARD with a positive count, or declare the cursor again.";
            return Err(State::FeatureNotSupported.refuse("a cursor only moves forward", hint));
        }
        let count = if self.take("all") { None } else { number.or(Some(1)) };
        self.take_any(&["from", "in"]);
        Ok(Command::Fetch { name: self.name()?, count, only_moves })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_text_is_cut_only_at_semicolons_between_statements() {
        let text =
            "/* ; */ SELECT 'ё;', $$;$$\r\n FROM \"а;б\" -- ;\n;; DECLARE c CURSOR WITH HOLD FOR\nSELECT E'\\';'";
        let commands: Vec<Command> = split(text).unwrap().into_iter().map(Result::unwrap).collect();
        let query = "SELECT E'\\';'".to_owned();
        let declare = Command::Declare { name: "c".into(), is_held: true, is_binary: false, query };
        assert_eq!(commands, [Command::Query("SELECT 'ё;', $$;$$\r\n FROM \"а;б\"".into()), declare]);
    }

    #[test]
    fn a_batch_of_1c_is_whole_after_the_comments_of_a_tool() {
        let batch = "ВЫБРАТЬ 1 КАК А ПОМЕСТИТЬ Т; ВЫБРАТЬ А ИЗ Т";
        let commands = split(&format!("-- Metabase\n/* 1 */ {batch}")).unwrap();
        assert_eq!(Vec::from_iter(commands.into_iter().map(Result::unwrap)), [Command::Query(batch.into())]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(20), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_words_are_read_or_refused(
            text in "((set|fetch|declare|show|begin|rollback|select|to|all|cursor for|local|[-;,.='\"ё1\n$]|/\\*|\\*/) ?){0,12}"
        ) {
            for command in split(&text).into_iter().flatten().flatten() {
                if let Command::Query(query) = command {
                    prop_assert!(text.contains(&query));
                }
            }
        }
    }
}
