//! What JavaScript takes from the place where something is written, rather than from its text.

use recut_index::facts::RefKind;
use recut_index::syntax::{Inlining, Node, Tags};
use recut_index::{FileId, Program, RefRef, Value};
use recut_model::Span;

use super::tree::tags::TAGGED_TEMPLATE;

/// Tags each template whose tag is the repository's, and uses its array of strings as a value. Each
/// template has one array, whichever call evaluates it.
pub fn tag_kept_templates(program: &Program, file: FileId, root: &mut Node) {
    let keeps_strings = |tag: &Value| {
        let Value::Function { decl, .. } = tag else {
            return false;
        };
        let (source, own) = (program.file(decl.file), program.decl(*decl));
        let strings = own.params.first().map(|&id| &source.facts[id].name);
        let mut uses = strings
            .into_iter()
            .flat_map(|it| source.facts.bare_refs(it))
            .map(|id| source.facts[id].span);
        program.sources.in_repository(decl.file)
            && uses
                .any(|at| own.extent.covers(at) && !source.text[at.end as usize..].starts_with('['))
    };
    let (facts, mut pending) = (program.facts(file), vec![root]);
    while let Some(node) = pending.pop() {
        let end = node
            .callee()
            .filter(|_| node.is(TAGGED_TEMPLATE))
            .map(|it| it.span.end);
        let name = end.and_then(|end| facts.ref_ids().find(|&id| facts[id].span.end == end));
        let tag = name.map(|id| program.type_of(&program.find(RefRef::new(file, id))));
        node.tags.set(
            Tags::SINGLETON,
            tag.is_some_and(|it| it.values().iter().any(keeps_strings)),
        );
        pending.extend(&mut node.children);
    }
}

/// Whether the `.name` is read of an anonymous function that the call is given, or that its body
/// makes. Such a function is named after the variable that it is first given to.
pub fn may_rename_a_function(program: &Program, inlining: &Inlining) -> bool {
    let (home, call) = (inlining.function.file, inlining.call);
    let is_moved = |value: &Value| {
        let (Value::Function { decl, .. } | Value::Type(decl)) = value else {
            return false;
        };
        let own = program.decl(*decl);
        let is_within = |file, span: Span| decl.file == file && span.covers(own.extent);
        own.name.is_empty()
            && *decl != inlining.function
            && (is_within(home, inlining.definition.span)
                || is_within(inlining.caller.file, call.span))
    };
    [home, inlining.caller.file].into_iter().any(|file| {
        let mut reads = program.facts(file).refs.iter().filter(|it| it.name == "name");
        reads.any(|read| {
            matches!(read.kind, RefKind::Member(of) if program.eval_with_callers(file, of).values().iter().any(is_moved))
        })
    })
}
