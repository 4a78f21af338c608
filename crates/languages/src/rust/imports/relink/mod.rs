//! Follows a module to its new name or parent: its `mod` item, the paths through it and out of it.

mod respelling;

use recut_index::linking::{Moves, Relinking};
use recut_index::{DeclRef, FileId, Program};
use recut_model::{Refusal, Span};

use super::tree::{self, ModulePath};
use super::{ELSEWHERE, visibility, write};
use crate::import_editor::blocked;
use crate::paths;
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
        return Err(blocked(
            program,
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

pub fn relink(program: &Program, moves: &Moves) -> Result<Relinking, Refusal> {
    let mut relinking = Relinking::default();
    let mut shifts = Vec::new();
    for (&file, to) in moves
        .iter()
        .filter(|it| program.sources.is_in(*it.0, &Rust))
    {
        let from = program.path(file);
        note_includes(program, file, to, &mut relinking);
        let old = tree::of_file(program, file)
            .filter(|it| !moves.contains_key(&it.root) || !it.names.is_empty());
        let loaders = modules::declarations(program, modules::top(file));
        let (Some(old), [decl]) = (old, &loaders[..]) else {
            let moves_whole = program
                .sources
                .under(&cargo::package_of(program, file).folder)
                .all(|it| moves.contains_key(&it));
            if moves_whole {
                continue;
            }
            return Err(blocked(
                program,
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
            return Err(blocked(
                program,
                file,
                0,
                format!("no plain `mod` item could name {to}"),
                ELSEWHERE,
            ));
        };
        if old != new && !moves.contains_key(&decl.file) {
            let files = moves.keys().copied().filter(|&it| {
                program.sources.is_in(it, &Rust)
                    && tree::of_file(program, it).is_some_and(|it| it.is_within(&old))
            });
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
        return Err(blocked(
            program,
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

fn note_includes(program: &Program, file: FileId, to: &str, relinking: &mut Relinking) {
    let (source, from) = (program.file(file), program.path(file));
    let includes = source.text.match_indices("include").filter(|(at, _)| {
        ["include!", "include_str!", "include_bytes!"]
            .iter()
            .any(|it| source.text[*at..].starts_with(it))
    });
    let includes = includes.filter(|_| paths::folder(from) != paths::folder(to));
    relinking.unknown.extend(includes.map(|(at, _)| {
        (
            file,
            Span::at(at as u32),
            "this finds a file from the folder that the code is in".to_owned(),
        )
    }));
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
            return Err(blocked(program, file, own.span.start, reason, ELSEWHERE));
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
