//! What the caller may not see. 1C's rights come on top of this, never in its place.

use onegate_base::Result;
use onegate_metadata::{Address, Configuration};
use onegate_policy::{ObjectRules, Refusal, RefusalKind, Sight};
use onegate_query::{MASKED_HINT, Reach, Reached};

use crate::access::Lens;
use crate::api::Call;
use crate::methods::shared;

/// The base's rules, and the caller's.
pub struct Rules {
    base: ObjectRules,
    pub caller: Lens,
}

/// What becomes of a column of the answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Plain,
    Substituted,
    /// It mixes masked values with open ones, whose substitutes would be a dictionary.
    Blanked,
}

impl Rules {
    pub async fn of(call: &Call) -> Result<Self> {
        let base = call.base()?;
        let (rules, needs_storage) = (&base.settings.sql, ObjectRules::need_storage(&base.settings.sql));
        if !needs_storage && !call.rules_on(base).names_places() {
            return Ok(Self { base: ObjectRules::new(rules, None), caller: call.lens(&[]).await? });
        }
        let structure = shared::structure(call).await?.require_fresh()?;
        let storage = if needs_storage { Some(&**structure.storage().await?) } else { None };
        Ok(Self { base: ObjectRules::new(rules, storage), caller: call.lens(&shared::active(&structure)).await? })
    }

    /// Refuses a query that reads what is hidden or computes with what is masked. The list is empty if no column
    /// of the answer is masked.
    pub fn admit(&self, reach: &Reach, configurations: &[&Configuration]) -> Result<Vec<Treatment>> {
        let view = self.caller.view(configurations);
        let sight = |place: &Reached, is_shown: bool| {
            self.base.check(&place.at, place.holds_text, place.password_mode)?;
            let (why, hint) = match view.sight(&place.at, place.holds_text) {
                Sight::Hidden => ("is hidden from this caller", HIDDEN_HINT.to_owned()),
                Sight::Masked if !is_shown => ("is masked", format!("{MASKED_HINT} {AGENT_HINT}")),
                sight => return Ok(sight),
            };
            Err(Refusal { kind: RefusalKind::Column, message: format!("{} {why}", place.at.path()), hint })
        };
        reach.used.iter().try_for_each(|place| sight(place, false).map(drop))?;
        let mut treatments = Vec::new();
        for column in &reach.columns {
            let sights = column.fields.iter().map(|place| sight(place, true)).collect::<Result<Vec<_>, _>>()?;
            treatments.push(match sights.contains(&Sight::Masked) {
                false => Treatment::Plain,
                true if column.may_be_derived || sights.contains(&Sight::Open) => Treatment::Blanked,
                true => Treatment::Substituted,
            });
        }
        Ok(if treatments.iter().all(|each| *each == Treatment::Plain) { Vec::new() } else { treatments })
    }

    /// Whether the text by which 1C shows an item of this object may be passed on.
    pub fn shows_items_of(&self, object: &Address) -> bool {
        self.base.shows_items_of(object) && self.caller.view(&[]).shows_items_of(object)
    }

    /// Whether an event about these objects may show its data and comment.
    pub fn shows_event(&self, objects: &[String]) -> bool {
        let is_open = |at: Address| !self.base.hides_part_of(&at) && self.shows_items_of(&at);
        objects.iter().all(|name| name.parse().is_ok_and(is_open))
            && (self.caller.rules.allow.is_empty() || !objects.is_empty())
    }
}

const HIDDEN_HINT: &str =
    "Leave it out. If a dot leads to it from a reference of several types, narrow that with ВЫРАЗИТЬ.";
const AGENT_HINT: &str = "Through the agent, that query can have no `*`, nested table or АВТОУПОРЯДОЧИВАНИЕ.";
