use recut_model::{Cause, Completeness, Mention, Plan, Status, Tally, Uncertain, Vouched, causes};
use recut_workflow::{Preview, Token};
use serde::Serialize;
use serde_json::Value;

use super::{Reply, diff, evidence, outline, to_json};
use crate::page::{DOUBT, GOOD, PLAIN, Page, STRONG, Shell, count, quote};

/// Prose is never acted on, and a common word has thousands of mentions.
const MAX_MENTIONS: usize = 200;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Json<'a> {
    status: Status,
    summary: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    completeness: Option<Completeness>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confirm_token: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires_at: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    census: Option<Tally>,
    #[serde(flatten)]
    impact: Option<&'a recut_model::MoveImpact>,
    plan: &'a Plan,
    uncertain_references: Vec<&'a Uncertain>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    causes: &'a [Cause<'a>],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    vouched: &'a [Vouched],
    not_modified: &'a [Mention],
    not_modified_omitted: usize,
    warnings: &'a [String],
    next: &'a str,
}

impl Reply for Preview {
    fn json(&self) -> Value {
        let mentions = &self.evidence.not_modified;
        let (not_modified, omitted) = mentions.split_at(mentions.len().min(MAX_MENTIONS));
        let token = self.token.as_ref().ok();
        let causes = causes(&self.evidence.uncertain_references);
        to_json(&Json {
            status: Status::PreviewOk,
            summary: &self.summary,
            completeness: self.plan.standing(),
            confirm_token: token.map(|token| token.value.as_str()),
            expires_at: token.map(|token| token.expires_at.as_str()),
            census: self.evidence.census,
            impact: self.evidence.impact.as_deref(),
            plan: &self.plan,
            uncertain_references: causes.iter().flat_map(|it| &it.places).copied().collect(),
            causes: &causes,
            vouched: &self.evidence.vouched,
            not_modified,
            not_modified_omitted: omitted.len(),
            warnings: &self.evidence.warnings,
            next: match &self.token {
                Ok(_) => {
                    "To write it, repeat the call with mode \"apply\" and confirm_token, \
                     or run `recut apply TOKEN`."
                }
                Err(why_not) => why_not,
            },
        })
    }

    fn text(&self, page: &mut Page) {
        match page.shell() {
            Some(shell) => for_person(self, page, &shell),
            None => for_agent(self, page),
        }
    }
}

fn for_person(preview: &Preview, page: &mut Page, shell: &Shell) {
    diff::changes(page, &preview.changes);
    page.gap();
    headline(preview, page);
    proof(preview, page);
    page.gap();
    let token = match &preview.token {
        Ok(token) => token,
        Err(why_not) => return page.line(why_not),
    };
    let unknowns = &preview.evidence.uncertain_references;
    if let Some(first) = causes(unknowns).first().map(|it| it.places[0]) {
        let (purpose, flag) = match takes_include(preview) {
            true => (
                "To edit an unknown that you know to be the target, name its id:",
                "--include",
            ),
            false => (
                "To accept an unknown that you have checked, name its id:",
                "--exclude",
            ),
        };
        page.offer(
            purpose,
            &shell.again(&format!("{flag} {}", quote(&first.id))),
        );
    }
    let flag = partial_flag(preview);
    let by_token = shell.command(format_args!("apply {}{flag}", token.value));
    page.put(STRONG, "Nothing was written. ");
    page.offer("To write exactly this diff, within 5 minutes:", &by_token);
    if shell.can_repeat() {
        let again = shell.again(&format!("--apply{flag}"));
        page.offer("Or at any time, from the files as they are then:", &again);
    }
}

fn for_agent(preview: &Preview, page: &mut Page) {
    page.put(PLAIN, format_args!("{} ", Status::PreviewOk));
    headline(preview, page);
    outline::changes(page, &preview.plan, &preview.changes);
    proof(preview, page);
    match &preview.token {
        Ok(token) => page.next(confirmation(preview, token)),
        Err(why_not) => page.next(why_not),
    }
}

fn confirmation(preview: &Preview, token: &Token) -> String {
    let token = &token.value;
    let apply = if preview.gate_open {
        format!("repeat the call with mode=\"apply\", confirm_token=\"{token}\"")
    } else {
        format!(
            "ask the user to run `recut apply {token}{}`: this server may not write without \
             RECUT_ALLOW_SOURCE_EDITS=1",
            partial_flag(preview)
        )
    };
    if preview.evidence.uncertain_references.is_empty() {
        apply
    } else if takes_include(preview) {
        format!(
            "read the unknowns, and preview again with include=[ids] for those that are the \
             target, exclude=[ids or \"kind:K\"] for the rest. To leave them all, {apply}"
        )
    } else {
        format!(
            "read the unknowns, and preview again with exclude=[ids] for the harmless ones. To leave them all, {apply}"
        )
    }
}

fn partial_flag(preview: &Preview) -> &'static str {
    match preview.plan.completeness {
        Some(Completeness::Partial) => " --allow-partial",
        _ => "",
    }
}

/// Whether the tool has an edit for an unknown that turns out to be the target.
fn takes_include(preview: &Preview) -> bool {
    let operation = &preview.plan.operation;
    preview.evidence.census.is_some()
        && (operation.starts_with("rename") || operation == "change_signature")
}

fn headline(preview: &Preview, page: &mut Page) {
    match preview.plan.standing() {
        Some(Completeness::Complete) => page.put(GOOD, "COMPLETE "),
        Some(Completeness::Unchecked) => page.put(DOUBT, "UNCHECKED "),
        Some(Completeness::Partial) => page.put(DOUBT, "PARTIAL "),
        None => page,
    };
    let edits = count(preview.plan.total_edits(), "edit");
    let files = count(preview.plan.files.len(), "file");
    page.put(STRONG, &preview.summary);
    page.line(format_args!(": {edits} in {files}"));
}

pub fn proof(preview: &Preview, page: &mut Page) {
    if let Some(tally) = &preview.evidence.census {
        evidence::census(page, tally);
    }
    if let Some(impact) = &preview.evidence.impact {
        super::impact::of_move(page, impact);
    }
    evidence::vouched(page, &preview.evidence.vouched);
    evidence::prose(page, &preview.evidence.not_modified);
    evidence::unknowns(page, &preview.evidence.uncertain_references);
    evidence::warnings(page, &preview.evidence.warnings);
}
