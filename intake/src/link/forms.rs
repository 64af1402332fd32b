//! Finds the form on a screenshot: its labels name likely objects, and their forms are compared item by item.

use onegate_analysis::BodyReader;
use onegate_base::{LooseName, Result};
use onegate_metadata::{Address, Configuration, Form, FormItem, Kind, Object, Standard};
use onegate_snapshots::LayerChoice;
use onegate_snapshots::indexes::SnapshotReader;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Facts, Link, Linker, MIN_CONFIDENCE, rounded};
use crate::screen::Description;
use crate::words::Phrase;

const MAX_LABELS: usize = 150;
const MAX_OBJECTS: usize = 8;
const MAX_FORMS_READ: usize = 60;
const MAX_FORMS_SHOWN: usize = 3;
const MIN_MATCHED_LABELS: usize = 2;
const MIN_FORM_CONFIDENCE: f32 = 0.4;
/// The platform draws these itself, so they tell no form from another.
const PLATFORM_LABELS: &str = "ок|ok|отмена|еще|закрыть|справка|записать|записать и закрыть|провести|провести и закрыть|\
    добавить|создать|создать группу|создать на основании|удалить|найти|отменить поиск|выбрать|да|нет|подробно|n";

#[derive(Debug, Serialize, JsonSchema)]
pub struct FormMatch {
    at: Address,
    confidence: f32,
    /// How many of the screen's labels it has.
    matched: usize,
}

struct Candidate {
    found: FormMatch,
    /// For each label.
    links: Vec<Option<Link>>,
}

impl Linker<'_> {
    pub(super) fn find_form(&self, seen: &Description, facts: &mut Facts) -> Result<()> {
        let (labels, sure) = labels(seen);
        let company = self.names.match_together(&labels, &seen.title);
        let phrases: Vec<Phrase> = labels.iter().map(|label| Phrase::new(label)).collect();
        let (reader, title) = (SnapshotReader::new(self.snapshot, LayerChoice::Working), Phrase::new(&seen.title));
        let mut candidates: Vec<Candidate> = Vec::new();
        let forms = company.objects().take(MAX_OBJECTS).flat_map(|object| self.forms_of(&object));
        for (configuration, path) in forms.take(MAX_FORMS_READ) {
            onegate_work::checkpoint();
            let at = configuration.address(&path);
            let Some(form) = reader.form(&at) else { continue };
            let items = shown_items(&form, path[0]);
            let links: Vec<_> =
                labels.iter().zip(&phrases).map(|(term, label)| best_item(term, label, &items, &at)).collect();
            let names = [path[0].name.as_str(), path[0].synonym.text(), form.title.text()];
            let named = names.map(|name| title.mentions(&Phrase::new(name))).into_iter().fold(0.0, f32::max);
            let (matched, weight) =
                (links.iter().flatten().count(), links.iter().flatten().map(|link| link.confidence).sum::<f32>());
            let expected = sure + links[sure..].iter().flatten().count();
            // Most of the screen must be on the form. The form may have more, on other pages.
            let confidence = 0.6 * weight / expected.max(1) as f32
                + 0.15 * (weight / items.len().max(1) as f32).min(1.0)
                + 0.25 * named;
            if matched >= MIN_MATCHED_LABELS && confidence >= MIN_FORM_CONFIDENCE {
                candidates.push(Candidate { found: FormMatch { at, confidence: rounded(confidence), matched }, links });
            }
        }
        facts.gaps.extend(reader.gaps()?);
        candidates.sort_by(|left, right| right.found.confidence.total_cmp(&left.found.confidence));
        for (index, label) in labels.iter().enumerate() {
            let link = candidates.first().and_then(|best| best.links[index].clone());
            // Loose text is mostly data, so only a form can confirm that it is a label.
            if link.is_some() || index < sure {
                let best = candidates.first().map(|best| &best.found.at);
                let is_near =
                    |id: usize| best.is_none_or(|form| self.names.address(self.names.entries[id].top).contains(form));
                facts.links.add(label, link.or_else(|| company.link_where(index, is_near)));
            }
        }
        facts.forms = candidates.into_iter().take(MAX_FORMS_SHOWN).map(|candidate| candidate.found).collect();
        Ok(())
    }

    fn forms_of(&self, at: &Address) -> Vec<(&Configuration, Vec<&Object>)> {
        let mut forms = Vec::new();
        for configuration in self.snapshot.sets().iter().map(|set| &*set.working.configuration) {
            let Some(object) = configuration.object(at.kind(), at.name().unwrap_or_default()) else { continue };
            forms.extend(object.kind.is_form().then(|| (configuration, vec![object])));
            forms.extend(configuration.children(object, Kind::Form).map(|form| (configuration, vec![object, form])));
        }
        forms
    }
}

/// The screen's labels, and how many of them, from the start, are surely labels.
fn labels(seen: &Description) -> (Vec<String>, usize) {
    let sure = seen.fields.iter().map(|field| &field.label).chain(seen.tables.iter().flat_map(|table| &table.columns));
    let mut labels: Vec<String> = Vec::new();
    let mut add = |label: &str| {
        let (label, folded) = (label.trim().trim_end_matches(':'), LooseName::new(label));
        let is_own = !PLATFORM_LABELS.split('|').any(|standard| standard == folded.trim_end_matches('.'));
        if is_own
            && !Phrase::new(label).words.is_empty()
            && labels.len() < MAX_LABELS
            && !labels.iter().any(|known| known == label)
        {
            labels.push(label.to_owned());
        }
        labels.len()
    };
    let sure = sure.chain(&seen.commands).map(|label| add(label)).last().unwrap_or(0);
    for label in seen.other_text.iter().flat_map(|line| line.split(" | ")) {
        add(label);
    }
    (labels, sure)
}

/// The items that show a label, each with what that label may be.
fn shown_items<'f>(form: &'f Form, owner: &Object) -> Vec<(&'f FormItem, Vec<Phrase>)> {
    let labelled = |item: &'f FormItem| {
        let path: Vec<&str> = item.data_path.iter().flat_map(|path| path.split('.')).collect();
        let child = |owner: &'_ Object, name: &str| owner.children.iter().position(|child| child.name == name);
        let field = path.iter().skip(1).try_fold(owner, |owner, name| Some(&owner.children[child(owner, name)?]));
        let name = path.last().copied().or(item.command.as_deref().and_then(|command| command.rsplit('.').next()));
        let attribute = form.attributes.iter().find(|each| Some(each.name.as_str()) == name).map(|each| &each.title);
        let command = form.commands.iter().find(|each| Some(each.name.as_str()) == name).map(|each| &each.title);
        let titles = [
            Some(&item.title),
            if path.len() > 1 { field.map(|field| &field.synonym) } else { None },
            attribute,
            command,
        ];
        let name = name.map(|name| Standard::parse(name).map_or(name, |standard| standard.russian()));
        let texts = titles.into_iter().flatten().map(|title| title.text()).chain(name).filter(|text| !text.is_empty());
        let phrases: Vec<Phrase> = texts.map(Phrase::new).collect();
        (!phrases.is_empty()).then_some((item, phrases))
    };
    form.all_items().filter(|item| !item.automatic).filter_map(labelled).collect()
}

fn best_item(term: &str, label: &Phrase, items: &[(&FormItem, Vec<Phrase>)], form: &Address) -> Option<Link> {
    let scores =
        items.iter().flat_map(|(item, phrases)| phrases.iter().map(move |phrase| (item, label.means(phrase, &[]))));
    let (item, score) = scores.min_by(|left, right| right.1.total_cmp(&left.1))?;
    (score >= MIN_CONFIDENCE).then(|| Link::new(term, form.child(Kind::Item, &item.name), score))
}
