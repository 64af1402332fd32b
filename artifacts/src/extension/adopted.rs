//! The descriptors of an extension: its root, and the objects that it adopts for their modules.

use std::collections::{BTreeMap, BTreeSet};

use onegate_base::{Problem, Result};
use onegate_metadata::xml::ROOT_FILE;
use onegate_metadata::{Choice, Kind, ModuleRole, ModuleSlot, Object, Property};

use crate::xml::{Element, command_bar, element, leaf};
use crate::{Draft, default_language};

const ROOT_CLASSES: [&str; 7] = [
    "9cd510cd-abfc-11d4-9434-004095e12fc7",
    "9fcd25a0-4822-11d4-9414-008048da11f9",
    "e3687481-0a87-462c-a166-9f34594f9bba",
    "9de14907-ec23-4a07-96f0-85521cb6b53b",
    "51f2d5d8-ea4d-4064-8892-82951750031e",
    "e68182ea-4237-4383-967f-90c1e3370bc7",
    "fb282519-d103-4dd3-bc12-cb271d631dfc",
];
/// An adopted common module repeats where it is compiled.
const MODULE_FLAGS: [Property; 6] = [
    Property::Global,
    Property::ClientManagedApplication,
    Property::Server,
    Property::ExternalConnection,
    Property::ClientOrdinaryApplication,
    Property::ServerCall,
];

/// The categories of the types that an object generates. `None` for a kind of which no real dump was seen.
fn categories(kind: Kind) -> Option<&'static str> {
    use Kind::*;
    Some(match kind {
        Catalog | Document | ExchangePlan | Task => "Object Ref Selection List Manager",
        BusinessProcess => "Object Ref Selection List Manager RoutePointRef",
        ChartOfCharacteristicTypes => "Object Ref Selection List Characteristic Manager",
        ChartOfAccounts => "Object Ref Selection List Manager ExtDimensionTypes ExtDimensionTypesRow",
        ChartOfCalculationTypes => {
            "Object Ref Selection List Manager DisplacingCalculationTypes DisplacingCalculationTypesRow \
             BaseCalculationTypes BaseCalculationTypesRow LeadingCalculationTypes LeadingCalculationTypesRow"
        }
        InformationRegister => "Record Manager Selection List RecordSet RecordKey RecordManager",
        AccumulationRegister => "Record Manager Selection List RecordSet RecordKey",
        AccountingRegister => "Record ExtDimensions RecordSet RecordKey Selection List Manager",
        CalculationRegister => "Record Manager Selection List RecordSet RecordKey Recalcs",
        Sequence => "Record Manager RecordSet",
        Report | DataProcessor => "Object Manager",
        Enum => "Ref Manager List",
        Constant => "Manager ValueManager ValueKey",
        DocumentJournal => "Selection List Manager",
        FilterCriterion => "Manager List",
        SettingsStorage => "Manager",
        CommonModule | CommonForm | CommonCommand | HTTPService | WebService | Form | Command | Language => "",
        _ => return None,
    })
}

fn type_name(object: &Object, category: &str) -> String {
    match category {
        "Recalcs" => format!("RecalculationsManager.{}", object.name),
        _ if category == "Characteristic" || category.contains("CalculationTypes") => {
            format!("{category}.{}", object.name)
        }
        _ => format!("{}{category}.{}", object.kind, object.name),
    }
}

/// An object, or the root, with its extended modules and the children that have some.
#[derive(Default)]
pub(super) struct Adopted<'a> {
    roles: BTreeSet<ModuleRole>,
    /// By the place of their kind in a dump, and by name.
    children: BTreeMap<(Option<usize>, &'a str), (&'a Object, Adopted<'a>)>,
}

impl<'a> Adopted<'a> {
    /// Adopts the objects on the way to a module.
    pub fn add(&mut self, path: &[&'a Object], slot: &ModuleSlot) -> Result<()> {
        let is_known =
            |object: &&Object| categories(object.kind).is_some() && !object.is(Property::FormType, Choice::Ordinary);
        if !path.iter().all(is_known) {
            let problem = format!("the gateway cannot adopt the owner of {}", slot.address);
            return Err(Problem::unsupported(
                problem,
                "Use changes.export for that module, and propose the rest alone.",
            ));
        }
        self.below(path).roles.insert(slot.role);
        Ok(())
    }

    fn below(&mut self, path: &[&'a Object]) -> &mut Self {
        let (mut node, mut owner) = (self, Kind::Configuration);
        for object in path {
            let key = (owner.child_kinds().iter().position(|kind| *kind == object.kind), object.name.as_str());
            node = &mut node.children.entry(key).or_insert_with(|| (object, Self::default())).1;
            owner = object.kind;
        }
        node
    }

    pub fn write(mut self, draft: &mut Draft<'a>, prefix: &str, [major, minor, release]: [u32; 3], script: Choice) {
        let (spec, language) = (draft.spec, default_language(draft.snapshot));
        self.below(language.as_slice());
        // The run mode is left out: one that differs from the base's fails only at the apply.
        let properties = [
            leaf("ObjectBelonging", "Adopted"),
            leaf("Name", &spec.name),
            draft.localized("Synonym", spec.title()),
            element("Comment"),
            leaf("ConfigurationExtensionPurpose", "Customization"),
            leaf("KeepMappingToExtendedConfigurationObjectsByIDs", true),
            leaf("NamePrefix", prefix),
            leaf("ConfigurationExtensionCompatibilityMode", format!("Version{major}_{minor}_{release}")),
            leaf("ScriptVariant", script.name()),
        ];
        let language = language.map(|language| leaf("DefaultLanguage", format!("Language.{}", language.name)));
        let root = draft.object(Kind::Configuration, "").with([
            element("InternalInfo")
                .with(ROOT_CLASSES.map(|class| draft.contained_object(class)))
                .with(self.states(draft)),
            element("Properties").with(properties).with(language),
            self.child_objects(draft, ""),
        ]);
        draft.add_descriptor(ROOT_FILE, root);
    }

    fn states(&self, draft: &Draft) -> Vec<Element> {
        let mut roles = if draft.format.marks_extended_modules() { Vec::from_iter(&self.roles) } else { Vec::new() };
        roles.sort_by_key(|role| **role == ModuleRole::Manager);
        let state = |role: &ModuleRole| [leaf("xr:Property", role.platform_names()[0]), leaf("xr:State", "Extended")];
        roles.into_iter().map(|role| element("xr:PropertyState").with(state(role))).collect()
    }

    /// A command is described inside its owner, and any other child in a file of its own below `folder`.
    fn child_objects(&self, draft: &mut Draft, folder: &str) -> Element {
        let child = |(object, node): &(&Object, Self)| {
            let path = format!("{folder}{}/{}", object.kind.english_plural(), object.name);
            let described = node.describe(draft, object, &path);
            if object.kind == Kind::Command {
                return described;
            }
            draft.add_descriptor(format!("{path}.xml"), described);
            leaf(object.kind.english(), &object.name)
        };
        element("ChildObjects").with(self.children.values().map(child))
    }

    fn describe(&self, draft: &mut Draft, object: &Object, path: &str) -> Element {
        let (kind, categories) = (object.kind, categories(object.kind).unwrap_or_default().split_whitespace());
        let internal = element("InternalInfo")
            .with((kind == Kind::ExchangePlan).then(|| leaf("xr:ThisNode", draft.id(&format!("node {path}")))))
            .with(categories.map(|category| draft.generated_type(&type_name(object, category), category)))
            .with(self.states(draft));
        let flags = if kind == Kind::CommonModule { &MODULE_FLAGS[..] } else { &[] };
        let properties = element("Properties")
            .with([leaf("ObjectBelonging", "Adopted"), leaf("Name", &object.name), element("Comment")])
            .with([leaf("ExtendedConfigurationObject", object.uuid)])
            .with(flags.iter().map(|flag| leaf(flag.name(), object.flag(*flag))))
            .with((kind == Kind::Language).then(|| leaf("LanguageCode", object.text(Property::LanguageCode))))
            .with(kind.is_form().then(|| leaf("FormType", "Managed")));
        if kind.is_form() {
            // The platform applies the difference between a form and its BaseForm, and here there is none.
            let parts = [command_bar(), element("Attributes")];
            let base = element("BaseForm").attribute("version", draft.format).with(parts.clone());
            draft.add_form(path, parts.into_iter().chain([base]));
        }
        let children = (!kind.child_kinds().is_empty()).then(|| self.child_objects(draft, &format!("{path}/")));
        draft.object(kind, path).with([internal, properties]).with(children)
    }
}
