//! For languages that find members at run time: whether code is already looking for one.

use recut_index::facts::{LookupKind, RefKind};
use recut_index::{DeclRef, FileId, Program, RefRef};

/// Whether a method `name` added to `class` might be found, or replaced, by code that names a
/// member which nothing declares, or that builds such a name.
pub fn is_sought(program: &Program, class: DeclRef, name: &str) -> bool {
    let names_undeclared = |&file: &FileId| {
        let facts = program.facts(file);
        facts.ref_ids().any(|id| {
            facts[id].name == name && matches!(facts[id].kind, RefKind::Member(_)) && {
                let found = program.find(RefRef::new(file, id));
                found.decls.is_empty() && !found.outside
            }
        })
    };
    let builds = |file: FileId| {
        let mut lookups = program.facts(file).lookups.iter();
        lookups.any(|lookup| match &lookup.kind {
            LookupKind::Computed { prefix, suffix, .. } => {
                prefix.len() + suffix.len() > 0
                    && name.starts_with(prefix.as_str())
                    && name.ends_with(suffix.as_str())
            }
            _ => false,
        })
    };
    let files = program.files_with(program.language(class.file), name);
    let ancestry = program.ancestry(class);
    files.iter().any(names_undeclared) || ancestry.types.iter().any(|it| builds(it.decl.file))
}
