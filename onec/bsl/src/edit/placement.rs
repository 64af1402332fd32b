//! Chooses where a new routine goes.

use crate::preprocessor::contexts_at;
use crate::span::{comment_above, line_end, line_start};
use crate::tree::Module;
use crate::{Contexts, InstructionKind, Span, parse};

/// The offset at which to insert a routine: after the declarations, before the body, and outside `#Если`.
pub(super) fn place_for_routine(text: &str, for_client: bool) -> usize {
    let module = parse(text).module;
    let wanted = if for_client { Contexts::ALL } else { module_guard(&module).unwrap_or(Contexts::ALL) };
    let fits = |at: &usize| contexts_at(&module.instructions, *at as u32) == wanted;
    let after_variables = module.variables.last().map_or(0, |variable| after_variable(text, variable.name));
    let after_routines = module.routines.iter().map(|routine| after_code(text, routine.head.span.end as usize));
    let earliest = after_routines.clone().next_back().unwrap_or(0).max(after_variables);
    let body = module.body.iter().map(|statement| statement.span.start as usize).find(|&start| start >= earliest);
    let latest = body.unwrap_or(text.len());
    if earliest == 0 && body.is_none() && fits(&latest) {
        return latest;
    }
    let first = if earliest == 0 { start_of_code(text, &module, latest) } else { earliest };
    let after_instructions = module.instructions.iter().map(|line| text.len().min(line.span.end as usize + 1));
    let later = after_instructions.filter(|at| (first..=latest).contains(at));
    // When the body starts inside the last routine's `#Если`, the place is before that block.
    let openers = module.instructions.iter().rev().filter(|line| line.kind == InstructionKind::If);
    let before_blocks = openers.map(|line| with_comment(text, line.span.start as usize));
    let earlier = before_blocks.filter(|at| (after_variables..first).contains(at));
    std::iter::once(first).chain(later).chain(earlier).find(fits).unwrap_or(first)
}

/// The contexts of a `#Если Сервер …` around the whole module, as object and manager modules have by convention.
/// It is nobody's own condition: a routine left outside it would be compiled on the client.
fn module_guard(module: &Module) -> Option<Contexts> {
    let opener = module.instructions.first().filter(|line| line.kind == InstructionKind::If)?;
    let for_server = opener.contexts.overlaps(Contexts::SERVER) && !opener.contexts.overlaps(Contexts::THIN_CLIENT);
    let inside = |offset| !contexts_at(&module.instructions, offset).overlaps(Contexts::THIN_CLIENT);
    let holds_all = module.routines.iter().all(|routine| inside(routine.head.name.start));
    (for_server && holds_all).then_some(opener.contexts)
}

/// The start of the next line, unless more code follows on this one.
fn after_code(text: &str, at: usize) -> usize {
    let end = line_end(text, at);
    let rest = &text[at..end];
    if crate::token_spans(rest).all(|token| token.of(rest) == ";") { text.len().min(end + 1) } else { at }
}

fn after_variable(text: &str, name: Span) -> usize {
    let rest = &text[name.end as usize..];
    let semicolon = crate::token_spans(rest).take(2).find(|token| token.of(rest) == ";");
    semicolon.map_or(text.len(), |token| after_code(text, (name.end + token.end) as usize))
}

fn start_of_code(text: &str, module: &Module, body: usize) -> usize {
    with_comment(text, module.instructions.first().map_or(body, |line| body.min(line.span.start as usize)))
}

fn with_comment(text: &str, at: usize) -> usize {
    line_start(text, comment_above(text, at).map_or(at, |comment| comment.start as usize))
}
