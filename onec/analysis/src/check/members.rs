//! Checks the name after a dot.

use onegate_base::ExactName;
use onegate_bsl::Span;
use onegate_metadata::{Kind, Property};

use super::{Checker, Code, Severity};
use crate::infer::{Access, Data, FormPart, Shape, Value};
use crate::spelled::{self, REGISTERS};
use crate::workspace::ObjectName;

impl<'a> Checker<'_, 'a> {
    pub(super) fn access(&mut self, access: &Access<'_, 'a>) {
        let name = access.name.of(self.text);
        match *access.owner {
            Value::Managers(kind) => drop(self.object(ObjectName { kind, name }, access.name)),
            Value::MetadataList(kind) if kind.is_top_level() => {
                self.object(ObjectName { kind, name }, access.name);
            }
            Value::Metadata => self.metadata_collection(access.name),
            Value::Movements(document) => self.movements(document, access.name),
            Value::QuerySelection(query) => self.column(query, access.name),
            Value::Data(_) | Value::Form(_) => self.member(access.owner, access.name),
            _ => {}
        }
    }

    /// Whether the object exists; reports it if it surely does not.
    pub(super) fn object(&mut self, entity: ObjectName<'_>, at: Span) -> bool {
        let exists = self.workspace.object(entity).is_some();
        if !exists && self.workspace.schema().knows_all(entity.kind) {
            let nearest =
                self.nearest(entity.name, self.workspace.objects_of(entity.kind).map(|(_, object)| &object.name));
            self.report(Code::UnknownObject, at, format!("the configuration has no `{entity}`"), nearest)
                .unless_dynamic();
        }
        exists
    }

    /// `Метаданные` has many properties, so only a near miss of a collection's name is reported.
    fn metadata_collection(&mut self, at: Span) {
        let name = at.of(self.text);
        let kinds = Kind::Configuration.child_kinds().iter();
        let nearest = self.near_misses(name, kinds.flat_map(|kind| [kind.russian_plural(), kind.english_plural()]));
        if spelled::collection(name).is_none() && !nearest.is_empty() {
            self.report(Code::UnknownName, at, format!("`Метаданные` has no `{name}`"), nearest);
        }
    }

    pub(super) fn member(&mut self, owner: &Value<'a>, at: Span) {
        let name = at.of(self.text);
        let Some(members) = self.scope.members(owner).filter(|members| !members.has(name)) else { return };
        let Some((code, holder, what)) = describe(owner) else { return };
        let entity = if let Value::Data(data) = owner { Some(data.entity) } else { None };
        if let Value::Data(Data { shape: Shape::Children(kind), .. }) = owner
            && !self.workspace.schema().knows_all(*kind)
        {
            return;
        }
        // Code in any module may add items and attributes to a form.
        let may_be_added = matches!(owner, Value::Form(FormPart::Whole | FormPart::Items | FormPart::Commands));
        let is_doubtful = may_be_added && self.near_misses(name, members.names()).is_empty();
        let nearest = self.nearest(name, members.names());
        let suspect = self.report(code, at, format!("{holder} has no {what} `{name}`"), nearest).unless_dynamic();
        suspect.severity(if is_doubtful { Severity::Warning } else { Severity::Error }).finding.owner =
            entity.map(ObjectName::address);
    }

    fn movements(&mut self, document: Option<&str>, at: Span) {
        let Some(document) = document.map(|name| ObjectName { kind: Kind::Document, name }) else { return };
        let versions = self.workspace.versions(document);
        let registers: Vec<_> =
            versions.flat_map(|(set, object)| set.linked(object, Property::RegisterRecords)).collect();
        let name = at.of(self.text);
        let all_known = REGISTERS.iter().all(|kind| self.workspace.schema().knows_all(*kind));
        if all_known && !registers.iter().any(|register| ExactName::same(&register.name, name)) {
            let nearest = self.nearest(name, registers.iter().map(|register| &register.name));
            let message = format!("`{document}` does not post to a register `{name}`");
            self.report(Code::UnknownObject, at, message, nearest).unless_dynamic();
        }
    }
}

/// The code for a missing member, what lacks it, and what such a member is called.
fn describe(owner: &Value<'_>) -> Option<(Code, String, &'static str)> {
    let form = || "the form".to_owned();
    Some(match *owner {
        Value::Data(Data { entity, shape, .. }) => {
            let holder = format!("`{entity}`");
            match shape {
                Shape::Manager if entity.kind == Kind::Enum => (Code::UnknownEnumValue, holder, "value"),
                Shape::Children(Kind::EnumValue) => (Code::UnknownEnumValue, holder, "value"),
                Shape::Manager => (Code::UnknownPredefined, holder, "predefined item"),
                Shape::Row(section) => (Code::UnknownAttribute, format!("`{entity}.{section}`"), "attribute"),
                Shape::Filter => (Code::UnknownAttribute, holder, "dimension"),
                Shape::RecordSet => (Code::UnknownAttribute, format!("a record set of {holder}"), "property"),
                Shape::Children(kind) => {
                    (Code::UnknownAttribute, format!("`{entity}.{}`", kind.russian_plural()), "element")
                }
                _ => (Code::UnknownAttribute, holder, "attribute"),
            }
        }
        Value::Form(FormPart::Whole) => (Code::UnknownAttribute, form(), "attribute"),
        Value::Form(FormPart::Items) => (Code::UnknownFormItem, form(), "item"),
        Value::Form(FormPart::Commands) => (Code::UnknownFormItem, form(), "command"),
        Value::Form(FormPart::Row(table)) => (Code::UnknownAttribute, format!("the form's table `{table}`"), "column"),
        _ => return None,
    })
}
