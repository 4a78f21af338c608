//! Which library a name may come from, and which may look for one.

use recut_index::facts::{Decl, DeclId, Expr, ImportId, Kind, ScopeId};
use recut_index::{FileId, Program, RefRef, Value};

use super::{Python, modules};

fn outside_module(program: &Program, file: FileId, import: ImportId) -> Option<String> {
    match program.module(file, import).values() {
        [Value::Outside(module)] => Some(module.name.to_string()),
        _ => None,
    }
}

/// A name that nothing binds is built in, or comes with a star import.
pub fn paths(program: &Program, name: RefRef) -> Vec<String> {
    let (facts, word) = (program.facts(name.file), &program.reference(name).name);
    let is_built_in = !program.find(name).decls.is_empty();
    let globs = facts[ScopeId::FILE].globs.iter().filter(|_| !is_built_in);
    let starred = globs.filter_map(|&glob| match facts[glob] {
        Expr::Module(import) => outside_module(program, name.file, import),
        _ => None,
    });
    let modules = starred.chain(["builtins".to_owned()]);
    modules.map(|it| format!("{it}.{word}")).collect()
}

struct Undescribed(Option<String>);

/// An undescribed library that the module imports, if the module doesn't account for the name: it
/// makes no use of it, or the name holds an object of the library's, as `app` and `register` do.
pub fn framework_for(program: &Program, file: FileId, export: Option<DeclId>) -> Option<String> {
    let facts = program.facts(file);
    let is_free = |own: &Decl| {
        let is_object = || {
            program
                .api_of(file, own.value)
                .is_some_and(|it| !it.is_described)
        };
        !own.name.starts_with('_')
            && (facts.refs.iter().all(|it| it.name != own.name)
                || (own.kind == Kind::Variable && is_object()))
    };
    let library = program.memo(program.path(file), || {
        let libraries = program.libraries(&Python);
        let mut imports = (0..facts.imports.len() as u32).map(ImportId);
        // Only the top package is resolved, as resolving a module loads its file.
        let is_own = |specifier: &str| {
            let top = specifier.split('.').next().unwrap_or(specifier);
            modules::absolute(program, file, top).is_some()
                || program.sources.under(top).next().is_some()
        };
        let is_undescribed = |&it: &ImportId| {
            let specifier = &facts[it].specifier;
            specifier.starts_with(char::is_alphabetic)
                && !libraries.api(specifier).is_described
                && !is_own(specifier)
        };
        let first = imports.find(is_undescribed);
        Undescribed(first.and_then(|it| facts[it].specifier.split('.').next().map(str::to_owned)))
    })?;
    (library.0.clone()).filter(|_| export.is_none_or(|it| is_free(&facts[it])))
}
