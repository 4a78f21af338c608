//! Issuing a token, and deciding whether its preview still holds.
//!
//! A plan's hashes bind only its own files, and a use may since have been added to any other. So
//! the request is planned again, and must give the same plan and no new unknown. Where there is no
//! request to repeat, no file that was written since may spell a name that the plan alters.

use std::collections::HashMap;
use std::time::Instant;

use recut_model::{Basis, Evidence, Granted, Place, Refusal, Status, Uncertain, Vouch, sha256};
use serde_json::Value;

use super::{Preview, Session, Token, foreign, is_partial, require_complete, stale_if_blocked};
use crate::later_uses::{has_changed, later_uses};

/// Ends the token of a `PARTIAL` plan, which shows its holder that it needs consent.
const PARTIAL_MARK: &str = "-partial";
const MAX_PLACES: usize = 20;

/// The call that a plan answers.
#[derive(Clone)]
pub struct Asked {
    /// In the front end's own form, if the front end can repeat it.
    pub request: Option<Value>,
    pub vouch: Vouch,
    pub began: Instant,
}

impl Default for Asked {
    fn default() -> Self {
        Self {
            request: None,
            vouch: Vouch::default(),
            began: Instant::now(),
        }
    }
}

impl Session {
    /// The request to repeat in order to confirm `token`, if it has one. Refuses unless the token
    /// could be applied, and is for `plan` where that is given.
    pub fn request_behind(
        &self,
        token: &str,
        plan: Option<(&Value, &Vouch)>,
        allow_partial: bool,
    ) -> Result<Option<Value>, Refusal> {
        let granted = self.granted(token)?;
        require_complete(is_partial(&granted.plan), &[], allow_partial)?;
        if let Some((given, vouch)) = plan {
            let given = self.stage(foreign::read(given)?, vouch);
            if given?.plan.fingerprint() != granted.plan.fingerprint() {
                return Err(other_plan());
            }
        }
        Ok(granted.basis.request)
    }

    pub(super) fn issue_token(&self, preview: &Preview, asked: &Asked) -> Result<Token, String> {
        let vouched = preview.evidence.vouched.iter().map(|it| &it.place);
        let unknowns = preview.evidence.uncertain_references.iter().chain(vouched);
        let basis = Basis {
            request: asked.request.clone(),
            unknowns: unknowns.map(digest).collect(),
            planning_milliseconds: asked.began.elapsed().as_millis() as u64,
        };
        let mut token = (self.writer).issue_token(&preview.plan, &preview.summary, basis)?;
        if is_partial(&preview.plan) {
            token.value += PARTIAL_MARK;
        }
        Ok(token)
    }

    pub(super) fn granted(&self, token: &str) -> Result<Granted, Refusal> {
        self.may_write()?;
        self.writer.check(bare(token)?)
    }

    /// Spends `token` if its preview still holds, and returns that. `again` is what `asked` plans
    /// now, where the caller has repeated a request.
    pub(super) fn redeem(
        &self,
        token: &str,
        granted: Granted,
        again: Option<(&Asked, Result<Preview, Refusal>)>,
    ) -> Result<Preview, Refusal> {
        let Granted {
            plan,
            summary,
            basis,
            ..
        } = granted.clone();
        let stored = self.stage((plan, summary, Evidence::default()), &Vouch::default());
        let mut stored = stored.map_err(stale_if_blocked)?;
        stored.plan.completeness = granted.plan.completeness;
        refuse_new(stored.evidence.uncertain_references.iter(), &basis)?;
        let was_repeated = again.is_some() && basis.request.is_some();
        if let Some((asked, now)) = again {
            self.compare(&granted, asked, now)?;
        }
        if !was_repeated {
            let uses = later_uses(&self.planner.sources(), &stored.changes, granted.read_at);
            let places: Vec<_> = uses.broken.into_iter().chain(uses.doubtful).collect();
            if !places.is_empty() {
                return Err(stale(
                    "a file that the plan doesn't edit now uses what it changes",
                    places,
                ));
            }
        }
        self.writer.spend(bare(token)?)?;
        Ok(stored)
    }

    fn compare(
        &self,
        granted: &Granted,
        asked: &Asked,
        now: Result<Preview, Refusal>,
    ) -> Result<(), Refusal> {
        let is_same_request = asked.request.is_some() && asked.request == granted.basis.request;
        let refusal = match now {
            Ok(now) if now.plan.fingerprint() == granted.plan.fingerprint() => {
                match refuse_new(now.evidence.uncertain_references.iter(), &granted.basis) {
                    Ok(()) => return Ok(()),
                    Err(refusal) => refusal,
                }
            }
            Ok(now) if is_same_request || has_grown(&now, granted) => stale(
                "the request now gives another plan",
                differences(granted, &now),
            ),
            Ok(_) => return Err(other_plan()),
            Err(refusal) if !is_same_request || refusal.status == Status::Cancelled => {
                return Err(refusal);
            }
            Err(refusal) => stale(
                &format!("the request is now refused: {}", refusal.reason),
                refusal.places,
            ),
        };
        // On the same tree only the planner differs, as when this process has other language servers.
        match is_same_request && !has_changed(&self.planner.sources(), granted.read_at) {
            true => Ok(()),
            false => Err(refusal),
        }
    }
}

/// Whether it is the same change in more files, as when the other front end repeats a request.
fn has_grown(now: &Preview, granted: &Granted) -> bool {
    let (old, new) = (&granted.plan.files, &now.plan.files);
    granted.basis.request.is_some()
        && now.summary == granted.summary
        && new.len() > old.len()
        && old.iter().all(|file| new.contains(file))
}

fn differences(granted: &Granted, now: &Preview) -> Vec<Place> {
    let old: HashMap<_, _> = granted.plan.files.iter().map(|it| (&it.path, it)).collect();
    let files = now.plan.files.iter();
    let changed = files.filter(|file| old.get(&file.path) != Some(file));
    let changed = changed.map(|file| Place {
        file: file.path.clone(),
        line: file.edits.first().map(|edit| edit.start_line),
        note: "needs a change that the preview didn't show".to_owned(),
    });
    let unknowns = new_unknowns(now.evidence.uncertain_references.iter(), &granted.basis);
    changed.chain(unknowns).collect()
}

/// It leaves out the line, which an unrelated edit can shift.
fn digest(unknown: &Uncertain) -> String {
    let Uncertain {
        file,
        kind,
        excerpt,
        ..
    } = unknown;
    sha256(format!("{file}\0{kind}\0{excerpt}").as_bytes())[..12].to_owned()
}

fn new_unknowns<'a>(unknowns: impl Iterator<Item = &'a Uncertain>, basis: &Basis) -> Vec<Place> {
    let mut shown = HashMap::<&str, isize>::new();
    for digest in &basis.unknowns {
        *shown.entry(digest).or_default() += 1;
    }
    let new = unknowns.filter(|unknown| {
        shown.get_mut(digest(unknown).as_str()).is_none_or(|left| {
            *left -= 1;
            *left < 0
        })
    });
    let place = |unknown: &Uncertain| Place {
        file: unknown.file.clone(),
        line: Some(unknown.line),
        note: unknown.reason.clone(),
    };
    new.map(place).collect()
}

fn refuse_new<'a>(
    unknowns: impl Iterator<Item = &'a Uncertain>,
    basis: &Basis,
) -> Result<(), Refusal> {
    match new_unknowns(unknowns, basis) {
        places if places.is_empty() => Ok(()),
        places => Err(stale(
            "there is an unknown that the preview didn't show",
            places,
        )),
    }
}

fn stale(what: &str, mut places: Vec<Place>) -> Refusal {
    let reason = format!("the tree has changed since the preview, and {what}");
    let next = "Nothing was written. Preview again.";
    places.truncate(MAX_PLACES);
    Refusal {
        places,
        ..Refusal::new(Status::Stale, reason, next)
    }
}

fn other_plan() -> Refusal {
    let reason = "the token is for another plan: the request differs from the preview's, or a \
        change to the tree gives it another result";
    let next = "Repeat the preview's arguments exactly, or preview again.";
    Refusal::new(Status::TokenPlanMismatch, reason, next)
}

/// The store's token, without the [`PARTIAL_MARK`].
fn bare(token: &str) -> Result<&str, Refusal> {
    match token.trim() {
        "" => Err(Refusal::new(
            Status::TokenUnknown,
            "mode \"apply\" needs `confirm_token`",
            "Preview first, then repeat the call with the preview's token.",
        )),
        token => Ok(token.strip_suffix(PARTIAL_MARK).unwrap_or(token)),
    }
}
