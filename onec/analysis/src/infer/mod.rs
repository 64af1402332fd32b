//! Follows values through each routine of a module, and tells an observer what the code does with them.
//!
//! Indexing, the checks and the questions are all such observers. Nothing crosses a routine's border: a parameter or
//! a result is unknown unless the platform fixes its type.

mod expressions;
mod members;
mod scope;
mod steps;
mod value;
mod variables;

use onegate_bsl::tree::{Expr, ExprKind, Module, Routine, Statement, StatementKind, Step};
use onegate_bsl::{Directive, Span};

pub(crate) use self::scope::{ModuleContext, Scope};
pub(crate) use self::value::{Data, FormPart, Shape, Value, inner};
use self::variables::{Changes, Variables};
use crate::key::Key;

/// `owner.name`, read or assigned. A field named bare in its own object's module is one too.
pub(crate) struct Access<'e, 'a> {
    pub owner: &'e Value<'a>,
    pub name: Span,
    pub write: bool,
    /// The owner cannot be anything else.
    pub sure: bool,
    /// Spelled `owner["name"]`, as code does for what may be absent.
    pub by_string: bool,
}

/// A call, or `Новый` with the type as the name.
pub(crate) struct Call<'e, 'a> {
    /// `None` for a call by a bare name.
    pub receiver: Option<&'e Value<'a>>,
    /// The last name before the dot.
    pub receiver_name: Span,
    pub name: Span,
    pub arguments: &'e [Value<'a>],
    pub sure: bool,
    pub result_used: bool,
}

pub(crate) enum Event<'e, 'a> {
    /// A routine, or the module's body, begins.
    Enter,
    Access(Access<'e, 'a>),
    /// `owner[…] = …` with a name that is computed.
    ComputedWrite {
        owner: &'e Value<'a>,
        at: Span,
    },
    Call(Call<'e, 'a>),
    New(Call<'e, 'a>),
    /// A value leaves the routine as an argument or as the result.
    Escape {
        value: &'e Value<'a>,
        at: Span,
    },
    /// A variable of the routine is assigned or read.
    Variable {
        name: Span,
        write: bool,
    },
    /// A common module is named.
    Module(Span),
    /// A name that neither the routine nor the configuration declares, and the steps after it.
    Unbound {
        name: Span,
        steps: &'e [Step],
    },
    /// `ДобавитьОбработчик` names a routine of this module.
    Handler(Span),
    Literal(Span),
}

/// Runs over the routines and the body of a module.
pub(crate) fn observe<'a>(scope: &Scope<'a>, module: &Module, observer: &mut dyn FnMut(Event<'_, 'a>)) {
    let module_variables = module.variables.iter().map(|each| Key::of(each.name.of(scope.text))).collect();
    let variables = Variables::default();
    let mut flow = Flow { scope, observer, variables, module_variables, has_context: true, jumps: false };
    for routine in &module.routines {
        flow.routine(Some(routine), &routine.body);
    }
    flow.routine(None, &module.body);
}

struct Flow<'f, 'a> {
    scope: &'f Scope<'a>,
    observer: &'f mut dyn FnMut(Event<'_, 'a>),
    variables: Variables<'a>,
    module_variables: foldhash::HashSet<Key>,
    /// False in a form's routine that runs without the form.
    has_context: bool,
    /// A label was passed, so the order of statements says nothing any more.
    jumps: bool,
}

impl<'a> Flow<'_, 'a> {
    fn emit(&mut self, event: Event<'_, 'a>) {
        (self.observer)(event);
    }

    fn key(&self, name: Span) -> Key {
        Key::of(name.of(self.scope.text))
    }

    fn routine(&mut self, routine: Option<&Routine>, body: &[Statement]) {
        let directive = routine.and_then(|routine| routine.head.directive(self.scope.text));
        self.has_context =
            !matches!(directive, Some(Directive::AtServerNoContext | Directive::AtClientAtServerNoContext));
        self.jumps = false;
        self.variables.clear();
        if let Some(Routine { head, variables, .. }) = routine {
            for (position, parameter) in head.parameters.iter().enumerate() {
                let value = self.scope.parameter(head.name.of(self.scope.text), position);
                self.variables.declare(self.key(parameter.name), value);
            }
            variables.iter().for_each(|variable| self.variables.declare(self.key(variable.name), Value::Nothing));
        }
        for_each_assigned(body, &mut |name, is_whole| {
            let key = self.key(name);
            let is_outer = self.module_variables.contains(&key) || self.scope.declares(key, self.has_context);
            if is_whole && !is_outer {
                self.variables.declare(key, Value::Nothing);
            }
        });
        self.emit(Event::Enter);
        self.block(body);
    }

    fn block(&mut self, block: &[Statement]) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        onegate_work::checkpoint();
        match &statement.kind {
            StatementKind::Assign { target, value } => {
                let value = self.value(value);
                self.assign(target, value);
            }
            StatementKind::Call(call) => drop(self.expression(call, false)),
            StatementKind::If { branches, otherwise } => {
                let mut outcomes = vec![];
                for branch in branches {
                    self.value(&branch.condition);
                    outcomes.extend(self.branch(&branch.body));
                }
                outcomes.extend(self.branch(otherwise));
                self.variables.join(outcomes);
            }
            StatementKind::While { condition, body } => {
                self.widen(body);
                self.value(condition);
                self.cycle(None, body);
            }
            StatementKind::For { variable, from, to, body } => {
                self.values([from, to]);
                self.widen(body);
                self.cycle(Some((*variable, Value::Foreign)), body);
            }
            StatementKind::ForEach { variable, collection, body } => {
                let element = self.value(collection).element();
                self.widen(body);
                self.cycle(Some((*variable, element)), body);
            }
            StatementKind::Try { body, handler } => self.attempt(body, handler),
            StatementKind::Return(Some(result)) => {
                let value = self.value(result);
                self.emit(Event::Escape { value: &value, at: result.span });
            }
            StatementKind::Raise(arguments) => self.values(arguments),
            StatementKind::Execute(code) => self.values([code]),
            StatementKind::Handler { handler: Expr { kind: ExprKind::Name, span }, .. } => {
                self.emit(Event::Handler(*span))
            }
            StatementKind::Label(_) => self.jumps = true,
            _ => {}
        }
    }

    /// What a block assigns, unless control never comes out of its end.
    fn branch(&mut self, block: &[Statement]) -> Option<Changes<'a>> {
        use StatementKind::*;
        let mark = self.variables.mark();
        self.block(block);
        let leaves = block.last().is_some_and(|last| matches!(last.kind, Return(_) | Raise(_) | Break | Continue));
        let changes = self.variables.undo(mark);
        if leaves { None } else { Some(changes) }
    }

    /// Forgets what is sure of the variables that a block may have assigned by now.
    fn widen(&mut self, block: &[Statement]) {
        for_each_assigned(block, &mut |name, is_whole| {
            let key = self.key(name);
            if is_whole || matches!(self.variables.get(key), Some(Value::Query(_))) {
                self.variables.widen(key);
            }
        });
    }

    fn cycle(&mut self, variable: Option<(Span, Value<'a>)>, body: &[Statement]) {
        let mark = self.variables.mark();
        if let Some((name, value)) = variable {
            self.variables.set(self.key(name), value);
        }
        self.block(body);
        let changes = self.variables.undo(mark);
        self.variables.join(vec![changes, Changes::default()]);
    }

    fn attempt(&mut self, body: &[Statement], handler: &[Statement]) {
        let succeeded = self.branch(body);
        let mark = self.variables.mark();
        self.widen(body);
        let handled = self.branch(handler);
        let widened = self.variables.undo(mark);
        let failed = handled.map(|changes| widened.into_iter().chain(changes).collect());
        self.variables.join(succeeded.into_iter().chain(failed).collect());
    }
}

/// Calls `found` for each name that a block assigns to (true), or to a member of (false).
fn for_each_assigned(block: &[Statement], found: &mut dyn FnMut(Span, bool)) {
    for statement in block {
        match &statement.kind {
            StatementKind::Assign { target: Expr { kind: ExprKind::Name, span }, .. } => found(*span, true),
            StatementKind::Assign { target: Expr { kind: ExprKind::Chain { base, .. }, .. }, .. } => {
                found(base.span, false)
            }
            StatementKind::If { branches, otherwise } => {
                branches.iter().for_each(|branch| for_each_assigned(&branch.body, found));
                for_each_assigned(otherwise, found);
            }
            StatementKind::While { body, .. } => for_each_assigned(body, found),
            StatementKind::For { variable, body, .. } | StatementKind::ForEach { variable, body, .. } => {
                found(*variable, true);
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
