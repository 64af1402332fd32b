//! What ops on every kind of thing check: names, keys, and positions among siblings.

use onegate_base::{ExactName, Problem, Result};

use super::dump::{self, Found};
use crate::edit::{Position, Values, is_name};
use crate::xml::element::Element;
use crate::{Address, Kind, NotFound, Step};

/// The platform's own limit for the name of an object.
pub(super) const MAX_NAME_CHARS: usize = 80;
/// A form's companion items add to the name of their owner, and real forms have longer ones than objects do.
pub(super) const MAX_INNER_NAME_CHARS: usize = 255;

/// The steps below an object name nothing that this op takes.
pub(super) fn nothing_there(found: &Found) -> Problem {
    match found.rest.first() {
        Some(Step { kind: Kind::Module | Kind::Method, .. }) => {
            Problem::invalid(format!("{} is code", found.address()), "Edit it with the op `code`.")
        }
        Some(step) => NotFound::among(&found.at, step, [""; 0]).into(),
        None => Problem::invalid(format!("{} does not take this op", found.at), "Check `at`."),
    }
}

/// Names go into paths and code, where nothing can be escaped.
pub(super) fn check_name(name: &str, limit: usize) -> Result<()> {
    if is_name(name) && name.chars().count() <= limit {
        return Ok(());
    }
    let shown: String = name.chars().take(MAX_NAME_CHARS).flat_map(char::escape_debug).collect();
    let hint = format!("Use up to {limit} letters, digits and `_`, and do not start with a digit.");
    Err(Problem::invalid(format!("`{shown}` cannot be a name in 1C"), hint))
}

pub(super) fn check_free<'a>(owner: &Address, name: &str, mut taken: impl Iterator<Item = &'a str>) -> Result<()> {
    match taken.find(|each| ExactName::same(each, name)) {
        Some(taken) => Err(Problem::invalid(
            format!("{owner} already has `{taken}`"),
            "Choose another name, or change that one with the op `set`.",
        )),
        None => Ok(()),
    }
}

/// Refuses the values that this thing does not take, which would be lost in silence.
pub(super) fn check_keys(values: &Values, what: &str, taken: &str) -> Result<()> {
    match values.keys().find(|key| !taken.split(' ').any(|each| each == *key)) {
        Some(key) => Err(Problem::invalid(
            format!("{what} takes no `{key}`"),
            format!("It takes: {}.", taken.replace(' ', ", ")),
        )),
        None => Ok(()),
    }
}

/// The index in `list` for this position among the elements that are siblings. `None` when there are none.
pub(super) fn index_for(
    list: &[Element],
    position: &Position,
    (owner, kind): (&Address, Kind),
    is_sibling: impl Fn(&Element) -> bool,
    name_of: impl Fn(&Element) -> &str,
) -> Result<Option<usize>> {
    Ok(match position {
        Position::First => list.iter().position(is_sibling),
        Position::Last => list.iter().rposition(is_sibling).map(|last| last + 1),
        Position::After(name) => match dump::index_of(list, name, &is_sibling, &name_of) {
            Some(index) => Some(index + 1),
            None => {
                let names = list.iter().filter(|each| is_sibling(each)).map(name_of);
                return Err(NotFound::among(owner, &Step { kind, name: Some(name.clone()) }, names).into());
            }
        },
    })
}
