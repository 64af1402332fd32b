//! Describes what lies in an object's body: a form, predefined items, a composition schema or rights.

use onegate_base::{Problem, Result};
use onegate_metadata::{
    CompositionSchema, DataSet, Form, FormAttribute, FormItem, Handler, Kind, Object, ObjectRights, PredefinedItem,
    Rights, SchemaField,
};

use super::objects::Reader;
use super::part::{Binding, Details, Entry, Part, Setting};

type Lists = Vec<(Kind, Vec<Part>)>;

impl Reader<'_> {
    pub async fn add_body(&self, part: &mut Part, path: &[&Object]) -> Result<()> {
        let (structure, layer) = (self.structure, self.layer);
        let lists = match path.last().map(|object| object.kind) {
            Some(Kind::Form | Kind::CommonForm) => match structure.form(layer, path).await? {
                Some(form) if !form.ordinary => self.form(&form),
                form => {
                    let cause = if form.is_some() {
                        "an ordinary form's layout is not decoded"
                    } else {
                        "the source does not have this form's layout"
                    };
                    return Err(Problem::unsupported(cause, "code.read with the form's address gives its module."));
                }
            },
            Some(Kind::Template | Kind::CommonTemplate) => {
                structure.composition_schema(layer, path).await?.map(|schema| self.schema(&schema)).unwrap_or_default()
            }
            Some(Kind::Role) => role(part, structure.rights(layer, path).await?.unwrap_or_default()),
            Some(kind) if kind.has_predefined_items() => {
                vec![(Kind::Predefined, structure.predefined(layer, path).await?.into_iter().map(predefined).collect())]
            }
            _ => Vec::new(),
        };
        part.lists.extend(lists);
        Ok(())
    }

    fn form(&self, form: &Form) -> Lists {
        let command = |command: &onegate_metadata::FormCommand| {
            titled(
                &command.name,
                command.title.text(),
                Details { events: bindings(&command.handlers), ..Details::default() },
            )
        };
        let handler = |handler: &Handler| {
            Part::named(
                &handler.event,
                Details { routine: Some(handler.routine.clone()), call: handler.call, ..Details::default() },
            )
        };
        let mut items = Vec::new();
        add_items(&form.items, None, &mut items);
        vec![
            (Kind::Attribute, form.attributes.iter().map(|each| self.attribute(each)).collect()),
            (Kind::Parameter, form.parameters.iter().map(|each| self.attribute(each)).collect()),
            (Kind::Command, form.commands.iter().map(command).collect()),
            (Kind::Event, form.handlers.iter().map(handler).collect()),
            (Kind::Item, items),
        ]
    }

    fn attribute(&self, attribute: &FormAttribute) -> Part {
        let details = Details { main: attribute.main, text: attribute.query.clone(), ..Details::default() };
        let mut part = titled(&attribute.name, attribute.title.text(), details);
        part.entry.types = Some(self.types(&attribute.types));
        let mut columns: Vec<Part> = attribute.columns.iter().map(|column| self.attribute(column)).collect();
        for (table, added) in &attribute.added_columns {
            for mut column in added.iter().map(|column| self.attribute(column)) {
                column.entry.details.parent = Some(table.clone());
                columns.push(column);
            }
        }
        part.lists.extend((!columns.is_empty()).then_some((Kind::Column, columns)));
        part
    }

    fn schema(&self, schema: &CompositionSchema) -> Lists {
        vec![
            (Kind::DataSet, schema.data_sets.iter().map(|each| self.data_set(each)).collect()),
            (Kind::CalculatedField, self.fields(&schema.calculated_fields)),
            (Kind::Resource, self.fields(&schema.resources)),
            (Kind::Parameter, self.fields(&schema.parameters)),
            (Kind::Variant, self.fields(&schema.variants)),
        ]
    }

    fn data_set(&self, set: &DataSet) -> Part {
        let details = Details {
            parent: set.parent.clone(),
            object_name: set.object_name.clone(),
            text: set.query.clone(),
            ..Details::default()
        };
        let mut part = Part::named(&set.name, details);
        part.entry.kind = format!("DataSet{}", set.kind);
        part.lists.push((Kind::Field, self.fields(&set.fields)));
        part
    }

    fn fields(&self, fields: &[SchemaField]) -> Vec<Part> {
        let field = |field: &SchemaField| {
            let mut part = titled(
                &field.name,
                field.title.text(),
                Details { expression: field.expression.clone(), ..Details::default() },
            );
            part.entry.types = (!field.types.is_empty()).then(|| self.types(&field.types));
            part
        };
        fields.iter().map(field).collect()
    }
}

fn titled(name: &str, title: &str, details: Details) -> Part {
    Part::new(Entry {
        name: name.to_owned(),
        synonym: title.to_owned(),
        details: Box::new(details),
        ..Entry::default()
    })
}

fn bindings(handlers: &[Handler]) -> Vec<Binding> {
    handlers
        .iter()
        .map(|each| Binding { event: each.event.clone(), routine: each.routine.clone(), call: each.call })
        .collect()
}

/// Names are unique in a form, so its list has the items of every depth. Each also lists its own.
fn add_items(items: &[FormItem], parent: Option<&str>, all: &mut Vec<Part>) {
    for each in items {
        let mut part = item(each, parent);
        let own: Vec<Part> = each.items.iter().map(|child| item(child, Some(&each.name))).collect();
        part.lists.push((Kind::Item, own));
        all.push(part);
        add_items(&each.items, Some(&each.name), all);
    }
}

fn item(item: &FormItem, parent: Option<&str>) -> Part {
    let details = Details {
        parent: parent.map(str::to_owned),
        data_path: item.data_path.clone(),
        command: item.command.clone(),
        events: bindings(&item.handlers),
        ..Details::default()
    };
    let mut part = titled(&item.name, item.title.text(), details);
    part.entry.kind = item.kind.clone();
    part.unlisted = is_bare(item);
    part
}

/// The platform made it, and no one has put anything into it.
fn is_bare(item: &FormItem) -> bool {
    item.automatic && item.handlers.is_empty() && item.title.text().is_empty() && item.items.iter().all(is_bare)
}

fn predefined(item: PredefinedItem) -> Part {
    let PredefinedItem { uuid, name, code, description, is_folder, parent } = item;
    let mut part = Part::named(
        name,
        Details { code: Some(code), description: Some(description), is_folder, parent, ..Details::default() },
    );
    part.entry.uuid = Some(uuid);
    part
}

fn role(part: &mut Part, rights: Rights) -> Lists {
    part.entry.properties.get_or_insert_default().extend([
        ("set_for_new_objects".to_owned(), Setting::Flag(rights.set_for_new_objects)),
        ("set_for_attributes_by_default".to_owned(), Setting::Flag(rights.set_for_attributes_by_default)),
    ]);
    let template = |(name, text): (String, String)| {
        // The name of a template ends with its parameters.
        let short = name.split('(').next().unwrap_or(&name).trim().to_owned();
        titled(&short, &name, Details { text: Some(text), ..Details::default() })
    };
    vec![
        (Kind::Right, rights.objects.iter().map(object_rights).collect()),
        (Kind::Template, rights.templates.into_iter().map(template).collect()),
    ]
}

fn object_rights(object: &ObjectRights) -> Part {
    let mut details = Details::default();
    let mut conditions = Vec::new();
    for right in &object.rights {
        if right.granted { &mut details.granted } else { &mut details.denied }.push(right.name.clone());
        details.restricted.extend((!right.restrictions.is_empty()).then(|| right.name.clone()));
        conditions.extend(right.restrictions.iter().map(|condition| format!("// {}\n{condition}", right.name)));
    }
    details.text = (!conditions.is_empty()).then(|| conditions.join("\n\n"));
    Part::named(&object.object, details)
}
