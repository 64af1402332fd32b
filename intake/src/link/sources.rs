//! The tables that a report on one object can read, and the fields that each offers.

use onegate_metadata::{Address, Choice, Configuration, Kind, Object, Property, Schema, Standard, Type};

use super::names::VISIBLE;
use crate::words::Phrase;

/// What a field is worth when it is found by its type's name, or through a reference.
const INDIRECT: f32 = 0.9;
/// Numbers that make no sense as a sum.
const RATES: [&str; 8] = ["цена", "процент", "ставка", "курс", "коэффициент", "номер", "код", "год"];
/// Columns that split a report by time. Each is also a unit of the query language.
const UNITS: [&str; 5] = ["День", "Неделя", "Месяц", "Квартал", "Год"];

/// Which figure of a balance register a column is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Figure {
    Opening,
    Receipt,
    Expense,
    Closing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Turnovers,
    Balance,
    BalanceAndTurnovers,
    /// The records of a turnover register, which alone have its attributes and recorders.
    Records,
    LastSlice,
    Documents,
    Plain,
}

pub(super) struct DataTable {
    pub at: Address,
    pub shape: Shape,
    /// With no virtual table: `РегистрНакопления.Продажи`.
    pub table: String,
    /// The path to the object's own fields: `Ссылка.` in a tabular section.
    pub head: &'static str,
    pub conditions: Vec<String>,
    pub names: Vec<Phrase>,
    pub fields: Vec<Field>,
}

#[derive(Clone)]
pub(super) struct Field {
    /// From the table: `Товар.Артикул`, `СуммаОборот`.
    pub path: String,
    pub alias: String,
    pub at: Address,
    pub types: Vec<Type>,
    /// Each with what a match on it is worth.
    pub names: Vec<(Phrase, f32)>,
    /// The names of the reference that it is read through.
    pub owners: Vec<Phrase>,
    pub is_summed: bool,
    pub is_hierarchical: bool,
    pub figure: Option<Figure>,
    /// For a date: the period whose start is shown.
    pub unit: Option<&'static str>,
}

impl DataTable {
    /// Whether the field is the moment of a record or a document.
    pub fn is_dated_by(&self, field: &Field) -> bool {
        match self.shape {
            Shape::Records => field.path == "Период",
            Shape::Documents => field.path.strip_prefix(self.head) == Some("Дата"),
            _ => false,
        }
    }

    fn with_units(mut self) -> Self {
        if let Some(date) = self.fields.iter().find(|field| self.is_dated_by(field)).cloned() {
            self.fields.extend(UNITS.map(|unit| Field {
                alias: unit.to_owned(),
                names: vec![(Phrase::new(unit), INDIRECT)],
                unit: Some(unit),
                ..date.clone()
            }));
        }
        self
    }
}

impl Figure {
    const ALL: [(Self, &'static str); 4] = [
        (Self::Opening, "НачальныйОстаток"),
        (Self::Receipt, "Приход"),
        (Self::Expense, "Расход"),
        (Self::Closing, "КонечныйОстаток"),
    ];

    /// The figure that a label names, and the rest of the label.
    pub fn of(label: &Phrase) -> Option<(Self, Phrase)> {
        const WORDS: [(Figure, &str); 4] = [
            (Figure::Opening, "начальный начало нач входящий"),
            (Figure::Receipt, "приход поступило поступление"),
            (Figure::Expense, "расход списано выбытие"),
            (Figure::Closing, "конечный конец кон исходящий остаток"),
        ];
        let (figure, words) = WORDS.iter().find(|(_, words)| words.split(' ').any(|word| label.has(word)))?;
        Some((*figure, label.without(&Phrase::new(words)).without(&Phrase::new("остаток периода"))))
    }
}

fn names(object: &Object) -> Vec<Phrase> {
    [object.name.as_str(), object.synonym.text()].into_iter().filter(|text| !text.is_empty()).map(Phrase::new).collect()
}

impl Field {
    pub fn expression(&self) -> String {
        match self.unit {
            Some(unit) => format!("НАЧАЛОПЕРИОДА(Т.{}, {})", self.path, unit.to_uppercase()),
            None => format!("Т.{}", self.path),
        }
    }

    pub fn is_number(&self) -> bool {
        self.types.iter().any(|each| matches!(each, Type::Number { .. }))
    }

    fn suffixed(&self, suffix: &str, figure: Option<Figure>) -> Self {
        let alias = if suffix == "Оборот" { self.alias.clone() } else { format!("{}{suffix}", self.alias) };
        Self { path: format!("{}{suffix}", self.path), alias, figure, ..self.clone() }
    }
}

/// The active configuration and its extensions.
pub(super) struct Catalogue<'a>(pub &'a Schema);

impl<'a> Catalogue<'a> {
    fn versions(&self, kind: Kind, name: &str) -> Vec<(&'a Configuration, &'a Object)> {
        let versions = self.0.object(kind, name).into_iter().flat_map(|entity| self.0.versions(entity));
        versions.map(|version| (version.set, version.object)).collect()
    }

    fn target(&self, types: &[Type]) -> Option<&'a Object> {
        let [only] = types else { return None };
        let (kind, name) = only.object()?;
        self.versions(kind, name).first().map(|(_, object)| *object)
    }

    fn field(&self, name: &str, at: Address, types: Vec<Type>, own_names: Vec<Phrase>) -> Field {
        let target = self.target(&types);
        let of_type = target.into_iter().flat_map(names).map(|name| (name, INDIRECT));
        Field {
            path: name.to_owned(),
            alias: name.to_owned(),
            at,
            names: own_names.into_iter().map(|name| (name, 1.0)).chain(of_type).collect(),
            owners: Vec::new(),
            is_summed: false,
            is_hierarchical: target.is_some_and(|target| target.flag(Property::Hierarchical)),
            figure: None,
            unit: None,
            types,
        }
    }

    /// The fields of an object, or of one of its tabular sections.
    fn fields(&self, object: &Object, section: Option<&str>) -> Vec<Field> {
        let mut fields = Vec::new();
        for (index, (set, object)) in self.versions(object.kind, &object.name).into_iter().enumerate() {
            let path: Option<Vec<&Object>> = [Some(object)]
                .into_iter()
                .chain(section.map(|name| object.child(Kind::TabularSection, name)))
                .collect();
            let Some(path) = path else { continue };
            let (owner, at) = (path[path.len() - 1], set.address(&path));
            let standard =
                set.standard_attributes(owner).into_iter().filter(|each| index == 0 && VISIBLE.contains(&each.name));
            fields.extend(standard.map(|each| {
                let also = match each.name {
                    Standard::Recorder => "Документ",
                    Standard::Period => "Дата",
                    Standard::Parent => "Группа",
                    other => other.russian(),
                };
                let at = at.child(Kind::StandardAttribute, each.name.english());
                self.field(each.name.russian(), at, each.types, [each.name.russian(), also].map(Phrase::new).into())
            }));
            for own in owner.fields().filter(|field| !field.is_adopted() && !field.flag(Property::PasswordMode)) {
                let mut field =
                    self.field(&own.name, at.child(own.kind, &own.name), set.expanded_types(&own.types), names(own));
                let is_rate = RATES.iter().any(|rate| field.names[0].0.has(rate));
                field.is_summed = match object.kind {
                    Kind::AccumulationRegister => own.kind == Kind::Resource,
                    kind => kind == Kind::Document && field.is_number() && !is_rate,
                };
                fields.extend((!field.types.contains(&Type::ValueStorage)).then_some(field));
            }
        }
        fields
    }

    /// With the fields that are one reference away.
    fn widened(&self, mut fields: Vec<Field>) -> Vec<Field> {
        let through = |reference: &Field| -> Vec<Field> {
            let target = if reference.path == "Ссылка" { None } else { self.target(&reference.types) };
            let far = target.map(|target| self.fields(target, None)).unwrap_or_default();
            let owners: Vec<Phrase> = reference.names.iter().map(|(name, _)| name.clone()).collect();
            let reached = |field: Field| Field {
                path: format!("{}.{}", reference.path, field.path),
                alias: format!("{}{}", reference.alias, field.alias),
                names: field.names.into_iter().map(|(name, worth)| (name, worth * INDIRECT)).collect(),
                owners: owners.clone(),
                is_summed: false,
                ..field
            };
            far.into_iter().map(reached).collect()
        };
        let far: Vec<Field> = fields.iter().flat_map(through).collect();
        fields.extend(far);
        fields
    }

    pub fn sources(&self, at: &Address) -> Vec<DataTable> {
        let Some((set, object)) = self.versions(at.kind(), at.name().unwrap_or_default()).first().copied() else {
            return Vec::new();
        };
        let source = |shape, fields| DataTable {
            at: set.address(&[object]),
            shape,
            table: format!("{}.{}", object.kind.russian(), object.name),
            head: "",
            conditions: Vec::new(),
            names: names(object),
            fields: self.widened(fields),
        };
        let fields = self.fields(object, None);
        let has = |wanted| set.standard_attributes(object).iter().any(|each| each.name == wanted);
        let sources: Vec<DataTable> = match object.kind {
            Kind::AccumulationRegister => {
                accumulation(object, fields).into_iter().map(|(shape, fields)| source(shape, fields)).collect()
            }
            Kind::InformationRegister => {
                vec![source(if has(Standard::Period) { Shape::LastSlice } else { Shape::Plain }, fields)]
            }
            Kind::Document => self.with_sections(object, fields, |fields| source(Shape::Documents, fields), false),
            Kind::Catalog => {
                self.with_sections(object, fields, |fields| source(Shape::Plain, fields), has(Standard::IsFolder))
            }
            _ => Vec::new(),
        };
        sources.into_iter().map(DataTable::with_units).collect()
    }

    fn with_sections(
        &self,
        object: &Object,
        mut fields: Vec<Field>,
        source: impl Fn(Vec<Field>) -> DataTable,
        has_folders: bool,
    ) -> Vec<DataTable> {
        let whole = source(Vec::new());
        let own_type = vec![Type::reference(object.kind, &object.name)];
        let mut reference = self.field("Ссылка", whole.at.clone(), own_type, vec![Phrase::new(object.kind.russian())]);
        reference.alias = if object.kind == Kind::Document { "Документ" } else { "Элемент" }.to_owned();
        fields.push(reference);
        let posts = !object.links(Property::RegisterRecords).is_empty();
        let conditions = |head: &str| {
            let kept = if posts {
                format!("Т.{head}Проведен")
            } else {
                format!("НЕ Т.{head}ПометкаУдаления")
            };
            [kept].into_iter().chain(has_folders.then(|| format!("НЕ Т.{head}ЭтоГруппа"))).collect()
        };
        // A document's own sum would be repeated in each of its lines.
        let in_head = |field: &Field| match field.path.as_str() {
            "Ссылка" => field.clone(),
            path => Field { path: format!("Ссылка.{path}"), is_summed: false, ..field.clone() },
        };
        let of_section = |section: &Object| DataTable {
            at: whole.at.child(Kind::TabularSection, &section.name),
            table: format!("{}.{}", whole.table, section.name),
            head: "Ссылка.",
            conditions: conditions("Ссылка."),
            ..source(self.fields(object, Some(&section.name)).into_iter().chain(fields.iter().map(in_head)).collect())
        };
        let sections: Vec<DataTable> = object.children_of(Kind::TabularSection).map(of_section).collect();
        [DataTable { conditions: conditions(""), ..source(fields) }].into_iter().chain(sections).collect()
    }
}

fn accumulation(register: &Object, fields: Vec<Field>) -> Vec<(Shape, Vec<Field>)> {
    let of_kind = |kind: Kind| fields.iter().filter(move |field| field.at.kind() == kind);
    let with = |figures: &[(Option<Figure>, &str)]| {
        let resources = figures
            .iter()
            .flat_map(|(figure, suffix)| of_kind(Kind::Resource).map(|field| field.suffixed(suffix, *figure)));
        of_kind(Kind::Dimension).cloned().chain(resources).collect()
    };
    if register.is(Property::RegisterType, Choice::Turnovers) {
        return vec![(Shape::Turnovers, with(&[(None, "Оборот")])), (Shape::Records, fields.clone())];
    }
    let figures = Figure::ALL.map(|(figure, suffix)| (Some(figure), suffix));
    vec![(Shape::Balance, with(&[(Some(Figure::Closing), "Остаток")])), (Shape::BalanceAndTurnovers, with(&figures))]
}
