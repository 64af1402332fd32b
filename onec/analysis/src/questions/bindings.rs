//! The routines of a module that metadata names.

use onegate_metadata::{Address, CallType, Configuration, Form, Handler, Kind, Object, Property};

use crate::workspace::ObjectName;
use crate::{Via, Workspace};

/// A place in metadata that names a routine.
pub(crate) struct Binding {
    pub at: Address,
    pub routine: String,
    pub via: Via,
    /// What the routine is to that place: `OnChange handler`.
    pub purpose: String,
    /// How a handler in an extension's form joins the original one.
    pub call: Option<CallType>,
}

/// The bindings of the module at `at`, in every set.
pub(crate) fn bindings(workspace: &Workspace<'_>, at: &Address) -> Vec<Binding> {
    let Some(entity) = ObjectName::owning(at) else { return vec![] };
    match at.kind() {
        Kind::Form | Kind::CommonForm => {
            let of_form = |at: &Address| Some(form_bindings(at, &*workspace.form(at)?));
            workspace.in_each_set(at).iter().filter_map(of_form).flatten().collect()
        }
        Kind::CommonModule => workspace.schema().sets().flat_map(|set| common_bindings(set, entity)).collect(),
        Kind::HTTPService | Kind::WebService => {
            workspace.versions(entity).flat_map(|(set, service)| service_bindings(set, service)).collect()
        }
        _ => vec![],
    }
}

fn form_bindings(at: &Address, form: &Form) -> Vec<Binding> {
    let bind = |at: Address, handler: &Handler| Binding {
        at,
        routine: handler.routine.clone(),
        via: Via::FormHandler,
        purpose: format!("{} handler", handler.event),
        call: handler.call,
    };
    let own = form.handlers.iter().map(|handler| bind(at.clone(), handler));
    let items = form.all_items().map(|item| (Kind::Item, &item.name, &item.handlers));
    let commands = form.commands.iter().map(|command| (Kind::Command, &command.name, &command.handlers));
    let parts = items
        .chain(commands)
        .flat_map(|(kind, name, handlers)| handlers.iter().map(move |handler| bind(at.child(kind, name), handler)));
    own.chain(parts).filter(|binding| !binding.routine.is_empty()).collect()
}

fn common_bindings<'a>(set: &'a Configuration, module: ObjectName<'a>) -> impl Iterator<Item = Binding> {
    set.objects_of(Kind::EventSubscription).chain(set.objects_of(Kind::ScheduledJob)).filter_map(move |object| {
        let (property, via) = match object.kind {
            Kind::EventSubscription => (Property::Handler, Via::Subscription),
            Kind::ScheduledJob => (Property::MethodName, Via::ScheduledJob),
            _ => return None,
        };
        set.linked(object, Property::HandlerModule).find(|linked| ObjectName::of(linked) == module)?;
        let purpose = if via == Via::Subscription {
            format!("{} handler", object.text(Property::Event))
        } else {
            "method".into()
        };
        Some(Binding { at: set.address(&[object]), routine: object.text(property).into(), via, purpose, call: None })
    })
}

fn service_bindings(set: &Configuration, service: &Object) -> Vec<Binding> {
    let operations = service
        .children_of(Kind::Operation)
        .map(|operation| (vec![service, operation], operation.text(Property::ProcedureName)));
    let methods = service.children_of(Kind::URLTemplate).flat_map(|template| {
        template
            .children_of(Kind::Method)
            .map(move |method| (vec![service, template, method], method.text(Property::Handler)))
    });
    let named = operations.chain(methods).filter(|(_, routine)| !routine.is_empty());
    named
        .map(|(path, routine)| Binding {
            at: set.address(&path),
            routine: routine.into(),
            via: Via::Service,
            purpose: "handler".into(),
            call: None,
        })
        .collect()
}
