//! An extension that makes a proposal's changes without touching the configuration.

mod adopted;
mod interceptors;

use std::collections::BTreeSet;

use onegate_base::{ExactName, Problem, Result};
use onegate_bsl::{Interception, outline};
use onegate_changes::{Fit, Proposal, ProposedModule};
use onegate_metadata::{Address, Choice, Format, Kind, Object, Property};
use onegate_snapshots::Snapshot;

use self::adopted::Adopted;
use self::interceptors::Style;
use crate::{Draft, error};

/// The first compatibility mode in which an extension changes modules other than forms'.
const EXTENDS_MODULES: [u32; 3] = [8, 3, 9];
/// The first that has `&ИзменениеИКонтроль`.
const VALIDATES_COPIES: [u32; 3] = [8, 3, 15];

pub(super) fn make(draft: &mut Draft, proposal: &Proposal) -> Result<()> {
    let (name, snapshot) = (&draft.spec.name, draft.snapshot);
    if snapshot.set(name).is_some() {
        let problem = format!("the base already has `{name}`, which this extension would replace");
        return Err(error::conflict(problem, "Choose another `name`, or edit that one with code.write."));
    }
    let (main, mode) = (&snapshot.main().working.configuration, compatibility(snapshot)?);
    let style = Style { prefix: format!("{name}_"), validates_copies: mode >= VALIDATES_COPIES };
    let mut adopted = Adopted::default();
    for module in &proposal.modules {
        let found = main.resolve(&place(snapshot, module)?)?;
        let Some(slot) = found.module else { continue };
        let made = interceptors::of(&slot.address, &module.patch.before.text(), &module.patch.after.text(), &style)?;
        draft.warnings.extend(made.warnings);
        if !made.text.is_empty() {
            draft.warnings.extend(rivals(snapshot, &slot.address, &made.text));
            draft.warnings.extend(found.path.last().and_then(|owner| doubt(owner, &slot.address)));
            draft.add(main.dump_path(&slot), made.text);
            adopted.add(&found.path, &slot)?;
        }
    }
    if draft.files.is_empty() {
        return Err(Problem::invalid(
            "the proposal changes no routine",
            "An extension carries only changed and new routines.",
        ));
    }
    let steps = proposal.manual_steps.iter();
    draft.warnings.extend(steps.map(|step| format!("The extension does not do this step: {step}")));
    let script = main.root().choice(Property::ScriptVariant).unwrap_or(Choice::Russian);
    adopted.write(draft, &style.prefix, mode, script);
    draft.needs_configuration = true;
    Ok(())
}

/// Where a proposed module is in the main configuration, which must still have the text that the proposal rests on.
fn place(snapshot: &Snapshot, module: &ProposedModule) -> Result<Address> {
    let at = module.address();
    if !at.is_main() {
        let problem = format!("{at} is in an extension, which another cannot extend");
        return Err(Problem::unsupported(problem, "Save that edit with code.write, and propose the rest alone."));
    }
    let (problem, hint) = match module.fit(snapshot) {
        Fit::Fits => return Ok(at.in_set(&snapshot.main().name)),
        Fit::Outdated => ("has changed since the proposal was made", "Propose it again."),
        Fit::Staged | Fit::Applied => ("already has the proposed text", "Build it on a base that does not."),
    };
    Err(error::conflict(format!("{at} {problem}"), hint))
}

/// An extension whose mode is above its base's is refused, so it gets the same one.
fn compatibility(snapshot: &Snapshot) -> Result<[u32; 3]> {
    let main = &snapshot.main().working.configuration;
    let text = main.root().text(Property::CompatibilityMode);
    let numbers: Vec<u32> = text.split('.').map_while(|number| number.parse().ok()).collect();
    match <[u32; 3]>::try_from(numbers) {
        Ok(mode) if mode >= EXTENDS_MODULES => Ok(mode),
        // A dump's `DontUse` means the mode of its platform. Rows have no mode only if they are from before 8.3.
        Err(_) if text.is_empty() && main.format() != Format::Rows => Ok(VALIDATES_COPIES),
        _ => Err(Problem::unsupported(
            "the compatibility mode is below 8.3.9, so an extension cannot change modules",
            "Use changes.export, or raise the mode.",
        )),
    }
}

/// Why the same code may not work in an extension of this common module.
fn doubt(owner: &Object, at: &Address) -> Option<String> {
    if owner.kind != Kind::CommonModule {
        None
    } else if owner.flag(Property::Privileged) {
        Some(format!("{at} is privileged, and an extension's code may not be: try it as a user with limited rights."))
    } else {
        let is_global_on_server = owner.flag(Property::Global) && owner.flag(Property::Server);
        is_global_on_server.then(|| format!("{at} is a global server module, which the platform may refuse to extend."))
    }
}

/// The routines that a module replaces, as opposed to running beside.
fn replaced(text: &str) -> BTreeSet<String> {
    let replaces =
        |(how, _): &(Interception, String)| matches!(how, Interception::Around | Interception::ChangeAndValidate);
    outline(text).iter().filter_map(|head| head.interception(text)).filter(replaces).map(|(_, name)| name).collect()
}

/// Names the extensions that already replace a routine that `text` replaces.
fn rivals(snapshot: &Snapshot, at: &Address, text: &str) -> Vec<String> {
    let (ours, mut warnings) = (replaced(text), Vec::new());
    for set in &snapshot.sets()[1..] {
        let theirs = snapshot.working_module(&at.in_set(&set.name)).and_then(|module| module.text());
        let theirs = theirs.map(|text| replaced(&text.source())).unwrap_or_default();
        warnings.extend(ours.iter().filter(|name| theirs.iter().any(|other| ExactName::same(other, name))).map(
            |name| {
                format!(
                    "The extension {} also replaces `{name}` of {at}, so one of the two changes may not run.",
                    set.name
                )
            },
        ));
    }
    warnings
}
