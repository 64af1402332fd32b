//! From an address as a caller typed it to what it names.

use onegate_base::{Code, Problem, Result, nearest_names};
use onegate_metadata::{Address, Kind, ModuleSlot, NotFound, Resolved, Target};
use onegate_snapshots::{Layer, LayerChoice, ModuleText, Routine, Set, Structure};

pub struct Located<'a> {
    pub set: &'a Set,
    /// The first layer of the state that has the place.
    pub layer: &'a Layer,
    pub resolved: Resolved<'a>,
}

impl<'a> Located<'a> {
    pub fn find(structure: &'a Structure, at: &Address, state: LayerChoice) -> Result<Self> {
        let set = structure.require_set(&at.set)?;
        let mut missing = None;
        for layer in set.layers(state) {
            match layer.configuration.resolve(at) {
                Ok(resolved) => return Ok(Self { set, layer, resolved }),
                Err(not_found) => missing = missing.or(Some(not_found)),
            }
        }
        Err(missing
            .map_or_else(|| Problem::internal("a state has no layer"), |missing| explain(structure, set, at, missing)))
    }

    /// The module that the place is, or lies in.
    pub fn module(&self) -> Result<&ModuleSlot> {
        self.resolved.module.as_ref().ok_or_else(|| {
            let slots = self.layer.configuration.slots_of(&self.resolved.path);
            let modules: Vec<Address> = slots.into_iter().map(|slot| slot.address).collect();
            let hint = "modules.search with this `at` lists the modules under it.";
            Problem::invalid(format!("{} is not a module", self.resolved.address), hint).suggesting(&modules)
        })
    }

    /// The routine that the address names, as typed.
    pub fn routine_name(&self) -> Option<&str> {
        if let Target::Routine(name) = &self.resolved.target { name.as_deref() } else { None }
    }
}

/// Says where the place does exist, if anywhere, and whether an unreadable row may be the reason.
fn explain(structure: &Structure, set: &Set, at: &Address, missing: Box<NotFound>) -> Problem {
    let has = |layer: &Layer| layer.configuration.resolve(at).ok().map(|found| found.address);
    let elsewhere = |hint: &str| Problem::new(Code::NotFound, &missing, hint);
    if has(&set.working).is_some() {
        return elsewhere("It is saved but not applied yet. Read it with state=working.");
    }
    if has(&set.active).is_some() {
        return elsewhere("It is deleted in the saved layer. Read it with state=active.");
    }
    let in_other_sets: Vec<Address> = structure.sets().iter().filter_map(|other| has(&other.working)).collect();
    if !in_other_sets.is_empty() {
        return elsewhere("It is in another set.").suggesting(&in_other_sets);
    }
    let branch = missing.within.branch(missing.kind);
    let mut unread = set.problems(LayerChoice::Both);
    unread.retain(|problem| problem.at == branch);
    let mut error = Problem::from(missing);
    if let Some(problem) = unread.first() {
        error.message += &format!("; it may be in row {}, which could not be read: {}", problem.row, problem.message);
    }
    error
}

/// The routine that a caller means, also by `Модуль.Имя` or `Имя()`.
pub fn find_routine<'a>(module: &Address, text: &'a ModuleText, typed: &str) -> Result<Routine<'a>> {
    let call = typed.split('(').next().unwrap_or(typed);
    let name = call.rsplit('.').next().unwrap_or(call).trim();
    text.routine_named(name).ok_or_else(|| {
        let nearest = nearest_names(name, text.routines().map(|routine| routine.name));
        let nearest: Vec<Address> = nearest.into_iter().map(|name| module.child(Kind::Method, name)).collect();
        let hint = "code.read with outline=true lists its routines; code.search with `declaration` looks everywhere.";
        Problem::not_found(format!("{module} has no routine `{name}`"), &nearest, hint)
    })
}
