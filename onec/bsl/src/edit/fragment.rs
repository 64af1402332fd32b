//! Replaces a piece of text that occurs once.

use memchr::memmem::Finder;
use onegate_base::ExactName;

use super::{EditError, MAX_LISTED_LINES, clean, the_routine};
use crate::span::{is_space, line_end, line_start};
use crate::{LineIndex, Span};

/// Replaces `old`, which must occur exactly once in the module, or in the lines of `routine` and its doc comment.
pub fn replace_fragment(text: &str, routine: Option<&str>, old: &str, new: &str) -> Result<String, EditError> {
    let (old, new) = (clean(old), clean(new));
    if old.is_empty() {
        return Err(EditError::EmptyFragment);
    }
    let head = routine.map(|name| the_routine(text, name)).transpose()?;
    let scope = head.as_ref().map_or(0..text.len(), |head| whole_lines(text, head.span_with_doc()));
    let routine = head.map(|head| head.name.of(text).to_owned());
    let found: Vec<_> = occurrences(&text[scope.clone()], &old).into_iter().map(|at| scope.start + at).collect();
    match found[..] {
        [at] => Ok([&text[..at], &new, &text[at + old.len()..]].concat()),
        [] => Err(EditError::FragmentNotFound { routine, similar: similar_lines(text, &old) }),
        _ => {
            let index = LineIndex::new(text);
            let lines = found.iter().take(MAX_LISTED_LINES).map(|&at| index.line(at as u32)).collect();
            Err(EditError::AmbiguousFragment { routine, occurrences: found.len(), lines })
        }
    }
}

/// Widens a routine to its indentation, its trailing comment and its line end, but never into other code.
fn whole_lines(text: &str, span: Span) -> std::ops::Range<usize> {
    let (start, end) = (span.start as usize, span.end as usize);
    let is_blank = |part: &str| crate::token_spans(part).next().is_none();
    let (first, last) = (line_start(text, start), text.len().min(line_end(text, end) + 1));
    (if is_blank(&text[first..start]) { first } else { start })..(if is_blank(&text[end..last]) { last } else { end })
}

/// Occurrences that do not overlap; but one that overlaps a lone match makes it ambiguous too.
fn occurrences(text: &str, fragment: &str) -> Vec<usize> {
    let finder = Finder::new(fragment);
    let mut found: Vec<_> = finder.find_iter(text.as_bytes()).collect();
    if let [only] = found[..] {
        found.extend(finder.find(&text.as_bytes()[only + 1..]).map(|at| only + 1 + at));
    }
    found
}

fn similar_lines(text: &str, fragment: &str) -> Vec<u32> {
    let squeeze = |text: &str| ExactName::letters(text).filter(|&c| !is_space(c)).collect::<String>();
    let (mut squeezed, mut starts) = (String::new(), vec![]);
    for line in text.split('\n') {
        starts.push(squeezed.len());
        squeezed += &squeeze(line);
    }
    let fragment = squeeze(fragment);
    if fragment.is_empty() {
        return vec![];
    }
    let line = |(at, _)| starts.partition_point(|&start| start <= at) as u32;
    squeezed.match_indices(&fragment).take(MAX_LISTED_LINES).map(line).collect()
}
