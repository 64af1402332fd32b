//! Judges the places in a module's strings and comments.

use std::ops::Range;

use onegate_base::ExactName;
use onegate_bsl::{Span, StringValue};
use onegate_metadata::{Address, Kind, ModuleRole, Step};

use super::places::{Place, Places, Verdict, is_letter};
use super::{Rename, query};
use crate::key::is_any;
use crate::spelled;
use crate::workspace::ObjectName;

/// Whether dotted names that end in the old name spell the renamed thing from its object's kind on:
/// `Справочник.Товары.Артикул`, `Метаданные.Документы.Заказ.Формы.Список`, `Цены.Округлить`.
pub(super) fn is_full_path(rename: &Rename<'_>, path: &[&str]) -> bool {
    let Some(entity) = rename.entity() else { return false };
    if entity.kind == Kind::CommonModule && rename.is_routine {
        let [before @ .., module, _] = path else { return false };
        // In `Объект.Цены` and `Справочники.Цены` the module's name is something else's.
        let may_precede =
            |word: &&str| is_any(word, &["", "см", "see"]) || Kind::parse_any(word) == Some(Kind::CommonModule);
        return ExactName::same(module, entity.name) && before.last().is_none_or(may_precede);
    }
    let starts_at = |start: usize| {
        let head = path[start..start + 2].join(".");
        let is_ours = spelled::any_object(&head).is_some_and(|(named, _)| named == entity);
        is_ours && spells(&rename.at.steps[1..], &path[start + 2..])
    };
    (0..path.len().saturating_sub(1)).any(starts_at)
}

/// A step's kind may be left out, except a form's or a command's: without it the word names a default one.
fn spells(steps: &[Step], words: &[&str]) -> bool {
    let [step, later @ ..] = steps else { return words.is_empty() };
    let name = step.name.as_deref().unwrap_or_default();
    let is_kind = |word: &str| names_kind(word, step.kind);
    match (step.kind, words) {
        (Kind::Module, _) => {
            let names = ModuleRole::parse(name).map(ModuleRole::platform_names).unwrap_or_default();
            let is_named = words.first().is_some_and(|word| is_any(word, &names)) && spells(later, &words[1..]);
            is_named || (name == ModuleRole::Manager.english() && spells(later, words))
        }
        (_, [kind, word, rest @ ..]) if is_kind(kind) && ExactName::same(word, name) && spells(later, rest) => true,
        (Kind::Form | Kind::Command | Kind::Subsystem, _) => false,
        (_, [word, rest @ ..]) => ExactName::same(word, name) && spells(later, rest),
        (_, []) => false,
    }
}

fn names_kind(word: &str, kind: Kind) -> bool {
    Kind::parse_any(word) == Some(kind) || is_any(word, &["ЗначенияПеречисления"])
}

/// `БиблиотекаКартинок.Имя` and the like, whose members inference does not list.
pub(super) fn is_of_library(rename: &Rename<'_>, path: &[&str]) -> bool {
    let libraries: &[&str] = match rename.at.kind() {
        Kind::CommonPicture => &["БиблиотекаКартинок", "PictureLib"],
        Kind::StyleItem => &["ЦветаСтиля", "StyleColors", "ШрифтыСтиля", "StyleFonts", "РамкиСтиля", "StyleBorders"],
        _ => &[],
    };
    match path {
        [library, _] => is_any(library, libraries),
        // Code cannot leave the kind out: `Метаданные.Документы.Заказ.Комментарий` is a property of the metadata object.
        [_, _, .., kind, _] => names_kind(kind, rename.at.kind()) && is_full_path(rename, path),
        _ => false,
    }
}

/// A comment's links name types for the checks, so they follow. Its prose is left alone.
pub(super) fn judge_comments(rename: &Rename<'_>, module: &Address, places: &mut Places<'_>, range: Range<usize>) {
    for place in places.within(range) {
        let (path, name) = (places.path_to(place), &places.list[place].name);
        let earlier = places.text[..name.start].trim_end_matches([' ', '\t', '.']);
        let is_link = is_any(earlier.rsplit(|letter| !is_letter(letter)).next().unwrap_or_default(), &["см", "see"]);
        let is_own_link = is_link && rename.is_routine && rename.lies_in(module);
        let is_module = rename.at.kind() == Kind::CommonModule && path.len() == 1 && is_called(places, place);
        places.list[place].verdict = Verdict::ours_if(is_own_link || is_module || is_full_path(rename, &path));
    }
}

/// Whether a place is followed by a dot and an export of the renamed common module, or by any name in a comment.
fn is_called(places: &Places<'_>, place: usize) -> bool {
    places.text[places.list[place].name.end..].strip_prefix('.').is_some_and(|rest| rest.starts_with(is_letter))
}

pub(super) fn judge_literal(
    rename: &Rename<'_>,
    module: &Address,
    places: &mut Places<'_>,
    literal: Span,
    unknown: Verdict,
) {
    let (text, content) = (places.text, literal.of(places.text));
    let may_have_name = !places.within(literal.range()).is_empty() || !query::endings(rename).is_empty();
    if !may_have_name || content.len() < 2 || !content.ends_with('"') {
        return;
    }
    if !rename.is_routine && is_query_or_piece(text, literal) {
        let value = StringValue::read(text, literal);
        let judged = query::judged(rename, &value.text, None);
        for Place { name, verdict, .. } in &judged.list {
            let start = value.source_offset(name.start) as usize;
            places.put(Place { name: start..start + name.len(), verdict: *verdict, is_in_query: true });
        }
        // The byte before an offset lies on the same line, whatever follows.
        let insertions =
            judged.insertions.iter().map(|(at, alias)| (value.source_offset(at - 1) as usize + 1, alias.clone()));
        return places.insertions.extend(insertions);
    }
    let is_prose = content.contains('\'') || spelled::words(content).any(|it| it.starts_with(char::is_lowercase));
    for place in places.within(literal.range()) {
        let path = places.path_to(place);
        places.list[place].verdict = if is_full_path(rename, &path) || is_data_path(rename, module, &path) {
            Verdict::Ours
        } else if rename.at.kind() == Kind::CommonModule && path.len() == 1 && is_called(places, place) {
            let routine = spelled::words(&text[places.list[place].name.end + 1..]).next().unwrap_or_default();
            if rename.before.interface(rename.at).routine(routine).is_some() { Verdict::Ours } else { unknown }
        } else if is_prose && path.len() == 1 {
            Verdict::Other
        } else if rename.is_routine && !rename.lies_in(module) {
            // The name of another module's routine.
            let is_of_module = |name| rename.before.object(ObjectName { kind: Kind::CommonModule, name }).is_some();
            if matches!(path[..], [.., name, _] if is_of_module(name)) { Verdict::Other } else { Verdict::Possible }
        } else if rename.is_routine {
            Verdict::Likely
        } else {
            unknown
        };
    }
}

fn is_query_or_piece(text: &str, literal: Span) -> bool {
    const WORDS: [&str; 11] =
        ["ВЫБРАТЬ", "SELECT", "ИЗ", "FROM", "ГДЕ", "WHERE", "КАК", "AS", "СОЕДИНЕНИЕ", "JOIN", "УПОРЯДОЧИТЬ"];
    let content = literal.of(text);
    spelled::is_query(text, literal)
        || (!content.contains('\'') && spelled::words(content).any(|it| WORDS.contains(&it)))
}

/// `Объект.Артикул` or `Объект.Товары.Цена`, in a module of that object or of its form.
fn is_data_path(rename: &Rename<'_>, module: &Address, path: &[&str]) -> bool {
    let [holder, fields @ ..] = path else { return false };
    let steps = rename.at.steps.get(1..).unwrap_or_default();
    let is_data = |step: &Step| step.kind.is_field() || step.kind == Kind::TabularSection;
    is_any(holder, &["Объект", "Object", "Запись", "Record"])
        && ObjectName::owning(module) == rename.entity()
        && !steps.is_empty()
        && steps.iter().all(is_data)
        && spells(steps, fields)
}
