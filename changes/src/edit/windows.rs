//! The part of a module that an edit of one routine can touch, so that many edits do not each read all of it.

use std::ops::Range;

use onegate_base::LooseName;
use onegate_bsl::{RoutineHead, outline};

/// A part of a text, in whole lines, and what takes its place.
#[derive(Debug)]
pub(crate) struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Splice {
    pub fn changes(&self, whole: &str) -> bool {
        whole[self.range.clone()] != self.text
    }
}

/// The routines of one text. They are found when first needed, and follow its edits.
#[derive(Default)]
pub(super) struct Windows(Option<Vec<Routine>>);

struct Routine {
    name: LooseName,
    span: Range<usize>,
    is_closed: bool,
}

impl Routine {
    fn of(head: &RoutineHead, text: &str, offset: usize) -> Self {
        let span = offset + head.span.start as usize..offset + head.span.end as usize;
        Self { name: LooseName::new(head.name.of(text)), span, is_closed: head.closed }
    }
}

impl Windows {
    /// The lines between the routine's neighbours. `None` if that is in any doubt.
    pub fn around(&mut self, text: &str, name: &str) -> Option<Range<usize>> {
        let routines =
            self.0.get_or_insert_with(|| outline(text).iter().map(|head| Routine::of(head, text, 0)).collect());
        let name = LooseName::new(name);
        let mut namesakes = (0..routines.len()).filter(|position| routines[*position].name == name);
        let position = namesakes.next().filter(|_| namesakes.next().is_none())?;
        let (own, previous) = (&routines[position], routines[..position].last());
        let start = previous.map_or(Some(0), |it| Some(it.span.end + text[it.span.end..].find('\n')? + 1))?;
        let line_start = |next: &Routine| text[..next.span.start].rfind('\n').map_or(0, |at| at + 1);
        let end = routines.get(position + 1).map_or(text.len(), line_start);
        let is_apart = start <= own.span.start && own.span.end <= end;
        (is_apart && own.is_closed && previous.is_none_or(|it| it.is_closed)).then_some(start..end)
    }

    pub fn apply(&mut self, text: &mut String, Splice { range, text: new }: &Splice) {
        text.replace_range(range.clone(), new);
        let Some(mut routines) = self.0.take().filter(|_| new.len() < text.len()) else { return };
        let position = routines.partition_point(|routine| routine.span.start < range.start);
        for Routine { span, .. } in &mut routines[position + 1..] {
            *span = span.start + new.len() - range.len()..span.end + new.len() - range.len();
        }
        // The new text may change how what follows is read, as an open `#Удаление` does. The next routine shows that.
        let next = routines.get(position + 1).map(|next| (next.span.clone(), next.is_closed));
        let part = &text[range.start..next.as_ref().map_or(text.len(), |(span, _)| span.end)];
        let mut found = outline(part).into_iter().map(|head| Routine::of(&head, part, range.start));
        let Some(own) = found.next().filter(|own| own.is_closed) else { return };
        if found.map(|each| (each.span, each.is_closed)).eq(next) {
            routines[position] = own;
            self.0 = Some(routines);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::edit::Operation;

    fn lines() -> impl Strategy<Value = String> {
        let line = prop::sample::select(vec![
            "\n",
            "\n",
            "// о\n",
            "&НаСервере\n",
            "#Область О\n",
            "#КонецОбласти\n",
            "#Удаление\n",
            "#КонецУдаления\n",
            "Х = 1;\n",
            "Т = \"а\n",
            "|б\";\n",
            "КонецПроцедуры\n",
            "Процедура Я()\n",
            " // в\n",
            " ",
            ";",
        ]);
        prop::collection::vec(line, 0..3).prop_map(|lines| lines.concat())
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 4000, ..Config::default() })]

        #[test]
        fn edits_in_windows_give_what_they_give_in_the_whole_text(
            gaps in prop::collection::vec(lines(), 4),
            edits in prop::collection::vec((0..4_usize, any::<bool>(), lines(), lines()), 1..5),
        ) {
            let routine = |number: usize| format!("Процедура П{number}()\nМетка{number}();\nКонецПроцедуры");
            let mut text: String = gaps.iter().enumerate().map(|(number, gap)| format!("{}\n{gap}", routine(number))).collect();
            let (mut windows, at) = (Windows::default(), "CommonModule.М".parse().unwrap());
            for (number, is_whole, before, after) in edits {
                let (name, old) = (Some(format!("П{number}")), format!("Метка{number}();\n"));
                let operation = if is_whole {
                    Operation::Routine { name, text: format!("{before}{}{after}", routine(number)), create: false }
                } else {
                    Operation::Fragment { routine: name, new: format!("{before}{old}{after}"), old }
                };
                let expected = operation.apply(&text, None, &at).ok();
                let splice = operation.splice(&text, &mut windows, None, &at).ok();
                splice.iter().for_each(|splice| windows.apply(&mut text, splice));
                prop_assert_eq!(splice.map(|_| &text), expected.as_ref());
            }
        }
    }
}
