//! Grades the safety net: how well the gates would catch a mistake in the changed lines.

use recut_languages::is_test_path;
use std::collections::{BTreeMap, BTreeSet};

use recut_toolchain::Blob;

use crate::change::text;
use crate::coverage::{Hit, LineCoverage, code_lines, of_lines, without_loading};
use crate::executor::GateRuns;

use crate::stacks::{Role, Touched};
use crate::tree::{Tree, within};
use crate::{
    ChangedFile, Coverage, FileCoverage, GateKind, GateResult, Net, Outcome, Report, Share,
};

impl GateRuns<'_> {
    /// Whether it ran code, and some of that worked.
    fn ran_code(&self) -> bool {
        let is_opaque = self.after.succeeded() && self.after.tests.is_empty();
        match self.gate.kind {
            GateKind::Tests => {
                self.verdict.tests_passed > 0 || (is_opaque && self.verdict.conclusive)
            }
            GateKind::Plan => self.verdict.conclusive,
            GateKind::Check => false,
        }
    }
}

pub fn grade(
    report: &mut Report,
    tree: &Tree,
    touched: &Touched,
    changes: &[ChangedFile],
    runs: &[GateRuns],
) {
    let changed: BTreeMap<_, _> = changes.iter().map(|it| (it.path.as_str(), it)).collect();
    let after = LineCoverage::of_all(runs.iter().map(|run| &run.after));
    let passing = LineCoverage::of_all(runs.iter().map(GateRuns::reference));
    let mut grades = Vec::new();
    let mut files: BTreeMap<Role, Vec<FileCoverage>> = BTreeMap::new();
    let (mut measured, mut any_ran) = (Vec::new(), false);
    let mut is_partly_measured = runs.iter().any(|run| run.reference().has_unmeasured_tests);
    let mut sources: Vec<_> = touched.sources().collect();
    if sources.iter().any(|(path, _)| !is_test_path(path)) {
        sources.retain(|(path, _)| !is_test_path(path));
    }
    for (path, role) in sources {
        let concerns = |it: &&GateRuns| it.gate.concerns(tree, path, role);
        let own: Vec<_> = runs.iter().filter(concerns).collect();
        let mut holding = own.iter().filter(|run| run.ran_code());
        if !(holding.clone()).any(|run| run.reference().coverage.is_ok()) {
            let is_unloaded = report.unchecked.iter().any(|it| it == path);
            grades.push(match is_unloaded && holding.next().is_some() {
                true => (Net::None, format!("no test loads {path}")),
                false => unmeasured(path, role, &own),
            });
            continue;
        }
        let entry = files.entry(role).or_default();
        if !is_test_path(path) {
            // The copy may still hold a canary.
            let source =
                (changed.get(path)).map_or_else(|| tree.read(path), |it| text(&it.after).into());
            let all = || (1..=source.lines().count() as u32).collect();
            let lines: Vec<_> = changed.get(path).map_or_else(all, |it| it.lines.clone());
            let known = (passing.get(path)).map(|it| without_loading(path, role, &source, it));
            entry.push(of_lines(
                path,
                &source,
                known.as_ref(),
                &lines,
                Hit::UnderTest,
            ));
            // A file that was loaded and isn't in the report ran in another process.
            is_partly_measured |=
                known.is_none() && report.compared && report.outcome == Outcome::Passed;
            let ran_at_all = of_lines(path, &source, passing.get(path), &lines, Hit::OnLoad);
            any_ran |= !ran_at_all.reached.is_empty();
            measured.push(path);
        }
    }
    let needed = usize::from(tree.settings.strong_coverage);
    let shares: Vec<_> = files.values().map(|files| share(files)).collect();
    grades.extend((shares.iter()).map(|&it| by_share(it, needed, is_partly_measured)));
    let is_idle = !any_ran && !is_partly_measured && shares.iter().any(|it| it.lines > 0);
    report.blind_spot = (is_idle.then(|| "no test runs any of the changed lines".to_owned()))
        .or_else(|| runs.iter().find_map(blind_spot));
    if let Some(path) = report.unsupported.first() {
        grades.push((Net::Unsupported, format!("there is no gate for {path}")));
    }
    let no_source = || match runs.iter().any(GateRuns::ran_code) {
        true => (Net::Weak, "tests ran, but no source changed".to_owned()),
        false => (Net::None, "no test applies".to_owned()),
    };
    let worst = grades.into_iter().min_by_key(|(net, _)| *net);
    (report.net, report.net_reason) = worst.unwrap_or_else(no_source);
    if !files.is_empty() {
        let mut files: Vec<_> = files.into_values().flatten().collect();
        files.retain(|file| !(file.reached.is_empty() && file.unreached.is_empty()));
        report.coverage = Some(summary(files, &measured, &changed, &after, runs));
    }
}

fn unmeasured(path: &str, role: Role, runs: &[&GateRuns]) -> (Net, String) {
    let holding = || runs.iter().filter(|run| run.ran_code());
    let is_planned = |run: &&&GateRuns| run.gate.kind == GateKind::Plan;

    let checks =
        |run: &&GateRuns| run.verdict.conclusive && within(&run.gate.folder, path).is_some();
    if holding().any(|run| is_planned(&run)) {
        (Net::Strong, "a plan shows what the code would do".into())
    } else if let Some(Err(why)) = holding().next().map(|it| &it.reference().coverage) {
        (Net::Weak, format!("what the tests reach is unknown: {why}"))
    } else if role.is_declarative() && runs.iter().any(checks) {
        (Net::Weak, format!("{path} is checked, but nothing runs it"))
    } else if let Some(run) = runs.iter().find(|run| run.gate.kind == GateKind::Tests) {
        let state = match run.verdict.result {
            GateResult::Blocked => "is blocked",
            GateResult::Regression => "fails",
            _ if run.after.succeeded() && run.after.tests.is_empty() => "shows no test of it",
            _ => "has no passing test",
        };
        (Net::None, format!("{} {state}", run.verdict.title()))
    } else {
        (Net::None, format!("no tests were found for {path}"))
    }
}

fn blind_spot(run: &GateRuns) -> Option<String> {
    let title = run.verdict.title();
    if let Some(test) = run.verdict.flaky.first() {
        return Some(format!(
            "{test} failed once after the change, which may have made it flaky"
        ));
    }
    let why = run.passing.as_ref()?.coverage.as_ref().err()?;
    Some(format!(
        "only the old failures of {title} may run the changed lines: {why}"
    ))
}

fn by_share(share: Share, needed: usize, is_partly_measured: bool) -> (Net, String) {
    let Share { reached, lines } = share;
    let noun = if lines == 1 { "line" } else { "lines" };
    let counted = format!("the tests reach {reached} of {lines} {noun}");
    let unseen = "no measured test reaches the lines, but doc tests or other processes may";
    let (net, why) = match reached {
        _ if lines == 0 => (Net::Strong, "tests pass, and no line that runs changed"),
        0 if is_partly_measured => (Net::Weak, unseen),
        0 => (Net::None, &*counted),
        _ if reached * 100 >= lines * needed => (Net::Strong, &*counted),
        _ => (Net::Weak, &*counted),
    };
    (net, why.to_owned())
}

fn share(files: &[FileCoverage]) -> Share {
    let reached = files.iter().map(|file| file.reached.len()).sum();
    let unreached: usize = files.iter().map(|file| file.unreached.len()).sum();
    Share {
        reached,
        lines: reached + unreached,
    }
}

fn summary(
    files: Vec<FileCoverage>,
    measured: &[&str],
    changed: &BTreeMap<&str, &ChangedFile>,
    after: &LineCoverage,
    runs: &[GateRuns],
) -> Coverage {
    let measuring = || runs.iter().filter(|run| run.after.coverage.is_ok());
    let before = LineCoverage::of_all(measuring().filter_map(|run| run.before));
    let is_comparable = measuring().any(|run| run.before.is_some())
        && measuring().all(|run| run.before.is_none_or(|it| it.coverage.is_ok()));
    let mut scope: BTreeSet<_> = measured.iter().copied().collect();
    if changed.keys().any(|path| is_test_path(path)) {
        let all = before.files().chain(after.files());
        scope.extend(all.filter(|it| !is_test_path(it)));
    }
    // A file that no test loads is in no report, and all of it is unreached.
    let total =
        |own: &LineCoverage, other: &LineCoverage, side: fn(&ChangedFile) -> &Option<Blob>| {
            let mut total = Share::default();
            for &path in &scope {
                let lines = own.get(path);
                total.reached +=
                    lines.map_or(0, |it| it.values().filter(|&&it| it != Hit::Never).count());
                total.lines += match (lines, changed.get(path)) {
                    (Some(lines), _) => lines.len(),
                    (None, Some(file)) => code_lines(&text(side(file))).count(),
                    (None, None) => other.get(path).map_or(0, BTreeMap::len),
                };
            }
            total
        };
    let then = is_comparable.then(|| total(&before, after, |file| &file.before));
    let now = total(after, &before, |file| &file.after);
    let is_worse = |then: Share| {
        now.lines - now.reached > then.lines - then.reached
            && (now.reached * then.lines < then.reached * now.lines || then.lines == 0)
    };
    Coverage {
        changed: share(&files),
        files,
        before: then,
        after: now,
        dropped: then.is_some_and(is_worse),
    }
}
