//! What the detectors besides refactor found.

use recut_detect::{
    ChangeKind, Changelog, Debt, DocsImpact, Failure, Location, Mention, Signal, Sweep,
};

use super::{Finding, Found};
use crate::page::{ACCENT, BAD, DOUBT, FAINT, PLAIN, Page, STRONG, clip, count};

const EXCERPT_LINES: usize = 8;

fn rows(page: &Page) -> usize {
    page.cap(100, 500)
}

fn line_of(file: &str, line: u32) -> Vec<Location> {
    vec![Location {
        file: file.to_owned(),
        start_line: line,
        end_line: line,
    }]
}

fn short(sha: &str) -> &str {
    sha.get(..8).unwrap_or(sha)
}

fn why(mention: &Mention) -> String {
    let Mention { name, source, .. } = mention;
    match (mention.change, name == source) {
        (ChangeKind::Changed, true) => format!("names {name}, which changed"),
        (ChangeKind::Changed, false) => format!("names {name}, which changed in {source}"),
        (ChangeKind::Removed, true) => format!("names {name}, which was deleted"),
        (ChangeKind::Removed, false) => format!("names {name}, which is no longer in {source}"),
        (ChangeKind::Renamed, _) => format!("names {name}, which is now {source}"),
        (ChangeKind::Unlisted, _) => format!("doesn't list the new page {name}"),
    }
}

impl Found for DocsImpact {
    fn text(&self, page: &mut Page) {
        let docs = self.affected_docs.len();
        if self.commit_range == "all" {
            page.list(&self.affected_docs, rows(page), |page, doc| {
                page.put(ACCENT, doc).end()
            });
            page.gap();
            return page.line(format_args!("{}.", count(docs, "candidate doc")));
        }
        page.list(&self.mentions, rows(page), |page, mention| {
            page.put(ACCENT, format_args!("{}:{} ", mention.path, mention.line));
            page.line(why(mention));
        });
        page.gap();
        page.line(format_args!(
            "{} by {} changed, {} deleted and {} renamed.",
            count(docs, "doc") + " affected",
            count(self.changed_files.len(), "file"),
            self.deleted_files.len(),
            self.renamed_files.len(),
        ));
    }

    fn findings(&self) -> Vec<Finding> {
        let finding = |mention: &Mention| Finding {
            rule: "affected_doc",
            about: "A doc that names something that changed",
            message: format!("This {}.", why(mention)),
            places: line_of(&mention.path, mention.line),
        };
        self.mentions.iter().map(finding).collect()
    }
}

impl Found for Changelog {
    fn text(&self, page: &mut Page) {
        let mut heading = None;
        page.list(&self.commits, rows(page), |page, entry| {
            let release = self
                .releases
                .iter()
                .find(|it| it.commit_shas.contains(&entry.sha));
            let tag = release.map(|it| &it.tag);
            if std::mem::replace(&mut heading, tag) != tag {
                page.gap();
                let title = release.map(|it| format!("{} ({})", it.tag, it.date));
                page.put(STRONG, title.as_deref().unwrap_or("Earlier"))
                    .end();
            }
            page.put(FAINT, short(&entry.sha));
            page.put(ACCENT, format_args!(" {:<8} ", entry.kind));
            if entry.breaking {
                page.put(BAD, "BREAKING ");
            }
            let colon = if entry.scope.is_empty() { "" } else { ": " };
            page.line(format_args!("{}{colon}{}", entry.scope, entry.subject));
        });
        page.gap();
        let tags: Vec<_> = self.releases.iter().map(|it| it.tag.as_str()).collect();
        if !tags.is_empty() {
            page.line(format_args!(
                "Not in {}: {}",
                self.changelog_file,
                tags.join(", ")
            ));
        }
        page.line(format_args!(
            "{}, and {} with no type.",
            count(self.commits.len(), "conventional commit"),
            self.unconventional
        ));
    }

    fn findings(&self) -> Vec<Finding> {
        let findings = self.releases.iter().map(|release| Finding {
            rule: "undocumented_release",
            about: "A release that the changelog lacks",
            message: format!("{} of {} has no entry.", release.tag, release.date),
            places: line_of(&self.changelog_file, 1),
        });
        findings.collect()
    }
}

fn title(failure: &Failure) -> String {
    let slash = if failure.job_name.is_empty() {
        ""
    } else {
        " / "
    };
    let (workflow, job) = (&failure.workflow_name, &failure.job_name);
    format!("{workflow}{slash}{job} at {}", short(&failure.head_sha))
}

fn address(failure: &Failure) -> &str {
    if failure.job_url.is_empty() {
        &failure.run_url
    } else {
        &failure.job_url
    }
}

impl Found for Sweep {
    fn text(&self, page: &mut Page) {
        page.list(&self.failures, page.cap(20, 100), |page, failure| {
            page.put(BAD, failure.failure_type.word());
            page.put(STRONG, format_args!(" {}", title(failure)));
            page.line(if failure.passed_since {
                " (passed since)"
            } else {
                ""
            });
            page.put(PLAIN, "  ").put(ACCENT, address(failure)).end();
            let lines: Vec<_> = failure.log_excerpt.lines().collect();
            for line in &lines[lines.len().saturating_sub(EXCERPT_LINES)..] {
                page.put(FAINT, "  | ").line(clip(line, 160));
            }
            page.gap();
        });
        page.list(&self.ignored, page.cap(5, 20), |page, run| {
            let (workflow, id) = (&run.workflow_name, &run.workflow_run_id);
            page.put(
                FAINT,
                format_args!("Ignored {workflow} {id}: {}", run.reason),
            )
            .end();
        });
        page.gap();
        let (failures, runs) = (self.failures.len(), self.runs_scanned);
        page.line(format_args!(
            "{} in {}.",
            count(failures, "failure"),
            count(runs, "run")
        ));
    }

    fn findings(&self) -> Vec<Finding> {
        let finding = |failure: &Failure| Finding {
            rule: failure.failure_type.word(),
            about: "A failed CI job, by its likely cause",
            message: format!("{} failed: {}", title(failure), address(failure)),
            places: line_of(&failure.workflow_path, 1),
        };
        self.failures.iter().map(finding).collect()
    }
}

impl Found for Debt {
    fn text(&self, page: &mut Page) {
        page.list(&self.signals, rows(page), |page, signal| {
            page.put(DOUBT, format_args!("{:<15}", signal.kind));
            page.put(ACCENT, format_args!("{}:{} ", signal.path, signal.line));
            page.line(clip(&signal.snippet, 100));
        });
        page.gap();
        if let Some(first) = self.hotspots.first() {
            page.put(STRONG, format_args!("Commits  Churn ({})", first.window))
                .end();
        }
        page.list(&self.hotspots, rows(page), |page, hotspot| {
            page.put(PLAIN, format_args!("{:>7}  ", hotspot.value));
            page.put(ACCENT, &hotspot.path).end();
        });
        page.gap();
        let (signals, hotspots) = (self.signals.len(), self.hotspots.len());
        page.line(format_args!(
            "{} and {}.",
            count(signals, "signal"),
            count(hotspots, "hotspot")
        ));
    }

    fn findings(&self) -> Vec<Finding> {
        let signal = |signal: &Signal| Finding {
            rule: signal.kind,
            about: "A sign of technical debt",
            message: signal.snippet.clone(),
            places: line_of(&signal.path, signal.line),
        };
        let hotspots = self.hotspots.iter().map(|hotspot| Finding {
            rule: "churn",
            about: "A file that changes often",
            message: format!(
                "{} commits touched this file ({}).",
                hotspot.value, hotspot.window
            ),
            places: line_of(&hotspot.path, 1),
        });
        self.signals.iter().map(signal).chain(hotspots).collect()
    }
}
