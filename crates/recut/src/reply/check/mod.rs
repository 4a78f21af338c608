//! What `check` found.

mod sarif;

use crate::page::at;
use recut_architecture::{BASELINE, Finding, Report, Severity, State};
use recut_model::Status;
use serde_json::{Value, json};

use super::{Reply, export};
use crate::page::{ACCENT, BAD, DOUBT, FAINT, GOOD, PLAIN, Page, STRONG, clip, count, quote};

/// How much of a rule file's prose an agent gets in text. JSON has all of it.
const PROSE_CHARS: usize = 4000;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Sarif,
}

pub struct Checked {
    pub report: Report,
    pub limit: Option<usize>,
    pub format: Format,
}

impl Reply for Checked {
    fn json(&self) -> Value {
        let report = &self.report;
        if let Format::Sarif = self.format {
            return sarif::log(report);
        }
        let warnings = report
            .warnings
            .iter()
            .map(|place| format!("{}: {}", at(&place.file, place.line), place.note));
        let reply = json!({
            "status": Status::Ok,
            "state": report.state,
            "findings": report.findings,
            "baselined": report.baselined.len(),
            "fixed": report.fixed,
            "filesChecked": report.files_checked,
            "warnings": warnings.collect::<Value>(),
        });
        let mut reply = export::capped(reply, self.limit);
        reply["ruleFiles"] = json!(report.rule_files);
        reply["notMachineChecked"] = json!(report.prose);
        reply
    }

    fn text(&self, page: &mut Page) {
        if let Format::Sarif = self.format {
            return export::document(page, &export::plain_json(&format!("{:#}", self.json())));
        }
        let report = &self.report;
        page.list(
            &report.findings,
            self.limit.unwrap_or(page.cap(15, 100)),
            finding,
        );
        page.gap();
        page.list(
            &report.warnings,
            self.limit.unwrap_or(page.cap(5, 20)),
            |page, place| {
                page.put(DOUBT, "Warning: ")
                    .put(ACCENT, at(&place.file, place.line));
                page.line(format_args!(": {}", place.note));
            },
        );
        for prose in &report.prose {
            page.put(DOUBT, "Not machine-checked: ")
                .line(format_args!("the prose of {}", prose.file));
            if page.shell().is_none() {
                export::document(page, &clip(&prose.text, PROSE_CHARS));
            }
        }
        page.gap();
        verdict(page, report);
    }

    fn failed(&self) -> bool {
        self.report.state == State::Blocked
    }
}

fn finding(page: &mut Page, finding: &Finding) {
    page.gap();
    page.put(ACCENT, format_args!("{}:{} ", finding.file, finding.line));
    match finding.severity {
        Severity::Error => page.put(BAD, finding.code),
        Severity::Warning => page.put(DOUBT, format_args!("{} (warning)", finding.code)),
    };
    page.put(
        FAINT,
        format_args!(" {} ({})", finding.rule, finding.rule_at),
    )
    .end();
    page.line(format_args!("  {}", finding.message));
    page.put(PLAIN, "  Fix: ");
    match (&finding.rename, page.shell()) {
        (Some(rename), Some(shell)) => {
            let (symbol, name) = (quote(&rename.symbol), quote(&rename.new_name));
            let guard = if rename.symbol.starts_with('-') {
                "-- "
            } else {
                ""
            };
            page.put(
                ACCENT,
                shell.command(format_args!("rename {guard}{symbol} {name}")),
            )
            .end();
        }
        (Some(rename), None) => page.line(format_args!("rename_symbol {}", json!(rename))),
        (None, _) => page.line(&finding.fix),
    }
}

fn verdict(page: &mut Page, report: &Report) {
    if report.state == State::NotConfigured {
        page.put(DOUBT, "NOT_CONFIGURED")
            .line(": there is no rule that recut can check.");
        return page.next(
            "Declare layers, rules, budgets or a vocabulary under [architecture] in recut.toml.",
        );
    }
    let errors = report
        .findings
        .iter()
        .filter(|one| one.severity == Severity::Error)
        .count();
    match errors {
        0 => page.put(GOOD, "PASS"),
        _ => page.put(BAD, "BLOCKED"),
    };
    let noun = if report.baselined.is_empty() {
        "violation"
    } else {
        "new violation"
    };
    let (errors, files) = (count(errors, noun), count(report.files_checked, "file"));
    page.put(
        PLAIN,
        format_args!(
            ": {errors} in {files} checked against {}",
            report.rule_files.join(", ")
        ),
    );
    if !report.baselined.is_empty() {
        page.put(
            PLAIN,
            format_args!("; {} more in {BASELINE}", report.baselined.len()),
        );
    }
    page.line(".");
    let Some(shell) = page.shell() else { return };
    let purpose = match report.state {
        State::Blocked if report.baselined.is_empty() => {
            "fix them, or accept these and fail only on new ones:".to_owned()
        }
        State::Pass if report.fixed > 0 => {
            format!(
                "drop what is fixed from the baseline ({}):",
                count(report.fixed, "line")
            )
        }
        _ => return,
    };
    page.put(STRONG, "Next: ")
        .offer(&purpose, &shell.command("baseline --apply"));
}
