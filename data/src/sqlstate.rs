//! PostgreSQL's code for a refusal, by which its clients tell refusals apart.

use onegate_base::{Code, Problem};
use onegate_query::sql::SQLSTATE;

/// The detail of a refusal that names PostgreSQL's own function.
pub const ROUTINE: &str = "routine";

/// Drivers know this refusal by the routine that PostgreSQL names in it, and prepare the statement again.
pub fn changed_columns() -> Problem {
    let hint = "The table has changed. Prepare the statement again.";
    Problem::unsupported("cached plan must not change result type", hint).with(ROUTINE, "RevalidateCachedQuery")
}

pub fn sqlstate(problem: &Problem) -> &str {
    let detail = |name| problem.details.get(name).and_then(serde_json::Value::as_str);
    // SQL Server's own numbers are no such codes.
    let is_of_postgres =
        |code: &&str| code.len() == 5 && ["0A", "21", "22", "42", "54"].iter().any(|it| code.starts_with(it));
    detail(SQLSTATE).or(detail("database_code").filter(is_of_postgres)).unwrap_or(match problem.code {
        Code::Unauthorized => "28P01",
        Code::Forbidden | Code::PolicyDenied | Code::UnsafeLogin => "42501",
        Code::InvalidRequest => "22023",
        Code::SyntaxError => "42601",
        Code::NotFound => "42704",
        Code::Unsupported => "0A000",
        Code::TooLarge => "54000",
        Code::QueryFailed => "22000",
        Code::Timeout => "57014",
        Code::TooManyCalls => "53000",
        Code::BaseBusy => "55P03",
        Code::BaseUnreachable | Code::StateUnavailable => "58000",
        Code::BaseUnreadable | Code::SnapshotStale => "55000",
        _ => "XX000",
    })
}
