//! The reply to anything that wrote.

use recut_gates::Report;
use recut_model::{Completeness, Status, Uncertain};
use recut_workflow::{Applied, Transaction};
use serde::Serialize;
use serde_json::Value;

use super::{Reply, diff, evidence, to_json};
use crate::page::{DOUBT, GOOD, Page, STRONG, count};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    status: Status,
    #[serde(flatten)]
    transaction: Transaction,
    #[serde(skip_serializing_if = "Option::is_none")]
    completeness: Option<Completeness>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    uncertain_references: Vec<Uncertain>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    vouched: Vec<recut_model::Vouched>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gates: Option<Report>,
    next: &'static str,
    /// What was written with no preview before it, and so has not been shown yet.
    #[serde(skip)]
    unseen: Option<Box<recut_workflow::Preview>>,
}

impl Written {
    pub fn applied(applied: Applied) -> Self {
        let evidence = applied.unseen.as_ref().map(|it| it.evidence.clone());
        let evidence = evidence.unwrap_or_default();
        Self {
            completeness: applied.completeness,
            uncertain_references: evidence.uncertain_references,
            vouched: evidence.vouched,
            warnings: evidence.warnings,
            unseen: applied.unseen,
            ..Self::redone(applied.transaction)
        }
    }

    pub fn verified(applied: Applied, gates: Report) -> Self {
        Self {
            gates: Some(gates),
            next: "rollback_last_apply, or `recut undo`, takes it back.",
            ..Self::applied(applied)
        }
    }

    pub fn redone(mut transaction: Transaction) -> Self {
        Self {
            status: Status::Applied,
            warnings: std::mem::take(&mut transaction.warnings),
            transaction,
            completeness: None,
            uncertain_references: Vec::new(),
            vouched: Vec::new(),
            next: "Run the project's checks. rollback_last_apply, or `recut undo`, takes it back.",
            gates: None,
            unseen: None,
        }
    }

    pub fn undone(transaction: Transaction) -> Self {
        Self {
            status: Status::RolledBack,
            next: "Repeat to undo the change before it. `recut redo` writes it again.",
            ..Self::redone(transaction)
        }
    }

    fn headline(&self, page: &mut Page) {
        page.put(GOOD, format_args!("{} ", self.status));
        if self.completeness == Some(Completeness::Partial) {
            page.put(DOUBT, "PARTIAL ");
        }
        let edits = count(self.transaction.total_edits, "edit");
        let files = count(self.transaction.files.len(), "file");
        page.put(STRONG, &self.transaction.summary);
        page.line(format_args!(": {edits} in {files}"));
    }
}

impl Reply for Written {
    fn json(&self) -> Value {
        to_json(self)
    }

    fn text(&self, page: &mut Page) {
        if let Some(preview) = &self.unseen {
            diff::changes(page, &preview.changes);
            page.gap();
        }
        self.headline(page);
        if let Some(preview) = &self.unseen {
            super::preview::proof(preview, page);
            page.gap();
        } else {
            evidence::warnings(page, &self.warnings);
        }
        if let Some(report) = &self.gates {
            super::gates::details(page, report);
            page.gap();
        }
        match (page.shell(), self.status) {
            (Some(shell), Status::RolledBack) => {
                page.offer("To write it again:", &shell.command("redo"));
            }
            (Some(shell), _) => page.offer("To take it back:", &shell.command("undo")),
            (None, Status::RolledBack) => page.next("call again to undo the change before it."),
            (None, _) if self.gates.is_some() => page.next("rollback_last_apply undoes this."),
            (None, _) => page.next("run the project's checks; rollback_last_apply undoes this."),
        }
    }
}
