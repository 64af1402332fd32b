//! The parser: what it accepts, where it says an error is, and that no text makes it panic.

use onegate_metadata::Schema;
use onegate_query::syntax::ast::{Arithmetic, ExprKind, Item, Statement};
use onegate_query::syntax::parse;
use onegate_query::{ErrorKind, check};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const ACCEPTED: &[&str] = &[
    "выбрать первые 5 различные разрешенные Т.Ссылка Ссылка, Т.В, Сумма как Значение из Справочник.Т Т",
    "SELECT 1 AS A INTO T INDEX BY Sets.A; SELECT * FROM T UNION ALL SELECT 2 ORDER BY A DESC AUTOORDER; DROP T;",
    "\u{feff}ВЫБРАТЬ // комментарий \" {\r\n\t|\"а \"\"б\"\"\n // не комментарий\"\r|ИЗ\u{a0}Т",
    "ВЫБРАТЬ А {ВЫБРАТЬ А.*, \"}\"} ИЗ Р.Р.Остатки({(&Д)}, {А.*}) КАК О {ГДЕ А}",
    "ВЫБРАТЬ 1 ИЗ А ЛЕВОЕ ВНЕШНЕЕ СОЕДИНЕНИЕ Б СОЕДИНЕНИЕ (ВЫБРАТЬ 1 Н) Ц ПО ИСТИНА ПО НЕ ЛОЖЬ, &Т КАК Т",
    "ВЫБРАТЬ Д.Товары.(Товар, Цена * 2 КАК Ц), ПУСТАЯТАБЛИЦА.(, А) КАК П, Д.* ИЗ Документ.Д КАК Д ДЛЯ ИЗМЕНЕНИЯ Документ.Д",
    "ВЫБРАТЬ ВЫРАЗИТЬ(А КАК Справочник.Б).Код ГДЕ (А, Б) НЕ В (ВЫБРАТЬ 1, 2) И А ЕСТЬ НЕ NULL И А ССЫЛКА Документ.Д",
    "ВЫБРАТЬ А СГРУППИРОВАТЬ ПО ГРУППИРУЮЩИМ НАБОРАМ ((А, Б), ()) ИТОГИ СУММА(Б) ПО ОБЩИЕ, А ТОЛЬКО ИЕРАРХИЯ, Б ПЕРИОДАМИ(ДЕНЬ, , )",
];

#[test]
fn texts_parse_as_people_write_them() {
    for text in ACCEPTED {
        assert_eq!(parse(text).err(), None, "{text}");
    }
}

#[test]
fn an_optional_join_is_kept_where_the_query_needs_it() {
    for (text, joins) in [
        ("ВЫБРАТЬ А.Код ИЗ А {ЛЕВОЕ СОЕДИНЕНИЕ} Т КАК Б ПО Б.Код = А.Код", 1),
        ("ВЫБРАТЬ Б.Код ИЗ А {ЛЕВОЕ СОЕДИНЕНИЕ Т Б ПО Б.Код = А.Код}", 1),
        ("ВЫБРАТЬ Т.Код ИЗ А {ЛЕВОЕ СОЕДИНЕНИЕ Т ПО Т.Код = А.Код}", 1),
        ("ВЫБРАТЬ А.Код ИЗ А {ЛЕВОЕ СОЕДИНЕНИЕ Т ПО Т.Код = А.Код} {ГДЕ Соединение}", 0),
    ] {
        let statements = parse(text).unwrap();
        let [Statement::Query(query)] = &statements[..] else { panic!("{text}") };
        assert_eq!(query.first.from[0].joins.len(), joins, "{text}");
    }
}

fn shape(kind: &ExprKind) -> String {
    let all = |name: &str, operands: &[onegate_query::syntax::ast::Expr]| {
        format!("{name}({})", operands.iter().map(|each| shape(&each.kind)).collect::<Vec<_>>().join(" "))
    };
    match kind {
        ExprKind::Or(operands) => all("or", operands),
        ExprKind::And(operands) => all("and", operands),
        ExprKind::Not(inner) => format!("not({})", shape(&inner.kind)),
        ExprKind::Negate(inner) => format!("-{}", shape(&inner.kind)),
        ExprKind::Compare(_, left, right) => format!("[{} = {}]", shape(&left.kind), shape(&right.kind)),
        ExprKind::Arithmetic(operator, left, right) => {
            let sign = if matches!(operator, Arithmetic::Multiply | Arithmetic::Divide) { '*' } else { '+' };
            format!("({} {sign} {})", shape(&left.kind), shape(&right.kind))
        }
        ExprKind::Between { .. } => "between".into(),
        ExprKind::Path(path) => path[0].text.clone(),
        other => format!("{other:?}"),
    }
}

#[test]
fn operators_bind_from_or_to_sign() {
    for (text, expected) in [
        ("а ИЛИ НЕ б = г И д", "or(а and(not([б = г]) д))"),
        ("а - б - -г * д / е", "((а + б) + ((-г * д) * е))"),
        ("а МЕЖДУ б И г И д", "and(between д)"),
        ("Маи\u{306}", "Май"),
    ] {
        let statements = parse(&format!("ВЫБРАТЬ {text}")).unwrap();
        let [Statement::Query(query)] = &statements[..] else { panic!("{text}") };
        let [Item::Expr { expr, .. }] = &query.first.items[..] else { panic!("{text}") };
        assert_eq!(shape(&expr.kind), expected);
    }
}

#[test]
fn an_error_says_where_it_is() {
    for (text, expected) in [
        ("", "line 1, column 1: expected ВЫБРАТЬ, found the end of the text"),
        ("ВЫБРАТЬ А,\r\nИЗ Т", "line 2, column 1: expected an expression, found `ИЗ`"),
        ("ВЫБРАТЬ \"ё", "line 1, column 9: this string never ends"),
        ("ВЫБРАТЬ А ГДЕ А = 'б'", "line 1, column 19: expected an expression, found `'`"),
        ("ВЫБРАТЬ ЕСТЬNULL(А)", "line 1, column 9: ЕСТЬNULL takes 2 arguments, not 1"),
        ("ВЫБРАТЬ (ВЫБРАТЬ 1)", "line 1, column 10: a subquery can stand only after ИЗ, СОЕДИНЕНИЕ or В"),
    ] {
        assert_eq!(parse(text).unwrap_err().to_string(), expected);
    }
}

#[test]
fn every_way_to_nest_is_capped() {
    for (open, close) in [
        ("(", ")"),
        ("НЕ ", ""),
        ("-", ""),
        ("1 = ", ""),
        ("1 В (ВЫБРАТЬ ", ")"),
        ("1 ИЗ А СОЕДИНЕНИЕ (ВЫБРАТЬ ", ")"),
        ("1, ", ""),
    ] {
        let text = format!("ВЫБРАТЬ {}1{}", open.repeat(10_000), close.repeat(10_000));
        assert_eq!(parse(&text).unwrap_err().kind, ErrorKind::Limit, "{open}");
    }
    // Each МЕЖДУ binds its left side twice.
    assert!(
        check(&format!("ВЫБРАТЬ NULL{}", " МЕЖДУ 1 И 2".repeat(100)), &Schema::default(), &|_| None).errors.is_empty()
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_mutation_of_a_query_panics(text in prop::sample::select(ACCEPTED), edits in prop::collection::vec(any::<(prop::sample::Index, prop::sample::Index)>(), 1..4)) {
        let all: Vec<&str> = ACCEPTED.iter().flat_map(|text| text.split_inclusive([' ', '(', '.'])).chain([""]).collect();
        let mut words: Vec<&str> = text.split_inclusive([' ', '(', '.']).collect();
        for (place, word) in edits {
            *place.get_mut(&mut words) = *word.get(&all);
        }
        let text = words.concat();
        for error in check(&text, &Schema::default(), &|_| None).errors {
            prop_assert!(error.position.is_some_and(|at| at.line as usize <= text.matches(['\r', '\n']).count() + 1), "{error}");
        }
    }
}
