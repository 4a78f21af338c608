//! The answers to read-only questions. Each list is capped, and says how many rows were left out.

mod deletion;
mod symbols;
mod users;

use recut_insight::{Reference, Symbol, Unsettled};
use recut_model::Status;
use serde::Serialize;
use serde_json::Value;

use super::Reply;
use crate::page::{ACCENT, DOUBT, FAINT, PLAIN, Page, STRONG, clip};

const AGENT_ROWS: usize = 20;
const PERSON_ROWS: usize = 50;

pub trait Query: Serialize + Send + 'static {
    fn write(&self, sheet: &mut Sheet);
}

struct Capped<T> {
    answer: T,
    limit: Option<usize>,
}

pub fn capped(answer: impl Query, limit: Option<usize>) -> Box<dyn Reply> {
    Box::new(Capped { answer, limit })
}

impl<T: Query> Reply for Capped<T> {
    fn json(&self) -> Value {
        super::export::capped(super::with_status(Status::Ok, &self.answer), self.limit)
    }

    fn text(&self, page: &mut Page) {
        let mut sheet = Sheet {
            rows: self.limit.unwrap_or(page.cap(AGENT_ROWS, PERSON_ROWS)),
            limit: self.limit,
            is_cut: false,
            page,
        };
        self.answer.write(&mut sheet);
        if sheet.is_cut {
            page.gap();
            match page.shell() {
                Some(_) => page.next("--limit N shows more rows."),
                None => page.next("`limit` shows more rows."),
            }
        }
    }
}

/// A page, with how many rows of a list its reader gets.
pub struct Sheet<'a> {
    page: &'a mut Page,
    rows: usize,
    limit: Option<usize>,
    is_cut: bool,
}

impl Sheet<'_> {
    /// The rows for a list that matters less than the main one.
    fn few(&self) -> usize {
        self.limit.unwrap_or(self.page.cap(5, 10))
    }

    fn list<T>(&mut self, items: &[T], rows: usize, row: impl FnMut(&mut Page, &T)) {
        self.is_cut |= items.len() > rows;
        self.page.list(items, rows, row);
    }

    /// Nothing at all where there are no items.
    fn section<T>(
        &mut self,
        title: &str,
        items: &[T],
        rows: usize,
        row: impl FnMut(&mut Page, &T),
    ) {
        self.is_cut |= items.len() > rows;
        let title = format!("{title} ({})", items.len());
        self.page.section(STRONG, title, items, rows, row);
    }

    fn names(&mut self, title: &str, names: &[String], rows: usize) {
        self.section(title, names, rows, |page, name| {
            page.put(PLAIN, "  ").put(ACCENT, name).end();
        });
    }

    fn heading(&mut self, symbol: &Symbol) {
        self.page.put(PLAIN, format_args!("{} ", symbol.kind));
        self.page.put(STRONG, &symbol.name).put(PLAIN, "  ");
        self.page.put(ACCENT, &symbol.id).end();
    }

    /// Under one line for each file.
    fn references(&mut self, references: &[Reference]) {
        let (mut file, width) = (String::new(), self.page.cap(80, usize::MAX));
        self.section("References", references, self.rows, |page, it| {
            if file != it.file {
                file.clone_from(&it.file);
                page.put(PLAIN, "  ").put(ACCENT, &file).end();
            }
            page.put(ACCENT, format_args!("    {} ", it.line));
            let within = it.within.as_deref().and_then(|id| id.split_once('#'));
            let within = within.map(|(_, name)| format!(" in {name}"));
            page.put(
                FAINT,
                format_args!("{}{}: ", it.kind, within.unwrap_or_default()),
            );
            page.line(clip(&it.excerpt, width));
        });
    }

    /// Grouped by reason, which is the long part and is often shared.
    fn unknowns(&mut self, unknowns: &[Unsettled], rows: usize) {
        let mut shown: Vec<_> = unknowns.iter().collect();
        let first = &unknowns[..rows.min(unknowns.len())];
        shown[..first.len()].sort_by_key(|it| first.iter().position(|one| one.reason == it.reason));
        let (mut reason, width) = (String::new(), self.page.cap(70, usize::MAX));
        self.section("Unknown", &shown, rows, |page, it| {
            if reason != it.reason {
                reason.clone_from(&it.reason);
                page.put(PLAIN, "  ").put(DOUBT, &reason).end();
            }
            page.put(ACCENT, format_args!("    {}:{} ", it.file, it.line));
            page.line(clip(&it.excerpt, width));
        });
    }

    fn mentions(&mut self, mentions: &[recut_model::Mention]) {
        self.section("Prose", mentions, self.few(), super::evidence::mention);
    }

    fn unreadable(&mut self, files: &[String]) {
        self.names("Couldn't be analysed", files, self.few());
    }
}

/// "12" or "12-30".
fn line_range(start: u32, end: u32) -> String {
    match start == end {
        true => start.to_string(),
        false => format!("{start}-{end}"),
    }
}
