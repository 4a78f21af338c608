//! Object literals: each is a type of its own, whose keys fill the members of the expected one.

use oxc_ast::ast::*;
use recut_index::facts::{DeclId, Expr, ExprId, Kind, LookupKind};
use recut_model::Span;

use super::functions::Receiver;
use super::{Lower, span};

impl Lower<'_> {
    pub(super) fn literal(&mut self, extent: Span, expected: ExprId) -> DeclId {
        let literal = self.facts.anonymous(extent, Kind::Literal);
        self.facts[literal].value = expected;
        self.give_members(literal);
        literal
    }

    pub(super) fn object(&mut self, it: &ObjectExpression, expected: ExprId) -> ExprId {
        let literal = self.literal(span(it), expected);
        for property in &it.properties {
            match property {
                ObjectPropertyKind::SpreadProperty(spread) => {
                    self.spread(literal, &spread.argument)
                }
                ObjectPropertyKind::ObjectProperty(property) => {
                    self.object_property(literal, property)
                }
            }
        }
        self.facts.expr(Expr::Decl(literal))
    }

    pub(super) fn spread(&mut self, literal: DeclId, source: &Expression) {
        let expected = self.facts[literal].value;
        let value = self.expr(source, expected);
        if self.is_module(value) {
            self.facts
                .lookup(span(source), value, LookupKind::Enumerated);
        }
        // A later spread wins.
        self.facts[literal].bases.insert(0, value);
    }

    /// The type that the literal's context expects of one of its keys.
    pub(super) fn expected_of(&mut self, literal: DeclId, key: DeclId) -> ExprId {
        let name = self.facts[key].name.clone();
        self.derived(self.facts[literal].value, |of| Expr::Member(of, name))
    }

    fn object_property(&mut self, literal: DeclId, it: &ObjectProperty) {
        let receiver = Some(Receiver {
            home: literal,
            is_static: false,
        });
        let is_function = it.method || it.kind != PropertyKind::Init;
        let kind = match it.kind {
            PropertyKind::Init if it.method => Kind::Method,
            PropertyKind::Init => Kind::Field,
            PropertyKind::Get | PropertyKind::Set => Kind::Other("property"),
        };
        let key = self.declare_key(literal, &it.key, kind, span(it));
        let expected = self.expected_of(literal, key);
        if it.shorthand {
            self.shorthand(span(&it.key));
        }
        match &it.value {
            Expression::FunctionExpression(function) if is_function => {
                self.function(
                    key,
                    function,
                    if it.method { expected } else { ExprId::NOTHING },
                    receiver,
                );
                self.settle_accessor(key, it.kind == PropertyKind::Set);
            }
            Expression::FunctionExpression(function) => {
                self.facts[key].value = self.function_expression(function, expected, receiver);
            }
            value => {
                let value = self.expr(value, expected);
                if self.facts[key].name == "__proto__" {
                    self.facts[literal].bases.push(value);
                }
                self.facts[key].value = value;
                self.facts.flow(value, expected);
            }
        }
    }
}
