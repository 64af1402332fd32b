//! A person's approval of exact content.
//!
//! An approval is an Ed25519 signature. The signing key is derived from the approver's passphrase and is never
//! stored, and the config holds only the public half. So whoever can write the gateway's state still cannot approve.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use argon2::{Algorithm, Argon2, Params, Version};
use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use chrono::{DateTime, SubsecRound, Utc};
use onegate_base::{Code, LooseName, Problem, Result, nearest_names};
use onegate_state::Statement;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Changes;

/// The public key lets anyone who reads the config try passphrases, so a short one is refused.
pub const MIN_PASSPHRASE_CHARS: usize = 12;
/// Names the derivation: Argon2id with 64 MiB and 3 passes, then Ed25519. Other costs need another name.
const SCHEME: &str = "onegate1";
const MEMORY_KIB: u32 = 64 << 10;
const PASSES: u32 = 3;

/// By name.
pub type Approvers = BTreeMap<String, ApproverKey>;

/// What the config holds for an approver. It is no secret.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct ApproverKey {
    salt: [u8; 16],
    public: [u8; 32],
}

fn key_pair(passphrase: &str, salt: &[u8]) -> Result<Ed25519KeyPair> {
    let mut seed = [0; 32];
    let params = Params::new(MEMORY_KIB, PASSES, 1, None).map_err(Problem::internal)?;
    let argon2 = Argon2::new(Algorithm::Argon2id, Version::V0x13, params);
    argon2.hash_password_into(passphrase.as_bytes(), salt, &mut seed).map_err(Problem::internal)?;
    Ed25519KeyPair::from_seed_unchecked(&seed).map_err(Problem::internal)
}

impl ApproverKey {
    pub fn new(passphrase: &str) -> Result<Self> {
        if passphrase.chars().count() < MIN_PASSPHRASE_CHARS {
            let problem = format!("a passphrase needs at least {MIN_PASSPHRASE_CHARS} characters");
            return Err(Problem::invalid(problem, "Several unrelated words make a good one."));
        }
        let mut salt = [0; 16];
        getrandom::fill(&mut salt).map_err(Problem::internal)?;
        let public = key_pair(passphrase, &salt)?.public_key().as_ref().try_into().map_err(Problem::internal)?;
        Ok(Self { salt, public })
    }

    /// The start of the public key, by which a reader can tell the real approver from a namesake.
    pub fn fingerprint(&self) -> String {
        hex::encode(&self.public[..8])
    }
}

impl fmt::Display for ApproverKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{SCHEME}:{}:{}", hex::encode(self.salt), hex::encode(self.public))
    }
}

impl FromStr for ApproverKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (salt, public) = text.strip_prefix(SCHEME)?.strip_prefix(':')?.split_once(':')?;
            Some(Self { salt: hex::FromHex::from_hex(salt).ok()?, public: hex::FromHex::from_hex(public).ok()? })
        };
        read().ok_or("this is not an approver's key; `onegate approver NAME` makes one")
    }
}

impl TryFrom<String> for ApproverKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Approval {
    pub approved: bool,
    /// The approvals of exactly this content.
    pub by: Vec<Signer>,
    /// How many approvals were of other content, or are not signed by a configured approver.
    pub voided: usize,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Signer {
    pub approver: String,
    pub key: String,
    pub approved_at: DateTime<Utc>,
    /// How many errors the approver has accepted.
    pub accepted_errors: usize,
}

/// What an approver signs.
pub(crate) struct Terms<'a> {
    /// A proposal's id, or `saved:` and a base.
    pub subject: &'a str,
    /// It covers the errors too.
    pub digest: &'a str,
    pub accepted_errors: usize,
}

impl Approval {
    /// One sentence for an export or a report.
    pub fn statement(&self) -> String {
        let signer = |Signer { approver, key, approved_at, accepted_errors }: &Signer| {
            let signed = format!("{approver} (key {key}) at {approved_at}");
            if *accepted_errors == 0 {
                signed
            } else {
                format!("{signed}, who accepted the errors ({accepted_errors})")
            }
        };
        match (self.approved, self.voided) {
            (true, _) => format!("Approved by {}.", self.by.iter().map(signer).collect::<Vec<_>>().join("; ")),
            (false, 0) => "NOT APPROVED.".to_owned(),
            (false, _) => "NOT APPROVED: an earlier approval does not cover this content.".to_owned(),
        }
    }
}

impl Terms<'_> {
    fn signed_text(&self, approver: &str, at: DateTime<Utc>) -> String {
        let mut words = vec![
            json!("onegate approval"),
            json!(self.subject),
            json!(self.digest),
            json!(approver),
            json!(at.timestamp()),
        ];
        if self.accepted_errors > 0 {
            words.push(json!({ "accepted_errors": self.accepted_errors }));
        }
        Value::Array(words).to_string()
    }
}

impl Changes {
    /// The approver's name as the config spells it, and their key.
    pub fn approver(&self, name: &str) -> Result<(&String, &ApproverKey)> {
        let approvers = &self.0.settings.approvers;
        approvers.iter().find(|(known, _)| LooseName::same(known, name)).ok_or_else(|| {
            let hint = "`onegate approver NAME` prints the line to add under [approvers] in onegate.toml.";
            Problem::not_found(format!("there is no approver `{name}`"), &nearest_names(name, approvers.keys()), hint)
        })
    }

    pub(crate) async fn sign(&self, terms: &Terms<'_>, approver: &str, passphrase: &str) -> Result<()> {
        let (approver, key) = self.approver(approver)?;
        let (passphrase, salt) = (passphrase.to_owned(), key.salt);
        let pair =
            tokio::task::spawn_blocking(move || key_pair(&passphrase, &salt)).await.map_err(Problem::internal)??;
        if pair.public_key().as_ref() != key.public {
            return Err(Problem::new(
                Code::Forbidden,
                "the passphrase is not this approver's",
                "Nothing was approved. Try again.",
            ));
        }
        let now = Utc::now().trunc_subsecs(0);
        let signature = pair.sign(terms.signed_text(approver, now).as_bytes()).as_ref().to_vec();
        let insert =
            "INSERT INTO approvals (subject, digest, approver, approved_at, signature) VALUES ($1, $2, $3, $4, $5)";
        let insert = Statement::new(insert).text(terms.subject).text(terms.digest).text(approver).int(now.timestamp());
        self.0.state.execute(insert.bytes(signature)).await?;
        Ok(())
    }

    pub(crate) async fn approval(&self, terms: &Terms<'_>) -> Result<Approval> {
        let find =
            Statement::new("SELECT approver, approved_at, signature FROM approvals WHERE subject = $1 ORDER BY 2");
        let signer = |row: &mut onegate_state::Row| {
            let (approver, approved_at, signature) = (row.text()?, row.time()?, row.bytes()?.unwrap_or_default());
            let text = terms.signed_text(&approver, approved_at);
            let is_signer = |key: &&ApproverKey| {
                UnparsedPublicKey::new(&ED25519, key.public).verify(text.as_bytes(), &signature).is_ok()
            };
            let key = self.0.settings.approvers.get(&approver).filter(is_signer);
            Ok(key.map(|key| Signer {
                approver,
                key: key.fingerprint(),
                approved_at,
                accepted_errors: terms.accepted_errors,
            }))
        };
        let all = self.0.state.query(find.text(terms.subject), signer).await?;
        let by: Vec<Signer> = all.iter().flatten().cloned().collect();
        Ok(Approval { approved: !by.is_empty(), voided: all.len() - by.len(), by })
    }
}
