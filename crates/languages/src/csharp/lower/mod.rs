//! From C#'s syntax tree to facts.

pub mod branches;
mod calls;
mod declarations;
mod documentation;
mod expressions;
mod members;
mod patterns;
mod shapes;
mod statements;
mod types;

use recut_index::facts::{DeclId, ExprId, Kind, Name, RefId, ScopeId, ScopeKind, Space, TextKind};
use recut_index::{Facts, Unreadable};
use recut_model::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

use crate::overloads::qualified;
use crate::overloads::walker::{Walker, extras, field, has_token, parts};
use crate::syntax::span;
pub use shapes::Inferred;

type Lower<'t> = Walker<'t, Unit>;

/// What a compilation unit says beyond the common facts.
#[derive(Default)]
pub struct Unit {
    /// The full name of the namespace that each top-level scope is in.
    pub namespaces: FxHashMap<ScopeId, Name>,
    pub usings: Vec<Using>,
    /// How many type arguments a name is written with, if any.
    pub arities: FxHashMap<RefId, usize>,
    /// For a plain name before a dot, the name after it.
    pub qualifies: FxHashMap<RefId, RefId>,
    /// Attribute names as they are written, each with the same name and `Attribute`.
    pub attributes: FxHashMap<RefId, RefId>,
    /// The interface that a member implements explicitly.
    pub explicit: FxHashMap<DeclId, ExprId>,
    /// Scopes in which a primary constructor's parameter comes before a member.
    pub initialisers: FxHashSet<ScopeId>,
    /// The type that a tuple literal's context expects.
    pub tuple_targets: FxHashMap<DeclId, ExprId>,
    pub inferred: Vec<Inferred>,
    /// The names in `nameof` whose text may go anywhere.
    pub name_strings: Vec<Span>,
    /// Inside the part of `a?.b` that `a` is the receiver of.
    conditional: Option<ExprId>,
    is_prelude: bool,
}

pub struct Using {
    pub scope: ScopeId,
    pub target: ExprId,
    pub written: Span,
    pub alias: Option<DeclId>,
    pub is_global: bool,
}

pub fn lower(path: &str, text: &str) -> Result<Facts, Unreadable> {
    let (tree, skipped) = branches::parse(text)?;
    let mut lower = Lower::new(text);
    lower.own.is_prelude = path.starts_with("<prelude>");
    lower.own.namespaces.insert(ScopeId::FILE, Name::default());
    lower.namespace_body(tree.root_node());
    lower.infer_tuple_names();
    for extra in extras(tree.root_node()) {
        lower.facts.text(span(extra), TextKind::Comment);
    }
    lower.facts.texts.extend(skipped);
    lower.finish()
}

impl Lower<'_> {
    fn namespace(&self) -> Name {
        let name = self.own.namespaces.get(&self.facts.scope);
        name.cloned().unwrap_or_default()
    }

    fn namespace_body(&mut self, body: Node) {
        let (statements, rest): (Vec<_>, Vec<_>) = (parts(body).into_iter())
            .filter(|&child| field(body, "name") != Some(child))
            .partition(|child| child.kind() == "global_statement");
        for node in rest {
            match node.kind() {
                "using_directive" => self.using(node),
                "namespace_declaration" | "file_scoped_namespace_declaration" => {
                    let outer = self.facts.scope;
                    if let Some(name) = field(node, "name") {
                        self.enter_namespace(name, node);
                    }
                    self.namespace_body(field(node, "body").unwrap_or(node));
                    self.facts.scope = outer;
                }
                "global_attribute" => self.attribute_list(&[], node),
                "extern_alias_directive" => self.facts.text(span(node), TextKind::Inert),
                _ => self.member(node),
            }
        }
        if !statements.is_empty() {
            let main = self.facts.anonymous(span(body), Kind::Function);
            self.in_function(main, |lower| {
                lower.implied("args", body, Kind::Parameter);
                for statement in statements.into_iter().flat_map(parts) {
                    lower.statement(statement);
                }
            });
        }
    }

    fn enter_namespace(&mut self, name: Node, whole: Node) {
        if let (Some(outer), Some(inner)) = (field(name, "qualifier"), field(name, "name")) {
            self.enter_namespace(outer, whole);
            return self.enter_namespace(inner, whole);
        }
        let (decl, outer) = (
            self.declare(name, whole, Kind::Namespace, Space::TYPE),
            self.namespace(),
        );
        let full = qualified(&outer, &self.facts[decl].name);
        self.notes.containers.insert(decl, outer);
        self.facts.enter(ScopeKind::Module, Some(decl));
        self.own.namespaces.insert(self.facts.scope, full.into());
    }

    fn using(&mut self, node: Node) {
        let Some(&written) = parts(node).last() else {
            return;
        };
        // A directive doesn't see the directives beside it.
        let (scope, namespace) = (self.facts.scope, self.namespace());
        let parent = self.facts[scope].parent;
        self.facts.scope = self.facts.new_scope(ScopeKind::Module, parent, None);
        self.own.namespaces.insert(self.facts.scope, namespace);
        let is_plain = !self.source(written).ends_with(['>', ']', ')', '?'])
            && written.kind() != "predefined_type";
        let (kind, target) = match is_plain {
            true => (Kind::Import, self.type_name(written).0),
            false => (Kind::TypeAlias, self.type_of(written)),
        };
        self.facts.scope = scope;
        let alias = field(node, "name").map(|name| self.declare(name, node, kind, Space::TYPE));
        if let Some(alias) = alias {
            self.facts[alias].value = target;
        }
        self.own.usings.push(Using {
            scope,
            target,
            written: span(written),
            alias,
            is_global: has_token(node, "global"),
        });
    }
}
