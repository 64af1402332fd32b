mod entry;
mod interface;
mod reader;
mod render;
mod support;

use std::collections::BTreeMap;
use std::sync::Arc;

use onegate_base::{Code, ExactName, Problem, Result};
use onegate_metadata::{Address, Entity, Kind, Object, Target};
use onegate_snapshots::{Activation, LayerChoice, Side, Structure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::entry::Entry;
use self::reader::{EntryTree, LayerReader, Reading, Subject, shows_list};
use self::render::{FittedEntry, Fitter};
use super::shared::{self, AnswerMeta, Located};
use crate::access::Scope;
use crate::api::{Audience, Budget, Call, Method, Page, Paging};

/// Room kept in a sized answer for its freshness and its comparison.
const ENVELOPE_CHARS: usize = 600;

pub struct MetadataView;

#[derive(Deserialize, JsonSchema)]
pub struct Request {
    /// Such as Catalog.Товары, its branch ….Attribute, ….Form.ФормаЭлемента.Item.Код or ….Template.Схема.DataSet
    at: Address,
    #[serde(default)]
    state: LayerChoice,
    /// Of the repository
    version: Option<u32>,
    /// Of a subsystem: its public routines. The default over MCP
    interface: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    #[serde(flatten)]
    shown: Shown,
    #[serde(flatten)]
    relations: Relations,
    #[serde(flatten)]
    interface: interface::Interface,
    #[serde(flatten)]
    meta: AnswerMeta,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Shown {
    Branch {
        at: Address,
        #[serde(flatten)]
        page: Page<Entry>,
    },
    One {
        #[serde(flatten)]
        view: Box<FittedEntry>,
        /// With state=both: each layer that has a version of its own, the saved one first.
        #[serde(skip_serializing_if = "Option::is_none")]
        layers: Option<Vec<FittedEntry>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        comparison: Option<Comparison>,
    },
}

#[derive(Serialize, JsonSchema)]
struct Comparison {
    both_present: bool,
    differs: bool,
}

/// How an object stands to others.
#[derive(Default, Serialize, JsonSchema)]
struct Relations {
    /// Of the root: the number of objects of each kind.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    counts: BTreeMap<&'static str, usize>,
    /// The object that an adopted one was taken from.
    #[serde(skip_serializing_if = "Option::is_none")]
    extends: Option<Address>,
    /// Where extensions have adopted it. What they add is shown there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    extended_by: Vec<Address>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    common_attributes: Vec<String>,
    /// Absent when no vendor has a rule for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    support: Option<support::Support>,
}

/// The subject in each layer, labelled.
struct Versions {
    working: Option<Subject>,
    active: Option<Subject>,
    unread: Option<String>,
}

impl Method for MetadataView {
    const NAME: &'static str = "metadata.view";
    const DESCRIPTION: &'static str = "Shows an object: properties, attributes with types, tabular sections, forms, modules. \
        A longer address goes into a field, form, report schema, role or subsystem.";
    const SCOPE: Scope = Scope::Metadata;
    type Request = Request;
    type Answer = Answer;

    async fn run(call: &Call, request: Request) -> Result<Answer> {
        let structure = shared::structure_at(call, request.version, request.state).await?;
        let place = Located::find(&structure, &request.at, request.state)?;
        let mut versions = Versions::read(&structure, &place, &request).await?;
        let (at, mut relations) = (place.resolved.address.clone(), relations(&structure, &place, request.state));
        let support = support::of(&structure, &place).await;
        let unread_support = support.as_ref().err().map(|cause| format!("its vendor support: {}", cause.message));
        relations.support = support.unwrap_or_default();
        let holds_saved = request.state != LayerChoice::Active
            && versions.working.as_ref().is_some_and(|subject| subject.part.holds(&Activation::is_saved));
        let meta = AnswerMeta::new(&structure.freshness)
            .holding_saved(holds_saved)
            .without_objects([place.set], request.state, |branch| at.contains(branch))
            .without(&at, versions.unread.take())
            .without(&at, unread_support);
        let budget = call.budget.less(ENVELOPE_CHARS).beside(&relations).beside(&meta);
        // For a version of the repository it takes reading all of that version's modules.
        let is_at_hand = place.layer.has_modules() && request.version.is_none();
        let is_wanted = request.interface.unwrap_or(call.audience == Audience::Model && is_at_hand);
        let (interface, unread) =
            if is_wanted && at.kind() == Kind::Subsystem && at.name().is_some() && call.caller.may(Scope::Code) {
                interface::of(call, &at, request.state, request.version, budget.share(2)).await?
            } else {
                Default::default()
            };
        let (budget, meta) = (budget.beside(&interface), meta.without_modules(&unread));
        let is_branch = request.at.name().is_none() && !matches!(request.at.kind(), Kind::Configuration | Kind::Query);
        let shown =
            if is_branch { versions.branch(call, &request, budget)? } else { versions.one(call, &request, budget)? };
        Ok(Answer { shown, relations, interface, meta })
    }
}

impl Versions {
    async fn read(structure: &Structure, place: &Located<'_>, request: &Request) -> Result<Self> {
        let set = place.set;
        let found = &place.resolved;
        let is_shown = |path: &[&Object]| match path.get(found.path.len()..) {
            Some([child]) => shows_list(found, child.kind),
            below => below.is_none_or(<[_]>::is_empty),
        };
        let saved = &structure.saved_changes(&[set], &found.path, is_shown).await;
        let read =
            async |layer, is_working| LayerReader { structure, layer, is_working, saved }.read(&request.at).await;
        // A fault in the layer that was not asked for only costs a hint.
        let asked = |working: bool, found: Result<Option<Reading>>| match found {
            Err(_) if request.state == if working { LayerChoice::Active } else { LayerChoice::Working } => Ok(None),
            found => found,
        };
        let working = asked(true, read(&*set.working, true).await)?;
        let active = if Arc::ptr_eq(&set.working, &set.active) && working.is_some() {
            working.clone()
        } else {
            asked(false, read(&*set.active, false).await)?
        };
        let (first, second) =
            if request.state == LayerChoice::Active { (&active, &working) } else { (&working, &active) };
        let exists = |found: &Option<Reading>| found.as_ref().is_some_and(|found| found.subject.is_ok());
        let may_use_second = matches!(request.state, LayerChoice::Save | LayerChoice::Both) && exists(second);
        if !exists(first) && !may_use_second {
            let missing = [first, second].into_iter().flatten().find_map(|found| found.subject.as_ref().err());
            let mut error = missing.cloned().map_or_else(|| Problem::internal("a place has no layer"), Problem::from);
            if exists(second) {
                error.hint = "Only the other layer has it; state=both shows it.".to_owned();
            }
            return Err(error);
        }
        let unread = first.as_ref().and_then(|found| found.unread.clone());
        let [working, active] = [working, active].map(|found| found?.subject.ok());
        Ok(Self { working, active, unread })
    }

    fn branch(self, call: &Call, request: &Request, budget: Budget) -> Result<Shown> {
        let state = request.state;
        let at = self.working.as_ref().or(self.active.as_ref()).map_or(&request.at, |subject| &subject.at).clone();
        let owner = at.parent().unwrap_or_else(|| at.clone());
        let parts = |subject: Option<Subject>| {
            subject.into_iter().flat_map(|each| each.part.lists).flat_map(|(_, parts)| parts)
        };
        let working =
            parts(self.working).filter(|part| state.shows_working(part.activation)).map(|part| (Side::Saved, part));
        let active =
            parts(self.active).filter(|part| state.shows_active(part.activation)).map(|part| (Side::Active, part));
        let mut fitter = Fitter::new(call);
        let page =
            request.paging.page(call, working.chain(active).filter(|(_, part)| !part.unlisted), |(side, part)| {
                Entry {
                    layer: (state == LayerChoice::Both).then_some(side),
                    ..fitter.item(&owner, at.kind(), &part, budget)
                }
            })?;
        Ok(Shown::Branch { at, page })
    }

    fn one(self, call: &Call, request: &Request, budget: Budget) -> Result<Shown> {
        let is_change = |activation| activation != Activation::Active;
        let differs = [&self.working, &self.active].into_iter().flatten().any(|each| each.part.holds(&is_change));
        let Self { working, active, .. } = self;
        let shown: Vec<(Side, Subject)> = match request.state {
            LayerChoice::Working => Vec::from_iter(working.map(|each| (Side::Saved, each))),
            LayerChoice::Active => Vec::from_iter(active.map(|each| (Side::Active, each))),
            LayerChoice::Save if differs => Vec::from_iter(changes(working, active).map(|each| (Side::Saved, each))),
            LayerChoice::Save => Vec::new(),
            LayerChoice::Both => {
                let saved = if differs { working.map(|each| (Side::Saved, each)) } else { None };
                saved.into_iter().chain(active.map(|each| (Side::Active, each))).collect()
            }
        };
        let both = request.state == LayerChoice::Both;
        let budget = if both { budget.share(shown.len() + 1) } else { budget };
        let mut views = Vec::new();
        for (side, subject) in &shown {
            let mut view = render::view(call, subject, &request.paging, budget)?;
            view.entry.layer = both.then_some(*side);
            views.push(view);
        }
        let unchanged = || {
            Problem::new(Code::NotFound, format!("{} has no saved changes", request.at), "View it with state=working.")
        };
        Ok(Shown::One {
            view: Box::new(views.first().ok_or_else(unchanged)?.clone()),
            comparison: both.then_some(Comparison { both_present: views.len() == 2, differs }),
            layers: both.then_some(views),
        })
    }
}

/// The subject with only what the saved layer adds, changes or deletes in its lists.
fn changes(working: Option<Subject>, active: Option<Subject>) -> Option<Subject> {
    match (working, active) {
        (Some(mut working), active) => {
            keep_changes(&mut working.part, active.as_ref().map(|each| &each.part));
            Some(working)
        }
        (None, deleted) => deleted,
    }
}

fn keep_changes(part: &mut EntryTree, active: Option<&EntryTree>) {
    for (kind, parts) in &mut part.lists {
        let earlier = || {
            active.into_iter().flat_map(|active| &active.lists).filter(|list| list.0 == *kind).flat_map(|list| &list.1)
        };
        parts.retain(|each| each.activation != Activation::Active);
        for each in
            parts.iter_mut().filter(|each| each.activation == Activation::SavedOverride && !each.lists.is_empty())
        {
            let namesake = earlier().find(|other| ExactName::same(&other.entry.name, &each.entry.name));
            keep_changes(each, namesake);
        }
        parts.extend(earlier().filter(|each| each.activation == Activation::SavedDeleted).cloned());
    }
}

fn relations(structure: &Structure, place: &Located<'_>, state: LayerChoice) -> Relations {
    let (configuration, resolved) = (&place.layer.configuration, &place.resolved);
    let mut relations = Relations::default();
    if resolved.target != Target::Object {
        return relations;
    }
    if resolved.path.is_empty() {
        configuration.objects().for_each(|object| *relations.counts.entry(object.kind.english()).or_default() += 1);
        return relations;
    }
    relations.extends = configuration.original_address(resolved.object);
    relations.common_attributes =
        configuration.common_attributes(resolved.object).map(|each| each.name.clone()).collect();
    let versions = structure.schema(state).versions(Entity { set: configuration, object: resolved.object });
    relations.extended_by = versions.skip(1).filter_map(|version| version.set.address_of(version.id())).collect();
    relations
}
