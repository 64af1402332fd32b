//! Replaces or adds a whole routine.

use onegate_base::ExactName;

use super::placement::place_for_routine;
use super::{EditError, clean, the_routine};
use crate::lexer::Lexer;
use crate::outline::loose;
use crate::span::{count_breaks, is_space, line_end};
use crate::token::Kind;
use crate::{Directive, RoutineHead, outline};

/// The caller's text, known to be one routine with nothing but comments around it.
struct NewRoutine {
    text: String,
    head: RoutineHead,
}

impl NewRoutine {
    fn read(name: &str, input: &str) -> Result<Self, EditError> {
        let text = clean(input);
        let heads = <[RoutineHead; 1]>::try_from(outline(&text));
        let [head] = heads.map_err(|heads| EditError::NotOneRoutine { found: heads.len() })?;
        let outside = [(0, head.span.start as usize), (head.span.end as usize, text.len())];
        if let Some(at) = outside.into_iter().find_map(|(start, end)| first_code(&text[..end], start)) {
            return Err(EditError::CodeOutsideRoutine { line: count_breaks(&text[..at]) + 1 });
        }
        let found = head.name.of(&text);
        if loose(found) != loose(name) {
            return Err(EditError::NameMismatch { expected: name.into(), found: found.into() });
        }
        Ok(Self { text, head })
    }

    fn comments_before(&self) -> &str {
        self.text[..self.head.span.start as usize].trim_start_matches(is_space)
    }

    fn comments_after(&self) -> &str {
        let after = self.text[self.head.span.end as usize..].trim_end_matches(is_space);
        after.strip_prefix(';').unwrap_or(after)
    }
}

fn first_code(text: &str, from: usize) -> Option<usize> {
    let mut lexer = Lexer::starting_at(text, from);
    let token = lexer.find(|token| token.kind != Kind::Semicolon).map(|token| token.span);
    lexer.hash_lines.first().copied().or(token).map(|span| span.start as usize)
}

/// The annotations and what stands between them and the signature.
fn prelude<'a>(text: &'a str, head: &RoutineHead) -> &'a str {
    &text[head.span.start as usize..head.signature.start as usize]
}

/// Replaces a routine with `routine_text`, which must declare the same name.
///
/// The old annotations stay if the new text has none, and so does the old doc comment: an author who sends only
/// the code does not mean to move it from the client to the server. To drop them, replace a fragment.
pub fn replace_routine(text: &str, name: &str, routine_text: &str) -> Result<String, EditError> {
    let old = the_routine(text, name)?;
    let new = NewRoutine::read(name, routine_text)?;
    let (before, after) = (&text[..old.span.start as usize], &text[old.span.end as usize..]);
    let has_comment = new.head.doc.is_some() || !new.comments_before().is_empty();
    let without_doc = if has_comment { &text[..old.span_with_doc().start as usize] } else { before };
    // The same text sent again must not pile up comments that a blank line parts from the routine.
    let without_repeat = before.strip_suffix(new.comments_before()).filter(|rest| rest.len() < without_doc.len());
    let kept_before = without_repeat.unwrap_or(without_doc);
    let inner_doc = old.doc.filter(|doc| doc.start > old.span.start);
    let prelude = match (new.head.annotations.is_empty(), inner_doc) {
        (true, Some(doc)) if has_comment => text[old.span.start as usize..doc.start as usize].to_owned(),
        (true, _) => prelude(text, &old).to_owned(),
        (false, Some(doc)) if !has_comment => format!("{}\n{}", doc.of(text), prelude(&new.text, &new.head)),
        (false, _) => prelude(&new.text, &new.head).to_owned(),
    };
    let code = new.head.signature.to(new.head.span).of(&new.text);
    Ok([kept_before, new.comments_before(), &prelude, code, &ending(new.comments_after(), after)].concat())
}

/// Puts the comments that follow the new routine in place of the one on the old routine's last line.
fn ending(comments: &str, after: &str) -> String {
    if comments.is_empty() || after.strip_prefix(comments).is_some_and(|rest| line_end(rest, 0) == 0) {
        return after.to_owned();
    }
    let (last_line, below) = after.split_at(line_end(after, 0));
    if first_code(last_line, 0).is_some() { format!("{comments}\n{after}") } else { format!("{comments}{below}") }
}

/// Adds a routine after the others and before the module's own statements.
pub fn add_routine(text: &str, name: &str, routine_text: &str) -> Result<String, EditError> {
    let new = NewRoutine::read(name, routine_text)?;
    let name = new.head.name.of(&new.text);
    if let Some(existing) = outline(text).iter().find(|head| ExactName::same(head.name.of(text), name)) {
        return Err(EditError::RoutineExists { name: existing.name.of(text).into(), line: existing.line });
    }
    let (before, after) =
        text.split_at(place_for_routine(text, new.head.directive(&new.text) == Some(Directive::AtClient)));
    let gap_before = if before.trim_matches(is_space).is_empty() {
        0
    } else {
        2_u32.saturating_sub(count_breaks(&before[before.trim_end_matches(is_space).len()..]))
    };
    let blank_follows = after[..line_end(after, 0)].trim_matches(is_space).is_empty();
    let gap_after = if blank_follows { "\n" } else { "\n\n" };
    Ok([before, &"\n".repeat(gap_before as usize), new.text.trim_matches(is_space), gap_after, after].concat())
}
