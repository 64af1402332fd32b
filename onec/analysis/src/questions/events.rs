//! What runs on an event of an object: its own handler, then the subscriptions.

use onegate_metadata::{Address, Configuration, DeclaredTypes, Facet, Kind, ModuleRole, Object, Property, Type};

use super::{Role, Run, routine_runs};
use crate::Workspace;
use crate::key::is_any;
use crate::workspace::{ObjectName, module_role};

/// An event of an object, or an action that raises several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event {
    pub english: &'static str,
    pub russian: &'static str,
    /// The events that an action raises, in order.
    raises: &'static [&'static str],
    of_manager: bool,
}

const fn of_object(english: &'static str, russian: &'static str) -> Event {
    Event { english, russian, raises: &[], of_manager: false }
}

const fn of_manager(english: &'static str, russian: &'static str) -> Event {
    Event { of_manager: true, ..of_object(english, russian) }
}

const fn action(english: &'static str, russian: &'static str, raises: &'static [&'static str]) -> Event {
    Event { raises, ..of_object(english, russian) }
}

/// Actions come first: `Posting` asks for all of posting, and only `ОбработкаПроведения` for its last event.
const EVENTS: &[Event] = &[
    action("Posting", "Проведение", &["FillCheckProcessing", "BeforeWrite", "OnSetNewNumber", "OnWrite", "Posting"]),
    action("UndoPosting", "ОтменаПроведения", &["BeforeWrite", "UndoPosting", "OnWrite"]),
    action("Write", "Запись", &["BeforeWrite", "OnSetNewCode", "OnSetNewNumber", "OnWrite"]),
    action("Delete", "Удаление", &["BeforeDelete"]),
    of_object("BeforeWrite", "ПередЗаписью"),
    of_object("OnWrite", "ПриЗаписи"),
    of_object("BeforeDelete", "ПередУдалением"),
    of_object("Posting", "ОбработкаПроведения"),
    of_object("UndoPosting", "ОбработкаУдаленияПроведения"),
    of_object("Filling", "ОбработкаЗаполнения"),
    of_object("FillCheckProcessing", "ОбработкаПроверкиЗаполнения"),
    of_object("OnCopy", "ПриКопировании"),
    of_object("OnSetNewCode", "ПриУстановкеНовогоКода"),
    of_object("OnSetNewNumber", "ПриУстановкеНовогоНомера"),
    of_object("BeforeExecute", "ПередВыполнением"),
    of_object("OnExecute", "ПриВыполнении"),
    of_object("OnComposeResult", "ПриКомпоновкеРезультата"),
    of_object("OnSendDataToMaster", "ПриОтправкеДанныхГлавному"),
    of_object("OnSendDataToSlave", "ПриОтправкеДанныхПодчиненному"),
    of_object("OnSendNodeDataToSlave", "ПриОтправкеДанныхУзлаПодчиненному"),
    of_object("OnReceiveDataFromMaster", "ПриПолученииДанныхОтГлавного"),
    of_object("OnReceiveDataFromSlave", "ПриПолученииДанныхОтПодчиненного"),
    of_object("OnReceiveNodeDataFromMaster", "ПриПолученииДанныхУзлаОтГлавного"),
    of_manager("FormGetProcessing", "ОбработкаПолученияФормы"),
    of_manager("ChoiceDataGetProcessing", "ОбработкаПолученияДанныхВыбора"),
    of_manager("PresentationGetProcessing", "ОбработкаПолученияПредставления"),
    of_manager("PresentationFieldsGetProcessing", "ОбработкаПолученияПолейПредставления"),
];

impl Event {
    pub fn all() -> &'static [Self] {
        EVENTS
    }

    pub fn parse(name: &str) -> Option<Self> {
        EVENTS.iter().copied().find(|event| is_any(name, &[event.english, event.russian]))
    }

    /// The event for which the platform calls a routine of this name in this module.
    pub fn handled_by(module: &Address, routine: &str) -> Option<Self> {
        let (entity, role) = (ObjectName::owning(module)?, module_role(module)?);
        Self::single(routine).filter(|event| event.role(entity.kind) == Some(role))
    }

    fn single(name: &str) -> Option<Self> {
        EVENTS.iter().copied().find(|event| event.raises.is_empty() && is_any(name, &[event.english, event.russian]))
    }

    /// Whether objects of this kind can have the event.
    pub fn applies_to(self, kind: Kind) -> bool {
        self.role(kind).is_some() && (kind == Kind::Document || !self.english.ends_with("Posting"))
    }

    fn role(self, kind: Kind) -> Option<ModuleRole> {
        kind.module_roles().find(|role| {
            let of_object = matches!(role, ModuleRole::Object | ModuleRole::RecordSet | ModuleRole::ValueManager);
            if self.of_manager { *role == ModuleRole::Manager } else { of_object }
        })
    }
}

/// All that runs on an event of the object that `at` lies in. Posting ends with the writing of each register.
pub fn event_runs(workspace: &Workspace<'_>, at: &Address, event: Event) -> Vec<Run> {
    let Some(entity) = ObjectName::owning(at) else { return vec![] };
    if event.raises.is_empty() {
        return single_event(workspace, entity, event);
    }
    let raise = |entity, names: &[&str]| -> Vec<Run> {
        names
            .iter()
            .filter_map(|name| Event::single(name))
            .flat_map(|event| single_event(workspace, entity, event))
            .collect()
    };
    let mut runs = raise(entity, event.raises);
    if event.english.ends_with("Posting") {
        let mut registers: Vec<ObjectName<'_>> = vec![];
        for (set, document) in workspace.versions(entity) {
            let new: Vec<_> = set
                .linked(document, Property::RegisterRecords)
                .map(ObjectName::of)
                .filter(|each| !registers.contains(each))
                .collect();
            registers.extend(new);
        }
        for register in registers {
            let source = Some(register.address().path());
            runs.extend(
                raise(register, &["BeforeWrite", "OnWrite"])
                    .into_iter()
                    .map(|run| Run { source: source.clone(), ..run }),
            );
        }
    }
    runs
}

fn single_event(workspace: &Workspace<'_>, entity: ObjectName<'_>, event: Event) -> Vec<Run> {
    let Some(role) = event.role(entity.kind) else { return vec![] };
    let names = [event.russian, event.english];
    let mut runs = routine_runs(workspace, &entity.address().module(role), &names);
    let subscriptions = workspace.objects_of(Kind::EventSubscription).filter(|(_, each)| !each.is_adopted());
    for (set, subscription) in subscriptions.filter(|(_, each)| is_any(each.text(Property::Event), &names)) {
        let mut sources = workspace
            .versions(ObjectName::of(subscription))
            .filter_map(|(set, each)| Some((set, each.source_types()?)));
        if sources.any(|(set, types)| covers(workspace, set, types, entity, role)) {
            let subscription_name = Some(subscription.name.clone());
            runs.extend(
                handler_runs(workspace, set, subscription)
                    .into_iter()
                    .map(|run| Run { subscription: subscription_name.clone(), ..run }),
            );
        }
    }
    runs.into_iter().map(|run| Run { event: Some(event.english), ..run }).collect()
}

fn handler_runs(workspace: &Workspace<'_>, set: &Configuration, subscription: &Object) -> Vec<Run> {
    let routine = subscription.text(Property::Handler);
    let module = set.linked(subscription, Property::HandlerModule).next().map(|module| set.address(&[module]));
    let runs = module.map(|module| routine_runs(workspace, &module, &[routine])).unwrap_or_default();
    if !runs.is_empty() {
        return runs;
    }
    let note = Some(format!("its handler `{routine}` does not exist"));
    vec![Run { note, ..Run::new(set.address(&[subscription]), None, Role::Original) }]
}

/// Whether a subscription's source includes the object. Any extension may add to a defined type.
fn covers(
    workspace: &Workspace<'_>,
    set: &Configuration,
    source: &DeclaredTypes,
    entity: ObjectName<'_>,
    role: ModuleRole,
) -> bool {
    let wanted = match role {
        ModuleRole::Manager => Facet::Manager,
        ModuleRole::RecordSet => Facet::RecordSet,
        ModuleRole::ValueManager => Facet::ValueManager,
        _ => Facet::Object,
    };
    let is_ours = |each: &Type| {
        matches!(each, Type::Generated { kind, facet, name }
            if *facet == wanted && entity == ObjectName { kind: *kind, name: name.as_deref().unwrap_or(entity.name) })
    };
    set.types(source).iter().any(|each| match each {
        Type::DefinedType(name) => {
            let mut versions = workspace.versions(ObjectName { kind: Kind::DefinedType, name });
            versions.any(|(set, defined)| set.expanded_types(&defined.types).iter().any(is_ours))
        }
        _ => is_ours(each),
    })
}
