use std::sync::Arc;

use crate::{Action, Evidence, FilePlan, LineIndex, Plan, PlanEdit, Provenance, Span, sha256};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
    pub provenance: Provenance,
}

/// What a refactoring wants to do to one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileProposal {
    pub path: String,
    /// The text that `edits` refer to. `None` creates the file, from edits to an empty text.
    pub before: Option<Arc<str>>,
    /// Sorted, and not overlapping.
    pub edits: Vec<Edit>,
    /// Where the file is afterwards. `None` deletes it.
    pub destination: Option<String>,
}

/// What a refactoring wants to do, before the pipeline has checked it.
#[derive(Clone, Debug, Default)]
pub struct Proposal {
    /// The MCP tool's name, such as `rename_symbol`.
    pub operation: String,
    /// One line for the preview and the undo log, such as "rename function total to sum".
    pub summary: String,
    pub files: Vec<FileProposal>,
    pub evidence: Evidence,
}

/// `text` with sorted, non-overlapping `edits` made.
pub fn apply_edits(text: &str, edits: &[Edit]) -> String {
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for edit in edits {
        result.push_str(&text[done..edit.span.start as usize]);
        result.push_str(&edit.text);
        done = edit.span.end as usize;
    }
    result.push_str(&text[done..]);
    result
}

impl FileProposal {
    /// Edits to a file that stays where it is.
    pub fn edited(path: &str, before: Arc<str>, mut edits: Vec<Edit>) -> Self {
        edits.sort_by_key(|edit| edit.span);
        Self {
            path: path.to_owned(),
            before: Some(before),
            edits,
            destination: Some(path.to_owned()),
        }
    }

    pub fn after(&self) -> String {
        apply_edits(self.before.as_deref().unwrap_or_default(), &self.edits)
    }

    fn to_plan(&self) -> FilePlan {
        let mut file = FilePlan {
            path: self.path.clone(),
            ..FilePlan::default()
        };
        let Some(before) = &self.before else {
            file.action = Action::Create;
            file.content = Some(self.after());
            return file;
        };
        file.sha256 = Some(sha256(before.as_bytes()));
        match &self.destination {
            None => file.action = Action::Delete,
            Some(to) if *to == self.path => {}
            Some(to) => (file.action, file.to) = (Action::Move, Some(to.clone())),
        }
        let lines = LineIndex::new(before);
        file.edits.extend(self.edits.iter().map(|edit| {
            let start = lines.position(before, edit.span.start);
            let end = lines.position(before, edit.span.end);
            PlanEdit {
                start_line: start.line,
                start_char: start.character,
                end_line: end.line,
                end_char: end.character,
                before: edit.span.of(before).to_owned(),
                after: edit.text.clone(),
                provenance: edit.provenance,
            }
        }));
        file
    }
}

impl Proposal {
    pub fn to_plan(&self) -> Plan {
        let mut files: Vec<_> = self.files.iter().map(FileProposal::to_plan).collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Plan::new(&self.operation, self.evidence.completeness(), files)
    }
}
