//! Which objects differ between the layers in a body that has no address but their own: a common module's text, a
//! form, predefined items, a template or a role's rights.

use std::sync::Arc;

use foldhash::HashSet;
use onegate_base::Checksum;
use onegate_formats::body::module_text;
use onegate_formats::container::Container;
use onegate_metadata::{Body, Configuration, Object, Uuid};

use crate::{Result, Set, Structure, with_lf};

const OWN_BODIES: [Body; 4] = [Body::Form, Body::Predefined, Body::Template, Body::Rights];

/// The UUIDs of such objects.
pub type ChangedBodies = HashSet<Uuid>;

impl Structure {
    /// Reads only the saved rows of the objects that `wanted` accepts by their path, and their active rows, once.
    pub async fn changed_bodies(&self, set: &Set, wanted: impl Fn(&[&Object]) -> bool) -> Result<ChangedBodies> {
        if Arc::ptr_eq(&set.active, &set.working) {
            return Ok(ChangedBodies::default());
        }
        let configuration = &set.working.configuration;
        let candidate = |name: &str| {
            let owner = name.split_once('.')?.0.parse().ok()?;
            set.active.configuration.by_uuid(owner)?;
            let path = configuration.path_to(owner)?;
            let rows = [&set.active, &set.working].map(|layer| layer.rows.get(name));
            (wanted(&path) && is_own_body(configuration, &path, name)).then_some((owner, rows))
        };
        let candidates: Vec<_> = set.working.rows.saved().filter_map(|(name, _)| candidate(name)).collect();
        let rows = candidates.iter().flat_map(|(_, rows)| rows).flatten().map(|row| (*row).clone()).collect();
        let digests = self.contents.digests(rows).await?;
        let changed = candidates.into_iter().filter(|(_, rows)| {
            let [active, working] = rows.map(|row| row.map_or(Some(Checksum::of("")), |row| *digests.get(row)?));
            active.is_none() || active != working
        });
        Ok(changed.map(|(owner, _)| owner).collect())
    }
}

fn is_own_body(configuration: &Configuration, path: &[&Object], row: &str) -> bool {
    configuration.slots_of(path).iter().any(|slot| slot.role.is_sole() && slot.row == row)
        || OWN_BODIES.into_iter().any(|body| configuration.body_row(path, body).is_some_and(|name| name == row))
}

/// Containers hold dates and left-over memory, so only their entries count, and of a module only its text.
pub(crate) fn digest(content: &[u8]) -> Checksum {
    let Ok(mut container) = Container::parse(content) else { return Checksum::of_bytes(content) };
    if let (Some(_), Ok(text)) = (container.get("text"), module_text(content)) {
        return Checksum::of(&with_lf(&text));
    }
    container.entries.sort_by(|left, right| left.name.cmp(&right.name));
    let entries = container.entries.iter().map(|entry| format!("{} {}", entry.name, Checksum::of_bytes(&entry.data)));
    Checksum::of(&String::from_iter(entries))
}
