//! An external report whose composition schema is made from a query.

mod layout;
mod parameters;
mod query;
mod registers;
mod schema;

use onegate_base::{Problem, Result};
use onegate_metadata::Kind;

use crate::Draft;
use crate::external::given_module;
use crate::registration::{self, Listed};
use crate::xml::{element, leaf};

const SCHEMA: &str = "ОсновнаяСхемаКомпоновкиДанных";

pub(super) fn make(draft: &mut Draft) -> Result<()> {
    let (spec, kind) = (draft.spec, Kind::ExternalReport);
    let text =
        spec.query.as_deref().ok_or_else(|| Problem::invalid("a report needs a `query`", "Try it with data.query."))?;
    let query = query::check(draft, text)?;
    let layout = layout::Layout::of(spec, &query.fields)?;
    let parameters = parameters::declare(draft, &query.parameters)?;
    query.registers.require_sound_totals(&layout)?;
    // Braces can give a table a period of its own, and the parser skips them.
    if !query.text.contains('{') {
        let declared = spec.parameters.iter().map(|given| &given.name);
        query.registers.require_own_periods(&Vec::from_iter(declared.chain(&query.parameters).map(String::as_str)))?;
    }
    let mut module = given_module(spec.module.as_deref())?;
    if let Some(registration) = &spec.registration {
        let open = Listed { name: &spec.name, title: spec.title(), opens_form: true };
        module = registration::add_to(&module, draft, registration, &[open])?;
    }
    let properties = ["DefaultForm", "AuxiliaryForm"].map(element).into_iter();
    let properties =
        properties.chain([leaf("MainDataCompositionSchema", format!("{kind}.{}.Template.{SCHEMA}", spec.name))]);
    let unset =
        ["DefaultSettingsForm", "AuxiliarySettingsForm", "DefaultVariantForm", "VariantsStorage", "SettingsStorage"];
    draft.add_external(kind, properties.chain(unset.map(element)), [leaf("Template", SCHEMA)], module);

    let folder = format!("{}/Templates/{SCHEMA}", spec.name);
    let properties = draft.properties(SCHEMA, "Основная схема компоновки данных");
    let template =
        draft.object(Kind::Template, SCHEMA).with([properties.with([leaf("TemplateType", "DataCompositionSchema")])]);
    draft.add_descriptor(format!("{folder}.xml"), template);
    draft.add(format!("{folder}/Ext/Template.xml"), schema::write(draft, &query, &layout, &parameters));
    Ok(())
}
