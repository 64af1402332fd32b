//! A role's rights: `{version, {count, {object, rights}…}, {count, template…}, flags…}`.

use onegate_formats::braces::{self, Node};

use super::vocabulary::{right_name, standard_of_code};
use super::{counted, marked_text, pairs};
use crate::tree::stored::{Marks, RESTRICTION};
use crate::{Configuration, Error, Kind, Link, ObjectRights, Property, Result, Right, Rights};

/// Decodes the body of a role.
pub fn decode_rights(configuration: &Configuration, row: &[u8]) -> Result<Rights> {
    decode(configuration, row, &Marks::default())
}

pub(super) fn decode(configuration: &Configuration, row: &[u8], marks: &Marks) -> Result<Rights> {
    let document = braces::parse(row)?;
    let tree = document.root();
    let not_rights = || Error::layout("the row does not hold a role's rights");
    let objects = tree.get(1).filter(|objects| objects.is_list()).ok_or_else(not_rights)?;
    let templates = tree.get(2).into_iter().flat_map(|templates| counted(templates, 0));
    marks.implied(objects.get(0));
    marks.implied(tree.at(&[2, 0]));
    let flag = |index, property: Property| {
        marks.slot(tree.get(index), property.name());
        tree.get(index).and_then(Node::flag) == Some(true)
    };
    let template = |each| {
        let name = marked_text(each, 0, "Title", marks);
        marks.node(each, &[(Kind::Template, Rights::template_name(&name))]);
        (name, marked_text(each, 1, "Condition", marks).replace("\r\n", "\n"))
    };
    let objects = counted(objects, 0).map(|entry| object_rights(configuration, entry, marks).ok_or_else(not_rights));
    Ok(Rights {
        set_for_new_objects: flag(3, Property::SetForNewObjects),
        set_for_attributes_by_default: flag(4, Property::SetForAttributesByDefault),
        objects: objects.collect::<Result<_>>()?,
        templates: templates.map(template).collect(),
    })
}

/// The rights are `{0, (right, value)…}`, or `{1, count, (right, value)…, count, restriction…}`.
fn object_rights(configuration: &Configuration, entry: Node<'_>, marks: &Marks) -> Option<ObjectRights> {
    let (subject, list) = (entry.get(0)?, entry.get(1)?);
    let (start, count) = if list.get(0)?.raw() == "0" { (1, list.len()) } else { (2, list.get(1)?.number()?) };
    if start == 2 {
        marks.cut(list.get(1));
    }
    marks.implied(list.get(0));
    let right = |(id, value): (Node<'_>, Node<'_>)| {
        if matches!(value.raw(), "1" | "-1") {
            marks.cut(Some(id));
            marks.cut(Some(value));
        }
        let restricted = list.items().filter(|each| each.get(0).map(Node::raw) == Some(id.raw()));
        let conditions = restricted.filter_map(|each| each.get(1)).flat_map(|each| counted(each, 0));
        let restrictions = conditions.map(|each| marked_text(each, 1, RESTRICTION, marks).replace("\r\n", "\n"));
        Some(Right {
            name: right_name(id.uuid()?),
            granted: value.raw() == "1",
            restrictions: restrictions.filter(|text| !text.is_empty()).collect(),
        })
    };
    let object = subject_path(configuration, subject)?;
    marks.node(entry, &[(Kind::Right, &object)]);
    marks.implied(subject.get(1));
    Some(ObjectRights { object, rights: pairs(list, start).take(count).map(right).collect::<Option<_>>()? })
}

/// `{1, object, count, {code}…, …}`: the codes lead to a standard part of the object.
fn subject_path(configuration: &Configuration, subject: Node<'_>) -> Option<String> {
    let id = subject.get(1)?.uuid()?;
    let Some(mut address) = configuration.link_address(&Link::Uuid(id)) else { return Some(id.to_string()) };
    for code in counted(subject, 2).filter_map(|part| part.get(0)?.int()) {
        let name = standard_of_code(address.kind(), code).map_or_else(|| format!("#{code}"), |each| each.to_string());
        address = address.child(Kind::StandardAttribute, name);
    }
    Some(address.path())
}
