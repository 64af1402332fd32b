//! Gives JSON parameters their SQL Server types.

use std::str::FromStr;

use bigdecimal::{BigDecimal, ToPrimitive};
use serde_json::{Number, Value};
use tiberius::ColumnData;
use tiberius::numeric::Numeric;

use crate::{Error, Result};

/// The server's 2,100, less the statement and its declarations.
const MAX_PARAMETERS: usize = 2098;
const MAX_DIGITS: u8 = 38;
/// Of a number's JSON text. Parsing a longer one would take long, and it could not fit anyway.
const MAX_NUMBER_CHARACTERS: usize = 100;

pub(super) fn bind(params: &[Value]) -> Result<Vec<ColumnData<'_>>> {
    if params.len() > MAX_PARAMETERS {
        return Err(Error::unfit_parameters(format!("SQL Server takes at most {MAX_PARAMETERS} of them")));
    }
    let bind = |(value, place)| typed(value).map_err(|cause| Error::unfit_parameters(format!("@P{place} {cause}")));
    params.iter().zip(1..).map(bind).collect()
}

fn typed(value: &Value) -> Result<ColumnData<'_>, &'static str> {
    Ok(match value {
        Value::Null => ColumnData::String(None),
        Value::Bool(value) => ColumnData::Bit(Some(*value)),
        Value::Number(value) => number(value).ok_or("has more than 38 digits")?,
        Value::String(text) => match text.strip_prefix("0x") {
            Some(digits) => {
                let bytes = hex::decode(digits).map_err(|_| "starts with 0x, but is not whole bytes in hex")?;
                ColumnData::Binary(Some(bytes.into()))
            }
            None => ColumnData::String(Some(text.into())),
        },
        Value::Array(_) | Value::Object(_) => {
            return Err("is a list or an object, which SQL Server cannot bind; write IN (@P1, @P2, …)");
        }
    })
}

/// Typed as the same literal would be, and never through a float.
fn number(value: &Number) -> Option<ColumnData<'static>> {
    if let Some(whole) = value.as_i64() {
        return Some(i32::try_from(whole).map_or(ColumnData::I64(Some(whole)), |small| ColumnData::I32(Some(small))));
    }
    let exact = BigDecimal::from_str(Some(value.as_str()).filter(|text| text.len() <= MAX_NUMBER_CHARACTERS)?).ok()?;
    let scale = Some(exact.fractional_digit_count()).filter(|scale| scale.unsigned_abs() <= MAX_DIGITS.into())?.max(0);
    let units = exact.with_scale(scale).into_bigint_and_exponent().0.to_i128()?;
    let numeric = Numeric::new_with_scale(units, scale.try_into().ok()?);
    (numeric.precision() <= MAX_DIGITS).then_some(ColumnData::Numeric(Some(numeric)))
}
