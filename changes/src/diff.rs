//! Line diffs of module texts.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use onegate_base::ExactName;
use onegate_bsl::{RoutineHead, outline};
pub use onegate_metadata::tree::ChangeKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffOp, DiffTag};

const CONTEXT_LINES: usize = 3;
/// Past this, the diff of two very different texts is still right but no longer the smallest.
const DIFF_TIME: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RoutineChange {
    pub name: String,
    pub change: ChangeKind,
}

/// Lines with their ends. Only LF ends a line, as everywhere in the gateway.
pub(crate) fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

pub(crate) fn operations(before: &[&str], after: &[&str]) -> Vec<DiffOp> {
    let deadline = Instant::now() + DIFF_TIME;
    // Async code asks for diffs, and other calls must not wait for a long one.
    onegate_work::compute(|| similar::capture_diff_slices_deadline(Algorithm::Myers, before, after, Some(deadline)))
}

/// The hunks of a unified diff. Each header names the routine in which the hunk's first change lies.
pub fn unified(before: &str, after: &str) -> String {
    let (old, new) = (lines(before), lines(after));
    let (old_routines, new_routines) = (outline(before), outline(after));
    let mut diff = String::new();
    for hunk in similar::group_diff_ops(operations(&old, &new), CONTEXT_LINES) {
        let routine = hunk.iter().filter(|op| op.tag() != DiffTag::Equal).find_map(|op| {
            routine_in(after, &new_routines, op.new_range()).or(routine_in(before, &old_routines, op.old_range()))
        });
        diff += &similar::udiff::UnifiedHunkHeader::new(&hunk).to_string();
        diff += &routine.map_or("\n".to_owned(), |name| format!(" {name}\n"));
        for op in hunk {
            if op.tag() == DiffTag::Equal {
                push_lines(&mut diff, ' ', &old[op.old_range()]);
            } else {
                push_lines(&mut diff, '-', &old[op.old_range()]);
                push_lines(&mut diff, '+', &new[op.new_range()]);
            }
        }
    }
    diff
}

fn push_lines(diff: &mut String, sign: char, lines: &[&str]) {
    for line in lines {
        diff.push(sign);
        diff.push_str(line);
        if !line.ends_with('\n') {
            diff.push_str("\n\\ No newline at end of file\n");
        }
    }
}

/// The first routine that has one of these lines, counted from 0.
fn routine_in<'a>(text: &'a str, routines: &[RoutineHead], lines: std::ops::Range<usize>) -> Option<&'a str> {
    let head = routines.get(routines.partition_point(|head| head.last_line as usize <= lines.start))?;
    (!lines.is_empty() && head.first_line as usize <= lines.end).then(|| head.name.of(text))
}

/// The routines whose text differs, by name. One that only moved is not listed.
pub fn changed_routines(before: &str, after: &str) -> Vec<RoutineChange> {
    let mut routines: BTreeMap<ExactName, (&str, [Vec<&str>; 2])> = BTreeMap::new();
    for (side, text) in [before, after].into_iter().enumerate() {
        for head in outline(text) {
            let (name, texts) = routines.entry(ExactName::new(head.name.of(text))).or_default();
            *name = head.name.of(text);
            texts[side].push(head.span_with_doc().of(text));
        }
    }
    let changed = routines.into_values().filter(|(_, [old, new])| old != new);
    let describe = |(name, [old, new]): (&str, [Vec<&str>; 2])| RoutineChange {
        name: name.to_owned(),
        change: ChangeKind::of(!old.is_empty(), !new.is_empty()),
    };
    changed.map(describe).collect()
}
