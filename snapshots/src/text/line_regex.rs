//! A regular expression whose search can be stopped, also in the middle of a huge line.

use std::sync::OnceLock;

use onegate_base::{Problem, Result};
use onegate_work::checkpoint;
use regex::{Regex, RegexBuilder};
use regex_automata::nfa::thompson::{self, NFA, State, WhichCaptures};
use regex_automata::util::primitives::StateID;
use regex_automata::util::syntax;
use regex_syntax::hir::{Hir, HirKind};

const MAX_PROGRAM_BYTES: usize = 8 << 20;
/// A search takes at worst one step for each byte of a line and each position of the pattern. `regex` cannot be
/// stopped, so it gets no line that could take more than this.
const MAX_STEPS_AT_ONCE: usize = 8 << 20;
const STEPS_BETWEEN_CHECKS: usize = 1 << 16;

pub struct LineRegex {
    regex: Regex,
    positions: usize,
    /// For the lines that are too long for `regex`.
    automaton: OnceLock<Option<NFA>>,
}

impl LineRegex {
    /// `tree` is `source`, parsed.
    pub fn new(source: &str, tree: Option<&Hir>) -> Result<Self> {
        let regex = RegexBuilder::new(source).case_insensitive(true).size_limit(MAX_PROGRAM_BYTES).build();
        let hint = "The syntax has no look-around or back-references. For a plain string use `text`.";
        let regex = regex.map_err(|error| Problem::invalid(error, hint))?;
        Ok(Self { regex, positions: tree.map_or(1, positions), automaton: OnceLock::new() })
    }

    /// Tells whether each line of one text matches.
    pub fn matcher(&self) -> impl FnMut(&str) -> bool {
        let mut unchecked = STEPS_BETWEEN_CHECKS;
        move |line| {
            let steps = self.positions.saturating_mul(line.len() + 1);
            unchecked = unchecked.saturating_add(steps);
            if unchecked >= STEPS_BETWEEN_CHECKS {
                unchecked = 0;
                checkpoint();
            }
            if steps > MAX_STEPS_AT_ONCE
                && let Some(automaton) = self.automaton()
            {
                return matches_stepwise(automaton, line);
            }
            self.regex.is_match(line)
        }
    }

    fn automaton(&self) -> Option<&NFA> {
        let build = || {
            let mut compiler = NFA::compiler();
            compiler.syntax(syntax::Config::new().case_insensitive(true));
            compiler.configure(thompson::Config::new().which_captures(WhichCaptures::None));
            compiler.build(self.regex.as_str()).ok()
        };
        self.automaton.get_or_init(build).as_ref()
    }
}

/// How many places of a pattern a search can be at, with its repetitions written out.
fn positions(tree: &Hir) -> usize {
    match tree.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Repetition(repetition) => {
            positions(&repetition.sub).saturating_mul(repetition.max.unwrap_or(repetition.min).max(1) as usize)
        }
        other => other.subs().iter().map(positions).fold(1, usize::saturating_add),
    }
}

/// Follows every state of the automaton at once, a byte at a time.
fn matches_stepwise(automaton: &NFA, line: &str) -> bool {
    let bytes = line.as_bytes();
    let mut visited_at = vec![usize::MAX; automaton.states().len()];
    let (mut pending, mut following, mut steps) = (Vec::<StateID>::new(), Vec::new(), 0_usize);
    for at in 0..=bytes.len() {
        if line.is_char_boundary(at) {
            pending.push(automaton.start_anchored());
        }
        while let Some(state) = pending.pop() {
            if std::mem::replace(&mut visited_at[state.as_usize()], at) == at {
                continue;
            }
            steps += 1;
            if steps.is_multiple_of(STEPS_BETWEEN_CHECKS) {
                checkpoint();
            }
            match automaton.state(state) {
                State::Match { .. } => return true,
                State::ByteRange { trans } => following.extend(trans.matches(bytes, at).then_some(trans.next)),
                State::Sparse(transitions) => following.extend(transitions.matches(bytes, at)),
                State::Dense(transitions) => following.extend(transitions.matches(bytes, at)),
                State::Look { look, next } => {
                    pending.extend(automaton.look_matcher().matches(*look, bytes, at).then_some(*next));
                }
                State::Union { alternates } => pending.extend(alternates),
                State::BinaryUnion { alt1, alt2 } => pending.extend([alt1, alt2]),
                State::Capture { next, .. } => pending.push(*next),
                State::Fail => {}
            }
        }
        std::mem::swap(&mut pending, &mut following);
    }
    false
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PATTERN: &str =
        r"((а|Б|ё|z|1|\.| |\\d|\\s|\[\^а\]|\(а\|1z\)|\(\?-i:Б\))(\*|\+|\?|\{2\}|\{0,3\})?|\^|\$|\\b|\\B|\|){1,6}";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_stepwise_search_agrees_with_the_library(
            source in PATTERN,
            lines in prop::collection::vec("[аАбБёЁzZ1 №]{0,8}", 20),
        ) {
            let regex = LineRegex::new(&source, None).unwrap();
            for line in lines {
                prop_assert_eq!(matches_stepwise(regex.automaton().unwrap(), &line), regex.regex.is_match(&line), "{}", line);
            }
        }
    }
}
