//! One run: settle what earlier runs proposed, then make and propose changes while there is room.
//!
//! A branch is pushed together with the state that names it, before its pull request is opened. So
//! a run that is killed leaves either nothing, or a proposal that the next run finds and finishes.

mod publishing;

use std::path::{Path, PathBuf};

use recut_improve::{Goal, Job, Mode};
use recut_model::{Progress, Refusal, Status, sha256};
use recut_toolchain::{Host, Remote, Repository};

use crate::checkout::Checkout;
use crate::forge::{self, Forge};
use crate::healing::Healing;
use crate::settings::Settings;
use crate::state::{Proposal, Stage, State};
use crate::store::Store;
use crate::{Held, Outcome, Proposed, Purpose, Report, Request};

/// A change that is held costs no budget, so this bounds the work that such changes take.
const MAX_HELD: usize = 10;

struct Run<'a> {
    origin: &'a Path,
    request: &'a Request,
    progress: &'a dyn Progress,
    repository: &'a Repository,
    forge: Option<Forge>,
    store: Store<'a>,
    checkout: Checkout<'a>,
    settings: Settings,
    base_commit: String,
    today: String,
    state: State,
    /// The keys of targets that this run has put aside.
    passed_over: Vec<String>,
    report: Report,
}

pub fn start(root: &Path, request: &Request, progress: &dyn Progress) -> Result<Report, Refusal> {
    let (host, mut repository) = (Host::new(root, false), Repository::open(root)?);
    let remote = request.remote.as_deref().unwrap_or("origin");
    let address = repository.remote_url(remote);
    if address.is_none() && request.remote.is_some() {
        let reason = format!("there is no remote called `{remote}`");
        return Err(Refusal::new(
            Status::NotFound,
            reason,
            "Name one that `git remote` lists.",
        ));
    }
    let hosted = address.as_deref().and_then(Remote::parse);
    let forge = Forge::find(&host, hosted.as_ref())?.filter(|_| address.is_some());
    if let (Some(_), Some(hosted), Some(token)) = (&forge, &hosted, forge::token(&host)) {
        repository.authenticate(&hosted.host, token);
    }
    let name = name_of(request, &repository.prefix()?);
    let checkout = Checkout::reserve(&repository, &host, &name)?;
    progress.stage("fetching the base branch and the loop's state");
    let store = Store::open(&repository, address.is_some().then_some(remote), &name)?;
    let (base, base_commit) = store.base(request.base.as_deref())?;
    checkout.reset(&base_commit)?;
    let run = Run {
        origin: root,
        request,
        progress,
        repository: &repository,
        forge,
        state: store.state(),
        store,
        settings: Settings::read(&checkout.root, &request.purpose)?,
        checkout,
        base_commit,
        today: jiff::Timestamp::now().strftime("%F").to_string(),
        passed_over: Vec::new(),
        report: Report {
            name: name.clone(),
            base,
            ..Report::default()
        },
    };
    run.finish()
}

/// Loops over different parts of one repository keep apart.
fn name_of(request: &Request, prefix: &str) -> String {
    let purpose = match request.purpose {
        Purpose::Improve => "loop",
        Purpose::Heal(_) => "heal",
    };
    let mut paths: Vec<_> = request
        .paths
        .iter()
        .map(|it| it.trim_end_matches('/'))
        .collect();
    paths.sort_unstable();
    match (&request.name, format!("{prefix}{}", paths.join("\n"))) {
        (Some(name), _) => name.clone(),
        (None, part) if part.is_empty() => purpose.to_owned(),
        (None, part) => format!("{purpose}-{}", &sha256(part.as_bytes())[..8]),
    }
}

impl Run<'_> {
    fn finish(mut self) -> Result<Report, Refusal> {
        if self.repository.stores_credentials() {
            self.warn("git's settings hold a credential, which gates and agents can read. In a workflow, check out with `persist-credentials: false`");
        }
        if self.request.resume {
            (self.state.failures, self.state.rejected) = (0, Vec::new());
        }
        self.settle_earlier()?;
        let idle = loop {
            let ending = match self.obstacle() {
                Some(obstacle) => Some(obstacle),
                None => self.attempt()?,
            };
            if let Some(outcome) = ending {
                break outcome;
            }
        };
        self.save(None)?;
        let has_proposed = !self.report.proposed.is_empty() && !self.request.dry_run;
        self.report.outcome = if has_proposed {
            Outcome::Proposed
        } else {
            idle
        };
        self.report.cursor = self.state.cursor;
        Ok(self.report)
    }

    fn warn(&mut self, warning: &str) {
        if !self.report.warnings.iter().any(|it| it == warning) {
            self.report.warnings.push(warning.to_owned());
        }
    }

    fn save(&mut self, new: Option<&Proposal>) -> Result<(), Refusal> {
        match self.request.dry_run {
            true => Ok(()),
            false => self.store.save(&self.state, new),
        }
    }

    fn obstacle(&self) -> Option<Outcome> {
        let (state, settings) = (&self.state, &self.settings);
        let limits = [
            (state.failures >= settings.max_failures, Outcome::Stopped),
            (
                state.pending().count() >= settings.max_open,
                Outcome::Waiting,
            ),
            (
                state.attempts_on(&self.today) >= settings.daily_budget,
                Outcome::OverBudget,
            ),
            (self.report.held.len() >= MAX_HELD, Outcome::NoOp),
        ];
        limits
            .into_iter()
            .find(|(is_reached, _)| *is_reached)
            .map(|(_, outcome)| outcome)
    }

    fn settle_earlier(&mut self) -> Result<(), Refusal> {
        for index in 0..self.state.proposals.len() {
            let before = &self.state.proposals[index];
            if !before.is_pending() {
                continue;
            }
            let (was, exists) = (before.stage, self.store.has_branch(&before.branch));
            let shown = self.advance(index, exists)?;
            match (was, shown.stage) {
                (Stage::Pushed, Some(Stage::Open)) => self.report.proposed.push(shown),
                _ => self.report.earlier.push(shown),
            }
        }
        Ok(())
    }

    /// Takes a proposal as far as it goes without a person, and records what people did with it.
    fn advance(&mut self, index: usize, has_branch: bool) -> Result<Proposed, Refusal> {
        let mut proposal = self.state.proposals[index].clone();
        let forge = self.forge.as_ref();
        let mut pull = forge
            .map(|it| it.pull_from(&proposal.branch))
            .transpose()?
            .flatten();
        let is_merged = self
            .repository
            .is_ancestor(&proposal.commit, &self.base_commit);
        let is_due = proposal.stage == Stage::Pushed && has_branch && !is_merged;
        if let Some(forge) = forge.filter(|_| is_due && !self.request.dry_run) {
            self.progress.stage("opening the pull request");
            let opened = pull.map_or_else(|| forge.open(&proposal, &self.report.base), Ok)?;
            if opened.stage() == Stage::Open {
                forge.announce(&opened, &self.settings.audience())?;
            }
            pull = Some(opened);
        }
        proposal.stage = match &pull {
            _ if is_merged => Stage::Merged,
            Some(pull) => pull.stage(),
            // Only its forge can tell whether a pull request was merged before its branch went.
            None if has_branch || (forge.is_none() && proposal.url.is_some()) => proposal.stage,
            None => Stage::Declined,
        };
        proposal.url = pull.map(|it| it.html_url).or(proposal.url);
        let mut shown = Proposed::from(&proposal);
        match proposal.stage {
            Stage::Pushed if self.request.dry_run => {}
            Stage::Pushed => shown.body_file = Some(self.leave_body(&proposal)?),
            _ => proposal.body.clear(),
        }
        let is_ahead = |cursor: &String| self.repository.is_ancestor(&proposal.base, cursor);
        if proposal.stage == Stage::Merged && !self.state.cursor.as_ref().is_some_and(is_ahead) {
            self.state.cursor = Some(proposal.base.clone());
        }
        self.state.proposals[index] = proposal;
        Ok(shown)
    }

    fn leave_body(&self, proposal: &Proposal) -> Result<PathBuf, Refusal> {
        let folder = self.repository.common_folder()?.join("recut/pulls");
        let path = folder.join(proposal.branch.replace('/', "-") + ".md");
        let written =
            std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, &proposal.body));
        written.map(|()| path.clone()).map_err(|error| {
            let reason = format!("{} can't be written: {error}", path.display());
            Refusal::new(
                Status::Blocked,
                reason,
                "Mend that and run it again: the branch is kept.",
            )
        })
    }

    /// Makes one change and deals with it. Returns the outcome if the run should end here.
    fn attempt(&mut self) -> Result<Option<Outcome>, Refusal> {
        let improved = match self.improve() {
            Ok(improved) => improved,
            Err(refusal) if self.progress.cancelled() => return Err(refusal),
            Err(refusal) => {
                self.count_failure();
                self.save(None)?;
                return Err(refusal);
            }
        };
        improved.warnings.iter().for_each(|it| self.warn(it));
        for watched in &improved.watch {
            let list = if watched.reverted {
                &mut self.state.rejected
            } else {
                &mut self.passed_over
            };
            list.push(watched.target.key.clone());
            self.report.watch.push(watched.clone());
        }
        let Some(round) = improved.rounds.first() else {
            if !improved.watch.iter().any(|it| it.reverted) {
                return Ok(Some(Outcome::NoOp));
            }
            self.count_failure();
            return Ok(Some(Outcome::Rejected));
        };
        match self.admit(round) {
            Ok(approvals) => self.propose(self.draw_up(&improved, round, &approvals)?),
            Err(reason) => {
                self.passed_over.push(round.target.key.clone());
                let title = round.target.title.clone();
                self.report.held.push(Held { title, reason });
                Ok(None)
            }
        }
    }

    fn count_failure(&mut self) {
        self.state.failures = self.state.failures.saturating_add(1);
        self.state.count_attempt(&self.today);
    }

    /// Looks at what has changed since the cursor, and then at any backlog.
    fn improve(&mut self) -> Result<recut_improve::Report, Refusal> {
        self.checkout.reset(&self.base_commit)?;
        (self.checkout).provide(self.origin, self.settings.setup.as_deref(), self.progress)?;
        let mut job = self.job()?;
        let skipped = job.skip.clone();
        let cursor = self
            .state
            .cursor
            .clone()
            .filter(|_| self.settings.healing.is_none());
        job.since = cursor
            .clone()
            .filter(|it| self.repository.is_ancestor(it, &self.base_commit));
        if job.since != cursor {
            self.warn("the cursor isn't in the history that is here, so everything was scanned. A shallow clone causes that");
        }
        let (root, progress) = (&self.checkout.root, self.progress);
        let mut improved = recut_improve::improve(root, &job, progress)?;
        if improved.rounds.is_empty() && self.state.has_backlog && job.since.take().is_some() {
            let recent = improved.watch;
            job.skip
                .extend(recent.iter().map(|it| it.target.key.clone()));
            improved = recut_improve::improve(root, &job, progress)?;
            improved
                .watch
                .retain(|it| !job.skip.contains(&it.target.key));
            improved.watch.splice(..0, recent);
        }
        improved
            .watch
            .retain(|it| !skipped.contains(&it.target.key));
        self.state.has_backlog =
            (self.state.has_backlog && job.since.is_some()) || !improved.candidates.is_empty();
        Ok(improved)
    }

    fn job(&self) -> Result<Job, Refusal> {
        let mut job = Job::from_settings(&self.checkout.root)?;
        (job.mode, job.max_targets) = (Mode::Apply, 1);
        job.policy.scope.clone_from(&self.request.paths);
        if !self.settings.allow.is_empty() {
            job.paths.clone_from(&self.settings.allow);
        }
        job.skip.extend(self.state.spent_keys());
        job.skip.extend_from_slice(&self.passed_over);
        if let Purpose::Heal(rules) = &self.request.purpose {
            job.goal = Goal::Rules(rules.clone());
            Healing::tighten(&mut job.policy);
        }
        Ok(job)
    }
}
