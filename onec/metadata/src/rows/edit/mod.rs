//! Makes ops on stored rows by splicing their descriptors.
//!
//! Only what the platform is known to apply from another writer is made, and only in shapes that real rows have. A row
//! holds state that the model lacks, so every byte that an op does not name stays.

mod children;
mod handlers;
mod loss;
mod objects;
mod text;
mod types;
mod values;

use onegate_base::{LooseName, Problem, Result};
use onegate_formats::braces::{self, Node};

pub use self::loss::data_loss;
use self::text::Splices;
use super::descriptor::{find_header, is_collection};
use crate::edit::{Action, Files, Op, is_name};
use crate::{Address, Configuration, Kind, Object, Resolved, Target, Uuid};

const MAX_NAME_CHARS: usize = 80;

/// Makes one op in the rows of `configuration`, which must show every earlier op. Gives the canonical address.
/// Of a routine's rename it makes the part that lies in metadata.
pub fn apply(op: &Op, configuration: &Configuration, rows: &mut dyn Files) -> Result<Address> {
    let mut editor = Editor { configuration, rows };
    match &op.action {
        Action::Add { position, values } => {
            let (Some(parent), Some(name)) = (op.at.parent(), op.at.name()) else {
                return Err(Problem::invalid("the address has no new name", "End `at` with the new thing's name."));
            };
            let owner = editor.object(&parent)?;
            match op.at.kind() {
                Kind::CommonModule if owner.path.is_empty() => editor.add_common_module(name, position, values)?,
                kind => editor.add_child(&owner, kind, name, position, values)?,
            }
            Ok(owner.address.child(op.at.kind(), name))
        }
        Action::Set { position: None, values } => {
            let found = editor.object(&op.at)?;
            editor.set(&found, values).map(|()| found.address)
        }
        Action::Include(member) | Action::Exclude(member) => {
            let found = editor.object(&op.at)?;
            editor.set_member(&found, member, matches!(op.action, Action::Include(_))).map(|()| found.address)
        }
        Action::Rename(name) if op.renames_routine() => editor.rename_handlers(&op.at, name),
        _ => {
            configuration.resolve(&op.at).map(drop).or_else(|missing| match op.action {
                Action::Adopt => Ok(()),
                _ => Err(missing),
            })?;
            Err(not_in_rows(match op.action {
                Action::Remove => "an apply would delete its data, and would not notice what still refers to it",
                Action::Set { .. } => "no move among siblings is known to be applied",
                _ => "no such change by another writer than the platform is known to be applied",
            }))
        }
    }
}

struct Editor<'a> {
    configuration: &'a Configuration,
    rows: &'a mut dyn Files,
}

fn not_in_rows(why: impl std::fmt::Display) -> Problem {
    let hint = "Nothing was written. metadata.write makes it in a Designer dump, or in a file base with --platform; \
                changes.propose keeps it as a step for a person.";
    Problem::unsupported(format!("a live base does not take this op: {why}"), hint)
}

fn unknown_shape(what: impl std::fmt::Display) -> Problem {
    not_in_rows(format_args!("{what} is stored in a shape that no real sample has"))
}

impl<'a> Editor<'a> {
    /// An object that has a header of its own, and is not adopted.
    fn object(&self, at: &Address) -> Result<Resolved<'a>> {
        let found = self.configuration.resolve(at)?;
        if found.target != Target::Object {
            return Err(not_in_rows("forms, rights, schemas and standard attributes are not edited in rows"));
        }
        if found.object.is_adopted() && !found.path.is_empty() {
            return Err(not_in_rows(format_args!("{} is adopted", found.address)));
        }
        Ok(found)
    }

    fn read(&self, key: &str) -> Result<Vec<u8>> {
        self.rows.read(key)?.ok_or_else(|| unknown_shape(format_args!("row {key}")))
    }

    /// Splices one row. `edit` gets its tree.
    fn splice(&mut self, key: &str, edit: impl FnOnce(&Self, Node<'_>, &mut Splices) -> Result<()>) -> Result<()> {
        let row = self.read(key)?;
        let document = braces::parse(&row).map_err(|_| unknown_shape(format_args!("row {key}")))?;
        let mut splices = Splices::default();
        edit(self, document.root(), &mut splices)?;
        let edited = splices.applied_to(&row);
        if edited != row {
            self.rows.write(key, edited);
        }
        Ok(())
    }

    /// Splices the descriptor that holds an object. `edit` gets the object's own list: its record and collections.
    fn splice_object(
        &mut self,
        path: &[&Object],
        edit: impl FnOnce(&Self, Node<'_>, &mut Splices) -> Result<()>,
    ) -> Result<()> {
        let configuration = self.configuration;
        self.splice(configuration.descriptor_key(path), |editor, row, splices| {
            let found = match path.last() {
                Some(object) => tree_of(row, object.uuid),
                None => row.at(&[3, 1]),
            };
            edit(editor, found.ok_or_else(|| unknown_shape(configuration.address(path)))?, splices)
        })
    }
}

fn header_of(tree: Node<'_>) -> Option<Node<'_>> {
    find_header(tree).and_then(|(holder, index)| holder.get(index))
}

fn id_of(tree: Node<'_>) -> Option<Uuid> {
    header_of(tree)?.at(&[1, 2])?.uuid()
}

fn tree_of(tree: Node<'_>, id: Uuid) -> Option<Node<'_>> {
    if id_of(tree) == Some(id) {
        return Some(tree);
    }
    let children = tree.items().filter(|item| is_collection(*item)).flat_map(|collection| collection.items().skip(2));
    children.filter(|child| child.is_list()).find_map(|child| tree_of(child, id))
}

fn require_free_name<'n>(name: &str, owner: &Address, mut taken: impl Iterator<Item = &'n str>) -> Result<()> {
    if !is_name(name) || name.chars().count() > MAX_NAME_CHARS {
        let hint = format!("A name has up to {MAX_NAME_CHARS} letters, digits and `_`, and starts with no digit.");
        return Err(Problem::invalid(format!("`{name}` is not a valid name"), hint));
    }
    match taken.find(|each| LooseName::same(each, name)) {
        Some(taken) => Err(Problem::invalid(format!("{owner} already has `{taken}`"), "Choose another name.")),
        None => Ok(()),
    }
}
