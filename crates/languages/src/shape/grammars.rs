//! The languages that are parsed with tree-sitter. Text that no node claims is a token too.

use recut_model::Span;
use tree_sitter::Node;

use super::comments::Comments;
use super::{Class, Shape, symbol};
use crate::parsed::{field, is_listed, parts};
use crate::syntax::{self, span};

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
/// Rust macros whose input is a list of expressions.
const LIST_MACROS: &str = "print println eprint eprintln format format_args write writeln vec \
    assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne panic unreachable matches";
/// Shell nodes whose children may stand any distance apart.
const SHELL_LAYOUT: &str = "program compound_statement do_group if_statement elif_clause \
    else_clause while_statement for_statement list pipeline function_definition case_statement \
    case_item subshell redirected_statement file_redirect";

pub fn of(language: &str, path: &str, text: &str) -> Option<Shape> {
    let tree = match language {
        "go" => syntax::parse(crate::grammars::go(), &format!("{text}\n")),
        "rust" => syntax::parse_leniently(crate::grammars::rust(), text),
        "java" => syntax::parse(tree_sitter_java_orchard::LANGUAGE, text),
        "solidity" => syntax::parse(tree_sitter_solidity::LANGUAGE, text),
        "terraform" => syntax::parse(tree_sitter_hcl::LANGUAGE, text),
        "shell" => crate::shell::lower::grammar::parse(path, text),
        "csharp" => crate::csharp::lower::branches::parse(text).map(|(tree, _)| tree),
        _ => return None,
    };
    let mut reader = Reader {
        language,
        text,
        comments: Comments::new(language, text),
    };
    let whole = Span::from(0..text.len());
    let children = reader.children(tree.ok()?.root_node(), whole, false);
    Some(Shape::node(Class::Group, "file", whole, children))
}

struct Reader<'t> {
    language: &'t str,
    text: &'t str,
    comments: Comments<'t>,
}

impl Reader<'_> {
    fn span(&self, node: Node) -> Span {
        let (at, end) = (span(node), self.text.len() as u32);
        Span::new(at.start.min(end), at.end.min(end))
    }

    fn source(&self, node: Node) -> &str {
        self.span(node).of(self.text)
    }

    fn shape(&mut self, node: Node, parent: Node, in_text: bool) -> Option<Shape> {
        let (kind, at) = (node.kind(), self.span(node));
        let written = at.of(self.text);
        if kind.ends_with("comment") && !in_text {
            let kept = self.comments.directive(at.range())?;
            return Some(Shape::token(Class::Directive, kept, at));
        }
        if node.has_error() && (node.is_error() || node.kind() == "function_item") {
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
        Some(Shape::node(self.class(node, parent), kind, at, children).named(&name))
    }

    fn is_text(&self, kind: &str) -> bool {
        TEXTS.iter().any(|part| kind.contains(part))
            || (self.language == "shell" && kind == "expansion")
    }

    fn is_blank(&self, text: &str) -> bool {
        match self.language {
            // A carriage return is part of a word.
            "shell" => text.chars().all(|c| " \t\n".contains(c)),
            _ => text.chars().all(|c| c.is_whitespace() || c == '\u{feff}'),
        }
    }

    fn token(&self, node: Node, in_text: bool) -> Shape {
        let (kind, at, written) = (node.kind(), self.span(node), self.source(node));
        let is_name = kind.contains("identifier") || kind.ends_with("_name");
        let class = match node.is_named() {
            true if is_name || matches!(kind, "word" | "metavariable") => Class::Name,
            true if kind.contains("operator") => Class::Operator,
            true if in_text || self.is_text(kind) || kind.contains("lit") => Class::Literal,
            true if is_listed("number true false nil", kind) => Class::Literal,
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
        match self.language {
            "go" | "rust" => with_attributes(children),
            _ => children,
        }
    }

    fn gap(&self, parent: Node, at: Span, in_text: bool) -> Option<Shape> {
        let written = at.of(self.text);
        if written.is_empty() || in_text {
            return (!written.is_empty()).then(|| Shape::token(Class::Literal, written, at));
        }
        if self.language != "shell" {
            let is_blank = self.is_blank(written);
            return (!is_blank).then(|| Shape::token(Class::Directive, written.trim(), at));
        }
        // The grammar doesn't always tell two words from one, so the space between them stays.
        let joined = written.replace("\\\n", "");
        match !joined.is_empty() && self.is_blank(&joined) {
            true if is_listed(SHELL_LAYOUT, parent.kind()) => None,
            true => Some(Shape::token(Class::Punctuation, " ", at)),
            false => Some(Shape::token(Class::Literal, written, at)),
        }
    }

    fn is_needless_bracket(&self, node: Node, parent: Node) -> bool {
        let is_plain = |inner: &Node| {
            let plain = "identifier binary_expression call_expression method_invocation";
            is_listed(plain, inner.kind()) || inner.kind().ends_with("_literal")
        };
        node.kind() == "parenthesized_expression"
            && is_listed("go rust java", self.language)
            && parent.kind() != "call_expression"
            && parts(node).first().is_some_and(is_plain)
    }

    fn drop_separators(&self, node: Node, parent: Node, children: &mut Vec<Shape>) {
        let kind = node.kind();
        let is = |it: &Shape, mark| it.class == Class::Punctuation && it.label == mark;
        let ends_statements = match self.language {
            "go" => kind == "block" || kind.ends_with("_list"),
            "shell" => is_listed(SHELL_LAYOUT, kind) && !kind.starts_with("case"),
            _ => false,
        };
        if ends_statements {
            children.retain(|it| !is(it, ";"));
        }
        let is_optional = match (self.language, kind) {
            ("shell" | "solidity", _) | ("rust", "token_tree_pattern") => false,
            ("rust", "token_tree") => {
                field(parent, "macro").is_some_and(|it| is_listed(LIST_MACROS, self.source(it)))
            }
            ("rust", "tuple_type" | "tuple_pattern") => parts(node).len() > 1,
            _ => true,
        };
        let last = match &children[..] {
            [.., comma] if kind == "match_arm" && is(comma, ",") => 1,
            [.., comma, end] if is(comma, ",") && [")", "]", "}"].iter().any(|it| is(end, it)) => 2,
            _ => return,
        };
        if is_optional {
            children.remove(children.len() - last);
        }
    }

    fn name(&self, node: Node) -> String {
        let text = |name| field(node, name).map(|it| self.source(it));
        let words: Vec<_> = match (self.language, node.kind()) {
            ("go", "method_declaration") => {
                let receiver = field(node, "receiver").and_then(|it| parts(it).pop());
                let owner = receiver.and_then(|it| field(it, "type"));
                let owner = owner.map(|it| self.source(it).trim_start_matches('*'));
                owner.into_iter().chain(text("name")).collect()
            }
            ("go", "type_declaration") => {
                let first = parts(node).first().and_then(|&it| field(it, "name"));
                Vec::from_iter(first.map(|it| self.source(it)))
            }
            ("java", "import_declaration") => self.source(node).split_whitespace().collect(),
            ("rust", "impl_item") => text("trait").into_iter().chain(text("type")).collect(),
            ("terraform", "block") => {
                let head = self.source(node).split('{').next().unwrap_or_default();
                head.split_whitespace().collect()
            }
            (_, kind)
                if ["_item", "_declaration", "_definition"]
                    .iter()
                    .any(|it| kind.ends_with(it)) =>
            {
                Vec::from_iter(text("name"))
            }
            _ => Vec::new(),
        };
        words.join(" ")
    }

    fn class(&self, node: Node, parent: Node) -> Class {
        let kind = node.kind();
        let is_hoisted = match self.language {
            "go" => {
                parent.kind() == "source_file"
                    && is_listed(
                        "function_declaration method_declaration type_declaration",
                        kind,
                    )
                    && self.name(node) != "init"
            }
            "rust" => {
                let items = "function struct enum impl trait type const static mod";
                is_listed("source_file declaration_list", parent.kind())
                    && kind
                        .strip_suffix("_item")
                        .is_some_and(|it| is_listed(items, it))
            }
            "java" => kind == "method_declaration" || kind == "import_declaration",
            "csharp" => kind == "method_declaration" && !self.source(parent).contains("ComImport"),
            "terraform" => {
                kind == "block" && parent.parent().is_some_and(|it| it.kind() == "config_file")
            }
            _ => false,
        };
        let first_word = kind.split('_').next().unwrap_or(kind);
        match kind {
            _ if is_hoisted => Class::Hoisted,
            "function_definition" if parent.kind() == "program" => Class::Defined,
            "macro_definition" => Class::Fence,
            // It may define macros.
            "macro_invocation" | "expression_statement"
                if is_listed("source_file declaration_list", parent.kind()) =>
            {
                Class::Fence
            }
            "command" | "object_creation_expression" => Class::Call,
            _ if kind.contains("call") || kind.contains("invocation") => Class::Call,
            _ if is_listed(BRANCHES, first_word) => Class::Branch,
            _ => Class::Group,
        }
    }
}

/// Joins attributes and directives to the declaration after them, so that they go where it goes.
fn with_attributes(children: Vec<Shape>) -> Vec<Shape> {
    let is_attribute = |it: &Shape| {
        let is_inner = it.label.starts_with("//!") || it.label.starts_with("/*!");
        it.label == "attribute_item" || (it.class == Class::Directive && !is_inner)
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
        let has_macros = (group.iter().flat_map(Shape::tokens)).any(|it| it.label == "macro_use");
        let class = match child.class {
            _ if has_macros => Class::Fence,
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
