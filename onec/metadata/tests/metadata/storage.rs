use std::sync::Arc;

use onegate_metadata::storage::{DbNames, DbSchema, LiveTable, Meaning, Part, Stored, Table, TableRole};
use onegate_metadata::{Adoption, Choice, Configuration, Kind, Object, Property, Schema, Standard, StorageMap, Value};

use crate::{attribute, configuration, id, object, with_ids};

const NAMES: &str = r#"{9,{9,{@1,"Reference",1},{@2,"Fld",2},{@3,"VT",3},{@3,"LineNo",4},{@5,"Fld",5},
    {@6,"AccRg",23},{@6,"AccRgAT0",24},{@7,"Fld",7},{@7,"TurnoverDt",8},{@0,"Consts",9},{@10,"Fld",10}}}"#;
const EXTENSION_NAMES: &str = r#"{1,{1,{@21,"Fld",21}}}"#;
const SCHEMA: &str = r#"{0,{1,{"Reference1","N",1,"",{3,{"ID",0,{1,{"R",0,0,"Reference1",2}},""},{"Fld5",0,{1,{"N",7,0,"",0}},""},
    {"Fld2",1,{3,{"E",0,0,"",0},{"S",2147483668,0,"",0},{"R",0,0,"Reference1",3}},""}},
    {1,{"VT3","I",0,"Reference1",{1,{"LineNo4",0,{1,{"N",5,0,"",0}},""}},{0},{0},1,"S",{0},{0},""}},{0},1,"R",{1,{{1,"Fld5"}}},{0},""}}}"#;
const LIVE: &str = "_reference1 _idrref _fld5 _fld2_type _fld2_s _fld2_rrref
    _reference1x1 _idrref _fld5 _fld2_type _fld2_s _fld2_rtref _fld2_rrref _fld21 _stray
    _Reference1_VT3X1 _Reference1_IDRRef _KeyField _LineNo4
    _AccRg23 _Fld7Dt _ValueCt2_TYPE
    _AccRgAT024 _AccountRRef _TurnoverDt8
    _Consts _Fld10
    _Reference1NG _IDRRef";

fn configurations() -> (Arc<Configuration>, Configuration) {
    let mut area = object(Kind::CommonAttribute, 5, "Область", vec![]);
    area.set(Property::DataSeparation, Value::Choice(Choice::Separate));
    let children = vec![attribute(2, "Метка", &["String(20)"]), object(Kind::TabularSection, 3, "Размеры", vec![])];
    let amount = Object { kind: Kind::Resource, ..attribute(7, "Количество", &["Number(10,3)"]) };
    let objects = vec![
        object(Kind::Catalog, 1, "Ячейки", children),
        object(Kind::AccountingRegister, 6, "Учет", vec![amount]),
        object(Kind::Constant, 10, "Лимит", vec![]),
        area,
    ];
    let main = Arc::new(configuration("main", objects, None));
    let added = vec![attribute(21, "Дор_Вес", &["Number(8,2)"])];
    let adopted =
        Object { adoption: Some(Adoption::default().into()), ..object(Kind::Catalog, 20, "Ячейки", added) };
    (main.clone(), configuration("Доработки", vec![adopted], Some(main)))
}

fn link(schema: &Schema) -> StorageMap {
    let names = [NAMES, EXTENSION_NAMES].map(|row| DbNames::parse(with_ids(row).as_bytes()).unwrap());
    let table = |line: &str| {
        let mut words = line.split_whitespace().map(str::to_owned);
        LiveTable { name: words.next().unwrap(), columns: words.collect() }
    };
    let live: Vec<LiveTable> = LIVE.lines().map(table).collect();
    StorageMap::link(&names, &[DbSchema::parse(SCHEMA.as_bytes()).unwrap()], &live, schema)
}

fn map() -> StorageMap {
    let (main, extension) = configurations();
    link(&Schema::new([main, Arc::new(extension)]))
}

fn names(table: &Table) -> Vec<&str> {
    table.fields.iter().map(|field| field.name.as_str()).collect()
}

#[test]
fn columns_group_into_fields_with_their_types() {
    let map = map();
    let table = map.table("_REFERENCE1").unwrap();
    assert_eq!(names(table), ["Ссылка", "Область", "Метка"]);
    assert_eq!(Vec::from_iter(table.separators().map(|field| &field.name)), ["Область"]);
    let label = table.declared(id(2)).unwrap();
    assert!(label.is_composite() && label.nullable);
    assert_eq!(label.column(Part::String).unwrap().stored, Stored::String { length: 20, fixed: false });
    assert_eq!(map.object_of_type_number(label.target.unwrap()), Some(id(1)));
}

#[test]
fn an_extension_moves_rows_to_a_twin_whose_new_columns_no_schema_has() {
    let map = map();
    assert_eq!(map.table("_reference1").unwrap().moved_to.as_deref(), Some("_reference1x1"));
    let twin = map.table_of(id(1), &TableRole::Main).unwrap();
    assert_eq!(names(twin), ["Ссылка", "Область", "Метка", "Дор_Вес", "stray"]);
    assert_eq!(twin.column("_Fld21").unwrap().1.stored, Stored::Number { digits: 8, fraction: 2 });
    assert_eq!(twin.declared(id(2)).unwrap().target, None, "a type number column means several targets");
    let section = map.table_of(id(1), &TableRole::Section(id(3))).unwrap();
    assert_eq!(names(section), ["Ссылка", "KeyField", "НомерСтроки"]);
    assert_eq!(section.standard(Standard::Ref).unwrap().target, Some(1));
}

#[test]
fn numbers_in_tokens_shared_tables_and_leftovers_are_told_apart() {
    let map = map();
    assert_eq!(names(map.table_of(id(6), &TableRole::Main).unwrap()), ["КоличествоДт", "СубконтоКт2"]);
    assert_eq!(names(map.table_of(id(6), &TableRole::AccountTotals(0)).unwrap()), ["Счет", "КоличествоОборотДт"]);
    assert_eq!(map.table_of(id(10), &TableRole::Main).unwrap().name, "_Consts");
    assert_eq!(map.table("_Reference1NG").unwrap().object, None);
}

#[test]
fn without_a_configuration_tables_keep_their_roles() {
    let map = link(&Schema::default());
    let table = map.table("_reference1").unwrap();
    assert_eq!((&table.role, &table.at), (&TableRole::Main, &None));
    assert!(table.field(&Meaning::Declared(id(5))).unwrap().separator);
}
