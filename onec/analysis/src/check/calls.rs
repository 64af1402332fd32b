//! Checks that a called routine exists, is exported and takes these arguments.

use onegate_bsl::Span;
use onegate_metadata::Kind;

use super::{Checker, Code, Severity};
use crate::infer::{Call, Data, Value};
use crate::interface::{Interface, Signature};
use crate::platform::{self, Words};
use crate::workspace::ObjectName;

/// A module whose exports are reached through a dot.
pub(super) struct Callee {
    title: String,
    interface: std::sync::Arc<Interface>,
    built_in: Option<&'static Words>,
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn call(&mut self, call: &Call<'_, 'a>) {
        let Some(receiver) = call.receiver else { return self.bare_call(call) };
        self.executed_query(receiver, call);
        if let Some(signature) = self.callee(receiver).and_then(|callee| self.exported(&callee, call.name)) {
            self.arguments(&signature, call);
        }
    }

    pub(super) fn callee(&self, receiver: &Value<'a>) -> Option<Callee> {
        match *receiver {
            // A module that is named in a string belongs to a subsystem that may be left out.
            Value::Module(name) => {
                let entity = ObjectName::of(self.workspace.object(ObjectName { kind: Kind::CommonModule, name })?);
                let interface = self.workspace.interface(&entity.address());
                Some(Callee { title: format!("`{}`", entity.name), interface, built_in: None })
            }
            Value::Data(Data { entity, shape, in_form }) => {
                let built_in = Some(platform::methods(shape, in_form)?);
                let role = if in_form { None } else { shape.module_role() };
                let interface =
                    role.map(|role| self.workspace.interface(&entity.address().module(role))).unwrap_or_default();
                let title = match role {
                    Some(role) => format!("`{entity}.{}`", role.platform_names()[1]),
                    None if in_form => format!("the form's copy of `{entity}`"),
                    None => format!("a reference to `{entity}`"),
                };
                Some(Callee { title, interface, built_in })
            }
            _ => None,
        }
    }

    pub(super) fn own_callee(&self) -> Option<Callee> {
        self.place.address?;
        Some(Callee { title: "this module".into(), interface: self.place.own.clone(), built_in: None })
    }

    /// The routine named at `at`, if the module exports it.
    pub(super) fn exported(&mut self, callee: &Callee, at: Span) -> Option<Signature> {
        let (name, Callee { title, interface, built_in }) = (at.of(self.text), callee);
        match interface.routine(name) {
            Some(signature) if signature.export => return Some(signature.clone()),
            _ if built_in.is_some_and(|methods| methods.has(name)) => {}
            Some(_) => drop(self.report(Code::NotExported, at, format!("{title} does not export `{name}`"), vec![])),
            None if interface.partial => {}
            None => {
                let known = interface.routine_names(true).chain(built_in.iter().flat_map(|methods| methods.iter()));
                let nearest = self.nearest(name, known);
                self.report(Code::UnknownRoutine, at, format!("{title} has no routine `{name}`"), nearest);
            }
        }
        None
    }

    fn bare_call(&mut self, call: &Call<'_, 'a>) {
        let (name, own) = (call.name.of(self.text), &self.place.own);
        let of_context = match self.scope.context {
            Value::Data(data) => platform::methods(data.shape, false),
            Value::Form(_) => Some(platform::form_methods()),
            _ => None,
        };
        let built_in = || of_context.into_iter().chain([platform::functions()]);
        if let Some(signature) = own.routine(name) {
            return self.arguments(signature, call);
        }
        if built_in().any(|methods| methods.has(name)) {
            return;
        }
        if let Some(signature) = self.workspace.global().routine(name) {
            return self.arguments(signature, call);
        }
        if self.context_is_known() {
            let declared = own.routine_names(false).chain(self.workspace.global().routine_names(true));
            let known: Vec<&str> = declared.chain(built_in().flat_map(|methods| methods.iter())).collect();
            let severity = if self.near_misses(name, &known).is_empty() { Severity::Warning } else { Severity::Error };
            let message = format!("`{name}` is neither a routine of this module nor a known global one");
            self.report(Code::UnknownRoutine, call.name, message, self.nearest(name, known)).severity(severity);
        }
    }

    fn arguments(&mut self, signature: &Signature, call: &Call<'_, 'a>) {
        let Signature { name, required, accepted, parameters, .. } = signature;
        let given = call.arguments.len();
        if !(*required..=*accepted).contains(&given) {
            let range = if required == accepted { required.to_string() } else { format!("{required} to {accepted}") };
            let message = format!("`{name}({parameters})` takes {range} argument(s), not {given}");
            self.report(Code::ArgumentCount, call.name, message, vec![]);
        }
        if call.result_used && !signature.is_function {
            self.report(
                Code::ProcedureAsFunction,
                call.name,
                format!("`{name}` is a procedure and gives no value"),
                vec![],
            );
        }
    }
}
