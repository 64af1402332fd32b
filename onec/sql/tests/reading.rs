//! Statements that need no table, read for the embedded engine.

fn refusal(sql: &str) -> Option<String> {
    onegate_sql::embedded::lower(sql, &[], onegate_sql::EMPTY_DATE, &|_| None).err().map(|problem| problem.message)
}

#[test]
fn constants_do_not_grow_while_reading() {
    assert_eq!(refusal("select power(power(power(power(9, 100), 100), 100), 100)"), None);
}

#[test]
fn stars_do_not_multiply_columns_without_end() {
    let steps: Vec<_> = (0..8).map(|step| format!("a{} as (select *, *, *, * from a{step})", step + 1)).collect();
    let sql = format!("with a0 as (select 1 x), {} select 1", steps.join(", "));
    assert_eq!(refusal(&sql).as_deref(), Some("a select has more than 4096 columns"));
}

#[test]
fn a_quotient_that_is_a_key_can_be_rounded() {
    assert_eq!(refusal("select round(a / b, 2), (a / b)::int from (values (1.0, 3)) t (a, b) group by a / b"), None);
}
