//! Respells specifiers when files move.

use std::sync::LazyLock;

use recut_index::linking::{AnchoredTo, Migration, Relinking};
use recut_index::{FileId, Program, has_word, word_offsets};
use recut_model::{Refusal, Span, Status};
use regex::Regex;

use super::top_level::ANCHORS;
use super::{settings, specifiers};
use crate::paths;
use crate::typescript::{TypeScript, modules};

/// A path that is looked up from the file's own place, outside an import.
static LOCATED: LazyLock<Regex> = LazyLock::new(|| {
    let opening = r#"(?:\.resolve\(|\.u[nN]mock\(|\.importActual(?:<.*>)?\(|import\(|require\(|<reference path=|@import .* from |new\s+URL\s*\()\s*["'`]"#;
    Regex::new(&format!(
        r#"{opening}(\.\.?/[^"'`$*]*)(["'`]\s*\+|\$\{{|["'`])"#
    ))
    .expect("the pattern is valid")
});

/// The specifier of an import or an export that starts a line of a component.
static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?m)^[ \t]*(?:import\s*|(?:import|export)\b[\w\s,{}*$]+\bfrom\s*)["']([^"'\n]+)["']"#,
    )
    .expect("the pattern is valid")
});

pub fn companions(program: &Program, file: FileId, to: &str) -> Vec<(FileId, String)> {
    let renamed = |twin: FileId| {
        let path = program.path(twin);
        (
            twin,
            format!(
                "{}{}",
                specifiers::bare(to),
                &path[specifiers::bare(path).len()..]
            ),
        )
    };
    // A test runner finds these beside the file, by its name.
    let satellites = [("__mocks__", ""), ("__snapshots__", ".snap")]
        .into_iter()
        .filter_map(|(folder, ending)| {
            let beside = |path| {
                paths::join(
                    paths::folder(path),
                    &format!("{folder}/{}{ending}", paths::file_name(path)),
                )
            };
            Some((
                program.sources.find(&beside(program.path(file))?)?,
                beside(to)?,
            ))
        });
    let twins = modules::twins(program, file).into_iter().map(renamed);
    twins.chain(satellites).collect()
}

pub fn relink(migration: &Migration) -> Result<Relinking, Refusal> {
    let Migration { program, moves, .. } = *migration;
    let paths = || {
        moves
            .iter()
            .flat_map(|(&file, to)| [program.path(file), to])
    };
    let mut words: Vec<_> = paths()
        .flat_map(|it| {
            [
                crate::typescript::DESCRIPTOR.module_word(it),
                paths::file_name(paths::folder(it)).to_owned(),
            ]
        })
        .collect();
    words.extend(["index", "import(", "require("].map(str::to_owned));
    words.sort();
    words.dedup();
    let has_index = paths().any(|it| paths::file_name(it).starts_with("index."));
    let mut files = migration.concerned(&TypeScript, |text| {
        has_index
            || words
                .iter()
                .any(|it| has_word(text, it) || (it.ends_with('(') && text.contains(it)))
    });
    let is_component = |&it: &FileId| {
        super::CONVENTIONS
            .hosts
            .contains(&paths::extension(program.path(it)))
            && program.sources.problem(it).is_none()
    };
    files.extend(program.sources.ids().filter(is_component));
    files.sort();
    files.dedup();
    let mut relinker = Relinker {
        program,
        migration,
        relinking: Relinking::default(),
    };
    for file in files {
        relinker.file(file)?;
    }
    Ok(relinker.relinking)
}

struct Relinker<'a> {
    program: &'a Program<'a>,
    migration: &'a Migration<'a>,
    relinking: Relinking,
}

impl Relinker<'_> {
    fn file(&mut self, file: FileId) -> Result<(), Refusal> {
        let (source, old) = (self.program.file(file), self.program.path(file));
        let new = self.migration.new_path(file).to_owned();
        if let Some(reason) =
            settings::kinds_differ((self.program, old), (self.migration.after, &new))
        {
            let next = "Keep the file's extension, and its package.";
            return Err(self.program.blocked(file, 0, reason, next));
        }
        let written = source
            .facts
            .imports
            .iter()
            .filter(|it| !it.specifier.is_empty());
        for import in written {
            self.specifier(file, import.span, &import.specifier);
        }
        if source.language.is_none() {
            self.component(file);
        }
        // Some are in comments, and others have comments in them.
        let code = self.program.uncommented(file);
        for found in LOCATED
            .captures_iter(&source.text)
            .chain(LOCATED.captures_iter(&code))
        {
            let (Some(path), Some(after)) = (found.get(1), found.get(2)) else {
                continue;
            };
            let span = Span::from(path.range());
            let rest = Span::from(after.end()..source.text.len());
            let is_from_here = || {
                !found[0].starts_with("new")
                    || self.program.compact(file, rest).starts_with(",import.meta")
            };
            let is_of_module = !found[0].starts_with(".resolve")
                || ["require", "meta"]
                    .iter()
                    .any(|it| source.text[..found.get_match().start()].ends_with(it));
            if after.as_str().ends_with(['+', '{']) {
                self.computed(file, span)?;
            } else if is_of_module
                && is_from_here()
                && !source.facts.imports.iter().any(|it| it.span == span)
            {
                self.specifier(file, span, path.as_str());
            }
        }
        if self.migration.changes_folder(file) {
            self.relinking.doubt_anchors(self.program, file);
        }
        Ok(())
    }

    fn component(&mut self, file: FileId) {
        let (text, path) = (self.program.sources.text(file), self.program.path(file));
        let is_in_script = |at: usize| match path.ends_with(".astro") {
            true => text[..at].matches("---").count() == 1,
            false => text[..at].rfind("<script") > text[..at].rfind("</script"),
        };
        let specifiers = STATEMENT.captures_iter(text).filter_map(|it| it.get(1));
        for found in specifiers.filter(|it| is_in_script(it.start())) {
            self.specifier(file, found.range().into(), found.as_str());
        }
        let has_left = self.migration.changes_folder(file);
        let anchors = ANCHORS
            .iter()
            .filter(|it| has_left && matches!(it.1, AnchoredTo::Path | AnchoredTo::Folder));
        for at in anchors.filter_map(|it| text.find(it.0)) {
            let reason = "this depends on the folder that the file is in";
            self.relinking.doubt(file, Span::at(at as u32), reason);
        }
        let name = crate::typescript::DESCRIPTOR.module_word(path);
        let own_tag = word_offsets(text, &format!("<{name}"))
            .next()
            .filter(|_| name.starts_with(char::is_uppercase));
        if let Some(at) = own_tag.filter(|_| {
            name != crate::typescript::DESCRIPTOR.module_word(self.migration.new_path(file))
        }) {
            let reason = "a component calls itself by the name of its file";
            self.relinking.doubt(file, Span::at(at as u32), reason);
        }
    }

    fn specifier(&mut self, file: FileId, span: Span, specifier: &str) {
        let (program, after) = (self.program, self.migration.after);
        let Some(importer) = after.sources.find(self.migration.new_path(file)) else {
            return;
        };
        let respelled = match specifiers::files(program, file, specifier).first() {
            Some(&target) => {
                let to = self.migration.new_path(target);
                let is_kept = specifiers::files(after, importer, specifier)
                    .iter()
                    .any(|&it| after.path(it) == to);
                (!is_kept).then(|| {
                    specifiers::like(after, importer, to, (specifier, program.path(target)))
                })
            }
            None => self.unresolved(file, specifier),
        };
        if let Some(new) = respelled.filter(|it| it != specifier) {
            self.relinking.edits.push((file, span, new.into()));
        }
    }

    /// A relative path to something that isn't code, or isn't there.
    fn unresolved(&self, file: FileId, specifier: &str) -> Option<String> {
        let (path, query) = specifier.split_at(specifier.find('?').unwrap_or(specifier.len()));
        let old = paths::join(paths::folder(self.program.path(file)), path)
            .filter(|_| specifiers::is_relative(path))?;
        let new = match (
            self.program.sources.find(&old),
            self.program.sources.under(&old).next(),
        ) {
            (Some(target), _) => self.migration.new_path(target),
            (None, Some(inner)) if self.migration.takes_whole(&old) => self
                .migration
                .new_path(inner)
                .strip_suffix(&self.program.path(inner)[old.len()..])
                .unwrap_or(&old),
            _ => &old,
        };
        let slash = if path.ends_with('/') { "/" } else { "" };
        let is_kept =
            paths::join(paths::folder(self.migration.new_path(file)), path).as_deref() == Some(new);
        (!is_kept).then(|| {
            format!(
                "{}{slash}{query}",
                specifiers::relative(self.migration.new_path(file), new)
            )
        })
    }

    /// The start of a specifier whose end is made at run time.
    fn computed(&mut self, file: FileId, span: Span) -> Result<(), Refusal> {
        let (program, prefix) = (self.program, span.of(&self.program.file(file).text));
        let (folder, start) = prefix.split_at(prefix.rfind('/').map_or(0, |at| at + 1));
        let respelled = self
            .unresolved(file, folder)
            .unwrap_or_else(|| folder.to_owned());
        let ends = (
            paths::join(paths::folder(program.path(file)), folder),
            paths::join(paths::folder(self.migration.new_path(file)), &respelled),
        );
        let (Some(old), Some(new)) = ends else {
            return Ok(());
        };
        let is_lost = |it: &FileId| {
            let rest = paths::relative(&old, program.path(*it));
            *it != file
                && rest.starts_with(start)
                && rest != paths::relative(&new, self.migration.new_path(*it))
        };
        if let Some(lost) = program.sources.under(&old).find(is_lost) {
            let reason = format!(
                "{} may be loaded by a name that is built at run time",
                program.path(lost)
            );
            let refusal = Refusal::new(
                Status::Unproven,
                reason,
                "Move the whole folder, or make that import literal.",
            );
            return Err(refusal.at(program.place(file, span.start, "the import")));
        }
        if respelled != folder {
            self.relinking
                .edits
                .push((file, span, format!("{respelled}{start}").into()));
        }
        Ok(())
    }
}
