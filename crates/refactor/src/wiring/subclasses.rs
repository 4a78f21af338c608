//! A base can list only the subclasses whose files are loaded.

use recut_index::facts::{Kind, RefKind};
use recut_index::{DeclRef, FileId, Program, Value};
use recut_model::Span;

/// The places that list the subclasses of one of the class's bases, or of a class that isn't known.
pub fn listings(program: &Program, class: DeclRef) -> Vec<(FileId, Span)> {
    let own = program.decl(class);
    let lister = (program.linker(class.file)).and_then(|it| it.conventions().subclass_lister);
    let Some(lister) = lister.filter(|_| own.kind == Kind::Class && !own.bases.is_empty()) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for &file in program
        .files_with(program.language(class.file), lister)
        .iter()
    {
        let ancestry = program.ancestry(class);
        let is_base =
            |it: &Value| matches!(it, Value::Type(it) if *it != class && ancestry.includes(*it));
        for reference in program
            .facts(file)
            .refs
            .iter()
            .filter(|it| it.name == lister)
        {
            let RefKind::Member(of) = reference.kind else {
                continue;
            };
            let listed = program.eval(file, of);
            let is_known = listed.any(|it| matches!(it, Value::Type(_)));
            if listed.any(is_base) || (!is_known && ancestry.types.len() > 1) {
                found.push((file, reference.span));
            }
        }
    }
    found
}
