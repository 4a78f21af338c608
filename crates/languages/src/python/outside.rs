//! Which library a name may come from, and which may look for one.

use recut_index::facts::{Expr, ImportId, Kind, ScopeId};
use recut_index::{DeclRef, FileId, Program, RefRef, Value};

use super::Python;
use super::notes::is_test_file;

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

/// An undescribed library that the module imports, if the module doesn't account for the name: it
/// makes no use of it, or the name holds an object of the library's, as `app` and `register` do.
pub fn framework_for(program: &Program, decl: DeclRef) -> Option<String> {
    let (facts, own) = (program.facts(decl.file), program.decl(decl));
    (!own.name.starts_with('_') && !is_test_file(program.path(decl.file))).then_some(())?;
    let libraries = program.libraries(&Python);
    let imports = (0..facts.imports.len() as u32).map(ImportId);
    let mut modules = imports.filter_map(|it| outside_module(program, decl.file, it));
    let library = modules.find(|it| !libraries.api(it).is_described)?;
    let is_object = own.kind == Kind::Variable
        && (program.api_of(decl.file, own.value)).is_some_and(|it| !it.is_described);
    let is_unused = || facts.refs.iter().all(|it| it.name != own.name);
    (is_object || is_unused()).then(|| library.split('.').next().unwrap_or_default().to_owned())
}
