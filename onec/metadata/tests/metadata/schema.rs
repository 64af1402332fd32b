use std::sync::Arc;

use onegate_metadata::{Address, Adoption, Kind, Object, Schema};

use crate::{attribute, configuration, id, object};

fn adopted(base: Option<u128>, object: Object) -> Object {
    Object { adoption: Some(Adoption { base: base.map(id), ..Adoption::default() }.into()), ..object }
}

/// One extension adopts the catalog by name, and the other by id under a name that it once had.
fn schema() -> Schema {
    let lines = |number, children| object(Kind::TabularSection, number, "Цены", children);
    let goods = vec![attribute(2, "Артикул", &["Boolean"]), lines(3, vec![])];
    let objects = vec![object(Kind::Catalog, 1, "Товары", goods), object(Kind::Catalog, 4, "Счёт", vec![])];
    let main = Arc::new(configuration("main", objects, None));
    let added = vec![
        adopted(None, attribute(12, "Артикул", &["UUID"])),
        adopted(None, lines(13, vec![attribute(14, "Скидка", &["Boolean"])])),
    ];
    let first =
        vec![adopted(None, object(Kind::Catalog, 11, "ТОВАРЫ", added)), object(Kind::Catalog, 15, "Свой", vec![])];
    let second = vec![adopted(Some(1), object(Kind::Catalog, 21, "Номенклатура", vec![attribute(22, "Вес", &[])]))];
    let extension = |name, objects| Arc::new(configuration(name, objects, Some(main.clone())));
    Schema::new([main.clone(), extension("Первое", first), extension("Второе", second)])
}

#[test]
fn each_object_and_child_is_there_once_under_its_owners_id() {
    let schema = schema();
    assert!(schema.objects().map(|each| each.id()).eq([1, 4, 15].map(id)));
    let goods = schema.object(Kind::Catalog, "товары").unwrap();
    assert!(schema.versions(goods).map(|each| each.id()).eq([1, 11, 21].map(id)));
    assert!(schema.children(goods).map(|each| each.id()).eq([2, 3, 22].map(id)));
    let lines = schema.child(goods, Kind::TabularSection, "Цены").unwrap();
    assert!(schema.children(lines).map(|each| each.id()).eq([id(14)]));
    assert_eq!(schema.by_id(id(12)).unwrap().id(), id(2));
    assert_eq!(schema.address(schema.by_id(id(22)).unwrap()).to_string(), "main:Catalog.Товары.Attribute.Вес");
}

#[test]
fn a_field_has_the_types_that_extensions_add() {
    let schema = schema();
    let types = schema.types(schema.by_id(id(2)).unwrap());
    assert!(types.iter().map(ToString::to_string).eq(["Boolean", "UUID"]), "{types:?}");
}

#[test]
fn only_a_person_may_type_a_name_without_its_dots() {
    let schema = schema();
    assert_eq!(schema.object(Kind::Catalog, "Счет"), None);
    assert_eq!(schema.find(Kind::Catalog, "Счет").unwrap().id(), id(4));
}

#[test]
fn an_address_is_followed_into_a_set_that_calls_its_object_otherwise() {
    let schema = schema();
    let expected = ["main:Catalog.Товары", "Первое:Catalog.ТОВАРЫ", "Второе:Catalog.Номенклатура"];
    for at in expected {
        let found = schema.in_each_set(&at.parse::<Address>().unwrap());
        assert!(found.iter().map(ToString::to_string).eq(expected), "{found:?}");
    }
    assert_eq!(schema.in_each_set(&"Catalog.Свой".parse().unwrap())[0].to_string(), "Первое:Catalog.Свой");
}
