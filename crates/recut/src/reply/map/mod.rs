//! The module map, and a path through it.

mod html;
mod mermaid;
mod text;

use std::collections::BTreeMap;

use recut_architecture::{Cycle, Edge, Granularity, Mention, ModuleGraph, is_within};
use recut_model::{Place, Status};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Reply, export, to_json};
use crate::page::{ACCENT, DOUBT, FAINT, PLAIN, Page, STRONG, count};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Mermaid,
    Html,
}

pub struct Map {
    pub graph: ModuleGraph,
    pub project: String,
    pub focus: String,
    pub granularity: Granularity,
    pub limit: Option<usize>,
    pub format: Format,
}

impl Map {
    fn shows(&self, path: &str) -> bool {
        is_within(path, &self.focus)
    }

    fn cycles(&self) -> Vec<Cycle> {
        let mut cycles = self.graph.cycles();
        cycles.retain(|cycle| cycle.files.iter().any(|file| self.shows(file)));
        cycles
    }

    /// Each module outside the repository with its number of imports, the commonest first.
    fn outside(&self) -> Vec<(&str, usize)> {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for import in self
            .graph
            .outside()
            .iter()
            .filter(|at| self.shows(&at.file))
        {
            *counts.entry(&import.specifier).or_default() += 1;
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        counts
    }

    fn unresolved(&self) -> Vec<&Mention> {
        self.graph
            .unresolved()
            .iter()
            .filter(|at| self.shows(&at.file))
            .collect()
    }

    fn unreadable(&self) -> Vec<&Place> {
        self.graph
            .unreadable()
            .iter()
            .filter(|at| self.shows(&at.file))
            .collect()
    }

    fn data(&self) -> Value {
        let overview = self.graph.overview(&self.focus, self.granularity);
        let outside = self.outside().into_iter();
        let outside = outside.map(|(name, count)| json!({"name": name, "count": count}));
        let reply = json!({
            "status": Status::Ok,
            "path": self.focus,
            "packages": overview.packages,
            "dependencies": overview.dependencies,
            "cycles": self.cycles(),
            "outside": outside.collect::<Value>(),
            "unresolved": self.unresolved(),
            "unreadable": self.unreadable(),
        });
        export::capped(reply, self.limit)
    }
}

impl Reply for Map {
    fn json(&self) -> Value {
        match self.format {
            Format::Text => self.data(),
            Format::Mermaid => json!({"status": Status::Ok, "mermaid": mermaid::chart(self)}),
            Format::Html => json!({"status": Status::Ok, "html": html::page(self)}),
        }
    }

    fn text(&self, page: &mut Page) {
        match self.format {
            Format::Text => text::write(self, page),
            Format::Mermaid => export::document(page, &mermaid::chart(self)),
            Format::Html => export::document(page, &html::page(self)),
        }
    }
}

#[derive(Serialize)]
pub struct Route {
    pub status: Status,
    pub from: String,
    pub to: String,
    pub found: bool,
    pub steps: Vec<Edge>,
    /// Unresolved imports and unreadable files, behind which there may be another way.
    pub unknowns: usize,
}

impl Reply for Route {
    fn json(&self) -> Value {
        to_json(self)
    }

    fn text(&self, page: &mut Page) {
        let (from, to) = (&self.from, &self.to);
        if !self.found {
            page.line(format_args!(
                "No chain of imports leads from {from} to {to}."
            ));
            if self.unknowns > 0 {
                let unknowns = count(self.unknowns, "place");
                let note = format!("{unknowns} couldn't be read or resolved; the map lists them.");
                page.put(DOUBT, "Warning: ").line(note);
            }
            return;
        }
        let steps = count(self.steps.len(), "step");
        page.put(STRONG, format_args!("{from} reaches {to} in {steps}:"))
            .end();
        page.list(&self.steps, page.cap(50, usize::MAX), |page, edge| {
            page.put(ACCENT, format_args!("  {}:{}", edge.from, edge.line));
            page.put(PLAIN, format_args!(" → {}", edge.to));
            page.put(FAINT, text::remark(edge.kind)).end();
        });
    }
}
