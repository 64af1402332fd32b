//! One shape for all that can be viewed: a description, and lists of further parts.

use std::collections::{BTreeMap, HashMap};

use onegate_base::find_named;
use onegate_metadata::{Address, CallType, Kind, NotFound, Step, Uuid};
use onegate_snapshots::{Activation, Side};
use schemars::JsonSchema;
use serde::Serialize;

/// A part as an answer shows it. Each field appears where it applies.
#[derive(Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct Entry {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<Address>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub kind: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// A standard attribute's Russian name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub russian: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uuid: Option<Uuid>,
    /// The synonym or the title.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub synonym: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub comment: String,
    /// Inside an object's lists, left out when it is `active`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub activation_state: Option<Activation>,
    /// With state=both.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layer: Option<Side>,
    /// An extension took it from the main configuration.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub adopted: bool,
    /// For a subscription, the types that it listens to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub types: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub types_total: Option<usize>,
    /// Where to page through the types, when only the first are shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub types_at: Option<Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub properties: Option<BTreeMap<String, Setting>>,
    #[serde(flatten)]
    pub details: Box<Details>,
    /// `attributes`, `forms` and the other lists, each of such entries in declared order.
    #[serde(flatten)]
    // Any value, since the schema would hold the fields that stand beside an entry in an answer to the same rule.
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    pub lists: BTreeMap<String, Vec<Entry>>,
}

/// What only modules and the parts of forms, schemas, roles and predefined data have.
#[derive(Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct Details {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checksum: Option<String>,
    /// Why a module has no text to read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub no_text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub main: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Binding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub routine: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<CallType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_folder: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expression: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub granted: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub denied: Vec<String>,
    /// The rights that `text` restricts to some records.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub restricted: Vec<String>,
    /// The query of a data set or a dynamic list, or the conditions of a right.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
pub struct Binding {
    pub event: String,
    pub routine: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<CallType>,
}

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Setting {
    Flag(bool),
    Number(u32),
    Text(String),
    Texts(Vec<String>),
}

#[derive(Clone)]
pub struct Part {
    pub entry: Entry,
    pub lists: Vec<(Kind, Vec<Part>)>,
    /// It has an address but is left out of lists: a blank module, an automatic item with nothing in it.
    pub unlisted: bool,
    /// Until `label` has run, only says whether an object's descriptor differs between the layers.
    pub activation: Activation,
}

/// What an address names in one layer.
pub struct Subject {
    pub at: Address,
    /// For a branch, a part with that one list.
    pub part: Part,
}

impl Part {
    pub fn new(entry: Entry) -> Self {
        Self { entry, lists: Vec::new(), unlisted: false, activation: Activation::Active }
    }

    pub fn named(name: impl Into<String>, details: Details) -> Self {
        Self::new(Entry { name: name.into(), details: Box::new(details), ..Entry::default() })
    }

    fn take_list(&mut self, kind: Kind) -> Option<Vec<Part>> {
        if kind == Kind::Type {
            let types = self.entry.types.take()?;
            return Some(types.into_iter().map(|name| Self::named(name, Details::default())).collect());
        }
        let place = self.lists.iter().position(|(each, _)| *each == kind)?;
        Some(self.lists.swap_remove(place).1)
    }

    /// Whether the saved layer changes this part or anything in its lists.
    pub fn holds(&self, wanted: &impl Fn(Activation) -> bool) -> bool {
        wanted(self.activation) || self.lists.iter().flat_map(|(_, parts)| parts).any(|part| part.holds(wanted))
    }

    fn mark(&mut self, activation: Activation) {
        self.activation = activation;
        self.lists.iter_mut().flat_map(|(_, parts)| parts).for_each(|part| part.mark(activation));
    }

    /// Labels each of two versions of a part, and all that they hold, by the other.
    pub fn label(working: Option<&mut Self>, active: Option<&mut Self>) {
        match (working, active) {
            (Some(working), Some(active)) => working.compare(active),
            (Some(working), None) => working.mark(Activation::SavedOnly),
            (None, Some(active)) => active.mark(Activation::SavedDeleted),
            (None, None) => {}
        }
    }

    fn compare(&mut self, active: &mut Self) {
        let mut differs = self.activation != Activation::Active || self.entry != active.entry;
        for (kind, parts) in &mut self.lists {
            let earlier =
                active.lists.iter_mut().find(|(each, _)| each == kind).map_or(&mut [][..], |(_, parts)| parts);
            label_list(parts, earlier);
            differs |= parts
                .iter()
                .chain(&*earlier)
                .any(|part| part.activation != Activation::Active && part.is_content_of(*kind));
        }
        let is_blank = |part: &Self| part.entry.details.lines == Some(0);
        (self.activation, active.activation) = match (differs, is_blank(self), is_blank(active)) {
            (false, ..) => (Activation::Active, Activation::Active),
            (true, true, _) => (Activation::SavedOverride, Activation::SavedDeleted),
            (true, _, true) => (Activation::SavedOnly, Activation::SavedOnly),
            _ => (Activation::SavedOverride, Activation::SavedOverride),
        };
    }

    /// Whether a change of this part is a change of its owner. Objects and modules with an address of their own
    /// answer for themselves.
    fn is_content_of(&self, list: Kind) -> bool {
        match list {
            Kind::Module => self.entry.at.as_ref().is_some_and(|at| at.kind() != Kind::Module),
            Kind::StandardAttribute => false,
            Kind::Predefined => true,
            _ => self.entry.uuid.is_none(),
        }
    }
}

fn label_list(working: &mut [Part], active: &mut [Part]) {
    // An adopted form may bind several routines to one event.
    let key = |part: &Part| (part.entry.name.clone(), part.entry.details.call.map(|call| call as u8));
    let mut earlier: HashMap<_, &mut Part> = active.iter_mut().map(|part| (key(part), part)).collect();
    for part in working {
        let namesake = earlier.remove(&key(part));
        Part::label(Some(part), namesake);
    }
    earlier.into_values().for_each(|part| part.mark(Activation::SavedDeleted));
}

impl Subject {
    /// Goes from an object down the steps that its descriptor could not resolve.
    pub fn descend(mut self, steps: &[Step]) -> Result<Self, Box<NotFound>> {
        for step in steps {
            let Self { at, mut part } = self;
            if let (Kind::Query, None, Some(text)) = (step.kind, &step.name, part.entry.details.text.take()) {
                return Ok(Self {
                    at: at.branch(Kind::Query),
                    part: Part::named("", Details { text: Some(text), ..Details::default() }),
                });
            }
            let branches: Vec<Address> = part.lists.iter().map(|(kind, _)| at.branch(*kind)).collect();
            let mut parts = part.take_list(step.kind).ok_or_else(|| NotFound::suggesting(&at, step, branches))?;
            let Some(name) = &step.name else {
                let part = Part { lists: vec![(step.kind, parts)], ..Part::new(Entry::default()) };
                return Ok(Self { at: at.branch(step.kind), part });
            };
            // Rights and contents are named by addresses, which may be typed in Russian.
            let as_address =
                matches!(step.kind, Kind::Right | Kind::Content).then(|| name.parse::<Address>().ok()).flatten();
            let name = as_address.map_or_else(|| name.clone(), |address| address.path());
            let found = find_named(&parts, &name, |part| &part.entry.name)
                .and_then(|found| parts.iter().position(|each| std::ptr::eq(each, found)));
            let place = found.ok_or_else(|| NotFound::among(&at, step, parts.iter().map(|part| &part.entry.name)))?;
            let mut part = parts.swap_remove(place);
            if part.entry.kind.is_empty() {
                part.entry.kind = step.kind.to_string();
            }
            self = Self { at: at.child(step.kind, &part.entry.name), part };
        }
        Ok(self)
    }
}

/// `DefaultListForm` as `default_list_form`, `HTTPMethod` as `http_method`.
pub fn snake_case(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let is_lower = |place: usize| letters.get(place).is_some_and(char::is_ascii_lowercase);
    let mut snake = String::new();
    for (place, letter) in letters.iter().enumerate() {
        if place > 0 && letter.is_ascii_uppercase() && (is_lower(place - 1) || is_lower(place + 1)) {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
