//! Whether a layer has what a step asks for: the thing, and each value that the step names.

use onegate_base::{Code, ExactName, LooseName, Result};
use onegate_metadata::{Form, FormItem, Handler, Kind, Standard, Type};
use onegate_snapshots::{Snapshot, State};

use super::ManualStep;
use super::owner::Owner;
use crate::{Addition, Change, Values};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Progress {
    ToDo,
    Done,
    /// The name is taken by something else, and this says how it differs.
    Differs(String),
    /// The step is a note alone.
    NotChecked,
}

impl ManualStep {
    pub(crate) async fn progress(&self, snapshot: &Snapshot, state: State) -> Result<Progress> {
        let Some(Change::Add(Addition { at, values })) = &self.change else { return Ok(Progress::NotChecked) };
        let (Some(parent), Some(name)) = (at.parent(), at.name()) else { return Ok(Progress::NotChecked) };
        let owner = match Owner::find(snapshot, &parent, state).await {
            Err(problem) if problem.code == Code::NotFound => return Ok(Progress::ToDo),
            found => found?,
        };
        Ok(match owner.values_of(at.kind(), name, values) {
            Some(found) => compare(values, &found),
            None if owner.names(at.kind()).iter().any(|taken| ExactName::same(taken, name)) => {
                Progress::Differs(format!("the name is taken by something that is no {}", at.kind()))
            }
            None => Progress::ToDo,
        })
    }
}

impl Owner<'_> {
    /// The values of a child. Of several handlers, the one that is `wanted` is preferred.
    fn values_of(&self, kind: Kind, name: &str, wanted: &Values) -> Option<Values> {
        let is_named = |known: &str| ExactName::same(known, name);
        let typed = |declared| Values { types: self.configuration.types(declared), ..Values::default() };
        let handler = |handlers: &[Handler]| {
            let is_wanted =
                |each: &&Handler| wanted.handler.as_ref().is_some_and(|wanted| LooseName::same(wanted, &each.routine));
            handlers.iter().find(is_wanted).or(handlers.first()).map(|each| each.routine.clone())
        };
        let Some(form) = &self.form else {
            let child = self.configuration.children(self.object?, kind).find(|child| is_named(&child.name))?;
            return Some(typed(child.source_types().unwrap_or(&child.types)));
        };
        Some(match kind {
            Kind::Item => {
                let item = form.all_items().find(|item| is_named(&item.name))?;
                Values {
                    types: Vec::new(),
                    parent: parent_of(form, item).map(|parent| parent.name.clone()),
                    data_path: item.data_path.clone(),
                    command: item.command.clone(),
                    handler: handler(&item.handlers),
                }
            }
            Kind::Command => {
                let command = form.commands.iter().find(|command| is_named(&command.name))?;
                Values { handler: handler(&command.handlers), ..Values::default() }
            }
            _ => typed(&form.attributes.iter().find(|attribute| is_named(&attribute.name))?.types),
        })
    }
}

fn parent_of<'a>(form: &'a Form, item: &FormItem) -> Option<&'a FormItem> {
    form.all_items().find(|parent| parent.items.iter().any(|child| std::ptr::eq(child, item)))
}

fn compare(wanted: &Values, found: &Values) -> Progress {
    let (wanted_keys, found_keys) = (wanted.comparable(), found.comparable());
    let mut differences = Vec::new();
    for ((name, value), (_, key)) in wanted.named().zip(wanted_keys.named()) {
        let same_value = |values: &Values| values.named().find(|(known, _)| *known == name).map(|(_, value)| value);
        if !same_value(&found_keys).is_some_and(|found| LooseName::same(&found, &key)) {
            let found = same_value(found).unwrap_or_else(|| "empty".to_owned());
            differences.push(format!("its {name} is {found}, not {value}"));
        }
    }
    if differences.is_empty() { Progress::Done } else { Progress::Differs(differences.join("; ")) }
}

impl Values {
    /// The same values in one spelling: types in order, standard attributes in English, a command with its form.
    fn comparable(&self) -> Self {
        let mut types = self.types.clone();
        types.sort_by_cached_key(|each: &Type| String::from(LooseName::new(&each.to_string())));
        types.dedup();
        let in_english = |path: &String| {
            let names = path.split('.').map(|name| Standard::parse(name).map_or(name, |standard| standard.english()));
            names.collect::<Vec<_>>().join(".")
        };
        let with_form = |name: &String| if name.contains('.') { name.clone() } else { format!("Form.Command.{name}") };
        Self {
            types,
            data_path: self.data_path.as_ref().map(in_english),
            command: self.command.as_ref().map(with_form),
            ..self.clone()
        }
    }
}
