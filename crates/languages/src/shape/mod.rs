//! What the languages share in reading a file's [`Shape`].

mod comments;
mod concrete;

pub use comments::{Comment, Comments};
pub use concrete::{Rules, of_tree};
pub use recut_index::shape::{Class, Shape, Shapes};
use recut_model::Span;

/// An operator or punctuation, by its spelling.
pub fn symbol(text: &str, span: Span) -> Shape {
    let is_operator = text.chars().all(|c| "+-*/%<>=!&|^~?".contains(c));
    let class = match is_operator {
        true => Class::Operator,
        false => Class::Punctuation,
    };
    Shape::token(class, text, span)
}

/// A string's text with double quotes, whichever it was written with.
pub fn requoted(text: &str, quote_length: usize) -> String {
    let open = text.find(['"', '\'']).unwrap_or(0);
    let body = text.get(open + quote_length..text.len().saturating_sub(quote_length));
    body.map_or(text.to_owned(), |body| {
        format!("{}\"{body}\"", &text[..open])
    })
}

/// Nests nodes without children, and tokens, by their spans. Of nodes with one span, the earlier is
/// the outer. `tidy` sees each node's children once they are complete.
pub fn assemble(
    mut nodes: Vec<Shape>,
    tokens: Vec<Shape>,
    length: usize,
    tidy: impl Fn(&str, &mut Vec<Shape>),
) -> Shape {
    nodes.extend(tokens);
    nodes.sort_by_key(|it| (it.span.start, std::cmp::Reverse(it.span.end)));
    let finish = |mut node: Shape| {
        let mut children = std::mem::take(&mut node.children);
        tidy(&node.label, &mut children);
        node.with_children(children)
    };
    let mut root = Shape::node(Class::Group, "file", (0..length).into(), Vec::new());
    let mut open: Vec<Shape> = Vec::new();
    for next in nodes.into_iter().map(Some).chain([None]) {
        let is_over = |node: &mut Shape| {
            next.as_ref()
                .is_none_or(|next| next.span.start >= node.span.end)
        };
        while let Some(done) = open.pop_if(is_over) {
            let parent = open.last_mut().unwrap_or(&mut root);
            parent.children.push(finish(done));
        }
        match next {
            Some(token) if token.is_token() => {
                open.last_mut().unwrap_or(&mut root).children.push(token)
            }
            node => open.extend(node),
        }
    }
    finish(root)
}

#[cfg(test)]
mod tests;
