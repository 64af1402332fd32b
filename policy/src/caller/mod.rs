//! One caller's rules on data. They come on top of the base's own, and can only take away.

mod personal;
mod rule;
mod sql;

use onegate_base::LooseName;
use onegate_metadata::storage::{self, Field, Meaning, Stored, TableRole};
use onegate_metadata::{Address, Configuration, Kind, Property, Standard};
use serde::Serialize;

use self::rule::RULED_STANDARD;
pub use self::rule::Rule;
pub use self::sql::Clearance;
pub(crate) use self::sql::Narrower;
use crate::catalogue::covers;
use crate::{Refusal, RefusalKind};

/// Stands for the text by which 1C shows an item, as if it were a standard attribute.
const PRESENTATION: &str = "Presentation";

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, schemars::JsonSchema)]
pub struct DataRules {
    /// If there are any, nothing else may be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<Rule>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deny: Vec<Rule>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mask: Vec<Rule>,
    /// Exceptions to the preset.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmask: Vec<Rule>,
    /// Whether the preset of personal data is on.
    pub masks_personal_data: bool,
}

/// What a caller gets of a field, from the least to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    Hidden,
    Masked,
    Open,
}

/// The rules, applied to one base.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub rules: &'a DataRules,
    /// The active configuration and its extensions.
    pub configurations: &'a [&'a Configuration],
}

impl DataRules {
    pub fn is_empty(&self) -> bool {
        !self.names_places() && !self.masks_personal_data
    }

    /// Whether there is more to them than the preset.
    pub fn names_places(&self) -> bool {
        !(self.allow.is_empty() && self.deny.is_empty() && self.mask.is_empty())
    }

    pub fn masks(&self) -> bool {
        self.masks_personal_data || !self.mask.is_empty()
    }

    /// Whether an error may offer this name of an object or a field in place of a wrong one.
    pub fn may_suggest(&self, name: &str) -> bool {
        let is_it = |step: &onegate_metadata::Step| step.name.as_deref().map(|own| LooseName::same(own, name));
        let is_allowed = self.allow.iter().flat_map(|rule| &rule.0.steps).any(|step| is_it(step) == Some(true));
        // A rule on a whole branch may cover any name.
        let is_denied = self.deny.iter().filter_map(|rule| rule.0.steps.last()).any(|step| is_it(step) != Some(false));
        !is_denied && (is_allowed || self.allow.is_empty())
    }
}

/// A rule names a common attribute by itself, whichever object has it.
fn within(rules: &[Rule], at: &Address) -> bool {
    let alone = || Address { steps: at.steps.last().into_iter().cloned().collect(), ..at.clone() };
    rules.iter().any(|rule| covers(&rule.0, at) || (at.kind() == Kind::CommonAttribute && covers(&rule.0, &alone())))
}

fn standard(owner: &Address, name: Standard) -> Address {
    owner.child(Kind::StandardAttribute, name.english())
}

impl View<'_> {
    /// A rule that names nothing leaves open what it was meant to close, as after an object is renamed.
    pub fn require_effective(&self) -> Result<(), Refusal> {
        let is_idle = |rule: &&Rule| !self.configurations.iter().any(|each| each.resolve(&rule.0).is_ok());
        self.rules.deny.iter().chain(&self.rules.mask).find(is_idle).map_or(Ok(()), |idle| {
            let message = format!("this caller's rules name {idle}, which the base does not have");
            Err(Refusal::new(RefusalKind::Table, message, "It reads no data here until the operator corrects that."))
        })
    }

    /// Judges a table, a field or a constant. `holds_text` is for a declared one that can hold a string.
    pub fn sight(&self, at: &Address, holds_text: bool) -> Sight {
        let is_field = at.kind().is_field() || matches!(at.kind(), Kind::StandardAttribute | Kind::CommonAttribute);
        let table = at.parent().filter(|_| is_field).unwrap_or_else(|| at.clone());
        let is_ruled = || RULED_STANDARD.iter().any(|each| at.name() == Some(each.english()));
        match at.kind() {
            _ if !self.shows_table(&table) => Sight::Hidden,
            Kind::StandardAttribute if at.name() == Some(PRESENTATION) && !self.shows_items_of(&table) => Sight::Hidden,
            Kind::StandardAttribute if !is_ruled() || table.kind() == Kind::Enum => Sight::Open,
            kind if !is_field && kind != Kind::Constant => Sight::Open,
            _ if !self.rules.allow.is_empty() && !within(&self.rules.allow, at) => Sight::Hidden,
            _ => self
                .copied_from(at)
                .iter()
                .chain([at])
                .map(|at| self.restriction(at, holds_text))
                .fold(Sight::Open, Ord::min),
        }
    }

    /// Whether the text by which 1C itself shows an item may be passed on. Its code can build that from any field.
    pub fn shows_items_of(&self, object: &Address) -> bool {
        let DataRules { allow, deny, mask, .. } = self.rules;
        (allow.is_empty() || within(allow, object) || object.kind() == Kind::Enum)
            && !deny.iter().chain(mask).any(|rule| covers(&rule.0, object) || covers(object, &rule.0))
            && self.restriction(&standard(object, Standard::Description), true) == Sight::Open
    }

    pub fn shows_stored_table(&self, table: &storage::Table) -> bool {
        match &table.at {
            Some(at) => self.shows_table(at),
            None => table.role == TableRole::Constants || self.rules.allow.is_empty(),
        }
    }

    pub fn stored_field(&self, table: &storage::Table, field: &Field) -> Sight {
        if self.rules.is_empty() || field.separator {
            return Sight::Open;
        }
        let holds_text = field.columns.iter().any(|it| matches!(it.stored, Stored::String { .. } | Stored::Unknown));
        let place = match (&field.meaning, field.meaning.declaration()) {
            (_, Some(uuid)) => self.configurations.iter().find_map(|each| match each.by_uuid(uuid)? {
                constant if constant.kind == Kind::Constant => Some(each.address(&[constant])),
                declared => Some(table.at.as_ref()?.child(declared.kind, &declared.name)),
            }),
            (Meaning::Standard(name), _) => table.at.as_ref().map(|owner| standard(owner, *name)),
            (Meaning::Service(name), _) if name.to_ascii_lowercase().starts_with("fld") => None,
            _ => return Sight::Open,
        };
        // A field that no configuration explains could be any.
        place.map_or(Sight::Hidden, |at| self.sight(&at, holds_text))
    }

    fn shows_table(&self, at: &Address) -> bool {
        let DataRules { allow, deny, .. } = self.rules;
        let is_allowed = allow.is_empty()
            || at.kind() == Kind::Enum
            || allow.iter().any(|rule| covers(&rule.0, at) || covers(at, &rule.0));
        // A filter criterion searches fields that the query does not name.
        let searches = at.kind() == Kind::FilterCriterion && !self.rules.is_empty();
        is_allowed && !searches && !self.copied_from(at).iter().chain([at]).any(|at| within(deny, at))
    }

    /// What `deny`, `mask` and the preset leave of a field.
    fn restriction(&self, at: &Address, holds_text: bool) -> Sight {
        let DataRules { deny, mask, unmask, masks_personal_data, .. } = self.rules;
        let can_be_personal = *masks_personal_data && (holds_text || at.kind() == Kind::StandardAttribute);
        if within(deny, at) {
            Sight::Hidden
        } else if within(mask, at) || (can_be_personal && personal::is_personal(at) && !within(unmask, at)) {
            Sight::Masked
        } else {
            Sight::Open
        }
    }

    /// A journal repeats its documents, and its fields repeat theirs.
    fn copied_from(&self, at: &Address) -> Vec<Address> {
        let [owner, rest @ ..] = &at.steps[..] else { return Vec::new() };
        let Some(name) = owner.name.as_deref().filter(|_| owner.kind == Kind::DocumentJournal) else {
            return Vec::new();
        };
        let mut originals = Vec::new();
        for configuration in self.configurations {
            let Some(journal) = configuration.object(Kind::DocumentJournal, name) else { continue };
            let column =
                journal.child(Kind::Column, at.name().unwrap_or_default()).filter(|_| at.kind() == Kind::Column);
            let (links, below) = match column {
                Some(column) => (column.links(Property::References), &[][..]),
                None => (journal.links(Property::RegisteredDocuments), rest),
            };
            for mut original in links.iter().filter_map(|link| configuration.link_address(link)) {
                original.steps.extend_from_slice(below);
                originals.push(original);
            }
        }
        originals
    }
}
