//! Python has no constants, so a module's variable counts as one only if it is meant as one and
//! nothing in the repository may assign it again.

use recut_index::facts::{Expr, Kind, LookupKind, Ref, RefKind, ScopeId, TextKind};
use recut_index::{DeclRef, FileId, Program, Value, word_offsets};

use crate::python::Python;

pub fn is_constant(program: &Program, variable: DeclRef) -> bool {
    let (own, source) = (program.decl(variable), program.file(variable.file));
    let is_meant = !own.name.contains(char::is_lowercase)
        || own
            .extent
            .of(&source.text)
            .split('=')
            .next()
            .is_some_and(|head| head.contains("Final"))
        || matches!(source.facts[own.value], Expr::Decl(_));
    let module = crate::python::DESCRIPTOR.module_word(program.path(variable.file));
    own.kind == Kind::Variable
        && own.scope == ScopeId::FILE
        && is_meant
        && own.name != "TYPE_CHECKING"
        && program.merged_with(variable).len() == 1
        && !source
            .facts
            .lookups
            .iter()
            .any(|it| it.kind == LookupKind::Scope(ScopeId::FILE))
        && !program
            .files_with(&Python, &own.name)
            .iter()
            .any(|&file| may_assign(program, file, &own.name))
        && !program
            .files_with(&Python, &module)
            .iter()
            .any(|&file| reflects_on(program, file, variable.file))
}

/// By `module.NAME = …`, by `NAME += …`, or by its name in a string, as a patch does.
fn may_assign(program: &Program, file: FileId, name: &str) -> bool {
    let source = program.file(file);
    let facts = &source.facts;
    let is_updated = |end: u32| {
        let after = source.text[end as usize..].trim_start_matches(' ');
        let rest = after.trim_start_matches(['+', '-', '*', '/', '%', '&', '|', '^', '@']);
        (rest.starts_with('=') && !rest.starts_with("=="))
            || after.starts_with("<<=")
            || after.starts_with(">>=")
    };
    let is_in_string = |at: usize| {
        let around = facts.text_at(at as u32);
        // A plain name in a string is an export or an annotation.
        let is_read = |it: &Ref| it.span.start == at as u32 && it.kind == RefKind::Name;
        around.is_some_and(|text| !matches!(text.kind, TextKind::Comment | TextKind::Shown))
            && !facts.refs.iter().any(is_read)
    };
    facts
        .assignments
        .iter()
        .any(|&(target, _)| facts[target].name == name)
        || facts
            .refs
            .iter()
            .any(|it| it.name == name && is_updated(it.span.end))
        || word_offsets(&source.text, name).any(is_in_string)
}

fn reflects_on(program: &Program, file: FileId, home: FileId) -> bool {
    let is_home = |value: &Value| matches!(value, Value::Module(module) if module.scopes.iter().any(|scope| scope.file == home));
    let mut lookups = program.facts(file).lookups.iter();
    lookups.any(|it| {
        it.kind != LookupKind::Printed
            && program.eval(file, it.receiver).values().iter().any(is_home)
    })
}
