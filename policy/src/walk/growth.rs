//! Calls that make a value from a count. A few bytes of SQL could otherwise take gigabytes of the server's memory.
//!
//! Sizes are worked out from the text and the parameters. What comes from a table is taken as it is: its size is the
//! data's, and not the statement's doing.

use sqlparser::ast::{BinaryOperator, DataType, Expr, FunctionArg, FunctionArgExpr, UnaryOperator};

use super::call::bare_call;
use super::dates::Time;
use super::{Checked, Walker, deeper};
use crate::{Refusal, RefusalKind};

/// The most characters or elements that one call may make.
const MAX_MADE_LENGTH: usize = 100_000;
/// The most that an aggregate may gather from the statement's own series.
const MAX_GATHERED_LENGTH: usize = 10_000_000;
/// SQL Server cuts `SPACE`, and `REPLICATE` of a literal this short, at 8,000 bytes.
const CUT_BY_MSSQL: f64 = 4000.0;
/// A longer replacement is no escape of a character, and multiplies the text.
const SHORT_REPLACEMENT: f64 = 64.0;
/// Padding and rulers are shorter, and say nothing about the statement's other values.
const LONG_MADE: f64 = 1000.0;

/// These make a value from a count.
const MAKING: &[&str] = &["repeat", "replicate", "space", "lpad", "rpad", "format", "array_fill"];
/// These put one argument into another many times.
const MULTIPLYING: &[&str] = &["replace", "regexp_replace", "array_to_string"];
/// How far a chain of `||` is followed from each of its links.
const MAX_JOINED_PARTS: usize = 64;
const GATHERING: &[&str] =
    &["string_agg", "array_agg", "array", "json_agg", "jsonb_agg", "json_object_agg", "jsonb_object_agg"];

/// What the statement has made so far.
#[derive(Default)]
pub(super) struct Growth {
    longest_made: f64,
    /// The lengths of its series with known ends, multiplied as a join would.
    series_rows: Option<f64>,
    gathers: bool,
    /// How many unions under `WITH RECURSIVE` enclose the current node.
    pub recursion: usize,
}

/// The least and the most that a number can be.
#[derive(Clone, Copy)]
struct Range(f64, f64);

impl Range {
    const ANY: Self = Self(f64::NEG_INFINITY, f64::INFINITY);

    fn or(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    fn times(self, other: Self) -> Self {
        let product = |a: f64, b: f64| if a == 0.0 || b == 0.0 { Self(0.0, 0.0) } else { Self(a * b, a * b) };
        product(self.0, other.0).or(product(self.0, other.1)).or(product(self.1, other.0)).or(product(self.1, other.1))
    }

    fn magnitude(self) -> f64 {
        self.0.abs().max(self.1.abs())
    }
}

impl<'a> Walker<'a> {
    pub(super) fn check_growth(&mut self, function: &str, args: &'a [FunctionArg]) -> Checked {
        self.growth.gathers |= GATHERING.contains(&function);
        let is_watched = MAKING.contains(&function) || MULTIPLYING.contains(&function);
        if !(is_watched || matches!(function, "generate_series" | "concat" | "concat_ws" | "array_cat")) {
            return Ok(());
        }
        let value = |arg: &'a FunctionArg| match arg {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
            _ => None,
        };
        let values: Option<Vec<&Expr>> = args.iter().map(value).collect();
        match (function, values.as_deref()) {
            _ if self.is_allowed_by_operator(function) => Ok(()),
            ("generate_series", Some([from, to, step @ ..])) => {
                let step = step.first().map_or(1.0, |step| self.range(step).magnitude());
                let rows = (self.range(to).magnitude() + self.range(from).magnitude()) / step;
                if rows.is_finite() {
                    self.growth.series_rows = Some(self.growth.series_rows.unwrap_or(1.0) * rows.max(1.0));
                }
                Ok(())
            }
            (_, Some(values)) if is_watched => {
                let length = self.made_length(function, values).unwrap_or(0.0);
                self.note_made(function, length)
            }
            (_, Some(values)) => self.check_doubling(values),
            // Named arguments can stand in any order.
            (_, None) if MAKING.contains(&function) => self.note_made(function, f64::INFINITY),
            (_, None) => Ok(()),
        }
    }

    /// PostgreSQL pads a value of these types to the type's length.
    pub(super) fn check_padding(&mut self, type_name: &str, data_type: &DataType) -> Checked {
        if !matches!(type_name, "char" | "character" | "bpchar" | "mchar" | "bit") {
            return Ok(());
        }
        let written = data_type.to_string().to_ascii_lowercase();
        match written.split(['(', ')']).nth(1).and_then(|length| length.trim().parse().ok()) {
            Some(length) if !written.contains("varying") => self.note_made(&format!("a cast to {type_name}"), length),
            _ => Ok(()),
        }
    }

    /// A value that a recursive query joins to itself doubles at every step.
    pub(super) fn check_doubling(&self, parts: &[&Expr]) -> Checked {
        if self.growth.recursion == 0 {
            return Ok(());
        }
        let (mut pending, mut columns) = (parts.to_vec(), Vec::<&Expr>::new());
        for _ in 0..MAX_JOINED_PARTS {
            match pending.pop() {
                Some(Expr::BinaryOp { left, op: BinaryOperator::PGRegexMatch, right }) => {
                    pending.extend([&**left, &**right]);
                }
                Some(Expr::Nested(inner) | Expr::Cast { expr: inner, .. }) => pending.push(inner),
                Some(part) => columns.extend(is_column(part).then_some(part)),
                None => break,
            }
        }
        if columns.iter().enumerate().all(|(index, column)| !columns[..index].contains(column)) {
            return Ok(());
        }
        let message = "a recursive query joins a value to itself, which doubles it at every step";
        Err(Refusal::new(RefusalKind::Function, message, "Add only the new row's part at each step."))
    }

    pub(super) fn note_gathering(&mut self) {
        self.growth.gathers = true;
    }

    pub(super) fn check_gathered(&self) -> Checked {
        let Growth { longest_made, series_rows: Some(rows), gathers: true, .. } = self.growth else { return Ok(()) };
        if rows * longest_made.max(1.0) <= MAX_GATHERED_LENGTH as f64 {
            return Ok(());
        }
        let message = format!("an aggregate could gather more than {MAX_GATHERED_LENGTH} items of generate_series");
        Err(Refusal::new(RefusalKind::Function, message, "Shorten the series, or return it as rows."))
    }

    fn is_allowed_by_operator(&self, function: &str) -> bool {
        self.guard.rules.allow_functions.iter().any(|allowed| allowed == function)
    }

    fn note_made(&mut self, what: &str, length: f64) -> Checked {
        if length <= MAX_MADE_LENGTH as f64 {
            self.growth.longest_made = self.growth.longest_made.max(length);
            return Ok(());
        }
        let message = format!("{what} could make a value longer than {MAX_MADE_LENGTH} characters or elements");
        let hint = "Repeat a literal, and give the count or width as a small number or a parameter. \
                    Bound a computed one, as in least(n, 100) or CASE.";
        Err(Refusal::new(RefusalKind::Function, message, hint))
    }

    /// The longest value that this call can make, or `None` if it makes nothing from a count.
    fn made_length(&self, function: &str, args: &[&'a Expr]) -> Option<f64> {
        let count = |expr| self.range(expr).1.max(0.0);
        Some(match (function, args) {
            ("space", [times]) if count(times).is_infinite() => CUT_BY_MSSQL,
            ("space", [times]) => count(times),
            ("repeat" | "replicate", [text, times]) => match (self.text(text), count(times)) {
                (Some(text), f64::INFINITY) if self.on_mssql() && (text.len() as f64) < CUT_BY_MSSQL => CUT_BY_MSSQL,
                (_, 0.0) => 0.0,
                // A column may hold what another call has made.
                (_, times) => self.length(text).unwrap_or(MAX_MADE_LENGTH as f64 / 2.0).max(1.0) * times,
            },
            ("lpad" | "rpad", [_, width, ..]) => count(width),
            ("format", [pattern, ..]) if !self.on_mssql() => self.text(pattern).map_or(f64::INFINITY, widths),
            ("array_fill", [value, Expr::Array(lengths), ..]) => {
                let lengths = lengths.elem.iter().map(|length| count(length).max(1.0));
                lengths.product::<f64>() * self.length(value).unwrap_or(1.0).max(1.0)
            }
            ("array_fill", _) => f64::INFINITY,
            ("replace" | "regexp_replace", [text, _, replacement, ..]) if is_column(text) && text == replacement => {
                f64::INFINITY
            }
            ("replace" | "regexp_replace", [text, _, replacement, ..])
            | ("array_to_string", [text, replacement, ..]) => {
                // A column may hold what an earlier call of the statement has made.
                let of_column = if self.growth.longest_made > LONG_MADE { self.growth.longest_made } else { 1.0 };
                let length = |expr: &'a Expr| self.length(expr).unwrap_or(of_column);
                let factor = length(replacement);
                if factor <= SHORT_REPLACEMENT {
                    return None;
                }
                length(text) * factor
            }
            _ => return None,
        })
    }

    /// The longest that a text can be, if the statement alone decides it.
    fn length(&self, expr: &'a Expr) -> Option<f64> {
        deeper(|| match expr {
            Expr::Nested(inner) | Expr::Cast { expr: inner, .. } if !has_padding(expr) => self.length(inner),
            Expr::Function(function) => {
                let (name, args) = bare_call(function)?;
                match name.value.to_ascii_lowercase().as_str() {
                    "chr" | "char" | "nchar" => Some(1.0),
                    name => self.made_length(name, &args),
                }
            }
            _ => self.text(expr).map(|text| text.chars().count() as f64),
        })
    }

    /// A literal or a parameter that is a text.
    fn text(&self, expr: &'a Expr) -> Option<&'a str> {
        match self.constant(expr)? {
            Time::Text(text) => Some(text),
            _ => None,
        }
    }

    fn constant(&self, expr: &'a Expr) -> Option<Time<'a>> {
        if let Expr::Value(literal) = expr { self.literal(&literal.value).ok() } else { None }
    }

    fn range(&self, expr: &'a Expr) -> Range {
        let range = deeper(|| match expr {
            Expr::Nested(inner) => self.range(inner),
            Expr::Cast { expr, data_type, .. } if is_integer(data_type) => self.range(expr),
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => self.range(expr).times(Range(-1.0, -1.0)),
            Expr::BinaryOp { left, op, right } => {
                let (left, right) = (self.range(left), self.range(right));
                match op {
                    BinaryOperator::Plus => Range(left.0 + right.0, left.1 + right.1),
                    BinaryOperator::Minus => Range(left.0 - right.1, left.1 - right.0),
                    BinaryOperator::Multiply => left.times(right),
                    BinaryOperator::Modulo => Range(-right.magnitude(), right.magnitude()),
                    _ => Range::ANY,
                }
            }
            Expr::Case { conditions, else_result, .. } => {
                let results = conditions.iter().map(|branch| &branch.result).chain(else_result.as_deref());
                results.map(|result| self.range(result)).reduce(Range::or).unwrap_or(Range::ANY)
            }
            Expr::Function(function) => {
                bare_call(function).map_or(Range::ANY, |(name, args)| self.range_of_call(&name.value, &args))
            }
            _ => self.number(expr).map_or(Range::ANY, |number| Range(number, number)),
        });
        // Past this a float drops digits that the server would keep.
        if [range.0, range.1].iter().any(|end| end.is_finite() && end.abs() > 1e15) { Range::ANY } else { range }
    }

    fn range_of_call(&self, name: &str, args: &[&'a Expr]) -> Range {
        match name.to_ascii_lowercase().as_str() {
            "length" | "char_length" | "len" | "datalength" => Range(0.0, f64::INFINITY),
            // It skips an argument that is NULL, so only a constant bounds it.
            "least" => Range(Range::ANY.0, args.iter().filter_map(|arg| self.number(arg)).fold(Range::ANY.1, f64::min)),
            "greatest" | "coalesce" | "isnull" => {
                args.iter().map(|arg| self.range(arg)).reduce(Range::or).unwrap_or(Range::ANY)
            }
            _ => Range::ANY,
        }
    }

    fn number(&self, expr: &'a Expr) -> Option<f64> {
        match self.constant(expr)? {
            Time::Integer(number) => Some(number as f64),
            Time::Text(digits) => digits.trim().parse::<i64>().ok().map(|number| number as f64),
            _ => None,
        }
    }
}

fn is_column(expr: &Expr) -> bool {
    matches!(expr, Expr::Identifier(_) | Expr::CompoundIdentifier(_))
}

fn is_integer(data_type: &DataType) -> bool {
    use DataType::{BigInt, Int, Int4, Int8, Integer, SmallInt};
    matches!(data_type, Int(_) | Integer(_) | SmallInt(_) | BigInt(_) | Int4(_) | Int8(_))
}

fn has_padding(expr: &Expr) -> bool {
    let Expr::Cast { data_type, .. } = expr else { return false };
    let written = data_type.to_string().to_ascii_lowercase();
    written.contains('(') && !written.contains("var")
}

/// The sum of the widths in a pattern of PostgreSQL's `format`: `%[position$][-][width]type`.
fn widths(pattern: &str) -> f64 {
    let width = |after_percent: &str| {
        let specifier =
            after_percent.split(|letter: char| !"0123456789$-*".contains(letter)).next().unwrap_or_default();
        if specifier.contains('*') {
            return f64::INFINITY;
        }
        specifier.rsplit(['$', '-']).next().and_then(|digits| digits.parse().ok()).unwrap_or(0.0)
    };
    pattern.split("%%").flat_map(|piece| piece.split('%').skip(1)).map(width).sum()
}
