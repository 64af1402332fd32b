//! SQLite with the embedded engine's functions. A number is a blob that sorts as the number does, and a date is
//! seconds, so SQLite's own arithmetic is never used.

use onegate_base::{Code, Problem};

use super::Writer;
use super::expression::function_of;
use crate::embedded::number;
use crate::{Aggregate, Arithmetic, Datum, Expr, Op, Select, Ty};

impl Writer {
    pub(super) fn sqlite_value(&mut self, expr: &Expr) {
        let args = &expr.args;
        match (&expr.op, function_of(expr)) {
            (_, Some(function)) => self.sqlite_aggregate(expr, function),
            (Op::Literal(Datum::Null), _) => self.push("NULL"),
            // In parentheses it cannot be taken for a column's number.
            (Op::Literal(Datum::Bool(value)), _) => self.push(if *value { "(1 = 1)" } else { "(1 = 0)" }),
            (Op::Literal(Datum::Number(value)), _) => match number::encode(value) {
                Some(bytes) => self.show(format_args!("x'{}'", hex::encode(bytes))),
                None => self.fault = Some(Problem::new(Code::TooLarge, number::OUT_OF_RANGE, "Round it.")),
            },
            (Op::Literal(Datum::Binary(bytes)), _) => self.show(format_args!("x'{}'", hex::encode(bytes))),
            (Op::Literal(datum) | Op::Bound(datum), _) => {
                let place = self.place(datum);
                self.show(format_args!("?{place}"));
            }
            (Op::Arithmetic(Arithmetic::Add), _) => self.call("pg_add", args),
            (Op::Arithmetic(Arithmetic::Subtract), _) => self.call("pg_subtract", args),
            (Op::Arithmetic(Arithmetic::Multiply), _) => self.call("pg_multiply", args),
            (Op::Arithmetic(Arithmetic::Divide), _) => {
                let scale = Expr::integer(expr.ty.digits().scale.into());
                self.call("pg_divide", &[args[0].clone(), args[1].clone(), scale]);
            }
            (Op::Coerce, _) => self.value(&args[0]),
            (Op::Embedded(name), _) => {
                self.push("pg_");
                self.call(name, args);
            }
            // SQLite would take the first of several rows.
            (Op::Scalar(query), _) => {
                self.push("(SELECT pg_only(c0) FROM ");
                self.subquery(query);
                self.push(")");
            }
            _ => self.foreign(),
        }
    }

    /// SQLite accepts HAVING without GROUP BY only if the select list has an aggregate.
    pub(super) fn sqlite_first_item(&mut self, select: &Select, item: &Expr) {
        if select.having.is_some() && select.group.is_empty() {
            self.key(&item.only_if(Expr::count_rows().is_null().not()));
        } else {
            self.key(item);
        }
    }

    fn sqlite_aggregate(&mut self, expr: &Expr, function: Aggregate) {
        let name = match function {
            Aggregate::Count => "count",
            Aggregate::Sum => "pg_sum",
            Aggregate::Min => "min",
            Aggregate::Max => "max",
            Aggregate::Embedded(name) => name,
        };
        let counts = expr.ty == Ty::Integer && matches!(name, "count" | "row_number" | "rank" | "dense_rank");
        self.push(if counts { "pg_number(" } else { "" });
        self.aggregate(expr, name, Self::key);
        self.push(if counts { ")" } else { "" });
    }
}
