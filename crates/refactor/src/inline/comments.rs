//! Comments: those that inlining would lose, and those that name the function.

use recut_index::facts::{CallId, TextKind};
use recut_index::syntax::{Form, Node};
use recut_index::{Code, DeclRef, FileId, Source};
use recut_model::{Refusal, Span};

use super::callee::Callee;
use crate::Changes;
use crate::flow::Unit;
use crate::uses::Uses;

/// Leaves out the uses that are in documentation. The function's own goes with it, and a link from
/// elsewhere is reported. An example elsewhere that calls it would stop working.
pub fn set_aside(home: &Unit, target: DeclRef, uses: &mut Uses) -> Result<(), Refusal> {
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

fn comments_in(unit: &Unit, within: Span) -> Vec<Span> {
    let all = unit.source().facts.texts.iter();
    // A docstring counts as a comment too, and documents the function that is going.
    let is_quoted = |at: Span| {
        unit.source().text[..at.start as usize].ends_with(['"', '\''])
            || !unit.text(at).starts_with(['#', '/'])
    };
    let inside = all.filter(|text| {
        text.kind == TextKind::Comment && within.contains(text.span.start) && !is_quoted(text.span)
    });
    inside
        .map(|text| {
            Span::new(
                text.span.start,
                text.span.start + unit.text(text.span).trim_end().len() as u32,
            )
        })
        .collect()
}

/// Puts each comment of the body, or of text that was replaced, that `edits` leave out, above the
/// statement of its call. Call it before the edits are written.
pub fn keep(
    caller: &Unit,
    callee: &Callee,
    calls: &[CallId],
    edits: &[(Span, Code)],
    changes: &mut Changes,
) {
    let (home, source) = (callee.unit, caller.source());
    let end = match callee.body.span.end == callee.definition.span.end
        && home.text(callee.body.span).ends_with('}')
    {
        true => callee.body.span.end,
        false => home.source().with_comments(callee.body.span).end,
    };
    let head_end = callee.definition.children[0]
        .span
        .end
        .min(callee.body.span.start);
    let of_body = comments_in(home, Span::new(head_end, end));
    let statements = anchors(caller, calls, edits);
    for statement in statements {
        let own = || edits.iter().filter(|(span, _)| statement.covers(*span));
        let copied: Vec<_> = own().flat_map(|(_, code)| code.render("\n").1).collect();
        let is_lost = |&(file, comment): &(FileId, Span)| {
            !copied.iter().any(|(span, from)| match *from {
                Source::Copied(from, start) => {
                    from == file && Span::new(start, start + span.len()).contains(comment.start)
                }
                _ => false,
            })
        };
        let replaced = own().flat_map(|(span, _)| comments_in(caller, *span));
        let all = replaced
            .map(|at| (caller.file, at))
            .chain(of_body.iter().map(|&at| (home.file, at)));
        let mut lost: Vec<_> = all.filter(is_lost).collect();
        let copy = |(file, at)| Code::copied(caller.program, file, at, &[]);
        // One that ended the body's last line may be an instruction to a tool about that line.
        let last = callee
            .body
            .statements()
            .last()
            .map_or(end, |last| last.span.end);
        let ends_line = source.text[statement.end as usize..].starts_with(['\r', '\n']);
        let is_trailing = |(file, at): &mut (FileId, Span)| {
            *file == home.file
                && at.start >= last
                && home.source().line(at.start) == home.source().line(last)
        };
        let is_deleted = own().any(|(span, code)| *span == statement && code.is_empty());
        if let Some(trailing) = lost.pop_if(|last| ends_line && !is_deleted && is_trailing(last)) {
            let gap = home.text(Span::new(last, trailing.1.start));
            changes.replace(
                caller.file,
                Span::at(statement.end),
                Code::from(gap).then(copy(trailing)),
            );
        }
        if lost.is_empty() {
            continue;
        }
        let lines = Code::join(lost.into_iter().map(copy), "\n").then("\n");
        match is_deleted {
            true => {
                let margin = source.indentation(statement.start);
                let text = lines.indented(margin).text();
                let at = Span::at(source.whole_lines(statement).start);
                changes.replace_unindented(
                    caller.file,
                    at,
                    format!("{margin}{}", text.trim_end_matches([' ', '\t'])).into(),
                );
            }
            false => changes.replace(caller.file, Span::at(statement.start), lines),
        }
    }
}

/// The statements around the calls, above which a comment can stand.
fn anchors(caller: &Unit, calls: &[CallId], edits: &[(Span, Code)]) -> Vec<Span> {
    let source = caller.source();
    let is_anchor = |node: &Node| {
        let line = source.line_start(node.span.start);
        caller
            .text(Span::new(line, node.span.start))
            .trim()
            .is_empty()
            && !source.text[..line as usize].trim_end().ends_with('\\')
            && !edits
                .iter()
                .any(|(span, _)| span.start < node.span.start && node.span.start < span.end)
    };
    let mut statements: Vec<Span> = Vec::new();
    for &call in calls {
        let path = caller.root.path_to(source.facts[call].span);
        let anchor = path
            .windows(2)
            .rfind(|pair| pair[0].form == Form::Block && is_anchor(pair[1]));
        statements.extend(
            anchor
                .map(|pair| pair[1].span)
                .filter(|span| !statements.contains(span)),
        );
    }
    statements
}
