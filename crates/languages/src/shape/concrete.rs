//! The languages that are parsed with tree-sitter. Text that no node claims is a token too.

use recut_index::fits_any;
use recut_index::is_among;
use recut_model::Span;
use tree_sitter::{Node, Tree};

use super::{Class, Comment, Comments, Shape, symbol};
use crate::parsed::{field, parts};
use crate::syntax::{source, span};

/// Nodes in which white space is content, by a part of their kind.
const TEXTS: &[&str] = &[
    "string",
    "heredoc",
    "template",
    "char",
    "rune",
    "text_block",
];
const BRANCHES: &str = "if else for foreach while do loop match switch case select try catch \
    return throw break continue goto revert conditional ternary";

recut_model::with_defaults! {
    /// Where one grammar differs from the rest. A function is given a node, its parent and the
    /// text.
    pub struct Rules {
        /// Whether brackets around a plain expression change nothing.
        pub has_needless_brackets: bool = false,
        /// If attributes and directives stand beside their declaration: the attributes' kind, and
        /// the word in one that makes a fence of it.
        pub attributes: Option<(&'static str, &'static str)> = None,
        /// Patterns for the kinds of node in which `;` only separates.
        pub separated: &'static str = "",
        /// More kinds in which white space is content.
        pub texts: &'static str = "",
        /// Where the grammar doesn't always tell two words from one, the space between them stays,
        /// except in nodes of these kinds.
        pub spaced_except: Option<&'static str> = None,
        /// Whether a comma at the end of a node changes nothing.
        pub drops_comma: fn(Node, Node, &str) -> bool = |_, _, _| true,
        /// What a declaration is called, if not by its `name`.
        pub name: for<'t> fn(Node, &'t str) -> Option<Vec<&'t str>> = |_, _| None,
        /// A node's class, if the common rule is wrong for it. A literal is compared as it is
        /// written.
        pub class: fn(Node, Node, &str) -> Option<Class> = |_, _, _| None,
    }
}

pub fn of_tree(
    tree: &Tree,
    text: &str,
    rules: &Rules,
    is_read: &dyn Fn(&mut Comment) -> bool,
) -> Shape {
    let mut reader = Reader {
        rules,
        text,
        comments: Comments::new(text, is_read),
    };
    let whole = Span::from(0..text.len());
    let children = reader.children(tree.root_node(), whole, false);
    Shape::node(Class::Group, "file", whole, children)
}

struct Reader<'t> {
    rules: &'t Rules,
    text: &'t str,
    comments: Comments<'t>,
}

impl Reader<'_> {
    fn span(&self, node: Node) -> Span {
        let (at, end) = (span(node), self.text.len() as u32);
        Span::new(at.start.min(end), at.end.min(end))
    }

    fn shape(&mut self, node: Node, parent: Node, in_text: bool) -> Option<Shape> {
        let (kind, at) = (node.kind(), self.span(node));
        let written = at.of(self.text);
        if kind.ends_with("comment") && !in_text {
            let kept = self.comments.directive(at.range())?;
            return Some(Shape::token(Class::Directive, kept, at));
        }
        let class = (self.rules.class)(node, parent, self.text);
        if node.is_error() || class == Some(Class::Literal) {
            return Some(Shape::token(Class::Literal, written, at));
        }
        if node.child_count() == 0 {
            let is_layout = !in_text && !node.is_named() && self.is_blank(written);
            return (!is_layout).then(|| self.token(node, in_text));
        }
        let in_text = in_text || self.is_text(kind);
        let mut children = self.children(node, at, in_text);
        if self.is_needless_bracket(node, parent) && children.len() == 3 {
            return Some(children.swap_remove(1));
        }
        if kind == "boolean_literal" && children.len() == 1 {
            return Some(Shape::token(Class::Literal, written, at));
        }
        if !in_text {
            self.drop_separators(node, parent, &mut children);
        }
        let name = self.name(node);
        Some(
            Shape::node(
                class.unwrap_or_else(|| common_class(kind)),
                kind,
                at,
                children,
            )
            .named(&name),
        )
    }

    fn is_text(&self, kind: &str) -> bool {
        TEXTS.iter().any(|part| kind.contains(part)) || is_among(self.rules.texts, kind)
    }

    fn is_blank(&self, text: &str) -> bool {
        match self.rules.spaced_except {
            // A carriage return is part of a word.
            Some(_) => text.chars().all(|c| " \t\n".contains(c)),
            _ => text.chars().all(|c| c.is_whitespace() || c == '\u{feff}'),
        }
    }

    fn token(&self, node: Node, in_text: bool) -> Shape {
        let (kind, at, written) = (node.kind(), self.span(node), source(node, self.text));
        let is_name = kind.contains("identifier") || kind.ends_with("_name");
        let class = match node.is_named() {
            true if is_name || matches!(kind, "word" | "metavariable") => Class::Name,
            true if kind.contains("operator") => Class::Operator,
            true if in_text || self.is_text(kind) || kind.contains("lit") => Class::Literal,
            true if is_among("number true false nil", kind) => Class::Literal,
            _ if written.starts_with(recut_index::is_word_char) => Class::Keyword,
            _ => return symbol(written, at),
        };
        Shape::token(class, written, at)
    }

    fn children(&mut self, node: Node, whole: Span, in_text: bool) -> Vec<Shape> {
        let (mut children, mut done) = (Vec::new(), whole.start);
        for child in node.children(&mut node.walk()) {
            let at = self.span(child);
            children.extend(self.gap(node, Span::new(done, at.start.max(done)), in_text));
            children.extend(self.shape(child, node, in_text));
            done = done.max(at.end);
        }
        children.extend(self.gap(node, Span::new(done, whole.end.max(done)), in_text));
        match self.rules.attributes {
            Some((kind, fence)) => with_attributes(children, kind, fence),
            None => children,
        }
    }

    fn gap(&self, parent: Node, at: Span, in_text: bool) -> Option<Shape> {
        let written = at.of(self.text);
        if written.is_empty() || in_text {
            return (!written.is_empty()).then(|| Shape::token(Class::Literal, written, at));
        }
        let Some(layout) = self.rules.spaced_except else {
            let is_blank = self.is_blank(written);
            return (!is_blank).then(|| Shape::token(Class::Directive, written.trim(), at));
        };
        let joined = written.replace("\\\n", "");
        match !joined.is_empty() && self.is_blank(&joined) {
            true if is_among(layout, parent.kind()) => None,
            true => Some(Shape::token(Class::Punctuation, " ", at)),
            false => Some(Shape::token(Class::Literal, written, at)),
        }
    }

    fn is_needless_bracket(&self, node: Node, parent: Node) -> bool {
        let is_plain = |inner: &Node| {
            let plain = "identifier binary_expression call_expression method_invocation";
            is_among(plain, inner.kind()) || inner.kind().ends_with("_literal")
        };
        node.kind() == "parenthesized_expression"
            && self.rules.has_needless_brackets
            && parent.kind() != "call_expression"
            && parts(node).first().is_some_and(is_plain)
    }

    fn drop_separators(&self, node: Node, parent: Node, children: &mut Vec<Shape>) {
        let kind = node.kind();
        let is = |it: &Shape, mark| it.class == Class::Punctuation && it.label == mark;
        if fits_any(self.rules.separated, kind) {
            children.retain(|it| !is(it, ";"));
        }
        let last = match &children[..] {
            [.., comma] if kind.ends_with("_arm") && is(comma, ",") => 1,
            [.., comma, end] if is(comma, ",") && [")", "]", "}"].iter().any(|it| is(end, it)) => 2,
            _ => return,
        };
        if (self.rules.drops_comma)(node, parent, self.text) {
            children.remove(children.len() - last);
        }
    }

    fn name(&self, node: Node) -> String {
        let declares = fits_any("*_item *_declaration *_definition", node.kind());
        let plain = || {
            Vec::from_iter(
                field(node, "name")
                    .filter(|_| declares)
                    .map(|it| source(it, self.text)),
            )
        };
        (self.rules.name)(node, self.text)
            .unwrap_or_else(plain)
            .join(" ")
    }
}

fn common_class(kind: &str) -> Class {
    match kind.split('_').next().unwrap_or(kind) {
        _ if fits_any("*call* *invocation* object_creation_expression", kind) => Class::Call,
        first if is_among(BRANCHES, first) => Class::Branch,
        _ => Class::Group,
    }
}

/// Joins attributes and directives to the declaration after them, so that they go where it goes.
fn with_attributes(children: Vec<Shape>, kind: &str, fence: &str) -> Vec<Shape> {
    let is_attribute = |it: &Shape| {
        let is_inner = it.label.starts_with("//!") || it.label.starts_with("/*!");
        it.is(kind) || (it.class == Class::Directive && !is_inner)
    };
    let mut joined: Vec<Shape> = Vec::with_capacity(children.len());
    for child in children {
        let count = joined
            .iter()
            .rev()
            .take_while(|it| is_attribute(it))
            .count();
        if count == 0 || child.is_token() || is_attribute(&child) {
            joined.push(child);
            continue;
        }
        let mut group = joined.split_off(joined.len() - count);
        let is_fence = (group.iter().flat_map(Shape::tokens)).any(|it| it.label == fence);
        let class = match child.class {
            _ if is_fence => Class::Fence,
            Class::Hoisted | Class::Fence => child.class,
            _ => Class::Group,
        };
        let (at, name) = (
            Span::new(group[0].span.start, child.span.end),
            child.name.clone(),
        );
        group.push(child);
        joined.push(Shape::node(class, "attributed", at, group).named(&name));
    }
    joined
}
