//! The statements of a routine, in order.

use std::cell::RefCell;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use onegate_bsl::tree::{BinaryOperator, Branch, Expr, ExprKind, Module, Routine, Statement, StatementKind, Step};
use onegate_bsl::{Directive, InstructionKind, Span};

use super::variables::{Changes, Variables};
use super::{Event, Need, Scope, Summary, Value, inner};
use crate::key::{Key, is_any};

/// The parsed text, for a call of one of its own routines.
pub(super) struct Routines<'m> {
    pub module: &'m Module,
    pub by_name: HashMap<Key, &'m Routine>,
    pub variables: HashSet<Key>,
    pub summaries: RefCell<HashMap<(Key, u8), Arc<Summary>>>,
}

impl<'m> Routines<'m> {
    pub fn new(text: &str, module: &'m Module) -> Self {
        let by_name = module.routines.iter().map(|each| (Key::of(each.head.name.of(text)), each)).collect();
        let variables = module.variables.iter().map(|each| Key::of(each.name.of(text))).collect();
        Self { module, by_name, variables, summaries: RefCell::default() }
    }
}

pub(super) struct Flow<'f, 'a> {
    pub scope: &'f Scope<'a>,
    pub routines: &'f Routines<'f>,
    /// How many calls deep a result is still followed.
    pub depth: u8,
    observer: &'f mut dyn FnMut(Event<'_, 'a>),
    pub variables: Variables<'a>,
    /// False in a form's routine that runs without the form.
    pub has_context: bool,
    /// A label was passed, so the order of statements says nothing any more.
    pub jumps: bool,
    pub per_row: bool,
    /// All that the routine returns.
    pub results: Value<'a>,
    /// The next preprocessor line, and the variables that were assigned since the last one.
    instruction: usize,
    pub assigned: Vec<Key>,
}

impl<'f, 'a> Flow<'f, 'a> {
    pub fn new(
        scope: &'f Scope<'a>,
        routines: &'f Routines<'f>,
        depth: u8,
        observer: &'f mut dyn FnMut(Event<'_, 'a>),
    ) -> Self {
        Self {
            scope,
            routines,
            depth,
            observer,
            variables: Variables::default(),
            has_context: true,
            jumps: false,
            per_row: false,
            results: Value::Nothing,
            instruction: 0,
            assigned: vec![],
        }
    }

    pub fn emit(&mut self, event: Event<'_, 'a>) {
        (self.observer)(event);
    }

    pub fn key(&self, name: Span) -> Key {
        Key::of(name.of(self.scope.text))
    }

    /// `None` is the module's body.
    pub fn routine(&mut self, routine: Option<&Routine>) {
        let module = self.routines.module;
        let body = routine.map_or(&module.body, |routine| &routine.body);
        let directive = routine.and_then(|routine| routine.head.directive(self.scope.text));
        self.has_context =
            !matches!(directive, Some(Directive::AtServerNoContext | Directive::AtClientAtServerNoContext));
        (self.jumps, self.results) = (false, Value::Nothing);
        let start = body.first().map_or(0, |first| first.span.start);
        self.instruction = module.instructions.partition_point(|each| each.span.start < start);
        self.assigned.clear();
        self.variables.clear();
        if let Some(Routine { head, variables, .. }) = routine {
            for (parameter, value) in head.parameters.iter().zip(self.parameters(head)) {
                self.variables.declare(self.key(parameter.name), value);
            }
            variables.iter().for_each(|variable| self.variables.declare(self.key(variable.name), Value::Nothing));
        }
        for_each_assigned(body, &mut |name, steps| {
            let key = self.key(name);
            let is_outer = self.routines.variables.contains(&key) || self.scope.declares(key, self.has_context);
            if steps.is_empty() && !is_outer {
                self.variables.declare(key, Value::Nothing);
            }
        });
        self.emit(Event::Enter(routine));
        self.block(body);
        self.emit(Event::Leave);
    }

    fn block(&mut self, block: &[Statement]) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        onegate_work::checkpoint();
        self.pass_instructions(statement.span.start);
        match &statement.kind {
            StatementKind::Assign { target, value } => {
                let value = self.value(value);
                self.assign(target, value);
            }
            StatementKind::Call(call) => drop(self.expression(call, false)),
            StatementKind::If { branches, otherwise } => {
                let mut outcomes: Vec<_> = branches.iter().filter_map(|branch| self.conditional(branch)).collect();
                outcomes.extend(self.branch(otherwise, vec![]));
                self.variables.join(outcomes);
            }
            StatementKind::While { condition, body } => self.in_loop(body, |flow| {
                flow.needed(condition, Need::Condition);
                flow.cycle(None, body, flow.steps_through_selection(condition));
            }),
            StatementKind::For { variable, from, to, body } => {
                self.values([from, to]);
                self.in_loop(body, |flow| flow.cycle(Some((*variable, Value::NUMBER)), body, true));
            }
            StatementKind::ForEach { variable, collection, body } => {
                let element = self.scope.element(&self.needed(collection, Need::Loop));
                self.in_loop(body, |flow| flow.cycle(Some((*variable, element)), body, true));
            }
            StatementKind::Try { body, handler } => self.attempt(body, handler),
            StatementKind::Return(Some(result)) => {
                let value = self.value(result);
                self.emit(Event::Escape { value: &value, at: result.span });
                self.results = std::mem::replace(&mut self.results, Value::Nothing).or(value);
            }
            StatementKind::Raise(arguments) => self.values(arguments),
            StatementKind::Execute(code) => {
                self.values([code]);
                self.evaluate(code.span);
                self.variables.widen_all();
            }
            StatementKind::Handler { handler: Expr { kind: ExprKind::Name, span }, .. } => {
                self.emit(Event::Handler { owner: None, name: *span })
            }
            StatementKind::Handler { handler: Expr { kind: ExprKind::Chain { base, steps }, .. }, .. } => {
                let [Step::Member(name)] = steps[..] else { return };
                let all = self.value(base);
                for owner in all.alternatives() {
                    self.emit(Event::Handler { owner: Some(owner), name });
                }
            }
            StatementKind::Label(_) => self.jumps = true,
            _ => {}
        }
    }

    pub fn evaluate(&mut self, code: Span) {
        self.emit(Event::Evaluate(code));
        self.scope.bags.release_all();
    }

    /// The branches of `#Если` are read one after another, so what one assigned is not sure after it.
    fn pass_instructions(&mut self, offset: u32) {
        let instructions = &self.routines.module.instructions;
        while let Some(passed) = instructions.get(self.instruction).filter(|each| each.span.start < offset) {
            self.instruction += 1;
            match passed.kind {
                InstructionKind::If => self.assigned.clear(),
                InstructionKind::ElsIf | InstructionKind::Else | InstructionKind::EndIf => {
                    self.assigned.drain(..).for_each(|key| self.variables.widen(key));
                }
                _ => {}
            }
        }
    }

    fn conditional(&mut self, Branch { condition, body }: &Branch) -> Option<Changes<'a>> {
        self.needed(condition, Need::Condition);
        let tests: Vec<&Expr> = match &condition.kind {
            ExprKind::Binary { first, rest } if rest.iter().all(|(operator, _)| *operator == BinaryOperator::And) => {
                std::iter::once(&**first).chain(rest.iter().map(|(_, test)| test)).collect()
            }
            _ => vec![condition],
        };
        // `Структура.Свойство("Ключ", Х)` further on gives the variable another value.
        let is_filled = |test: &Expr, variable: Key| match &test.kind {
            ExprKind::Chain { steps, .. } if let Some(Step::Method { arguments, .. }) = steps.last() => {
                arguments.get(1).is_some_and(|argument| self.key(argument.span) == variable)
            }
            _ => false,
        };
        let known = tests.iter().enumerate().filter_map(|(position, test)| {
            self.tested_type(test).filter(|(variable, _)| !tests[position..].iter().any(|it| is_filled(it, *variable)))
        });
        let known = known.collect();
        self.branch(body, known)
    }

    /// The variable and the type in `ТипЗнч(Х) = Тип("…")`.
    fn tested_type(&self, test: &Expr) -> Option<(Key, Value<'a>)> {
        let ExprKind::Binary { first, rest } = &test.kind else { return None };
        let [(BinaryOperator::Equal, second)] = &rest[..] else { return None };
        let argument = |call: &Expr, names: &[&str], kind: ExprKind| match &call.kind {
            ExprKind::Call { name, arguments } if is_any(name.of(self.scope.text), names) => {
                arguments.first().filter(|argument| argument.kind == kind).map(|argument| argument.span)
            }
            _ => None,
        };
        let variable = argument(first, &["ТипЗнч", "TypeOf"], ExprKind::Name)?;
        let name = argument(second, &["Тип", "Type"], ExprKind::String)?;
        self.scope.place?;
        Some((self.key(variable), self.scope.named_type(inner(name).of(self.scope.text))))
    }

    /// What a block assigns, unless control never comes out of its end. `known` holds at its start.
    fn branch(&mut self, block: &[Statement], known: Vec<(Key, Value<'a>)>) -> Option<Changes<'a>> {
        use StatementKind::*;
        let mark = self.variables.mark();
        known.into_iter().for_each(|(name, value)| self.variables.set(name, value));
        self.block(block);
        let leaves = block.last().is_some_and(|last| matches!(last.kind, Return(_) | Raise(_) | Break | Continue));
        let changes = self.variables.undo(mark);
        if leaves { None } else { Some(changes) }
    }

    /// Forgets what is sure of the variables that a block may have assigned by now.
    fn widen(&mut self, block: &[Statement]) {
        for_each_assigned(block, &mut |name, steps| {
            let key = self.key(name);
            let is_text = || matches!(steps, [Step::Member(name)] if self.scope.is_query_text(*name));
            if steps.is_empty() {
                self.variables.widen(key);
            } else if let Some(query @ Value::Query(bag, _)) = self.variables.get(key)
                && is_text()
            {
                self.variables.set(key, query.clone().or(Value::Query(*bag, None)));
            }
        });
    }

    fn in_loop(&mut self, body: &[Statement], run: impl FnOnce(&mut Self)) {
        let bags = &self.scope.bags;
        let outer = bags.loop_start.get();
        bags.loop_start.set(outer.or_else(|| Some(bags.now())));
        self.widen(body);
        run(self);
        bags.loop_start.set(outer);
    }

    fn steps_through_selection(&self, condition: &Expr) -> bool {
        let ExprKind::Chain { steps, .. } = &condition.kind else { return false };
        let advances = ["Следующий", "Next", "СледующийПоЗначениюПоля", "NextByFieldValue"];
        matches!(steps.last(), Some(Step::Method { name, .. }) if is_any(name.of(self.scope.text), &advances))
    }

    fn cycle(&mut self, variable: Option<(Span, Value<'a>)>, body: &[Statement], per_row: bool) {
        let (mark, outer) = (self.variables.mark(), self.per_row);
        if let Some((name, value)) = variable {
            self.emit(Event::Variable { name, write: true });
            self.variables.set(self.key(name), value);
        }
        self.per_row |= per_row;
        self.block(body);
        self.per_row = outer;
        let changes = self.variables.undo(mark);
        self.variables.join(vec![changes, Changes::default()]);
    }

    fn attempt(&mut self, body: &[Statement], handler: &[Statement]) {
        let succeeded = self.branch(body, vec![]);
        let mark = self.variables.mark();
        self.widen(body);
        let handled = self.branch(handler, vec![]);
        let widened = self.variables.undo(mark);
        let failed = handled.map(|changes| widened.into_iter().chain(changes).collect());
        self.variables.join(succeeded.into_iter().chain(failed).collect());
    }
}

/// Calls `found` for each name that a block assigns to, with the steps from it to the assigned member.
fn for_each_assigned(block: &[Statement], found: &mut dyn FnMut(Span, &[Step])) {
    for statement in block {
        match &statement.kind {
            StatementKind::Assign { target: Expr { kind: ExprKind::Name, span }, .. } => found(*span, &[]),
            StatementKind::Assign { target: Expr { kind: ExprKind::Chain { base, steps }, .. }, .. } => {
                found(base.span, steps)
            }
            StatementKind::If { branches, otherwise } => {
                branches.iter().for_each(|branch| for_each_assigned(&branch.body, found));
                for_each_assigned(otherwise, found);
            }
            StatementKind::While { body, .. } => for_each_assigned(body, found),
            StatementKind::For { variable, body, .. } | StatementKind::ForEach { variable, body, .. } => {
                found(*variable, &[]);
                for_each_assigned(body, found);
            }
            StatementKind::Try { body, handler } => {
                for_each_assigned(body, found);
                for_each_assigned(handler, found);
            }
            _ => {}
        }
    }
}
