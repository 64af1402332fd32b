//! A processor's managed form: a field for each attribute, and a button for each command.

use onegate_metadata::{Kind, Type};

use super::{Attribute, FORM, procedure};
use crate::xml::{Element, command_bar, element, leaf};
use crate::{Command, Draft};

/// A form calls a handler only if its layout names it, so procedures with these names are bound.
const EVENTS: [(&str, &str); 6] = [
    ("OnOpen", "ПриОткрытии"),
    ("BeforeClose", "ПередЗакрытием"),
    ("OnClose", "ПриЗакрытии"),
    ("NotificationProcessing", "ОбработкаОповещения"),
    ("OnCreateAtServer", "ПриСозданииНаСервере"),
    ("FillCheckProcessingAtServer", "ОбработкаПроверкиЗаполненияНаСервере"),
];

/// Numbers the items of a form.
struct Items(usize);

impl Items {
    fn next(&mut self, kind: &'static str, name: &str) -> Element {
        self.0 += 1;
        element(kind).attribute("name", name).attribute("id", self.0)
    }

    fn tooltip(&mut self, name: &str) -> Element {
        self.next("ExtendedTooltip", &format!("{name}РасширеннаяПодсказка"))
    }

    fn button(&mut self, command: &Command) -> Element {
        let name = format!("{FORM}{}", command.name);
        let parts = [leaf("Type", "CommandBarButton"), leaf("CommandName", format!("Form.Command.{}", command.name))];
        self.next("Button", &name).with(parts).with([self.tooltip(&name)])
    }

    fn field(&mut self, Attribute { given, types }: &Attribute, module: &str) -> Element {
        let (name, is_flag) = (&given.name, types == &[Type::Boolean]);
        let field = self.next(if is_flag { "CheckBoxField" } else { "InputField" }, name);
        let menu = self.next("ContextMenu", &format!("{name}КонтекстноеМеню"));
        let on_change = event(module, "OnChange", [&format!("{name}ПриИзменении"), &format!("{name}OnChange")]);
        field
            .with([leaf("DataPath", format!("Объект.{name}"))])
            .with(is_flag.then(|| leaf("CheckBoxType", "Auto")))
            .with([menu, self.tooltip(name)])
            .with(element("Events").with(on_change).if_filled())
    }
}

fn event(module: &str, name: &str, handlers: [&str; 2]) -> Option<Element> {
    let handler = handlers.into_iter().find_map(|handler| procedure(module, handler))?;
    Some(leaf("Event", handler.name.of(module)).attribute("name", name))
}

/// Each command comes with the name of its handler.
pub(super) fn add(draft: &mut Draft, attributes: &[Attribute], commands: &[(&Command, String)], module: String) {
    let (folder, mut items) = (format!("{}/Forms/{FORM}", draft.spec.name), Items(0));
    let purpose = leaf("v8:Value", "PlatformApplication").typed("app:ApplicationUsePurpose");
    let properties =
        [leaf("FormType", "Managed"), leaf("IncludeHelpInContents", false), element("UsePurposes").with([purpose])];
    let descriptor = draft.object(Kind::Form, FORM).with([draft.properties(FORM, draft.spec.title()).with(properties)]);
    draft.add_descriptor(format!("{folder}.xml"), descriptor);

    let buttons = element("ChildItems").with(commands.iter().map(|(command, _)| items.button(command)));
    let events = EVENTS.iter().filter_map(|(name, russian)| event(&module, name, [russian, name]));
    let object_type = leaf("v8:Type", format!("cfg:ExternalDataProcessorObject.{}", draft.spec.name));
    let object = Items(0).next("Attribute", "Объект");
    let mut numbers = Items(0);
    let command = |(command, handler): &(&Command, String)| {
        let parts = [draft.localized("Title", command.title()), leaf("Action", handler)];
        numbers.next("Command", &command.name).with(parts)
    };
    let parts = [
        Some(command_bar().with(buttons.if_filled())),
        element("Events").with(events).if_filled(),
        element("ChildItems").with(attributes.iter().map(|attribute| items.field(attribute, &module))).if_filled(),
        Some(
            element("Attributes")
                .with([object.with([element("Type").with([object_type]), leaf("MainAttribute", true)])]),
        ),
        element("Commands").with(commands.iter().map(command)).if_filled(),
    ];
    draft.add_form(&folder, parts.into_iter().flatten());
    if !module.trim().is_empty() {
        draft.add(format!("{folder}/Ext/Form/Module.bsl"), module);
    }
}
