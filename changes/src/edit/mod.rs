//! A change of code, and the text that comes of it.

pub(crate) mod interceptors;
mod refusal;
mod windows;

use std::ops::Range;

use onegate_base::{Checksum, LooseName, Problem, Result};
use onegate_bsl::edit::{add_routine, replace_fragment, replace_routine};
use onegate_bsl::{MAX_TEXT_BYTES, added_errors, outline};
use onegate_metadata::{Address, ModuleSlot, Target};
use onegate_snapshots::{Set, Structure};
use serde::{Deserialize, Serialize};

pub(crate) use self::refusal::outdated;
pub(crate) use self::windows::Splice;
use self::windows::Windows;
use crate::{Change, Extent};

/// The most edits in one call, plan or proposal.
pub const MAX_EDITS: usize = 200;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edit {
    /// A module, or a routine in it.
    pub at: Address,
    pub operation: Operation,
    /// The checksum that the module must have before the call.
    pub checksum: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    Module(String),
    /// The name may also come from the address or, failing that, from the text.
    Routine {
        name: Option<String>,
        text: String,
        create: bool,
    },
    Fragment {
        routine: Option<String>,
        old: String,
        new: String,
    },
}

/// The edits of one module, in the caller's order.
pub(crate) struct ModuleEdits<'a> {
    pub set: &'a Set,
    pub slot: ModuleSlot,
    /// Each with the routine that its address names.
    edits: Vec<(&'a Edit, Option<String>)>,
}

/// Resolves the edits in the working layer and groups them by module.
pub(crate) fn by_module<'a>(structure: &'a Structure, changes: &'a [Change]) -> Result<Vec<ModuleEdits<'a>>> {
    if changes.len() > MAX_EDITS {
        return Err(Problem::invalid(format!("a call holds at most {MAX_EDITS} edits"), "Send them in several calls."));
    }
    let mut modules: Vec<ModuleEdits> = Vec::new();
    for change in changes {
        let edit = change.edit().ok_or_else(|| Problem::internal(format!("{change} is no edit of code")))?;
        let set = structure.require_set(&edit.at.set)?;
        let (slot, routine) = find_module(set, &edit.at)?;
        match modules.iter_mut().find(|module| module.slot == slot) {
            Some(module) => module.edits.push((edit, routine)),
            None => modules.push(ModuleEdits { set, slot, edits: vec![(edit, routine)] }),
        }
    }
    Ok(modules)
}

pub(crate) fn find_module(set: &Set, at: &Address) -> Result<(ModuleSlot, Option<String>)> {
    let configuration = &set.working.configuration;
    let found = configuration.resolve(at)?;
    match (found.module, found.target) {
        (Some(slot), Target::Routine(Some(name))) => Ok((slot, Some(name))),
        (Some(slot), Target::Object | Target::Module(_)) => Ok((slot, None)),
        _ => {
            let modules: Vec<_> =
                configuration.slots_of(&found.path).iter().map(|slot| slot.address.to_string()).collect();
            let hint = match modules.as_slice() {
                [] => "It has no module. metadata.write changes anything else.".to_owned(),
                _ => format!("Use {}.", modules.join(" or ")),
            };
            Err(Problem::invalid(format!("{} is not a module", found.address), hint))
        }
    }
}

impl ModuleEdits<'_> {
    pub fn has_checksum(&self) -> bool {
        self.edits.iter().any(|(edit, _)| edit.checksum.is_some())
    }

    /// What each edit writes as a whole, and what it alone would take away from `before`, if anything.
    pub fn replacements(&self, before: &str) -> Vec<(Extent, Option<Splice>)> {
        let mut windows = Windows::default();
        let replacement = |(edit, addressed): &(&Edit, Option<String>)| {
            let (operation, addressed) = (&edit.operation, addressed.as_deref());
            let extent = match operation {
                Operation::Module(_) => Extent::Module,
                Operation::Routine { .. } => Extent::Routine(operation.routine(addressed)?.to_owned()),
                Operation::Fragment { .. } => return None,
            };
            if let Operation::Routine { create: true, .. } = operation {
                return Some((extent, None));
            }
            let splice = operation.splice(before, &mut windows, addressed, &self.slot.address).ok()?;
            Some((extent, Some(splice).filter(|splice| splice.changes(before))))
        };
        self.edits.iter().filter_map(replacement).collect()
    }

    /// The module's text after all its edits. Only the result must be free of new syntax errors.
    pub fn apply(&self, before: &str) -> Result<String> {
        self.apply_after(before, before)
    }

    /// The same when earlier ops of the call have made `before` of the `original`, which checksums are of.
    pub fn apply_after(&self, original: &str, before: &str) -> Result<String> {
        let at = &self.slot.address;
        let checksum = Checksum::of(original);
        let (mut text, mut windows) = (before.to_owned(), Windows::default());
        for (edit, routine) in &self.edits {
            if edit.checksum.as_ref().is_some_and(|given| given.parse() != Ok(checksum)) {
                return Err(refusal::outdated(at, "that checksum was read", checksum));
            }
            let splice = edit.operation.splice(&text, &mut windows, routine.as_deref(), at)?;
            // A checksum shows that the caller has seen this text, so the edit is no retry.
            let is_made = || edit.operation.is_made_in(&text[splice.range.clone()], routine.as_deref());
            if edit.checksum.is_none() && splice.changes(&text) && is_made() {
                return Err(refusal::already_made(at));
            }
            windows.apply(&mut text, &splice);
            if text.len() > MAX_TEXT_BYTES {
                let problem = format!("{at} would be longer than the limit of {MAX_TEXT_BYTES} bytes");
                return Err(Problem::invalid(problem, "Split the code between modules."));
            }
        }
        if text.trim().is_empty() {
            text.clear();
        }
        let errors = added_errors(before, &text);
        if errors.is_empty() { Ok(text) } else { Err(refusal::syntax(at, &errors)) }
    }
}

impl Operation {
    /// The routine that it is about.
    fn routine<'a>(&'a self, addressed: Option<&'a str>) -> Option<&'a str> {
        match self {
            Self::Module(_) => None,
            Self::Routine { name, text, .. } => {
                name.as_deref().or(addressed).or_else(|| Some(outline(text).first()?.name.of(text)))
            }
            Self::Fragment { routine, .. } => routine.as_deref().or(addressed),
        }
    }

    /// As [`Self::apply`]. A refusal comes from the whole text, since it names lines and other routines.
    fn splice(&self, text: &str, windows: &mut Windows, addressed: Option<&str>, at: &Address) -> Result<Splice> {
        let within = |range: Range<usize>| Ok(Splice { text: self.apply(&text[range.clone()], addressed, at)?, range });
        let window = match self {
            // The place of a new routine depends on the whole module.
            Self::Routine { create: true, .. } => None,
            _ => self.routine(addressed).and_then(|name| windows.around(text, name)),
        };
        window.and_then(|window| within(window).ok()).map_or_else(|| within(0..text.len()), Ok)
    }

    pub fn apply(&self, text: &str, addressed: Option<&str>, at: &Address) -> Result<String> {
        let edited = match self {
            Self::Module(_) if addressed.is_some() => {
                let hint = "Pass `routine_text` to replace the routine, or the module's own address to replace it all.";
                return Err(Problem::invalid("`at` names a routine, but the text is for a whole module", hint));
            }
            Self::Module(new) if new == text => Ok(new.clone()),
            Self::Module(new) => Ok(typed(new)),
            Self::Fragment { routine, old, new } => {
                replace_fragment(text, one_name(routine.as_deref(), addressed)?, old, &typed(new))
            }
            Self::Routine { name, text: new, create } => {
                let new = typed(new);
                let declared = outline(&new).first().map_or("", |head| head.name.of(&new));
                let name = one_name(name.as_deref(), addressed)?.unwrap_or(declared);
                if *create { add_routine(text, name, &new) } else { replace_routine(text, name, &new) }
            }
        };
        edited.map_err(|cause| refusal::misplaced(at, cause))
    }

    /// An insertion keeps its fragment, so sending it again would find that and insert twice.
    fn is_made_in(&self, text: &str, addressed: Option<&str>) -> bool {
        let Self::Fragment { routine, old, new } = self else { return false };
        let new = typed(new);
        new.contains(&typed(old)) && replace_fragment(text, routine.as_deref().or(addressed), &new, &new).is_ok()
    }
}

/// A caller's text without a BOM and with LF line ends, even after a second conversion to CRLF.
fn typed(text: &str) -> String {
    let lines = text.trim_start_matches('\u{feff}').split('\n');
    lines.map(|line| line.trim_end_matches('\r')).collect::<Vec<_>>().join("\n").replace('\r', "\n")
}

fn one_name<'a>(given: Option<&'a str>, addressed: Option<&'a str>) -> Result<Option<&'a str>> {
    match (given, addressed) {
        (Some(given), Some(addressed)) if !LooseName::same(given, addressed) => Err(Problem::invalid(
            format!("`at` names the routine `{addressed}`, and `routine_name` is `{given}`"),
            "Name the routine once.",
        )),
        _ => Ok(given.or(addressed)),
    }
}
