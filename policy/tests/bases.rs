//! Statements against a base whose configuration is known: secrets, rules, moved tables, data areas, the year offset.

#![allow(clippy::unwrap_used)]

use std::sync::Arc;

use onegate_metadata::storage::{Column, Field, Meaning, Part, Stored, Table, TableRole};
use onegate_metadata::{Configuration, Kind, Object, Property, Schema, StorageMap, Type, Uuid, Value};
use onegate_policy::Dialect::{Mssql, Postgres};
use onegate_policy::{DatabaseFacts, Dialect, Guard, LiveTable, Parameter, Policy, Refusal, RefusalKind, SqlRules};

const TEXT: Stored = Stored::String { length: 50, fixed: false };
const NUMBER: Stored = Stored::Number { digits: 7, fraction: 0 };
const ID: Stored = Stored::Binary { length: 16 };
const SEPARATOR: &str = "_Fld99";

/// A table's name, its owner, and its columns with their fields' names.
type Declared = (&'static str, Kind, &'static str, &'static [(&'static str, &'static str, Stored)]);

const TABLES: &[Declared] = &[
    (
        "_Reference1",
        Kind::Catalog,
        "Почта",
        &[
            ("_IDRRef", "Ссылка", ID),
            ("_Fld11", "ПарольSMTP", TEXT),
            ("_Fld12", "Вложение", Stored::ValueStorage),
            ("_Fld13", "ЗапомнитьПароль", Stored::Boolean),
            ("_Fld14", "Секретарь", TEXT),
            ("_Fld15", "Скрытое", TEXT),
            ("_Fld16", "API_Key", TEXT),
        ],
    ),
    (
        "_Document2",
        Kind::Document,
        "Заказ",
        &[
            ("_IDRRef", "Ссылка", ID),
            ("_Date_Time", "Дата", Stored::DateTime),
            ("_Fld21", "Срок", Stored::DateTime),
            ("_Fld22", "Метка", TEXT),
            (SEPARATOR, "Область", NUMBER),
        ],
    ),
    ("_InfoRg3", Kind::InformationRegister, "Цены", &[("_Fld31", "Цена", NUMBER), (SEPARATOR, "Область", NUMBER)]),
    ("_InfoRg4", Kind::InformationRegister, "БезопасноеХранилищеДанныхОбластейДанных", &[("_Fld41", "Владелец", ID)]),
    (
        "_InfoRg5",
        Kind::InformationRegister,
        "ТокеныДоступа",
        &[("_Fld51", "Значение", TEXT), ("_Fld52", "Срок", Stored::DateTime)],
    ),
    ("_Const6", Kind::Constant, "Настройки", &[("_Fld61", "ТокенБота", TEXT)]),
    ("_Reference7", Kind::Catalog, "Товары", &[("_IDRRef", "Ссылка", ID)]),
    ("_Reference7X1", Kind::Catalog, "Товары", &[("_IDRRef", "Ссылка", ID), ("_Fld71", "Fld71", Stored::Unknown)]),
];

fn ruled(facts: &DatabaseFacts, rules: &SqlRules) -> Result<Guard, Refusal> {
    let mut ids = (1..).map(Uuid::from_u128);
    let mut id = || ids.next().unwrap_or_default();
    let (mut objects, mut tables) = (Vec::new(), Vec::new());
    for &(table, kind, name, columns) in TABLES {
        let mut object = Object::new(kind, id(), name);
        let fields = columns.iter().map(|&(column, name, stored)| {
            let mut attribute = Object::new(Kind::Attribute, id(), name);
            attribute.set(Property::PasswordMode, Value::Flag(name == "Скрытое"));
            attribute.types = FromIterator::from_iter([if stored == TEXT { Type::string(50) } else { Type::Boolean }]);
            let meaning = Meaning::Declared(attribute.uuid);
            object.children.push(attribute);
            let columns = vec![Column { name: column.to_owned(), part: Part::Whole, stored }];
            Field {
                meaning,
                name: name.to_owned(),
                nullable: false,
                separator: column == SEPARATOR,
                target: None,
                columns,
            }
        });
        tables.push(Table {
            fields: fields.collect(),
            name: table.to_owned(),
            role: TableRole::Main,
            object: Some(object.uuid),
            at: format!("{kind}.{name}").parse().ok(),
            moved_to: (table == "_Reference7").then(|| "_Reference7X1".to_owned()),
            is_twin: table.ends_with("X1"),
        });
        objects.push(object);
    }
    let configuration =
        Configuration::from_objects("main", Object::new(Kind::Configuration, id(), "Тест"), objects, None);
    let (schema, storage) = (Schema::new([Arc::new(configuration)]), StorageMap::from_tables(tables, []));
    Ok(Guard::new(Policy::new(schema.into(), Some(&storage), rules)?.into(), Some(storage.into()), facts))
}

fn with_no_configuration(facts: &DatabaseFacts, rules: &SqlRules) -> Guard {
    Guard::new(Policy::without_configuration(rules).into(), None, facts)
}

fn guard(facts: DatabaseFacts) -> Guard {
    ruled(&facts, &SqlRules::default()).unwrap()
}

fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

fn live(name: &str, blobs: &[&str]) -> LiveTable {
    LiveTable { name: name.to_owned(), blob_columns: names(blobs), ..LiveTable::default() }
}

/// Each statement comes with a part of its refusal or hint, which is empty if it is allowed.
#[track_caller]
fn assert_verdicts(guard: &Guard, dialect: Dialect, cases: &[(&str, &str)]) {
    for (sql, expected) in cases {
        match guard.check(sql, dialect, &[]) {
            Ok(_) => assert!(expected.is_empty(), "allowed: {sql}"),
            Err(refusal) => {
                let said = format!("{refusal}. {}", refusal.hint);
                assert!(!expected.is_empty() && said.contains(expected), "{sql}: {said}");
            }
        }
    }
}

#[test]
fn secrets_are_found_through_the_configuration() {
    let guard = guard(DatabaseFacts {
        tables: vec![live("_reference7x1", &["_fld71"]), live("_reference1", &["_idrref"])],
        ..DatabaseFacts::default()
    });
    assert_verdicts(
        &guard,
        Postgres,
        &[
            ("SELECT _idrref, _fld13, _fld14, octet_length(r._fld12) FROM _reference1 r", ""),
            ("SELECT * FROM _inforg3", ""),
            ("SELECT _fld52 FROM _inforg5", ""),
            ("SELECT _fld11 FROM _reference1", "Catalog.Почта.Attribute.ПарольSMTP"),
            ("SELECT length(_fld11) FROM _reference1", "password"),
            ("SELECT 1 FROM _reference1 WHERE _fld15 LIKE 'a%'", "password"),
            ("SELECT _fld16 FROM _reference1", "password"),
            ("SELECT _fld51 FROM _inforg5", "password"),
            ("SELECT _fld61 FROM _const6", "password"),
            ("SELECT _fld12 FROM _reference1", "octet_length(_fld12)"),
            ("SELECT md5(_fld12) FROM _reference1", "value storage"),
            ("SELECT _fld71 FROM _reference7x1", "value storage"),
            ("SELECT * FROM _reference1", "These can be read: _idrref, _fld13, _fld14."),
            ("SELECT count(*) FROM _inforg4", "secure storage"),
            ("SELECT 1 FROM _document22", "The nearest names are _document2"),
        ],
    );
    assert_eq!(guard.check_compiled("SELECT _Fld11 FROM _Reference1", Mssql).unwrap_err().kind, RefusalKind::Column);
}

#[test]
fn the_live_database_stands_in_for_an_unreadable_configuration() {
    let tables = vec![live("_Reference1", &["_Fld12"]), live("_Reference7", &[]), live("_Reference7X1", &[])];
    let facts = DatabaseFacts {
        tables,
        row_functions: names(&["export_row", "to_json"]),
        database: Some("Trade".into()),
        ..DatabaseFacts::default()
    };
    let guard = with_no_configuration(&facts, &SqlRules::default());
    assert_verdicts(
        &guard,
        Postgres,
        &[
            ("SELECT _fld12 FROM _reference1", "value storage"),
            ("SELECT 1 FROM _reference7", "to _Reference7X1"),
            ("SELECT r.to_json FROM _reference7x1 r", ""),
            ("SELECT r.export_row FROM _reference7x1 r", "function export_row"),
            ("SELECT s.export_row FROM (SELECT 1) s", "function export_row"),
        ],
    );
    assert_verdicts(
        &guard,
        Mssql,
        &[("SELECT 1 FROM trade.dbo.Config", ""), ("SELECT 1 FROM ib.dbo.Config", "another database")],
    );
}

#[test]
fn the_operator_widens_and_narrows_the_lists() {
    let rules = SqlRules {
        allow_tables: names(&[
            "Reports.Sales",
            "public.own_view",
            "v8users",
            "pg_catalog.pg_authid",
            "_inforg4",
            "params",
        ]),
        deny_tables: names(&["документ.заказ", "_InfoRg3", "pg_roles"]),
        allow_functions: names(&["reports.rate"]),
        allow_fields: names(&["Catalog.Почта.Attribute.api_key", "Catalog.Почта.Attribute.Вложение"]),
        activity_views: false,
        column_statistics: true,
    };
    let guard = ruled(&DatabaseFacts::default(), &rules).unwrap();
    assert_verdicts(
        &guard,
        Postgres,
        &[
            ("SELECT reports.rate(1) FROM reports.sales, own_view", ""),
            ("SELECT 1 FROM pg_stats", "may show values"),
            ("SELECT _fld16 FROM _reference1", ""),
            ("SELECT rate(1)", "allow_functions"),
            ("SELECT _fld12 FROM _reference1", "value storage"),
            ("SELECT 1 FROM v8users", "credentials"),
            ("SELECT 1 FROM pg_catalog.pg_authid", "credentials"),
            ("SELECT 1 FROM _inforg4", "secure storage"),
            ("SELECT binarydata FROM params", "size or hash"),
            ("SELECT 1 FROM _document2", "deny_tables"),
            ("SELECT 1 FROM _inforg3", "deny_tables"),
            ("SELECT 1 FROM pg_roles", "deny_tables"),
            ("SELECT 1 FROM pg_stat_activity", "activity_views"),
        ],
    );
    assert_verdicts(&guard, Mssql, &[("SELECT 1 FROM sys.dm_exec_sql_text(0x)", "activity_views")]);
    for idle in ["Catalog.Опечатка", "Заказ", "Catalogue.Orders", "Orders", "_InfoRg33", "Document.Заказ.Attribute.Нет"]
    {
        let rules = SqlRules { deny_tables: names(&["Document.Заказ", idle]), ..SqlRules::default() };
        assert!(ruled(&DatabaseFacts::default(), &rules).unwrap_err().message.contains(idle), "{idle}");
    }

    let blind = with_no_configuration(&DatabaseFacts::default(), &rules);
    assert_verdicts(&blind, Postgres, &[("SELECT 1 FROM _document2", "cannot be read"), ("SELECT 1 FROM config", "")]);
}

#[test]
fn a_moved_table_names_its_successor() {
    let guard = guard(DatabaseFacts::default());
    for dialect in [Postgres, Mssql] {
        assert_verdicts(
            &guard,
            dialect,
            &[
                ("SELECT 1 FROM _Reference7", "Read _Reference7X1"),
                ("SELECT 1 WHERE EXISTS (SELECT 1 FROM _Reference7)", "Catalog.Товары"),
                ("SELECT * FROM _Reference7X1", ""),
            ],
        );
    }
}

#[test]
fn every_separated_table_is_held_to_the_chosen_area() {
    let facts = DatabaseFacts { data_area: Some(5), ..DatabaseFacts::default() };
    let guard = guard(facts.clone());
    let (d, p) = ("d._fld99 = 5", "p._fld99 = 5");
    for dialect in [Postgres, Mssql] {
        assert_verdicts(
            &guard,
            dialect,
            &[
                ("SELECT 1 FROM _document2 WHERE _fld22 = 'a' AND (5 = _fld99)", ""),
                ("SELECT 1 FROM _document2 d JOIN _inforg3 p ON p._fld99 = d._fld99 WHERE p._fld99 IN (5)", ""),
                ("SELECT 1 FROM _document2 d LEFT JOIN _inforg3 p ON d._fld99 = p._fld99 WHERE d._fld99 = 5", ""),
                (
                    "SELECT (SELECT 1 FROM _inforg3 p WHERE p._fld99 = d._fld99) FROM _document2 d WHERE d._fld99 = 5",
                    "",
                ),
                ("SELECT 1 FROM _document2 d", d),
                ("SELECT 1 FROM _document2 d WHERE _fld99 = 6", d),
                ("SELECT 1 FROM _document2 d WHERE _fld99 IN (5, 6)", d),
                ("SELECT 1 FROM _document2 d WHERE _fld99 = 5 OR 1 = 1", d),
                ("SELECT 1 FROM _document2 d WHERE NOT _fld99 = 5", d),
                ("SELECT 1 FROM _document2 d WHERE _fld99 = 5 + 1", d),
                ("SELECT 1 FROM _document2 d, _inforg3 p WHERE d._fld99 = p._fld99", d),
                ("SELECT 1 FROM _document2 d, _inforg3 p WHERE d._fld99 = 5", p),
                ("SELECT 1 FROM _document2 d LEFT JOIN _inforg3 p ON d._fld99 = 5 AND p._fld99 = 5", d),
                ("SELECT 1 FROM _document2 d RIGHT JOIN _inforg3 p ON d._fld99 = 5 AND p._fld99 = 5", p),
                ("SELECT 1 FROM _document2 d FULL JOIN _inforg3 p ON d._fld99 = 5 AND p._fld99 = 5", d),
                ("SELECT (SELECT 1 WHERE d._fld99 = 5) FROM _document2 d", d),
                ("SELECT 1 FROM _document2 d, (SELECT 6 AS _fld99) x WHERE d._fld99 = x._fld99", d),
                ("SELECT 1 FROM _document2 d WHERE _fld99 = 5 UNION SELECT 1 FROM _document2 d", d),
                (
                    "SELECT (SELECT 1 FROM _document2 d, (SELECT 1 a FROM _inforg3 p WHERE p._fld99 = d._fld99) s WHERE d._fld99 = 5) FROM (SELECT 6 _fld99) d",
                    p,
                ),
            ],
        );
    }
    assert_verdicts(&guard, Postgres, &[("SELECT 1 FROM _inforg3 p(_fld99, a) WHERE _fld99 = 5", "aliases")]);
    let by_parameter =
        |area| guard.check("SELECT 1 FROM _inforg3 WHERE _fld99 = $1", Postgres, &[Parameter::Integer(area)]);
    assert!(by_parameter(5).is_ok() && by_parameter(6).is_err());

    let blind = with_no_configuration(&facts, &SqlRules::default());
    assert_verdicts(&blind, Postgres, &[("SELECT 1 FROM _document2 WHERE _fld99 = 5", "one data area")]);
}

#[test]
fn calendar_dates_do_not_meet_stored_ones() {
    let shifted = guard(DatabaseFacts { year_offset: 2000, ..DatabaseFacts::default() });
    let plain = guard(DatabaseFacts::default());
    for (condition, expected) in [
        ("_Date_Time >= '4026-01-01' AND _Fld21 > '20010101' AND _Fld21 < '9999-12-31'", ""),
        ("_Fld22 = '2026-01-01'", ""),
        ("DATEADD(year, -2000, _Date_Time) BETWEEN '2026-01-01' AND GETDATE()", ""),
        (
            "_Date_Time > DATEADD(day, -7, DATEADD(yy, 2000, GETDATE())) AND _Fld21 > DATEADD(year, 2000, '2026-01-01')",
            "",
        ),
        ("YEAR(_Date_Time) - 2000 = 2026 AND YEAR(_Fld21) = 4026 AND YEAR(_Fld21) > 2001 AND MONTH(_Fld21) = 1", ""),
        ("DATEADD(month, DATEDIFF(month, '19000101', _Fld21), '19000101') = '4026-01-01'", ""),
        ("CAST(_Fld21 AS time) > '10:00:00' AND DATEDIFF(day, _Date_Time, _Fld21) > 2026", ""),
        ("_Date_Time >= '2026-01-01'", "'4026-01-01'"),
        ("N'20260131 23:59:59' > d._Fld21", "'40260131 23:59:59'"),
        ("_Fld21 = '31.01.2026'", "'31.01.4026'"),
        ("_Fld21 = '31.01.26'", "'31.01.4026'"),
        ("_Fld21 <> '0001-01-01'", "'2001-01-01'"),
        ("_Fld21 BETWEEN '4026-01-01' AND {ts '2026-02-01 00:00:00'}", "'4026-02-01 00:00:00'"),
        ("CAST(_Fld21 AS date) IN (CONVERT(date, '2026-03-01', 23))", "'4026-03-01'"),
        ("ISNULL(_Fld21, '20010101') < DATEADD(month, 1, '2026-01-01')", "'4026-01-01'"),
        ("CONVERT(char(7), _Fld21, 120) LIKE '2026-01%'", "'4026-01%'"),
        ("DATEADD(month, DATEDIFF(month, 0, _Fld21), 0) = '2026-01-01'", "'4026-01-01'"),
        ("DATEADD(year, -2000, _Fld21) > '4026-01-01'", "Write '2026-01-01'"),
        ("YEAR(_Fld21) * 100 + MONTH(_Fld21) IN (402601, 200101) AND (YEAR(_Fld21) - 2000) * 100 = 202600", ""),
        ("YEAR(_Fld21) * 100 + MONTH(_Fld21) - 200000 = 202601", ""),
        ("YEAR(_Fld21) * 100 + MONTH(_Fld21) = 202601", "Write 402601"),
        ("DAY(_Fld21) + MONTH(_Fld21) * 100 + 10000 * YEAR(_Fld21) >= 20260131", "Write 40260131"),
        ("YEAR(_Fld21) * 100 + MONTH(_Fld21) = YEAR(GETDATE()) * 100 + MONTH(GETDATE())", "DATEADD(year, 2000"),
        ("YEAR(_Fld21) IN (4025, 2026)", "Write 4026"),
        ("CASE DATEPART(year, _Fld21) WHEN 2026 THEN 1 END = 1", "Write 4026"),
        ("YEAR(_Fld21) = YEAR(GETDATE()) - 1", "DATEADD(year, 2000"),
        ("_Fld21 > GETDATE() - 7", "DATEADD(year, 2000"),
        ("_Fld21 > DATEFROMPARTS(2026, 1, 1)", "DATEADD(year, 2000"),
        ("DATEDIFF(day, _Fld21, CURRENT_TIMESTAMP) < 30", "DATEADD(year, 2000"),
        ("(SELECT MAX(_Fld21) FROM _Document2) > '2026-01-01'", "'4026-01-01'"),
        ("EXISTS (SELECT 1 FROM (SELECT _Fld21 AS day FROM _Document2) s WHERE s.day > '2026-01-01')", "'4026-01-01'"),
        (
            "EXISTS (SELECT 1 FROM (SELECT * FROM _Document2) s, (VALUES ('2026-01-01')) v(day) WHERE s._Fld21 > day)",
            "'4026-01-01'",
        ),
    ] {
        let sql = format!("SELECT 1 FROM _Document2 d WHERE {condition}");
        assert_verdicts(&shifted, Mssql, &[(&sql, expected)]);
        assert_verdicts(&plain, Mssql, &[(&sql, "")]);
    }
    let since = |date| shifted.check("SELECT 1 FROM _Document2 WHERE _Fld21 >= @P1", Mssql, &[Parameter::Text(date)]);
    assert_eq!(
        since("2026-01-01T00:00:00").unwrap_err().hint,
        "Write '4026-01-01T00:00:00', or use data.query, which shifts dates itself."
    );
    assert!(since("4026-01-01T00:00:00").is_ok());
}

#[test]
fn result_columns_know_their_origin() {
    let guard = guard(DatabaseFacts::default());
    for (sql, position, name, expected) in [
        ("SELECT 1, d._fld22 AS m FROM _document2 d", 1, "m", "_document2._fld22"),
        ("SELECT _fld31 FROM _document2, _inforg3", 0, "_fld31", "_inforg3._fld31"),
        ("SELECT * FROM _document2, _inforg3", 5, "_Fld31", "_inforg3._fld31"),
        ("SELECT * FROM _document2, _inforg3", 4, "_fld99", ""),
        ("WITH c(x) AS (SELECT _fld22 FROM _document2) SELECT * FROM c", 0, "x", "_document2._fld22"),
        ("SELECT _fld22 || 'a' AS _fld22 FROM _document2", 0, "_fld22", ""),
        ("SELECT *, 1 AS _fld22 FROM _document2", 5, "_fld22", ""),
        ("SELECT _idrref FROM _document2 UNION SELECT _idrref FROM _reference1", 0, "_idrref", ""),
        ("SELECT * FROM _document2 UNION SELECT * FROM _inforg3", 0, "_idrref", ""),
        ("EXPLAIN SELECT _fld22 FROM _document2", 0, "QUERY PLAN", ""),
    ] {
        let origin = guard.check(sql, Postgres, &[]).unwrap().origin(position, name);
        assert_eq!(
            origin.map(|origin| format!("{}.{}", origin.table, origin.column)).unwrap_or_default(),
            expected,
            "{sql}"
        );
    }
}
