//! Checks names that stand first, with no dot before them.

use onegate_base::LooseName;
use onegate_bsl::Span;
use onegate_bsl::tree::Step;
use onegate_metadata::{Kind, ModuleRole};

use super::{Checker, Code, Severity};
use crate::infer::Value;
use crate::platform;
use crate::workspace::ObjectName;

impl Checker<'_, '_> {
    /// The known names that differ from `name` by no more than a slip of the hand.
    pub(super) fn near_misses<S: AsRef<str>>(&self, name: &str, known: impl IntoIterator<Item = S>) -> Vec<String> {
        let (folded, length) = (LooseName::new(name), name.chars().count());
        let slips = match length {
            ..4 => 0,
            4..9 => 1,
            _ => 2,
        };
        let is_near = |other: &S| {
            other.as_ref().chars().count().abs_diff(length) <= slips
                && strsim::osa_distance(&folded, &LooseName::new(other.as_ref())) <= slips
        };
        self.nearest(name, known.into_iter().filter(is_near))
    }

    /// Whether we know every name that the module's own context gives it.
    pub(super) fn context_is_known(&self) -> bool {
        let has_none = matches!(self.place.role(), Some(ModuleRole::Common | ModuleRole::Command));
        let is_root = self.place.address.is_some_and(|at| ObjectName::owning(at).is_none());
        let all_read = !self.place.own.partial
            && !self.workspace.global().partial
            && self.workspace.schema().knows_all(Kind::CommonModule);
        all_read && (has_none || is_root || self.scope.own_members().is_some())
    }

    pub(super) fn unbound(&mut self, at: Span, steps: &[Step]) {
        let name = at.of(self.text);
        if platform::globals().has(name) {
            return;
        }
        if let Some(members) = self.scope.own_members().filter(|members| members.has(name)) {
            if members.declares(crate::key::Key::of(name)) && matches!(self.scope.context, Value::Form(_)) {
                self.report(
                    Code::UnknownName,
                    at,
                    format!("a routine with no context cannot reach the form's `{name}`"),
                    vec![],
                );
            }
            return;
        }
        if self.misspelled_collection(at, steps) || self.misspelled_module(at, steps) || !self.context_is_known() {
            return;
        }
        let own = self.scope.own_members().into_iter().flat_map(|members| members.names());
        let variables = self.variables.values().map(|(variable, _)| variable.of(self.text));
        let known: Vec<&str> =
            own.chain(variables).chain(self.place.own.variables.values().map(|(name, _)| name.as_str())).collect();
        let misses = self.near_misses(name, &known);
        if misses.is_empty()
            && matches!(steps, [Step::Member(_) | Step::Index(_)])
            && platform::looks_like_enumeration(name)
        {
            return;
        }
        let severity = if misses.is_empty() { Severity::Warning } else { Severity::Error };
        let nearest = self.nearest(name, known);
        self.report(Code::UnknownName, at, format!("`{name}` is not defined here"), nearest).severity(severity);
    }

    /// `Справочник.Товары` for `Справочники.Товары`.
    fn misspelled_collection(&mut self, at: Span, steps: &[Step]) -> bool {
        let [Step::Member(object), ..] = steps else { return false };
        let kinds = Kind::ALL.iter().copied().filter(|kind| platform::has_global_collection(*kind));
        let holding =
            kinds.filter(|&kind| self.workspace.object(ObjectName { kind, name: object.of(self.text) }).is_some());
        let name = at.of(self.text);
        let nearest = self.near_misses(name, holding.flat_map(|kind| [kind.russian_plural(), kind.english_plural()]));
        let found = !nearest.is_empty();
        if found {
            self.report(Code::UnknownName, at, format!("`{name}` is not defined here"), nearest);
        }
        found
    }

    fn misspelled_module(&mut self, at: Span, steps: &[Step]) -> bool {
        let [Step::Method { name: routine, .. }, ..] = steps else { return false };
        let name = at.of(self.text);
        let modules = || self.workspace.objects_of(Kind::CommonModule).map(|(_, module)| &module.name);
        let exports = |module: &String| {
            let address = ObjectName { kind: Kind::CommonModule, name: module }.address();
            self.workspace.interface(&address).routine(routine.of(self.text)).is_some()
        };
        let nearest = self.nearest(name, modules());
        let exporting: Vec<String> = nearest.iter().filter(|module| exports(module)).cloned().collect();
        let own = self.scope.own_members().into_iter().flat_map(|members| members.names());
        let variables = self.variables.values().map(|(variable, _)| variable.of(self.text));
        let is_local_slip = || !self.near_misses(name, own.chain(variables)).is_empty();
        let is_slip = !self.near_misses(name, &nearest).is_empty();
        let severity = match (exporting.is_empty(), self.context_is_known()) {
            _ if !self.workspace.schema().knows_all(Kind::CommonModule) => return false,
            (false, known) if known || is_slip => Severity::Error,
            (true, true) if is_local_slip() => return false,
            (true, true) if is_slip => Severity::Error,
            (true, true) | (false, _) => Severity::Warning,
            (true, false) => return false,
        };
        let message = format!("there is no common module or variable `{name}`");
        self.report(Code::UnknownObject, at, message, if exporting.is_empty() { nearest } else { exporting })
            .severity(severity);
        true
    }

    /// Assigning to a misspelled field of the module's object silently makes a variable.
    pub(super) fn end_routine(&mut self) {
        let variables = std::mem::take(&mut self.variables);
        let Some(members) = self.scope.own_members() else { return };
        for (at, _) in variables.into_values().filter(|(at, is_read)| !is_read && !members.has(at.of(self.text))) {
            let name = at.of(self.text);
            let nearest = self.near_misses(name, members.declared_names());
            if !nearest.is_empty() {
                let message = format!("`{name}` is not an attribute, so this makes a variable that is never read");
                self.report(Code::UnknownAttribute, at, message, nearest);
            }
        }
    }
}
