use oxc_ast::ast::*;
use recut_index::facts::{Expr, ExprId, LookupKind, Name, RefKind, Space, TextKind};
use recut_model::Span;

use super::{INDEXED, Lower, span, unquoted};

/// The text of a string that has nothing interpolated, and where it is.
pub fn plain_string<'a>(expression: &'a Expression) -> Option<(&'a str, Span)> {
    match expression {
        Expression::StringLiteral(it) => Some((it.value.as_str(), unquoted(&**it))),
        Expression::TemplateLiteral(it) if it.expressions.is_empty() => {
            Some((it.quasis.first()?.value.raw.as_str(), unquoted(&**it)))
        }
        _ => None,
    }
}

/// The literal text that a string-valued expression starts or ends with.
fn affix(expression: &Expression, at_start: bool) -> Name {
    let mut part = expression;
    while let Expression::BinaryExpression(sum) = part
        && sum.operator == BinaryOperator::Addition
    {
        part = if at_start { &sum.left } else { &sum.right };
    }
    match part {
        Expression::StringLiteral(it) => it.value.as_str().into(),
        Expression::TemplateLiteral(it) => {
            let end = if at_start {
                it.quasis.first()
            } else {
                it.quasis.last()
            };
            end.map_or("", |quasi| quasi.value.raw.as_str()).into()
        }
        _ => Name::default(),
    }
}

/// Whether a key can't be a name: a number, arithmetic, or a well-known symbol.
fn is_nameless_key(key: &Expression) -> bool {
    match key {
        Expression::NumericLiteral(_)
        | Expression::UpdateExpression(_)
        | Expression::UnaryExpression(_) => true,
        Expression::BinaryExpression(it) => {
            it.operator != BinaryOperator::Addition || it.right.is_number_literal()
        }
        Expression::StaticMemberExpression(it) => {
            it.object.is_specific_id("Symbol") || it.property.name == "length"
        }
        _ => false,
    }
}

impl Lower<'_> {
    /// An expression of which its context expects nothing.
    pub(super) fn value(&mut self, expression: &Expression) -> ExprId {
        self.expr(expression, ExprId::NOTHING)
    }

    /// An expression that, if it is a string, is only part of a message.
    pub(super) fn shown(&mut self, expression: &Expression) -> ExprId {
        self.as_text(expression, TextKind::Shown)
    }

    pub(super) fn as_text(&mut self, expression: &Expression, kind: TextKind) -> ExprId {
        match expression {
            Expression::StringLiteral(it) => self.string(unquoted(&**it), kind),
            Expression::TemplateLiteral(it) => self.template(it, kind),
            _ => self.value(expression),
        }
    }

    fn string(&mut self, content: Span, kind: TextKind) -> ExprId {
        self.facts.text(content, kind);
        self.facts.builtin("String", &[])
    }

    fn template(&mut self, it: &TemplateLiteral, kind: TextKind) -> ExprId {
        let is_message = !it.expressions.is_empty() && kind == TextKind::Data;
        let kind = if is_message { TextKind::Shown } else { kind };
        it.quasis
            .iter()
            .for_each(|quasi| self.facts.text(span(quasi), kind));
        it.expressions.iter().for_each(|part| _ = self.value(part));
        self.facts.builtin("String", &[])
    }

    /// `expected` is the type that the context gives to literals and lambdas.
    pub(super) fn expr(&mut self, expression: &Expression, expected: ExprId) -> ExprId {
        let value = self.receiver(expression, expected);
        if self.is_module(value) {
            self.extra.loose_modules.push(value);
        }
        value
    }

    fn receiver(&mut self, expression: &Expression, expected: ExprId) -> ExprId {
        self.nested(ExprId::UNKNOWN, |lower| {
            lower.lower_expr(expression, expected)
        })
    }

    /// Whether it is written as a whole module, or as a name that is bound to one.
    pub(super) fn is_module(&self, value: ExprId) -> bool {
        match self.facts[value] {
            Expr::Ref(id) => {
                self.facts[id].kind == RefKind::Name
                    && self.namespaces.contains(&self.facts[id].name)
            }
            Expr::Module(_) => true,
            _ => false,
        }
    }

    fn lower_expr(&mut self, expression: &Expression, expected: ExprId) -> ExprId {
        use Expression as E;
        match expression {
            E::Identifier(id) if id.name == "undefined" => ExprId::NOTHING,
            E::Identifier(id) => self
                .commonjs_value(expression)
                .unwrap_or_else(|| self.name(&id.name, span(&**id), Space::VALUE)),
            E::NullLiteral(_) => ExprId::NOTHING,
            E::BooleanLiteral(_) | E::NumericLiteral(_) | E::BigIntLiteral(_) => {
                self.facts.builtin("Number", &[])
            }
            E::RegExpLiteral(it) => {
                self.facts.text(span(&**it), TextKind::Shown);
                self.facts.builtin("RegExp", &[])
            }
            E::StringLiteral(it) => {
                if self.is_typescript && expected != ExprId::NOTHING {
                    self.extra.typed_strings.push((unquoted(&**it), expected));
                }
                self.string(unquoted(&**it), TextKind::Data)
            }
            E::TemplateLiteral(it) => self.template(it, TextKind::Data),
            E::TaggedTemplateExpression(it) => {
                self.value(&it.tag);
                self.type_arguments(it.type_arguments.as_deref());
                self.template(&it.quasi, TextKind::Data);
                ExprId::UNKNOWN
            }
            E::ThisExpression(_) => self.frame.this,
            E::Super(_) => self.super_value(),
            E::ArrayExpression(it) => {
                let elements = self.elements(it, expected);
                let element = if elements.is_empty() {
                    ExprId::UNKNOWN
                } else {
                    self.facts.union(elements)
                };
                self.facts.builtin("Array", &[element])
            }
            E::ObjectExpression(it) => self.object(it, expected),
            E::ArrowFunctionExpression(it) => self.arrow(it, expected),
            E::FunctionExpression(it) => self.function_expression(it, expected, None),
            E::ClassExpression(it) => {
                let class = self.in_block(|lower| lower.class(it));
                self.facts.expr(Expr::Decl(class))
            }
            E::AssignmentExpression(it) => self.assignment(it, expected),
            E::CallExpression(it) => self.call_expression(it),
            E::NewExpression(it) => self.new_expression(it),
            E::ImportExpression(it) => self.dynamic_import(it),
            E::ChainExpression(it) => match &it.expression {
                ChainElement::CallExpression(call) => self.call_expression(call),
                ChainElement::TSNonNullExpression(inner) => self.value(&inner.expression),
                member => self.member_expression(member.to_member_expression(), false),
            },
            E::JSXElement(it) => self.jsx_element(it),
            E::JSXFragment(it) => self.jsx_children(it.span.start, &it.children),
            E::ImportMeta(_) | E::NewTarget(_) | E::V8IntrinsicExpression(_) => ExprId::UNKNOWN,
            E::ComputedMemberExpression(_)
            | E::StaticMemberExpression(_)
            | E::PrivateFieldExpression(_) => {
                self.commonjs_value(expression).unwrap_or_else(|| {
                    self.member_expression(expression.to_member_expression(), false)
                })
            }
            _ => self.operation(expression, expected),
        }
    }

    fn operation(&mut self, expression: &Expression, expected: ExprId) -> ExprId {
        use Expression as E;
        match expression {
            E::AwaitExpression(it) => {
                let value = self.value(&it.argument);
                self.awaited(value)
            }
            E::BinaryExpression(it) => self.binary(it),
            E::ConditionalExpression(it) => {
                self.value(&it.test);
                let branches = vec![
                    self.expr(&it.consequent, expected),
                    self.expr(&it.alternate, expected),
                ];
                self.facts.union(branches)
            }
            E::LogicalExpression(it) if it.operator == LogicalOperator::And => {
                self.value(&it.left);
                self.expr(&it.right, expected)
            }
            E::LogicalExpression(it) => {
                let left = self.expr(&it.left, expected);
                let right = self.expr(
                    &it.right,
                    if expected == ExprId::NOTHING {
                        left
                    } else {
                        expected
                    },
                );
                self.facts.union(vec![left, right])
            }
            E::SequenceExpression(it) => it
                .expressions
                .iter()
                .fold(ExprId::NOTHING, |_, part| self.expr(part, expected)),
            E::UnaryExpression(it) => {
                self.value(&it.argument);
                self.facts.builtin(
                    if it.operator.is_typeof() {
                        "String"
                    } else {
                        "Number"
                    },
                    &[],
                )
            }
            E::UpdateExpression(it) => self.target(&it.argument),
            E::YieldExpression(it) => {
                let element = self.derived(self.frame.result, Expr::Element);
                it.argument
                    .iter()
                    .for_each(|value| _ = self.expr(value, element));
                ExprId::UNKNOWN
            }
            E::PrivateInExpression(it) => {
                self.private_member(&it.left);
                self.value(&it.right);
                ExprId::NOTHING
            }
            E::ParenthesizedExpression(it) => self.expr(&it.expression, expected),
            E::TSAsExpression(it) => self.cast(&it.expression, &it.type_annotation, expected),
            E::TSTypeAssertion(it) => self.cast(&it.expression, &it.type_annotation, expected),
            E::TSSatisfiesExpression(it) => {
                let declared = self.ty(&it.type_annotation);
                let value = self.expr(&it.expression, declared);
                self.facts.flow(value, declared);
                value
            }
            E::TSNonNullExpression(it) => self.expr(&it.expression, expected),
            E::TSInstantiationExpression(it) => {
                self.type_arguments(Some(&it.type_arguments));
                self.value(&it.expression)
            }
            _ => ExprId::UNKNOWN,
        }
    }

    fn binary(&mut self, it: &BinaryExpression) -> ExprId {
        if it.operator == BinaryOperator::In {
            let object = self.value(&it.right);
            self.as_text(&it.left, TextKind::Key(object));
            return self.facts.builtin("Number", &[]);
        }
        let is_typeof = |side: &Expression| matches!(side, Expression::UnaryExpression(u) if u.operator.is_typeof());
        let is_sum = it.operator == BinaryOperator::Addition;
        for side in [&it.left, &it.right] {
            match is_sum || is_typeof(&it.left) || is_typeof(&it.right) {
                true => self.shown(side),
                false => self.value(side),
            };
        }
        self.facts
            .builtin(if is_sum { "Primitive" } else { "Number" }, &[])
    }

    pub(super) fn cast(&mut self, value: &Expression, to: &TSType, expected: ExprId) -> ExprId {
        if to.is_const_type_reference() {
            return self.expr(value, expected);
        }
        let declared = self.ty(to);
        let value = self.expr(value, declared);
        self.facts.flow(value, declared);
        // After `as any` the value may be used as anything, but it is still what it was.
        if declared == ExprId::UNKNOWN {
            self.facts.union(vec![value, declared])
        } else {
            declared
        }
    }

    pub(super) fn elements(&mut self, array: &ArrayExpression, expected: ExprId) -> Vec<ExprId> {
        let lower_element = |(position, element): (u32, &ArrayExpressionElement)| match element {
            ArrayExpressionElement::Elision(_) => ExprId::NOTHING,
            ArrayExpressionElement::SpreadElement(spread) => {
                let collection = self.expr(&spread.argument, expected);
                self.facts.expr(Expr::Element(collection))
            }
            other => {
                let expected = self.derived(expected, |of| Expr::Nth(of, position));
                self.expr(other.to_expression(), expected)
            }
        };
        (0..).zip(&array.elements).map(lower_element).collect()
    }

    pub(super) fn member_expression(&mut self, it: &MemberExpression, is_called: bool) -> ExprId {
        let object = self.receiver(it.object(), ExprId::NOTHING);
        match it {
            MemberExpression::StaticMemberExpression(it) => {
                self.member(object, &it.property.name, span(&it.property))
            }
            MemberExpression::PrivateFieldExpression(it) => self.private_member(&it.field),
            // The loop's own lookup stands for it, and can't reach a class's methods.
            MemberExpression::ComputedMemberExpression(it) if self.reads_enumerated(it) => {
                self.value(&it.expression);
                self.facts.expr(Expr::Member(object, INDEXED.into()))
            }
            MemberExpression::ComputedMemberExpression(it) => {
                self.indexed(object, &it.expression, is_called)
            }
        }
    }

    fn reads_enumerated(&self, it: &ComputedMemberExpression) -> bool {
        let object = span(it.object.get_inner_expression()).of(self.text);
        let key = span(&it.expression).of(self.text);
        self.is_typescript && (self.enumerations.iter()).any(|own| own.0 == key && own.1 == object)
    }

    /// `object[key]`.
    pub(super) fn indexed(&mut self, object: ExprId, key: &Expression, is_called: bool) -> ExprId {
        if let Some((name, at)) = plain_string(key) {
            return self.member(object, name, at);
        }
        if let Expression::NumericLiteral(position) = key {
            return self.facts.expr(Expr::Nth(object, position.value as u32));
        }
        self.value(key);
        if !is_nameless_key(key) {
            self.computed_lookup(object, key, is_called);
        }
        self.facts.expr(Expr::Member(object, INDEXED.into()))
    }

    pub(super) fn computed_lookup(&mut self, object: ExprId, key: &Expression, reflective: bool) {
        let (prefix, suffix) = (affix(key, true), affix(key, false));
        self.facts.lookup(
            span(key),
            object,
            LookupKind::Computed {
                prefix,
                suffix,
                reflective,
            },
        );
    }

    /// The member that a pattern's key takes.
    pub(super) fn keyed(&mut self, object: ExprId, key: &PropertyKey, computed: bool) -> ExprId {
        match key {
            PropertyKey::StaticIdentifier(id) if !computed => {
                self.member(object, &id.name, span(&**id))
            }
            _ => key
                .as_expression()
                .map_or(ExprId::UNKNOWN, |key| self.indexed(object, key, false)),
        }
    }
}
