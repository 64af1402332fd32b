//! Follows values through each routine of a module, and tells an observer what the code does with them.
//!
//! Indexing, the checks and the questions are all such observers. With a workspace, a call gives what the callee's
//! [`summary`] says, and a parameter has the type that its comment claims. Without one nothing crosses a routine's
//! border, so the index of a module depends on its text alone.

mod bags;
mod calls;
mod collections;
mod described;
mod documented;
mod expressions;
mod flow;
mod members;
mod parameters;
mod queries;
mod scope;
mod steps;
mod summary;
mod typing;
mod value;
mod variables;

use onegate_bsl::Span;
use onegate_bsl::tree::{BinaryOperator, Expr, Module, Routine, Step};

pub(crate) use self::bags::{Bag, Moment, Sort};
pub(crate) use self::calls::{Callee, Target};
use self::flow::{Flow, Routines};
pub(crate) use self::scope::{ModuleContext, Scope};
pub(crate) use self::summary::{CALL_DEPTH, Summary, summary_of};
pub(crate) use self::value::{Data, FormPart, Primitive, Shape, Template, Value, inner};

/// `owner.name`, read or assigned. A field named bare in its own object's module is one too.
pub(crate) struct Access<'e, 'a> {
    /// One of the alternatives of `all`. Each has an event of its own.
    pub owner: &'e Value<'a>,
    pub all: &'e Value<'a>,
    pub name: Span,
    pub write: bool,
    /// What is written.
    pub assigned: Option<&'e Value<'a>>,
    /// The owner cannot be anything else.
    pub sure: bool,
    /// Spelled `owner["name"]`, as code does for what may be absent.
    pub by_string: bool,
}

/// A call, or `Новый` with the type as the name.
#[derive(Clone, Copy)]
pub(crate) struct Call<'e, 'a> {
    /// One of the alternatives of `all`, or `None` for a call by a bare name.
    pub receiver: Option<&'e Value<'a>>,
    pub all: &'e Value<'a>,
    /// The last name before the dot.
    pub receiver_name: Span,
    pub name: Span,
    pub arguments: &'e [Value<'a>],
    pub written: &'e [Expr],
    pub target: &'e Target,
    /// Of the routine, where the call uses its result or passes something known.
    pub summary: Option<&'e Summary>,
    pub result: &'e Value<'a>,
    pub sure: bool,
    pub result_used: bool,
    /// It stands in the body of a loop over a collection, a range or a selection.
    pub per_row: bool,
}

/// What a statement or an operator needs a value to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Condition,
    Loop,
    Index,
}

pub(crate) enum Event<'e, 'a> {
    /// A routine, or the module's body, begins.
    Enter(Option<&'e Routine>),
    /// It has ended, and its bags have all that they will get.
    Leave,
    Access(Access<'e, 'a>),
    /// `owner[…] = …` with a name that is computed.
    ComputedWrite {
        owner: &'e Value<'a>,
        at: Span,
    },
    Call(Call<'e, 'a>),
    New(Call<'e, 'a>),
    /// A value leaves the routine: as an argument, as the result, or into a field or a module's variable.
    Escape {
        value: &'e Value<'a>,
        at: Span,
    },
    Needed {
        value: &'e Value<'a>,
        need: Need,
        at: Span,
    },
    /// `at` is the right operand.
    Operation {
        operator: BinaryOperator,
        left: &'e Value<'a>,
        right: &'e Value<'a>,
        at: Span,
    },
    /// A variable of the routine is assigned or read.
    Variable {
        name: Span,
        write: bool,
    },
    /// A variable of the module is read.
    ModuleVariable(Span),
    /// A common module is named.
    Module(Span),
    /// A name that the platform gives to a module or to all of them.
    Global {
        name: Span,
        value: &'e Value<'a>,
    },
    /// A name that nothing declares, and the steps after it.
    Unbound {
        name: Span,
        steps: &'e [Step],
    },
    /// `ДобавитьОбработчик` names a routine of `owner`, or else of this module.
    Handler {
        owner: Option<&'e Value<'a>>,
        name: Span,
    },
    Literal(Span),
    /// `Выполнить` or `Вычислить` runs a string as code.
    Evaluate(Span),
}

/// Runs over the wanted routines of a module, and over its body, which is `None`.
pub(crate) fn observe<'a>(
    scope: &Scope<'a>,
    module: &Module,
    wanted: &dyn Fn(Option<&Routine>) -> bool,
    observer: &mut dyn FnMut(Event<'_, 'a>),
) {
    let routines = Routines::new(scope.text, module);
    let mut flow = Flow::new(scope, &routines, CALL_DEPTH, observer);
    for routine in module.routines.iter().map(Some).chain([None]).filter(|routine| wanted(*routine)) {
        scope.bags.clear();
        flow.routine(routine.map(|routine| routine.whole(scope.text)).as_deref());
    }
}
