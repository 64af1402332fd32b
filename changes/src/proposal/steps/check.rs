//! Checks each step against the metadata as the earlier steps leave it.

use onegate_base::{Code, LooseName, Problem, Result};
use onegate_bsl::{added_errors, is_identifier};
use onegate_metadata::edit::{Action, Op, Values};
use onegate_metadata::{Address, Kind, NotFound, Standard, Step, Target, Type};
use onegate_snapshots::{LayerChoice, Snapshot};

use super::owner::Owner;
use super::{ManualStep, StepRequest};
use crate::Language;
use crate::planner::Planner;
use crate::proposal::module_text;
use crate::{Change, Edit};

/// `planner` has the proposal's texts. In a dump it makes each step, which is the exact check.
pub async fn check(
    snapshot: &Snapshot,
    planner: &mut Option<Planner<'_>>,
    steps: Vec<StepRequest>,
) -> Result<Vec<ManualStep>> {
    let language = Language::of(&snapshot.main().working.configuration);
    let mut checker = Checker { snapshot, added: Vec::new() };
    let mut checked = Vec::new();
    for (number, StepRequest { change, note, may_be_note }) in steps.into_iter().enumerate() {
        let mut step = ManualStep { note: note.trim().to_owned(), language, ..ManualStep::default() };
        match change {
            None if step.note.is_empty() => {
                return Err(Problem::invalid("a manual step is empty", "Give it `at`, or a `note`."));
            }
            None => {}
            Some(change) => {
                step.about = if may_be_note { checker.existing(change.at()).await.ok() } else { None };
                if step.about.is_none() {
                    let checked = checker.change(planner, change).await.map_err(|problem| Problem {
                        message: format!("`manual_steps[{number}]`: {problem}"),
                        ..problem
                    });
                    step.change = Some(checked?);
                }
            }
        }
        if let Some(earlier) = checked.iter().position(|earlier| checker.hides(&step, earlier)) {
            return Err(Problem::invalid(
                format!("after `manual_steps[{number}]`, nothing would show whether `manual_steps[{earlier}]` is done"),
                "Rename first, and use the new name after it. To use a name again, make a second proposal.",
            ));
        }
        checker.added.extend(step.declared());
        checked.push(step);
    }
    Ok(checked)
}

struct Checker<'a> {
    snapshot: &'a Snapshot,
    added: Vec<Address>,
}

impl<'a> Checker<'a> {
    /// Each step is judged by the base alone. So no later one may take its thing away, or reuse a name that it frees.
    fn hides(&self, later: &ManualStep, earlier: &ManualStep) -> bool {
        let set = |at: &Address| self.snapshot.set(&at.set).map(|set| set.name.clone());
        let holds = |owner: &Address, at: &Address| {
            let start = Address { steps: at.steps.iter().take(owner.steps.len()).cloned().collect(), ..at.clone() };
            set(owner) == set(at) && owner.same_place(&start)
        };
        let freed = |step: &ManualStep| {
            let op = step.change.as_ref()?.op()?;
            matches!(op.action, Action::Remove | Action::Rename(_)).then(|| op.at.clone())
        };
        let is_removal = earlier.change.as_ref().and_then(Change::op).is_some_and(|op| op.action == Action::Remove);
        let result = if is_removal { None } else { earlier.declared().or_else(|| earlier.at().cloned()) };
        freed(later).zip(result).is_some_and(|(gone, at)| holds(&gone, &at))
            || freed(earlier).zip(later.declared()).is_some_and(|(gone, new)| holds(&gone, &new) && holds(&new, &gone))
    }

    async fn change(&self, planner: &mut Option<Planner<'_>>, change: Change) -> Result<Change> {
        if let Some(exact) = planner {
            match (exact.attempt(&change).await, &change) {
                (Ok(at), Change::Structure(op)) if !matches!(op.action, Action::Rename(_)) => {
                    return Ok(Change::Structure(Op { at, ..op.clone() }));
                }
                (Ok(_), _) => return Ok(change),
                // The dump lacks this step from here on, so it cannot judge the later ones.
                (Err(problem), _) if problem.code == Code::Unsupported => *planner = None,
                (Err(problem), _) => return Err(problem),
            }
        }
        match change {
            Change::Code(edit) => self.edit(edit).await.map(Change::Code),
            Change::Structure(op) => self.op(op).await.map(Change::Structure),
        }
    }

    async fn op(&self, Op { at, action }: Op) -> Result<Op> {
        let at = match &action {
            Action::Add { values, .. } if self.is_inside_body(&at) => {
                let owner = self.existing(&at.parent().unwrap_or_else(|| at.clone())).await?;
                let step = at.steps.last().cloned();
                let at = Address { steps: owner.steps.iter().cloned().chain(step).collect(), ..owner };
                self.types(&at, values).map(|()| at)?
            }
            Action::Add { values, .. } => {
                let (owner, at) = self.place(&at).await?;
                self.values(&owner, &at, values).map(|()| at)?
            }
            Action::Adopt => {
                let set = &self.snapshot.require_set(&at.set)?.name;
                self.existing(&at.in_set(&self.snapshot.main().name)).await?.in_set(set)
            }
            _ => self.existing(&at).await?,
        };
        match &action {
            Action::Set { values, .. } => self.types(&at, values)?,
            Action::Rename(name) if !is_identifier(name) => {
                return Err(Problem::invalid(format!("`{name}` is not a valid name"), "Use letters, digits and `_`."));
            }
            Action::Include(object)
            | Action::Exclude(object)
            | Action::Grant { object, .. }
            | Action::Revoke { object, .. }
                if self.existing(&object.in_set(&at.set)).await.is_err() =>
            {
                self.existing(object).await?;
            }
            _ => {}
        }
        Ok(Op { at, action })
    }

    /// Its module is made or renamed by an earlier step, so only a new module's text can be checked.
    async fn edit(&self, edit: Edit) -> Result<Edit> {
        let at = self.existing(&edit.at).await?;
        let routine = at.name().filter(|_| at.kind() == Kind::Method);
        if let Some(error) = edit.operation.apply("", routine, &at).ok().and_then(|text| added_errors("", &text).pop())
        {
            return Err(Problem::new(
                Code::SyntaxError,
                format!("the text for {at} has an error ({error})"),
                "Mend it.",
            ));
        }
        Ok(Edit { at, ..edit })
    }

    /// Whether it is a part of a schema or a column of a form's attribute, whose rules only a dump's editor knows.
    fn is_inside_body(&self, at: &Address) -> bool {
        let mut owners = at.steps.iter().rev().skip(1).enumerate();
        owners.any(|(depth, step)| {
            matches!(step.kind, Kind::Template | Kind::CommonTemplate | Kind::Role)
                || (step.kind.is_form() && depth > 0)
        }) || at.kind() == Kind::Predefined
    }

    /// The canonical address of what the base has, or of what is or lies in an earlier step's result.
    async fn existing(&self, at: &Address) -> Result<Address> {
        let set = self.snapshot.require_set(&at.set)?;
        let holds = |added: &&Address| {
            let start = Address { steps: at.steps.iter().take(added.steps.len()).cloned().collect(), ..at.clone() };
            self.snapshot.set(&added.set).is_some_and(|each| each.name == set.name) && added.same_place(&start)
        };
        if let Some(added) = self.added.iter().rev().find(holds) {
            return Ok(Address { steps: [&added.steps, &at.steps[added.steps.len()..]].concat(), ..added.clone() });
        }
        let found = set.working.configuration.resolve(at)?;
        let is_missing = match (&found.target, &found.module) {
            (Target::Inside(_), _) => self.snapshot.node(&set.working, at).await?.is_none(),
            (Target::Routine(Some(name)), Some(slot)) => {
                let text = module_text(self.snapshot, &slot.address, LayerChoice::Working)?;
                onegate_bsl::find_routines(&text, &onegate_bsl::outline(&text), name).is_empty()
            }
            _ => false,
        };
        match (found.address.parent(), found.address.steps.last()) {
            (Some(owner), Some(step)) if is_missing => Err(NotFound::suggesting(&owner, step, []).into()),
            _ => Ok(found.address),
        }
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

    fn values(&self, owner: &Owner, at: &Address, values: &Values) -> Result<()> {
        let (kind, in_form) = (at.kind(), owner.address.kind().is_form());
        let misplaced =
            |field: &str| Problem::invalid(format!("{at} cannot have `{field}`"), "Remove it, or put it into `note`.");
        let has_types = values.types.as_ref().is_some_and(|types| in_form || !types.is_empty());
        if kind.is_field() && kind != Kind::Column && !has_types {
            return Err(Problem::invalid(
                format!("{at} needs `types`"),
                r#"For example ["String(25)"] or ["CatalogRef.Товары"]."#,
            ));
        }
        if values.types.as_ref().is_some_and(|types| !types.is_empty()) && matches!(kind, Kind::Item | Kind::Command) {
            return Err(misplaced("types"));
        }
        self.types(at, values)?;
        for (field, value) in
            [("parent", &values.parent), ("data_path", &values.data_path), ("command", &values.command)]
        {
            let Some(value) = value else { continue };
            match field {
                _ if kind != Kind::Item => return Err(misplaced(field)),
                "parent" => self.require(owner, Kind::Item, value)?,
                "command" => {
                    let own = value.strip_prefix("Form.Command.").or((!value.contains('.')).then_some(&**value));
                    own.map_or(Ok(()), |name| self.require(owner, Kind::Command, name))?;
                }
                _ => self.require_data_path(owner, value)?,
            }
        }
        if values.handler.is_some() && kind.is_field() { Err(misplaced("handler")) } else { Ok(()) }
    }

    fn types(&self, at: &Address, values: &Values) -> Result<()> {
        let configuration = &self.snapshot.require_set(&at.set)?.working.configuration;
        let owner =
            Owner { configuration, address: at.parent().unwrap_or_else(|| at.clone()), object: None, form: None };
        values.types.iter().flatten().try_for_each(|each| self.known_type(&owner, each))
    }

    fn known_type(&self, owner: &Owner, parsed: &Type) -> Result<()> {
        // Only a form or a data processor can hold a value that no table can.
        let holds_anything = owner.address.steps.iter().any(|step| {
            step.kind.is_form() || matches!(step.kind, Kind::Report | Kind::DataProcessor | Kind::Template)
        });
        if matches!(parsed, Type::Platform(name) if !holds_anything || !is_identifier(name))
            || matches!(parsed, Type::Unknown(_))
        {
            let hint = "Spell types as metadata.view does: String(25), Number(15,2), Date, Boolean, CatalogRef.Товары.";
            return Err(Problem::invalid(format!("`{parsed}` is not a type that {} can hold", owner.address), hint));
        }
        if let Some((kind, name)) = parsed.object()
            && owner.configuration.object_of_type(parsed).is_none()
        {
            let (configuration, address) = (owner.configuration, Address::root(owner.configuration.set()));
            self.require(
                &Owner { configuration, address, object: Some(configuration.root()), form: None },
                kind,
                name,
            )?;
        }
        Ok(())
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
}
