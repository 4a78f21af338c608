//! The lines that a deletion takes out, and whether what is left stands without them.

use recut_index::facts::{DeclId, Flags, Kind};
use recut_index::{DeclRef, FileId, Obstacle, Program};
use recut_model::Span;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Reason;
use crate::text;

/// 1-based and inclusive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Lines {
    pub file: String,
    pub start_line: u32,
    pub end_line: u32,
}

impl Lines {
    pub(super) fn of(program: &Program, file: FileId, span: Span) -> Self {
        let (start_line, end_line) = text::line_range(program.file(file), span);
        Self {
            file: program.path(file).to_owned(),
            start_line,
            end_line,
        }
    }

    pub(super) fn holds(&self, file: &str, line: u32) -> bool {
        self.file == file && (self.start_line..=self.end_line).contains(&line)
    }
}

pub struct Removal {
    target: DeclRef,
    /// The symbol's adjacent declarations, with the comments above them.
    pub span: Span,
}

impl Removal {
    pub fn of(program: &Program, target: DeclRef) -> Self {
        let (file, mut span) = (program.file(target.file), text::statement(program, target));
        span.start = text::comments_start(file, span.start);
        Self { target, span }
    }

    pub fn obstacle(&self, program: &Program, gone: &[Span], orphans: &[Span]) -> Option<Reason> {
        let language = program.language(self.target.file);
        let mut parts = program.merged_with(self.target).into_iter();

        let (kind, message) = match parts.find_map(|it| language.removal(program, it).err()) {
            Some(Obstacle::Effects) => {
                ("effects", "declaring it runs code, which may have effects")
            }
            Some(Obstacle::Entangled) => (
                "entangled",
                "it isn't a statement of its own, or the code around it depends on its place",
            ),
            Some(Obstacle::NoRule) => (
                "no_rule",
                "recut can't prove that this kind of symbol may go",
            ),
            None if !self.has_own_lines(program) => {
                ("entangled", "it shares a line with other code")
            }
            None if !self.leaves_the_rest(program, gone) => (
                "entangled",
                "the code around it wouldn't parse as it did; a block may need a placeholder",
            ),
            None if language.descriptor().rejects_unused_imports && !orphans.is_empty() => (
                "orphans_import",
                "an import may be left unused, which doesn't compile, and dropping one drops its effects",
            ),
            None => return None,
        };
        Some(Reason::new(kind, message))
    }

    fn has_own_lines(&self, program: &Program) -> bool {
        let file = program.file(self.target.file);
        let lines = text::whole_lines(file, self.span);
        let splits_text = |at| (file.facts.text_at(at)).is_some_and(|it| !lines.covers(it.span));
        file.is_blank(Span::new(lines.start, self.span.start))
            && file.is_blank(Span::new(self.span.end, lines.end))
            && !splits_text(lines.start)
            && !splits_text(lines.end.saturating_sub(1))
    }

    /// Lowers the file with the lines blanked, and requires its other names and calls to be where
    /// they were: without semicolons, the lines on either side could join.
    fn leaves_the_rest(&self, program: &Program, gone: &[Span]) -> bool {
        let (file, path) = (
            program.file(self.target.file),
            program.path(self.target.file),
        );
        let language = program.language(self.target.file);
        let cuts = gone.iter().chain([&self.span]);
        let cuts: Vec<_> = cuts.map(|&it| text::whole_lines(file, it)).collect();
        let mut rest = file.text.to_string();
        for cut in &cuts {
            rest.replace_range(cut.range(), &" ".repeat(cut.len() as usize));
        }
        let (Ok(after), errors) = language.lower_checked(path, &rest) else {
            return false;
        };
        let shape = |facts: &recut_index::Facts| {
            let names = facts.refs.iter().map(|it| it.span);
            let names = names.chain(facts.decls.iter().map(|it| it.span));
            let mut spans: Vec<_> = names.chain(facts.calls.iter().map(|it| it.span)).collect();
            let values = facts.decls.iter().filter(|it| it.kind == Kind::Variable);
            spans.extend(values.map(|it| it.extent));
            spans.retain(|it| !it.is_empty() && !cuts.iter().any(|cut| cut.covers(*it)));
            spans.sort();
            spans.dedup();
            spans
        };
        shape(&file.facts) == shape(&after)
            && errors.len() <= program.sources.early_errors(self.target.file).len()
    }

    /// The imports that nothing would use once this and `gone` are deleted.
    pub fn orphaned_imports(&self, program: &Program, gone: &[Span]) -> Vec<Span> {
        let (file, facts) = (self.target.file, program.facts(self.target.file));
        let is_deleted = |span| gone.iter().chain([&self.span]).any(|it| it.covers(span));
        let is_import = |id: &DeclId| {
            let own = &facts[*id];
            own.kind == Kind::Import
                && !own.name.is_empty()
                && !own.is(Flags::EXPORTED)
                && facts.exports != Some(own.scope)
                && facts[own.scope].parent.is_none()
        };
        let imports: Vec<_> = facts.decl_ids().filter(is_import).collect();
        let (mut kept, mut lost) = (FxHashSet::default(), FxHashSet::default());
        for id in facts.ref_ids() {
            if !imports.iter().any(|&it| facts[it].name == facts[id].name) {
                continue;
            }
            let found = program.find(self.target.with(id)).decls.into_iter();
            let found = found.map(|(it, _)| it).filter(|it| it.file == file);
            match is_deleted(facts[id].span) {
                true => lost.extend(found.map(|it| it.id)),
                false => kept.extend(found.map(|it| it.id)),
            }
        }
        // Where every import is used, one with no known use goes by a name that we don't know.
        let all_are_used = program.language(file).descriptor().rejects_unused_imports;
        let orphans = (imports.into_iter())
            .filter(|id| !kept.contains(id) && (all_are_used || lost.contains(id)));
        orphans.map(|id| facts[id].span).collect()
    }
}
