//! Function calls, their arguments and windows.

use sqlparser::ast::{
    Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgOperator, FunctionArgumentClause, FunctionArgumentList,
    FunctionArguments, Ident, WindowFrame, WindowFrameBound, WindowSpec, WindowType,
};

use super::dates::Time;
use super::expr::is_any_word;
use super::{Checked, Walker, idents, refuse_if, shape, unsupported};
use crate::name::Name;
use crate::{Dialect, Exposure};

/// T-SQL functions whose first argument is a word such as `year`, and no column.
const TAKE_DATE_PART: &[&str] =
    &["dateadd", "datediff", "datediff_big", "datename", "datepart", "datetrunc", "date_bucket"];

impl<'a> Walker<'a> {
    pub(super) fn allowed_function(&mut self, name: &[&Ident], in_from: bool) -> Checked<Name> {
        // A quoted name is never one of T-SQL's built-in functions.
        let is_quoted = |part: &&Ident| {
            part.quote_style == Some('\'') || (self.on_mssql() && name.len() == 1 && part.quote_style.is_some())
        };
        refuse_if(name.iter().any(is_quoted), "a function's name in quotes")?;
        let mut path: Vec<Name> = name.iter().map(|part| Name::new(part, self.dialect)).collect();
        self.guard.function(&path, self.dialect, in_from)?;
        self.guard.projected_function(&path)?;
        let own_name = path.pop().unwrap_or_default();
        // ROW and ARRAY are syntax when bare. Quoted or qualified, they would be someone's own functions.
        let is_syntax = matches!(
            own_name.lower.as_str(),
            "row" | "array" | "coalesce" | "nullif" | "greatest" | "least" | "grouping" | "trim"
        );
        refuse_if(
            is_syntax && (in_from && own_name.lower == "row" || name.iter().any(|part| part.quote_style.is_some())),
            "this form of call",
        )?;
        self.findings.functions.push(own_name.lower.clone());
        Ok(own_name)
    }

    pub(super) fn call(&mut self, function: &'a Function) -> Checked<Time<'a>> {
        let Function { name, uses_odbc_syntax, parameters, args, within_group, filter, null_treatment, over } =
            function;
        refuse_if(
            *uses_odbc_syntax || *parameters != FunctionArguments::None || null_treatment.is_some(),
            "this form of call",
        )?;
        shape::call(function, self.dialect)?;
        let name = idents(name)?;
        let times = match (name.as_slice(), args) {
            ([word], FunctionArguments::Subquery(query)) if !self.on_mssql() && is_any_word(word, &["array"]) => {
                self.note_gathering();
                return self.subquery(query).map(|_| Time::Other);
            }
            (_, FunctionArguments::Subquery(_)) => {
                return Err(unsupported("a subquery as an argument without parentheses of its own"));
            }
            (_, FunctionArguments::None) => (self.allowed_function(&name, false)?, Vec::new()),
            (_, FunctionArguments::List(list)) => {
                let own_name = self.allowed_function(&name, false)?;
                let times = self.argument_list(&own_name.lower, list)?;
                (own_name, times)
            }
        };
        self.order_by(within_group)?;
        filter.iter().try_for_each(|condition| self.condition(condition))?;
        match over {
            Some(WindowType::WindowSpec(window)) => self.window(window)?,
            Some(WindowType::NamedWindow(window)) => self.window_name(window)?,
            None => {}
        }
        self.time_of_call(&times.0.lower, &times.1)
    }

    fn argument_list(&mut self, function: &str, list: &'a FunctionArgumentList) -> Checked<Vec<Time<'a>>> {
        let FunctionArgumentList { duplicate_treatment, args, clauses } = list;
        refuse_if(
            duplicate_treatment.is_some()
                && args.iter().all(|arg| matches!(arg, FunctionArg::Unnamed(FunctionArgExpr::Wildcard))),
            "DISTINCT without a value",
        )?;
        for clause in clauses {
            match clause {
                FunctionArgumentClause::OrderBy(keys) if !self.on_mssql() && !args.is_empty() => self.order_by(keys)?,
                FunctionArgumentClause::JsonNullClause(_) if self.on_mssql() => {}
                _ => return Err(unsupported("this clause among a function's arguments")),
            }
        }
        self.arguments(function, args)
    }

    pub(super) fn arguments(&mut self, function: &str, args: &'a [FunctionArg]) -> Checked<Vec<Time<'a>>> {
        self.check_growth(function, args)?;
        let each = args.iter().enumerate().map(|(at, arg)| match arg {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => self.argument(function, at, args.len(), expr),
            FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if args.len() == 1 => {
                let counts = matches!(function, "count" | "count_big");
                if counts { Ok(()) } else { self.star(&[], &mut Vec::new()) }.map(|()| Time::Other)
            }
            FunctionArg::Unnamed(FunctionArgExpr::QualifiedWildcard(alias)) if !self.on_mssql() => {
                self.star(&self.object_path(alias)?, &mut Vec::new()).map(|()| Time::Other)
            }
            FunctionArg::Named {
                name,
                arg: FunctionArgExpr::Expr(expr),
                operator: FunctionArgOperator::RightArrow,
            }
            | FunctionArg::ExprNamed {
                name: Expr::Identifier(name),
                arg: FunctionArgExpr::Expr(expr),
                operator: FunctionArgOperator::RightArrow,
            } => {
                self.name(name)?;
                self.all([expr]).map(|()| Time::Other)
            }
            FunctionArg::ExprNamed { name, arg: FunctionArgExpr::Expr(expr), operator: FunctionArgOperator::Colon }
                if function == "json_object" =>
            {
                self.all([name, expr]).map(|()| Time::Other)
            }
            _ => Err(unsupported("this form of argument")),
        });
        each.collect()
    }

    fn argument(&mut self, function: &str, at: usize, count: usize, expr: &'a Expr) -> Checked<Time<'a>> {
        let revealed = match (self.dialect, function, at, count) {
            (Dialect::Postgres, "octet_length" | "length" | "bit_length" | "pg_column_size", 0, 1)
            | (Dialect::Mssql, "datalength", 0, 1) => Exposure::Size,
            (Dialect::Postgres, "md5" | "sha224" | "sha256" | "sha384" | "sha512", 0, 1)
            | (Dialect::Mssql, "hashbytes", 1, 2) => Exposure::SizeOrHash,
            _ => Exposure::Value,
        };
        match expr {
            Expr::Identifier(part) if self.on_mssql() && at == 0 && TAKE_DATE_PART.contains(&function) => {
                self.name(part).map(|_| Time::Text(&part.value))
            }
            Expr::Identifier(word) if self.on_mssql() && is_any_word(word, &["default"]) && function.contains('_') => {
                Ok(Time::Other)
            }
            _ if self.on_mssql() && at == 0 && function == "iif" => self.condition(expr).map(|()| Time::Other),
            Expr::Identifier(column) if revealed != Exposure::Value => {
                self.column(&[self.name(column)?], revealed).map(|_| Time::Other)
            }
            Expr::CompoundIdentifier(path) if revealed != Exposure::Value => {
                self.column(&self.path(path)?, revealed).map(|_| Time::Other)
            }
            _ => Ok(self.value(expr)?.time),
        }
    }

    /// `(SELECT … FOR XML PATH(''), TYPE).value('.', 'nvarchar(max)')`. XQuery can read a column through a prefixed
    /// function, so its text may hold no colon.
    pub(super) fn xml_method(&mut self, method: &'a Function) -> Checked {
        let is_plain_text = |arg: &&Expr| match arg {
            Expr::Value(literal) => {
                literal.value.clone().into_string().is_some_and(|text| text.is_ascii() && !text.contains(':'))
            }
            _ => false,
        };
        let is_value =
            bare_call(method).is_some_and(|(name, args)| name.value == "value" && args.iter().all(is_plain_text));
        refuse_if(!is_value, "a method other than .value('path', 'type')")?;
        self.findings.functions.push("value".to_owned());
        Ok(())
    }

    pub(super) fn window_name(&self, name: &Ident) -> Checked {
        refuse_if(self.on_mssql(), "a named window")?;
        self.name(name).map(drop)
    }

    pub(super) fn window(&mut self, window: &'a WindowSpec) -> Checked {
        let WindowSpec { window_name, partition_by, order_by, window_frame } = window;
        window_name.iter().try_for_each(|name| self.window_name(name))?;
        self.all(partition_by)?;
        self.order_by(order_by)?;
        let Some(WindowFrame { units: _, start_bound, end_bound }) = window_frame else { return Ok(()) };
        shape::frame(start_bound, end_bound.as_ref())?;
        [start_bound].into_iter().chain(end_bound).try_for_each(|bound| match bound {
            WindowFrameBound::CurrentRow => Ok(()),
            WindowFrameBound::Preceding(distance) | WindowFrameBound::Following(distance) => {
                refuse_if(
                    self.on_mssql() && !distance.as_deref().is_none_or(shape::is_integer),
                    "a frame bound that is not a number",
                )?;
                self.all(distance.as_deref())
            }
        })
    }
}

/// The name and arguments of a call that has nothing else.
pub(super) fn bare_call(function: &Function) -> Option<(&Ident, Vec<&Expr>)> {
    let Function {
        name,
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        args: FunctionArguments::List(list),
        within_group,
        filter: None,
        null_treatment: None,
        over: None,
    } = function
    else {
        return None;
    };
    let ([name], [], [], None) =
        (name.0.as_slice(), within_group.as_slice(), list.clauses.as_slice(), list.duplicate_treatment)
    else {
        return None;
    };
    let args = list
        .args
        .iter()
        .map(|arg| if let FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) = arg { Some(expr) } else { None });
    Some((name.as_ident()?, args.collect::<Option<_>>()?))
}
