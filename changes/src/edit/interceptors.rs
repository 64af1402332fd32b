//! Warnings about the interceptors that an edit adds to an extension's module.

use onegate_base::ExactName;
use onegate_bsl::outline;
use onegate_metadata::ModuleSlot;
use onegate_snapshots::Set;

/// The main configuration's module that this adopted one extends.
pub(crate) fn extended_slot(set: &Set, slot: &ModuleSlot) -> Option<ModuleSlot> {
    let configuration = &set.working.configuration;
    let (main, original) = (configuration.main()?, configuration.original(configuration.by_uuid(slot.owner)?)?);
    main.slots_of(&main.path_to(original.uuid)?).into_iter().find(|each| each.role == slot.role)
}

/// What the platform is likely to reject in the new text, though it parses.
pub(crate) fn warnings(slot: &ModuleSlot, before: &str, after: &str, base_text: Option<&str>) -> Vec<String> {
    let intercepted = |text: &str| -> Vec<String> {
        outline(text).iter().filter_map(|head| Some(head.interception(text)?.1)).collect()
    };
    let (at, earlier) = (&slot.address, intercepted(before));
    let added = intercepted(after).into_iter().filter(|name| !earlier.contains(name));
    if !slot.adopted {
        return added
            .map(|name| format!("{at} extends no module, so nothing runs its interceptor of `{name}`."))
            .collect();
    }
    let Some(base_text) = base_text else { return Vec::new() };
    let declared = outline(base_text);
    let unknown = added.filter(|name| !declared.iter().any(|head| ExactName::same(head.name.of(base_text), name)));
    let why = "which the extended module does not declare. That works only for an event";
    unknown.map(|name| format!("{at} intercepts `{name}`, {why}.")).collect()
}
