//! `callers_of`, `writers_of` and `uses_of`.

use std::ops::Range;

use onegate_analysis::{Event, Site, Usage, Via, callers, uses, writers};
use onegate_base::Result;
use onegate_metadata::{Address, Kind};
use onegate_snapshots::indexes::{Gaps, Indexed, SnapshotReader, indexed};
use onegate_snapshots::{Activation, Hit, LayerChoice, SavedChanges, Side, Snapshot};
use onegate_work::compute;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Answer, Counts, Item, declarations, item, subject};
use crate::api::{Call, Page};
use crate::methods::shared::Area;

#[derive(Clone, Copy)]
pub(super) enum Question {
    Callers,
    Writers,
    Uses,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Certainty {
    Sure,
    /// The name fits, but the type is not evident from the code.
    Possible,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Summary {
    subject: Address,
    sure: usize,
    possible: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

pub(super) struct Asked<'a> {
    pub call: &'a Call,
    pub snapshot: &'a Snapshot,
    pub area: &'a Area<'a>,
    pub state: LayerChoice,
    pub saved: &'a SavedChanges,
    pub window: Range<usize>,
}

impl Asked<'_> {
    pub async fn answer(self, question: Question, typed: &str) -> Result<Answer> {
        let reader = SnapshotReader::new(self.snapshot, self.state);
        let modules = || indexed(self.area.modules.iter().copied());
        match question {
            Question::Callers => compute(|| {
                let (module, routine) = declarations::the_routine(self.snapshot, typed, self.state)?;
                let modules = modules();
                let usages = callers(&reader.workspace(), &modules, module, routine.name, routine.export);
                let hint = Event::handled_by(module, routine.name)
                    .map(|_| "The platform calls it on an event; metadata.resolve_overrides shows what runs with it.");
                Ok(self.list(module.child(Kind::Method, routine.name), hint, &modules, usages, reader.gaps()?))
            }),
            Question::Writers => {
                let at = subject::find(self.snapshot, typed, self.state).await?;
                compute(|| {
                    let modules = modules();
                    let usages = writers(&reader.workspace(), &modules, &at)?;
                    Ok(self.list(at, None, &modules, usages, reader.gaps()?))
                })
            }
            Question::Uses => {
                let at = subject::find(self.snapshot, typed, self.state).await?;
                let (bodies, gaps) = self.call.base()?.indexes.body_uses(self.snapshot, self.state).await?;
                compute(|| {
                    let modules = modules();
                    let usages = uses(&reader.workspace(), &modules, &bodies, &at)?;
                    Ok(self.list(at, None, &modules, usages, [gaps, reader.gaps()?].concat()))
                })
            }
        }
    }

    fn list(
        &self,
        subject: Address,
        hint: Option<&'static str>,
        modules: &[Indexed<'_>],
        usages: Vec<Usage>,
        gaps: Gaps,
    ) -> Answer {
        let mut placed: Vec<_> =
            usages.into_iter().filter_map(|usage| Some((self.labels_of(&usage.site, modules)?, usage))).collect();
        if self.state == LayerChoice::Both {
            placed.sort_by_key(|((side, _), _)| *side != Side::Saved);
        }
        let (total, sure) = (placed.len(), placed.iter().filter(|(_, usage)| usage.sure).count());
        let mut counts = Counts::default();
        placed.iter().for_each(|((side, _), _)| counts.add(*side, 1));
        let shown: Vec<_> = placed.into_iter().skip(self.window.start).take(self.window.len()).collect();
        let holds_saved = shown.iter().any(|((side, _), _)| *side == Side::Saved);
        let items = shown.into_iter().map(|(labels, usage)| self.item(usage, labels, modules)).collect();
        Answer {
            page: Page::new(self.call, self.window.start, items, total),
            counts: (self.state == LayerChoice::Both).then_some(counts),
            summary: Some(Summary { subject, sure, possible: total - sure, hint }),
            nearest: Vec::new(),
            meta: self.area.meta().without_each(gaps).holding_saved(holds_saved),
        }
    }

    /// The layer and the state of a site, unless it lies outside what was asked for.
    fn labels_of(&self, site: &Site, modules: &[Indexed<'_>]) -> Option<(Side, Activation)> {
        match site {
            Site::Line { module, line } => {
                let module = modules[*module].module;
                self.area
                    .lines_of(module)
                    .is_none_or(|lines| lines.contains(line))
                    .then_some((module.side, module.activation))
            }
            Site::Metadata { at, .. } => {
                let activation = self.area.covers(at).then(|| self.saved.activation(at))?;
                let side =
                    if activation.is_saved() && self.state != LayerChoice::Active { Side::Saved } else { Side::Active };
                (self.state != LayerChoice::Save || side == Side::Saved).then_some((side, activation))
            }
        }
    }

    fn item(&self, usage: Usage, (side, activation_state): (Side, Activation), modules: &[Indexed<'_>]) -> Item {
        let certainty = Some(if usage.sure { Certainty::Sure } else { Certainty::Possible });
        let via = Some(usage.via).filter(|via| *via != Via::Code);
        match usage.site {
            Site::Line { module, line } => {
                let (module, text) = (modules[module].module, modules[module].text());
                Item {
                    certainty,
                    via,
                    ..item(Hit { module, line, text: text.lines(line..=line).trim().to_owned() }, self.state)
                }
            }
            Site::Metadata { at, text } => {
                let layer = (self.state == LayerChoice::Both).then_some(side);
                Item {
                    at,
                    line: None,
                    routine: None,
                    text,
                    certainty,
                    via,
                    cut_from_chars: None,
                    activation_state,
                    layer,
                }
            }
        }
    }
}
