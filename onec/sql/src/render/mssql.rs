//! T-SQL: conditions are not values, a boolean is `binary(1)`, and rows cannot be compared.

use super::Writer;
use super::expression::{function_of, is_predicate};
use crate::{Aggregate, Arithmetic, Datum, Expr, Op, Query, Ty};

impl Writer {
    pub(super) fn mssql_value(&mut self, expr: &Expr) {
        match (&expr.op, function_of(expr)) {
            _ if is_predicate(expr) => {
                self.push("CASE WHEN ");
                self.condition(expr);
                if expr.nullable {
                    self.push(" THEN 0x01 WHEN ");
                    self.condition(&expr.not());
                    self.push(" THEN 0x00 END");
                } else {
                    self.push(" THEN 0x01 ELSE 0x00 END");
                }
            }
            (_, Some(function)) => self.mssql_aggregate(expr, function),
            (Op::Literal(datum), _) => self.mssql_literal(datum, expr.ty),
            (Op::Bound(datum), _) => self.mssql_parameter(datum, expr.ty),
            (Op::Arithmetic(operator), _) => self.mssql_arithmetic(*operator, expr),
            (Op::Coerce, _) if expr.ty.is_number() => self.cast(expr.ty, |writer| writer.value(&expr.args[0])),
            (Op::Coerce, _) => self.value(&expr.args[0]),
            (Op::Template(template), _) => self.template(template.mssql, expr),
            (Op::Scalar(query), _) => self.subquery(query),
            _ => self.foreign(),
        }
    }

    /// A boolean value where a condition is needed.
    pub(super) fn mssql_truth(&mut self, expr: &Expr) {
        match &expr.op {
            Op::Template(template) => self.template(template.mssql, expr),
            _ if expr.is_true() => self.push("1 = 1"),
            _ => {
                self.value(expr);
                self.push(" = 0x01");
            }
        }
    }

    /// `(a, b) IN (query)`. With `exact`, it is unknown where no row matches but one might, as in PostgreSQL.
    pub(super) fn mssql_row_in(&mut self, values: &[Expr], query: &Query, exact: bool) {
        let matching = |writer: &mut Self, or_unknown: bool| {
            writer.push("EXISTS (SELECT 1 FROM ");
            writer.subquery(query);
            writer.push(" r WHERE ");
            writer.list(values.iter().enumerate(), " AND ", |writer, (index, value)| {
                writer.show(format_args!("(r.c{index} = "));
                writer.operand(value);
                if or_unknown {
                    writer.show(format_args!(" OR r.c{index} IS NULL OR "));
                    writer.operand(value);
                    writer.push(" IS NULL");
                }
                writer.push(")");
            });
            writer.push(")");
        };
        if !exact {
            return matching(self, false);
        }
        self.push("CASE WHEN ");
        matching(self, false);
        self.push(" THEN 1 WHEN NOT ");
        matching(self, true);
        self.push(" THEN 0 END = 1");
    }

    fn cast(&mut self, ty: Ty, write: impl FnOnce(&mut Self)) {
        self.push("CAST(");
        write(self);
        self.push(" AS ");
        match ty {
            Ty::Integer | Ty::Number(_) => self.numeric_type(ty),
            Ty::Text | Ty::FixedText => self.push("nvarchar(1)"),
            Ty::Date => self.push("datetime2(0)"),
            Ty::Null | Ty::Bool | Ty::Binary => self.push("varbinary(1)"),
        }
        self.push(")");
    }

    fn mssql_arithmetic(&mut self, operator: Arithmetic, expr: &Expr) {
        let (left, right, scale) = (&expr.args[0], &expr.args[1], expr.ty.digits().scale);
        let typed = |writer: &mut Self, operand: &Expr, ty: Ty| match operand.op {
            Op::Coerce if operand.ty == ty => writer.value(operand),
            _ => writer.cast(ty, |writer| writer.value(operand)),
        };
        match operator {
            Arithmetic::Divide => self.cast(expr.ty, |writer| {
                // The quotient's scale grows with the divisor's precision; the cast then rounds it.
                let divisor = right.ty.digits();
                typed(writer, left, left.ty);
                writer.push(" / ");
                typed(writer, right, Ty::number(divisor.whole.max(scale), divisor.scale));
            }),
            Arithmetic::Multiply => self.cast(expr.ty, |writer| {
                typed(writer, left, left.ty);
                writer.push(" * ");
                typed(writer, right, right.ty);
            }),
            Arithmetic::Add | Arithmetic::Subtract => {
                match left.op {
                    Op::Arithmetic(_) => self.value(left),
                    _ if scale == 0 => typed(self, left, left.ty),
                    _ => self.operand(left),
                }
                self.push(operator.symbol());
                self.operand(right);
            }
        }
    }

    fn mssql_aggregate(&mut self, expr: &Expr, function: Aggregate) {
        match function {
            Aggregate::Count => self.aggregate(expr, "COUNT_BIG", Self::value),
            Aggregate::Min => self.aggregate(expr, "MIN", Self::value),
            Aggregate::Max => self.aggregate(expr, "MAX", Self::value),
            Aggregate::Embedded(name) => self.aggregate(expr, &name.to_ascii_uppercase(), Self::value),
            // A sum has 38 digits, which would cost the next operation its fraction.
            Aggregate::Sum => self.cast(expr.ty, |writer| {
                writer.aggregate(expr, "SUM", |writer, arg| match arg.ty.digits().scale {
                    0 => writer.cast(arg.ty, |writer| writer.value(arg)),
                    _ => writer.value(arg),
                });
            }),
        }
    }

    fn mssql_literal(&mut self, datum: &Datum, ty: Ty) {
        match datum {
            Datum::Null => self.cast(ty, |writer| writer.push("NULL")),
            Datum::Bool(value) => self.push(if *value { "0x01" } else { "0x00" }),
            Datum::Number(number) => self.push(&number.to_plain_string()),
            Datum::Text(text) => {
                self.push("N");
                self.quoted(text);
            }
            Datum::Date(date) => {
                let date = self.stored(*date);
                self.cast(ty, |writer| writer.show(format_args!("'{}T{}'", date.date(), date.time())));
            }
            Datum::Binary(bytes) => self.show(format_args!("0x{}", hex::encode(bytes))),
        }
    }

    fn mssql_parameter(&mut self, datum: &Datum, ty: Ty) {
        // The driver takes a string that starts with 0x for binary data.
        if let Datum::Text(text) = datum
            && text.starts_with("0x")
        {
            let place = self.place(&Datum::Text(format!(" {text}")));
            return self.show(format_args!("STUFF(@P{place}, 1, 1, N'')"));
        }
        let place = self.place(datum);
        match datum {
            Datum::Binary(bytes) => self.show(format_args!("CONVERT(binary({}), @P{place}, 2)", bytes.len())),
            Datum::Bool(_) => self.show(format_args!("CAST(CAST(@P{place} AS bit) AS binary(1))")),
            Datum::Number(_) | Datum::Date(_) => self.cast(ty, |writer| writer.show(format_args!("@P{place}"))),
            Datum::Text(_) | Datum::Null => self.show(format_args!("@P{place}")),
        }
    }
}
