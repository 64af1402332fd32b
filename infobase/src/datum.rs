//! The rows of a statement that was compiled from a 1C query, as its compiler takes them back.

use onegate_sql::Datum;

use crate::Cell;

/// `None` for a value that no 1C field has.
pub fn datum(cell: &Cell) -> Option<Datum> {
    Some(match cell {
        Cell::Null => Datum::Null,
        Cell::Bool(flag) => Datum::Bool(*flag),
        Cell::Integer(number) => Datum::Number((*number).into()),
        Cell::Number(digits) => Datum::Number(digits.parse().ok()?),
        Cell::Text(text) => Datum::Text(text.to_string()),
        Cell::Binary(bytes) => Datum::Binary(bytes.to_vec()),
        Cell::DateTime(date) => Datum::Date(*date),
        Cell::Json(_) | Cell::Array(_) | Cell::Value(_) => return None,
    })
}
