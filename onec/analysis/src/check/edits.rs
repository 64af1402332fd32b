//! The findings that edits bring, in the edited modules and in those that call them.

use foldhash::{HashMap, HashSet};
use onegate_base::ExactName;
use onegate_metadata::Address;

use super::{Code, Finding, Severity, check};
use crate::{IndexedModule, Site, Via, Workspace, callers};

/// What the check finds in `after` and not in `before`, in the `edited` modules and in their callers. Addresses in
/// `declared` count as existing.
/// `modules` is asked only if an edit changes how an exported routine is called.
pub fn added_findings<M: IndexedModule>(
    before: &Workspace<'_>,
    after: &Workspace<'_>,
    edited: &[Address],
    declared: &[Address],
    modules: impl FnOnce() -> Vec<M>,
) -> Vec<Finding> {
    let mut affected: Vec<Address> = edited.iter().flat_map(|at| after.in_each_set(at)).collect();
    let changed: Vec<_> = edited
        .iter()
        .flat_map(|at| changed_exports(before, after, at).into_iter().map(move |name| (at, name)))
        .collect();
    if !changed.is_empty() {
        let modules = modules();
        let calls = changed.iter().flat_map(|(at, name)| callers(before, &modules, at, name, true));
        affected.extend(calls.filter(|call| call.sure && call.via != Via::String).filter_map(|call| match call.site {
            Site::Line { module, .. } => Some(modules[module].address().clone()),
            Site::Metadata { .. } => None,
        }));
    }
    let mut seen = HashSet::default();
    affected.retain(|at| seen.insert(at.clone()));
    let added = onegate_work::flat_map(&affected, |at| {
        let found = without_earlier(check(after, at), || check(before, at));
        found.into_iter().map(|finding| finding.in_module(at))
    });
    let mut findings: Vec<Finding> =
        added.into_iter().filter(|finding| !declared.iter().any(|address| declares(address, finding))).collect();
    // A routine that was there before the edit is surely not one of the platform's.
    let was_declared =
        |finding: &Finding| finding.at.as_ref().is_some_and(|at| before.interface(at).routine(&finding.name).is_some());
    findings
        .iter_mut()
        .filter(|finding| finding.code == Code::UnknownRoutine && was_declared(finding))
        .for_each(|finding| finding.severity = Severity::Error);
    findings
}

fn changed_exports(before: &Workspace<'_>, after: &Workspace<'_>, at: &Address) -> Vec<String> {
    let (old, new) = (before.interface(at), after.interface(at));
    let changed =
        old.routines.values().filter(|signature| signature.export && new.routine(&signature.name) != Some(signature));
    let mut names: Vec<String> = changed.map(|signature| signature.name.clone()).collect();
    names.sort();
    names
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
    let is_about_name = !matches!(
        finding.code,
        Code::ArgumentCount | Code::ProcedureAsFunction | Code::NotExported | Code::MissingHandler
    );
    let top = Address { steps: address.steps.iter().take(1).cloned().collect(), ..address.clone() };
    let in_owner = finding.owner.as_ref().is_none_or(|owner| owner.same_place(&top));
    is_about_name
        && in_owner
        && address.steps.iter().filter_map(|step| step.name.as_deref()).any(|name| ExactName::same(name, &finding.name))
}
