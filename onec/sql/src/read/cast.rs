//! Casts, and the typing of strings and parameters by their neighbours.

use onegate_base::Result;
use sqlparser::ast;

use super::call::{apply, builtin};
use super::dates::{day_of, parse_moment};
use super::{Lowerer, SQLSTATE, invalid, unsupported};
use crate::embedded::functions::MAX_PLACES;
use crate::{Arithmetic, Datum, Expr, Op, Ty};

/// A quoted string or a parameter has no type of its own.
fn is_untyped(expr: &Expr) -> bool {
    expr.ty == Ty::Null || matches!(expr.op, Op::Bound(Datum::Text(_) | Datum::Number(_)))
}

fn is_alike(a: Ty, b: Ty) -> bool {
    a == b || (a.is_number() && b.is_number()) || (a.is_text() && b.is_text()) || (a.is_date() && b.is_date())
}

/// The expression as a value of `ty`'s kind, if it already is one or has no type yet.
pub(super) fn adapt(expr: Expr, ty: Ty) -> Result<Expr> {
    match expr.datum() {
        _ if ty == Ty::Null || is_alike(expr.ty, ty) => Ok(expr),
        _ if expr.ty == Ty::Null => Ok(retyped(&expr, ty)),
        Some(Datum::Text(_)) if is_untyped(&expr) => from_text(expr, ty),
        Some(Datum::Number(_)) if is_untyped(&expr) && ty.is_text() => to_text(expr),
        _ => Err(invalid(format!("a value of type {} stands where {} is needed", expr.ty.name(), ty.name()))
            .with_hint("Cast one of them.")
            .with(SQLSTATE, "42804")),
    }
}

pub(super) fn alike(exprs: Vec<Expr>) -> Result<Vec<Expr>> {
    let typed = exprs.iter().find(|expr| !is_untyped(expr)).or_else(|| exprs.iter().find(|expr| expr.ty != Ty::Null));
    let ty = typed.map_or(Ty::Null, |expr| expr.ty);
    exprs.into_iter().map(|expr| adapt(expr, ty)).collect()
}

pub(super) fn retyped(expr: &Expr, ty: Ty) -> Expr {
    Expr::with_nullability(expr.op.clone(), expr.args.clone(), ty, expr.nullable)
}

/// Like `retyped`, and the expression can still be found among grouping keys.
pub(super) fn wrapped(expr: Expr, ty: Ty) -> Expr {
    match expr.datum() {
        _ if expr.ty == ty => expr,
        Some(_) => retyped(&expr, ty),
        None => Expr::new(Op::Coerce, vec![expr], ty),
    }
}

fn from_text(text: Expr, ty: Ty) -> Result<Expr> {
    let name = match ty {
        Ty::Bool => "as_boolean",
        Ty::Integer | Ty::Number(_) => "as_number",
        Ty::Date
            if let Some(Datum::Text(text)) = text.datum()
                && let Some(moment) = parse_moment(text) =>
        {
            return Ok(Expr::literal(Datum::Date(moment)));
        }
        Ty::Date => "as_date",
        Ty::Day => return Ok(wrapped(day_of(from_text(text, Ty::Date)?)?, ty)),
        Ty::Uuid => return uuid(&text),
        Ty::Binary => "as_binary",
        Ty::Null | Ty::Text | Ty::FixedText => return Ok(text),
    };
    let converted = builtin(name, vec![text])?;
    Ok(match converted.datum() {
        Some(number @ Datum::Number(_)) => {
            retyped(&converted, if ty == Ty::Integer && number.ty().digits().scale == 0 { ty } else { number.ty() })
        }
        _ => converted,
    })
}

/// Its bytes are in the order in which they are written.
fn uuid(text: &Expr) -> Result<Expr> {
    let text = match &text.op {
        Op::Bound(Datum::Text(text)) | Op::Literal(Datum::Text(text)) => text,
        Op::Literal(Datum::Null) | Op::Parameter(_) => return Ok(retyped(text, Ty::Uuid)),
        _ => return Err(unsupported("a cast to uuid of a text that is not a constant")),
    };
    let bytes = hex::decode(text.trim().trim_matches(['{', '}']).replace('-', "")).ok().filter(|it| it.len() == 16);
    let bytes = bytes.ok_or_else(|| invalid(format!("'{text:.40}' is not a uuid")).with(SQLSTATE, "22P02"))?;
    Ok(retyped(&Expr::binary(bytes), Ty::Uuid))
}

pub(super) fn to_text(expr: Expr) -> Result<Expr> {
    match expr.ty {
        Ty::Null | Ty::Text | Ty::FixedText => adapt(expr, Ty::Text),
        Ty::Integer | Ty::Number(_) => {
            builtin("as_text", vec![expr.clone(), Expr::integer(expr.ty.digits().scale.into())])
        }
        Ty::Day => builtin("to_char", vec![expr, Expr::text("YYYY-MM-DD")]),
        Ty::Uuid => Ok(apply("as_text__uuid", vec![expr], Ty::Text)),
        _ => builtin("as_text", vec![expr]),
    }
}

/// Rounds to a constant number of places. A quotient is rounded once, from its exact value.
pub(super) fn rounded(number: Expr, places: i64, function: &'static str) -> Result<Expr> {
    let places = places.clamp(-MAX_PLACES, MAX_PLACES);
    let (scale, ty) = (places.max(0) as u16, |scale| Ty::number(u16::MAX, scale));
    Ok(match number.op {
        Op::Arithmetic(Arithmetic::Divide) if function == "round" && places >= 0 => Expr::new(
            Op::Coerce,
            vec![Expr::new(Op::Arithmetic(Arithmetic::Divide), number.args.clone(), ty(scale))],
            ty(scale),
        ),
        _ => apply(function, vec![number, Expr::integer(places)], ty(scale)),
    })
}

impl Lowerer<'_> {
    pub(super) fn cast(&self, expr: Expr, to: &ast::DataType) -> Result<Expr> {
        let (expr, has_all_types) = (self.keeping_key(expr), !self.tables.are_stored());
        let written = to.to_string().to_ascii_lowercase();
        let (name, qualifiers) = written.split_once('(').unwrap_or((&written, ""));
        let qualifiers: Vec<i64> = qualifiers.split([',', ')']).filter_map(|each| each.trim().parse().ok()).collect();
        let as_type = |expr: Expr, ty: Ty| if expr.ty.is_text() { from_text(expr, ty) } else { adapt(expr, ty) };
        let as_number = |expr: Expr| match expr.ty {
            Ty::Bool => {
                Ok(Expr::case([(expr.clone(), Expr::integer(1)), (expr.not(), Expr::integer(0))], Expr::null(Ty::Null)))
            }
            _ => as_type(expr, Ty::number(0, 0)),
        };
        let name = match name.trim().trim_start_matches("pg_catalog.") {
            // Exact numbers stand for floats, and the base's own time for that of every zone.
            "double precision" | "float" | "float4" | "float8" | "real" if has_all_types && qualifiers.is_empty() => {
                "numeric"
            }
            "timestamptz" | "timestamp with time zone" if has_all_types => "timestamp",
            name => name,
        };
        match (name, &qualifiers[..]) {
            ("numeric" | "decimal", []) => {
                as_number(expr).map(|number| wrapped(number.clone(), Ty::Number(number.ty.digits())))
            }
            ("numeric" | "decimal", [digits, scale @ ..]) => {
                let scale = scale.first().map_or(0, |scale| (*scale).clamp(0, MAX_PLACES));
                let args =
                    vec![rounded(as_number(expr)?, scale, "round")?, Expr::integer(*digits), Expr::integer(scale)];
                Ok(apply("fit", args, Ty::number(u16::MAX, scale as u16)))
            }
            ("int" | "integer" | "bigint" | "smallint" | "int2" | "int4" | "int8", []) => {
                match as_number(if expr.ty == Ty::Null { retyped(&expr, Ty::Integer) } else { expr })? {
                    number if number.ty == Ty::Integer => Ok(number),
                    number => Ok(wrapped(rounded(number, 0, "round")?, Ty::Integer)),
                }
            }
            ("text" | "varchar" | "character varying" | "mvarchar", []) => {
                to_text(expr).map(|text| wrapped(text, Ty::Text))
            }
            ("varchar" | "character varying" | "mvarchar", [length]) => {
                builtin("left", vec![to_text(expr)?, Expr::integer(*length)])
            }
            ("timestamp" | "timestamp without time zone", _) => as_type(expr, Ty::Date).map(|it| wrapped(it, Ty::Date)),
            ("date", []) => as_type(expr, self.day_type()).and_then(|date| self.day(date)),
            ("uuid", []) if has_all_types => as_type(expr, Ty::Uuid),
            ("boolean" | "bool", []) => as_type(expr, Ty::Bool),
            ("bytea", []) => as_type(expr, Ty::Binary),
            _ => Err(unsupported(format_args!("a cast to {written}"))),
        }
    }

    fn day_type(&self) -> Ty {
        if self.tables.are_stored() { Ty::Date } else { Ty::Day }
    }

    pub(super) fn day(&self, date: Expr) -> Result<Expr> {
        Ok(wrapped(day_of(date)?, self.day_type()))
    }
}
