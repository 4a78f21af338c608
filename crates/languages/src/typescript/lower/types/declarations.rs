//! Interfaces, aliases and enums, and the members of object types.

use oxc_ast::ast::*;
use recut_index::facts::{DeclId, Expr, ExprId, Flags, Kind, ScopeKind, TextKind, implicit};
use recut_model::Span;

use crate::typescript::lower::classes::flags;
use crate::typescript::lower::functions::{Head, Receiver};
use crate::typescript::lower::{INDEXED, Lower, span, unquoted};

impl Lower<'_> {
    pub fn index_signature(&mut self, owner: DeclId, it: &TSIndexSignature) {
        let key = span(&it.parameter);
        self.facts.text(
            Span::new(key.start, span(&*it.parameter.type_annotation).start),
            TextKind::Inert,
        );
        self.annotation(Some(&it.parameter.type_annotation));
        let decl = self.declare_member(owner, INDEXED, Span::at(key.start), Kind::Field);
        self.facts[decl].value = self.ty(&it.type_annotation.type_annotation);
    }

    pub(super) fn type_member(&mut self, owner: DeclId, member: &TSSignature) {
        let implicit = |lower: &mut Self, name| {
            lower.declare_member(owner, name, Span::at(span(member).start), Kind::Method)
        };
        match member {
            TSSignature::TSIndexSignature(it) => self.index_signature(owner, it),
            TSSignature::TSPropertySignature(it) => {
                let decl = self.declare_key(owner, &it.key, Kind::Field, span(member));
                self.facts[decl].value = self
                    .annotation(it.type_annotation.as_deref())
                    .unwrap_or(ExprId::UNKNOWN);
                self.facts[decl].flags =
                    flags([(Flags::TYPED, true), (Flags::OPTIONAL, it.optional)]);
            }
            TSSignature::TSMethodSignature(it) => {
                let kind = if it.kind == TSMethodSignatureKind::Method {
                    Kind::Method
                } else {
                    Kind::Other("property")
                };
                let decl = self.declare_key(owner, &it.key, kind, span(member));
                self.facts[decl].flags.set(Flags::OPTIONAL, it.optional);
                let head = Head {
                    type_parameters: it.type_parameters.as_deref(),
                    this: it.this_param.as_deref(),
                    params: &it.params,
                    result: it.return_type.as_deref(),
                };
                self.signature(decl, &head);
                self.settle_accessor(decl, it.kind == TSMethodSignatureKind::Set);
            }
            TSSignature::TSCallSignatureDeclaration(it) => {
                let decl = implicit(self, implicit::CALL);
                let head = Head {
                    type_parameters: it.type_parameters.as_deref(),
                    this: it.this_param.as_deref(),
                    params: &it.params,
                    result: it.return_type.as_deref(),
                };
                self.signature(decl, &head);
            }
            TSSignature::TSConstructSignatureDeclaration(it) => {
                let decl = implicit(self, implicit::CONSTRUCT);
                let type_parameters = it.type_parameters.as_deref();
                self.signature(
                    decl,
                    &Head {
                        type_parameters,
                        this: None,
                        params: &it.params,
                        result: it.return_type.as_deref(),
                    },
                );
            }
        }
    }

    pub fn interface(&mut self, it: &TSInterfaceDeclaration) -> DeclId {
        let decl = self.declare(self.facts.scope, &it.id.name, span(&it.id), Kind::Interface);
        (self.facts[decl].extent, self.facts[decl].flags) = (span(it), Flags::STRUCTURAL);
        self.in_block(|lower| {
            lower.facts[decl].type_params = lower.type_parameters(it.type_parameters.as_deref());
            let bases = it
                .extends
                .iter()
                .map(|base| lower.type_reference(&base.type_name, base.type_arguments.as_deref()));
            lower.facts[decl].bases = bases.collect();
            lower.give_members(decl);
            lower.with_receiver(
                Some(Receiver {
                    home: decl,
                    is_static: false,
                }),
                |lower| {
                    it.body
                        .body
                        .iter()
                        .for_each(|member| lower.type_member(decl, member));
                },
            );
        });
        self.stand_in_for_inherited(decl);
        decl
    }

    pub fn type_alias(&mut self, it: &TSTypeAliasDeclaration) {
        let decl = self.declare(self.facts.scope, &it.id.name, span(&it.id), Kind::TypeAlias);
        self.facts[decl].extent = span(it);
        let outer = self.facts.enter(ScopeKind::Local, Some(decl));
        self.facts[decl].type_params = self.type_parameters(it.type_parameters.as_deref());
        self.facts[decl].value = self.ty(&it.type_annotation);
        self.facts.scope = outer;
    }

    pub fn enumeration(&mut self, it: &TSEnumDeclaration) {
        let decl = self.declare(self.facts.scope, &it.id.name, span(&it.id), Kind::Enum);
        self.facts[decl].extent = span(it);
        let outer = self.facts.enter(ScopeKind::Members, Some(decl));
        let (members, itself) = (self.facts.scope, self.facts.expr(Expr::Decl(decl)));
        self.facts[members].globs.push(itself);
        for member in &it.body.members {
            let is_quoted = !matches!(member.id, TSEnumMemberName::Identifier(_));
            let at = if is_quoted {
                unquoted(&member.id)
            } else {
                span(&member.id)
            };
            let id = self
                .facts
                .declare(&member.id.static_name(), at, Kind::EnumMember);
            let value = self.facts.builtin("Primitive", &[]);
            let facts = &mut self.facts[id];
            (facts.value, facts.flags, facts.extent) = (value, Flags::STATIC, span(member));
            member
                .initializer
                .iter()
                .for_each(|value| _ = self.shown(value));
        }
        self.facts.scope = outer;
    }
}
