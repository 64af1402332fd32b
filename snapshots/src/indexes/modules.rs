//! The indexes of one module. They are kept with its text, which snapshots share.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use onegate_analysis::record::FromRecord;
use onegate_analysis::retrieval::{Analyzer, Group, TermTable, Title, rank};
use onegate_analysis::{Facts, IndexedModule, Interface, ModuleSource};
use onegate_metadata::Address;
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use crate::cache::{Cache, Key};
use crate::{Module, ModuleText, Pattern, Routine, memory};

/// The indexes of this many modules are kept at a time, so a call that is stopped loses little.
const MODULES_AT_ONCE: usize = 1024;
const CHECK_WHILE_WAITING: Duration = Duration::from_millis(20);

#[derive(Debug, Default)]
pub(crate) struct ModuleIndexes {
    /// Where the facts and the terms are kept, by the checksum of the text.
    pub cache: Option<Arc<Cache>>,
    facts: OnceLock<Facts>,
    terms: OnceLock<TermTable>,
    interface: OnceLock<Arc<Interface>>,
    /// With a hash of the names that it was made of: an object can be renamed while its module stays.
    title: Mutex<Option<(u64, Arc<Title>)>>,
}

impl ModuleText {
    pub(super) fn interface(&self) -> Arc<Interface> {
        self.indexes.interface.get_or_init(|| Interface::of(&ModuleSource::Text(self.source())).into()).clone()
    }
}

/// A module that has text.
#[derive(Clone, Copy)]
pub struct Indexed<'a> {
    pub module: &'a Module,
}

fn with_text<'a>(modules: impl IntoIterator<Item = &'a Module>) -> impl Iterator<Item = Indexed<'a>> {
    modules.into_iter().filter(|module| module.has_text()).map(|module| Indexed { module })
}

/// Builds the facts that are missing, on all cores; call it off the async threads.
pub fn indexed<'a>(modules: impl IntoIterator<Item = &'a Module>) -> Vec<Indexed<'a>> {
    let mut missing = Vec::new();
    let all =
        with_text(modules).inspect(|each| missing.extend(each.module.facts.get().is_none().then_some(*each))).collect();
    fill(&missing, "facts", |indexes| &indexes.facts, |_, text| Facts::record(text));
    all
}

/// Gives an index to each module that lacks it: from the cache, or else by making its record and keeping that.
fn fill<T: FromRecord + Send + Sync>(
    modules: &[Indexed<'_>],
    sort: &str,
    cell: fn(&ModuleIndexes) -> &OnceLock<T>,
    record: fn(&mut Analyzer, &str) -> Bytes,
) {
    let lacks = |text: &&ModuleText| cell(&text.indexes).get().is_none();
    let missing = Vec::from_iter(modules.iter().map(Indexed::text).filter(lacks));
    if missing.is_empty() {
        return;
    }
    let cache = missing.iter().find_map(|text| text.indexes.cache.clone()).unwrap_or_default();
    let key = |text: &ModuleText| Key::new(sort, text.checksum());
    let set = |text: &ModuleText, record| T::from_record(record).map(|index| _ = cell(&text.indexes).set(index));
    cache.refresh();
    let missing = onegate_work::flat_map(&missing, |text| {
        cache.get(key(text)).and_then(|record| set(text, record)).is_none().then_some(*text)
    });
    // They remember their stems, which cost the most.
    let analyzers = Mutex::new(Vec::<Analyzer>::new());
    for texts in missing.chunks(MODULES_AT_ONCE) {
        // A call and the work in the background take turns, and each skips what the other has done.
        let _turn = (missing.len() > MODULES_AT_ONCE).then(|| {
            loop {
                match cache.indexing.try_lock_for(CHECK_WHILE_WAITING) {
                    Some(turn) => break turn,
                    None => onegate_work::checkpoint(),
                }
            }
        });
        let texts = Vec::from_iter(texts.iter().copied().filter(lacks));
        let records = onegate_work::map(&texts, |text| {
            onegate_work::checkpoint();
            let mut analyzer = analyzers.lock().pop().unwrap_or_default();
            let record = record(&mut analyzer, &text.source());
            analyzers.lock().push(analyzer);
            (key(text), record)
        });
        texts.iter().zip(cache.put(records)).for_each(|(text, (_, record))| _ = set(text, record));
    }
    memory::release_after(missing.len());
}

impl IndexedModule for Indexed<'_> {
    fn address(&self) -> &Address {
        self.module.address()
    }

    #[inline]
    fn facts(&self) -> &Facts {
        self.module.facts.get_or_init(|| self.text().indexes.facts.get_or_init(|| Facts::of(&self.source())).clone())
    }

    fn source(&self) -> String {
        self.text().source()
    }

    fn lines_with(&self, word: &str) -> Vec<u32> {
        let lines = |pattern| self.text().matches(&pattern).map(|(line, _)| line).collect();
        Pattern::literal(word).map(lines).unwrap_or_default()
    }
}

impl<'a> Indexed<'a> {
    pub fn text(&self) -> &'a ModuleText {
        self.module.text().expect("only modules with text are indexed")
    }

    /// The names and synonyms of the module's owners.
    fn title(&self, analyzer: &mut Analyzer) -> Arc<Title> {
        let owners = self.module.configuration().path_to(self.module.slot().owner).unwrap_or_default();
        let words = owners
            .iter()
            .flat_map(|owner| [owner.name.as_str()].into_iter().chain(owner.synonym.iter().map(|(_, text)| text)));
        let text = words.collect::<Vec<_>>().join(" ");
        let (hash, mut kept) = (xxh3_64(text.as_bytes()), self.text().indexes.title.lock());
        kept.take_if(|(known, _)| *known != hash);
        kept.get_or_insert_with(|| (hash, Title::new(analyzer, &text).into())).1.clone()
    }
}

/// A routine, or a module as such, that fits a phrase.
#[derive(Clone, Copy)]
pub struct Match<'a> {
    pub module: Indexed<'a>,
    /// 0 for the module; otherwise the routine's place in it, from 1.
    entry: usize,
    pub score: f32,
}

impl<'a> Match<'a> {
    pub fn routine(&self) -> Option<Routine<'a>> {
        self.module.text().routines().nth(self.entry.checked_sub(1)?)
    }
}

/// The terms and the title of each module.
pub(super) fn searchable<'a>(modules: &[Indexed<'a>]) -> Vec<(&'a TermTable, Arc<Title>)> {
    fill(modules, "terms", |indexes| &indexes.terms, TermTable::record);
    let prepare = |analyzer: &mut Analyzer, each: &Indexed<'a>| {
        let terms = each.text().indexes.terms.get_or_init(|| TermTable::of_module(analyzer, &each.source()));
        (terms, each.title(analyzer))
    };
    onegate_work::map_runs(modules, |_, run| {
        // One for the whole run, since it remembers its stems.
        let mut analyzer = Analyzer::default();
        run.iter().map(|each| prepare(&mut analyzer, each)).collect()
    })
}

/// Best first. Builds the tables that are missing, on all cores; call it off the async threads.
pub fn rank_routines<'a>(modules: &[&'a Module], phrase: &str) -> impl Iterator<Item = Match<'a>> + use<'a> {
    let modules: Vec<Indexed<'a>> = with_text(modules.iter().copied()).collect();
    let prepared = searchable(&modules);
    let groups: Vec<Group<'_>> = prepared.iter().map(|(table, title)| Group { table, title }).collect();
    let ranked = rank(phrase, &groups, true);
    ranked.into_iter().map(move |found| Match {
        module: modules[found.group as usize],
        entry: found.entry as usize,
        score: found.score,
    })
}
