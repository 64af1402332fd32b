//! An external data processor: its attributes, modules and commands.

mod form;

use onegate_base::{ExactName, Problem, Result};
use onegate_bsl::{Directive, RoutineHead, RoutineKind, outline};
use onegate_metadata::{Kind, Type};

use crate::external::{given_module, with_routine};
use crate::registration::{self, Listed};
use crate::xml::{element, leaf};
use crate::{Command, Draft, Parameter, Purpose, error, types};

const FORM: &str = "Форма";
/// How many parameters the library passes to `Печать`.
const PRINT_PARAMETERS: usize = 4;

struct Attribute<'a> {
    given: &'a Parameter,
    types: Vec<Type>,
}

pub(super) fn make(draft: &mut Draft) -> Result<()> {
    let (spec, kind) = (draft.spec, Kind::ExternalDataProcessor);
    let (mut module, mut form_module) =
        (given_module(spec.module.as_deref())?, given_module(spec.form_module.as_deref())?);
    let purpose = spec.registration.as_ref().map_or(Purpose::General, |registration| registration.purpose);
    let attributes = spec.parameters.iter().map(|given| attribute(draft, given)).collect::<Result<Vec<_>>>()?;
    let (mut buttons, mut listed) = (Vec::new(), Vec::new());
    for command in &spec.commands {
        if is_handled_by_form(command, &form_module, &module, purpose)? {
            buttons.push((command, command.name.clone()));
            continue;
        }
        if purpose == Purpose::General {
            // Under its own name, a command such as `Закрыть` would clash with a method of the form.
            let handler = format!("Команда{}", command.name);
            form_module = with_call_of_object(&form_module, &handler, &command.name)?;
            buttons.push((command, handler));
        }
        // From the library's menu a command would run with its attributes empty.
        if purpose != Purpose::General || attributes.is_empty() {
            listed.push(Listed { name: &command.name, title: command.title(), opens_form: false });
        }
    }
    let has_form = !attributes.is_empty() || !form_module.trim().is_empty();
    if !has_form && (module.trim().is_empty() || (spec.registration.is_some() && listed.is_empty())) {
        return Err(Problem::invalid(
            "the processor would do nothing",
            "Give `commands`, and a `module` that has them.",
        ));
    }
    if let Some(registration) = &spec.registration {
        listed.splice(..0, has_form.then_some(Listed { name: &spec.name, title: spec.title(), opens_form: true }));
        if has_form && listed[1..].iter().any(|command| ExactName::same(command.name, &spec.name)) {
            return Err(Problem::invalid("a command has the name of the processor, as its form does", "Rename one."));
        }
        module = registration::add_to(&module, draft, registration, &listed)?;
    }
    let default_form = if has_form { format!("{kind}.{}.Form.{FORM}", spec.name) } else { String::new() };
    let described = |Attribute { given, types }: &Attribute| {
        let properties = draft.properties(&given.name, given.title()).with([types::description(types)]);
        draft.object(Kind::Attribute, &given.name).with([properties])
    };
    let children: Vec<_> = attributes.iter().map(described).chain(has_form.then(|| leaf("Form", FORM))).collect();
    draft.add_external(kind, [leaf("DefaultForm", default_form), element("AuxiliaryForm")], children, module);
    if has_form {
        form::add(draft, &attributes, &buttons, form_module);
    }
    Ok(())
}

fn attribute<'a>(draft: &mut Draft, given: &'a Parameter) -> Result<Attribute<'a>> {
    if given.list || given.value.is_some() {
        let problem = format!("`{}`: only a report's parameter has a `value` or is a `list`", given.name);
        return Err(Problem::invalid(problem, "Leave those out, and set the value in the module."));
    }
    Ok(Attribute { given, types: draft.types_of(given)? })
}

fn procedure(module: &str, name: &str) -> Option<RoutineHead> {
    outline(module)
        .into_iter()
        .find(|head| head.kind == RoutineKind::Procedure && ExactName::same(head.name.of(module), name))
}

fn takes(head: &RoutineHead, arguments: usize) -> bool {
    head.parameters.get(arguments..).is_some_and(|rest| rest.iter().all(|parameter| parameter.default.is_some()))
}

/// Whether the form handles a command. If not, the object's module must.
fn is_handled_by_form(command: &Command, form_module: &str, module: &str, purpose: Purpose) -> Result<bool> {
    let wrong = |shape: String| {
        Err(Problem::invalid(format!("the procedure of the command `{}` does not fit", command.name), shape))
    };
    if let Some(head) = procedure(form_module, &command.name) {
        let fits = head.directive(form_module) == Some(Directive::AtClient) && takes(&head, 1);
        return if fits {
            Ok(true)
        } else {
            wrong(format!("Write &НаКлиенте Процедура {}(Команда).", command.name))
        };
    }
    let (name, count) = match purpose {
        Purpose::Print => ("Печать", PRINT_PARAMETERS),
        _ => (command.name.as_str(), purpose.arguments().len()),
    };
    match procedure(module, name) {
        Some(head) if head.export && takes(&head, count) => Ok(false),
        Some(_) => wrong(format!("Export `{name}`, and give it this many parameters: {count}.")),
        None => {
            let names = |text| outline(text).into_iter().map(move |head| head.name.of(text));
            Err(error::unknown("no module has the procedure", name, names(module).chain(names(form_module))))
        }
    }
}

/// Adds the handlers by which a button runs a procedure of the object.
fn with_call_of_object(form_module: &str, handler: &str, name: &str) -> Result<String> {
    let client = format!("&НаКлиенте\nПроцедура {handler}(Команда)\n\n\t{name}НаСервере();\n\nКонецПроцедуры");
    let server = format!(
        "&НаСервере\nПроцедура {name}НаСервере()\n\n\tОбработкаОбъект = РеквизитФормыВЗначение(\"Объект\");\n\
         \tОбработкаОбъект.{name}();\n\tЗначениеВРеквизитФормы(ОбработкаОбъект, \"Объект\");\n\nКонецПроцедуры"
    );
    with_routine(&with_routine(form_module, handler, &client)?, &format!("{name}НаСервере"), &server)
}
