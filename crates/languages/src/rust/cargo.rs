//! Packages, their targets and their dependencies, from `Cargo.toml`.

use std::rc::Rc;

use recut_index::{FileId, Program};
use toml::{Table, Value};

use crate::paths;

#[derive(Default)]
pub struct Package {
    /// Whether there is a manifest at all.
    pub exists: bool,
    pub folder: String,
    /// What code calls the library.
    pub library_name: String,
    pub library: Option<FileId>,
    /// The roots of the targets that the manifest gives a path.
    listed_roots: Vec<String>,
    pub dependencies: Vec<Dependency>,
    /// `use` paths start from the crate's root.
    pub is_2015: bool,
    pub is_published: bool,
}

pub struct Dependency {
    /// What code calls it, unless that is left to its own manifest.
    name: String,
    is_renamed: bool,
    /// Where it is, if that is in the repository.
    pub folder: Option<String>,
}

impl Dependency {
    pub fn name(&self, program: &Program) -> String {
        let own = self.folder.as_ref().filter(|_| !self.is_renamed);
        own.map_or_else(
            || self.name.clone(),
            |folder| package_in(program, folder).library_name.clone(),
        )
    }
}

impl Package {
    /// Whether the file is the root of a crate.
    pub fn has_root(&self, path: &str) -> bool {
        let inside = path
            .strip_prefix(&self.folder)
            .unwrap_or(path)
            .trim_start_matches('/');
        let parts: Vec<_> = inside.split('/').collect();
        let is_found = match parts[..] {
            ["build.rs"] | ["src", "lib.rs" | "main.rs"] => true,
            ["src", "bin", ref rest @ ..] | ["tests" | "examples" | "benches", ref rest @ ..] => {
                matches!(rest, [_] | [_, "main.rs"])
            }
            _ => false,
        };
        is_found || self.listed_roots.iter().any(|root| root == path)
    }
}

fn manifest_id(program: &Program, folder: &str) -> Option<FileId> {
    program.sources.find_in(folder, "Cargo.toml")
}

fn manifest(program: &Program, folder: &str) -> Option<Table> {
    let text = program.sources.text(manifest_id(program, folder)?);
    text.trim_start_matches('\u{feff}').parse().ok()
}

pub fn package_of(program: &Program, file: FileId) -> Rc<Package> {
    struct Holder(Rc<Package>);
    let path = program.path(file);
    let search = || {
        let folder = paths::ancestors(path).find(|folder| manifest_id(program, folder).is_some());
        Holder(
            folder
                .map(|folder| package_in(program, folder))
                .unwrap_or_default(),
        )
    };
    program
        .memo(paths::folder(path), search)
        .map(|holder| holder.0.clone())
        .unwrap_or_default()
}

pub fn package_in(program: &Program, folder: &str) -> Rc<Package> {
    let read = || read(program, folder).unwrap_or_default();
    program.memo(folder, read).unwrap_or_default()
}

fn text<'t>(table: Option<&'t Value>, key: &str) -> Option<&'t str> {
    table?.get(key)?.as_str()
}

fn read(program: &Program, folder: &str) -> Option<Package> {
    let own = manifest(program, folder)?;
    let (package, library) = (own.get("package"), own.get("lib"));
    let library_path = paths::join(folder, text(library, "path").unwrap_or("src/lib.rs"));
    let targets = ["bin", "test", "example", "bench"].into_iter();
    let targets = targets
        .filter_map(|kind| own.get(kind)?.as_array())
        .flatten();
    let roots = targets
        .filter_map(|target| text(Some(target), "path"))
        .chain(text(package, "build"));
    let roots = roots.filter_map(|path| paths::join(folder, path));
    let edition = package.and_then(|package| package.get("edition"));
    Some(Package {
        exists: true,
        folder: folder.to_owned(),
        library_name: text(library, "name")
            .or(text(package, "name"))?
            .replace('-', "_"),
        library: library_path
            .as_ref()
            .and_then(|path| program.sources.find(path)),
        listed_roots: roots.chain(library_path.clone()).collect(),
        dependencies: dependencies(program, folder, &own),
        is_2015: edition.is_none_or(|edition| edition.as_str() == Some("2015")),
        is_published: package.and_then(|package| package.get("publish")?.as_bool()) != Some(false),
    })
}

fn dependencies(program: &Program, folder: &str, own: &Table) -> Vec<Dependency> {
    let path = format!("{folder}/Cargo.toml");
    let mut around = paths::ancestors(&path).filter_map(|at| Some((at, manifest(program, at)?)));
    let (root, workspace) = around
        .find(|(_, one)| one.contains_key("workspace"))
        .unwrap_or((folder, own.clone()));
    let targets = own
        .get("target")
        .and_then(Value::as_table)
        .into_iter()
        .flat_map(Table::values);
    let tables = std::iter::once(own).chain(targets.filter_map(Value::as_table));
    let lists = tables
        .flatten()
        .filter(|(key, _)| key.ends_with("dependencies"));
    let entries = lists.filter_map(|(_, list)| list.as_table()).flatten();
    let dependency = |(name, entry): (&String, &Value)| {
        let shared = || workspace.get("workspace")?.get("dependencies")?.get(name);
        let (base, entry) = match entry.get("workspace") {
            Some(_) => (root, shared()),
            None => (folder, Some(entry)),
        };
        let package = text(entry, "package");
        let patched = || {
            let mut sources = workspace.get("patch")?.as_table()?.values();
            let path = sources.find_map(|source| text(source.get(package.unwrap_or(name)), "path"));
            paths::join(root, path?)
        };
        let folder = text(entry, "path")
            .and_then(|path| paths::join(base, path))
            .or_else(patched);
        Dependency {
            name: name.replace('-', "_"),
            is_renamed: package.is_some(),
            folder: folder.filter(|folder| manifest_id(program, folder).is_some()),
        }
    };
    entries.map(dependency).collect()
}
