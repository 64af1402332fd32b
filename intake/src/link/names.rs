//! Every object and field of a base by the words of its name and synonym.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use onegate_metadata::{Address, Entity, Kind, MAIN, Object, Schema, Standard, Uuid};

use super::{Link, Links, MIN_CONFIDENCE};
use crate::words::{Phrase, Word, shape};

/// The standard attributes that users see.
pub(super) const VISIBLE: [Standard; 9] = {
    use Standard::*;
    [Code, Description, Parent, Owner, Date, Number, Period, Recorder, Posted]
};
const MAX_ALTERNATIVES: usize = 3;
/// What a match keeps of its confidence when another place fits as well.
const AMBIGUOUS: f32 = 0.75;
/// How much the other terms of a table or a screen can add in choosing between places.
const COMPANY_WEIGHT: f32 = 0.3;

/// A position in [`Names::entries`].
pub(super) type Id = usize;

pub(super) struct Entry {
    uuid: Uuid,
    standard: Option<Standard>,
    pub kind: Kind,
    /// The top-level object that it is or lies in.
    pub top: Id,
    parent: Id,
    spellings: [usize; 2],
}

pub(super) struct Spelling {
    pub phrase: Phrase,
    pub entries: Vec<Id>,
}

#[derive(Default)]
pub struct Names {
    schema: Arc<Schema>,
    pub(super) entries: Vec<Entry>,
    spellings: Vec<Spelling>,
    /// Each word with the spellings that hold it.
    words: Vec<(Arc<Word>, Vec<usize>)>,
    /// By all their letters, for a label that OCR cut in another place.
    whole: HashMap<Vec<char>, usize>,
}

#[derive(Default)]
struct Builder {
    names: Names,
    words: HashMap<String, usize>,
}

/// Objects that a user can see, and so can mean by a word.
fn is_seen(kind: Kind) -> bool {
    use Kind::*;
    kind.is_reference()
        || kind.is_register()
        || matches!(kind, Report | DataProcessor | DocumentJournal | Constant | CommonForm)
}

impl Builder {
    fn spelling(&mut self, text: &str) -> usize {
        let Self { names: Names { whole, spellings, words, .. }, words: known, .. } = self;
        *whole.entry(shape(text)).or_insert_with(|| {
            let phrase = Phrase::with(text, |word| {
                let word = word.trim_end_matches(['.', '-']).to_lowercase();
                let id = *known.entry(word).or_insert_with_key(|word| {
                    words.push((Arc::new(Word::new(word)), Vec::new()));
                    words.len() - 1
                });
                words[id].1.push(spellings.len());
                words[id].0.clone()
            });
            spellings.push(Spelling { phrase, entries: Vec::new() });
            spellings.len() - 1
        })
    }

    fn add(&mut self, object: &Object, standard: Option<Standard>, parent: Option<Id>) -> Id {
        let id = self.names.entries.len();
        let (kind, texts) = match standard {
            Some(standard) => (Kind::StandardAttribute, [standard.russian(); 2]),
            None if object.synonym.text().is_empty() => (object.kind, [object.name.as_str(); 2]),
            None => (object.kind, [object.name.as_str(), object.synonym.text()]),
        };
        let spellings = texts.map(|text| self.spelling(text));
        for spelling in spellings {
            let entries = &mut self.names.spellings[spelling].entries;
            entries.extend((entries.last() != Some(&id)).then_some(id));
        }
        let top = parent.map_or(id, |parent| self.names.entries[parent].top);
        self.names.entries.push(Entry {
            uuid: object.uuid,
            standard,
            kind,
            top,
            parent: parent.unwrap_or(id),
            spellings,
        });
        id
    }

    fn add_children(&mut self, schema: &Schema, entity: Entity<'_>, parent: Id) {
        let is_named =
            |kind: Kind| kind.is_field() || matches!(kind, Kind::TabularSection | Kind::EnumValue | Kind::Command);
        for child in schema.children(entity).filter(|child| is_named(child.object.kind)) {
            let id = self.add(child.object, None, Some(parent));
            self.add_children(schema, child, id);
        }
    }
}

impl Names {
    pub(crate) fn new(schema: Arc<Schema>) -> Self {
        let mut builder = Builder::default();
        for entity in schema.objects().filter(|entity| is_seen(entity.object.kind)) {
            let top = builder.add(entity.object, None, None);
            let standard = entity.set.standard_attributes(entity.object).into_iter().map(|each| each.name);
            for standard in standard.filter(|standard| VISIBLE.contains(standard)) {
                builder.add(entity.object, Some(standard), Some(top));
            }
            builder.add_children(&schema, entity, top);
        }
        Self { schema, ..builder.names }
    }

    pub(super) fn address(&self, id: Id) -> Address {
        let entry = &self.entries[id];
        let at = self.schema.sets().find_map(|set| set.address_of(entry.uuid)).unwrap_or_else(|| Address::root(MAIN));
        entry.standard.iter().fold(at, |at, standard| at.child(Kind::StandardAttribute, standard.english()))
    }

    pub(super) fn phrases(&self, id: Id) -> [&Phrase; 2] {
        self.entries[id].spellings.map(|spelling| &self.spellings[spelling].phrase)
    }

    /// The spellings that hold a word like this one.
    pub(super) fn holding(&self, word: &Word) -> impl Iterator<Item = &Spelling> {
        self.ids_holding(word).map(|spelling| &self.spellings[spelling])
    }

    fn ids_holding(&self, word: &Word) -> impl Iterator<Item = usize> {
        self.words.iter().filter(|(known, _)| word.likeness(known) > 0.0).flat_map(|(_, spellings)| spellings).copied()
    }

    /// Everything that `term` may mean, in no order.
    fn meanings(&self, term: &str) -> HashMap<Id, f32> {
        onegate_work::checkpoint();
        let label = Phrase::new(term);
        let mut spellings: HashSet<usize> = label.words.iter().flat_map(|word| self.ids_holding(word)).collect();
        spellings.extend(self.whole.get(&shape(term)));
        let mut found = HashMap::default();
        for Spelling { phrase, entries } in spellings.into_iter().map(|spelling| &self.spellings[spelling]) {
            // No owner can explain the label better than the label itself.
            if label.means(phrase, &[&label]) < MIN_CONFIDENCE {
                continue;
            }
            for id in entries {
                let Entry { top, parent, .. } = self.entries[*id];
                // Half of an object's name is too little: `Основные` is not `ОсновнойСклад`.
                if top == *id && label.mentions(phrase) < MIN_CONFIDENCE && label.means(phrase, &[]) < 1.0 {
                    continue;
                }
                let score = label.means(phrase, &[self.phrases(top), self.phrases(parent)].concat());
                let best: &mut f32 = found.entry(*id).or_default();
                *best = best.max(score);
            }
        }
        found.retain(|_, score| *score >= MIN_CONFIDENCE);
        found
    }

    /// Matches terms that stand together, under a title that may name their object.
    pub(super) fn match_together<'t>(&self, terms: &'t [String], title: &str) -> Company<'_, 't> {
        let meanings: Vec<_> = terms.iter().map(|term| self.meanings(term)).collect();
        let mut support: HashMap<Id, f32> = HashMap::default();
        for meaning in &meanings {
            let mut of_tops: HashMap<Id, f32> = HashMap::default();
            for (id, score) in meaning {
                let best = of_tops.entry(self.entries[*id].top).or_default();
                *best = best.max(*score);
            }
            of_tops.into_iter().for_each(|(top, score)| *support.entry(top).or_default() += score);
        }
        let title = Phrase::new(title);
        let named = title.words.iter().flat_map(|word| self.holding(word)).flat_map(|spelling| &spelling.entries);
        for top in named.filter(|id| self.entries[**id].top == **id).collect::<HashSet<_>>() {
            let said = self.phrases(*top).map(|name| title.mentions(name)).into_iter().fold(0.0, f32::max);
            *support.entry(*top).or_default() += 1.5 * said * said;
        }
        Company { names: self, terms, meanings, support }
    }

    /// The best of `places`, each given with its rank and its confidence.
    pub(super) fn choose(&self, term: &str, mut places: Vec<(Id, f32, f32)>) -> Option<Link> {
        places.sort_by(|left, right| right.1.total_cmp(&left.1).then(left.0.cmp(&right.0)));
        let (best, rank, confidence) = *places.first()?;
        let rivals = places[1..].iter().take_while(|(_, other, _)| rank - other < 0.01).take(MAX_ALTERNATIVES);
        let also: Vec<Address> = rivals.map(|(id, ..)| self.address(*id)).collect();
        let confidence = if also.is_empty() { confidence } else { MIN_CONFIDENCE.max(confidence * AMBIGUOUS) };
        Some(Link { also, ..Link::new(term, self.address(best), confidence) })
    }
}

/// Terms that were matched together.
pub(super) struct Company<'n, 't> {
    names: &'n Names,
    terms: &'t [String],
    meanings: Vec<HashMap<Id, f32>>,
    /// How much of the terms and the title each top-level object explains.
    support: HashMap<Id, f32>,
}

impl Company<'_, '_> {
    /// The top-level objects that explain the most, best first.
    pub fn objects(&self) -> impl Iterator<Item = Address> {
        let mut tops: Vec<(Id, f32)> = self.support.iter().map(|(top, support)| (*top, *support)).collect();
        tops.sort_by(|left, right| right.1.total_cmp(&left.1).then(left.0.cmp(&right.0)));
        tops.into_iter().map(|(top, _)| self.names.address(top))
    }

    pub fn link(&self, term: usize) -> Option<Link> {
        self.link_where(term, |_| true)
    }

    pub fn link_where(&self, term: usize, fits: impl Fn(Id) -> bool) -> Option<Link> {
        let most = self.support.values().copied().fold(f32::EPSILON, f32::max);
        let ranked = |(id, score): (&Id, &f32)| {
            let support = self.support.get(&self.names.entries[*id].top).copied().unwrap_or_default();
            (*id, score + COMPANY_WEIGHT * support / most, *score)
        };
        self.names
            .choose(&self.terms[term], self.meanings[term].iter().filter(|(id, _)| fits(**id)).map(ranked).collect())
    }

    pub fn add_to(&self, links: &mut Links) {
        self.terms.iter().enumerate().for_each(|(index, term)| links.add(term, self.link(index)));
    }
}
