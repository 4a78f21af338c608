//! `use` trees and `extern crate`.

use recut_index::facts::{Expr, ExprId, Kind, RefId, RefKind, Space};
use recut_model::Span;
use tree_sitter::Node;

use super::{Lowerer, field, parts};
use crate::rust::notes::{Glob, ITEMS, PATH, Role, Visibility, op};

/// What the leaves of one `use` share.
#[derive(Clone, Copy)]
struct Tree {
    visibility: Visibility,
    extent: Span,
}

impl Lowerer<'_> {
    pub(super) fn use_declaration(&mut self, node: Node) {
        let tree = Tree {
            visibility: self.visibility(node),
            extent: self.span(node),
        };
        if let Some(argument) = field(node, "argument") {
            self.use_tree(argument, None, tree);
        }
    }

    fn use_tree(&mut self, node: Node, prefix: Option<ExprId>, tree: Tree) {
        match node.kind() {
            "use_list" => parts(node)
                .into_iter()
                .for_each(|one| self.use_tree(one, prefix, tree)),
            "scoped_use_list" => {
                let path = field(node, "path").map(|path| self.use_path(path, prefix, Space::TYPE));
                field(node, "list")
                    .into_iter()
                    .for_each(|list| self.use_tree(list, path.or(prefix), tree));
            }
            "use_wildcard" => {
                let path = parts(node)
                    .first()
                    .map(|&path| self.use_path(path, prefix, Space::TYPE));
                self.notes.globs.push(Glob {
                    scope: self.b.scope,
                    source: path.or(prefix).unwrap_or(ExprId::UNKNOWN),
                    visibility: tree.visibility,
                });
            }
            "use_as_clause" => {
                if let Some((path, alias)) = field(node, "path").zip(field(node, "alias")) {
                    let value = self.use_path(path, prefix, ITEMS);
                    self.import(value, Some(self.span(alias)), tree);
                }
            }
            _ => {
                let value = self.use_path(node, prefix, ITEMS);
                self.import(value, None, tree);
            }
        }
    }

    fn use_path(&mut self, node: Node, prefix: Option<ExprId>, space: Space) -> ExprId {
        let (name, prefix, role) = match (node.kind(), field(node, "path")) {
            ("scoped_identifier", Some(path)) => (
                field(node, "name"),
                Some(self.use_path(path, prefix, Space::TYPE)),
                Role::UseHead,
            ),
            ("scoped_identifier", None) => (field(node, "name"), None, Role::Global),
            _ => (Some(node), prefix, Role::UseHead),
        };
        let Some(name) = name else {
            return ExprId::UNKNOWN;
        };
        let id = match (self.spelling(name), prefix) {
            ("self", Some(prefix)) => return prefix,
            ("super", Some(prefix)) => return self.custom(op::SUPER, &[prefix]),
            ("self" | "super" | "crate" | "$crate", None) => return self.path(name, Space::TYPE),
            (_, Some(prefix)) => {
                self.refer(self.span(name), RefKind::Member(prefix), space | PATH, None)
            }
            (_, None) => self.refer(self.span(name), RefKind::Name, space, Some(role)),
        };
        self.b.expr(Expr::Ref(id))
    }

    fn import(&mut self, value: ExprId, alias: Option<Span>, tree: Tree) {
        let last: Option<RefId> = self.b.head(value);
        let Some(span) = alias.or(last.map(|id| self.b[id].span)) else {
            return;
        };
        let space = last.map_or(Space::TYPE, |id| self.b[id].space & ITEMS);
        let id = self.declare_at(span, Kind::Import, space);
        (self.b[id].value, self.b[id].extent) = (value, tree.extent);
        self.b[id].same_as = last.filter(|_| alias.is_none());
        self.notes.imported.extend(last.map(|last| (id, last)));
        self.set_visibility(id, tree.visibility);
        if !self.pending.is_empty() {
            self.notes.attributes.insert(id, self.pending.clone());
        }
    }

    pub(super) fn extern_crate(&mut self, node: Node) -> Option<()> {
        let tree = Tree {
            visibility: self.visibility(node),
            extent: self.span(node),
        };
        let name = field(node, "name")?;
        let value = match self.spelling(name) {
            "self" => self.custom(op::CRATE, &[]),
            _ => {
                let id = self.refer(
                    self.span(name),
                    RefKind::Name,
                    Space::TYPE,
                    Some(Role::Global),
                );
                self.b.expr(Expr::Ref(id))
            }
        };
        self.import(
            value,
            field(node, "alias").map(|alias| self.span(alias)),
            tree,
        );
        Some(())
    }
}
