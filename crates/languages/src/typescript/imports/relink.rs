//! Respells specifiers when files move.

use std::sync::LazyLock;

use recut_index::linking::{Moves, Relinking};
use recut_index::{FileId, Program, word_offsets};
use recut_model::{Refusal, Span, Status};
use regex::Regex;

use super::{settings, specifiers};
use crate::import_editor::blocked;
use crate::paths;
use crate::typescript::{TypeScript, modules};

/// A path that is looked up from the file's own place, outside an import.
static LOCATED: LazyLock<Regex> = LazyLock::new(|| {
    let opening = r#"(?:\.resolve\(|\.u[nN]mock\(|\.importActual(?:<.*>)?\(|import\(|require\(|<reference path=|@import .* from |new URL\()\s*["'`]"#;
    Regex::new(&format!(
        r#"{opening}(\.\.?/[^"'`$*]*)(["'`]\s*\+|\$\{{|["'`](?:,\s*import\.meta)?)"#
    ))
    .expect("the pattern is valid")
});

/// Files that hold a module among markup, which recut doesn't parse.
const COMPONENTS: [&str; 3] = ["astro", "svelte", "vue"];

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

pub fn relink(program: &Program, after: &Program, moves: &Moves) -> Result<Relinking, Refusal> {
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
    let mut files = program.sources.search(Some(&TypeScript), |text| {
        has_index
            || words.iter().any(|it| {
                word_offsets(text, it).next().is_some() || (it.ends_with('(') && text.contains(it))
            })
    });
    files.extend(
        moves
            .keys()
            .filter(|&&it| program.sources.is_in(it, &TypeScript)),
    );
    let is_component = |&it: &FileId| {
        COMPONENTS.contains(&paths::extension(program.path(it)))
            && program.sources.problem(it).is_none()
    };
    files.extend(program.sources.ids().filter(is_component));
    files.sort();
    files.dedup();
    program.sources.preload(&files);
    let mut relinker = Relinker {
        program,
        after,
        moves,
        relinking: Relinking::default(),
    };
    for file in files {
        relinker.file(file)?;
    }
    Ok(relinker.relinking)
}

struct Relinker<'a> {
    program: &'a Program<'a>,
    after: &'a Program<'a>,
    moves: &'a Moves,
    relinking: Relinking,
}

impl Relinker<'_> {
    fn new_path(&self, file: FileId) -> &str {
        self.moves
            .get(&file)
            .map_or(self.program.path(file), |it| it)
    }

    fn file(&mut self, file: FileId) -> Result<(), Refusal> {
        let (source, old) = (self.program.file(file), self.program.path(file));
        let new = self.new_path(file).to_owned();
        if old != new {
            self.require_same_kind(file, old, &new)?;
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
        for found in LOCATED.captures_iter(&source.text) {
            let (Some(path), Some(after)) = (found.get(1), found.get(2)) else {
                continue;
            };
            let span = Span::from(path.range());
            let is_url = found[0].starts_with("new URL");
            let is_of_module = !found[0].starts_with(".resolve")
                || ["require", "meta"]
                    .iter()
                    .any(|it| source.text[..found.get_match().start()].ends_with(it));
            if after.as_str().ends_with(['+', '{']) {
                self.computed(file, span)?;
            } else if is_of_module
                && (!is_url || after.len() > 1)
                && !source.facts.imports.iter().any(|it| it.span == span)
            {
                self.specifier(file, span, path.as_str());
            }
        }
        let marks = [
            "__dirname",
            "__filename",
            "import.meta.dirname",
            "import.meta.filename",
            "import.meta.glob",
            "fileURLToPath(import.meta.url",
            "require.context",
        ];
        let hits = marks
            .into_iter()
            .filter(|_| paths::folder(old) != paths::folder(&new));
        for at in hits
            .flat_map(|it| source.text.match_indices(it))
            .map(|(at, _)| at as u32)
            .filter(|&at| source.facts.text_at(at).is_none())
        {
            let reason = "this depends on the folder that the file is in".to_owned();
            self.relinking.unknown.push((file, Span::at(at), reason));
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
        let name = crate::typescript::DESCRIPTOR.module_word(path);
        let own_tag = word_offsets(text, &format!("<{name}"))
            .next()
            .filter(|_| name.starts_with(char::is_uppercase));
        if let Some(at) = own_tag
            .filter(|_| name != crate::typescript::DESCRIPTOR.module_word(self.new_path(file)))
        {
            let reason = "a component calls itself by the name of its file".to_owned();
            self.relinking
                .unknown
                .push((file, Span::at(at as u32), reason));
        }
    }

    fn require_same_kind(&self, file: FileId, old: &str, new: &str) -> Result<(), Refusal> {
        let reason = if settings::is_in_module_package(self.program, old)
            != settings::is_in_module_package(self.after, new)
        {
            format!("one of {old} and {new} is an ES module, and the other is CommonJS")
        } else if settings::is_typescript(old) != settings::is_typescript(new)
            || old.contains(".d.") != new.contains(".d.")
        {
            format!("{old} and {new} are different kinds of file")
        } else {
            return Ok(());
        };
        Err(blocked(
            self.program,
            file,
            0,
            reason,
            "Keep the file's extension, and its package.",
        ))
    }

    fn specifier(&mut self, file: FileId, span: Span, specifier: &str) {
        let (program, after) = (self.program, self.after);
        let Some(importer) = after.sources.find(self.new_path(file)) else {
            return;
        };
        let respelled = match specifiers::files(program, file, specifier).first() {
            Some(&target) => {
                let to = self.new_path(target);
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
            (Some(target), _) => self.new_path(target),
            (None, Some(inner))
                if self
                    .program
                    .sources
                    .under(&old)
                    .all(|it| self.moves.contains_key(&it)) =>
            {
                self.new_path(inner)
                    .strip_suffix(&self.program.path(inner)[old.len()..])
                    .unwrap_or(&old)
            }
            _ => &old,
        };
        let slash = if path.ends_with('/') { "/" } else { "" };
        let is_kept = paths::join(paths::folder(self.new_path(file)), path).as_deref() == Some(new);
        (!is_kept).then(|| {
            format!(
                "{}{slash}{query}",
                specifiers::relative(self.new_path(file), new)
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
            paths::join(paths::folder(self.new_path(file)), &respelled),
        );
        let (Some(old), Some(new)) = ends else {
            return Ok(());
        };
        let is_lost = |it: &FileId| {
            let rest = paths::relative(&old, program.path(*it));
            *it != file
                && rest.starts_with(start)
                && rest != paths::relative(&new, self.new_path(*it))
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
