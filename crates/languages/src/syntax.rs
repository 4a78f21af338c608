//! What the languages that are parsed with tree-sitter share.

use recut_index::{MAX_NESTING, Unreadable};
use recut_model::Span;
use tree_sitter::{Language, Node, Parser, Tree};

/// A grammar may be behind its language. Where it fails, it is given the text again with the newer
/// syntax written in older forms of the same length. Names are read from the original.
pub struct Grammar {
    pub language: Language,
    pub in_older_forms: Option<fn(&str) -> String>,
}

impl<L: Into<Language>> From<L> for Grammar {
    fn from(language: L) -> Self {
        Self {
            language: language.into(),
            in_older_forms: None,
        }
    }
}

/// A tree without errors, and no deeper than [`MAX_NESTING`], so that it is safe to recurse over.
pub fn parse(grammar: impl Into<Grammar>, text: &str) -> Result<Tree, Unreadable> {
    let tree = parse_leniently(grammar, text)?;
    match first_error(tree.root_node()) {
        None => Ok(tree),
        Some(node) => Err(Unreadable::Syntax {
            offset: node.start_byte() as u32,
            message: match node.is_missing() {
                true => format!("expected `{}`", node.kind()),
                false => "unexpected syntax".to_owned(),
            },
        }),
    }
}

/// Like [`parse`], but the tree may hold errors, whose hits the caller must leave unknown.
pub fn parse_leniently(grammar: impl Into<Grammar>, text: &str) -> Result<Tree, Unreadable> {
    let (grammar, mut parser) = (grammar.into(), Parser::new());
    let mut tree =
        (parser.set_language(&grammar.language).ok()).and_then(|()| parser.parse(text, None));
    let has_error = tree.as_ref().is_some_and(|it| it.root_node().has_error());
    let older = grammar.in_older_forms.filter(|_| has_error);
    if let Some(older) = older.map(|rewrite| rewrite(text)).filter(|it| it != text) {
        tree = parser.parse(older, None);
    }
    let tree = tree.ok_or_else(|| Unreadable::Syntax {
        offset: 0,
        message: "the grammar didn't load".to_owned(),
    })?;
    if is_too_deep(&tree) {
        Err(Unreadable::TooDeep)
    } else {
        Ok(tree)
    }
}

fn is_too_deep(tree: &Tree) -> bool {
    let mut cursor = tree.walk();
    let mut depth = 0;
    loop {
        // A subtree with few nodes can't reach the limit, which spares most of the walk.
        if depth + cursor.node().descendant_count() > MAX_NESTING && cursor.goto_first_child() {
            depth += 1;
            if depth > MAX_NESTING {
                return true;
            }
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return false;
            }
            depth -= 1;
        }
    }
}

fn first_error(root: Node) -> Option<Node> {
    let mut node = root.has_error().then_some(root)?;
    while let Some(inner) = node.children(&mut node.walk()).find(Node::has_error) {
        node = inner;
    }
    Some(node)
}

pub fn span(node: Node) -> Span {
    node.byte_range().into()
}

pub fn named_children<'t>(node: Node<'t>) -> Vec<Node<'t>> {
    node.named_children(&mut node.walk()).collect()
}

pub fn field_children<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(field, &mut node.walk())
        .collect()
}

/// Whether `name` is one identifier by Unicode's rule, with `_` and the `extra` characters allowed.
pub fn is_identifier(name: &str, extra: &[char]) -> bool {
    let is_extra = |c: char| c == '_' || extra.contains(&c);
    name.starts_with(|c| is_extra(c) || unicode_ident::is_xid_start(c))
        && name
            .chars()
            .all(|c| is_extra(c) || unicode_ident::is_xid_continue(c))
}

/// A node's text. A parser may have been given a line end that `text` lacks.
pub fn source<'t>(node: Node, text: &'t str) -> &'t str {
    text.get(node.start_byte()..node.end_byte().min(text.len()))
        .unwrap_or_default()
}

/// What follows the white space and the comments at the start of `text`, for code that finds its
/// way without a tree. Each of `line_marks` opens a comment that ends with its line.
pub fn skip_trivia<'t>(mut text: &'t str, line_marks: &[&str]) -> &'t str {
    loop {
        text = text.trim_start();
        let (comment, end) = match text.strip_prefix("/*") {
            Some(comment) => (comment, "*/"),
            None if line_marks.iter().any(|it| text.starts_with(it)) => (text, "\n"),
            None => return text,
        };
        text = &comment[comment.find(end).map_or(comment.len(), |at| at + end.len())..];
    }
}
