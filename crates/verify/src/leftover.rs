//! What no refactoring explains, as findings.

use std::collections::BTreeMap;

use recut_index::Program;
use recut_index::shape::Shape;
use recut_toolchain::{Blob, BlobKind};
use similar::{DiffTag, TextDiff};

use crate::align::{Difference, differences};
use crate::behaviour::{Classifier, excerpt};
use crate::diff::text_of;
use crate::replay::Replay;
use crate::same::{self, Mismatch};
use crate::tree::View;
use crate::{Code, Diff, Finding};
use recut_refactor::Refactoring;

pub struct Leftover<'a> {
    diff: &'a Diff,
    replay: &'a Replay,
    pub files: Vec<LeftFile<'a>>,
}

/// A file that still differs after the replay.
pub struct LeftFile<'a> {
    pub old_path: &'a str,
    /// The same, unless it seems to have moved.
    pub path: &'a str,
    pub old: Option<View<'a>>,
    pub new: Option<View<'a>>,
    /// Both versions as they were compared, if both are code.
    shapes: Option<(Shape, Shape)>,
    imports: Option<(u32, String)>,
}

impl LeftFile<'_> {
    pub fn differences(&self) -> Vec<Difference<'_>> {
        let shapes = self.shapes.as_ref();
        shapes.map_or(Vec::new(), |(old, new)| differences(old, new))
    }

    /// The old shapes around a difference, from the file inwards.
    pub fn around<'s>(&'s self, difference: &Difference<'s>) -> Vec<&'s Shape> {
        let (span, parent) = (difference.old_parent.span, difference.old_parent);
        let mut path = self
            .shapes
            .iter()
            .flat_map(|it| it.0.path_to(span))
            .collect::<Vec<_>>();
        let own = path.iter().position(|it| std::ptr::eq(*it, parent));
        path.truncate(own.map_or(path.len(), |at| at + 1));
        path
    }
}

impl<'a> Leftover<'a> {
    pub fn of(
        diff: &'a Diff,
        replay: &'a Replay,
        moves: &'a [(String, String)],
        before: &'a Program<'a>,
        after: &'a Program<'a>,
    ) -> Self {
        let file = |old_path: &'a String| {
            let moved = moves.iter().find(|(from, _)| from == old_path);
            let path = moved.map_or(old_path, |(_, to)| to);
            let (old, new) = (
                replay.old.view(before, old_path),
                replay.new.view(after, path),
            );
            let (mut shapes, mut imports) = (None, None);
            if let Some((old, new)) = old.as_ref().zip(new.as_ref()) {
                let (old, new) = same::prepare(old, new, &replay.fresh);
                if let Err(Mismatch::Imports { offset, why }) = same::compare(&old, &new, replay) {
                    imports = Some((offset, why));
                }
                shapes = Some((old.shape, new.shape));
            }
            LeftFile {
                old_path,
                path,
                old,
                new,
                shapes,
                imports,
            }
        };
        let is_source = |path: &&String| !moves.iter().any(|(_, to)| to == *path);
        let files = replay.unequal.iter().filter(is_source).map(file).collect();
        Self {
            diff,
            replay,
            files,
        }
    }

    /// A finding at an offset of the file's new version.
    pub fn finding(&self, code: Code, file: &LeftFile, offset: u32, message: String) -> Finding {
        let line = file.new.as_ref().map(|it| it.line(offset));
        let texts = self
            .replay
            .new
            .text(file.path)
            .zip(self.diff.work.text(file.path));
        let line = match (line, texts) {
            (Some(line), Some((replayed, real))) if replayed != real => {
                Some(line_in(real, replayed, line))
            }
            _ => line,
        };
        Finding::new(code, file.path, line, message)
    }

    pub fn findings(&self) -> Vec<Finding> {
        let differences: Vec<_> = self.files.iter().map(LeftFile::differences).collect();
        let is_gone = |it: &LeftFile| self.replay.new.text(it.path).is_none();
        let classifier = Classifier::new(
            self.replay,
            differences.concat(),
            self.files.iter().any(is_gone),
        );
        let mut all = self.unread();
        for (file, differences) in self.files.iter().zip(&differences) {
            let count = all.len();
            all.extend(self.of_whole_file(file, &classifier));
            all.extend(self.of_code(file, differences, &classifier));
            if let Some((offset, why)) = &file.imports {
                all.push(self.finding(Code::UnexplainedChange, file, *offset, why.clone()));
            }
            if all.len() == count {
                let why = "declarations changed places in a way that may be noticed, or a name means something else";
                all.push(Finding::new(Code::UnexplainedChange, file.path, None, why));
            }
        }
        all.extend(self.refusals());
        if self.replay.is_cut_short {
            let why = "the diff holds more refactorings than one verdict replays; split it";
            all.push(Finding::new(Code::UnexplainedChange, "", None, why));
        }
        all
    }

    /// Modes, links and submodules, which a tree of texts doesn't show.
    fn unread(&self) -> Vec<Finding> {
        let moved = self.replay.moved();
        let why = |change: &recut_toolchain::Changed| {
            let sides = || change.before.iter().chain(&change.after);
            let is_code = |tree: &crate::tree::Tree| {
                let id = tree.sources.find(&change.path);
                id.is_some_and(|id| tree.sources.language(id).is_some())
            };
            let origin = moved.iter().find(|(_, to)| *to == change.path);
            let origin = origin.and_then(|(from, _)| self.diff.change(from));
            let runs = |it: &Blob| it.kind == BlobKind::Executable;
            let ran = origin.unwrap_or(change).before.as_ref().map(runs);
            let is_new_test = ran.is_none() && crate::test_code::is_test_script(&change.path);
            match () {
                _ if sides().any(|it| it.kind == BlobKind::Link) => Some("a symbolic link changed"),
                _ if sides().any(|it| it.kind == BlobKind::Opaque) => {
                    Some("a submodule changed, or a file that can't be read")
                }
                _ if sides().any(|it| text_of(it).is_none())
                    && (is_code(&self.diff.base) || is_code(&self.diff.work)) =>
                {
                    Some("it is too large to analyse, or isn't UTF-8")
                }
                _ if is_new_test
                    || (ran.is_none() && self.replay.unequal.contains(&change.path)) =>
                {
                    None
                }
                _ => (change.after.as_ref().map(runs)? != ran.unwrap_or(false))
                    .then_some("its executable bit changed"),
            }
        };
        let changes = self.diff.changes.iter();
        let found = changes.filter_map(|it| {
            Some(Finding::new(
                Code::UnexplainedChange,
                &it.path,
                None,
                why(it)?,
            ))
        });
        found.collect()
    }

    fn of_whole_file(&self, file: &LeftFile, classifier: &Classifier) -> Option<Finding> {
        let (old, new) = (
            self.replay.old.text(file.old_path),
            self.replay.new.text(file.path),
        );
        let unexplained =
            |line, why: &str| Some(Finding::new(Code::UnexplainedChange, file.path, line, why));
        let sources = &self.replay.new.sources;
        match (old, new) {
            (None, _)
                if file
                    .new
                    .as_ref()
                    .is_some_and(|it| classifier.is_capability(&it.shape)) =>
            {
                let why = "a new file adds code that comes from nowhere else";
                Some(Finding::new(
                    Code::UndocumentedBehavior,
                    file.path,
                    None,
                    why,
                ))
            }
            (None, _) => unexplained(None, "the file is new"),
            (_, None) => unexplained(None, "the file is gone"),
            _ if file.old_path != file.path => {
                unexplained(None, &format!("it seems to be {}, moved", file.old_path))
            }
            _ if file.shapes.is_some() => None,
            (Some(old), Some(new)) => {
                let id = sources.find(file.path)?;
                let same = old
                    .lines()
                    .zip(new.lines())
                    .take_while(|(a, b)| a == b)
                    .count();
                let line = (!new.starts_with('\0')).then_some(same as u32 + 1);
                match &sources.file(id).problem {
                    _ if sources.language(id).is_none() => {
                        unexplained(line, "it changed, and isn't code that recut reads")
                    }
                    Some(problem @ recut_index::Unreadable::Syntax { offset, .. }) => {
                        unexplained(Some(sources.file(id).line(*offset)), &problem.to_string())
                    }
                    _ => unexplained(line, "it changed, and one of its versions doesn't parse"),
                }
            }
        }
    }

    /// A function's differences are judged together, as one may make up for another.
    fn of_code(
        &self,
        file: &LeftFile,
        differences: &[Difference],
        classifier: &Classifier,
    ) -> Vec<Finding> {
        let Some((old, new)) = file.old.as_ref().zip(file.new.as_ref()) else {
            return Vec::new();
        };
        let mut groups = BTreeMap::<_, (&Shape, Vec<Difference>)>::new();
        for difference in differences {
            let around = file.around(difference);
            let named = around.iter().rev().find(|it| !it.name.is_empty());
            let holder = *named.or(around.get(1)).unwrap_or(&difference.old_parent);
            let whole = difference
                .old
                .or(difference.new)
                .filter(|it| !it.name.is_empty());
            let key = (holder.span, whole.map(|it| it.span));
            groups
                .entry(key)
                .or_insert((holder, Vec::new()))
                .1
                .push(*difference);
        }
        let mut all = Vec::new();
        for (holder, group) in groups.values() {
            let within = match holder.name.as_str() {
                "" => String::new(),
                name => format!("in `{name}`, "),
            };
            let plain = |it| classifier.behaviour_change(it, group, &file.around(it), old, new);
            match group.iter().map(plain).collect::<Option<Vec<_>>>() {
                Some(mut changes) => {
                    changes.dedup_by(|a, b| a.1 == b.1);
                    all.extend(changes.into_iter().map(|(at, what)| {
                        self.finding(
                            Code::UndocumentedBehavior,
                            file,
                            at,
                            format!("{within}{what}"),
                        )
                    }))
                }
                None => {
                    let first = &group[0];
                    let what = match (first.old, first.new) {
                        (Some(a), Some(b)) => {
                            format!("{} became {}", excerpt(old, a), excerpt(new, b))
                        }
                        (Some(a), None) => format!("{} is gone", excerpt(old, a)),
                        (_, b) => format!("{} is new", excerpt(new, b.unwrap_or(first.new_parent))),
                    };
                    let more = match group.len() - 1 {
                        0 => String::new(),
                        count => format!(", and {count} more"),
                    };
                    all.push(self.finding(
                        Code::UnexplainedChange,
                        file,
                        first.at,
                        format!("{within}{what}{more}"),
                    ));
                }
            }
        }
        all
    }

    /// Why recut wouldn't do what the diff seems to, for the guesses that are worth telling.
    fn refusals(&self) -> Vec<Finding> {
        let refused = &self.replay.refused;
        let has = |is_it: fn(&Refactoring) -> bool| refused.values().any(|it| is_it(&it.step));
        let is_telling = |step: &Refactoring| match step {
            Refactoring::RenameRelatedSymbols { renames, .. } => renames.len() == 1,
            Refactoring::OrganizeImports { .. }
            | Refactoring::RemoveDeadBranch { .. }
            | Refactoring::InlineVariable { .. } => false,
            Refactoring::Inline { .. } | Refactoring::DeleteSymbol { .. } => !has(|it| {
                it.is_rename() || it.is_move() || matches!(it, Refactoring::Deduplicate { .. })
            }),
            _ => true,
        };
        let told = refused
            .iter()
            .filter(|(_, it)| !it.is_backward && is_telling(&it.step));
        let finding = |(about, it): (&String, &crate::replay::Refused)| {
            let message = format!("{about} isn't proven safe: {}", it.reason);
            Finding::new(Code::UnexplainedChange, &it.path, None, message)
        };
        told.map(finding).collect()
    }
}

/// The line of `real` that a line of `replayed` is, or is nearest to.
fn line_in(real: &str, replayed: &str, line: u32) -> u32 {
    let (diff, index) = (TextDiff::from_lines(replayed, real), line as usize - 1);
    let mut hunks = diff.ops().iter().map(|it| it.as_tag_tuple());
    match hunks.find(|(_, old, _)| old.contains(&index)) {
        Some((DiffTag::Equal, old, new)) => (new.start + index - old.start) as u32 + 1,
        Some((_, _, new)) => new.start as u32 + 1,
        None => line,
    }
}
