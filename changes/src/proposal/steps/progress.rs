//! Whether a layer has what a step asks for: the thing, and each value that the step names.

use onegate_base::{Code, ExactName, LooseName, Result};
use onegate_metadata::tree::{Key, Node};
use onegate_metadata::{Standard, Type};
use onegate_snapshots::{LayerChoice, Snapshot};

use super::ManualStep;
use super::owner::Owner;
use crate::{Addition, Change, Values};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum StepStatus {
    ToDo,
    Done,
    /// The name is taken by something else, and this says how it differs.
    Differs(String),
    /// The step is a note alone.
    NotChecked,
}

impl ManualStep {
    pub(crate) async fn progress(&self, snapshot: &Snapshot, state: LayerChoice) -> Result<StepStatus> {
        let Some(Change::Add(Addition { at, values })) = &self.change else { return Ok(StepStatus::NotChecked) };
        let layer = match snapshot.require_set(&at.set) {
            Ok(set) if state == LayerChoice::Active => &set.active,
            Ok(set) => &set.working,
            Err(problem) if problem.code == Code::NotFound => return Ok(StepStatus::ToDo),
            Err(problem) => return Err(problem),
        };
        let (Some(parent), Some(name)) = (at.parent(), at.name()) else { return Ok(StepStatus::NotChecked) };
        if let Some(node) =
            snapshot.node(layer, at).await?.filter(|node| node.kind == at.kind() && ExactName::same(&node.name, name))
        {
            return Ok(compare(values, &Values::of(&node, values)));
        }
        let is_taken = match Owner::find(snapshot, &parent, state).await {
            Ok(owner) => owner.names(at.kind()).iter().any(|taken| ExactName::same(taken, name)),
            Err(problem) if problem.code == Code::NotFound => false,
            Err(problem) => return Err(problem),
        };
        Ok(if is_taken {
            StepStatus::Differs(format!("the name is taken by something that is no {}", at.kind()))
        } else {
            StepStatus::ToDo
        })
    }
}

fn compare(wanted: &Values, found: &Values) -> StepStatus {
    let (wanted_keys, found_keys) = (wanted.comparable(), found.comparable());
    let mut differences = Vec::new();
    for ((name, value), (_, key)) in wanted.named().zip(wanted_keys.named()) {
        let same_value = |values: &Values| values.named().find(|(known, _)| *known == name).map(|(_, value)| value);
        if !same_value(&found_keys).is_some_and(|found| LooseName::same(&found, &key)) {
            let found = same_value(found).unwrap_or_else(|| "empty".to_owned());
            differences.push(format!("its {name} is {found}, not {value}"));
        }
    }
    if differences.is_empty() { StepStatus::Done } else { StepStatus::Differs(differences.join("; ")) }
}

impl Values {
    /// What a node has. Of several handlers, the one that is `wanted` is preferred.
    fn of(node: &Node, wanted: &Self) -> Self {
        let text = |key| node.text(&key).map(String::from);
        let events = node.properties.iter().filter(|(key, _)| matches!(key, Key::Event(..)));
        let handlers: Vec<&str> = events.filter_map(|(key, _)| node.text(key)).collect();
        let is_wanted =
            |routine: &&&str| wanted.handler.as_ref().is_some_and(|wanted| LooseName::same(wanted, routine));
        Self {
            types: node.types().to_vec(),
            parent: text(Key::Parent),
            data_path: text(Key::DataPath),
            command: text(Key::Command),
            handler: handlers.iter().find(is_wanted).or(handlers.first()).map(|routine| (*routine).to_owned()),
        }
    }

    /// The same values in one spelling: types in order, standard attributes in English, a command with its form.
    fn comparable(&self) -> Self {
        let mut types = self.types.clone();
        types.sort_by_cached_key(|each: &Type| String::from(LooseName::new(&format!("{each:#}"))));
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
