//! Expressions.

use sqlparser::ast::{
    AccessExpr, ArrayElemTypeDef, BinaryOperator, CaseWhen, CastKind, DataType, Expr, Ident, InTarget, Interval,
    Subscript, TypedString, UnaryOperator, Value as Literal,
};

use super::dates::Time;
use super::scope::Value;
use super::{Checked, Walker, deeper, refuse_if, shape, unsupported};
use crate::lists::{mssql, postgres};
use crate::refusal::excerpt;
use crate::{Exposure, Parameter, Refusal, RefusalKind};

/// Reserved words that are values by themselves.
const NILADIC: &[&str] = &["current_user", "session_user", "system_user", "user", "current_role", "current_schema"];

impl<'a> Walker<'a> {
    pub(super) fn value(&mut self, expr: &'a Expr) -> Checked<Value<'a>> {
        if self.on_mssql() && is_condition(expr) {
            return Err(Refusal::new(
                RefusalKind::Syntax,
                "a condition or an assignment stands where T-SQL needs a value",
                "Write CASE WHEN … THEN 1 ELSE 0 END. Variables cannot be assigned.",
            ));
        }
        deeper(|| self.node(expr))
    }

    pub(super) fn condition(&mut self, expr: &'a Expr) -> Checked {
        if self.on_mssql() && !is_condition(expr) {
            let message = "a value stands where T-SQL needs a condition";
            return Err(Refusal::new(RefusalKind::Syntax, message, "Compare it, as in _Posted = 0x01."));
        }
        deeper(|| self.node(expr)).map(drop)
    }

    pub(super) fn all(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Checked {
        exprs.into_iter().try_for_each(|expr| self.value(expr).map(drop))
    }

    fn node(&mut self, expr: &'a Expr) -> Checked<Value<'a>> {
        shape::chain(expr)?;
        match expr {
            Expr::Identifier(word) if is_any_word(word, NILADIC) => Ok(Value::default()),
            Expr::Identifier(column) => self.column(&[self.name(column)?], Exposure::Value),
            Expr::CompoundIdentifier(path) => self.column(&self.path(path)?, Exposure::Value),
            Expr::CompoundFieldAccess { root, access_chain } => {
                self.access(root, access_chain).map(|()| Value::default())
            }
            Expr::Value(literal) => self.literal(&literal.value).map(Value::from),
            Expr::Nested(inner) => deeper(|| self.node(inner)),
            Expr::Subquery(query) => self.subquery(query),
            Expr::Function(function) => self.call(function).map(Value::from),
            Expr::BinaryOp { left, op, right } => self.binary(left, op, right).map(Value::from),
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => Ok(self.value(expr)?.time.negated().into()),
            Expr::Cast { kind, expr, data_type, format: None } if *kind != CastKind::SafeCast => {
                self.cast(expr, data_type)
            }
            Expr::Convert {
                is_try: _,
                expr,
                data_type: Some(data_type),
                charset: None,
                target_before_value: true,
                styles,
            } => {
                refuse_if(styles.len() > 1, "CONVERT with several styles")?;
                self.all(styles)?;
                self.cast(expr, data_type)
            }
            Expr::Collate { expr, collation } => self.object_path(collation).and_then(|_| self.value(expr)),
            Expr::AtTimeZone { timestamp, time_zone } => {
                self.all([&**time_zone]).and_then(|()| Ok(self.value(timestamp)?.time.into()))
            }
            Expr::Case { case_token: _, end_token: _, operand, conditions, else_result } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref()).map(Value::from)
            }
            other => self.predicate(other).map(|()| Value::default()),
        }
    }

    fn predicate(&mut self, expr: &'a Expr) -> Checked {
        match expr {
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => self.condition(expr),
            Expr::UnaryOp { op: UnaryOperator::Plus | UnaryOperator::BitwiseNot, expr }
            | Expr::IsNull(expr)
            | Expr::IsNotNull(expr) => self.all([&**expr]),
            Expr::IsDistinctFrom(left, right) | Expr::IsNotDistinctFrom(left, right) => self.compare(left, [&**right]),
            Expr::Between { expr, negated: _, low, high } => self.compare(expr, [&**low, high]),
            Expr::In { expr, target: InTarget::List(list), negated: _, global: false } => self.compare(expr, list),
            Expr::In { expr, target: InTarget::Subquery(query), negated: _, global: false } => {
                let (left, right) = (self.value(expr)?, self.subquery(query)?);
                self.same_era(left.time, right.time)
            }
            Expr::AnyOp { left, compare_op: _, right, is_some: _ } | Expr::AllOp { left, compare_op: _, right } => {
                refuse_if(self.on_mssql() && !matches!(**right, Expr::Subquery(_)), "ANY or ALL without a subquery")?;
                self.compare(left, [&**right])
            }
            Expr::Like { negated: _, any, expr, pattern, escape_char }
            | Expr::ILike { negated: _, any, expr, pattern, escape_char } => {
                refuse_if(*any && self.on_mssql(), "LIKE ANY")?;
                self.compare(expr, [&**pattern])?;
                self.all(escape_char.as_deref())
            }
            Expr::Exists { subquery, negated: _ } => self.exists(subquery),
            Expr::Trim { trim_where: _, trim_what, expr, trim_characters } => {
                self.all(trim_what.as_deref().into_iter().chain([&**expr]).chain(trim_characters.iter().flatten()))
            }
            other if self.on_mssql() => Err(unknown_node(other)),
            other => self.postgres_form(other),
        }
    }

    fn postgres_form(&mut self, expr: &'a Expr) -> Checked {
        match expr {
            Expr::IsTrue(inner)
            | Expr::IsNotTrue(inner)
            | Expr::IsFalse(inner)
            | Expr::IsNotFalse(inner)
            | Expr::IsUnknown(inner)
            | Expr::IsNotUnknown(inner)
            | Expr::IsNormalized { expr: inner, form: _, negated: _ }
            | Expr::Extract { field: _, syntax: _, expr: inner } => self.all([&**inner]),
            Expr::SimilarTo { negated: _, expr, pattern, escape_char } => {
                self.all([&**expr, pattern].into_iter().chain(escape_char.as_deref()))
            }
            Expr::Substring { expr, substring_from: from, substring_for: length, special: _, shorthand: _ } => {
                self.all([&**expr].into_iter().chain(from.as_deref()).chain(length.as_deref()))
            }
            Expr::Overlay { expr, overlay_what, overlay_from, overlay_for } => {
                self.all([&**expr, overlay_what, overlay_from].into_iter().chain(overlay_for.as_deref()))
            }
            Expr::Tuple(fields) => self.all(fields),
            Expr::Array(array) if array.named => self.array(&array.elem),
            Expr::TypedString(TypedString { data_type, value, uses_odbc_syntax: false })
                if matches!(value.value, Literal::SingleQuotedString(_))
                    && !matches!(data_type, DataType::Array(_)) =>
            {
                self.check_padding(&self.data_type(data_type)?, data_type)
            }
            Expr::Interval(Interval { value, .. }) if is_text(value) => Ok(()),
            Expr::QualifiedWildcard(alias, _) => self.star(&self.object_path(alias)?, &mut Vec::new()),
            other => Err(unknown_node(other)),
        }
    }

    /// Inner arrays need no `ARRAY` before their brackets.
    fn array(&mut self, elements: &'a [Expr]) -> Checked {
        let bare = elements.iter().filter(|element| matches!(element, Expr::Array(inner) if !inner.named)).count();
        refuse_if(bare > 0 && bare < elements.len(), "an array of both values and arrays")?;
        elements.iter().try_for_each(|element| match element {
            Expr::Array(inner) => deeper(|| self.array(&inner.elem)),
            element => self.all([element]),
        })
    }

    fn binary(&mut self, left: &'a Expr, op: &BinaryOperator, right: &'a Expr) -> Checked<Time<'a>> {
        use BinaryOperator as Op;
        match op {
            Op::And | Op::Or => self.condition(left).and_then(|()| self.condition(right))?,
            Op::Plus | Op::Minus => {
                let (left, right) = (self.value(left)?.time, self.value(right)?.time);
                return self.sum(left, right, *op == Op::Minus);
            }
            Op::Multiply | Op::Divide | Op::Modulo | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::PGExp => {
                let left = self.value(left)?.time;
                return self
                    .value(right)
                    .map(|right| if *op == Op::Multiply { left.times(right.time) } else { left.scaled(right.time) });
            }
            // `||` is among the operators that `~` stands in for.
            Op::PGRegexMatch | Op::Overlaps if !self.on_mssql() => {
                self.check_doubling(&[left, right])?;
                self.all([left, right])?;
            }
            op if is_comparison(op) => self.compare(left, [right])?,
            other => return Err(unsupported(&format!("the operator {other}"))),
        }
        Ok(Time::Other)
    }

    fn compare(&mut self, left: &'a Expr, others: impl IntoIterator<Item = &'a Expr>) -> Checked {
        let left = self.value(left)?.time;
        others.into_iter().try_for_each(|other| {
            let other = self.value(other)?.time;
            self.same_era(left, other)
        })
    }

    fn case(
        &mut self,
        operand: Option<&'a Expr>,
        branches: &'a [CaseWhen],
        otherwise: Option<&'a Expr>,
    ) -> Checked<Time<'a>> {
        match operand {
            Some(operand) => self.compare(operand, branches.iter().map(|branch| &branch.condition))?,
            None => branches.iter().try_for_each(|branch| self.condition(&branch.condition))?,
        }
        let mut results = branches.iter().map(|branch| &branch.result).chain(otherwise);
        results.try_fold(Time::Other, |time, result| Ok(time.or(self.value(result)?.time)))
    }

    /// The parser gives `t.a[1]` and `(x).a` as a root and a chain. Leading names are one column reference.
    fn access(&mut self, root: &'a Expr, chain: &'a [AccessExpr]) -> Checked {
        let dotted =
            |step: &'a AccessExpr| if let AccessExpr::Dot(Expr::Identifier(name)) = step { Some(name) } else { None };
        let rest = match root {
            Expr::Identifier(first) => {
                let path = self.path([first].into_iter().chain(chain.iter().map_while(dotted)))?;
                self.column(&path, Exposure::Value)?;
                &chain[path.len() - 1..]
            }
            Expr::Nested(_) | Expr::Subquery(_) => self.all([root]).map(|()| chain)?,
            Expr::Value(value) if !self.on_mssql() && matches!(value.value, Literal::Placeholder(_)) => {
                self.all([root]).map(|()| chain)?
            }
            _ => return Err(unsupported("a field or a subscript of a value that is not in parentheses")),
        };
        rest.iter().try_for_each(|step| match step {
            AccessExpr::Dot(Expr::Function(method)) if self.on_mssql() && matches!(root, Expr::Subquery(_)) => {
                self.xml_method(method)
            }
            AccessExpr::Dot(Expr::Identifier(name)) if !self.on_mssql() => self.field(&self.label(name)?),
            AccessExpr::Subscript(Subscript::Index { index }) => self.all([index]),
            AccessExpr::Subscript(Subscript::Slice { lower_bound, upper_bound, stride: None }) => {
                self.all(lower_bound.iter().chain(upper_bound))
            }
            _ => Err(unsupported("a method or a property of a value")),
        })
    }

    pub(super) fn literal(&self, literal: &'a Literal) -> Checked<Time<'a>> {
        Ok(match literal {
            Literal::SingleQuotedString(text) | Literal::NationalStringLiteral(text) => Time::Text(text),
            Literal::Number(digits, _) => digits.parse().map_or(Time::Other, Time::Integer),
            Literal::HexStringLiteral(_) | Literal::Boolean(_) | Literal::Null => Time::Other,
            Literal::Placeholder(name) if name.starts_with(['$', '@']) => {
                let number = name.trim_start_matches(['$', '@', 'p', 'P']).parse::<usize>().ok();
                match number.and_then(|number| self.parameters.get(number.checked_sub(1)?)) {
                    Some(Parameter::Text(text)) => Time::Text(text),
                    Some(Parameter::Integer(number)) => Time::Integer(*number),
                    _ => Time::Other,
                }
            }
            _ => return Err(unsupported("this kind of literal or parameter")),
        })
    }

    fn cast(&mut self, expr: &'a Expr, data_type: &DataType) -> Checked<Value<'a>> {
        let target = self.data_type(data_type)?;
        self.check_padding(&target, data_type)?;
        Ok(self.value(expr)?.time.cast(&target).into())
    }

    /// Returns the first word of the type's name.
    pub(super) fn data_type(&self, mut data_type: &DataType) -> Checked<String> {
        while let DataType::Array(ArrayElemTypeDef::SquareBracket(element, _)) = data_type {
            data_type = element;
        }
        refuse_if(
            matches!(
                data_type,
                DataType::Array(_) | DataType::Table(_) | DataType::NamedTable { .. } | DataType::Collate(..)
            ),
            "this form of type",
        )?;
        let mut written = data_type.to_string();
        if let DataType::Custom(..) = data_type {
            let modifiers = written.split_once('(').map_or("", |(_, modifiers)| modifiers.trim_end_matches(')'));
            let is_size = |size: &str| {
                size.trim().parse::<u32>().is_ok() || (self.on_mssql() && modifiers.eq_ignore_ascii_case("max"))
            };
            refuse_if(written.contains('(') && !modifiers.split(',').all(is_size), "this size of a type")?;
        }
        if self.on_mssql() || !written.contains('"') {
            written.make_ascii_lowercase();
        }
        let name = match data_type {
            DataType::Custom(..) => {
                written.split('(').next().unwrap_or_default().trim_start_matches("pg_catalog.").trim_matches('"')
            }
            _ => written.split(['(', ' ']).next().unwrap_or_default(),
        };
        if if self.on_mssql() { &mssql::TYPES } else { &postgres::TYPES }.has(name) {
            return Ok(name.to_owned());
        }
        let message = format!("the type {} is not on the allow-list", excerpt(&written));
        Err(Refusal::new(RefusalKind::Function, message, "Cast to one of the server's basic types."))
    }
}

pub(super) fn is_any_word(ident: &Ident, words: &[&str]) -> bool {
    ident.quote_style.is_none() && words.iter().any(|word| ident.value.eq_ignore_ascii_case(word))
}

pub(super) fn is_text(expr: &Expr) -> bool {
    matches!(expr, Expr::Value(literal) if matches!(literal.value, Literal::SingleQuotedString(_)))
}

pub(super) fn is_comparison(op: &BinaryOperator) -> bool {
    use BinaryOperator as Op;
    matches!(op, Op::Eq | Op::NotEq | Op::Lt | Op::LtEq | Op::Gt | Op::GtEq)
}

/// T-SQL has no boolean values: conditions and values are separate in its grammar.
fn is_condition(mut expr: &Expr) -> bool {
    while let Expr::Nested(inner) = expr {
        expr = inner;
    }
    match expr {
        Expr::BinaryOp { op, .. } => is_comparison(op) || matches!(op, BinaryOperator::And | BinaryOperator::Or),
        Expr::UnaryOp { op, .. } => *op == UnaryOperator::Not,
        Expr::IsNull(_)
        | Expr::IsNotNull(_)
        | Expr::IsDistinctFrom(..)
        | Expr::IsNotDistinctFrom(..)
        | Expr::In { .. }
        | Expr::Between { .. }
        | Expr::Like { .. }
        | Expr::AnyOp { .. }
        | Expr::AllOp { .. }
        | Expr::Exists { .. } => true,
        _ => false,
    }
}

fn unknown_node(expr: &Expr) -> Refusal {
    unsupported(match expr {
        Expr::Wildcard(_) | Expr::QualifiedWildcard(..) => "* inside an expression",
        Expr::Tuple(_) => "a list of values in parentheses",
        Expr::Interval(_) | Expr::TypedString(_) | Expr::Prefixed { .. } => "this typed literal",
        Expr::OuterJoin(_) => "the (+) join",
        Expr::JsonAccess { .. } => "a colon after a value",
        _ => "an expression of another dialect",
    })
}
