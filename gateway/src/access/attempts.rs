//! Slows the guessing of an approver's passphrase. Like the other limits, it holds within one process.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use onegate_base::{Code, Problem, Result};
use parking_lot::Mutex;

/// It doubles with each wrong passphrase in a row.
const FIRST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

/// A token's name and an approver's. Counted by both, so that one token cannot lock an approver out of another.
pub type Attempter = (String, String);

#[derive(Default)]
pub struct Attempts(Mutex<HashMap<Attempter, Failures>>);

struct Failures {
    wait: Duration,
    since: Instant,
}

impl Attempts {
    /// An attempt counts as wrong until it is [`Self::forgive`]n, so neither parallel nor broken-off calls gain one.
    pub fn begin(&self, who: &Attempter, now: Instant) -> Result<()> {
        let mut all = self.0.lock();
        let last = all.get(who);
        let left = last.map(|last| (last.since + last.wait).saturating_duration_since(now));
        if let Some(seconds) = left.filter(|left| !left.is_zero()).map(|left| left.as_secs() + 1) {
            let message = format!("the last passphrase for {} was wrong, or is still being checked", who.1);
            let hint = format!("Try again in {seconds} s.");
            return Err(Problem::new(Code::TooManyCalls, message, hint).retry_after(seconds));
        }
        let wait = last.map_or(FIRST_WAIT, |last| LONGEST_WAIT.min(2 * last.wait));
        all.insert(who.clone(), Failures { wait, since: now });
        Ok(())
    }

    pub fn forgive(&self, who: &Attempter) {
        self.0.lock().remove(who);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_wrong_attempt_doubles_the_wait_of_that_token_alone() {
        let (attempts, start) = (Attempts::default(), Instant::now());
        let (guesser, owner) = (("bot".into(), "lead".into()), ("anna".into(), "lead".into()));
        let admitted: Vec<u64> =
            (0..3000).filter(|second| attempts.begin(&guesser, start + Duration::from_secs(*second)).is_ok()).collect();
        assert_eq!(admitted, [0, 2, 6, 14, 30, 62, 126, 254, 510, 1022, 1922, 2822]);

        assert!(attempts.begin(&owner, start).is_ok());
        assert!(attempts.begin(&owner, start).is_err());
        attempts.forgive(&owner);
        assert!(attempts.begin(&owner, start).is_ok());
    }
}
