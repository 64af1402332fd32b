//! Finds the objects and fields that a requirement or a message speaks of.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use onegate_base::LooseName;
use onegate_metadata::Kind;
use regex::Regex;

use super::names::{Id, Names};
use super::{Link, Links, MIN_CONFIDENCE};
use crate::pattern;
use crate::words::{Phrase, Word, split};

pub(super) const MAX_WORDS: usize = 1000;
const MAX_MARKED_TERMS: usize = 50;
/// In running text a synonym is too weak a sign.
const MIN_WORD_LIKENESS: f32 = 0.8;
const KIND_WORDS: [(&str, KindTest); 6] = [
    ("справочник", |kind| kind == Kind::Catalog),
    ("документ", |kind| kind == Kind::Document),
    ("регистр", Kind::is_register),
    ("отчет", |kind| kind == Kind::Report),
    ("обработка", |kind| kind == Kind::DataProcessor),
    ("перечисление", |kind| kind == Kind::Enum),
];

/// What the author clearly meant as a name: a quotation, a capitalised word after `реквизит`, or an identifier.
static MARKED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) [«"“']([^«»"“”'\n]{2,60})[»"”']
        | \b(?i:реквизит|пол[еяю]|колонк|справочник|документ|регистр|отч[её]т|флаг)\p{Ll}{0,3}\s+(\p{Lu}\w+)(?:[^\w.]|\.\s|\.?$)
        | обнаружено\s*\((\w+)\)
        | \b(\p{Lu}\p{Ll}+(?:\p{Lu}\p{Ll}*)+)\b"#,
    )
});

type KindTest = fn(Kind) -> bool;

struct Mention {
    text: Range<usize>,
    places: Vec<(Id, f32)>,
}

/// Says whether the whole text was read.
pub(super) fn link(names: &Names, text: &str, links: &mut Links) -> bool {
    let mut words = split(text);
    let is_whole = words.len() <= MAX_WORDS;
    let text = words.get(MAX_WORDS).map_or(text, |(at, _)| &text[..*at]);
    words.truncate(MAX_WORDS);
    let marked = MARKED.captures_iter(text).filter_map(|parts| parts.iter().skip(1).flatten().next());
    let marked: Vec<_> =
        marked.filter(|term| Kind::parse_any(term.as_str()).is_none()).take(MAX_MARKED_TERMS).collect();
    let mentions = mentions(names, &words);
    let is_top = |id: &Id| names.entries[*id].top == *id;
    let tops: Vec<Id> = mentions.iter().flat_map(|mention| &mention.places).map(|(id, _)| *id).filter(is_top).collect();
    let rank = |(id, score): &(Id, f32)| {
        let nearness = if is_top(id) {
            0.3
        } else if tops.contains(&names.entries[*id].top) {
            0.2
        } else {
            0.0
        };
        (*id, score + nearness, *score)
    };
    let mut found: Vec<(usize, &str, Option<Link>)> = Vec::new();
    for Mention { text: at, places } in &mentions {
        let term = text[at.clone()].trim_end_matches(['.', '-']);
        let mark = marked.iter().find(|mark| mark.start() <= at.start && at.start < mark.end());
        // A part of a marked name is not that name, and one plain word may be a field of a hundred objects.
        let is_part = mark.is_some_and(|mark| mark.start() < at.start || at.start + term.len() < mark.end());
        let is_sure = |place: &&(Id, f32)| {
            mark.is_some() || split(term).len() > 1 || is_top(&place.0) || tops.contains(&names.entries[place.0].top)
        };
        if !is_part && let Some(link) = names.choose(term, places.iter().filter(is_sure).map(rank).collect()) {
            found.push((at.start, term, Some(link)));
        }
    }
    for mark in marked.iter().filter(|mark| mark.as_str().contains(char::is_alphabetic)) {
        if !found.iter().any(|(at, term, _)| *at == mark.start() || LooseName::same(term, mark.as_str())) {
            let term = [mark.as_str().to_owned()];
            found.push((mark.start(), mark.as_str(), names.match_together(&term, text).link(0)));
        }
    }
    found.sort_by_key(|(at, ..)| *at);
    found.into_iter().for_each(|(_, term, link)| links.add(term, link));
    is_whole
}

/// From left to right, the longest runs of words that spell a whole name.
fn mentions(names: &Names, spans: &[(usize, &str)]) -> Vec<Mention> {
    let words: Vec<Word> = spans.iter().map(|(_, word)| Word::new(word.trim_end_matches('.'))).collect();
    let kind_words = KIND_WORDS.map(|(word, fits)| (Word::new(word), fits));
    let kind_named = |word: &Word| kind_words.iter().find(|(kind, _)| word.likeness(kind) > 0.8).map(|(_, fits)| *fits);
    let (mut mentions, mut at) = (Vec::new(), 0);
    while at < words.len() {
        onegate_work::checkpoint();
        let rest = &words[at..];
        let mut by_length: HashMap<usize, HashMap<Id, f32>> = HashMap::default();
        for spelling in names.holding(&rest[0]) {
            if let Some(score) = spelled(rest, &spelling.phrase) {
                let places = by_length.entry(spelling.phrase.words.len()).or_default();
                for id in &spelling.entries {
                    places.entry(*id).and_modify(|best| *best = best.max(score)).or_insert(score);
                }
            }
        }
        let longest = by_length.into_iter().max_by_key(|(length, _)| *length);
        let Some((length, places)) = longest.filter(|(length, _)| *length > 1 || kind_named(&rest[0]).is_none()) else {
            at += 1;
            continue;
        };
        let mut places: Vec<(Id, f32)> = places.into_iter().collect();
        let before = words[at.saturating_sub(2)..at].iter().rev().find_map(kind_named);
        if let Some(fits) = before.filter(|fits| places.iter().any(|(id, _)| fits(names.entries[*id].kind))) {
            places.retain(|(id, _)| fits(names.entries[*id].kind));
        }
        let (last_at, last) = spans[at + length - 1];
        mentions.push(Mention { text: spans[at].0..last_at + last.len(), places });
        at += length;
    }
    mentions
}

/// How well the first of `words` spell all of `name`.
fn spelled(words: &[Word], name: &Phrase) -> Option<f32> {
    let pairs = words.get(..name.words.len())?.iter().zip(&name.words);
    let likeness =
        |(word, own): (&Word, &Arc<Word>)| Some(word.likeness(own)).filter(|each| *each >= MIN_WORD_LIKENESS);
    let mean = pairs.map(likeness).sum::<Option<f32>>()? / name.words.len() as f32;
    (mean >= MIN_CONFIDENCE).then_some(mean)
}
