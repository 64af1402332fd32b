//! Compares the rows behind paired objects, and lists what differs in them beyond what the model has shown.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use onegate_base::{Checksum, Result};
use onegate_formats::container::{self, Container};
use onegate_formats::{RowRef, RowVersion, body, braces, service};
use onegate_metadata::{Address, Body, Object};

use super::Side;
use super::facts::{self, Parts};
use super::objects::{Path, Walk, owner_of_row};
use crate::diff::ChangeKind;

const BODIES: [Body; 5] = [Body::Form, Body::Predefined, Body::Template, Body::Rights, Body::Help];

#[derive(Clone, Copy, PartialEq, Eq)]
struct Fingerprint {
    whole: Checksum,
    /// Of a form without its module.
    layout: Checksum,
}

/// Containers hold dates and left-over memory, so only their entries count.
fn fingerprint(content: &[u8]) -> Fingerprint {
    if let Some(container) = container::is_container(content).then(|| Container::parse(content).ok()).flatten() {
        let of = |skipped: &str| {
            let entries = container.entries.iter().filter(|entry| entry.name != skipped);
            let sums: BTreeSet<_> =
                entries.map(|entry| format!("{} {}", entry.name, Checksum::of_bytes(&entry.data))).collect();
            Checksum::of(&String::from_iter(sums))
        };
        return Fingerprint { whole: of(""), layout: of("module") };
    }
    let module = braces::element_span(content, body::FORM_MODULE).unwrap_or(0..0);
    let layout = Checksum::of_bytes(&[&content[..module.start], &content[module.end..]].concat());
    Fingerprint { whole: Checksum::of_bytes(content), layout }
}

/// The fingerprints of the rows that may differ between the sides, read in bulk.
struct Fingerprints([HashMap<RowRef, std::result::Result<Fingerprint, String>>; 2]);

enum Verdict {
    Same,
    Differs { in_layout: bool },
    Unreadable(String),
}

fn rows_of<'a>(walk: &Walk<'a>, [left, right]: [&str; 2]) -> [Option<&'a RowRef>; 2] {
    [walk.left.layer.rows.get(left), walk.right.layer.rows.get(right)]
}

/// Equal hashes prove equal content. Equal GUIDs do not, since a collision has them too.
fn is_plainly_same(rows: [Option<&RowRef>; 2]) -> bool {
    let hashes = rows.map(|row| row.map(|row| row.version).filter(|version| matches!(version, RowVersion::Hash(_))));
    rows[0] == rows[1] || (hashes[0].is_some() && hashes[0] == hashes[1])
}

impl Fingerprints {
    async fn read(walk: &Walk<'_>, names: &[[&str; 2]]) -> Result<Self> {
        let mut found = [HashMap::new(), HashMap::new()];
        let pairs: Vec<_> =
            names.iter().map(|names| rows_of(walk, *names)).filter(|rows| !is_plainly_same(*rows)).collect();
        for (index, side) in [walk.left, walk.right].into_iter().enumerate() {
            let rows: HashSet<RowRef> = pairs.iter().filter_map(|rows| rows[index].cloned()).collect();
            found[index]
                .extend(side.snapshot.decode_rows(Vec::from_iter(rows), |content| content.map(fingerprint)).await?);
        }
        Ok(Self(found))
    }

    fn verdict(&self, rows: [Option<&RowRef>; 2]) -> Verdict {
        match [0, 1].map(|index| rows[index].and_then(|row| self.0[index].get(row))) {
            _ if is_plainly_same(rows) => Verdict::Same,
            [_, Some(Err(cause))] | [Some(Err(cause)), _] => Verdict::Unreadable(cause.clone()),
            [Some(Ok(before)), Some(Ok(after))] if before == after => Verdict::Same,
            [Some(Ok(before)), Some(Ok(after))] => Verdict::Differs { in_layout: before.layout != after.layout },
            _ => Verdict::Differs { in_layout: true },
        }
    }
}

/// A row of a paired object: one of its bodies or, as `None`, its descriptor.
struct Candidate<'a> {
    paths: &'a (Path<'a>, Path<'a>),
    body: Option<Body>,
    names: [String; 2],
}

fn candidates<'a>(walk: &Walk<'a>, paths: &'a (Path<'a>, Path<'a>)) -> Vec<Candidate<'a>> {
    let (left, right, (old, new)) = (walk.left.configuration(), walk.right.configuration(), paths);
    let body = |body| {
        Some(Candidate { paths, body: Some(body), names: [left.body_row(old, body)?, right.body_row(new, body)?] })
    };
    let mut found: Vec<_> = BODIES.into_iter().filter_map(body).collect();
    let has_own_row =
        new.split_last().is_none_or(|(_, owners)| right.descriptor_row(owners) != right.descriptor_row(new));
    if has_own_row {
        found.push(Candidate {
            paths,
            body: None,
            names: [left.descriptor_row(old).into(), right.descriptor_row(new).into()],
        });
    }
    found
}

/// Compares the descriptors and bodies of the walk's pairs. Gives the names of the rows that are accounted for.
pub(super) async fn compare_bodies(walk: &mut Walk<'_>) -> Result<HashSet<String>> {
    let pairs = std::mem::take(&mut walk.pairs);
    let all: Vec<Candidate> = pairs.iter().flat_map(|paths| candidates(walk, paths)).collect();
    let names: Vec<_> =
        all.iter().filter(|_| walk.has_rows()).map(|each| each.names.each_ref().map(String::as_str)).collect();
    let fingerprints = Fingerprints::read(walk, &names).await?;
    for candidate in &all {
        let rows = rows_of(walk, candidate.names.each_ref().map(String::as_str));
        let at = walk.right.configuration().address(&candidate.paths.1);
        match if walk.has_rows() { fingerprints.verdict(rows) } else { Verdict::Differs { in_layout: true } } {
            Verdict::Same => {}
            Verdict::Differs { in_layout: false } if candidate.body == Some(Body::Form) => {}
            Verdict::Differs { .. } => describe(walk, &at, candidate).await?,
            Verdict::Unreadable(cause) => walk.found.note(&at, format!("A changed row cannot be read: {cause}.")),
        }
    }
    let slots = pairs.iter().flat_map(|(_, new)| walk.right.configuration().slots_of(new));
    Ok(slots.map(|slot| slot.row).chain(all.into_iter().flat_map(|candidate| candidate.names)).collect())
}

/// Says what differs in a row whose bytes do.
async fn describe(walk: &mut Walk<'_>, at: &Address, candidate: &Candidate<'_>) -> Result<()> {
    let (old, new) = candidate.paths;
    let (is_explained, note) = match candidate.body {
        None => {
            (walk.explained.contains(&*candidate.names[1]), "A property that the gateway does not decode has changed.")
        }
        Some(body @ (Body::Form | Body::Predefined)) => {
            let is_shown = match (parts(walk.left, old, body).await?, parts(walk.right, new, body).await?) {
                (Ok(before), Ok(after)) => compare_parts(walk, at, &before, &after),
                (_, Err(cause)) | (Err(cause), _) => {
                    walk.found.note(at, format!("It cannot be decoded: {cause}."));
                    true
                }
            };
            let note = if body == Body::Form {
                "The layout has changed in a way that the gateway does not decode."
            } else {
                "The predefined items have changed in a way that the gateway does not decode."
            };
            (is_shown, note)
        }
        Some(Body::Template) => (false, "The template's content has changed."),
        Some(Body::Rights) => (false, "The role's rights have changed."),
        Some(_) => (false, "The help has changed."),
    };
    // The rows of two different objects always differ in their ids.
    let is_one_object = walk.left.object(old).uuid == walk.right.object(new).uuid;
    let has_ids = matches!(candidate.body, None | Some(Body::Form | Body::Predefined));
    if !is_explained && walk.has_rows() && (is_one_object || !has_ids) {
        walk.found.note(at, note);
    }
    Ok(())
}

/// The inner error is why the body cannot be decoded.
async fn parts(side: Side<'_>, path: &[&Object], body: Body) -> Result<std::result::Result<Parts, String>> {
    let decoded = match body {
        Body::Form => {
            side.snapshot.form(side.layer, path).await.map(|form| Some(facts::of_form(side.configuration(), &form?)))
        }
        _ => side.snapshot.predefined(side.layer, path).await.map(|items| Some(facts::of_predefined(&items))),
    };
    match decoded {
        Err(onegate_snapshots::Error::Base(onegate_infobase::Error::Corrupt(cause))) => Ok(Err(cause)),
        decoded => Ok(decoded?.ok_or_else(|| "one side does not have the form's layout".to_owned())),
    }
}

fn compare_parts(walk: &mut Walk, owner: &Address, before: &Parts, after: &Parts) -> bool {
    let mut differs = false;
    for steps in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let at = Address { steps: [&owner.steps[..], steps].concat(), ..owner.clone() };
        differs |= walk.found.facts(&at, before.get(steps), after.get(steps));
    }
    differs
}

fn module_of_row(side: Side, name: &str) -> Option<Address> {
    crate::module::slot_of_row(side.configuration(), name).map(|slot| slot.address)
}

/// The thing that a row of the saved layer belongs to: a module, an object or, failing that, the root.
fn address_of_row(walk: &Walk, name: &str) -> Address {
    let in_side =
        |side: Side| module_of_row(side, name).or_else(|| side.configuration().address_of(owner_of_row(name)?));
    in_side(walk.right)
        .or_else(|| in_side(walk.left))
        .unwrap_or_else(|| Address::root(walk.right.configuration().set()))
}

/// Lists the changed rows that no object accounts for: interfaces, support rules, rows of unknown kinds.
pub(super) async fn compare_other_rows(walk: &mut Walk<'_>, names: impl Iterator<Item = &Arc<str>>) -> Result<()> {
    let is_service =
        |name: &str| [service::ROOT, service::VERSION, service::VERSIONS, service::CONFIG_INFO].contains(&name);
    let others = names.filter(|name| !is_service(name) && !walk.found.covers(&address_of_row(walk, name)));
    let names: Vec<[&str; 2]> = others.map(|name| [&**name; 2]).collect();
    let fingerprints = Fingerprints::read(walk, &names).await?;
    for [name, _] in names {
        let rows = rows_of(walk, [name; 2]);
        if !matches!(fingerprints.verdict(rows), Verdict::Same) {
            let change = ChangeKind::of(rows[0].is_some(), rows[1].is_some()).word();
            walk.found
                .note(&address_of_row(walk, name), format!("Row {name} is {change}; the gateway does not decode it."));
        }
    }
    Ok(())
}

/// A body collides together with its descriptor, and is then shown alone.
pub(super) fn mark_collisions(walk: &mut Walk) {
    let mut collisions = walk.right.layer.rows.collisions();
    // In an extension, a module that differs under the active hash.
    let staged =
        walk.right.layer.rows.saved().map(|(name, _)| name).filter(|name| is_plainly_same(rows_of(walk, [name; 2])));
    collisions.extend(
        staged.filter(|name| module_of_row(walk.right, name).is_some_and(|at| walk.found.has_texts(&at))).cloned(),
    );
    let configuration = walk.right.configuration();
    let bodies = collisions
        .iter()
        .filter(|name| name.contains('.'))
        .filter_map(|name| configuration.path_to(owner_of_row(name)?));
    let with_body: HashSet<&str> = bodies.map(|path| configuration.descriptor_row(&path)).collect();
    for name in collisions.iter().filter(|name| !with_body.contains(&***name)) {
        let item = walk.found.at(&address_of_row(walk, name), ChangeKind::Modified);
        item.collision = true;
        item.notes.push("A Designer that was open has saved over this row's version.".into());
    }
}
