//! Where each place in the tree is once a proposal has been laid over it.

use std::path::Path;

use recut_model::{FileProposal, Location, Span};
use rustc_hash::FxHashMap;

pub struct Shift<'a> {
    files: FxHashMap<&'a str, (&'a FileProposal, Vec<Span>)>,
}

impl<'a> Shift<'a> {
    pub fn new(files: &'a [FileProposal]) -> Self {
        let entry = |file: &'a FileProposal| {
            let (mut added, mut removed) = (0, 0);
            let written = file.edits.iter().map(|edit| {
                let start = edit.span.start + added - removed;
                added += edit.text.len() as u32;
                removed += edit.span.len();
                Span::new(start, start + edit.text.len() as u32)
            });
            (file.path.as_str(), (file, written.collect()))
        };
        Self {
            files: files.iter().map(entry).collect(),
        }
    }

    /// `None` for a file that is deleted.
    pub fn path<'p>(&'p self, path: &'p str) -> Option<&'p str> {
        self.files
            .get(path)
            .map_or(Some(path), |(file, _)| file.destination.as_deref())
    }

    /// A span inside an edit becomes the whole of the edit's new text.
    pub fn span(&self, path: &str, span: Span) -> Span {
        let Some((file, written)) = self.files.get(path) else {
            return span;
        };
        let started = file
            .edits
            .partition_point(|edit| edit.span.start <= span.start);
        let Some(last) = started.checked_sub(1) else {
            return span;
        };
        let (old, new) = (file.edits[last].span, written[last]);
        if span.start < old.end {
            return new;
        }
        let start = new.end + (span.start - old.end);
        Span::new(start, start + span.len())
    }

    /// Where a span starts afterwards, unless an edit touches it.
    pub fn untouched(&self, path: &str, span: Span) -> Option<u32> {
        let edits = self
            .files
            .get(path)
            .map_or(&[][..], |(file, _)| &file.edits);
        let next = edits.get(edits.partition_point(|edit| edit.span.end <= span.start));
        let is_clear = next.is_none_or(|edit| edit.span.start >= span.end.max(span.start + 1));
        is_clear.then(|| self.span(path, span).start)
    }

    pub fn location(&self, root: &Path, at: &Location) -> Location {
        let path = at.path.strip_prefix(root).ok().and_then(Path::to_str);
        let moved = path.and_then(|path| {
            Some(Location {
                path: root.join(self.path(path)?),
                offset: self.span(path, Span::at(at.offset)).start,
            })
        });
        moved.unwrap_or_else(|| at.clone())
    }
}
