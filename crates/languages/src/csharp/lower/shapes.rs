//! Tuples and anonymous types, whose members may take their names from their values.

use recut_index::facts::{
    DeclId, Expr, ExprId, Flags, Kind, RefId, RefKind, ScopeKind, Shorthand, Space,
};
use recut_model::Span;
use tree_sitter::Node;

use super::Lower;
use crate::csharp::values;
use crate::overloads::RECORD;
use crate::overloads::walker::{field, parts};
use crate::syntax::span;

/// A member that has the name of its value, as in `new { order.Total }`.
#[derive(Clone, Copy)]
pub struct Inferred {
    pub shape: DeclId,
    /// Absent in a tuple whose element is never read by that name.
    pub member: Option<DeclId>,
    pub source: RefId,
    /// Where the name goes when it is written out.
    pub start: u32,
    pub separator: &'static str,
    value: ExprId,
}

impl Lower<'_> {
    fn shape(&mut self, node: Node) -> DeclId {
        let shape = self.facts.anonymous(span(node), Kind::Shape);
        self.facts.new_scope(ScopeKind::Members, None, Some(shape));
        self.facts[shape].bases = vec![self.builtin("Object")];
        shape
    }

    fn shape_member(&mut self, shape: DeclId, (name, at): (&str, Span), value: ExprId) -> DeclId {
        let body = self.facts[shape].body.unwrap_or(self.facts.scope);
        let flags = Flags::EXPORTED | Flags::TYPED | (self.facts[shape].flags & RECORD);
        let id = self.facts.declare_in(body, name, at, Kind::Field);
        let member = &mut self.facts[id];
        (member.value, member.space, member.flags) = (value, Space::VALUE, flags);
        id
    }

    /// A tuple is a shape for its elements' names, whose `value` is the tuple without them.
    fn finish_tuple(&mut self, shape: DeclId, elements: Vec<ExprId>) -> ExprId {
        self.facts[shape].value = self.facts.expr(Expr::Tuple(elements.into()));
        self.instance_of(shape)
    }

    pub(super) fn tuple_type(&mut self, node: Node) -> ExprId {
        let (shape, mut elements) = (self.shape(node), Vec::new());
        for element in parts(node) {
            let of = self.field_type(element, "type");
            field(element, "name").map(|name| self.shape_member(shape, self.word(name), of));
            elements.push(of);
        }
        self.finish_tuple(shape, elements)
    }

    pub(super) fn tuple(&mut self, node: Node, expected: ExprId) -> ExprId {
        let (shape, mut elements) = (self.shape(node), Vec::new());
        self.own.tuple_targets.insert(shape, expected);
        // A declared type gives the names, whatever the literal's are.
        let keeps_names = matches!(
            self.facts[expected],
            Expr::Unknown | Expr::Expected(..) | Expr::Result(_)
        );
        for (position, element) in (0..).zip(parts(node)) {
            let Some(written) = parts(element).pop() else {
                continue;
            };
            let wanted = self.custom(values::PART + position, &[expected, ExprId::UNKNOWN]);
            let value = self.expected(written, wanted);
            match field(element, "name") {
                Some(name) => _ = self.shape_member(shape, self.word(name), value),
                None if keeps_names => self.note_inferred(shape, written, value, ": "),
                None => {}
            }
            elements.push(value);
        }
        self.finish_tuple(shape, elements)
    }

    pub(super) fn anonymous_object(&mut self, node: Node) -> ExprId {
        let shape = self.shape(node);
        self.facts[shape].flags |= RECORD;
        let mut label = None;
        for child in parts(node) {
            if child.next_sibling().is_some_and(|next| next.kind() == "=") {
                label = Some(child);
                continue;
            }
            let value = self.expression(child);
            match label.take() {
                Some(name) => _ = self.shape_member(shape, self.word(name), value),
                None => self.note_inferred(shape, child, value, " = "),
            }
        }
        self.instance_of(shape)
    }

    fn note_inferred(
        &mut self,
        shape: DeclId,
        written: Node,
        value: ExprId,
        separator: &'static str,
    ) {
        let is_name = matches!(
            written.kind(),
            "identifier" | "member_access_expression" | "conditional_access_expression"
        );
        let last = self
            .facts
            .refs
            .len()
            .checked_sub(1)
            .map(|at| RefId(at as u32));
        if let Some(source) =
            last.filter(|&id| is_name && self.facts[id].span.end == span(written).end)
        {
            self.own.inferred.push(Inferred {
                shape,
                member: None,
                source,
                start: span(written).start,
                separator,
                value,
            });
        }
    }

    /// Declares the inferred members. A tuple's names exist only for the compiler, so one matters
    /// only if something reads it.
    pub(super) fn infer_tuple_names(&mut self) {
        for at in 0..self.own.inferred.len() {
            let inferred = self.own.inferred[at];
            let source = self.facts[inferred.source].clone();
            let is_read = || {
                self.facts.refs.iter().any(|other| {
                    other.name == source.name
                        && other.span != source.span
                        && matches!(other.kind, RefKind::Member(_))
                })
            };
            if !self.facts[inferred.shape].is(RECORD) && !is_read() {
                continue;
            }
            let mut name = Span::at(inferred.start);
            if source.kind == RefKind::Name {
                name = source.span;
                let (start, separator) = (inferred.start, inferred.separator);
                self.facts.shorthands.push(Shorthand {
                    name,
                    start,
                    separator,
                });
            }
            let member = self.shape_member(inferred.shape, (&source.name, name), inferred.value);
            self.own.inferred[at].member = Some(member);
        }
    }
}
