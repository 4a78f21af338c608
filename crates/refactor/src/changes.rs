//! Collects a refactoring's edits, and turns them into a proposal and its promise.

use std::collections::BTreeMap;

use recut_index::syntax::Checking;
use recut_index::{Code, DeclRef, FileId, Program, Risk};
use recut_model::{Edit, Evidence, FileProposal, Proposal, Provenance, Refusal, Span, Status};

use crate::{Conserved, Landed, Promise};

#[derive(Default)]
struct FileChanges {
    /// `None` for a new file.
    id: Option<FileId>,
    edits: Vec<(Span, Code)>,
    /// `None` if it stays. `Some(None)` if it is deleted.
    destination: Option<Option<String>>,
}

/// The promise is that every reference in the files touched, wherever it is copied to, means what
/// it meant.
pub struct Changes<'a> {
    program: &'a Program<'a>,
    files: BTreeMap<String, FileChanges>,
    conserved: Conserved,
    pub evidence: Evidence,
}

impl<'a> Changes<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        Self {
            program,
            files: BTreeMap::new(),
            conserved: Conserved::default(),
            evidence: Evidence::default(),
        }
    }

    fn of(&mut self, file: FileId) -> &mut FileChanges {
        let changes = self
            .files
            .entry(self.program.path(file).to_owned())
            .or_default();
        changes.id = Some(file);
        changes
    }

    /// The code's later lines get the indentation of the line that `span` starts on.
    pub fn replace(&mut self, file: FileId, span: Span, code: impl Into<Code>) {
        let edit = (
            span,
            code.into()
                .indented(self.program.file(file).indentation(span.start)),
        );
        self.replace_unindented(file, edit.0, edit.1);
    }

    /// Insertions at one offset keep their order. An edit that was made already isn't made twice.
    pub fn replace_unindented(&mut self, file: FileId, span: Span, code: Code) {
        let (edits, edit) = (&mut self.of(file).edits, (span, code));
        if !edits.contains(&edit) {
            edits.push(edit);
        }
    }

    /// Deletes a span, with the lines that it would leave empty.
    pub fn delete(&mut self, file: FileId, span: Span) {
        self.replace_unindented(
            file,
            self.program.file(file).whole_lines(span),
            Code::default(),
        );
    }

    /// Adds to the end of a file that doesn't exist yet.
    pub fn create(&mut self, path: &str, code: Code) {
        self.files
            .entry(path.to_owned())
            .or_default()
            .edits
            .push((Span::default(), code));
    }

    /// `None` deletes the file.
    pub fn move_file(&mut self, file: FileId, to: Option<String>) {
        self.of(file).destination = Some(to);
    }

    /// Uses of `decl` are meant to mean `now`, or with `None`, a declaration that the change writes.
    pub fn redirect(&mut self, decl: DeclRef, now: Option<DeclRef>) {
        self.conserved.redirected.insert(decl, now);
    }

    /// Holds the references of a file that isn't edited to the promise too.
    pub fn watch(&mut self, file: FileId) {
        self.conserved.watched.push(file);
    }

    /// The spans of a file that are replaced so far, each with its new code.
    pub fn edits(&self, file: FileId) -> &[(Span, Code)] {
        self.files
            .get(self.program.path(file))
            .map_or(&[], |changes| &changes.edits)
    }

    pub fn doubt(&mut self, file: FileId, span: Span, kind: &'static str, reason: String) {
        self.risk([Risk::new(file, span, kind, reason)]);
    }

    pub fn risk(&mut self, risks: impl IntoIterator<Item = Risk>) {
        for risk in risks {
            crate::rename::add_risk(self.program, &mut self.evidence, risk);
        }
    }

    pub fn mention(&mut self, file: FileId, span: Span, kind: &str) {
        crate::rename::add_mention(self.program, &mut self.evidence, file, span, kind);
    }

    pub fn edited_files(&self) -> Vec<FileId> {
        self.files
            .values()
            .filter_map(|changes| changes.id)
            .collect()
    }

    pub fn finish(
        mut self,
        operation: &str,
        summary: String,
    ) -> Result<(Proposal, Promise), Refusal> {
        let edited = self.edited_files();
        let new_file_newline = edited
            .first()
            .map_or("\n", |&file| self.program.file(file).newline());
        let mut files = Vec::new();
        for (path, changes) in std::mem::take(&mut self.files) {
            files.push(self.propose(path, changes, new_file_newline)?);
        }
        self.conserved.watched.extend(edited);
        let promise = Promise {
            conserved: self.conserved,
            ..Promise::default()
        };
        let mut proposal = Proposal {
            operation: operation.to_owned(),
            summary,
            files,
            evidence: self.evidence,
        };
        report_imports(self.program, &mut proposal);
        Ok((proposal, promise))
    }

    /// Like [`Changes::finish`], and a language server is to find no new error.
    pub fn finish_checked(
        self,
        operation: &str,
        summary: String,
        checking: Checking,
    ) -> Result<(Proposal, Promise), Refusal> {
        let (proposal, promise) = self.finish(operation, summary)?;
        Ok((
            proposal,
            Promise {
                checking,
                ..promise
            },
        ))
    }

    fn propose(
        &mut self,
        path: String,
        mut changes: FileChanges,
        newline: &str,
    ) -> Result<FileProposal, Refusal> {
        let file = changes.id.map(|id| self.program.file(id));
        let newline = file.map_or(newline, |file| file.newline());
        let destination = changes.destination.unwrap_or_else(|| Some(path.clone()));
        changes.edits.sort_by_key(|(span, _)| *span);
        let mut edits: Vec<Edit> = Vec::new();
        let (mut added, mut removed) = (0, 0);
        for (mut span, code) in changes.edits {
            // Neighbouring deletions may both claim the blank lines between them.
            if let Some((last, file)) = edits
                .last()
                .zip(changes.id)
                .filter(|(last, _)| span.start < last.span.end)
            {
                let shared = Span::new(span.start, span.end.min(last.span.end));
                let is_blank = shared.of(&self.program.file(file).text).trim().is_empty();
                let are_deletions = code.is_empty() && last.text.is_empty();
                if !is_blank && !are_deletions {
                    let place = self.program.place(file, span.start, "where they meet");
                    return Err(Refusal::new(
                        Status::Blocked,
                        "two parts of the change overlap",
                        "Make the inner change first.",
                    )
                    .at(place));
                }
                span = Span::new(last.span.end, span.end.max(last.span.end));
            }
            let (text, sources) = code.render(newline);
            let start = span.start + added - removed;
            let landed = sources.into_iter().filter_map(|(at, source)| {
                Some(Landed {
                    path: destination.clone()?,
                    span: Span::new(start + at.start, start + at.end),
                    source,
                })
            });
            self.conserved.landed.extend(landed);
            (added, removed) = (added + text.len() as u32, removed + span.len());
            match edits.last_mut().filter(|last| last.span.end == span.start) {
                Some(last) => {
                    (last.span.end, last.text) = (span.end, format!("{}{text}", last.text))
                }
                None => edits.push(Edit {
                    span,
                    text,
                    provenance: Provenance::Resolved,
                }),
            }
        }
        Ok(FileProposal {
            path,
            before: file.map(|file| file.text.clone()),
            edits,
            destination,
        })
    }
}

/// Asks each edited file's language what may be wrong with the imports that it ends up with.
fn report_imports(before: &Program, proposal: &mut Proposal) {
    let sources = before
        .sources
        .with_overlay(&crate::overlay(&proposal.files));
    let after = Program::new(&sources, before.answers());
    let risk = |file: &FileProposal| {
        let old = before.sources.find(&file.path)?;
        let new = sources.find(file.destination.as_ref()?)?;
        before
            .linker(old)?
            .risk_of_imports((before, old), (&after, new))
    };
    for risk in proposal.files.iter().filter_map(risk) {
        crate::rename::add_risk(before, &mut proposal.evidence, risk);
    }
}
