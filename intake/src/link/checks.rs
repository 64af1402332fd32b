//! Checks a pasted fragment or query, and lists the objects that it names.

use std::sync::LazyLock;

use onegate_analysis::{BodyReader, Draft, Severity, check_draft};
use onegate_base::Result;
use onegate_metadata::{Address, Kind, Object};
use onegate_snapshots::LayerChoice;
use onegate_snapshots::indexes::SnapshotReader;
use regex::Regex;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Facts, Link, Linker};
use crate::text::Fragment;
use crate::{TextKind, pattern};

const MAX_NAMED_OBJECTS: usize = 100;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Finding {
    severity: Severity,
    line: u32,
    column: u32,
    message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    nearest: Vec<String>,
}

/// `Справочники.Товары`, `Справочник.Товары` or `Цены.Рассчитать`.
static DOTTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[^\w.])(?:Метаданные\.)?(\w+)\.(\w+)"));

impl Linker<'_> {
    pub(super) fn check(&self, fragment: &Fragment, facts: &mut Facts) -> Result<()> {
        let reader = SnapshotReader::new(self.snapshot, LayerChoice::Working);
        let schema = self.snapshot.schema(LayerChoice::Working);
        let finding = |severity, line: u32, column, message, nearest| Finding {
            severity,
            line: line + fragment.lines_before,
            column,
            message,
            nearest,
        };
        if fragment.kind == TextKind::Query {
            let predefined =
                |object: &Object| reader.predefined(&schema.sets().find_map(|set| set.address_of(object.uuid))?);
            facts.findings.extend(onegate_query::check(&fragment.text, schema, &predefined).errors.into_iter().map(
                |error| {
                    let at = error.position.unwrap_or_default();
                    finding(Severity::Error, at.line, at.column, error.message, error.nearest)
                },
            ));
        } else {
            let found = check_draft(&reader.workspace(), Draft::Loose, &fragment.text).into_iter();
            facts
                .findings
                .extend(found.map(|each| finding(each.severity, each.line, each.column, each.message, each.nearest)));
        }
        facts.gaps.extend(reader.gaps()?);
        let find = |kind, name: &str| schema.find(kind, name).map(|found| found.set.address(&[found.object]));
        for parts in DOTTED.captures_iter(&fragment.text) {
            onegate_work::checkpoint();
            if facts.links.links.len() + facts.links.unmatched.len() >= MAX_NAMED_OBJECTS {
                facts.notes.push(format!("Only the first {MAX_NAMED_OBJECTS} objects are listed."));
                break;
            }
            let (first, second, term) = (&parts[1], &parts[2], format!("{}.{}", &parts[1], &parts[2]));
            let link = |at| Link::new(&term, at, 1.0);
            // In code `Документ.Дата` is a variable's field, and so is it after `КАК Документ` in a query.
            match (Kind::parse_plural(first), Kind::parse(first)) {
                (Some(kind), _) if kind.is_top_level() => facts.links.add(&term, find(kind, second).map(link)),
                (_, Some(kind)) => find(kind, second).into_iter().for_each(|at| facts.links.add(&term, Some(link(at)))),
                _ if fragment.kind == TextKind::Code => {
                    let routine = find(Kind::CommonModule, first).and_then(|module| self.routine(&module, second));
                    routine.into_iter().for_each(|at| facts.links.add(&term, Some(link(at))));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn routine(&self, module: &Address, name: &str) -> Option<Address> {
        Some(module.child(Kind::Method, self.snapshot.working_module(module)?.text()?.routine_named(name)?.name))
    }
}
