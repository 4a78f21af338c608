//! JSX: an element calls its component with an object literal of its attributes.

use oxc_ast::ast::*;
use recut_index::facts::{Argument, DeclId, Expr, ExprId, Kind, Space, TextKind};

use super::{Lower, span, unquoted};

impl Lower<'_> {
    pub(super) fn jsx_element(&mut self, it: &JSXElement) -> ExprId {
        let opening = &it.opening_element;
        let component = self.jsx_name(&opening.name);
        it.closing_element
            .iter()
            .for_each(|closing| _ = self.jsx_name(&closing.name));
        let type_args = self.type_arguments(opening.type_arguments.as_deref());
        let call = component.map(|component| self.facts.call(span(&**opening), component));
        let props = call.map(|call| {
            let expected = self.facts.expr(Expr::Expected(call, 0));
            self.literal(span(&**opening), expected)
        });
        opening
            .attributes
            .iter()
            .for_each(|attribute| self.jsx_attribute(attribute, props));
        if let Some((call, props)) = call.zip(props) {
            let value = self.facts.expr(Expr::Decl(props));
            self.facts[call].type_args = type_args;
            self.facts[call].args.push(Argument {
                contextual: true,
                ..Argument::positional(span(&**opening), value)
            });
        }
        self.jsx_children(it.span.start, &it.children)
    }

    pub(super) fn jsx_children(&mut self, start: u32, children: &[JSXChild]) -> ExprId {
        self.extra.tags.push(start);
        for child in children {
            self.nested((), |lower| match child {
                JSXChild::Text(text) => lower.facts.text(span(&**text), TextKind::Shown),
                JSXChild::Element(element) => _ = lower.jsx_element(element),
                JSXChild::Fragment(fragment) => {
                    _ = lower.jsx_children(fragment.span.start, &fragment.children)
                }
                JSXChild::Spread(spread) => _ = lower.value(&spread.expression),
                JSXChild::ExpressionContainer(it) => {
                    _ = it
                        .expression
                        .as_expression()
                        .map(|value| lower.shown(value))
                }
            });
        }
        ExprId::UNKNOWN
    }

    /// `None` for a built-in tag.
    fn jsx_name(&mut self, name: &JSXElementName) -> Option<ExprId> {
        match name {
            JSXElementName::IdentifierReference(id) => {
                Some(self.name(&id.name, span(&**id), Space::VALUE))
            }
            JSXElementName::MemberExpression(it) => Some(self.jsx_member(it)),
            JSXElementName::ThisExpression(_) => Some(self.frame.this),
            JSXElementName::Identifier(_) | JSXElementName::NamespacedName(_) => {
                self.facts.text(span(name), TextKind::Inert);
                None
            }
        }
    }

    fn jsx_member(&mut self, it: &JSXMemberExpression) -> ExprId {
        let object = self.nested(ExprId::UNKNOWN, |lower| match &it.object {
            JSXMemberExpressionObject::IdentifierReference(id) => {
                lower.name(&id.name, span(&**id), Space::VALUE)
            }
            JSXMemberExpressionObject::MemberExpression(inner) => lower.jsx_member(inner),
            JSXMemberExpressionObject::ThisExpression(_) => lower.frame.this,
        });
        self.member(object, &it.property.name, span(&it.property))
    }

    fn jsx_attribute(&mut self, attribute: &JSXAttributeItem, props: Option<DeclId>) {
        let it = match (attribute, props) {
            (JSXAttributeItem::Attribute(it), _) => it,
            (JSXAttributeItem::SpreadAttribute(it), Some(props)) => {
                return self.spread(props, &it.argument);
            }
            // The names of whatever is spread on a built-in tag become its attributes.
            (JSXAttributeItem::SpreadAttribute(it), None) => {
                let value = self.value(&it.argument);
                return self.facts.lookup(
                    span(&**it),
                    value,
                    recut_index::facts::LookupKind::Enumerated,
                );
            }
        };
        let key = match (&it.name, props) {
            (JSXAttributeName::Identifier(id), Some(props)) => Some((
                props,
                self.declare_member(props, &id.name, span(&**id), Kind::Field),
            )),
            _ => {
                self.facts.text(span(&it.name), TextKind::Inert);
                None
            }
        };
        let expected = key.map_or(ExprId::NOTHING, |(props, key)| self.expected_of(props, key));
        let value = self.nested(ExprId::UNKNOWN, |lower| match &it.value {
            Some(JSXAttributeValue::StringLiteral(text)) => {
                lower.facts.text(
                    unquoted(&**text),
                    if key.is_some() {
                        TextKind::Data
                    } else {
                        TextKind::Shown
                    },
                );
                lower.facts.builtin("String", &[])
            }
            Some(JSXAttributeValue::ExpressionContainer(it)) => it
                .expression
                .as_expression()
                .map_or(ExprId::NOTHING, |value| lower.expr(value, expected)),
            Some(JSXAttributeValue::Element(element)) => lower.jsx_element(element),
            Some(JSXAttributeValue::Fragment(fragment)) => {
                lower.jsx_children(fragment.span.start, &fragment.children)
            }
            None => ExprId::NOTHING,
        });
        if let Some((_, key)) = key {
            self.facts[key].value = value;
            self.facts.flow(value, expected);
        }
    }
}
