//! Policy: what a change may not do, even if it keeps the behaviour.

mod api;
mod dependencies;
mod references;
mod tests;

use recut_architecture::{Severity, new_violations};
use recut_gates::{Net, Report};
use recut_index::Program;
use recut_model::Refusal;

use crate::behaviour::excerpt;
use crate::explanation::{DOCUMENTATION, FORMATTING};
use crate::leftover::Leftover;
use crate::policy::Paths;
use crate::replay::Replay;
use crate::{Code, Decision, Diff, Explanation, Finding, Policy, Structure, Tier};
use recut_refactor::Refactoring;

/// The change, with all that is known of it.
pub struct Subject<'a> {
    pub diff: &'a Diff,
    pub policy: &'a Policy,
    pub replay: &'a Replay,
    pub leftover: &'a Leftover<'a>,
    pub base: &'a Program<'a>,
    pub work: &'a Program<'a>,
    /// The files that seem to have moved, though no replay moved them.
    pub moves: &'a [(String, String)],
    pub explained: &'a [Explanation],
    pub structure: Structure,
}

/// What the changed paths alone decide.
pub fn paths(diff: &Diff, policy: &Policy) -> Result<Vec<Finding>, Refusal> {
    let allow = Paths::new("allow", &policy.allow)?;
    let deny = Paths::new("deny", &policy.deny)?;
    let scope = Paths::new("scope", &policy.scope)?;
    let sensitive = Paths::new("sensitive", &policy.sensitive)?;
    let mut all = Vec::new();
    for path in diff.paths() {
        let outside = match deny.holder(path) {
            Some(pattern) => Some(format!("the policy denies `{pattern}`")),
            None if allow.excludes(path) => {
                Some("it isn't in a path that the policy allows".into())
            }
            None => scope
                .excludes(path)
                .then(|| "it is outside the task's scope".into()),
        };
        all.extend(outside.map(|why| Finding::new(Code::OutOfScope, path, None, why)));
        all.extend(sensitive.holder(path).map(|pattern| {
            let why = format!("a change in `{pattern}` needs a person's approval");
            Finding::new(Code::SensitivePath, path, None, why)
        }));
    }
    let count = diff.paths().count();
    all.extend(policy.max_files.filter(|&most| count > most).map(|most| {
        let why = format!("{count} files changed, and the policy allows {most}");
        Finding::new(Code::TooManyFiles, "", None, why)
    }));
    Ok(all)
}

pub fn gates(report: &Report, tier: Tier) -> Vec<Finding> {
    let failed = |gate: &recut_gates::GateReport| {
        let what = match &gate.regressions[..] {
            [] => gate
                .detail
                .clone()
                .unwrap_or("it passed before the change".into()),
            [only] => only.clone(),
            [first, rest @ ..] => format!("{first}, and {} more", rest.len()),
        };
        Finding::new(
            Code::GateFailed,
            "",
            None,
            format!("{} fails: {what}", gate.title()),
        )
    };
    let mut all: Vec<_> = report.regressions().map(failed).collect();
    if let Some(coverage) = report.coverage.as_ref().filter(|it| it.dropped) {
        let (before, after) = (coverage.before.unwrap_or_default(), coverage.after);
        let why = format!(
            "the tests reach {} of {} lines, and reached {} of {}",
            after.reached, after.lines, before.reached, before.lines
        );
        all.push(Finding::new(Code::CoverageDropped, "", None, why));
    }
    if tier > Tier::O1 && report.net != Net::Strong {
        let why = format!(
            "the change is {tier}, and tests that aren't a strong net allow only O1: {}",
            report.net_reason
        );
        // Nothing is known to be wrong, so a person may still take it.
        all.push(Finding {
            effect: Decision::Review,
            ..Finding::new(Code::TierExceeded, "", None, why)
        });
    }
    all
}

impl Subject<'_> {
    pub fn findings(&self) -> Result<Vec<Finding>, Refusal> {
        let mut all = self.tiers();
        all.extend(self.lint_only());
        all.extend(self.violations()?);
        all.extend(dependencies::changes(self.replay));
        all.extend(tests::changed_assertions(self));
        all.extend(tests::missing_from_specs(self)?);
        if self.structure != Structure::Conserved {
            all.extend(references::broken(self));
        }
        if !self.policy.allow_api_changes {
            all.extend(api::changes(self));
        }
        if !self.policy.allow_deletion {
            all.extend(self.deletions());
        }
        Ok(all)
    }

    /// The old and the new path of every file that moved, or seems to have.
    fn moved(&self) -> Vec<(&str, &str)> {
        let likely = self.moves.iter().map(|(from, to)| (&**from, &**to));
        self.replay.moved().into_iter().chain(likely).collect()
    }

    fn tiers(&self) -> Vec<Finding> {
        let cap = self.policy.max_tier;
        let finding = |(summary, tier): (String, Tier)| {
            let why = format!("to {summary} is {tier}, and the policy allows {cap}");
            Finding::new(Code::TierExceeded, "", None, why)
        };
        let replayed = (self.explained.iter()).map(|it| (it.summary.clone(), it.tier));
        let likely = (self.moves.iter())
            .map(|(from, to)| (format!("move {from} to {to}"), Tier::of_move(from, to)));
        let all = replayed.chain(likely);
        all.filter(|(_, tier)| *tier > cap).map(finding).collect()
    }

    fn lint_only(&self) -> Option<Finding> {
        let is_lint =
            |it: &Explanation| [FORMATTING, "organize_imports"].contains(&it.operation.as_str());
        let code: Vec<_> = self
            .explained
            .iter()
            .filter(|it| it.operation != DOCUMENTATION)
            .collect();
        let is_all_lint = !code.is_empty() && code.into_iter().all(is_lint);
        let why =
            "only layout, comments or imports changed, which is a linter's work and no refactoring";
        (is_all_lint && self.structure == Structure::Conserved && !self.policy.allow_lint_only)
            .then(|| Finding::new(Code::LintOnly, "", None, why))
    }

    fn violations(&self) -> Result<Vec<Finding>, Refusal> {
        let finding = |it: recut_architecture::Finding| {
            let code = match it.code {
                recut_architecture::Code::LayerViolation => Code::LayerViolation,
                recut_architecture::Code::LanguageViolation => Code::LanguageViolation,
            };
            let effect = match it.severity {
                Severity::Error => Decision::Reject,
                _ => Decision::Review,
            };
            let message = format!("{} (rule {} at {})", it.message, it.rule, it.rule_at);
            Finding {
                effect,
                ..Finding::new(code, &it.file, Some(it.line), message)
            }
        };
        let all = new_violations(self.base, self.work, &self.moved())?;
        Ok(all.into_iter().map(finding).collect())
    }

    /// Code that is gone rather than moved, extracted or inlined.
    fn deletions(&self) -> Vec<Finding> {
        let finding = |path: &str, what: &str| {
            Finding::new(
                Code::CodeDeleted,
                path,
                None,
                format!("the policy allows no deletion: {what}"),
            )
        };
        let deletes = |it: &&crate::replay::Taken| {
            matches!(
                it.step,
                Refactoring::DeleteSymbol { .. }
                    | Refactoring::RemoveDeadBranch { .. }
                    | Refactoring::Deduplicate { name: None, .. }
            )
        };
        let steps = self
            .replay
            .steps
            .iter()
            .filter(deletes)
            .map(|it| &it.proposal);
        let mut all: Vec<_> = steps
            .map(|it| finding(it.files.first().map_or("", |it| &it.path), &it.summary))
            .collect();
        for file in &self.leftover.files {
            let Some(old) = &file.old else { continue };
            if self.replay.new.text(file.path).is_none() {
                all.push(finding(file.path, "the file is gone"));
            }
            for difference in file.differences().iter().filter(|it| it.new.is_none()) {
                all.extend(difference.old.filter(|it| !it.is_token()).map(|it| {
                    let why = format!(
                        "the policy allows no deletion: {} is gone",
                        excerpt(old, it)
                    );
                    self.leftover
                        .finding(Code::CodeDeleted, file, difference.at, why)
                }));
            }
        }
        all
    }
}
