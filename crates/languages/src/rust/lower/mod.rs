//! From syntax to facts.
//!
//! Macro input, macro bodies and doc tests are parsed again as *fragments*: copies of the text in
//! which what isn't code is blanked out, so that every offset still points into the file.

mod attributes;
mod docs;
mod expressions;
mod formats;
mod imports;
mod invocations;
mod items;
mod patterns;
mod rules;
mod types;

use std::rc::Rc;

use recut_index::Unreadable;
use recut_index::facts::{
    Builder, DeclId, Expr, ExprId, Facts, Kind, Name, RefId, RefKind, ScopeKind, Space, TextKind,
};
use recut_model::Span;
use tree_sitter::Node;

use super::notes::{Attribute, CONDITIONAL, Notes, Role};
use crate::syntax;
pub use attributes::BUILT_IN;
pub use docs::{fence, is_compiled};

/// Fragments nested deeper than this are left unread, as each level parses its text again.
const MAX_FRAGMENTS: usize = 24;

struct Lowerer<'a> {
    b: Builder,
    notes: Notes,
    text: &'a str,
    /// The text that was parsed: the file, or a fragment.
    view: Rc<str>,
    /// What to add to an offset in `view` for the offset in the file.
    shift: i64,
    fragments: usize,
    /// The attributes before the item that comes next.
    pending: Vec<Attribute>,
    context: Context,
}

/// What the code being lowered is inside.
#[derive(Clone, Copy)]
struct Context {
    self_type: ExprId,
    /// The declared result of the function.
    result: ExprId,
    function: Span,
    is_conditional: bool,
    is_foreign: bool,
    in_doc_test: bool,
}

pub fn lower(text: &str) -> Result<Facts, Unreadable> {
    let tree = syntax::parse_leniently(crate::rust::grammar(), text)?;
    if has_error_outside_bodies(tree.root_node()) {
        syntax::parse(crate::rust::grammar(), text)?;
    }
    let mut lowerer = Lowerer {
        b: Builder::default(),
        notes: Notes::default(),
        text,
        view: text.into(),
        shift: 0,
        fragments: 0,
        pending: Vec::new(),
        context: Context {
            self_type: ExprId::UNKNOWN,
            result: ExprId::NOTHING,
            function: Span::default(),
            is_conditional: false,
            is_foreign: false,
            in_doc_test: false,
        },
    };
    lowerer.texts();
    lowerer.statements(tree.root_node());
    let Lowerer { mut b, notes, .. } = lowerer;
    b.extra = Some(Box::new(notes));
    b.finish()
}

/// The grammar lags the language, so an error that stays inside a function or a macro's input
/// costs only that part, whose hits are left unknown.
fn has_error_outside_bodies(node: Node) -> bool {
    let is_sealed = matches!(node.kind(), "block" | "token_tree" | "macro_definition")
        && node
            .child(node.child_count().saturating_sub(1) as _)
            .is_some_and(|last| !last.has_error());
    if !node.has_error() || is_sealed {
        return false;
    }
    node.is_error()
        || node.is_missing()
        || node
            .children(&mut node.walk())
            .any(has_error_outside_bodies)
}

/// The named children, without comments.
fn parts(node: Node) -> Vec<Node> {
    let mut all = syntax::named_children(node);
    all.retain(|child| !child.is_extra());
    all
}

fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name)
}

fn child_of_kind<'t>(node: Node<'t>, kind: &str) -> Option<Node<'t>> {
    node.children(&mut node.walk())
        .find(|child| child.kind() == kind)
}

/// A keyword keeps its `r#`, without which code can't write it, and any other name loses it.
fn normalised(written: &str) -> &str {
    match written.strip_prefix("r#") {
        Some(plain) if !super::is_reserved(plain) => plain,
        _ => written,
    }
}

impl<'a> Lowerer<'a> {
    fn span(&self, node: Node) -> Span {
        let at =
            |offset: usize| (offset as i64 + self.shift).clamp(0, self.text.len() as i64) as u32;
        Span::new(at(node.start_byte()), at(node.end_byte()))
    }

    fn spelling(&self, node: Node) -> &'a str {
        self.span(node).of(self.text)
    }

    /// What was parsed at a span of the file.
    fn viewed(&self, span: Span) -> &str {
        let at = |offset: u32| (i64::from(offset) - self.shift).max(0) as usize;
        self.view
            .get(at(span.start)..at(span.end))
            .unwrap_or_default()
    }

    fn declare(&mut self, name: Node, kind: Kind, space: Space) -> DeclId {
        self.declare_at(self.span(name), kind, space)
    }

    fn declare_at(&mut self, span: Span, kind: Kind, space: Space) -> DeclId {
        let name = normalised(span.of(self.text));
        let id = self.b.declare(name, span, kind);
        self.b[id].space = space;
        self.b[id]
            .flags
            .set(CONDITIONAL, self.context.is_conditional);
        if let Some(plain) = name.strip_prefix("r#") {
            let alias = self.b.reference(plain, span, RefKind::Custom(0), space);
            self.notes.roles.insert(alias, Role::Unescaped(id));
        }
        id
    }

    fn mention(&mut self, name: Node, kind: RefKind, space: Space) -> ExprId {
        let id = self.refer(self.span(name), kind, space, None);
        self.b.expr(Expr::Ref(id))
    }

    fn refer(&mut self, span: Span, kind: RefKind, space: Space, role: Option<Role>) -> RefId {
        let id = self
            .b
            .reference(normalised(span.of(self.text)), span, kind, space);
        self.notes.roles.extend(role.map(|role| (id, role)));
        id
    }

    fn custom(&mut self, op: u32, operands: &[ExprId]) -> ExprId {
        self.b.expr(Expr::Custom(op, operands.into()))
    }

    fn implied(&mut self, of: ExprId, name: impl Into<Name>) -> ExprId {
        self.b.expr(Expr::Member(of, name.into()))
    }

    fn scoped<T>(
        &mut self,
        kind: ScopeKind,
        owner: Option<DeclId>,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (outer, context) = (self.b.enter(kind, owner), self.context);
        let result = lower(self);
        (self.b.scope, self.context) = (outer, context);
        result
    }

    fn local<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(ScopeKind::Local, None, lower)
    }

    /// Parses `source`, which stands at `start` in the file, between two wrapping texts, and lowers
    /// the statement that they make. `None` if it doesn't parse.
    fn fragment<T>(
        &mut self,
        source: &str,
        start: u32,
        (before, after): (&str, &str),
        lower: impl FnOnce(&mut Self, Node) -> Option<T>,
    ) -> Option<T> {
        if self.fragments >= MAX_FRAGMENTS {
            return None;
        }
        let view: Rc<str> = format!("{before}{source}\n{after}").into();
        let tree = syntax::parse(crate::rust::grammar(), &view).ok()?;
        let [statement] = parts(tree.root_node())[..] else {
            return None;
        };
        let outer_view = std::mem::replace(&mut self.view, view);
        let outer_shift =
            std::mem::replace(&mut self.shift, i64::from(start) - before.len() as i64);
        self.fragments += 1;
        let result = lower(self, statement);
        self.fragments -= 1;
        (self.view, self.shift) = (outer_view, outer_shift);
        result
    }

    /// Lowers text as statements in the current scope, and gives the value of the last.
    fn statements_in(&mut self, source: &str, start: u32) -> Option<ExprId> {
        self.fragment(source, start, ("fn f(){", "}"), |this, function| {
            Some(this.statements(field(function, "body")?))
        })
    }

    fn expression_in(&mut self, span: Span) -> Option<ExprId> {
        let source = self.viewed(span).to_owned();
        self.fragment(&source, span.start, ("let _=", ";"), |this, statement| {
            Some(this.expression(field(statement, "value")?))
        })
    }

    fn type_in(&mut self, span: Span) -> Option<ExprId> {
        let source = self.viewed(span).to_owned();
        self.fragment(&source, span.start, ("type T=", ";"), |this, statement| {
            Some(this.type_of(field(statement, "type")?))
        })
    }

    /// Records every comment and string of the file. Rust looks nothing up by a string.
    fn texts(&mut self) {
        let (tokens, comments) = super::tokens::lex(self.text, 0);
        for span in comments {
            self.b.text(span, TextKind::Comment);
        }
        let mut open = vec![&tokens[..]];
        while let Some(list) = open.pop() {
            for token in list {
                open.extend(token.group());
                match token.shape {
                    super::tokens::Shape::String(_) => self.b.text(token.span, TextKind::Shown),
                    super::tokens::Shape::Literal => self.b.text(token.span, TextKind::Inert),
                    _ => {}
                }
            }
        }
    }
}
