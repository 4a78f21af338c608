//! Text that the user gave, such as a new parameter's value, is held to each place where it lands.

use recut_index::facts::{Kind, RefId, RefKind};
use recut_index::{FileId, Program, RefRef, Source};
use recut_model::{Place, Refusal, Span, Status};
use recut_refactor::Conserved;

pub fn require_meaningful(
    before: &Program,
    after: &Program,
    conserved: &Conserved,
) -> Result<(), Refusal> {
    for landed in conserved
        .landed
        .iter()
        .filter(|it| it.source == Source::Given)
    {
        let Some(file) = after.sources.find(&landed.path) else {
            continue;
        };
        let (source, span) = (after.file(file), landed.span);
        let (reason, next) = if !is_one_item(after, file, span) {
            let reason = format!("`{}` isn't one expression", span.of(&source.text));
            (reason, "Give one value, and one default.")
        } else if let Some(name) = meaningless(before, after, file, span) {
            let reason = format!("`{name}` means nothing in {}", landed.path);
            (
                reason,
                "Import or declare it there first, or give a literal.",
            )
        } else {
            continue;
        };
        return Err(Refusal::new(Status::Blocked, reason, next).at(Place {
            file: landed.path.clone(),
            line: Some(source.line(span.start)),
            note: "where it would go".to_owned(),
        }));
    }
    Ok(())
}

/// `1, 2` would be two arguments, and `1) + f(2` parts of two calls.
fn is_one_item(after: &Program, file: FileId, span: Span) -> bool {
    let facts = after.facts(file);
    let arguments = facts.calls.iter().flat_map(|it| &it.args).map(|it| it.span);
    let parameters = facts
        .decls
        .iter()
        .filter(|it| it.kind == Kind::Parameter && !it.span.is_empty());
    let items: Vec<_> = (arguments
        .chain(parameters.map(|it| it.span))
        .filter(|it| span.covers(*it)))
    .collect();
    let holders = facts.calls.iter().map(|it| it.span);
    let holders = holders.chain(
        facts
            .decls
            .iter()
            .filter(|it| it.kind.is_function())
            .map(|it| it.extent),
    );
    let holders: Vec<_> = holders
        .filter(|it| it.start >= span.start && it.start < span.end)
        .collect();
    let own = items
        .iter()
        .filter(|item| !holders.iter().any(|it| it.covers(**item) && it != *item));
    own.count() <= 1 && holders.iter().all(|it| span.covers(*it))
}

fn meaningless<'a>(
    before: &Program,
    after: &Program<'a>,
    file: FileId,
    span: Span,
) -> Option<&'a str> {
    let (facts, language) = (after.facts(file), after.language(file));
    // A name that the code already takes from its surroundings, such as a browser's, is there.
    let is_global = |name: &str| {
        before.files_with(language, name).iter().any(|&file| {
            let facts = before.facts(file);
            let mut uses = (facts.ref_ids())
                .filter(|&id| facts[id].name == name && facts[id].kind == RefKind::Name);
            uses.any(|id| before.find(RefRef::new(file, id)).decls.is_empty())
        })
    };
    let parameter = facts
        .decls
        .iter()
        .find(|it| it.kind == Kind::Parameter && span.covers(it.span));
    let function = parameter
        .and_then(|it| facts[it.scope].owner)
        .map(|it| &facts[it]);
    let is_missing = |&id: &RefId| {
        let (name, found) = (&facts[id].name, after.find(RefRef::new(file, id)));
        // Where a default is evaluated with the definition, the parameters aren't in its scope.
        let is_early = parameter.is_some_and(|it| it.scope != facts[id].scope)
            && language.typing() == recut_index::Typing::Dynamic;
        let is_later = |it: &(recut_index::DeclRef, _)| {
            is_early
                && it.0.file == file
                && function.is_some_and(|own| after.decl(it.0).span.start >= own.extent.start)
        };
        match found.decls.is_empty() {
            true => {
                (found.outside || !found.exists())
                    && !recut_index::is_among(language.descriptor().built_ins, name)
                    && !is_global(name)
            }
            false => found.decls.iter().all(is_later),
        }
    };
    let mut names = facts
        .ref_ids()
        .filter(|&id| facts[id].kind == RefKind::Name && span.covers(facts[id].span));
    names.find(is_missing).map(|id| facts[id].name.as_str())
}
