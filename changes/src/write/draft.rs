//! Applies edits to the texts that a base has now, with every refusal and no write.

use onegate_base::Result;
use onegate_metadata::ModuleSlot;
use onegate_snapshots::Structure;
use onegate_sources::layers;

use super::locks;
use super::view::{SetId, SetLayers, View, id_of};
use crate::edit::{self, ModuleEdits};
use crate::module::{StoredModule, collides, text_in};
use crate::problem::conflict;
use crate::seen::Replacement;
use crate::{Author, Changes, Edit, ModuleChange};

pub(super) struct Draft {
    pub set: SetId,
    pub layers: SetLayers,
    pub slot: ModuleSlot,
    pub before: StoredModule,
    pub after: String,
    /// The row must be written: its text changes, or a kept text gets back the version that a Designer took from it.
    pub is_due: bool,
    pub replacement: Replacement,
    pub warnings: Vec<String>,
}

impl Draft {
    pub fn change(&self) -> ModuleChange {
        ModuleChange { at: self.slot.address.clone(), before: self.before.text.clone(), after: self.after.clone() }
    }
}

pub(super) async fn drafts(
    changes: &Changes,
    author: &Author,
    view: &mut View<'_>,
    structure: &Structure,
    edits: &[Edit],
) -> Result<Vec<Draft>> {
    let modules = edit::by_module(structure, edits)?;
    locks::require_no_repository(view.store).await?;
    let in_main: Vec<_> =
        modules.iter().filter(|module| module.set.extension.is_none()).map(|module| &module.slot).collect();
    if !in_main.is_empty() {
        let working = view.layers(None).await?.unwrap_or_default().working;
        locks::require_no_vendor_lock(view.store, &structure.main().working.configuration, &working, &in_main).await?;
    }
    let mut drafts = Vec::new();
    for module in &modules {
        drafts.push(draft(changes, author, view, structure, module).await?);
    }
    Ok(drafts)
}

async fn draft(
    changes: &Changes,
    author: &Author,
    view: &mut View<'_>,
    structure: &Structure,
    module: &ModuleEdits<'_>,
) -> Result<Draft> {
    let (set, slot) = (id_of(module.set), module.slot.clone());
    let layers = view.layers(set).await?.unwrap_or_default();
    require_owner(view, &layers, &slot).await?;
    let before = StoredModule::read(view.store, &layers.working, &slot).await?;
    let after = onegate_work::compute(|| module.apply(&before.text))?;
    let is_due =
        after != before.text || (module.are_kept() && collides(view.store, &layers.working, &slot.row).await?);
    if is_due {
        locks::require_known_staging(&slot, before.has_row())?;
    }
    let extended = match module.extended_slot() {
        Some(base) => text_in(view.store, structure.main().working.parts.stored_rows(), &base.row).await?,
        None => None,
    };
    let mut warnings = module.warnings(&before.text, &after, extended.as_deref());
    let replacement = changes.require_seen(author, Some(view.store), &layers, module, &before.text).await?;
    if replacement.is_unseen && !module.are_kept() {
        warnings.push(format!(
            "This text drops lines of {} that were saved and not applied. If they were someone else's, \
             changes.rollback brings them back.",
            slot.address
        ));
    }
    Ok(Draft { set, layers, slot, before, after, is_due, replacement, warnings })
}

/// The address was resolved before the lock was won, so the owner may have been deleted since.
async fn require_owner(view: &View<'_>, layers: &SetLayers, slot: &ModuleSlot) -> Result<()> {
    if let Some(descriptor) = layers.working.get(&slot.descriptor_row) {
        let content = layers::row_content(view.store, descriptor).await?;
        if String::from_utf8_lossy(&content).contains(&slot.owner.to_string()) {
            return Ok(());
        }
    }
    Err(conflict(format!("the owner of {} has just been deleted", slot.address), "Look the object up again."))
}
