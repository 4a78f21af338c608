//! The census of a path: every way of reaching a moved file is edited, is prose, or is unknown.
//!
//! | Module | Finds |
//! |---|---|
//! | `mentions` | The old path or module name, in text that no import rule edited |
//! | `globs` | Patterns that match only one of the old path and the new |
//! | `listings` | Code that reaches the file by way of its folder |
//! | `neighbours` | What the moved code finds by its own place |
//! | `unimported` | Files that are found in some other way than by an import |

mod globs;
mod listings;
mod mentions;
mod neighbours;
mod spelling;
mod unimported;

use recut_index::linking::{Moves, Relocation};
use recut_index::{FileId, Program, paths};
use recut_model::Span;

use crate::Changes;
pub use mentions::report_unresolved_imports;
pub use neighbours::report_relative_paths;
use spelling::OldPath;

/// A file or a folder that moves.
struct Move<'a> {
    program: &'a Program<'a>,
    from: &'a str,
    to: &'a str,
    moves: &'a Moves,
}

impl Move<'_> {
    fn new_path(&self, file: FileId) -> &str {
        self.program.path_after(self.moves, file)
    }

    /// The moved files, but for those whose whole project moves, and to which nothing changes.
    fn displaced(&self) -> Vec<(FileId, &str)> {
        let paths = self.moves.keys().map(|&file| self.program.path(file));
        let is_root = |path| (self.program.sources.languages()).lists(|it| it.project.roots, path);
        let manifests = paths.filter(|it| *it != self.from && is_root(paths::file_name(it)));
        let projects: Vec<_> = manifests.map(paths::folder).collect();
        let stays =
            |file| !(projects.iter()).any(|it| paths::is_within(self.program.path(file), it));
        let all = self.moves.iter().map(|(&file, to)| (file, to.as_str()));
        all.filter(|it| stays(it.0)).collect()
    }
}

/// `from` and `to` are what was asked for. `changes` holds every edit already.
pub fn report(program: &Program, (from, to): (&str, &str), moves: &Moves, changes: &mut Changes) {
    let it = Move {
        program,
        from,
        to,
        moves,
    };
    mentions::report(&it, changes);
    globs::report(&it, changes);
    listings::report(&it, changes);
    for (&file, to) in moves {
        let whole = Span::from(0..program.sources.text(file).len());
        report_relative_paths(program, (file, whole), to, moves, changes);
    }
    for (file, to) in it.displaced() {
        let relocation = Relocation {
            file,
            spans: None,
            to,
            moves,
        };
        report_risks(program, &relocation, changes);
    }
    neighbours::report_companions(&it, changes);
    report_links(program, changes);
    unimported::report(&it, changes);
}

pub fn report_risks(program: &Program, relocation: &Relocation, changes: &mut Changes) {
    let risks = program
        .linker(relocation.file)
        .map(|it| it.risks(program, relocation));
    changes.risk(risks.into_iter().flatten());
}

/// An import that suits a file's own folder may not suit that of a link to it.
pub fn report_links(program: &Program, changes: &mut Changes) {
    for file in changes.edited_files() {
        let (path, first) = (
            program.path(file),
            changes.edits(file).first().map(|it| it.0),
        );
        let (Some(language), Some(span)) = (program.sources.language(file), first) else {
            continue;
        };
        let links = program.memo(language.id(), || program.sources.inner_links(language));
        let mut links = (links.iter().flat_map(|it| it.iter())).filter(|it| language.claims(&it.0));
        if let Some((link, _)) =
            links.find(|it| it.1 == path && paths::folder(&it.0) != paths::folder(path))
        {
            let reason = format!(
                "the file is also loaded as {link}, from where its new imports may lead nowhere"
            );
            changes.doubt(file, span, "linked_file", reason);
        }
    }
}

fn is_edited(changes: &Changes, file: FileId, span: Span) -> bool {
    let mut edits = changes.edits(file).iter();
    edits.any(|(at, _)| at.start < span.end && span.start < at.end)
}

/// The line around an offset, before it and from it on.
fn line_around(text: &str, at: usize) -> (&str, &str) {
    const MAX_BYTES: usize = 400;
    let before = &text[text.ceil_char_boundary(at.saturating_sub(MAX_BYTES))..at];
    let after = &text[at..text.floor_char_boundary(at + MAX_BYTES)];
    (
        before.rsplit('\n').next().unwrap_or_default(),
        after.lines().next().unwrap_or_default(),
    )
}

/// Whether a file is only for people to read, or is a tool's record of the files that there were.
fn is_document(path: &str) -> bool {
    const EXTENSIONS: [&str; 11] = [
        "adoc", "diff", "lock", "log", "map", "markdown", "md", "mdx", "po", "rst", "txt",
    ];
    let name = paths::file_name(path);
    let is_settings = name.contains("requirements") || name == "CMakeLists.txt";
    match paths::extension(name) {
        _ if name.contains("checksum") || name.contains("-lock.") || name.ends_with(".sum") => true,
        "" => !name.contains(char::is_lowercase) && name != "CODEOWNERS" && name != "BUILD",
        extension => EXTENSIONS.contains(&extension) && !is_settings,
    }
}

/// Whether a place in a file of no known language is a comment or a sentence.
fn is_prose(path: &str, text: &str, at: usize) -> bool {
    // What a documentation tool imports, includes or runs.
    const DIRECTIVES: [&str; 9] = [
        ".. auto",
        ".. literalinclude::",
        ".. include::",
        ".. image::",
        ".. figure::",
        "::: ",
        ">>> ",
        "--8<--",
        "{{#include",
    ];
    let line = line_around(text, at).0.trim_start();
    let is_import = path.ends_with(".mdx") && line.starts_with("import ");
    match is_document(path) {
        true => !is_import && !DIRECTIVES.iter().any(|it| line.starts_with(it)),
        false => {
            ["#", "//", "<!--"].iter().any(|it| line.starts_with(it))
                && !line.starts_with("#include")
        }
    }
}

/// Whether Sphinx or mkdocstrings takes what starts at an offset for a dotted name.
fn is_module_directive(text: &str, at: u32) -> bool {
    let before = line_around(text, at as usize).0.trim_start();
    let name = before
        .strip_prefix(".. ")
        .and_then(|it| it.strip_suffix(":: "));
    before == "::: " || name.is_some_and(|it| it.starts_with("auto") || it.ends_with("module"))
}

/// Whether a document has a tool import the name at an offset from `module`.
pub fn is_documented_from(text: &str, at: u32, module: &str) -> bool {
    let before = &text[..at as usize];
    let current = || Some(before.rsplit_once("module:: ")?.1.lines().next()?.trim());
    match before
        .strip_suffix('.')
        .and_then(|it| it.strip_suffix(module))
    {
        Some(start) => is_module_directive(text, start.len() as u32),
        None => is_module_directive(text, at) && current() == Some(module),
    }
}
