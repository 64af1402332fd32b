use std::sync::Arc;

use onegate_metadata::{
    Configuration, Format, Kind, Listed, ModuleRole, Object, Property, RootDescriptor, Value, rows, xml,
};
use proptest::prelude::*;

use crate::{configuration, id, object, seeded, spelled, with_ids};

const CATALOG_ROW: &str = include_str!("samples/catalog.txt");
const CATALOG_FILE: &str = include_str!("samples/catalog.xml");

fn linked(
    format: Format,
    root: Object,
    descriptor: impl FnMut(&Listed) -> Result<Arc<Object>, String>,
) -> Configuration {
    let top = RootDescriptor { set: "main".into(), format, root_key: "root".into(), root: root.into(), main: None };
    Configuration::link(top, descriptor)
}

fn with_catalog(format: Format, row: &str, catalog: Object) -> Configuration {
    let listed = [Listed { kind: Kind::Catalog, key: row.into() }].into();
    let form = object(Kind::Form, 6, "Карточка", vec![]);
    let root = Object { listed, ..Object::new(Kind::Configuration, id(999), "Склад") };
    linked(format, root, |listed| Ok(Arc::new(if listed.kind == Kind::Form { &form } else { &catalog }.clone())))
}

pub fn from_rows() -> Configuration {
    with_catalog(Format::Rows, "row", rows::decode(Kind::Catalog, with_ids(CATALOG_ROW).as_bytes()).unwrap())
}

fn from_dump() -> Configuration {
    let path = "Catalogs/Ячейки.xml";
    with_catalog(Format::Xml, path, xml::decode(path, with_ids(CATALOG_FILE).as_bytes()).unwrap())
}

fn outline(configuration: &Configuration) -> Vec<String> {
    let mut lines = Vec::new();
    configuration.walk(|path| {
        let object = path[path.len() - 1];
        let setting = |(property, value): &(Property, Value)| match object.links(*property) {
            [] => format!("{property:?}={value:?}"),
            links => format!("{property:?}={}", configuration.link_address(&links[0]).unwrap()),
        };
        let (at, properties) = (configuration.address(path), Vec::from_iter(object.properties.iter().map(setting)));
        let types = configuration.types(&object.types);
        lines.push(format!("{at} {} {:?} {} {types:?} {properties:?}", object.uuid, object.synonym, object.comment));
    });
    lines
}

#[test]
fn a_row_and_a_dump_give_the_same_object() {
    let configuration = from_rows();
    assert_eq!(outline(&configuration), outline(&from_dump()));
    let catalog = configuration.object(Kind::Catalog, "ячейки").unwrap();
    assert_eq!(catalog.synonym.text(), "Ячейки \"А\"");
    assert_eq!(spelled(&configuration, &catalog.children[0].types), ["CatalogRef.Ячейки", "String(3)"]);
    let standard = configuration.standard_attributes(catalog);
    let standard: Vec<String> =
        standard.iter().map(|each| format!("{} {}", each.name, each.types[0])).take(5).collect();
    let owner = "Owner CatalogRef.Ячейки";
    assert_eq!(
        standard,
        ["Ref CatalogRef.Ячейки", "Code Number(5,0)", "Description String(40)", "Parent CatalogRef.Ячейки", owner]
    );
}

#[test]
fn each_source_names_the_places_of_modules_its_own_way() {
    let rows = |configuration: Configuration| {
        Vec::from_iter(configuration.module_slots()[4..].iter().map(|slot| slot.key.clone()))
    };
    assert_eq!(rows(from_rows()), [with_ids("@1.0"), with_ids("@1.3"), with_ids("@6.0")]);
    let files = ["Ext/ObjectModule.bsl", "Ext/ManagerModule.bsl", "Forms/Карточка/Ext/Form/Module.bsl"];
    assert_eq!(rows(from_dump()), files.map(|file| format!("Catalogs/Ячейки/{file}")));
}

#[test]
fn an_unreadable_or_unknown_descriptor_is_named_and_costs_nothing_else() {
    let root = r#"{2,{@90},1,{@91,{1,{68,{0,{3,{1,0,@92},"Склад",{0},"",0,0,@0,0}}},3,
        {cf4abea6-37b2-11d4-940f-008048da11f9,2,@7,@1},{@93,1,@8},{37f2fa9a-b276-11d4-9435-004095e12fc7,1,@9}}}}"#;
    let newer = r#"{1,{4,{3,{1,0,@8},"Новинка",{0},"",0,0,@0,0}},0}"#;
    let cyclic = r#"{1,{22,{3,{1,0,@9},"Петля",{0},"",0,0,@0,0}},1,{37f2fa9a-b276-11d4-9435-004095e12fc7,1,@9}}"#;
    let stored = [(1, CATALOG_ROW), (7, "{1,{57}}"), (8, newer), (9, cyclic)];
    let configuration = linked(Format::Rows, rows::decode_root(with_ids(root).as_bytes()).unwrap(), |listed| {
        let (_, row) = stored.iter().find(|(number, _)| id(*number).to_string() == *listed.key).ok_or("missing")?;
        rows::decode(listed.kind, with_ids(row).as_bytes()).map(Arc::new).map_err(|error| error.to_string())
    });
    assert_eq!(Vec::from_iter(configuration.objects().map(|each| &each.name)), ["Петля", "Ячейки", "Новинка"]);
    let problems: Vec<String> = configuration.problems().iter().map(|problem| problem.at.path()).collect();
    assert_eq!(problems, ["Catalog", "Unknown", "Subsystem.Петля.Subsystem", "Catalog.Ячейки.Form"]);
}

#[test]
fn an_adopted_object_keeps_only_what_it_adds_and_finds_types_in_the_main_configuration() {
    let row = r##"{1,{57,@31,@0,@32,@0,@0,@0,@0,@0,
        {0,{3,{1,0,@30},"Ячейки",{0},"",1,2,9595ddd6-0000-0000-0000-000000000000,2,a637f77f-3840-441d-a1c3-699c8c5cb7e0,3,@1,0}},2,1},1,
        {cf4abea7-37b2-11d4-940f-008048da11f9,1,{{5,{27,{2,{3,{1,0,@33},"Дор_Пара",{0},"",0,0,@0,0},{"Pattern",{"#",@22},{"#",@77}}}}},0}}}"##;
    let adopted = rows::decode(Kind::Catalog, with_ids(row).as_bytes()).unwrap();
    let extension = configuration("Доработки", vec![adopted], Some(from_rows().into()));
    let catalog = extension.object(Kind::Catalog, "Ячейки").unwrap();
    assert!(catalog.properties.is_empty());
    assert_eq!(extension.original_address(catalog).unwrap().to_string(), "main:Catalog.Ячейки");
    assert_eq!(spelled(&extension, &catalog.children[0].types), ["CatalogRef.Ячейки".to_owned(), id(77).to_string()]);
    let slots: Vec<_> =
        extension.slots_of(&[catalog]).iter().map(|slot| (slot.role, slot.adopted, slot.extended)).collect();
    assert_eq!(slots, [(ModuleRole::Object, true, true), (ModuleRole::Manager, true, false)]);
}

#[test]
fn a_dump_cannot_name_files_outside_itself_or_nest_without_end() {
    let escaping = with_ids(CATALOG_FILE).replace("<Form>Карточка", "<Form>../../../секрет");
    assert!(xml::decode("Catalogs/Ячейки.xml", escaping.as_bytes()).unwrap_err().to_string().contains("valid name"));
    let deep = "<a>".repeat(100_000);
    assert!(xml::decode("a.xml", deep.as_bytes()).unwrap_err().to_string().contains("deeper"));
    let at_limit = "<a>".repeat(xml::MAX_DEPTH) + &"</a>".repeat(xml::MAX_DEPTH);
    assert!(xml::decode("a.xml", at_limit.as_bytes()).unwrap_err().to_string().contains("root element"));
}

proptest! {
    #![proptest_config(seeded())]

    /// Damage keeps the braces balanced, so that it reaches the decoders and does not stop at the parser.
    #[test]
    fn no_decoder_panics_on_a_damaged_row(
        sample in prop::sample::select(vec![CATALOG_ROW, include_str!("samples/form.txt")]),
        damage in prop::collection::vec((any::<prop::sample::Index>(), r#"-?[0-9]{1,20}|\{\}|""|\{0\}|1,1"#), 1..12),
        kind in prop::sample::select(Kind::ALL),
    ) {
        let mut tokens: Vec<String> = with_ids(sample).split(',').map(str::to_owned).collect();
        for (place, token) in damage {
            let old = place.get_mut(&mut tokens);
            *old = "{".repeat(old.matches('{').count()) + &token + &"}".repeat(old.matches('}').count());
        }
        let (row, configuration) = (tokens.join(",").into_bytes(), from_rows());
        let _ = (rows::decode(kind, &row), rows::decode(Kind::Catalog, &row), rows::decode_root(&row));
        let _ = (rows::decode_form(&configuration, configuration.root(), &row), rows::decode_rights(&configuration, &row));
        let _ = (rows::decode_predefined(&row), rows::decode_help(&row));
    }
}
