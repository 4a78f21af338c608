//! What JavaScript takes from the place where something is written, rather than from its text.

use recut_index::facts::{RefId, RefKind};
use recut_index::syntax::Inlining;
use recut_index::{FileId, Program, RefRef, Value};
use recut_model::Span;

/// A tagged template in `span` whose tag is the repository's, and uses its array of strings as a
/// value. Each template has one array, whichever call evaluates it.
pub fn kept_template(program: &Program, file: FileId, span: Span) -> Option<Span> {
    let keeps_strings = |tag: &Value| {
        let Value::Function { decl, .. } = tag else {
            return false;
        };
        let (source, own) = (program.file(decl.file), program.decl(*decl));
        let strings = own.params.first().map(|&id| &source.facts[id].name);
        let uses = strings
            .into_iter()
            .flat_map(|it| source.facts.bare_refs(it));
        let mut uses = uses.map(|id| source.facts[id].span);
        program.sources.in_repository(decl.file)
            && uses
                .any(|at| own.extent.covers(at) && !source.text[at.end as usize..].starts_with('['))
    };
    let source = program.file(file);
    let is_kept = |&id: &RefId| {
        let at = source.facts[id].span;
        let tag = || program.type_of(&program.find(RefRef::new(file, id)));
        span.covers(at)
            && source.text[at.end as usize..].trim_start().starts_with('`')
            && tag().values().iter().any(keeps_strings)
    };
    source
        .facts
        .ref_ids()
        .find(is_kept)
        .map(|id| source.facts[id].span)
}

/// Whether the `.name` is read of an anonymous function that the call is given, or that its body
/// makes. Such a function is named after the variable that it is first given to.
pub fn may_rename_a_function(program: &Program, inlining: &Inlining) -> bool {
    let (home, call) = (
        inlining.function.file,
        &program.facts(inlining.file)[inlining.call],
    );
    let is_moved = |value: &Value| {
        let (Value::Function { decl, .. } | Value::Type(decl)) = value else {
            return false;
        };
        let own = program.decl(*decl);
        let is_within = |file, span: Span| decl.file == file && span.covers(own.extent);
        own.name.is_empty()
            && *decl != inlining.function
            && (is_within(home, inlining.definition.span) || is_within(inlining.file, call.span))
    };
    [home, inlining.file].into_iter().any(|file| {
        let mut reads = program.facts(file).refs.iter().filter(|it| it.name == "name");
        reads.any(|read| {
            matches!(read.kind, RefKind::Member(of) if program.eval_with_callers(file, of).values().iter().any(is_moved))
        })
    })
}
