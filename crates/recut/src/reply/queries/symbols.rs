//! Searches, outlines, and one symbol in detail.

use recut_insight::{Bundle, Excerpt, Inspection, Matches, Symbol};

use super::{Query, Sheet, line_range};
use crate::page::{ACCENT, DOUBT, FAINT, PLAIN, Page, STRONG, clip, count};

/// An outline is read in place of its file, so it gets more rows than a search.
const OUTLINE_ROWS: usize = 150;

fn signature(page: &mut Page, symbol: &Symbol) {
    page.line(clip(&symbol.signature, page.cap(110, 160)));
}

fn match_row(page: &mut Page, symbol: &Symbol) {
    page.put(PLAIN, "  ").put(ACCENT, &symbol.id);
    if let Some((owner, _)) = symbol.name.rsplit_once('.') {
        page.put(FAINT, format_args!(" in {owner}"));
    }
    page.put(PLAIN, "  ");
    signature(page, symbol);
}

impl Query for Matches {
    fn write(&self, sheet: &mut Sheet) {
        match &self.outline_of {
            Some(file) => outline(sheet, file, &self.symbols),
            None if self.symbols.is_empty() => {
                sheet
                    .page
                    .line("No symbol matches. Locals and imports aren't searched.");
            }
            None => sheet.section("Symbols", &self.symbols, sheet.rows, match_row),
        }
        sheet.unreadable(&self.unreadable_files);
    }
}

fn outline(sheet: &mut Sheet, file: &str, symbols: &[Symbol]) {
    sheet.page.put(ACCENT, file);
    (sheet.page).line(format_args!(": {}", count(symbols.len(), "symbol")));
    let rows = sheet
        .limit
        .unwrap_or(sheet.page.cap(OUTLINE_ROWS, usize::MAX));
    let (width, mut open) = (sheet.page.cap(0, 9), Vec::new());
    sheet.list(symbols, rows, |page, symbol| {
        open.retain(|&end| end >= symbol.end_line && symbol.name.contains('.'));
        let lines = line_range(symbol.start_line, symbol.end_line);
        page.put(
            FAINT,
            format_args!("{lines:>width$} {}", "  ".repeat(open.len())),
        );
        signature(page, symbol);
        if symbol.end_line > symbol.start_line && !matches!(symbol.kind, "function" | "method") {
            open.push(symbol.end_line);
        }
    });
}

impl Query for Inspection {
    fn write(&self, sheet: &mut Sheet) {
        let symbol = &self.symbol;
        sheet.heading(symbol);
        let lines = line_range(symbol.start_line, symbol.end_line);
        let role = self
            .role
            .map(|role| format!(", {role}"))
            .unwrap_or_default();
        (sheet.page).line(format_args!("Lines {lines}, {}{role}", self.language));
        sheet.page.gap();
        sheet.page.put(STRONG, &symbol.signature).end();
        let doc: Vec<_> = self.doc.iter().flat_map(|doc| doc.lines()).collect();
        sheet.list(&doc, sheet.rows, |page, line| {
            page.line(format!("  {}", clip(line, 200)).trim_end());
        });
        sheet.section("Also declared as", &self.related, sheet.few(), match_row);
        sheet.section("Members", &self.members, sheet.rows, |page, member| {
            let elsewhere = if member.file == symbol.file {
                ""
            } else {
                &member.file
            };
            let lines = line_range(member.start_line, member.end_line);
            page.put(
                FAINT,
                format_args!("  {} ", format!("{elsewhere} {lines}").trim()),
            );
            signature(page, member);
        });
    }
}

impl Query for Bundle {
    fn write(&self, sheet: &mut Sheet) {
        let page = &mut *sheet.page;
        excerpt(page, &self.source);
        if self.lines_left_out > 0 {
            let more = format!("… and {}", count(self.lines_left_out, "more line"));
            page.put(FAINT, more).end();
        }
        let sections = [
            ("Uses", &self.uses, self.uses_left_out),
            ("Used by", &self.used_by, self.users_left_out),
        ];
        for (title, excerpts, left_out) in sections {
            if excerpts.len() + left_out > 0 {
                page.gap();
                page.put(STRONG, format_args!("{title}:")).end();
                excerpts.iter().for_each(|it| excerpt(page, it));
                page.more(left_out);
            }
        }
        if self.unknown_users > 0 {
            page.gap();
            let places = count(self.unknown_users, "more place");
            page.put(DOUBT, format_args!("{places} may use it.")).end();
        }
    }
}

fn excerpt(page: &mut Page, excerpt: &Excerpt) {
    page.put(ACCENT, &excerpt.id);
    if excerpt.text.contains('\n') {
        page.end();
        excerpt.text.lines().for_each(|line| page.line(line));
    } else {
        page.put(PLAIN, "  ").line(excerpt.text.trim());
    }
}
