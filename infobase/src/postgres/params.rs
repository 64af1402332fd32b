//! Writes JSON parameters as the text that the server parses into each placeholder's type.

use std::borrow::Cow;

use serde_json::Value;

use super::values::{Scalar, Shape};
use crate::{Error, Result};

/// Whether the text to send depends on the placeholder's type. Learning that costs a round trip.
pub(super) fn depends_on_type(value: &Value) -> bool {
    match value {
        Value::String(text) => text.starts_with("0x"),
        Value::Array(_) => true,
        _ => false,
    }
}

/// `None` is NULL. `shape` is the placeholder's, where it has been asked for.
pub(super) fn text(value: &Value, shape: Option<Shape>) -> Result<Option<Cow<'_, str>>> {
    Ok(Some(match (value, shape) {
        (Value::Null, _) => return Ok(None),
        (Value::String(text), Some(Shape::Scalar(Scalar::Binary))) if text.starts_with("0x") => {
            format!("\\x{}", &text[2..]).into()
        }
        (Value::String(text), _) => text.into(),
        (Value::Array(items), Some(Shape::Array(element))) => array(items, element)?.into(),
        (Value::Array(_), shape) if shape != Some(Shape::Scalar(Scalar::Json)) => {
            return Err(Error::unfit_parameters("a list needs an array placeholder, as in `= ANY($1)`"));
        }
        (other, _) => other.to_string().into(),
    }))
}

fn array(items: &[Value], element: Scalar) -> Result<String> {
    let write = |item: &Value| match item {
        Value::Array(inner) if element != Scalar::Json => array(inner, element),
        _ => Ok(text(item, Some(Shape::Scalar(element)))?.map_or("NULL".into(), |text| quoted(&text))),
    };
    Ok(format!("{{{}}}", items.iter().map(write).collect::<Result<Vec<_>>>()?.join(",")))
}

/// An array literal of strings.
pub(super) fn text_array(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    format!("{{{}}}", items.into_iter().map(|item| quoted(item.as_ref())).collect::<Vec<_>>().join(","))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
