//! Modules by their paths from the crate's root.

use std::rc::Rc;

use recut_index::facts::Kind;
use recut_index::linking::PlannedFile;
use recut_index::{DeclRef, FileId, Program, ScopeRef};
use tree_sitter::Tree;

use crate::rust::notes::{self, Visibility};
use crate::rust::{cargo, modules};
use crate::{paths, syntax};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModulePath {
    pub root: FileId,
    pub names: Vec<String>,
}

impl ModulePath {
    pub fn text(&self) -> String {
        self.from("crate")
    }

    fn from(&self, start: &str) -> String {
        self.names
            .iter()
            .fold(start.to_owned(), |path, name| format!("{path}::{name}"))
    }

    /// As a file of this crate or of another writes it.
    pub fn text_in(&self, program: &Program, user: FileId) -> String {
        match of_file(program, user).is_none_or(|it| it.root == self.root) {
            true => self.text(),
            false => self.from(&cargo::package_of(program, self.root).library_name),
        }
    }

    pub fn up(&self, levels: usize) -> Self {
        let names = self.names[..self.names.len().saturating_sub(levels)].to_vec();
        Self { names, ..*self }
    }

    pub fn child(mut self, name: &str) -> Self {
        self.names.push(name.to_owned());
        self
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.root == other.root && self.names.starts_with(&other.names)
    }

    /// The `mod` items on the way to it, as far as they exist.
    pub fn declarations(&self, program: &Program) -> Vec<DeclRef> {
        let mut scope = Some(modules::top(self.root));
        let step = |name: &String| {
            let (at, facts) = (scope?, program.facts(scope?.file));
            let decl = at.with(
                facts
                    .named_in(at.id, name)
                    .find(|&id| facts[id].kind == Kind::Namespace)?,
            );
            scope = modules::bodies(program, decl).first().copied();
            Some(decl)
        };
        self.names.iter().map_while(step).collect()
    }

    pub fn scope(&self, program: &Program) -> Option<ScopeRef> {
        match self.declarations(program)[..] {
            ref all if all.len() < self.names.len() => None,
            [] => Some(modules::top(self.root)),
            [.., last] => modules::bodies(program, last).first().copied(),
        }
    }

    /// Whether other crates can name it.
    pub fn is_public(&self, program: &Program) -> bool {
        let is_public = |&it: &DeclRef| notes::visibility(program, it) == Visibility::Public;
        cargo::package_of(program, self.root).library == Some(self.root)
            && self.declarations(program).iter().all(is_public)
    }
}

pub fn syntax_tree(program: &Program, file: FileId) -> Option<Rc<Tree>> {
    let parse = || {
        syntax::parse_leniently(crate::rust::grammar(), &program.file(file).text)
            .ok()
            .map(Rc::new)
    };
    program
        .memo(program.path(file), parse)
        .and_then(|tree| (*tree).clone())
}

pub fn of_scope(program: &Program, scope: ScopeRef) -> Option<ModulePath> {
    let (mut at, mut names) = (modules::around(program, scope), Vec::new());
    while let Some(&decl) = modules::declarations(program, at)
        .first()
        .filter(|_| names.len() < 64)
    {
        names.insert(0, program.decl(decl).name.to_string());
        at = modules::around(program, modules::scope_of(program, decl));
    }
    let package = cargo::package_of(program, at.file);
    (!package.exists || package.has_root(program.path(at.file))).then_some(ModulePath {
        root: at.file,
        names,
    })
}

pub fn of_file(program: &Program, file: FileId) -> Option<ModulePath> {
    of_scope(program, modules::top(file))
}

/// The folder that holds the files of a module file's children.
pub fn folder_of(path: &str) -> &str {
    match paths::file_name(path) {
        "mod.rs" => paths::folder(path),
        _ => path.trim_end_matches(".rs"),
    }
}

/// The module that a file at `path` would be, in the crate that has this root.
pub fn of_path(program: &Program, root: FileId, path: &str) -> Option<ModulePath> {
    let way = paths::relative(paths::folder(program.path(root)), folder_of(path));
    let names: Vec<_> = way.split('/').map(str::to_owned).collect();
    let is_name = |it: &String| syntax::is_identifier(it, &[]) && !crate::rust::is_reserved(it);
    (names.iter().all(is_name) && !cargo::package_of(program, root).has_root(path))
        .then_some(ModulePath { root, names })
}

pub fn of_home(program: &Program, home: &PlannedFile) -> Option<ModulePath> {
    match home.file {
        Some(file) => of_file(program, file),
        None => of_path(program, of_file(program, home.like)?.root, &home.path),
    }
}

/// The module that a path from `crate`, or from a crate's name, leads to.
pub fn parse(program: &Program, file: FileId, text: &str) -> Option<ModulePath> {
    let mut names = text.split("::");
    let root = match names.next()? {
        "crate" => of_file(program, file)?.root,
        name => match modules::external_crate(program, file, name)?.values() {
            [recut_index::Value::Module(module)] => module.scopes.first()?.file,
            _ => return None,
        },
    };
    Some(ModulePath {
        root,
        names: names.map(str::to_owned).collect(),
    })
}
