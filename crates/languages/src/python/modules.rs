//! From a module's dotted name to its files.

use recut_index::facts::Name;
use recut_index::{FileId, Module, OutsideKind, Program, Type, Value};
use rustc_hash::FxHashMap;

use super::library::is_standard;
use super::notes::Notes;
use crate::paths;

/// A module's path without its extension, or a package's folder.
pub fn stem(path: &str) -> &str {
    let bare = match paths::extension(path) {
        "py" | "pyi" | "pyw" => path.rsplit_once('.').map_or(path, |(bare, _)| bare),
        _ => path,
    };
    match paths::file_name(bare) {
        "__init__" => paths::folder(bare),
        _ => bare,
    }
}

fn child(folder: &str, dotted: &str) -> String {
    paths::join(folder, &dotted.replace('.', "/")).unwrap_or_default()
}

fn files_at(program: &Program, bare: &str) -> Vec<FileId> {
    let find = |extension| program.sources.find(&format!("{bare}.{extension}"));
    ["py", "pyi", "pyw"].into_iter().filter_map(find).collect()
}

fn package_files(program: &Program, folder: &str) -> Vec<FileId> {
    files_at(program, &child(folder, "__init__"))
}

/// The package or module at a stem, with its stub.
fn at_stem(program: &Program, stem: &str) -> Option<Type> {
    let mut files = package_files(program, stem);
    if files.is_empty() {
        files = files_at(program, stem);
    }
    (!files.is_empty()).then(|| program.module_of(stem, &files))
}

fn holds_code(program: &Program, folder: &str) -> bool {
    let mut files = program.sources.under(folder);
    files.any(|file| matches!(paths::extension(program.path(file)), "py" | "pyi"))
}

/// The same, or a folder with no `__init__.py`.
fn at_stem_or_folder(program: &Program, stem: &str) -> Option<Type> {
    at_stem(program, stem)
        .or_else(|| holds_code(program, stem).then(|| program.module_of(stem, &[])))
}

pub fn submodule(program: &Program, of: &Module, name: &str) -> Option<Type> {
    at_stem_or_folder(program, &child(&of.key, name))
}

/// The empty specifier is the file's own module.
pub fn resolve(program: &Program, from: FileId, specifier: &str) -> Type {
    let path = program.path(from);
    if specifier.is_empty() {
        return program.module_of(stem(path), &[from]);
    }
    let dotted = specifier.trim_start_matches('.');
    if let Some(levels_up) = (specifier.len() - dotted.len()).checked_sub(1) {
        let folder = paths::ancestors(path).nth(levels_up);
        let found = folder.and_then(|folder| at_stem_or_folder(program, &child(folder, dotted)));
        return found.unwrap_or_else(Type::unknown);
    }
    absolute(program, from, specifier).unwrap_or_else(|| match is_standard(specifier) {
        true => Type::outside(OutsideKind::StandardModule, specifier),
        false => Type::outside(OutsideKind::Module, specifier),
    })
}

/// `None` for a module outside the repository, and for a namespace package, which may be both.
pub fn absolute(program: &Program, from: FileId, dotted: &str) -> Option<Type> {
    if !program.sources.in_repository(from) {
        return None;
    }
    let path = program.path(from);
    let is_root = |folder: &&str| folder.is_empty() || package_files(program, folder).is_empty();
    let in_root = |root: &str| {
        let found = child(root, dotted);
        // A file named after the library that it imports isn't importing itself.
        let is_itself = found == stem(path) && package_files(program, &found).is_empty();
        at_stem(program, &found).filter(|_| !is_itself)
    };
    let mut near = paths::ancestors(path).filter(is_root);
    if is_standard(dotted) {
        return near.next().and_then(in_root);
    }
    if let Some(found) =
        near.find_map(|root| in_root(root).or_else(|| in_root(&child(root, "src"))))
    {
        return Some(found);
    }
    let (first, rest) = dotted.split_once('.').unwrap_or((dotted, ""));
    let is_root_package = program
        .sources
        .root()
        .file_name()
        .is_some_and(|name| name == first);
    if is_root_package && !package_files(program, "").is_empty() {
        return at_stem_or_folder(program, &child("", rest));
    }
    let places = program.memo("", || Places::gather(program))?;
    let folders = places.0.get(first)?.iter().map(Name::as_str);
    // A test package is often named after the library that it is about.
    let is_in_tests = |path: &str| path.split('/').any(|it| matches!(it, "test" | "tests"));
    let is_importable = |folder: &&str| !is_in_tests(folder) || is_in_tests(path);
    let mut far = folders
        .filter(is_root)
        .filter(is_importable)
        .filter_map(in_root);
    match (far.next(), far.next()) {
        (Some(only), None) => Some(only),
        (Some(_), Some(_)) => Some(Type::unknown()),
        // A file in a package may also be run as a script, and then it sees those beside it.
        _ => in_root(paths::folder(path)).map(|_| Type::unknown()),
    }
}

/// By name: the folders that hold a module or a folder of modules.
struct Places(FxHashMap<Name, Vec<Name>>);

impl Places {
    fn gather(program: &Program) -> Self {
        let mut places: FxHashMap<Name, Vec<Name>> = FxHashMap::default();
        let mut seen = rustc_hash::FxHashSet::default();
        let paths = program.sources.ids().map(|file| program.path(file));
        for path in paths.filter(|path| matches!(paths::extension(path), "py" | "pyi")) {
            let mut at = stem(path);
            while !at.is_empty() && seen.insert(at) {
                let folders = places.entry(paths::file_name(at).into()).or_default();
                at = paths::folder(at);
                folders.push(at.into());
            }
        }
        Self(places)
    }
}

/// Whether `from source import *` brings in `name`.
pub fn star_admits(program: &Program, source: &Value, name: &str) -> bool {
    let is_public = !name.starts_with('_');
    let Value::Module(module) = source else {
        return is_public;
    };
    module.scopes.iter().any(|scope| {
        let facts = program.facts(scope.file);
        match &Notes::of(program, scope.file).all {
            Some(all) => {
                all.names.iter().any(|&id| facts[id].name == name) || (all.is_open && is_public)
            }
            None => is_public,
        }
    })
}
