//! Checks each step against the metadata as the earlier steps leave it.

use onegate_base::{LooseName, Problem, Result};
use onegate_bsl::{find_routines, is_identifier, outline};
use onegate_metadata::{Address, Kind, NotFound, Standard, Step, Type};
use onegate_snapshots::{LayerChoice, Snapshot};

use super::owner::Owner;
use super::{MAX_STEPS, ManualStep, StepRequest};
use crate::proposal::{ProposedModule, module_text};
use crate::{Addition, Change, Values};

pub async fn check(
    snapshot: &Snapshot,
    modules: &[ProposedModule],
    steps: Vec<StepRequest>,
) -> Result<Vec<ManualStep>> {
    if steps.len() > MAX_STEPS {
        return Err(Problem::invalid(format!("a proposal holds at most {MAX_STEPS} manual steps"), "Split it."));
    }
    let mut checker = Checker { snapshot, modules, added: Vec::new() };
    let mut checked = Vec::new();
    for step in steps {
        checked.push(checker.step(step).await?);
    }
    Ok(checked)
}

struct Checker<'a> {
    snapshot: &'a Snapshot,
    modules: &'a [ProposedModule],
    added: Vec<Address>,
}

impl<'a> Checker<'a> {
    async fn step(&mut self, step: StepRequest) -> Result<ManualStep> {
        let note = step.note.as_deref().unwrap_or("").trim();
        let Some(given) = &step.at else {
            return match note {
                "" => Err(Problem::invalid("a manual step is empty", "Give it `at`, or a `note`.")),
                _ => Ok(ManualStep { change: None, note: note.to_owned() }),
            };
        };
        let (owner, at) = self.place(given).await?;
        let values = self.values(&owner, &at, &step)?;
        self.added.push(at.clone());
        Ok(ManualStep { change: Some(Change::Add(Addition { at, values })), note: note.to_owned() })
    }

    /// The owner, and the canonical address of a new thing whose kind and name are allowed there.
    async fn place(&self, given: &Address) -> Result<(Owner<'a>, Address)> {
        let (Some(parent), Some(name), kind) =
            (given.parent(), given.name().filter(|name| is_identifier(name)), given.kind())
        else {
            return Err(Problem::invalid(
                format!("{given} does not end with a valid name"),
                "End `at` with the name of the new thing.",
            ));
        };
        let set = self.snapshot.require_set(&given.set)?;
        let owner = match self.added.iter().find(|added| added.set == set.name && added.same_place(&parent)) {
            Some(added) => {
                Owner { configuration: &set.working.configuration, address: added.clone(), object: None, form: None }
            }
            None => Owner::find(self.snapshot, &parent, LayerChoice::Working).await?,
        };
        if owner.form.as_ref().is_some_and(|form| form.ordinary) {
            let problem = format!("{} is an ordinary form, whose contents the gateway does not decode", owner.address);
            return Err(Problem::unsupported(problem, "Describe the step in `note` alone."));
        }
        if !owner.kinds().contains(&kind) {
            let kinds: Vec<_> = owner.kinds().iter().map(|kind| kind.english()).collect();
            return Err(Problem::invalid(
                format!("{} cannot have a {kind}", owner.address),
                format!("It can have: {}.", kinds.join(", ")),
            ));
        }
        if self.names(&owner, kind).iter().any(|taken| LooseName::same(taken, name)) {
            return Err(Problem::invalid(
                format!("{} already has `{name}`", owner.address),
                "Choose another name, or drop the step.",
            ));
        }
        let at = owner.address.child(kind, name);
        Ok((owner, at))
    }

    /// The owner's children of a kind, with those that earlier steps add.
    fn names(&self, owner: &Owner, kind: Kind) -> Vec<String> {
        let is_child = |added: &&Address| added.parent().as_ref() == Some(&owner.address);
        let is_alike = |added: &&Address| added.kind() == kind || (added.kind().is_field() && kind.is_field());
        let added =
            self.added.iter().filter(is_child).filter(is_alike).filter_map(|added| added.name().map(String::from));
        owner.names(kind).into_iter().chain(added).collect()
    }

    fn require(&self, owner: &Owner, kind: Kind, name: &str) -> Result<()> {
        let names = self.names(owner, kind);
        if names.iter().any(|known| LooseName::same(known, name)) {
            return Ok(());
        }
        Err(NotFound::among(&owner.address, &Step { kind, name: Some(name.to_owned()) }, names).into())
    }

    fn values(&self, owner: &Owner, at: &Address, step: &StepRequest) -> Result<Values> {
        let (kind, in_form) = (at.kind(), owner.address.kind().is_form());
        let misplaced =
            |field: &str| Problem::invalid(format!("{at} cannot have `{field}`"), "Remove it, or put it into `note`.");
        if kind.is_field() && step.types.is_empty() {
            return Err(Problem::invalid(
                format!("{at} needs `types`"),
                r#"For example ["String(25)"] or ["CatalogRef.Товары"]."#,
            ));
        }
        if !step.types.is_empty() && matches!(kind, Kind::Item | Kind::Command) {
            return Err(misplaced("types"));
        }
        let types = step.types.iter().map(|name| self.known_type(owner, name)).collect::<Result<_>>()?;
        for (field, value, fits) in [
            ("parent", &step.parent, kind == Kind::Item),
            ("data_path", &step.data_path, kind == Kind::Item),
            ("command", &step.command, kind == Kind::Item),
            ("handler", &step.handler, in_form && kind != Kind::Attribute),
        ] {
            let Some(value) = value else { continue };
            match field {
                _ if !fits => return Err(misplaced(field)),
                "parent" => self.require(owner, Kind::Item, value)?,
                "command" => self.require(owner, Kind::Command, value.rsplit('.').next().unwrap_or(value))?,
                "data_path" => self.require_data_path(owner, value)?,
                _ => self.require_routine(owner, value)?,
            }
        }
        let StepRequest { parent, data_path, command, handler, .. } = step.clone();
        Ok(Values { types, parent, data_path, command, handler })
    }

    fn known_type(&self, owner: &Owner, name: &str) -> Result<Type> {
        let parsed = Type::parse(name.trim());
        // Only a form or a data processor can hold a value that no table can.
        let holds_anything = owner
            .address
            .steps
            .iter()
            .any(|step| step.kind.is_form() || matches!(step.kind, Kind::Report | Kind::DataProcessor));
        if matches!(&parsed, Type::Platform(name) if !holds_anything || !is_identifier(name))
            || matches!(parsed, Type::Unknown(_))
        {
            let hint = "Spell types as metadata.view does: String(25), Number(15,2), Date, Boolean, CatalogRef.Товары.";
            return Err(Problem::invalid(format!("`{name}` is not a type that {} can hold", owner.address), hint));
        }
        if let Some((kind, name)) = parsed.object()
            && owner.configuration.object_of_type(&parsed).is_none()
        {
            let (configuration, address) = (owner.configuration, Address::root(owner.configuration.set()));
            self.require(
                &Owner { configuration, address, object: Some(configuration.root()), form: None },
                kind,
                name,
            )?;
        }
        Ok(parsed)
    }

    /// Checks the form attribute and, below one that holds an object, the field and the column.
    fn require_data_path(&self, owner: &Owner, path: &str) -> Result<()> {
        let mut names = path.split('.');
        let first = names.next().unwrap_or(path);
        self.require(owner, Kind::Attribute, first)?;
        let configuration = owner.configuration;
        let attribute = owner
            .form
            .iter()
            .flat_map(|form| &form.attributes)
            .find(|attribute| LooseName::same(&attribute.name, first));
        let types = attribute.map(|attribute| configuration.types(&attribute.types)).unwrap_or_default();
        let mut holder = if let [only] = &types[..] { configuration.object_of_type(only) } else { None };
        for name in names {
            let Some((object, address)) =
                holder.and_then(|object| Some((object, configuration.address_of(object.uuid)?)))
            else {
                break;
            };
            let is_added_section =
                self.added.iter().any(|added| added.same_place(&address.child(Kind::TabularSection, name)));
            let is_inherited = configuration
                .original(object)
                .is_some_and(|original| original.children.iter().any(|child| LooseName::same(&child.name, name)));
            if !is_added_section && !is_inherited && Standard::parse(name).is_none() {
                self.require(
                    &Owner { configuration, address, object: Some(object), form: None },
                    Kind::Attribute,
                    name,
                )?;
            }
            holder = object.child(Kind::TabularSection, name);
        }
        Ok(())
    }

    /// The handler must be in the form's module as the proposal leaves it.
    fn require_routine(&self, owner: &Owner, name: &str) -> Result<()> {
        let text = match self.modules.iter().find(|module| module.patch.at == owner.address) {
            Some(module) => module.patch.after.text().into(),
            None => module_text(self.snapshot, &owner.address, LayerChoice::Working)?,
        };
        let routines = outline(&text);
        if !find_routines(&text, &routines, name).is_empty() {
            return Ok(());
        }
        let step = Step { kind: Kind::Method, name: Some(name.to_owned()) };
        Err(NotFound::among(&owner.address, &step, routines.iter().map(|head| head.name.of(&text))).into())
    }
}
