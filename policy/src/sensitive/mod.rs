//! Which fields hold secrets or personal data, judged by the names and types in the configuration.

mod pay;
mod personal;
mod secret;
mod words;

use foldhash::HashMap;
use onegate_metadata::{Choice, Entity, Kind, Place, PlacePart, Property, Schema, Standard, Type};

pub(crate) use self::secret::is_secure_storage;
use self::words::Words;

/// From the weaker to the stronger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sensitivity {
    /// Masked for a caller who has the preset.
    Personal,
    /// Shown to nobody.
    Secret,
}

/// Judges the columns of a sheet by its title and their headings, such as `Ф.И.О.`, `Оклад, руб.` or `Date of birth`.
pub fn sensitivity_of_columns(title: &str, headings: &[&str]) -> Vec<Option<Sensitivity>> {
    let holds = Holds { text: true, number: true, date: true, ..Holds::default() };
    let fields = headings.iter().map(|heading| Field { name: Words::of(heading), holds, ..Field::default() });
    let sheet = Table { place: Place::rows(Default::default()), name: Words::of(title), fields: fields.collect() };
    let holds_pay = pay::lists_pay(&sheet.name, &sheet);
    let judge = |column: &Field| {
        let is_pay = pay::is_pay_name(column) || (holds_pay && pay::is_money_name(column));
        if secret::is_secret_name(column) {
            Some(Sensitivity::Secret)
        } else {
            (is_pay || personal::is_personal_column(&sheet, column)).then_some(Sensitivity::Personal)
        }
    };
    sheet.fields.iter().map(judge).collect()
}

/// The sensitive places of one object. Personal data is looked for only if it is `masked`.
pub(crate) fn places_of(schema: &Schema, object: Entity<'_>, masked: bool) -> HashMap<Place, Sensitivity> {
    let outline = Outline::of(schema, object);
    let (people, pay) = (masked.then(|| personal::Subject::of(&outline)), masked && pay::is_about_pay(&outline));
    let mut found = HashMap::default();
    for table in &outline.tables {
        let holds_pay = pay || (masked && table.is_section() && pay::lists_pay(&outline.name, table));
        for field in &table.fields {
            let is_personal = |subject| {
                personal::is_personal(&outline, subject, table, field)
                    || pay::is_pay_name(field)
                    || (holds_pay && field.holds.large_number && pay::is_amount(field))
            };
            let place = Place { part: field.part, ..table.place };
            if secret::is_secret(&outline, table, field) {
                found.insert(place, Sensitivity::Secret);
            } else if people.is_some_and(is_personal) {
                found.insert(place, Sensitivity::Personal);
            }
        }
    }
    // 1C's code may build a document's text from the name of the person whom it is about.
    if pay && outline.kind == Kind::Document {
        found.insert(Place::rows(object.id()).with(PlacePart::Presentation), Sensitivity::Personal);
    }
    found
}

/// An object, as far as these rules look at it.
struct Outline {
    kind: Kind,
    name: Words,
    /// The names of a subordinate catalog's owners.
    owners: Vec<Words>,
    is_shown_by_code: bool,
    /// The main one, then the tabular sections.
    tables: Vec<Table>,
}

struct Table {
    place: Place,
    /// The tabular section's name, or else the object's.
    name: Words,
    fields: Vec<Field>,
}

#[derive(Default)]
struct Field {
    part: PlacePart,
    name: Words,
    holds: Holds,
    password_mode: bool,
    /// The object to which it refers, unless it can refer to several.
    target: Option<(Kind, Words)>,
}

#[derive(Clone, Copy, Default)]
struct Holds {
    text: bool,
    unlimited_text: bool,
    number: bool,
    /// Wide enough for a sum of money, and not only for a count or a code.
    large_number: bool,
    date: bool,
    uuid: bool,
}

impl Outline {
    fn of(schema: &Schema, entity: Entity<'_>) -> Self {
        let (object, place) = (entity.object, Place::rows(entity.id()));
        let declared = |owner| schema.children(owner).filter(|child| child.object.kind.is_field());
        let mut own: Vec<Field> = declared(entity).map(|field| Field::of(schema, field)).collect();
        if object.kind == Kind::Constant {
            own.push(Field::of(schema, entity));
        }
        let common = schema.objects_of(Kind::CommonAttribute);
        let common = common.filter(|attribute| !attribute.object.is(Property::DataSeparation, Choice::Separate));
        own.extend(common.map(|attribute| Field::of(schema, attribute)));
        if object.kind == Kind::Catalog {
            own.extend([Standard::Description, Standard::Code].map(|standard| Field {
                part: PlacePart::Standard(standard),
                holds: Holds { text: true, ..Holds::default() },
                ..Field::default()
            }));
        }
        let sections = schema.children(entity).filter(|child| child.object.kind == Kind::TabularSection);
        let sections = sections.map(|section| Table {
            place: Place { section: Some(section.id()), ..place },
            name: Words::of(&section.object.name),
            fields: declared(section).map(|field| Field::of(schema, field)).collect(),
        });
        Self {
            kind: object.kind,
            name: Words::of(&object.name),
            owners: entity.set.linked(object, Property::Owners).map(|owner| Words::of(&owner.name)).collect(),
            is_shown_by_code: object.is(Property::DefaultPresentation, Choice::AsCode)
                || object.number(Property::DescriptionLength) == 0,
            tables: [Table { place, name: Words::of(&object.name), fields: own }].into_iter().chain(sections).collect(),
        }
    }

    fn main(&self) -> &Table {
        &self.tables[0]
    }
}

impl Table {
    fn is_section(&self) -> bool {
        self.place.section.is_some()
    }
}

impl Field {
    fn of(schema: &Schema, field: Entity<'_>) -> Self {
        let types = schema.types(field);
        let has = |wanted: fn(&Type) -> bool| types.iter().any(wanted);
        let holds = Holds {
            // A field whose types could not be read may hold anything.
            text: types.is_empty() || has(|it| matches!(it, Type::String { .. })),
            unlimited_text: has(|it| matches!(it, Type::String { length: 0, .. })),
            number: has(|it| matches!(it, Type::Number { .. })),
            large_number: has(|it| matches!(it, Type::Number { digits: 0 | 5.., .. })),
            date: has(|it| matches!(it, Type::Date(_))),
            uuid: has(|it| matches!(it, Type::Uuid)),
        };
        let target = if let [only] = &types[..] { only.object() } else { None };
        Self {
            part: PlacePart::Declared(field.id()),
            name: Words::of(&field.object.name),
            holds,
            password_mode: schema.versions(field).any(|it| it.object.flag(Property::PasswordMode)),
            target: target.map(|(kind, name)| (kind, Words::of(name))),
        }
    }

    fn is_standard(&self, standard: Standard) -> bool {
        self.part == PlacePart::Standard(standard)
    }
}
