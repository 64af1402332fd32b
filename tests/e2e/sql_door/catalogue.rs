//! `pg_catalog` and `information_schema`.

use onegate_test_support::{PostgresBase, Session};

use super::{assert_state, demo};

#[test]
fn every_listed_table_has_the_listed_columns() {
    let (gateway, _) = demo();
    let token = gateway.launch().named_token("board", &["--scopes", "data", "--deny", "Catalog.Склады"]);
    let mut session = Session::connect(&gateway.sql_url(&token, "demo"));
    let tables = session.sql(
        "SELECT attrelid::regclass, string_agg(attname || ' ' || atttypid, ', ' ORDER BY attnum) FROM pg_attribute \
         JOIN pg_class c ON c.oid = attrelid WHERE relkind IN ('r', 'v') GROUP BY 1",
    );
    assert!(tables.len() > 20);
    for table in &tables {
        let statement =
            session.drive(async |client| client.prepare(&format!("SELECT * FROM {}", table[0])).await).unwrap();
        let columns =
            Vec::from_iter(statement.columns().iter().map(|it| format!("{} {}", it.name(), it.type_().oid())));
        assert_eq!(columns.join(", "), table[1], "{}", table[0]);
    }
    let keys = session.sql("SELECT pg_get_constraintdef(oid) FROM pg_constraint");
    let all = [tables.concat(), keys.concat()].concat().join("\n");
    assert!(all.contains(r#"FOREIGN KEY ("Товар.id") REFERENCES "Справочник"."Товары"("Ссылка.id")"#));
    assert!(!all.contains("Пароль") && !all.contains(r#""Склады""#));
}

#[test]
fn every_system_relation_can_be_read_as_text_and_as_binary() {
    let (_gateway, session) = demo();
    let relations = session.sql("SELECT oid::regclass FROM pg_class WHERE relnamespace < 16384").concat();
    assert!(relations.contains(&"information_schema.columns".to_owned()));
    for select in relations.iter().map(|relation| format!("SELECT * FROM {relation} LIMIT 50")) {
        assert_eq!(session.sql(&select).len(), session.query(&select, &[]).len(), "{select}");
    }
    let key = "SELECT array_agg(attname ORDER BY attnum) FROM pg_index JOIN pg_attribute ON attrelid = indrelid \
               AND attnum = ANY(indkey) WHERE indrelid = $1::regclass AND attname = ANY($2)";
    let rows = session.query(key, &[&r#""Справочник"."Товары""#, &vec!["Код", "Ссылка.id"]]);
    assert_eq!(rows[0].get::<_, Vec<String>>(0), ["Ссылка.id"]);
    assert_state(session.try_sql("SELECT * FROM pg_class, stored_class"), "42P01");
    assert_state(session.try_sql("SELECT pg_read_file('a')"), "42883");
}

#[test]
fn the_catalogue_computes_as_postgresql_does() {
    let ((_gateway, door), real) = (demo(), PostgresBase::empty());
    let types = "(SELECT oid, typname, typlen, typarray, nullif(typelem, 0) AS item FROM pg_type WHERE oid IN (16, 20, 25, 1009, 1700)) t";
    for query in [
        "SELECT oid::regtype, format_type(oid, NULL), typname || 1, typlen > 0, typarray::regtype::text FROM {} ORDER BY oid",
        "SELECT to_regtype('int[][] []'), oid FROM {} ORDER BY oid",
        "SELECT item, count(*), bool_and(typlen < 0), array_agg(typname ORDER BY oid DESC) FROM {} GROUP BY item ORDER BY 1",
        "SELECT item, row_number() OVER (ORDER BY item DESC, oid) FROM {} ORDER BY 2 LIMIT 3 OFFSET 1",
        r"SELECT typname FROM {} WHERE typname LIKE '\_%' OR typname ILIKE 'B_OL' OR typname !~* '^[A-M_]' ORDER BY oid",
        "SELECT oid, oid = ANY('{16,20}'), oid <> ALL(ARRAY[25, NULL]::oid[]), item IN (25, 1), item IS DISTINCT FROM 25 FROM {} ORDER BY 1",
        "SELECT unnest(ARRAY['a b', NULL, 'я']), generate_series(1, typlen) FROM {} WHERE oid = 20",
        "SELECT x, n, (ARRAY[7, 8])[n], (ARRAY[7, 8])[n - 1] FROM {}, unnest('{a,\"b,c\",d}'::text[]) WITH ORDINALITY u (x, n) WHERE oid = 16",
        "SELECT CASE typlen WHEN 1 THEN 'один' WHEN '8' THEN upper('восемь') END, -typlen / 3, typlen % 3 FROM {} ORDER BY oid",
        "WITH w (n) AS (SELECT typlen FROM {}) SELECT n FROM w UNION SELECT '5' EXCEPT VALUES (1) ORDER BY n DESC",
        "WITH RECURSIVE r (n) AS (SELECT typlen + 0 FROM {} UNION ALL SELECT n + 3 FROM r WHERE n < 4) SELECT n FROM r ORDER BY 1",
        "SELECT * FROM {} LEFT JOIN (SELECT 16::oid AS oid, true AS found) f USING (oid) ORDER BY typname",
        "SELECT format('%I.%I %L%%', typname || 1, 'Имя', 'о''к'), substr(typname, 0, 3), ARRAY(SELECT '' WHERE typlen > 1) FROM {} ORDER BY oid",
    ] {
        let query = query.replace("{}", types);
        assert_eq!(door.sql(&query), real.sql(&query), "{query}");
    }
}
