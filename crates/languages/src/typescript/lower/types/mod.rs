//! TypeScript's annotations, and the declarations that make types.

mod declarations;

use oxc_ast::ast::*;
use recut_index::facts::{DeclId, Expr, ExprId, Flags, Kind, RefKind, Space, TextKind};
use recut_model::Span;

use super::functions::Head;
use super::{Lower, span, unquoted};
use crate::typescript::keyed_types::Keying;

impl Lower<'_> {
    pub(super) fn annotation(&mut self, annotation: Option<&TSTypeAnnotation>) -> Option<ExprId> {
        let written = &annotation?.type_annotation;

        Some(self.ty(written))
    }

    pub(super) fn type_arguments(
        &mut self,
        arguments: Option<&TSTypeParameterInstantiation>,
    ) -> Vec<ExprId> {
        arguments
            .iter()
            .flat_map(|it| &it.params)
            .map(|argument| self.ty(argument))
            .collect()
    }

    pub(super) fn type_parameters(
        &mut self,
        it: Option<&TSTypeParameterDeclaration>,
    ) -> Vec<DeclId> {
        it.iter()
            .flat_map(|it| &it.params)
            .map(|param| self.type_parameter(param))
            .collect()
    }

    fn type_parameter(&mut self, it: &TSTypeParameter) -> DeclId {
        let decl = self.declare(
            self.facts.scope,
            &it.name.name,
            span(&it.name),
            Kind::TypeParameter,
        );
        self.facts[decl].value = it
            .constraint
            .as_ref()
            .map_or(ExprId::UNKNOWN, |bound| self.ty(bound));
        self.facts[decl].extent = span(it);
        it.default.iter().for_each(|default| _ = self.ty(default));
        decl
    }

    /// The values that a type admits.
    pub(super) fn ty(&mut self, it: &TSType) -> ExprId {
        self.nested(ExprId::UNKNOWN, |lower| lower.lower_type(it))
    }

    fn lower_type(&mut self, it: &TSType) -> ExprId {
        use TSType as T;
        match it {
            T::TSStringKeyword(_) => self.facts.builtin("String", &[]),
            T::TSNumberKeyword(_)
            | T::TSBigIntKeyword(_)
            | T::TSBooleanKeyword(_)
            | T::TSSymbolKeyword(_) => self.facts.builtin("Number", &[]),
            T::TSNeverKeyword(_)
            | T::TSNullKeyword(_)
            | T::TSUndefinedKeyword(_)
            | T::TSVoidKeyword(_) => ExprId::NOTHING,
            T::TSThisType(_) => self.frame.this,
            T::TSTypeReference(it) => {
                self.type_reference(&it.type_name, it.type_arguments.as_deref())
            }
            T::TSArrayType(it) => {
                let element = self.ty(&it.element_type);
                self.facts.builtin("Array", &[element])
            }
            T::TSTupleType(it) => self.tuple(it),
            T::TSNamedTupleMember(it) => {
                self.facts.text(span(&it.label), TextKind::Inert);
                self.tuple_element(&it.element_type)
            }
            T::TSUnionType(it) => {
                let parts = it.types.iter().map(|part| self.ty(part)).collect();
                self.facts.union(parts)
            }
            T::TSIntersectionType(it) => {
                let shape = self.shape(span(&**it));
                self.facts[shape].bases = it.types.iter().map(|part| self.ty(part)).collect();
                self.instance_of(shape)
            }
            T::TSTypeLiteral(it) => {
                let shape = self.shape(span(&**it));
                it.members
                    .iter()
                    .for_each(|member| self.type_member(shape, member));
                self.instance_of(shape)
            }
            T::TSFunctionType(it) => self.function_type(
                span(&**it),
                &Head {
                    type_parameters: it.type_parameters.as_deref(),
                    this: it.this_param.as_deref(),
                    params: &it.params,
                    result: Some(&it.return_type),
                },
            ),
            T::TSConstructorType(it) => self.function_type(
                span(&**it),
                &Head {
                    type_parameters: it.type_parameters.as_deref(),
                    this: None,
                    params: &it.params,
                    result: Some(&it.return_type),
                },
            ),
            T::TSLiteralType(it) => self.literal_type(&it.literal),
            T::TSParenthesizedType(it) => self.ty(&it.type_annotation),
            T::JSDocNullableType(it) => self.ty(&it.type_annotation),
            T::JSDocNonNullableType(it) => self.ty(&it.type_annotation),
            _ => self.computed_type(it),
        }
    }

    /// Types that are worked out from others. Most are left unknown.
    fn computed_type(&mut self, it: &TSType) -> ExprId {
        use TSType as T;
        match it {
            T::TSTypeOperatorType(it) => {
                let operand = self.ty(&it.type_annotation);
                match it.operator {
                    TSTypeOperatorOperator::Keyof => self.facts.builtin("KeyOf", &[operand]),
                    _ => operand,
                }
            }
            T::TSIndexedAccessType(it) => {
                let object = self.ty(&it.object_type);
                self.keys(object, &it.index_type)
            }
            T::TSTypeQuery(it) => {
                self.type_arguments(it.type_arguments.as_deref());
                match &it.expr_name {
                    TSTypeQueryExprName::TSImportType(import) => self.imported_type(import),
                    name => self.type_name(name.to_ts_type_name(), Space::VALUE),
                }
            }
            T::TSImportType(it) => {
                let (of, args) = (
                    self.imported_type(it),
                    self.type_arguments(it.type_arguments.as_deref()),
                );
                self.facts.instance(of, &args)
            }
            T::TSTypePredicate(it) => {
                let tested = match &it.parameter_name {
                    TSTypePredicateName::Identifier(id) => {
                        self.name(&id.name, span(&**id), Space::VALUE)
                    }
                    TSTypePredicateName::This(_) => ExprId::NOTHING,
                };
                // A guard is a cast of whatever passes it.
                let asserted = self.annotation(it.type_annotation.as_deref());
                self.facts.flow(tested, asserted.unwrap_or(ExprId::NOTHING));
                self.facts.builtin("Number", &[])
            }
            T::TSTemplateLiteralType(it) => {
                it.quasis
                    .iter()
                    .for_each(|quasi| self.facts.text(span(quasi), TextKind::Data));
                for part in &it.types {
                    let keys = self.ty(part);
                    self.note_keying(span(part), keys, true);
                }
                self.facts.builtin("String", &[])
            }
            T::TSConditionalType(it) => self.conditional_type(it),
            T::TSInferType(it) => {
                let around = self.facts.scope;
                self.facts.scope = self.inferring.unwrap_or(around);
                self.type_parameter(&it.type_parameter);
                self.facts.scope = around;
                ExprId::UNKNOWN
            }
            T::TSMappedType(it) => self.mapped_type(it),
            _ => ExprId::UNKNOWN,
        }
    }

    fn note_keying(&mut self, span: Span, keys: ExprId, respells: bool) {
        if matches!(self.facts[keys], Expr::Instance(..)) {
            self.extra.keyings.push(Keying {
                span,
                keys,
                respells,
            });
        }
    }

    fn mapped_type(&mut self, it: &TSMappedType) -> ExprId {
        let keys = self.ty(&it.constraint);
        self.note_keying(span(&it.constraint), keys, false);
        self.in_block(|lower| {
            lower.declare(
                lower.facts.scope,
                &it.key.name,
                span(&it.key),
                Kind::TypeParameter,
            );
            it.name_type
                .iter()
                .chain(&it.type_annotation)
                .for_each(|part| _ = lower.ty(part));
        });
        ExprId::UNKNOWN
    }

    fn conditional_type(&mut self, it: &TSConditionalType) -> ExprId {
        let checked = self.ty(&it.check_type);
        self.in_block(|lower| {
            let outer = lower.inferring.replace(lower.facts.scope);
            // `T extends { id: infer I }` matches on members, so the pattern's keys are as good as uses.
            let pattern = lower.ty(&it.extends_type);
            lower.facts.flow(checked, pattern);
            lower.inferring = outer;
            lower.ty(&it.true_type);
        });
        self.ty(&it.false_type);
        ExprId::UNKNOWN
    }

    fn literal_type(&mut self, literal: &TSLiteral) -> ExprId {
        let text = match literal {
            TSLiteral::StringLiteral(it) => unquoted(&**it),
            TSLiteral::TemplateLiteral(it) => unquoted(&**it),
            _ => return self.facts.builtin("Number", &[]),
        };
        self.facts.text(text, TextKind::Data);
        self.facts.builtin("String", &[])
    }

    /// The members of `object` that a union of literal keys names.
    fn keys(&mut self, object: ExprId, keys: &TSType) -> ExprId {
        match keys {
            TSType::TSUnionType(union) => {
                let members = union
                    .types
                    .iter()
                    .map(|key| self.keys(object, key))
                    .collect();
                self.facts.union(members)
            }
            TSType::TSLiteralType(it) if let TSLiteral::StringLiteral(key) = &it.literal => {
                self.member(object, &key.value, unquoted(&**key))
            }
            TSType::TSNumberKeyword(_) => self.facts.expr(Expr::Element(object)),
            other => {
                self.ty(other);
                ExprId::UNKNOWN
            }
        }
    }

    fn tuple(&mut self, it: &TSTupleType) -> ExprId {
        let parts: Vec<_> = it
            .element_types
            .iter()
            .map(|element| self.tuple_element(element))
            .collect();
        if !span(it).of(self.text).contains("...") {
            return self.facts.expr(Expr::Tuple(parts.into()));
        }
        self.facts.builtin("Array", &[ExprId::UNKNOWN])
    }

    fn tuple_element(&mut self, element: &TSTupleElement) -> ExprId {
        match element {
            TSTupleElement::TSOptionalType(it) => self.ty(&it.type_annotation),
            TSTupleElement::TSRestType(it) => self.ty(&it.type_annotation),
            other => self.ty(other.to_ts_type()),
        }
    }

    pub(super) fn type_name(&mut self, name: &TSTypeName, space: Space) -> ExprId {
        self.nested(ExprId::UNKNOWN, |lower| match name {
            TSTypeName::IdentifierReference(id) => lower.name(&id.name, span(&**id), space),
            TSTypeName::ThisExpression(_) => lower.frame.this,
            TSTypeName::QualifiedName(it) => lower.qualified_name(it, space),
        })
    }

    pub(super) fn qualified_name(&mut self, it: &TSQualifiedName, space: Space) -> ExprId {
        let left = self.type_name(
            &it.left,
            if space == Space::VALUE {
                space
            } else {
                super::NAMESPACE
            },
        );
        self.facts.mention(
            &it.right.name,
            span(&it.right),
            RefKind::Member(left),
            space,
        )
    }

    pub(super) fn type_reference(
        &mut self,
        name: &TSTypeName,
        arguments: Option<&TSTypeParameterInstantiation>,
    ) -> ExprId {
        let of = self.type_name(name, Space::TYPE);
        let written = self
            .facts
            .head(of)
            .map(|head| self.facts[head].name.clone())
            .unwrap_or_default();
        match (written.as_str(), arguments.map_or(&[][..], |it| &it.params)) {
            ("Pick" | "Omit", [object, keys]) => {
                let object = self.ty(object);
                self.keys(object, keys);
                object
            }
            // The pattern selects by its keys, which therefore follow the members.
            ("Extract" | "Exclude", [whole, pattern]) => {
                let (whole, pattern) = (self.ty(whole), self.ty(pattern));
                self.facts.flow(whole, pattern);
                whole
            }
            ("ReturnType", [function]) => {
                let function = self.ty(function);
                self.facts.expr(Expr::Result(function))
            }
            ("Awaited", [value]) => {
                let value = self.ty(value);
                self.awaited(value)
            }
            ("FC" | "FunctionComponent", [props]) => {
                let props = self.ty(props);
                self.facts.builtin("JsxComponent", &[props])
            }
            _ => {
                let args = self.type_arguments(arguments);
                if let ("Record", [keys, _]) = (written.as_str(), &args[..]) {
                    self.note_keying(span(name), *keys, false);
                }
                self.facts.instance(of, &args)
            }
        }
    }

    fn shape(&mut self, extent: Span) -> DeclId {
        let shape = self.facts.anonymous(extent, Kind::Shape);
        self.facts[shape].flags = Flags::STRUCTURAL;
        self.give_members(shape);
        shape
    }

    pub(super) fn instance_of(&mut self, decl: DeclId) -> ExprId {
        let of = self.facts.expr(Expr::Decl(decl));
        self.facts.instance(of, &[])
    }

    fn function_type(&mut self, extent: Span, head: &Head) -> ExprId {
        let decl = self.facts.anonymous(extent, Kind::Function);
        self.signature(decl, head);
        self.facts.expr(Expr::Decl(decl))
    }
}
