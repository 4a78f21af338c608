//! What the gates found, alone or after a write.

use recut_gates::{
    Coverage, GateKind, GateReport, GateResult, MissingTest, Net, Outcome, Report, Share,
};
use recut_model::Status;
use recut_workflow::{Preview, Verified};
use serde_json::{Value, json};

use super::{Reply, Written, diff, evidence};
use crate::page::{ACCENT, BAD, DOUBT, FAINT, GOOD, PLAIN, Page, STRONG, clip, count};

const ROW_CHARS: usize = 160;

pub struct Gated {
    pub report: Report,
    pub lists_lines: bool,
}

/// A write that the gates didn't let stand.
struct TakenBack {
    preview: Box<Preview>,
    reason: String,
    report: Report,
}

pub fn verified(verified: Verified) -> Box<dyn Reply> {
    match verified {
        Verified::Kept(applied, report) => Box::new(Written::verified(*applied, report)),
        Verified::RolledBack {
            preview,
            reason,
            report,
        } => Box::new(TakenBack {
            preview,
            reason,
            report,
        }),
    }
}

impl Gated {
    fn next(&self) -> Option<&'static str> {
        let report = &self.report;
        Some(match (report.outcome, report.net) {
            (Outcome::Failed, _) if report.compared => {
                "Mend what regressed, or take the change back."
            }
            (Outcome::Failed, _) => "Mend what fails. A later change is held only to new failures.",
            (Outcome::Inconclusive, _) => when_in_doubt(report),
            (Outcome::NoGates, _) | (_, Net::Unsupported) => {
                "Name the project's checks under [gates.commands] in recut.toml."
            }
            (_, Net::None) => "`recut characterize SYMBOL` writes a test where there is none.",
            (_, Net::Weak | Net::Strong) => return None,
        })
    }
}

fn when_in_doubt(report: &Report) -> &'static str {
    let is_blocked = |it: &GateReport| it.result == GateResult::Blocked;
    if !report.saved_meanwhile.is_empty() {
        "Run it again, now that the files are saved."
    } else if report.gates.iter().any(is_blocked) {
        "Install what is missing, or set or skip the gate under [gates] in recut.toml."
    } else if report.unchecked.is_empty() {
        "Mend what keeps the gate from telling, or set or skip it under [gates] in recut.toml."
    } else {
        "Have a test load those files, or list them as `unchecked` under [gates] in recut.toml."
    }
}

impl Reply for Gated {
    fn json(&self) -> Value {
        let mut json = super::with_status(Status::Ok, &self.report);
        if let Some(next) = self.next() {
            json["next"] = next.into();
        }
        json
    }

    fn text(&self, page: &mut Page) {
        let report = &self.report;
        let (style, word) = match report.outcome {
            Outcome::Passed => (GOOD, "PASSED"),
            Outcome::Failed => (BAD, "FAILED"),
            Outcome::Inconclusive => (DOUBT, "INCONCLUSIVE"),
            Outcome::NoGates => (DOUBT, "NO GATES"),
        };
        let gates = count(report.gates.len(), "gate");
        page.put(style, word).line(match report.compared {
            _ if report.gates.is_empty() => ": no test or check was found for these files".into(),
            true => format!(": {gates}, before and after the change"),
            false => format!(": {gates}, on the files as they are"),
        });
        page.gap();
        describe(page, report, self.lists_lines);
        if let Some(next) = self.next() {
            page.gap();
            page.next(next);
        }
    }

    fn failed(&self) -> bool {
        self.report.outcome != Outcome::Passed
    }
}

impl TakenBack {
    fn next(&self) -> String {
        let step = match self.report.outcome {
            Outcome::Failed => {
                return "Nothing was written. Mend the change, or the test if that is what is wrong.".into();
            }
            Outcome::Inconclusive => when_in_doubt(&self.report),
            Outcome::Passed => "Add a test that runs the changed lines, and passes every time.",
            Outcome::NoGates => "Set a gate under [gates] in recut.toml.",
        };
        format!("Nothing was written. {step} Or apply without verifying.")
    }
}

impl Reply for TakenBack {
    fn json(&self) -> Value {
        json!({"status": Status::RolledBack, "reason": self.reason,
            "summary": self.preview.summary, "gates": self.report, "next": self.next()})
    }

    fn text(&self, page: &mut Page) {
        if page.shell().is_some() {
            diff::changes(page, &self.preview.changes);
            page.gap();
        }
        page.put(BAD, Status::RolledBack).put(PLAIN, " ");
        page.put(STRONG, &self.preview.summary).put(PLAIN, ": ");
        page.line(&self.reason);
        page.gap();
        details(page, &self.report);
        page.gap();
        page.next(self.next());
    }

    fn failed(&self) -> bool {
        true
    }

    fn is_error(&self) -> bool {
        true
    }
}

/// Each gate, then the net.
pub fn details(page: &mut Page, report: &Report) {
    describe(page, report, false);
}

fn describe(page: &mut Page, report: &Report, lists_lines: bool) {
    for gate in &report.gates {
        row(page, gate, report.compared);
    }
    page.gap();
    missing(page, &report.missing_tests, report.added_tests.len());
    for (label, files) in [
        ("No gate loads or compiles:", &report.unchecked),
        ("Saved while the gates ran:", &report.saved_meanwhile),
    ] {
        if !files.is_empty() {
            page.put(DOUBT, label).end();
            page.list(files, page.cap(5, 10), |page, it| {
                page.line(format_args!("  {it}"))
            });
        }
    }
    let style = if report.net == Net::Strong {
        GOOD
    } else {
        DOUBT
    };
    page.put(STRONG, "Net: ").put(style, report.net);
    page.line(format_args!(" ({})", report.net_reason));
    if let Some(coverage) = &report.coverage {
        unreached(page, coverage, lists_lines);
    }
    evidence::warnings(page, &report.warnings);
}

fn row(page: &mut Page, gate: &GateReport, compared: bool) {
    let (style, word) = match gate.result {
        GateResult::Pass => (GOOD, "pass"),
        GateResult::Regression => (BAD, "regression"),
        GateResult::OldFailure if !compared => (BAD, "fails"),
        GateResult::OldFailure => (DOUBT, "old failure"),
        GateResult::Flaky => (DOUBT, "flaky"),
        GateResult::Blocked => (DOUBT, "blocked"),
        GateResult::TimedOut => (DOUBT, "timed out"),
        GateResult::Inconclusive => (DOUBT, "can't tell"),
    };
    page.put(style, format_args!("{word:<12}"))
        .put(STRONG, gate.title());
    if gate.kind == GateKind::Tests && gate.tests_passed > 0 {
        page.put(
            PLAIN,
            format_args!(", {} passed", count(gate.tests_passed, "test")),
        );
    }
    let command = clip(&gate.command, ROW_CHARS / 2);
    page.put(FAINT, format_args!("  {command}  ({:.1} s)", gate.seconds))
        .end();
    if let Some(detail) = &gate.detail {
        page.line(format_args!("  {detail}"));
    }
    let (many, few) = (page.cap(10, 20), page.cap(2, 3));
    let old = if compared { ("old: ", few) } else { ("", many) };
    let lists = [
        (("new: ", many), &gate.regressions),
        (("flaky: ", many), &gate.flaky),
        (old, &gate.old_failures),
    ];
    for ((label, cap), items) in lists {
        page.list(items, cap, |page, item| {
            page.put(FAINT, format_args!("  {label}"))
                .line(clip(item, ROW_CHARS));
        });
    }
    // A check's diagnostics are its output.
    let is_told =
        gate.kind == GateKind::Check && gate.regressions.len() + gate.old_failures.len() > 0;
    let matters = gate.result == GateResult::Regression || !gate.conclusive || !compared;
    if matters && !is_told {
        let lines: Vec<_> = gate.output.lines().collect();
        for line in &lines[lines.len().saturating_sub(page.cap(15, 40))..] {
            page.put(FAINT, format_args!("  │ {}", clip(line, ROW_CHARS)))
                .end();
        }
    }
}

fn missing(page: &mut Page, tests: &[MissingTest], added: usize) {
    if tests.is_empty() {
        return;
    }
    let gone = count(tests.len(), "test");
    page.put(DOUBT, "No longer run: ").line(match added {
        0 => gone,
        _ => format!("{gone}, against {added} new"),
    });
    page.list(tests, page.cap(5, 10), |page, it| {
        page.line(format_args!("  {}", clip(&it.test, ROW_CHARS)));
    });
}

fn unreached(page: &mut Page, coverage: &Coverage, lists_all: bool) {
    let mut files: Vec<_> = coverage
        .files
        .iter()
        .filter(|it| !it.unreached.is_empty())
        .collect();
    files.sort_by_key(|file| std::cmp::Reverse(file.unreached.len()));
    let (rows, width) = if lists_all {
        (page.cap(100, usize::MAX), usize::MAX)
    } else {
        (5, 60)
    };
    page.list(&files, rows, |page, file| {
        page.put(PLAIN, "  not reached: ")
            .put(ACCENT, &file.file)
            .put(PLAIN, " ");
        page.line(clip(&ranges(&file.unreached), width));
    });
    if let Some(before) = coverage.before.filter(|_| coverage.dropped) {
        let share = |it: Share| format!("{} of {}", it.reached, it.lines);
        page.put(DOUBT, "Coverage dropped: ");
        page.line(format_args!(
            "from {} lines to {}",
            share(before),
            share(coverage.after)
        ));
    }
}

/// "3-5, 9".
fn ranges(lines: &[u32]) -> String {
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let runs: Vec<_> = lines.chunk_by(|a, b| a + 1 == *b).map(range).collect();
    runs.join(", ")
}
