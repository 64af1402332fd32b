//! What a search looks for, and which lines of one text hold it.

use std::ops::Range;

use memchr::arch::all::packedpair::HeuristicFrequencyRank;
use memchr::memmem::{Finder, FinderBuilder};
use onegate_base::{Problem, Result};
use regex_syntax::hir::{Hir, HirKind};
use unicode_normalization::UnicodeNormalization;

use super::line_regex::LineRegex;
use super::packed::{PackedText, fold};

pub const MAX_PATTERN_BYTES: usize = 4096;
/// A shorter literal is on most lines, so looking for it first saves nothing.
const MIN_USEFUL_LITERAL: usize = 2;
const MAX_LITERALS: usize = 16;

pub enum Pattern {
    Literal(Box<Finder<'static>>),
    /// A line can match only if it holds one of `literals`; with none, every line is tried.
    Regex {
        regex: LineRegex,
        literals: Vec<Finder<'static>>,
    },
}

impl Pattern {
    /// A substring that ignores case and reads ё as е.
    pub fn literal(text: &str) -> Result<Self> {
        check(text)?;
        Ok(Self::Literal(Box::new(finder(&fold(text.nfc())))))
    }

    /// A regular expression. Like BSL, it ignores case unless it says `(?-i)`.
    pub fn regex(source: &str) -> Result<Self> {
        check(source)?;
        let source: String = source.nfc().collect();
        let tree = regex_syntax::parse(&source).ok();
        let (regex, required) = (LineRegex::new(&source, tree.as_ref())?, tree.as_ref().and_then(required_literals));
        Ok(Self::Regex { regex, literals: required.iter().flatten().map(|literal| finder(literal)).collect() })
    }

    /// The matching lines in order, as ranges of [`PackedText::folded`].
    pub(super) fn lines(&self, text: &PackedText) -> Vec<Range<usize>> {
        let folded = text.folded();
        match self {
            Self::Literal(finder) if text.has_combining_marks() => all_lines(folded)
                .filter(|line| {
                    onegate_work::checkpoint();
                    let composed = fold(text.restore(line.clone()).nfc());
                    finder.find(&composed).or_else(|| finder.find(&folded[line.clone()])).is_some()
                })
                .collect(),
            Self::Literal(finder) => lines_with(finder, text).collect(),
            Self::Regex { regex, literals } if literals.is_empty() => {
                let whole = text.restore(0..folded.len());
                let lines = all_lines(folded).zip(whole.split('\n'));
                let mut is_match = regex.matcher();
                lines.filter(|(_, line)| is_match(line)).map(|(range, _)| range).collect()
            }
            Self::Regex { regex, literals } => {
                let mut lines: Vec<_> = literals.iter().flat_map(|literal| lines_with(literal, text)).collect();
                lines.sort_unstable_by_key(|line| line.start);
                lines.dedup();
                let mut is_match = regex.matcher();
                lines.retain(|line| is_match(&text.restore(line.clone())));
                lines
            }
        }
    }
}

fn check(text: &str) -> Result<()> {
    let refuse =
        |cause: &str| Err(Problem::invalid(format!("the search text {cause}"), "Search for a part of one line."));
    if text.is_empty() {
        refuse("is empty")
    } else if text.len() > MAX_PATTERN_BYTES {
        refuse(&format!("is longer than {MAX_PATTERN_BYTES} bytes"))
    } else if text.contains('\n') {
        refuse("spans several lines, and a search matches one line at a time")
    } else {
        Ok(())
    }
}

/// Each line without its break. A final break starts no line.
pub(super) fn all_lines(folded: &[u8]) -> impl Iterator<Item = Range<usize>> + '_ {
    let unterminated = folded.last().is_some_and(|last| *last != b'\n').then_some(folded.len());
    let mut start = 0;
    memchr::memchr_iter(b'\n', folded).chain(unterminated).map(move |end| std::mem::replace(&mut start, end + 1)..end)
}

fn lines_with<'a>(finder: &'a Finder<'static>, text: &'a PackedText) -> impl Iterator<Item = Range<usize>> + 'a {
    text.blocks_with(finder.needle()).flat_map(move |block| {
        let (folded, mut from) = (&text.folded()[..block.end], block.start);
        std::iter::from_fn(move || {
            let found = from + finder.find(folded.get(from..)?)?;
            let start = memchr::memrchr(b'\n', &folded[..found]).map_or(0, |at| at + 1);
            let end = memchr::memchr(b'\n', &folded[found..]).map_or(folded.len(), |at| found + at);
            from = end + 1;
            Some(start..end)
        })
    })
}

/// Folded literals of which every match holds at least one.
fn required_literals(tree: &Hir) -> Option<Vec<Vec<u8>>> {
    match tree.kind() {
        HirKind::Literal(literal) => {
            let folded = fold(str::from_utf8(&literal.0).ok()?.chars());
            (folded.len() >= MIN_USEFUL_LITERAL).then(|| vec![folded])
        }
        HirKind::Capture(group) => required_literals(&group.sub),
        HirKind::Repetition(repetition) if repetition.min > 0 => required_literals(&repetition.sub),
        HirKind::Concat(parts) => {
            parts.iter().filter_map(required_literals).max_by_key(|literals| literals.iter().map(Vec::len).min())
        }
        HirKind::Alternation(branches) => {
            let literals = branches.iter().map(required_literals).collect::<Option<Vec<_>>>()?.concat();
            (literals.len() <= MAX_LITERALS).then_some(literals)
        }
        _ => None,
    }
}

fn finder(needle: &[u8]) -> Finder<'static> {
    FinderBuilder::new().build_forward_with_ranker(SourceFrequency::new(), needle).into_owned()
}

/// Tells `memmem` which bytes of a needle are rare in folded source; its own table is for English in UTF-8.
struct SourceFrequency(Vec<u8>);

impl SourceFrequency {
    fn new() -> Self {
        Self(fold("\tо еанитс\nрлвкмдпуыя.зь/()б;гч,й=\"цфжх|юшъщэeatrion".chars()))
    }
}

impl HeuristicFrequencyRank for SourceFrequency {
    fn rank(&self, byte: u8) -> u8 {
        self.0.iter().position(|common| *common == byte).map_or(0, |place| 240 - place as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(pattern: Result<Pattern>, text: &str) -> Vec<String> {
        let text = PackedText::new(text);
        pattern.unwrap().lines(&text).into_iter().map(|line| text.restore(line)).collect()
    }

    #[test]
    fn a_line_is_reported_once() {
        assert_eq!(
            found(Pattern::literal("расчет"), "Расчёт + РАСЧЕТ\nнет\n\tрасчёт"),
            ["Расчёт + РАСЧЕТ", "\tрасчёт"]
        );
    }

    #[test]
    fn a_decomposed_letter_matches_on_either_side() {
        assert_eq!(found(Pattern::literal("Новыи\u{306}"), "Новый\nНовыи"), ["Новый"]);
        assert_eq!(found(Pattern::literal("Новый"), "Новыи\u{306}\nНовыи"), ["Новыи\u{306}"]);
    }

    #[test]
    fn a_regex_finds_the_same_lines_with_and_without_literals() {
        let text = "Если А Тогда\n\nИначеЕсли Б Тогда\n  возврат 1;\nКонецЕсли;\n";
        for source in [r"^если|возврат\s+\d", r"(Иначе)?Если .", r"^$", r"(?-i)Возврат", r"\d;$", r"(Тогда){0,1}$"]
        {
            let plain = regex::RegexBuilder::new(source).case_insensitive(true).build().unwrap();
            let expected: Vec<_> = text.lines().filter(|line| plain.is_match(line)).collect();
            assert_eq!(found(Pattern::regex(source), text), expected, "{source}");
        }
    }
}
