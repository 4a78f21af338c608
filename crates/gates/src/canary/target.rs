//! The places that get a canary, and how it is planted there.

use std::ops::{Range, RangeInclusive};
use std::path::Path;

use recut_index::testing::{Canary, Condition};
use recut_model::LineIndex;
use recut_toolchain::{Blob, BlobKind};

use crate::ChangedFile;
use crate::change::text;
use crate::coverage::lines_of;
use crate::stacks::Role;

/// A file, or a part of one that is compiled only under a condition.
pub struct Target<'a> {
    pub path: &'a str,
    pub role: Role,
    pub blob: Blob,
    /// With the lines that stand under it.
    pub condition: Option<(Condition, RangeInclusive<u32>)>,
}

/// No name is the start of another.
pub fn name(number: usize) -> String {
    format!("recut_canary_{number}_")
}

impl<'a> Target<'a> {
    pub fn new(path: &'a str, role: Role, blob: Blob) -> Self {
        Self {
            path,
            role,
            blob,
            condition: None,
        }
    }

    /// The file as it is under `root`.
    pub fn read(root: &Path, path: &'a str, role: Role) -> Option<Self> {
        let bytes = std::fs::read(root.join(path)).ok()?;
        let kind = crate::change::kind_of(&root.join(path));
        Some(Self::new(path, role, Blob { bytes, kind }))
    }

    /// The new side of a file, and the innermost condition around each changed line. Empty if it has
    /// nothing to load.
    pub fn all_in(file: &'a ChangedFile, role: Role) -> Vec<Self> {
        let blob = file.after.as_ref().filter(|it| it.kind != BlobKind::Link);
        let Some(blob) = blob.filter(|_| !only_declares(file)) else {
            return Vec::new();
        };
        let (source, testing) = (text(&file.after), role.testing(&file.path));
        let conditions = testing.map_or(Vec::new(), |it| it.conditions(&source));
        let index = LineIndex::new(&source);
        let innermost = |line| {
            let all = conditions.iter().map(|it| (it, lines_of(&index, it.span)));
            (all.filter(|it| it.1.contains(line))).min_by_key(|it| it.0.span.len())
        };
        let mut around: Vec<_> = file.lines.iter().filter_map(innermost).collect();
        around.sort_by_key(|it| it.0.span);
        around.dedup();
        let parts = around
            .into_iter()
            .map(|(it, lines)| Some((it.clone(), lines)));
        let target = |condition| Self {
            condition,
            ..Self::new(&file.path, role, blob.clone())
        };
        [None].into_iter().chain(parts).map(target).collect()
    }

    /// What no parser of code, settings or templates accepts. In a file that may be read without
    /// being parsed, it replaces all the rest.
    pub fn syntax_error(&self, number: usize) -> (Range<usize>, String) {
        let text = format!("\n}}]) {}: {{% broken %}} \"{{{{ <\n", name(number));
        let end = self.blob.bytes.len();
        match self.role {
            Role::Source(_) => (end..end, text),
            _ => (0..end, text),
        }
    }

    /// The text to insert, and where. Given `marks`, a script's canary leaves its number in that
    /// folder and changes nothing else, so that one run shows every file that is loaded.
    pub fn canary(&self, marks: Option<&Path>, number: usize) -> (Range<usize>, String) {
        let Some(testing) = self.role.testing(self.path) else {
            return self.syntax_error(number);
        };
        let mark = marks.map(|it| it.join(number.to_string()).display().to_string());
        let (name, mark, bytes) = (&name(number), mark.as_deref(), &self.blob.bytes);
        let body = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        // One character for each byte, so that offsets hold in any encoding.
        let ascii = |&it: &u8| if it.is_ascii() { it as char } else { '?' };
        let (start, text) = (
            bytes.len() - body.len(),
            String::from_iter(body.iter().map(ascii)),
        );
        let (at, guard) = match (testing.prologue(self.path, &text), &self.condition) {
            (Some(end), _) => (start + end, ""),
            (None, Some((condition, _))) => (condition.at.min(bytes.len()), &*condition.guard),
            (None, None) => (bytes.len(), ""),
        };
        // A formatter in the test script would object to a blank line.
        let starts_line = at == start || bytes[..at].ends_with(b"\n");
        let (opening, line) = (
            if starts_line { "" } else { "\n" },
            testing.canary(Canary { name, mark }),
        );
        (at..at, format!("{opening}{guard}{line}\n"))
    }
}

/// A file of types has nothing to run.
fn only_declares(file: &ChangedFile) -> bool {
    let language = recut_languages::ALL.claiming(&file.path);
    let Some((language, testing)) = language.and_then(|it| Some((it, it.testing()?))) else {
        return false;
    };
    let lowered = |blob| language.lower(&file.path, &text(blob)).ok();
    lowered(&file.after).is_some_and(|it| testing.only_declares(&file.path, Some(&it)))
        && (file.before.is_none()
            || testing.only_declares(&file.path, lowered(&file.before).as_ref()))
}
