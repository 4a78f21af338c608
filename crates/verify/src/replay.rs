//! The search for refactorings that turn the base into the working tree.
//!
//! A guess only proposes. A step is taken if recut's own operation makes it `COMPLETE` and it
//! brings the trees closer, so a wrong guess costs time or an explanation and never soundness.

use std::collections::{BTreeMap, BTreeSet};

use recut_index::{Answers, Program};
use recut_model::{Progress, Proposal, Refusal, Status};
use recut_refactor::overlay;
use recut_workflow::{Rehearsal, cancelled, rehearse};

use crate::Diff;
use crate::guess::{Guess, Scene, guesses};
use crate::mirror::Mirror;
use crate::same::unequal_paths;
use crate::similarity::Metric;
use crate::tree::Tree;
use recut_refactor::Refactoring;

/// Plans tried for one diff. What they don't reach stays unexplained.
const MAX_PLANS: usize = 600;

/// The two trees after the steps that were found.
#[derive(Clone)]
pub struct Replay {
    pub old: Tree,
    pub new: Tree,
    pub steps: Vec<Taken>,
    /// The functions that the steps made.
    pub fresh: BTreeSet<String>,
    /// The paths that still differ in more than their form.
    pub unequal: Vec<String>,
    /// Guesses that recut wouldn't carry out, by what they are about.
    pub refused: BTreeMap<String, Refused>,
    /// Old and new names that the diff suggests, whether or not a rename could be proven.
    pub suggested_names: BTreeSet<(String, String)>,
    pub is_cut_short: bool,
}

#[derive(Clone)]
pub struct Taken {
    pub step: Refactoring,
    pub proposal: Proposal,
    pub is_adjustment: bool,
    /// It was made on the working tree. See [`Guess::extracted`].
    pub is_backward: bool,
}

#[derive(Clone)]
pub struct Refused {
    pub path: String,
    pub step: Refactoring,
    pub reason: String,
    pub is_backward: bool,
}

impl Replay {
    /// The old and the new path of each file that the steps moved.
    pub fn moved(&self) -> Vec<(&str, &str)> {
        let mut moved: Vec<(&str, &str)> = Vec::new();
        for file in self.steps.iter().flat_map(|it| &it.proposal.files) {
            let Some(to) = file.destination.as_deref().filter(|to| *to != file.path) else {
                continue;
            };
            match moved.iter_mut().find(|(_, now)| *now == file.path) {
                Some(earlier) => earlier.1 = to,
                None => moved.push((&file.path, to)),
            }
        }
        moved
    }
}

pub struct Search<'a> {
    pub metric: Metric,
    progress: &'a dyn Progress,
    allow_commands: bool,
    mirror: Option<Mirror>,
    plans: usize,
}

impl<'a> Search<'a> {
    pub fn new(progress: &'a dyn Progress, allow_commands: bool) -> Self {
        Self {
            metric: Metric::default(),
            progress,
            allow_commands,
            mirror: None,
            plans: 0,
        }
    }

    pub fn explain(&mut self, diff: &Diff) -> Result<Replay, Refusal> {
        let forwards = self.run(diff, false)?;
        let has_extracted = forwards
            .steps
            .iter()
            .any(|it| it.step.new_function().is_some());
        if forwards.unequal.is_empty() || !has_extracted {
            return Ok(forwards);
        }
        // Someone else's extraction may be nothing like recut's, and yet inline to the original.
        let backwards = self.run(diff, true)?;
        Ok(match backwards.unequal.is_empty() {
            true => backwards,
            false => forwards,
        })
    }

    fn run(&mut self, diff: &Diff, only_unextracts: bool) -> Result<Replay, Refusal> {
        let mut replay = Replay {
            old: diff.base.clone(),
            new: diff.work.clone(),
            steps: Vec::new(),
            fresh: BTreeSet::new(),
            unequal: Vec::new(),
            refused: BTreeMap::new(),
            suggested_names: BTreeSet::new(),
            is_cut_short: false,
        };
        // Each with how many steps had been taken when it failed.
        let mut failed = BTreeMap::<String, usize>::new();
        loop {
            let mut open = self.survey(&mut replay);
            let extracts = |it: &Guess| it.steps.iter().any(|step| step.new_function().is_some());
            open.retain(|guess| !(only_unextracts && extracts(guess)));
            // A step may have cleared the way for a guess that failed before it, but new ones go first.
            open.retain(|guess| failed.get(&guess.about) != Some(&replay.steps.len()));
            open.sort_by_key(|guess| failed.contains_key(&guess.about));
            let taken = replay.steps.len();
            for guess in open {
                if self.progress.cancelled() {
                    return Err(cancelled());
                }
                replay.is_cut_short = self.plans >= MAX_PLANS;
                if replay.is_cut_short || self.attempt(&guess, &mut replay) {
                    break;
                }
                failed.insert(guess.about, taken);
            }
            if replay.steps.len() == taken {
                return Ok(replay);
            }
        }
    }

    /// Notes what still differs, and guesses why.
    fn survey(&self, replay: &mut Replay) -> Vec<Guess> {
        let answers = Answers::default();
        let (old, new) = (replay.old.clone(), replay.new.clone());
        let before = Program::new(&old.sources, &answers);
        let after = Program::new(&new.sources, &answers);
        replay.unequal = unequal_paths(replay, &before, &after);
        let all = guesses(&Scene::new(replay, &before, &after, &self.metric));
        let is_open = |about: &String| all.iter().any(|guess| guess.about == *about);
        replay.refused.retain(|about, _| is_open(about));
        for step in all.iter().flat_map(|guess| &guess.steps) {
            let Refactoring::RenameRelatedSymbols { renames, .. } = step else {
                continue;
            };
            replay
                .suggested_names
                .extend(renames.iter().filter_map(|it| {
                    let old = recut_index::SymbolId::parse(&it.symbol).name?;
                    Some((old.to_owned(), it.new_name.clone()))
                }));
        }
        all
    }

    /// Takes the guess's step that brings the trees closest, if any brings them closer.
    fn attempt(&mut self, guess: &Guess, replay: &mut Replay) -> bool {
        self.progress.stage(&format!("replaying: {}", guess.about));
        let start = self.distance(&replay.old, &replay.new);
        let (mut closer, mut refusal) = (Vec::new(), None);
        replay.refused.remove(&guess.about);
        let (from, to) = match guess.extracted {
            Some(_) => (&replay.new, &replay.old),
            None => (&replay.old, &replay.new),
        };
        for step in &guess.steps {
            match self.plan(from, step, false) {
                Ok((proposal, is_checked)) => {
                    let tree = from.with(&overlay(&proposal.files));
                    let distance = self.distance(&tree, to);
                    if distance < start {
                        closer.push((distance, step, proposal, is_checked, tree));
                    }
                    if distance == 0 {
                        break;
                    }
                }
                Err(reason) => _ = refusal.get_or_insert((step, reason)),
            }
        }
        let best = closer.into_iter().min_by_key(|it| it.0);
        if let Some((_, step, proposal, is_checked, tree)) = best {
            match (!is_checked).then(|| self.plan(from, step, true)) {
                Some(Err(reason)) => refusal = Some((step, reason)),
                _ => {
                    take(replay, guess, step, proposal, tree);
                    return true;
                }
            }
        }
        if let Some((step, reason)) = refusal {
            let refused = Refused {
                path: guess.path.clone(),
                step: step.clone(),
                reason,
                is_backward: guess.extracted.is_some(),
            };
            replay.refused.insert(guess.about.clone(), refused);
        }
        false
    }

    pub fn distance(&self, one: &Tree, other: &Tree) -> usize {
        self.metric.distance(one, other, &one.differing(other))
    }

    /// A `COMPLETE` proposal, and whether it has had every check. A server is slow to start, so it
    /// isn't asked for type errors unless `fully`.
    fn plan(
        &mut self,
        tree: &Tree,
        step: &Refactoring,
        fully: bool,
    ) -> Result<(Proposal, bool), String> {
        self.plans += 1;
        let rehearsal = match fully {
            true => Rehearsal::Unsettled,
            false => rehearse(&tree.sources, step),
        };
        let (planned, is_checked) = match rehearsal {
            Rehearsal::Settled(planned) => (planned, true),
            Rehearsal::Unchecked(proposal) => (Ok(proposal), false),
            Rehearsal::Unsettled => (self.plan_on_disk(tree, step), true),
        };
        let proposal = planned.map_err(|refusal| refusal.reason.to_string())?;
        match proposal.evidence.uncertain_references.first() {
            Some(it) => Err(format!("at {}:{}, {}", it.file, it.line, it.reason)),
            None => Ok((proposal, is_checked)),
        }
    }

    fn plan_on_disk(&mut self, tree: &Tree, step: &Refactoring) -> Result<Proposal, Refusal> {
        let failed = |error: std::io::Error| {
            let reason = format!("the tree couldn't be copied for a language server: {error}");
            Refusal::new(
                Status::Unproven,
                reason,
                "Make room in the temporary folder.",
            )
        };
        let mirror = match &mut self.mirror {
            Some(mirror) => mirror,
            none => none.insert(Mirror::of(tree, self.allow_commands).map_err(failed)?),
        };
        match mirror.show(tree) {
            Ok(planner) => planner.plan(self.progress, |program| step.plan(program)),
            Err(error) => {
                self.mirror = None;
                Err(failed(error))
            }
        }
    }
}

fn take(
    replay: &mut Replay,
    guess: &Guess,
    step: &Refactoring,
    mut proposal: Proposal,
    tree: Tree,
) {
    match &guess.extracted {
        Some(name) => {
            proposal.operation = "extract_function".to_owned();
            proposal.summary = format!("extract {name} in {}", guess.path);
            replay.new = tree;
        }
        None => replay.old = tree,
    }
    // Its namesakes mustn't get the tolerance that it does.
    let is_unique = |name: &&str| {
        let shapes = replay
            .old
            .overlay
            .keys()
            .filter_map(|it| replay.old.shape(it));
        shapes
            .map(|it| it.all().filter(|it| it.name == name).count())
            .sum::<usize>()
            <= 1
    };
    let fresh = step.new_function().filter(is_unique);
    replay.fresh.extend(fresh.map(str::to_owned));
    replay.steps.push(Taken {
        step: step.clone(),
        proposal,
        is_adjustment: guess.is_adjustment,
        is_backward: guess.extracted.is_some(),
    });
}
