use oxc_ast::ast::*;
use recut_index::facts::{DeclId, Expr, ExprId, Flags, Kind, RefKind, ScopeKind, Space};

use super::patterns::Binding;
use super::{Frame, HAS_BODY, Lower, span};

/// The parts that every kind of function and function type has.
pub(super) struct Head<'a, 'ast> {
    pub type_parameters: Option<&'a TSTypeParameterDeclaration<'ast>>,
    pub this: Option<&'a TSThisParameter<'ast>>,
    pub params: &'a FormalParameters<'ast>,
    pub result: Option<&'a TSTypeAnnotation<'ast>>,
}

enum Body<'a, 'ast> {
    Absent,
    Block(&'a FunctionBody<'ast>),
    Value(&'a Expression<'ast>),
}

/// What `this` is in a function that has one of its own.
#[derive(Clone, Copy)]
pub(super) struct Receiver {
    pub home: DeclId,
    pub is_static: bool,
}

impl Lower<'_> {
    pub(super) fn function_declaration(&mut self, it: &Function) -> DeclId {
        let scope = if self.is_strict {
            self.facts.scope
        } else {
            self.frame.variables
        };
        let Some(id) = &it.id else {
            let decl = self.facts.anonymous(span(it), Kind::Function);
            self.function(decl, it, ExprId::NOTHING, None);
            return decl;
        };
        let decl = self.bind_name(
            id,
            ExprId::UNKNOWN,
            Binding::new(scope, Kind::Function, span(it)),
        );
        let receiver = self.constructor_function(decl, it);
        self.function(decl, it, ExprId::NOTHING, receiver);
        decl
    }

    pub(super) fn function_expression(
        &mut self,
        it: &Function,
        expected: ExprId,
        receiver: Option<Receiver>,
    ) -> ExprId {
        let decl = self.in_block(|lower| {
            let decl = match &it.id {
                Some(id) => lower.bind_name(
                    id,
                    ExprId::UNKNOWN,
                    Binding::new(lower.facts.scope, Kind::Function, span(it)),
                ),
                None => lower.facts.anonymous(span(it), Kind::Function),
            };
            lower.function(decl, it, expected, receiver);
            decl
        });
        self.facts.expr(Expr::Decl(decl))
    }

    pub(super) fn with_receiver<T>(
        &mut self,
        receiver: Option<Receiver>,
        step: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let this = receiver.map_or(ExprId::UNKNOWN, |Receiver { home, is_static }| {
            self.facts.expr(if is_static {
                Expr::Decl(home)
            } else {
                Expr::This(home)
            })
        });
        let outer = (self.frame.this, self.frame.home, self.frame.is_static);
        self.frame.this = this;
        self.frame.home = receiver.map(|receiver| receiver.home);
        self.frame.is_static = receiver.is_some_and(|receiver| receiver.is_static);
        let result = step(self);
        (self.frame.this, self.frame.home, self.frame.is_static) = outer;
        result
    }

    pub(super) fn function(
        &mut self,
        decl: DeclId,
        it: &Function,
        expected: ExprId,
        receiver: Option<Receiver>,
    ) {
        let head = Head {
            type_parameters: it.type_parameters.as_deref(),
            this: it.this_param.as_deref(),
            params: &it.params,
            result: it.return_type.as_deref(),
        };
        if it.body.is_some() && self.follows_signature(decl) {
            self.facts[decl].flags |= Flags::IMPLEMENTATION;
        }
        let body = it.body.as_deref().map_or(Body::Absent, Body::Block);
        self.with_receiver(receiver, |lower| {
            lower.callable(decl, &head, body, expected, it.r#async)
        });

        if it.generator && it.return_type.is_none() {
            self.facts[decl].value = ExprId::UNKNOWN;
        }
    }

    fn follows_signature(&self, decl: DeclId) -> bool {
        let own = &self.facts[decl];
        let mut earlier = self
            .facts
            .named_in(own.scope, &own.name)
            .filter(|&other| other != decl);
        self.is_typescript
            && earlier.any(|other| {
                self.facts[other].kind == own.kind
                    && self.facts[other].flags.contains(Flags::STATIC)
                        == own.flags.contains(Flags::STATIC)
            })
    }

    pub(super) fn arrow(&mut self, it: &ArrowFunctionExpression, expected: ExprId) -> ExprId {
        let head = Head {
            type_parameters: it.type_parameters.as_deref(),
            this: None,
            params: &it.params,
            result: it.return_type.as_deref(),
        };
        let body = match &it.body {
            ArrowFunctionBody::FunctionBody(block) => Body::Block(block),
            value => Body::Value(value.to_expression()),
        };
        let decl = self.facts.anonymous(span(it), Kind::Function);
        self.callable(decl, &head, body, expected, it.r#async);
        self.facts.expr(Expr::Decl(decl))
    }

    pub(super) fn signature(&mut self, decl: DeclId, head: &Head) {
        let this = self.frame.this;
        self.callable(decl, head, Body::Absent, ExprId::NOTHING, false);
        self.frame.this = this;
    }

    fn callable(
        &mut self,
        decl: DeclId,
        head: &Head,
        body: Body,
        expected: ExprId,
        is_async: bool,
    ) {
        if let Body::Block(block) = body
            && block.has_use_strict_directive()
        {
            self.extra.strict_bodies.push(span(block));
        }
        self.facts[decl]
            .flags
            .set(Flags::TYPED, head.result.is_some());
        let outer_scope = self.facts.enter(ScopeKind::Local, Some(decl));
        self.facts[decl].type_params = self.type_parameters(head.type_parameters);
        if let Some(this) = head.this {
            self.frame.this = self
                .annotation(this.type_annotation.as_deref())
                .unwrap_or(ExprId::UNKNOWN);
        }
        self.facts[decl].params = self.parameters(head.params, expected);
        let declared = self.annotation(head.result);
        let result = declared.unwrap_or_else(|| self.derived(expected, Expr::Result));
        let result = if is_async {
            self.awaited(result)
        } else {
            result
        };
        self.facts[decl]
            .flags
            .set(HAS_BODY, !matches!(body, Body::Absent));
        let inferred = match body {
            Body::Absent => ExprId::UNKNOWN,
            Body::Value(value) => self.body(result, |lower| lower.give_back(value)),
            Body::Block(block) => self.body(result, |lower| {
                lower.directives(&block.directives);
                lower.statements(&block.statements);
            }),
        };
        self.facts[decl].value = declared.unwrap_or_else(|| match is_async {
            true => {
                let awaited = self.awaited(inferred);
                self.facts.builtin("Promise", &[awaited])
            }
            false => inferred,
        });
        self.facts.scope = outer_scope;
    }

    /// Lowers a function's body, and returns what it may give back.
    pub(super) fn body(&mut self, result: ExprId, step: impl FnOnce(&mut Self)) -> ExprId {
        self.in_block(|lower| {
            let frame = Frame {
                variables: lower.facts.scope,
                result,
                returned: Vec::new(),
                ..lower.frame
            };
            let outer = std::mem::replace(&mut lower.frame, frame);
            step(lower);
            let returned = std::mem::replace(&mut lower.frame, outer).returned;
            lower.facts.union(returned)
        })
    }

    fn parameters(&mut self, params: &FormalParameters, expected: ExprId) -> Vec<DeclId> {
        let mut decls = Vec::new();
        for (position, param) in (0..).zip(&params.items) {
            let decorators = self.decorators(&param.decorators);
            let declared = self.annotation(param.type_annotation.as_deref());
            let mut value = declared.unwrap_or_else(|| match expected {
                ExprId::NOTHING => ExprId::UNKNOWN,
                _ => self.derived(expected, |of| Expr::Parameter(of, position)),
            });
            if let Some(default) = &param.initializer {
                // TypeScript takes an undeclared parameter's type from its default.
                let is_typed_by_default =
                    self.is_typescript && declared.is_none() && expected == ExprId::NOTHING;
                value = self.with_default(
                    if is_typed_by_default {
                        ExprId::NOTHING
                    } else {
                        value
                    },
                    default,
                    declared.is_some(),
                );
            }
            let mut flags = Flags::empty();
            flags.set(Flags::TYPED, declared.is_some());
            let decl = self.parameter(&param.pattern, value, flags, span(param));
            self.facts[decl].flags.set(
                Flags::OPTIONAL,
                param.optional || param.initializer.is_some(),
            );
            self.decorate(decl, &decorators);
            if param.has_modifier() {
                self.parameter_property(decl, param);
            }
            decls.push(decl);
        }
        if let Some(rest) = &params.rest {
            self.decorators(&rest.decorators);
            let value = self.annotation(rest.type_annotation.as_deref());
            let value = value.unwrap_or_else(|| self.facts.builtin("Array", &[ExprId::UNKNOWN]));
            let decl = self.parameter(&rest.rest.argument, value, Flags::empty(), span(&**rest));
            self.facts[decl].flags |= Flags::REST;
            decls.push(decl);
        }
        decls
    }

    fn parameter(
        &mut self,
        pattern: &BindingPattern,
        value: ExprId,
        flags: Flags,
        extent: recut_model::Span,
    ) -> DeclId {
        let binding = Binding {
            flags,
            ..Binding::new(self.facts.scope, Kind::Parameter, extent)
        };
        if let BindingPattern::BindingIdentifier(id) = pattern {
            return self.bind_name(id, value, binding);
        }
        self.bind(pattern, value, binding);
        let whole = self.facts.anonymous(extent, Kind::Parameter);
        self.facts[whole].value = value;
        whole
    }

    /// `constructor(private rate: number)` declares a field too, and the two share one name.
    fn parameter_property(&mut self, decl: DeclId, param: &FormalParameter) {
        let Some(members) = self.frame.home.and_then(|class| self.facts[class].body) else {
            return;
        };
        let own = self.facts[decl].clone();
        let field = self.declare(members, &own.name, own.span, Kind::Field);
        let facts = &mut self.facts[field];
        (facts.value, facts.extent, facts.flags) = (own.value, own.extent, own.flags);
        facts
            .flags
            .set(Flags::DECORATED, !param.decorators.is_empty());
        let link = self.facts.reference(
            &own.name,
            recut_model::Span::at(own.span.start),
            RefKind::Member(self.frame.this),
            Space::ANY,
        );
        self.facts[decl].same_as = Some(link);
    }
}
