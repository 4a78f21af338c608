//! Modules, and which files make up a package. Every build tag counts.

use std::rc::Rc;

use recut_index::facts::{Kind, ScopeId};
use recut_index::{DeclRef, FileId, Module, OutsideKind, Program, Type, Value, has_word};

use super::Go;
use super::notes::NAMES;
use crate::paths;
use crate::syntax::skip_trivia;

/// What stands before a file's first declaration.
#[derive(Clone, Copy, Default)]
struct Header<'t> {
    package: &'t str,
    /// A program beside a package, kept out of it by `//go:build ignore`.
    is_script: bool,
}

fn header(text: &str) -> Header<'_> {
    let text = text.trim_start_matches('\u{feff}');
    let clause = skip_trivia(text, &["//"]);
    let mut comments = text[..text.len() - clause.len()]
        .lines()
        .filter_map(|it| it.trim().strip_prefix("//"));
    let is_ignored = comments.any(|it| matches!(it.trim(), "go:build ignore" | "+build ignore"));
    let name = clause
        .strip_prefix("package")
        .map(|it| skip_trivia(it, &["//"]));
    let package = name.and_then(|it| it.split(|c| !recut_index::is_word_char(c)).next());
    Header {
        package: package.unwrap_or_default(),
        is_script: is_ignored && package == Some("main"),
    }
}

/// A folder and a package name, joined by `:`. A folder's external tests are another package.
pub fn package_of(program: &Program, file: FileId) -> Rc<String> {
    let path = program.path(file);
    let key = || {
        let name = header(program.sources.text(file)).package;
        format!("{}:{name}", paths::folder(path))
    };
    program
        .memo(&format!("go package {path}"), key)
        .unwrap_or_default()
}

pub fn same_package(program: &Program, one: FileId, other: FileId) -> bool {
    one == other || package_of(program, one) == package_of(program, other)
}

pub fn split(package: &str) -> (&str, &str) {
    package.rsplit_once(':').unwrap_or_default()
}

pub fn files_in(program: &Program, folder: &str) -> Rc<Vec<FileId>> {
    let list = || {
        let is_there = |&file: &FileId| {
            let path = program.path(file);
            paths::folder(path) == folder && path.ends_with(".go")
        };
        program.sources.under(folder).filter(is_there).collect()
    };
    program
        .memo(&format!("go folder {folder}"), list)
        .unwrap_or_default()
}

pub fn files_of(program: &Program, package: &str) -> Vec<FileId> {
    let all = files_in(program, split(package).0);
    let belongs = |file: &FileId| *package_of(program, *file) == package;
    all.iter().copied().filter(belongs).collect()
}

/// Every declaration of `name` in a package's files, in any scope.
pub fn declarations(program: &Program, package: &str, name: &str) -> Rc<Vec<DeclRef>> {
    let find = || {
        let mut files = files_of(program, package);
        if split(package).0 == "<prelude>" {
            files.push(program.sources.prelude(&Go));
        }
        files.retain(|&file| has_word(program.sources.text(file), name));
        if files.len() > 1 {
            program.sources.preload(&files);
        }
        let in_file = |file: FileId| {
            let named = program.facts(file).named(name).iter();
            named.map(move |&id| DeclRef::new(file, id))
        };
        files.into_iter().flat_map(in_file).collect()
    };
    program
        .memo(&format!("go {package} {name}"), find)
        .unwrap_or_default()
}

/// The package-level declarations of `name` that `from` sees: several where build tags choose.
pub fn members(program: &Program, package: &str, name: &str, from: FileId) -> Vec<DeclRef> {
    let is_member = |decl: &DeclRef| {
        let own = program.decl(*decl);
        own.scope == ScopeId::FILE && own.space == NAMES && own.kind != Kind::Import
    };
    let all = declarations(program, package, name);
    let mut found: Vec<_> = all.iter().copied().filter(is_member).collect();
    if found.len() > 1 && split(package).1 == "main" {
        let is_script = |file| header(program.sources.text(file)).is_script;
        match is_script(from) {
            true if found.iter().any(|decl| decl.file == from) => found.retain(|d| d.file == from),
            true => {}
            false => found.retain(|decl| !is_script(decl.file)),
        }
    }
    found
}

pub fn is_vendored(path: &str) -> bool {
    path.starts_with("vendor/") || path.contains("/vendor/")
}

pub fn is_standard(import_path: &str) -> bool {
    !import_path.split('/').next().unwrap_or("").contains('.')
}

/// An import path that a `go.mod` or `go.work` maps to a folder.
struct Mapping {
    prefix: String,
    folder: String,
    /// The folder of the file that says so.
    source: String,
}

fn mappings(program: &Program) -> Vec<Mapping> {
    let mut all = Vec::new();
    for file in program.sources.ids() {
        let path = program.path(file);
        if !matches!(paths::file_name(path), "go.mod" | "go.work") || is_vendored(path) {
            continue;
        }
        let source = paths::folder(path);
        for line in program
            .sources
            .text(file)
            .trim_start_matches('\u{feff}')
            .lines()
        {
            let code = line.split("//").next().unwrap_or_default();
            let words = code.split_whitespace().filter(|&word| word != "replace");
            let words: Vec<_> = words.map(|word| word.trim_matches(['"', '`'])).collect();
            let (prefix, folder) = match words[..] {
                ["module", prefix] => (prefix, Some(source.to_owned())),
                [prefix, .., "=>", to] if to.starts_with('.') => (prefix, paths::join(source, to)),
                _ => continue,
            };
            all.extend(folder.map(|folder| Mapping {
                prefix: prefix.to_owned(),
                folder,
                source: source.to_owned(),
            }));
        }
    }
    all
}

/// The folders in which an import path may be, likeliest first.
fn folders(program: &Program, from: &str, import_path: &str) -> Vec<String> {
    if import_path.starts_with('.') {
        return Vec::from_iter(paths::join(paths::folder(from), import_path));
    }
    let mappings = program.memo("go modules", || mappings(program));
    let mappings = mappings.unwrap_or_default();
    let mut mapped: Vec<_> = mappings
        .iter()
        .filter_map(|mapping| {
            let rest = import_path.strip_prefix(&mapping.prefix)?;
            let rest = rest.strip_prefix('/').or(rest.is_empty().then_some(""))?;
            let distance = paths::ancestors(from).position(|folder| folder == mapping.source);
            let rank = (rest.len(), distance.unwrap_or(usize::MAX));
            Some((rank, paths::join(&mapping.folder, rest)?))
        })
        .collect();
    mapped.sort();
    let vendored = |folder| paths::join(folder, &format!("vendor/{import_path}"));
    let mut all: Vec<_> = mapped.into_iter().map(|(_, folder)| folder).collect();
    all.extend(paths::ancestors(from).filter_map(vendored));
    // With no module, the repository's own import path isn't written anywhere.
    if mappings.is_empty() && !is_standard(import_path) {
        let tails = import_path.match_indices('/');
        all.extend(tails.map(|(at, _)| import_path[at + 1..].to_owned()));
    }
    all
}

pub fn resolve(program: &Program, from: FileId, import_path: &str) -> Type {
    let path = program.path(from);
    let importable = |folder: &String| {
        let files = files_in(program, folder);
        let packages = files.iter().map(|&file| package_of(program, file));
        packages.min_by_key(|key| key.ends_with("_test") || key.ends_with(":main"))
    };
    let package = match import_path {
        // Only `//go:linkname` can name it.
        "main" => Some(package_of(program, from)).filter(|own| own.ends_with(":main")),
        _ => folders(program, path, import_path)
            .iter()
            .find_map(importable),
    };
    match package {
        Some(package) => Type::from(Value::Module(Module {
            key: package.as_str().into(),
            scopes: Rc::new([]),
        })),
        None if import_path == "main" => Type::unknown(),
        None if is_standard(import_path) => Type::outside(OutsideKind::StandardModule, import_path),
        None => Type::outside(OutsideKind::Module, import_path),
    }
}
