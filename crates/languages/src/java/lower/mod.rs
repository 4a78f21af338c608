//! From Java's syntax tree to facts.

mod calls;
mod declarations;
mod expressions;
mod patterns;
mod statements;
mod types;

use recut_index::facts::{ExprId, Kind, Name, RefId, RefKind, Space, TextKind};
use recut_index::{Facts, Unreadable};
use recut_model::Span;
use tree_sitter::Node;

use super::{PRIMITIVES, names};
use crate::overloads::walker::{Walker, extras, has_token, part, parts};
use crate::syntax::{self, span};

type Lower<'t> = Walker<'t, Unit>;

/// What a compilation unit says beyond the common facts.
#[derive(Default)]
pub struct Unit {
    pub package: Name,
    /// The last name of each import of one name.
    pub imports: Vec<Imported>,
    /// The packages and types whose members are imported on demand.
    pub on_demand: Vec<(ExprId, Space)>,
    /// Annotation arguments that go to `value` without saying so, each with its annotation's type.
    pub implied_values: Vec<(Span, ExprId)>,
    is_prelude: bool,
}

pub struct Imported {
    pub name: RefId,
    pub statement: Span,
}

pub fn lower(path: &str, text: &str) -> Result<Facts, Unreadable> {
    let tree = syntax::parse(tree_sitter_java_orchard::LANGUAGE, text)?;
    let mut lower = Lower::new(text);
    lower.own.is_prelude = path.starts_with("<prelude>");
    if lower.own.is_prelude {
        for name in PRIMITIVES {
            lower.facts.declare(name, Span::default(), Kind::Class);
        }
    }
    lower.unit(tree.root_node());
    for comment in extras(tree.root_node()) {
        lower.facts.text(span(comment), TextKind::Comment);
    }
    lower.finish()
}

impl Lower<'_> {
    fn unit(&mut self, root: Node) {
        let is_loose = |node: &Node| {
            matches!(
                node.kind(),
                "method_declaration" | "local_variable_declaration"
            )
        };
        let (header, rest): (Vec<_>, Vec<_>) = parts(root)
            .into_iter()
            .partition(|node| node.kind() == "import_declaration");
        header.into_iter().for_each(|node| self.import(node));
        if rest.iter().any(is_loose) {
            // A compact source file is the body of a class that has no name.
            let class = self.facts.anonymous(span(root), Kind::Class);
            self.facts[class].bases = vec![self.builtin("Object")];
            return self.in_type(class, |lower| lower.members(root));
        }
        for node in rest {
            match node.kind() {
                "package_declaration" => self.package(node),
                "module_declaration" => self.module(node),
                _ => self.statement(node),
            }
        }
    }

    fn package(&mut self, node: Node) {
        for child in parts(node) {
            if child.kind().ends_with("identifier") {
                self.own.package = self.source(child).split_whitespace().collect();
                self.facts.text(span(child), TextKind::Inert);
            } else {
                self.expression(child);
            }
        }
    }

    fn module(&mut self, node: Node) {
        for child in parts(node) {
            match child.kind() {
                "module_body" => self.module(child),
                "uses_module_directive" | "provides_module_directive" => {
                    for name in parts(child) {
                        self.type_name(name);
                    }
                }
                "annotation" | "marker_annotation" => _ = self.expression(child),
                _ => self.facts.text(span(child), TextKind::Inert),
            }
        }
    }

    fn import(&mut self, node: Node) {
        let Some(&path) = parts(node).first() else {
            return;
        };
        if has_token(node, "module") {
            // It brings in every package that the module exports, which may be the repository's.
            if !matches!(self.source(path).split('.').next(), Some("java" | "jdk")) {
                self.own.on_demand.push((ExprId::UNKNOWN, Space::TYPE));
            }
            return self.facts.text(span(path), TextKind::Inert);
        }
        let space = match has_token(node, "static") {
            true => Space::ANY,
            false => Space::TYPE,
        };
        if part(node, "asterisk").is_some() {
            let source = self.imported(path, Space::TYPE);
            self.own.on_demand.push((source, space));
            return;
        }
        let name = self.imported(path, space);
        let imported = self.facts.head(name).map(|name| Imported {
            name,
            statement: span(node),
        });
        self.own.imports.extend(imported);
    }

    fn imported(&mut self, path: Node, space: Space) -> ExprId {
        match parts(path)[..] {
            [scope, name] => {
                let scope = self.imported(scope, Space::TYPE);
                self.mention(name, RefKind::Member(scope), space)
            }
            _ => self.mention(path, RefKind::Custom(names::ROOT_PACKAGE), space),
        }
    }
}
