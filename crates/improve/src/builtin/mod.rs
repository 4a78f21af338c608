//! The built-in implementer. It chooses arguments for recut's own refactorings, and turns down a
//! result that a maintainer wouldn't want.

mod extractions;
mod merges;
mod readability;
mod splits;
mod statements;

use recut_architecture::new_violations;
use recut_index::{Answers, Program};
use recut_model::{Refusal, Status};
use recut_refactor::{Refactoring, Tier};
use recut_workflow::{Rehearsal, rehearse};

use crate::draft::Draft;
use crate::evaluation::Evaluator;
use crate::targets::{Task, Work};

/// How many alternatives for one target are planned.
const ALTERNATIVES: usize = 12;

/// Arguments that are worth planning.
struct Alternative {
    title: String,
    /// Each is planned on the tree as those before it leave it.
    steps: Vec<Refactoring>,
}

pub struct Planned {
    pub title: String,
    pub tier: Tier,
    pub draft: Draft,
}

/// The drafts for one target, best first. Each is planned when it is asked for.
pub struct Drafts<'a> {
    evaluator: &'a Evaluator<'a>,
    task: &'a Task,
    alternatives: std::vec::IntoIter<Alternative>,
    /// Why the best alternative came to nothing.
    obstacle: Option<String>,
}

/// Why an alternative is dropped, or else why the run must end.
enum Stop {
    Dropped(String),
    Ended(Refusal),
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        match refusal.status {
            Status::Cancelled => Self::Ended(refusal),
            _ => Self::Dropped(refusal.reason.into()),
        }
    }
}

impl From<String> for Stop {
    fn from(why: String) -> Self {
        Self::Dropped(why)
    }
}

impl<'a> Drafts<'a> {
    pub fn new(evaluator: &'a Evaluator<'a>, task: &'a Task) -> Result<Self, Refusal> {
        if evaluator.progress.cancelled() {
            return Err(recut_workflow::cancelled());
        }
        let (sources, answers) = (evaluator.planner.sources(), Answers::default());
        let (program, target) = (Program::new(&sources, &answers), &task.target);
        let alternatives = match &task.work {
            Work::MergeCopies => merges::alternatives(&program, &target.locations),
            Work::ShortenFunction => {
                extractions::alternatives(&program, target, evaluator.job.max_parameters)
            }
            Work::SplitFile => splits::alternatives(&program, &target.locations[0].file),
            Work::Rename(ready) => Ok(vec![Alternative {
                title: target.title.clone(),
                steps: vec![Refactoring::RenameSymbol {
                    symbol: ready.symbol.clone(),
                    new_name: ready.new_name.clone(),
                    keep_public_name: false,
                }],
            }]),
            Work::Manual(advice) => Err(format!("it needs a person, or --agent. {advice}")),
            Work::Excluded(why) => Err(why.clone()),
        };
        let obstacle = alternatives.as_ref().err().map(|it| it.trim().to_owned());
        let mut alternatives = alternatives.unwrap_or_default();
        alternatives.truncate(ALTERNATIVES);
        Ok(Self {
            evaluator,
            task,
            alternatives: alternatives.into_iter(),
            obstacle,
        })
    }

    /// The next draft, or why there is none.
    pub fn next_draft(&mut self) -> Result<Result<Planned, String>, Refusal> {
        while let Some(alternative) = self.alternatives.next() {
            match self.plan(&alternative) {
                Ok(planned) => return Ok(Ok(planned)),
                Err(Stop::Ended(refusal)) => return Err(refusal),
                Err(Stop::Dropped(why)) => {
                    (self.obstacle).get_or_insert(format!("{}: {why}", alternative.title));
                }
            }
        }
        Ok(Err(self
            .obstacle
            .take()
            .unwrap_or("no other change was found".into())))
    }

    fn plan(&self, alternative: &Alternative) -> Result<Planned, Stop> {
        let Evaluator { planner, job, .. } = self.evaluator;
        let (draft, tier) = self.draft(&alternative.steps)?;
        let (count, cap) = (draft.files.len(), job.policy.max_tier);
        if tier > cap {
            return Err(format!("it is {tier}, and the policy allows {cap}").into());
        }
        if let Some(path) = self.evaluator.out_of_scope(self.task, &draft).first() {
            return Err(format!("it would change {path}, which is out of scope").into());
        }
        if let Some(most) = job.policy.max_files.filter(|&most| count > most) {
            return Err(format!("it changes {count} files, and the policy allows {most}").into());
        }
        let (old, answers) = (planner.sources(), Answers::default());
        let new = old.with_overlay(&draft.overlay());
        let (before, after) = (Program::new(&old, &answers), Program::new(&new, &answers));
        readability::check(&alternative.steps[0], &draft, &after, job.max_parameters)?;
        // A name with two aliases of which a rename keeps one isn't a new violation.
        if !alternative.steps[0].is_rename()
            && let Some(broken) = new_violations(&before, &after, &[])?.first()
        {
            return Err(format!(
                "it would break the rule {}: {}",
                broken.rule, broken.message
            )
            .into());
        }
        Ok(Planned {
            title: alternative.title.clone(),
            tier,
            draft,
        })
    }

    fn draft(&self, steps: &[Refactoring]) -> Result<(Draft, Tier), Stop> {
        let (planner, progress) = (self.evaluator.planner, self.evaluator.progress);
        let (sources, mut draft, mut tier) = (planner.sources(), Draft::default(), Tier::O1);
        for step in steps {
            let proposal = match draft.files.is_empty() {
                true => planner.plan(progress, |program| step.plan(program))?,
                false => match rehearse(&sources.with_overlay(&draft.overlay()), step) {
                    Rehearsal::Settled(planned) => planned?,
                    Rehearsal::Unchecked(proposal) => proposal,
                    Rehearsal::Unsettled => {
                        return Err("not every use of what moves is known".to_owned().into());
                    }
                },
            };
            // An unattended run applies no plan that has an unknown.
            if let Some(it) = proposal.evidence.uncertain_references.first() {
                return Err(format!("at {}:{}, {}", it.file, it.line, it.reason).into());
            }
            tier = tier.max(step.tier(&proposal));
            draft = draft.then(&proposal);
        }
        Ok((draft, tier))
    }
}
