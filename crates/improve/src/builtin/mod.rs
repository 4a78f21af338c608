//! The built-in implementer. It chooses arguments for recut's own refactorings, and turns down a
//! result that a maintainer wouldn't want.

mod copies;
mod groups;
mod naming;
mod passage;
mod runs;
mod spelling;
mod taste;

use recut_architecture::new_violations;
use recut_index::{Answers, Program};
use recut_model::{Refusal, Status};
use recut_refactor::{Refactoring, Tier};
use recut_workflow::{Rehearsal, rehearse};

use crate::draft::Draft;
use crate::targets::{Task, Work};
use crate::trial::Trial;

/// How many ideas for one target are planned.
const IDEAS: usize = 12;

/// Arguments that are worth planning.
struct Idea {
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
    trial: &'a Trial<'a>,
    task: &'a Task,
    ideas: std::vec::IntoIter<Idea>,
    /// Why the best idea came to nothing.
    obstacle: Option<String>,
}

/// Why an idea is dropped, or else why the run must end.
enum Halt {
    Dropped(String),
    Ended(Refusal),
}

impl From<Refusal> for Halt {
    fn from(refusal: Refusal) -> Self {
        match refusal.status {
            Status::Cancelled => Self::Ended(refusal),
            _ => Self::Dropped(refusal.reason.into()),
        }
    }
}

impl From<String> for Halt {
    fn from(why: String) -> Self {
        Self::Dropped(why)
    }
}

impl<'a> Drafts<'a> {
    pub fn new(trial: &'a Trial<'a>, task: &'a Task) -> Result<Self, Refusal> {
        if trial.progress.cancelled() {
            return Err(recut_workflow::cancelled());
        }
        let (sources, answers) = (trial.planner.sources(), Answers::default());
        let (program, target) = (Program::new(&sources, &answers), &task.target);
        let ideas = match &task.work {
            Work::MergeCopies => copies::ideas(&program, &target.locations),
            Work::ShortenFunction => runs::ideas(&program, target, trial.job.max_parameters),
            Work::SplitFile => groups::ideas(&program, &target.locations[0].file),
            Work::Rename(ready) => Ok(vec![Idea {
                title: target.title.clone(),
                steps: vec![Refactoring::RenameSymbol {
                    symbol: ready.symbol.clone(),
                    new_name: ready.new_name.clone(),
                    keep_public_name: false,
                }],
            }]),
            Work::Judgement(advice) => Err(format!("it needs a person, or --agent. {advice}")),
            Work::Barred(why) => Err(why.clone()),
        };
        let obstacle = ideas.as_ref().err().map(|it| it.trim().to_owned());
        let mut ideas = ideas.unwrap_or_default();
        ideas.truncate(IDEAS);
        Ok(Self {
            trial,
            task,
            ideas: ideas.into_iter(),
            obstacle,
        })
    }

    /// The next draft, or why there is none.
    pub fn next_draft(&mut self) -> Result<Result<Planned, String>, Refusal> {
        while let Some(idea) = self.ideas.next() {
            match self.plan(&idea) {
                Ok(planned) => return Ok(Ok(planned)),
                Err(Halt::Ended(refusal)) => return Err(refusal),
                Err(Halt::Dropped(why)) => {
                    (self.obstacle).get_or_insert(format!("{}: {why}", idea.title));
                }
            }
        }
        Ok(Err(self
            .obstacle
            .take()
            .unwrap_or("no other change was found".into())))
    }

    fn plan(&self, idea: &Idea) -> Result<Planned, Halt> {
        let Trial { planner, job, .. } = self.trial;
        let (draft, tier) = self.draft(&idea.steps)?;
        let (count, cap) = (draft.files.len(), job.policy.max_tier);
        if tier > cap {
            return Err(format!("it is {tier}, and the policy allows {cap}").into());
        }
        if let Some(path) = self.trial.strays(self.task, &draft).first() {
            return Err(format!("it would change {path}, which is out of scope").into());
        }
        if let Some(most) = job.policy.max_files.filter(|&most| count > most) {
            return Err(format!("it changes {count} files, and the policy allows {most}").into());
        }
        let (old, answers) = (planner.sources(), Answers::default());
        let new = old.with_overlay(&draft.overlay());
        let (before, after) = (Program::new(&old, &answers), Program::new(&new, &answers));
        taste::judge(&idea.steps[0], &draft, &after, job.max_parameters)?;
        // A name with two aliases of which a rename keeps one isn't a new violation.
        if !idea.steps[0].is_rename()
            && let Some(broken) = new_violations(&before, &after, &[])?.first()
        {
            return Err(format!(
                "it would break the rule {}: {}",
                broken.rule, broken.message
            )
            .into());
        }
        Ok(Planned {
            title: idea.title.clone(),
            tier,
            draft,
        })
    }

    fn draft(&self, steps: &[Refactoring]) -> Result<(Draft, Tier), Halt> {
        let (planner, progress) = (self.trial.planner, self.trial.progress);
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
