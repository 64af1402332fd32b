//! Judges the places of a module by the values that stand before them.

use std::collections::BTreeMap;

use onegate_base::ExactName;
use onegate_bsl::tree::Module;
use onegate_bsl::{InstructionKind, Span, outline, parse, token_spans};
use onegate_metadata::{Address, Kind};

use super::places::{Place, Places, Verdict, is_letter};
use super::{Rename, strings};
use crate::infer::{Call, Data, Event, FormPart, ModuleContext, Scope, Shape, Target, Value, inner, observe};
use crate::key::is_any;
use crate::spelled::{self, span_in};
use crate::workspace::ObjectName;

/// The methods of a table that take names of its columns, and the arguments that hold them.
const COLUMN_ARGUMENTS: [(&[&str], &[usize]); 3] = [
    (&["Итог", "Total", "ВыгрузитьКолонку", "UnloadColumn", "Сортировать", "Sort"], &[0]),
    (&["Найти", "Find", "ЗагрузитьКолонку", "LoadColumn"], &[1]),
    (&["Свернуть", "GroupBy"], &[0, 1]),
];

struct Judge<'j, 'a> {
    rename: &'j Rename<'j>,
    module: &'j Address,
    scope: &'j Scope<'a>,
    /// Of a place whose value is not known.
    unknown: Verdict,
    /// By a place's offset, the least and the greatest verdict on the values that may stand before it.
    verdicts: BTreeMap<u32, (Verdict, Verdict)>,
    /// Variables that would become the renamed thing, or hide it.
    shadows: Vec<Span>,
}

pub(super) fn judge(rename: &Rename<'_>, module: &Address, places: &mut Places<'_>, is_rare: bool) {
    let (text, place) = (places.text, ModuleContext::new(rename.before, Some(module)));
    let is_related = rename.entity().is_some_and(|entity| {
        ObjectName::owning(module) == Some(entity) || spelled::words(text).any(|it| ExactName::same(it, entity.name))
    });
    let is_part = rename.at.steps.len() > 1 && !rename.is_routine;
    let in_form = is_part && rename.at.steps.iter().rev().skip(1).any(|step| step.kind.is_form());
    let unknown = Verdict::doubt(if in_form { rename.lies_in(module) } else { is_rare || (is_part && is_related) });
    let scope = Scope::new(text, Some(&place));
    let mut judge = Judge { rename, module, scope: &scope, unknown, verdicts: BTreeMap::new(), shadows: Vec::new() };
    let parsed = parse(text).module;
    let sees_new_name = is_part && ObjectName::owning(module) == rename.entity();
    let wanted = |routine: Option<&onegate_bsl::tree::Routine>| {
        sees_new_name || routine.is_none_or(|routine| !places.within(routine.head.span.range()).is_empty())
    };
    observe(&scope, &parsed, &wanted, &mut |event| judge.see(event));
    judge.declarations(&parsed);

    let mut judged_to = 0;
    for token in token_spans(text) {
        let own = places.within(token.range());
        strings::judge_comments(rename, module, places, judged_to..token.start as usize);
        judged_to = token.end as usize;
        if token.of(text).starts_with('"') {
            strings::judge_literal(rename, module, places, token, unknown);
        } else {
            for place in own {
                // Inference does not reach code that does not parse.
                let path = places.path_to(place);
                let verdict = if strings::is_of_library(rename, &path) { Verdict::Ours } else { Verdict::Possible };
                places.list[place].verdict = if path.len() > 1 { verdict } else { Verdict::Other };
            }
        }
    }
    strings::judge_comments(rename, module, places, judged_to..text.len());
    for (offset, verdicts) in judge.verdicts {
        let Some(place) = places.at(offset as usize) else { continue };
        let known = &mut places.list[place].verdict;
        *known = match verdicts {
            _ if *known == Verdict::Ours => Verdict::Ours,
            (least, Verdict::Ours) if least != Verdict::Ours => Verdict::Likely,
            (_, greatest) => greatest,
        };
    }
    // The lines under `#Удаление` are not parsed, but must go on repeating their original.
    for block in parsed.instructions.windows(2).filter(|pair| pair[0].kind == InstructionKind::Delete) {
        for place in places.within(block[0].span.end as usize..block[1].span.start as usize) {
            let known = &mut places.list[place].verdict;
            *known = Verdict::Likely.max(*known);
        }
    }
    // A parameter with the new name would hide the renamed thing from its routine.
    let is_bare = |place: usize| places.list[place].verdict == Verdict::Ours && places.path_to(place).len() == 1;
    let hides = rename.at.kind() == Kind::CommonModule || sees_new_name;
    let heads = parsed.routines.iter().map(|routine| &routine.head).filter(|_| hides);
    let parameters = heads.filter(|head| places.within(head.span.range()).any(is_bare)).flat_map(|it| &it.parameters);
    let is_new = |name: &Span| ExactName::same(name.of(text), rename.new) && !ExactName::same(rename.old, rename.new);
    judge.shadows.extend(parameters.map(|parameter| parameter.name).filter(is_new));
    for shadow in judge.shadows {
        places.put(Place { name: shadow.range(), verdict: Verdict::Likely, is_in_query: true });
    }
}

/// Takes a place for ours. If it lies in the arguments of a call whose result is kept in a variable, it names a key of
/// that result, as in `Поля = ЗначенияРеквизитовОбъекта(Ссылка, "Имя")`; so the routine's `Поля.Имя` follow it.
pub(super) fn confirm(places: &mut Places<'_>, place: usize) {
    places.list[place].verdict = Verdict::Ours;
    let (text, offset) = (places.text, places.list[place].name.start);
    let tokens: Vec<Span> = token_spans(text).take_while(|token| token.start as usize <= offset).collect();
    let [.., last] = tokens[..] else { return };
    let is_call = |pair: &[Span]| is_any(pair[0].of(text), &["ЗначенияРеквизитовОбъекта", "ObjectAttributesValues"]);
    let statement = tokens.rsplit(|token| token.of(text) == ";").next().unwrap_or_default();
    let Some(call) = statement.windows(2).rposition(is_call).filter(|_| last.of(text).starts_with('"')) else { return };
    let Some(sign) = statement[..call].iter().rposition(|token| token.of(text) == "=").filter(|sign| *sign > 0) else {
        return;
    };
    let variable = statement[sign - 1].of(text);
    let end = outline(text).iter().find(|head| head.span.contains(offset as u32)).map_or(0, |head| head.span.end);
    for later in places.within(offset..(end as usize).max(offset)) {
        let is_its_key = matches!(places.path_to(later)[..], [holder, _] if ExactName::same(holder, variable));
        if is_its_key && places.list[later].verdict.is_doubt() {
            places.list[later].verdict = Verdict::Ours;
        }
    }
}

impl Rename<'_> {
    /// Whether the renamed routine, or part of a form, belongs to this module in any set.
    pub(super) fn lies_in(&self, module: &Address) -> bool {
        let depth = module.steps.len();
        depth < self.at.steps.len()
            && self.at.steps[..depth] == module.steps[..]
            && (!self.is_routine || depth + 1 == self.at.steps.len())
    }

    /// The tabular section that holds the renamed column.
    fn section(&self) -> Option<&str> {
        match &self.at.steps[..] {
            [_, section, _] if section.kind == Kind::TabularSection => section.name.as_deref(),
            _ => None,
        }
    }
}

impl<'a> Judge<'_, 'a> {
    fn is_old(&self, name: Span) -> bool {
        ExactName::same(name.of(self.scope.text), self.rename.old)
    }

    fn note(&mut self, name: Span, verdict: Verdict) {
        let (least, greatest) = self.verdicts.entry(name.start).or_insert((verdict, verdict));
        (*least, *greatest) = (verdict.min(*least), verdict.max(*greatest));
    }

    /// `Неопределено` has no members, and a claim only marks the alternatives beside it.
    fn is_neutral(value: &Value<'_>) -> bool {
        matches!(value, Value::Nothing | Value::Claimed)
    }

    fn see(&mut self, event: Event<'_, 'a>) {
        let (rename, text) = (self.rename, self.scope.text);
        match event {
            Event::Call(call) | Event::New(call) if rename.is_routine => self.call(&call),
            Event::Handler { owner, name } if rename.is_routine && self.is_old(name) => {
                let own = Verdict::ours_if(rename.lies_in(self.module));
                let verdict = owner.map_or(own, |owner| self.routine_of(owner));
                self.note(name, verdict)
            }
            Event::Access(access) if self.is_old(access.name) && !Self::is_neutral(access.owner) => {
                self.note(access.name, if rename.is_routine { Verdict::Other } else { self.member(access.owner) })
            }
            _ if rename.is_routine => {}
            Event::Call(call) => {
                if self.is_old(call.name) {
                    self.note(call.name, Verdict::Other);
                }
                self.arguments(&call);
            }
            Event::Module(name) if self.is_old(name) => {
                self.note(name, Verdict::ours_if(rename.at.kind() == Kind::CommonModule))
            }
            Event::Variable { name, write: true }
                if ExactName::same(name.of(text), rename.new)
                    && !self.is_old(name)
                    && (rename.at.kind() == Kind::CommonModule
                        || self.member(&self.scope.context) == Verdict::Ours) =>
            {
                self.shadows.push(name)
            }
            _ => {}
        }
    }

    /// Whether `owner.Имя` is the renamed thing.
    fn member(&self, owner: &Value<'a>) -> Verdict {
        let (rename, kind) = (self.rename, self.rename.at.kind());
        let is_top_level = rename.at.steps.len() == 1;
        let in_own_form = || rename.lies_in(self.module) && self.module.kind().is_form();
        let depth_in_form = rename.at.steps.len().saturating_sub(self.module.steps.len());
        match *owner {
            Value::Managers(of) | Value::MetadataList(of) => Verdict::ours_if(is_top_level && of == kind),
            Value::Movements { .. } if is_top_level && kind.is_register() => {
                let has = |kind: &&Kind| rename.before.object(ObjectName { kind: **kind, name: rename.old }).is_some();
                if spelled::REGISTERS.iter().filter(has).count() == 1 { Verdict::Ours } else { Verdict::Likely }
            }
            Value::Data(data) => Verdict::ours_if(self.is_held_by(data)),
            Value::Form(FormPart::Whole) => {
                Verdict::ours_if(kind == Kind::Attribute && in_own_form() && depth_in_form == 1)
            }
            Value::Form(FormPart::Items) => Verdict::ours_if(kind == Kind::Item && in_own_form()),
            Value::Form(FormPart::Commands) => Verdict::ours_if(kind == Kind::Command && in_own_form()),
            Value::Form(FormPart::Row(table)) => {
                let is_its_table =
                    || rename.at.parent().is_some_and(|it| it.name().is_some_and(|it| ExactName::same(it, table)));
                Verdict::ours_if(kind == Kind::Column && in_own_form() && is_its_table())
            }
            // A copy of a table or of an object's fields has their names.
            Value::Bag(..) | Value::Platform(_) => Verdict::Possible,
            Value::Unknown | Value::This | Value::FormObject => self.unknown,
            Value::Foreign if !is_top_level => Verdict::Possible,
            _ => Verdict::Other,
        }
    }

    fn is_held_by(&self, Data { entity, shape, .. }: Data<'a>) -> bool {
        let (rename, kind) = (self.rename, self.rename.at.kind());
        let has_fields = !matches!(shape, Shape::Manager | Shape::Description | Shape::Children(_) | Shape::Table(_));
        if kind == Kind::CommonAttribute {
            let versions = rename.before.versions(entity);
            let mut common = versions.flat_map(|(set, object)| set.common_attributes(object));
            return has_fields && shape.section().is_none() && common.any(|it| ExactName::same(&it.name, rename.old));
        }
        if rename.entity() != Some(entity) {
            return false;
        }
        match (shape, rename.section(), rename.at.steps.len()) {
            (Shape::Row(name), Some(section), _) => ExactName::same(name, section),
            (Shape::Row(name), None, 4) => {
                // A column that a form adds to the object's section.
                kind == Kind::Column && rename.lies_in(self.module) && !name.is_empty()
            }
            (Shape::Children(of), None, 2) => of == kind,
            (Shape::Manager, None, 2) => matches!(kind, Kind::EnumValue | Kind::Predefined),
            (Shape::Row(_) | Shape::RecordSet, ..) => false,
            (_, None, 2) => has_fields && (kind.is_field() || kind == Kind::TabularSection),
            _ => false,
        }
    }

    /// Strings that name a common module, or columns of the table whose method is called.
    fn arguments(&mut self, call: &Call<'_, 'a>) {
        let (text, method) = (self.scope.text, call.name.of(self.scope.text));
        let (verdict, positions) = match call.receiver {
            _ if is_any(method, &["ОбщийМодуль", "CommonModule"]) => {
                (Verdict::ours_if(self.rename.at.kind() == Kind::CommonModule), &[0][..])
            }
            Some(
                table @ (Value::Data(Data { shape: Shape::Table(_) | Shape::RecordSet, .. })
                | Value::Form(FormPart::Table(_))),
            ) => {
                let Some((_, positions)) = COLUMN_ARGUMENTS.iter().find(|(names, _)| is_any(method, names)) else {
                    return;
                };
                let row = match *table {
                    Value::Data(data @ Data { shape: Shape::Table(name), .. }) => data.shaped(Shape::Row(name)),
                    Value::Data(data) => data.shaped(Shape::Record),
                    Value::Form(FormPart::Table(name)) => Value::Form(FormPart::Row(name)),
                    _ => return,
                };
                (self.member(&row), *positions)
            }
            _ => return,
        };
        for literal in positions.iter().filter_map(|position| call.written.get(*position)).map(|it| it.span) {
            let content = literal.of(text);
            if content.starts_with('"') && content.ends_with('"') && !content.contains('.') {
                for word in content.split(|letter| !is_letter(letter)).map(|word| span_in(text, word)) {
                    if self.is_old(word) {
                        self.note(word, if call.sure { verdict } else { verdict.min(Verdict::Likely) });
                    }
                }
            }
        }
    }

    fn call(&mut self, call: &Call<'_, 'a>) {
        let (rename, text) = (self.rename, self.scope.text);
        if self.is_old(call.name) && !call.receiver.is_some_and(Self::is_neutral) {
            let verdict = match (call.target, call.receiver) {
                (Target::Own(_), _) => Verdict::ours_if(rename.lies_in(self.module)),
                (Target::Of(callee, _), _) => Verdict::ours_if(rename.lies_in(&callee.address)),
                (Target::Global(_), _) => Verdict::ours_if(self.is_global()),
                (Target::Unknown, Some(receiver)) => self.routine_of(receiver),
                _ => Verdict::Other,
            };
            self.note(call.name, verdict);
        }
        for callback in spelled::callbacks(text, call).filter(|it| ExactName::same(it.name, rename.old)) {
            let name = span_in(text, callback.name);
            let Some(modules) = callback.module else {
                let is_own = self.scope.place.is_some_and(|place| place.own.routine(rename.old).is_some());
                self.note(name, Verdict::ours_if(if is_own { rename.lies_in(self.module) } else { self.is_global() }));
                continue;
            };
            for module in modules.alternatives().iter().filter(|module| !Self::is_neutral(module)) {
                self.note(name, self.routine_of(module));
            }
        }
    }

    fn is_global(&self) -> bool {
        let (rename, workspace) = (self.rename, self.rename.before);
        let is_exported =
            |module: &Address| workspace.interface(module).routine(rename.old).is_some_and(|it| it.export);
        rename.at.parent().is_some_and(|module| workspace.is_global(&module) && is_exported(&module))
    }

    /// Whether the renamed routine is the one of that name in the module of `receiver`.
    fn routine_of(&self, receiver: &Value<'a>) -> Verdict {
        let rename = self.rename;
        let signature = rename.at.parent().and_then(|it| rename.before.interface(&it).routine(rename.old).cloned());
        match (self.scope.callee(receiver), receiver) {
            (Some(callee), _) => Verdict::ours_if(rename.lies_in(&callee.address)),
            (None, Value::This) => Verdict::ours_if(rename.lies_in(self.module)),
            (None, Value::Unknown | Value::FormObject | Value::Platform(_)) if rename.lies_in(self.module) => {
                Verdict::Likely
            }
            (None, Value::Unknown | Value::FormObject | Value::Platform(_))
                if signature.as_ref().is_some_and(|it| it.export) =>
            {
                self.unknown
            }
            _ => Verdict::Other,
        }
    }

    /// The routine's own heading, and the annotations of its interceptors.
    fn declarations(&mut self, module: &Module) {
        if !self.rename.is_routine || !self.rename.lies_in(self.module) {
            return;
        }
        for head in module.routines.iter().map(|routine| &routine.head) {
            let intercepts = head.interception(self.scope.text).is_some();
            let targets = head.annotations.iter().filter_map(|it| it.argument).filter(|_| intercepts).map(inner);
            for name in targets.chain([head.name]) {
                if self.is_old(name) {
                    self.note(name, Verdict::Ours);
                }
            }
        }
    }
}
