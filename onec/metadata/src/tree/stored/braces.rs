//! Stored text in braces: cut into the share of each node, and compared value by value.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use onegate_formats::braces::{self, Node};
use similar::{Algorithm, DiffTag};

use super::{Content, IMPLIED, StoredText, Texts, readable};
use crate::tree::PropertyChange;
use crate::{Kind, Result, Step};

/// Past this many changed values, the two whole texts are easier to read than a list.
const MAX_VALUES: usize = 1000;
/// Past this, long lists are still compared in full, but may be aligned less well.
const ALIGNING_TIME: Duration = Duration::from_secs(1);

enum Mark {
    /// The value is the text of another node.
    Node(Vec<Step>),
    /// A property has all of the value.
    Slot(&'static str),
    /// The tree has all of the value in another way, as it has a list's members.
    Cut,
}

/// What a decoder says of the values that it reads, by where they start. The default one records nothing.
#[derive(Default)]
pub(crate) struct Marks(Option<RefCell<HashMap<usize, Mark>>>);

impl Marks {
    fn put(&self, value: Option<Node<'_>>, mark: impl FnOnce() -> Mark) {
        if let (Some(marks), Some(value)) = (&self.0, value) {
            marks.borrow_mut().insert(value.span().start, mark());
        }
    }

    pub fn node(&self, value: Node<'_>, steps: &[(Kind, &str)]) {
        let step = |&(kind, name): &(Kind, &str)| Step { kind, name: Some(name.to_owned()) };
        self.put(Some(value), || Mark::Node(steps.iter().map(step).collect()));
    }

    /// `slot` is the name of the property's key.
    pub fn slot(&self, value: Option<Node<'_>>, slot: &'static str) {
        self.put(value, || Mark::Slot(slot));
    }

    /// A value that the tree compares by itself, such as a name, or that follows from others, such as a count.
    pub fn implied(&self, value: Option<Node<'_>>) {
        self.slot(value, IMPLIED);
    }

    pub fn cut(&self, value: Option<Node<'_>>) {
        self.put(value, || Mark::Cut);
    }
}

/// Brace text with no line breaks between values.
#[derive(Debug, Clone, Default)]
pub(super) struct Marked {
    text: String,
    /// The end and the slot of each marked value, by its start.
    slots: BTreeMap<usize, (usize, &'static str)>,
}

/// The texts of the nodes that `decode` marks. With `nested`, a node's steps count from the node around it.
pub(super) fn split(name: &str, row: &[u8], nested: bool, decode: impl FnOnce(&Marks) -> Result<()>) -> Result<Texts> {
    let marks = Marks(Some(RefCell::default()));
    decode(&marks)?;
    let (marks, document) = (marks.0.unwrap_or_default().into_inner(), braces::parse(row)?);
    let (mut texts, mut pending) = (Vec::new(), vec![(Vec::new(), document.root())]);
    while let Some((steps, value)) = pending.pop() {
        let (mut marked, mut inner) = (Marked::default(), Vec::new());
        marked.write(value, &marks, &mut inner);
        let around = if nested { &steps[..] } else { &[] };
        pending.extend(inner.into_iter().rev().map(|(own, value)| ([around, own].concat(), value)));
        texts.push((steps, vec![StoredText { name: name.to_owned(), content: Content::Braces(marked) }]));
    }
    Ok(texts)
}

impl Marked {
    pub fn unmarked(value: Node<'_>) -> Self {
        let mut marked = Self::default();
        marked.write(value, &HashMap::default(), &mut Vec::new());
        marked
    }

    fn write<'a, 'm>(
        &mut self,
        value: Node<'a>,
        marks: &'m HashMap<usize, Mark>,
        inner: &mut Vec<(&'m [Step], Node<'a>)>,
    ) {
        if !value.is_list() {
            return self.text.push_str(value.raw());
        }
        self.text.push('{');
        let mut separator = "";
        for item in value.items() {
            match marks.get(&item.span().start) {
                Some(Mark::Node(steps)) => inner.push((steps, item)),
                Some(Mark::Cut) => {}
                mark => {
                    self.text.push_str(std::mem::replace(&mut separator, ","));
                    let start = self.text.len();
                    self.write(item, marks, inner);
                    if let Some(Mark::Slot(slot)) = mark {
                        self.slots.insert(start, (self.text.len(), slot));
                    }
                }
            }
        }
        self.text.push('}');
    }

    fn is_shown(&self, value: Node<'_>, shown: &HashSet<String>) -> bool {
        self.slots.get(&value.span().start).is_some_and(|(_, slot)| *slot == IMPLIED || shown.contains(*slot))
    }

    /// The text, with `…` for each value of the `shown` slots. `None` if nothing else is in it.
    pub fn without(&self, shown: &HashSet<String>) -> Option<String> {
        let text = self.part_without(0..self.text.len(), shown);
        (!is_blank(&text.replace('…', ""))).then_some(text)
    }

    fn part_without(&self, span: Range<usize>, shown: &HashSet<String>) -> String {
        let (mut text, mut copied) = (String::new(), span.start);
        for (start, (end, slot)) in self.slots.range(span.clone()) {
            if *start >= copied && (*slot == IMPLIED || shown.contains(*slot)) {
                text.extend([&self.text[copied..*start], "…"]);
                copied = *end;
            }
        }
        (text + &self.text[copied..span.end]).replace("\r\n", "\n")
    }

    /// Pictures, help pages and some settings are kept in base64.
    fn show(&self, values: &[Node<'_>], shown: &HashSet<String>) -> Option<String> {
        let show = |value: &Node<'_>| match value.raw().starts_with("{#base64:").then(|| value.base64()).flatten() {
            Some(bytes) => readable(&bytes),
            None => self.part_without(value.span(), shown),
        };
        let texts: Vec<_> = values.iter().filter(|value| !self.is_shown(**value, shown)).map(show).collect();
        (!texts.is_empty()).then(|| texts.join(","))
    }
}

/// Whether this is how a row writes "none": `0`, `{1,0}`, `{0,1,0}`, a nil id.
fn is_blank(text: &str) -> bool {
    text.bytes().all(|byte| b"01{},-".contains(&byte))
}

/// `None` if the texts must be shown whole.
pub(super) fn diff(
    name: &str,
    before: &Marked,
    after: &Marked,
    shown: &HashSet<String>,
) -> Option<Vec<PropertyChange>> {
    if before.text == after.text {
        return Some(Vec::new());
    }
    let (old, new) = (braces::parse(before.text.as_bytes()).ok()?, braces::parse(after.text.as_bytes()).ok()?);
    let deadline = Instant::now() + ALIGNING_TIME;
    let mut differ = ValueDiffer { texts: [before, after], shown, deadline, changes: Vec::new() };
    differ.values(name, old.root(), new.root());
    (differ.changes.len() <= MAX_VALUES).then_some(differ.changes)
}

struct ValueDiffer<'a> {
    texts: [&'a Marked; 2],
    shown: &'a HashSet<String>,
    deadline: Instant,
    changes: Vec<PropertyChange>,
}

impl ValueDiffer<'_> {
    fn values(&mut self, place: &str, old: Node<'_>, new: Node<'_>) {
        let is_shown = [self.texts[0].is_shown(old, self.shown), self.texts[1].is_shown(new, self.shown)];
        let has_base64 = [old, new].iter().any(|value| value.raw().starts_with("{#base64:"));
        match is_shown {
            [true, true] => {}
            [true, false] if is_blank(new.raw()) => {}
            [false, true] if is_blank(old.raw()) => {}
            [false, false] if old.is_list() && new.is_list() && !has_base64 => self.lists(place, old, new),
            _ => self.record(place, &[old], &[new]),
        }
    }

    /// Lists of one length are records, and compare slot by slot. Others have gained or lost items.
    fn lists(&mut self, place: &str, old: Node<'_>, new: Node<'_>) {
        let [old, new] = [old, new].map(|list| Vec::from_iter(list.items()));
        let stretches = if old.len() == new.len() {
            vec![(0..old.len(), 0..new.len())]
        } else {
            let [was, is] = [&old, &new].map(|items| Vec::from_iter(items.iter().map(|item| item.raw())));
            let operations = similar::capture_diff_slices_deadline(Algorithm::Myers, &was, &is, Some(self.deadline));
            let changed = operations.into_iter().filter(|operation| operation.tag() != DiffTag::Equal);
            changed.map(|operation| (operation.old_range(), operation.new_range())).collect()
        };
        for (was, is) in stretches {
            let paired = was.len().min(is.len());
            for (from, to) in was.clone().zip(is.clone()).filter(|(from, to)| old[*from].raw() != new[*to].raw()) {
                self.values(&format!("{place}[{to}]"), old[from], new[to]);
            }
            let rest = is.start + paired;
            self.record(&format!("{place}[{rest}]"), &old[was.start + paired..was.end], &new[rest..is.end]);
        }
    }

    fn record(&mut self, place: &str, old: &[Node<'_>], new: &[Node<'_>]) {
        let (before, after) = (self.texts[0].show(old, self.shown), self.texts[1].show(new, self.shown));
        if before != after && self.changes.len() <= MAX_VALUES {
            self.changes.push(PropertyChange { name: place.to_owned(), before, after });
        }
    }
}
