//! The benchmarks. `tests/bench/run` gets their tools and starts them; docs/performance.md has the method and the
//! figures. The run fails when a target is missed.

#![allow(clippy::unwrap_used, clippy::print_stdout)]

mod code;
mod indexer;
mod intake;
mod load;
mod measure;
mod methods;
mod plans;
mod query;
mod sql;
mod sql_door;
mod stores;
mod tables;

use std::process::ExitCode;

use measure::Report;

fn main() -> ExitCode {
    // Cargo adds `--bench`.
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let mut report = Report::default();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        [] => [
            sql::run,
            tables::run,
            sql_door::run,
            code::run,
            query::run,
            plans::run,
            intake::run,
            stores::run,
            methods::run,
        ]
        .iter()
        .for_each(|part| part(&mut report)),
        ["sql"] => sql::run(&mut report),
        ["tables"] => tables::run(&mut report),
        ["door"] => sql_door::run(&mut report),
        ["code"] => code::run(&mut report),
        ["query"] => query::run(&mut report),
        ["plans"] => plans::run(&mut report),
        ["intake"] => intake::run(&mut report),
        ["stores"] => stores::run(&mut report),
        ["methods"] => methods::run(&mut report),
        ["dump", folder] => indexer::run(folder.as_ref(), &mut report),
        _ => {
            eprintln!(
                "usage: tests/bench/run [sql | tables | door | code | query | plans | intake | stores | methods | dump FOLDER]"
            );
            return ExitCode::from(2);
        }
    }
    report.verdict()
}
