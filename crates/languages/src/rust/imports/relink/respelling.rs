//! Respells the paths that lead into a moved module and out of it.

use recut_index::facts::{RefKind, TextKind};
use recut_index::linking::{Addition, ImportChanges, Imported, PlannedFile, Relinking};
use recut_index::{FileId, RefRef, Value, is_word_char};
use recut_model::Span;

use super::Shift;
use crate::rust::imports::tree::{self};
use crate::rust::imports::{relative_paths, visibility, write};
use crate::rust::notes::{self};
use crate::rust::{Rust, cargo, modules};

impl Shift<'_> {
    fn is_old_parent(&self, reference: RefRef) -> bool {
        let (program, own) = (self.program, self.program.reference(reference));
        let parent = modules::scope_of(program, self.decl);
        match own.kind {
            RefKind::Member(of) => program
                .eval(reference.file, of)
                .values()
                .iter()
                .any(|it| matches!(it, Value::Module(it) if it.scopes.contains(&parent))),
            _ => {
                let facts = program.facts(reference.file);
                let mut named = facts
                    .scope_chain(own.scope)
                    .flat_map(|it| facts.named_in(it, &own.name));
                !named.any(|id| {
                    facts[id].kind == recut_index::facts::Kind::Import
                        && !facts[id].extent.covers(own.span)
                })
            }
        }
    }

    /// The paths that go through the module.
    pub(super) fn paths_in(&self, relinking: &mut Relinking) {
        let (program, name) = (self.program, &self.program.decl(self.decl).name);
        let is_deeper = self.new.is_within(&self.old.up(1));
        let way = self.new.names[(self.old.names.len() - 1).min(self.new.names.len())..].join("::");
        for &file in program.files_with(&Rust, name).iter() {
            let (source, top) = (program.file(file), program.top_level(file));
            let mut wanted = ImportChanges::default();
            let named = source
                .facts
                .ref_ids()
                .filter(|&id| source.facts[id].name == *name)
                .map(|id| RefRef::new(file, id));
            for reference in named.filter(|&it| program.meaning(it).decls.contains(&self.decl)) {
                let (own, is_direct) =
                    (program.reference(reference), self.is_old_parent(reference));
                let in_use = |it: &recut_index::linking::Entry| it.statement.covers(own.span);
                let is_relative = own.kind == RefKind::Name
                    && modules::around(program, reference.with(own.scope))
                        != modules::scope_of(program, self.decl);
                let (span, text) = match top.entries.iter().any(in_use) {
                    _ if !is_direct || self.keeps_parent() => (own.span, self.name().to_owned()),
                    _ if is_deeper && !is_relative => (own.span, way.clone()),
                    true => {
                        self.relist(file, own.span, &mut wanted);
                        continue;
                    }
                    false => (
                        qualified(&source.text, own.span),
                        self.new.text_in(program, file),
                    ),
                };
                if text != *name {
                    relinking.edits.push((file, span, text.into()));
                }
            }
            let rewrite = write::rewrite(program, &PlannedFile::of(program, file), &wanted);
            relinking.add(file, rewrite);
        }
    }

    /// Takes the leaves that pass through the module out of a `use`, into one of their own.
    fn relist(&self, file: FileId, at: Span, wanted: &mut ImportChanges) {
        let (program, old) = (self.program, self.old.text_in(self.program, file));
        for (index, entry) in program
            .top_level(file)
            .entries
            .iter()
            .enumerate()
            .filter(|(_, it)| it.statement.covers(at))
        {
            let mut link = entry.link.clone();
            match (
                link.specifier
                    .strip_prefix(old.as_str())
                    .filter(|it| it.is_empty() || it.starts_with("::")),
                &link.imported,
            ) {
                (Some(rest), _) => {
                    link.specifier = format!("{}{rest}", self.new.text_in(program, file)).into()
                }
                (None, Imported::Name(name)) if format!("{}::{name}", link.specifier) == old => {
                    link.local = if link.local == *name {
                        self.name().into()
                    } else {
                        link.local
                    };
                    (link.specifier, link.imported) = (
                        self.new.up(1).text_in(program, file).into(),
                        Imported::Name(self.name().into()),
                    );
                }
                _ => continue,
            }
            wanted.removed.insert(index, false);
            wanted.added.push(Addition {
                link,
                beside: Some(index),
                goes_last: false,
                is_own: true,
            });
        }
    }

    /// The paths that leave it by `super`, what it shows its parent, and what it needs of its old one.
    pub(super) fn paths_out(&self, relinking: &mut Relinking) {
        let program = self.program;
        for &file in self.files.iter().filter(|_| !self.keeps_parent()) {
            let source = program.file(file);
            let leaving = relative_paths(program, file, (0..source.text.len()).into())
                .into_iter()
                .filter(|it| !it.1.is_within(&self.old));
            let leaving: Vec<_> = leaving
                .filter(|(at, _)| {
                    !relinking
                        .edits
                        .iter()
                        .any(|it| it.0 == file && it.1.covers(*at))
                })
                .collect();
            relinking.edits.extend(
                leaving
                    .into_iter()
                    .map(|(at, module)| (file, at, module.text().into())),
            );
            let shown = source.text.match_indices("pub(super)").filter(|(at, _)| {
                source.facts.text_at(*at as u32).is_none()
                    && tree::of_file(program, file).as_ref() == Some(&self.old)
            });
            relinking.edits.extend(
                shown.map(|(at, it)| (file, (at..at + it.len()).into(), "pub(crate)".into())),
            );
            let used = source
                .facts
                .ref_ids()
                .filter(|_| !self.new.is_within(&self.old.up(1)))
                .flat_map(|id| program.find(RefRef::new(file, id)).decls);
            for decl in used.map(|it| it.0).filter(|it| {
                program.sources.in_repository(it.file)
                    && !self.files.contains(&it.file)
                    && *it != self.decl
            }) {
                let home = tree::of_scope(program, modules::scope_of(program, decl));
                if home.is_some_and(|home| {
                    home.root == self.new.root
                        && !visibility::reaches(notes::visibility(program, decl), &home, &self.new)
                }) {
                    relinking.edits.extend(
                        visibility::widen(program, decl)
                            .into_iter()
                            .map(|(span, code)| (decl.file, span, code)),
                    );
                }
            }
        }
    }

    /// Other crates, and examples in documentation, name a public module by its old path.
    pub(super) fn public_path(&self, relinking: &mut Relinking) {
        let (program, name) = (self.program, &self.program.decl(self.decl).name);
        if !self.old.is_public(program) {
            return;
        }
        let library = &cargo::package_of(program, self.old.root).library_name;
        let old = self.old.text().replacen("crate", library, 1);
        relinking.warnings.push(format!(
            "`{old}` is a public path, and other crates may use it"
        ));
        for &file in program.files_with(&Rust, name).iter() {
            let source = program.file(file);
            for at in source
                .text
                .match_indices(&old)
                .map(|it| it.0 + old.len() - name.len())
            {
                let span = Span::from(at..at + name.len());
                let is_edited = relinking
                    .edits
                    .iter()
                    .any(|it| it.0 == file && it.1.covers(span));
                if !is_edited
                    && !source.text[span.end as usize..].starts_with(is_word_char)
                    && source
                        .facts
                        .text_at(span.start)
                        .is_some_and(|it| it.kind == TextKind::Code)
                {
                    relinking.unknown.push((
                        file,
                        span,
                        "this example names the module by its old path".to_owned(),
                    ));
                }
            }
        }
    }
}

/// A path's last segment with those before it.
fn qualified(text: &str, last: Span) -> Span {
    let mut before = &text[..last.start as usize];
    while let Some(rest) = before.strip_suffix("::") {
        before = rest.trim_end_matches(|c| is_word_char(c) || c == '$');
    }
    Span::new(before.len() as u32, last.end)
}
