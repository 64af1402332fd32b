//! Descriptions of types: their members in the order of their ids, and then the qualifiers.

use onegate_base::{Problem, Result, nearest_names};
use uuid::Uuid;

use super::{Dialect, Scope};
use crate::edit::check_fit;
use crate::rows::id_of_type;
use crate::xml::edit::new_files::uri;
use crate::xml::edit::{Editor, kinds};
use crate::xml::element::{Element, element, leaf};
use crate::{Address, Facet, Kind, Type};

const MAX_DIGITS: u8 = 38;
const CURRENT_CONFIG: &str = "8.1/data/enterprise/current-config";
const SETTINGS: &str = "8.1/data-composition-system/settings";

/// A type of the platform, its name in a dump, and its namespace where a file's root may not declare it. With no
/// prefix the Designer makes one from the depth.
const PLATFORM: &[(&str, &str, &str)] = &[
    ("ValueTable", "v8:ValueTable", ""),
    ("ValueTree", "v8:ValueTree", ""),
    ("ValueList", "v8:ValueListType", ""),
    ("TypeDescription", "v8:TypeDescription", ""),
    ("StandardPeriod", "v8:StandardPeriod", ""),
    ("StandardBeginningDate", "v8:StandardBeginningDate", ""),
    ("FixedArray", "v8:FixedArray", ""),
    ("FixedStructure", "v8:FixedStructure", ""),
    ("FixedMap", "v8:FixedMap", ""),
    ("FillChecking", "v8:FillChecking", ""),
    ("FormattedString", "v8ui:FormattedString", ""),
    ("Color", "v8ui:Color", ""),
    ("Font", "v8ui:Font", ""),
    ("Picture", "v8ui:Picture", ""),
    ("DynamicList", "cfg:DynamicList", ""),
    ("ConstantsSet", "cfg:ConstantsSet", ""),
    ("ReportBuilder", "cfg:ReportBuilder", ""),
    ("SettingsComposer", "dcsset:SettingsComposer", SETTINGS),
    ("Filter", "dcsset:Filter", SETTINGS),
    ("DataCompositionComparisonType", "dcsset:DataCompositionComparisonType", SETTINGS),
    ("SpreadsheetDocument", "mxl:SpreadsheetDocument", "8.2/data/spreadsheet"),
    ("FormattedDocument", "fd:FormattedDocument", "8.2/data/formatted-document"),
    ("Planner", "pl:Planner", "8.3/data/planner"),
    ("PDFDocument", "pdfdoc:PDFDocument", "8.3/data/pdf"),
    ("TextDocument", "TextDocument", "8.1/data/txtedt"),
    ("Chart", "Chart", "8.2/data/chart"),
    ("GanttChart", "GanttChart", "8.2/data/chart"),
    ("GraphicalSchema", "FlowchartContextType", "8.2/data/graphscheme"),
];

/// The members of a description, without their qualifiers.
pub(in crate::xml::edit) fn declared(description: Option<&Element>) -> Vec<Type> {
    let members = description.iter().flat_map(|description| description.descendants().skip(1));
    let member = |each: &Element| match each.text.rsplit(':').next().unwrap_or("") {
        "boolean" => Type::Boolean,
        "string" => Type::string(0),
        "decimal" => Type::number(0, 0),
        "dateTime" => Type::parse("DateTime"),
        "ValueListType" => Type::parse("ValueList"),
        name => Type::parse(name),
    };
    members.filter(|each| (each.is("Type") || each.is("TypeSet")) && !each.text.is_empty()).map(member).collect()
}

/// Whether two members differ at most in their qualifiers.
pub(in crate::xml::edit) fn same_kinds(left: &Type, right: &Type) -> bool {
    match left {
        Type::String { .. } | Type::Number { .. } | Type::Date(_) => {
            std::mem::discriminant(left) == std::mem::discriminant(right)
        }
        _ => left == right,
    }
}

fn refuse(member: &Type, cause: &str, hint: &str) -> Problem {
    Problem::invalid(format!("the type {member:#} {cause}"), hint)
}

struct Member {
    is_set: bool,
    id: Uuid,
    name: String,
    namespace: &'static str,
}

impl Editor<'_> {
    pub(in crate::xml::edit) fn describe_types(
        &self,
        tag: &'static str,
        types: &[Type],
        scope: Scope,
    ) -> Result<Element> {
        let mut members: Vec<Member> = Vec::new();
        for each in types {
            let member = self.member(each)?;
            if members.iter().any(|known| known.name == member.name) {
                return Err(refuse(each, "is there twice", "Keep one of them."));
            }
            members.push(member);
        }
        if tag == "Type" && scope.dialect == Dialect::Descriptor {
            let top = scope.at.steps.first().map_or(Kind::Configuration, |step| kinds::internal(step.kind));
            check_fit(top, scope.at.kind(), types)?;
        }
        members.sort_by_key(|member| (member.is_set, member.id));
        let spelled = |Member { is_set, name, namespace, .. }: Member| {
            let own_prefix = format!("d{}p1", scope.depth + 2);
            let (prefix, local, namespace) = match (name.split_once(':'), scope.dialect) {
                (Some(("cfg", local)), Dialect::Schema) => (&*own_prefix, local, CURRENT_CONFIG),
                (Some(("dcsset", local)), Dialect::Form | Dialect::Schema) => ("dcsset", local, ""),
                (Some((prefix, local)), _) => (prefix, local, namespace),
                (None, _) => (&*own_prefix, &*name, namespace),
            };
            let member = leaf(if is_set { "v8:TypeSet" } else { "v8:Type" }, format!("{prefix}:{local}"));
            if namespace.is_empty() { member } else { member.attribute(format!("xmlns:{prefix}"), uri(namespace)) }
        };
        let mut qualifiers: Vec<(u8, Element)> = types.iter().filter_map(qualifiers).collect();
        qualifiers.sort_by_key(|(place, _)| *place);
        Ok(element(tag).with(members.into_iter().map(spelled)).with(qualifiers.into_iter().map(|(_, each)| each)))
    }

    fn member(&self, member: &Type) -> Result<Member> {
        let plain = |name: &str, id| Member { is_set: false, id, name: name.to_owned(), namespace: "" };
        // Only the start of an id decides its place among random ones.
        let primitive = |name, start: u32| plain(name, Uuid::from_u128(u128::from(start) << 96));
        let id = || id_of_type(member).unwrap_or(Uuid::max());
        Ok(match member {
            Type::Boolean => primitive("xs:boolean", 0x5d41_25ad),
            Type::String { .. } => primitive("xs:string", 0x9b6a_bf8b),
            Type::Date(_) => primitive("xs:dateTime", 0xaae3_8c48),
            Type::Number { digits, fraction, .. } if *digits > MAX_DIGITS || fraction > digits => {
                let hint = format!("Number(15,2) has 15 digits, 2 of them after the point; the most is {MAX_DIGITS}.");
                return Err(refuse(member, "cannot be", &hint));
            }
            Type::Number { .. } => primitive("xs:decimal", 0xb0be_78f2),
            Type::ValueStorage => plain("v8:ValueStorage", id()),
            Type::Uuid => plain("v8:UUID", id()),
            Type::Null => plain("v8:Null", id()),
            Type::AnyRef => Member { is_set: true, ..plain(self.any_reference(), id()) },
            Type::Generated { facet, name: None, .. } if id_of_type(member).is_some() => {
                Member { is_set: *facet != Facet::Manager, ..plain(&format!("cfg:{member}"), id()) }
            }
            Type::Generated { name: Some(_), .. } | Type::DefinedType(_) | Type::Characteristic(_) => {
                self.generated(member)?
            }
            _ => {
                let name = member.to_string();
                let Some((_, name, namespace)) = PLATFORM.iter().find(|(known, ..)| *known == name) else {
                    let simple = ["String(25)", "Number(15,2)", "Boolean", "Date", "DateTime", "ValueStorage", "UUID"];
                    let nearest = nearest_names(&name, PLATFORM.iter().map(|(known, ..)| *known).chain(simple));
                    let hint = "Types are such as String(25), Number(15,2,nonnegative), Date and CatalogRef.Товары.";
                    return Err(refuse(member, "is not known", hint).suggesting(&nearest));
                };
                Member { namespace, ..plain(name, id()) }
            }
        })
    }

    /// It has had its longer name since the compatibility mode of 8.3.23.
    fn any_reference(&self) -> &'static str {
        let modes = ["CompatibilityMode", "ConfigurationExtensionCompatibilityMode"].map(|it| self.root.property(it));
        let mode = modes.iter().find_map(|mode| mode.strip_prefix("Version")).unwrap_or("9");
        let mode: Vec<u8> = mode.split('_').filter_map(|number| number.parse().ok()).collect();
        if self.root.version >= 16 && mode[..] >= [8, 3, 23][..] { "cfg:AnyIBRef" } else { "cfg:AnyRef" }
    }

    fn generated(&self, member: &Type) -> Result<Member> {
        let (kind, name) = member.object().ok_or_else(|| Problem::internal("a generated type has no object"))?;
        let category = match member {
            Type::Generated { facet, .. } => facet.english(),
            Type::DefinedType(_) => "DefinedType",
            _ => "Characteristic",
        };
        if !kinds::categories(kind).any(|each| each == category) {
            let known: Vec<String> = kinds::categories(kind).map(|each| kinds::type_head(kind, each)).collect();
            return Err(refuse(member, "cannot be", &format!("A {kind} has the types: {}.", known.join(", "))));
        }
        let found = self.require(&Address::root(self.set).child(kind, name))?;
        let types = found.iter().flat_map(|found| found.object().inside("InternalInfo"));
        let id = types.into_iter().find(|each| each.get("category") == category).map(|each| each.text_of("TypeId"));
        let name = found.as_ref().and_then(|found| found.at.name()).unwrap_or(name);
        Ok(Member {
            is_set: !matches!(member, Type::Generated { .. }),
            id: id.and_then(|id| id.parse().ok()).unwrap_or(Uuid::max()),
            name: format!("cfg:{}.{name}", kinds::type_head(kind, category)),
            namespace: "",
        })
    }
}

/// With their place among the others.
fn qualifiers(member: &Type) -> Option<(u8, Element)> {
    Some(match *member {
        Type::Number { digits, fraction, non_negative } => {
            let sign = leaf("v8:AllowedSign", if non_negative { "Nonnegative" } else { "Any" });
            (
                0,
                element("v8:NumberQualifiers").with([
                    leaf("v8:Digits", digits),
                    leaf("v8:FractionDigits", fraction),
                    sign,
                ]),
            )
        }
        Type::String { length, fixed } => {
            let allowed = leaf("v8:AllowedLength", if fixed { "Fixed" } else { "Variable" });
            (1, element("v8:StringQualifiers").with([leaf("v8:Length", length), allowed]))
        }
        Type::Date(parts) => (2, element("v8:DateQualifiers").with([leaf("v8:DateFractions", format!("{parts:?}"))])),
        _ => return None,
    })
}
