//! `onegate token`: creates, lists and revokes named tokens.

use chrono::{DateTime, NaiveDate, SubsecRound, TimeDelta, Utc};
use onegate_base::{Problem, Result};

use super::{StateArgs, print};
use crate::access::{Rights, tokens};
use crate::observe::record_command;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    state: StateArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a token and print it. It is stored only as a hash, so it is shown this once
    Create {
        /// Who or what it is for, as the audit will say
        name: String,
        #[command(flatten)]
        rights: Box<Rights>,
        /// A time span such as 12h or 30d, a last day such as 2027-06-30 (UTC), or never
        #[arg(long, default_value = "90d", value_parser = expiry)]
        expires: Expiry,
    },
    /// Show the tokens, without their secrets
    List,
    /// End a token at once, in every gateway that shares this state
    Revoke { name: String },
}

#[derive(Clone, Copy)]
struct Expiry(Option<DateTime<Utc>>);

pub async fn run(Args { action, state }: Args) -> Result<()> {
    let (state, config) = state.open()?;
    match action {
        Action::Create { name, rights, expires } => {
            let rights = rights.of_named_token();
            config.map_or(Ok(()), |config| config.check_rights(&rights))?;
            let secret = tokens::create(&state, &name, &rights, expires.0).await;
            // A name can be used again, and then only the audit knows what it once allowed.
            let subject = format!("{name}, {}: {}", validity(expires.0), summary(&rights)?);
            record_command(&state, "token.create", &subject, secret.as_ref().err()).await?;
            print(secret? + "\n")
        }
        Action::List => tokens::list(&state).await?.iter().try_for_each(|token| print(line(token)?)),
        Action::Revoke { name } => {
            let revoked = tokens::revoke(&state, &name).await;
            record_command(&state, "token.revoke", &name, revoked.as_ref().err()).await.and(revoked)
        }
    }
}

fn line(token: &tokens::NamedToken) -> Result<String> {
    let end = token.end().unwrap_or_else(|| validity(token.expires_at));
    Ok(format!("{}\tcreated at {}\t{end}\t{}\n", token.name, token.created_at, summary(&token.rights)?))
}

fn validity(expires_at: Option<DateTime<Utc>>) -> String {
    expires_at.map_or_else(|| "never expires".to_owned(), |at| format!("expires at {}", at.trunc_subsecs(0)))
}

/// As JSON, without what is not set.
fn summary(rights: &Rights) -> Result<String> {
    let mut rights = serde_json::to_value(rights).map_err(Problem::internal)?;
    if let Some(rights) = rights.as_object_mut() {
        rights.retain(|_, value| !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty()));
    }
    Ok(rights.to_string())
}

fn expiry(text: &str) -> Result<Expiry, &'static str> {
    if text == "never" {
        return Ok(Expiry(None));
    }
    let span = || {
        let (count, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
        let seconds = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400)].into_iter().find(|(name, _)| *name == unit)?.1;
        Utc::now().checked_add_signed(TimeDelta::seconds(i64::from(count.parse::<u32>().ok()?) * seconds))
    };
    let end_of_day = || Some(text.parse::<NaiveDate>().ok()?.succ_opt()?.and_hms_opt(0, 0, 0)?.and_utc());
    match span().or_else(end_of_day) {
        Some(at) if at > Utc::now() => Ok(Expiry(Some(at))),
        Some(_) => Err("that time has passed"),
        None => Err("write a span such as 12h or 30d, a day such as 2027-06-30, or never"),
    }
}
