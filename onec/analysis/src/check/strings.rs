//! Checks names that the platform takes as strings, and notes those that a module handles dynamically.

use std::sync::LazyLock;

use foldhash::HashMap;
use onegate_base::ExactName;
use onegate_bsl::{StringValue, is_identifier};
use onegate_metadata::Kind;

use super::{Checker, Code};
use crate::infer::{Call, Data, FormPart, Shape, Value};
use crate::key::{Key, is_any, table};
use crate::spelled::{self, span_in};
use crate::workspace::ObjectName;

#[derive(Clone, Copy)]
enum Takes {
    Types,
    PredefinedValue,
    FormName,
    /// The name of an object of this kind.
    Object(Kind),
    /// The name of a field of the manager's object.
    ManagerField,
    /// A reference, and then a list of its fields.
    ReferenceFields,
    /// The name of something whose presence is tested, or which is made.
    DynamicName,
    /// The same, on a collection of a form.
    FormPartName,
    Placeholder,
}

static TAKES: LazyLock<HashMap<Key, Takes>> = LazyLock::new(|| {
    table(&[
        ("Тип Type ОписаниеТипов TypeDescription", Takes::Types),
        ("ПредопределенноеЗначение PredefinedValue", Takes::PredefinedValue),
        ("ОткрытьФорму OpenForm ПолучитьФорму GetForm ОткрытьФормуМодально OpenFormModal", Takes::FormName),
        ("РольДоступна IsInRole", Takes::Object(Kind::Role)),
        ("ПолучитьФункциональнуюОпцию GetFunctionalOption", Takes::Object(Kind::FunctionalOption)),
        ("НайтиПоРеквизиту FindByAttribute", Takes::ManagerField),
        (
            "ЗначениеРеквизитаОбъекта ObjectAttributeValue ЗначенияРеквизитовОбъекта ObjectAttributesValues",
            Takes::ReferenceFields,
        ),
        (
            "Найти Find Свойство Property РеквизитФормы FormAttribute ЕстьРеквизитОбъекта HasObjectAttribute \
             ЕстьРеквизитИлиСвойствоОбъекта HasAttributeOrObjectProperty",
            Takes::DynamicName,
        ),
        ("Добавить Add Вставить Insert", Takes::FormPartName),
        ("СтрЗаменить StrReplace", Takes::Placeholder),
    ])
});

impl<'a> Checker<'_, 'a> {
    pub(super) fn string_arguments(&mut self, call: &Call<'_, 'a>) {
        self.callbacks(call);
        let Some(takes) = TAKES.get(&Key::of(call.name.of(self.text))) else { return };
        let text = self.text;
        let words = call.arguments.iter().filter_map(|argument| argument.word(text));
        let first =
            if call.receiver.is_none() { call.arguments.first().and_then(|first| first.word(text)) } else { None };
        match (takes, first) {
            (Takes::DynamicName, _) => self.dynamic_names.extend(words.map(Key::of)),
            (Takes::FormPartName, _)
                if matches!(call.receiver, Some(Value::Form(FormPart::Items | FormPart::Commands))) =>
            {
                self.dynamic_names.extend(words.map(Key::of));
            }
            (Takes::Placeholder, _) => {
                if let [_, Value::Text(literal), ..] = call.arguments {
                    self.placeholders.insert(ExactName::new(&StringValue::read(text, *literal).text));
                }
            }
            (Takes::Types, Some(list)) => {
                for entity in list.split(',').filter_map(|name| spelled::type_name(name.trim())) {
                    self.named_object(entity);
                }
            }
            (Takes::PredefinedValue, Some(path)) => self.predefined_value(path),
            (Takes::FormName, Some(path)) => self.form_name(path),
            (Takes::Object(kind), Some(name)) if is_identifier(name) => {
                self.named_object(ObjectName { kind: *kind, name });
            }
            (Takes::ManagerField, _) => {
                if let (Some(Value::Data(data)), [name, ..]) = (call.receiver, call.arguments) {
                    self.fields(&data.shaped(Shape::Ref), name);
                }
            }
            (Takes::ReferenceFields, _) => {
                if let [reference @ Value::Data(Data { shape: Shape::Ref, .. }), names, ..] = call.arguments {
                    self.fields(reference, names);
                }
            }
            _ => {}
        }
    }

    /// The names go into a query, which has a few fields more than a reference.
    fn fields(&mut self, reference: &Value<'a>, names: &Value<'a>) {
        let names = names.word(self.text).into_iter().flat_map(|list| list.split(',')).map(str::trim);
        let of_queries = ["Представление", "Presentation", "МоментВремени", "PointInTime"];
        for name in names.filter(|name| is_identifier(name) && !is_any(name, &of_queries)) {
            self.member(reference, span_in(self.text, name));
        }
    }

    fn named_object(&mut self, entity: ObjectName<'a>) -> bool {
        let is_external = matches!(entity.kind, Kind::ExternalDataProcessor | Kind::ExternalReport);
        !is_external && self.object(entity, span_in(self.text, entity.name))
    }

    fn predefined_value(&mut self, path: &'a str) {
        let Some((entity, item)) = spelled::object(path).filter(|(entity, _)| self.named_object(*entity)) else {
            return;
        };
        if is_identifier(item) && !is_any(item, &["ПустаяСсылка", "EmptyRef"]) {
            self.member(&Value::data(entity, Shape::Manager), span_in(self.text, item));
        }
    }

    fn form_name(&mut self, path: &'a str) {
        let Some((entity, rest)) = spelled::object(path).filter(|(entity, _)| self.named_object(*entity)) else {
            return;
        };
        let Some((_, form)) = rest.split_once('.').filter(|(kind, _)| Kind::parse(kind) == Some(Kind::Form)) else {
            return;
        };
        let forms = self.workspace.versions(entity).flat_map(|(set, object)| set.children(object, Kind::Form));
        let names: Vec<&str> = forms.map(|form| form.name.as_str()).collect();
        if is_identifier(form) && !is_any(form, &names) && self.workspace.schema().knows_all(Kind::Form) {
            let (message, nearest) = (format!("`{entity}` has no form `{form}`"), self.nearest(form, names));
            self.report(Code::UnknownObject, span_in(self.text, form), message, nearest).finding.owner =
                Some(entity.address());
        }
    }

    fn callbacks(&mut self, call: &Call<'_, 'a>) {
        for callback in spelled::callbacks(self.text, call) {
            let at = span_in(self.text, callback.name);
            let callee = match callback.module {
                Some(Value::This | Value::Form(FormPart::Whole)) if call.receiver.is_none() => self.own_callee(),
                Some(module) => self.callee(module),
                None => {
                    let is_declared = [&*self.place.own, self.workspace.global()]
                        .iter()
                        .any(|each| each.routine(callback.name).is_some());
                    let in_own_form = call.receiver.is_none_or(|receiver| matches!(receiver, Value::Form(_)));
                    if !is_declared && in_own_form && self.context_is_known() {
                        let nearest = self.nearest(callback.name, self.place.own.routine_names(false));
                        self.report(
                            Code::MissingHandler,
                            at,
                            format!("this module has no routine `{}`", callback.name),
                            nearest,
                        );
                    }
                    None
                }
            };
            if let Some(callee) = callee {
                self.exported(&callee, at);
            }
        }
    }
}
