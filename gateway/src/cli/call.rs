//! `onegate call`: one call, with its JSON on standard output.

use std::io::Read;
use std::process::ExitCode;
use std::sync::Arc;

use futures_util::TryStreamExt;
use onegate_base::{Code, Problem, Result};

use super::{BaseArgs, print, progress};
use crate::access::{COMMAND_LINE, Caller, Rights};
use crate::api::{Door, Params, Reply};
use crate::doors::http::MAX_BODY_BYTES;
use crate::methods;
use crate::observe::Arrival;
use crate::service::{Service, Visitor};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    base: BaseArgs,
    /// Such as code.read; `onegate reference` lists them all
    method: String,
    /// The parameters as a JSON object, or - to read them from standard input
    #[arg(value_name = "JSON")]
    params: Option<String>,
}

pub async fn run(Args { base, method, params }: Args) -> Result<ExitCode> {
    let service = match base.open() {
        Ok(gateway) => Service::start(gateway),
        Err(error) => return fail(&error),
    };
    let printed = match progress::shown_during(&service.gateway(), call(&service, &method, params.as_deref())).await {
        Ok(reply) => print_reply(reply).await.map(|()| ExitCode::SUCCESS),
        Err(error) => fail(&error),
    };
    service.finish().await.and(printed)
}

async fn call(service: &Arc<Service>, method: &str, params: Option<&str>) -> Result<Reply> {
    let method = methods::find(method)?;
    let json = if params == Some("-") { read_stdin() } else { Ok(params.unwrap_or_default().into()) };
    let caller = Arc::new(Caller { name: COMMAND_LINE.to_owned(), rights: Rights::default() });
    let visitor = Visitor { caller, arrival: Arrival::new(None) };
    service.call(visitor, Door::Cli, method, json.and_then(|json| Params::from_json(&json))).await
}

async fn print_reply(reply: Reply) -> Result<()> {
    match reply {
        Reply::Json(answer) => print([&answer[..], b"\n"].concat()),
        // Caveats, and a failure in mid-stream, go to standard error, where they cannot pass for a row.
        Reply::Stream { caveats, chunks, .. } => {
            caveats.iter().for_each(|(name, value)| eprintln!("{name}: {value}"));
            chunks.try_for_each(|chunk| async { print(chunk) }).await
        }
    }
}

fn fail(error: &Problem) -> Result<ExitCode> {
    print(format!("{}\n", error.to_json())).map(|()| ExitCode::FAILURE)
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
