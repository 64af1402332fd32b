//! The command line.

mod agent;
mod audit;
mod base_args;
mod call;
mod doctor;
mod grants;
mod init;
mod progress;
mod review;
mod serve;
mod signals;
mod stdio;
mod token;
mod welcome;
#[cfg(windows)]
mod windows_service;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use onegate_base::{Problem, Result};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::writer::BoxMakeWriter;

use self::base_args::{BaseArgs, StateArgs};
use crate::doors;

const LOG_VARIABLE: &str = "ONEGATE_LOG";
const LOG_FORMAT_VARIABLE: &str = "ONEGATE_LOG_FORMAT";

#[derive(Parser)]
#[command(name = "onegate", version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the built-in demo infobase; needs nothing else
    Demo {
        #[command(flatten)]
        listen: serve::Addresses,
        /// Discard the edits made to the demo so far
        #[arg(long)]
        reset: bool,
    },
    /// Find the bases on this machine, write a config, and add the gateway to an MCP client
    Init(init::Args),
    /// Serve REST, MCP and the console on one port
    Serve {
        #[command(flatten)]
        base: BaseArgs,
        #[command(flatten)]
        listen: serve::Addresses,
    },
    /// Serve as a Windows service; only the service manager runs this
    #[cfg(windows)]
    Service(windows_service::Args),
    /// Serve MCP over standard input and output
    Mcp(stdio::Args),
    /// Make one call and print its JSON; the exit code is 1 for an error
    Call(call::Args),
    /// Say what works with a base, what does not, and the fix; the exit code is 1 if something fails
    Doctor {
        #[command(flatten)]
        base: BaseArgs,
    },
    /// Print the SQL that creates the gateway's database logins
    Grants(grants::Args),
    /// Read a handoff and approve it with your passphrase, at a terminal
    Approve(review::ApproveArgs),
    /// Choose a passphrase, and print the line that makes you an approver in the config
    Approver { name: String },
    /// Write a proposal into a folder, as patches and module files
    Export(review::ExportArgs),
    /// The 1C-side extension and data processor
    #[command(subcommand)]
    Agent(agent::Command),
    /// Create, list and revoke named tokens
    Token(token::Args),
    /// Print the base's 1C users and their roles, as JSON
    Users(call::UsersArgs),
    /// Print the audit, newest first, one JSON object a line
    Audit(audit::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the reference of all methods as Markdown
    Reference,
}

/// A refresh that logs in to SQL Server nests large futures, which outgrow the default 2 MiB in an unoptimised build.
const STACK_BYTES: usize = 8 << 20;

/// One core is left to the audit, searches and a database on the same machine. With a worker on every core, they
/// spend more on waking each other than they gain.
fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads((cores - 1).max(1))
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()
}

pub fn run() -> ExitCode {
    onegate_infobase::meter_sqlite_memory();
    let command = Cli::parse().command;
    let outcome = start_logging(&command).and_then(|()| {
        let runtime = runtime().map_err(Problem::internal)?;
        let outcome = runtime.block_on(execute(command));
        // A read of the base that is still running has nothing to save.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {}\n{}", error.message, error.hint);
        ExitCode::FAILURE
    })
}

async fn execute(command: Command) -> Result<ExitCode> {
    match command {
        Command::Demo { listen, reset } => serve::run(BaseArgs::demo(reset), listen, CancellationToken::new()).await?,
        Command::Serve { base, listen } => serve::run(base, listen, CancellationToken::new()).await?,
        #[cfg(windows)]
        Command::Service(args) => windows_service::run(args).await?,
        Command::Init(args) => init::run(&args)?,
        Command::Mcp(args) => stdio::run(args).await?,
        Command::Call(args) => return call::run(args).await,
        Command::Doctor { base } => return doctor::run(base).await,
        Command::Grants(args) => grants::run(&args)?,
        Command::Approve(args) => review::approve(args).await?,
        Command::Approver { name } => review::new_approver(&name)?,
        Command::Export(args) => review::export(args).await?,
        Command::Agent(command) => agent::run(command).await?,
        Command::Token(args) => token::run(args).await?,
        Command::Users(args) => return call::users(args).await,
        Command::Audit(args) => audit::run(args).await?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "onegate", &mut script);
            print(script)?;
        }
        Command::Reference => print(doors::reference::page())?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Only a server logs by default: some stdio clients take any output on standard error for a crash.
fn start_logging(command: &Command) -> Result<()> {
    let (serves, writer) = match command {
        #[cfg(windows)]
        Command::Service(args) => (true, BoxMakeWriter::new(args.open_log()?)),
        _ => (matches!(command, Command::Demo { .. } | Command::Serve { .. }), BoxMakeWriter::new(std::io::stderr)),
    };
    let default = if serves { "onegate=info" } else { "off" };
    let filter = EnvFilter::try_from_env(LOG_VARIABLE).unwrap_or_else(|_| EnvFilter::new(default));
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(writer).with_target(false);
    // A failed write would be reported with `eprintln!`, which panics when the log is on a full disk.
    let log = log.log_internal_errors(false);
    if std::env::var(LOG_FORMAT_VARIABLE).is_ok_and(|format| format == "json") {
        log.json().flatten_event(true).init();
    } else {
        log.with_ansi(std::io::stderr().is_terminal()).init();
    }
    Ok(())
}

/// Writes to standard output. Unlike `print!`, it does not panic when the reader has gone.
fn print(output: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(output.as_ref()).and_then(|()| stdout.flush()).map_err(unwritable)
}

fn unwritable(error: std::io::Error) -> Problem {
    Problem::invalid(format!("cannot write the output: {error}"), "Check the file or the program that takes it.")
}
