//! Respells imports, and the dotted names that they bind, when modules move.

mod strings;

use std::collections::BTreeMap;

use recut_index::facts::RefKind;
use recut_index::linking::{Entry, Imported, Link, Moves, Relinking};
use recut_index::{FileId, Program, RefRef, is_word_char, word_offsets};
use recut_model::{Refusal, Span};

use super::{from_span, module_name, specifiers, write};
use crate::import_editor::{self, Editor, blocked};
use crate::paths;
use crate::python::{Python, modules};

/// Calls whose first argument is surely a dotted name.
const TAKE_NAMES: [&str; 6] = [
    "import_module(",
    "patch(",
    "setattr(",
    "importorskip(",
    "find_spec(",
    "run_module(",
];

pub fn companions(program: &Program, file: FileId, to: &str) -> Vec<(FileId, String)> {
    let stub = program.sources.find(&format!("{}i", program.path(file)));
    Vec::from_iter(stub.map(|stub| (stub, format!("{to}i"))))
}

pub fn relink(program: &Program, after: &Program, moves: &Moves) -> Result<Relinking, Refusal> {
    let mut relinker = Relinker {
        program,
        after,
        moves,
        stems: BTreeMap::new(),
        relinking: Relinking::default(),
    };
    for (&file, to) in moves
        .iter()
        .filter(|it| program.sources.is_in(*it.0, &Python))
    {
        relinker.admit(file, to)?;
    }
    let words: Vec<_> = relinker
        .stems
        .keys()
        .flat_map(|it| it.rsplit('/').take(2))
        .collect();
    if !moves.keys().any(|&it| program.sources.is_in(it, &Python)) {
        return Ok(relinker.relinking);
    }
    let is_concerned = |text: &str| {
        text.contains("import_module")
            || text.contains("_modules(")
            || words
                .iter()
                .any(|it| word_offsets(text, it).next().is_some())
    };
    let mut files = program.sources.search(Some(&Python), is_concerned);
    files.extend(
        moves
            .keys()
            .filter(|&&it| program.sources.is_in(it, &Python)),
    );
    files.sort();
    files.dedup();
    program.sources.preload(&files);
    for file in files {
        relinker.file(file);
        relinker.strings(file)?;
    }
    relinker.relinking.created.sort_by(|a, b| a.0.cmp(&b.0));
    relinker.relinking.created.dedup();
    Ok(relinker.relinking)
}

struct Relinker<'a> {
    program: &'a Program<'a>,
    after: &'a Program<'a>,
    moves: &'a Moves,
    /// The new stem of each module, and of each folder that moves whole.
    stems: BTreeMap<String, String>,
    relinking: Relinking,
}

impl Relinker<'_> {
    fn admit(&mut self, file: FileId, to: &str) -> Result<(), Refusal> {
        let (program, path) = (self.program, self.program.path(file));
        let moves_whole = |folder: &str| {
            program
                .sources
                .under(folder)
                .all(|it| self.moves.contains_key(&it))
        };
        let (mut old, mut new) = (modules::stem(path), modules::stem(to));
        if old != new && old == paths::folder(path) && !moves_whole(old) {
            return Err(blocked(
                program,
                file,
                0,
                format!("{path} is what makes its folder a package"),
                "Move the folder.",
            ));
        }
        let is_found = |path: &str| {
            [
                paths::file_name(path) == "conftest.py",
                paths::file_name(path) == "__main__.py",
                crate::python::notes::is_test_file(path)
                    && paths::file_name(path).contains("test_"),
            ]
        };
        if is_found(path) != is_found(to)
            || (is_found(path)[0] && !moves_whole(paths::folder(path)))
        {
            return Err(blocked(
                program,
                file,
                0,
                format!("tools treat {path} and {to} differently, by their names and places"),
                "Make the move by hand.",
            ));
        }
        if is_found(path)[2] {
            let moved = |it| self.moves.get(&it).map_or(program.path(it), String::as_str);
            let had = super::conftests(program, path).into_iter().map(moved);
            let gets = super::conftests(self.after, to).into_iter();
            if !had.eq(gets.map(|it| self.after.path(it))) {
                return Err(blocked(
                    program,
                    file,
                    0,
                    format!("{to} would get its fixtures from other conftest.py files than {path}"),
                    "Make the move by hand, and run the tests.",
                ));
            }
        }
        if super::require_importable(program, file, path).is_ok() {
            super::require_importable(program, file, to)?;
        }
        let made = super::missing_packages(program, to).into_iter();
        let is_missing = |it: &(String, _)| {
            self.after.sources.find(&it.0).is_none()
                && (self.moves.len() <= 2 || specifiers::is_package(program, paths::folder(path)))
        };
        self.relinking
            .created
            .extend(made.filter(is_missing).collect::<Vec<_>>());
        while old != new {
            self.stems
                .entry(old.to_owned())
                .or_insert_with(|| new.to_owned());
            (old, new) = (paths::folder(old), paths::folder(new));
            if old.is_empty() || new.is_empty() || self.moves.len() == 1 || !moves_whole(old) {
                break;
            }
        }
        Ok(())
    }

    fn new_path(&self, file: FileId) -> &str {
        self.moves
            .get(&file)
            .map_or(self.program.path(file), |it| it)
    }

    /// The name that `file` must now write for a module. `None` if the old one serves.
    fn respelled(&self, file: FileId, dotted: &str) -> Option<String> {
        let (key, from) = (
            specifiers::key(self.program, file, dotted)?,
            self.new_path(file),
        );
        let stem = self.stems.get(&key).unwrap_or(&key);
        let new = match dotted.starts_with('.') {
            true if specifiers::key(self.after, self.after.sources.find(from)?, dotted)
                .as_ref()
                == Some(stem) =>
            {
                return None;
            }
            true => specifiers::relative(self.after, from, stem),
            false if *stem == key => return None,
            false => None,
        };
        let new = new.unwrap_or_else(|| {
            specifiers::absolute(self.after, from, stem, specifiers::root_of(dotted, &key))
        });
        Some(new).filter(|it| it != dotted)
    }

    fn file(&mut self, file: FileId) {
        let (source, top) = (self.program.file(file), self.program.top_level(file));
        let mut editor = Editor::new(source);
        for (statement, indexes) in import_editor::statements(&top) {
            let entries: Vec<_> = indexes.iter().map(|&it| &top.entries[it]).collect();
            let links: Vec<_> = entries
                .iter()
                .map(|it| self.link(file, it, &mut editor))
                .collect();
            let is_listed = |link: &Link| link.imported != Imported::Module;
            let keeps_names = |(old, new): (&&Entry, &Link)| {
                is_listed(new)
                    && (&old.link.imported, &old.link.local, &new.specifier)
                        == (&new.imported, &new.local, &links[0].specifier)
            };
            let list: Vec<_> = entries
                .iter()
                .zip(&links)
                .map(|(old, new)| (old.span, old.link != *new))
                .collect();
            let at = from_span(&source.text, statement, &entries[0].link.specifier);
            match at.filter(|_| entries.iter().zip(&links).all(keeps_names)) {
                _ if list.iter().all(|it| !it.1) => continue,
                _ if entries.iter().zip(&links).all(|(old, new)| {
                    is_listed(&old.link) == is_listed(new)
                        && (!is_listed(new) || old.link.specifier == new.specifier)
                }) =>
                {
                    let changed = entries
                        .iter()
                        .zip(&links)
                        .filter(|(old, new)| old.link != **new);
                    changed.for_each(|(old, new)| editor.replace(old.span, write::name(new)));
                    continue;
                }
                Some(at) => {
                    editor.replace(at, links[0].specifier.as_str());
                    continue;
                }
                None if list.iter().all(|it| it.1) => editor.delete(statement),
                None => editor.list(&list, &[]),
            }
            let comment =
                Span::new(statement.end, source.with_comments(statement).end).of(&source.text);
            for (new, _) in links.iter().zip(&list).filter(|(_, it)| it.1) {
                editor.below(statement, write::line(new) + comment);
            }
        }
        self.dotted_uses(file, &mut editor);
        editor.finish_into(file, &mut self.relinking);
    }

    /// The plain references to the name that an entry binds.
    fn uses(&self, file: FileId, entry: &Entry) -> Vec<Span> {
        let (program, facts) = (self.program, self.program.facts(file));
        let is_bound = |it: &(recut_index::DeclRef, _)| {
            it.0.file == file && entry.span.covers(program.decl(it.0).span)
        };
        let named = facts
            .ref_ids()
            .filter(|&id| facts[id].kind == RefKind::Name && facts[id].name == entry.link.bound());
        named
            .filter(|&id| {
                program
                    .find(RefRef::new(file, id))
                    .decls
                    .iter()
                    .any(is_bound)
            })
            .map(|id| facts[id].span)
            .collect()
    }

    /// An entry's link afterwards. A module that is renamed is renamed in its uses too.
    fn link(&self, file: FileId, entry: &Entry, editor: &mut Editor) -> Link {
        let (old, mut link) = (&entry.link, entry.link.clone());
        let Some(new) = self
            .respelled(file, &module_name(old))
            .filter(|_| !old.exports)
        else {
            return link;
        };
        let is_plain = old.imported == Imported::Module && old.local == old.specifier;
        let has_own_name = is_plain || old.imported == Imported::Submodule(old.local.clone());
        if !old.is_module()
            || (old.imported == Imported::Module && (!is_plain || old.local.contains('.')))
        {
            link.local = if is_plain {
                new.as_str().into()
            } else {
                link.local
            };
            link.specifier = new.into();
            return link;
        }
        let name = new.rsplit('.').next().unwrap_or_default();
        (link.specifier, link.imported) = match specifiers::split(&new) {
            Some((package, name)) => (package.into(), Imported::Submodule(name.into())),
            None => (name.into(), Imported::Module),
        };
        let (facts, top) = (self.program.facts(file), self.program.top_level(file));
        let is_taken = !facts.named(name).is_empty()
            || facts
                .refs
                .iter()
                .any(|it| it.kind == RefKind::Name && it.name == name);
        let is_dotted_too = top
            .entries
            .iter()
            .any(|it| it.link.local.contains('.') && it.link.bound() == old.local);
        let is_for_others = top.is_entry
            && paths::folder(self.new_path(file))
                != self
                    .stems
                    .values()
                    .map(|it| paths::folder(it))
                    .next()
                    .unwrap_or_default();
        if has_own_name && name != old.local && !is_taken && !is_for_others {
            link.local = name.into();
            self.uses(file, entry)
                .into_iter()
                .filter(|_| !is_dotted_too)
                .for_each(|span| editor.replace(span, name));
        }
        link
    }

    /// Respells `a.b.name` where `import a.b` or `import a` binds the `a`.
    fn dotted_uses(&self, file: FileId, editor: &mut Editor) {
        let (text, top) = (&self.program.file(file).text, self.program.top_level(file));
        let plain = || {
            top.entries.iter().filter(|it| {
                it.link.imported == Imported::Module && it.link.local == it.link.specifier
            })
        };
        let is_single = |it: &Entry| {
            !plain().any(|other| {
                other.link.bound() == it.link.bound() && other.link.local.contains('.')
            }) && self.respelled(file, &it.link.specifier).is_some()
        };
        let mut starts: Vec<_> = plain()
            .filter(|it| !is_single(it))
            .flat_map(|it| self.uses(file, it))
            .map(|it| it.start as usize)
            .collect();
        starts.sort();
        starts.dedup();
        for start in starts {
            let rest = &text[start..];
            let dotted = &rest[..rest.len()
                - rest
                    .trim_start_matches(|c| is_word_char(c) || c == '.')
                    .len()];
            if let Some((old, new)) = self.module_prefix(file, dotted) {
                editor.replace((start..start + old.len()).into(), new);
            }
        }
    }

    /// The longest start of a dotted name that is a module, with its new name if it has one.
    fn module_prefix<'d>(&self, file: FileId, dotted: &'d str) -> Option<(&'d str, String)> {
        let mut prefixes =
            std::iter::successors(Some(dotted), |it| it.rsplit_once('.').map(|it| it.0));
        let module = prefixes.find(|it| {
            !it.is_empty()
                && !it.ends_with('.')
                && specifiers::key(self.program, file, it).is_some()
        })?;
        Some((module, self.respelled(file, module)?))
    }
}
