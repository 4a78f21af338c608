//! Respells imports, and the dotted names that they bind, when modules move.

use std::collections::{BTreeMap, BTreeSet};

use recut_index::facts::{Ref, RefKind, TextKind};
use recut_index::linking::{Entry, Imported, Link, Migration, Relinking};
use recut_index::{FileId, Program, RefRef, has_word, is_word_char};
use recut_model::{Refusal, Span, Status};

use super::{from_span, module_name, specifiers, write};
use crate::import_editor::{self, Editor};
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

pub fn relink(migration: &Migration) -> Result<Relinking, Refusal> {
    let mut relinker = Relinker {
        program: migration.program,
        migration,
        stems: BTreeMap::new(),
        relinking: Relinking::default(),
    };
    for (file, to) in migration.moved(&Python) {
        relinker.admit(file, to)?;
    }
    let words: Vec<_> = relinker
        .stems
        .keys()
        .flat_map(|it| it.rsplit('/').take(2))
        .collect();
    if migration.moved(&Python).next().is_none() {
        return Ok(relinker.relinking);
    }
    let is_concerned = |text: &str| {
        text.contains("import_module")
            || text.contains("_modules(")
            || words.iter().any(|it| has_word(text, it))
    };
    for file in migration.concerned(&Python, is_concerned) {
        relinker.file(file);
        relinker.strings(file)?;
    }
    relinker.relinking.created.sort_by(|a, b| a.0.cmp(&b.0));
    relinker.relinking.created.dedup();
    Ok(relinker.relinking)
}

struct Relinker<'a> {
    program: &'a Program<'a>,
    migration: &'a Migration<'a>,
    /// The new stem of each module, and of each folder that moves whole.
    stems: BTreeMap<String, String>,
    relinking: Relinking,
}

impl Relinker<'_> {
    fn admit(&mut self, file: FileId, to: &str) -> Result<(), Refusal> {
        let (program, path) = (self.program, self.program.path(file));
        let moves_whole = |folder: &str| self.migration.takes_whole(folder);
        let (mut old, mut new) = (modules::stem(path), modules::stem(to));
        if old != new && old == paths::folder(path) && !moves_whole(old) {
            return Err(program.blocked(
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
            return Err(program.blocked(
                file,
                0,
                format!("tools treat {path} and {to} differently, by their names and places"),
                "Make the move by hand.",
            ));
        }
        if is_found(path)[2] {
            let moved = |it| program.path_after(self.migration.moves, it);
            let had = super::conftests(program, path).into_iter().map(moved);
            let gets = super::conftests(self.migration.after, to).into_iter();
            if !had.eq(gets.map(|it| self.migration.after.path(it))) {
                return Err(program.blocked(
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
            self.migration.after.sources.find(&it.0).is_none()
                && (self.migration.moves.len() <= 2
                    || specifiers::is_package(program, paths::folder(path)))
        };
        self.relinking
            .created
            .extend(made.filter(is_missing).collect::<Vec<_>>());
        while old != new {
            self.stems
                .entry(old.to_owned())
                .or_insert_with(|| new.to_owned());
            (old, new) = (paths::folder(old), paths::folder(new));
            if old.is_empty()
                || new.is_empty()
                || self.migration.moves.len() == 1
                || !moves_whole(old)
            {
                break;
            }
        }
        Ok(())
    }

    /// The name that `file` must now write for a module. `None` if the old one serves.
    fn respelled(&self, file: FileId, dotted: &str) -> Option<String> {
        let (key, from) = (
            specifiers::key(self.program, file, dotted)?,
            self.migration.new_path(file),
        );
        let stem = self.stems.get(&key).unwrap_or(&key);
        let new = match dotted.starts_with('.') {
            true if specifiers::key(
                self.migration.after,
                self.migration.after.sources.find(from)?,
                dotted,
            )
            .as_ref()
                == Some(stem) =>
            {
                return None;
            }
            true => specifiers::relative(self.migration.after, from, stem),
            false if *stem == key => return None,
            false => None,
        };
        let new = new.unwrap_or_else(|| {
            specifiers::absolute(
                self.migration.after,
                from,
                stem,
                specifiers::root_of(dotted, &key),
            )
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
            && paths::folder(self.migration.new_path(file))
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
        let (facts, top) = (self.program.facts(file), self.program.top_level(file));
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
        let roots = plain()
            .filter(|it| !is_single(it))
            .flat_map(|it| self.uses(file, it));
        for root in BTreeSet::from_iter(roots) {
            let member = |of: &&Ref| {
                facts.refs.iter().find(|it| {
                    facts
                        .receiver(it)
                        .is_some_and(|it| facts[it].span == of.span)
                })
            };
            let first = facts.refs.iter().find(|it| it.span == root);
            let parts: Vec<_> = std::iter::successors(first, member).collect();
            let dotted = Vec::from_iter(parts.iter().map(|it| it.name.as_str())).join(".");
            if let Some((old, new)) = self.module_prefix(file, &dotted) {
                editor.replace(
                    Span::new(root.start, parts[old.matches('.').count()].span.end),
                    new,
                );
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

impl Relinker<'_> {
    fn strings(&mut self, file: FileId) -> Result<(), Refusal> {
        let source = self.program.file(file);
        for text in source
            .facts
            .texts
            .iter()
            .filter(|it| !matches!(it.kind, TextKind::Comment | TextKind::Inert))
        {
            let written = text.span.of(&source.text);
            if self.shows_class(file, written) {
                let reason = "this shows a class by its module's name, which changes";
                self.relinking.doubt(file, text.span, reason);
            }
            let dotted = written.split(':').next().unwrap_or_default();
            let is_name = dotted.starts_with(is_word_char)
                && !dotted.ends_with('.')
                && written
                    .chars()
                    .all(|c| is_word_char(c) || matches!(c, '.' | ':'));
            let is_moved = |it: &&str| {
                self.stems
                    .keys()
                    .any(|stem| has_word(it, paths::file_name(stem)))
            };
            let Some((old, new)) = Some(dotted)
                .filter(|it| is_name && is_moved(it))
                .and_then(|it| self.module_prefix(file, it))
            else {
                continue;
            };
            let call = source.text[..text.span.start as usize]
                .trim_end_matches(['"', '\''])
                .trim_end();
            if TAKE_NAMES.iter().any(|it| call.ends_with(it)) {
                let span = Span::new(text.span.start, text.span.start + old.len() as u32);
                self.relinking.edits.push((file, span, new.into()));
            } else if written.contains(['.', ':']) && !written.ends_with(".py")
                || source.text.contains("import_module")
                || source.text.contains("__import__")
            {
                self.relinking
                    .doubt(file, text.span, "code may import the module by this string");
            }
        }
        if self.migration.changes_folder(file) {
            self.moved_away(file);
        }
        self.require_no_computed_import(file)
    }

    /// Whether a string, or a pattern for one, holds the `repr` of a moved class or its instance.
    fn shows_class(&self, file: FileId, written: &str) -> bool {
        let shown = written.match_indices('<').map(|(at, _)| {
            written[at + 1..]
                .trim_start_matches("class ")
                .trim_start_matches(['\'', '\\'])
        });
        let mut names = shown.map(|it| {
            it.split([' ', '\'', '>'])
                .next()
                .unwrap_or_default()
                .replace('\\', "")
        });
        names.any(|it| {
            it.contains('.')
                && it.starts_with(is_word_char)
                && self.module_prefix(file, &it).is_some()
        })
    }

    fn moved_away(&mut self, file: FileId) {
        let (program, top) = (self.program, self.program.top_level(file));
        let whole = self
            .migration
            .takes_whole(paths::folder(program.path(file)))
            && self.migration.moves.len() > 1;
        let depth = |path: &str| path.matches('/').count();
        let is_alike = whole && depth(program.path(file)) == depth(self.migration.new_path(file));
        if !is_alike {
            self.relinking.doubt_anchors(program, file);
        }
        let is_beside = |it: &&Entry| {
            let key = specifiers::key(program, file, &it.link.specifier)
                .filter(|_| !it.link.specifier.is_empty());
            key.is_some_and(|key| {
                specifiers::root_of(&it.link.specifier, &key)
                    == Some(paths::folder(program.path(file)))
            })
        };
        let beside = top
            .entries
            .iter()
            .filter(|_| top.as_program.is_some() && !whole)
            .find(is_beside);
        let reason = "run as a program from its new folder, the file wouldn't find this module";
        if let Some(entry) = beside {
            self.relinking.doubt(file, entry.span, reason);
        }
    }

    /// Refuses where a package's modules are imported by a name that is built, or are listed.
    fn require_no_computed_import(&self, file: FileId) -> Result<(), Refusal> {
        let (program, source) = (self.program, self.program.file(file));
        for call in &source.facts.calls {
            let name = source.facts.head_name(call.callee);
            let is_listing = matches!(name, "iter_modules" | "walk_packages");
            let Some(first) = call
                .args
                .first()
                .filter(|_| is_listing || matches!(name, "import_module" | "__import__"))
            else {
                continue;
            };
            let (first, whole) = (first.span.of(&source.text), call.span.of(&source.text));
            let is_literal = first.starts_with(['"', '\''])
                && first[1..]
                    .trim_end_matches(['"', '\''])
                    .chars()
                    .all(|c| is_word_char(c) || c == '.');
            let is_own = ["__name__", "__package__", "(__path__"]
                .iter()
                .any(|it| whole.contains(it));
            let may_load = |(old, new): &(&String, &String)| {
                let package = paths::folder(old);
                let names_package = has_word(whole, paths::file_name(package))
                    || (is_own && package == paths::folder(program.path(file)));
                let moves_along = is_own
                    && self.stems.contains_key(package)
                    && paths::file_name(old) == paths::file_name(new);
                let is_listed_still = is_listing && package == paths::folder(new);
                let may_be_named = !is_literal
                    || (first.contains("\".") || first.contains("'."))
                        && has_word(first, paths::file_name(old));
                names_package && may_be_named && !moves_along && !is_listed_still
            };
            if let Some((old, _)) = self.stems.iter().find(may_load) {
                let reason = format!("{old} may be loaded by a name that is built at run time");
                let refusal = Refusal::new(
                    Status::Unproven,
                    reason,
                    "Make that import literal, or make the move by hand.",
                );
                return Err(refusal.at(program.place(file, call.span.start, "the import")));
            }
        }
        Ok(())
    }
}
