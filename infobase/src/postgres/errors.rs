//! Turns the server's error messages into typed errors.

use postgres_protocol::message::backend::ErrorResponseBody;
use tokio_postgres::fallible_iterator::FallibleIterator;

use super::endpoint::Endpoint;
use super::session::MOVED;
use crate::{Error, SqlError};

const UNDEFINED_FUNCTION: &str = "42883";
const UNKNOWN_STATEMENT: &str = "26000";
const MCHAR_HINT: &str = "1C's string types do not mix with text: compare with a plain 'literal' or $1, \
                          or cast one side with ::mvarchar or ::text.";

/// Whether a pooler has run the statement in a session that the gateway did not set up.
pub(super) fn is_another_session(body: &ErrorResponseBody) -> bool {
    let error = fields(body);
    error.code == UNKNOWN_STATEMENT || error.message.contains(MOVED)
}

fn fields(body: &ErrorResponseBody) -> SqlError {
    let mut error = SqlError::default();
    let mut fields = body.fields();
    while let Ok(Some(field)) = fields.next() {
        let value = String::from_utf8_lossy(field.value_bytes()).into_owned();
        match field.type_() {
            b'C' => error.code = value,
            b'M' => error.message = value,
            b'H' => error.hint = Some(value),
            b'P' => error.position = value.parse().ok(),
            _ => {}
        }
    }
    error
}

pub(super) fn server_error(body: &ErrorResponseBody, endpoint: &Endpoint) -> Error {
    if is_another_session(body) {
        return endpoint.loses_sessions();
    }
    let error = fields(body);
    match error.code.as_str() {
        "55P03" => Error::Busy("another session holds a lock on a table that is needed".into()),
        "40001" | "40P01" => Error::Busy(error.message),
        "53400" => Error::fills_disk(error.message),
        "42501" => Error::Permission(error.message),
        // A protocol violation; with well-formed messages that is a wrong number of parameters.
        "08P01" => Error::unfit_parameters(error.message),
        "XX001" | "XX002" => Error::Corrupt(error.message),
        code if code.starts_with("57P") || code.starts_with("08") || code == "25P03" => {
            endpoint.unreachable(error.message)
        }
        UNDEFINED_FUNCTION if error.message.contains("mvarchar") || error.message.contains("mchar") => {
            Error::Sql(SqlError { hint: Some(MCHAR_HINT.into()), ..error })
        }
        _ => Error::Sql(error),
    }
}
