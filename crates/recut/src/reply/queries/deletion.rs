//! Whether a symbol can be deleted, and which in a tree can.

use recut_insight::{DeadCode, Lines, Readiness, Safe, Unused};

use super::{Query, Sheet, line_range};
use crate::page::{ACCENT, BAD, DOUBT, FAINT, GOOD, PLAIN, Page, count};

fn place(lines: &Lines) -> String {
    format!(
        "{}:{}",
        lines.file,
        line_range(lines.start_line, lines.end_line)
    )
}

impl Query for Readiness {
    fn write(&self, sheet: &mut Sheet) {
        sheet.heading(&self.symbol);
        let page = &mut *sheet.page;
        match self.safe {
            Safe::Yes => page
                .put(GOOD, "Safe to delete: true")
                .line(". Nothing uses it."),
            Safe::No => page
                .put(BAD, "Safe to delete: false")
                .line(". It is in use."),
            Safe::Unproven => page
                .put(DOUBT, "Safe to delete: UNPROVEN")
                .line(format_args!(
                    ", {} confidence. No use is known, but:",
                    self.confidence
                )),
        }
        for reason in &self.reasons {
            page.line(format_args!("  {}", reason.message));
        }
        let unknowns = &self.unknown_dynamic_usages;
        if self.safe == Safe::Unproven && !unknowns.is_empty() {
            page.line(format_args!(
                "  {} may use it",
                count(unknowns.len(), "place")
            ));
        }
        if self.safe != Safe::No {
            page.put(PLAIN, "Lines: ");
            page.put(ACCENT, place(&self.deletion)).end();
            let orphans: Vec<_> = self.orphaned_imports.iter().map(place).collect();
            sheet.names("Imports that only it uses", &orphans, sheet.few());
        }
        sheet.references(&self.known_references);
        sheet.unknowns(unknowns, sheet.few());
        if self.safe != Safe::No {
            sheet.mentions(&self.mentions);
        }
    }
}

fn unused_row(page: &mut Page, it: &Unused) {
    page.put(PLAIN, "  ").put(ACCENT, &it.id);
    page.put(FAINT, format_args!(" {}", it.kind));
    match (&it.reason, &it.deletion) {
        (None, Some(lines)) => {
            let lines = line_range(lines.start_line, lines.end_line);
            page.line(format_args!(", lines {lines}"));
        }
        (Some(reason), Some(_)) => page.line(format_args!(": {}", reason.message)),
        (_, None) => page.end(),
    }
}

impl Query for DeadCode {
    fn write(&self, sheet: &mut Sheet) {
        sheet.page.line(format_args!(
            "Of {}, {} can be deleted, and {} more have no known use.",
            count(self.symbols_examined, "symbol"),
            self.dead.len(),
            self.unproven.len()
        ));
        sheet.section("Safe to delete", &self.dead, sheet.rows, unused_row);
        let judged = self.unproven.partition_point(|it| it.deletion.is_some());
        let (judged, public) = self.unproven.split_at(judged);
        sheet.section("UNPROVEN", judged, sheet.few(), unused_row);
        let title = "UNPROVEN because they are public";
        sheet.section(title, public, sheet.few(), unused_row);
        sheet.unreadable(&self.unreadable_files);
    }
}
