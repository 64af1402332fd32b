use super::{Field, ModuleCode};

#[derive(Clone)]
pub struct Form {
    pub name: &'static str,
    /// A form of the ordinary (8.2-style) application. It has a module and no items.
    pub ordinary: bool,
    /// One named `Объект` or `Список` is the main attribute.
    pub attributes: Vec<Field>,
    pub items: Vec<Item>,
    /// Each command's handler has the command's name.
    pub commands: &'static [&'static str],
    pub events: &'static [Event],
    pub module: ModuleCode,
}

impl Form {
    pub fn new(name: &'static str, module: ModuleCode) -> Self {
        Self { name, ordinary: false, attributes: Vec::new(), items: Vec::new(), commands: &[], events: &[], module }
    }
}

/// A field or a table is named after its data path without `Объект` and the dots: `ТоварыЦена`.
#[derive(Clone)]
pub enum Item {
    Input(&'static str),
    /// An input field with a `…ПриИзменении` handler.
    Watched(&'static str),
    Group(&'static str, Vec<Item>),
    Table(&'static str, Vec<Item>),
    /// Runs the form's command of this name.
    Button(&'static str),
}

/// A form event, handled by the procedure of its usual name.
#[derive(Clone, Copy)]
pub enum Event {
    CreateAtServer,
    Open,
}
