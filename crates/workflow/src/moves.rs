//! Moves, with what they do to the module graph and to the team's rules.

use recut_architecture::{Cycle, Difference, Finding, compare, package_of};
use recut_index::Program;
use recut_model::{BlastRadius, MoveImpact, Place, Progress, Proposal, Refusal, Turnover};

use crate::Planner;

impl Planner {
    pub fn organize_imports(
        &self,
        path: &str,
        progress: &dyn Progress,
    ) -> Result<Proposal, Refusal> {
        self.plan(progress, |program| {
            recut_refactor::organize_imports(program, path)
        })
    }

    pub fn move_file(
        &self,
        from: &str,
        to: &str,
        progress: &dyn Progress,
    ) -> Result<Proposal, Refusal> {
        self.plan(progress, |program| {
            let (mut proposal, promise) = recut_refactor::move_file(program, from, to)?;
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
        })
    }

    pub fn move_symbol(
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
