//! The tree of modules: which file a `mod` names, and which module holds a file.

use std::rc::Rc;

use recut_index::facts::{Kind, ScopeId, ScopeKind};
use recut_index::{DeclRef, FileId, Module, OutsideKind, Program, ScopeRef, Type, Value};

use super::notes::{Visibility, attributes, notes};
use super::{Rust, cargo};
use crate::paths;
use crate::syntax::skip_trivia;

/// Modules nested deeper than this are taken to be a cycle of `#[path]`.
const MAX_DEPTH: usize = 64;

pub fn top(file: FileId) -> ScopeRef {
    ScopeRef::new(file, ScopeId::FILE)
}

pub fn value(program: &Program, scopes: impl IntoIterator<Item = ScopeRef>) -> Type {
    let one = |scope: ScopeRef| {
        let key = program.path(scope.file).into();
        Type::from(Value::Module(Module {
            key,
            scopes: Rc::new([scope]),
        }))
    };
    let all: Type = scopes.into_iter().map(one).collect();
    if all.is_empty() { Type::unknown() } else { all }
}

/// The module that a scope is in.
pub fn around(program: &Program, scope: ScopeRef) -> ScopeRef {
    let facts = program.facts(scope.file);
    let module = facts
        .scope_chain(scope.id)
        .find(|&id| facts[id].kind == ScopeKind::Module);
    scope.with(module.unwrap_or(ScopeId::FILE))
}

pub fn scope_of(program: &Program, decl: DeclRef) -> ScopeRef {
    decl.with(program.decl(decl).scope)
}

pub fn explicit_paths<'s>(program: &Program<'s>, module: DeclRef) -> impl Iterator<Item = &'s str> {
    let all = attributes(program, module)
        .iter()
        .filter(|one| one.name == "path");
    all.filter_map(|one| one.value(""))
}

/// The folders in which the files of the modules declared in `scope` may be, likeliest first.
pub fn folders(program: &Program, scope: ScopeRef) -> Vec<String> {
    let scope = around(program, scope);
    let Some(owner) = program.facts(scope.file)[scope.id]
        .owner
        .map(|id| scope.with(id))
    else {
        let path = program.path(scope.file);
        let is_top = paths::file_name(path) == "mod.rs"
            || cargo::package_of(program, scope.file).has_root(path);
        let own = path.strip_suffix(".rs").filter(|_| !is_top);
        return own
            .into_iter()
            .chain([paths::folder(path)])
            .map(str::to_owned)
            .collect();
    };
    let name = program.decl(owner).name.trim_start_matches("r#");
    let name = explicit_paths(program, owner).next().unwrap_or(name);
    let outer = folders(program, scope_of(program, owner));
    outer
        .iter()
        .filter_map(|folder| paths::join(folder, name))
        .collect()
}

/// The file that `mod name;` loads for want of a `#[path]`.
pub fn implied_file(program: &Program, module: DeclRef) -> Option<FileId> {
    let is_overridden = attributes(program, module)
        .iter()
        .any(|one| one.name == "path" && one.condition.is_none());
    if is_overridden || program.decl(module).body.is_some() {
        return None;
    }
    let name = program.decl(module).name.trim_start_matches("r#");
    folders(program, scope_of(program, module))
        .iter()
        .find_map(|folder| {
            let mut spellings = [format!("{name}.rs"), format!("{name}/mod.rs")].into_iter();
            spellings.find_map(|file| program.sources.find_in(folder, &file))
        })
}

/// Where a module's items are: several places if `cfg_attr` chooses its path.
pub fn bodies(program: &Program, module: DeclRef) -> Vec<ScopeRef> {
    if let Some(body) = program.decl(module).body {
        return vec![module.with(body)];
    }
    let scope = scope_of(program, module);
    let bases = match around(program, scope).id {
        ScopeId::FILE => vec![paths::folder(program.path(module.file)).to_owned()],
        _ => folders(program, scope),
    };
    let explicit = explicit_paths(program, module).filter_map(|path| {
        bases
            .iter()
            .find_map(|base| program.sources.find_in(base, path))
    });
    explicit
        .chain(implied_file(program, module))
        .map(top)
        .collect()
}

pub fn included(program: &Program, scope: ScopeRef) -> Vec<FileId> {
    let own = notes(program, scope.file)
        .includes
        .iter()
        .filter(|(at, _)| *at == scope.id);
    let folder = paths::folder(program.path(scope.file));
    own.filter_map(|(_, path)| program.sources.find_in(folder, path))
        .collect()
}

/// What brings a file into a crate.
#[derive(Default)]
pub struct Loaders {
    pub modules: Vec<DeclRef>,
    pub includers: Vec<ScopeRef>,
}

pub fn loaders(program: &Program, file: FileId) -> Rc<Loaders> {
    let path = program.path(file);
    let search = || {
        let (mut found, package) = (Loaders::default(), cargo::package_of(program, file));
        let name = paths::file_name(path);
        if !program.sources.in_repository(file)
            || (package.has_root(path) && matches!(name, "lib.rs" | "main.rs"))
        {
            return found;
        }
        let stem = match name {
            "mod.rs" => paths::file_name(paths::folder(path)),
            _ => name.trim_end_matches(".rs"),
        };
        let quoted = format!("{name}\"");
        let declares = |after_keyword: &str| {
            let named = skip_trivia(after_keyword, &["//"]).trim_start_matches("r#");
            (named.strip_prefix(stem)).is_some_and(|it| skip_trivia(it, &["//"]).starts_with(';'))
        };
        let holds_mark = |text: &str| {
            let holds =
                |part: &str| memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some();
            holds(stem)
                && (holds(&quoted)
                    || recut_index::word_offsets(text, "mod").any(|at| declares(&text[at + 3..])))
        };
        let near: Vec<_> = program
            .sources
            .under(&package.folder)
            .filter(|&id| program.sources.is_in(id, &Rust))
            .collect();
        let sources = program.sources;
        for other in sources.filter(&near, |id| holds_mark(sources.text(id))) {
            let facts = program.facts(other);
            let modules = facts
                .decl_ids()
                .filter(|&id| facts[id].kind == Kind::Namespace && facts[id].body.is_none());
            let modules = modules.map(|id| DeclRef::new(other, id));
            found
                .modules
                .extend(modules.filter(|&module| bodies(program, module).contains(&top(file))));
            let scopes = notes(program, other)
                .includes
                .iter()
                .map(|&(scope, _)| ScopeRef::new(other, scope));
            found
                .includers
                .extend(scopes.filter(|&scope| included(program, scope).contains(&file)));
        }
        found
    };
    program.memo(path, search).unwrap_or_default()
}

/// The declarations of a module.
pub fn declarations(program: &Program, module: ScopeRef) -> Vec<DeclRef> {
    match program.facts(module.file)[module.id].owner {
        Some(owner) => vec![module.with(owner)],
        None if module.id == ScopeId::FILE => loaders(program, module.file).modules.clone(),
        None => Vec::new(),
    }
}

pub fn parents(program: &Program, module: ScopeRef) -> Vec<ScopeRef> {
    let scopes = declarations(program, module)
        .into_iter()
        .map(|decl| scope_of(program, decl));
    scopes.map(|scope| around(program, scope)).collect()
}

/// The module of a scope, and every module around that.
pub fn ancestry(program: &Program, scope: ScopeRef) -> Vec<ScopeRef> {
    let (mut all, mut next) = (vec![around(program, scope)], 0);
    while let Some(&module) = all.get(next).filter(|_| next < MAX_DEPTH) {
        let mut outer = parents(program, module);
        if module.id == ScopeId::FILE {
            outer.extend(
                loaders(program, module.file)
                    .includers
                    .iter()
                    .map(|&at| around(program, at)),
            );
        }
        outer.retain(|one| !all.contains(one));
        all.extend(outer);
        next += 1;
    }
    all
}

/// Whether no crate is known to hold the module, so that where it stands is a mystery.
fn is_stray(program: &Program, module: ScopeRef) -> bool {
    let package = cargo::package_of(program, module.file);
    module.id == ScopeId::FILE && package.exists && !package.has_root(program.path(module.file))
}

/// The roots of the crates that a scope is compiled in.
pub fn roots(program: &Program, scope: ScopeRef) -> Vec<ScopeRef> {
    let mut tops = ancestry(program, scope);
    tops.retain(|&module| {
        parents(program, module).is_empty()
            && (module.id != ScopeId::FILE || loaders(program, module.file).includers.is_empty())
    });
    let package = cargo::package_of(program, scope.file);
    let main = || program.sources.find_in(&package.folder, "src/main.rs");
    let placed = |module| match is_stray(program, module) {
        true => package.library.or_else(main).map(top),
        false => Some(module),
    };
    tops.into_iter().filter_map(placed).collect()
}

/// Whether something with this visibility in `home` can be named from `user`.
pub fn is_visible(
    program: &Program,
    visibility: Visibility,
    home: ScopeRef,
    user: ScopeRef,
) -> bool {
    let home = around(program, home);
    if visibility == Visibility::Public || home == around(program, user) {
        return true;
    }
    let outer = ancestry(program, user);
    let is_lost =
        |&module: &ScopeRef| is_stray(program, module) && parents(program, module).is_empty();
    let limits = match visibility {
        Visibility::Private => vec![home],
        Visibility::Super => parents(program, home),
        _ => roots(program, home),
    };
    limits.iter().any(|limit| outer.contains(limit)) || outer.iter().any(is_lost) || is_lost(&home)
}

/// The crate that code in `file` can name without importing it.
pub fn external_crate(program: &Program, file: FileId, name: &str) -> Option<Type> {
    if matches!(name, "std" | "core" | "alloc" | "proc_macro") {
        return Some(Type::outside(OutsideKind::StandardModule, "std"));
    }
    let package = cargo::package_of(program, file);
    let library = match package
        .dependencies
        .iter()
        .find(|one| one.name(program) == name)
    {
        Some(dependency) => match &dependency.folder {
            Some(folder) => cargo::package_in(program, folder).library,
            None => return Some(Type::outside(OutsideKind::Module, name)),
        },
        None => Some(package.library.filter(|_| package.library_name == name)?),
    };
    Some(value(program, library.map(top)))
}
