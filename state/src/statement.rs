//! Statements and rows, the same on both engines.

use onegate_base::Result;

use crate::damaged;

pub(crate) enum Value {
    Integer(i64),
    Text(String),
    /// Only a column of bytes may be NULL.
    Bytes(Option<Vec<u8>>),
}

/// SQL with its parameters: `Statement::new("… WHERE id = $1").text(id)`.
pub struct Statement {
    pub(crate) sql: String,
    pub(crate) params: Vec<Value>,
    pub(crate) is_long: bool,
}

impl Statement {
    pub fn new(sql: impl Into<String>) -> Self {
        Self { sql: sql.into(), params: Vec::new(), is_long: false }
    }

    /// PostgreSQL's text cannot hold NUL, so it becomes U+FFFD on both engines. JSON keeps it, escaped.
    pub fn text(self, text: impl ToString) -> Self {
        let text = text.to_string();
        self.bind(Value::Text(if text.contains('\0') { text.replace('\0', "\u{fffd}") } else { text }))
    }

    pub fn int(self, number: i64) -> Self {
        self.bind(Value::Integer(number))
    }

    /// `None` is NULL.
    pub fn bytes(self, bytes: impl Into<Option<Vec<u8>>>) -> Self {
        self.bind(Value::Bytes(bytes.into()))
    }

    /// A query that may scan a large table. It gets more time, and does not hold up the others.
    pub fn long(self) -> Self {
        Self { is_long: true, ..self }
    }

    fn bind(mut self, value: Value) -> Self {
        self.params.push(value);
        self
    }
}

/// A row of a result. Each call takes the next column.
pub struct Row(pub(crate) std::vec::IntoIter<Value>);

impl Row {
    pub fn text(&mut self) -> Result<String> {
        if let Some(Value::Text(text)) = self.0.next() { Ok(text) } else { Err(damaged("expected text")) }
    }

    pub fn int(&mut self) -> Result<i64> {
        match self.0.next() {
            Some(Value::Integer(number)) => Ok(number),
            _ => Err(damaged("expected a number")),
        }
    }

    /// `None` is NULL.
    pub fn bytes(&mut self) -> Result<Option<Vec<u8>>> {
        match self.0.next() {
            Some(Value::Bytes(bytes)) => Ok(bytes),
            _ => Err(damaged("expected bytes")),
        }
    }

    pub fn parsed<T: std::str::FromStr<Err: ToString>>(&mut self) -> Result<T> {
        self.text()?.parse().map_err(damaged)
    }

    pub fn json<T: serde::de::DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_str(&self.text()?).map_err(damaged)
    }

    pub fn time(&mut self) -> Result<chrono::DateTime<chrono::Utc>> {
        chrono::DateTime::from_timestamp(self.int()?, 0).ok_or_else(|| damaged("expected a time"))
    }
}
