//! The properties of values whose type the configuration describes.

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::HashMap;
use onegate_base::ExactName;
use onegate_metadata::{Configuration, DeclaredTypes, FormAttribute, Kind, Object, Standard, Type};

use super::{Data, FormPart, ModuleContext, Scope, Shape, Value};
use crate::key::Key;
use crate::platform::{self, Words};
use crate::workspace::ObjectName;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum MemberOwner<'a> {
    Data(Kind, &'a str, Shape<'a>, bool),
    Form(FormPart<'a>),
}

enum Member<'a> {
    Value(Value<'a>),
    /// Resolved when it is used: a field may have thousands of types.
    Typed(&'a Configuration, &'a DeclaredTypes),
}

/// All the properties that a type has.
pub(crate) struct Members<'a> {
    declared: HashMap<Key, (Cow<'a, str>, Member<'a>)>,
    /// Those that the platform gives to every type of the sort.
    built_in: &'static Words,
}

impl<'a> Members<'a> {
    fn new(built_in: &'static Words) -> Self {
        Self { declared: HashMap::default(), built_in }
    }

    fn add(&mut self, name: impl Into<Cow<'a, str>>, value: Value<'a>) {
        let name = name.into();
        self.declared.entry(Key::of(&name)).or_insert((name, Member::Value(value)));
    }

    fn add_both(&mut self, names: [&'static str; 2], value: Value<'a>) {
        names.into_iter().for_each(|name| self.add(name, value.clone()));
    }

    fn add_field(&mut self, set: &'a Configuration, field: &'a Object) {
        let entry = self.declared.entry(Key::of(&field.name));
        // An extension that names a field again may add types to it.
        let entry = entry.and_modify(|(_, member)| *member = Member::Value(Value::Unknown));
        entry.or_insert((Cow::Borrowed(&field.name), Member::Typed(set, &field.types)));
    }

    fn add_columns(&mut self, columns: &'a [FormAttribute], set: &'a Configuration) {
        for column in columns {
            self.declared
                .insert(Key::of(&column.name), (Cow::Borrowed(&column.name), Member::Typed(set, &column.types)));
        }
    }

    pub fn declares(&self, name: Key) -> bool {
        self.declared.contains_key(&name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.declares(Key::of(name)) || self.built_in.has(name)
    }

    pub fn declared_names(&self) -> impl Iterator<Item = &str> {
        self.declared.values().map(|(name, _)| &**name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.declared_names().chain(self.built_in.iter().map(|name| name as &str))
    }

    pub(super) fn value(&self, name: Key, scope: &Scope<'a>) -> Option<Value<'a>> {
        Some(match &self.declared.get(&name)?.1 {
            Member::Value(value) => value.clone(),
            Member::Typed(set, types) if types.len() == 1 => scope.of_types(&set.types(types)),
            Member::Typed(..) => Value::Unknown,
        })
    }
}

impl<'a> Scope<'a> {
    /// `None` when the type may have properties that we cannot list.
    pub fn members(&self, owner: &Value<'a>) -> Option<Rc<Members<'a>>> {
        let place = self.place?;
        let key = match *owner {
            Value::Data(Data { entity, shape, in_form }) => MemberOwner::Data(entity.kind, entity.name, shape, in_form),
            Value::Form(part) => MemberOwner::Form(part),
            _ => return None,
        };
        if let Some(known) = self.members.borrow().get(&key) {
            return known.clone();
        }
        let members = match *owner {
            Value::Data(data) => self.data_members(place, data),
            Value::Form(part) => self.form_members(place, part),
            _ => None,
        };
        self.members.borrow_mut().entry(key).or_insert(members.map(Rc::new)).clone()
    }

    fn of_types(&self, types: &[Type]) -> Value<'a> {
        let [Type::Generated { kind, facet, name: Some(name) }] = types else { return Value::Unknown };
        let object = self.workspace().and_then(|workspace| workspace.object(ObjectName { kind: *kind, name }));
        object
            .zip(Shape::of_facet(*facet))
            .map_or(Value::Unknown, |(object, shape)| Value::data(ObjectName::of(object), shape))
    }

    pub(super) fn form_attribute(&self, set: &Configuration, attribute: &'a FormAttribute) -> Value<'a> {
        let types = set.types(&attribute.types);
        match self.of_types(&types) {
            Value::Data(data) => Value::Data(Data { in_form: data.shape != Shape::Ref, ..data }),
            _ if types == [Type::Platform("ValueTable".into())] => Value::Form(FormPart::Table(&attribute.name)),
            other => other,
        }
    }

    fn form_members(&self, place: &'a ModuleContext<'a>, part: FormPart<'a>) -> Option<Members<'a>> {
        let forms = || place.forms.iter().map(|(_, form)| form);
        let mut members = Members::new(platform::form_properties(part));
        match part {
            FormPart::Whole => {
                for (set, attribute) in place.form_attributes() {
                    members.add(&attribute.name, self.form_attribute(set, attribute));
                }
                members.add_both(["Элементы", "Items"], Value::Form(FormPart::Items));
                members.add_both(["Команды", "Commands"], Value::Form(FormPart::Commands));
                place.own.variables.values().for_each(|(name, _)| members.add(name, Value::Unknown));
            }
            FormPart::Items => {
                let items = forms().flat_map(|form| form.all_items());
                items.for_each(|item| members.add(&item.name, Value::Form(FormPart::Item(&item.name))));
            }
            FormPart::Commands => {
                forms().flat_map(|form| &form.commands).for_each(|each| members.add(&each.name, Value::Foreign))
            }
            FormPart::Row(table) => {
                let tables = place.form_attributes().filter(|(_, attribute)| attribute.name == table);
                tables.for_each(|(set, attribute)| members.add_columns(&attribute.columns, set));
            }
            FormPart::Item(_) | FormPart::Table(_) => return None,
        }
        Some(members)
    }

    fn data_members(&self, place: &'a ModuleContext<'a>, data: Data<'a>) -> Option<Members<'a>> {
        let Data { entity, shape, in_form } = data;
        let mut members = Members::new(platform::properties(entity.kind, shape)?);
        if !place.workspace.schema().knows_all(Kind::CommonAttribute) {
            return None;
        }
        for (set, object) in place.workspace.versions(entity) {
            self.add_declared(&mut members, data, set, object);
        }
        if shape == Shape::Manager && entity.kind.has_predefined_items() {
            let items = place.workspace.predefined(entity)?;
            items.into_iter().for_each(|name| members.add(name, data.shaped(Shape::Ref)));
        }
        if in_form {
            add_form_columns(&mut members, place, shape);
        } else if let Some(role) = shape.module_role() {
            let module = place.workspace.interface(&entity.address().module(role));
            let exported = module.variables.values().filter(|(_, export)| *export);
            exported.for_each(|(name, _)| members.add(name.clone(), Value::Unknown));
            if module.partial {
                return None;
            }
        }
        Some(members)
    }

    fn add_declared(&self, members: &mut Members<'a>, data: Data<'a>, set: &'a Configuration, object: &'a Object) {
        match data.shape {
            Shape::Manager => {
                object.children_of(Kind::EnumValue).for_each(|each| members.add(&each.name, data.shaped(Shape::Ref)))
            }
            Shape::Children(kind) => {
                set.children(object, kind).for_each(|child| members.add(&child.name, Value::Foreign))
            }
            Shape::Row(section) => {
                let sections =
                    object.children_of(Kind::TabularSection).filter(|each| ExactName::same(&each.name, section));
                sections.flat_map(Object::fields).for_each(|field| members.add_field(set, field));
            }
            Shape::RecordSet => members.add_both(["Отбор", "Filter"], Value::data(data.entity, Shape::Filter)),
            Shape::Filter => {
                let fields = object.children_of(Kind::Dimension).chain(set.common_attributes(object));
                fields.for_each(|field| members.add(&field.name, Value::Foreign));
            }
            Shape::Table(_) | Shape::Description => {}
            Shape::Ref | Shape::Object | Shape::Selection | Shape::Record | Shape::RecordManager => {
                self.add_fields(members, data, set, object);
            }
        }
    }

    fn add_fields(&self, members: &mut Members<'a>, data: Data<'a>, set: &'a Configuration, object: &'a Object) {
        for field in object.fields().chain(set.common_attributes(object)) {
            members.add_field(set, field);
            if object.kind == Kind::AccountingRegister {
                let sides = ["Дт", "Кт", "Dr", "Cr"].map(|side| format!("{}{side}", field.name));
                sides.into_iter().for_each(|name| members.add(name, Value::Unknown));
            }
        }
        for section in object.children_of(Kind::TabularSection) {
            members.add(&section.name, data.shaped(Shape::Table(&section.name)));
        }
        for attribute in set.standard_attributes(object) {
            // These depend on other objects, to which an extension may add.
            let is_open = matches!(attribute.name, Standard::Recorder | Standard::Owner | Standard::BusinessProcess);
            let value = if is_open { Value::Unknown } else { self.of_types(&attribute.types) };
            members.add_both([attribute.name.russian(), attribute.name.english()], value);
        }
        if object.kind == Kind::Document && data.shape == Shape::Object {
            members.add_both(["Движения", "RegisterRecords"], Value::Movements(Some(&object.name)));
        }
    }
}

fn add_form_columns<'a>(members: &mut Members<'a>, place: &'a ModuleContext<'a>, shape: Shape<'a>) {
    for (set, attribute) in place.form_attributes() {
        for (path, columns) in &attribute.added_columns {
            let last = path.rsplit('.').next().unwrap_or(path);
            if shape == Shape::Record || matches!(shape, Shape::Row(section) if ExactName::same(section, last)) {
                members.add_columns(columns, set);
            }
        }
        if shape == Shape::Record {
            members.add_columns(&attribute.columns, set);
        }
    }
}
