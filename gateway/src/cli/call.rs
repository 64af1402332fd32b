//! `onegate call`: one call, with its JSON on standard output.

use std::io::Read;
use std::process::ExitCode;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use onegate_base::{Code, Problem, Result};
use tokio::io::AsyncWriteExt;

use super::{BaseArgs, print, progress, signals, unwritable};
use crate::access::{BindingArgs, COMMAND_LINE, Caller, Rights, Scope};
use crate::api::{Door, Entry, MAX_BODY_BYTES, Params, Progress, Reply};
use crate::dispatch::{self, Visitor};
use crate::doors::query_string;
use crate::methods;
use crate::observe::Arrival;
use crate::service::Service;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    base: BaseArgs,
    #[command(flatten)]
    binding: BindingArgs,
    /// Such as code.read; `onegate reference` lists them all
    method: String,
    /// The parameters: each as name=value, or all as one JSON object, or - to read that from standard input
    #[arg(value_name = "PARAMETERS")]
    params: Vec<String>,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct UsersArgs {
    #[command(flatten)]
    base: BaseArgs,
    /// The base, if the config has several
    name: Option<String>,
}

pub async fn run(Args { base, binding, method, params }: Args) -> Result<ExitCode> {
    match binding.applied_to(Rights::default()) {
        Ok(rights) => run_with(base, rights, &method, params).await,
        Err(error) => fail(&error),
    }
}

/// Whoever runs it holds the base's login already, so it needs no administrator's token.
pub async fn users(UsersArgs { base, name }: UsersArgs) -> Result<ExitCode> {
    let params = Vec::from_iter(name.map(|name| format!("base={name}")));
    run_with(base, Rights { scopes: vec![Scope::Admin], ..Rights::default() }, "users.list", params).await
}

async fn run_with(base: BaseArgs, rights: Rights, method: &str, params: Vec<String>) -> Result<ExitCode> {
    let service = match base.open() {
        Ok(gateway) => Service::start(gateway),
        Err(error) => return fail(&error),
    };
    let method = match methods::find(method) {
        Ok(method) => method,
        Err(error) => return fail(&error),
    };
    // Before the signals are taken over, since Ctrl+C must end this wait too.
    let params = parameters(method, &params);
    let printed = tokio::select! {
        printed = call(&service, rights, method, params) => printed,
        () = signals::stop_requested()? => Err(Problem::invalid("the call was interrupted", "Its output is not whole.")),
    };
    // The process ends now, sooner than a large snapshot is freed.
    service.gateway().bases().iter().for_each(|base| std::mem::forget(base.snapshots.clone()));
    service.finish().await.and(printed)
}

async fn call(
    service: &Arc<Service>,
    rights: Rights,
    method: &'static Entry,
    params: Result<Params>,
) -> Result<ExitCode> {
    let caller = Arc::new(Caller { name: COMMAND_LINE.to_owned(), rights });
    let (visitor, (progress, stages)) = (Visitor { caller, arrival: Arrival::new(None) }, Progress::watched());
    let reply = dispatch::call(service, visitor, Door { progress, ..Door::command_line() }, method, params);
    match progress::shown_during(&service.gateway(), Some(stages), reply).await {
        Ok(reply) => print_reply(reply).await.map(|()| ExitCode::SUCCESS),
        Err(error) => fail(&error),
    }
}

async fn print_reply(reply: Reply) -> Result<()> {
    let mut chunks = match reply {
        Reply::Json(answer) => stream::iter([Ok(answer), Ok("\n".into())]).boxed(),
        // Caveats, and a failure in mid-stream, go to standard error, where they cannot pass for a row.
        Reply::Stream { caveats, chunks, .. } => {
            caveats.iter().for_each(|(name, value)| eprintln!("{name}: {value}"));
            chunks
        }
    };
    // Not `print`: a reader that takes nothing must not keep a signal from being seen.
    let mut stdout = tokio::io::stdout();
    while let Some(chunk) = chunks.try_next().await? {
        stdout.write_all(&chunk).await.map_err(unwritable)?;
        stdout.flush().await.map_err(unwritable)?;
    }
    Ok(())
}

fn fail(error: &Problem) -> Result<ExitCode> {
    print(format!("{}\n", error.to_json())).map(|()| ExitCode::FAILURE)
}

fn parameters(method: &Entry, words: &[String]) -> Result<Params> {
    const BY_NAME: &str = "Give each parameter as name=value, such as at=Catalog.Товары, with quotes around one that \
                           has spaces. Or send the JSON to standard input, with `-` in its place.";
    let is_name = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let pair = |word: &String| {
        let (name, value) = word.split_once('=').filter(|(name, _)| is_name(name))?;
        Some((name.to_owned(), value.to_owned()))
    };
    match words {
        [dash] if dash == "-" => {
            let bytes = read_stdin()?;
            let text = onegate_formats::text::unicode(&bytes);
            Params::from_json(text.as_ref().map_or(&bytes[..], |text| text.as_bytes()))
        }
        [first, ..] if pair(first).is_none() => {
            let json = words.join(" ");
            // cmd passes single quotes on, and both it and PowerShell take the double ones out.
            let is_object = json.trim_start_matches([' ', '\'']).starts_with('{');
            if is_object && (words.len() > 1 || json.starts_with('\'') || (json.contains(':') && !json.contains('"'))) {
                return Err(Problem::invalid(
                    "the JSON has lost its quotes in the shell, as in cmd and PowerShell",
                    BY_NAME,
                ));
            }
            Params::from_json(json.as_bytes()).map_err(|error| Problem::invalid(error.message, BY_NAME))
        }
        _ => {
            let stray = || Problem::invalid("a word among the parameters is not name=value", BY_NAME);
            query_string::from_pairs(method, words.iter().map(|word| pair(word).ok_or_else(stray)))
        }
    }
}

fn read_stdin() -> Result<Vec<u8>> {
    let mut json = Vec::new();
    std::io::stdin().take(MAX_BODY_BYTES as u64 + 1).read_to_end(&mut json).map_err(|error| {
        Problem::invalid(format!("cannot read standard input: {error}"), "Pass the JSON as an argument.")
    })?;
    if json.len() > MAX_BODY_BYTES {
        let message = format!("the parameters are larger than {} MB", MAX_BODY_BYTES >> 20);
        return Err(Problem::new(Code::TooLarge, message, "Send less at once."));
    }
    // A command that failed earlier in a pipe must not pass for a request with no parameters.
    if json.trim_ascii().is_empty() {
        return Err(Problem::invalid("standard input is empty", "Send a JSON object, or leave `-` out."));
    }
    Ok(json)
}
