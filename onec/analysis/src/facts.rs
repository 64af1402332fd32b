//! The index of one module: where it calls, assigns and mentions what.
//!
//! It depends on the module's text alone, so it lives as long as that text does, whatever else is saved.

use bytes::Bytes;
use onegate_bsl::{LineIndex, Span, is_identifier, parse, parse_lazily};
use onegate_metadata::{Kind, ModuleRole};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::infer::{Access, Call, Data, Event, Scope, Shape, Value, inner, observe};
use crate::key::{Key, is_any};
use crate::record::{self, Array, FromRecord, Reader, bytes_of};
use crate::spelled;
use crate::workspace::ObjectName;

pub(crate) const FILL: &[&str] = &["ЗаполнитьЗначенияСвойств", "FillPropertyValues"];
pub(crate) const LOAD: &[&str] = &["Загрузить", "Load"];
pub(crate) const LOAD_COLUMN: &[&str] = &["ЗагрузитьКолонку", "LoadColumn"];
/// A tree takes several times its text, so a longer module is parsed a routine at a time, which is slower.
const MAX_WHOLE_TREE_BYTES: usize = 512 << 10;

/// How a place refers to what was asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    Code,
    /// A name that the platform calls later: a notification, an idle handler, an action.
    Callback,
    Query,
    String,
    // The rest are places in metadata.
    FormHandler,
    Subscription,
    ScheduledJob,
    Service,
    Extension,
    FormField,
    Type,
    Property,
}

/// Whose routine a call names.
#[derive(Clone, Copy)]
pub(crate) enum Receiver<'a> {
    /// A bare name, or `ЭтотОбъект`.
    Own,
    Module(&'a str),
    Of(ObjectName<'a>, ModuleRole),
    FormObject,
    Unknown,
    /// Unknown, but held under a name such as `Модуль`.
    UnknownModule,
}

/// Something that the index can be asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Topic {
    key: Key,
    /// Picks the word of the filter, so that all ways to call one routine cost one read of memory.
    name: Key,
}

impl Topic {
    fn new(sort: Key, name: &str) -> Self {
        let name = Key::of(name);
        Self { key: sort.with(name), name }
    }

    pub(crate) fn call(receiver: Receiver<'_>, routine: &str) -> Self {
        let receiver = match receiver {
            Receiver::Own => Key(1),
            Receiver::FormObject => Key(2),
            Receiver::Unknown => Key(3),
            Receiver::UnknownModule => Key(4),
            Receiver::Module(name) => Key::of(name),
            Receiver::Of(entity, role) => Self::mention(entity).key.with(Key(role as u64)),
        };
        Self::new(receiver, routine)
    }

    /// An assignment to `….field`.
    pub(crate) fn write(field: &str) -> Self {
        Self::new(Key(5), field)
    }

    pub(crate) fn mention(entity: ObjectName<'_>) -> Self {
        Self::new(Key(6).with(Key(entity.kind as u64)), entity.name)
    }

    /// `Движения.register`.
    pub(crate) fn movements(register: &str) -> Self {
        Self::new(Key(7), register)
    }

    /// A statement that may write fields which it does not name: an assignment by a computed name, or a call that fills.
    pub(crate) fn unnamed_write() -> Self {
        Self::new(Key(8), "")
    }

    /// Four bits of one word of the filter.
    #[inline]
    fn filter_bits(self, words: usize) -> (usize, u64) {
        let bits = (0..4).fold(0, |bits, part| bits | 1 << (self.key.0 >> (6 * part) & 63));
        ((((self.name.0 >> 32) * words as u64) >> 32) as usize, bits)
    }

    pub(crate) fn hash(self) -> u64 {
        self.key.0 >> (64 - TOPIC_BITS)
    }
}

/// An entry is a topic's hash, a line, `Via` and whether it is sure, from the high bits to the low ones.
/// Among a million topics, a given one shares its hash with another once in 500,000 times.
const TOPIC_BITS: u32 = 39;
const LINE_BITS: u32 = 64 - TOPIC_BITS - 3;
const CODE_VIAS: [Via; 4] = [Via::Code, Via::Callback, Via::Query, Via::String];

/// A line that refers to a topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Reference {
    pub line: u32,
    pub via: Via,
    pub sure: bool,
}

/// A clone shares the index.
#[derive(Clone, Debug)]
pub struct Facts {
    /// A Bloom filter of the topics: most modules are ruled out by reading one word.
    filter: Array<u64>,
    entries: Array<u64>,
}

impl FromRecord for Facts {
    fn from_record(record: Bytes) -> Option<Self> {
        let mut reader = Reader(record);
        Some(Self { filter: reader.array()?, entries: reader.array()? })
    }
}

impl Facts {
    pub fn of(text: &str) -> Self {
        Self::from_new_record(Self::record(text))
    }

    pub fn record(text: &str) -> Bytes {
        let mut collector = Collector { text, lines: LineIndex::new(text), entries: vec![], topics: vec![] };
        let module = if text.len() <= MAX_WHOLE_TREE_BYTES { parse(text).module } else { parse_lazily(text) };
        observe(&Scope::new(text, None), &module, &|_| true, &mut |event| collector.see(event));
        let Collector { mut entries, topics, .. } = collector;
        entries.sort_unstable();
        entries.dedup();
        let hash = |entry: &u64| entry >> (64 - TOPIC_BITS);
        let distinct = entries.chunk_by(|left, right| hash(left) == hash(right)).count();
        let mut filter = vec![0_u64; distinct / 4 + 1];
        for topic in topics {
            let (word, bits) = topic.filter_bits(filter.len());
            filter[word] |= bits;
        }
        record::join(&[bytes_of(&filter), bytes_of(&entries)])
    }

    /// In the order of lines.
    pub(crate) fn references(&self, topic: Topic) -> impl Iterator<Item = Reference> {
        let entries = if self.may_have(topic) { &self.entries[..] } else { &[] };
        let first = entries.partition_point(|entry| entry >> (64 - TOPIC_BITS) < topic.hash());
        entries[first..].iter().take_while(move |entry| *entry >> (64 - TOPIC_BITS) == topic.hash()).map(|entry| {
            Reference {
                line: (entry >> 3) as u32 & ((1 << LINE_BITS) - 1),
                via: CODE_VIAS[(entry >> 1 & 3) as usize],
                sure: entry & 1 == 1,
            }
        })
    }

    #[inline]
    pub(crate) fn may_have(&self, topic: Topic) -> bool {
        let (word, bits) = topic.filter_bits(self.filter.len());
        self.filter[word] & bits == bits
    }

    #[inline]
    pub(crate) fn has(&self, topic: Topic) -> bool {
        self.may_have(topic) && self.references(topic).next().is_some()
    }

    /// The hash of each topic in the index, once for each line.
    pub(crate) fn hashes(&self) -> impl Iterator<Item = u64> {
        self.entries.iter().map(|entry| entry >> (64 - TOPIC_BITS))
    }
}

struct Collector<'a> {
    text: &'a str,
    lines: LineIndex<'a>,
    entries: Vec<u64>,
    topics: Vec<Topic>,
}

impl<'a> Collector<'a> {
    fn add(&mut self, topic: Topic, at: Span, via: Via, sure: bool) {
        let line = u64::from(self.lines.line(at.start)).min((1 << LINE_BITS) - 1);
        self.topics.push(topic);
        self.entries.push(topic.hash() << (64 - TOPIC_BITS) | line << 3 | (via as u64) << 1 | u64::from(sure));
    }

    fn see(&mut self, event: Event<'_, 'a>) {
        match event {
            Event::Access(access) => self.access(&access),
            Event::Call(call) => {
                let name = call.name.of(self.text);
                self.call(call.receiver, call.receiver_name, name, Via::Code, call.sure);
                self.callbacks(&call);
                let filled = match call.receiver {
                    None => call.arguments.first().filter(|_| is_any(name, FILL)),
                    receiver => receiver.filter(|_| is_any(name, LOAD) || is_any(name, LOAD_COLUMN)),
                };
                filled.into_iter().for_each(|target| self.unnamed_write(target, call.name));
            }
            Event::ComputedWrite { owner, at } => self.unnamed_write(owner, at),
            Event::New(call) => self.callbacks(&call),
            Event::Handler { owner, name } => self.call(owner, name, name.of(self.text), Via::Callback, true),
            Event::Module(name) => self.module(name.of(self.text), name, Via::Code),
            Event::Literal(literal) => self.literal(literal),
            _ => {}
        }
    }

    fn unnamed_write(&mut self, target: &Value<'a>, at: Span) {
        if !target.alternatives().iter().all(Value::is_foreign) {
            self.add(Topic::unnamed_write(), at, Via::Code, false);
        }
    }

    fn module(&mut self, name: &str, at: Span, via: Via) {
        self.add(Topic::mention(ObjectName { kind: Kind::CommonModule, name }), at, via, true);
    }

    fn access(&mut self, access: &Access<'_, 'a>) {
        let name = access.name.of(self.text);
        let topic = match *access.owner {
            Value::Managers(kind) | Value::MetadataList(kind) => Topic::mention(ObjectName { kind, name }),
            Value::Movements { .. } => Topic::movements(name),
            ref owner if owner.is_foreign() => return,
            _ if access.write => Topic::write(name),
            _ => return,
        };
        self.add(topic, access.name, Via::Code, true);
    }

    fn call(&mut self, receiver: Option<&Value<'a>>, held_as: Span, routine: &str, via: Via, sure: bool) {
        let receiver = match receiver {
            None | Some(Value::This) => Receiver::Own,
            Some(Value::Module(name)) => Receiver::Module(name),
            Some(Value::FormObject) => Receiver::FormObject,
            Some(Value::Data(Data {
                entity,
                shape: shape @ (Shape::Manager | Shape::Object | Shape::RecordSet),
                ..
            })) => shape.module_role().map_or(Receiver::Unknown, |role| Receiver::Of(*entity, role)),
            Some(Value::Unknown) if via == Via::Callback || sounds_like_module(held_as.of(self.text)) => {
                Receiver::UnknownModule
            }
            Some(Value::Unknown) => Receiver::Unknown,
            Some(_) => return,
        };
        let at = spelled::span_in(self.text, routine);
        self.add(Topic::call(receiver, routine), at, via, sure);
    }

    fn callbacks(&mut self, call: &Call<'_, 'a>) {
        for callback in spelled::callbacks(self.text, call) {
            let modules = callback.module.map_or(&[Value::This][..], Value::alternatives);
            for module in modules {
                self.call(Some(module), call.name, callback.name, Via::Callback, modules.len() == 1);
            }
        }
        if let ([argument], true) = (call.arguments, sounds_like_module(call.name.of(self.text)))
            && let Some(name) = argument.word(self.text)
        {
            self.module(name, spelled::span_in(self.text, name), Via::String);
        }
    }

    fn literal(&mut self, literal: Span) {
        let content = inner(literal).of(self.text);
        let mut via = None;
        for (at, entity, _) in spelled::mentions(self.text, literal) {
            let via = via.get_or_insert_with(|| {
                if content.contains('\n') || spelled::is_query(self.text, literal) { Via::Query } else { Via::String }
            });
            self.add(Topic::mention(entity), at, *via, true);
        }
        self.routine_path(content, literal);
        // Code for `Выполнить` or `Вычислить`, or an expression of a composition schema.
        if content.contains('.') && !spelled::is_query(self.text, literal) {
            let is_path = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '.');
            for (open, _) in content.match_indices('(') {
                let path = &content[content[..open].trim_end_matches(is_path).len()..open];
                self.routine_path(path, spelled::span_in(self.text, path));
            }
        }
    }

    /// Background jobs and update handlers are named so: `Модуль.Процедура`, `Справочники.Товары.Процедура`.
    fn routine_path(&mut self, path: &str, at: Span) {
        let Some((owner, routine)) = path.rsplit_once('.').filter(|(_, routine)| is_identifier(routine)) else {
            return;
        };
        let of_object = || {
            let (entity, rest) = spelled::object(owner)?;
            crate::key::is_any(rest, &ModuleRole::Object.platform_names())
                .then_some(Receiver::Of(entity, ModuleRole::Object))
        };
        let of_manager = spelled::manager(owner).map(|entity| Receiver::Of(entity, ModuleRole::Manager));
        if let Some(receiver) =
            of_manager.or_else(of_object).or(is_identifier(owner).then_some(Receiver::Module(owner)))
        {
            self.add(Topic::call(receiver, routine), at, Via::String, true);
        }
    }
}

fn sounds_like_module(name: &str) -> bool {
    ["Модуль", "модуль", "Module", "module"].iter().any(|word| name.contains(word))
}
