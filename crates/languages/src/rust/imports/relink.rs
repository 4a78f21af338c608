//! Follows a module to its new name or parent: its `mod` item, the paths through it and out of it.

use recut_index::facts::{RefKind, TextKind};
use recut_index::linking::{Addition, ImportChanges, Imported, Migration, PlannedFile, Relinking};
use recut_index::{DeclRef, FileId, Program, RefRef, Value, is_word_char};
use recut_model::{Refusal, Span};

use super::tree::{self, ModulePath};
use super::{ELSEWHERE, visibility, write};
use crate::paths;
use crate::rust::imports::relative_paths;
use crate::rust::notes::{self, Visibility};
use crate::rust::{Rust, cargo, modules};

/// A module's children go with it, and a folder's `name.rs` goes with the folder.
pub fn companions(program: &Program, file: FileId, to: &str) -> Vec<(FileId, String)> {
    let (old, new) = (tree::folder_of(program.path(file)), tree::folder_of(to));
    let is_module = !modules::declarations(program, modules::top(file)).is_empty();
    let inner = program
        .sources
        .under(old)
        .filter(|&it| it != file && old != new && is_module);
    inner
        .map(|it| (it, format!("{new}{}", &program.path(it)[old.len()..])))
        .collect()
}

/// Declares a module in its parent, making any parent that is missing. `head` comes before `mod`.
pub fn declare(
    program: &Program,
    module: &ModulePath,
    head: &str,
    relinking: &mut Relinking,
) -> Result<(), Refusal> {
    let (parent, name) = (module.up(1), module.names.last().map_or("", |it| it));
    let line = format!("{head}mod {name};");
    let Some(scope) = parent.scope(program) else {
        let folder = paths::join(
            paths::folder(program.path(module.root)),
            &parent.names.join("/"),
        )
        .unwrap_or_default();
        let path = format!("{folder}/mod.rs");
        let is_known = relinking.created.iter().any(|it| it.0 == path);
        let is_open = head.contains("pub");
        let line = if is_open {
            line
        } else {
            format!("{head}pub(crate) mod {name};")
        };
        // A crate may deny a public module that has no documentation.
        let about = if head.ends_with("pub ") && !is_known {
            format!("//! Holds [`{name}`].\n\n")
        } else {
            String::new()
        };
        relinking
            .created
            .push((path, format!("{about}{line}\n").into()));
        let head = if head.ends_with("pub ") {
            "pub "
        } else if parent.names.len() > 1 {
            "pub(crate) "
        } else {
            ""
        };
        return if is_known {
            Ok(())
        } else {
            declare(program, &parent, head, relinking)
        };
    };
    let facts = program.facts(scope.file);
    let rival = facts
        .named_in(scope.id, name)
        .find(|&id| facts[id].space.intersects(recut_index::facts::Space::TYPE));
    if scope != modules::top(scope.file) || rival.is_some() {
        let reason = format!(
            "`{}` is an inline module, or has a `{name}` already",
            parent.text()
        );
        return Err(program.blocked(
            scope.file,
            rival.map_or(0, |id| facts[id].span.start),
            reason,
            ELSEWHERE,
        ));
    }
    write::declare_module(program, scope.file, name, line, relinking);
    Ok(())
}

struct Shift<'a> {
    program: &'a Program<'a>,
    decl: DeclRef,
    old: ModulePath,
    new: ModulePath,
    /// The files of the module and of its children.
    files: Vec<FileId>,
}

pub fn relink(migration: &Migration) -> Result<Relinking, Refusal> {
    let Migration { program, moves, .. } = *migration;
    let mut relinking = Relinking::default();
    let mut shifts = Vec::new();
    for (file, to) in migration.moved(&Rust) {
        let from = program.path(file);
        if paths::folder(from) != paths::folder(to) {
            relinking.doubt_anchors(program, file);
        }
        let old = tree::of_file(program, file)
            .filter(|it| !moves.contains_key(&it.root) || !it.names.is_empty());
        let loaders = modules::declarations(program, modules::top(file));
        let (Some(old), [decl]) = (old, &loaders[..]) else {
            if migration.takes_whole(&cargo::package_of(program, file).folder) {
                continue;
            }
            return Err(program.blocked(
                file,
                0,
                format!("{from} isn't a module that one `mod` item declares"),
                "Make the move by hand.",
            ));
        };
        if moves.contains_key(&old.root) {
            continue;
        }
        let new = tree::of_path(program, old.root, to)
            .filter(|_| modules::explicit_paths(program, *decl).next().is_none());
        let Some(new) = new.filter(|_| !cargo::package_of(program, file).is_2015) else {
            return Err(program.blocked(
                file,
                0,
                format!("no plain `mod` item could name {to}"),
                ELSEWHERE,
            ));
        };
        if old != new && !moves.contains_key(&decl.file) {
            let files = migration.moved(&Rust).map(|it| it.0);
            let files =
                files.filter(|&it| tree::of_file(program, it).is_some_and(|it| it.is_within(&old)));
            shifts.push(Shift {
                program,
                decl: *decl,
                files: files.collect(),
                old,
                new,
            });
        }
    }
    if let [_, second, ..] = &shifts[..] {
        return Err(program.blocked(
            second.decl.file,
            0,
            "the folder holds several modules whose parent stays",
            "Move the parent's file, which takes the folder along.",
        ));
    }
    for shift in shifts {
        shift.declaration(&mut relinking)?;
        shift.paths_in(&mut relinking);
        shift.paths_out(&mut relinking);
        shift.public_path(&mut relinking);
    }
    relinking.edits.dedup();
    Ok(relinking)
}

impl Shift<'_> {
    fn name(&self) -> &str {
        self.new.names.last().map_or("", |it| it)
    }

    fn keeps_parent(&self) -> bool {
        self.old.up(1) == self.new.up(1)
    }

    fn declaration(&self, relinking: &mut Relinking) -> Result<(), Refusal> {
        let (program, file, own) = (self.program, self.decl.file, self.program.decl(self.decl));
        let source = program.file(file);
        if self.keeps_parent() {
            relinking.edits.push((file, own.span, self.name().into()));
            return Ok(());
        }
        let statement = source
            .with_comments(write::module_statement(program, file, own.span).unwrap_or(own.extent));
        let head = Span::new(statement.start, own.span.start)
            .of(&source.text)
            .replace('\r', "");
        let head = head
            .lines()
            .filter(|it| !it.starts_with("//!"))
            .collect::<Vec<_>>()
            .join("\n");
        let conditions = |path: ModulePath| {
            path.declarations(program)
                .into_iter()
                .map(|it| super::conditions(program, it))
                .collect::<String>()
        };
        let is_public = self.old.is_public(program);
        if head.contains("macro_use")
            || conditions(self.old.up(1)) != conditions(self.new.up(1))
            || (is_public && !self.new.is_public(program))
            || self.new.is_within(&self.old)
        {
            let reason =
                "under its new parent the module would have other macros, conditions or visibility";
            return Err(program.blocked(file, own.span.start, reason, ELSEWHERE));
        }
        let attributes = &head[..head.rfind(['\n', ']']).map_or(0, |at| at + 1)];
        let visibility = match notes::visibility(program, self.decl) {
            Visibility::Public => "pub ",
            _ if self.new.names.len() == 1 => "",
            _ => "pub(crate) ",
        };
        let first = statement.start.max(program.top_level(file).header_end);
        let start = source.text.len() - source.text[first as usize..].trim_start().len();
        relinking
            .deleted
            .push((file, Span::new(start as u32, statement.end)));
        if let Some(closed) =
            visibility::closed_module(program, &self.new.up(1), &self.old.up(self.old.names.len()))
        {
            relinking.edits.extend(
                visibility::widen(program, closed)
                    .into_iter()
                    .map(|(span, code)| (closed.file, span, code)),
            );
        }
        declare(
            program,
            &self.new,
            &format!("{attributes}{visibility}"),
            relinking,
        )
    }
}

impl Shift<'_> {
    fn is_old_parent(&self, reference: RefRef) -> bool {
        let (program, own) = (self.program, self.program.reference(reference));
        let parent = modules::scope_of(program, self.decl);
        match own.kind {
            RefKind::Member(of) => program
                .eval(reference.file, of)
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
    fn paths_in(&self, relinking: &mut Relinking) {
        let (program, name) = (self.program, &self.program.decl(self.decl).name);
        let is_deeper = self.new.is_within(&self.old.up(1));
        let way = self.new.names[(self.old.names.len() - 1).min(self.new.names.len())..].join("::");
        for &file in program.files_with(&Rust, name).iter() {
            let top = program.top_level(file);
            let mut wanted = ImportChanges::default();
            let named = program.references_named(file, name);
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
                        program.qualified(file, own.span, "::").unwrap_or(own.span),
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
    fn paths_out(&self, relinking: &mut Relinking) {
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
            let syntax = tree::syntax_tree(program, file)
                .filter(|_| tree::of_file(program, file).as_ref() == Some(&self.old));
            for at in recut_index::word_offsets(&source.text, "super") {
                let word = syntax
                    .as_ref()
                    .and_then(|it| it.root_node().descendant_for_byte_range(at, at + 1));
                let modifier = word
                    .and_then(|it| it.parent())
                    .filter(|it| it.kind() == "visibility_modifier");
                relinking.edits.extend(
                    modifier.map(|it| (file, crate::syntax::span(it), "pub(crate)".into())),
                );
            }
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
    fn public_path(&self, relinking: &mut Relinking) {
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
                    relinking.doubt(file, span, "this example names the module by its old path");
                }
            }
        }
    }
}
