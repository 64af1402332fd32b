//! Searches over many modules: every match is counted, and only one page of them is kept.

use std::ops::Range;

use crate::{Module, ModuleText, Pattern};

/// One matching line.
pub struct Hit<'a> {
    pub module: &'a Module,
    /// Counted from 1.
    pub line: u32,
    pub text: String,
}

/// How many lines match in each module of a list.
pub struct Hits<'m, 'p> {
    pattern: &'p Pattern,
    modules: Vec<Matched<'m>>,
}

struct Matched<'m> {
    module: &'m Module,
    text: &'m ModuleText,
    /// Only these lines count, when the search is within one routine.
    within: Option<Range<u32>>,
    count: usize,
}

impl<'m, 'p> Hits<'m, 'p> {
    /// Scans `modules` on all cores; call it off the async threads. `within` may narrow a module to some lines.
    pub fn count(
        modules: &[&'m Module],
        pattern: &'p Pattern,
        within: impl Fn(&Module) -> Option<Range<u32>> + Sync,
    ) -> Self {
        let scan = |module: &&'m Module| {
            let mut matched = Matched { module, text: module.text()?, within: within(module), count: 0 };
            matched.count = match matched.within {
                None => matched.text.count_matches(pattern),
                Some(_) => matched.lines(pattern).count(),
            };
            (matched.count > 0).then_some(matched)
        };
        Self { pattern, modules: onegate_work::flat_map(modules, scan) }
    }

    /// The modules that match, in order, with their numbers of lines.
    pub fn modules(&self) -> impl Iterator<Item = (&'m Module, usize)> {
        self.modules.iter().map(|matched| (matched.module, matched.count))
    }

    /// The hits at these positions of the whole list.
    pub fn page(&self, window: Range<usize>) -> Vec<Hit<'m>> {
        let (mut hits, mut passed) = (Vec::new(), 0);
        for matched @ Matched { module, text, count, .. } in &self.modules {
            let (skip, room) = (window.start.saturating_sub(passed), window.len() - hits.len());
            passed += count;
            if skip < *count && room > 0 {
                let lines = matched.lines(self.pattern).skip(skip).take(room);
                hits.extend(lines.map(|(line, range)| Hit { module, line, text: text.restore(range) }));
            }
        }
        hits
    }
}

impl Matched<'_> {
    fn lines(&self, pattern: &Pattern) -> impl Iterator<Item = (u32, Range<usize>)> {
        self.text.matches(pattern).filter(|(line, _)| self.within.as_ref().is_none_or(|within| within.contains(line)))
    }
}
