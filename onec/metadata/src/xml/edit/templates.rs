//! The kind of a template, and its whole content.

use onegate_base::{LooseName, Problem, Result};

use super::Editor;
use super::dump::Found;
use super::schema::new_variant;
use crate::edit::Values;
use crate::spreadsheet::Spreadsheet;
use crate::xml::document::Document;
use crate::xml::element::leaf;
use crate::{Kind, names};

const SPREADSHEET: &str = "SpreadsheetDocument";
pub(super) const SCHEMA: &str = "DataCompositionSchema";
const TYPES: &str = "SpreadsheetDocument ТабличныйДокумент DataCompositionSchema СхемаКомпоновкиДанных \
    TextDocument ТекстовыйДокумент HTMLDocument HTMLДокумент BinaryData ДвоичныеДанные";

/// The type of a new template, taken out of its values. It is empty for any other kind of object.
pub(super) fn take_type(kind: Kind, values: &mut Values) -> Result<&'static str> {
    if !matches!(kind, Kind::Template | Kind::CommonTemplate) {
        return Ok("");
    }
    let named = values.kind.take().or_else(|| values.property("template_type").map(ToString::to_string));
    values.properties.retain(|(name, _)| !name.replace('_', "").eq_ignore_ascii_case("TemplateType"));
    let is_schema = values.content.as_ref().is_some_and(|content| content.contains("<DataCompositionSchema"));
    let Some(named) = named else { return Ok(if is_schema { SCHEMA } else { SPREADSHEET }) };
    let english = || TYPES.split_whitespace().step_by(2);
    english().find(|each| LooseName::same(each, &named)).or_else(|| names::english_in(TYPES, &named)).ok_or_else(|| {
        let hint = format!("Its `kind` is one of: {}.", english().collect::<Vec<_>>().join(", "));
        Problem::invalid(format!("the gateway cannot make a template of the kind `{named}`"), hint)
    })
}

impl Editor<'_> {
    /// A schema is never without a file. Other templates have one once they have content.
    pub(super) fn new_template(&mut self, template: &Found, values: &Values) -> Result<()> {
        if template.text("TemplateType") != SCHEMA || values.content.is_some() {
            return Ok(());
        }
        let mut schema = self.root.new_schema();
        schema.root.children.push(new_variant(self.root.word("Основной", "Default"), self.root.version));
        self.save(&template.body("Template.xml"), &schema)
    }

    pub(super) fn write_template(&mut self, template: &Found, values: &Values) -> Result<()> {
        let (text, is_ready) = match (&values.content, &values.text) {
            (None, None) => return Ok(()),
            (Some(content), None) => (content, true),
            (None, Some(text)) => (text, false),
            _ => return Err(Problem::invalid("it has both `text` and `content`", "Keep one of them.")),
        };
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        match (template.text("TemplateType"), is_ready) {
            (SPREADSHEET, true) => self.write_xml(template, text, "document"),
            (SPREADSHEET, false) => {
                let sheet = Spreadsheet::described(&text)?.with_named_parameters()?;
                self.write_xml(template, sheet.to_xml(&self.root.language), "document")
            }
            (SCHEMA, true) => self.write_xml(template, text, SCHEMA),
            (SCHEMA, false) => {
                Err(Problem::invalid("a schema takes no `text`", "Add a DataSet to it with that `text`."))
            }
            ("TextDocument", _) => {
                let text = text.replace('\n', self.root.layout.line_end);
                self.files.write(&template.body("Template.txt"), format!("\u{feff}{text}").into_bytes());
                Ok(())
            }
            ("HTMLDocument", _) => {
                let (path, language) = (template.body("Template.xml"), self.root.language.clone());
                let mut pages = super::dump::open(self.files, &path)?
                    .unwrap_or_else(|| self.root.new_property_file("Help", "xs xsi"));
                if !pages.root.children.iter().any(|page| page.text == language) {
                    pages.root.children.push(leaf("Page", &language));
                }
                self.files.write(
                    &template.body(&format!("Template/{language}.html")),
                    format!("\u{feff}{text}").into_bytes(),
                );
                self.save(&path, &pages)
            }
            (other, _) => {
                Err(Problem::unsupported(format!("the gateway cannot fill a {other}"), "Load it in the Designer."))
            }
        }
    }

    /// The caller's XML, in the lines of this dump.
    fn write_xml(&mut self, template: &Found, xml: String, root: &str) -> Result<()> {
        let refusal = |cause: String| {
            Problem::invalid(
                format!("`content` is not this template's XML: {cause}"),
                "Give the whole of its Template.xml.",
            )
        };
        crate::xml::parse(xml.as_bytes()).map_err(|cause| refusal(cause.to_string()))?;
        let given = Document::parse(xml.into_bytes()).map_err(|cause| refusal(cause.to_string()))?;
        if !given.root.is(root) {
            return Err(refusal(format!("its root is {}, not {root}", given.root.tag())));
        }
        self.save(&template.body("Template.xml"), &Document::new(given.root.detached(), &self.root.layout))
    }
}
