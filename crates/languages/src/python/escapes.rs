//! Whether a module may be a value of unknown type somewhere, so that any `x.name` could mean one
//! of its names.

use recut_index::facts::{Expr, Kind, RefKind};
use recut_index::{DeclRef, FileId, Program, RefRef, Value};
use rustc_hash::FxHashSet;

use super::{Python, modules};

/// Ways to get hold of a module without an import statement.
const LOADERS: [&str; 9] = [
    "importlib",
    "import_module",
    "__import__",
    "sys.modules",
    "importorskip",
    "getmodule(",
    "pkgutil",
    "runpy",
    "\ndef __getattr__",
];

pub fn module_escapes(program: &Program, decl: DeclRef) -> bool {
    let name = &program.decl(decl).name;
    // Frameworks hand constants on through their own objects.
    if !name.contains(char::is_lowercase) {
        return true;
    }
    if !program
        .sources
        .containing(Some(&Python), &LOADERS)
        .is_empty()
    {
        return true;
    }
    let holders = program.files_with(&Python, name);
    let stems = holders
        .iter()
        .map(|&file| modules::stem(program.path(file)));
    let words: FxHashSet<_> = stems.flat_map(|stem| stem.split('/')).collect();
    let words = words.into_iter().filter(|word| !word.is_empty());
    let mut files: FxHashSet<_> = holders.iter().copied().collect();
    words.for_each(|word| files.extend(program.files_with(&Python, word).iter()));
    files.into_iter().any(|file| lets_module_go(program, file))
}

/// Whether the file has an import that can't be found, or uses a module other than before a dot.
fn lets_module_go(program: &Program, file: FileId) -> bool {
    let facts = program.facts(file);
    let mut imports = (0..facts.imports.len() as u32).map(recut_index::facts::ImportId);
    if imports.any(|import| program.module(file, import).has_unknown()) {
        return true;
    }
    let receivers = facts.refs.iter().filter_map(|it| match it.kind {
        RefKind::Member(receiver) => Some(receiver),
        _ => None,
    });
    let imports = facts.decls.iter().filter(|it| it.kind == Kind::Import);
    let held = receivers.chain(imports.map(|it| it.value));
    let held: FxHashSet<_> = held.filter_map(|expr| facts.head(expr)).collect();
    let is_imported = |mut id| loop {
        let reference: &recut_index::facts::Ref = &facts[id];
        match reference.kind {
            RefKind::Member(of) => match facts[of] {
                Expr::Ref(of) => id = of,
                _ => return false,
            },
            _ => {
                return facts
                    .named(&reference.name)
                    .iter()
                    .any(|&it| facts[it].kind == Kind::Import);
            }
        }
    };
    let mut values = facts
        .ref_ids()
        .filter(|id| !held.contains(id) && facts[*id].call.is_none());
    values.any(|id| {
        let value = || program.type_of(&program.find(RefRef::new(file, id)));
        is_imported(id) && value().any(|it| matches!(it, Value::Module(_)))
    })
}
