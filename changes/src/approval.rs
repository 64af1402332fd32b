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

use crate::language::say;
use crate::problem::conflict;
use crate::{Changes, Language};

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
    /// The approvals of this content that were taken back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withdrawn: Vec<Withdrawal>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Withdrawal {
    pub approver: String,
    pub withdrawn_by: String,
    pub withdrawn_at: DateTime<Utc>,
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Signer {
    pub approver: String,
    pub key: String,
    pub approved_at: DateTime<Utc>,
    /// How many errors the approver has accepted.
    pub accepted_errors: usize,
    /// Several, if the approver signed in two places at once.
    #[serde(skip)]
    signatures: Vec<Vec<u8>>,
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
    pub fn statement(&self, language: Language) -> String {
        let signer = |Signer { approver, key, approved_at, accepted_errors, .. }: &Signer| {
            let signed =
                say!(language, "{approver} (key {key}) at {approved_at}", "{approver} (ключ {key}), {approved_at}");
            if *accepted_errors == 0 {
                return signed;
            }
            say!(
                language,
                "{signed}, who accepted the errors ({accepted_errors})",
                "{signed}, ошибки приняты ({accepted_errors})"
            )
        };
        if self.approved {
            let signers = self.by.iter().map(signer).collect::<Vec<_>>().join("; ");
            return say!(language, "Approved by {signers}.", "Утверждено: {signers}.");
        }
        match (self.withdrawn.last(), self.voided) {
            (Some(Withdrawal { approver, withdrawn_by, reason, .. }), _) => {
                let reason = if reason.is_empty() { ".".to_owned() } else { format!(": {reason}") };
                say!(
                    language,
                    "NOT APPROVED: {withdrawn_by} withdrew the approval of {approver}{reason}",
                    "НЕ УТВЕРЖДЕНО: подпись «{approver}» отозвана ({withdrawn_by}){reason}"
                )
            }
            (None, 0) => say!(language, "NOT APPROVED.", "НЕ УТВЕРЖДЕНО."),
            (None, _) => say!(
                language,
                "NOT APPROVED: an earlier approval does not cover this content.",
                "НЕ УТВЕРЖДЕНО: прежнее утверждение относится к другому содержимому."
            ),
        }
    }
}

/// Takes back the approval of `subject` that has this signature, or all of them.
pub(crate) fn withdrawal(subject: &str, by: &str, reason: &str, signature: Option<&[u8]>) -> Statement {
    let update = Statement::new(format!(
        "UPDATE approvals SET signature = $1, withdrawn_at = $2, withdrawn_by = $3, withdrawal_reason = $4
         WHERE subject = $5 AND withdrawn_at = 0 {}",
        signature.map_or("", |_| "AND signature = $6")
    ));
    let update = update.bytes(vec![0]).int(Utc::now().timestamp()).text(by).text(reason).text(subject);
    signature.into_iter().fold(update, |update, signature| update.bytes(signature.to_vec()))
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

    /// An approver who has signed these terms already signs nothing more.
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
        if self.approval(terms).await?.by.iter().any(|signer| signer.approver == *approver) {
            return Ok(());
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
        let find = Statement::new(
            "SELECT approver, approved_at, signature FROM approvals WHERE subject = $1 AND withdrawn_at = 0 ORDER BY 2",
        );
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
                signatures: vec![signature],
            }))
        };
        let all = self.0.state.query(find.text(terms.subject), signer).await?;
        let (voided, mut by) = (all.iter().filter(|signer| signer.is_none()).count(), Vec::<Signer>::new());
        for signer in all.into_iter().flatten() {
            match by.iter_mut().find(|known| known.approver == signer.approver) {
                Some(known) => known.signatures.extend(signer.signatures),
                None => by.push(signer),
            }
        }
        let find = Statement::new(
            "SELECT DISTINCT approver, withdrawn_by, withdrawn_at, withdrawal_reason FROM approvals
             WHERE subject = $1 AND digest = $2 AND withdrawn_at > 0 ORDER BY 3, 1",
        );
        let read = |row: &mut onegate_state::Row| {
            Ok(Withdrawal {
                approver: row.text()?,
                withdrawn_by: row.text()?,
                withdrawn_at: row.time()?,
                reason: row.text()?,
            })
        };
        let withdrawn = self.0.state.query(find.text(terms.subject).text(terms.digest), read).await?;
        Ok(Approval { approved: !by.is_empty(), voided, by, withdrawn })
    }

    /// Whether anyone has approved any content of `subject`, and has not taken it back.
    pub(crate) async fn has_signature(&self, subject: &str) -> Result<bool> {
        let find = Statement::new("SELECT approver FROM approvals WHERE subject = $1 AND withdrawn_at = 0 LIMIT 1");
        Ok(!self.0.state.query(find.text(subject), |row| row.text()).await?.is_empty())
    }

    /// Takes back one approver's signature of these terms, or everyone's. `any_content` also takes those of the
    /// subject's other contents, which would hold again if that content came back.
    pub(crate) async fn unsign(
        &self,
        terms: &Terms<'_>,
        any_content: bool,
        approver: Option<&str>,
        by: &str,
        reason: &str,
    ) -> Result<()> {
        let approver = approver.map(|name| self.approver(name)).transpose()?.map(|(name, _)| name);
        let mut signed: Vec<(String, Vec<Vec<u8>>)> = if any_content {
            let find =
                Statement::new("SELECT approver, signature FROM approvals WHERE subject = $1 AND withdrawn_at = 0");
            self.0.state.query(find.text(terms.subject), |row| Ok((row.text()?, Vec::from_iter(row.bytes()?)))).await?
        } else {
            self.approval(terms).await?.by.into_iter().map(|signer| (signer.approver, signer.signatures)).collect()
        };
        signed.retain(|(signer, _)| approver.is_none_or(|name| name == signer));
        if signed.is_empty() {
            let whose = approver.map(|name| format!(" of {name}")).unwrap_or_default();
            let hint = "It is already withdrawn, or a later change has voided it.";
            return Err(conflict(format!("the handoff has no approval{whose}"), hint));
        }
        let signatures = signed.iter().flat_map(|(_, signatures)| signatures);
        let updates = signatures.map(|signature| withdrawal(terms.subject, by, reason, Some(signature)));
        self.0.state.batch(updates.collect()).await.map(drop)
    }
}
