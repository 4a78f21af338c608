use oxc_ast::ast::*;
use oxc_span::GetSpan;
use recut_index::facts::{DeclId, Expr, ExprId, Flags, Kind, Name, ScopeKind, Space, implicit};
use recut_model::Span;

use super::expressions::plain_string;
use super::functions::Receiver;
use super::{Lower, span};

fn private_name(id: &PrivateIdentifier) -> Name {
    format!("#{}", id.name).into()
}

/// The flags that are set, from pairs of a flag and its condition.
pub(super) fn flags<const N: usize>(pairs: [(Flags, bool); N]) -> Flags {
    pairs
        .into_iter()
        .filter(|(_, is_set)| *is_set)
        .map(|(flag, _)| flag)
        .collect()
}

/// A field or an `accessor`.
struct Property<'a, 'ast> {
    key: &'a PropertyKey<'ast>,
    annotation: Option<&'a TSTypeAnnotation<'ast>>,
    value: Option<&'a Expression<'ast>>,
    decorators: &'a [Decorator<'ast>],
    flags: Flags,
    extent: Span,
}

impl Lower<'_> {
    /// Lowers decorators ahead of what they are put on, as they don't see its scope.
    pub(super) fn decorators(&mut self, decorators: &[Decorator]) -> Vec<(Span, ExprId)> {
        let lower = |it: &Decorator| (span(&it.expression), self.value(&it.expression));
        decorators.iter().map(lower).collect()
    }

    pub(super) fn decorate(&mut self, target: DeclId, decorators: &[(Span, ExprId)]) {
        for &(span, value) in decorators {
            self.facts.decorate(target, span, value);
        }
    }

    /// Gives a type its member scope, which the code inside it doesn't see into.
    pub(super) fn give_members(&mut self, owner: DeclId) {
        self.facts
            .new_scope(ScopeKind::Members, Some(self.facts.scope), Some(owner));
    }

    /// Declares a member of `owner`. One with a computed key has no name.
    pub(super) fn declare_key(
        &mut self,
        owner: DeclId,
        key: &PropertyKey,
        kind: Kind,
        extent: Span,
    ) -> DeclId {
        let (name, at): (Name, _) = match key {
            PropertyKey::StaticIdentifier(id) => (id.name.as_str().into(), span(&**id)),
            PropertyKey::PrivateIdentifier(id) => (private_name(id), span(&**id)),
            other => match plain_string(other.to_expression()) {
                Some((name, at)) => (name.into(), at),
                None => {
                    self.value(other.to_expression());
                    (Name::default(), Span::at(extent.start))
                }
            },
        };
        let decl = self.declare_member(owner, &name, at, kind);
        self.facts[decl].extent = extent;
        self.facts[decl]
            .flags
            .set(Flags::PRIVATE, key.is_private_identifier());
        decl
    }

    pub(super) fn declare_member(
        &mut self,
        owner: DeclId,
        name: &str,
        at: Span,
        kind: Kind,
    ) -> DeclId {
        let members = self.facts[owner].body.unwrap_or(self.facts.scope);
        self.facts.declare_in(members, name, at, kind)
    }

    /// A `#name` belongs to the nearest class that declares it, whatever the receiver is.
    pub(super) fn private_member(&mut self, id: &PrivateIdentifier) -> ExprId {
        let name = private_name(id);
        let class = self
            .private_names
            .iter()
            .rev()
            .find(|(_, names)| names.contains(&name));
        let receiver = class
            .map(|&(class, _)| class)
            .map_or(ExprId::UNKNOWN, |class| self.facts.expr(Expr::This(class)));
        self.member(receiver, &name, span(id))
    }

    pub(super) fn super_value(&mut self) -> ExprId {
        match self.frame.home {
            Some(_) if self.frame.is_static => self.super_constructor(),
            Some(home) => self.facts.expr(Expr::Super(home)),
            None => ExprId::UNKNOWN,
        }
    }

    /// The class that the enclosing one extends.
    pub(super) fn super_constructor(&self) -> ExprId {
        let base = self
            .frame
            .home
            .and_then(|home| self.facts[home].bases.first());
        match base.map(|&base| &self.facts[base]) {
            Some(&Expr::Instance(class, _)) => class,
            _ => ExprId::UNKNOWN,
        }
    }

    pub(super) fn class(&mut self, it: &Class) -> DeclId {
        let decorators = self.decorators(&it.decorators);
        let class = match &it.id {
            Some(id) => self.declare(self.facts.scope, &id.name, span(id), Kind::Class),
            None => self.facts.anonymous(span(it), Kind::Class),
        };
        let is_hidden = |element: &ClassElement| {
            element
                .accessibility()
                .is_some_and(|access| access != TSAccessibility::Public)
                || element
                    .property_key()
                    .is_some_and(PropertyKey::is_private_identifier)
        };
        self.facts[class].extent = span(it);
        self.decorate(class, &decorators);
        self.facts[class].flags = flags([
            (Flags::DECORATED, !it.decorators.is_empty()),
            (
                Flags::STRUCTURAL,
                self.is_typescript && !it.body.body.iter().any(is_hidden),
            ),
        ]);
        self.in_block(|lower| {
            lower.facts[class].type_params = lower.type_parameters(it.type_parameters.as_deref());
            lower.heritage(class, it);
            lower.give_members(class);
            let keys = it.body.body.iter().filter_map(ClassElement::property_key);
            let names = keys.filter_map(|key| match key {
                PropertyKey::PrivateIdentifier(id) => Some(private_name(id)),
                _ => None,
            });
            lower.private_names.push((class, names.collect()));
            let was_strict = std::mem::replace(&mut lower.is_strict, true);
            it.body
                .body
                .iter()
                .for_each(|element| lower.class_element(class, element));
            lower.is_strict = was_strict;
            lower.private_names.pop();
        });
        self.stand_in_for_inherited(class);
        class
    }

    /// What an override holds or returns is used as what the member that it overrides does.
    pub(super) fn stand_in_for_inherited(&mut self, heir: DeclId) {
        let (bases, members) = (self.facts[heir].bases.clone(), self.facts[heir].body);
        let Some(members) = members.filter(|_| !bases.is_empty()) else {
            return;
        };
        for member in (heir.0..self.facts.decls.len() as u32).map(DeclId) {
            let own = &self.facts[member];
            if own.scope != members || own.span.is_empty() || own.is(Flags::STATIC | Flags::PRIVATE)
            {
                continue;
            }
            let name = own.name.clone();
            let value = self.facts.expr(Expr::Decl(member));
            for &base in &bases {
                let inherited = self.facts.expr(Expr::Member(base, name.clone()));
                self.facts.flow(value, inherited);
            }
        }
    }

    fn heritage(&mut self, class: DeclId, it: &Class) {
        if let Some(heritage) = &it.heritage {
            let base = match &heritage.expression {
                // The library declares its classes as an interface and a variable of one name.
                Expression::Identifier(id) => self.name(&id.name, span(&**id), Space::ANY),
                other => self.value(other),
            };
            let args = self.type_arguments(heritage.type_arguments.as_deref());
            let base = self.facts.instance(base, &args);
            self.facts[class].bases.push(base);
        }
        for interface in &it.implements {
            let base =
                self.type_reference(&interface.expression, interface.type_arguments.as_deref());
            self.facts[class].bases.push(base);
        }
    }

    fn class_element(&mut self, class: DeclId, element: &ClassElement) {
        match element {
            ClassElement::StaticBlock(it) => {
                let receiver = Some(Receiver {
                    home: class,
                    is_static: true,
                });
                self.with_receiver(receiver, |lower| {
                    lower.body(ExprId::NOTHING, |lower| lower.statements(&it.body))
                });
            }
            ClassElement::MethodDefinition(it) => self.method(class, it),
            ClassElement::PropertyDefinition(it) => self.property(
                class,
                Property {
                    key: &it.key,
                    annotation: it.type_annotation.as_deref(),
                    value: it.value.as_ref(),
                    decorators: &it.decorators,
                    flags: flags([(Flags::STATIC, it.r#static), (Flags::OPTIONAL, it.optional)]),
                    extent: span(&**it),
                },
            ),
            ClassElement::AccessorProperty(it) => self.property(
                class,
                Property {
                    key: &it.key,
                    annotation: it.type_annotation.as_deref(),
                    value: it.value.as_ref(),
                    decorators: &it.decorators,
                    flags: flags([(Flags::STATIC, it.r#static)]),
                    extent: span(&**it),
                },
            ),
            ClassElement::TSIndexSignature(it) => self.index_signature(class, it),
        }
    }

    fn method(&mut self, class: DeclId, it: &MethodDefinition) {
        let decorators = self.decorators(&it.decorators);
        let receiver = Some(Receiver {
            home: class,
            is_static: it.r#static,
        });
        if it.kind.is_constructor() {
            let decl = self.declare_member(
                class,
                implicit::CONSTRUCT,
                Span::at(it.key.span().start),
                Kind::Method,
            );
            self.facts[decl].extent = span(it);
            return self.function(decl, &it.value, ExprId::NOTHING, receiver);
        }
        let kind = if it.kind.is_accessor() {
            Kind::Other("property")
        } else {
            Kind::Method
        };
        let decl = self.declare_key(class, &it.key, kind, span(it));
        self.decorate(decl, &decorators);
        self.facts[decl].flags |= flags([
            (Flags::STATIC, it.r#static),
            (Flags::OPTIONAL, it.optional),
            (Flags::OVERRIDE, it.r#override),
            (Flags::DECORATED, !it.decorators.is_empty()),
        ]);
        self.function(decl, &it.value, ExprId::NOTHING, receiver);
        self.settle_accessor(decl, it.kind.is_set());
    }

    /// A getter's value is its result. A setter adds nothing to that unless it declares a type.
    pub(super) fn settle_accessor(&mut self, decl: DeclId, is_setter: bool) {
        if is_setter {
            let param = self.facts[decl]
                .params
                .first()
                .map(|&param| &self.facts[param]);
            let declared = param
                .filter(|param| param.is(Flags::TYPED))
                .map(|param| param.value);
            self.facts[decl].value = declared.unwrap_or(ExprId::NOTHING);
        }
        if !self.facts[decl].kind.is_function() {
            self.facts[decl].flags -= Flags::IMPLEMENTATION;
        }
    }

    fn property(&mut self, class: DeclId, it: Property) {
        let decorators = self.decorators(it.decorators);
        let decl = self.declare_key(class, it.key, Kind::Field, it.extent);
        self.decorate(decl, &decorators);
        let receiver = Some(Receiver {
            home: class,
            is_static: it.flags.contains(Flags::STATIC),
        });
        let (declared, value) = self.with_receiver(receiver, |lower| {
            let declared = lower.annotation(it.annotation);
            (
                declared,
                it.value
                    .map(|value| lower.expr(value, declared.unwrap_or(ExprId::NOTHING))),
            )
        });
        let value = value.unwrap_or(if self.is_ambient && declared.is_none() {
            ExprId::UNKNOWN
        } else {
            ExprId::NOTHING
        });
        self.facts.flow(value, declared.unwrap_or(ExprId::NOTHING));
        self.facts[decl].value = declared.unwrap_or(value);
        self.facts[decl].flags |= it.flags
            | flags([
                (Flags::TYPED, declared.is_some()),
                (Flags::DECORATED, !it.decorators.is_empty()),
            ]);
    }
}
