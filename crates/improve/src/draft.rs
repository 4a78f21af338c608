//! A change that hasn't been judged, as both versions of each file.

use recut_toolchain::{Blob, BlobKind, Changed};
use std::collections::BTreeMap;
use std::sync::Arc;

use recut_index::Overlay;
use recut_model::{Edit, FileProposal, Proposal, Provenance, Span};
use recut_workflow::Change;
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// `None` is where the file doesn't exist.
#[derive(Clone)]
pub struct Versions {
    pub before: Option<Arc<str>>,
    pub after: Option<Arc<str>>,
}

#[derive(Clone, Default)]
pub struct Draft {
    pub files: BTreeMap<String, Versions>,
}

impl Draft {
    /// Adds what a proposal does to the tree as the draft leaves it.
    pub fn then(mut self, proposal: &Proposal) -> Self {
        for (path, after) in recut_refactor::overlay(&proposal.files) {
            let own = proposal.files.iter().find(|it| it.path == path);
            self.put(path, own.and_then(|it| it.before.clone()), after);
        }
        self
    }

    /// `before` counts only for a file that the draft doesn't have yet.
    pub fn put(&mut self, path: String, before: Option<Arc<str>>, after: Option<Arc<str>>) {
        let before = self.files.remove(&path).map_or(before, |it| it.before);
        if before != after {
            self.files.insert(path, Versions { before, after });
        }
    }

    pub fn overlay(&self) -> Overlay {
        let files = self.files.iter();
        files
            .map(|(at, it)| (at.clone(), it.after.clone()))
            .collect()
    }

    pub fn changes(&self) -> Vec<Change> {
        let bytes = |text: &Option<Arc<str>>| text.as_ref().map(|it| it.as_bytes().to_vec());
        let change = |(path, it): (&String, &Versions)| Change {
            path: path.clone(),
            before: bytes(&it.before),
            after: bytes(&it.after),
            ..Change::default()
        };
        self.files.iter().map(change).collect()
    }

    pub fn blobs(&self) -> Vec<Changed> {
        let kind = BlobKind::Plain;
        let changed = |it: Change| Changed {
            path: it.path,
            before: it.before.map(|bytes| Blob { kind, bytes }),
            after: it.after.map(|bytes| Blob { kind, bytes }),
        };
        self.changes().into_iter().map(changed).collect()
    }

    pub fn proposal(&self, summary: &str, provenance: Provenance) -> Proposal {
        let file = |(path, it): (&String, &Versions)| FileProposal {
            path: path.clone(),
            before: it.before.clone(),
            edits: it.edits(provenance),
            destination: it.after.as_ref().map(|_| path.clone()),
        };
        Proposal {
            operation: "improve".to_owned(),
            summary: summary.to_owned(),
            files: self.files.iter().map(file).collect(),
            ..Proposal::default()
        }
    }
}

impl Versions {
    /// Of whole lines. A deleted file has none.
    pub fn edits(&self, provenance: Provenance) -> Vec<Edit> {
        let Some(after) = &self.after else {
            return Vec::new();
        };
        let before = self.before.as_deref().unwrap_or_default();
        let [old, new] = [before, after].map(|it| it.split_inclusive('\n').collect::<Vec<_>>());
        let offset = |line: usize| old[..line].iter().map(|it| it.len() as u32).sum();
        let mut edits: Vec<Edit> = Vec::new();
        for operation in capture_diff_slices(Algorithm::Myers, &old, &new) {
            let (tag, gone, come) = operation.as_tag_tuple();
            if tag != DiffTag::Equal {
                edits.push(Edit {
                    span: Span::new(offset(gone.start), offset(gone.end)),
                    text: new[come].concat(),
                    provenance,
                });
            }
        }
        // What is written must be what was verified, however the diff placed its hunks.
        let is_ordered = edits.windows(2).all(|it| it[0].span.end < it[1].span.start);
        if is_ordered && recut_model::apply_edits(before, &edits) == **after {
            return edits;
        }
        vec![Edit {
            span: Span::new(0, before.len() as u32),
            text: after.to_string(),
            provenance,
        }]
    }
}
