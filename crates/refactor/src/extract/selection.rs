//! From a range of lines to whole statements of one block.

use recut_index::syntax::{Form, Fragment, Node, Tree};
use recut_model::{Refusal, Span, Status};

/// Lines of a file, 1-based and inclusive.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[schemars(description = "")]
#[serde(deny_unknown_fields)]
pub struct Lines {
    pub file: String,
    pub start_line: u32,
    pub end_line: u32,
}

/// The text of the lines, without the white space around it.
pub fn span_of(tree: &Tree, lines: &Lines) -> Result<Span, Refusal> {
    let Lines {
        file,
        start_line,
        end_line,
    } = lines;
    let ends = tree.line_span(*start_line).zip(tree.line_span(*end_line));
    let (first, last) = ends.filter(|(first, last)| first <= last).ok_or_else(|| {
        let count = tree.line(tree.trimmed(tree.root().span).end);
        let reason =
            format!("{start_line}-{end_line} isn't a range of lines in {file}, which has {count}");
        Refusal::new(
            Status::InvalidArgs,
            reason,
            "Give the first line, then the last.",
        )
    })?;
    Ok(tree.trimmed(Span::new(first.start, last.end)))
}

/// The statements that `span` holds. Their variables and exits are still to be worked out.
pub fn select<'a>(tree: &'a Tree<'a>, span: Span) -> Result<Fragment<'a>, Refusal> {
    let code = tree.uncommented(span);
    let path = tree.path_to(Span::new(code.start, (code.start + 1).min(code.end)));
    // A terminator may be left out of a statement's span.
    let is_last = |it: &Node| it.span.end <= span.end && tree.next_start(it.span.end) >= code.end;
    let found = path
        .into_iter()
        .rev()
        .filter(|it| it.form == Form::Block)
        .find_map(|block| {
            let first = block
                .children
                .iter()
                .position(|it| it.span.start == code.start)?;
            let statements = block
                .children
                .get(first..=block.children.iter().rposition(is_last)?)?;
            let mut path = tree.path_to(statements.first()?.span);
            path.truncate(path.iter().position(|it| it.same(block))? + 1);
            Some(Fragment {
                tree,
                span,
                statements,
                path,
                variables: Vec::new(),
                exits: Vec::new(),
                completes: true,
            })
        });
    found.ok_or_else(|| {
        let refusal = tree.blocked(span, "these lines aren't whole statements of one block");
        refusal.next("Start and end the range on statements at one depth.")
    })
}

/// Refuses what can't be moved to another function.
pub fn require_movable(fragment: &Fragment) -> Result<(), Refusal> {
    let inside = fragment.nodes().filter(|it| it.is_tied());
    let around = fragment
        .body()
        .own()
        .filter(|it| matches!(it.form, Form::Unmodelled(_)));
    let Some(node) = inside.chain(around).next() else {
        return Ok(());
    };
    Err(fragment
        .tree
        .blocked(node.span, super::why_tied(node, "another function")))
}
