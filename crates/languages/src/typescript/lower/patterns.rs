//! Destructuring, in declarations and in assignments.

use oxc_ast::ast::*;
use recut_index::facts::{DeclId, Expr, ExprId, Flags, Kind, ScopeId, Shorthand, Space};
use recut_model::Span;

use super::{Lower, span};

/// How the names of a pattern are declared.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub scope: ScopeId,
    pub kind: Kind,
    pub flags: Flags,
    pub extent: Span,
}

impl Binding {
    pub fn new(scope: ScopeId, kind: Kind, extent: Span) -> Self {
        Self {
            scope,
            kind,
            flags: Flags::empty(),
            extent,
        }
    }
}

impl Lower<'_> {
    pub(super) fn shorthand(&mut self, name: Span) {
        self.facts.shorthands.push(Shorthand {
            name,
            start: name.start,
            separator: ": ",
        });
    }

    pub(super) fn bind_name(
        &mut self,
        id: &BindingIdentifier,
        value: ExprId,
        binding: Binding,
    ) -> DeclId {
        // A `var` with a parameter's name is that parameter.
        let parameters = self.facts[binding.scope].parent.filter(|&outer| {
            binding.scope == self.frame.variables
                && self
                    .facts
                    .named_in(outer, &id.name)
                    .any(|d| self.facts[d].kind == Kind::Parameter)
                && self.facts[outer].owner.is_some()
                && self.facts[binding.scope].owner.is_none()
        });
        let decl = self.declare(
            parameters.unwrap_or(binding.scope),
            &id.name,
            span(id),
            binding.kind,
        );
        let facts = &mut self.facts[decl];
        (facts.value, facts.flags, facts.extent) = (value, binding.flags, binding.extent);
        decl
    }

    pub(super) fn bind(&mut self, pattern: &BindingPattern, value: ExprId, binding: Binding) {
        self.nested((), |lower| match pattern {
            BindingPattern::BindingIdentifier(id) => _ = lower.bind_name(id, value, binding),
            BindingPattern::AssignmentPattern(it) => {
                let value =
                    lower.with_default(value, &it.right, binding.flags.contains(Flags::TYPED));
                lower.bind(&it.left, value, binding);
            }
            BindingPattern::ObjectPattern(it) => {
                for property in &it.properties {
                    let member = lower.keyed(value, &property.key, property.computed);
                    if property.shorthand {
                        lower.shorthand(span(&property.key));
                    }
                    lower.bind(&property.value, member, binding);
                }
                if let Some(rest) = it
                    .rest
                    .as_ref()
                    .and_then(|it| it.argument.get_binding_identifier())
                {
                    let rest = lower.bind_name(rest, value, binding);
                    let keys = it.properties.iter().filter_map(|it| it.key.static_name());
                    lower
                        .facts
                        .omissions
                        .extend(keys.map(|key| (rest, key.into())));
                }
            }
            BindingPattern::ArrayPattern(it) => {
                for (position, element) in (0..).zip(&it.elements) {
                    let nth = lower.facts.expr(Expr::Nth(value, position));
                    element
                        .iter()
                        .for_each(|element| lower.bind(element, nth, binding));
                }
                it.rest
                    .iter()
                    .for_each(|rest| lower.bind(&rest.argument, value, binding));
            }
        });
    }

    pub(super) fn with_default(
        &mut self,
        value: ExprId,
        default: &Expression,
        is_typed: bool,
    ) -> ExprId {
        let default = self.expr(
            default,
            if value == ExprId::UNKNOWN {
                ExprId::NOTHING
            } else {
                value
            },
        );
        self.facts.flow(default, value);
        if is_typed {
            value
        } else {
            self.facts.union(vec![value, default])
        }
    }

    pub(super) fn assignment(&mut self, it: &AssignmentExpression, expected: ExprId) -> ExprId {
        if let Some(value) = self
            .export_assignment(it)
            .or_else(|| self.member_definition(it))
        {
            return value;
        }
        let Some(simple) = it.left.as_simple_assignment_target() else {
            let value = self.expr(&it.right, expected);
            self.assign(&it.left, value);
            return value;
        };
        let target = self.target(simple);
        if !it.operator.is_assign() && !it.operator.is_logical() {
            self.shown(&it.right);
            return target;
        }
        let value = self.expr(&it.right, target);
        self.assigned(target, value);
        value
    }

    pub(super) fn target(&mut self, target: &SimpleAssignmentTarget) -> ExprId {
        match target {
            SimpleAssignmentTarget::AssignmentTargetIdentifier(id) => {
                self.name(&id.name, span(&**id), Space::VALUE)
            }
            SimpleAssignmentTarget::TSAsExpression(it) => {
                self.cast(&it.expression, &it.type_annotation, ExprId::NOTHING)
            }
            SimpleAssignmentTarget::TSSatisfiesExpression(it) => {
                self.cast(&it.expression, &it.type_annotation, ExprId::NOTHING)
            }
            SimpleAssignmentTarget::TSTypeAssertion(it) => {
                self.cast(&it.expression, &it.type_annotation, ExprId::NOTHING)
            }
            SimpleAssignmentTarget::TSNonNullExpression(it) => self.value(&it.expression),
            member => self.member_expression(member.to_member_expression(), false),
        }
    }

    pub(super) fn assigned(&mut self, target: ExprId, value: ExprId) {
        self.facts.flow(value, target);
        if let Expr::Ref(reference) = self.facts[target] {
            self.facts.assignments.push((reference, value));
        }
    }

    pub(super) fn assign(&mut self, target: &AssignmentTarget, value: ExprId) {
        self.nested((), |lower| match target {
            AssignmentTarget::ArrayAssignmentTarget(it) => {
                for (position, element) in (0..).zip(&it.elements) {
                    let nth = lower.facts.expr(Expr::Nth(value, position));
                    element
                        .iter()
                        .for_each(|element| lower.assign_or_default(element, nth));
                }
                it.rest
                    .iter()
                    .for_each(|rest| lower.assign(&rest.target, value));
            }
            AssignmentTarget::ObjectAssignmentTarget(it) => {
                it.properties
                    .iter()
                    .for_each(|property| lower.assign_property(property, value));
                it.rest
                    .iter()
                    .for_each(|rest| lower.assign(&rest.target, value));
            }
            simple => {
                let target = lower.target(simple.to_simple_assignment_target());
                lower.assigned(target, value);
            }
        });
    }

    fn assign_property(&mut self, property: &AssignmentTargetProperty, object: ExprId) {
        match property {
            AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => {
                let (name, at) = (&it.binding.name, span(&it.binding));
                let mut value = self.member(object, name, at);
                let target = self.name(name, at, Space::VALUE);
                self.shorthand(at);
                if let Some(default) = &it.init {
                    value = self.with_default(value, default, false);
                }
                self.assigned(target, value);
            }
            AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                let value = self.keyed(object, &it.name, it.computed);
                self.assign_or_default(&it.binding, value);
            }
        }
    }

    fn assign_or_default(&mut self, target: &AssignmentTargetMaybeDefault, value: ExprId) {
        match target {
            AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(it) => {
                let value = self.with_default(value, &it.init, false);
                self.assign(&it.binding, value);
            }
            plain => self.assign(plain.to_assignment_target(), value),
        }
    }
}
