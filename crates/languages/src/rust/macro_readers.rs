//! Macros of other crates, which may make anything of the names that they are given.

use recut_index::facts::Kind;
use recut_index::libraries::Reads;
use recut_index::{Consequence, DeclRef, Program};

use super::exposure::data_type;
use super::notes::{attribute, attributes, listed, notes};
use super::tokens::phrases;
use super::{Rust, lower, macros};
use crate::consequence::unknown;

pub fn is_unknown_macro(program: &Program, attribute: &str) -> bool {
    !listed(lower::BUILT_IN, attribute)
        && !program
            .libraries(&Rust)
            .api_named(attribute)
            .reads
            .is_empty()
}

/// A derive or an attribute on the declaration, or on what it is part of.
pub fn attached(program: &Program, decl: DeclRef, new_name: &str) -> Option<Consequence> {
    let (own, whole) = (program.decl(decl), data_type(program, decl));
    let derived = whole.into_iter().flat_map(|it| attributes(program, it));
    let derived = derived.filter(|one| one.name == "derive");
    let reads_it = |derive: &str| {
        let api = program.libraries(&Rust).api_named(derive);
        // An attribute of the same name, such as `#[source]`, says what the name would.
        let finds = |name| api.finds_member(name) && attribute(program, decl, name).is_none();
        match whole == Some(decl) {
            true => api.reads.contains(Reads::NAME),
            false => {
                let is_found = own.kind == Kind::Field && (finds(&own.name) || finds(new_name));
                api.reads.contains(Reads::FIELDS)
                    || (is_found && attribute(program, decl, "from").is_none())
            }
        }
    };
    let mut derived = derived.flat_map(|one| one.entries.iter().map(move |(name, _)| (one, name)));
    let derived = derived.find(|(_, name)| reads_it(name));
    let is_local = super::names::is_local(program, decl) && own.kind != Kind::Parameter;
    let owner = program.owner(decl);
    let owner = owner.filter(|&it| program.decl(it).kind != Kind::Namespace && !is_local);
    let marked = [Some(decl), owner].into_iter().flatten();
    let marked = (marked.flat_map(|it| attributes(program, it)))
        .find(|one| is_unknown_macro(program, &one.name));
    let (mark, name) = derived.or(marked.map(|one| (one, &one.name)))?;
    let reason = format!(
        "the macro `{name}` may make other names or text out of `{}`",
        own.name
    );
    Some(unknown(decl.file, mark.span, "procedural_macro", reason))
}

/// A macro that is given a type's bare name may write out its fields: `query_as!(Post, "…")`.
pub fn invoked(program: &Program, member: DeclRef) -> Vec<Consequence> {
    let Some(whole) = data_type(program, member).filter(|&it| it != member) else {
        return Vec::new();
    };
    let (type_name, name) = (&program.decl(whole).name, &program.decl(member).name);
    let (mut all, mut reported) = (Vec::new(), Vec::new());
    for &file in program.files_with(&Rust, type_name).iter() {
        let text = program.sources.text(file);
        for invocation in &notes(program, file).invocations {
            let called = &program.facts(file)[invocation.name].name;
            let mut arguments = phrases(text, &invocation.tokens).into_iter();
            if arguments.any(|it| it.last().is_some_and(|last| last.is(text, type_name)))
                && !reported.contains(&called)
                && macros::definitions(program, file, invocation).is_empty()
                && (program.libraries(&Rust).api_named(called).reads).contains(Reads::FIELDS)
            {
                reported.push(called);
                let reason =
                    format!("`{called}!` gets `{type_name}`, and may use `{name}` by its name");
                all.push(unknown(file, invocation.span, "procedural_macro", reason));
            }
        }
    }
    all
}
