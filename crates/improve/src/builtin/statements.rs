//! Statements as the built-in implementer weighs them. What goes in and out of them is the
//! refactorings' own analysis.

use recut_index::facts::{Decl, Kind};
use recut_index::syntax::{Constant, ExitKind, Form, Fragment, Node, Operation, Tree};
use recut_index::{Program, Typing, is_among};
use recut_model::Span;
use recut_refactor::{Lines, fragment, naming};

pub fn open<'a>(program: &'a Program<'a>, path: &str) -> Result<Tree<'a>, String> {
    let operation = Operation {
        name: "extract_function",
        advice: "",
    };
    let tree = program
        .readable_file(path)
        .and_then(|it| Tree::open(program, it, operation));
    tree.map_err(|it| it.reason.into())
}

pub fn span_of(statements: &[Node]) -> Span {
    let spans = || statements.iter().map(|it| it.span);
    let start = spans().map(|it| it.start).min().unwrap_or(0);
    Span::new(start, spans().map(|it| it.end).max().unwrap_or(0))
}

/// Its first and its last.
pub fn lines_of(tree: &Tree, span: Span) -> (u32, u32) {
    let last = span.end.saturating_sub(1).max(span.start);
    (tree.line(span.start), tree.line(last))
}

/// How many aren't blank, and don't start in a comment or a string.
pub fn code_lines(tree: &Tree, (first, last): (u32, u32)) -> u32 {
    let lines = (first..=last)
        .filter_map(|it| tree.line_span(it))
        .map(|it| tree.trimmed(it));
    let is_code = |it: &Span| !it.is_empty() && tree.facts().text_at(it.start).is_none();
    lines.filter(is_code).count() as u32
}

pub fn size(fragment: &Fragment) -> u32 {
    code_lines(fragment.tree, lines_of(fragment.tree, fragment.span))
}

/// The innermost named function that holds the span.
pub fn function_around<'a>(tree: &Tree<'a>, span: Span) -> Option<&'a Decl> {
    let all = tree.facts().decls.iter();
    let around =
        all.filter(|it| it.kind.is_function() && !it.name.is_empty() && it.extent.covers(span));
    around.min_by_key(|it| it.extent.len())
}

/// The statements of one block that fill these lines. Of a whole function, they are its body.
pub fn within<'a>(tree: &'a Tree<'a>, (first, last): (u32, u32)) -> Option<Fragment<'a>> {
    let is_inside = |it: &Node| {
        let (start, end) = lines_of(tree, it.span);
        first <= start && end <= last
    };
    let mut blocks = tree.root().all().filter(|it| it.form == Form::Block);
    let mut statements = blocks.find_map(|block| {
        let start = block.children.iter().position(is_inside)?;
        Some(&block.children[start..=block.children.iter().rposition(is_inside)?])
    })?;
    if let [only] = statements
        && let Some(function) = function_around(tree, Span::at(only.span.end - 1))
        && lines_of(tree, function.extent).0 >= first
        && let Some(body) = only.all().find_map(Node::body)
    {
        statements = body.statements();
    }
    statements.first()?;
    fragment(tree, span_of(statements))
}

/// With the comment above it, unless that documents a variable which stays.
pub fn selection(fragment: &Fragment) -> Lines {
    let (tree, mut span) = (fragment.tree, fragment.tree.commented(fragment.span));
    let mark = tree.program.language(tree.file).descriptor().variable_docs;
    if !mark.is_empty() && tree.text(span).starts_with(mark) {
        span.start = fragment.span.start;
    }
    let (start_line, end_line) = lines_of(tree, span);
    let file = tree.program.path(tree.file).to_owned();
    Lines {
        file,
        start_line,
        end_line,
    }
}

/// Whether control can leave it other than by its end or by a failure.
pub fn jumps_out(fragment: &Fragment) -> bool {
    fragment.has(&Form::Yield)
        || fragment
            .exits
            .iter()
            .any(|it| it.kind != ExitKind::Propagate)
}

/// Why it should stay where it is, though it could move.
pub fn reason_to_stay(fragment: &Fragment) -> Option<String> {
    let (tree, span) = (fragment.tree, fragment.span);
    let language = tree.program.language(tree.file).descriptor();
    let mut readers = language.stack_readers.split_whitespace();
    if let Some(word) = readers.find(|it| tree.text(span).contains(it)) {
        return Some(format!("`{word}` would see one more frame on the stack"));
    }
    // A checker narrows a variable in `if x is null: x = …`, and not through a call.
    if let Some(test) = fragment.statements[0].condition()
        && let [tested, null, ..] = &test.children[..]
        && null.form == Form::Literal(Constant::Null)
        && language.typing != Typing::Static
        && let Some((decl, _)) = tree.variable(tested)
        && let Some(filled) = naming::outputs(fragment).iter().find(|it| it.decl == decl)
    {
        let (name, null) = (&filled.name, tree.quote(null.span));
        return Some(format!(
            "a type checker would no longer know that `{name}` isn't {null}"
        ));
    }
    function_around(tree, span).filter(|it| is_among(language.constructors, &it.name))?;
    let mut decls = tree.facts().decls.iter();
    let field = decls.find(|it| it.kind == Kind::Field && span.covers(it.span))?;
    Some(format!(
        "`{}` would no longer be declared by the constructor",
        field.name
    ))
}
