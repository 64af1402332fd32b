//! Compares an `&ИзменениеИКонтроль` copy with the routine that it was copied from.

use onegate_base::ExactName;
use onegate_bsl::{InstructionKind, LineIndex, RoutineHead, outline};
use schemars::JsonSchema;
use serde::Serialize;

/// The first place where the copy, without its own changes, differs from the original.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Drift {
    pub original_line: u32,
    pub original: String,
    pub copy_line: u32,
    pub copy: String,
}

/// Blank lines and indentation do not count; comments and the names of parameters do.
pub(crate) fn drift(original_text: &str, name: &str, copy_text: &str, copy: &RoutineHead) -> Option<Drift> {
    let original =
        outline(original_text).into_iter().find(|head| ExactName::same(head.name.of(original_text), name))?;
    let (theirs, ours) = (controlled_lines(original_text, &original), controlled_lines(copy_text, copy));
    let differing = theirs.into_iter().zip(ours).find(|((_, original), (_, copy))| original != copy);
    differing.map(|((original_line, original), (copy_line, copy))| Drift { original_line, original, copy_line, copy })
}

/// What a copy must repeat, with line numbers. The last entry stands for the end, so that lengths differ visibly.
fn controlled_lines(text: &str, head: &RoutineHead) -> Vec<(u32, String)> {
    let index = LineIndex::new(text);
    let parameters: Vec<&str> = head.parameters.iter().map(|parameter| parameter.name.of(text)).collect();
    let mut lines = vec![(head.line, format!("({})", parameters.join(", ")))];
    let mut inserted = false;
    for number in index.line(head.signature.end) + 1..head.last_line {
        let line = index.text(number).trim();
        match InstructionKind::of_line(line) {
            Some(kind @ (InstructionKind::Insert | InstructionKind::EndInsert)) => {
                inserted = kind == InstructionKind::Insert
            }
            Some(InstructionKind::Delete | InstructionKind::EndDelete) => {}
            _ if inserted || line.is_empty() => {}
            _ => lines.push((number, line.to_owned())),
        }
    }
    lines.push((head.last_line, "the end of the routine".into()));
    lines
}
