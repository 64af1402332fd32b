//! Writes a data composition schema. The order of elements is the platform's, and it matters.

use onegate_metadata::{DateParts, Type};

use super::layout::Layout;
use super::parameters::{Declared, Derived, EMPTY_DATE, FirstValue, Parameters};
use super::query::CheckedQuery;
use crate::Draft;
use crate::types::value_type;
use crate::xml::{Element, element, leaf};

const DATA_SOURCE: &str = "ИсточникДанных1";
const NAMESPACES: [(&str, &str); 3] = [
    ("xmlns", "http://v8.1c.ru/8.1/data-composition-system/schema"),
    ("xmlns:dcscor", "http://v8.1c.ru/8.1/data-composition-system/core"),
    ("xmlns:dcsset", "http://v8.1c.ru/8.1/data-composition-system/settings"),
];

pub(super) fn write(draft: &Draft, query: &CheckedQuery, layout: &Layout, parameters: &Parameters) -> String {
    let field = |name: &String| {
        let given = layout.titles.iter().find(|(field, _)| field == name);
        let names = [leaf("dataPath", name), leaf("field", name)];
        element("field").typed("DataSetFieldField").with(names).with(given.map(|(_, text)| title(draft, "title", text)))
    };
    let data_set = element("dataSet")
        .typed("DataSetQuery")
        .with([leaf("name", "НаборДанных1")])
        .with(query.fields.iter().map(field))
        .with([leaf("dataSource", DATA_SOURCE), leaf("query", &query.text)]);
    let total = |(field, expression): &(&str, String)| {
        element("totalField").with([leaf("dataPath", field), leaf("expression", expression)])
    };
    let variant = [
        leaf("dcsset:name", "Основной"),
        title(draft, "dcsset:presentation", draft.spec.title()),
        settings(draft, layout, &parameters.declared),
    ];
    element("DataCompositionSchema")
        .with([element("dataSource").with([leaf("name", DATA_SOURCE), leaf("dataSourceType", "Local")]), data_set])
        .with(layout.totals.iter().map(total))
        .with(parameters.declared.iter().map(|each| declared(draft, each)))
        .with(parameters.derived.iter().map(derived))
        .with([element("settingsVariant").with(variant)])
        .document(&NAMESPACES)
}

fn title(draft: &Draft, name: &'static str, text: &str) -> Element {
    draft.localized(name, text).typed("v8:LocalStringType")
}

/// `Always` keeps users from switching a parameter off, which would fail the query.
fn declared(draft: &Draft, Declared { given, types, value }: &Declared) -> Element {
    element("parameter")
        .with([leaf("name", &given.name), title(draft, "title", given.title()), value_type(types)])
        .with(value.as_ref().map(|value| FirstValue::element(Some(value), "value")))
        .with([leaf("useRestriction", false)])
        .with(given.list.then(|| leaf("valueListAllowed", true)))
        .with([leaf("use", "Always")])
}

fn derived(Derived { name, expression }: &Derived) -> Element {
    element("parameter").with([
        leaf("name", name),
        value_type(&[Type::Date(DateParts::DateTime)]),
        leaf("value", EMPTY_DATE).typed("xs:dateTime"),
        leaf("useRestriction", true),
        leaf("expression", expression),
    ])
}

fn item(kind: &str) -> Element {
    element("dcsset:item").typed(&format!("dcsset:{kind}"))
}

fn setting(name: &str, value: Element) -> Element {
    element("dcscor:item").typed("dcsset:SettingsParameterValue").with([leaf("dcscor:parameter", name), value])
}

fn settings(draft: &Draft, layout: &Layout, parameters: &[Declared]) -> Element {
    let selected = |name: &&str| item("SelectedItemField").with([leaf("dcsset:field", name)]);
    let offered = |Declared { given, value, .. }: &Declared| {
        let id = leaf("dcsset:userSettingID", draft.id(&format!("setting {}", given.name)));
        setting(&given.name, FirstValue::element(value.as_ref(), "dcscor:value")).with([id])
    };
    let ordered = |(name, descends): &(&str, bool)| {
        let direction = leaf("dcsset:orderType", if *descends { "Desc" } else { "Asc" });
        item("OrderItemField").with([leaf("dcsset:field", name), direction])
    };
    let heading = setting("Заголовок", title(draft, "dcscor:value", draft.spec.title()));
    element("dcsset:settings")
        .with([element("dcsset:selection").with(layout.columns.iter().map(selected))])
        .with(element("dcsset:dataParameters").with(parameters.iter().map(offered)).if_filled())
        .with(element("dcsset:order").with(layout.order.iter().map(ordered)).if_filled())
        .with([element("dcsset:outputParameters").with([heading])])
        .with(structure(layout))
}

/// Each grouping holds the next, and the last holds the detail rows.
fn structure(layout: &Layout) -> Option<Element> {
    let group = |items: Option<Element>, inner: Option<Element>| {
        let order = element("dcsset:order").with([item("OrderItemAuto")]);
        let selection = element("dcsset:selection").with([item("SelectedItemAuto")]);
        item("StructureItemGroup").with(items).with([order, selection]).with(inner)
    };
    let details = layout.has_details().then(|| group(None, None));
    layout.groupings.iter().rev().fold(details, |inner, (name, is_hierarchy)| {
        let by = item("GroupItemField").with([
            leaf("dcsset:field", name),
            leaf("dcsset:groupType", if *is_hierarchy { "Hierarchy" } else { "Items" }),
            leaf("dcsset:periodAdditionType", "None"),
            leaf("dcsset:periodAdditionBegin", EMPTY_DATE).typed("xs:dateTime"),
            leaf("dcsset:periodAdditionEnd", EMPTY_DATE).typed("xs:dateTime"),
        ]);
        Some(group(Some(element("dcsset:groupItems").with([by])), inner))
    })
}
