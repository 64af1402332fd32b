//! The SQL guard approves the text that it sends just as it approved the caller's, and a file base lowers it or refuses.
#![no_main]

use std::sync::LazyLock;

use onegate_policy::{Dialect, Guard};
use onegate_sql::Ty;

static GUARD: LazyLock<Guard> = LazyLock::new(Guard::default);

onegate_fuzz::mutate_by_words!();

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let sql = &*String::from_utf8_lossy(bytes);
    for dialect in [Dialect::Postgres, Dialect::Mssql] {
        let Ok(first) = GUARD.check(sql, dialect, &[]) else { continue };
        let second = GUARD.check(first.text(), dialect, &[]).unwrap();
        assert_eq!((second.text(), second.tables()), (first.text(), first.tables()));
        if dialect == Dialect::Postgres {
            let columns = [
                ("_idrref", Ty::Binary),
                ("_code", Ty::Text),
                ("_marked", Ty::Bool),
                ("_date_time", Ty::Date),
                ("_fld9", Ty::number(13, 2)),
            ];
            let table = |_: &str| Some(columns.iter().map(|(name, kind)| (name.to_string(), *kind)).collect());
            let _ = onegate_sql::embedded::lower(first.text(), &[], Default::default(), &table);
        }
    }
});
