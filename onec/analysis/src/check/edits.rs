//! The findings that edits bring. Only the routines that an edit changed are checked, and those that depend on them.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use onegate_base::ExactName;
use onegate_bsl::{RoutineHead, outline, token_spans};
use onegate_metadata::Address;

use super::{Code, Extent, Finding, Severity, review_stored};
use crate::infer::{CALL_DEPTH, summary_of};
use crate::key::Key;
use crate::{IndexedModule, Site, Via, Workspace, callers, spelled};

/// Calls through a value of an unknown type match by name alone, and a common name has thousands.
const MAX_POSSIBLE_CALLERS: usize = 100;

/// What is checked in one module.
#[derive(Default)]
struct Work {
    routines: HashSet<Key>,
    is_whole: bool,
    is_edited: bool,
}

/// What the check finds in `after` and not in `before`, in the `edited` modules and in their callers. Addresses in
/// `declared` count as existing.
/// `modules` is asked only if an edit changes what an exported routine takes, does to its arguments or gives.
pub fn added_findings<M: IndexedModule>(
    before: &Workspace<'_>,
    after: &Workspace<'_>,
    edited: &[Address],
    declared: &[Address],
    modules: impl FnOnce() -> Vec<M>,
) -> Vec<Finding> {
    let plan: Vec<_> = plan(before, after, edited, modules).into_iter().collect();
    let added = onegate_work::flat_map(&plan, |(at, work)| {
        let extent = match work {
            Work { is_whole: true, .. } => Extent::Whole,
            Work { is_edited: true, routines, .. } => Extent::Edited(routines),
            Work { routines, .. } => Extent::Routines(routines),
        };
        let found =
            without_earlier(review_stored(after, at, extent).findings, || review_stored(before, at, extent).findings);
        found.into_iter().map(|finding| finding.in_module(at))
    });
    let mut findings: Vec<Finding> =
        added.into_iter().filter(|finding| !declared.iter().any(|address| declares(address, finding))).collect();
    // A routine that was there before the edit is surely not one of the platform's.
    let was_declared =
        |finding: &Finding| finding.at.as_ref().is_some_and(|at| before.interface(at).routine(&finding.name).is_some());
    findings
        .iter_mut()
        .filter(|finding| finding.is_lost_handler() || (finding.code == Code::UnknownRoutine && was_declared(finding)))
        .for_each(|finding| finding.severity = Severity::Error);
    findings
}

fn plan<M: IndexedModule>(
    before: &Workspace<'_>,
    after: &Workspace<'_>,
    edited: &[Address],
    modules: impl FnOnce() -> Vec<M>,
) -> BTreeMap<Address, Work> {
    let (modules, mut plan) = (LazyCell::new(modules), BTreeMap::<Address, Work>::new());
    let mut changed: Vec<(Address, HashSet<Key>)> = vec![];
    for at in edited {
        let [old, new] = [before, after].map(|workspace| workspace.text(at).unwrap_or_default());
        let (routines, is_rest_changed) = difference(&old, &new);
        for part in after.in_each_set(at) {
            let is_whole = part != *at || is_rest_changed || !before.has_same_base(after);
            let work = plan.entry(part).or_default();
            (work.is_whole, work.is_edited) = (work.is_whole || is_whole, true);
        }
        changed.push((at.clone(), routines));
    }
    // A changed result reaches as many calls away as results are followed.
    for round in 0..=CALL_DEPTH {
        changed.iter().for_each(|(at, routines)| plan.entry(at.clone()).or_default().routines.extend(routines));
        if round == CALL_DEPTH {
            break;
        }
        let seen = onegate_work::map(&changed, |(at, routines)| {
            let names = seen_changed(before, after, at, routines);
            let keys: HashSet<Key> = names.iter().map(|(name, _)| Key::of(name)).collect();
            let text = (!keys.is_empty()).then(|| after.text(at)).flatten();
            (names, naming(&text.unwrap_or_default(), &keys))
        });
        let (mut next, mut calling) = (BTreeMap::<Address, HashSet<Key>>::new(), BTreeMap::<usize, Vec<u32>>::new());
        for ((at, _), (names, own_callers)) in std::mem::take(&mut changed).into_iter().zip(seen) {
            next.entry(at.clone()).or_default().extend(own_callers);
            for (name, _) in names.iter().filter(|(_, export)| *export) {
                let calls = callers(before, &modules, &at, name, true);
                let takes_possible = calls.iter().filter(|call| !call.sure).count() <= MAX_POSSIBLE_CALLERS;
                for call in calls.iter().filter(|call| call.via != Via::String && (call.sure || takes_possible)) {
                    if let Site::Line { module, line } = call.site {
                        calling.entry(module).or_default().push(line);
                    }
                }
            }
        }
        let calling = Vec::from_iter(calling.into_iter().map(|(module, lines)| (&modules[module], lines)));
        let around = onegate_work::map(&calling, |(module, lines)| routines_around(&module.source(), lines));
        for ((module, _), routines) in calling.iter().zip(around) {
            next.entry(module.address().clone()).or_default().extend(routines.iter().flatten());
            if routines.contains(&None) {
                plan.entry(module.address().clone()).or_default().is_whole = true;
            }
        }
        changed.extend(next.into_iter().filter(|(_, routines)| !routines.is_empty()));
    }
    plan
}

/// The routine of each line. `None` is the code outside routines.
fn routines_around(text: &str, lines: &[u32]) -> Vec<Option<Key>> {
    let heads = outline(text);
    let around = |line: &u32| {
        heads.get(heads.partition_point(|head| head.last_line < *line)).filter(|head| head.first_line <= *line)
    };
    lines.iter().map(|line| around(line).map(|head| Key::of(head.name.of(text)))).collect()
}

/// The routines that differ between two texts, and whether the code around the routines does.
fn difference(old: &str, new: &str) -> (HashSet<Key>, bool) {
    /// Each routine's text, and the tokens outside routines.
    fn parts(text: &str) -> (HashSet<(Key, &str)>, Vec<&str>) {
        let (heads, mut rest, mut end) = (outline(text), vec![], 0);
        for span in heads.iter().map(RoutineHead::span_with_doc).chain([onegate_bsl::Span::new(text.len(), text.len())])
        {
            let between = text.get(end..span.start as usize).unwrap_or_default();
            rest.extend(token_spans(between).map(|token| token.of(between)));
            end = span.end as usize;
        }
        (heads.iter().map(|head| (Key::of(head.name.of(text)), head.span_with_doc().of(text))).collect(), rest)
    }
    let [(old_routines, old_rest), (new_routines, new_rest)] = [old, new].map(parts);
    let mut routines: HashSet<Key> = old_routines.symmetric_difference(&new_routines).map(|(name, _)| *name).collect();
    // A moved `#Если` changes a routine without touching its text.
    let [old, new] = [old, new].map(crate::Interface::of_text);
    let is_moved = |(name, signature): &(&Key, &std::sync::Arc<_>)| {
        new.routines.get(name).is_some_and(|other| !other.is_called_as(signature))
    };
    routines.extend(old.routines.iter().filter(is_moved).map(|(name, _)| *name));
    (routines, old_rest != new_rest || old.variables != new.variables)
}

/// Those of the routines that a caller can tell have changed, each with whether it was exported.
fn seen_changed(
    before: &Workspace<'_>,
    after: &Workspace<'_>,
    at: &Address,
    routines: &HashSet<Key>,
) -> Vec<(String, bool)> {
    let (old, new) = (before.interface(at), after.interface(at));
    let changed = routines.iter().filter_map(|name| match (old.routines.get(name), new.routines.get(name)) {
        (Some(old), Some(new))
            if old.is_called_as(new) && summary_of(before, at, old) == summary_of(after, at, new) =>
        {
            None
        }
        (Some(old), _) => Some((old.name.clone(), old.export)),
        (None, new) => Some((new?.name.clone(), false)),
    });
    changed.collect()
}

/// The routines of a text that hold any of the names.
fn naming(text: &str, names: &HashSet<Key>) -> Vec<Key> {
    let heads = outline(text);
    let holds =
        |head: &&RoutineHead| spelled::words(head.span_with_doc().of(text)).any(|word| names.contains(&Key::of(word)));
    heads.iter().filter(holds).map(|head| Key::of(head.name.of(text))).collect()
}

/// Lines move in an edit, so a finding is known by its code, its name and its routine.
fn without_earlier(mut findings: Vec<Finding>, earlier: impl FnOnce() -> Vec<Finding>) -> Vec<Finding> {
    findings.retain(|finding| finding.code != Code::SyntaxError);
    if findings.is_empty() {
        return findings;
    }
    let identity = |finding: &Finding| {
        (finding.code, ExactName::new(&finding.name), finding.routine.as_deref().map(ExactName::new))
    };
    let mut known = HashMap::default();
    earlier().iter().for_each(|finding| *known.entry(identity(finding)).or_insert(0) += 1);
    findings.retain(|finding| {
        let left = known.entry(identity(finding)).or_insert(0);
        *left -= 1;
        *left < 0
    });
    findings
}

/// A new attribute brings its owner along, and a new tabular section its rows: any step may be the missing name.
fn declares(address: &Address, finding: &Finding) -> bool {
    let is_about_name = matches!(
        finding.code,
        Code::UnknownObject
            | Code::UnknownEnumValue
            | Code::UnknownPredefined
            | Code::UnknownAttribute
            | Code::UnknownFormItem
            | Code::UnknownRoutine
            | Code::UnknownName
            | Code::UnknownInQuery
            | Code::UnknownColumn
    );
    let top = Address { steps: address.steps.iter().take(1).cloned().collect(), ..address.clone() };
    let in_owner = finding.owner.as_ref().is_none_or(|owner| owner.same_place(&top));
    is_about_name
        && in_owner
        && address.steps.iter().filter_map(|step| step.name.as_deref()).any(|name| ExactName::same(name, &finding.name))
}
