//! From a frame of a stack to the line that failed. Errors come from running code, so this reads the active layer.

use onegate_metadata::{Address, Configuration, Kind, Object};
use onegate_snapshots::{Activation, ModuleText, Set};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Facts, Linker, rounded};
use crate::stack::{Frame, ReadFrom, Stack};
use crate::words::{closeness, shape};

const LINES_AROUND: u32 = 3;
const MAX_LINE_CHARS: usize = 200;
const MIN_NAME_CLOSENESS: f32 = 0.8;
const MIN_QUOTE_CLOSENESS: f32 = 0.8;
/// A shorter quote, such as `Возврат`, stands in too many lines to find one.
const MIN_QUOTE_LETTERS: usize = 12;
const COMPARED_LETTERS: usize = 40;
/// How far from its number a quoted line is looked for.
const MAX_DRIFT: u32 = 400;
/// The outer frames of a deep stack are not worth a search each.
const MAX_SEARCHED_FRAMES: usize = 30;

#[derive(Debug, Serialize, JsonSchema)]
pub struct LinkedFrame {
    /// As the error gives it.
    place: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    quote: String,
    #[serde(flatten)]
    found: Outcome,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
enum Outcome {
    Found {
        /// The routine or, outside any, the module.
        at: Address,
        line: u32,
        confidence: f32,
        /// Numbered lines, with `>` at the frame's own.
        code: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        notes: Vec<String>,
    },
    Missing {
        unmatched: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        nearest: Vec<String>,
    },
}

fn missing(reason: impl ToString) -> Outcome {
    Outcome::Missing { unmatched: reason.to_string(), nearest: Vec::new() }
}

impl Linker<'_> {
    pub(super) fn error(&self, stack: &Stack) -> Facts {
        let link = |(depth, frame): (usize, &Frame)| LinkedFrame {
            place: format!("{} {}({})", frame.extension.as_deref().unwrap_or_default(), frame.place, frame.line)
                .trim_start()
                .to_owned(),
            quote: frame.quote.clone(),
            found: self.locate(frame, stack.source, depth < MAX_SEARCHED_FRAMES).unwrap_or_else(|outcome| outcome),
        };
        let cut =
            (stack.frames_left_out > 0).then(|| format!("The last {} frames are left out.", stack.frames_left_out));
        Facts {
            frames: stack.frames.iter().enumerate().map(link).collect(),
            message: stack.message.clone(),
            notes: cut.into_iter().collect(),
            ..Facts::default()
        }
    }

    fn locate(&self, frame: &Frame, source: ReadFrom, may_search: bool) -> Result<Outcome, Outcome> {
        onegate_work::checkpoint();
        let mut at = frame.address(&self.snapshot.main().name).ok_or_else(|| missing("it is not a module's place"))?;
        let set =
            self.set_of(&at, source).ok_or_else(|| missing(format_args!("there is no extension `{}`", at.set)))?;
        let configuration = &set.active.configuration;
        let mut confidence = if source == ReadFrom::Picture { 0.9 * mend(&mut at, configuration) } else { 1.0 };
        let resolved = configuration
            .resolve(&at.in_set(&set.name))
            .map_err(|error| Outcome::Missing { unmatched: error.to_string(), nearest: error.nearest })?;
        let at = resolved.module.ok_or_else(|| missing("it is not a module"))?.address;
        let module = self.snapshot.active_module(&at).ok_or_else(|| missing(format_args!("{at} is empty")))?;
        let text = module.text().ok_or_else(|| missing(format_args!("{at} is protected or cannot be read")))?;
        let (mut line, mut notes) = (frame.line, Vec::new());
        match quoted_line(text, frame, may_search) {
            Some(found) if found == line => confidence = confidence.max(0.95),
            Some(found) => {
                notes
                    .push(format!("The quoted code is at line {found}, not {line}: the module or the number differs."));
                (line, confidence) = (found, confidence * 0.8);
            }
            None if !(1..=text.line_count()).contains(&line) => {
                return Err(missing(format_args!(
                    "{at} has {} lines, so the error is from another version",
                    text.line_count()
                )));
            }
            None if is_code(&frame.quote) => {
                notes.push("This line is not the quoted one: the error may be from another version.".into());
                confidence *= 0.7;
            }
            None => {}
        }
        if module.activation != Activation::Active {
            notes.push("This is the running code. The module also has saved changes that are not applied.".into());
        }
        let at = text.routine_at(line).map_or_else(|| at.clone(), |routine| at.child(Kind::Method, routine.name));
        Ok(Outcome::Found { at, line, confidence: rounded(confidence), code: excerpt(text, line), notes })
    }

    fn set_of(&self, at: &Address, source: ReadFrom) -> Option<&Set> {
        let misread = || {
            if source == ReadFrom::Picture {
                nearest(&at.set, self.snapshot.sets().iter(), |set| &set.name)
            } else {
                None
            }
        };
        self.snapshot.set(&at.set).or_else(|| misread().map(|(set, _)| set))
    }
}

/// The one item whose name is close to a misread one.
fn nearest<'a, T>(
    read: &str,
    items: impl Iterator<Item = &'a T>,
    name: impl Fn(&T) -> &String,
) -> Option<(&'a T, f32)> {
    let read = shape(read);
    let is_near_in_length = |item: &&T| name(item).chars().count().abs_diff(read.len()) <= read.len() / 4 + 1;
    let mut scored: Vec<_> =
        items.filter(is_near_in_length).map(|item| (item, closeness(&read, &shape(name(item))))).collect();
    scored.sort_by(|left, right| right.1.total_cmp(&left.1));
    // A name of four letters may still have one wrong.
    let least = MIN_NAME_CLOSENESS.min(1.0 - 1.0 / read.len().max(4) as f32);
    scored.first().copied().filter(|(_, best)| *best >= least && scored.get(1).is_none_or(|(_, next)| next < best))
}

/// Replaces each misread name by the real one, and says how close they were.
fn mend(at: &mut Address, configuration: &Configuration) -> f32 {
    let (mut owner, mut confidence): (Option<&Object>, f32) = (None, 1.0);
    for step in at.steps.iter_mut().filter(|step| step.kind != Kind::Module) {
        let candidates: Vec<&Object> = match owner {
            None => configuration.objects_of(step.kind).collect(),
            Some(owner) => configuration.children(owner, step.kind).collect(),
        };
        let read = step.name.as_deref().unwrap_or_default();
        let Some((object, closeness)) = nearest(read, candidates.into_iter(), |object| &object.name) else { break };
        (step.name, owner, confidence) = (Some(object.name.clone()), Some(object), confidence * closeness);
    }
    confidence
}

/// Older versions put the message after the place, and newer ones the line.
fn is_code(quote: &str) -> bool {
    quote.contains([';', '='])
}

/// The line nearest to the frame's own that starts like its quote.
fn quoted_line(text: &ModuleText, frame: &Frame, may_search: bool) -> Option<u32> {
    let mut quote = shape(&frame.quote);
    quote.truncate(COMPARED_LETTERS);
    let drift = if may_search && quote.len() >= MIN_QUOTE_LETTERS { MAX_DRIFT } else { 0 };
    let first = frame.line.min(text.line_count()).saturating_sub(drift).max(1);
    let lines = text.lines(first..=frame.line.saturating_add(drift).min(text.line_count()).max(first));
    let mut numbered: Vec<(u32, &str)> = (first..).zip(lines.lines()).collect();
    numbered.sort_by_key(|(number, _)| number.abs_diff(frame.line));
    let fits = |(number, line): &(u32, &str)| {
        let line = shape(line);
        let length = line.len().min(quote.len());
        let least = if *number == frame.line { 4 } else { MIN_QUOTE_LETTERS.max(quote.len() * 3 / 4) };
        length >= least && closeness(&line[..length], &quote[..length]) >= MIN_QUOTE_CLOSENESS
    };
    numbered.into_iter().find(fits).map(|(number, _)| number)
}

fn excerpt(text: &ModuleText, line: u32) -> String {
    let first = line.saturating_sub(LINES_AROUND).max(1);
    let show = |(number, code): (u32, &str)| {
        let code: String = code.trim_end().chars().take(MAX_LINE_CHARS).collect();
        format!("{number}{} {code}", if number == line { '>' } else { ':' })
    };
    (first..).zip(text.lines(first..=line + LINES_AROUND).lines()).map(show).collect::<Vec<_>>().join("\n")
}
