//! Comments: those that inlining would lose, and those that name the function.

use std::collections::BTreeSet;

use recut_index::code;
use recut_index::facts::{CallId, TextKind};
use recut_index::syntax::{Form, Node, Tags, Tree};
use recut_index::{Code, DeclRef, FileId};
use recut_model::{Refusal, Span};

use super::callee::Callee;
use crate::Changes;
use crate::uses::Uses;

/// Leaves out the uses that are in documentation. The function's own goes with it, and a link from
/// elsewhere is reported. An example elsewhere that calls it would stop working.
pub fn set_aside(home: &Tree, target: DeclRef, uses: &mut Uses) -> Result<(), Refusal> {
    let (program, whole) = (home.program, home.whole_of(target));
    let is_in_comment = |file: FileId, at: Span| {
        let text = program.facts(file).text_at(at.start);
        text.is_some_and(|text| text.kind == TextKind::Comment)
    };
    let is_own = |file, at| file == home.file && whole.covers(at) && is_in_comment(file, at);
    let span_of = |&(file, call): &(FileId, CallId)| (file, program.facts(file)[call].span);
    uses.calls.retain(|call| !is_own(call.0, span_of(call).1));
    let name = &program.decl(target).name;
    if let Some((file, at)) = uses
        .calls
        .iter()
        .map(span_of)
        .find(|&(file, at)| is_in_comment(file, at))
    {
        let reason = format!("an example in the documentation calls `{name}`");
        return Err(program.blocked(file, at.start, reason, "Rewrite the example first."));
    }
    for (file, at) in uses
        .values
        .extract_if(.., |(file, at)| is_in_comment(*file, *at))
    {
        let (path, line) = (program.path(file), program.file(file).line(at.start));
        let warning = format!("the documentation at {path}:{line} still names `{name}`");
        uses.evidence
            .warnings
            .extend((!is_own(file, at)).then_some(warning));
    }
    Ok(())
}

/// Puts each comment of the body, or of text that was replaced, that `edits` leave out, above the
/// statement of its call. Call it before the edits are written.
pub fn keep(
    caller: &Tree,
    callee: &Callee,
    calls: &[CallId],
    edits: &[(Span, Code)],
    changes: &mut Changes,
) {
    let (home, body) = (callee.tree, callee.body);
    let end = if body.is(Tags::BRACED) {
        body.span
    } else {
        home.commented(body.span)
    }
    .end;
    let head_end = callee.definition.children[0].span.end.min(body.span.start);
    let of_body = home.comments(Span::new(head_end, end));
    let last = body.statements().last().map_or(end, |last| last.span.end);
    let is_split = |at: u32| {
        edits
            .iter()
            .any(|(span, _)| span.start < at && at < span.end)
    };
    let is_anchor = |pair: &&[&Node]| {
        pair[0].form == Form::Block
            && caller.starts_line(pair[1].span.start)
            && !is_split(pair[1].span.start)
    };
    let anchor = |&call: &CallId| {
        Some(
            caller
                .path_to(caller.facts()[call].span)
                .windows(2)
                .rfind(is_anchor)?[1]
                .span,
        )
    };
    for statement in calls.iter().filter_map(anchor).collect::<BTreeSet<_>>() {
        let own = || edits.iter().filter(|(span, _)| statement.covers(*span));
        let replaced = own()
            .flat_map(|(span, _)| caller.comments(*span))
            .map(|at| (caller, at));
        let mut lost: Vec<_> = replaced
            .chain(of_body.iter().map(|&at| (home, at)))
            .collect();
        lost.retain(|(tree, at)| !own().any(|(_, code)| code.copies(tree.file, *at)));
        let is_deleted = own().any(|(span, code)| *span == statement && code.is_empty());
        // One that ended the body's last line may be an instruction to a tool about that line.
        let is_trailing = |(tree, at): &mut (&Tree, Span)| {
            tree.file == home.file
                && at.start >= last
                && home.line(at.start) == home.line(last)
                && at.end <= end
        };
        if let Some((_, at)) =
            lost.pop_if(|it| caller.ends_line(statement.end) && !is_deleted && is_trailing(it))
        {
            changes.replace(
                caller.file,
                Span::at(statement.end),
                home.copy(Span::new(last, at.end), &[]),
            );
        }
        // Above a statement that is deleted with its line, each comment brings a line of its own.
        let (margin, line) = (
            caller.indentation(statement.start),
            caller.whole_lines(statement).start,
        );
        for (tree, at) in lost {
            match is_deleted {
                true => changes.replace_unindented(
                    caller.file,
                    Span::at(line),
                    code![margin, tree.copy(at, &[]).indented(margin), "\n"],
                ),
                false => changes.replace(
                    caller.file,
                    Span::at(statement.start),
                    tree.copy(at, &[]).then("\n"),
                ),
            }
        }
    }
}
