//! The object or form that a step adds to.

use onegate_base::{Problem, Result};
use onegate_metadata::{Address, Configuration, Form, Kind, Object};
use onegate_snapshots::{Layer, LayerChoice, Snapshot};

pub(super) struct Owner<'a> {
    pub configuration: &'a Configuration,
    pub address: Address,
    /// `None` for one that an earlier step adds.
    pub object: Option<&'a Object>,
    pub form: Option<Form>,
}

impl<'a> Owner<'a> {
    pub async fn find(snapshot: &'a Snapshot, at: &Address, state: LayerChoice) -> Result<Self> {
        let set = snapshot.require_set(&at.set)?;
        let layer: &Layer = if state == LayerChoice::Active { &set.active } else { &set.working };
        let found = layer.configuration.resolve(at)?;
        if found.target != onegate_metadata::Target::Object {
            return Err(Problem::invalid(format!("nothing can be added below {at}"), "Add it to an object or a form."));
        }
        let form = if found.object.kind.is_form() { snapshot.form(layer, &found.path).await? } else { None };
        Ok(Self { configuration: &layer.configuration, address: found.address, object: Some(found.object), form })
    }

    pub fn kinds(&self) -> &'static [Kind] {
        if self.address.kind().is_form() {
            &[Kind::Attribute, Kind::Item, Kind::Command]
        } else {
            self.address.kind().child_kinds()
        }
    }

    /// The names that a new child of this kind may not take. Fields and tabular sections share theirs.
    pub fn names(&self, kind: Kind) -> Vec<String> {
        let shares = |other: Kind| {
            other == kind || [kind, other].iter().all(|each| each.is_field() || *each == Kind::TabularSection)
        };
        match (&self.form, self.object, kind) {
            (Some(form), _, Kind::Item) => form.all_items().map(|item| item.name.clone()).collect(),
            (Some(form), _, Kind::Command) => form.commands.iter().map(|command| command.name.clone()).collect(),
            (Some(form), ..) => form.attributes.iter().map(|attribute| attribute.name.clone()).collect(),
            (None, Some(object), _) => {
                let children = self.configuration.all_children(object).filter(|child| shares(child.kind));
                let mut names: Vec<String> = children.map(|child| child.name.clone()).collect();
                if shares(Kind::Attribute) {
                    let standard = self.configuration.standard_attributes(object).into_iter();
                    names
                        .extend(standard.flat_map(|each| [each.name.english(), each.name.russian()].map(String::from)));
                }
                names
            }
            (None, None, _) => Vec::new(),
        }
    }
}
