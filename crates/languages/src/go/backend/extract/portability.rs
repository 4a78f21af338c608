//! Whether one file's function can serve the copies in another.

use recut_index::facts::Kind;
use recut_index::syntax::{Form, Fragment};
use recut_model::{Refusal, Span};

use crate::go::backend::extract::{NEXT, top_of};
use crate::go::imports::builds;
use crate::go::notes::is_exported;
use crate::go::packages;
use crate::parsed::Parsed;
use crate::parsed::field;
use crate::syntax::span;

/// Refuses a call from a file that wouldn't see the new function, or is built when its file isn't.
pub(crate) fn require_reachable(home: &Parsed, user: &Parsed, name: &str) -> Result<(), Refusal> {
    let program = home.program;
    let (reason, next) = match packages::same_package(program, home.file, user.file) {
        _ if !builds::is_built_with(program, home.file, user.file) => (
            format!(
                "{} isn't part of every build that this file is",
                program.path(home.file)
            ),
            "Merge the copies within each file.",
        ),
        false if !is_exported(name.rsplit('.').next().unwrap_or(name)) => (
            format!("`{name}` wouldn't be exported, and another package needs it"),
            "Choose a name that starts with a capital.",
        ),
        _ => return Ok(()),
    };
    Err(user.blocked(Span::default(), reason, next))
}

/// Refuses statements that depend on their place in ways that no parameter can carry.
pub(crate) fn require_portable(at: &Parsed, fragment: &Fragment) -> Result<(), Refusal> {
    let (program, lines) = (at.program, fragment.span);
    for (mention, decl) in at.mentions(span(top_of(at.at(lines)))) {
        let own = program.decl(decl);
        let is_fixed =
            own.kind.is_type() || matches!(own.kind, Kind::TypeAlias | Kind::Other("constant"));
        if is_fixed && at.is_local(decl) && lines.covers(mention) != lines.covers(own.span) {
            let reason = format!(
                "`{}` is a local type or constant, which can't be passed",
                own.name
            );
            return Err(at.blocked(
                mention,
                reason,
                "Move its declaration to the top level first.",
            ));
        }
    }
    for variable in fragment
        .variables
        .iter()
        .filter(|one| one.is_declared_here && one.is_needed_after)
    {
        let later = at.mentions(Span::new(lines.end, span(top_of(at.at(lines))).end));
        let is_read = |&(mention, decl): &(Span, _)| {
            let list = at.at(mention).parent();
            let holder = list.and_then(|list| list.parent());
            decl == variable.decl
                && holder.is_none_or(|one| {
                    one.kind() == "binary_expression" || field(one, "left") != list
                })
                && list.is_none_or(|one| !matches!(one.kind(), "inc_statement" | "dec_statement"))
        };
        if !later.iter().any(is_read) {
            let reason = format!(
                "`{}` would be left assigned but never read, which doesn't compile",
                variable.name
            );
            return Err(at.blocked(lines, reason, NEXT));
        }
    }
    let early = fragment.statements.iter().rev().skip(1).find(|one| {
        let inner = one
            .children
            .first()
            .filter(|_| one.form == Form::Discard)
            .unwrap_or(one);
        matches!(
            inner.form,
            Form::Return | Form::Break(_) | Form::Continue(_) | Form::Throw
        )
    });
    early.map_or(Ok(()), |one| {
        Err(at.blocked(one.span, "the lines after this one can't be reached", NEXT))
    })
}
