//! Follows a data path, such as `Объект.Товары.Номенклатура.Артикул`, to what each of its parts names.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use onegate_base::{ExactName, LooseName, find_named};

use super::{find_part, name, parts};
use crate::xml::edit::dump::{Dump, kind_of, name_of};
use crate::xml::edit::kinds;
use crate::xml::edit::values::declared;
use crate::xml::element::{Element, element};
use crate::{Address, Facet, Kind, Type};

/// What the platform adds to objects and lists in a form, beyond their standard attributes.
const PLATFORM_PARTS: &str = "DefaultPicture SettingsComposer Filter Order Parameters Group ConditionalAppearance \
    RowsCount PointInTime Presentation ExchangeDate ExtDimensionTypes BaseCalculationTypes LeadingCalculationTypes \
    DisplacingCalculationTypes PeriodAdjustment SourceLineNumber";
/// How the columns of a virtual table, or the two sides of an entry, end.
const ENDINGS: &str = "Balance Turnover Receipt Expense OpeningBalance ClosingBalance Dr Cr BalanceDr BalanceCr \
    TurnoverDr TurnoverCr Остаток Оборот Приход Расход НачальныйОстаток КонечныйОстаток Дт Кт";

/// What the next part of a path is looked up in.
#[derive(Debug, Clone)]
pub(in crate::xml::edit) enum Holder<'f> {
    /// An object or a tabular section.
    Object(Address),
    Registers,
    Constants,
    /// A table of values, and the attribute that declares its columns.
    Columns(Address, &'f Element),
    /// A query's result, whose columns are its own. Nothing is known of their types.
    Query,
    /// It may be any object.
    Unknown,
    /// A type of the platform, whose parts are no one's attributes.
    Platform,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(in crate::xml::edit) enum Reach {
    #[default]
    Known,
    Unknown,
    /// It is none of these.
    Missing(Vec<String>),
}

/// One part of a path. `Total` may come before a name, and an index or the ending of a column after it.
#[derive(Debug, Clone, Default)]
pub(in crate::xml::edit) struct Part {
    pub before: String,
    pub name: String,
    pub after: String,
    /// Several when the type before it is composite.
    pub things: Vec<Address>,
    pub reach: Reach,
    /// As the Designer spells it, if that differs.
    pub(super) canonical: Option<String>,
    pub(super) types: Vec<Type>,
    pub(super) rows: Option<Rows>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::xml::edit) enum Rows {
    Table,
    Tree,
    List,
    DynamicList,
}

type Described = Rc<(Address, Element)>;

pub(in crate::xml::edit) struct Paths<'a> {
    set: &'a str,
    /// The set itself, and then the main configuration.
    dumps: Vec<Dump<'a>>,
    objects: RefCell<HashMap<Address, Vec<Described>>>,
}

/// Only what paths need of an object, since a rename may keep thousands of them.
fn essentials(object: &Element) -> Element {
    let is_needed = |each: &&Element| matches!(each.tag(), "Name" | "Type" | "Owners");
    let properties = element("Properties").with(object.inside("Properties").iter().filter(is_needed).cloned());
    let children = object.inside("ChildObjects").iter().filter(|child| !child.children.is_empty()).map(essentials);
    element(object.name.clone()).with([properties]).with(element("ChildObjects").with(children).if_filled())
}

impl Part {
    fn of(text: &str) -> Self {
        let (name, after) = text.split_at(text.find('[').unwrap_or(text.len()));
        Self { name: name.to_owned(), after: after.to_owned(), ..Self::default() }
    }

    /// What a part after this one would be looked up in.
    pub fn holders_after<'f>(&self, paths: &Paths) -> Vec<Holder<'f>> {
        if self.types.is_empty() { vec![Holder::Unknown] } else { paths.holders(&self.types) }
    }

    fn names(&mut self, thing: Address) {
        self.canonical = thing.name().map(str::to_owned);
        self.things.extend((!self.things.contains(&thing)).then_some(thing));
    }
}

impl<'a> Paths<'a> {
    pub fn new(set: &'a str, dumps: impl IntoIterator<Item = Dump<'a>>) -> Self {
        Self { set, dumps: dumps.into_iter().collect(), objects: RefCell::default() }
    }

    /// An object as each dump describes it. One that cannot be read is one that is not known.
    fn described(&self, at: &Address) -> Vec<Described> {
        let read = || {
            let found = self.dumps.iter().filter_map(|dump| dump.find(at).ok());
            found.map(|found| Rc::new((found.at.clone(), essentials(found.object())))).collect()
        };
        self.objects.borrow_mut().entry(at.clone()).or_insert_with(read).clone()
    }

    fn top(&self, kind: Kind, name: &str) -> Option<Address> {
        let listed = self.dumps.iter().find_map(|dump| dump.root.find(kind, name))?;
        Some(Address::root(self.set).child(kind, &listed.name))
    }

    fn types_of(&self, at: &Address) -> Vec<Type> {
        self.described(at)
            .iter()
            .flat_map(|it| declared(it.1.child("Properties").and_then(|all| all.child("Type"))))
            .collect()
    }

    pub fn holders<'f>(&self, types: &[Type]) -> Vec<Holder<'f>> {
        let object = |each: &Type| each.object().map(|(kind, name)| Address::root(self.set).child(kind, name));
        let plain = |each: &Type| match (each, object(each)) {
            (Type::Generated { .. }, Some(object)) => Some(Holder::Object(object)),
            (Type::Platform(name), _) if name == "ConstantsSet" => Some(Holder::Constants),
            (Type::Platform(name), _) if name != "ValueList" => Some(Holder::Platform),
            (
                Type::Boolean
                | Type::String { .. }
                | Type::Number { .. }
                | Type::Date(_)
                | Type::Uuid
                | Type::ValueStorage,
                _,
            ) => None,
            _ => Some(Holder::Unknown),
        };
        let expanded = types.iter().flat_map(|each| match (each, object(each)) {
            (Type::DefinedType(_) | Type::Characteristic(_), Some(set)) if !self.described(&set).is_empty() => {
                self.types_of(&set)
            }
            _ => vec![each.clone()],
        });
        expanded.filter_map(|each| plain(&each)).collect()
    }

    /// A path that starts with one of the form's attributes, or with `Items.Table.CurrentData`.
    pub fn in_form(&self, form: &Element, at: &Address, path: &str) -> Vec<Part> {
        let words: Vec<&str> = path.split('.').collect();
        if let ["Items" | "Элементы", item, rest @ ..] = &words[..]
            && let Some(table) = find_part(form, Kind::Item, item)
        {
            let mut found = vec![Part::of(words[0]), Part::of(item)];
            found[1].names(at.child(Kind::Item, name(table)));
            found.extend(rest.first().map(|data| Part::of(data)));
            if rest.first().is_some_and(|data| ["CurrentData", "ТекущиеДанные"].contains(data)) {
                found[0].canonical = Some("Items".to_owned());
                found[2].canonical = Some("CurrentData".to_owned());
            }
            // A table's own path that starts with an item is not followed, since it may lead back here.
            let source = table.text_of("DataPath");
            let inner = [&[source][..], rest.get(1..).unwrap_or_default()].concat().join(".");
            if source.is_empty() || source.starts_with("Items.") {
                found.extend(self.below(vec![Holder::Unknown], rest.get(1..).unwrap_or_default()));
            } else {
                found.extend(self.in_attribute(form, at, &inner).into_iter().skip(source.split('.').count()));
            }
            return found;
        }
        self.in_attribute(form, at, path)
    }

    fn in_attribute(&self, form: &Element, at: &Address, path: &str) -> Vec<Part> {
        let words: Vec<&str> = path.split('.').collect();
        let mut first = Part::of(words[0]);
        let Some(attribute) = find_part(form, Kind::Attribute, &first.name) else {
            first.reach =
                Reach::Missing(parts(form, Kind::Attribute).into_iter().map(|it| name(it).to_owned()).collect());
            return [first].into_iter().chain(self.below(vec![Holder::Platform], &words[1..])).collect();
        };
        let owner = at.child(Kind::Attribute, name(attribute));
        let mut holders = self.declare(&mut first, owner.clone(), &owner, attribute);
        let mut found = vec![first];
        for (index, word) in words.iter().enumerate().skip(1) {
            let table: Vec<&str> = words[..index].iter().map(|it| it.split('[').next().unwrap_or(it)).collect();
            let added =
                attribute.inside("Columns").iter().filter(|it| ExactName::same(it.get("table"), &table.join(".")));
            holders.extend(added.map(|columns| Holder::Columns(owner.clone(), columns)));
            let mut part = Part::of(word);
            holders = self.step(&holders, &mut part);
            found.push(part);
        }
        found
    }

    pub fn below(&self, mut holders: Vec<Holder>, words: &[&str]) -> Vec<Part> {
        let step = |word: &&str| {
            let mut part = Part::of(word);
            holders = self.step(&holders, &mut part);
            part
        };
        words.iter().map(step).collect()
    }

    /// The part names this attribute or column of a form.
    fn declare<'f>(
        &self,
        part: &mut Part,
        thing: Address,
        attribute: &Address,
        declaration: &'f Element,
    ) -> Vec<Holder<'f>> {
        part.names(thing);
        part.types = declared(declaration.child("Type"));
        part.rows = match &part.types[..] {
            [Type::Generated { facet: Facet::RecordSet, .. }] => Some(Rows::Table),
            [Type::Platform(name)] if name == "ValueTable" => Some(Rows::Table),
            [Type::Platform(name)] if name == "ValueTree" => Some(Rows::Tree),
            [Type::Platform(name)] if name == "ValueList" => Some(Rows::List),
            [Type::Platform(name)] if name == "DynamicList" => Some(Rows::DynamicList),
            _ => None,
        };
        match (part.rows, &part.types[..]) {
            (Some(Rows::DynamicList), _) => {
                let settings = declaration.child("Settings").filter(|it| it.text_of("ManualQuery") != "true");
                let table: Vec<&str> = settings.map_or("", |it| it.text_of("MainTable")).split('.').take(2).collect();
                vec![Address::parse_in(&table.join("."), self.set).map_or(Holder::Query, Holder::Object)]
            }
            (Some(Rows::Table | Rows::Tree), [Type::Platform(_)]) => {
                vec![Holder::Columns(attribute.clone(), declaration.child("Columns").unwrap_or(declaration))]
            }
            (_, []) => vec![Holder::Unknown],
            (_, types) => self.holders(types),
        }
    }

    fn step<'f>(&self, holders: &[Holder<'f>], part: &mut Part) -> Vec<Holder<'f>> {
        let (mut next, mut names) = (Vec::new(), Vec::new());
        let mut is_found = false;
        for holder in holders {
            is_found |= self.look_up(holder, part, &mut next, &mut names);
        }
        // A total, or a column of a virtual table, is named after a field.
        let whole = part.clone();
        let totals = ["Total", "Итог"].into_iter().filter_map(|it| Some((it, whole.name.strip_prefix(it)?, "")));
        let columns = ENDINGS.split_whitespace().filter_map(|it| Some(("", whole.name.strip_suffix(it)?, it)));
        for (before, name, after) in totals.chain(columns) {
            if is_found {
                break;
            }
            let fits = |holder: &&Holder| match holder {
                Holder::Object(at) if before.is_empty() => at.kind().is_register(),
                _ => !before.is_empty(),
            };
            *part = Part {
                before: before.into(),
                name: name.into(),
                after: format!("{after}{}", whole.after),
                ..Part::default()
            };
            is_found = holders.iter().filter(fits).any(|holder| self.look_up(holder, part, &mut next, &mut Vec::new()));
        }
        if !is_found {
            *part = whole;
            part.reach = Reach::Missing(names);
            next.push(Holder::Platform);
        }
        next
    }

    /// Whether the holder has this part. If not, `names` gains those that it has.
    fn look_up<'f>(
        &self,
        holder: &Holder<'f>,
        part: &mut Part,
        next: &mut Vec<Holder<'f>>,
        names: &mut Vec<String>,
    ) -> bool {
        match holder {
            Holder::Object(at) => return self.look_in_object(at, part, next, names),
            Holder::Columns(attribute, list) => {
                let columns = || list.children.iter().filter(|each| each.is("Column"));
                match find_named(columns(), &part.name, name) {
                    Some(it) => next.extend(self.declare(part, attribute.child(Kind::Column, name(it)), attribute, it)),
                    None if part.name == "RowsCount" => {}
                    None => {
                        names.extend(columns().map(|each| name(each).to_owned()));
                        return false;
                    }
                }
            }
            Holder::Constants => return self.look_at_top(Kind::Constant, part, next),
            Holder::Registers => {
                let kinds = Kind::ALL.iter().filter(|kind| kind.is_register());
                let Some(register) = kinds.into_iter().find_map(|kind| self.top(*kind, &part.name)) else {
                    return false;
                };
                part.names(register.clone());
                part.rows = Some(Rows::Table);
                next.push(Holder::Object(register));
            }
            Holder::Query => next.push(Holder::Unknown),
            Holder::Unknown => {
                part.reach = Reach::Unknown;
                next.push(Holder::Unknown);
            }
            Holder::Platform => next.push(Holder::Platform),
        }
        true
    }

    fn look_at_top(&self, kind: Kind, part: &mut Part, next: &mut Vec<Holder>) -> bool {
        let Some(found) = self.top(kind, &part.name) else { return false };
        part.types = self.types_of(&found);
        next.extend(self.holders(&part.types));
        part.names(found);
        true
    }

    fn look_in_object(&self, at: &Address, part: &mut Part, next: &mut Vec<Holder>, names: &mut Vec<String>) -> bool {
        let described = self.described(at);
        let is_data =
            |each: &&Element| kind_of(each).is_some_and(|kind| kind.is_field() || kind == Kind::TabularSection);
        for (owner, object) in described.iter().map(Rc::as_ref) {
            let fields = || object.inside("ChildObjects").iter().filter(is_data);
            let Some((kind, field)) = find_named(fields(), &part.name, name_of).and_then(|it| Some((kind_of(it)?, it)))
            else {
                names.extend(fields().map(|each| name_of(each).to_owned()));
                continue;
            };
            let thing = owner.child(kind, name_of(field));
            part.types = declared(field.child("Properties").and_then(|all| all.child("Type")));
            if kind == Kind::TabularSection {
                part.rows = Some(Rows::Table);
                next.push(Holder::Object(thing.clone()));
            } else if kind == Kind::Column || part.types.is_empty() {
                next.push(Holder::Unknown);
            } else if matches!(&part.types[..], [Type::Platform(name)] if name == "ValueTable" || name == "ValueTree") {
                part.rows = Some(if part.types == [Type::parse("ValueTree")] { Rows::Tree } else { Rows::Table });
            } else {
                next.extend(self.holders(&part.types));
            }
            part.names(thing);
            return true;
        }
        if let Some(standard) = kinds::standard_name(&part.name) {
            part.canonical.get_or_insert_with(|| standard.to_owned());
            let owners = described.iter().flat_map(|it| it.1.child("Properties")).flat_map(|all| all.inside("Owners"));
            match standard {
                "Ref" | "Parent" if at.kind() != Kind::DocumentJournal => {
                    next.push(Holder::Object(Address { steps: at.steps[..1].to_vec(), ..at.clone() }))
                }
                "Owner" => {
                    next.extend(owners.filter_map(|it| Address::parse_in(&it.text, self.set).ok()).map(Holder::Object))
                }
                "Posted" | "DeletionMark" | "IsFolder" | "Predefined" | "Active" => part.types = vec![Type::Boolean],
                _ => next.push(Holder::Unknown),
            }
        } else if at.kind() == Kind::Document
            && ["RegisterRecords", "Движения"].iter().any(|it| LooseName::same(it, &part.name))
        {
            part.canonical = Some("RegisterRecords".to_owned());
            next.push(Holder::Registers);
        } else if PLATFORM_PARTS.split_whitespace().any(|it| it == part.name) || part.name.starts_with("ExtDimension") {
            let is_section = part.name == "ExtDimensionTypes" || part.name.ends_with("CalculationTypes");
            part.rows = is_section.then_some(Rows::Table);
            next.push(Holder::Platform);
        } else if described.is_empty() {
            // The object is not in these files, so the part may be any of its children.
            let section = at.child(Kind::TabularSection, &part.name);
            part.things.extend(
                at.kind().child_kinds().iter().filter(|kind| kind.is_field()).map(|kind| at.child(*kind, &part.name)),
            );
            part.things.push(section.clone());
            next.push(if at.steps.len() == 1 { Holder::Object(section) } else { Holder::Unknown });
        } else {
            return self.look_at_top(Kind::CommonAttribute, part, next);
        }
        true
    }
}
