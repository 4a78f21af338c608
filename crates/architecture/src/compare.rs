//! What a change does to the shape of a repository.

use recut_index::Program;
use recut_model::Refusal;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::baseline::Baseline;
use crate::check::Tree;
use crate::rules::Rules;
use crate::{Cycle, Finding, ModuleGraph};

#[derive(Clone, Debug, Serialize)]
pub struct Difference<T> {
    pub introduced: Vec<T>,
    /// Under their paths before the change.
    pub removed: Vec<T>,
}

#[derive(Debug, Serialize)]
pub struct Comparison {
    /// Runtime cycles. One that gains a loop counts as introduced, and its example is that loop.
    pub cycles: Difference<Cycle>,
    /// Of the rules about layers and budgets, whether or not the baseline holds them.
    pub violations: Difference<Finding>,
    /// Why `violations` is empty, if a rule file has a mistake.
    #[serde(skip)]
    pub rules_unread: Option<String>,
    /// The graph before the change, which says who depends on what was changed.
    #[serde(skip)]
    pub before: ModuleGraph,
}

/// Compares a tree with the same tree under [`recut_index::Sources::with_overlay`]. `moved` holds
/// the old and the new path of each file that moves, so that what it takes along isn't new.
pub fn compare(before: &Program, after: &Program, moved: &[(&str, &str)]) -> Comparison {
    let forth: FxHashMap<_, _> = moved.iter().copied().collect();
    let back: FxHashMap<_, _> = moved.iter().map(|&(old, new)| (new, old)).collect();
    let new_path = |path: &str| forth.get(path).copied().unwrap_or(path).to_owned();
    let old_path = |path: &str| back.get(path).copied().unwrap_or(path).to_owned();
    let (old, new) = (ModuleGraph::of(before), ModuleGraph::of(after));
    let (rules, rules_unread) = match Rules::read(before.sources) {
        Ok(rules) => (rules, None),
        Err(refusal) => (Rules::default(), Some(refusal.reason.into())),
    };
    let were = Tree::new(before, &old, &rules).structural_findings();
    let are = Tree::new(after, &new, &rules).structural_findings();
    Comparison {
        violations: Difference {
            introduced: not_among(&are, &were, new_path),
            removed: not_among(&were, &are, old_path),
        },
        rules_unread,
        cycles: Difference {
            introduced: new.cycles_not_in(&old, old_path),
            removed: old.cycles_not_in(&new, new_path),
        },
        before: old,
    }
}

/// What `after` breaks and `before` doesn't, vocabulary included. The rules are those of `before`,
/// so that a change can't excuse itself. `moved` is as for [`compare`].
pub fn new_violations(
    before: &Program,
    after: &Program,
    moved: &[(&str, &str)],
) -> Result<Vec<Finding>, Refusal> {
    let rules = Rules::read(before.sources)?;
    if rules.is_empty() {
        return Ok(Vec::new());
    }
    let findings = |program| Tree::new(program, &ModuleGraph::of(program), &rules).findings();
    let forth: FxHashMap<_, _> = moved.iter().copied().collect();
    let new_path = |path: &str| forth.get(path).copied().unwrap_or(path).to_owned();
    Ok(not_among(&findings(after), &findings(before), new_path))
}

/// `here` gives, for a path in `others`, the path among `findings`. Size alone is no difference.
fn not_among(
    findings: &[Finding],
    others: &[Finding],
    here: impl Fn(&str) -> String,
) -> Vec<Finding> {
    let mut known = Baseline::of(others);
    for violation in &mut known.violations {
        (violation.file, violation.subject, violation.size) =
            (here(&violation.file), here(&violation.subject), u32::MAX);
    }
    known.sift(findings.to_vec()).0
}
