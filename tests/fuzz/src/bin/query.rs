//! A 1C query is checked and compiled against the demo, for each engine.
#![no_main]

use onegate_fuzz::demo::DEMO;
use onegate_metadata::{Configuration, Object, Uuid};
use onegate_query::{Base, Datum, Engine, Environment, FullAccess, Result, Statement};

struct EmptyBase;

impl Base for EmptyBase {
    fn run(&mut self, _: &Statement, _: usize) -> Result<Vec<Vec<Datum>>> {
        Ok(Vec::new())
    }

    fn predefined(&mut self, _: &Configuration, _: &Object) -> Result<Option<Vec<(String, Uuid)>>> {
        Ok(Some(vec![("Основной".into(), Uuid::max())]))
    }
}

onegate_fuzz::mutate_by_words!();

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = &*String::from_utf8_lossy(bytes);
    if onegate_query::syntax::parse(text).is_err() {
        return;
    }
    let schema = &DEMO.schema;
    onegate_query::check(text, schema, &|_| None);
    let _ = onegate_query::reads(text, schema, &[]);
    for (engine, year_offset) in [(Engine::Postgres, 0), (Engine::MsSql, 2000), (Engine::Embedded, 0)] {
        let (storage, access) = (&DEMO.storage, &FullAccess);
        let environment = Environment { schema, storage, engine, year_offset, data_area: 0, access };
        let _ = onegate_query::run(text, &Default::default(), Some(10), environment, &mut EmptyBase);
    }
});
