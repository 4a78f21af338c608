//! The rounds on one target, by the built-in implementer or by an agent.

use recut_architecture::check;
use recut_index::{Answers, Program};
use recut_model::{Provenance, Refusal};
use recut_verify::{Code, Decision, MIN_CONFIDENCE, Tier};
use recut_workflow::{Edited, cancelled};

use super::{Run, held, titled};
use crate::agent::Assignment;
use crate::builtin::Drafts;
use crate::draft::Draft;
use crate::evaluation::{Cause, Evaluation, Rejection, spelled};
use crate::scratch_repo::ScratchRepo;
use crate::targets::{Task, Work};
use crate::{Agent, Goal, Implementer, Mode, Recipient, Round, Target, TargetKind};

/// The first draft, and one repair.
const TRIES: usize = 2;

/// What came of one target.
pub(super) enum Attempt {
    Held(Box<Round>),
    /// With the last draft that was judged, if any was.
    Failed(String, Option<Box<Evaluation>>),
}

impl<'a> Run<'a> {
    /// Leaves in `tasks` what is still there.
    pub(super) fn rounds(&mut self, tasks: &mut Vec<Task>) -> Result<(), Refusal> {
        while self.report.rounds.len() < self.job.max_targets
            && let Some(task) = (tasks.iter().find(|it| !self.is_watched(&it.target))).cloned()
        {
            if self.progress.cancelled() {
                return Err(cancelled());
            }
            let attempt = match (&task.work, self.job.implementer.clone()) {
                (Work::Excluded(why), _) => Attempt::Failed(why.clone(), None),
                _ if task.target.files().any(|it| self.closed.contains(it)) => {
                    Attempt::Failed("an earlier change here crept out of its scope".into(), None)
                }
                (_, Implementer::BuiltIn) => self.by_builtin(&task)?,
                (_, Implementer::Agent(agent)) => match agent.exhausted(&self.spent) {
                    Some(limit) => {
                        self.warn(limit);
                        break;
                    }
                    None => self.by_agent(&agent, &task)?,
                },
            };
            match attempt {
                Attempt::Failed(reason, evaluation) => {
                    self.give_up(task.target, reason, evaluation)
                }
                Attempt::Held(round) => {
                    self.keep(*round)?;
                    match (self.job.mode, &self.job.goal) {
                        (Mode::Apply, Goal::Hints | Goal::Rules(_) | Goal::Wave) => {
                            *tasks = self.tasks()?
                        }
                        _ => tasks.retain(|it| it.target.key != task.target.key),
                    }
                }
            }
        }
        Ok(())
    }

    /// Its repair is its next best draft.
    fn by_builtin(&self, task: &Task) -> Result<Attempt, Refusal> {
        let evaluator = self.evaluator();
        let (mut drafts, mut failed) = (Drafts::new(&evaluator, task)?, None);
        for tried in 0..TRIES {
            let planned = match drafts.next_draft()? {
                Ok(planned) => planned,
                Err(why) => return Ok(failed.unwrap_or(Attempt::Failed(why, None))),
            };
            let mut evaluation = evaluator.evaluate(task, planned.draft, planned.tier)?;
            // A rule may ask for a new public name. A hint never does.
            let is_api = |it: &&recut_verify::Finding| it.code == Code::PublicApiChanged;
            if evaluation.rejection.is_none() && task.target.kind != TargetKind::Violation {
                evaluation.rejection =
                    evaluation
                        .verdict
                        .findings
                        .iter()
                        .find(is_api)
                        .map(|it| Rejection {
                            kind: Cause::Rejected,
                            reason: spelled(it),
                        });
            }
            let Some(rejection) = &evaluation.rejection else {
                let target = titled(&task.target, &planned.title);
                return Ok(held(
                    target,
                    "built-in",
                    Provenance::Extracted,
                    evaluation,
                    tried,
                ));
            };
            let is_final = rejection.kind == Cause::ScopeCreep;
            let attempt = Attempt::Failed(rejection.reason.clone(), Some(Box::new(evaluation)));
            if is_final {
                return Ok(attempt);
            }
            failed.get_or_insert(attempt);
        }
        Ok(failed.expect("a draft was tried"))
    }

    fn by_agent(&mut self, agent: &Agent, task: &Task) -> Result<Attempt, Refusal> {
        let sources = self.session.planner().sources();
        let prose = check(&Program::new(&sources, &Answers::default()))?.prose;
        let (mut start, mut last) = (Draft::default(), None::<Box<Evaluation>>);
        let mut reason = String::new();
        for tried in 0..TRIES {
            let feedback = last.as_deref().map(feedback);
            let assignment = Assignment {
                task,
                job: &self.job,
                prose: &prose,
                feedback: feedback.as_deref(),
            };
            // The draft is judged in a fresh copy, where nothing else of the agent's remains.
            let drafted = {
                let repo = ScratchRepo::open(&sources, &start)?;
                agent.implement(&repo, &assignment, &mut self.spent, self.progress)?
            };
            self.spent.failures += 1;
            start = match drafted {
                Ok(draft) => draft,
                Err(why) if last.is_none() => return Ok(Attempt::Failed(why, None)),
                Err(why) => return Ok(Attempt::Failed(format!("{reason}; then {why}"), last)),
            };
            let mut evaluation = self.evaluator().evaluate(task, start.clone(), Tier::O1)?;
            if evaluation.rejection.is_none() {
                evaluation.rejection = self.lack_of_progress(task, &evaluation.draft);
            }
            let Some(rejection) = &evaluation.rejection else {
                self.spent.failures -= 1;
                let (target, provenance) = (task.target.clone(), Provenance::LexicalExact);
                return Ok(held(target, agent.name(), provenance, evaluation, tried));
            };
            reason = rejection.reason.clone();
            let can_repair = matches!(rejection.kind, Cause::Regression | Cause::Rejected);
            last = Some(Box::new(evaluation));
            if !can_repair || agent.exhausted(&self.spent).is_some() {
                break;
            }
        }
        Ok(Attempt::Failed(reason, last))
    }

    /// A safe change that leaves its target as it was isn't the one that was asked for.
    fn lack_of_progress(&self, task: &Task, draft: &Draft) -> Option<Rejection> {
        let settings = ["recut.toml", recut_architecture::BASELINE];
        let weight = |draft: &Draft| {
            let tasks = self.find(draft).map_err(|it| it.reason.to_string())?.tasks;
            let own = tasks.iter().filter(|it| it.target.key == task.target.key);
            Ok::<u32, String>(own.map(|it| it.size).sum())
        };
        let sources = self.session.planner().sources();
        let rules = check(&Program::new(&sources, &Answers::default())).map(|it| it.rule_files);
        let is_rule = |it: &&String| {
            settings.contains(&it.as_str()) || rules.iter().flatten().any(|own| own == *it)
        };
        let reason = match (
            draft.files.keys().find(is_rule),
            weight(&Draft::default()),
            weight(draft),
        ) {
            (Some(path), ..) => format!("the change edits {path}, which it is evaluation by"),
            _ if task.target.kind == TargetKind::Request => return None,
            (_, Ok(before), Ok(after)) if after < before => return None,
            (_, Err(why), _) | (.., Err(why)) => why,
            _ => "the change leaves its target as it was".to_owned(),
        };
        let kind = Cause::Rejected;
        Some(Rejection { kind, reason })
    }

    fn keep(&mut self, mut round: Round) -> Result<(), Refusal> {
        if self.job.mode == Mode::Apply {
            let intent = recut_workflow::Intent::Apply {
                allow_partial: false,
            };
            let propose = |_: &_| Ok(round.proposal.clone());
            if let Edited::Applied(it) = self.session.edit(&intent, self.progress, propose)? {
                round.transaction_id = Some(it.transaction.transaction_id);
            }
        }
        let verdict = &round.verdict;
        if verdict.decision != Decision::Approve {
            let (confidence, net) = (verdict.confidence, verdict.gates.as_ref());
            let why = match (verdict.findings.first(), net) {
                (Some(finding), _) => spelled(finding),
                (None, net) => net.map(|it| it.net_reason.clone()).unwrap_or_default(),
            };
            let reason = match confidence < MIN_CONFIDENCE {
                true => format!("confidence {confidence:.2} is under {MIN_CONFIDENCE:.2}: {why}"),
                false => why,
            };
            let reason = format!("approve it before it is merged; {reason}");
            self.escalate(Recipient::TechLead, &round.target, reason);
        }
        self.report.rounds.push(round);
        Ok(())
    }

    fn give_up(&mut self, target: Target, reason: String, evaluation: Option<Box<Evaluation>>) {
        let cause = (evaluation.as_ref()).and_then(|it| Some(it.rejection.as_ref()?.kind));
        let reverted = evaluation
            .filter(|_| cause != Some(Cause::NoNet))
            .map(|it| it.verdict);
        if cause == Some(Cause::Regression) {
            let reason = format!("a change was rolled back; {reason}");
            self.escalate(Recipient::Implementation, &target, reason);
        }
        if cause == Some(Cause::ScopeCreep) {
            self.closed.extend(target.files().map(str::to_owned));
        }
        self.watch(target.clone(), reason, reverted.as_ref());
        if reverted.is_some() && self.report.target.is_none() {
            (self.report.target, self.report.verdict) = (Some(target), reverted);
        }
    }
}

/// All that was held against a draft, with what the failing gates printed.
fn feedback(evaluation: &Evaluation) -> String {
    let mut lines: Vec<_> = evaluation
        .rejection
        .iter()
        .map(|it| it.reason.clone())
        .collect();
    let findings: Vec<_> = evaluation.verdict.findings.iter().map(spelled).collect();
    let first = lines.first().cloned();
    lines.extend(findings.into_iter().filter(|it| Some(it) != first.as_ref()));
    let gates = evaluation
        .verdict
        .gates
        .iter()
        .flat_map(|it| it.regressions());
    lines.extend(gates.map(|it| format!("\n$ {}\n{}", it.command, it.output)));
    lines.join("\n")
}
