//! From Solidity's syntax tree to facts.

mod declarations;
mod expressions;
mod natspec;
mod statements;

use recut_index::facts::{Expr, ExprId, Kind, RefKind, ScopeId, Space, TextKind};
use recut_index::{Facts, Unreadable};
use recut_model::Span;
use tree_sitter::Node;

use super::{MAPPING, names};
use crate::overloads::ARRAY;
use crate::overloads::walker::{Walker, extras, field, has_token, part, parts, parts_of};
use crate::syntax::{self, span};

type Lower<'t> = Walker<'t, Unit>;

/// What a source unit says beyond the common facts.
#[derive(Default)]
pub struct Unit {
    pub attachments: Vec<Attachment>,
    /// In order.
    comments: Vec<Span>,
}

/// A library or a function that `using` attaches to a type.
pub struct Attachment {
    pub scope: ScopeId,
    pub functions: ExprId,
    /// Absent for `*`.
    pub to: Option<ExprId>,
    pub is_global: bool,
}

pub fn lower(path: &str, text: &str) -> Result<Facts, Unreadable> {
    let tree = syntax::parse(tree_sitter_solidity::LANGUAGE, text)?;
    let mut lower = Lower::new(text);
    if path.starts_with("<prelude>") {
        lower.containers();
    }
    lower.own.comments = extras(tree.root_node()).into_iter().map(span).collect();
    for comment in lower.own.comments.clone() {
        lower.facts.text(comment, TextKind::Comment);
    }
    lower.declarations(tree.root_node());
    lower.finish()
}

impl Lower<'_> {
    /// Solidity has no syntax for generic types. These take an element, then a length or a key.
    fn containers(&mut self) {
        for name in [ARRAY, MAPPING] {
            let decl = self.facts.declare(name, Span::default(), Kind::Class);
            let params =
                [(); 2].map(|()| self.facts.anonymous(Span::default(), Kind::TypeParameter));
            self.facts[decl].type_params = params.into();
        }
    }

    fn import<'n>(&mut self, node: Node<'n>) {
        let Some(source) = field(node, "source") else {
            return;
        };
        self.string(source, TextKind::Inert);
        let inside = Span::new(span(source).start + 1, span(source).end - 1);
        let import = self.facts.import(inside.of(self.text), inside);
        let module = self.facts.expr(Expr::Module(import));
        let names = parts_of(node, "identifier");
        if names.is_empty() {
            self.facts[ScopeId::FILE].globs.push(module);
        }
        let mut value = module;
        for name in names {
            let is_as = |next: fn(&Node<'n>) -> Option<Node<'n>>| {
                let mut tokens = std::iter::successors(next(&name), next);
                tokens
                    .find(|it| !it.is_extra())
                    .is_some_and(|it| it.kind() == "as")
            };
            let is_alias = is_as(Node::prev_sibling);
            if !is_alias {
                value = self.mention(name, RefKind::Member(module), Space::ANY);
            }
            if !is_as(Node::next_sibling) {
                let decl = self.declare(name, node, Kind::Import, Space::ANY);
                self.facts[decl].value = value;
                self.facts[decl].same_as = self.facts.head(value).filter(|_| !is_alias);
            }
        }
    }

    fn using(&mut self, node: Node) {
        let to = part(node, "type_name").map(|of| self.type_of(of));
        for attached in parts(node)
            .into_iter()
            .filter(|one| one.kind().ends_with("_alias"))
        {
            let functions = self.path(part(attached, "user_defined_type").unwrap_or(attached));
            self.own.attachments.push(Attachment {
                scope: self.facts.scope,
                functions,
                to,
                is_global: has_token(node, "global"),
            });
        }
    }

    /// The dotted name among a node's children.
    fn path(&mut self, node: Node) -> ExprId {
        let names = parts_of(node, "identifier").into_iter();
        let last = names.fold(None, |outer, name| {
            Some(self.mention(
                name,
                outer.map_or(RefKind::Name, RefKind::Member),
                Space::ANY,
            ))
        });
        last.unwrap_or(ExprId::UNKNOWN)
    }

    /// A value of a built-in type.
    fn elementary(&mut self, name: &str) -> ExprId {
        let name = match name.split_whitespace().next().unwrap_or(name) {
            "uint" => "uint256",
            "int" => "int256",
            "byte" => "bytes1",
            name => name,
        };
        let kind = RefKind::Custom(names::ELEMENTARY);
        self.facts
            .mention(&format!("#{name}"), Span::default(), kind, Space::ANY)
    }

    fn type_of(&mut self, node: Node) -> ExprId {
        let inner = parts(node);
        match (node.kind(), &inner[..]) {
            ("primitive_type", _) => self.elementary(self.source(node)),
            ("user_defined_type", _) => {
                let name = self.path(node);
                self.facts.instance(name, &[])
            }
            _ if has_token(node, "mapping") => {
                // The names of a key and a value are only for readers.
                for label in parts_of(node, "identifier") {
                    self.facts.text(span(label), TextKind::Inert);
                }
                let [value, key] = ["value_type", "key_type"].map(|of| self.field_type(node, of));
                self.facts.builtin(MAPPING, &[value, key])
            }
            _ if has_token(node, "function") => {
                for parameter in inner
                    .into_iter()
                    .filter(|one| one.kind().ends_with("parameter"))
                {
                    self.in_block(|lower| lower.parameter(parameter, Kind::Parameter));
                }
                self.elementary("function")
            }
            (_, &[element, ref length @ ..]) if has_token(node, "[") => {
                let element = self.type_of(element);
                length
                    .iter()
                    .for_each(|&length| _ = self.expression(length));
                let length = self.elementary(length.first().map_or("", |&length| {
                    let written = self.source(length);
                    if written.parse::<u64>().is_ok() {
                        written
                    } else {
                        "constant"
                    }
                }));
                self.facts.builtin(ARRAY, &[element, length])
            }
            (_, &[only]) => self.type_of(only),
            _ => ExprId::UNKNOWN,
        }
    }

    fn field_type(&mut self, node: Node, name: &str) -> ExprId {
        field(node, name).map_or(ExprId::UNKNOWN, |of| self.type_of(of))
    }
}
