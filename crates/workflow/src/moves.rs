//! Moves, with what they do to the module graph and to the team's rules.

use recut_refactor::Refactoring;
use std::collections::{HashMap, HashSet};

use recut_architecture::{Cycle, Difference, Finding, compare, package_of};
use recut_index::{Program, Sources};
use recut_model::{
    BlastRadius, FileProposal, Move, MoveImpact, Place, Progress, Proposal, Refusal, Turnover,
};

use crate::Planner;

/// A proposal, and the folders that move with all that its files leave in them.
pub struct Planned {
    pub proposal: Proposal,
    pub folders: Vec<Move>,
}

impl From<Proposal> for Planned {
    fn from(proposal: Proposal) -> Self {
        Self {
            proposal,
            folders: Vec::new(),
        }
    }
}

impl Planner {
    /// Where renaming a module moves its folder, the rest of the folder goes too.
    fn with_folders(&self, proposal: Proposal) -> Planned {
        let folders = match proposal.files.iter().any(|it| moved(it).is_some()) {
            true => module_folders(&self.sources(), &proposal, true),
            false => Vec::new(),
        };
        Planned { proposal, folders }
    }

    /// Plans a request as a front end needs it: a move with its impact, and with its folders.
    pub fn refactor(
        &self,
        request: &Refactoring,
        progress: &dyn Progress,
    ) -> Result<Planned, Refusal> {
        let plan = || self.plan(progress, |program| request.plan(program));
        Ok(match request {
            Refactoring::MoveFile { from, to } => self.move_file(from, to, progress)?,
            Refactoring::MoveSymbol { symbol, to_file } => {
                self.move_symbol(symbol, to_file, progress)?.into()
            }
            _ if request.is_rename() => self.with_folders(plan()?),
            _ => plan()?.into(),
        })
    }

    fn move_file(&self, from: &str, to: &str, progress: &dyn Progress) -> Result<Planned, Refusal> {
        let carried = std::cell::RefCell::default();
        let mut proposal = self.plan(progress, |program| {
            let (mut proposal, promise) = recut_refactor::move_file(program, from, to)?;
            let (from, to) = recut_refactor::move_ends(program, from, to)?;
            carried.replace(folders_and_assets(
                program.sources,
                &proposal,
                Move { from, to },
            ));
            let left = proposal
                .files
                .iter()
                .filter(|it| it.destination.as_ref() != Some(&it.path));
            let left: Vec<_> = left.map(|it| it.path.clone()).collect();
            let made = proposal
                .files
                .iter()
                .find(|it| it.before.is_none())
                .map(|it| it.path.as_str());
            let crosses = proposal.files.iter().any(|it| {
                it.destination
                    .as_deref()
                    .or(made)
                    .is_some_and(|to| package_of(to) != package_of(&it.path))
            });
            measure(program, &mut proposal, &left, crosses);
            Ok((proposal, promise))
        })?;
        let (folders, assets) = carried.into_inner();
        proposal.files.retain(|file| !assets.contains(&file.path));
        Ok(Planned { proposal, folders })
    }

    fn move_symbol(
        &self,
        symbol: &str,
        to_file: &str,
        progress: &dyn Progress,
    ) -> Result<Proposal, Refusal> {
        self.plan(progress, |program| {
            let (mut proposal, promise) = recut_refactor::move_symbol(program, symbol, to_file)?;
            let copies = promise.conserved.landed.iter();
            let mut ends = copies.filter_map(|it| match it.source {
                recut_index::Source::Copied(from, _) => {
                    Some((program.path(from), it.path.as_str()))
                }
                _ => None,
            });
            let (from, to) = ends.next().unwrap_or_default();
            measure(
                program,
                &mut proposal,
                &[from.to_owned()],
                package_of(from) != package_of(to),
            );
            Ok((proposal, promise))
        })
    }
}

/// The folders that a move takes whole, and the files in them that are no source. Those need no
/// entry in the plan, which would have them read and stored.
fn folders_and_assets(
    sources: &Sources,
    proposal: &Proposal,
    asked: Move,
) -> (Vec<Move>, HashSet<String>) {
    let folders = match sources.find(&asked.from) {
        Some(_) => module_folders(sources, proposal, false),
        None => vec![asked],
    };
    let is_asset = |file: &&FileProposal| {
        let mut places = folders.iter().filter_map(|it| it.applied_to(&file.path));
        file.edits.is_empty()
            && places.any(|to| Some(to) == file.destination)
            && (sources.find(&file.path)).is_some_and(|id| sources.language(id).is_none())
    };
    let assets = proposal.files.iter().filter(is_asset);
    let assets = assets.map(|file| file.path.clone()).collect();
    (folders, assets)
}

/// The folders that belong to a moved module, and whose every listed file goes with it: `a/` beside
/// `a.rs`, and where the module is renamed, the `a/` of `a/mod.rs`.
fn module_folders(sources: &Sources, proposal: &Proposal, is_renamed: bool) -> Vec<Move> {
    let destinations: HashMap<_, _> = (proposal.files.iter())
        .map(|file| (file.path.as_str(), &file.destination))
        .collect();
    let up_to = |mark: char, (from, to): (&str, &str)| {
        Some(Move {
            from: from.rsplit_once(mark)?.0.to_owned(),
            to: to.rsplit_once(mark)?.0.to_owned(),
        })
    };
    let files = proposal.files.iter().filter_map(moved);
    let both = files.flat_map(|ends| [up_to('.', ends), up_to('/', ends).filter(|_| is_renamed)]);
    let mut candidates: Vec<_> = both.flatten().collect();
    candidates.sort_by(|a, b| a.from.cmp(&b.from));
    candidates.dedup();
    let mut folders: Vec<Move> = Vec::new();
    for folder in candidates {
        let mut paths = (sources.under(&folder.from).map(|id| sources.path(id))).peekable();
        if paths.peek().is_some()
            && folder.applied_to(&folder.to).is_none()
            && !folders
                .iter()
                .any(|it| it.applied_to(&folder.from).is_some())
            && paths.all(|path| destinations.get(path) == Some(&&folder.applied_to(path)))
        {
            folders.push(folder);
        }
    }
    folders
}

fn moved(file: &FileProposal) -> Option<(&str, &str)> {
    let to = file.destination.as_deref()?;
    (to != file.path).then_some((&file.path, to))
}

fn turnover<T, U>(difference: Difference<T>, show: impl Fn(T) -> U) -> Turnover<U> {
    Turnover {
        introduced: difference.introduced.into_iter().map(&show).collect(),
        removed: difference.removed.into_iter().map(&show).collect(),
    }
}

/// `left` are the files that code leaves.
fn measure(before: &Program, proposal: &mut Proposal, left: &[String], crosses: bool) {
    let sources = before
        .sources
        .with_overlay(&recut_refactor::overlay(&proposal.files));
    let moved = proposal
        .files
        .iter()
        .filter_map(|it| Some((it.path.as_str(), it.destination.as_deref()?)));
    let moved: Vec<_> = moved.filter(|(old, new)| old != new).collect();
    let comparison = compare(before, &Program::new(&sources, before.answers()), &moved);
    let left: Vec<_> = left.iter().map(String::as_str).collect();
    let dependents = comparison.before.dependents_of(&left);
    let blast_radius = BlastRadius {
        edited_files: proposal.files.len(),
        direct_dependents: dependents
            .iter()
            .filter(|(_, distance)| *distance == 1)
            .count(),
        dependents: dependents.len(),
    };
    let unread = comparison
        .rules_unread
        .map(|why| format!("the rules weren't checked: {why}"));
    proposal.evidence.warnings.extend(unread);
    proposal.evidence.impact = Some(Box::new(MoveImpact {
        cycles: turnover(comparison.cycles, |it: Cycle| {
            it.example
                .iter()
                .map(|edge| edge.from.to_string())
                .collect()
        }),
        violations: turnover(comparison.violations, |it: Finding| Place {
            file: it.file,
            line: Some(it.line),
            note: it.message,
        }),
        blast_radius,
        tier: if crosses { "O3" } else { "O2" }.to_owned(),
    }));
}
