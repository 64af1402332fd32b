//! The period that a report's title names.

use std::sync::LazyLock;

use chrono::{Datelike, Months, NaiveDate};
use regex::{Captures, Regex};

use crate::pattern;
use crate::workbook::month;

const MONTH: &str =
    r"(?:янв|фев|мар|апр|ма[йя]|июн|июл|авг|сен|окт|ноя|дек|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\p{L}*";
const UP_TO: &str = r"\s*(?:по|до|to|[-–—])\s*";

/// A date, and before it perhaps a start that leaves out what the two share: `с 1 по 15 марта 2026`.
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?ix) \b (?<iso_year>[0-9]{{4}}) - (?<iso_month>[0-9]{{2}}) - (?<iso_day>[0-9]{{2}})
        | (?: \b (?:с|за) \s+ (?<lone_day>[0-9]{{1,2}}) {UP_TO}
            | \b (?<first_day>[0-9]{{1,2}}) [.\s]+ (?<first_month>[0-9]{{2}}|{MONTH}) \.? {UP_TO} )?
          \b (?<day>[0-9]{{1,2}}) (?: [./] (?<month>[0-9]{{1,2}}) [./] | \s+ (?<name>{MONTH}) \.? \s+ )
          (?<year>[0-9]{{4}}|[0-9]{{2}}\b)"
    ))
});
/// A year, or months of it.
static SPAN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?ix) (?: \b (?<ordinal>[1-4]|iv|i{{1,3}}|перв|втор|трет|четв[её]рт) -? \p{{Cyrillic}}{{0,3}}? \s*
                (?<part>кв|полугод) \p{{L}}* \.? \s*
            | \b q (?<quarter>[1-4]) \s*
            | \b (?<months>[0-9]{{1,2}}) \s* мес \p{{L}}* \.? \s*
            | \b (?: (?<first>{MONTH}) {UP_TO} )? (?<last>{MONTH}|[01][0-9]\.) \.? \s* )?
          \b (?<year>20[0-9]{{2}})"
    ))
});

type Days = (NaiveDate, NaiveDate);

/// Its first and last day. A single date is both.
pub(super) fn of(title: &str) -> Option<Days> {
    let dates: Vec<Days> = DATE.captures_iter(title).filter_map(|parts| days(&parts)).take(2).collect();
    let rest = DATE.replace_all(title, "…");
    let spans: Vec<Days> = SPAN.captures_iter(&rest).filter_map(|parts| span(&parts)).take(2).collect();
    let months = || Some((spans.first()?.0, spans.last()?.1)).filter(|(first, last)| first <= last);
    match dates[..] {
        [(first, last), ..] if first < last => Some((first, last)),
        [(first, _), (_, last)] if first <= last => Some((first, last)),
        // Beside `за март 2026`, a date is the day of printing.
        [day, ..] if rest.to_lowercase().split(' ').any(|word| word == "за") => months().or(Some(day)),
        [day, ..] => Some(day),
        [] => months(),
    }
}

/// The first of these groups that matched, as a number or a month's name.
fn number(parts: &Captures<'_>, groups: &[&str]) -> Option<u32> {
    let text = groups.iter().find_map(|group| parts.name(group))?.as_str().trim_end_matches('.');
    text.parse().ok().or_else(|| month(text))
}

fn days(parts: &Captures<'_>) -> Option<Days> {
    let (year, month) = (number(parts, &["iso_year", "year"])?, number(parts, &["iso_month", "month", "name"])?);
    let year = if year < 100 { year + 2000 } else { year } as i32;
    let last = NaiveDate::from_ymd_opt(year, month, number(parts, &["iso_day", "day"])?)?;
    let Some(day) = number(parts, &["lone_day", "first_day"]) else { return Some((last, last)) };
    let first = NaiveDate::from_ymd_opt(year, number(parts, &["first_month"]).unwrap_or(month), day)?;
    Some((if first > last { first.with_year(year - 1)? } else { first }, last))
}

fn span(parts: &Captures<'_>) -> Option<Days> {
    let word = |group: &str| parts.name(group).map(|word| word.as_str().to_lowercase());
    let (first, last) = match (word("ordinal").or(word("quarter")), number(parts, &["last"])) {
        (Some(ordinal), _) => {
            let ordinal = match &*ordinal {
                "1" | "i" | "перв" => 1,
                "2" | "ii" | "втор" => 2,
                "3" | "iii" | "трет" => 3,
                _ => 4,
            };
            let months = if word("part").is_some_and(|part| part == "полугод") { 6 } else { 3 };
            ((ordinal - 1) * months + 1, ordinal * months)
        }
        (_, Some(last)) => (number(parts, &["first"]).unwrap_or(last), last),
        _ => (1, number(parts, &["months"]).unwrap_or(12)),
    };
    let start = |month| NaiveDate::from_ymd_opt(parts["year"].parse().ok()?, month, 1);
    Some((start(first)?, start(last)?.checked_add_months(Months::new(1))?.pred_opt()?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn titles_name_periods() {
        for (title, expected) in [
            ("Период: 01.02.2026 - 15.03.26", "2026-02-01 2026-03-15"),
            ("Остатки на 5 марта 2026 г.", "2026-03-05 2026-03-05"),
            ("Продажи за февраль 2026", "2026-02-01 2026-02-28"),
            ("за январь - март 2026", "2026-01-01 2026-03-31"),
            ("Январь 2026 г. - Июнь 2026 г.", "2026-01-01 2026-06-30"),
            ("за II квартал 2026 года", "2026-04-01 2026-06-30"),
            ("Продажи за 2026 год", "2026-01-01 2026-12-31"),
            ("с 1 по 15 марта 2026", "2026-03-01 2026-03-15"),
            ("с 01.03 по 31.03.2026", "2026-03-01 2026-03-31"),
            ("с 15 декабря по 15 января 2026 г.", "2025-12-15 2026-01-15"),
            ("01.03.2026 0:00:00 - 31.03.2026 23:59:59", "2026-03-01 2026-03-31"),
            ("с 2026-03-01 по 2026-03-31", "2026-03-01 2026-03-31"),
            ("Склад 2 - 15.03.2026", "2026-03-15 2026-03-15"),
            ("с января по март 2026", "2026-01-01 2026-03-31"),
            ("за 9 месяцев 2026", "2026-01-01 2026-09-30"),
            ("за первое полугодие 2026", "2026-01-01 2026-06-30"),
            ("за 3-й кв. 2026", "2026-07-01 2026-09-30"),
            ("Sales, Q2 2026", "2026-04-01 2026-06-30"),
            ("за 03.2026", "2026-03-01 2026-03-31"),
            ("Продажи за март 2026 Сформирован 05.04.2026", "2026-03-01 2026-03-31"),
            ("Маржа 2026", "2026-01-01 2026-12-31"),
            ("Продажи", ""),
        ] {
            let period = super::of(title).map(|(first, last)| format!("{first} {last}"));
            assert_eq!(period.unwrap_or_default(), expected, "{title}");
        }
    }
}
