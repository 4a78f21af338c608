//! A file's syntax without its formatting: two texts with equal shapes do the same thing.
//!
//! Every token is kept unless a rule here says that the tree already tells what it would, as with
//! brackets and trailing commas. So syntax that no rule knows is compared as it is written.

mod comments;
mod grammars;
mod python;
mod sql;
mod typescript;

use std::hash::{Hash, Hasher};

use recut_index::Language;
use recut_index::facts::Name;
use recut_model::Span;
use rustc_hash::FxHasher;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    // Tokens.
    Name,
    Keyword,
    Operator,
    Punctuation,
    Literal,
    /// A comment or a line that a tool reads: a shebang, a build tag, a doc test.
    Directive,
    // Nodes.
    Group,
    Call,
    /// Chooses, repeats or leaves.
    Branch,
    /// A type that is written for a checker and changes nothing at run time.
    Annotation,
    /// A docstring, which a program can read.
    Doc,
    /// A declaration that means the same anywhere among its siblings, up to a fence.
    Hoisted,
    /// A function that exists once its definition has run, which does nothing else.
    Defined,
    /// Changes what the text after it means, as a macro's definition does.
    Fence,
}

#[derive(Clone, Debug)]
pub struct Shape {
    pub class: Class,
    /// A token's text in its usual spelling, or the parser's word for a node.
    pub label: Name,
    /// What a hoisted or defined declaration is called.
    pub name: Name,
    pub span: Span,
    pub children: Vec<Shape>,
    /// Equal for equal shapes. It is for finding likely matches, and proves nothing.
    pub digest: u64,
    /// Like `digest`, but blind to names and literals.
    pub skeleton: u64,
}

/// `None` if the text doesn't parse, or its language has no rules here.
pub fn of(language: &dyn Language, path: &str, text: &str) -> Option<Shape> {
    match language.id() {
        "typescript" => typescript::of(path, text),
        "python" => python::of(text),
        "sql" => Some(sql::of(text)),
        id => grammars::of(id, path, text),
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Shape {
    pub fn token(class: Class, label: &str, span: Span) -> Self {
        let is_blurred = matches!(class, Class::Name | Class::Literal);
        Self {
            class,
            label: label.into(),
            name: Name::default(),
            span,
            children: Vec::new(),
            digest: hash(label),
            skeleton: hash(if is_blurred { "" } else { label }),
        }
    }

    pub fn node(class: Class, label: &str, span: Span, children: Vec<Shape>) -> Self {
        let fold = |part: fn(&Shape) -> u64| {
            let parts = children.iter().map(part);
            parts.fold(hash((label, 0)), |all, one| hash((all, one)))
        };
        Self {
            class,
            label: label.into(),
            name: Name::default(),
            span,
            digest: fold(|it| it.digest),
            skeleton: fold(|it| it.skeleton),
            children,
        }
    }

    /// The same node around other children.
    pub fn with_children(&self, children: Vec<Shape>) -> Self {
        Self::node(self.class, &self.label, self.span, children).named(&self.name)
    }

    fn named(mut self, name: &str) -> Self {
        self.name = name.into();
        self
    }

    pub fn is_token(&self) -> bool {
        use Class::*;
        matches!(
            self.class,
            Name | Keyword | Operator | Punctuation | Literal | Directive
        )
    }

    /// Whether it may change places with its siblings.
    pub fn floats(&self) -> bool {
        matches!(self.class, Class::Hoisted | Class::Defined)
    }

    /// Itself and everything in it, parents first.
    pub fn all(&self) -> impl Iterator<Item = &Shape> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let next = stack.pop()?;
            stack.extend(next.children.iter().rev());
            Some(next)
        })
    }

    pub fn tokens(&self) -> impl Iterator<Item = &Shape> {
        self.all().filter(|it| it.is_token())
    }

    /// The shapes that cover `span`, from this one inwards.
    pub fn path_to(&self, span: Span) -> Vec<&Shape> {
        let inner = |it: &&'_ Shape| it.span.covers(span);
        let mut path = vec![self];
        while let Some(child) = path[path.len() - 1].children.iter().find(inner) {
            path.push(child);
        }
        path
    }
}

impl PartialEq for Shape {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
            && (self.class, &self.label) == (other.class, &other.label)
            && self.children == other.children
    }
}

/// An operator or punctuation, by its spelling.
fn symbol(text: &str, span: Span) -> Shape {
    let is_operator = text.chars().all(|c| "+-*/%<>=!&|^~?".contains(c));
    let class = match is_operator {
        true => Class::Operator,
        false => Class::Punctuation,
    };
    Shape::token(class, text, span)
}

/// A string's text with double quotes, whichever it was written with.
fn requoted(text: &str, quote_length: usize) -> String {
    let open = text.find(['"', '\'']).unwrap_or(0);
    let body = text.get(open + quote_length..text.len().saturating_sub(quote_length));
    body.map_or(text.to_owned(), |body| {
        format!("{}\"{body}\"", &text[..open])
    })
}

/// Nests nodes without children, and tokens, by their spans. Of nodes with one span, the earlier is
/// the outer. `tidy` sees each node's children once they are complete.
fn assemble(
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
