//! What runs when a routine is called, once extensions have had their say.

use onegate_base::ExactName;
use onegate_bsl::{Interception, RoutineHead, outline, token_spans};
use onegate_metadata::{Address, CallType, Kind};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Drift, bindings, drift};
use crate::key::is_any;
use crate::{ModuleSource, Workspace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// `&Перед`.
    Before,
    /// `&Вместо`.
    Instead,
    /// `&ИзменениеИКонтроль`.
    ChangeAndValidate,
    /// The routine that extensions intercept, or an event's handler.
    Original,
    /// `&После`.
    After,
}

/// One routine among those that a call or an event runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Run {
    pub at: Address,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    pub role: Role,
    /// The routine that this one intercepts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<&'static str>,
    /// The register whose record set raises the event during posting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subscription: Option<String>,
    /// Why it does not run, or why we cannot tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outdated: Option<Drift>,
}

impl Run {
    pub(super) fn new(at: Address, line: Option<u32>, role: Role) -> Self {
        Self { at, line, role, target: None, event: None, source: None, subscription: None, note: None, outdated: None }
    }

    fn of(module: &Address, text: &str, head: &RoutineHead, role: Role) -> Self {
        Self::new(module.child(Kind::Method, head.name.of(text)), Some(head.line), role)
    }

    fn unreadable(module: Address) -> Self {
        Self {
            note: Some("the module has no readable text, so what it runs is unknown".into()),
            ..Self::new(module, None, Role::Original)
        }
    }
}

fn role_of(how: Interception) -> Role {
    match how {
        Interception::Before => Role::Before,
        Interception::After => Role::After,
        Interception::Around => Role::Instead,
        Interception::ChangeAndValidate => Role::ChangeAndValidate,
    }
}

/// All that a call of a routine runs, in order. `names` are its spellings: an event's handler has two.
/// Each extension wraps those applied before it.
pub fn routine_runs(workspace: &Workspace<'_>, module: &Address, names: &[&str]) -> Vec<Run> {
    let form_handlers = joined_handlers(workspace, module, names);
    let (mut runs, mut original_text) = (vec![], None);
    for at in workspace.in_each_set(module) {
        let text = match workspace.source(&at) {
            ModuleSource::Text(text) => text,
            ModuleSource::Blank => continue,
            ModuleSource::Unreadable => {
                runs.push(Run::unreadable(at));
                continue;
            }
        };
        let heads = outline(&text);
        let role = |head: &RoutineHead| {
            let bound = form_handlers
                .iter()
                .find(|(set, routine, _)| *set == at.set && ExactName::same(routine, head.name.of(&text)));
            let intercepting = head.interception(&text).filter(|(_, target)| is_any(target, names));
            let is_original = original_text.is_none() && is_any(head.name.of(&text), names);
            (intercepting.map(|(how, _)| role_of(how)))
                .or(bound.map(|(_, _, role)| *role))
                .or(is_original.then_some(Role::Original))
        };
        let mut parts: Vec<_> = heads.iter().filter_map(|head| Some((role(head)?, head))).collect();
        parts.sort_by_key(|(role, _)| matches!(role, Role::Before | Role::After));
        for (role, head) in parts {
            if role == Role::Original {
                original_text = Some(text.clone());
            }
            wrap(&mut runs, Run::of(&at, &text, head, role), &text, head, original_text.as_deref());
        }
    }
    runs
}

fn wrap(runs: &mut Vec<Run>, mut run: Run, text: &str, head: &RoutineHead, original_text: Option<&str>) {
    let skip =
        |inner: &mut Run| _ = inner.note.get_or_insert_with(|| format!("does not run: {} replaces it", run.at.set));
    let position = match run.role {
        Role::Original | Role::After => runs.len(),
        Role::Before => 0,
        Role::Instead => {
            let body = head.span.of(text);
            if !token_spans(body).any(|token| is_any(token.of(body), &["ПродолжитьВызов", "ProceedWithCall"]))
            {
                runs.iter_mut().for_each(skip);
            }
            0
        }
        Role::ChangeAndValidate => {
            let original = runs.iter().position(|inner| inner.role == Role::Original);
            let name = original.and_then(|position| runs[position].at.name());
            run.outdated = original_text.zip(name).and_then(|(original, name)| drift(original, name, text, head));
            match original {
                Some(position) if run.outdated.is_none() => skip(&mut runs[position]),
                Some(_) => {
                    run.note = Some("the copy no longer matches its original, so the platform rejects it".into())
                }
                None => run.note = Some("the original routine is gone".into()),
            }
            original.unwrap_or(0)
        }
    };
    runs.insert(position, run);
}

/// The set, routine and role of each handler that an extension's form binds to an event of the named routine.
fn joined_handlers(workspace: &Workspace<'_>, module: &Address, names: &[&str]) -> Vec<(String, String, Role)> {
    let all = if module.kind().is_form() { bindings(workspace, module) } else { vec![] };
    let handled: Vec<_> =
        all.iter().filter(|binding| binding.call.is_none() && is_any(&binding.routine, names)).collect();
    let joining = all
        .iter()
        .filter(|each| handled.iter().any(|own| own.at.steps == each.at.steps && own.purpose == each.purpose));
    joining
        .filter_map(|binding| Some((binding.at.set.clone(), binding.routine.clone(), role_of_call(binding.call?))))
        .collect()
}

fn role_of_call(call: CallType) -> Role {
    match call {
        CallType::Before => Role::Before,
        CallType::After => Role::After,
        CallType::Override => Role::Instead,
    }
}

/// Every routine of an extension's module that intercepts another, or joins an event of an adopted form.
pub fn interceptors(workspace: &Workspace<'_>, module: &Address) -> Vec<Run> {
    let text = match workspace.source(module) {
        ModuleSource::Text(text) => text,
        ModuleSource::Blank => return vec![],
        ModuleSource::Unreadable => return vec![Run::unreadable(module.clone())],
    };
    let bound = if module.kind().is_form() { bindings(workspace, module) } else { vec![] };
    let describe = |head: &RoutineHead| {
        if let Some((how, target)) = head.interception(&text) {
            let run = Run::of(module, &text, head, role_of(how));
            let in_chain =
                (how == Interception::ChangeAndValidate).then(|| routine_runs(workspace, module, &[&target]));
            let run = in_chain.into_iter().flatten().find(|each| each.at == run.at).unwrap_or(run);
            return Some(Run { target: Some(target), ..run });
        }
        let binding = bound
            .iter()
            .find(|each| each.at.set == module.set && ExactName::same(&each.routine, head.name.of(&text)))?;
        let part = if binding.at.steps == module.steps { "the form" } else { binding.at.name().unwrap_or("the form") };
        Some(Run {
            target: Some(format!("{} of {part}", binding.purpose)),
            ..Run::of(module, &text, head, role_of_call(binding.call?))
        })
    };
    outline(&text).iter().filter_map(describe).collect()
}
