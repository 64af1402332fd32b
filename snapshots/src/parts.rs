//! The parts of objects that are decoded when someone asks: forms, predefined items, schemas, rights and help.
//!
//! Each takes a layer and the path to an object in it, and gives the same model for rows and for dumps.

use std::sync::Arc;

use onegate_formats::RowRef;
use onegate_infobase::agent::{NAME_A_DUMP, NO_MODULES};
use onegate_metadata::{
    Body, Choice, CompositionSchema, Form, Format, HelpPage, Object, PredefinedItem, Property, Rights, xml,
};

use crate::{Error, Layer, Result, Structure};

impl Layer {
    /// The row or file that holds a body of the last object of `path`, if it was ever filled.
    pub fn body(&self, path: &[&Object], body: Body) -> Option<&RowRef> {
        self.rows.get(&self.configuration.body_row(path, body)?)
    }

    /// Decodes a form's content, for those who fetch many at once with [`Structure::decode_rows`].
    pub fn decode_form(&self, form: &Object, content: &[u8]) -> onegate_metadata::Result<Form> {
        if form.is(Property::FormType, Choice::Ordinary) {
            return Ok(Form { ordinary: true, ..Form::default() });
        }
        self.body_format().form(&self.configuration, form, content)
    }

    pub fn decode_predefined(&self, content: &[u8]) -> onegate_metadata::Result<Vec<PredefinedItem>> {
        self.configuration.format().predefined(content)
    }

    /// The rows or files that may hold an object's help. Pass each one's content to [`Layer::decode_help`].
    pub fn help_rows(&self, path: &[&Object]) -> Vec<&RowRef> {
        self.configuration.help_rows(path).iter().filter_map(|row| self.rows.get(row)).collect()
    }

    /// The pages in one of those; none if it holds something else.
    pub fn decode_help(&self, row: &RowRef, content: &[u8]) -> Vec<HelpPage> {
        self.body_format().help(&row.name, content)
    }

    /// The agent's bodies come from a dump.
    fn body_format(&self) -> Format {
        if self.configuration.format() == Format::Agent { Format::Xml } else { self.configuration.format() }
    }
}

impl Structure {
    /// `None` when the object is not a form, or its source does not have the form's layout.
    pub async fn form(&self, layer: &Layer, path: &[&Object]) -> Result<Option<Form>> {
        let Some(form) = path.last() else { return Ok(None) };
        if form.is(Property::FormType, Choice::Ordinary) {
            return Ok(Some(Form { ordinary: true, ..Form::default() }));
        }
        self.decoded(layer, path, Body::Form, |content| layer.decode_form(form, content)).await
    }

    pub async fn predefined(&self, layer: &Layer, path: &[&Object]) -> Result<Vec<PredefinedItem>> {
        let items = self.decoded(layer, path, Body::Predefined, |content| layer.decode_predefined(content)).await?;
        Ok(items.unwrap_or_default())
    }

    /// `None` when the object is not a template with a composition schema in it.
    pub async fn composition_schema(&self, layer: &Layer, path: &[&Object]) -> Result<Option<CompositionSchema>> {
        if !path.last().is_some_and(|template| template.is(Property::TemplateType, Choice::DataCompositionSchema)) {
            return Ok(None);
        }
        self.decoded(layer, path, Body::Template, xml::decode_composition_schema).await
    }

    pub async fn rights(&self, layer: &Layer, path: &[&Object]) -> Result<Option<Rights>> {
        let decode = |content: &[u8]| layer.body_format().rights(&layer.configuration, content);
        self.decoded(layer, path, Body::Rights, decode).await
    }

    /// An object's help, one page for each language.
    pub async fn help(&self, layer: &Layer, path: &[&Object]) -> Result<Vec<HelpPage>> {
        let mut pages = Vec::new();
        for row in layer.help_rows(path) {
            pages.extend(layer.decode_help(row, &self.contents.get(row).await?));
        }
        Ok(pages)
    }

    async fn decoded<T>(
        &self,
        layer: &Layer,
        path: &[&Object],
        body: Body,
        decode: impl FnOnce(&[u8]) -> onegate_metadata::Result<T>,
    ) -> Result<Option<T>> {
        let is_lacking = || layer.configuration.body_row(path, body).is_some_and(|row| !layer.supplies(&row));
        if matches!(body, Body::Template | Body::Rights) && is_lacking() {
            return Err(onegate_infobase::Error::Unsupported(format!("{NO_MODULES}. {NAME_A_DUMP}")).into());
        }
        let Some(row) = layer.body(path, body) else { return Ok(None) };
        let content: Arc<[u8]> = self.contents.get(row).await?;
        decode(&content).map(Some).map_err(|cause| Error::corrupt(&row.name, cause))
    }
}
