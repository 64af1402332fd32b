//! Writes XML as the Designer does. Every text and attribute is escaped here, and nowhere else.

use std::ops::RangeInclusive;

use onegate_base::{Problem, Result};
use onegate_metadata::Kind;
use quick_xml::escape::{escape, partial_escape};

use crate::Draft;

/// The platform 8.3.24. A platform loads its own format and older ones.
const DEFAULT_FORMAT: u8 = 17;
const FORMATS: RangeInclusive<u8> = 10..=21;
pub(super) const CURRENT_CONFIG: &str = "http://v8.1c.ru/8.1/data/enterprise/current-config";
const COMMON_NAMESPACES: [(&str, &str); 3] = [
    ("xmlns:v8", "http://v8.1c.ru/8.1/data/core"),
    ("xmlns:xs", "http://www.w3.org/2001/XMLSchema"),
    ("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance"),
];

/// The minor number of a dump's format, 2.N.
#[derive(Debug, Clone, Copy)]
pub(super) struct Format(u8);

impl Format {
    pub fn parse(text: Option<&str>) -> Result<Self> {
        let minor = text.map_or(Some(DEFAULT_FORMAT), |text| text.trim().strip_prefix("2.")?.parse().ok());
        minor.filter(|minor| FORMATS.contains(minor)).map(Self).ok_or_else(|| {
            let problem = format!("`format` must be from 2.{} to 2.{}", FORMATS.start(), FORMATS.end());
            Problem::invalid(problem, "Leave it out, or copy `version` from a dump that your platform made.")
        })
    }

    pub fn marks_extended_modules(self) -> bool {
        self.0 >= 19
    }
}

impl std::fmt::Display for Format {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "2.{}", self.0)
    }
}

#[derive(Debug, Clone)]
pub(super) struct Element {
    name: &'static str,
    attributes: Vec<(&'static str, String)>,
    text: String,
    children: Vec<Element>,
}

pub(super) fn element(name: &'static str) -> Element {
    leaf(name, "")
}

pub(super) fn leaf(name: &'static str, text: impl ToString) -> Element {
    Element { name, attributes: Vec::new(), text: text.to_string(), children: Vec::new() }
}

impl Element {
    pub fn attribute(mut self, name: &'static str, value: impl ToString) -> Self {
        self.attributes.push((name, value.to_string()));
        self
    }

    pub fn typed(self, name: &str) -> Self {
        self.attribute("xsi:type", name)
    }

    pub fn with(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    /// Itself, unless it has no children.
    pub fn if_filled(self) -> Option<Self> {
        (!self.children.is_empty()).then_some(self)
    }

    /// A whole file with this root.
    pub fn document(self, namespaces: &[(&'static str, &str)]) -> String {
        let declared = namespaces.iter().chain(&COMMON_NAMESPACES).map(|(name, uri)| (*name, (*uri).to_owned()));
        let root = Self { attributes: declared.chain(self.attributes).collect(), ..self };
        let mut text = r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned();
        root.write(&mut text, 0);
        text
    }

    fn write(&self, out: &mut String, depth: usize) {
        let (indent, name) = ("\t".repeat(depth), self.name);
        *out += &format!("\n{indent}<{name}");
        out.extend(self.attributes.iter().map(|(name, value)| format!(" {name}=\"{}\"", escape(value))));
        match (self.text.is_empty(), self.children.is_empty()) {
            (true, true) => *out += "/>",
            (false, _) => *out += &format!(">{}</{name}>", partial_escape(self.text.replace("\r\n", "\n"))),
            (true, false) => {
                out.push('>');
                self.children.iter().for_each(|child| child.write(out, depth + 1));
                *out += &format!("\n{indent}</{name}>");
            }
        }
    }
}

/// XML has no way at all to hold these characters.
pub(super) fn require_printable(text: &str) -> Result<()> {
    let is_forbidden =
        |c: &char| matches!(c, '\0'..='\u{8}' | '\u{b}' | '\u{c}' | '\u{e}'..='\u{1f}' | '\u{fffe}' | '\u{ffff}');
    text.chars().find(is_forbidden).map_or(Ok(()), |found| {
        Err(Problem::invalid(format!("a text has the control character {}", found.escape_unicode()), "Remove it."))
    })
}

impl Draft<'_> {
    pub(super) fn localized(&self, name: &'static str, text: &str) -> Element {
        element(name).with([element("v8:item").with([leaf("v8:lang", self.language), leaf("v8:content", text)])])
    }

    /// `<Kind uuid="…">`; `key` tells it from the artifact's other objects.
    pub(super) fn object(&self, kind: Kind, key: &str) -> Element {
        element(kind.english()).attribute("uuid", self.id(&format!("{kind} {key}")))
    }

    /// The properties that every object of the artifact's own starts with.
    pub(super) fn properties(&self, name: &str, title: &str) -> Element {
        element("Properties").with([leaf("Name", name), self.localized("Synonym", title), element("Comment")])
    }

    pub(super) fn contained_object(&self, class: &str) -> Element {
        element("xr:ContainedObject").with([leaf("xr:ClassId", class), leaf("xr:ObjectId", self.id(class))])
    }

    pub(super) fn generated_type(&self, name: &str, category: &str) -> Element {
        let ids = ["xr:TypeId", "xr:ValueId"].map(|part| leaf(part, self.id(&format!("{name} {part}"))));
        element("xr:GeneratedType").attribute("name", name).attribute("category", category).with(ids)
    }

    pub(super) fn add_descriptor(&mut self, path: impl Into<String>, object: Element) {
        let namespaces = [
            ("xmlns", "http://v8.1c.ru/8.3/MDClasses"),
            ("xmlns:app", "http://v8.1c.ru/8.2/managed-application/core"),
            ("xmlns:cfg", CURRENT_CONFIG),
            ("xmlns:xr", "http://v8.1c.ru/8.3/xcf/readable"),
        ];
        self.add(
            path,
            element("MetaDataObject").attribute("version", self.format).with([object]).document(&namespaces),
        );
    }

    /// Adds the layout of the form whose files lie in `folder`.
    pub(super) fn add_form(&mut self, folder: &str, parts: impl IntoIterator<Item = Element>) {
        let namespaces = [("xmlns", "http://v8.1c.ru/8.3/xcf/logform"), ("xmlns:cfg", CURRENT_CONFIG)];
        let form = element("Form").attribute("version", self.format).with(parts);
        self.add(format!("{folder}/Ext/Form.xml"), form.document(&namespaces));
    }
}

pub(super) fn command_bar() -> Element {
    element("AutoCommandBar").attribute("name", "ФормаКоманднаяПанель").attribute("id", -1)
}
