//! Predefined items, which are stored as a serialized value tree or table.

use onegate_formats::braces::{self, Node};
use uuid::{Uuid, uuid};

use super::counted;
use crate::tree::stored::{IMPLIED, Marks};
use crate::{Error, Kind, PredefinedItem, Result};

/// The type of an item's id: `{"#",<this>,{1,<id>}}`.
const ITEM_ID: Uuid = uuid!("ae135932-4f94-44df-92c1-c91f15a92848");

/// Decodes the predefined items of a catalog or of any chart.
pub fn decode_predefined(row: &[u8]) -> Result<Vec<PredefinedItem>> {
    decode(row, &Marks::default())
}

pub(super) fn decode(row: &[u8], marks: &Marks) -> Result<Vec<PredefinedItem>> {
    let document = braces::parse(row)?;
    if !document.root().is_list() {
        return Err(Error::layout("predefined items are not a list"));
    }
    let mut items = Vec::new();
    collect(document.root(), None, &mut items, marks);
    Ok(items)
}

/// A node is `{2, index, count, value…, has children, children}`.
fn collect(list: Node<'_>, parent: Option<&str>, items: &mut Vec<PredefinedItem>, marks: &Marks) {
    let Some(item) = item(list, parent, marks) else {
        // `{1, count, node…}`
        if list.get(2).and_then(id_of).is_some() {
            marks.implied(list.get(1));
        }
        return list.items().filter(|each| each.is_list()).for_each(|each| collect(each, parent, items, marks));
    };
    // The tree's root has no id and is not an item.
    let name = (!item.uuid.is_nil()).then(|| item.name.clone());
    if name.is_some() {
        marks.node(list, &[(Kind::Predefined, &item.name)]);
        items.push(item);
    }
    if let Some(children) = list.last().filter(|last| last.is_list()) {
        collect(children, name.as_deref(), items, marks);
    }
}

fn id_of(node: Node<'_>) -> Option<Node<'_>> {
    node.get(2)?.int()?;
    node.get(3).filter(|id| id.get(1).and_then(Node::uuid) == Some(ITEM_ID))?.at(&[2, 1])
}

fn item(node: Node<'_>, parent: Option<&str>, marks: &Marks) -> Option<PredefinedItem> {
    let id = id_of(node)?;
    let is = |value: &Node<'_>, code: &str| value.get(0).and_then(Node::text).is_some_and(|each| each == code);
    let mut values = counted(node, 2).skip_while(|value| !is(value, "S"));
    let mut next = |slot| {
        let value = values.next()?;
        marks.slot(Some(value), slot);
        let content = value.get(1).map(|content| content.text().map_or_else(|| content.raw().to_owned(), Into::into));
        Some((content.unwrap_or_default(), is(&value, "N")))
    };
    let is_folder = node.get(4).filter(|value| is(value, "B"));
    marks.slot(is_folder, "IsFolder");
    for implied in [Some(id), node.get(1), node.get(3 + counted(node, 2).count())] {
        marks.implied(implied);
    }
    Some(PredefinedItem {
        uuid: id.uuid()?,
        is_folder: is_folder.and_then(|value| value.get(1)?.flag()) == Some(true),
        name: next(IMPLIED)?.0,
        code: next("Code").map(|(code, is_number)| PredefinedItem::code(&code, is_number)).unwrap_or_default(),
        description: next("Description").unwrap_or_default().0,
        parent: parent.map(str::to_owned),
    })
}
