//! The workflow: pick a target, draft, judge, repair once, then write it or put it on Watch.

mod rounds;

use std::collections::BTreeSet;

use recut_architecture::ModuleGraph;
use recut_index::{Answers, Program};
use recut_model::{Progress, Provenance, Refusal, Status};
use recut_verify::{Tier, Verdict};
use recut_workflow::Session;

use crate::agent::Usage;
use crate::builtin::Drafts;
use crate::draft::Draft;
use crate::evaluation::{Evaluation, Evaluator};
use crate::job::Scope;
use crate::targets::{self, Task, Work};
use crate::{
    Candidate, Escalation, Goal, Implementer, Intent, Job, Mode, Outcome, Recipient, Report, Round,
    Slice, Target, TargetKind, Watched, proposal,
};
use rounds::Attempt;

/// How many targets a report lists. Each that a survey lists is drafted, which takes time.
const LISTED: usize = 40;
const SLICES_OF_A_KIND: usize = 5;

pub struct Run<'a> {
    session: &'a Session,
    job: Job,
    scope: Scope,
    progress: &'a dyn Progress,
    report: Report,
    spent: Usage,
    /// Files where a change crept out of its scope. Nothing more is tried in them.
    closed: BTreeSet<String>,
}

impl<'a> Run<'a> {
    pub fn new(
        session: &'a Session,
        job: &Job,
        progress: &'a dyn Progress,
    ) -> Result<Self, Refusal> {
        let mut job = job.clone();
        let mut report = Report::new(match job.goal {
            Goal::Architecture | Goal::Slice(_) => Intent::Architecture,
            _ => Intent::Structural,
        });
        if job.goal == Goal::Wave && job.paths.is_empty() {
            let since = job.since.get_or_insert_with(|| "HEAD".to_owned());
            job.paths = Vec::from_iter(targets::changed_since(session.root(), since)?);
            if job.paths.is_empty() {
                report.warnings.push(format!(
                    "no file differs from {since}, so the wave is empty"
                ));
            }
        }
        if job.mode != Mode::Apply || matches!(job.goal, Goal::Slice(_) | Goal::Request(_)) {
            job.max_targets = job.max_targets.min(1);
        }
        let scope = Scope::of(&job.paths, &job.policy)?;
        let sources = session.planner().sources();
        for pattern in scope.paths() {
            if !sources.ids().any(|it| pattern.matches(sources.path(it))) {
                report
                    .warnings
                    .push(format!("`{}` matches no file", pattern.written));
            }
        }
        Ok(Self {
            session,
            job,
            scope,
            progress,
            report,
            spent: Usage::default(),
            closed: BTreeSet::new(),
        })
    }

    pub fn finish(mut self) -> Result<Report, Refusal> {
        let tasks = self.tasks()?;
        match (&self.job.goal, self.job.mode) {
            (Goal::Slice(key), _) if tasks.is_empty() => {
                let next = "Ask for the proposal again, and name a slice by its key.";
                return Err(Refusal::new(
                    Status::NotFound,
                    format!("there is no slice `{key}`"),
                    next,
                ));
            }
            (Goal::Architecture, _) => self.propose(&tasks)?,
            (_, Mode::Survey) => self.survey(&tasks)?,
            _ => self.improve(tasks)?,
        }
        Ok(self.report)
    }

    fn evaluator(&self) -> Evaluator<'_> {
        Evaluator {
            planner: self.session.planner(),
            job: &self.job,
            scope: &self.scope,
            progress: self.progress,
        }
    }

    fn warn(&mut self, warning: String) {
        if !self.report.warnings.contains(&warning) {
            self.report.warnings.push(warning);
        }
    }

    /// The targets of the tree as `draft` would leave it.
    fn find(&self, draft: &Draft) -> Result<targets::Found, Refusal> {
        let sources = self
            .session
            .planner()
            .sources()
            .with_overlay(&draft.overlay());
        targets::find(
            &Program::new(&sources, &Answers::default()),
            &self.job,
            &self.scope,
        )
    }

    fn tasks(&mut self) -> Result<Vec<Task>, Refusal> {
        self.progress.stage("looking for targets");
        let mut found = self.find(&Draft::default())?;
        found.warnings.into_iter().for_each(|it| self.warn(it));
        for task in &mut found.tasks {
            if self.job.skip.contains(&task.target.key) {
                task.work = Work::Excluded("it is on the list of targets to skip".to_owned());
            }
        }
        Ok(found.tasks)
    }

    fn watch(&mut self, target: Target, reason: String, reverted: Option<&Verdict>) {
        let findings = reverted.iter().flat_map(|it| &it.findings);
        let codes: BTreeSet<_> = findings.map(|it| it.code).collect();
        self.report.watch.push(Watched {
            target,
            reason,
            reverted: reverted.is_some(),
            codes: Vec::from_iter(codes),
        });
    }

    fn escalate(&mut self, to: Recipient, target: &Target, reason: String) {
        let key = target.key.clone();
        self.report.escalations.push(Escalation { to, key, reason });
    }

    /// What the built-in implementer would do, or why it would do nothing.
    fn preview(&self, task: &Task) -> Result<Result<Candidate, String>, Refusal> {
        let evaluator = self.evaluator();
        let first = Drafts::new(&evaluator, task)?.next_draft()?;
        Ok(first.map(|it| Candidate {
            target: titled(&task.target, &it.title),
            tier: Some(it.tier),
        }))
    }

    fn survey(&mut self, tasks: &[Task]) -> Result<(), Refusal> {
        let is_agent = matches!(self.job.implementer, Implementer::Agent(_));
        for task in tasks.iter().take(LISTED) {
            match &task.work {
                Work::Excluded(why) => self.watch(task.target.clone(), why.clone(), None),
                _ if is_agent => self.report.candidates.push(undrafted(task)),
                _ => match self.preview(task)? {
                    Ok(candidate) => self.report.candidates.push(candidate),
                    Err(why) => self.watch(task.target.clone(), why, None),
                },
            }
        }
        self.note_unlisted(tasks.len());
        self.report.outcome = match tasks {
            [] => Outcome::NoOp,
            _ => Outcome::Survey,
        };
        Ok(())
    }

    fn note_unlisted(&mut self, total: usize) {
        if total > LISTED {
            self.warn(format!(
                "only {LISTED} of {total} targets are listed; name paths to see others"
            ));
        }
    }

    fn propose(&mut self, tasks: &[Task]) -> Result<(), Refusal> {
        let mut slices: Vec<Slice> = Vec::new();
        for task in tasks {
            let kind = task.target.kind;
            if slices.iter().filter(|it| it.target.kind == kind).count() == SLICES_OF_A_KIND {
                continue;
            }
            let previewed = self.preview(task)?;
            let assumed = match kind {
                TargetKind::MisplacedFile => Tier::O3,
                _ => Tier::O2,
            };
            slices.push(Slice {
                target: task.target.clone(),
                tier: (previewed.as_ref().ok().and_then(|it| it.tier)).unwrap_or(assumed),
                built_in: previewed.is_ok(),
                approach: previewed.map_or_else(|why| why, |it| it.target.title),
                dependents: 0,
            });
        }
        let sources = self.session.planner().sources();
        let graph = ModuleGraph::of(&Program::new(&sources, &Answers::default()));
        self.report.proposal = Some(proposal::compose(&graph, &self.scope, tasks, slices));
        self.report.outcome = Outcome::Proposal;
        Ok(())
    }

    fn improve(&mut self, mut tasks: Vec<Task>) -> Result<(), Refusal> {
        match self.rounds(&mut tasks) {
            Err(refusal) if self.report.rounds.is_empty() => return Err(refusal),
            // What was written must still be reported.
            Err(refusal) => self.warn(format!("the run ended early: {}", refusal.reason)),
            Ok(()) => {}
        }
        if self.job.goal == Goal::Wave {
            self.escalate_remaining(&tasks);
        }
        tasks.retain(|it| !self.is_watched(&it.target));
        self.note_unlisted(tasks.len());
        self.report.candidates = tasks.iter().take(LISTED).map(undrafted).collect();
        self.conclude();
        Ok(())
    }

    fn is_watched(&self, target: &Target) -> bool {
        (self.report.watch.iter()).any(|it| it.target.key == target.key)
    }

    fn escalate_remaining(&mut self, tasks: &[Task]) {
        for Task { target, .. } in tasks {
            let watched = self
                .report
                .watch
                .iter()
                .find(|it| it.target.key == target.key);
            let why = match watched {
                Some(watched) => watched.reason.as_str(),
                None if self.job.mode == Mode::DryRun => continue,
                None => "the run reached a limit first",
            };
            let reason = format!("a rule is still broken: {}; {why}", target.detail);
            self.escalate(Recipient::TechLead, target, reason);
        }
        self.report.rules_hold = Some(tasks.is_empty());
    }

    fn conclude(&mut self) {
        let report = &mut self.report;
        let verdicts = report.rounds.iter().map(|it| &it.verdict);
        let worst = verdicts.max_by(|a, b| {
            (a.decision.cmp(&b.decision)).then(b.confidence.total_cmp(&a.confidence))
        });
        report.outcome = match worst {
            Some(_) if self.job.mode == Mode::Apply => Outcome::Applied,
            Some(_) => Outcome::Survey,
            None if report.verdict.is_some() => Outcome::Reverted,
            None if report.watch.is_empty() && report.candidates.is_empty() => Outcome::NoOp,
            None => Outcome::Watch,
        };
        if let Some(first) = report.rounds.first() {
            (report.target, report.verdict) = (Some(first.target.clone()), worst.cloned());
        }
        let changes = report.rounds.iter().flat_map(|it| &it.changes);
        let files: BTreeSet<_> = changes.map(|it| it.path.clone()).collect();
        report.files = Vec::from_iter(files);
    }
}

fn titled(target: &Target, title: &str) -> Target {
    Target {
        title: targets::subject(title),
        ..target.clone()
    }
}

fn undrafted(task: &Task) -> Candidate {
    Candidate {
        target: task.target.clone(),
        tier: None,
    }
}

fn held(
    target: Target,
    by: &str,
    provenance: Provenance,
    evaluation: Evaluation,
    tried: usize,
) -> Attempt {
    Attempt::Held(Box::new(Round {
        implementer: by.to_owned(),
        repaired: tried > 0,
        changes: evaluation.draft.changes(),
        proposal: evaluation.draft.proposal(&target.title, provenance),
        verdict: evaluation.verdict,
        tests_added: evaluation.tests_added,
        transaction_id: None,
        target,
    }))
}
