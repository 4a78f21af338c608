//! `runtime.FuncForPC` gives the name of a function value, or of a caller.

use recut_index::{Census, RefRef};

use super::*;

pub fn named_at_run_time(program: &Program, census: &Census) -> Vec<Consequence> {
    let own = program.decl(census.target);
    // A method's name includes that of its receiver's type.
    let is_receiver = |one: RefRef| {
        let facts = program.facts(one.file);
        let mut extensions = facts
            .decls
            .iter()
            .filter(|decl| decl.kind == Kind::Extension);
        extensions.any(|decl| facts.head(decl.value) == Some(one.id))
    };
    let is_value = || {
        let mut uses = census
            .targets()
            .filter_map(|hit| hit.occurrence?.reference());
        match own.kind {
            Kind::Function | Kind::Method => uses.any(|one| program.reference(one).call.is_none()),
            _ => uses.any(is_receiver),
        }
    };
    if !own.kind.is_function() && own.kind != Kind::Shape {
        return Vec::new();
    }
    let mut all = Vec::new();
    for &file in program.files_with(&Go, "FuncForPC").iter() {
        let facts = program.facts(file);
        for lookup in facts.refs.iter().filter(|one| one.name == "FuncForPC") {
            let asker = facts
                .scope_chain(lookup.scope)
                .filter_map(|scope| facts[scope].owner)
                .find(|&id| !facts[id].name.is_empty());
            let has = |word| {
                asker.is_some_and(|id| facts[id].extent.of(&program.file(file).text).contains(word))
            };
            let is_running = |&decl: &DeclRef| {
                let body = program.decl(decl).extent.of(&program.file(decl.file).text);
                asker.is_some_and(|id| body.contains(&format!("{}(", facts[id].name)))
            };
            let is_seen = match has("Caller") {
                true => census.family.iter().any(is_running),
                false => is_value(),
            };
            let reason = || format!("the name `{}` may be read at run time here", own.name);
            all.extend(is_seen.then(|| unknown(file, lookup.span, "printed", reason())));
        }
    }
    all
}
