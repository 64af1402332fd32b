//! The names that a module sees without declaring them.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use onegate_base::ExactName;
use onegate_metadata::{Address, Configuration, Form, FormAttribute, Kind, ModuleRole};

use super::members::{MemberOwner, Members};
use super::{Data, FormPart, Shape, Value};
use crate::interface::Interface;
use crate::key::{Key, table};
use crate::workspace::{ObjectName, module_role};
use crate::{Workspace, platform};

/// A module's place in a base.
pub(crate) struct ModuleContext<'a> {
    pub workspace: &'a Workspace<'a>,
    /// `None` for a text that belongs to no module.
    pub address: Option<&'a Address>,
    /// The module's form in each set that has it. Empty unless all of them are managed and readable.
    pub forms: Vec<(&'a Configuration, Arc<Form>)>,
    /// What the module declares in all sets.
    pub own: Arc<Interface>,
}

impl<'a> ModuleContext<'a> {
    pub fn new(workspace: &'a Workspace<'a>, address: Option<&'a Address>) -> Self {
        let form_in = |at: &Address| {
            let set = workspace.schema().set(&at.set)?;
            Some((set, workspace.form(at)?))
        };
        let forms = address
            .filter(|at| at.kind().is_form())
            .and_then(|at| workspace.in_each_set(at).iter().map(form_in).collect());
        let own = address.map(|at| workspace.interface(at)).unwrap_or_default();
        Self { workspace, address, forms: forms.unwrap_or_default(), own }
    }

    pub fn role(&self) -> Option<ModuleRole> {
        module_role(self.address?)
    }

    pub fn form_attributes(&self) -> impl Iterator<Item = (&'a Configuration, &FormAttribute)> {
        self.forms.iter().flat_map(|(set, form)| form.attributes.iter().map(|attribute| (*set, attribute)))
    }
}

pub(crate) struct Scope<'a> {
    pub text: &'a str,
    /// `None` while indexing, whose results must depend on the text alone.
    pub place: Option<&'a ModuleContext<'a>>,
    /// What `ЭтотОбъект` is.
    pub context: Value<'a>,
    own_members: Option<Rc<Members<'a>>>,
    pub(super) members: RefCell<HashMap<MemberOwner<'a>, Option<Rc<Members<'a>>>>>,
}

#[derive(Clone, Copy)]
enum Global {
    Managers(Kind),
    Metadata,
    This,
    Movements,
}

static GLOBALS: LazyLock<HashMap<Key, Global>> = LazyLock::new(|| {
    let kinds = Kind::ALL.iter().copied().filter(|kind| platform::has_global_collection(*kind));
    let managers = kinds
        .flat_map(|kind| [kind.russian_plural(), kind.english_plural()].map(|name| (name, Global::Managers(kind))));
    let others = [
        ("Метаданные Metadata", Global::Metadata),
        ("ЭтотОбъект ThisObject ЭтаФорма ThisForm", Global::This),
        ("Движения RegisterRecords", Global::Movements),
    ];
    table(&managers.chain(others).collect::<Vec<_>>())
});

/// The position of `ТекущийОбъект` among the parameters of a form's server events.
const OBJECT_EVENTS: [(&str, usize); 4] =
    [("OnReadAtServer", 0), ("BeforeWriteAtServer", 1), ("OnWriteAtServer", 1), ("AfterWriteAtServer", 0)];

impl<'a> Scope<'a> {
    pub fn new(text: &'a str, place: Option<&'a ModuleContext<'a>>) -> Self {
        let context = place.and_then(context_of).unwrap_or(Value::This);
        let mut scope = Self { text, place, context, own_members: None, members: RefCell::default() };
        scope.own_members = scope.members(&scope.context);
        scope
    }

    pub fn workspace(&self) -> Option<&'a Workspace<'a>> {
        self.place.map(|place| place.workspace)
    }

    pub fn own_members(&self) -> Option<&Members<'a>> {
        self.own_members.as_deref()
    }

    /// Whether assigning to this name changes something outside the routine instead of making a variable.
    pub(super) fn declares(&self, name: Key, has_context: bool) -> bool {
        self.place.is_some_and(|place| place.own.variables.contains_key(&name))
            || (has_context && self.own_members().is_some_and(|members| members.declares(name)))
    }

    pub(super) fn own_member(&self, name: Key, has_context: bool) -> Option<Value<'a>> {
        if has_context { self.own_members()?.value(name, self) } else { None }
    }

    /// Without a place, any name that is not the platform's is taken for a common module.
    pub(super) fn global(&self, name: &'a str, key: Key) -> Option<Value<'a>> {
        if self.place.is_some_and(|place| place.own.variables.contains_key(&key)) {
            return Some(Value::Unknown);
        }
        match (GLOBALS.get(&key), self.workspace()) {
            (Some(Global::Managers(kind)), _) => Some(Value::Managers(*kind)),
            (Some(Global::Metadata), _) => Some(Value::Metadata),
            (Some(Global::This), _) => Some(self.context.clone()),
            (Some(Global::Movements), _) => Some(Value::Movements(None)),
            (None, None) => Some(Value::Module(name)),
            (None, Some(workspace)) => match workspace.object(ObjectName { kind: Kind::CommonModule, name }) {
                Some(module) => Some(Value::Module(&module.name)),
                None => workspace.global().variables.contains_key(&key).then_some(Value::Unknown),
            },
        }
    }

    pub(super) fn parameter(&self, routine: &str, position: usize) -> Value<'a> {
        let handlers = self.place.into_iter().flat_map(|place| &place.forms).flat_map(|(_, form)| &form.handlers);
        let mut events = handlers.filter(|handler| ExactName::same(&handler.routine, routine));
        if events.any(|handler| OBJECT_EVENTS.contains(&(&handler.event, position))) {
            return self.form_object(|attribute| attribute.main);
        }
        Value::Unknown
    }

    /// The object that an attribute of the form is a copy of.
    pub(super) fn form_object(&self, wanted: impl Fn(&FormAttribute) -> bool) -> Value<'a> {
        let attribute = self.place.and_then(|place| place.form_attributes().find(|(_, attribute)| wanted(attribute)));
        match attribute.map(|(set, attribute)| self.form_attribute(set, attribute)) {
            Some(Value::Data(data)) => Value::Data(Data { in_form: false, ..data }),
            _ => Value::Unknown,
        }
    }
}

fn context_of<'a>(place: &ModuleContext<'a>) -> Option<Value<'a>> {
    let at = place.address?;
    let entity = if at.steps.len() <= 2 { ObjectName::owning(at) } else { None };
    match place.role()? {
        ModuleRole::Form if !place.forms.is_empty() => Some(Value::Form(FormPart::Whole)),
        ModuleRole::Object => Some(Value::data(entity?, Shape::Object)),
        ModuleRole::Manager => Some(Value::data(entity?, Shape::Manager)),
        ModuleRole::RecordSet => Some(Value::data(entity?, Shape::RecordSet)),
        _ => None,
    }
}
