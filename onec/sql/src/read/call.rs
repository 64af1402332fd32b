//! Function calls: scalar, aggregate and window.

use bigdecimal::ToPrimitive;
use onegate_base::Result;
use sqlparser::ast::{self, Expr as Written, FunctionArg, FunctionArgExpr, FunctionArguments};

use super::cast::{adapt, alike, retyped, rounded, to_text, wrapped};
use super::dates::{days_between, seconds_between, to_timestamp};
use super::operators::{calculated, compared};
use super::query::direction;
use super::{Lowerer, folded, invalid, unsupported};
use crate::embedded::functions::{FUNCTIONS, Function, INEXACT_SCALE, Kind, Returns};
use crate::{Aggregate, Arithmetic, Comparison, Datum, Direction, Expr, Op, Ty};

const SPREADS: [&str; 6] = ["variance", "var_samp", "var_pop", "stddev", "stddev_samp", "stddev_pop"];

impl Kind {
    fn ty(self) -> Ty {
        match self {
            Self::Bool => Ty::Bool,
            Self::Number => Ty::Integer,
            Self::Text => Ty::Text,
            Self::Date => Ty::Date,
            Self::Binary => Ty::Binary,
        }
    }
}

/// A call of the function with this key, whose arguments have the right kinds.
pub(super) fn apply(key: &'static str, args: Vec<Expr>, ty: Ty) -> Expr {
    Expr::new(Op::Embedded(key), args, ty)
}

/// Nothing can stop a call that is made while reading, so a large result is not fed to the next one.
fn is_small(datum: &Datum) -> bool {
    const MAX_BYTES: usize = 64 << 10;
    match datum {
        Datum::Number(number) => crate::embedded::number::encode(number).is_some(),
        Datum::Text(text) => text.len() <= MAX_BYTES,
        other => other.bytes().len() <= MAX_BYTES,
    }
}

/// A call of the function of this name that takes these arguments. With constant ones and a small result, it is made
/// at once.
pub(super) fn builtin(name: &str, args: Vec<Expr>) -> Result<Expr> {
    let fitted = |function: &'static Function| {
        let args = args.iter().zip(function.arguments).map(|(arg, kind)| adapt(arg.clone(), kind.ty()));
        args.collect::<Result<Vec<_>>>().map(|args| (function, args))
    };
    let mut attempts =
        FUNCTIONS.iter().filter(|each| each.name() == name && each.arguments.len() == args.len()).map(fitted);
    let first = attempts.next().ok_or_else(|| unsupported(format_args!("{name} with {} arguments", args.len())))?;
    let (function, args) = first.or_else(|error| attempts.find(Result::is_ok).unwrap_or(Err(error)))?;
    let ty = match function.returns {
        Returns::Bool => Ty::Bool,
        Returns::Integer => Ty::Integer,
        Returns::Alike => {
            args.iter().map(|arg| arg.ty).filter(|ty| ty.is_number()).reduce(Ty::unify).unwrap_or(Ty::number(19, 0))
        }
        Returns::Inexact => Ty::number(u16::MAX, INEXACT_SCALE),
        Returns::Text => Ty::Text,
        Returns::Date => Ty::Date,
        Returns::Binary => Ty::Binary,
    };
    let constants: Option<Vec<Datum>> =
        args.iter().map(|arg| arg.datum().filter(|datum| **datum != Datum::Null).cloned()).collect();
    match constants.map(|constants| function.call(&constants)) {
        Some(Ok(result)) if name.starts_with("as_") || is_small(&result) => Ok(retyped(&Expr::literal(result), ty)),
        // Any other failure may lie in a branch that is never taken.
        Some(Err(message)) if name.starts_with("as_") => Err(invalid(message)),
        _ => Ok(apply(function.key, args, ty)),
    }
}

fn constant_integer(expr: &Expr) -> Option<i64> {
    if let Some(Datum::Number(number)) = expr.datum() { number.to_i64() } else { None }
}

fn scalar(name: &str, mut args: Vec<Expr>) -> Result<Expr> {
    match (name, args.len()) {
        ("coalesce", 1..) => Ok(Expr::coalesce(alike(args)?)),
        ("nullif", 2) => Ok(Expr::case(
            [(compared(Comparison::Equal, args[0].clone(), args[1].clone())?, Expr::null(Ty::Null))],
            args[0].clone(),
        )),
        ("greatest" | "least", 1..=8) => {
            let beats = if name == "greatest" { Comparison::Greater } else { Comparison::Less };
            let better = |best: Expr, next: Expr| {
                Expr::case([(Expr::or([best.is_null(), Expr::compare(beats, next.clone(), best.clone())]), next)], best)
            };
            Ok(alike(args)?.into_iter().reduce(better).unwrap_or_else(|| Expr::null(Ty::Null)))
        }
        ("concat", 1..=100) => args.into_iter().try_fold(Expr::text(""), |all, next| {
            builtin("join", vec![all, Expr::coalesce(vec![to_text(next)?, Expr::text("")])])
        }),
        ("round" | "trunc", 1 | 2) => {
            let function = if name == "round" { "round" } else { "trunc" };
            match args.get(1).map_or(Some(0), constant_integer) {
                Some(places) => rounded(adapt(args.swap_remove(0), Ty::Integer)?, places, function),
                None => builtin(function, args).map(|result| retyped(&result, Ty::number(u16::MAX, 0))),
            }
        }
        ("floor" | "ceil" | "ceiling" | "sign" | "div", _) => {
            builtin(name.trim_end_matches("ing"), args).map(|result| retyped(&result, Ty::number(u16::MAX, 0)))
        }
        ("char_length" | "character_length", _) => builtin("length", args),
        ("substring", _) => builtin("substr", args),
        ("to_timestamp", 1 | 2) => to_timestamp(&args),
        ("pow", _) => builtin("power", args),
        ("log10", _) => builtin("log", args),
        _ => builtin(name, args),
    }
}

/// A variance or a standard deviation, from exact sums of the values and of their squares.
fn spread(name: &str, count: Expr, sum: Expr, squares: Expr) -> Result<Expr> {
    let times = |left: &Expr, right: &Expr| calculated(Arithmetic::Multiply, left.clone(), right.clone());
    let lost = retyped(&Expr::integer(i64::from(!name.ends_with("_pop"))), Ty::Integer);
    let divisor = times(&count, &calculated(Arithmetic::Subtract, count.clone(), lost.clone())?)?;
    let dividend = calculated(Arithmetic::Subtract, times(&count, &squares)?, times(&sum, &sum)?)?;
    let is_defined = Expr::compare(Comparison::Greater, count, lost);
    let variance = calculated(Arithmetic::Divide, dividend, divisor.only_if(is_defined))?;
    if name.starts_with("stddev") { builtin("sqrt", vec![variance]) } else { Ok(variance) }
}

/// The clause after OVER.
struct Over {
    partition: Vec<Expr>,
    order: Vec<(Expr, Direction)>,
    frame: String,
}

impl<'q> Lowerer<'q> {
    pub(super) fn function(&mut self, call: &'q ast::Function) -> Result<Expr> {
        let name = call.name.0.last().and_then(|part| part.as_ident()).map(folded).unwrap_or_default();
        let (written, distinct) = arguments(call).ok_or_else(|| unsupported(call))?;
        let aggregates =
            matches!(&*name, "count" | "sum" | "avg" | "min" | "max" | "bool_and" | "bool_or" | "every" | "string_agg")
                || SPREADS.contains(&&*name);
        match &*name {
            _ if aggregates || call.over.is_some() => self.aggregate(&name, call, written, distinct),
            _ if distinct || call.filter.is_some() => Err(unsupported(call)),
            "now" | "current_timestamp" | "localtimestamp" => Ok(Expr::literal(Datum::Date(self.now))),
            "current_date" => self.day(Expr::literal(Datum::Date(self.now))),
            "to_date" if written.len() == 2 => to_timestamp(&self.exprs(written)?).and_then(|date| self.day(date)),
            "date" if written.len() == 1 => self.expr(written[0]).and_then(|it| self.cast(it, &ast::DataType::Date)),
            _ => {
                let args = self.exprs(written)?;
                match self
                    .sized
                    .iter()
                    .find(|(value, _)| args == [value.clone()] && matches!(&*name, "length" | "octet_length"))
                {
                    Some((_, size)) if !self.scope_groups_by(&args[0]) => Ok(size.clone()),
                    _ => scalar(&name, args.into_iter().map(|arg| self.keeping_key(arg)).collect()),
                }
            }
        }
    }

    /// [`rounded`] divides anew, which would take apart a quotient that is a key of the grouping.
    pub(super) fn keeping_key(&self, expr: Expr) -> Expr {
        let is_key = expr.op == Op::Arithmetic(Arithmetic::Divide) && self.scope_groups_by(&expr);
        if is_key { Expr::new(Op::Coerce, vec![expr.clone()], expr.ty) } else { expr }
    }

    fn scope_groups_by(&self, column: &Expr) -> bool {
        self.scopes.iter().flat_map(|scope| &scope.keys).any(|(_, key)| key == column)
    }

    pub(super) fn special_syntax(&mut self, expr: &'q Written) -> Result<Expr> {
        let whole = ast::CeilFloorKind::DateTimeField(ast::DateTimeField::NoDateTime);
        match expr {
            Written::Extract { field, expr, .. } => self.extract(field.to_string().trim_matches('\''), expr),
            Written::Ceil { expr, field } if *field == whole => scalar("ceil", vec![self.expr(expr)?]),
            Written::Floor { expr, field } if *field == whole => scalar("floor", vec![self.expr(expr)?]),
            Written::Position { expr, r#in } => builtin("strpos", self.exprs([&**r#in, &**expr])?),
            Written::Substring { expr, substring_from, substring_for, .. } => {
                let (text, start) = (
                    self.expr(expr)?,
                    substring_from.as_deref().map_or(Ok(Expr::integer(1)), |start| self.expr(start))?,
                );
                builtin("substr", [vec![text, start], self.exprs(substring_for.as_deref())?].concat())
            }
            Written::Trim { expr, trim_where, trim_what, trim_characters } => {
                let name = match trim_where {
                    Some(ast::TrimWhereField::Leading) => "ltrim",
                    Some(ast::TrimWhereField::Trailing) => "rtrim",
                    _ => "btrim",
                };
                builtin(
                    name,
                    self.exprs(
                        [&**expr].into_iter().chain(trim_what.as_deref()).chain(trim_characters.iter().flatten()),
                    )?,
                )
            }
            other => Err(unsupported(other)),
        }
    }

    /// No value is an interval, so the seconds or the days of a difference of dates are read as a whole.
    fn extract(&mut self, field: &str, mut from: &'q Written) -> Result<Expr> {
        while let Written::Nested(inner) = from {
            from = inner;
        }
        let date = match from {
            Written::BinaryOp { left, op: ast::BinaryOperator::Minus, right } => match self.interval(right)? {
                Some(interval) => interval.added_to(self.expr(left)?, -1)?,
                None => match (self.expr(left)?, self.expr(right)?, &*field.to_ascii_lowercase()) {
                    (later, earlier, "epoch") if !earlier.ty.is_number() => return seconds_between(later, earlier),
                    (later, earlier, "day") if !earlier.ty.is_number() => {
                        return days_between(later, earlier).map(|days| wrapped(days, Ty::number(19, 0)));
                    }
                    (date, days, _) => calculated(Arithmetic::Subtract, date, days)?,
                },
            },
            _ => self.expr(from)?,
        };
        builtin("date_part", vec![Expr::text(field), date])
    }

    fn aggregate(
        &mut self,
        name: &str,
        call: &'q ast::Function,
        written: Vec<&'q Written>,
        distinct: bool,
    ) -> Result<Expr> {
        if !self.scope().may_aggregate || (distinct && call.over.is_some()) {
            return Err(invalid(format!("{name} cannot be used here")));
        }
        let over = call.over.as_ref().map(|over| self.over(over)).transpose()?;
        self.scope().aggregated |= over.is_none();
        self.scope().may_aggregate = over.is_some();
        let args = self
            .exprs(written)
            .and_then(|args| Ok((args, call.filter.as_deref().map(|filter| self.condition(filter)).transpose()?)));
        self.scope().may_aggregate = true;
        let (mut args, filter) = args?;
        match (filter, args.first_mut()) {
            (Some(filter), Some(first)) => *first = first.only_if(filter),
            (Some(filter), None) => args.push(Expr::boolean(true).only_if(filter)),
            (None, _) => {}
        }
        let read: Vec<_> = args.iter().flat_map(Expr::sources).collect();
        if !read.is_empty()
            && self
                .scopes
                .iter()
                .rev()
                .skip(1)
                .any(|scope| read.iter().all(|alias| scope.in_scope.aliases.contains(alias)))
        {
            return Err(unsupported("an aggregate of an outer query's columns"));
        }
        let make = |function, args| match &over {
            Some(over) => Expr::window(function, args, over.partition.clone(), over.order.clone(), &over.frame),
            None => Expr::aggregate(function, distinct, args),
        };
        let typed = |args: Vec<Expr>, ty| args.into_iter().map(|arg| adapt(arg, ty)).collect::<Result<Vec<_>>>();
        let sum = |args| {
            typed(args, Ty::Integer)
                .map(|args| make(Aggregate::Sum, args))
                .map(|sum| retyped(&sum, Ty::Number(sum.ty.digits())))
        };
        Ok(match (name, args.len(), over.is_some()) {
            ("count", 0 | 1, _) => make(Aggregate::Count, args),
            ("sum", 1, _) => sum(args)?,
            ("avg", 1, _) => calculated(Arithmetic::Divide, sum(args.clone())?, make(Aggregate::Count, args))?,
            (_, 1, _) if SPREADS.contains(&name) && !distinct => {
                let squares = sum(vec![calculated(Arithmetic::Multiply, args[0].clone(), args[0].clone())?])?;
                spread(name, make(Aggregate::Count, args.clone()), sum(args)?, squares)?
            }
            ("min", 1, _) => make(Aggregate::Min, args),
            ("max", 1, _) => make(Aggregate::Max, args),
            ("bool_and" | "every", 1, _) => make(Aggregate::Min, typed(args, Ty::Bool)?),
            ("bool_or", 1, _) => make(Aggregate::Max, typed(args, Ty::Bool)?),
            ("string_agg", 2, _) if !distinct => make(Aggregate::Embedded("string_agg"), typed(args, Ty::Text)?),
            ("row_number", 0, true) => make(Aggregate::Embedded("row_number"), args),
            ("rank", 0, true) => make(Aggregate::Embedded("rank"), args),
            ("dense_rank", 0, true) => make(Aggregate::Embedded("dense_rank"), args),
            ("first_value", 1, true) => make(Aggregate::Embedded("first_value"), args),
            ("last_value", 1, true) => make(Aggregate::Embedded("last_value"), args),
            ("lag" | "lead", 1..=3, true) => {
                make(Aggregate::Embedded(if name == "lag" { "lag" } else { "lead" }), neighbour_arguments(args)?)
            }
            _ => return Err(unsupported(call)),
        })
    }

    fn over(&mut self, over: &'q ast::WindowType) -> Result<Over> {
        let specification = match over {
            ast::WindowType::WindowSpec(specification) => Some(specification),
            ast::WindowType::NamedWindow(name) => self.scope().windows.iter().find_map(|window| match &window.1 {
                ast::NamedWindowExpr::WindowSpec(specification) if folded(&window.0) == folded(name) => {
                    Some(specification)
                }
                _ => None,
            }),
        };
        let specification = specification.filter(|each| each.window_name.is_none()).ok_or_else(|| unsupported(over))?;
        let order = specification
            .order_by
            .iter()
            .map(|key| Ok((self.expr(&key.expr)?, direction(key)?)))
            .collect::<Result<_>>()?;
        let frame = specification.window_frame.as_ref().map(|frame| self.frame(frame)).transpose()?.unwrap_or_default();
        Ok(Over { partition: self.exprs(&specification.partition_by)?, order, frame })
    }

    /// An offset in RANGE would need SQLite's own arithmetic on the sort key.
    fn frame(&mut self, frame: &'q ast::WindowFrame) -> Result<String> {
        use ast::WindowFrameBound::{CurrentRow, Following, Preceding};
        let mut bound = |bound: &'q ast::WindowFrameBound| match bound {
            CurrentRow | Preceding(None) | Following(None) => Ok(bound.to_string()),
            Preceding(Some(offset)) | Following(Some(offset)) => match constant_integer(&self.expr(offset)?) {
                Some(rows @ 0..) if frame.units != ast::WindowFrameUnits::Range => {
                    Ok(format!("{rows} {}", if matches!(bound, Preceding(_)) { "PRECEDING" } else { "FOLLOWING" }))
                }
                _ => Err(unsupported(format_args!("{} {bound}", frame.units))),
            },
        };
        Ok(format!(
            " {} BETWEEN {} AND {}",
            frame.units,
            bound(&frame.start_bound)?,
            bound(frame.end_bound.as_ref().unwrap_or(&CurrentRow))?
        ))
    }
}

/// The value, the offset as an integer of SQLite's own, and the default.
fn neighbour_arguments(mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    if args.len() > 1 {
        let offset = adapt(args.remove(1), Ty::Integer)?;
        args = alike(args)?;
        args[0] = Expr::new(Op::Coerce, vec![args[0].clone()], args.iter().fold(Ty::Null, |ty, arg| ty.unify(arg.ty)));
        args.insert(1, apply("integer", vec![offset], Ty::Integer));
    }
    Ok(args)
}

/// The plain arguments of a call, and whether they are DISTINCT. `*` is no argument.
fn arguments(call: &ast::Function) -> Option<(Vec<&Written>, bool)> {
    if !call.within_group.is_empty() || call.null_treatment.is_some() {
        return None;
    }
    let list = match &call.args {
        FunctionArguments::None => return Some((Vec::new(), false)),
        FunctionArguments::List(list) if list.clauses.is_empty() => list,
        _ => return None,
    };
    let written = list.args.iter().filter(|arg| **arg != FunctionArg::Unnamed(FunctionArgExpr::Wildcard));
    let plain =
        written.map(|arg| if let FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) = arg { Some(expr) } else { None });
    Some((plain.collect::<Option<_>>()?, list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct)))
}
