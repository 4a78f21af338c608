//! A token is the proof that a plan was previewed here, just now, and not yet applied.

use std::path::PathBuf;
use std::time::Duration;

use recut_model::{Basis, Granted, Plan, Refusal, Status, sha256};
use serde::{Deserialize, Serialize};

use crate::Store;
use crate::format::{Stored, blocked, is_id, new_id, timestamp};
use crate::store::stale_if_mismatched;

const LIFETIME_SECONDS: i64 = 300;
/// An expired token is kept this long, so that a late caller learns why it failed.
const KEPT_FOR: Duration = Duration::from_secs(3600);
const MARK_DIGITS: usize = 4;
const PREVIEW_AGAIN: &str = "Preview again for a new token.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub token: String,
    /// RFC 3339, in UTC.
    pub expires_at: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Grant {
    /// The hash of the root's path.
    repository: String,
    expires_at: i64,
    summary: String,
    plan: Plan,
    #[serde(default)]
    basis: Basis,
}

impl Stored for Grant {
    const VERSION: u64 = 2;
    const REMEDY: &str = PREVIEW_AGAIN;
}

impl Store {
    /// Stores a plan that has been staged, and returns the token that gives it back once.
    pub fn issue_token(&self, plan: &Plan, summary: &str, basis: Basis) -> Result<Token, Refusal> {
        let grant = Grant {
            repository: self.repository(),
            expires_at: self.now() + LIFETIME_SECONDS,
            summary: summary.to_owned(),
            plan: plan.clone(),
            basis,
        };
        let id = new_id()?;
        self.forget_old_tokens();
        (self.disk.create_private_folder(&self.tokens()))
            .and_then(|()| (self.disk).create(&self.token_path(&id), &[&grant.encode()], true))
            .map_err(blocked)?;
        Ok(Token {
            token: format!("{}-{id}", &grant.repository[..MARK_DIGITS]),
            expires_at: timestamp(grant.expires_at),
        })
    }

    /// What a live token stands for, if its plan still matches its files. The token is kept.
    pub fn check_token(&self, token: &str) -> Result<Granted, Refusal> {
        let (path, grant) = self.live_grant(token)?;
        self.refuse_stale(&grant.plan)?;
        // The token's own date is by the clock that dates the sources, even on a file server.
        let issued = self.disk.written_at(&path).map_err(|_| unknown())?;
        let planning = Duration::from_millis(grant.basis.planning_milliseconds);
        Ok(Granted {
            read_at: issued.checked_sub(planning).unwrap_or(issued),
            plan: grant.plan,
            summary: grant.summary,
            basis: grant.basis,
        })
    }

    /// Uses up `token`. Of several processes that hold it, only one succeeds.
    pub fn spend_token(&self, token: &str) -> Result<(), Refusal> {
        let (path, _) = self.live_grant(token)?;
        let was_there = self.disk.remove(&path).map_err(blocked)?;
        was_there.then_some(()).ok_or_else(unknown)
    }

    fn live_grant(&self, token: &str) -> Result<(PathBuf, Grant), Refusal> {
        let (mark, id) = (token.trim().split_once('-'))
            .filter(|(mark, id)| mark.len() == MARK_DIGITS && is_id(id))
            .ok_or_else(unknown)?;
        let repository = self.repository();
        if !repository.starts_with(mark) {
            return Err(self.foreign());
        }
        let path = self.token_path(id);
        let json = self.disk.read(&path).map_err(blocked)?;
        let grant = Grant::decode(&path, &json.ok_or_else(unknown)?)?;
        if grant.repository != repository {
            return Err(self.foreign());
        }
        if self.now() >= grant.expires_at {
            let reason = format!("the token expired at {}", timestamp(grant.expires_at));
            return Err(Refusal::new(Status::TokenExpired, reason, PREVIEW_AGAIN));
        }
        Ok((path, grant))
    }

    fn refuse_stale(&self, previewed: &Plan) -> Result<(), Refusal> {
        match self.tree.stage(previewed).map_err(stale_if_mismatched) {
            Err(refusal) if refusal.status == Status::Stale => Err(refusal),
            _ => Ok(()),
        }
    }

    fn foreign(&self) -> Refusal {
        let reason = format!(
            "the token was not issued for {}",
            self.tree.root().display()
        );
        let next = "Use it in the folder where the preview ran, or preview again here.";
        Refusal::new(Status::TokenRepositoryMismatch, reason, next)
    }

    /// Housekeeping: what fails now is tried again at the next preview.
    fn forget_old_tokens(&self) {
        for path in self.disk.list(&self.tokens()).unwrap_or_default() {
            let written = path.metadata().and_then(|metadata| metadata.modified());
            if written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
                let _ = self.disk.remove(&path);
            }
        }
    }

    fn repository(&self) -> String {
        sha256(self.tree.root().as_os_str().as_encoded_bytes())
    }

    fn tokens(&self) -> PathBuf {
        self.state().join("tokens")
    }

    fn token_path(&self, id: &str) -> PathBuf {
        self.tokens().join(format!("{id}.json"))
    }
}

fn unknown() -> Refusal {
    let reason = "the token was never issued, or has been used";
    Refusal::new(Status::TokenUnknown, reason, PREVIEW_AGAIN)
}
