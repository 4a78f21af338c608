//! References, callers, and what a change reaches.

use recut_insight::{Change, Dependents, Impact, Reached};
use recut_model::Completeness;

use super::{Query, Sheet};
use crate::page::{ACCENT, DOUBT, FAINT, GOOD, PLAIN, Page, count};

fn verdict(page: &mut Page, completeness: Completeness, summary: &str) {
    match completeness {
        Completeness::Complete => page.put(GOOD, "COMPLETE"),
        Completeness::Partial | Completeness::Unchecked => page.put(DOUBT, "PARTIAL"),
    };
    page.line(format_args!(": {summary}."));
}

fn reached_row(page: &mut Page, it: &Reached) {
    page.put(PLAIN, format_args!("  {} ", it.depth));
    page.put(ACCENT, &it.id);
    page.put(FAINT, format_args!(" via {}", it.via)).end();
}

impl Query for Dependents {
    fn write(&self, sheet: &mut Sheet) {
        sheet.heading(&self.symbol);
        let summary = format!(
            "{} in {}, {} unknown",
            count(self.references.len(), "reference"),
            count(
                self.references.chunk_by(|a, b| a.file == b.file).count(),
                "file"
            ),
            self.uncertain_references.len()
        );
        verdict(sheet.page, self.completeness, &summary);
        sheet.references(&self.references);
        sheet.names("Also declared as", &self.declarations, sheet.few());
        // The references have named the direct ones.
        let direct = self.callers.partition_point(|it| it.depth == 1);
        let title = "Indirect callers, by depth";
        sheet.section(title, &self.callers[direct..], sheet.rows, reached_row);
        sheet.unknowns(&self.uncertain_references, sheet.rows.min(sheet.few() * 2));
        sheet.mentions(&self.mentions);
    }
}

impl Query for Impact {
    fn write(&self, sheet: &mut Sheet) {
        let files = self.files.len() + self.test_files.len();
        if files == 0 && self.changed.is_empty() && self.not_followed.is_empty() {
            return sheet.page.line("Nothing has changed.");
        }
        let summary = format!(
            "{} changed; {}, {} and {} reached, {} unknown",
            count(self.changed.len(), "symbol"),
            count(self.symbols.len(), "symbol"),
            count(self.files.len(), "file"),
            count(self.test_files.len(), "test file"),
            self.uncertain_references.len()
        );
        verdict(sheet.page, self.completeness, &summary);
        if self.at_depth_limit > 0 {
            let symbols = count(self.at_depth_limit, "symbol");
            (sheet.page).line(format_args!("The users of {symbols} are beyond the depth."));
        }
        sheet.section("Changed", &self.changed, sheet.rows, |page, it| {
            let change = match it.change {
                Change::Added => "added",
                Change::Changed => it.symbol.kind,
                Change::Removed => "removed",
            };
            page.put(PLAIN, "  ").put(ACCENT, &it.symbol.id);
            page.put(FAINT, format_args!(" {change}")).end();
        });
        sheet.section("Symbols, by depth", &self.symbols, sheet.rows, reached_row);
        sheet.names("Files", &self.files, sheet.few());
        sheet.names("Test files", &self.test_files, sheet.rows);
        sheet.section("Tests, by depth", &self.tests, sheet.few(), reached_row);
        let title = "Test files that an unknown leads to";
        sheet.names(title, &self.possible_test_files, sheet.few());
        sheet.unknowns(&self.uncertain_references, sheet.few());
        let title = "Not followed, as the change is outside any symbol";
        sheet.names(title, &self.not_followed, sheet.few());
    }
}
