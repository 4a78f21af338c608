//! A file's syntax without its formatting: two texts with equal shapes do the same thing.
//!
//! Every token is kept unless a rule here says that the tree already tells what it would, as with
//! brackets and trailing commas. So syntax that no rule knows is compared as it is written.

use std::hash::{Hash, Hasher};

use recut_model::Span;
use rustc_hash::FxHasher;

use crate::facts::Name;
use crate::{FileId, Program, fits_any};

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

recut_model::with_defaults! {
    /// How one language's shapes are read, and what its parser calls the nodes that a verdict asks
    /// about. Text fields are [lists](crate::Descriptor), of patterns where they stand for labels.
    /// The default labels are those that tree-sitter's grammars tend to use.
    pub struct Shapes {
        /// Takes a path and a text. `None` if the text doesn't parse.
        pub read: fn(&str, &str) -> Option<Shape> = |_, _| None,
        pub statements: &'static str = "*statement",
        pub argument_lists: &'static str = "argument*",
        pub parameter_lists: &'static str = "*parameters parameter_list",
        /// Imports and attributes, a change to which needn't be one of behaviour.
        pub declarative: &'static str = "*import*",
        /// The parameters whose defaults and annotations run when their function is made.
        pub eager_parameters: &'static str = "",
        /// Where annotations run, the names in them that are always bound.
        pub built_in_types: Option<&'static str> = None,
        /// The keywords that may be parts of a path to an item.
        pub path_keywords: &'static str = "",
        /// The modules whose import the compiler reads before anything else.
        pub compiler_imports: &'static str = "",
        /// Two visibilities of a top-level item, the narrower first, that its own project can't
        /// tell apart.
        pub widening: Option<(&'static str, &'static str)> = None,
        /// Whether a declaration is marked as a test, in whatever file it is.
        pub is_test: fn(&Shape) -> bool = |_| false,
        /// The docstrings of a file that are as good as comments, since nothing shows a way to read
        /// them.
        pub unread_docs: fn(&Program, FileId, &Shape) -> Vec<Span> = |_, _, _| Vec::new(),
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

    pub fn named(mut self, name: &str) -> Self {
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

    /// Whether it is a node whose label fits one of these patterns.
    pub fn is(&self, labels: &str) -> bool {
        !self.is_token() && fits_any(labels, &self.label)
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
