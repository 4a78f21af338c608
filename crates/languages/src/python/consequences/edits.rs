//! Edits beyond the name itself.

use recut_index::facts::{RefKind, ScopeId};
use recut_index::{Consequence, FileId, word_offsets};
use recut_model::Span;

use super::Rename;
use crate::paths;
use crate::python::notes::{Notes, is_mangled};
use crate::python::{Python, modules};

fn mangle(class: &str, member: &str) -> String {
    match is_mangled(member) {
        true => format!("_{}{member}", class.trim_start_matches('_')),
        false => member.to_owned(),
    }
}

impl Rename<'_> {
    /// `f"{total=}"` becomes `f"total={sum!r}"`, which prints the same.
    pub(super) fn echoes(&mut self) {
        let (program, census) = (self.program, self.census);
        for file in self.files() {
            for echo in &Notes::of(program, file).echoes {
                if !census
                    .targets()
                    .any(|hit| hit.file == file && echo.text.covers(hit.span))
                {
                    continue;
                }
                let source = program.sources.text(file);
                let label = echo.text.of(source);
                if label.contains([echo.quote, '\\', '\n', '#']) {
                    let reason = format!(
                        "this field prints its own source, with `{}` in it",
                        self.old
                    );
                    self.doubt(file, echo.text, "printed", reason);
                    continue;
                }
                let opening = Span::new(echo.text.start - 1, echo.text.start);
                let label = label.replace('{', "{{").replace('}', "}}");
                self.edit(file, opening, format!("{label}{{"));
                let after = Span::new(echo.expression.end, echo.text.end).of(source);
                let kept = after.trim_end().trim_end_matches('=').trim_end();
                let sign = Span::new(echo.expression.end + kept.len() as u32, echo.text.end);
                self.edit(file, sign, if echo.is_bare { "!r" } else { "" }.to_owned());
            }
        }
    }

    /// `_Account__balance` holds the names of both the class and its private member.
    pub(super) fn mangled_uses(&mut self) {
        let (program, target) = (self.program, self.census.target);
        if let Some(class) = program.owner_type(target).filter(|_| is_mangled(self.old)) {
            let class = &program.decl(class).name;
            self.respell(&mangle(class, self.old), &mangle(class, self.new));
        }
        if self.target().kind.is_type() {
            let members = program.members(target).into_iter();
            let mut names: Vec<_> = members.map(|it| &program.decl(it).name).collect();
            names.sort();
            names.dedup();
            for member in names.into_iter().filter(|name| is_mangled(name)) {
                self.respell(&mangle(self.old, member), &mangle(self.new, member));
            }
        }
    }

    fn respell(&mut self, old: &str, new: &str) {
        let program = self.program;
        for &file in program.files_with(&Python, old).iter() {
            let facts = program.facts(file);
            for start in word_offsets(program.sources.text(file), old) {
                let span = Span::from(start..start + old.len());
                let mut references = facts.refs.iter();
                if references.any(|it| it.span == span && matches!(it.kind, RefKind::Member(_))) {
                    self.edit(file, span, new.to_owned());
                } else {
                    let reason = format!("this mangled name may have to become `{new}`");
                    self.doubt(file, span, "string", reason);
                }
            }
        }
    }

    /// The modules that offer the name: packages' `__init__.py`, and those with it in `__all__`.
    fn publishers(&self) -> Vec<FileId> {
        let program = self.program;
        let mut files = Vec::new();
        for hit in self.census.targets() {
            let is_package = paths::file_name(program.path(hit.file)).starts_with("__init__.");
            let is_bound = (hit.occurrence.and_then(|at| at.decl()))
                .is_some_and(|decl| program.decl(decl).scope == ScopeId::FILE);
            if (is_package && is_bound && !self.old.starts_with('_'))
                || self.is_listed(hit.file, hit.span)
            {
                files.push(hit.file);
            }
        }
        files.dedup();
        files
    }

    fn is_listed(&self, file: FileId, span: Span) -> bool {
        let facts = self.program.facts(file);
        let all = Notes::of(self.program, file).all.as_ref();
        all.is_some_and(|all| all.names.iter().any(|&id| facts[id].span == span))
    }

    pub(super) fn public_name(&mut self, keep: bool) {
        let (program, old, new) = (self.program, self.old, self.new);
        let mut publishers = self.publishers();
        if !keep {
            for file in publishers {
                let module = modules::stem(program.path(file));
                self.found.push(Consequence::Warn(format!(
                    "`{old}` is a public name of {module}, so code outside the repository may import it; keep_public_name keeps it"
                )));
            }
            return;
        }
        let home = self.census.target.file;
        if self.target().scope == ScopeId::FILE && publishers.is_empty() {
            publishers.push(home);
        }
        for file in publishers {
            let text = program.sources.text(file);
            let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            let unfinished = if text.ends_with('\n') { "" } else { line_end };
            let last = text.trim_end().rsplit('\n').next().unwrap_or_default();
            let gap = line_end.repeat(if last.starts_with([' ', '\t']) { 2 } else { 1 });
            let alias = format!("{unfinished}{gap}{old} = {new}{line_end}");
            self.edit(file, Span::at(text.len() as u32), alias);
            let census = self.census;
            for hit in census.targets().filter(|hit| hit.file == file) {
                if self.is_listed(file, hit.span) {
                    self.list_both(file, hit.span);
                }
            }
        }
    }

    fn list_both(&mut self, file: FileId, entry: Span) {
        let (text, old, new) = (self.program.sources.text(file), self.old, self.new);
        let (before, after) = (&text[..entry.start as usize], &text[entry.end as usize..]);
        let quote = before
            .chars()
            .next_back()
            .filter(|&it| "'\"".contains(it) && after.starts_with(it));
        let line = &before[before.rfind('\n').unwrap_or(0)..];
        let both = match quote {
            Some(quote) if line.trim_start().len() == 1 => {
                let line_end = if text.contains("\r\n") { "\r" } else { "" };
                format!("{new}{quote},{line_end}{line}{old}")
            }
            Some(_) if line.contains(".append(") => old.to_owned(),
            Some(quote) => format!("{new}{quote}, {quote}{old}"),
            None => format!("{new} {old}"),
        };
        self.edit(file, entry, both);
    }
}
