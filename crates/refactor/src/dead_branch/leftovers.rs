//! Declarations that only the removed code used, in a project whose build rejects unused ones.

use recut_index::facts::{Flags, Kind};
use recut_index::syntax::Tree;
use recut_model::Span;

use crate::Changes;
use crate::wiring::names;

pub fn report(tree: &Tree, removed: Span, kept: Option<Span>, changes: &mut Changes) {
    let (program, file) = (tree.program, tree.file);
    let Some(setting) = tree.backend.ban_on_unused(program, file) else {
        return;
    };
    let goes = |span: Span| removed.covers(span) && !kept.is_some_and(|it| it.covers(span));
    let mut references = names::within(program, file, removed);
    references.retain(|&it| goes(program.reference(it).span));
    for (decl, _) in references.into_iter().flat_map(|it| program.find(it).decls) {
        let (facts, own) = (program.facts(file), program.decl(decl));
        let is_used = (facts.refs.iter()).any(|it| it.name == own.name && !goes(it.span));
        if decl.file == file
            && own.kind != Kind::Import
            && !own.is(Flags::EXPORTED)
            && !goes(own.span)
            && !is_used
        {
            let reason = format!(
                "`{}` would be left unused, which {setting} rejects",
                own.name
            );
            changes.doubt(file, own.span, "left_unused", reason);
        }
    }
}
