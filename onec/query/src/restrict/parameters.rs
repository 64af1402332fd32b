//! The values of `&Name` in restrictions. 1C's code sets session parameters, and none of it runs here. So a value is
//! the operator's, or what the standard library would compute, or a functional option's. It is never the caller's.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use onegate_base::{ExactName, Parameters, Value};
use onegate_formats::user::User;
use onegate_metadata::role::{Role, Template};
use onegate_metadata::{Kind, Property};

use super::template::is_any;
use crate::syntax::lexer::{self, tokenize};
use crate::tables::linked;
use crate::{Base, Environment, Error, ErrorKind, Result};

/// The most values that the query of a session parameter may give.
pub const MAX_LIST_ITEMS: usize = 20_000;

const USER_ID: [&str; 2] = ["ИдентификаторПользователяИБ", "InfoBaseUserID"];
const USER_NAME: [&str; 2] = ["ИмяПользователяИБ", "InfoBaseUserName"];
const USER_FULL_NAME: [&str; 2] = ["ПолноеИмяПользователяИБ", "InfoBaseUserFullName"];

/// The 1C rights that a caller is bound to, as they are at the start of a call.
#[derive(Clone, Debug)]
pub struct Session {
    /// `None` for a caller who is bound to roles.
    pub user: Option<User>,
    pub roles: Vec<Role>,
    pub parameters: Arc<SessionParameters>,
}

/// What the operator says of session parameters and functional options.
pub type SessionParameters = HashMap<ExactName, SessionParameter>;

#[derive(Clone, Debug)]
pub enum SessionParameter {
    Value(Value),
    /// A query that gives one row of one column.
    Query(String),
    /// A query of one column, whose rows make a list.
    List(String),
}

/// Equal sessions see the same rows of the same data.
impl PartialEq for Session {
    fn eq(&self, other: &Self) -> bool {
        self.user == other.user
            && Arc::ptr_eq(&self.parameters, &other.parameters)
            && self.roles.len() == other.roles.len()
            && self.roles.iter().zip(&other.roles).all(|(own, others)| own.is_same(others))
    }
}

impl Eq for Session {}

impl Hash for Session {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.user.hash(hasher);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Source<'s> {
    pub session: &'s Session,
    /// Of the role whose restriction asks.
    pub templates: &'s [Template],
    pub environment: Environment<'s>,
}

/// Each value is computed once for a query, so a change in the data counts from the next one.
#[derive(Default)]
pub(super) struct Values {
    known: HashMap<ExactName, Result<Value>>,
    /// Those that are being computed.
    pending: Vec<ExactName>,
}

fn refusal(message: String) -> Error {
    let hint = "The operator can give it a value or a query under `session_parameters` in the base's settings.";
    Error::new(ErrorKind::Denied, message).hint(hint)
}

impl Values {
    pub fn get(&mut self, name: &str, source: Source<'_>, base: &mut dyn Base) -> Result<Value> {
        let key = ExactName::new(name);
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        if self.pending.contains(&key) {
            return Err(refusal(format!("the value of &{name} depends on itself")));
        }
        self.pending.push(key.clone());
        let value = self.compute(name, source, base).map_err(|cause| match cause.kind {
            ErrorKind::Denied => cause,
            _ => refusal(format!("the value of &{name} cannot be computed: {}", cause.message)),
        });
        self.pending.pop();
        let value = value.and_then(|value| value.ok_or_else(|| refusal(format!("&{name} has no value"))));
        if !super::standard_library::depends_on_role(name) {
            self.known.insert(key, value.clone());
        }
        value
    }

    /// Keeps a value that was read along with another.
    pub fn learn(&mut self, name: &str, value: Value, source: Source<'_>) {
        let key = ExactName::new(name);
        if !source.session.parameters.contains_key(&key) {
            self.known.insert(key, Ok(value));
        }
    }

    fn compute(&mut self, name: &str, source: Source<'_>, base: &mut dyn Base) -> Result<Option<Value>> {
        let schema = source.environment.schema;
        match source.session.parameters.get(&ExactName::new(name)) {
            Some(SessionParameter::Value(value)) => Ok(Some(value.clone())),
            Some(SessionParameter::Query(text)) => self.only(text, source, base).map(Some),
            Some(SessionParameter::List(text)) => self.column(text, source, base).map(|it| Some(Value::List(it))),
            None if schema.object(Kind::SessionParameter, name).is_some() => {
                self.of_standard_library(name, source, base)
            }
            None => {
                let option = schema.object(Kind::FunctionalOption, name);
                let location = option.and_then(|option| linked(schema, option, Property::Location));
                let constant = location.filter(|location| location.object.kind == Kind::Constant);
                constant.map(|constant| self.constant(&constant.object.name, source, base)).transpose()
            }
        }
    }

    pub fn constant(&mut self, name: &str, source: Source<'_>, base: &mut dyn Base) -> Result<Value> {
        self.only(&format!("ВЫБРАТЬ К.Значение ИЗ Константа.{name} КАК К"), source, base)
    }

    /// With no row there is no value: Undefined would pass a test such as `Автор <> &Пользователь`.
    pub fn only(&mut self, text: &str, source: Source<'_>, base: &mut dyn Base) -> Result<Value> {
        match <[Value; 1]>::try_from(self.column(text, source, base)?) {
            Ok([value]) => Ok(value),
            Err(values) => Err(Error::invalid(format!("its query gives {} rows, not one", values.len()))),
        }
    }

    /// The query runs with no rights, as the code that sets session parameters does.
    pub fn column(&mut self, text: &str, source: Source<'_>, base: &mut dyn Base) -> Result<Vec<Value>> {
        let mut parameters = Vec::new();
        for token in tokenize(text)?.iter().filter(|token| token.kind == lexer::Kind::Parameter) {
            let name = &token.text[1..];
            let value = of_user(name, source.session.user.as_ref()).unwrap_or_else(|| self.get(name, source, base));
            parameters.push((name.to_owned(), value?));
        }
        let (parameters, environment) = (Parameters::from_iter(parameters), source.environment.privileged());
        let answer = crate::run(text, &parameters, Some(MAX_LIST_ITEMS), environment, base)?;
        if answer.truncated || answer.columns.len() != 1 {
            return Err(Error::invalid(format!("its query must give one column, and at most {MAX_LIST_ITEMS} rows")));
        }
        Ok(answer.rows.into_iter().flatten().collect())
    }
}

/// `None` if the name is not one of the user's.
fn of_user(name: &str, user: Option<&User>) -> Option<Result<Value>> {
    let field: fn(&User) -> Value = match name {
        _ if is_any(USER_ID, name) => |user| Value::Uuid(user.id),
        _ if is_any(USER_NAME, name) => |user| Value::String(user.name.clone()),
        _ if is_any(USER_FULL_NAME, name) => |user| Value::String(user.full_name.clone()),
        _ => return None,
    };
    let no_user = || {
        Error::new(ErrorKind::Denied, "it depends on who the user is, and the caller is bound to roles alone")
            .hint("Bind the caller to a 1C user, with `--user` or `--as-user`.")
    };
    Some(user.map(field).ok_or_else(no_user))
}
