//! The year offset. SQL Server may store 2026 as 4026, and a comparison with 2026 then matches every row or none.
//!
//! Each expression gets a [`Time`], and two that count years differently may not meet.

use super::{Author, Checked, Walker};
use crate::catalogue::Table;
use crate::refusal::excerpt;
use crate::{Refusal, RefusalKind};

/// No business date is this late, and no stored one but the empty date is earlier.
const FIRST_STORED_YEAR: i64 = 3000;
/// Later years are "for ever" on either count.
const LAST_STORED_YEAR: i64 = 4999;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Era {
    /// With the offset added.
    Stored,
    Calendar,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Time<'a> {
    #[default]
    Other,
    /// A literal or a parameter, which may turn out to be a date.
    Text(&'a str),
    Integer(i64),
    Date(Era),
    Year(Era),
    /// A number whose leading digits are a year, as in `YEAR(date) * 100 + MONTH(date)`, with that factor.
    Period(Era, i64),
    /// The distance from day zero to a date, as in `DATEADD(month, DATEDIFF(month, 0, date), 0)`.
    SinceDayZero(Era),
}

impl<'a> Time<'a> {
    pub fn of_column(table: &Table, column: &str) -> Self {
        let standard = table.undescribed && (matches!(column, "_date_time" | "_period") || column.ends_with("_t"));
        if standard || table.dates.iter().any(|date| date == column) { Self::Date(Era::Stored) } else { Self::Other }
    }

    /// A value that is one of the two.
    pub fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Date(_) | Self::Year(_) | Self::Period(..), _) => self,
            (Self::Other, _) | (_, Self::Date(_) | Self::Year(_) | Self::Period(..)) => other,
            _ => self,
        }
    }

    pub fn negated(self) -> Self {
        if let Self::Integer(number) = self { Self::Integer(number.saturating_neg()) } else { Self::Other }
    }

    pub fn times(self, other: Self) -> Self {
        match (self, other) {
            (Self::Year(era), Self::Integer(factor)) | (Self::Integer(factor), Self::Year(era))
                if matches!(factor, 10 | 100 | 1000 | 10_000) =>
            {
                Self::Period(era, factor)
            }
            _ => self.scaled(other),
        }
    }

    /// A product or a quotient, as when a distance is rounded to five minutes.
    pub fn scaled(self, other: Self) -> Self {
        [self, other].into_iter().find(|time| matches!(time, Self::SinceDayZero(_))).unwrap_or_default()
    }

    pub fn cast(self, target: &str) -> Self {
        match self {
            Self::Date(_) | Self::Text(_) if target.contains("date") || target.contains("char") => self,
            Self::Year(_) | Self::Period(..) | Self::Integer(_) | Self::SinceDayZero(_) if !target.contains("date") => {
                self
            }
            _ => Self::Other,
        }
    }

    fn era(self) -> Option<Era> {
        match self {
            Self::Date(era) => Some(era),
            Self::Text(text) => WrittenDate::find(text).map(|date| era_of_year(date.year)),
            _ => None,
        }
    }

    fn is_day_zero(self) -> bool {
        match self {
            Self::Text(text) => {
                WrittenDate::find(text).is_some_and(|date| date.is_new_year && (date.year <= 1900 || date.year == 2000))
            }
            other => matches!(other, Self::Integer(_)),
        }
    }
}

fn era_of_year(year: i64) -> Era {
    if year < FIRST_STORED_YEAR { Era::Calendar } else { Era::Stored }
}

/// A date in one of the forms that SQL Server reads: `2026-01-31`, `20260131`, `31.01.2026`, `31.01.26`, `Jan 31 2026`.
struct WrittenDate<'a> {
    before: &'a str,
    year: i64,
    after: &'a str,
    is_new_year: bool,
}

impl<'a> WrittenDate<'a> {
    fn find(text: &'a str) -> Option<Self> {
        const MAX_BYTES: usize = 40;
        if text.len() > MAX_BYTES {
            return None;
        }
        let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        let starts = (0..text.len()).filter(|&at| is_digit(at) && (at == 0 || !is_digit(at - 1)));
        let runs = starts.map(|start| start..(start..).find(|&at| !is_digit(at)).unwrap_or(start));
        let in_time =
            |run: &std::ops::Range<usize>| text[run.end..].starts_with(':') || text[..run.start].contains(':');
        let runs: Vec<_> = runs.filter(|run| !in_time(run)).collect();
        let (year, century) = match (runs.iter().find(|run| matches!(run.len(), 4 | 8)), runs.as_slice()) {
            (Some(run), _) => (run.start..run.start + 4, 0),
            (None, [run]) if run.len() == 6 => (run.start..run.start + 2, 2000),
            (None, [_, _, run]) if run.len() == 2 => (run.clone(), 2000),
            _ => return None,
        };
        let others = runs.iter().flat_map(Clone::clone).filter(|at| !year.contains(at));
        Some(Self {
            before: &text[..year.start],
            year: century + text[year.clone()].parse::<i64>().ok()?,
            after: &text[year.end..],
            is_new_year: others.map(|at| text.as_bytes()[at]).filter(|digit| *digit != b'0').eq(*b"11"),
        })
    }

    fn with_year(&self, year: i64) -> String {
        format!("'{}{year:04}{}'", self.before, self.after)
    }
}

impl<'a> Walker<'a> {
    /// The offset, if this statement's dates are checked against it.
    fn offset(&self) -> Option<i64> {
        (self.on_mssql() && self.author == Author::Caller && self.guard.year_offset > 0)
            .then(|| self.guard.year_offset.into())
    }

    /// Refuses a comparison or a difference of two values that count years differently.
    pub(super) fn same_era(&self, left: Time<'a>, right: Time<'a>) -> Checked {
        let Some(offset) = self.offset() else { return Ok(()) };
        match mismatch(left, right, offset).or_else(|| mismatch(right, left, offset)) {
            Some((what, hint)) => Err(Refusal::new(
                RefusalKind::YearOffset,
                format!("this base stores dates {offset} years ahead, so {what}"),
                hint,
            )),
            None => Ok(()),
        }
    }

    pub(super) fn sum(&self, left: Time<'a>, right: Time<'a>, subtracts: bool) -> Checked<Time<'a>> {
        let Some(offset) = self.offset() else { return Ok(Time::Other) };
        let added = if subtracts { right.negated() } else { right };
        Ok(match (left, added) {
            (Time::Integer(left), Time::Integer(right)) => Time::Integer(left.saturating_add(right)),
            (Time::Year(era), Time::Integer(years)) | (Time::Integer(years), Time::Year(era)) => {
                shifted(era, years, offset).map_or(Time::Other, Time::Year)
            }
            (Time::Period(era, factor), Time::Integer(number)) | (Time::Integer(number), Time::Period(era, factor)) => {
                shifted(era, number / factor, offset).map_or(Time::Other, |era| Time::Period(era, factor))
            }
            (period @ Time::Period(..), Time::Other) | (Time::Other, period @ Time::Period(..)) if !subtracts => period,
            (Time::Date(_) | Time::SinceDayZero(_), Time::Integer(_)) => left,
            _ if subtracts => self.same_era(left, right).map(|()| Time::Other)?,
            _ => Time::Other,
        })
    }

    pub(super) fn time_of_call(&self, function: &str, args: &[Time<'a>]) -> Checked<Time<'a>> {
        let Some(offset) = self.offset() else { return Ok(Time::Other) };
        let is_year = |part: &str| ["year", "yy", "yyyy"].iter().any(|name| part.eq_ignore_ascii_case(name));
        let is_month = |part: &str| ["month", "mm", "m"].iter().any(|name| part.eq_ignore_ascii_case(name));
        Ok(match (function, args) {
            (
                "getdate" | "getutcdate" | "sysdatetime" | "sysutcdatetime" | "sysdatetimeoffset" | "current_timestamp",
                [],
            ) => Time::Date(Era::Calendar),
            ("year", [date]) => date.era().map_or(Time::Other, Time::Year),
            ("datepart" | "datename", [Time::Text(part), date]) if is_year(part) => {
                date.era().map_or(Time::Other, Time::Year)
            }
            ("dateadd", [_, Time::SinceDayZero(era), _]) => Time::Date(*era),
            ("dateadd", [Time::Text(part), count, date]) if is_year(part) || is_month(part) => {
                match (count, date.era()) {
                    (Time::Integer(count), Some(era)) => {
                        match shifted(era, if is_year(part) { *count } else { count / 12 }, offset) {
                            Some(same) if same == era => *date,
                            other => other.map_or(Time::Other, Time::Date),
                        }
                    }
                    _ if is_year(part) => Time::Other,
                    _ => *date,
                }
            }
            ("datediff" | "datediff_big", [_, start, Time::Date(era)]) if start.is_day_zero() => {
                Time::SinceDayZero(*era)
            }
            ("datediff" | "datediff_big", [_, start, end]) => self.same_era(*start, *end).map(|()| Time::Other)?,
            ("nullif", [value, other]) => self.same_era(*value, *other).map(|()| *value)?,
            ("datefromparts" | "datetimefromparts" | "datetime2fromparts", [year, ..]) => match year {
                Time::Year(era) => Time::Date(*era),
                Time::Integer(year) if *year != offset + 1 => Time::Date(era_of_year(*year)),
                _ => Time::Other,
            },
            ("dateadd" | "date_bucket", [_, _, date, ..]) | ("datetrunc", [_, date]) => *date,
            (
                "min" | "max" | "eomonth" | "lag" | "lead" | "first_value" | "last_value" | "switchoffset"
                | "todatetimeoffset" | "format",
                [first, ..],
            ) => *first,
            ("isnull" | "coalesce" | "iif" | "greatest" | "least", _) => {
                args.iter().fold(Time::Other, |time, arg| time.or(*arg))
            }
            _ => Time::Other,
        })
    }
}

/// The era after adding `years`, or `None` if the result is in neither.
fn shifted(era: Era, years: i64, offset: i64) -> Option<Era> {
    match (era, years.saturating_add(years.signum() * offset / 2) / offset) {
        (_, 0) => Some(era),
        (Era::Calendar, 1) => Some(Era::Stored),
        (Era::Stored, -1) => Some(Era::Calendar),
        _ => None,
    }
}

/// What goes wrong when `known` meets `other`, and what to write instead.
fn mismatch(known: Time<'_>, other: Time<'_>, offset: i64) -> Option<(String, String)> {
    let empty_year = offset + 1;
    let corrected = |era: Era, year: i64| match era {
        Era::Stored if year <= 1753 => Some(empty_year),
        Era::Stored if year < FIRST_STORED_YEAR => Some(year + offset),
        Era::Calendar if (FIRST_STORED_YEAR + 900..=LAST_STORED_YEAR).contains(&year) && year != 3999 => {
            Some(year - offset)
        }
        _ => None,
    };
    let (wrong, right) = match (known, other) {
        (Time::Date(era), Time::Text(text)) => {
            let date = WrittenDate::find(text).filter(|date| !(date.is_new_year && date.year == empty_year))?;
            (format!("'{}'", excerpt(text)), date.with_year(corrected(era, date.year)?))
        }
        (Time::Year(era), Time::Integer(year)) if year > empty_year => {
            (year.to_string(), corrected(era, year)?.to_string())
        }
        (Time::Period(era, factor), Time::Integer(number)) if number / factor > empty_year => {
            (number.to_string(), (corrected(era, number / factor)? * factor + number % factor).to_string())
        }
        (Time::Year(_) | Time::Period(..), Time::Text(year)) => {
            return mismatch(known, Time::Integer(year.parse().ok()?), offset);
        }
        (Time::Date(Era::Stored), Time::Date(Era::Calendar))
        | (Time::Year(Era::Stored), Time::Year(Era::Calendar))
        | (Time::Period(Era::Stored, _), Time::Period(Era::Calendar, _)) => {
            let what = "a stored date cannot be compared with a calendar date such as GETDATE()".to_owned();
            return Some((what, format!("Shift the calendar date: DATEADD(year, {offset}, GETDATE()).")));
        }
        _ => return None,
    };
    Some((
        format!("the comparison with {wrong} is off by {offset} years; the right value is {right}"),
        format!("Write {right}, or use data.query, which shifts dates itself."),
    ))
}
