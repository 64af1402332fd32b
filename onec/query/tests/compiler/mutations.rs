//! Seeded splices of the cases' queries, most of which are wrong in some way.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use onegate_base::Parameters;
use onegate_metadata::{Place, PlacePart, Visibility};
use onegate_query::{Access, Engine, Environment, ErrorKind};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::demo::PLAIN;
use crate::stand_ins::Base;

static QUERIES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut queries = Vec::new();
    for file in std::fs::read_dir("tests/cases").unwrap() {
        let cases = std::fs::read_to_string(file.unwrap().path()).unwrap();
        queries.extend(cases.lines().filter_map(|line| line.strip_prefix("> ")).map(String::from));
    }
    queries.sort();
    queries
});

/// Opens everything, and notes what it was asked about.
#[derive(Default)]
struct Asked(RefCell<BTreeSet<Place>>);

impl Access for Asked {
    fn visibility(&self, place: Place) -> Visibility {
        self.0.borrow_mut().insert(place);
        Visibility::Open
    }
}

fn assert_readers_agree(text: &str) {
    let (demo, access) = (&*PLAIN, Asked::default());
    let predefined = |object: &_| Some(demo.predefined(object).into_iter().map(|(name, _)| name).collect());
    let checked = onegate_query::check(text, &demo.schema, &predefined);
    let reads = onegate_query::reads(text, &demo.schema, &[]);
    let environment = Environment {
        schema: &demo.schema,
        storage: &demo.storage,
        engine: Engine::Postgres,
        year_offset: 0,
        data_area: 0,
        access: &access,
    };
    let parameters = Parameters::from_json(&serde_json::from_str(crate::PARAMETERS).unwrap()).unwrap();
    let mut base = Base { demo, found: &[], year_offset: 0, asked: Vec::new() };
    let Ok(explained) = onegate_query::explain(text, &parameters, environment, &mut base) else { return };

    let mistake = checked.errors.iter().find(|error| error.kind != ErrorKind::Misspelled);
    assert_eq!(mistake, None, "the check refuses what compiles: {text}");
    for column in explained.columns.iter().filter(|column| column.name != "#level") {
        assert!(checked.columns.as_ref().is_none_or(|names| names.contains(&column.name)), "{text}");
    }
    let reads = reads.unwrap();
    let is_listed =
        |place: &Place| reads.used.contains(place) || reads.columns.iter().any(|it| it.places.contains(place));
    // The platform shows and sorts an item by its presentation, and the gateway by its standard fields.
    let is_presented =
        |place: &Place| matches!(place.part, PlacePart::Standard(_)) && is_listed(&place.with(PlacePart::Presentation));
    // Only the gateway reads a table to find a predefined item or the accounts.
    let mut fields = access.0.into_inner().into_iter().filter(|place| place.part != PlacePart::Rows);
    let missed = fields.find(|place| !is_listed(place) && !is_presented(place));
    assert_eq!(missed.map(|place| demo.name(place)), None, "the agent's route does not see this in: {text}");
}

#[test]
fn the_check_and_the_agents_route_agree_with_the_compiler() {
    QUERIES.iter().for_each(|text| assert_readers_agree(text));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// `PROPTEST_CASES` sets how many texts there are. Each is spliced in many ways.
    #[test]
    fn they_agree_on_spliced_queries_and_none_panics(text: Index, edits in prop::collection::vec(any::<[Index; 3]>(), 12)) {
        let pieces = |text: &Index| Vec::from_iter(text.get(&QUERIES).split_inclusive([' ', '(', '.']));
        for edits in edits.chunks(2).chain(edits.chunks(1)) {
            let mut words = pieces(&text);
            for [place, donor, word] in edits {
                *place.get_mut(&mut words) = *word.get(&pieces(donor));
            }
            assert_readers_agree(&words.concat());
        }
    }
}
