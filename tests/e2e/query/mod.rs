//! `data.query`, and `sql.query` on the embedded engine. Nearly every query runs on PostgreSQL and on a 1CD file with
//! the same rows, and the two answers must agree before either is compared with what is expected.

mod accounting;
mod calculation;
mod compiler;
mod constructs;
mod file_sql;
mod generator;
mod grouping;
mod language;
mod limits;
mod other_tables;
mod parameters;
mod random;
mod refusals;
mod registers;
mod restricted;
mod storage;
mod streaming;
mod tables;
mod writing;

use onegate_test_support::demo::{self, Infobase, PART_SIZE, Table, Value as Stored};
use onegate_test_support::onecd::{Format, Writer};
use onegate_test_support::{Gateway, Options, PostgresBase};
use serde_json::{Value, json};

fn all_kinds() -> Options {
    Options { all_kinds: true, ..Options::default() }
}

fn rare_features() -> Options {
    Options { rare_features: true, ..all_kinds() }
}

/// Writes the base as `1Cv8.1CD` into the folder.
fn write_file(base: &Infobase, folder: &std::path::Path) -> std::path::PathBuf {
    let path = folder.join("1Cv8.1CD");
    let mut writer = Writer::create(&path, Format::CURRENT);
    writer.add_base(base, PART_SIZE);
    writer.finish();
    path
}

/// One gateway over one base, held twice: as `pg` and as `file`.
struct Twins {
    gateway: Gateway,
    base: Infobase,
    _postgres: PostgresBase,
}

impl Twins {
    fn start() -> Self {
        Self::serve(demo::build(&all_kinds()), PostgresBase::with(&all_kinds()), "")
    }

    fn rare() -> Self {
        Self::serve(demo::build(&rare_features()), PostgresBase::with(&rare_features()), "")
    }

    fn of(base: Infobase, settings: &str) -> Self {
        let postgres = PostgresBase::load(&base, PART_SIZE);
        Self::serve(base, postgres, settings)
    }

    /// `settings` are lines of TOML for each base.
    fn serve(base: Infobase, postgres: PostgresBase, settings: &str) -> Self {
        let launch = crate::onegate();
        let (url, path) = (json!(postgres.reader_url()), json!(write_file(&base, launch.folder())));
        let config = format!("[bases.pg]\nsource = {url}\n{settings}\n[bases.file]\nsource = {path}\n{settings}\n");
        Self { gateway: launch.config(&config).serve(), base, _postgres: postgres }
    }

    /// The status and the body from each base.
    fn both(&self, method: &str, request: &Value) -> [(u16, Value); 2] {
        ["pg", "file"].map(|base| {
            let mut request = request.clone();
            request["base"] = base.into();
            self.gateway.raw(method, request)
        })
    }

    /// PostgreSQL's answer, once the file has given the same rows.
    #[track_caller]
    fn agreed(&self, method: &str, request: &Value) -> Value {
        let [(pg_status, pg), (file_status, file)] = self.both(method, request);
        assert!(pg_status == 200 && file_status == 200, "{request:#}\npg: {}\nfile: {}", pg["error"], file["error"]);
        assert_eq!(lines(&pg, request), lines(&file, request), "{request:#}");
        pg
    }

    #[track_caller]
    fn answer(&self, text: &str, params: Value) -> Value {
        self.agreed("data.query", &json!({"text": text, "params": params, "limit": 10_000}))
    }

    /// Each row as its cells' texts with ` | ` between. They are sorted unless the query orders them.
    #[track_caller]
    fn with(&self, text: &str, params: Value) -> Vec<String> {
        lines(&self.answer(text, params), &json!(text))
    }

    #[track_caller]
    fn rows(&self, text: &str) -> Vec<String> {
        self.with(text, json!({}))
    }

    /// The error, which both bases must give alike.
    #[track_caller]
    fn refusal(&self, text: &str, params: Value, code: &str) -> Value {
        let [(_, pg), (_, file)] = self.both("data.query", &json!({"text": text, "params": params}));
        assert_eq!(
            (&pg["error"]["code"], &file["error"]["code"]),
            (&json!(code), &json!(code)),
            "{text}\n{pg}\n{file}"
        );
        pg["error"].clone()
    }

    /// The demo's own rows of a table, from which expected values are worked out.
    fn records(&self, object: &str) -> Vec<Record<'_>> {
        let table = self.base.table_of(object).unwrap();
        table.rows.iter().map(|row| Record(table, row)).collect()
    }

    /// The description or code of a catalog's record.
    fn name_of(&self, object: &str, field: &str, id: &Stored) -> String {
        self.records(object).iter().find(|record| record.get("Ref") == id).unwrap().text(field)
    }
}

fn lines(answer: &Value, request: &Value) -> Vec<String> {
    let row = |row: &Value| row.as_array().unwrap().iter().map(shown).collect::<Vec<_>>().join(" | ");
    let mut rows: Vec<String> = answer["rows"].as_array().unwrap().iter().map(row).collect();
    if !["УПОРЯДОЧ", "ORDER BY"].iter().any(|clause| request.to_string().contains(clause)) {
        rows.sort();
    }
    rows
}

fn shown(cell: &Value) -> String {
    match cell {
        Value::String(text) => text.clone(),
        Value::Number(number) => without_trailing_zeros(number.to_string()),
        Value::Array(rows) => format!("[{}]", rows.iter().map(shown).collect::<Vec<_>>().join("; ")),
        Value::Object(line) if !line.contains_key("type") => line.values().map(shown).collect::<Vec<_>>().join(", "),
        Value::Object(value) => shown(["text", "name", "size", "type"].iter().find_map(|key| value.get(*key)).unwrap()),
        other => other.to_string(),
    }
}

fn without_trailing_zeros(number: String) -> String {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.').to_owned() } else { number }
}

/// `units / 10^scale`, as answers are shown here.
fn decimal(units: i64, scale: u8) -> String {
    without_trailing_zeros(demo::Decimal { units, scale }.to_string())
}

#[derive(Clone, Copy)]
struct Record<'a>(&'a Table, &'a [Stored]);

impl<'a> Record<'a> {
    fn get(&self, field: &str) -> &'a Stored {
        &self.1[self.0.position(field).unwrap_or_else(|| panic!("{} has no {field}", self.0.name))]
    }

    /// NULL counts as 0.
    fn units(&self, field: &str) -> i64 {
        if let Stored::Number(number) = self.get(field) { number.units } else { 0 }
    }

    fn is(&self, field: &str) -> bool {
        *self.get(field) == Stored::Boolean(true)
    }

    /// A string, or a date as answers give it.
    fn text(&self, field: &str) -> String {
        match self.get(field) {
            Stored::String(text) => text.to_string(),
            Stored::DateTime(date) => format!("{}T{}", date.date(), date.time()),
            other => panic!("{field} is {other:?}"),
        }
    }
}

/// Sums by key, and shows the rows that are not all zeros.
fn summed<const N: usize>(rows: impl IntoIterator<Item = (String, [i64; N])>, scales: [u8; N]) -> Vec<String> {
    let mut sums = std::collections::BTreeMap::<String, [i64; N]>::new();
    for (key, amounts) in rows {
        sums.entry(key).or_insert([0; N]).iter_mut().zip(amounts).for_each(|(sum, amount)| *sum += amount);
    }
    sums.retain(|_, amounts| *amounts != [0; N]);
    assert!(!sums.is_empty(), "the expected result is empty, which would prove little");
    let line = |(key, amounts): (String, [i64; N])| {
        let amounts = amounts.iter().zip(scales).map(|(units, scale)| decimal(*units, scale));
        std::iter::once(key).chain(amounts).collect::<Vec<_>>().join(" | ")
    };
    let mut lines: Vec<String> = sums.into_iter().map(line).collect();
    lines.sort();
    lines
}
